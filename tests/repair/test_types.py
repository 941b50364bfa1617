"""Values that only some engines have, and columns that cannot hold a value."""

import pytest

POSTGRES = {
    "numeric": ["'NaN'", "1.500", "1e-500", "'-Infinity'"],
    "float4": ["'NaN'", "0.1", "0", "'Infinity'"],
    "timestamptz": ["'infinity'", "'0044-03-15 12:00 BC'", "'20000-01-01'", "'2024-03-31 01:30:00.000001'"],
    "date": ["'-infinity'", "'0044-03-15 BC'", "'20000-01-01'", "'2024-02-29'"],
    "timetz": ["'01:02:03+05'", "'24:00+00'", "'00:00:00.5-08'", "NULL"],
    "interval": ["'1 mon'", "'-1 year 3 days -04:05:06.7'", "'-3 days +04:00'", "'30 days'"],
    "json": ["""'{"b": 1,  "a": 1.10}'""", "'null'", """'"x"'""", "'12345678901234567890.123'"],
    "text[]": ["'{}'", """'{"a,b",NULL,"NULL","\\\\","it''s",""}'""", "ARRAY[E'\\n']", "'{[}'"],
    "boolean[]": ["'{t,f,NULL}'", "'{}'", "NULL", "'{t}'"],
    "bytea[]": ["ARRAY['\\x00ff'::bytea]", "ARRAY[''::bytea]", "NULL", "'{NULL}'"],
    "float8[]": ["'{0.1,NaN,1e300}'", "'{}'", "NULL", "'{Infinity}'"],
    "bit(3)": ["'101'", "'000'", "NULL", "'111'"],
    "char(3)": ["'a'", "''", "' a'", "'abc'"],
    "inet": ["'10.0.0.1'", "'::1/64'", "NULL", "'10.0.0.0/8'"],
    "money": ["1.5", "-3", "NULL", "1000000"],
}
DUCKDB = ["varchar", "float", "timestamptz", "date", "timetz", "interval", "json", "varchar[]", "boolean[]", "blob[]"]
DUCKDB += ["double[]", "bit", "varchar", "varchar", "decimal(12,2)"]
MYSQL = {
    "bigint unsigned": ["18446744073709551615", "0"],
    "float": ["0.1", "1.1234567e30"],
    "double(8,2)": ["0.1", "1"],
    "bit(64)": ["18446744073709551615", "5"],
    "bit(1)": ["1", "0"],
    "year": ["0", "2155"],
    "enum('2','1','it''s')": ["'1'", "'it''s'"],
    "set('a','b')": ["'a,b'", "'b'"],
    "datetime(3)": ["'0000-00-00'", "'2020-02-00 01:02:03.5'"],
    "timestamp(6) NULL": ["'0000-00-00'", "'2020-01-01 01:02:03.000001'"],
    "time": ["'-838:59:59'", "'25:00'"],
    "binary(3)": ["x'00'", "x'ff275c'"],
    "varchar(9) CHARACTER SET latin1": ["'é'", "x'00e95c'"],
    "point": ["POINT(1, 2)", "POINT(0.1, 0)"],
}


def create(side, types):
    side.sql(f"CREATE TABLE t (id int, {', '.join(f'c{n} {name}' for n, name in enumerate(types))});")


def insert(side, columns, first_id=0):
    rows = (f"({number}, {', '.join(row)})" for number, row in enumerate(zip(*columns, strict=True), first_id))
    side.sql(f"INSERT INTO t VALUES {', '.join(rows)};")


def mend_inserts_and_updates(pair):
    pair.mend()
    pair.source.sql("UPDATE t SET id = id + 1;")
    pair.mend()


