"""Comparisons that expand: over the tables that a pattern matches, and over several targets."""

import json
import shutil

import pytest

from tests.bench.schema import DRIFTED, check_answer, create_schema, schema_config
from tests.support.daemon import driftd, run_json, serving
from tests.support.orders import create_orders, drift_of, sqlite_sql
from tests.support.replication import Replication
from tests.support.tools import run_tool
from tests.support.waiting import wait_until

AT_ONCE = {"recheck": {"rounds": 0}}


def config_of(source, target, tables, **keys):
    return {
        "connections": {"source": source, "target": target},
        "comparisons": [{"name": "db", "tables": tables, **AT_ONCE, **keys}],
    }


def server(database):
    return {"driver": "postgres", "dsn": database.dsn}


def sqlite(path):
    return {"driver": "sqlite", "path": str(path)}


def results_of(folder, config, *arguments):
    return {result["comparison"]: result for result in run_json(folder, config, *arguments)[1]}


def states_of(folder, config, *arguments):
    return {name: result["state"] for name, result in results_of(folder, config, *arguments).items()}


@pytest.fixture
def copy(postgres):
    return postgres.create_database()


@pytest.fixture
def shop(tmp_path):
    """Tables a and b in two SQLite files, with row 7 missing from the copy of b."""
    for name in ("source.db", "copy.db"):
        sqlite_sql(tmp_path / name, create_orders("a") + create_orders("b"))
    sqlite_sql(tmp_path / "copy.db", "DELETE FROM b WHERE id = 7")
    return config_of(sqlite(tmp_path / "source.db"), sqlite(tmp_path / "copy.db"), "*")


def test_a_schema_is_checked_over_a_few_connections(database, copy, tmp_path):
    create_schema(database, copy, tables=30)
    sessions = "SELECT sessions FROM pg_stat_database WHERE datname = %s"
    before = database.server.admin.value(sessions, [database.name])
    code, results = run_json(tmp_path, schema_config(database, copy))
    assert (code, len(results), sum(result["state"] == "drift" for result in results)) == (1, 30, len(DRIFTED))
    check_answer(results, tables=30)
    assert (
        database.server.admin.value(sessions, [database.name]) - before <= 4 + 2
    )  # Those of the set-up may count late.


def test_what_a_pattern_covers(database, copy, tmp_path):
    both = f"""CREATE SCHEMA sales; {create_orders("sales.orders")}
        {create_orders('"Odd.name"')} {create_orders("tmp_1")}
        CREATE VIEW seen AS SELECT 1 AS id; CREATE TABLE base (id int); CREATE TABLE heir () INHERITS (base);
        CREATE TABLE wider (more int) INHERITS (base)"""
    database.sql(f"""{both}; CREATE TABLE events (id int) PARTITION BY RANGE (id);
        CREATE TABLE events_1 PARTITION OF events DEFAULT PARTITION BY HASH (id);
        CREATE TABLE events_1_1 PARTITION OF events_1 FOR VALUES WITH (MODULUS 1, REMAINDER 0)""")
    copy.sql(f"{both}; CREATE TABLE events (id int); CREATE TABLE events_1 (id int)")

    def covered(tables):
        states = states_of(tmp_path, config_of(server(database), server(copy), tables))
        assert set(states.values()) == {"in_sync"}, states
        return {name.removeprefix("db.") for name in states}

    public = {'public."Odd.name"', "public.base", "public.wider", "public.events"}
    assert covered({"include": "*.*", "exclude": "TMP_?"}) == {*public, "sales.orders"}
    assert covered({"include": ["*", "public.*"], "exclude": ["public.tmp*"]}) == public
    assert covered(["seen", "events_1*", '"Odd.name"']) == {"public.seen", "public.events_1", 'public."Odd.name"'}
    assert covered({"include": ["*", "events_1*"], "exclude": "tmp_1"}) == public
    assert covered({"include": "*", "exclude": ["tmp_1", "events"]}) == public - {"public.events"}
    one_partition = covered({"include": ["*", "events_1*"], "exclude": ["tmp_1", "events"]})
    assert one_partition == public ^ {"public.events", "public.events_1"}


