"""Past each limit on values and files comes a quick refusal that names it. Real use lies well within them."""

import gzip
import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.capped import driftd_capped
from tests.support.daemon import write_config
from tests.support.files import Lake


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


def outcome(lake, table, megabytes=768, **settings):
    """The error, or else the kinds of drift."""
    config = write_config(lake.scratch, lake.config(table, **settings))
    done = driftd_capped("run", "-c", config, "--format", "json", megabytes=megabytes, seconds=10)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    return result.get("error") or [entry["kind"] for entry in result["drift_keys"]]


def compare_cells(lake, declared, source, target, **settings):
    lake.source = lake.target = {"driver": "sqlite", "path": str(lake.scratch / "cells.sqlite")}
    with closing(sqlite3.connect(lake.source["path"])) as database, database:
        for table, cell in {"t": source, "copy": target}.items():
            database.execute(f"DROP TABLE IF EXISTS {table}")
            database.execute(f"CREATE TABLE {table} (id integer PRIMARY KEY, v {declared})")
            database.execute(f"INSERT INTO {table} VALUES (1, ?)", [cell])
    return outcome(lake, "copy", **settings)


def nested(depth, core):
    return "[" * depth + core + "]" * depth


def test_json_depth(lake):
    assert compare_cells(lake, "json", nested(1000, "1"), nested(1000, "1.0")) == []
    assert compare_cells(lake, "json", nested(10**6, "1"), nested(10**6, "1")) == []
    error = compare_cells(lake, "json", nested(10**6, "1"), nested(10**6, "1.0"))
    assert "in the column 'v', a JSON document or an array is nested deeper than 1000 levels" in error
    assert len(compare_cells(lake, "json", nested(10**6, "1"), "[1]")) == 1


def test_json_size(lake):
    document = {f"key {index}": [index, 0.5] for index in range(50_000)}
    assert compare_cells(lake, "json", json.dumps(document), json.dumps(document, sort_keys=True, indent=1)) == []
    huge = "[" + "1," * 32_000_000 + "1]"
    assert "longer than 64 MB" in compare_cells(lake, "json", huge, nested(1001, "1"))


@pytest.mark.parametrize("cell", ["1" * 900_000, "1" * 2_000_000, "1e999999", "1e99999999999"], ids=len)
def test_a_huge_number_is_a_change_under_any_tolerance(lake, cell):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 1.5 AS v")
    lake.write("t.csv", f"id,v\n1,{cell}\n")
    assert outcome(lake, "t.csv", tolerance={"v": {"absolute": 1}}) == ["changed"]


def names(count):
    return [f"c{index}" for index in range(count)]


FILES = {
    "long.csv": (lambda: "id,v\n1," + "x" * 17_000_000, "line 2: the row is (too long|longer than 16 MB)"),
    "endless.csv.gz": (lambda: gzip.compress(b"x" * 10**7) * 1000, "a row is longer than 16 MB"),
    "wide.csv": (lambda: ",".join(names(100_000)), "has more than 4096 columns"),
    "wide-row.csv": (lambda: "id,v\n1,x" + "," * 2_000_000 + "x\n", "line 2: the row has more cells"),
    "long.jsonl": (lambda: json.dumps({"id": 1, "v": "x" * 40_000_000}), "16777216 bytes|longer than 16 MB"),
    "wide.jsonl": (lambda: json.dumps(dict.fromkeys(names(100_000))), "over 2000 different fields"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_named(lake, name):
    content, cause = FILES[name]
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 'x' AS v")
    lake.write(name, content())
    error = outcome(lake, name)
    assert name in error
    assert re.search(cause, error)


def test_files_of_300_columns_and_a_1_mb_value_are_read(lake):
    columns = ", ".join(f"1.50 AS {name}" for name in names(300))
    lake.sql(f"""CREATE TABLE t AS SELECT 1 AS id, repeat('x', 1000000) AS v, {columns};
        COPY t TO 't.csv'; COPY t TO 't.jsonl'""")
    assert outcome(lake, "t.csv") == outcome(lake, "t.jsonl") == []
