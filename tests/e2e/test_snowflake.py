"""The snowflake driver against the stand-in, which is all that it has run against."""

import gzip
import json
import math
import random
import signal
import struct
import subprocess
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest

from tests.support.certificates import self_signed
from tests.support.daemon import driftd, run_json, serving, write_config
from tests.support.orders import ROWS, comparison, create_orders, drift_of, sqlite_sql
from tests.support.paths import DRIFTD
from tests.support.postgres import Database
from tests.support.snowflake.server import Reply, Request, StandIn, stand_in
from tests.support.snowflake.signin import new_key, pem_of
from tests.support.snowflake.values import SqlError
from tests.support.waiting import wait_until

type Proceed = Callable[[], Reply]


class Copy:
    """Orders in SQLite, and in Snowflake with a changed row 7."""

    def __init__(self, server: StandIn, folder: Path) -> None:
        self.server, self.folder = server, folder
        sqlite_sql(folder / "source.db", create_orders())
        rows = ", ".join(f"({number}, 'order {number}')" for number in range(1, ROWS + 1))
        server.sql(
            "CREATE TABLE orders (id integer, note text)",
            f"INSERT INTO orders VALUES {rows}",
            "UPDATE orders SET note = 'secret' WHERE id = 7",
            "CREATE VIEW slow AS SELECT 1 AS id, SYSTEM$WAIT(600) AS note",
        )

    def config(self, compared: dict[str, Any] | None = None, **keys: Any) -> dict[str, Any]:
        target = {key: value for key, value in {**self.server.keys(), **keys}.items() if value is not None}
        source = {"driver": "sqlite", "path": str(self.folder / "source.db")}
        return {
            "connections": {"source": source, "target": {"driver": "snowflake", **target}},
            "comparisons": [comparison(**(compared or {}))],
        }

    def run(self, compared: dict[str, Any] | None = None, **keys: Any) -> dict[str, Any]:
        return run_json(self.folder, self.config(compared, **keys))[1][0]

    def finds_drift(self, compared: dict[str, Any] | None = None, **keys: Any) -> None:
        result = self.run(compared, **keys)
        assert (result["error"], drift_of(result)) == (None, {7: "changed"})

    def error(self, compared: dict[str, Any] | None = None, **keys: Any) -> str:
        result = self.run(compared, **keys)
        assert result["state"] == "error"
        return str(result["error"])

    def is_about_orders(self, request: Request) -> bool:
        """Whether it asks for the result of a query on the table."""
        statement = self.server.statements.get(request.path.rpartition("/")[2])
        return bool(statement and statement.sql.startswith("SELECT") and '"ORDERS"' in statement.sql)

    def waiting(self) -> list[Any]:
        started = list(self.server.statements.values())
        return [statement for statement in started if statement.sql.startswith("SELECT") and '"SLOW"' in statement.sql]


@pytest.fixture
def server() -> Iterator[StandIn]:
    with stand_in() as started:
        yield started


@pytest.fixture
def copy(server: StandIn, tmp_path: Path) -> Copy:
    return Copy(server, tmp_path)


def test_driftwatchs_keys_load_and_a_password_is_never_sent(copy: Copy) -> None:
    error = copy.error(private_key=None, password="Tr0ub4dor&3")
    assert "takes no password" in error
    assert "programmatic access token" in error
    assert "private_key_file" in error
    assert "Tr0ub4dor" not in error
    assert not copy.server.requests


@pytest.mark.parametrize("key", ["password", "token"])
def test_signs_in_with_an_access_token(copy: Copy, key: str) -> None:
    copy.finds_drift(private_key=None, user=None, **{key: copy.server.user.token})


def test_a_refused_token_is_explained_and_not_shown(copy: Copy) -> None:
    error = copy.error(private_key=None, password="expired" * 20)
    assert "may have expired" in error
    assert "takes no password" in error
    assert "expiredexpired" not in error


