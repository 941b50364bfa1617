"""The GTID fence, on a real replica."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.mysql.checks import TABLE, config, drift, explained, numbers, result
from tests.support.daemon import serving
from tests.support.mysql import Schema, scratch_server
from tests.support.waiting import wait_until

ROWS = 2000
STEADY = 10  # The writer leaves the keys below this alone.
FILTERS = ["--replicate-wild-ignore-table=test\\_%.skip%", "--replicate-rewrite-db=shop->shop_copy"]


@pytest.fixture(scope="module")
def replica_server(make, server):
    with scratch_server(make, FILTERS) as started:
        started.follow(server)
        yield started


@pytest.fixture(scope="module")
def server(make):
    with scratch_server(make) as started:
        yield started


@pytest.fixture
def replica(schema, replica_server):
    schema.sql(f"{TABLE}; INSERT INTO t SELECT i, 'a' FROM {numbers(ROWS)}")
    replica_server.catch_up(schema.server)
    return Schema(replica_server, schema.name)


def pair(source, target, **keys):
    return config(source.connection(), target.connection(), **keys)


def keyed_write(chance):
    key = chance.choice([STEADY, chance.randrange(STEADY, ROWS + 100)])
    upsert = f"REPLACE INTO t VALUES ({key}, '{chance.choice('abc')}')"
    return chance.choice([upsert, upsert, f"DELETE FROM t WHERE id = {key}"])


@contextmanager
def constant_writes(schema, statement=keyed_write):
    done = threading.Event()

    def write():
        chance = random.Random(1)
        with schema.connect() as connection:
            while not done.wait(0.005):
                connection.query(statement(chance))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writer.result()


def test_a_replica_under_writes_shows_only_the_planted_drift(schema, replica, tmp_path):
    watched = pair(schema, replica, schedule="1s", max_lag="3s")

    def reach(state, allowed=()):
        def arrived():
            status = daemon.status("t")
            assert status["drift_total"] <= len(allowed), status
            return status["state"] == state and status["drift_total"] == len(allowed)

        wait_until(arrived, state, timeout=120)

    with constant_writes(schema), serving(tmp_path, watched) as daemon:
        reach("in_sync")
        with replica.server.paused():
            reach("lagging")
        reach("in_sync")
        assert all(run["drift_total"] == 0 for run in daemon.get("/api/v1/comparisons/t/runs"))
        replica.sql("UPDATE t SET v = 'x' WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (-1, '')")
        planted = {("changed", 1), ("missing", 2), ("extra", -1)}
        reach("drift", planted)
        assert drift(result(tmp_path, pair(schema, replica, recheck={"delay": "1h"}))) == planted


def test_a_paused_replica_is_lagging_and_a_run_waits_for_it(schema, replica, tmp_path):
    assert "exact fence" in explained(tmp_path, pair(schema, replica))
    with ThreadPoolExecutor() as pool:
        with replica.server.paused():
            schema.sql("UPDATE t SET v = 'b' WHERE id < 50; DELETE FROM t WHERE id = 77; ALTER TABLE t ADD note text")
            replica.sql("CREATE TABLE own (n int); " + "INSERT INTO own VALUES (1);" * 10)
            found = result(tmp_path, pair(schema, replica, max_lag="1s"))
            assert (found["state"], drift(found)) == ("lagging", set())
            waiting = pool.submit(result, tmp_path, pair(schema, replica))
            sessions = "SELECT 1 FROM information_schema.processlist WHERE user = 'admin' AND db = DATABASE()"
            wait_until(lambda: replica.sql(sessions), "the run")
        assert waiting.result()["state"] == "in_sync"


def test_rows_without_a_key_under_writes_show_only_the_planted_drift(schema, replica, tmp_path):
    schema.sql(f"CREATE TABLE bag (v int); INSERT INTO bag SELECT i % 5 FROM {numbers(100)}")
    replica.server.catch_up(schema.server)
    bags = pair(schema, replica, source_table="bag", target_table="bag")
    writes = ["INSERT INTO bag VALUES ({})", "DELETE FROM bag WHERE v = {} LIMIT 1"]
    with constant_writes(schema, lambda chance: chance.choice(writes).format(chance.randrange(1, 5))):
        for _ in range(3):
            assert result(tmp_path, bags)["state"] == "in_sync"
        replica.sql("DELETE FROM bag WHERE v = 0 LIMIT 2")
        found = result(tmp_path, bags)
    assert (found["drift_total"], [kind for kind, _ in drift(found)]) == (2, ["missing"])


def test_a_stored_function_weakens_the_fence(schema, replica, tmp_path):
    schema.sql("CREATE FUNCTION Most() RETURNS int READS SQL DATA RETURN (SELECT max(id) FROM t)")
    replica.server.catch_up(schema.server)
    assert "weak fence" in explained(tmp_path, pair(schema, replica, where="id < most()"))
    assert "exact fence" in explained(tmp_path, pair(schema, replica, where="abs(id) < 9"))


def test_a_commit_that_awaits_its_acknowledgement_is_not_drift(make, schema, replica, tmp_path):
    role = "master" if make == "mariadb" else "source"
    if make == "mysql":
        schema.sql("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")

    def semi_sync(**settings):
        schema.sql("SET " + ", ".join(f"GLOBAL rpl_semi_sync_{role}_{key} = {to}" for key, to in settings.items()))

    semi_sync(wait_point="AFTER_SYNC", timeout=600_000, enabled=1)  # The replica acknowledges nothing.
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(schema.sql, "UPDATE t SET v = 'b' WHERE id = 1")
            wait_until(lambda: replica.value("SELECT v FROM t WHERE id = 1") == "b", "the unacknowledged commit")
            found = result(tmp_path, pair(schema, replica, max_lag="2s"))
        finally:
            semi_sync(enabled=0)
    assert (found["state"], drift(found)) == ("lagging", set())
    semi_sync(enabled=1)
    try:
        replica.sql("DELETE FROM t WHERE id = 2")
        assert drift(result(tmp_path, pair(schema, replica))) == {("missing", 2)}
    finally:
        semi_sync(enabled=0)


def test_a_tagged_transaction_is_waited_for(schema, replica, tmp_path):
    with replica.server.paused():
        schema.sql("SET @tagged = 1 /*!80300 , gtid_next = 'AUTOMATIC:batch' */; DELETE FROM t WHERE id = 1")
        assert result(tmp_path, pair(schema, replica, max_lag="1s"))["state"] == "lagging"
    assert result(tmp_path, pair(schema, replica))["state"] == "in_sync"


def test_no_fence_is_bound_where_the_table_is_not_replicated(schema, replica, tmp_path):
    for place in (schema, replica):
        place.sql("CREATE TABLE skipped LIKE t")
    schema.sql("CREATE TABLE other LIKE t")
    replica.server.catch_up(schema.server)
    for source, target, tables, reason in [
        (schema, replica, {"source_table": "skipped", "target_table": "skipped"}, "does not carry"),
        (schema, replica, {"target_table": "other"}, "does not carry"),
        (schema, schema, {"target_table": "other"}, "two MySQL servers"),
        (replica, schema, {}, "not a replica"),
    ]:
        assert "no fence" in explained(tmp_path, pair(source, target, **tables))
        assert reason in explained(tmp_path, pair(source, target, **tables, fence="gtid"))


def test_a_rewritten_database_is_followed(server, replica_server, tmp_path):
    replica_server.admin.sql("CREATE DATABASE shop_copy")
    server.admin.sql(f"CREATE DATABASE shop; USE shop; {TABLE}")
    replica_server.catch_up(server)
    assert "exact fence" in explained(tmp_path, pair(Schema(server, "shop"), Schema(replica_server, "shop_copy")))


def test_a_user_who_cannot_see_the_replication_must_ask_for_the_fence(schema, replica, tmp_path):
    schema.sql(f"CREATE USER {schema.name} IDENTIFIED BY 'pw'; GRANT SELECT ON t TO {schema.name}")
    replica.server.catch_up(schema.server)
    sides = [place.connection(user=schema.name, password="pw") for place in (schema, replica)]
    assert "no fence" in explained(tmp_path, config(*sides))
    with replica.server.paused():
        schema.sql("DELETE FROM t WHERE id = 1")
        assert result(tmp_path, config(*sides, fence="gtid", max_lag="1s"))["state"] == "lagging"
    replica.server.catch_up(schema.server)
    replica.sql("DELETE FROM t WHERE id = 2")
    assert drift(result(tmp_path, config(*sides, fence="gtid"))) == {("missing", 2)}
    privileges = "REPLICATION CLIENT" if schema.server.make == "mysql" else "BINLOG MONITOR, SLAVE MONITOR"
    schema.sql(f"GRANT {privileges} ON *.* TO {schema.name}")
    replica.server.catch_up(schema.server)
    assert "exact fence" in explained(tmp_path, config(*sides))


def test_only_servers_of_one_stream_are_fenced(make, schema, replica, tmp_path):
    with scratch_server(make) as third:
        fellow = Schema(third, schema.name)
        third.admin.sql(f"SET sql_log_bin = 0; CREATE DATABASE {schema.name}; USE {schema.name}; {TABLE}")
        assert "no fence" in explained(tmp_path, pair(fellow, replica))
        assert "none of the source's" in explained(tmp_path, pair(fellow, replica, fence="gtid"))
        # Unrelated servers often share an id, and the name of their log.
        third.admin.sql(f"SET GLOBAL server_id = {schema.server.port}")
        third.admin.sql("CREATE DATABASE own; DROP DATABASE own")
        assert "no fence" in explained(tmp_path, pair(fellow, replica))
        third.admin.sql(f"SET GLOBAL server_id = {third.port}")
        third.admin.sql("RESET MASTER" if make == "mariadb" else "RESET BINARY LOGS AND GTIDS")
        third.admin.sql(f"SET sql_log_bin = 0; DROP DATABASE {schema.name}")
        third.follow(schema.server)
        third.catch_up(schema.server)
        with third.paused():
            schema.sql("UPDATE t SET v = 'b' WHERE id = 1")
            replica.server.catch_up(schema.server)
            assert result(tmp_path, pair(fellow, replica, fence="gtid", max_lag="1s"))["state"] == "lagging"


def test_a_patterns_new_table_is_lag_while_it_is_on_its_way(schema, replica, tmp_path):
    replica.sql("STOP REPLICA SQL_THREAD")
    try:
        schema.sql("CREATE TABLE fresh (id int)")
        configured = pair(schema, replica, source_table=None, target_table=None, tables="fr*", max_lag="200ms")
        assert result(tmp_path, configured)["state"] == "lagging"
    finally:
        replica.sql("START REPLICA SQL_THREAD")
