"""Sweeps of tables that are large enough to be compared by the transcripts of their key ranges."""

import pytest

from tests.mysql.checks import config, drift, numbers, result

ROWS = 30_000
COLUMNS = "v varchar(40), amount decimal(12,2), at datetime(3)"
VALUES = "CONCAT('v', i), i / 100, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL i * 1500000 MICROSECOND"


@pytest.fixture
def transcribed(statements):
    """Tells whether a statement has asked for transcripts of the table `t`."""
    return lambda: any(b"GROUP_CONCAT" in sql and b".`t` " in sql for sql in statements())


def create(schema, key="bigint", ids="i"):
    schema.sql(f"""CREATE TABLE t (id {key} PRIMARY KEY, {COLUMNS}); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT {ids}, {VALUES} FROM {numbers(ROWS)} ORDER BY i; INSERT INTO u SELECT * FROM t;
        ANALYZE TABLE t, u""")


def against_u(schema, folder, **keys):
    return result(folder, config(schema.connection(), schema.connection(), target_table="u", **keys))


@pytest.mark.parametrize(
    ("key", "ids"),
    [
        ("int", "i - 100"),
        ("bigint unsigned", "i * 3"),
        ("bigint", "i * i * i * 100000"),
        ("bigint", f"CASE i WHEN 0 THEN -9223372036854775808 WHEN {ROWS - 1} THEN 9223372036854775807 ELSE i END"),
    ],
    ids=["dense", "unsigned", "sparse", "extreme"],
)
def test_drift_is_found_at_both_ends_and_between(schema, transcribed, tmp_path, key, ids):
    create(schema, key, ids)
    found = against_u(schema, tmp_path)
    assert (found["state"], found["rows_checked"]) == ("in_sync", ROWS)
    assert transcribed()

    keys = [row[0] for row in schema.sql("SELECT id FROM t ORDER BY id")]
    schema.sql(f"""DELETE FROM u WHERE id = {keys[0]}; DELETE FROM t WHERE id = {keys[-1]};
        UPDATE u SET v = UPPER(v) WHERE id = {keys[4096]}; UPDATE u SET amount = NULL WHERE id = {keys[-2]}""")
    found = against_u(schema, tmp_path)
    expected = {"missing": [keys[0]], "extra": [keys[-1]], "changed": [keys[4096], keys[-2]]}
    assert {(kind, int(key)) for kind, key in drift(found)} == {(k, key) for k in expected for key in expected[k]}
    assert found["rows_checked"] == ROWS - 1


def test_a_composite_key_with_a_crowded_first_column(schema, transcribed, tmp_path):
    wide = ", ".join(f"c{number} int" for number in range(50))  # A statement then takes about 10,000 rows.
    schema.sql(f"""CREATE TABLE t (tenant int, id int, v int, {wide}, PRIMARY KEY (tenant, id)); CREATE TABLE u LIKE t;
        INSERT INTO t (tenant, id) SELECT IF(i < 15000, 7, i DIV 1000), i FROM {numbers(ROWS)};
        INSERT INTO u SELECT * FROM t; UPDATE u SET v = 1 WHERE id IN (14000, 20000, 29999); ANALYZE TABLE t, u""")
    found = against_u(schema, tmp_path)
    assert drift(found) == {("changed", 7, 14000), ("changed", 20, 20000), ("changed", 29, 29999)}
    assert found["rows_checked"] == ROWS
    assert transcribed()


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("decimal(9,0)", "100", "10"),
        ("decimal(9,0) unsigned zerofill", "100", "1"),
        ("decimal(12,10)", "10", "1"),
        ("datetime", "2024-01-10 00:00:10", "2024-01-10 00:00:01"),
        ("timestamp(1) NULL", "2024-01-10 00:00:10", "2024-01-10 00:00:10.1"),
        ("date", "2024-01-10", "2024-01-01"),
    ],
)
def test_only_the_zeros_of_a_fraction_are_idle(schema, transcribed, tmp_path, kind, right, wrong):
    schema.sql(f"""CREATE TABLE t (id int PRIMARY KEY, v {kind}); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT i, '{right}' FROM {numbers(ROWS)}; INSERT INTO u SELECT * FROM t;
        UPDATE u SET v = '{wrong}' WHERE id = 9000; ANALYZE TABLE t, u""")
    assert drift(against_u(schema, tmp_path)) == {("changed", 9000)}
    assert transcribed()


def test_a_date_that_is_no_day_equals_only_itself(schema, transcribed, tmp_path):
    create(schema)
    schema.sql("""SET sql_mode = 'ALLOW_INVALID_DATES';
        UPDATE t SET at = '0000-00-00' WHERE id IN (1, 5000); UPDATE t SET at = '2023-02-31' WHERE id IN (2, 10000);
        UPDATE u SET at = '0000-00-00' WHERE id = 1; UPDATE u SET at = '2023-02-31' WHERE id = 2;
        UPDATE u SET at = NULL WHERE id = 5000; UPDATE u SET at = '2023-03-03' WHERE id = 10000""")
    assert drift(against_u(schema, tmp_path)) == {("changed", 5000), ("changed", 10000)}
    assert transcribed()


def test_a_transcript_that_the_server_could_cut_short_shows_nothing(schema, server, transcribed, tmp_path):
    schema.sql(f"""CREATE TABLE t (id int PRIMARY KEY, v varbinary(128)); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT i, REPEAT('v', 128) FROM {numbers(ROWS)}; INSERT INTO u SELECT * FROM t;
        UPDATE u SET v = REPEAT('w', 128) WHERE id = {ROWS - 2}; ANALYZE TABLE t, u""")
    server.admin.sql("SET GLOBAL max_allowed_packet = 600 * 1024")
    try:
        assert drift(against_u(schema, tmp_path)) == {("changed", ROWS - 2)}
    finally:
        server.admin.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    assert transcribed()


def test_rows_in_flight_are_no_drift(schema, transcribed, tmp_path):
    create(schema)
    schema.sql("""UPDATE t SET v = 'new', at = UTC_TIMESTAMP() WHERE id IN (10, 9000);
        UPDATE u JOIN t USING (id) SET u.v = t.v, u.at = t.at WHERE id = 9000; UPDATE u SET v = '' WHERE id = 20000""")
    found = against_u(schema, tmp_path, watermark_column="at", grace="1h")
    assert drift(found) == {("changed", 20000)}
    assert (found["rows_checked"], found["rows_in_flight"]) == (ROWS - 2, 2)
    assert transcribed()


def test_a_postgres_copy_with_null_and_repeated_keys(schema, database, transcribed, tmp_path):
    create(schema)
    database.sql(f"""CREATE TABLE t (id bigint, v text, amount numeric, at timestamptz); CREATE INDEX ON t (id);
        INSERT INTO t SELECT i, 'v' || i, i / 100.0, timestamptz '2024-01-01 00:00+00' + i * interval '1.5 s'
        FROM generate_series(0, {ROWS - 1}) i;
        INSERT INTO t SELECT * FROM t WHERE id = 12345; INSERT INTO t VALUES (NULL); ANALYZE t""")
    found = result(tmp_path, config(schema.connection(), {"driver": "postgres", "dsn": database.dsn}))
    assert drift(found) == {("duplicate", 12345), ("extra", None)}
    assert transcribed()