def test_signs_in_with_an_encrypted_key_file(copy: Copy, tmp_path: Path) -> None:
    (tmp_path / "key.p8").write_text(pem_of(copy.server.user.key, "sesame"))
    keys = {"private_key": None, "private_key_file": str(tmp_path / "key.p8"), "password": "left over"}
    copy.finds_drift(private_key_file_pwd="sesame", **keys)
    assert "private_key_file_pwd is missing or wrong" in copy.error(**keys)
    assert "not an RSA private key" in copy.error(private_key="nonsense")
    assert "MYORG-MYACCOUNT.DRIFTD has this key's public half" in copy.error(private_key=pem_of(new_key()))


@pytest.mark.parametrize(
    ("account", "named"),
    [
        ("MyOrg.MyAccount", "MYORG-MYACCOUNT"),
        ("xy12345.us-east-2.aws", "XY12345"),
        ("myorg-my_account.privatelink.snowflakecomputing.com", "MYORG-MY_ACCOUNT"),
    ],
)
def test_the_jwt_names_the_account_without_its_region(copy: Copy, account: str, named: str) -> None:
    copy.server.user.subject = f"{named}.DRIFTD"
    assert driftd("check", "-c", write_config(copy.folder, copy.config(account=account))).returncode == 0


def test_a_token_that_expires_is_read_again_from_its_file(copy: Copy, tmp_path: Path) -> None:
    token_file = tmp_path / "token"
    token_file.write_text(copy.server.user.token + "\n")

    def rotate(request: Request, proceed: Proceed) -> Reply:
        if copy.is_about_orders(request) and not copy.server.user.token.startswith("new"):
            copy.server.user.token = "new" * 30
            token_file.write_text(copy.server.user.token)
        return proceed()

    copy.server.fault = rotate
    copy.finds_drift(private_key=None, token_file_path=str(token_file))
    assert copy.server.user.token.startswith("new")


def test_the_certificate_is_verified(tmp_path: Path) -> None:
    certificate = self_signed(tmp_path)
    with stand_in(certificate) as server:
        copy = Copy(server, tmp_path)
        assert "certificate" in copy.error(protocol=None)
        assert not server.requests
        copy.finds_drift(protocol=None, ca_file=str(certificate[0]))


def test_each_statement_carries_its_context_and_few_need_the_warehouse(copy: Copy) -> None:
    copy.server.sql("UPDATE orders SET note = 'order 7' WHERE id = 7")
    keys = {"warehouse": "compute_wh", "database": "analytics", "role": '"Reader"', "timeouts": {"query": "90s"}}
    result = copy.run(session_parameters={"QUERY_TAG": "nightly"}, **keys)
    assert (result["state"], result["rows_checked"], result["rows_compared"]) == ("in_sync", ROWS, 0)
    for statement in copy.server.statements.values():
        assert (statement.body["role"], statement.body["timeout"]) == ("Reader", 90)
        assert statement.body["parameters"]["query_tag"] == "nightly"
    assert len([sql for sql in copy.server.billed() if '"ORDERS"' in sql]) == 1
    assert len(copy.server.billed()) <= 4


def test_rows_that_differ_are_read_without_another_scan_to_narrow_them(server: StandIn, tmp_path: Path) -> None:
    copy = Copy(server, tmp_path)
    sqlite_sql(tmp_path / "source.db", create_orders("many", 120_000))
    digits = "(SELECT id - 1 AS n FROM orders)"
    number = "a.n * 10000 + b.n * 100 + c.n + 1"
    server.sql(
        f"CREATE TABLE many AS SELECT id, IFF(id <= 200, '', 'order ' || id) AS note FROM "
        f"(SELECT {number} AS id FROM {digits} a, {digits} b, {digits} c WHERE a.n < 12)"
    )
    result = copy.run({"source_table": "many", "target_table": "many", "recheck": {"rounds": 0}})
    assert result["drift_total"] == 200
    assert result["rows_compared"] > 50_000
    assert len([sql for sql in server.billed() if '"MANY"' in sql and "GROUP BY" in sql]) == 1


