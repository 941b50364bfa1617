from collections.abc import Callable, Iterator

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


@pytest.fixture
def statements(server: Mysql) -> Iterator[Callable[[], list[bytes]]]:
    """Gives the statements that driftd has sent."""
    server.admin.sql("TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1")
    query = "SELECT CAST(argument AS BINARY) FROM mysql.general_log WHERE user_host LIKE 'admin%'"
    yield lambda: [row[0] for row in server.admin.sql(query)]
    server.admin.sql("SET GLOBAL general_log = 0")
