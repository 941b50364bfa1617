"""The built binary against a real Trino and PostgreSQL. The conformance suite has the ordinary types."""

import json
from datetime import UTC, datetime, timedelta
from itertools import batched

import pytest

from tests.support.daemon import driftd, run_json, write_config
from tests.support.trino import scratch_trino
from tests.support.waiting import wait_until

# Equal by checksum alone, equal once the rows are read, and different.
HASHED, EQUAL, CHANGED = "hashed", "equal", "changed"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

# A value in PostgreSQL, and one in Trino.
VALUES = [
    (HASHED, "100::numeric(8,2)", "DECIMAL '100'"),
    (HASHED, "0.0001::numeric", "1e-4"),
    (EQUAL, "1e20::numeric", "1e20"),
    (HASHED, "1234567.5::numeric", "REAL '1234567.5'"),
    (HASHED, "'1.5e+100'::text", "1.5e100"),
    (HASHED, "0.1::real", "0.1e0"),
    (HASHED, "'-Infinity'::float8", "-infinity()"),
    (HASHED, "5", "5e0"),
    (CHANGED, "1.0000001::numeric", "REAL '1.0000002'"),
    (CHANGED, "9007199254740993", "9007199254740992e0"),
    (HASHED, "'a  '::text", "CAST('a' AS char(5))"),
    (CHANGED, "E'a\\t'::char(4)", "'a'"),
    (HASHED, f"'{UUID}'::uuid", f"'{UUID.upper()}'"),
    (HASHED, f"'{UUID}'::uuid", f"X'{UUID.replace('-', '')}'"),
    (HASHED, "'ab'::bytea", "'ab'"),
    (HASHED, "'10.0.0.1'::inet", "IPADDRESS '10.0.0.1'"),
    (HASHED, "'2024-01-02'::timestamp", "DATE '2024-01-02'"),
    (HASHED, "'0044-03-15 BC'::date", "DATE '-0043-03-15'"),
    (HASHED, "'12345-01-02 03:04:05.6'::timestamp", "TIMESTAMP '+12345-01-02 03:04:05.6'"),
    (HASHED, "'2024-11-03 06:30+00'::timestamptz", "TIMESTAMP '2024-11-03 06:30 UTC' AT TIME ZONE 'America/New_York'"),
    (HASHED, "'2024-01-01 00:01:00'::timestamp(3)", "TIMESTAMP '2024-01-01 00:00:59.999600'"),
    (EQUAL, "'2024-01-01 00:00:00.0009'::timestamp", "TIMESTAMP '2024-01-01 00:00:00.000'"),
    (CHANGED, "'2024-01-01 00:00:00.000001'::timestamp", "TIMESTAMP '2024-01-01 00:00:00.000002'"),
    (CHANGED, "'2024-01-01'::timestamp", "TIMESTAMP '2024-01-01 00:00:00.000000000001'"),
    (HASHED, "'22:00+00'::timetz", "TIME '03:00:00+05:00'"),
    (HASHED, "ARRAY[[1.50, NULL], [2, 3]]", "ARRAY[ARRAY[1.5, NULL], ARRAY[2, 3]]"),
    (HASHED, """ARRAY['a b', '', 'null', '"\\', NULL]""", """ARRAY['a b', '', 'null', '"\\', NULL]"""),
    (HASHED, "ARRAY['\\x00ff'::bytea]", "ARRAY[X'00ff']"),
    (HASHED, "ARRAY['2024-01-02 03:04+00'::timestamptz]", "ARRAY[TIMESTAMP '2024-01-02 04:04:00+01:00']"),
    (CHANGED, "ARRAY['a', 'b']", "ARRAY['a,b']"),
    (HASHED, """'{"b": 1, "a": [2]}'::jsonb""", """JSON '{"a":[2],"b":1}'"""),
    (EQUAL, """'{"a": 1.50, "b": "x"}'::jsonb""", "CAST(ROW(1.5, 'x') AS row(a decimal(3,1), b varchar))"),
    (CHANGED, """'{"": 2}'::jsonb""", "ROW(1, 2)"),
    (CHANGED, """'{"a": 1}'::jsonb""", "MAP(ARRAY['a'], ARRAY[2])"),
]


