"""`driftd init` on a terminal."""

import json
import signal

import pytest
import yaml

from tests.support.daemon import driftd
from tests.support.orders import create_orders, drift_of, sqlite_sql
from tests.support.terminal import terminal


def describe_source(screen, database, password):
    screen.answer("The source")
    screen.answer("Host", "127.0.0.1")
    screen.answer("Port", str(database.server.port))
    screen.answer("Database", database.name)
    screen.answer("User", "postgres")
    screen.answer("Password", password)


def run(file, env=None):
    done = driftd("run", "-c", file, "--format", "json", env=env)
    assert done.stdout, done.stderr
    return {result["comparison"]: result for result in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("in_file", [True, False])
def test_it_writes_a_file_that_works_and_shows_no_password(orders, tmp_path, in_file):
    password = orders.source.server.password
    odd = "CREATE TABLE \"a: b\" (note text, code text); INSERT INTO \"a: b\" VALUES ('x', 'k1'), ('x', 'k2')"
    orders.source.sql(odd)
    orders.change_copy(odd.replace('"a: b"', "renamed"))
    with terminal(tmp_path, "init") as screen:
        screen.answer("File to write")
        describe_source(screen, orders.source, "mistyped-secret")
        screen.answer("authentication failed")
        for question in ("Host [127.0.0.1]", "Port", "Database", "User [postgres]"):
            screen.answer(question)
        screen.answer("Password", password)
        screen.answer("Keep the password", "" if in_file else "n")
        screen.answer("The target", orders.copy.name)
        screen.answer("Tables to compare", "1, orders")
        screen.answer("The copy of public.a: b", "absent")
        screen.answer("does not exist", "renamed")
        screen.answer("The copy of public.orders [main.orders]")
        assert screen.finish() == 0
    file = tmp_path / "driftd.yaml"
    assert "gated (view)" in screen.screen
    assert all(secret not in screen.screen + file.read_text() for secret in (password, "mistyped-secret"))
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("*.password")] == [0o600] * in_file
    assert yaml.safe_load(file.read_text())["comparisons"][0]["primary_key"] == ["code"]
    results = run(file, {} if in_file else {"SOURCE_PASSWORD": password})
    assert {name: result["state"] for name, result in results.items()} == {"a: b": "in_sync", "orders": "in_sync"}


def test_a_url_without_its_password_is_asked_for_it(orders, tmp_path):
    password = orders.source.server.password
    with terminal(tmp_path, "init") as screen:
        screen.answer("File to write")
        screen.answer("The source", orders.source.url.replace(f":{password}", ""))
        screen.answer("Password", password)
        screen.answer("Keep the password")
        screen.answer("The target", orders.copy.name)
        screen.answer("Tables to compare", "orders")
        screen.answer("The copy of public.orders")
        assert screen.finish() == 0
    assert password not in screen.screen
    assert run(tmp_path / "driftd.yaml")["orders"]["in_sync"]


def test_a_file_is_replaced_only_when_that_is_asked_for(tmp_path):
    (tmp_path / "driftd.yaml").write_text("mine")
    (tmp_path / "other.yaml").write_text("old")
    (tmp_path / "a.csv").write_text("id,note\n1,x\n")
    sqlite_sql(tmp_path / "b.db", create_orders(rows=1))
    with terminal(tmp_path, "init") as screen:
        screen.answer("File to write")
        screen.answer("Replace it?")
        screen.answer("File to write", "other.yaml")
        screen.answer("Replace it?", "y")
        screen.answer("The source", "a.csv")
        screen.answer("The target", "sqlite")
        screen.answer("File", "b.db")
        screen.answer("The copy of a.csv", "1")
        assert screen.finish() == 0
    assert (tmp_path / "driftd.yaml").read_text() == "mine"
    with (tmp_path / "other.yaml").open("a") as file:
        file.write("defaults: {recheck: {rounds: 0}}\n")
    assert drift_of(run(tmp_path / "other.yaml")["a"]) == {1: "changed"}


def test_all_tables_become_a_pattern(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("a.db", "b.db"):
        sqlite_sql(tmp_path / name, create_orders("x") + create_orders("y"))
    with terminal(tmp_path, "init") as screen:
        for question, answer in (("File", ""), ("The source", "~/a.db"), ("The target", "b.db"), ("Tables", "all")):
            screen.answer(question, answer)
        assert screen.finish() == 0
    assert [name for name, result in run(tmp_path / "driftd.yaml").items() if result["in_sync"]] == [
        "all.main.x",
        "all.main.y",
    ]


@pytest.fixture(params=[signal.SIG_DFL, signal.SIG_IGN], ids=["heeded", "ignored"])
def inherited_interrupts(request):
    before = signal.signal(signal.SIGINT, request.param)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("inherited_interrupts")
@pytest.mark.parametrize(("key", "code"), [("\x03", -signal.SIGINT), ("\x04", 2)])
def test_giving_up_at_the_password_restores_the_echo_and_writes_nothing(tmp_path, key, code):
    with terminal(tmp_path, "init") as screen:
        for question in ("File to write", "The source", "Host", "Port", "Database", "User"):
            screen.answer(question, str(tmp_path) if question == "Host" else "")
        screen.answer("Password", end=key)
        assert screen.finish() == code
        assert screen.echoes
    assert list(tmp_path.iterdir()) == []
