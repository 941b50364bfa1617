"""Causes, gates and schema changes, on real engines."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.daemon import driftd, run_json, write_config

MARKER = "hush"
ROWS = 3000
OLD = "timestamp '2024-03-01 00:00:00.123456' + i * interval '61 s'"
# Each column's type, and its value in row i. PostgreSQL and DuckDB read these alike.
COLUMNS = {
    "id": ("int PRIMARY KEY", "i"),
    "name": ("text", f"'{MARKER} ' || md5(i::text)"),
    "note": ("text", f"CASE WHEN i % 2 = 0 THEN '{MARKER} é 😀 ' || i END"),
    "body": ("text", f"'{MARKER}' || repeat(md5(i::text), 40)"),
    "amount": ("decimal(18,6)", "i * 7.013001 + 1000.000123"),
    "placed": ("timestamp", OLD),
    "updated_at": ("timestamp", OLD),
}
# The change, the first of the 20 alternate keys that get it, and the cause with words of its detail.
PLANTED = [
    ("note = 'none'", 101, "null_filled", "note", "constant"),
    ("name = NULL", 200, "nulled", "name", "NULL"),
    ("body = left(body, 1000)", 300, "truncated", "body", "1000 characters"),
    ("name = left(name, 9)", 400, "truncated", "name", "9 characters"),
    ("name = upper(name)", 500, "case", "name", "case"),
    ("name = name || '  '", 600, "whitespace", "name", "white space"),
    ("placed = placed - interval '330 minutes'", 700, "time_shift", "placed", "5 hours 30 minutes behind"),
    ("amount = round(amount, 2)", 800, "precision_lost", "amount", "2 decimal places"),
    ("placed = date_trunc('second', placed)", 900, "precision_lost", "placed", "whole seconds"),
    ("amount = amount * 100", 1000, "scaled", "amount", "multiplied by 100"),
    ("note = replace(note, '😀', '?')", 1100, "characters_lost", "note", "beyond ASCII"),
    ("body = '__debezium_unavailable_value'", 1200, "placeholder", "body", "marker"),
    ("name = 'old', updated_at = updated_at - interval '1 hour'", 1300, "stale", "updated_at", "older"),
]
RANDOM = {
    "name": "md5(name)",
    "amount": "amount + id * 7919 % 997 + 1.37",
    "placed": "placed + (id * 7919 % 86311 + 61) * interval '1.001 s'",
}
UNRELATED = [
    *(f"UPDATE t SET {name} = {value} WHERE id > 2200 AND id % 20 = 3" for name, value in RANDOM.items()),
    "DELETE FROM t WHERE id IN (17, 1777, 2101)",
]


def table(name="t", rows=ROWS):
    definition = ", ".join(f"{column} {kind}" for column, (kind, _) in COLUMNS.items())
    values = ", ".join(value for _, value in COLUMNS.values())
    return (
        f"CREATE TABLE {name} ({definition}); INSERT INTO {name} SELECT {values} FROM generate_series(1, {rows}) g(i)"
    )


class Pair:
    """The table `t` in PostgreSQL, and a copy that statements have changed."""

    def __init__(self, database, folder):
        self.database, self.folder = database, folder
        self.target = {"driver": "duckdb", "path": str(folder / "copy.duckdb")}
        self.target_table = "t"

    def damage(self, *statements, engine="duckdb", rows=ROWS):
        self.database.sql(table(rows=rows))
        script = "; ".join([table(rows=rows), *statements])
        if engine == "duckdb":
            subprocess.run(["duckdb", "-bail", self.target["path"], script], check=True, capture_output=True)
        else:
            self.database.sql(f"CREATE SCHEMA copy; SET search_path = copy; {script}; RESET search_path")
            self.target, self.target_table = {"driver": "postgres", "dsn": self.database.dsn}, "copy.t"

    def config(self, **settings):
        comparison = {"name": "t", "source_table": "public.t", "target_table": self.target_table}
        return {
            "connections": {"source": {"driver": "postgres", "dsn": self.database.dsn}, "target": self.target},
            "comparisons": [{**comparison, "recheck": {"delay": 0, "rounds": 0}, **settings}],
        }

    def run(self, **settings):
        code, [result] = run_json(self.folder, self.config(**settings))
        return code, result


@pytest.fixture
def pair(database, tmp_path):
    return Pair(database, tmp_path)


def causes_of(result):
    return {(cause["kind"], cause["column"]): cause["rows"] for cause in result["causes"]}


def cause(result, kind, column):
    return next(found for found in result["causes"] if (found["kind"], found["column"]) == (kind, column))


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_each_cause_is_named_among_unrelated_drift(pair, engine):
    pair.damage(
        *(
            f"UPDATE t SET {change} WHERE id - {at} BETWEEN 0 AND 39 AND (id - {at}) % 2 = 0"
            for change, at, *_ in PLANTED
        ),
        "DELETE FROM t WHERE id BETWEEN 1500 AND 1549",
        "INSERT INTO t (id) VALUES (5000), (5007)",
        *UNRELATED,
        engine=engine,
    )
    code, result = pair.run()
    assert code == 1
    assert causes_of(result) == {
        **{(kind, column): 20 for _, _, kind, column, _ in PLANTED},
        **{("other", column): 40 for column in RANDOM},
        ("gap", "id"): 50,
        ("lost_deletes", None): 2,
        ("other", None): 3,
    }
    for _, first, kind, column, words in PLANTED:
        assert words in cause(result, kind, column)["detail"]
        assert cause(result, kind, column)["example_keys"] == [[first], [first + 2], [first + 4]]
    assert "from 1500 to 1549" in cause(result, "gap", "id")["detail"]
    assert result["drift_by_column"] == {
        "name": 140,
        "note": 40,
        "body": 40,
        "amount": 80,
        "placed": 80,
        "updated_at": 20,
    }
    assert sum(sum(stretch.values()) for stretch in result["key_map"]["stretches"]) == result["drift_total"]
    assert MARKER not in json.dumps(result).lower()


def test_random_changes_are_other(pair):
    pair.damage(
        "UPDATE t SET name = left(name, 6 + id * 7 % 23), amount = amount + 0.000001 WHERE id % 7 = 0",
        "UPDATE t SET placed = placed + (id * 7919 % 1201 - 600) * interval '1 minute' WHERE id % 7 = 1",
        "UPDATE t SET updated_at = updated_at + (id * 7919 % 9001 - 4500) * interval '61 s' WHERE id % 7 = 2",
        "UPDATE t SET note = md5(id::text) WHERE id % 7 = 3",
        "DELETE FROM t WHERE md5(id::text) < '2'",
    )
    _, result = pair.run()
    assert {kind for kind, _ in causes_of(result)} == {"other"}
    assert {column: rows for (_, column), rows in causes_of(result).items() if column} == result["drift_by_column"]


@pytest.mark.parametrize(
    ("lost", "causes"),
    [
        ("id IN (2, 9, 15, 28)", {("other", None): 4}),
        ("id BETWEEN 11 AND 16 OR id = 18", {("gap", "id"): 6, ("other", None): 1}),
        ("true", {("gap", "id"): 40}),
    ],
)
def test_gaps_in_a_small_table(pair, lost, causes):
    pair.damage(f"DELETE FROM t WHERE {lost}", engine="postgres", rows=40)
    assert causes_of(pair.run()[1]) == causes


def test_numbers_in_text_keys_make_a_gap(pair):
    pair.database.sql("""
        CREATE TABLE t AS SELECT i::text AS id FROM generate_series(1, 200) i;
        CREATE TABLE c AS SELECT * FROM t WHERE id::int NOT BETWEEN 95 AND 104""")
    pair.target, pair.target_table = {"driver": "postgres", "dsn": pair.database.dsn}, "c"
    [gap] = pair.run(primary_key=["id"])[1]["causes"]
    assert (gap["kind"], gap["rows"], gap["range"]) == ("gap", 10, "from 95 to 104")


def test_a_gap_in_time_gives_no_time_away(pair):
    pair.database.sql("""
        CREATE TABLE t AS SELECT md5(i::text) AS id, timestamp '2024-03-01' + i * interval '1 minute' AS updated_at
        FROM generate_series(0, 2999) i;
        CREATE TABLE c AS SELECT * FROM t WHERE updated_at NOT BETWEEN '2024-03-02 10:00' AND '2024-03-02 10:45'""")
    pair.target, pair.target_table = {"driver": "postgres", "dsn": pair.database.dsn}, "c"
    _, result = pair.run(primary_key=["id"])
    assert causes_of(result) == {("gap", "updated_at"): 46}
    assert "within 45 minutes" in result["causes"][0]["detail"]
    assert "2024" not in result["causes"][0]["detail"]
    _, result = pair.run(primary_key=["id"], show_values=True)
    assert "from 2024-03-02 10:00:00 to 2024-03-02 10:45:00" in result["causes"][0]["detail"]

    history = pair.folder / "history.db"
    config = {**pair.config(primary_key=["id"]), "history": {"driver": "sqlite", "path": str(history)}}
    _, [result] = run_json(pair.folder, config, "--show-values")
    assert "2024-03-02" in result["causes"][0]["detail"]
    with closing(sqlite3.connect(history)) as stored:
        dump = "".join(stored.iterdump())
    assert ("within 45 minutes" in dump, "2024-03-02" in dump) == (True, False)


def test_values_and_keys_appear_only_where_allowed(pair):
    pair.damage("UPDATE t SET name = NULL, body = 'x' WHERE id = 2", "DELETE FROM t WHERE id BETWEEN 1500 AND 1699")
    _, result = pair.run(show_keys=False)
    assert causes_of(result)["gap", "id"] == 200
    assert (result["key_map"], result["row_diffs"], cause(result, "gap", "id").get("range")) == (None, [], None)
    assert all(len(key) == 16 for found in result["causes"] for [key] in found["example_keys"])

    _, result = pair.run(show_values=True)
    first, second = result["row_diffs"][:2]
    assert (len(result["row_diffs"]), first["key"], second["key"], second["target"]) == (100, [2], [1500], None)
    assert [result["value_columns"][index] for index in first["changed"]] == ["name", "body"]
    assert first["target"][:3] == [None, f"{MARKER} é 😀 2", "x"]
    assert (first["source"][2][:4], first["source"][2][200:]) == (MARKER, "…")


def test_drift_beyond_the_tracked_keys_is_explained_and_gated(pair):
    pair.database.sql("""
        CREATE TABLE t AS SELECT i AS id, repeat(md5(i::text), 3) AS body, i AS n FROM generate_series(1, 26000) i;
        CREATE TABLE c AS SELECT id, left(body, 70) AS body, nullif(n, 25000) AS n FROM t
        WHERE id NOT BETWEEN 23001 AND 24000""")
    pair.target, pair.target_table = {"driver": "postgres", "dsn": pair.database.dsn}, "c"
    code, result = pair.run(primary_key=["id"], max_drift_keys=10, expected_changes=["body"])
    assert causes_of(result) == {("truncated", "body"): 25000, ("gap", "id"): 1000, ("nulled", "n"): 1}
    assert (code, result["drift_total"], result["drift_tolerated"]) == (1, 26000, 24999)


def test_gates(pair):
    pair.damage(
        "UPDATE t SET name = 'x' WHERE id <= 10",
        "UPDATE t SET amount = 0 WHERE id BETWEEN 9 AND 13",
        "DELETE FROM t WHERE id IN (100, 200)",
        rows=1000,
    )
    for settings, tolerated in [
        ({}, 0),
        ({"thresholds": 15}, 15),
        ({"thresholds": 14}, 0),
        ({"thresholds": "1.5%"}, 15),
        ({"thresholds": {"rows": 100, "percent": 1.4}}, 0),
        ({"expected_changes": ["NAME"]}, 8),
        ({"expected_changes": ["name"], "thresholds": {"columns": {"amount": 5}}}, 13),
        ({"expected_changes": ["name"], "thresholds": {"rows": 2, "columns": {"amount": "0.5%"}}}, 15),
        ({"thresholds": {"rows": 100, "columns": {"amount": 4}}}, 10),
    ]:
        code, result = pair.run(**settings)
        assert (result["drift_total"], result["drift_tolerated"]) == (15, tolerated), settings
        assert (code, result["in_sync"], len(result["drift_keys"])) == (int(tolerated < 15), tolerated == 15, 15)

    for settings, words in [
        ({"expected_changes": ["nmae"]}, "expected_changes names 'nmae', but the source table"),
        ({"thresholds": {"columns": {"id": 1}}}, "part of the key"),
        ({"thresholds": {"columns": {"note": 1}}, "exclude_columns": ["note"]}, "not compared"),
        ({"checks": [{"kind": "not_null", "column": "nmae"}]}, "names 'nmae', but"),
    ]:
        code, result = pair.run(**settings)
        assert (code, words in result["error"]) == (2, True)
        checked = driftd("check", "-c", pair.folder / "driftd.yaml")
        assert (checked.returncode, words in checked.stdout + checked.stderr) == (2, True)
    for bad in [-1, 0.5, "101%", "many", {"row": 1}, {"columns": ["name"]}]:
        refusal = driftd("run", "-c", write_config(pair.folder, pair.config(thresholds=bad)))
        assert (refusal.returncode, "thresholds" in refusal.stderr) == (3, True)


def test_each_repeat_of_a_key_counts_towards_a_threshold(pair):
    pair.database.sql("""
        CREATE TABLE t AS SELECT generate_series(1, 100) AS id;
        CREATE TABLE c AS SELECT id FROM t UNION ALL SELECT 7 FROM generate_series(1, 50)""")
    pair.target, pair.target_table = {"driver": "postgres", "dsn": pair.database.dsn}, "c"
    assert [pair.run(primary_key=["id"], thresholds=rows)[0] for rows in (49, 50)] == [1, 0]


def test_schema_changes_are_listed_and_no_gate_excuses_a_lost_column(pair):
    pair.database.sql("""
        CREATE TABLE t (id bigint PRIMARY KEY, customer_name text, code varchar(50), total numeric(12,4), n bigint,
                        placed timestamp, state text NOT NULL, legacy int, secret text, a int);
        CREATE TABLE c (id bigint, cust_name text, code varchar(20), total numeric(12,2), n int,
                        placed text, state text, region date, _fivetran_synced timestamp, secret int, b bigint)""")
    pair.target, pair.target_table = {"driver": "postgres", "dsn": pair.database.dsn}, "c"
    code, result = pair.run(
        exclude_columns=["secret"], column_map={"a": "b"}, expected_changes=["legacy"], thresholds="100%"
    )
    assert (code, result["lost_columns"]) == (1, ["customer_name", "legacy"])
    assert [(change["kind"], change["column"], change["target"]) for change in result["schema_changes"]] == [
        ("lost", "legacy", ""),
        ("added", "region", "date"),
        ("renamed", "customer_name", "cust_name"),
        ("retyped", "placed", "text"),
        ("narrowed", "code", "character varying(20)"),
        ("narrowed", "total", "numeric(12,2)"),
        ("narrowed", "n", "integer"),
        ("nullability", "state", "NULL"),
    ]


def test_faithful_mappings_are_no_schema_change(pair):
    pair.database.sql("""
        CREATE TABLE t (id bigint PRIMARY KEY, a text, b numeric(12,2), c timestamptz, d bool, e uuid, f jsonb,
                        g int[], h float8, i date, j smallint, k bytea, l varchar(20))""")
    script = """CREATE TABLE t (id BIGINT, a VARCHAR, b DECIMAL(12,2), c TIMESTAMPTZ, d BOOLEAN, e UUID, f JSON,
                                g INTEGER[], h DOUBLE, i DATE, j SMALLINT, k BLOB, l VARCHAR)"""
    subprocess.run(["duckdb", pair.target["path"], script], check=True)
    assert pair.run()[1]["schema_changes"] == []
    with closing(sqlite3.connect(pair.folder / "copy.db")) as copy:
        copy.execute("""CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, b REAL, c TEXT, d INTEGER, e TEXT, f TEXT,
                                        g TEXT, h REAL, i TEXT, j INTEGER, k BLOB, l TEXT)""")
    pair.target = {"driver": "sqlite", "path": str(pair.folder / "copy.db")}
    code, result = pair.run()
    assert (code, result["schema_changes"]) == (0, [])
