"""`driftd diff`."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.daemon import driftd, write_config
from tests.support.orders import create_orders, drift_of, sqlite_sql
from tests.support.replication import Replication
from tests.support.terminal import terminal
from tests.support.tools import run_tool
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def people(tmp_path):
    (tmp_path / "a.csv").write_text("name,id,city\nAda,1,London\nBo,2,Oslo\nCy,3,Rome\n")
    (tmp_path / "b.csv").write_text("name,id,city,age\nAda,1,LONDON,36\nCy,3,Rome,5\nDi\x1b[2J,4,,7\n")
    return "a.csv", "b.csv"


def diff(*arguments):
    done = driftd("diff", *arguments, "--format", "json")
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == (result["state"] == "drift")
    return result


def url_of(database, password=None):
    return (
        f"postgres://postgres:{password or database.server.password}@127.0.0.1:{database.server.port}/{database.name}"
    )


def duckdb(statements):
    run_tool("duckdb", "-bail", "-c", statements)


def test_the_text_reads_like_a_patch(people):
    done = driftd("diff", *people)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.split("\n\n")[0].splitlines() == [
        "--- a.csv",
        "+++ b.csv",
        "key: id (unique in the source; --key names another)",
        "@@ schema @@",
        "+ age: VARCHAR",
        '@@ changed id = "1" @@',
        '- city: "London"',
        '+ city: "LONDON"',
        '@@ missing id = "2" @@',
        '- name: "Bo", city: "Oslo"',
        '@@ extra id = "4" @@',
        r'+ name: "Di\x1b[2J", city: NULL',
    ]
    assert "3 rows: 1 missing, 1 extra, 1 changed" in done.stdout
    assert "... and 2 more" in driftd("diff", *people, "--limit", 1).stdout


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_a_terminal(people, tmp_path, env, coloured):
    with terminal(tmp_path, "diff", *people, env=env) as screen:
        assert screen.finish() == 1
    assert bool(re.search(r"\x1b\[\d+m", screen.screen)) == coloured


def test_each_format_shows_the_values(people):
    for name in ("markdown", "html"):
        assert "Oslo" in driftd("diff", *people, "--format", name).stdout
    rows = list(csv.reader(driftd("diff", *people, "--format", "csv").stdout.splitlines()))
    assert any("London" in row and "LONDON" in row for row in rows)


def test_options_narrow_the_comparison(people):
    assert drift_of(diff(*people, "--key", "city", "--where", "id = '1'")) == {"London": "missing", "LONDON": "extra"}
    for option in (["--columns", "name"], ["-x", "city"], ["--source-expressions", "city=upper(city)"]):
        assert diff(*option, *people, "--where", "id = '1'")["in_sync"]
    assert diff(*people, "--map", "city=age")["drift_by_column"] == {"city": 2}
    city = next(each for each in diff(*people, "--stats")["statistics"] if each["column"] == "city")
    assert (city["source"]["nulls"], city["target"]["nulls"], city["source"]["max"]) == (0, 1, "Rome")


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ("i * 7 AS total, i AS id", ["id"]),
        ("i * 7 AS customer_id, i AS orderId", ["orderId"]),
        ("i * 7 AS total, i // 3 AS order_id, i % 3 AS line_no", ["order_id", "line_no"]),
        ("i // 9 AS day, 'r' || i % 9 AS region, i * 7 AS sales", ["day", "region"]),
        ("least(i, 11998) AS id, 'c' || i AS code", ["code"]),  # The one repeat lies past the first rows.
        ("nullif(i, 11998) AS id, 'c' || i AS code", ["code"]),
        ("i % 5 AS id, i::double AS weight", []),
    ],
)
def test_the_key_is_one_that_is_really_unique(columns, key):
    rows = f"SELECT {columns} FROM range(12000) r(i)"
    duckdb(f"COPY ({rows}) TO 'orders.parquet'; COPY ({rows} WHERE i <> 5) TO 'copy.parquet'")
    result = diff("orders.parquet", "copy.parquet")
    assert (result["key_columns"], result["drift_total"], result["drift_by_kind"]["missing"]) == (key, 1, 1)


def test_a_repeat_on_one_side_does_not_cost_the_key(tmp_path):
    (tmp_path / "twice.csv").write_text("id,v\n1,a\n1,b\n")
    (tmp_path / "once.csv").write_text("id,v\n1,a\n")
    (tmp_path / "none.csv").write_text("id,v\n")
    assert drift_of(diff("twice.csv", "once.csv")) == drift_of(diff("once.csv", "twice.csv")) == {"1": "duplicate"}
    assert drift_of(diff("none.csv", "once.csv")) == {"1": "extra"}


def test_without_a_key_only_the_surplus_is_shown(tmp_path):
    (tmp_path / "a.csv").write_text("v,w\na,b\na,b\nc,d\nc,d\nc,d\n")
    (tmp_path / "b.csv").write_text("v,w\na,b\na,b\nc,d\nc,d\n")
    assert '\n@@ missing @@\n- v: "c", w: "d"\n\n' in driftd("diff", "a.csv", "b.csv").stdout


def test_a_declared_key_on_either_side_comes_first(tmp_path):
    (tmp_path / "a.csv").write_text("id,label\n1,x\n")
    sqlite_sql(tmp_path / "b.db", "CREATE TABLE t (id int, LABEL text PRIMARY KEY); INSERT INTO t VALUES (2, 'x')")
    assert "key: label (declared by the target)" in driftd("diff", "a.csv", "b.db").stdout
    assert drift_of(diff("b.db:t", "a.csv")) == {"x": "changed"}
    sqlite_sql(tmp_path / "c.db", "CREATE TABLE other (id int, label text)")
    assert drift_of(diff("b.db", "c.db")) == {"x": "missing"}


def test_folders_globs_and_formats_meet(tmp_path):
    duckdb("""ATTACH 'all.db'; USE "all";
        CREATE TABLE t AS SELECT i AS id, i % 2 AS part, 'v' || i AS v FROM range(3000) r(i);
        COPY t TO 'parts' (FORMAT parquet, PARTITION_BY part); COPY t TO 't.jsonl';
        UPDATE t SET v = 'w' WHERE id = 7""")
    for target in ("parts", "parts/", "parts/*/*.parquet", tmp_path / "t.jsonl"):
        assert drift_of(diff("all.db:t", target)) == {7: "changed"}
    sampled = diff("t.jsonl", "parts", "--sample", 300, "--confidence", 99, "--source-expressions", "v='w'")
    assert (sampled["mode"], sampled["estimate"]["confidence"], sampled["estimate"]["high"]) == ("sample", 99, 1)


def test_a_server_is_named_by_url_or_by_its_connection(orders, tmp_path):
    orders.change_copy("DELETE FROM orders WHERE id = 7")
    url, config = url_of(orders.source), write_config(tmp_path, orders.config())
    for arguments in (
        [f"{url}/orders", orders.copy],
        [url, "public.orders", orders.copy, "orders"],
        [orders.source.dsn, orders.copy, "-t", "orders"],
        ["-c", config, "source:orders", "target"],
    ):
        assert drift_of(diff(*arguments)) == {7: "missing"}
        assert orders.source.server.password not in driftd("diff", *arguments).stdout


def test_failures_name_their_cause_and_no_password(orders, people, tmp_path):
    (tmp_path / "other.csv").write_text("x,y\n1,2\n")
    url = url_of(orders.source)
    for arguments, code, cause in (
        ([url, "a.csv"], 3, "there are: gated, orders"),
        ([f"{url}/absent", "a.csv"], 2, "'absent' does not exist"),
        ([url_of(orders.source, "mistyped") + "/orders", "a.csv"], 2, "authentication failed"),
        ([*people, f"{url}/orders"], 3, "too many arguments"),
        (["a.csv", "other.csv"], 2, "no column is on both sides"),
        (["a.csv"], 3, "the target is missing"),
        (["a.csv", "c.csv"], 3, "no file or folder 'c.csv'"),
        ([*people, "--key", "nope"], 2, "no such column"),
        ([*people, "--wait", "soon"], 3, "--wait"),
    ):
        done = driftd("diff", *arguments)
        assert (done.returncode, done.stdout, cause in done.stderr) == (code, "", True), done.stderr
        assert all(secret not in done.stderr for secret in (orders.source.server.password, "mistyped"))


def test_a_replica_that_is_behind_is_awaited_and_never_called_drift(own_postgres):
    own_postgres.admin.sql(create_orders())
    with own_postgres.standby() as standby, ThreadPoolExecutor() as pool:
        servers = Replication(own_postgres.admin, standby.admin, standby.admin)
        sides = [f"{url_of(own_postgres.admin)}/orders", url_of(standby.admin)]
        polling = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'driftd'"
        with servers.paused("standby"):
            own_postgres.admin.sql("DELETE FROM orders WHERE id = 7")
            done = driftd("diff", *sides, "--wait", 0)
            assert (done.returncode, "LAGGING" in done.stdout, "--wait" in done.stderr) == (2, True, True)
            wait_until(lambda: not standby.admin.value(polling), "the first diff's connections to close")
            patient = pool.submit(diff, *sides)
            wait_until(lambda: standby.admin.value(polling), "the second diff to connect")
        assert patient.result()["in_sync"]


def test_servers_without_a_fence_get_a_short_wait(database):
    database.sql(f"{create_orders()}; CREATE TABLE copy AS SELECT * FROM orders WHERE id <> 7")
    done = driftd("diff", f"{url_of(database)}/orders", f"{url_of(database)}/copy")
    assert (done.returncode, "lasted 3 s" in done.stderr) == (1, True)


def test_integer_keys_of_csv_files_are_listed_and_mapped_as_numbers(tmp_path):
    for name, wrong in {"a": (), "b": (2, 10, 100)}.items():
        (tmp_path / f"{name}.csv").write_text("id,v\n" + "".join(f"{i},{i in wrong}\n" for i in range(1, 101)))
    result = diff("a.csv", "b.csv", "--key", "id")
    assert [entry["key"] for entry in result["drift_keys"]] == [["2"], ["10"], ["100"]]
    assert (result["key_map"]["column"], result["key_map"]["last"]) == ("id", 100)

    with (tmp_path / "b.csv").open("a") as copy:
        copy.write("x1,True\n")
    assert diff("a.csv", "b.csv", "--key", "id")["key_map"] is None


def test_a_clean_sample_tells_when_and_how_much_it_checked(people, tmp_path):
    (tmp_path / "b.csv").write_text((tmp_path / "a.csv").read_text())
    reports = {form: driftd("diff", *people, "--sample", 2, "--format", form).stdout for form in ("json", "html")}
    assert json.loads(reports["json"])["started_at"] is not None
    assert all(words in reports["html"] for words in ("keys sampled", "Report of", "value by value"))
