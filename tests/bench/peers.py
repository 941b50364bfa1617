"""Times driftd beside each other tool that is on PATH, on the same data, and checks every answer.

The tools are driftwatch and reladiff for databases, and difflake for files.
"""

import argparse
import contextlib
import dataclasses
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from tests.bench.mysql_copy import MysqlCopy, mysql_copy, roomy_server
from tests.bench.tables import SETTINGS, SHAPES, Copy, Shape, configuration, copies_of, create
from tests.support.daemon import write_config
from tests.support.paths import DRIFTD
from tests.support.postgres import Database, scratch_server

type Answer = tuple[int, int, int]  # Missing, extra and changed rows.

EQUAL: Answer = (0, 0, 0)
PLANTED: Answer = (2, 2, 3)


@dataclasses.dataclass(frozen=True)
class Invocation:
    command: list[str]
    answer: Callable[[str], Answer]  # From standard output.


def counts_in(*path: str, names: tuple[str, str, str]) -> Callable[[str], Answer]:
    def answer(output: str) -> Answer:
        counts = json.JSONDecoder(strict=False).raw_decode(output, output.index("{"))[0]
        for step in path:
            counts = counts[step]
        missing, extra, changed = (counts.get(name, 0) for name in names)
        return missing, extra, changed

    return answer


BY_KIND = counts_in("drift_by_kind", names=("missing", "extra", "changed"))


def database_tools(source: Copy, copy: Copy, shape: Shape, scratch: Path) -> dict[str, Invocation]:
    def run(program: str, **settings: object) -> Invocation:
        config = configuration(source.url, copy, shape, primary_key=list(shape.key), **settings)
        config["connections"]["source"] = source.connection
        path = write_config(Path(tempfile.mkdtemp(dir=scratch)), config)
        return Invocation([program, "run", "-c", str(path), "--format", "json"], BY_KIND)

    keys = [option for name in shape.key for option in ("-k", name)]
    # reladiff refuses DuckDB's dates, so it is spared those columns.
    compared = [name for name, (kind, _) in shape.columns.items() if kind != "date" or "dsn" in copy.connection]
    keys += [option for name in compared if name not in shape.key for option in ("-c", name)]
    options = ["--threads", "4", "--algorithm", "hashdiff", "--assume-unique-key", "--stats", "--json"]
    tools = {
        "driftd": run(str(DRIFTD)),
        "reladiff": Invocation(
            ["reladiff", source.url, shape.name, copy.url, shape.name, *keys, *options],
            counts_in(names=("exclusive_A", "exclusive_B", "updated")),
        ),
    }
    if isinstance(source, MysqlCopy):  # driftwatch has no driver for it.
        return {**tools, "driftd with `hash: native`": run(str(DRIFTD), hash="native")}
    return {**tools, "driftwatch": run("driftwatch")}


def file_tools(source: Path, target: Path, shape: Shape) -> dict[str, Invocation]:
    files, key = [str(source), str(target)], ["--key", ",".join(shape.key)]
    return {
        "driftd": Invocation([str(DRIFTD), "diff", *files, *key, "--format", "json"], BY_KIND),
        "difflake": Invocation(
            ["difflake", "compare", *files, *key, "--mode", "rows", "--output", "json", "--out", "/dev/stdout"],
            counts_in("row_diff", names=("rows_removed", "rows_added", "rows_changed")),
        ),
    }


def plain_scan(table: str, connection: Mapping[str, str]) -> list[str]:
    """A command that decodes every column on one core."""
    if connection.get("driver") == "mysql":
        login = [f"--{key}={connection[key]}" for key in ("host", "port", "user", "password", "database")]
        return ["mysql", "--no-defaults", *login, "-e", f"SELECT count(updated_at) FROM {table}"]
    if "dsn" in connection:
        return [
            "psql",
            "-X",
            connection["dsn"],
            "-c",
            "SET max_parallel_workers_per_gather = 0",
            "-c",
            f"SELECT count(updated_at) FROM {table}",
        ]
    query = f"SET threads = 1; SELECT bit_xor(hash(COLUMNS(*))) FROM {table}"
    return ["duckdb", *(["-readonly", connection["path"]] if connection else []), "-c", query]


def time_together(*commands: list[str]) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        processes = [
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for command in commands
        ]
        assert [process.wait() for process in processes] == [0] * len(commands)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


