"""Times whole `driftd run` sweeps against one MD5 query over the source, and checks each answer."""

import argparse
import dataclasses
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.bench.tables import (
    SETTINGS,
    SHAPES,
    Copy,
    Shape,
    configuration,
    copies_of,
    create,
    sql,
    time_baseline,
    time_run,
)
from tests.support.postgres import scratch_server

PLANTED = {"missing": 2, "extra": 2, "changed": 3, "duplicate": 0}


@dataclasses.dataclass
class Bench:
    source: str
    shape: Shape
    scratch: Path
    repeats: int

    def seconds(self, copy: Copy, expected: Mapping[str, Any], **settings: object) -> float:
        runs = [
            time_run(self.scratch, configuration(self.source, copy, self.shape, **settings))
            for _ in range(self.repeats)
        ]
        for run in runs:
            found = {field: run.result[field] for field in expected}
            assert found == expected, f"{self.shape.name} to {copy.label}: {found}, {run.result['error']}"
        return statistics.median(run.seconds for run in runs)

    def report(self, copies: list[Copy]) -> None:
        shape = self.shape
        baseline = statistics.median(time_baseline(self.source, shape) for _ in range(self.repeats))
        equal, drifted = [], []
        for copy in copies:
            equal.append(self.seconds(copy, {"in_sync": True, "rows_checked": shape.rows, "rows_compared": 0}))
            with copy.drifted(shape, self.source, self.scratch):
                drifted.append(self.seconds(copy, {"drift_by_kind": PLANTED}))
        sql(
            self.source,
            f"UPDATE {shape.name} SET status = 'lagging', updated_at = now() WHERE n % 100 = 37",
            f"VACUUM {shape.name}",
            "CHECKPOINT",
        )
        for copy, same, sparse in zip(copies, equal, drifted, strict=True):
            expected = {"in_sync": True, "rows_in_flight": shape.rows // 100}
            lagging = self.seconds(copy, expected, watermark_column="updated_at", grace="1h")
            print(
                f"| {shape.name} | {shape.rows:,} | {copy.label} | {baseline:.2f} | {same:.2f} "
                f"| {baseline / same:.1f}x | {sparse / same:.2f}x | {lagging / same:.2f}x |",
                flush=True,
            )

    def all_different(self, copy: Copy) -> str:
        copy.execute(f"UPDATE {self.shape.name} SET status = 'wrong'")
        lines = []
        for rounds in (0, 1):
            config = configuration(self.source, copy, self.shape, recheck={"delay": 0, "rounds": rounds})
            run = time_run(self.scratch, config)
            assert run.result["drift_total"] == self.shape.rows, run.result["error"] or run.result["drift_total"]
            lines.append(f"| {copy.label} | {rounds} | {run.seconds:.1f} | {run.peak_megabytes:.0f} |")
        return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--repeats", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--shape", action="append", choices=[shape.name for shape in SHAPES])
    options = parser.parse_args()
    print("| shape | rows | target | baseline s | equal s | speed-up | 7 drifted | 1% in flight |\n" + "|---" * 8 + "|")
    worst_case = []
    for full in [shape for shape in SHAPES if shape.name in (options.shape or [shape.name])]:
        shape = full.scaled(options.scale)
        with scratch_server(SETTINGS) as server, tempfile.TemporaryDirectory() as folder:
            source = server.create_database()
            create(source.dsn, shape)
            copies = copies_of(source, shape, Path(folder))
            bench = Bench(source.dsn, shape, Path(folder), options.repeats)
            bench.report(copies)
            if full is SHAPES[0]:
                worst_case = [bench.all_different(copy) for copy in copies]
    if worst_case:
        print("\nEvery row differs:\n\n| target | recheck rounds | seconds | peak MB |\n" + "|---" * 4 + "|")
        print("\n".join(worst_case))


if __name__ == "__main__":
    main()
