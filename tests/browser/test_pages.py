"""The status pages, as a person with a keyboard meets them."""

import json
from urllib.parse import quote

import pytest

from tests.browser.tables import COLUMN, KEY, NAME, VALUE
from tests.support.browser import ENTER
from tests.support.daemon import serving
from tests.support.waiting import free_port, wait_until

pytestmark = pytest.mark.debian

NAMES = "#fleet tbody th"
PAGE = f"/comparisons/{quote(NAME, safe='')}"


def settle(daemon):
    for name, state in {"broken": "error", "numbered": "drift", NAME: "drift", "clean": "in_sync"}.items():
        daemon.wait_for_state(name, state)


@pytest.fixture
def daemon(tables, tmp_path):
    with serving(tmp_path, tables.config()) as started:
        settle(started)
        yield started


def test_the_fleet_lists_the_worst_first_and_can_be_searched(browser, daemon):
    browser.visit(daemon.url)
    assert browser.texts(NAMES) == ["broken", "numbered", NAME, "clean"]
    assert browser.texts("#fleet tbody td:last-child")[-1].startswith("in ")
    browser.tab_to("2 drift")
    browser.press(ENTER)
    assert browser.texts(NAMES) == ["numbered", NAME]
    browser.press("/<IMG missing")
    assert (browser.texts(NAMES), browser.texts("#matches")) == ([NAME], ["1 of 4 match."])
    browser.tab_to(NAME)
    browser.press(ENTER)
    browser.wait_for("h1", NAME)
    assert browser.complaints() == []


def test_a_refresh_keeps_the_search_and_the_focus(browser, daemon, tables):
    browser.visit(daemon.url)
    browser.press("/clean")
    browser.tab_to("clean")
    tables.write("target", "DELETE FROM clean WHERE id = 7")
    daemon.post("clean", "run")
    browser.wait_for("#fleet .gist", "1 missing")
    assert browser.texts(NAMES) == browser.texts(":focus") == ["clean"]


def test_markup_in_names_keys_and_values_stays_text(browser, daemon):
    for path in ["/", "/comparisons/broken", PAGE]:
        browser.visit(daemon.url + path)
        assert browser.evaluate("document.querySelectorAll('img, u, main script').length") == 0
    browser.wait_for("#history .timeline")
    assert browser.texts(".rows tbody tr:first-child td") == [
        "changed",
        json.dumps(KEY),
        COLUMN,
        json.dumps(VALUE),
        json.dumps(VALUE[:40]),
    ]
    assert COLUMN in browser.texts(".causes td")
    assert browser.complaints() == []


def test_the_policy_runs_no_script_but_the_pages_own(browser, daemon):
    browser.visit(daemon.url)
    browser.evaluate("document.body.insertAdjacentHTML('beforeend', '<img src=data:, onerror=window.ran=1>')")
    assert "Content Security Policy" in wait_until(browser.complaints)[0]
    assert browser.evaluate("window.ran") is None


def test_check_now_shows_the_repair_and_extends_the_timeline(browser, daemon, tables):
    browser.visit(f"{daemon.url}/comparisons/numbered")
    browser.wait_for("#history .chart")
    bars = "[...document.querySelectorAll('#findings .chart g')].map((bar) => !!bar.querySelector('.missing'))"
    stretches = daemon.status("numbered")["key_map"]["stretches"]
    assert browser.evaluate(bars) == [stretch["missing"] > 0 for stretch in stretches]
    tables.write("target", "INSERT OR IGNORE INTO numbered SELECT * FROM clean")
    browser.tab_to("Check now")
    browser.press(ENTER)
    browser.wait_for("#badges", "in sync")
    browser.wait_for("#history .timeline .in_sync")
    assert browser.texts("#findings .card") == []
    assert browser.complaints() == []


def test_every_export_link_gives_that_report(browser, daemon):
    browser.visit(daemon.url + PAGE)
    links = browser.evaluate("[...document.querySelectorAll('.export a')].map((link) => link.pathname + link.search)")
    starts = [NAME, '{"comparison"', "## driftd", "<!doctype html>", "comparison,state"]
    for link, start in zip(links, starts, strict=True):
        assert daemon.request(link)[1].startswith(start)


def test_values_need_show_values_and_keys_show_keys(browser, tables, tmp_path):
    with serving(tmp_path, tables.config(show_values=False, show_keys=False)) as daemon:
        settle(daemon)
        browser.visit(daemon.url + PAGE)
        assert COLUMN in browser.texts("#findings td")
        assert "example.com" not in browser.evaluate("document.documentElement.outerHTML")


def test_a_phone_needs_no_sideways_scrolling_and_dark_is_dark(browser, daemon):
    backgrounds = set()
    for path, scheme in [("/", "light"), (PAGE, "dark"), ("/comparisons/numbered", "dark")]:
        browser.visit(daemon.url + path, width=360, scheme=scheme)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360, path
        red = browser.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))")
        backgrounds.add((scheme, red < 128))
    assert backgrounds == {("light", False), ("dark", True)}


def test_a_page_outlives_the_history_and_says_when_the_daemon_is_gone(browser, tables, tmp_path):
    history = {"driver": "postgres", "dsn": f"host=127.0.0.1 port={free_port()} dbname=history"}
    with serving(tmp_path, {**tables.config(), "history": history}) as daemon:
        daemon.wait_for_state("numbered", "drift")
        browser.visit(f"{daemon.url}/comparisons/numbered")
        browser.wait_for("#history", "The history is unavailable")
        assert browser.texts("#badges") == ["drift"]
    browser.wait_for("#offline", "out of date")


def test_a_token_given_as_the_password_serves_the_whole_page(browser, tables, tmp_path):
    with serving(tmp_path, {**tables.config(), "server": {"token": "secret"}}) as daemon:
        browser.visit(daemon.url.replace("//", "//anyone:secret@") + "/comparisons/clean")
        browser.wait_for("#history .timeline")
        browser.tab_to("Check now")
        browser.press(ENTER)
        wait_until(lambda: daemon.metric("driftd_runs_total", comparison="clean") == 2, "the second run")
