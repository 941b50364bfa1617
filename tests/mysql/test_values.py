"""The types and settings in which MySQL and MariaDB differ from other engines."""

import re

import pytest

from tests.mysql.checks import config, drift, explained, numbers, result

# The type in MySQL, the type in PostgreSQL, and values that are all different.
TYPES = [
    ("tinyint(1)", "boolean", ["0", "1"]),
    ("bit(1)", "boolean", [("b'0'", "false"), ("b'1'", "true")]),
    ("bit(5)", "bit(5)", [("b'00101'", "'00101'"), ("b'10000'", "'10000'")]),
    ("int(8) zerofill", "int", ["0", "42", "420"]),
    ("bigint unsigned", "numeric", ["0", "18446744073709551615", "18446744073709551614"]),
    ("year", "int", ["1999", "2005"]),
    ("decimal(65,0)", "numeric", ["0", "100", "-" + "9" * 65, "-" + "9" * 64 + "8"]),
    ("decimal(12,4) zerofill", "numeric", ["0", "100", "0.001", "10.5"]),
    ("float", "real", ["0", "0.1", "1234567", "1234568", "-3e38", "1e-30"]),
    ("double", "float8", ["0", "-1.2345678901234567e-100", "-1.234567890123457e-100", "5e-324", "1.7e308"]),
    ("double(10,2)", "float8", ["0.1", "12.25"]),
    ("varchar(9) CHARACTER SET latin1", "text", ["", "a", "A", "a ", "€", "?"]),
    ("varchar(9) CHARACTER SET utf8mb3", "text", ["e", "é", "?"]),
    ("varchar(9) CHARACTER SET utf16", "text", ["a", "😀", "😁"]),
    ("varchar(9) CHARACTER SET sjis", "text", ["a", "日本"]),
    ("char(4)", "varchar", ["", "a", " a"]),
    ("enum('2', '1', 'x')", "text", ["1", "2"]),
    ("set('a', 'b')", "text", ["", "a", "a,b"]),
    ("varbinary(4)", "bytea", [("x''", "''"), ("x'00'", r"'\x00'"), ("x'ff20'", r"'\xff20'")]),
    ("date", "date", [("'0000-01-02'", "'0001-01-02 BC'"), "1000-01-01", "9999-12-31"]),
    ("date", "timestamp", ["2024-02-29", "2024-03-10"]),
    ("datetime(6)", "timestamp(3)", ["2024-01-10 10:00:00", "2024-01-10 10:00:00.01"]),
    ("timestamp(3) NULL", "timestamptz", ["1970-01-01 00:00:01", "2038-01-19 03:14:07.5"]),
    ("time(6)", "time", ["00:00:00", "10:00:00.000010", "24:00:00"]),
]
VALUES_ONLY = [
    ("time(3)", "interval", ["-838:59:59", "00:00:00", "100:00:00.5"]),
    ("json", "jsonb", ['{"a": 1, "bb": [1.5, "é"]}', "null", '"null"']),
    ("binary(16)", "uuid", [(f"x'{'ab' * 16}'", f"'{'ab' * 16}'"), (f"x'{'01' * 16}'", f"'{'01' * 16}'")]),
]


def postgres_keys(database):
    return {"driver": "postgres", "dsn": database.dsn}


def load(schema, database, case):
    for side, place in enumerate([schema, database]):
        constants = [f"'{value}'" if isinstance(value, str) else value[side] for value in case[2]]
        rows = ", ".join(f"({index}, {constant})" for index, constant in enumerate([*constants, "NULL"]))
        place.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v {case[side]})")
        place.sql(f"{'' if side else 'SET time_zone = "+00:00";'} INSERT INTO t VALUES {rows}")


def test_each_type_hashes_as_its_counterpart_does_and_shows_a_change(schema, database, tmp_path):
    pair = config(schema.connection(), postgres_keys(database))
    for case in TYPES + VALUES_ONLY:
        load(schema, database, case)
        assert "the source in its server" in explained(tmp_path, pair), case
        found = result(tmp_path, pair)
        assert (drift(found), found["rows_compared"]) == (set(), 0), case
        rows = len(case[2]) + 1
        database.sql(f"UPDATE t SET v = (SELECT v FROM t AS next WHERE next.id = (t.id + 1) % {rows})")
        assert drift(result(tmp_path, pair)) == {("changed", index) for index in range(rows)}, case


