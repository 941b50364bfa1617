"""Signing in, TLS, and a server that is slow, locked or gone."""

import hashlib
import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.mysql.checks import TABLE, config, explained, numbers, result
from tests.support.certificates import self_signed
from tests.support.daemon import write_config
from tests.support.faulty_link import faulty_link
from tests.support.mysql import PASSWORD, scratch_server
from tests.support.paths import DRIFTD
from tests.support.waiting import wait_until

TABLES = f"{TABLE}; INSERT INTO t VALUES (1, 'a'); CREATE TABLE u AS SELECT * FROM t"
SLEEPERS = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep' AND db = DATABASE()"
SLOW = "CREATE VIEW slow AS SELECT id, CONCAT(v, SLEEP(600)) AS v FROM t"


def pair(schema, table="u", **keys):
    return config(schema.connection(), schema.connection(**keys), target_table=table)


def outcome(folder, configured):
    found = result(folder, configured)
    return found["error"] or found["state"]


def test_a_reader_signs_in_with_a_password_file_or_over_the_socket(schema, tmp_path):
    schema.sql(f"{TABLES}; CREATE USER {schema.name} IDENTIFIED BY 'p w'; GRANT SELECT ON u TO {schema.name}")
    (tmp_path / "password").write_text("p w\n")
    reader = {"user": schema.name, "password": None, "password_file": str(tmp_path / "password")}
    assert outcome(tmp_path, pair(schema, **reader, ssl_mode="disabled")) == "in_sync"
    assert outcome(tmp_path, pair(schema, **reader, host=None, socket=str(schema.server.socket))) == "in_sync"
    refused = outcome(tmp_path, pair(schema, password="hunter2"))
    assert "Access denied" in refused
    assert "hunter2" not in refused


def test_a_column_that_the_user_cannot_see_is_not_passed_over(schema, tmp_path):
    user = schema.name
    schema.sql(f"{TABLES}; CREATE USER {user} IDENTIFIED BY 'pw'; GRANT SELECT (id) ON u TO {user}")
    assert "denied" in outcome(tmp_path, pair(schema, user=user, password="pw"))


def test_tls_is_verified_as_far_as_it_is_asked_for(make, tmp_path):
    (certificate, key), (stranger, _) = self_signed(tmp_path), self_signed(tmp_path, "stranger")
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()
    with scratch_server(make, [f"--ssl-cert={certificate}", f"--ssl-key={key}", f"--ssl-ca={stranger}"]) as server:
        schema = server.create_schema()
        schema.sql(f"""{TABLES}; ALTER USER admin REQUIRE SSL;
            CREATE USER certified IDENTIFIED BY '{PASSWORD}' REQUIRE X509; GRANT SELECT ON u TO certified""")
        client = {"user": "certified", "ssl_cert": str(stranger), "ssl_key": str(stranger.with_suffix(".key"))}
        for keys in [
            {},
            {"ssl_mode": "required"},
            {"ssl_ca": str(certificate)},
            {"ssl_fingerprint": fingerprint},
            client,
        ]:
            assert outcome(tmp_path, pair(schema, **keys)) == "in_sync", keys
        for keys in [
            {"ssl_mode": "verify_identity"},
            {"ssl_ca": str(stranger)},
            {"ssl_ca": str(tmp_path / "absent")},
            {"ssl_ca": str(certificate), "host": "localhost"},
            {"ssl_fingerprint": "00" * 32},
        ]:
            assert "TLS/SSL error" in explained(tmp_path, pair(schema, **keys)), keys
        trusting = {"SSL_CERT_FILE": str(certificate)}
        assert "in its server" in explained(tmp_path, pair(schema, ssl_mode="verify_identity"), trusting)
        assert "Access denied" in explained(tmp_path, pair(schema, ssl_mode="disabled"))


