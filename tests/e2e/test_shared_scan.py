"""Several targets of one source table, as the source's server sees them."""

import re

import pytest

from tests.support.daemon import run_json, serving
from tests.support.orders import create_orders, drift_of, sqlite_sql
from tests.support.postgres import scratch_server
from tests.support.tools import run_tool

CHECKSUMS = """SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = %s) AND query ~* 'sum\\(.*FROM \\S*orders.*GROUP BY'"""


@pytest.fixture(scope="module")
def server():
    with scratch_server({"shared_preload_libraries": "pg_stat_statements"}) as started:
        started.admin.sql("CREATE EXTENSION pg_stat_statements")
        yield started


def with_orders(server, statements=""):
    database = server.create_database()
    database.sql(create_orders() + statements)
    return database


def connection_to_copy(engine, server, folder, lost_id):
    change = f"DELETE FROM orders WHERE id = {lost_id}"
    if engine == "postgres":
        return {"driver": engine, "dsn": with_orders(server, change).dsn}
    path = folder / f"copy.{engine}"
    if engine == "duckdb":
        run_tool("duckdb", "-bail", path, create_orders() + change)
    else:
        sqlite_sql(path, create_orders() + change)
    return {"driver": engine, "path": str(path)}


@pytest.mark.parametrize(
    ("engines", "scans"),
    # A SQLite column may hold any type, so its counterpart is read by other rules.
    [(("postgres", "postgres"), 1), (("postgres", "duckdb"), 1), (("duckdb", "sqlite"), 2)],
)
def test_the_source_is_summed_once_for_targets_whose_plans_agree(server, tmp_path, engines, scans):
    source = with_orders(server)
    config = {
        "connections": {
            "source": {"driver": "postgres", "dsn": source.dsn},
            "a": connection_to_copy(engines[0], server, tmp_path, 7),
            "b": connection_to_copy(engines[1], server, tmp_path, 8),
        },
        "comparisons": [{"name": "db", "tables": "orders", "target": ["a", "b"], "recheck": {"rounds": 0}}],
    }
    expected = {"db.a.public.orders": {7: "missing"}, "db.b.public.orders": {8: "missing"}}
    assert {result["comparison"]: drift_of(result) for result in run_json(tmp_path, config)[1]} == expected
    assert server.admin.value(CHECKSUMS, [source.name]) == scans
    with serving(tmp_path, config) as daemon:
        assert {name: drift_of(daemon.wait_for_state(name, "drift")) for name in expected} == expected
    assert server.admin.value(CHECKSUMS, [source.name]) == 2 * scans


def test_a_daemon_starts_the_targets_of_one_table_together(tmp_path):
    connections = {name: {"driver": "sqlite", "path": str(tmp_path / name)} for name in ("source", "a", "b")}
    for name in connections:
        sqlite_sql(tmp_path / name, create_orders("x") + create_orders("y"))
    comparisons = [{"name": "db", "tables": "*", "target": ["a", "b"]}]
    config = {"connections": connections, "comparisons": comparisons, "log": {"level": "debug"}}
    with serving(tmp_path, config) as daemon:
        daemon.wait_for_state("db.b.main.y", "in_sync")
        assert re.findall(r"run queued.*db\.(\w)\.main\.(\w)", daemon.log) == [
            ("a", "x"),
            ("b", "x"),
            ("a", "y"),
            ("b", "y"),
        ]