def test_each_odd_name_leads_to_its_own_table(database, copy, tmp_path):
    names = ["t", "T", " t", "t ", "t*", 't""', "public.t", "t'", "té", "{table}"]
    for side in (database, copy):
        side.sql("".join(f'CREATE TABLE "{name}" (id int PRIMARY KEY);' for name in names))
    database.sql("".join(f'INSERT INTO "{name}" VALUES ({index});' for index, name in enumerate(names)))
    copy.sql("".join(f'INSERT INTO "{name}" VALUES ({index + 100});' for index, name in enumerate(names)))
    for tables in ("*", "public.*", {"include": "*", "target": "{schema}.{table}"}):
        results = results_of(tmp_path, config_of(server(database), server(copy), tables))
        assert sorted(sorted(drift_of(result)) for result in results.values()) == [
            [index, index + 100] for index in range(len(names))
        ]


def test_tables_whose_names_print_alike_are_both_checked(shop, tmp_path):
    sqlite_sql(tmp_path / "source.db", 'CREATE TABLE "x\ny" (id int); CREATE TABLE "x\\ny" (id int)')
    shop["comparisons"][0]["tables"] = "x*"
    assert list(states_of(tmp_path, shop).values()) == ["drift", "drift"]


def test_two_files_that_could_be_the_copy_are_refused(shop, tmp_path):
    (tmp_path / "lake").mkdir()
    for name in ("a.csv", "a.tsv"):
        (tmp_path / "lake" / name).write_text("id\n1\n")
    shop["connections"]["target"] = {"driver": "files", "path": str(tmp_path / "lake")}
    assert 'could be "a.csv" or "a.tsv"' in results_of(tmp_path, shop)["db"]["error"]


def test_keys_templates_and_overrides(database, tmp_path):
    rows = "INSERT INTO {0} VALUES (1, 'x', 1), (2, '{1}', {2});"
    shapes = {"uniq": "id int NOT NULL UNIQUE", "theirs": "id int", "named": "id int", "bare": "id int"}
    database.sql(
        "".join(f"CREATE TABLE {t} ({key}, v text, n int); {rows.format(t, 'y', 1)}" for t, key in shapes.items())
    )
    copies = {
        "public_uniq": "id int",
        "public_theirs": "id int PRIMARY KEY",
        "other": "id int",
        "public_bare": "id int",
    }
    duckdb = "".join(
        f"CREATE TABLE raw.{t} ({key}, v text, n int); {rows.format(f'raw.{t}', 'z', 2)}" for t, key in copies.items()
    )
    run_tool("duckdb", "-bail", tmp_path / "copy.duckdb", f"CREATE SCHEMA raw; {duckdb}")
    overrides = {"n*": {"primary_key": "v"}, "public.named": {"primary_key": "id", "target_table": "raw.other"}}
    tables = {"include": "public.*", "target": "raw.{schema}_{table}", "overrides": overrides}
    target = {"driver": "duckdb", "path": str(tmp_path / "copy.duckdb")}
    results = results_of(tmp_path, config_of(server(database), target, tables, exclude_columns=["n", "only_elsewhere"]))
    for table in ("uniq", "theirs", "named"):
        result = results[f"db.public.{table}"]
        assert (drift_of(result), result["drift_by_column"]) == ({2: "changed"}, {"v": 1})
    assert sorted(drift_of(results["db.public.bare"]).values()) == ["extra", "missing"]


