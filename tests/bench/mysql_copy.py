"""Copies of the narrow table in MySQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.bench.tables import Copy, Shape, psql
from tests.support import mysql

TYPES = "n bigint PRIMARY KEY, customer varchar(40), amount decimal(12,2), status varchar(20), updated_at datetime(6)"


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
        file = scratch / "for_mysql.csv"
        rows = f"SELECT a, b, c, d, e AT TIME ZONE 'UTC' FROM ({query}) AS rows(a, b, c, d, e)"
        psql(source, rf"\copy ({rows}) TO '{file}' (FORMAT csv)")
        self.execute(f"LOAD DATA INFILE '{file}' INTO TABLE {shape.name} FIELDS TERMINATED BY ','")
        file.unlink()


def mysql_copy(server: mysql.Mysql, source: str, shape: Shape, scratch: Path) -> MysqlCopy:
    schema = server.create_schema()
    copy = MysqlCopy("MySQL", {key: str(value) for key, value in schema.connection().items()}, schema)
    copy.execute(f"CREATE TABLE {shape.name} ({TYPES})")
    copy.insert(shape, source, f"SELECT * FROM {shape.name}", scratch)
    copy.execute(f"ANALYZE TABLE {shape.name}")
    return copy
