import pytest

from tests.support.mysql import scratch_server


@pytest.fixture(scope="session", params=["mysql", pytest.param("mariadb", marks=pytest.mark.debian)])
def make(request):
    return request.param


@pytest.fixture(scope="session")
def server(make):
    with scratch_server(make) as started:
        yield started


@pytest.fixture
def schema(server):
    return server.create_schema()
