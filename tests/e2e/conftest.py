from pathlib import Path

import pytest

from tests.support.orders import Orders
from tests.support.postgres import Database


@pytest.fixture
def orders(database: Database, tmp_path: Path) -> Orders:
    return Orders(database, tmp_path)
