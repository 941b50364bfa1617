"""One comparison of tables named `t`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.support.daemon import Config, driftd, run_json, write_config

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text)"


def numbers(count: int) -> str:
    """A derived table of the integers `i` from 0."""
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    places = range(len(str(count - 1)))
    total = " + ".join(f"p{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"({digits}) p{place}" for place in places)
    return f"(SELECT {total} AS i FROM {tables} WHERE {total} < {count}) numbers"


def config(source: Config, target: Config, **keys: object) -> Config:
    comparison = {"name": "t", "source_table": "t", "target_table": "t", "recheck": {"delay": 0, "rounds": 1}, **keys}
    return {"connections": {"source": source, "target": target}, "comparisons": [comparison]}


def result(folder: Path, configured: Config) -> dict[str, Any]:
    return run_json(folder, configured)[1][0]


def drift(found: Mapping[str, Any]) -> set[tuple[Any, ...]]:
    assert found["state"] != "error", found["error"]
    return {(entry["kind"], *entry["key"]) for entry in found["drift_keys"]}


def explained(folder: Path, configured: Config, env: Mapping[str, str] | None = None) -> str:
    """All that `driftd check` says."""
    done = driftd("check", "-c", write_config(folder, configured), env=env)
    return done.stdout + done.stderr