def test_each_type_is_found_again_as_a_key(schema, database, tmp_path):
    pair = config(schema.connection(), postgres_keys(database), primary_key=["v"])
    for case in TYPES:
        load(schema, database, case)
        schema.sql("CREATE INDEX by_v ON t (v)")
        database.sql("UPDATE t SET id = id + 100")
        found = result(tmp_path, pair)
        assert [kind for kind, _ in drift(found)] == ["changed"] * (len(case[2]) + 1), case


def test_a_key_that_the_encoding_lacks_is_simply_absent(schema, database, tmp_path):
    database.sql("CREATE TABLE t (a text, b text, PRIMARY KEY (a, b)); INSERT INTO t VALUES ('😀', '😀'), ('?', '?')")
    schema.sql("""CREATE TABLE t (a varchar(5) CHARSET latin1, b varchar(5) CHARSET utf8mb3, PRIMARY KEY (a, b));
                  INSERT INTO t VALUES ('?', '?')""")
    assert drift(result(tmp_path, config(postgres_keys(database), schema.connection()))) == {("missing", "😀", "😀")}


@pytest.mark.parametrize("kind", ["date", "datetime(6)"])
def test_dates_outside_the_calendar_equal_only_themselves(schema, tmp_path, kind):
    days = ["0000-00-00", "2024-00-00", "2023-02-31", "2023-03-03"]
    rows = ", ".join(f"('{day}', '{day}', 0)" for day in days)
    schema.sql(f"""SET sql_mode = 'ALLOW_INVALID_DATES';
        CREATE TABLE t (id {kind} PRIMARY KEY, v {kind} NOT NULL, n int); INSERT INTO t VALUES {rows};
        CREATE TABLE u (id {kind.removesuffix("(6)")}, v {kind}, n int); INSERT INTO u VALUES {rows}""")
    for scheme in ["sha256", "native"]:
        pair = config(schema.connection(), schema.connection(), target_table="u", hash=scheme)
        found = result(tmp_path, pair)
        assert (drift(found), found["rows_compared"]) == (set(), 0)
    schema.sql("UPDATE u SET v = NULL")
    pair = config(schema.connection(), schema.connection(), target_table="u")
    assert [kind for kind, _ in drift(result(tmp_path, pair))] == ["changed"] * len(days)


def test_global_settings_change_no_result(schema, database, tmp_path):
    schema.sql(r"""SET time_zone = '+00:00'; CREATE TABLE t (id char(4) PRIMARY KEY, at timestamp NULL);
        INSERT INTO t VALUES ('a\\', '2024-01-01'), ('b', '2024-01-02'), ('c', '2024-01-03')""")
    database.sql(r"""CREATE TABLE t (id text, at timestamptz);
        INSERT INTO t VALUES ('a\', NULL), ('b', '2024-01-02'), ('c', '2024-01-03')""")
    odd = {"sql_mode": "'ANSI,NO_BACKSLASH_ESCAPES'", "time_zone": "'+05:30'", "sql_select_limit": 1, "autocommit": 0}
    with schema.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SET " + ", ".join(f"GLOBAL {name} = {value}" for name, value in odd.items()))
        try:
            found = result(tmp_path, config(schema.connection(), postgres_keys(database)))
        finally:
            cursor.execute("SET " + ", ".join(f"GLOBAL {name} = DEFAULT" for name in odd))
    assert (drift(found), found["rows_checked"]) == ({("changed", "a\\")}, 3)


def test_values_too_long_to_concatenate_are_still_compared(schema, tmp_path):
    names = "abcdefghij"
    for table, last in [("t", "x"), ("u", "y")]:
        long, part = (f"CONCAT(REPEAT('a', {size}), '{last}')" for size in (700_000, 100_000))
        schema.sql(f"""CREATE TABLE {table} (id int PRIMARY KEY, {", ".join(f"{name} longblob" for name in names)});
            INSERT INTO {table} (id, a) VALUES (1, {long}), (2, REPEAT('a', 700000));
            INSERT INTO {table} VALUES (3, {", ".join([part] * len(names))})""")
    schema.sql("SET GLOBAL max_allowed_packet = 1048576")
    try:
        found = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u"))
    finally:
        schema.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    assert drift(found) == {("changed", 1), ("changed", 3)}


