"""What "equal" means across engines. A case is a line of data, and all cases of a table share one run."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.daemon import driftd, run_json, write_config

# Equal by checksum alone, equal once the rows are read, and different.
HASHED, EQUAL, CHANGED = "hashed", "equal", "changed"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
INSTANT = "pg timestamptz = '2024-01-02 03:04:05+00'"
TYPES = {"pg": "CREATE TYPE pair AS (a int, b text); CREATE TYPE mood AS ENUM ('calm');", "duck": "", "lite": ""}

# Each side is "ENGINE TYPE = VALUE".
VALUES = [
    # Numbers
    (HASHED, "pg numeric(8,2) = 1.5", "duck decimal(18,4) = 1.5"),
    (HASHED, "pg numeric(12,6) = 0.00001", "duck double = 0.00001"),
    (HASHED, "pg real = 0.1", "duck double = 0.1"),
    (HASHED, "pg float8 = 'NaN'", "duck double = 'nan'"),
    (HASHED, "pg money = '-1234.50'", "duck decimal(12,2) = -1234.5"),
    (EQUAL, "pg numeric = 1e-60", "duck float = 0"),
    (EQUAL, "pg numeric = 1e23", "lite numeric = 1e23"),
    (EQUAL, "pg numeric = 0.12345678901234567890", "lite numeric = 0.12345678901234567890"),
    (EQUAL, "pg numeric(8,2) = 1.5", "lite blob = 1.5"),
    (EQUAL, "lite = 1.5", "pg text = '1.50'"),
    (EQUAL, "pg bit(8) = B'00000101'", "duck int = 5"),
    (EQUAL, f"pg bit(64) = B'{'1' * 64}'", "duck ubigint = 18446744073709551615"),
    (EQUAL, f"pg bit(64) = B'1{'0' * 63}'", "duck double = 9223372036854775808"),
    (CHANGED, f"pg bit(64) = B'1{'0' * 62}1'", "duck double = 9223372036854775808"),
    (CHANGED, f"pg bit(64) = B'{'1' * 64}'", "duck bigint = -1"),
    (EQUAL, "pg numeric = -1.5", "lite text = '\N{MINUS SIGN}1.5'"),
    (CHANGED, "pg bit(3) = B'101'", "duck int = 101"),
    (CHANGED, "duck bit = '101'", "pg numeric = 101"),
    (CHANGED, "pg numeric = 1.005", "duck decimal(8,2) = 1.01"),
    (CHANGED, "pg bigint = 9007199254740993", "duck double = 9007199254740992"),
    (CHANGED, "duck ubigint = 9007199254740993", "pg float8 = 9007199254740992"),
    (CHANGED, "duck hugeint = 9007199254740993", "duck double = 9007199254740992"),
    (CHANGED, "duck ubigint = 18446744073709551615", "lite numeric = 18446744073709551615"),
    (CHANGED, "lite = 9007199254740993", "duck double = 9007199254740992"),
    (CHANGED, "lite numeric = 16777217", "duck float = 16777216"),
    # Booleans, text and bytes
    (HASHED, "pg bool = true", "lite integer = 1"),
    (HASHED, "pg char(5) = 'a'", "duck text = 'a '"),
    (HASHED, "pg char(4) = 'ab'", "duck blob = 'ab'"),
    (HASHED, "pg mood = 'calm'", "lite text = 'calm'"),
    (HASHED, f"pg uuid = '{UUID}'", f"lite text = '{UUID.upper()}'"),
    (EQUAL, "pg bool = true", "duck json = 'true'"),
    (CHANGED, "pg text = 'a'", "duck text = 'a '"),
    (HASHED, f"pg uuid = '{UUID}'", f"lite char(40) = '{UUID}    '"),
    (CHANGED, f"pg uuid = '{UUID}'", f"lite text = '{UUID} '"),
    (CHANGED, "lite = '007'", "pg text = '7'"),
    (CHANGED, "pg text = NULL", "lite text = ''"),
    (HASHED, "lite = x'31'", "lite text = x'31'"),
    (HASHED, "pg bytea = '1'", "lite = x'31'"),
    (CHANGED, "pg text = '1'", "lite text = x'31'"),
    (CHANGED, "lite = 1", "lite = x'31'"),
    (CHANGED, "lite blob = 1", "lite blob = x'31'"),
    (CHANGED, "pg bytea = '1'", "lite = 1"),
    (CHANGED, "lite int = 'ab'", "lite int = x'ab'"),
    (CHANGED, "lite int = 'a'", "lite int = x'61'"),
    (CHANGED, "pg interval = '1 day'", "lite = CAST('1 day' AS blob)"),
    # Dates, times and intervals
    (HASHED, INSTANT, "lite text = '20240102T030405Z'"),
    (HASHED, "pg date = '5874897-12-31'", "duck date = '5874897-12-31'"),
    (HASHED, "pg timestamp = '2024-01-01 00:00:00.123456'", "lite timestamp(3) = '2024-01-01 00:00:00.123'"),
    (HASHED, "duck timestamp = '2024-01-01 00:00:59.9996'", "pg timestamp(3) = '2024-01-01 00:01:00'"),
    (HASHED, "pg timestamptz = '2024-01-01 00:00:00.6+00'", "pg timestamptz(0) = '2024-01-01 00:00:01+00'"),
    (HASHED, "pg interval = '-1 day'", "lite text = '-P1D'"),
    (EQUAL, "duck timestamp = '2024-01-01 00:00:00.6'", "pg timestamp(0) = '2024-01-01 00:00:00'"),
    (CHANGED, "pg timestamp = '2024-01-01 00:00:00.1234'", "lite timestamp(3) = '2024-01-01 00:00:00.1239'"),
    (CHANGED, "pg date = '300000-01-01'", "duck timestamp = '2024-01-01'"),
    (CHANGED, "pg timetz = '24:00:00+00'", "pg timetz = '00:00:00+00'"),
    (CHANGED, "pg interval = '1 month'", "duck interval = '30 days'"),
    # JSON and records
    (HASHED, """pg jsonb = '{"q": 2.0, "p": 1.50}'""", """duck json = '{"q":2.0,"p":1.50}'"""),
    (HASHED, "pg pair = row(1, 'x')", "duck struct(a int, b text) = {'a': 1, 'b': 'x'}"),
    (HASHED, "pg pair = row(1, 'x')", "lite text = '(1,x)'"),
    (HASHED, """pg jsonb = '{"a": 1}'""", "lite jsonb = x'4c17611331'"),
    (HASHED, """pg jsonb = '{"a": 1}'""", """lite blob = CAST('{"a":1}' AS blob)"""),
    (EQUAL, "pg jsonb = '[1.50]'", "duck json = '[15e-1]'"),
    (CHANGED, "duck union(a int, b text) = 1", "duck union(a int, b text) = union_value(b := '1')"),
    # Arrays
    (HASHED, "pg bool[] = '{t,f}'", "duck boolean[] = [true, false]"),
    (HASHED, "pg numeric(8,2)[] = '{1.5,100,0}'", "duck decimal(8,2)[] = [1.5, 100, 0]"),
    (HASHED, "pg timestamptz[] = '{2024-01-01 00:00+00}'", "duck timestamptz[] = ['2024-01-01 00:00:00+00']"),
    (HASHED, "pg jsonb[] = array['null'::jsonb]", "duck json[] = ['null']"),
    (HASHED, "pg int[] = '{1,NULL}'", "duck json = '[1, null]'"),
    (EQUAL, "pg pair[] = array[row(1, 'x')::pair]", "duck struct(a int, b text)[] = [{'a': 1, 'b': 'x'}]"),
    (EQUAL, "pg real[] = '{123456792}'", "duck int[] = [123456792]"),
    (CHANGED, "pg real[] = '{123456792}'", "duck int[] = [123456790]"),
    (CHANGED, "pg text[] = '{}'", "pg jsonb = '{}'"),
    (CHANGED, "pg int[] = '{}'", "duck json = '{}'"),
    (CHANGED, "pg int[] = '{1,2}'", """duck json = '["1", "2"]'"""),
    (CHANGED, "pg text[] = '{1,true}'", "duck json = '[1, true]'"),
    (CHANGED, "duck json[] = ['null']", "duck json[] = [NULL]"),
    (CHANGED, "duck json[] = ['0.12345678901234567890']", "duck json[] = ['0.12345678901234567891']"),
]

# Two ways to hold one key.
KEYS = [
    ("pg char(5) = 'a'", "lite char(5) = 'a    '"),
    ("lite char(5) = 'a    '", "lite char(5) = 'a  '"),
    ("pg bytea = 'ab'", "pg char(4) = 'ab'"),
    ("pg char(4) = 'ab'", "duck blob = 'ab'"),
    ("pg numeric = 1e23", "lite numeric = 1e23"),
    ("pg int = 7", "duck text = '007'"),
    ("lite = x'00ff'", "lite text = x'00ff'"),
    ("pg bool = true", "duck int = 1"),
    ("pg text = NULL", "lite text = NULL"),
    ("pg date = '0044-03-15 BC'", "duck timestamp = '0044-03-15 (BC)'"),
    ("pg date = '300000-01-01'", "lite text = '300000-01-01 00:00:00'"),
    ("pg timestamp(0) = '1960-01-01 00:00:01'", "duck timestamp = '1960-01-01 00:00:01.9'"),
    (f"duck uuid = '{UUID}'", f"pg char(40) = '{UUID.upper()}'"),
    ("pg int[] = '{1,2}'", "duck int[] = [1, 2]"),
]

# Whether a value in `__deleted` hides its row.
MARKS = [
    (True, "lite real = 1"),
    (True, "duck decimal(3,2) = 1"),
    (True, "lite text = 'Y'"),
    (True, "pg text = 'true '"),
    (False, "duck decimal(3,2) = 0"),
    (False, "lite text = ''"),
    (False, "pg bool = NULL"),
]

ONE_ROW = "CREATE TABLE {t} (id int, v int); INSERT INTO {t} VALUES (1, 1)"
PADDED_TWICE = "CREATE TABLE {t} (id char(5) NOT NULL PRIMARY KEY); INSERT INTO {t} VALUES ('a'), ('a ')"
BLOB_TWICE = "CREATE TABLE {t} (id text); INSERT INTO {t} VALUES ('a'), (x'61'), (x'61')"
FAR_WATERMARK = "CREATE TABLE {t} (id int, w date); INSERT INTO {t} VALUES (1, '2024-01-01'), (2, '400000-01-01')"
MIXED_VIEW = (
    ONE_ROW.replace("{t}", "{t}_a") + "; CREATE TABLE {t}_b (id text, v int); INSERT INTO {t}_b VALUES ('007', 1); "
    "CREATE VIEW {t} AS SELECT * FROM {t}_a UNION ALL SELECT * FROM {t}_b"
)

# The kinds of drift, each side as an engine and its statements, and the comparison's settings.
TABLES = {
    "padded-duplicate": (["duplicate"], ("lite", PADDED_TWICE), ("lite", PADDED_TWICE), {}),
    "blob-duplicate": (["duplicate"], ("lite", BLOB_TWICE), ("lite", BLOB_TWICE), {}),
    "view-of-mixed-types": (["extra"], ("duck", ONE_ROW), ("lite", MIXED_VIEW), {}),
    "far-watermark": ([], ("pg", FAR_WATERMARK), ("duck", FAR_WATERMARK), {"watermark_column": "w", "grace": "10m"}),
}


def row_with(side, columns="id int, v {}", values="1, {}"):
    declaration, value = side.split(" = ", 1)
    engine, _, type_name = declaration.partition(" ")
    return (
        engine,
        f"CREATE TABLE {{t}} ({columns.format(type_name)}); INSERT INTO {{t}} VALUES ({values.format(value)})",
    )


def build(folder, database, pairs):
    """Loads each (source, target, settings), and returns the configuration that compares them."""
    scripts = dict(TYPES)
    comparisons = []
    for number, (source, target, settings) in enumerate(pairs):
        comparison = {"name": f"c{number}", "primary_key": ["id"], "recheck": {"delay": "0s", "rounds": 1}, **settings}
        for role, (engine, statements) in {"source": source, "target": target}.items():
            scripts[engine] += statements.replace("{t}", f"{role}_{number}") + ";\n"
            comparison |= {role: engine, f"{role}_table": f"{role}_{number}"}
        comparisons.append(comparison)
    database.sql(scripts["pg"])
    subprocess.run(["duckdb", "-bail", folder / "data.duckdb"], input=scripts["duck"], encoding="utf-8", check=True)
    with closing(sqlite3.connect(folder / "data.sqlite")) as lite:
        lite.executescript(f"BEGIN; {scripts['lite']} COMMIT")
    connections = {
        "pg": {"driver": "postgres", "dsn": database.dsn},
        "duck": {"driver": "duckdb", "path": str(folder / "data.duckdb")},
        "lite": {"driver": "sqlite", "path": str(folder / "data.sqlite")},
    }
    return {"connections": connections, "comparisons": comparisons}


def drift_kinds(result):
    return result.get("error") or [entry["kind"] for entry in result["drift_keys"]]


def results_of(folder, database, pairs):
    return run_json(folder, build(folder, database, pairs))[1]


@pytest.mark.parametrize("scheme", ["native", "md5"])
def test_values(scheme, database, tmp_path):
    results = results_of(tmp_path, database, [(row_with(a), row_with(b), {"hash": scheme}) for _, a, b in VALUES])
    wrong = [
        (expected, source, target, drift_kinds(result), result["rows_compared"])
        for (expected, source, target), result in zip(VALUES, results, strict=True)
        if drift_kinds(result) != ([CHANGED] if expected == CHANGED else [])
        or (expected == HASHED and result["rows_compared"] > 0)
    ]
    assert wrong == []


def test_a_key_is_paired_and_found_again_however_it_is_held(database, tmp_path):
    pairs = [(row_with(a, "id {}, v int", "{}, 1"), row_with(b, "id {}, v int", "{}, 2"), {}) for a, b in KEYS]
    found = dict(zip(KEYS, map(drift_kinds, results_of(tmp_path, database, pairs)), strict=True))
    assert found == {key: [CHANGED] for key in KEYS}


def test_soft_delete_marks(database, tmp_path):
    pairs = [(("duck", ONE_ROW), row_with(mark, "id int, v int, __deleted {}", "1, 1, {}"), {}) for _, mark in MARKS]
    found = dict(zip(MARKS, map(drift_kinds, results_of(tmp_path, database, pairs)), strict=True))
    assert found == {(hides, mark): ["missing"] if hides else [] for hides, mark in MARKS}


def test_whole_tables(database, tmp_path):
    results = results_of(tmp_path, database, [case[1:] for case in TABLES.values()])
    assert dict(zip(TABLES, map(drift_kinds, results), strict=True)) == {name: case[0] for name, case in TABLES.items()}


def test_an_unknown_type_is_compared_by_its_text_and_named(database, tmp_path):
    point = row_with("pg point = '(1,2)'")
    config = build(tmp_path, database, [(point, row_with(f"lite text = '({x},2)'"), {}) for x in (1, 3)])
    assert [drift_kinds(result) for result in run_json(tmp_path, config)[1]] == [[], [CHANGED]]
    assert "does not know the type point" in driftd("check", "-c", write_config(tmp_path, config)).stdout


def test_a_latin1_database_hashes_code_points(postgres, tmp_path):
    database = postgres.create_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    source = row_with(r"pg text = E'caf\xe9'", "id {}, v int", "{}, 1")
    pairs = [(source, row_with("duck text = 'café'", "id {}, v int", f"{{}}, {v}"), {}) for v in (1, 2)]
    same, changed = results_of(tmp_path, database, pairs)
    assert (same["in_sync"], same["rows_compared"]) == (True, 0)
    assert [(entry["key"], entry["kind"]) for entry in changed["drift_keys"]] == [(["café"], CHANGED)]


def test_text_that_does_not_convert_names_the_encoding(postgres, tmp_path):
    database = postgres.create_database("ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0")
    [result] = results_of(tmp_path, database, [(row_with(r"pg text = E'\x81'"), row_with("lite text = 'a'"), {})])
    assert "does not convert from the database's encoding" in result["error"]


def test_a_server_whose_native_hash_disagrees_falls_back_to_md5(database, tmp_path):
    config = build(tmp_path, database, [(("pg", ONE_ROW), row_with(f"lite int = {v}"), {}) for v in (1, 2)])
    database.sql(
        "CREATE FUNCTION public.hashint4extended(int, bigint) RETURNS bigint LANGUAGE sql AS 'SELECT 0::bigint'; "
        f"ALTER ROLE postgres IN DATABASE {database.name} SET search_path = public, pg_catalog"
    )
    assert "MD5: the source in its server" in driftd("check", "-c", write_config(tmp_path, config)).stdout
    same, changed = run_json(tmp_path, config)[1]
    assert (same["in_sync"], same["rows_compared"], drift_kinds(changed)) == (True, 0, [CHANGED])
