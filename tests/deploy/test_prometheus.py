"""The compose file's databases and configuration, with a real Prometheus in place of its container."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml

from tests.support.daemon import serving
from tests.support.paths import ROOT
from tests.support.postgres import scratch_server
from tests.support.prometheus import scraping
from tests.support.tools import run_tool

DEPLOY = ROOT / "deploy"
PASSWORD = "trial 'password'"
VARIABLES = {"$instance": ".*", "$comparison": ".*", "$__rate_interval": "1m"}


def trial_config(standby):
    """Quicker than the shipped file, and with fenced, failing and gated comparisons so that every panel has data."""
    config = yaml.safe_load((DEPLOY / "compose/driftd.yaml").read_text())
    config["server"]["listen"] = "127.0.0.1:0"
    source = config["connections"]["source"]
    config["connections"] |= {"standby": {**source, "port": standby.port}, "refused": {**source, "password": "wrong"}}
    orders = {**config["comparisons"][0], "full_sweep": "1s"}
    config["comparisons"] = [orders, *({**orders, "name": name, "target": name} for name in ("standby", "refused"))]
    doubled = "SELECT id, customer, amount * 2 AS amount, 1 AS loaded FROM orders WHERE id < 50"
    gated = {"name": "gated", "source_query": "SELECT * FROM orders WHERE id < 50", "target_query": doubled}
    gated |= {"primary_key": ["id"], "expected_changes": ["amount"], "recheck": {"delay": 0}, "statistics": True}
    config["comparisons"].append({**gated, "checks": [{"kind": "row_count", "min": 1}]})
    return config


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with ExitStack() as running:
        postgres = running.enter_context(scratch_server())
        seed = ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", DEPLOY / "compose/seed.sql", postgres.admin.dsn]
        run_tool(*seed, env={"POSTGRES_PASSWORD": PASSWORD})
        config = trial_config(running.enter_context(postgres.standby()))
        env = {"PGHOST": "127.0.0.1", "PGPORT": str(postgres.port), "DRIFTD_PASSWORD": PASSWORD}
        daemon = running.enter_context(serving(folder, config, env))
        prometheus = running.enter_context(scraping(daemon.url.removeprefix("http://"), folder / "prometheus"))
        prometheus.wait_for('driftd_comparison_state{comparison="orders", state="in_sync"} == 1')
        yield SimpleNamespace(warehouse=postgres.database("warehouse"), daemon=daemon, prometheus=prometheus)


def test_planted_drift_fires_the_alert_and_a_repair_resolves_it(stack):
    alert = 'ALERTS{alertname="DriftdDrift", alertstate="firing"}'
    assert stack.prometheus.query(alert) == []

    stack.warehouse.sql("UPDATE orders SET amount = amount + 1 WHERE id = 42")
    assert [series["metric"]["comparison"] for series in stack.prometheus.wait_for(alert)] == ["orders"]
    assert stack.prometheus.query('driftd_drift_rows{comparison="orders", kind="changed"} == 1')

    stack.warehouse.sql("UPDATE orders SET amount = amount - 1 WHERE id = 42")
    assert stack.prometheus.wait_for(f"absent({alert})")


def test_a_failing_comparison_starts_its_alert(stack):
    pending = stack.prometheus.wait_for('ALERTS{alertname="DriftdCheckFailing"}')
    assert [series["metric"]["comparison"] for series in pending] == ["refused"]


@pytest.mark.debian
def test_promtool_finds_no_fault_in_the_metrics(stack):
    status, page = stack.daemon.request("/metrics")
    assert status == 200
    assert run_tool("promtool", "check", "metrics", stdin=page) == ("", "")


def test_every_metric_in_the_alert_rules_exists(stack):
    names = set(re.findall(r"driftd_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    assert {name for name in names if not stack.prometheus.wait_for(name)} == set()


def test_every_query_of_the_dashboard_returns_data(stack):
    text = (DEPLOY / "grafana/dashboards/driftd.json").read_text()
    for variable, value in VARIABLES.items():
        text = text.replace(variable, value)
    dashboard = json.loads(text)

    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    assert queries
    for query in queries:
        assert all(series["value"][1] != "NaN" for series in stack.prometheus.wait_for(query)), query
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            assert label in stack.prometheus.wait_for(selector)[0]["metric"]
