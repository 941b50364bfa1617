"""Sweeps of tables that are large enough to be compared by the transcripts of their key ranges."""

import pytest

from tests.mysql.checks import config, drift, numbers, result

ROWS = 30_000
COLUMNS = "v varchar(40), amount decimal(12,2), at datetime(3)"
VALUES = "CONCAT('v', i), i / 100, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL i * 1500000 MICROSECOND"
WIDE = ", ".join(f"c{number} tinyint" for number in range(100))  # A statement then takes about 5,000 rows.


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
        ("bigint unsigned", "CAST(i AS UNSIGNED) * 614891469123651"),
        ("char(36)", "UUID()"),
        ("varchar(80) COLLATE utf8mb4_general_ci", "CONCAT(ELT(1 + i % 4, 'a', 'B', 'É', '-'), SHA2(i, 256), ' ')"),
        ("varchar(80) CHARACTER SET latin1", "CONCAT(ELT(1 + i % 3, 'ü', 'Z', '\\\\'), i)"),
        ("varchar(80) COLLATE utf8mb4_bin", "CONCAT(_utf8mb4 x'F09F9880', IF(i % 2, CHAR(0 USING utf8mb4), ''), i)"),
        ("binary(16)", "UNHEX(LEFT(SHA2(i, 256), 32))"),
    ],
    ids=["dense", "unsigned", "sparse", "extreme", "past 2^63", "uuid", "collated", "latin1", "with NUL", "binary"],
)
def test_drift_is_found_at_both_ends_and_between(schema, transcribed, tmp_path, key, ids):
    create(schema, key, ids)
    found = against_u(schema, tmp_path)
    assert (found["state"], found["rows_checked"]) == ("in_sync", ROWS)
    assert transcribed()

    rows = schema.sql("SELECT v, id FROM t ORDER BY id")
    first, last, inner, outer = (rows[index][0] for index in (0, -1, 4096, -2))
    schema.sql(f"""DELETE FROM u WHERE v = '{first}'; DELETE FROM t WHERE v = '{last}';
        UPDATE u SET v = UPPER(v) WHERE v = '{inner}'; UPDATE u SET amount = NULL WHERE v = '{outer}'""")
    found = against_u(schema, tmp_path)
    spelt = {value: key.hex() if isinstance(key, bytes) else str(key) for value, key in rows}
    expected = {("missing", first), ("extra", last), ("changed", inner), ("changed", outer)}
    assert {(kind, str(key)) for kind, key in drift(found)} == {(kind, spelt[value]) for kind, value in expected}
    assert found["rows_checked"] == ROWS - 1


def test_asking_for_transcripts_takes_few_bytes(schema, statements, tmp_path):
    create(schema)
    assert against_u(schema, tmp_path)["in_sync"]
    asked = sum(len(sql) for sql in statements() if b"GROUP_CONCAT" in sql and b".`t` " in sql)
    assert 0 < asked < ROWS / 5  # Under half a percent of the rows' text.


def test_the_end_of_a_long_varchar_counts(schema, transcribed, tmp_path):
    create(schema)
    for table, end in (("t", "a"), ("u", "b")):
        schema.sql(f"""ALTER TABLE {table} MODIFY v varchar(60000) CHARSET latin1; ANALYZE TABLE {table};
            UPDATE {table} SET v = CONCAT(REPEAT('€', 59999), '{end}') WHERE id = 9000""")
    assert drift(against_u(schema, tmp_path)) == {("changed", 9000)}
    assert transcribed()


def test_a_copy_with_far_more_rows_is_read_in_short_statements_too(schema, statements, tmp_path):
    schema.sql(f"""CREATE TABLE t (id char(8) PRIMARY KEY, {WIDE}); CREATE TABLE u LIKE t;
        INSERT INTO u (id) SELECT i FROM {numbers(ROWS)}; INSERT INTO t (id) VALUES ('7'); ANALYZE TABLE t, u""")
    found = against_u(schema, tmp_path)
    assert found["drift_by_kind"]["extra"] == found["drift_total"] == ROWS - 1
    assert sum(b"GROUP_CONCAT" in sql and b".`u` " in sql for sql in statements()) >= 2


@pytest.mark.parametrize("tenant", ["int", "varchar(9)"])
@pytest.mark.parametrize("crowd", [100, 15_000])
def test_a_first_key_column_that_many_rows_share(schema, transcribed, tmp_path, tenant, crowd):
    schema.sql(f"""CREATE TABLE t (tenant {tenant}, id int, v int, {WIDE}, PRIMARY KEY (tenant, id));
        CREATE TABLE u LIKE t;
        INSERT INTO t (tenant, id) SELECT IF(i < {crowd}, 70, i DIV 1000), i FROM {numbers(ROWS)};
        INSERT INTO u SELECT * FROM t; UPDATE u SET v = 1 WHERE id IN (14000, 20000, 29999); ANALYZE TABLE t, u""")
    found = against_u(schema, tmp_path)
    assert {(kind, number) for kind, _, number in drift(found)} == {("changed", n) for n in (14000, 20000, 29999)}
    assert found["rows_checked"] == ROWS
    assert transcribed() or crowd > 100


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("decimal(9,0)", "100", "10"),
        ("decimal(9,0) unsigned zerofill", "100", "1"),
        ("decimal(12,10)", "10", "1"),
        ("decimal(2,2) unsigned", "0.15", "0.19"),
        ("decimal(5,5)", "-0.12345", "-0.12349"),
        ("decimal(30,30)", "-0." + "1" * 30, "-0." + "1" * 29),
        ("int(1)", "-2147483648", "-2147483647"),
        ("datetime", "2024-01-10 00:00:10", "2024-01-10 00:00:01"),
        ("timestamp(1) NULL", "2024-01-10 00:00:10", "2024-01-10 00:00:10.1"),
        ("date", "2024-01-10", "2024-01-01"),
    ],
)
def test_every_digit_counts(schema, transcribed, tmp_path, kind, right, wrong):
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


