from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.support.paths import DRIFTD
from tests.support.postgres import Database, Postgres, scratch_server

collect_ignore = ["trino"]  # `make test-trino` names that folder.


@pytest.fixture(scope="session")
def driftd_bin() -> Path:
    assert DRIFTD.is_file(), f"{DRIFTD} is missing: run `make build`, or set DRIFTD_BIN"
    return DRIFTD


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """Shared by all tests. One that stops its server takes `own_postgres`."""
    with scratch_server() as server:
        yield server


@pytest.fixture
def own_postgres() -> Iterator[Postgres]:
    with scratch_server() as server:
        yield server


@pytest.fixture
def database(postgres: Postgres) -> Iterator[Database]:
    """An empty database on the shared server."""
    created = postgres.create_database()
    yield created
    postgres.admin.sql(f"DROP DATABASE {created.name} WITH (FORCE)")
