"""Runs other projects' command-line tools."""

import os
import subprocess
from collections.abc import Mapping


def run_tool(*command: object, stdin: str = "", env: Mapping[str, str] | None = None) -> tuple[str, str]:
    """Its output and its errors. It must exit 0."""
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, done.stderr
