"""Seeded files of awkward values and names read back as written, so a planted change is all that is found."""

import csv
import io
import json
import os
import random
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest

from tests.support.files import Lake

SEED = int(os.environ.get("DRIFTD_FUZZ_SEED", "1"))
ROWS = 300
PIECES = [*"019.eE-+,:;|[]{}\"'\\ \t\n", "é", "à", "\U0001f600", "\x0e", "1.5", ":2e-", ".50,", "\r\n"]


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


@pytest.fixture
def draw():
    return random.Random(SEED)


def text_from(draw, pieces=PIECES):
    return "".join(draw.choices(pieces, k=draw.randint(1, 8)))


def number_from(draw):
    whole = draw.choice(["0", "7", str(draw.randrange(1, 10**30))])
    fraction = draw.choice(["", ".0", ".00", ".50", f".{draw.randrange(10**30):030}"])
    exponent = draw.choice(["", "", "e5", "E+05", "e-400", "E-320", "e400", "E0"])
    return draw.choice(["", "-"]) + whole + fraction + exponent


def load_source(lake, columns, rows):
    lake.source = {"driver": "sqlite", "path": str(lake.scratch / "source.sqlite")}
    with closing(sqlite3.connect(lake.source["path"])) as source, source:
        source.execute(f"CREATE TABLE t (id integer, {columns})")
        source.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)


def test_json_keeps_numbers_and_strings(lake, draw):
    rows, lines = [], []
    for key in range(ROWS):
        text, number = text_from(draw), number_from(draw)
        string = json.dumps(text, ensure_ascii=draw.random() < 0.5)
        document = f"[{number_from(draw)},{number_from(draw)} , {{{string}:{number_from(draw)}}}, {string}]"
        rows.append((key, text, number, document))
        lines.append(f'{{"id":{key}, "a.5,\\t:1e/~": {string}, "\\u006e.\\u0035":\t{number} ,"doc":{document}}}\n')
    load_source(lake, '"a.5,\t:1e/~" text, "n.5" text, doc json', [*rows, (-1, None, None, "[0]")])
    lake.write("t.jsonl", "".join(lines) + '{"id": -1, "doc": [1e-400]}')
    assert lake.drift("t.jsonl") == ["changed -1"]


@pytest.mark.parametrize(("delimiter", "line_end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r\n")])
def test_csv_keeps_cells(lake, draw, delimiter, line_end):
    rows = [(key, text_from(draw), text_from(draw)) for key in range(ROWS)]
    load_source(lake, "a text, b text", [*rows, (-1, "a", "b")])
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, lineterminator=line_end).writerows(
        [("id", "a", "b"), *rows, (-1, "a", "b ")]
    )
    lake.write("t.csv", content.getvalue())
    assert lake.drift("t.csv") == ["changed -1"]


def test_each_file_of_a_folder_is_read_once_whatever_its_name(lake, draw):
    pieces = [*"a*?[]{}'\" %#=,-!^", "é", "**", "[a]"]
    names = sorted({"a" + text_from(draw, pieces)[:3] for _ in range(30)})
    rows = [(key, text_from(draw, pieces) if key % 2 else "a") for key in range(len(names))]
    load_source(lake, "part text", [*rows, (-1, "a")])
    for (key, part), name in zip(rows, names, strict=True):
        lake.write(f"t/part={quote(part, safe='*?[]+ ')}/{name}.jsonl", f'{{"id": {key}}}')
    assert lake.drift("t") == ["missing -1"]
    lake.write("t/a\\b.jsonl", "{}")
    assert "has both a backslash and" in lake.error("t")
