"""Two SQLite files whose names, keys and values are markup in every format."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

NAME = "<img src=x> \"a/b\" & 'c' @team | [d](e) `f` 50%?#"
COLUMN = "</table><u>note|*"
KEY = "=</script><u>key @team \\| www.example.com"
VALUE = "<u>@team</u> https://example.com #1 " + "long" * 30


class Tables:
    """`marked` has a truncated and a missing row, `numbered` has a gap, and `clean` is in sync."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for side in ("source", "target"):
            self.write(side, f'CREATE TABLE marked (id TEXT PRIMARY KEY, "{COLUMN}" TEXT)')
            self.write(side, "INSERT INTO marked VALUES (?1, ?2), (?1 || 2, ?2)", KEY, VALUE)
            for table in ("numbered", "clean"):
                self.write(side, f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, amount INTEGER)")
                numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"
                self.write(side, f"{numbers} INSERT INTO {table} SELECT i, i FROM n")
        self.write("target", f'UPDATE marked SET "{COLUMN}" = substr("{COLUMN}", 1, 40)')
        self.write("target", "DELETE FROM marked WHERE id <> ?", KEY)
        self.write("target", "DELETE FROM numbered WHERE id BETWEEN 901 AND 950")

    def write(self, side: str, sql: str, *values: str) -> None:
        with closing(sqlite3.connect(self.folder / f"{side}.db", timeout=30)) as database, database:
            database.execute(sql, values)

    def config(self, **defaults: object) -> dict[str, Any]:
        tables = {"clean": "clean", NAME: "marked", "numbered": "numbered", "broken": "<u>absent"}
        return {
            "connections": {
                side: {"driver": "sqlite", "path": str(self.folder / f"{side}.db")} for side in ("source", "target")
            },
            "defaults": {"schedule": "1h", "recheck": {"delay": 0, "rounds": 1}, "show_values": True, **defaults},
            "comparisons": [
                {"name": name, "source_table": table, "target_table": table} for name, table in tables.items()
            ],
        }
