"""How checks treat a database: slices, the load budget, changes of schema, and a pooler in between."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.daemon import driftd, run_json, serving, write_config
from tests.support.faulty_link import faulty_link
from tests.support.postgres import hand_over, unprivileged
from tests.support.tools import run_tool
from tests.support.waiting import free_port, wait_until

# About 50 MB, which is read in slices.
WIDE_ROWS = 6000
WIDE = f"""
    CREATE TABLE t (id int, v text, at timestamptz) WITH (fillfactor = 10, autovacuum_enabled = off);
    INSERT INTO t SELECT i, repeat('x', 500), '2020-01-01' FROM generate_series(1, {WIDE_ROWS}) i;
    CREATE TABLE copy (LIKE t) WITH (fillfactor = 10);
    INSERT INTO copy SELECT * FROM t ORDER BY id DESC
"""


def config_for(dsn, connection=None, **settings):
    comparison = {"name": "t", "source_table": "t", "target_table": "copy", "primary_key": "id"}
    return {
        "connections": {
            side: {"driver": "postgres", "dsn": dsn, **(connection or {})} for side in ("source", "target")
        },
        "comparisons": [{**comparison, "recheck": {"delay": 0, "rounds": 1}, **settings}],
    }


def drift(result):
    return result["error"] or [(found["kind"], *found["key"]) for found in result["drift_keys"]]


@pytest.fixture
def wide(database):
    database.sql(WIDE)
    return database


def test_slices_of_a_table_without_an_index_cover_every_row(wide, tmp_path):
    wide.sql("DELETE FROM copy WHERE id IN (1, 3000); UPDATE copy SET v = '' WHERE id = 6000; ALTER TABLE copy DROP at")
    config = config_for(wide.dsn, watermark_column="at", grace="1m", exclude_columns="at")
    _, [result] = run_json(tmp_path, config)
    assert drift(result) == [("missing", 1), ("missing", 3000), ("changed", 6000)]
    assert result["rows_checked"] == WIDE_ROWS


def test_slices_of_an_embedded_table_cover_every_row(tmp_path):
    path = tmp_path / "data.duckdb"
    run_tool(
        "duckdb",
        path,
        "CREATE TABLE t AS SELECT 'k' || i AS id, i AS v FROM range(700000) r(i); CREATE TABLE copy AS FROM t;"
        "DELETE FROM copy WHERE v IN (0, 122880); UPDATE copy SET v = -1 WHERE v = 699999",
    )
    config = config_for("")
    config["connections"] = {side: {"driver": "duckdb", "path": str(path)} for side in ("source", "target")}
    _, [result] = run_json(tmp_path, config)
    assert drift(result) == [("missing", "k0"), ("missing", "k122880"), ("changed", "k699999")]
    assert result["rows_checked"] == 700000


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_row_that_moves_to_a_slice_already_read_is_not_missed(wide, tmp_path, rewritten):
    wide.sql("DELETE FROM t WHERE id < 100; DELETE FROM copy WHERE id < 100 OR id = 5999")
    wide.sql("VACUUM t")
    with faulty_link(wide.server.port) as link, ThreadPoolExecutor() as pool:
        # The relay holds back the source's second slice until the row has moved.
        link.hold_at = rb'"t" WHERE ctid >= .\([1-9]'
        config = config_for(wide.dsn)
        config["connections"]["source"].update(port=link.port, sslmode="disable", max_connections=1)
        running = pool.submit(run_json, tmp_path, config)
        wait_until(link.holding.is_set, "the second slice")
        if rewritten:
            wide.sql("ALTER TABLE t SET (fillfactor = 100)")
            wide.sql("VACUUM FULL t")
        else:
            # Each version stays on the page until that is full.
            wide.sql("UPDATE t SET v = v WHERE id = 5999;" * 20)
        assert wide.value("SELECT ctid < '(2000,0)' FROM t WHERE id = 5999")
        link.hold_at = None
        assert drift(running.result()[1][0]) == [("missing", 5999)]


def test_the_budget_makes_comparisons_wait_once_the_burst_is_spent(database, tmp_path):
    database.sql("CREATE TABLE copy (id int PRIMARY KEY); CREATE VIEW t AS SELECT 1 AS id FROM pg_sleep(1.5)")
    config = config_for(database.dsn, schedule="1s")
    config["comparisons"] = [{**config["comparisons"][0], "name": f"t{index}"} for index in range(4)]
    with serving(tmp_path, config) as daemon:
        wait_until(lambda: daemon.metric("driftd_throttled_seconds_total", connection="source") > 0, "the budget")
        assert daemon.metric("driftd_throttled_seconds_total", connection="target") == 0


def test_runs_between_sweeps_are_incremental_and_follow_a_change_of_schema(database, tmp_path):
    database.sql("CREATE TABLE t (id int PRIMARY KEY, at timestamptz); INSERT INTO t VALUES (1, '2020-01-01')")
    database.sql("CREATE TABLE copy AS TABLE t")
    config = config_for(database.dsn, watermark_column="at", schedule=0.2)
    assert "has no index" in driftd("check", "-c", write_config(tmp_path, config)).stdout
    with serving(tmp_path, config) as daemon:
        swept = daemon.wait_for_state("t", "in_sync")["verified_through"]
        database.sql("INSERT INTO t VALUES (2, now() - interval '1 minute')")
        late = daemon.wait_for_state("t", "drift")
        assert (drift(late), late["mode"], late["verified_through"]) == ([("missing", 2)], "incremental", swept)

        database.sql("ALTER TABLE t ALTER id TYPE bigint, ADD note text; ALTER TABLE copy ADD note text DEFAULT 'x'")
        wait_until(lambda: drift(daemon.status("t")) == [("changed", 1), ("missing", 2)], "the new column")
        assert daemon.status("t")["drift_keys"][1]["first_seen"] == late["drift_keys"][0]["first_seen"]


@pytest.fixture
def pooler(wide):
    """A DSN through PgBouncer in transaction mode, with one server connection for all its clients."""
    port, folder = free_port(), wide.server.folder / f"pooler-{wide.name}"
    folder.mkdir()
    hand_over(folder)
    (folder / "users").write_text(f'"postgres" "{wide.server.password}"')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={wide.server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {folder}/users\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    dsn = f"{wide.dsn} port={port}"
    with subprocess.Popen(unprivileged(["pgbouncer", "-q", folder / "pgbouncer.ini"])) as server:
        wait_until(lambda: subprocess.run(["pg_isready", "-qd", dsn], check=False).returncode == 0, "PgBouncer")
        yield dsn
        server.terminate()


@pytest.mark.debian
def test_pgbouncer_in_transaction_mode(wide, pooler, tmp_path):
    wide.sql("DELETE FROM copy WHERE id = 5")
    assert drift(run_json(tmp_path, config_for(pooler))[1][0]) == [("missing", 5)]
    with psycopg.connect(pooler) as neighbour:
        assert neighbour.execute("SHOW statement_timeout").fetchone() == ("0",)

    wide.sql("CREATE VIEW slow AS SELECT id, v FROM t, pg_sleep(600)")
    assert run_json(tmp_path, config_for(pooler, source_table="slow", timeout="1s"))[0] == 2
    wait_until(
        lambda: not wide.value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), "the cancel"
    )
