"""Times `driftd run` of one pattern over a PostgreSQL schema of many tables, and checks that it finds three drifts."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.support.daemon import run_json
from tests.support.postgres import Database, scratch_server

TABLES = 1000
ROWS = 100
# The share of the way through the schema, and what happens to that table's copy.
DRIFTED = {
    "changed": (0.1, "UPDATE {} SET note = 'wrong' WHERE id = 7"),
    "missing": (0.5, "DELETE FROM {} WHERE id = 7"),
    "extra": (0.9, "INSERT INTO {} (id) VALUES (0)"),
}
TYPES = ["numeric(12,2)", "integer", "float8", "text"]


def table_at(share: float, tables: int) -> str:
    return f"t{int(share * tables):04}"


def create_schema(source: Database, copy: Database, tables: int) -> None:
    for database in (source, copy):
        with database.connect() as connection:
            for number in range(tables):
                columns = (
                    f"id bigint PRIMARY KEY, note text, amount {TYPES[number % len(TYPES)]}, updated_at timestamptz"
                )
                rows = f"SELECT i, 'row ' || i, i * 3, to_timestamp(i) FROM generate_series(1, {ROWS}) i"
                connection.execute(f"CREATE TABLE t{number:04} ({columns}); INSERT INTO t{number:04} {rows}".encode())
    for share, statement in DRIFTED.values():
        copy.sql(statement.format(table_at(share, tables)))


def schema_config(source: Database, copy: Database) -> dict[str, Any]:
    sides = {"source": source, "target": copy}
    return {
        "connections": {name: {"driver": "postgres", "dsn": database.dsn} for name, database in sides.items()},
        "comparisons": [{"name": "shop", "tables": {"include": ["public.*"]}, "recheck": {"delay": 0}}],
    }


def check_answer(results: Sequence[Mapping[str, Any]], tables: int) -> None:
    found = {
        result["comparison"]: [key["kind"] for key in result["drift_keys"]]
        for result in results
        if not result["in_sync"]
    }
    assert found == {f"shop.public.{table_at(share, tables)}": [kind] for kind, (share, _) in DRIFTED.items()}, found
    assert [result["rows_checked"] for result in results] == [ROWS] * tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help=f"times {TABLES:,} tables")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tables = int(TABLES * options.scale)
    with scratch_server() as server, tempfile.TemporaryDirectory() as scratch:
        source, copy = server.create_database(), server.create_database()
        create_schema(source, copy, tables)
        for database in (source, copy):
            database.sql("VACUUM ANALYZE")

        def seconds() -> float:
            began = time.perf_counter()
            _, results = run_json(Path(scratch), schema_config(source, copy))
            took = time.perf_counter() - began
            check_answer(results, tables)
            return took

        median = statistics.median(seconds() for _ in range(options.repeats))
        server.admin.sql(f"ALTER DATABASE {source.name} SET log_statement = 'all'")
        seconds()
        queries = server.log.read_text().count("SET TRANSACTION")
    print("| Tables | Seconds | Queries of the source for each table |\n|---|---|---|")
    print(f"| {tables:,} | {median:.2f} | {queries / tables:.1f} |")


if __name__ == "__main__":
    main()
