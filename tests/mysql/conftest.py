from collections.abc import Iterator

import pytest

from tests.support.mysql import Mysql, Schema, scratch_server


@pytest.fixture(scope="session", params=["mysql", pytest.param("mariadb", marks=pytest.mark.debian)])
def make(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(scope="session")
def server(make: str) -> Iterator[Mysql]:
    with scratch_server(make) as started:
        yield started


@pytest.fixture
def schema(server: Mysql) -> Schema:
    return server.create_schema()
