from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.browser.tables import Tables
from tests.support.browser import Browser, headless_browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    with headless_browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    chromium.complaints()
    yield chromium
    chromium.visit("about:blank")


@pytest.fixture
def tables(tmp_path: Path) -> Tables:
    return Tables(tmp_path)
