"""Databases that fail under the daemon: no wrong verdict, and no harm to other comparisons."""

import secrets
import signal
from datetime import UTC, datetime

import pytest

from tests.support.daemon import serving
from tests.support.faulty_link import faulty_link
from tests.support.orders import Orders, comparison, drift_of, orders_for_a_long_sweep
from tests.support.waiting import wait_until

OFTEN = {"schedule": "200ms"}


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_in_mid_check_is_retried(own_postgres, tmp_path, mode):
    orders = Orders(own_postgres.admin, tmp_path)
    orders.source.sql("CHECKPOINT")
    orders.change_copy("DELETE FROM orders WHERE id = 7")
    with serving(tmp_path, orders.config(comparison(source_table="gated", schedule="1d", retries=10))) as daemon:
        orders.wait_at_gate()
        own_postgres.restart(mode)
        orders.open_gate()
        assert drift_of(daemon.wait_for_state("orders", "drift")) == {7: "missing"}
        assert "retrying" in daemon.log
        assert {run["state"] for run in daemon.runs("orders")} <= {"pending", "drift"}


def test_an_outage_is_an_error_that_keeps_known_drift(own_postgres, tmp_path):
    orders = Orders(own_postgres.admin, tmp_path)
    orders.change_copy("DELETE FROM orders WHERE id = 7")
    own_postgres.stop()
    with serving(tmp_path, orders.config(comparison(retries=1, **OFTEN))) as daemon:
        assert "refused" in daemon.wait_for_state("orders", "error")["error"]
        assert daemon.samples("driftd_connection_up", connection="source") == [0]
        assert (daemon.request("/readyz")[0], daemon.request("/health")[0]) == (200, 503)
        own_postgres.start()
        daemon.wait_for_state("orders", "drift")
        own_postgres.stop()
        assert drift_of(daemon.wait_for_state("orders", "error")) == {7: "missing"}
        assert daemon.metric("driftd_drift_alerting") == 1
    assert own_postgres.password not in daemon.log


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_silent_server_affects_only_its_own_comparisons(orders, tmp_path, from_the_start):
    hung = [comparison(f"hung{i}", **OFTEN) for i in range(6)]
    with faulty_link(orders.source.server.port) as link:
        link.silent = from_the_start
        config = orders.config(*hung, comparison("well", source="twin", **OFTEN), port=link.port)
        config["connections"]["source"]["timeouts"] = {"connect": "10m"}
        with serving(tmp_path, {**config, "workers": 2}) as daemon:
            if not from_the_start:
                daemon.wait_for_state("hung5", "in_sync")
                link.silent = True
            daemon.wait_for_runs("well", 10)
            assert daemon.request("/healthz")[0] == 200
            assert daemon.stop() == 0
            assert daemon.log.endswith("stopped\n")  # Not the forced exit at the deadline.


def test_a_server_that_stops_answering_times_out_and_comes_back(orders, tmp_path):
    with faulty_link(orders.source.server.port) as link:
        timeouts = {"connect": "2s", "query": "2s"}
        config = orders.config(comparison(retries=0, **OFTEN), port=link.port, timeouts=timeouts)
        with serving(tmp_path, config) as daemon:
            daemon.wait_for_state("orders", "in_sync")
            link.silent = True
            daemon.wait_for_state("orders", "error")
            link.silent = False
            daemon.wait_for_state("orders", "in_sync")
            assert {run["state"] for run in daemon.runs("orders")} == {"in_sync", "error"}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_sweep_resumes_after_a_restart(database, tmp_path, how):
    rows = 200_000
    orders = orders_for_a_long_sweep(database, tmp_path, rows)
    with faulty_link(database.server.port) as link:
        link.slow_marker = b"ctid"  # In the query of each step.
        config = orders.config(comparison(schedule="1d"), port=link.port, max_duty=1)
        with serving(tmp_path, {**config, "log": {"level": "debug"}}) as daemon:
            daemon.wait_for_log("progress saved|run finished")
            assert daemon.runs("orders") == []  # Asking also flushes the history.
            daemon.stop(how)
            stopped_at = datetime.now(UTC)
            link.slow_marker = None
            daemon.start()
            result = daemon.wait_for_state("orders", "drift")
    assert (result["rows_checked"], drift_of(result)) == (rows, {1: "missing", rows: "missing"})
    assert datetime.fromisoformat(result["verified_through"]) < stopped_at


def test_comparisons_share_the_connection_limit(orders, tmp_path):
    role = f"limited_{secrets.token_hex(4)}"
    orders.source.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'x' CONNECTION LIMIT 2; GRANT SELECT ON orders TO {role}")
    many = [comparison(f"c{i}", retries=0, **OFTEN) for i in range(12)]
    config = orders.config(*many, user=role, password="x", max_connections=2, max_duty=1)
    with serving(tmp_path, {**config, "workers": 8}) as daemon:
        wait_until(lambda: len(daemon.samples("driftd_runs_total", result="in_sync")) == len(many), "every first run")
        daemon.wait_for_runs("c11", 3)
        assert daemon.metric("driftd_runs_total", result="error") == 0


@pytest.mark.parametrize("key", ["password_file", "dsn_file"])
def test_a_secret_file_is_read_again_on_reconnect(orders, tmp_path, key):
    role = f"rotated_{secrets.token_hex(4)}"
    orders.source.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'first-secret'; GRANT SELECT ON orders TO {role}")
    dsn = f"host=127.0.0.1 port={orders.source.server.port} dbname={orders.source.name} user={role}"
    prefix, keys = ("", {"dsn": dsn}) if key == "password_file" else (f"{dsn} password=", {"dsn": None})
    secret = tmp_path / "secret"
    secret.write_text(f"{prefix}first-secret\n")
    with serving(tmp_path, orders.config(comparison(**OFTEN), **keys, **{key: str(secret)})) as daemon:
        daemon.wait_for_state("orders", "in_sync")
        orders.source.sql(f"ALTER ROLE {role} PASSWORD 'second-secret'")
        orders.source.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", [role])
        assert "authentication" in daemon.wait_for_state("orders", "error")["error"]
        secret.write_text(f"{prefix}second-secret\n")
        daemon.wait_for_state("orders", "in_sync")
        shown = daemon.log + daemon.request("/metrics")[1] + str(daemon.runs("orders"))
    assert "-secret" not in shown