def test_a_quotient_is_found_again_by_the_digits_that_it_shows(schema, tmp_path):
    schema.sql("""CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2), (4); CREATE TABLE u (n decimal(9,4));
        INSERT INTO u VALUES (1.3333); CREATE VIEW thirds AS SELECT n / 3 AS n FROM t""")
    query = {"source_table": None, "source_query": "SELECT n / 3 AS n FROM t"}
    for keys in [{"source_expressions": {"n": "n / 3"}}, {"source_table": "thirds"}, query]:
        pair = config(schema.connection(), schema.connection(), target_table="u", primary_key=["n"], **keys)
        assert drift(result(tmp_path, pair)) == {("missing", "0.3333"), ("missing", "0.6667")}, keys


def test_the_server_cuts_no_query_short(schema, tmp_path):
    def compared(query):
        queries = {"source_query": query.format(1), "target_query": query.format(2), "primary_key": ["id"]}
        return result(tmp_path, config(*[schema.connection()] * 2, source_table=None, target_table=None, **queries))

    schema.sql("CREATE TABLE t (v longtext); INSERT INTO t VALUES (REPEAT('a', 1100000))")
    assert drift(compared("SELECT 1 AS id, GROUP_CONCAT(v, {}) AS v FROM t")) == {("changed", 1)}
    found = compared(
        "WITH RECURSIVE r (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM r WHERE id < 1100 + {}) SELECT id FROM r"
    )
    # MySQL refuses to go so deep.
    assert "error 3636" in found["error"] if schema.server.make == "mysql" else drift(found) == {("extra", 1102)}


def test_a_function_cannot_write(schema, tmp_path):
    schema.sql("""SET sql_log_bin = 0; CREATE TABLE t (id int); CREATE TABLE u (id int); INSERT INTO t VALUES (1);
        CREATE FUNCTION copy() RETURNS int DETERMINISTIC BEGIN INSERT INTO u VALUES (1); RETURN 1; END""")
    found = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u", source_where="copy()"))
    assert "READ ONLY transaction" in found["error"]
    assert schema.sql("SELECT * FROM u") == []


def test_all_64_bits_count_as_a_number(schema, tmp_path):
    schema.sql("""CREATE TABLE t (id int PRIMARY KEY, v bit(64)); INSERT INTO t VALUES (1, ~0), (2, ~0);
        CREATE TABLE u (id int, v bigint unsigned); INSERT INTO u VALUES (1, ~0), (2, ~1)""")
    pair = config(schema.connection(), schema.connection(), target_table="u")
    assert drift(result(tmp_path, pair)) == {("changed", 2)}


def test_invisible_columns_are_compared_and_backticks_quote_a_name(schema, tmp_path):
    for table, hidden in [("t", 1), ("`u.1`", 2)]:
        schema.sql(f"""CREATE TABLE {table} (id int PRIMARY KEY, `a``b` int INVISIBLE);
            INSERT INTO {table} (id, `a``b`) VALUES (1, {hidden})""")
    pair = config(schema.connection(), schema.connection(database=None), target_table=f"`{schema.name}`.`u.1`")
    assert drift(result(tmp_path, pair)) == {("changed", 1)}
    assert "has no database" in explained(tmp_path, config(schema.connection(), schema.connection(database=None)))


# The key's type, its value, the number of rows, and the most that one statement may hash.
KEYS = {
    "dense": ("bigint", "i - 1000", 120_000, 90_000),
    "unsigned": ("bigint unsigned", "18446744073709551615 - i", 120_000, 90_000),
    "crowded": ("bigint", "IF(i = 0, -9223372036854775807 - 1, i * 1000)", 410_000, 400_000),
}


@pytest.mark.parametrize("keys", KEYS)
def test_a_large_filtered_table_is_read_in_bounded_slices(schema, statements, tmp_path, keys):
    kind, key, rows, most = KEYS[keys]
    schema.sql(f"""SET sql_log_bin = 0; CREATE TABLE t (id {kind} PRIMARY KEY); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT {key} FROM {numbers(rows)} ORDER BY 1;
        INSERT INTO u SELECT * FROM t; ANALYZE TABLE t, u""")
    found = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u", where="true"))
    assert (found["state"], found["rows_checked"]) == ("in_sync", rows)
    logged = b"\n".join(statements()).decode()
    sizes = [
        schema.value(f"SELECT count(*) FROM t {where}") for where in re.findall(r"`t` (WHERE .*)\) AS hashed", logged)
    ]
    assert sum(sizes) == rows
    assert max(sizes) <= most