def test_a_server_that_could_cut_transcripts_short_is_not_asked_for_them(schema, server, transcribed, tmp_path):
    schema.sql(f"""CREATE TABLE t (id int PRIMARY KEY, v varbinary(128)); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT i, REPEAT('v', 128) FROM {numbers(ROWS)}; INSERT INTO u SELECT * FROM t;
        UPDATE u SET v = REPEAT('w', 128) WHERE id = {ROWS - 2}; ANALYZE TABLE t, u""")
    server.admin.sql("SET GLOBAL max_allowed_packet = 600 * 1024")
    try:
        assert drift(against_u(schema, tmp_path)) == {("changed", ROWS - 2)}
    finally:
        server.admin.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    assert not transcribed()


@pytest.mark.parametrize(
    "keys", [{"where": "amount >= 0"}, {"source_expressions": {"v": "IF(id <= (SELECT max(id) FROM t), v, '')"}}]
)
def test_a_condition_or_a_subquery_is_not_repeated_for_each_range(schema, transcribed, tmp_path, keys):
    create(schema)
    found = against_u(schema, tmp_path, **keys)
    assert (found["state"], found["rows_checked"]) == ("in_sync", ROWS)
    assert not transcribed()


@pytest.mark.parametrize("kind", ["char(8)", "varchar(8)", "enum('c', 'b\t', 'a', 'b')", "set('c', 'b\t', 'a', 'b')"])
def test_each_row_is_covered_once_however_the_index_sorts(schema, server, tmp_path, kind):
    collation = "utf8mb4_nopad_bin" if server.make == "mariadb" else "utf8mb4_0900_bin"
    schema.sql(f"""CREATE TABLE t (k {kind} COLLATE {collation}, id int, v int, PRIMARY KEY (k, id));
        INSERT INTO t SELECT IF(i = 15000, 'b\t', ELT(1 + i DIV 10000, 'a', 'b', 'c')), i, 0 FROM {numbers(ROWS)};
        CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t; UPDATE u SET v = 1 WHERE id = 15000;
        ANALYZE TABLE t, u""")
    found = against_u(schema, tmp_path)
    assert (drift(found), found["rows_checked"]) == ({("changed", "b\t", 15000)}, ROWS)


def test_keys_with_bytes_that_their_character_set_lacks(schema, server, tmp_path):
    if server.make != "mariadb":
        pytest.skip("MySQL refuses to store them")
    schema.sql(f"""CREATE TABLE t (id varbinary(20) PRIMARY KEY, {WIDE});
        INSERT INTO t (id) SELECT CONCAT(IF(i % 2, x'E9', ''), 'k', i) FROM {numbers(ROWS)};
        CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t; ALTER TABLE t MODIFY id varchar(20) CHARSET ascii;
        ALTER TABLE u MODIFY id varchar(20) CHARSET ascii; ANALYZE TABLE t, u""")
    found = against_u(schema, tmp_path)
    assert (found["state"], found["rows_checked"]) == ("in_sync", ROWS)


@pytest.mark.parametrize("watermark", ["datetime(3)", "varchar(30)"])
def test_rows_in_flight_are_no_drift(schema, transcribed, tmp_path, watermark):
    create(schema)
    schema.sql(f"ALTER TABLE t MODIFY at {watermark}; ALTER TABLE u MODIFY at {watermark}; ANALYZE TABLE t, u")
    schema.sql("""UPDATE t SET v = 'new', at = UTC_TIMESTAMP() WHERE id IN (10, 9000);
        UPDATE u JOIN t USING (id) SET u.v = t.v, u.at = t.at WHERE id = 9000; UPDATE u SET v = '' WHERE id = 20000""")
    found = against_u(schema, tmp_path, watermark_column="at", grace="1h")
    assert drift(found) == {("changed", 20000)}
    assert (found["rows_checked"], found["rows_in_flight"]) == (ROWS - 2, 2)
    assert transcribed() == (watermark == "datetime(3)")


def test_a_postgres_copy_with_a_repeated_key(schema, database, transcribed, tmp_path):
    create(schema)
    database.sql(f"""CREATE TABLE t (id bigint NOT NULL, v text, amount numeric, at timestamptz);
        CREATE INDEX ON t (id);
        INSERT INTO t SELECT i, 'v' || i, i / 100.0, timestamptz '2024-01-01 00:00+00' + i * interval '1.5 s'
        FROM generate_series(0, {ROWS - 1}) i;
        INSERT INTO t SELECT * FROM t WHERE id = 12345; ANALYZE t""")
    found = result(tmp_path, config(schema.connection(), {"driver": "postgres", "dsn": database.dsn}))
    assert drift(found) == {("duplicate", 12345)}
    assert transcribed()