def test_faults_that_pass_are_retried_and_run_no_statement_twice(copy: Copy) -> None:
    statuses = [429, 503, 0, 500, 401, 504, 202]
    struck = set()

    def flaky(request: Request, proceed: Proceed) -> Reply:
        reply = proceed()
        step = (request.path, request.query.get("requestId"), request.query.get("partition"))
        if step in struck or (request.method == "POST" and statuses[0] == 202):
            return reply
        struck.add(step)
        statuses.append(statuses.pop(0))
        return Reply(statuses[-1])

    copy.server.fault = flaky
    copy.server.partition_rows = 30
    copy.finds_drift()
    submissions = [request.query for request in copy.server.requests if request.method == "POST"]
    assert len(copy.server.statements) == len({query["requestId"] for query in submissions}) < len(submissions)
    assert any("partition" in request.query for request in copy.server.requests)


def test_polling_outlasts_a_long_run_of_429(copy: Copy) -> None:
    refusals = iter(range(7))
    copy.server.fault = lambda request, proceed: (
        Reply(429) if copy.is_about_orders(request) and next(refusals, None) is not None else proceed()
    )
    copy.finds_drift()


def first(change: Callable[[Any], object]) -> Callable[[Request, Reply], Reply]:
    def tamper(request: Request, reply: Reply) -> Reply:
        if reply.status == 200 and "partition" not in request.query:
            change(reply.body)
        return reply

    return tamper


def later(change: Callable[[Any], Reply]) -> Callable[[Request, Reply], Reply]:
    return lambda request, reply: change(reply.body) if request.query.get("partition") == "2" else reply


CUT_OFF = {
    "too large": first(lambda body: body.update(code="391908")),
    "no description": first(lambda body: body.pop("resultSetMetaData")),
    "no rows": first(lambda body: body.pop("data")),
    "a partition unlisted": first(lambda body: body["resultSetMetaData"]["partitionInfo"].pop()),
    "a partition gone": later(lambda _: Reply(404)),
    "a row lost": later(lambda body: Reply(200, {"data": body["data"][1:]}, gzipped=True)),
    "a value lost": later(lambda body: Reply(200, {"data": [row[1:] for row in body["data"]]}, gzipped=True)),
    "half of the JSON": later(lambda body: Reply(200, json.dumps(body).encode()[:-9])),
    "half of the gzip": later(lambda body: Reply(200, gzip.compress(json.dumps(body).encode())[:-40], gzipped=True)),
}


@pytest.mark.parametrize("fault", CUT_OFF)
def test_a_result_that_is_cut_off_is_no_verdict(copy: Copy, fault: str) -> None:
    copy.server.partition_rows = 20
    copy.server.fault = lambda request, proceed: (
        CUT_OFF[fault](request, proceed()) if copy.is_about_orders(request) else proceed()
    )
    assert "incomplete" in copy.error()


def test_a_statement_is_cancelled_at_its_timeout(copy: Copy) -> None:
    def deaf_to_timeouts(request: Request, proceed: Proceed) -> Reply:
        request.body.pop("timeout", None)
        return proceed()

    copy.server.fault = deaf_to_timeouts
    assert "timeout" in copy.error({"target_table": "slow", "hash": "native"}, timeouts={"query": "3s"})
    assert copy.waiting()[-1].cancelled


def test_a_timeout_that_snowflake_imposes_is_named(copy: Copy) -> None:
    def impatient(request: Request, proceed: Proceed) -> Reply:
        if '"SLOW"' in request.body.get("statement", "") and request.body["statement"].startswith("SELECT"):
            request.body["timeout"] = 0.2
        return proceed()

    copy.server.fault = impatient
    assert "timeout: Snowflake ended the query" in copy.error({"target_table": "slow"})