@pytest.fixture(scope="module")
def trino():
    with scratch_trino(brief=True) as server:
        yield server


class Pair:
    """A database as the source, and a schema of the same name as the target."""

    def __init__(self, database, trino, folder):
        self.source, self.trino, self.folder = database, trino, folder
        self.connection = trino.connection(database.name)
        trino.sql(f"CREATE SCHEMA {database.name}")

    def target(self, statement):
        return self.trino.sql(statement, self.source.name)

    def config(self, **keys):
        return {
            "connections": {"source": {"driver": "postgres", "dsn": self.source.dsn}, "target": self.connection},
            "defaults": {"primary_key": "id", "recheck": {"delay": 0, "rounds": 1}},
            "comparisons": [{"name": "t", "source_table": "t", "target_table": "t", **keys}],
        }

    def run(self, **keys):
        return run_json(self.folder, self.config(**keys))[1][0]

    def create(self, select):
        self.source.sql(f"CREATE TABLE t AS {select}")
        self.target(f"CREATE TABLE t AS {select}")


@pytest.fixture
def pair(database, trino, tmp_path):
    return Pair(database, trino, tmp_path)


@pytest.mark.parametrize("cases", list(batched(VALUES, 9)))
def test_values(pair, cases):
    comparisons = []
    for index, (_, postgres, trino) in enumerate(cases):
        pair.source.sql(f"CREATE TABLE t{index} AS SELECT 1 AS id, {postgres} AS v; INSERT INTO t{index} VALUES (2)")
        pair.target(f"CREATE TABLE t{index} AS SELECT 1 AS id, {trino} AS v UNION ALL SELECT 2, NULL")
        comparisons.append({"name": str(index), "source_table": f"t{index}", "target_table": f"t{index}"})
    _, results = run_json(pair.folder, {**pair.config(), "comparisons": comparisons})

    def verdict(result):
        if result["state"] == "in_sync":
            return EQUAL if result["rows_compared"] else HASHED
        return CHANGED if result["state"] == "drift" else result["error"]

    found = {int(result["comparison"]): verdict(result) for result in results}
    assert tuple((found[index], *case[1:]) for index, case in enumerate(cases)) == cases


def test_checksums_run_in_the_cluster_and_few_rows_come_back(pair):
    pair.source.sql("CREATE TABLE t AS SELECT i AS id, 'v' || i AS v FROM generate_series(0, 299999) i")
    pair.target(
        "CREATE TABLE t AS SELECT id, IF(id = 77, 'w', 'v' || CAST(id AS varchar)) AS v "
        "FROM (SELECT a * 1000 + b AS id FROM UNNEST(sequence(0, 299)) a(a), UNNEST(sequence(0, 999)) b(b))"
    )
    assert "target in its server" in driftd("check", "-c", write_config(pair.folder, pair.config())).stdout
    result = pair.run()
    assert (result["state"], result["rows_checked"], len(result["drift_keys"])) == ("drift", 300_000, 1)
    assert result["rows_compared"] < 5000

    # A float key cannot be hashed in a server, so every page of rows is read.
    pair.target("CREATE VIEW floats AS SELECT CAST(id AS double) AS id, v FROM t")
    result = pair.run(target_table="floats")
    assert (result["state"], result["rows_checked"], len(result["drift_keys"])) == ("drift", 300_000, 1)


def test_scattered_drift_in_an_indexed_key(pair):
    pair.source.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(0, 999999)")
    pair.target(
        "CREATE TABLE t AS SELECT id FROM (SELECT a * 1000 + b AS id "
        "FROM UNNEST(sequence(0, 999)) a(a), UNNEST(sequence(0, 999)) b(b)) WHERE id % 4000 <> 5"
    )
    assert len(pair.run(leaf_size=10)["drift_keys"]) == 250


