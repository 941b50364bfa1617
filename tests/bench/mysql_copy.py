"""Copies of the tables in MySQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.bench.tables import Copy, Shape, psql
from tests.support import mysql

TYPES = {"text": "varchar(100)", "uuid": "char(36)", "timestamp": "datetime(6)", "timestamptz": "datetime(6)"}
EXPORTED = {"boolean": "{}::int", "timestamptz": "{} AT TIME ZONE 'UTC'"}


@contextmanager
def roomy_server(scratch: Path) -> Iterator[mysql.Mysql]:
    options = [f"--secure-file-priv={scratch}", "--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G"]
    with mysql.scratch_server("mysql", options) as server:
        yield server


@dataclass(frozen=True)
class MysqlCopy(Copy):
    schema: mysql.Schema

    @property
    def url(self) -> str:
        return f"{self.schema.server.url}/{self.schema.name}"

    def execute(self, statement: str) -> None:
        self.schema.sql(f"SET sql_log_bin = 0; {statement}")

    def insert(self, shape: Shape, source: str, query: str, scratch: Path) -> None:
        file = scratch / "for_mysql.tsv"
        values = ", ".join(EXPORTED.get(kind, "{}").format(name) for name, (kind, _) in shape.columns.items())
        rows = f"SELECT {values} FROM ({query}) AS rows({', '.join(shape.columns)}) ORDER BY {', '.join(shape.key)}"
        psql(source, rf"\copy ({rows}) TO '{file}'")
        self.execute(f"LOAD DATA INFILE '{file}' INTO TABLE {shape.name}")
        file.unlink()


def mysql_copy(server: mysql.Mysql, source: str, shape: Shape, scratch: Path) -> MysqlCopy:
    schema = server.create_schema()
    copy = MysqlCopy("MySQL", {key: str(value) for key, value in schema.connection().items()}, schema)
    columns = ", ".join(f"{name} {TYPES.get(kind, kind)}" for name, (kind, _) in shape.columns.items())
    copy.execute(f"CREATE TABLE {shape.name} ({columns}, PRIMARY KEY ({', '.join(shape.key)}))")
    copy.insert(shape, source, f"SELECT * FROM {shape.name}", scratch)
    copy.execute(f"ANALYZE TABLE {shape.name}")
    return copy
