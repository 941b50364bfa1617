"""Times `driftd diff` of two Parquet files, with statistics and HTML, and checks each answer."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.engines import duckdb
from tests.support.paths import DRIFTD

ROWS = 10_000_000
PLANTED = 100  # Of each kind.
ORDERS = """SELECT i AS id, 'customer ' || hash(i) % 100000 AS customer,
    (hash(i + 1) % 100000 / 100)::decimal(12,2) AS amount, ['new', 'paid', 'sent'][1 + i % 3] AS status,
    timestamp '2024-01-01' + to_seconds(i) AS updated_at FROM range({}) r(i)"""


def write_files(folder: Path, rows: int, planted: int) -> list[Path]:
    """The copy has `planted` changed, missing and extra rows, spread over the table."""
    source, target, step = folder / "orders.parquet", folder / "copy.parquet", rows // planted
    spoilt = f"REPLACE (if(id % {step} = 0 AND id < {step * planted}, upper(status), status) AS status)"
    duckdb(f"""COPY ({ORDERS.format(rows)}) TO '{source}';
        COPY (SELECT * {spoilt} FROM ({ORDERS.format(rows + planted)})
              WHERE id % {step} <> 1 OR id >= {step * planted}) TO '{target}'""")
    return [source, target]


def timed(arguments: list[object]) -> tuple[float, float, str]:
    """Seconds, peak megabytes and the output."""
    began = time.perf_counter()
    command = [str(DRIFTD), "diff", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1, output
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def report(label: str, arguments: list[object], expected: list[str], repeats: int) -> None:
    runs = [timed(arguments) for _ in range(repeats)]
    for _, _, output in runs:
        assert all(phrase in output for phrase in expected), output
    print(
        f"| {label} | {statistics.median(run[0] for run in runs):.3f} | {max(run[1] for run in runs):.0f} |", flush=True
    )


def check_answer(files: list[Path], rows: int) -> None:
    result = json.loads(timed([*files, "--stats", "--format", "json"])[2])
    assert (result["key_columns"], result["rows_checked"]) == (["id"], rows), result
    assert result["drift_by_kind"] == {"missing": PLANTED, "extra": PLANTED, "changed": PLANTED, "duplicate": 0}
    assert {"kind": "case", "column": "status", "rows": PLANTED}.items() <= next(
        cause for cause in result["causes"] if cause["column"]
    ).items()
    status = next(each for each in result["statistics"] if each["column"] == "status")
    assert (status["source"]["rows"], status["source"]["distinct"]) == (rows, 3), status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help=f"times {ROWS:,} rows")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows = int(ROWS * options.scale)
    counts = f"{PLANTED} missing, {PLANTED} extra, {PLANTED} changed"
    print("| `driftd diff` | Seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        tiny = write_files(Path(scratch), 100, 1)
        report("100 rows", [*tiny], ["1 missing, 1 extra, 1 changed"], options.repeats)
        files = write_files(Path(scratch), rows, PLANTED)
        check_answer(files, rows)
        report(f"{rows:,} rows", [*files], [counts], options.repeats)
        both = [*files, "--stats", "--format", "html"]
        report(f"{rows:,} rows, with statistics, as HTML", both, [counts, "Statistics"], options.repeats)


if __name__ == "__main__":
    main()
