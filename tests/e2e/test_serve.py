"""The daemon's schedule, logs, signals and reloads."""

import json
import signal
import socket

import pytest

from tests.support.daemon import driftd, serving, write_config
from tests.support.orders import ROWS, comparison, create_orders, drift_of
from tests.support.waiting import wait_until

OFTEN = {"schedule": "200ms"}
ONCE = {"schedule": "1d"}


def test_drift_is_found_and_cleared_with_one_log_line_for_each_run_and_change(orders, tmp_path):
    with serving(tmp_path, {**orders.config(comparison(**OFTEN)), "log": {"format": "json"}}) as daemon:
        daemon.wait_for_state("orders", "in_sync")
        orders.change_copy("DELETE FROM orders WHERE id = 7")
        assert drift_of(daemon.wait_for_state("orders", "drift")) == {7: "missing"}
        orders.change_copy("INSERT INTO orders VALUES (7, 'order 7')")
        daemon.wait_for_state("orders", "in_sync")
    lines = [json.loads(line) for line in daemon.log.splitlines()]
    changes = [line["to"] for line in lines if line["message"] == "state changed" and line["to"] != "pending"]
    assert changes == ["in_sync", "drift", "in_sync"]
    history = driftd("history", "-c", daemon.config_file, "--format", "json", "--limit", 9999, env=daemon.env).stdout
    assert sum(line["message"] == "run finished" for line in lines) == history.count('"rows_checked"')


def test_a_follow_up_confirms_drift_before_the_next_run(orders, tmp_path):
    orders.change_copy("DELETE FROM orders WHERE id = 7")
    with serving(tmp_path, orders.config(comparison(recheck={"delay": "1s", "rounds": 2}, **ONCE))) as daemon:
        daemon.wait_for_state("orders", "drift")
        assert [run["state"] for run in daemon.runs("orders")] in (["drift", "pending"], ["drift"])


def test_a_cron_comparison_waits_for_its_time_or_a_request(orders, tmp_path):
    with serving(tmp_path, orders.config(comparison(schedule="0 0 29 2 *"), comparison("other", **OFTEN))) as daemon:
        daemon.wait_for_runs("other", 2)
        assert daemon.status("orders")["state"] == "unknown"
        daemon.post("orders", "run")
        assert daemon.wait_for_state("orders", "in_sync")["rows_checked"] == ROWS


def test_a_pause_cancels_the_query_and_outlasts_a_restart(orders, tmp_path):
    config = orders.config(comparison(source_table="gated", **ONCE), comparison("other", **OFTEN))
    with serving(tmp_path, config) as daemon:
        orders.wait_at_gate()
        daemon.post("orders", "pause?for=1h")
        orders.wait_for_cancel()
        orders.open_gate()
        assert daemon.stop() == 0
        daemon.start()
        daemon.wait_for_runs("other", 3)
        assert (daemon.metric("driftd_paused", comparison="orders"), daemon.runs("orders")) == (1, [])
        daemon.post("orders", "resume")
        daemon.wait_for_state("orders", "in_sync")


def test_a_pause_ends_by_itself(orders, tmp_path):
    with serving(tmp_path, orders.config(comparison(**OFTEN))) as daemon:
        daemon.post("orders", "pause?for=1s")
        daemon.wait_for_runs("orders", 2)
        assert daemon.metric("driftd_paused") == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_cancels_queries_and_publishes_nothing_for_them(orders, tmp_path, how):
    orders.open_gate()
    with serving(tmp_path, orders.config(comparison(source_table="gated", **OFTEN))) as daemon:
        daemon.wait_for_state("orders", "in_sync")
        orders.close_gate()
        orders.wait_at_gate()
        assert daemon.stop(how) == 0
        assert daemon.log.endswith("stopped\n")  # Not the forced exit at the deadline.
        orders.wait_for_cancel()
        daemon.start()
        assert daemon.status("orders")["state"] == "in_sync"
        assert {run["state"] for run in daemon.runs("orders")} == {"in_sync"}