def test_many_composite_keys_are_looked_up(pair):
    pair.source.sql("CREATE TABLE t AS SELECT i AS id, 'k' || i AS k, 1 AS v FROM generate_series(1, 6000) i")
    pair.target("CREATE TABLE t AS SELECT id, format('k%s', id) AS k, 2 AS v FROM UNNEST(sequence(1, 6000)) s(id)")
    assert len(pair.run(primary_key=["id", "k"])["drift_keys"]) == 6000


def test_a_key_with_the_replacement_character_is_looked_up(pair):
    pair.source.sql(r"CREATE TABLE t (id, v) AS VALUES (U&'a\FFFD', 1), ('b', 1)")
    pair.target(r"CREATE TABLE t (id, v) AS VALUES (U&'a\FFFD', 2), ('b', 1)")
    assert [(each["key"], each["kind"]) for each in pair.run()["drift_keys"]] == [(["a\ufffd"], "changed")]


def test_a_wide_table(pair):
    kinds = ["TIMESTAMP '2024-01-02 03:04:05.123456'", "CAST('a' AS varchar)", "1.50", "7"]
    pair.create("SELECT 1 AS id, " + ", ".join(f"{kinds[index % 4]} AS c{index}" for index in range(400)))
    result = pair.run()
    assert (result["state"], result["rows_compared"]) == ("in_sync", 0), result


def test_a_fresh_row_in_another_zone_is_in_flight(pair):
    now = f"{datetime.now(UTC) - timedelta(minutes=1):%F %T}+00:00"
    pair.source.sql("CREATE TABLE t (id int, at timestamptz)")
    pair.target(f"CREATE TABLE t AS SELECT 1 AS id, TIMESTAMP '{now}' AT TIME ZONE 'Asia/Tokyo' AS at")
    result = pair.run(watermark_column="at", grace="15m")
    assert (result["state"], result["rows_in_flight"]) == ("in_sync", 1)


def test_shaping(pair):
    pair.source.sql("CREATE TABLE t AS SELECT 1 AS id, 'Ab' AS v, '2024-07-01 10:00+00'::timestamptz AS at")
    pair.target("CREATE TABLE t (id, w, at) AS VALUES (1, 'Ab', TIMESTAMP '2024-07-01 12:00:00'), (2, 'x', NULL)")
    pair.connection["timezone"] = "Europe/Berlin"
    result = pair.run(column_map={"v": "w"}, target_where="id < 2")
    assert (result["state"], result["rows_compared"]) == ("in_sync", 0), result


def test_a_password_over_tls(pair):
    pair.create("SELECT 1 AS id")
    pair.connection |= {"url": pair.trino.tls_url, "ca_file": str(pair.trino.ca_file), "user": "reader"}
    pair.connection["password"] = pair.trino.password
    assert pair.run()["state"] == "in_sync"
    pair.connection["password"] = "wrong-secret"
    result = json.dumps(pair.run())
    assert "sign-in was refused" in result
    assert "wrong-secret" not in result


def test_a_table_needs_its_catalog_and_schema(pair):
    pair.create("SELECT 1 AS id")
    pair.connection = {"driver": "trino", "url": pair.trino.url}
    assert pair.run(target_table=f"memory.{pair.source.name}.t")["state"] == "in_sync"
    assert "catalog.schema.table" in json.dumps(pair.run())
    assert "does not exist" in json.dumps(pair.run(target_table="absent.a.t"))


def test_no_query_outlives_a_timeout(pair):
    pair.source.sql("CREATE TABLE t (id bigint)")
    pair.target("CREATE VIEW t AS SELECT orderkey + 0 AS id FROM tpch.sf100000.orders")
    pair.connection["timeouts"] = {"query": "5s"}
    assert "timeout" in json.dumps(pair.run())
    running = "SELECT 1 FROM system.runtime.queries WHERE source = 'driftd' AND state NOT IN ('FINISHED', 'FAILED')"
    wait_until(lambda: not pair.target(running))
