"""What a script must leave alone, and what it writes under mappings, filters and marks."""

import sqlite3

import pytest

from tests.support.daemon import driftd, write_config

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v varchar(20))"


def fill(side, rows, table=TABLE):
    side.sql(f"{table}; INSERT INTO t VALUES {rows};")


def content(side):
    return side.rows("SELECT * FROM t ORDER BY 1, 2")


def test_rows_that_changed_in_between_are_left_alone(pair):
    fill(pair.source, "(1, 'new'), (2, 'new'), (3, 'new'), (4, 'new'), (5, 'new'), (6, 'new'), (7, 'new')")
    text = {"mysql": "varchar(9)", "postgres": "text"}.get(pair.target.engine, "text COLLATE nocase")
    old = ", ".join(f"({key}, 'old', 0)" for key in (1, 2, 3, 4, 7, 8, 9, 10))
    fill(pair.target, old, f"CREATE TABLE t (id int PRIMARY KEY, v {text}, own int)")
    script = pair.script()
    pair.target.sql("""
        UPDATE t SET v = 'OLD' WHERE id IN (1, 8); UPDATE t SET v = 'old ' WHERE id = 2;
        UPDATE t SET own = NULL WHERE id IN (3, 9); DELETE FROM t WHERE id = 4;
        INSERT INTO t VALUES (5, 'newer', 0);""")
    pair.target.apply(script)
    assert content(pair.target) == [
        *[(1, "OLD", 0), (2, "old ", 0), (3, "old", None), (5, "newer", 0)],
        *[(6, "new", None), (7, "new", 0), (8, "OLD", 0), (9, "old", None)],
    ]


def test_the_last_of_a_duplicate_is_never_deleted(pair):
    fill(pair.source, "(1, 'right'), (2, 'right')")
    fill(pair.target, "(1, 'right'), (1, 'wrong'), (2, 'right'), (2, 'right')", "CREATE TABLE t (id int, v text)")
    script = pair.script()
    pair.target.sql("DELETE FROM t WHERE v = 'right'; INSERT INTO t VALUES (2, 'right');")
    pair.target.apply(script)
    assert content(pair.target) == [(1, "wrong"), (2, "right")]


def test_unique_values_are_freed_before_they_are_taken(pair):
    fill(pair.source, "(1, 'b'), (2, 'c'), (3, 'd'), (4, 'a')")
    fill(pair.target, "(1, 'a'), (2, 'b'), (3, 'c'), (9, 'd')", TABLE.replace("(20)", "(20) UNIQUE"))
    pair.mend()
    pair.source.sql("UPDATE t SET v = iif(id = 1, 'c', 'b') WHERE id < 3")
    assert "swap the values of a unique constraint" in pair.refusal()


@pytest.mark.parametrize(
    ("column", "dead", "keys"),
    [
        ("_fivetran_deleted boolean", "true", {}),
        ("__deleted varchar(5)", "'true'", {}),
        ("gone timestamp NULL", "'2020-01-01 00:00:00'", {"soft_delete": "gone is not null"}),
        ("op char(1)", "'D'", {"soft_delete": "op = 'D'"}),
    ],
)
def test_marks_are_set_and_cleared(pair, column, dead, keys):
    fill(pair.source, "(1, 'new'), (2, 'same'), (3, 'new')")
    rows = f"(1, 'old', {dead}), (2, 'same', {dead}), (4, 'extra', NULL)"
    fill(pair.target, rows, f"CREATE TABLE t (id int, v text, {column})")
    pair.mend(**keys)
    assert pair.target.rows("SELECT id, v FROM t ORDER BY id") == [(1, "new"), (2, "same"), (3, "new"), (4, "extra")]


def test_mappings_are_followed(pair):
    fill(
        pair.source,
        "(1, 'Ann', 150, '2024-07-01 14:00:00', 's', 1), (2, 'Bob', 250, '2024-01-01 14:00:00', 's', 1)",
        "CREATE TABLE t (id int, name text, cents int, placed timestamp, secret text, score int)",
    )
    time = "datetime" if pair.target.engine == "mysql" else "timestamp"
    fill(
        pair.target,
        "(1, 'ANN', 9, NULL, 'masked', 5)",
        f"CREATE TABLE t (ref int, name text, euros real, placed {time}, secret varchar(9) DEFAULT 'none', score int)",
    )
    pair.source.connection["timezone"] = "Europe/Berlin"
    pair.target.connection["timezone"] = "America/New_York"
    pair.mend(
        column_map={"id": "ref"},
        source_expressions={"euros": "cents / 100.0"},
        exclude_columns=["cents", "secret"],
        tolerance={"name": {"ignore_case": True}},
        expected_changes=["score"],
    )
    assert [(*row[:3], str(row[3]), *row[4:]) for row in content(pair.target)] == [
        (1, "ANN", 1.5, "2024-07-01 08:00:00", "masked", 5),
        (2, "Bob", 2.5, "2024-01-01 08:00:00", "none", 1),
    ]


