"""The benchmark's tables, and their copies in PostgreSQL and DuckDB."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg

from tests.support.daemon import write_config
from tests.support.paths import DRIFTD
from tests.support.postgres import Database

SETTINGS = {"max_wal_size": "8GB", "autovacuum": "off"}
OLD = "timestamptz '2024-01-01 00:00:00+00' + i * interval '1.000137 s'"
STATUS = "(ARRAY['new', 'paid', 'shipped', 'returned'])[1 + i % 4]"


@dataclass(frozen=True)
class Shape:
    """`columns` gives each name its type and its value in row `i`. Every shape has `n` and `updated_at`."""

    name: str
    rows: int
    key: tuple[str, ...]
    columns: Mapping[str, tuple[str, str]]

    @property
    def definition(self) -> str:
        return ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())

    def scaled(self, factor: float) -> "Shape":
        return replace(self, rows=int(self.rows * factor) // 1000 * 1000)

    def select(self, first: int, last: int) -> str:
        values = ", ".join(f"({value})::{kind}" for kind, value in self.columns.values())
        return f"SELECT {values} FROM generate_series({first}::int8, {last}) i"


SHAPES = [
    Shape(
        "narrow",
        5_000_000,
        ("n",),
        {
            "n": ("bigint", "i"),
            "customer": ("text", "'customer ' || i * 7919 % 1000003"),
            "amount": ("numeric(12,2)", "i * 31 % 1000000 / 100.0"),
            "status": ("text", STATUS),
            "updated_at": ("timestamptz", OLD),
        },
    ),
    Shape(
        "mixed",
        2_000_000,
        ("id",),
        {
            "id": ("uuid", "md5(i::text)"),
            "n": ("bigint", "i"),
            "account": ("integer", "i * 7919 % 100003"),
            "email": ("text", "'user' || i || '@example.com'"),
            "note": ("text", "CASE WHEN i % 3 = 0 THEN repeat('note ', (i % 17)::int) END"),
            "amount": ("numeric(14,4)", "(i * 31 % 10000000 - 500000) / 1000.0"),
            "score": ("float8", "sin(i)"),
            "active": ("boolean", "i % 5 > 0"),
            "born": ("date", "date '1950-01-01' + (i % 20000)::int"),
            "status": ("text", STATUS),
            "created_at": ("timestamp", OLD),
            "updated_at": ("timestamptz", OLD),
        },
    ),
    Shape(
        "composite",
        3_000_000,
        ("tenant", "sku"),
        {
            "tenant": ("text", "'tenant-' || i % 500"),
            "sku": ("text", "'SKU-' || upper(left(md5((i / 500)::text), 12))"),
            "n": ("bigint", "i"),
            "price": ("numeric(10,2)", "i * 31 % 100000 / 100.0"),
            "status": ("text", STATUS),
            "updated_at": ("timestamptz", OLD),
        },
    ),
]


def sql(dsn: str, *statements: str) -> Any:
    """Returns the first value of the last statement, if it has one."""
    with psycopg.connect(dsn, autocommit=True) as connection:
        for statement in statements:
            cursor = connection.execute(statement.encode())
        return next(iter(cursor))[0] if cursor.description else None


def create(dsn: str, shape: Shape) -> None:
    sql(
        dsn,
        f"CREATE TABLE {shape.name} ({shape.definition})",
        f"INSERT INTO {shape.name} {shape.select(1, shape.rows)}",
        f"ALTER TABLE {shape.name} ADD PRIMARY KEY ({', '.join(shape.key)})",
        f"VACUUM (FREEZE, ANALYZE) {shape.name}",
        "CHECKPOINT",
    )


def psql(dsn: str, command: str) -> None:
    subprocess.run(["psql", "-qX", "-v", "ON_ERROR_STOP=1", dsn, "-c", command], check=True)


@dataclass(frozen=True)
class Copy:
    """A target that the benchmark can write to."""

    label: str
    connection: Mapping[str, str]

    @property
    def url(self) -> str:
        return self.connection.get("dsn") or f"duckdb://main@/{self.connection['path']}"

    def execute(self, statement: str) -> None:
        if "dsn" in self.connection:
            sql(self.connection["dsn"], statement)
        else:
            subprocess.run(["duckdb", "-bail", self.connection["path"], statement], check=True, capture_output=True)

    def insert(self, shape: Shape, source: str, query: str, scratch: Path) -> None:
        """Adds the rows that the query gives at the source."""
        file = scratch / "rows.csv"
        psql(source, rf"\copy ({query}) TO '{file}' (FORMAT csv)")
        if "dsn" in self.connection:
            psql(self.connection["dsn"], rf"\copy {shape.name} FROM '{file}' (FORMAT csv)")
        else:
            options = "FORMAT csv, HEADER false, AUTO_DETECT false, ALLOW_QUOTED_NULLS false"
            self.execute(f"COPY {shape.name} FROM '{file}' ({options})")
        file.unlink()

    @contextmanager
    def drifted(self, shape: Shape, source: str, scratch: Path) -> Iterator[None]:
        """Three changed, two missing and two extra rows, spread over the table."""
        rows = [shape.rows * (2 * part + 1) // 10 for part in range(5)]
        listed = ", ".join(map(str, rows))
        self.execute(f"UPDATE {shape.name} SET status = 'wrong' WHERE n IN ({listed})")
        self.execute(f"DELETE FROM {shape.name} WHERE n IN ({rows[1]}, {rows[3]})")
        self.insert(shape, source, shape.select(shape.rows + 1, shape.rows + 2), scratch)
        yield
        self.execute(f"DELETE FROM {shape.name} WHERE n IN ({listed}) OR n > {shape.rows}")
        self.insert(shape, source, f"SELECT * FROM {shape.name} WHERE n IN ({listed})", scratch)


def copies_of(source: Database, shape: Shape, scratch: Path) -> list[Copy]:
    """One in DuckDB, and one in another database of the source's server."""
    replica = source.server.create_database(f"TEMPLATE {source.name} STRATEGY file_copy")
    embedded = Copy("DuckDB", {"driver": "duckdb", "path": str(scratch / "copy.duckdb")})
    embedded.execute(f"CREATE TABLE {shape.name} ({shape.definition})")
    embedded.insert(shape, source.dsn, f"SELECT * FROM {shape.name}", scratch)
    return [embedded, Copy("PostgreSQL", {"driver": "postgres", "dsn": replica.url})]


def baseline_query(shape: Shape) -> str:
    """The least that the peers do for each side."""
    return f"SELECT sum(('x' || left(md5(t::text), 15))::bit(60)::bigint) FROM {shape.name} t"


def time_baseline(dsn: str, shape: Shape) -> float:
    began = time.perf_counter()
    sql(dsn, "SET max_parallel_workers_per_gather = 0", baseline_query(shape))
    return time.perf_counter() - began


def configuration(source: str, copy: Copy, shape: Shape, **settings: object) -> dict[str, Any]:
    comparison = {"name": shape.name, "source_table": shape.name, "target_table": shape.name, "recheck": {"rounds": 0}}
    return {
        "connections": {"source": {"driver": "postgres", "dsn": source}, "target": copy.connection},
        "comparisons": [{**comparison, **settings}],
    }


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    result: Mapping[str, Any]


def time_run(scratch: Path, config: Mapping[str, Any]) -> Run:
    """One whole `driftd run` process."""
    command = [str(DRIFTD), "run", "-c", str(write_config(scratch, config)), "--format", "json"]
    with (scratch / "result.json").open("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.poll()
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / 1024, json.load(output))