def test_a_server_without_tls_is_refused_unless_plain_text_is_allowed(make, tmp_path):
    with scratch_server(make, ["--tls-version=" if make == "mysql" else "--skip-ssl"]) as server:
        schema = server.create_schema()
        schema.sql(TABLES)
        with faulty_link(server.port) as link:
            link.hold_at = PASSWORD.encode()
            relayed = schema.connection(port=link.port)
            assert outcome(tmp_path, config(relayed, relayed, target_table="u")) == "in_sync"
            assert not link.holding.is_set()
        assert "does not support it" in explained(tmp_path, pair(schema, ssl_mode="required"))
        assert "does not support it" in explained(tmp_path, pair(schema, ssl_mode="verify_identity"))
        # 127.1 is the same address, under a name that does not count as local.
        assert "does not support it" in explained(tmp_path, pair(schema, host="127.1"))


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"host": None}, "host"),
        ({"port": 70000}, "port"),
        ({"ssl_mode": "yes"}, "verify_identity"),
        ({"ssl_mode": "required", "ssl_ca": "ca.pem"}, "no effect"),
        ({"ssl_cert": "client.pem"}, "ssl_key"),
        ({"database": "absent"}, "Unknown database"),
    ],
)
def test_a_wrong_setting_is_named(schema, tmp_path, keys, complaint):
    schema.sql(TABLES)
    assert complaint in explained(tmp_path, pair(schema, **keys))


def test_a_locked_table_is_given_up(schema, tmp_path):
    schema.sql(TABLES)
    with schema.connect() as blocker:
        blocker.query("LOCK TABLES u WRITE")
        assert "Lock wait timeout" in explained(tmp_path, pair(schema, timeouts={"lock": "1s"}))


def test_a_signal_cancels_the_query_on_the_server(schema, tmp_path):
    schema.sql(f"{TABLES}; CREATE VIEW slow AS SELECT id, BENCHMARK(100000000000, SHA2(v, 256)) AS v FROM t")
    running = """SELECT id FROM information_schema.processlist
                 WHERE db = DATABASE() AND info LIKE '%AS hashed%`slow`%' OR info LIKE 'SELECT%`slow`%AS hashed%'"""
    running = f"SELECT id FROM ({running}) AS found WHERE id <> CONNECTION_ID()"
    command = [DRIFTD, "run", "-c", write_config(tmp_path, pair(schema, "slow"))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            [(session,)] = wait_until(lambda: schema.sql(running), "the query")
            if schema.server.make == "mysql":
                attributes = f"performance_schema.session_connect_attrs WHERE processlist_id = {session}"
                assert ("program_name", "driftd") in schema.sql(f"SELECT attr_name, attr_value FROM {attributes}")
        finally:
            process.send_signal(signal.SIGINT)
    wait_until(lambda: not schema.sql(running), "the query to end", timeout=20)


def test_a_killed_query_is_no_verdict(schema, tmp_path):
    schema.sql(f"{TABLES}; INSERT INTO t VALUES (2, 'b'); {SLOW}")
    streamed = config(schema.connection(), schema.connection(), target_table="slow", hash="native")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(outcome, tmp_path, streamed)
        [(session,)] = wait_until(lambda: schema.sql(SLEEPERS), "the query")
        schema.sql(f"KILL QUERY {session}")
        assert "interrupted" in running.result()


def test_a_silent_server_is_given_up(schema, tmp_path):
    schema.sql(TABLES)
    with faulty_link(schema.server.port) as link:
        relayed = pair(schema, port=link.port, ssl_mode="disabled", timeouts={"connect": "1s", "query": "1s"})
        link.hold_at = b"information_schema.TABLES"
        assert "did not answer" in explained(tmp_path, relayed)
        link.silent = True
        assert "connection 'target'" in explained(tmp_path, relayed)


def test_a_result_that_is_cut_off_is_no_verdict(schema, tmp_path):
    schema.sql(f"{TABLE}; INSERT INTO t SELECT i, REPEAT('v', 100) FROM {numbers(5000)}; CREATE TABLE u LIKE t")
    with faulty_link(schema.server.port) as link:
        link.cut_after = 100_000
        relayed = schema.connection(port=link.port, ssl_mode="disabled")
        streamed = config(relayed, schema.connection(), target_table="u", hash="native")
        assert "connection was lost" in outcome(tmp_path, streamed)


def test_a_function_in_a_view_cannot_write(schema, tmp_path):
    schema.sql(f"""{TABLES}; CREATE TABLE written (n int);
        CREATE FUNCTION note() RETURNS int DETERMINISTIC BEGIN INSERT INTO written VALUES (1); RETURN 1; END;
        CREATE VIEW writing AS SELECT id, note() AS v FROM t""")
    assert "READ ONLY" in outcome(tmp_path, pair(schema, "writing"))
    assert schema.value("SELECT count(*) FROM written") == 0