@pytest.mark.parametrize(
    ("target", "types"),
    [
        ("postgres", POSTGRES),
        ("duckdb", DUCKDB),
        ("sqlite", ["text"] * len(POSTGRES)),
        ("sqlite", [""] * len(POSTGRES)),
    ],
)
def test_types_of_postgresql(pair_of, target, types):
    pair = pair_of("postgres", target)
    create(pair.source, POSTGRES)
    insert(pair.source, POSTGRES.values())
    create(pair.target, types)
    mend_inserts_and_updates(pair)
    if target == "postgres":
        query = "SELECT t::text FROM t ORDER BY id"
        assert pair.target.rows(query) == pair.source.rows(query)


@pytest.mark.parametrize("make", ["mysql", pytest.param("mariadb", marks=pytest.mark.debian)])
def test_types_of_mysql(pair_of, make):
    pair = pair_of(make, make)
    create(pair.source, MYSQL)
    insert(pair.source, MYSQL.values())
    create(pair.target, MYSQL)
    mend_inserts_and_updates(pair)


def test_types_of_duckdb(pair_of):
    columns = {
        "hugeint": ["170141183460469231731687303715884105727", "-1"],
        "struct(a int, b text[])": ["{a: 1, b: ['x', NULL]}", "{a: NULL, b: []}"],
        "map(text, int)": ["MAP {'k': 1}", "MAP {}"],
        "int[][]": ["[[1], [], NULL]", "[]"],
        "enum('a', 'it''s')": ["'a'", "'it''s'"],
        "timestamp_ns": ["'2020-01-01 00:00:00.123456789'", "'infinity'"],
        "text": ["chr(0) || 'a'", "'\\x41'"],
    }
    pair = pair_of("duckdb", "duckdb")
    create(pair.source, columns)
    insert(pair.source, columns.values())
    create(pair.target, columns)
    mend_inserts_and_updates(pair)


def test_values_of_sqlite_keep_their_types(pair_of):
    pair = pair_of("sqlite", "sqlite")
    create(pair.source, [""])
    insert(pair.source, [["1", "1.5", "'007'", "x'31ff'", "9e999", "CAST(x'6100ff' AS text)", "NULL"]])
    create(pair.target, [""])
    mend_inserts_and_updates(pair)
    query = "SELECT typeof(c0), hex(c0) FROM t ORDER BY id"
    assert pair.target.rows(query) == pair.source.rows(query)


@pytest.mark.parametrize(
    ("target", "declared", "source_type", "value"),
    [
        ("postgres", "varchar(3)", "text", "'abcd'"),
        ("postgres", "numeric(5,2)", "text", "'1.005'"),
        ("postgres", "smallint", "int", "40000"),
        ("postgres", "text", "text", "'a' || char(0)"),
        ("postgres", "date", "timestamp", "'2020-01-01 12:00:00'"),
        ("postgres", "int NOT NULL", "int", "NULL"),
        ("mysql", "varchar(3)", "text", "'abcd'"),
        ("mysql", "tinytext", "text", "hex(zeroblob(200))"),
        ("mysql", "text CHARACTER SET latin1", "text", "'😀'"),
        ("mysql", "decimal(5,2)", "text", "'1.005'"),
        ("mysql", "tinyint unsigned", "int", "-1"),
        ("mysql", "double", "real", "9e999"),
        ("mysql", "enum('a')", "text", "'A'"),
        ("mysql", "timestamp NULL", "timestamp", "'1960-01-01 00:00:00'"),
        ("mysql", "binary(2)", "blob", "x'01'"),
        ("duckdb", "decimal(5,2)", "text", "'1.005'"),
        ("duckdb", "int", "text", "'abc'"),
        ("sqlite", "real", "int", "9007199254740993"),
        ("sqlite", "string", "text", "'1e400'"),
    ],
)
def test_a_value_that_the_column_cannot_hold_is_refused(pair_of, target, declared, source_type, value):
    pair = pair_of("sqlite", target)
    create(pair.source, [source_type])
    insert(pair.source, [[value]], 7)
    create(pair.target, [declared])
    message = pair.refusal()
    assert "column 'c0'" in message
    assert "for the key [7]" in message