def test_an_interrupt_cancels_the_statement(copy: Copy) -> None:
    config = write_config(copy.folder, copy.config({"target_table": "slow"}))
    with subprocess.Popen([DRIFTD, "run", "-c", config], stdout=subprocess.DEVNULL) as process:
        try:
            [running] = wait_until(copy.waiting)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 2
    assert running.cancelled


def test_errors_name_their_cause_but_no_value(copy: Copy) -> None:
    assert "Set warehouse" in copy.error(warehouse=None)
    assert "database does not exist" in copy.error(database="elsewhere")
    assert "invalid identifier 'NOPE'" in copy.error({"target_where": "nope > 1"})
    copy.server.sql("CREATE VIEW failing AS SELECT id, IFF(id = 7, note, '1')::int AS note FROM orders")
    error = copy.error({"target_table": "failing"})
    assert "secret" not in error
    assert any(handle in error for handle in copy.server.statements)


def test_names_mean_what_they_mean_in_snowflakes_sql(copy: Copy) -> None:
    copy.server.sql(
        'CREATE TABLE "orders" AS SELECT id AS "id", note AS "Note" FROM orders WHERE id > 1',
        'CREATE SCHEMA "raw"',
        'CREATE TABLE "raw"."Or\\ders" AS SELECT * FROM orders',
    )
    copy.finds_drift({"target_table": "analytics.public.orders"})
    copy.finds_drift({"target_table": "raw.or\\ders"})
    assert drift_of(copy.run({"target_table": '"orders"'})) == {1: "missing", 7: "changed"}


def test_freshness_follows_snowflakes_clock(copy: Copy) -> None:
    copy.server.clock_ahead = 7200
    written = datetime.now(UTC) + timedelta(hours=2)
    copy.server.sql("CREATE TABLE t (id int, seen timestamp_tz)", f"INSERT INTO t VALUES (1, '{written}')")
    sqlite_sql(copy.folder / "source.db", "CREATE TABLE t (id int, seen timestamp)")
    keys = {"source": "target", "target": "source", "watermark_column": "seen", "grace": "10m"}
    result = copy.run({"source_table": "t", "target_table": "t", **keys})
    assert (result["drift_total"], result["rows_in_flight"]) == (0, 1)


def test_a_daemon_probes_once(copy: Copy) -> None:
    with serving(copy.folder, copy.config()) as daemon:
        daemon.wait_for_state("orders", "drift")
        copy.server.sql("UPDATE orders SET note = 'order 7' WHERE id = 7")
        probes = [sql for sql in copy.server.billed() if '"ORDERS"' not in sql]
        daemon.post("orders", "run")
        daemon.wait_for_state("orders", "in_sync")
    assert [sql for sql in copy.server.billed() if '"ORDERS"' not in sql] == probes


def against_postgres(
    server: StandIn, database: Database, folder: Path, types: tuple[str, str], pairs: list[tuple[str, str]]
) -> dict[str, Any]:
    """Compares a column whose rows, numbered from 0, hold these texts."""
    rows = [", ".join(f"({number}, '{pair[side]}')" for number, pair in enumerate(pairs)) for side in (0, 1)]
    database.sql(f"CREATE TABLE orders (id int PRIMARY KEY, v {types[0]}); INSERT INTO orders VALUES {rows[0]}")
    if types[1] == "variant":
        selects = [f"SELECT {number} AS id, PARSE_JSON('{pair[1]}') AS v" for number, pair in enumerate(pairs)]
        server.sql(f"CREATE TABLE orders AS {' UNION ALL '.join(selects)}")
    else:
        server.sql(f"CREATE TABLE orders (id int, v {types[1]})", f"INSERT INTO orders VALUES {rows[1]}")
    source, target = {"driver": "postgres", "dsn": database.dsn}, {"driver": "snowflake", **server.keys()}
    return run_json(folder, {"connections": {"source": source, "target": target}, "comparisons": [comparison()]})[1][0]


