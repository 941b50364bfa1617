"""Compares a DuckDB table, or other files, with files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.support.daemon import run_json
from tests.support.tools import run_tool


class Lake:
    """The source is the table `t` of a DuckDB file, and the target is under `folder`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.folder = scratch / "lake [1]"
        self.folder.mkdir()
        self.source: dict[str, Any] = {"driver": "duckdb", "path": str(scratch / "source.duckdb")}
        self.target: dict[str, Any] = {"driver": "files", "path": str(self.folder)}
        self.result: dict[str, Any] = {}

    def sql(self, statements: str) -> None:
        """Runs at the source, and writes files under `folder`."""
        run_tool("duckdb", "-bail", self.scratch / "source.duckdb", stdin=f".cd '{self.folder}'\n{statements};")

    def write(self, name: str, content: str | bytes) -> None:
        """Replaces the file at one stroke."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.scratch / "draft").write_bytes(content.encode() if isinstance(content, str) else content)
        (self.scratch / "draft").rename(self.folder / name)

    def config(self, table: str, **settings: object) -> Mapping[str, Any]:
        comparison = {"name": "t", "source_table": "t", "primary_key": ["id"], "recheck": {"rounds": 0}}
        return {
            "connections": {"source": self.source, "target": self.target},
            "comparisons": [{**comparison, "target_table": table, **settings}],
        }

    def drift(self, table: str, **settings: object) -> list[str]:
        """Such as "changed 7". Sorted."""
        code, (self.result,) = run_json(self.scratch, self.config(table, **settings))
        assert code == (1 if self.result["drift_keys"] else 0), self.result
        return sorted(f"{found['kind']} {','.join(map(str, found['key']))}" for found in self.result["drift_keys"])

    def error(self, table: str, **settings: object) -> str:
        code, (self.result,) = run_json(self.scratch, self.config(table, **settings))
        assert code in (2, 3), self.result
        return str(self.result["error"])