def test_a_row_on_the_wrong_side_of_a_filter_is_updated(pair):
    fill(pair.source, "(1, 'open'), (2, 'shut'), (3, 'open'), (4, 'shut')", TABLE.replace("int", "integer"))
    fill(pair.target, "(1, 'shut'), (2, 'open'), (5, 'open'), (6, 'shut')")
    pair.mend(where="v = 'open'")
    assert content(pair.target) == [(1, "open"), (2, "shut"), (3, "open"), (6, "shut")]


def test_parents_and_children_are_written_in_order(pair_of, tmp_path):
    pair = pair_of("sqlite", "postgres")
    tables = "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY, t int REFERENCES t);"
    pair.source.sql(tables + "INSERT INTO t VALUES (1); INSERT INTO c VALUES (1, 1)")
    pair.target.sql(tables + "INSERT INTO t VALUES (2); INSERT INTO c VALUES (2, 2)")
    config = pair.config({})
    config["comparisons"].append({"name": "c", "source_table": "c", "target_table": "c"})
    pair.target.apply(driftd("repair", "-c", write_config(tmp_path, config)).stdout)
    assert pair.target.rows("SELECT * FROM t FULL JOIN c ON c.t = t.id") == [(1, 1, 1)]


def test_a_duplicate_across_partitions_costs_no_other_row(pair_of):
    pair = pair_of("sqlite", "postgres")
    fill(pair.source, "(1, 'a'), (2, 'b'), (3, 'b')")
    pair.target.sql("""
        CREATE TABLE t (id int, v text) PARTITION BY LIST (v);
        CREATE TABLE a PARTITION OF t FOR VALUES IN ('a'); CREATE TABLE b PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1, 'a'), (1, 'a'), (1, 'x'), (2, 'b'), (3, 'a')""")
    pair.mend()


def test_generated_columns_are_not_written(pair):
    fill(pair.source, "(0, 1, 2), (2, 5, 10)", "CREATE TABLE t (id int, v int, twice int)")
    identity = {"postgres": "GENERATED ALWAYS AS IDENTITY", "mysql": "AUTO_INCREMENT"}.get(pair.target.engine, "")
    stored = "STORED" if pair.target.engine == "postgres" else "VIRTUAL"
    pair.target.sql(f"""
        CREATE TABLE t (id integer {identity} PRIMARY KEY, v int, twice int GENERATED ALWAYS AS (v * 2) {stored});
        INSERT INTO t (id, v) {"OVERRIDING SYSTEM VALUE" if stored == "STORED" else ""} VALUES (2, 4);""")
    pair.mend()
    pair.source.sql("UPDATE t SET twice = 0")
    assert "differs in 'twice', which the target generates" in pair.refusal()


def test_a_column_that_stamps_itself_keeps_its_right_value(pair_of):
    pair = pair_of("sqlite", "mysql")
    fill(pair.source, "(1, 'new', '2020-01-01 00:00:00')", "CREATE TABLE t (id int, v text, at timestamp)")
    table = "CREATE TABLE t (id int, v text, at timestamp NULL ON UPDATE CURRENT_TIMESTAMP)"
    fill(pair.target, "(1, 'old', '2020-01-01 00:00:00')", table)
    pair.mend()


def test_a_conflict_fails_the_script_whatever_the_table_says(pair_of):
    pair = pair_of("sqlite", "sqlite")
    fill(pair.source, "(1, 'a'), (2, 'b')")
    fill(pair.target, "(1, 'old')", TABLE.replace("(20)", "(20) UNIQUE ON CONFLICT REPLACE"))
    script = pair.script()
    pair.target.sql("INSERT INTO t VALUES (3, 'b')")
    with pytest.raises(sqlite3.IntegrityError, match="UNIQUE"):
        pair.target.apply(script)
    assert content(pair.target) == [(1, "old"), (3, "b")]
