"""Executes Snowflake's statements in DuckDB."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from tests.support.snowflake.translation import Translator, parse
from tests.support.snowflake.values import SqlError, cell, decoded, described, encoded, not_compiled

DATABASE = "ANALYTICS"
WAREHOUSE = "COMPUTE_WH"

type Cursor = duckdb.DuckDBPyConnection


@dataclass
class Result:
    columns: list[dict[str, object]]
    rows: list[list[str | None]]


def listing(names: str, rows: list[list[str | None]]) -> Result:
    return Result([{"name": name, "type": "text"} for name in names.split()], rows)


def absent(what: str) -> SqlError:
    return not_compiled(f"{what} does not exist or not authorized.", "002003", "02000")


class Warehouse:
    def __init__(self) -> None:
        self.duck = duckdb.connect(config={"threads": 1, "enable_external_access": False})
        self.duck.execute(f"ATTACH ':memory:' AS {DATABASE}; CREATE SCHEMA {DATABASE}.PUBLIC")
        self.duck.execute(Path(__file__).with_name("functions.sql").read_text())
        self.primary_keys: dict[tuple[str, str], list[str]] = {}
        # Policies that are shown but not applied: the names of tables, and of tables and their columns.
        self.row_policies: set[str] = set()
        self.masks: set[tuple[str, str]] = set()

    def execute(self, cursor: Cursor, request: dict[str, Any]) -> Result:
        """`request` is the body of a submission."""
        try:
            return Execution(self, cursor, request).run()
        except duckdb.InterruptException:
            raise SqlError("000604", "57014", "SQL execution canceled") from None
        except duckdb.CatalogException as error:
            raise absent(f"Object ({error})") from None
        except (duckdb.BinderException, duckdb.ParserException) as error:
            if column := re.search(r'Referenced column "(.*?)" not found', str(error)):
                raise not_compiled(f"invalid identifier '{decoded(column[1])}'", "000904") from None
            raise not_compiled(str(error), "001044", "42P13") from None
        except duckdb.Error as error:  # It quotes the value at fault, as Snowflake's does.
            raise SqlError("100038", "22018", str(error)) from None


class Execution:
    def __init__(self, warehouse: Warehouse, cursor: Cursor, request: dict[str, Any]) -> None:
        self.primary_keys, self.cursor, self.request = warehouse.primary_keys, cursor, request
        self.row_policies, self.masks = warehouse.row_policies, warehouse.masks
        self.parameters = {name.lower(): value for name, value in request.get("parameters", {}).items()}
        self.schema: str = request.get("schema", "PUBLIC")

    def run(self) -> Result:
        if self.request.get("database", DATABASE) != DATABASE:
            raise SqlError("390201", "08004", "The requested database does not exist or not authorized.")
        command, _, explained = self.request["statement"].partition("EXPLAIN USING TABULAR ")
        if not command:
            return self.explain(parse(explained))
        statement = parse(self.request["statement"])
        if isinstance(statement, exp.Describe):
            return self.describe(statement.this)
        if isinstance(statement, exp.Show):
            return self.show(statement)
        if self.request.get("warehouse") != WAREHOUSE:
            raise SqlError("000606", "57P03", "No active warehouse selected in the current session.")
        if isinstance(statement, exp.Create) and statement.kind == "TABLE":
            self.take_primary_key(statement)
        sql = Translator(self.parameters.get("timezone", "America/Los_Angeles"), self.fields_of).translate(statement)
        self.cursor.execute("SET search_path = ?", [f'{DATABASE}."{encoded(self.schema)}",memory.main'])
        rows = self.cursor.execute(sql).fetchall()
        columns = []
        for name, kind, *_ in self.cursor.description or []:
            facts = described(str(kind))
            columns.append({**facts, "name": decoded(name), "type": str(facts["type"]).lower()})
        # The account has a limit, which only the request can lift.
        limit = self.parameters.get("rows_per_resultset", 10) or None
        return Result(columns, [[cell(value) for value in row] for row in rows[:limit]])

    def explain(self, select: exp.Expression) -> Result:
        steps: list[list[str | None]] = [
            ["DynamicSecureView", f'"{name} (+ RowAccessPolicy)"'] if name in self.row_policies else ["TableScan", name]
            for name in (table.name for table in select.find_all(exp.Table))
        ]
        return listing("operation objects", [["Result", None], *steps])

    def describe(self, table: exp.Table) -> Result:
        names = [decoded(name) for name, *_ in self.columns_of(table)]
        return Result(
            [{"name": "name", "type": "text"}, {"name": "policy name", "type": "text"}],
            [[name, "MASK" if (table.name, name) in self.masks else None] for name in names],
        )

    def place_of(self, table: exp.Table) -> tuple[str, str]:
        if table.catalog not in ("", DATABASE):
            raise absent(f"Database '{table.catalog}'")
        return table.db or self.schema, table.name

    def take_primary_key(self, create: exp.Create) -> None:
        """Snowflake records a key but does not enforce it."""
        key = []
        for column in create.find_all(exp.ColumnDef):
            for constraint in list(column.constraints):
                if isinstance(constraint.kind, exp.PrimaryKeyColumnConstraint):
                    key = [column.name]
                    constraint.pop()
        if declared := create.find(exp.PrimaryKey):
            key = [name.name for name in declared.pop().expressions]
        self.primary_keys[self.place_of(next(create.this.find_all(exp.Table)))] = key

    def catalogue(self, sql: str, *names: str) -> list[tuple[Any, ...]]:
        return list(self.cursor.execute(sql, [encoded(name) for name in names]).fetchall())

    def columns_of(self, table: exp.Table) -> list[tuple[Any, ...]]:
        columns = self.catalogue(
            "SELECT column_name, data_type, is_nullable FROM duckdb_columns() WHERE schema_name = ? AND table_name = ? "
            "ORDER BY column_index",
            *self.place_of(table),
        )
        if not columns:
            raise absent(f"Table '{table.name}'")
        return columns

    def fields_of(self, table: exp.Table) -> list[str | None]:
        kinds = [kind for _, kind, _ in self.columns_of(table)]
        return [found[1] if (found := re.match(r"STRUCT\((\w+)", kind)) else None for kind in kinds]

    def show(self, show: exp.Show) -> Result:
        scope = show.args.get("scope")
        match show.name.upper(), show.args.get("scope_kind"):
            case "OBJECTS", "SCHEMA":
                if scope and scope.db not in ("", DATABASE):
                    raise absent(f"Database '{scope.db}'")
                return self.show_objects(scope.name if scope else self.schema, show.args["like"].name)
            case "OBJECTS", "DATABASE":
                if scope and scope.name != DATABASE:
                    raise absent(f"Database '{scope.name}'")
                schemas = self.catalogue(
                    "SELECT schema_name FROM duckdb_schemas() WHERE database_name = ? AND NOT internal", DATABASE
                )
                found = [self.show_objects(decoded(name), show.args["like"].name) for (name,) in schemas]
                return Result(found[0].columns, [row for result in found for row in result.rows])
            case "COLUMNS", "TABLE" | "VIEW" if scope:
                columns = [
                    [decoded(name), json.dumps({**described(kind), "nullable": nullable})]
                    for name, kind, nullable in self.columns_of(scope)
                ]
                return listing("table_name column_name data_type", [[scope.name, *column] for column in columns])
            case "PRIMARY KEYS", "TABLE" if scope:
                key = self.primary_keys[self.place_of(scope)]
                return listing("column_name key_sequence", [[name, str(key.index(name) + 1)] for name in sorted(key)])
        raise not_compiled("syntax error in SHOW")

    def show_objects(self, schema: str, like: str) -> Result:
        if not self.catalogue("FROM duckdb_schemas() WHERE schema_name = ?", schema):
            raise not_compiled("Object does not exist, or operation cannot be performed.", "002043", "02000")
        pattern = "".join({"%": ".*", "_": "."}.get(letter, re.escape(letter)) for letter in like)
        objects = self.catalogue(
            "SELECT table_name, 'TABLE', estimated_size FROM duckdb_tables() WHERE schema_name = $1 "
            "UNION ALL SELECT view_name, 'VIEW', 0 FROM duckdb_views() WHERE schema_name = $1",
            schema,
        )
        return listing(
            "created_on name database_name schema_name kind rows",
            [
                [None, decoded(name), DATABASE, schema, kind, str(rows)]
                for name, kind, rows in objects
                if re.fullmatch(pattern, decoded(name), re.IGNORECASE)
            ],
        )