@dataclasses.dataclass(frozen=True)
class Race:
    repeats: int
    patience: float

    def attempt(self, tool: Invocation, expected: Answer) -> float | str:
        """The seconds that a right answer took, or what went wrong."""
        began = time.perf_counter()
        try:
            done = subprocess.run(tool.command, capture_output=True, text=True, timeout=self.patience, check=False)
            seconds, found = time.perf_counter() - began, tool.answer(done.stdout)
        except subprocess.TimeoutExpired:
            return f"over {self.patience:.0f} s"
        except (ValueError, KeyError):
            return "failed"
        if done.returncode > 1:
            return "failed"
        return seconds if found == expected else f"wrong: {sum(found):,} rows"

    def outcome(self, tool: Invocation, expected: Answer) -> float | str:
        times: list[float] = []
        # A long run varies too little to be worth repeating.
        while len(times) < self.repeats and sum(times) < 5:
            result = self.attempt(tool, expected)
            if isinstance(result, str):
                return result
            times.append(result)
        return statistics.median(times)

    def report(self, label: str, tools: Mapping[str, Invocation], expected: Answer, scan: float) -> None:
        times = {name: self.outcome(tool, expected) for name, tool in tools.items() if shutil.which(tool.command[0])}
        peers = {name: each for name, each in times.items() if not name.startswith("driftd")}
        right = [seconds for seconds in peers.values() if isinstance(seconds, float)]
        shown = [f"{name} {each if isinstance(each, str) else f'{each:.2f}'}" for name, each in peers.items()]
        for name, ours in times.items():
            if name in peers:
                continue
            assert isinstance(ours, float), f"{label}: {name} {ours}"
            ratio = f"{min(right) / ours:.1f}x" if right else ""
            if not right and any(str(each).startswith("over") for each in peers.values()):
                ratio = f"over {self.patience / ours:.0f}x"
            cells = [sum(expected), f"{ours:.2f}", "; ".join(shown), ratio, f"{ours / scan:.1f}x"]
            print(f"| {label}{name.removeprefix('driftd')} | {' | '.join(map(str, cells))} |", flush=True)


def shuffle(replica: Copy, shape: Shape) -> None:
    """Stores the rows in another order, as years of updates would."""
    for statement in (
        f"CREATE INDEX mixed_up ON {shape.name} (hashint8(n))",
        f"CLUSTER {shape.name} USING mixed_up",
        "DROP INDEX mixed_up",
        f"VACUUM (FREEZE, ANALYZE) {shape.name}",
        "CHECKPOINT",
    ):
        replica.execute(statement)


def race_databases(race: Race, shape: Shape, origin: Database, sides: tuple[Copy, Copy], scratch: Path) -> None:
    source, copy = sides
    label, tools = f"{shape.name} | {source.label} to {copy.label}", database_tools(source, copy, shape, scratch)
    scan = time_together(*(plain_scan(shape.name, side.connection) for side in sides))
    race.report(label, tools, EQUAL, scan)
    with copy.drifted(shape, origin.dsn, scratch):
        race.report(label, tools, PLANTED, scan)


def race_mysql(race: Race, shape: Shape, origin: Database, postgres: Copy, scratch: Path) -> None:
    with roomy_server(scratch) as server:
        server.admin.sql("INSTALL COMPONENT 'file://component_classic_hashing'")  # reladiff needs MD5.
        source, replica = (mysql_copy(server, origin.dsn, shape, scratch) for _ in range(2))
        for copy in (postgres, replica):
            race_databases(race, shape, origin, (source, copy), scratch)


def race_files(race: Race, shape: Shape, source: Database, embedded: Copy, scratch: Path) -> None:
    original, target = scratch / "source.parquet", scratch / "target.parquet"
    embedded.execute(f"COPY {shape.name} TO '{original}'")
    tools = file_tools(original, target, shape)
    for expected in (EQUAL, PLANTED):
        with embedded.drifted(shape, source.dsn, scratch) if expected == PLANTED else contextlib.nullcontext():
            for label, options in (("Parquet", ""), ("Parquet in other row groups", "(ROW_GROUP_SIZE 200000)")):
                embedded.execute(f"COPY {shape.name} TO '{target}' {options}")
                scan = time_together(*(plain_scan(f"'{file}'", {}) for file in (original, target)))
                race.report(f"{shape.name} | Parquet to {label}", tools, expected, scan)


def race_shape(race: Race, shape: Shape, scratch: Path) -> None:
    with scratch_server(SETTINGS) as server:
        origin = server.create_database()
        create(origin.dsn, shape)
        source = Copy("PostgreSQL", {"driver": "postgres", "dsn": origin.url})
        embedded, replica = copies_of(origin, shape, scratch)
        race_databases(race, shape, origin, (source, replica), scratch)
        race_mysql(race, shape, origin, replica, scratch)
        shuffle(replica, shape)
        for copy in (dataclasses.replace(replica, label="PostgreSQL in another order"), embedded):
            race_databases(race, shape, origin, (source, copy), scratch)
        race_files(race, shape, origin, embedded, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--repeats", type=int, default=3, help="each time under 5 s is the median of up to this many")
    parser.add_argument("--patience", type=float, default=300, help="the seconds that one run may take")
    parser.add_argument("--shape", action="append", choices=[shape.name for shape in SHAPES])
    options = parser.parse_args()
    print(
        "| shape | sides | drifted rows | driftd s | peers s | against the fastest | of a plain scan |\n"
        + "|---" * 7
        + "|"
    )
    for full in [shape for shape in SHAPES if shape.name in (options.shape or [shape.name])]:
        with tempfile.TemporaryDirectory() as folder:
            race_shape(Race(options.repeats, options.patience), full.scaled(options.scale), Path(folder))


if __name__ == "__main__":
    main()
