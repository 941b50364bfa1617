"""The daemon under many small comparisons, and then idle: `python -m tests.bench.daemon`.

Each comparison has its own pair of tables, in two databases of one scratch PostgreSQL. Exits 1 when a target is missed.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from tests.support.daemon import Daemon, serving
from tests.support.postgres import Database, scratch_server

MAX_CONNECTIONS = 4
SAMPLE_SECONDS = 2
IDLE_SECONDS = 15
BUSIEST_DATABASE = """SELECT coalesce(max(n), 0) FROM (SELECT count(*) AS n FROM pg_stat_activity
                      WHERE backend_type = 'client backend' AND datname <> 'postgres' GROUP BY datname) AS each"""


@dataclass(frozen=True)
class Sample:
    resident_mb: float
    scrape_ms: float
    connections: int


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: float | None = None  # The value must stay below it.

    @property
    def met(self) -> bool:
        return self.limit is None or self.value < self.limit

    def __str__(self) -> str:
        target = "" if self.limit is None else f"  target < {self.limit:g}: {'met' if self.met else 'MISSED'}"
        return f"{self.name:<52}{self.value:>10.1f}{target}"


def create_tables(database: Database, count: int, rows: int) -> None:
    with database.connect() as connection:
        for i in range(count):
            connection.execute(
                f"""CREATE TABLE t{i} (id int PRIMARY KEY, total numeric, note text);
                    INSERT INTO t{i} SELECT n, n * 1.25, 'row ' || n FROM generate_series(1, {rows}) AS n""".encode()
            )
        connection.execute("VACUUM ANALYZE")


def configuration(sides: dict[str, Database], options: argparse.Namespace, schedule: str) -> dict[str, Any]:
    limits = {"max_connections": MAX_CONNECTIONS} | ({"max_duty": options.max_duty} if options.max_duty else {})
    tables = [f"t{i}" for i in range(options.comparisons)]
    return {
        "connections": {name: {"driver": "postgres", "dsn": side.dsn, **limits} for name, side in sides.items()},
        "log": {"format": "json"},
        "defaults": {"schedule": schedule},
        "comparisons": [{"name": table, "source_table": table, "target_table": table} for table in tables],
    }


def memory_mb(daemon: Daemon, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[0]) / 1024


def cpu_seconds(daemon: Daemon) -> float:
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def take_sample(daemon: Daemon, admin: Database) -> Sample:
    began = time.perf_counter()
    status, _ = daemon.request("/metrics")
    took = time.perf_counter() - began
    if status != 200:
        raise RuntimeError(f"/metrics answered {status}")
    return Sample(memory_mb(daemon, "VmRSS"), 1000 * took, admin.value(BUSIEST_DATABASE))


def run_figures(log: str, began: float, ended: float, options: argparse.Namespace) -> list[Figure]:
    """A comparison is overdue when it goes two periods without a finished run, which means that it missed one."""
    runs = [line for line in map(json.loads, log.splitlines()) if line["message"] == "run finished"]
    finishes: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        finishes[run["comparison"]].append(datetime.fromisoformat(run["time"]).timestamp())
    gaps = [max(b - a for a, b in pairwise([began, *finishes[f"t{i}"], ended])) for i in range(options.comparisons)]
    return [
        Figure("runs a second", len(runs) / (ended - began)),
        Figure("runs not in sync", sum(run["state"] != "in_sync" for run in runs), 1),
        Figure("comparisons that were ever overdue", sum(gap >= 2 * options.period for gap in gaps), 1),
        Figure("longest time between a comparison's runs (s)", max(gaps)),
    ]


def measure_load(daemon: Daemon, admin: Database, options: argparse.Namespace) -> list[Figure]:
    began, cpu = time.time(), cpu_seconds(daemon)
    samples = []
    while time.time() < began + options.seconds:
        time.sleep(SAMPLE_SECONDS)
        samples.append(take_sample(daemon, admin))
    log, ended = daemon.log.rpartition("\n")[0], time.time()
    quarter = max(1, len(samples) // 4)
    early, late = ([s.resident_mb for s in part] for part in (samples[quarter : 2 * quarter], samples[-quarter:]))
    return [
        *run_figures(log, began, ended, options),
        Figure("daemon CPU under load (% of a core)", 100 * (cpu_seconds(daemon) - cpu) / (ended - began)),
        Figure("peak memory (MB)", memory_mb(daemon, "VmHWM"), 150),
        Figure("memory growth, second quarter to last (MB)", statistics.median(late) - statistics.median(early), 5),
        Figure("most connections to one database", max(s.connections for s in samples), MAX_CONNECTIONS + 1),
        Figure("median scrape (ms)", statistics.median(s.scrape_ms for s in samples)),
        Figure("slowest scrape (ms)", max(s.scrape_ms for s in samples), 100),
    ]


def measure_idle(daemon: Daemon) -> Figure:
    time.sleep(SAMPLE_SECONDS)
    cpu = cpu_seconds(daemon)
    time.sleep(IDLE_SECONDS)
    return Figure("idle CPU (% of a core)", 100 * (cpu_seconds(daemon) - cpu) / IDLE_SECONDS, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--seconds", type=int, default=600, help="how long the load lasts")
    parser.add_argument("--comparisons", type=int, default=1000, help="how many")
    parser.add_argument("--period", type=int, default=10, help="seconds between a comparison's runs")
    parser.add_argument("--rows", type=int, default=100, help="in each table")
    parser.add_argument("--max-duty", type=float, help="each connection's load budget, if not the default")
    options = parser.parse_args()
    if options.seconds < 4 * SAMPLE_SECONDS:
        parser.error(f"--seconds must be at least {4 * SAMPLE_SECONDS}")

    with scratch_server() as server, tempfile.TemporaryDirectory() as folder:
        sides = {"source": server.create_database(), "target": server.create_database()}
        for side in sides.values():
            create_tables(side, options.comparisons, options.rows)
        with serving(Path(folder), configuration(sides, options, f"{options.period}s")) as daemon:
            figures = measure_load(daemon, server.admin, options)
            if not daemon.reload(configuration(sides, options, "0 0 29 2 *")):
                raise RuntimeError(daemon.log[-1000:])
            figures.append(measure_idle(daemon))

    print(f"{options.comparisons} comparisons of {options.rows} rows, every {options.period} s for {options.seconds} s")
    print(f"{len(os.sched_getaffinity(0))} cores, shared with PostgreSQL; max_duty {options.max_duty or 'default'}")
    print(*figures, sep="\n")
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
