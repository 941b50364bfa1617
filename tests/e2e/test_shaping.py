"""Copies that are not mirror images, through the binary."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.support.daemon import driftd, run_json, serving, write_config
from tests.support.replication import replicated
from tests.support.waiting import wait_until

NO_RECHECK = {"delay": 0, "rounds": 0}


def test_a_loaders_copy_under_other_names(database, tmp_path):
    database.sql("""
        CREATE TABLE orders (id int PRIMARY KEY, email text, cents int, placed timestamp, test bool);
        INSERT INTO orders SELECT i, 'User' || i, i * 100, '2024-07-01 14:00', i = 5 FROM generate_series(1, 5) i""")
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        copy.executescript("""
            CREATE TABLE orders (order_id int, email text, amount real, placed text, _fivetran_active, _fivetran_end);
            INSERT INTO orders VALUES
                (1, 'old', 0, NULL, 0, 'then'), (1, 'user1', 1.004, '2024-07-01T12:00:00Z', 1, NULL),
                (2, 'user2', 2, '2024-07-01T14:00:00Z', 1, NULL), (3, 'user3', 3, '2024-07-01T12:00:00Z', 0, 'then'),
                (4, 'user4', 4, '2024-07-01 12:00:00', 1, NULL), (6, 'deleted', 0, NULL, 0, 'then')""")
    comparison = {
        "name": "orders",
        "source_table": "orders",
        "target_table": "orders",
        "preset": "fivetran",
        "column_map": {"id": "order_id"},
        "source_where": "NOT test;",
        "source_expressions": {"amount": "cents / 100.0"},
        "exclude_columns": ["cents", "test"],
        "tolerance": {"amount": {"absolute": 0.005}, "email": {"ignore_case": True}},
        "recheck": NO_RECHECK,
    }
    connections = {
        "source": {"driver": "postgres", "dsn": database.dsn, "timezone": "Europe/Berlin"},
        "target": {"driver": "sqlite", "path": str(tmp_path / "copy.db")},
    }
    config = {"connections": connections, "comparisons": [comparison]}
    code, [result] = run_json(tmp_path, config)
    assert (code, [(key["kind"], *key["key"]) for key in result["drift_keys"]]) == (1, [("changed", 2), ("missing", 3)])
    plan = driftd("check", "-c", write_config(tmp_path, config)).stdout
    for words in [
        "Fivetran's columns at the target: _fivetran_active, _fivetran_end",
        "id -> order_id",
        "within 0.005",
    ]:
        assert words in plan


def test_a_query_writes_no_file_through_duckdb(tmp_path):
    subprocess.run(["duckdb", tmp_path / "a.duckdb", "CREATE TABLE t AS SELECT 1 AS id"], check=True)
    out = tmp_path / "out"
    queries = [
        f"COPY t TO '{out}'",
        f"FROM t) AS a; COPY t TO '{out}'; FROM (FROM t",
        f"FROM enable_logging(storage = 'file', storage_path = '{out}')",
        f"FROM query('FROM enable_' || 'profiling(save_location = ''{out}'')')",
    ]
    config = {
        "connections": {"source": {"driver": "duckdb", "path": str(tmp_path / "a.duckdb")}},
        "defaults": {"target": "source", "target_table": "t"},
        "comparisons": [{"name": str(index), "source_query": sql} for index, sql in enumerate(queries)],
    }
    assert [result["state"] for result in run_json(tmp_path, config)[1]] == ["error"] * len(queries)
    assert not out.exists()


def test_a_filter_keeps_the_exact_fence_and_a_subquery_does_not(tmp_path):
    with replicated() as servers:
        for database in (servers.primary, servers.subscriber):
            database.sql("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int)")
        servers.subscribe("t")
        servers.await_standby()

        def evidence(copy, **settings):
            config = servers.config((copy, "t"))
            config["comparisons"][0].update(settings)
            return driftd("check", "-c", write_config(tmp_path, config)).stdout

        assert "exact fence" in evidence("subscriber", where="id > 0", source_expressions={"id": "id + 0"})
        assert "weak fence" in evidence("subscriber", where="id IN (SELECT id FROM other)")
        assert "weak fence" in evidence("subscriber", where="id > 0 OR now() < '2000-01-01'")
        for database in (servers.primary, servers.subscriber):
            database.sql("""CREATE FUNCTION known(int) RETURNS bool STABLE RETURN $1 IN (SELECT id FROM other);
                CREATE FUNCTION odd(int) RETURNS bool IMMUTABLE RETURN $1 % 2 = 1""")
        assert "weak fence" in evidence("subscriber", where="public.Known(id)")
        assert "exact fence" in evidence("subscriber", where="odd(abs(id))")
        query = {"source_table": None, "source_query": "SELECT id FROM t JOIN other USING (id)"}
        for copy in ("subscriber", "standby"):
            assert "no fence" in evidence(copy, **query)


def test_serve_keeps_keyless_drift_over_a_restart_without_its_values(database, tmp_path):
    database.sql("CREATE TABLE t AS SELECT 'confidential' AS v FROM generate_series(1, 3); CREATE TABLE c (v text)")
    config = {
        "connections": {"source": {"driver": "postgres", "dsn": database.dsn}},
        "comparisons": [
            {"name": "t", "target": "source", "source_table": "t", "target_table": "c", "recheck": NO_RECHECK}
        ],
        "defaults": {"schedule": "1s", "full_sweep": "1s"},
    }
    with serving(tmp_path, config) as daemon:
        wait_until(lambda: daemon.metric("driftd_drift_rows", comparison="t", kind="missing") == 3, "three rows")
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
    assert b"confidential" not in stored
    assert b"confidential".hex().encode() not in stored
    database.sql("INSERT INTO c VALUES ('confidential')")
    with serving(tmp_path, config) as daemon:
        wait_until(lambda: daemon.metric("driftd_drift_rows", comparison="t", kind="missing") == 2, "two rows")


def two_tables(database, **keys):
    comparison = {"name": "t", "source_table": "t", "target_table": "c", **keys}
    connections = {side: {"driver": "postgres", "dsn": database.dsn} for side in ("source", "target")}
    return {"connections": connections, "comparisons": [comparison]}


def test_a_function_cannot_write(database, tmp_path):
    database.sql("""CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE c AS TABLE t; CREATE SEQUENCE counter;
        CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM c RETURNING true'""")
    # A text rule on a row without a key has the rows streamed, which takes a transaction of another form.
    streamed = {"source_expressions": {"id": "id::text"}, "target_expressions": {"id": "id::text"}}
    for where in ("wipe()", "nextval('counter') > 0"):
        for keys in ({}, {**streamed, "tolerance": {"id": {"trim": True}}}):
            [result] = run_json(tmp_path, two_tables(database, source_where=where, **keys))[1]
            assert "read-only transaction" in result["error"]
    assert database.sql("SELECT (SELECT count(*) FROM c), is_called FROM counter") == [(1, False)]


