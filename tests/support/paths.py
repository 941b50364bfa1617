"""Where the tests and benchmarks find the project and its binary."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DRIFTD = Path(os.environ.get("DRIFTD_BIN", ROOT / "build" / "driftd")).resolve()
