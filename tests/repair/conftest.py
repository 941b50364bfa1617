from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.support import mysql
from tests.support.postgres import Database, Postgres
from tests.support.repair import DuckdbSide, MysqlSide, Pair, PostgresSide, Side, SqliteSide

DEBIAN = ["mariadb", "sqlite3"]  # Applied through the command-line clients of those names.


@pytest.fixture(scope="session")
def mysql_server() -> Iterator[Callable[[str], mysql.Mysql]]:
    """Starts each make when it is first asked for."""
    with ExitStack() as cleanup:
        yield cache(lambda make: cleanup.enter_context(mysql.scratch_server(make)))


@pytest.fixture(scope="session")
def databases(postgres: Postgres) -> list[Database]:
    """One for each side. Emptying a database is far quicker than making one."""
    return [postgres.create_database(), postgres.create_database()]


@pytest.fixture
def pair_of(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[[str, str], Pair]:
    def side(engine: str, number: int) -> Side:
        if engine == "postgres":
            database = request.getfixturevalue("databases")[number]
            database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            return PostgresSide(database)
        if engine in ("mysql", "mariadb"):
            return MysqlSide(request.getfixturevalue("mysql_server")(engine).create_schema())
        path = tmp_path / f"side{number}.db"
        return DuckdbSide(path) if engine == "duckdb" else SqliteSide(path, has_shell=engine == "sqlite3")

    return lambda source, target: Pair(side(source, 0), side(target, 1), tmp_path)


@pytest.fixture(
    params=["postgres", "mysql", "duckdb", "sqlite", *(pytest.param(name, marks=pytest.mark.debian) for name in DEBIAN)]
)
def engine(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def pair(pair_of: Callable[[str, str], Pair], engine: str) -> Pair:
    """From SQLite to each engine."""
    return pair_of("sqlite", engine)