def test_the_same_name_is_found_in_other_engines_and_in_files(database, tmp_path):
    database.sql(create_orders() + create_orders("lost"))
    (tmp_path / "lake").mkdir()
    run_tool(
        "duckdb", "-bail", tmp_path / "copy.duckdb", f"{create_orders()} COPY orders TO '{tmp_path}/lake/orders.csv.gz'"
    )
    duckdb = {"driver": "duckdb", "path": str(tmp_path / "copy.duckdb")}
    lake = {"driver": "files", "path": str(tmp_path / "lake")}
    for target in (duckdb, lake):
        states = states_of(tmp_path, config_of(server(database), target, "public.*"))
        assert states == {"db.public.lost": "drift", "db.public.orders": "in_sync"}
    assert states_of(tmp_path, config_of(lake, server(database), "*.csv.gz")) == {"db.orders": "in_sync"}
    assert states_of(tmp_path, config_of(duckdb, server(database), "main.*")) == {"db.main.orders": "in_sync"}


def test_a_table_that_the_target_lacks_is_drift_even_when_empty(shop, tmp_path):
    sqlite_sql(tmp_path / "source.db", "CREATE TABLE c (id int)")
    shop["comparisons"][0] |= {"primary_key": "id", "thresholds": "100%", "statistics": True}
    code, (result,) = run_json(tmp_path, shop, "--only", "db.main.c")
    assert (code, result["state"], result["lost_table"]) == (1, "drift", True)
    for command in ("run", "check"):
        assert "lacks the table" in driftd(command, "-c", tmp_path / "driftd.yaml", "--only", "db.main.c").stdout
    repair = driftd("repair", "-c", tmp_path / "driftd.yaml", "--only", "db.main.c")
    assert (repair.returncode > 0, "INSERT" in repair.stdout) == (True, False)


def test_a_new_table_on_its_way_to_a_standby_is_lag(own_postgres, tmp_path):
    with (
        own_postgres.standby() as standby,
        Replication(own_postgres.admin, standby.admin, standby.admin).paused("standby"),
    ):
        own_postgres.admin.sql(create_orders())
        config = config_of(server(own_postgres.admin), server(standby.admin), "*", max_lag="200ms")
        assert states_of(tmp_path, config) == {"db.public.orders": "lagging"}


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (["a", "typo*"], 'the pattern "typo*" matches no table'),
        ({"include": "*", "exclude": "?"}, "is excluded"),
        ({"include": "a", "overrides": {"typo": {"where": "false"}}}, 'the override "typo" matches none'),
    ],
)
def test_what_matches_nothing_is_an_error(shop, tmp_path, tables, cause):
    shop["comparisons"][0]["tables"] = tables
    assert cause in results_of(tmp_path, shop)["db"]["error"]
    for command in ("run", "check", "repair"):
        assert driftd(command, "-c", tmp_path / "driftd.yaml").returncode == 2


def test_every_command_takes_either_name(shop, tmp_path):
    shop["history"] = {"path": str(tmp_path / "history.db")}
    assert states_of(tmp_path, shop, "--only", "db") == {"db.main.a": "in_sync", "db.main.b": "drift"}
    assert states_of(tmp_path, shop, "--only", "db.main.a") == {"db.main.a": "in_sync"}

    def command(name, *arguments):
        return driftd(name, "-c", tmp_path / "driftd.yaml", *arguments)

    assert command("run", "--only", "db.main.c").returncode == 3
    assert command("check", "--only", "db.main.b").stdout.startswith("db.main.b: OK")
    assert [command("history", "--require-clean", 2, "--only", name).returncode for name in ("db.main.a", "db")] == [
        0,
        1,
    ]
    script = command("repair", "--only", "db").stdout
    assert command("ack", "db.main.b", "--key", 7, "--reason", "known", "--for", "1h").returncode == 0
    assert command("run").returncode == 0
    sqlite_sql(tmp_path / "copy.db", script)
    assert results_of(tmp_path, shop)["db.main.b"]["drift_total"] == 0

    (tmp_path / "source.db").unlink()
    assert command("history", "--require-clean", 1).returncode == 1
    for name, expected in (("db", {"db.main.a", "db.main.b"}), ("db.main.b", {"db.main.b"})):
        runs = json.loads(command("history", "--only", name, "--format", "json").stdout)["runs"]
        assert {run["comparison"] for run in runs} == expected


