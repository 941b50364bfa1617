"""Times whole `driftd run` sweeps between different engines, counts the bytes they move, and checks each answer."""

import argparse
import dataclasses
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.bench.mysql_copy import mysql_copy, roomy_server
from tests.bench.tables import SETTINGS, SHAPES, Shape, create, psql, time_run
from tests.support import postgres, trino
from tests.support.faulty_link import faulty_link

DUCKDB_TYPES = "{n: 'bigint', customer: 'text', amount: 'decimal(12,2)', status: 'text', updated_at: 'timestamptz'}"


@dataclasses.dataclass(frozen=True)
class Side:
    table: str
    connection: Callable[[int], Mapping[str, object]]  # Given the port to connect to.
    port: int = 0  # Files have none.


def duckdb(statements: str) -> str:
    command = ["duckdb", "-bail", "-csv", "-noheader", "-c", f"SET TimeZone = 'UTC'; {statements}"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Bench:
    """Every side holds the same rows, which start out in PostgreSQL and in a CSV file."""

    def __init__(self, database: postgres.Database, shape: Shape, scratch: Path, repeats: int) -> None:
        self.database, self.shape, self.scratch, self.repeats = database, shape, scratch, repeats
        self.csv = scratch / "rows.csv"
        create(database.dsn, shape)
        columns = "n, customer, amount, status, updated_at AT TIME ZONE 'UTC'"
        psql(database.dsn, rf"\copy (SELECT {columns} FROM {shape.name}) TO '{self.csv}' (FORMAT csv)")
        self.postgres = Side(
            shape.name, lambda port: {"driver": "postgres", "dsn": f"{database.dsn} port={port}"}, database.server.port
        )

    def parquet(self, name: str, order: str) -> Side:
        rows = f"FROM read_csv('{self.csv}', header = false, columns = {DUCKDB_TYPES}) ORDER BY {order}"
        duckdb(f"COPY ({rows}) TO '{self.scratch / name}'")
        return Side(name, lambda _: {"driver": "files", "path": str(self.scratch)})

    def seconds(self, source: Side, target: Side, ports: list[int]) -> float:
        comparison = {"name": "t", "source_table": source.table, "target_table": target.table, "primary_key": ["n"]}
        config = {
            "connections": {"source": source.connection(ports[0]), "target": target.connection(ports[1])},
            "comparisons": [{**comparison, "recheck": {"rounds": 0}}],
        }
        run = time_run(self.scratch, config)
        expected: dict[str, Any] = {"in_sync": True, "rows_checked": self.shape.rows, "rows_compared": 0}
        assert {field: run.result[field] for field in expected} == expected, run.result
        return run.seconds

    def report(self, label: str, source: Side, target: Side, note: str = "") -> None:
        """The timed runs connect directly. One more goes through relays, which count."""
        seconds = statistics.median(
            self.seconds(source, target, [source.port, target.port]) for _ in range(self.repeats)
        )
        with ExitStack() as stack:
            links = [stack.enter_context(faulty_link(side.port)) if side.port else None for side in (source, target)]
            self.seconds(source, target, [link.port if link else 0 for link in links])
        moved = sum(sum(link.relayed) for link in links if link)
        share = moved / self.csv.stat().st_size
        print(f"| {label} | {seconds:.2f} | {moved:,} | {share:.3%} | {note} |", flush=True)


def postgres_to_parquet(bench: Bench) -> None:
    bench.report("PostgreSQL to Parquet", bench.postgres, bench.parquet("a.parquet", "n"))


def parquet_to_parquet(bench: Bench) -> None:
    source, target = bench.parquet("a.parquet", "n"), bench.parquet("b.parquet", "customer")
    a, b = (f"FROM '{bench.scratch / side.table}'" for side in (source, target))

    def except_seconds() -> float:
        began = time.perf_counter()
        assert duckdb(f"SELECT count(*) FROM (({a} EXCEPT {b}) UNION ALL ({b} EXCEPT {a}))").strip() == "0"
        return time.perf_counter() - began

    baseline = statistics.median(except_seconds() for _ in range(bench.repeats))
    bench.report("Parquet to Parquet", source, target, f"DuckDB's EXCEPT in both directions: {baseline:.2f} s")


def mysql_to_postgres(bench: Bench) -> None:
    with roomy_server(bench.scratch) as server:
        schema = mysql_copy(server, bench.database.dsn, bench.shape, bench.scratch).schema
        source = Side(bench.shape.name, lambda port: schema.connection(port=port), server.port)
        bench.report("MySQL to PostgreSQL", source, bench.postgres)


def trino_to_postgres(bench: Bench) -> None:
    name, origin = bench.shape.name, bench.database.server
    catalog = {
        "connector.name": "postgresql",
        "connection-url": f"jdbc:postgresql://127.0.0.1:{origin.port}/{bench.database.name}",
        "connection-user": "postgres",
        "connection-password": origin.password,
    }
    with trino.scratch_trino(3072, {"origin": catalog}) as server:
        server.sql(f"CREATE TABLE {name} AS SELECT * FROM origin.public.{name}")
        source = Side(
            name,
            lambda port: {**server.connection(), "url": f"http://127.0.0.1:{port}"},
            urlsplit(server.url).port or 0,
        )
        bench.report("Trino to PostgreSQL", source, bench.postgres, "from Trino's memory connector")


WORKLOADS = {
    workload.__name__: workload
    for workload in (postgres_to_parquet, parquet_to_parquet, mysql_to_postgres, trino_to_postgres)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--repeats", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--only", action="append", choices=WORKLOADS)
    options = parser.parse_args()
    shape = dataclasses.replace(SHAPES[0], rows=int(SHAPES[0].rows * options.scale))
    with postgres.scratch_server(SETTINGS) as server, tempfile.TemporaryDirectory() as folder:
        bench = Bench(server.create_database(), shape, Path(folder), options.repeats)
        print(f"{shape.rows:,} equal rows, {bench.csv.stat().st_size:,} bytes as CSV.\n")
        print("| sides | seconds | bytes to and from servers | share of the table | note |\n" + "|---" * 5 + "|")
        for name in options.only or WORKLOADS:
            WORKLOADS[name](bench)


if __name__ == "__main__":
    main()
