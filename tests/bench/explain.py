"""Times a check that explains 10,000 drifted rows against a binary that explains nothing."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.bench.tables import SETTINGS, SHAPES, configuration, copies_of, create
from tests.support.daemon import write_config
from tests.support.paths import DRIFTD
from tests.support.postgres import scratch_server

DRIFTED = 10_000
CHANGES = {
    "case": "customer = upper(customer)",
    "nulled": "status = NULL",
    "time_shift": "updated_at = updated_at + interval '2 hours'",
    "other": "amount = amount + 17.31",
}


def timed(binary: Path, config: Path) -> tuple[float, dict[str, Any]]:
    began = time.perf_counter()
    run = subprocess.run([binary, "run", "-c", config, "--format", "json"], capture_output=True, check=False)
    return time.perf_counter() - began, json.loads(run.stdout)


def compare(baseline: Path, config: Path, drifted: int, repeats: int) -> str:
    before, after = [], []
    for _ in range(repeats):
        seconds, result = timed(baseline, config)
        assert result["drift_total"] == drifted, result["error"] or result["drift_total"]
        before.append(seconds)
        seconds, result = timed(DRIFTD, config)
        causes = {cause["kind"]: cause["rows"] for cause in result["causes"]}
        assert causes == dict.fromkeys(CHANGES, drifted // len(CHANGES)), causes
        after.append(seconds)
    plain, explained = statistics.median(before), statistics.median(after)
    return f"{plain:.3f} | {explained:.3f} | {explained / plain - 1:+.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, required=True, help="a driftd from before results had causes")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--repeats", type=int, default=5, help="each time is the median of this many")
    options = parser.parse_args()
    print("| rows | drifted | target | baseline s | explained s | added |\n" + "|---" * 6 + "|")
    for share in (0.02, 0.2):
        shape = SHAPES[0].scaled(share * options.scale)
        drifted = min(DRIFTED, shape.rows // 10)
        step = shape.rows // drifted * len(CHANGES)
        with scratch_server(SETTINGS) as server, tempfile.TemporaryDirectory() as folder:
            source = server.create_database()
            create(source.dsn, shape)
            for copy in copies_of(source, shape, Path(folder)):
                for offset, change in enumerate(CHANGES.values(), 1):
                    last = step * drifted // len(CHANGES)
                    copy.execute(f"UPDATE {shape.name} SET {change} WHERE n % {step} = {offset} AND n <= {last}")
                config = write_config(Path(folder), configuration(source.dsn, copy, shape))
                figures = compare(options.baseline, config, drifted, options.repeats)
                print(f"| {shape.rows:,} | {drifted:,} | {copy.label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
