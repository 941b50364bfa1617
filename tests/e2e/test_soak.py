"""Tables under constant writes, with no watermark: no false drift, and planted drift is found, kept and cleared."""

import os
import random
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.support.daemon import serving
from tests.support.replication import replicated
from tests.support.tools import run_tool
from tests.support.waiting import wait_until

pytestmark = pytest.mark.soak

SECONDS = float(os.environ.get("DRIFTD_SOAK_SECONDS", "0"))
# pgbench never writes these keys.
PLANTED = [("extra", -3), ("missing", -2), ("changed", -1)]


def cycles():
    """At least one."""
    deadline = time.monotonic() + SECONDS
    yield
    while time.monotonic() < deadline:
        yield


def drift(result):
    return [(found["kind"], *found["key"]) for found in result["drift_keys"]]


def assert_found_kept_and_cleared(daemon, name, plant, repair):
    plant()
    wait_until(lambda: drift(daemon.status(name)) == PLANTED, "the planted drift")
    daemon.wait_for_runs(name, 2)
    assert drift(daemon.status(name)) == PLANTED
    repair()
    daemon.wait_for_state(name, "in_sync")


@contextmanager
def auditing(daemon, planted_in):
    """Reads every status all the while, and fails on an error or on any drift that was not planted."""
    done = threading.Event()

    def audit():
        while not done.wait(0.05):
            for result in daemon.get("/api/v1/comparisons"):
                assert result["state"] != "error", result
                assert set(drift(result)) <= set(PLANTED if result["comparison"] == planted_in else []), result
                assert result["drift_total"] == len(result["drift_keys"]), result

    with ThreadPoolExecutor() as pool:
        auditor = pool.submit(audit)
        try:
            yield
        finally:
            done.set()
            auditor.result()
    print(f"{daemon.metric('driftd_runs_total'):.0f} runs, no false drift")


@contextmanager
def pgbench(dsn):
    command = ["pgbench", "--no-vacuum", "--client=2", "--rate=300", f"--time={int(SECONDS) + 600}", dsn]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as writer:
        try:
            yield
            assert writer.poll() is None
        finally:
            writer.terminate()


def test_a_standby_and_a_subscriber_under_pgbench(tmp_path):
    tables = ["pgbench_accounts", "pgbench_tellers", "pgbench_branches"]
    accounts = "subscriber.pgbench_accounts"
    with replicated() as servers:
        run_tool("pgbench", "--initialize", "--quiet", servers.primary.dsn)
        run_tool("pgbench", "--initialize", "--init-steps=dtp", servers.subscriber.dsn)
        servers.primary.sql("INSERT INTO pgbench_accounts VALUES (-1, 1, 0), (-2, 1, 0)")
        servers.subscribe(*tables)
        servers.await_standby()
        config = servers.config(*[(copy, table) for copy in ("standby", "subscriber") for table in tables])
        config["defaults"] = {"schedule": "2s", "max_lag": "4s"}
        # Sweeps this frequent would soon spend the default budget, and on a slow machine outlast the test's patience.
        for connection in config["connections"].values():
            connection["max_duty"] = 1
        with pgbench(servers.primary.dsn), serving(tmp_path, config) as daemon, auditing(daemon, accounts):
            for _ in cycles():
                with servers.paused("standby"), servers.paused("subscriber"):
                    for comparison in config["comparisons"]:
                        daemon.wait_for_state(comparison["name"], "lagging")
                for comparison in config["comparisons"]:
                    daemon.wait_for_state(comparison["name"], "in_sync")
                assert_found_kept_and_cleared(
                    daemon,
                    accounts,
                    lambda: servers.subscriber.sql(
                        "UPDATE pgbench_accounts SET abalance = 1 WHERE aid = -1;"
                        "UPDATE pgbench_accounts SET aid = -3 WHERE aid = -2"
                    ),
                    lambda: servers.subscriber.sql(
                        "UPDATE pgbench_accounts SET abalance = 0 WHERE aid = -1;"
                        "UPDATE pgbench_accounts SET aid = -2 WHERE aid = -3"
                    ),
                )


class SlowPipeline:
    """Writes to PostgreSQL, and applies each change and heartbeat to SQLite in order, up to a second later."""

    SCHEMA = "CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE beat (id int PRIMARY KEY, n bigint);"

    def __init__(self, source, path):
        self.source, self.path = source, path
        self.paused = False
        self.done = threading.Event()
        setup = f"{self.SCHEMA} INSERT INTO t VALUES (-1, 0), (-2, 0); INSERT INTO beat VALUES (1, 0)"
        source.sql(setup)
        self.on_copy(setup)

    def on_copy(self, statements):
        with closing(sqlite3.connect(self.path, timeout=60)) as copy:
            copy.executescript(f"PRAGMA synchronous = off; BEGIN; {statements}; COMMIT")

    def run(self):
        chance = random.Random(1)
        backlog = []
        with self.source.connect() as connection:
            while not self.done.wait(0.01):
                key = chance.choice([0, 1, chance.randrange(200)])
                change = chance.choice(
                    [
                        f"INSERT INTO t VALUES ({key}, 0) ON CONFLICT (id) DO UPDATE SET v = 1 - t.v",
                        f"UPDATE t SET v = v + 2 WHERE id = {key}",
                        f"DELETE FROM t WHERE id = {key}",
                        "UPDATE beat SET n = n + 1",
                    ]
                )
                connection.execute(change)
                backlog.append((time.monotonic() + chance.random(), change))
                due = []
                while backlog and backlog[0][0] < time.monotonic() and not self.paused:
                    due.append(backlog.pop(0)[1])
                if due:
                    self.on_copy("; ".join(due))


def test_a_slow_pipeline_to_sqlite_with_a_heartbeat(database, tmp_path):
    pipeline = SlowPipeline(database, tmp_path / "copy.db")
    fence = {"kind": "heartbeat", "table": "beat", "column": "n", "ordered": True}
    config = {
        "connections": {
            "source": {"driver": "postgres", "dsn": database.dsn},
            "target": {"driver": "sqlite", "path": str(pipeline.path)},
        },
        "defaults": {"schedule": "1s", "max_lag": "4s"},
        "comparisons": [{"name": "t", "source_table": "t", "target_table": "t", "fence": fence}],
    }
    with ThreadPoolExecutor() as pool:
        running = pool.submit(pipeline.run)
        try:
            with serving(tmp_path, config) as daemon, auditing(daemon, "t"):
                for _ in cycles():
                    pipeline.paused = True
                    daemon.wait_for_state("t", "lagging")
                    pipeline.paused = False
                    daemon.wait_for_state("t", "in_sync")
                    assert_found_kept_and_cleared(
                        daemon,
                        "t",
                        lambda: pipeline.on_copy(
                            "UPDATE t SET v = 1 WHERE id = -1; UPDATE t SET id = -3 WHERE id = -2"
                        ),
                        lambda: pipeline.on_copy(
                            "UPDATE t SET v = 0 WHERE id = -1; UPDATE t SET id = -2 WHERE id = -3"
                        ),
                    )
        finally:
            pipeline.done.set()
            running.result()
