"""The command line: arguments, reports, exit codes and the demo."""

import json
import os
import pty
import re
import subprocess
from datetime import datetime

import pytest

from tests.support.daemon import driftd, run_json, serving, write_config
from tests.support.orders import ROWS, comparison, create_orders, drift_of
from tests.support.paths import DRIFTD


def test_help_and_version():
    assert re.fullmatch(r"driftd \d+\.\d+\.\d+\n", driftd("--version").stdout)
    for command in ["run", "serve", "check", "history", "init", "demo"]:
        assert command in driftd("--help").stdout
        assert driftd(command, "--help").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "SUBCOMMAND"),
        (["rnu"], "rnu"),
        (["run"], "--config"),
        (["run", "-c", "absent.yaml"], "absent.yaml"),
        (["serve", "-c", "absent.yaml"], "absent.yaml"),
        (["run", "-c", "x", "--format", "xml"], "xml"),
        (["history", "-c", "x", "--limit", "-1"], "--limit"),
    ],
)
def test_a_usage_error_exits_3(arguments, named):
    done = driftd(*arguments)
    assert (done.returncode, done.stdout) == (3, "")
    assert named in done.stderr


def test_the_starter_runs_unedited(database, tmp_path):
    table = (
        "CREATE TABLE orders (id int PRIMARY KEY, updated_at timestamp); INSERT INTO orders VALUES (1, '2020-01-01')"
    )
    database.sql(table)
    subprocess.run(["duckdb", tmp_path / "warehouse.duckdb", table], check=True)
    (tmp_path / "driftd.yaml").write_text(driftd("init").stdout)
    command = [DRIFTD, "run", "-c", "driftd.yaml"]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "PG_DSN": database.dsn}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"orders: IN SYNC\n")


def test_drift_exits_1_and_names_its_keys(orders, tmp_path):
    orders.change_copy("DELETE FROM orders WHERE id = 7; UPDATE orders SET note = '' WHERE id = 9")
    done = driftd("run", "-c", write_config(tmp_path, orders.config()))
    assert done.returncode == 1
    assert re.search(r"orders: DRIFT\n.*2 rows: 1 missing, 1 changed\n", done.stdout)
    assert re.search(r"Keys\n +missing +7\n +changed +9  in note\n", done.stdout)
    code, [result] = run_json(tmp_path, orders.config())
    assert (code, result["rows_checked"], drift_of(result)) == (1, ROWS, {7: "missing", 9: "changed"})


def test_only_selects_comparisons_and_refuses_unknown_names(orders, tmp_path):
    config = orders.config(comparison("a"), comparison("broken", source_table="absent"), comparison("c"))
    code, results = run_json(tmp_path, config, "--only", "c", "--only", "a")
    assert (code, [result["comparison"] for result in results]) == (0, ["a", "c"])
    done = driftd("run", "-c", write_config(tmp_path, config), "--only", "a", "--only", "typo")
    assert (done.returncode, done.stdout) == (3, "")
    assert "typo" in done.stderr


def test_a_recheck_holds_no_worker_and_results_keep_their_order(orders, tmp_path):
    orders.change_copy(create_orders("short", ROWS - 1))
    waits = comparison("waits", target_table="short", recheck={"delay": "3s", "rounds": 1})
    code, [first, second] = run_json(tmp_path, {**orders.config(waits, comparison("quick")), "workers": 1})
    assert (code, first["comparison"], second["comparison"]) == (1, "waits", "quick")
    assert first["duration_seconds"] >= 3
    began = [datetime.fromisoformat(result["started_at"]).timestamp() for result in (first, second)]
    assert began[1] < began[0] + first["duration_seconds"] - 1


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_failed_write_is_not_success(orders, tmp_path, redirection):
    for arguments in [["init"], ["--version"], ["run", "-c", write_config(tmp_path, orders.config())]]:
        done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", DRIFTD, *arguments], capture_output=True)
        assert done.returncode == 2
        assert b"cannot write to standard output" in done.stderr


def test_a_terminal_gets_a_progress_bar_and_standard_output_stays_clean(orders, tmp_path):
    config = write_config(tmp_path, orders.config(comparison(source_table="gated")))
    screen, terminal = pty.openpty()
    command = [DRIFTD, "run", "-c", config, "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as run:
        os.close(terminal)
        shown = os.read(screen, 4096)
        orders.open_gate()
        output = run.communicate(timeout=60)[0]
    os.close(screen)
    assert re.search(rb"\[[#-]+\] 0/1", shown)
    assert json.loads(output)["in_sync"]


def test_check_shows_plans_without_scanning_and_reports_each_failure(orders, tmp_path):
    config = orders.config(comparison("broken", target_table="absent"), comparison(source_table="gated"))
    done = driftd("check", "-c", write_config(tmp_path, config))
    assert done.returncode == 2
    assert re.search(r"broken: ERROR\n.*absent.*\norders: OK\n +key +id\n", done.stdout)
    assert re.search(r"note +text +TEXT", done.stdout, re.IGNORECASE)


def test_run_writes_metrics_and_history_when_asked(orders, tmp_path):
    orders.change_copy("DELETE FROM orders WHERE id = 7")
    config = {**orders.config(), "history": {"path": str(tmp_path / "history.db")}}
    assert run_json(tmp_path, config, "--metrics-file", tmp_path / "driftd.prom")[0] == 1
    assert 'driftd_drift_rows{comparison="orders",kind="missing"} 1' in (tmp_path / "driftd.prom").read_text()
    assert "drift" in driftd("history", "-c", write_config(tmp_path, config)).stdout
    assert run_json(tmp_path, config, "--metrics-file", tmp_path / "absent" / "driftd.prom")[0] >= 2


def test_the_demo_finds_what_it_planted_and_leaves_nothing(tmp_path):
    done = driftd("demo", env={"TMPDIR": str(tmp_path)})
    assert (done.returncode, done.stderr) == (0, "")
    assert re.findall(r"^orders: (.*)", done.stdout, re.MULTILINE) == ["IN SYNC", "DRIFT"]
    assert "176 rows: 40 missing, 136 changed" in done.stdout
    for cause in ["scaled +total_cents +125", "gap +(id +)?40", "truncated +customer +10", "other +total_cents +1"]:
        assert re.search(f"^    {cause} ", done.stdout, re.MULTILINE), done.stdout
    assert "changed     777\n      - total_cents: 9249\n      + total_cents: 9250\n" in done.stdout
    assert re.search(r"in flight +1 row", done.stdout)
    assert not list(tmp_path.iterdir())


def test_the_live_demo_drifts_and_recovers(tmp_path):
    with serving(tmp_path, {}, {"TMPDIR": str(tmp_path)}, ["demo", "--serve", "--port", "0"]) as daemon:
        daemon.wait_for_state("orders", "in_sync")
        planted = int(daemon.wait_for_log(r"changing order (\d+)")[1])
        assert drift_of(daemon.wait_for_state("orders", "drift")) == {planted: "changed"}
        causes = {cause["kind"] for cause in daemon.wait_for_state("customers", "drift")["causes"]}
        assert causes == {"time_shift", "truncated", "null_filled", "gap"}
        assert daemon.wait_for_state("products", "in_sync")["drift_tolerated"] == 13
        daemon.wait_for_state("orders", "in_sync")
    assert not list(tmp_path.glob("driftd-demo-*"))