def test_a_reload_adds_and_removes_and_leaves_the_rest_alone(orders, tmp_path):
    kept, running = comparison("kept", **ONCE), comparison("running", source_table="gated", source="twin", **ONCE)
    with serving(tmp_path, orders.config(kept, running, comparison("removed", **OFTEN))) as daemon:
        before = daemon.wait_for_state("kept", "in_sync")
        backends = orders.wait_at_gate()
        assert daemon.reload(orders.config(kept, running, comparison("added", **OFTEN)))
        daemon.wait_for_runs("added", 3)
        assert daemon.status("kept") == before
        assert 'comparison="removed"' not in daemon.request("/metrics")[1]
        wait_until(lambda: backends <= orders.at_gate(), "the same query to be running still")
        orders.open_gate()
        daemon.wait_for_state("running", "in_sync")


def test_a_reload_cancels_checks_that_it_changes_or_removes(orders, tmp_path):
    stuck = [comparison(name, source_table="gated", **ONCE) for name in ("changed", "removed")]
    with serving(tmp_path, orders.config(*stuck, max_connections=16)) as daemon:
        wait_until(lambda: len(orders.at_gate()) >= 2, "both queries")
        assert daemon.reload(orders.config(comparison("changed", **ONCE), max_connections=16))
        daemon.wait_for_state("changed", "in_sync")
        orders.wait_for_cancel()
        assert [run["state"] for run in daemon.runs("changed")] == ["in_sync"]


def test_a_verdict_outlives_new_tuning_but_not_a_new_table(orders, tmp_path):
    orders.change_copy(create_orders("short", ROWS - 1))
    with serving(tmp_path, orders.config(comparison(**ONCE))) as daemon:
        daemon.wait_for_state("orders", "in_sync")
        assert daemon.reload(orders.config(comparison(schedule="0 0 29 2 *", leaf_size=10), max_connections=2))
        assert daemon.status("orders")["state"] == "in_sync"
        assert daemon.reload(orders.config(comparison(schedule="0 0 29 2 *", target_table="short")))
        assert daemon.status("orders")["state"] == "unknown"
        assert daemon.stop() == 0
        daemon.start()
        assert daemon.status("orders")["state"] == "unknown"


def test_a_bad_reload_keeps_the_old_configuration(orders, tmp_path):
    good = orders.config(comparison(**OFTEN))
    with serving(tmp_path, good) as daemon:
        assert daemon.metric("driftd_config_last_reload_successful") == 1
        unreadable_token = {**orders.config(comparison("new")), "server": {"token_file": str(tmp_path / "absent")}}
        for bad in [orders.config(comparison("new", shedule="1s")), unreadable_token]:
            assert not daemon.reload(bad)
            assert daemon.samples("driftd_config_last_reload_successful") == [0]
            daemon.wait_for_runs("orders", 2)
            assert daemon.request("/api/v1/comparisons/new")[0] == 404
        assert "shedule" in daemon.log
        assert daemon.reload(good)
        assert daemon.metric("driftd_config_last_reload_successful") == 1


def test_a_reload_names_the_settings_that_need_a_restart(orders, tmp_path):
    with serving(tmp_path, orders.config()) as daemon:
        assert daemon.reload({**orders.config(), "server": {"listen": "127.0.0.1:1"}, "history": {"retention": "1d"}})
        assert "server.listen needs a restart" in daemon.log
        assert "history needs a restart" in daemon.log
        assert daemon.request("/readyz")[0] == 200


def test_a_port_in_use_is_an_error(orders, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        config = write_config(tmp_path, {**orders.config(), "server": {"listen": address}})
        done = driftd("serve", "-c", config, env={"STATE_DIRECTORY": str(tmp_path)})
    assert done.returncode == 2
    assert "in use" in done.stderr


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_of_readiness_progress_reloads_and_the_end(orders, tmp_path, abstract):
    path = str(tmp_path / "n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + path if abstract else path)
        systemd.settimeout(60)

        def news():
            return next(message for message in iter(lambda: systemd.recv(256), None) if message != b"WATCHDOG=1")

        env = {"NOTIFY_SOCKET": "@" + path if abstract else path, "WATCHDOG_USEC": "3000000"}
        with serving(tmp_path, orders.config(), env) as daemon:
            assert [systemd.recv(256) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            daemon.process.send_signal(signal.SIGHUP)
            assert news().startswith(b"RELOADING=1\nMONOTONIC_USEC=")
            assert news() == b"READY=1"
            assert daemon.stop() == 0
            assert news() == b"STOPPING=1"
