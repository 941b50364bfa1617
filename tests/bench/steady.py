"""Measures what `driftd serve` costs a source: incremental runs, and sweeps under the default budget."""

import argparse
import dataclasses
import re
import statistics
import tempfile
import time
from pathlib import Path

from tests.bench.tables import SETTINGS, SHAPES, Copy, Shape, configuration, create, sql, time_baseline
from tests.support.daemon import serving
from tests.support.postgres import Database, scratch_server
from tests.support.tools import run_tool

STATISTICS = {
    "shared_preload_libraries": "pg_stat_statements",
    "pg_stat_statements.track_planning": "on",
}
RESET = "SELECT pg_stat_statements_reset()"
SPENT = """
    SELECT sum(total_plan_time + total_exec_time) FROM pg_stat_statements
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND query NOT LIKE '%pg_stat_statements%'
"""
RUNS = 10


def incremental(source: Database, replica: Database, shape: Shape, scratch: Path) -> None:
    """Every statement of a run counts, with its planning."""
    sql(source.dsn, RESET)
    time_baseline(source.dsn, shape)
    baseline = sql(source.dsn, SPENT)
    print(f"The baseline query takes {baseline:.0f} ms at the source.\n")
    print("| the changed rows are | ms at the source for each run | share of the baseline |\n|---|---|---|")
    for database in (source, replica):
        sql(database.dsn, f"CREATE INDEX ON {shape.name} (updated_at)", f"ANALYZE {shape.name}")
    copy = Copy("PostgreSQL", {"driver": "postgres", "dsn": replica.dsn})
    for label, grace in [("settled", "0s"), ("within `grace`", "15m")]:
        config = configuration(source.dsn, copy, shape, watermark_column="updated_at", grace=grace, schedule="2s")
        with serving(scratch, config) as daemon:
            daemon.wait_for_runs(shape.name)
            daemon.post(shape.name, "pause?for=1h")
            change = f"UPDATE {shape.name} SET updated_at = '{sql(source.dsn, 'SELECT now()')}' WHERE n % 1000 = 7"
            for database in (source, replica):
                sql(database.dsn, change)
            daemon.post(shape.name, "resume")
            daemon.wait_for_runs(shape.name)
            sql(source.dsn, RESET)
            daemon.wait_for_runs(shape.name, RUNS)
            spent = sql(source.dsn, SPENT) / RUNS
            result = daemon.status(shape.name)
            assert (result["state"], result["mode"]) == ("in_sync", "incremental"), result
            assert result["rows_checked"] + result["rows_in_flight"] == shape.rows // 1000, result
        print(f"| {label} | {spent:.1f} | 1/{baseline / spent:.0f} |", flush=True)


def throughput(source: Database, seconds: int) -> list[float]:
    """Of each second."""
    _, progress = run_tool("pgbench", "--no-vacuum", "--client=2", "--progress=1", f"--time={seconds}", source.dsn)
    return [float(rate) for rate in re.findall(r"([\d.]+) tps", progress)]


def sweeps_beside_pgbench(source: Database, replica: Database, shape: Shape, scratch: Path, seconds: int) -> None:
    run_tool("pgbench", "--initialize", "--quiet", "--scale=4", source.dsn)
    sql(source.dsn, "CHECKPOINT")
    throughput(source, 5)
    alone = throughput(source, seconds // 2)
    copy = Copy("PostgreSQL", {"driver": "postgres", "dsn": replica.dsn})
    with serving(scratch, configuration(source.dsn, copy, shape, schedule="1s")) as daemon:
        began = time.monotonic()
        beside = throughput(source, seconds)
        duty = daemon.metric("driftd_query_duration_seconds_sum", connection="source") / (time.monotonic() - began)
    alone += throughput(source, seconds // 2)
    normal = statistics.mean(alone)
    print(
        f"\npgbench alone does {normal:.0f} transactions a second. Sweeps ran at the source {duty:.0%} of the time.\n"
    )
    print("| while sweeps follow one another | change in throughput |\n|---|---|")
    for label, rates in [("the first 10 s, with the burst", beside[:10]), ("after that", beside[10:]), ("all", beside)]:
        print(f"| {label} | {statistics.mean(rates) / normal - 1:+.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=SHAPES[0].rows)
    parser.add_argument("--seconds", type=int, default=80, help="of pgbench beside the sweeps, and as long alone")
    options = parser.parse_args()
    shape = dataclasses.replace(SHAPES[0], rows=options.rows)
    with scratch_server(SETTINGS | STATISTICS) as server, tempfile.TemporaryDirectory() as folder:
        source = server.create_database()
        create(source.dsn, shape)
        replica = server.create_database(f"TEMPLATE {source.name} STRATEGY file_copy")
        sql(source.dsn, "CREATE EXTENSION pg_stat_statements")
        incremental(source, replica, shape, Path(folder))
        sweeps_beside_pgbench(source, replica, shape, Path(folder), options.seconds)


if __name__ == "__main__":
    main()
