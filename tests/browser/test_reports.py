"""Reports of a real run, read by the programs that people read them with."""

import csv
import io
import json
import re
from html import unescape

import pytest

from tests.browser.tables import COLUMN, KEY, NAME, VALUE
from tests.support.daemon import driftd, write_config
from tests.support.tools import run_tool


def report(tables, form):
    done = driftd("run", "-c", write_config(tables.folder, tables.config(statistics=True)), "--format", form)
    assert done.returncode == 2, done.stderr
    return done.stdout


@pytest.mark.debian
def test_the_html_report_stands_alone_and_prints_whole(browser, tables, tmp_path):
    page = tmp_path / "report.html"
    page.write_text(report(tables, "html"))
    browser.visit(page.as_uri(), width=360, scheme="dark")
    assert browser.texts("article > header h2") == ["broken", "numbered", NAME, "clean"]
    assert json.dumps(KEY) in browser.texts(".rows td")
    assert browser.evaluate("document.querySelectorAll('img, u, script').length") == 0
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert browser.complaints() == []

    (tmp_path / "report.pdf").write_bytes(browser.pdf())
    printed = run_tool("pdftotext", "-layout", tmp_path / "report.pdf", "-")[0]
    assert {int(key) for key in re.findall(r"missing +(9\d\d) ", printed)} == set(range(901, 951))


@pytest.mark.debian
def test_githubs_markdown_parser_finds_only_text_in_names_and_keys(tables):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    page = run_tool("cmark-gfm", "--unsafe", *extensions, stdin=report(tables, "markdown"))[0]
    code = re.compile(r"<code>(.*?)</code>")
    assert {NAME, COLUMN, json.dumps(KEY)} <= set(map(unescape, code.findall(page)))
    assert not re.search(r"<(a|img|u|em|script)\b|[@#|`]", code.sub("", page))


def test_no_csv_cell_is_a_formula(tables):
    rows = list(csv.DictReader(io.StringIO(report(tables, "csv")), strict=True))
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]
    verdicts = {row["comparison"]: (row["state"], row["rows"]) for row in rows if row["record"] == "result"}
    assert verdicts == {
        "clean": ("in_sync", "0"),
        NAME: ("drift", "2"),
        "numbered": ("drift", "50"),
        "broken": ("error", ""),
    }
    [changed] = [row for row in rows if (row["record"], row["kind"]) == ("value", "changed")]
    assert (changed["key"], json.loads(changed["key_json"])) == ("'" + KEY, [KEY])
    assert (changed["column"], changed["source"], changed["target"]) == (COLUMN, VALUE, VALUE[:40])