def test_a_guessed_watermark_makes_runs_incremental_and_excuses_no_row(database, copy, tmp_path):
    table = "CREATE TABLE t (id int PRIMARY KEY, created_at timestamptz, updated_at timestamptz)"
    database.sql(f"{table}; INSERT INTO t VALUES (1, now(), now())")
    copy.sql(table)
    config = config_of(server(database), server(copy), "*", grace="1h")
    assert drift_of(results_of(tmp_path, config)["db.public.t"]) == {1: "missing"}
    named = config_of(server(database), server(copy), "*", grace="1h", watermark_column="updated_at")
    assert results_of(tmp_path, named)["db.public.t"]["rows_in_flight"] == 1
    with serving(tmp_path, config_of(server(database), server(copy), "*", schedule="200ms")) as daemon:
        wait_until(lambda: daemon.metric("driftd_runs_total", mode="incremental"), "an incremental run")
        daemon.wait_for_state("db.public.t", "drift")


def test_serve_follows_the_catalogue_and_survives_its_failure(shop, tmp_path):
    shop["comparisons"][0] |= {"schedule": "200ms", "retries": 0}
    source = tmp_path / "source.db"
    with serving(tmp_path, shop) as daemon:

        def wait_for_names(*names):
            wait_until(
                lambda: {each["comparison"] for each in daemon.get("/api/v1/comparisons")} == set(names), str(names)
            )

        daemon.wait_for_state("db.main.b", "drift")
        sqlite_sql(source, f"DROP TABLE a; {create_orders('c')}")
        wait_for_names("db.main.b", "db.main.c")
        assert daemon.wait_for_state("db.main.c", "drift")["lost_table"]
        sqlite_sql(tmp_path / "copy.db", create_orders("c"))
        daemon.wait_for_state("db.main.c", "in_sync")

        source.rename(tmp_path / "away.db")
        wait_for_names("db", "db.main.b", "db.main.c")
        assert daemon.reload()
        assert "cannot list the tables" in daemon.wait_for_state("db", "error")["error"]
        assert (daemon.request("/health")[0], daemon.status("db.main.b")["drift_total"]) == (503, 1)
        (tmp_path / "away.db").rename(source)
        wait_for_names("db.main.b", "db.main.c")

        shop["comparisons"][0]["tables"] = "c"
        assert daemon.reload(shop)
        wait_for_names("db.main.c")


def test_a_daemon_that_cannot_list_the_tables_says_so_before_its_cron_line_fires(shop, tmp_path):
    shop["comparisons"][0] |= {"schedule": "0 0 29 2 *", "retries": 0}
    (tmp_path / "source.db").unlink()
    with serving(tmp_path, shop) as daemon:
        daemon.wait_for_state("db", "error")
        assert daemon.request("/health")[0] == 503


def test_each_target_has_its_own_verdict(shop, tmp_path):
    shutil.copy(tmp_path / "source.db", tmp_path / "twin.db")
    sqlite_sql(tmp_path / "twin.db", "ALTER TABLE a RENAME TO x_a; ALTER TABLE b RENAME TO x_b")
    shop["connections"]["twin"] = sqlite(tmp_path / "twin.db")
    shop["comparisons"][0]["target"] = ["target", {"name": "twin", "target_table": "x_{table}"}]
    targets = ["target", {"name": "twin", "target_table": "x_b"}]
    shop["comparisons"].append({"name": "b", "source_table": "b", "target_table": "b", "target": targets, **AT_ONCE})
    assert list(states_of(tmp_path, shop).items()) == [
        ("db.target.main.a", "in_sync"),
        ("db.twin.main.a", "in_sync"),
        ("db.target.main.b", "drift"),
        ("db.twin.main.b", "in_sync"),
        ("b.target", "drift"),
        ("b.twin", "in_sync"),
    ]
    only = states_of(tmp_path, shop, "--only", "b", "--only", "db.twin")
    assert list(only) == ["db.twin.main.a", "db.twin.main.b", "b.target", "b.twin"]