def doubles() -> list[float]:
    chance = random.Random(1)
    edges = [math.ldexp(1, power) for power in (-1074, -1023, -1022, -1, 0, 1, 52, 53, 1023)]
    near = [math.nextafter(edge, towards) for edge in edges for towards in (0, math.inf)]
    drawn = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(500)]
    return [*edges, *near, *drawn, -0.0, math.inf, -math.inf, math.nan, 1.7976931348623157e308, math.sqrt(2)]


NOON = "2024-01-02 12:00:00"
EQUAL = {
    ("float8", "float"): [(repr(number), repr(number)) for number in doubles()],
    ("float4", "float"): [("1.1", "1.1"), ("16777216", "16777217"), ("16777220", "16777219"), ("-2", "-1.99999999")],
    ("numeric", "float"): [("12.50", "12.5"), ("100", "100"), ("-0.07", "-0.07")],
    ("numeric", "number(20,5)"): [("100", "100"), ("0", "0"), ("-0.5", "-0.5")],
    ("timestamptz", "timestamp_tz"): [(f"{NOON}.000001+00", "2024-01-02 17:30:00.000000789+05:30")],
    ("date", "timestamp_ntz"): [("2024-01-02", "2024-01-02 00:00:00")],
    ("uuid", "text"): [("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11")],
    ("char(4)", "text"): [("a", "a  ")],
    ("jsonb", "variant"): [('{"b": [1, null], "aa": "é"}', '{"aa":"é","b":[1,null]}'), ("null", "null")],
    ("int[]", "variant"): [("{1,NULL,3}", "[1,null,3]")],
}
UNEQUAL = {
    ("float8", "float"): [(repr(x), repr(math.nextafter(x, 0))) for x in doubles() if x and not math.isnan(x)],
    ("float4", "float"): [("16777218", "16777217"), ("16777218", "16777219")],
    ("numeric", "float"): [("0.3", "0.30000000000000004")],
    ("bigint", "float"): [("9007199254740993", "9007199254740992")],
    ("timestamp", "timestamp_ntz"): [(NOON, f"{NOON}.000001")],
    ("text", "text COLLATE 'en-ci'"): [("a", "A")],
    ("jsonb", "variant"): [('"1"', "1"), ("[1, 2]", "[2,1]")],
}


@pytest.mark.parametrize("types", EQUAL, ids=" to ".join)
def test_equal_values_hash_alike(server: StandIn, database: Database, tmp_path: Path, types: tuple[str, str]) -> None:
    result = against_postgres(server, database, tmp_path, types, EQUAL[types])
    assert (result["state"], result["rows_compared"]) == ("in_sync", 0), result
    assert ("MD5" in server.billed()[-1]) == (types[1] != "variant")


@pytest.mark.parametrize("types", UNEQUAL, ids=" to ".join)
def test_the_least_change_is_found(server: StandIn, database: Database, tmp_path: Path, types: tuple[str, str]) -> None:
    result = against_postgres(server, database, tmp_path, types, UNEQUAL[types])
    assert drift_of(result) == dict.fromkeys(range(len(UNEQUAL[types])), "changed"), result["error"]


def test_a_loaders_variant_does_not_keep_the_warehouse_from_hashing(copy: Copy) -> None:
    copy.server.sql("CREATE TABLE loaded AS SELECT *, PARSE_JSON('{}') AS _airbyte_meta FROM orders")
    copy.finds_drift({"target_table": "loaded"})
    assert any("MD5" in sql and '"LOADED"' in sql for sql in copy.server.billed())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id & 1 FROM orders",
        "SELECT (id > 1) IS NOT TRUE FROM orders",
        "SELECT 1 FROM orders WHERE (id, id) IN (VALUES (1, 1))",
        "SELECT sha256(note) FROM orders",
        'SELECT "id" FROM orders',
        "SELECT 1; SELECT 2",
    ],
)
def test_the_stand_in_refuses_what_snowflake_would(copy: Copy, sql: str) -> None:
    with pytest.raises(SqlError):
        copy.server.sql(sql)
