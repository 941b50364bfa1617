"""Databases of every engine behind one face, to which a repair is applied as a user would."""

import json
import sqlite3
import subprocess
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.daemon import Config, driftd, run_json, write_config
from tests.support.mysql import Schema
from tests.support.postgres import Database
from tests.support.tools import run_tool


class PostgresSide:
    engine = "postgres"

    def __init__(self, database: Database) -> None:
        self.database = database
        self.connection = {"driver": "postgres", "dsn": database.dsn}

    def sql(self, statements: str) -> None:
        self.database.sql(statements)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.database.sql(query)

    def apply(self, script: str) -> None:
        """In a session whose every setting differs from driftd's."""
        options = (
            "-c standard_conforming_strings=off -c TimeZone=Asia/Tokyo -c DateStyle=German -c extra_float_digits=-3 "
            "-c IntervalStyle=sql_standard -c bytea_output=escape"
        )
        env = {"PGOPTIONS": options, "PGCLIENTENCODING": "LATIN1"}
        run_tool("psql", "-X", "-v", "ON_ERROR_STOP=1", self.database.dsn, stdin=script, env=env)


class MysqlSide:
    engine = "mysql"

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.connection = schema.connection()

    def sql(self, statements: str) -> None:
        self.schema.sql(f"SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = '+00:00'; {statements}")

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.schema.sql(f"SET sql_mode = 'ANSI_QUOTES', time_zone = '+00:00'; {query}")

    def apply(self, script: str) -> None:
        """MySQL's package has no command-line client."""
        session = "SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI', time_zone = '+09:00'"
        if self.schema.server.make == "mariadb":
            place = ["--no-defaults", f"--socket={self.schema.server.socket}", "--user=root"]
            run_tool("mariadb", *place, f"--init-command={session}", self.schema.name, stdin=script)
            return
        with self.schema.connect() as connection, connection.cursor() as cursor:
            cursor.execute(session)
            cursor.execute(script)
            while cursor.nextset():
                pass


class DuckdbSide:
    engine = "duckdb"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection = {"driver": "duckdb", "path": str(path)}

    def sql(self, statements: str) -> None:
        run_tool("duckdb", "-bail", self.path, stdin=statements, env={"TZ": "UTC"})

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        output = run_tool("duckdb", "-json", self.path, query, env={"TZ": "UTC"})[0]
        return [tuple(row.values()) for row in json.loads(output or "[]")]

    def apply(self, script: str) -> None:
        run_tool("duckdb", "-bail", self.path, stdin=script, env={"TZ": "Asia/Tokyo"})


class SqliteSide:
    engine = "sqlite"

    def __init__(self, path: Path, has_shell: bool) -> None:
        self.path = path
        self.has_shell = has_shell
        self.connection = {"driver": "sqlite", "path": str(path)}

    def sql(self, statements: str) -> None:
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(statements)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with closing(sqlite3.connect(self.path)) as connection:
            return connection.execute(query).fetchall()

    def apply(self, script: str) -> None:
        if self.has_shell:
            run_tool("sqlite3", "-bail", self.path, stdin=script)
        else:
            self.sql(script)


type Side = PostgresSide | MysqlSide | DuckdbSide | SqliteSide


@dataclass
class Pair:
    """One comparison, by default of tables named `t`."""

    source: Side
    target: Side
    folder: Path

    def config(self, keys: Mapping[str, object]) -> Config:
        comparison = {"name": "t", "source_table": "t", "target_table": "t", "primary_key": ["id"], **keys}
        return {
            "connections": {"source": self.source.connection, "target": self.target.connection},
            "defaults": {"recheck": {"delay": 0, "rounds": 0}},
            "comparisons": [{key: value for key, value in comparison.items() if value is not None}],
        }

    def repair(self, *arguments: str, **keys: object) -> subprocess.CompletedProcess[str]:
        path = write_config(self.folder, self.config(keys))
        return driftd("repair", "-c", path, *arguments, env={"STATE_DIRECTORY": str(self.folder)})

    def script(self, **keys: object) -> str:
        done = self.repair(**keys)
        assert done.returncode == 0, done.stderr
        assert done.stdout, done.stderr
        return done.stdout

    def refusal(self, **keys: object) -> str:
        done = self.repair(**keys)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def drift(self, **keys: object) -> list[tuple[Any, ...]]:
        [result] = run_json(self.folder, self.config(keys))[1]
        assert result["state"] in ("in_sync", "drift"), result["error"]
        return [(entry["kind"], *entry["key"]) for entry in result["drift_keys"]]

    def mend(self, **keys: object) -> None:
        """Applies the script twice, and requires the copy to be in sync."""
        script = self.script(**keys)
        self.target.apply(script + script)
        code, [result] = run_json(self.folder, self.config(keys))
        assert code == 0, (result["error"], result["drift_keys"], script)