def test_a_change_of_shaping_voids_the_last_sweep(database, tmp_path):
    # The rows are too old for an incremental run, so only a new sweep can find what each setting hid.
    database.sql("""CREATE TABLE t AS SELECT 1 AS id, 1.0 AS v, timestamptz '2020-01-01' AS at;
        CREATE TABLE c AS SELECT id, 2.0 AS v, v AS old, at FROM t""")
    plain = {"primary_key": ["id"], "watermark_column": "at", "schedule": "1s", "recheck": NO_RECHECK}
    hiding = [
        {"where": "id > 1"},
        {"tolerance": {"v": {"absolute": 1}}},
        {"target_expressions": {"v": "v - 1"}},
        {"column_map": {"v": "old"}},
    ]
    with serving(tmp_path, two_tables(database, **plain)) as daemon:
        for keys in hiding:
            assert daemon.reload(two_tables(database, **plain, **keys))
            daemon.wait_for_state("t", "in_sync")
            assert daemon.reload(two_tables(database, **plain))
            daemon.wait_for_state("t", "drift")


def test_a_heartbeat_in_local_time_is_read_on_its_own_clock(database, tmp_path):
    database.sql("""CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE c (id int);
        CREATE TABLE beat AS SELECT timestamptz '2024-07-01 12:00+00' AS at;
        CREATE TABLE copied AS SELECT timestamp '2024-07-01 20:00' AS at""")
    fence = {"kind": "heartbeat", "table": "beat", "target_table": "copied", "column": "at"}
    config = two_tables(database, fence=fence, recheck=NO_RECHECK, max_lag="1s")
    config["connections"]["target"]["timezone"] = "Asia/Tokyo"
    assert run_json(tmp_path, config)[1][0]["state"] == "lagging"
    config["comparisons"][0]["max_lag"] = "60s"
    step = "UPDATE beat SET at = at + '1s'; UPDATE copied SET at = (SELECT at AT TIME ZONE 'Asia/Tokyo' FROM beat)"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_json, tmp_path, config)
        wait_until(lambda: database.sql(step) or running.done(), "the verdict", timeout=120)
    assert running.result()[1][0]["state"] == "drift"
