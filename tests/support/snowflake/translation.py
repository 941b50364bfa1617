"""Snowflake's SQL as DuckDB's. sqlglot is lenient, so what is not known to be Snowflake's is refused here."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.dialects.snowflake import Snowflake

from tests.support.snowflake.values import NANOS, SqlError, encoded, not_compiled, temporal_constant

Type = exp.DataType.Type

LONGEST_LIST = 200_000
SAME_FUNCTIONS = {"ABS", "COALESCE", "COUNT", "LEFT", "LOG", "LOWER", "MAX", "MD5", "MIN", "MOD", "NULLIF", "POW"}
SAME_FUNCTIONS |= {"RANK", "REPLACE", "ROUND", "RTRIM", "SUM", "TRIM", "TRUNC", "UPPER"}
SAME_FUNCTIONS |= {"FLOOR", "LN", "SIGN"}
MACROS = {"BITAND", "GREATEST", "HEX_ENCODE", "IFF", "LEAST", "PARSE_JSON", "SHA2", "SYSTEM$WAIT", "TO_JSON"}
MACROS |= {"TO_VARCHAR", "TRY_TO_DOUBLE"}
TEMPORAL = {Type.TIMESTAMP: "ntz", Type.TIMESTAMPNTZ: "ntz", Type.TIMESTAMPTZ: "tz", Type.TIME: "clock"}
TYPES = {
    **dict.fromkeys([Type.INT, Type.BIGINT], "DECIMAL(38,0)"),
    **dict.fromkeys([Type.TEXT, Type.VARCHAR], "VARCHAR"),
    **{kind: f"STRUCT({field} HUGEINT)" for kind, field in TEMPORAL.items()},
    **{Type.DOUBLE: "DOUBLE", Type.BOOLEAN: "BOOLEAN", Type.DATE: "DATE", Type.UUID: "UUID"},
    **{Type.BINARY: "BLOB", Type.VARIANT: "JSON"},
}
ELEMENTS = {"YYYY": r"\d{4}", "MM": r"\d\d", "DD": r"\d\d", "HH24": r"\d\d", "MI": r"\d\d", "SS": r"\d\d"}
FORMAT_PART = re.compile(r"YYYY|MM|DD|HH24|MI|SS|FF[1-9]|TZH:TZM|[-:. ]")
COLLATIONS = {"": "C", "en-ci": "NOCASE"}


class Strict(Snowflake):  # type: ignore[misc]
    """Leaves each function as it is written, where sqlglot would guess at a counterpart."""

    class Parser(Snowflake.Parser):  # type: ignore[misc]
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
            name: Snowflake.Parser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST")
        }


def parse(sql: str) -> exp.Expression:
    """The one statement, with its names as Snowflake stores them."""
    try:
        statements = sqlglot.parse(sql, read=Strict)
    except sqlglot.errors.SqlglotError as error:
        raise not_compiled(f"syntax error: {error}") from None
    if len(statements) != 1 or statements[0] is None:
        raise SqlError("000008", "0A000", "Actual statement count did not match the desired statement count 1.")
    for name in statements[0].find_all(exp.Identifier):
        name.set("this", name.name if name.quoted else name.name.upper())
    return statements[0]


def raw(sql: str) -> exp.Expression:
    return exp.Var(this=sql)


def duck(node: exp.Expression) -> str:
    return str(node.sql("duckdb", copy=False))


def format_parts(model: str) -> list[str]:
    parts = FORMAT_PART.findall(model)
    if "".join(parts) != model:
        raise not_compiled(f"Bad format '{model}'")
    return parts


def formatted(value: str, model: str) -> str:
    if re.fullmatch("FM0+x", model):
        return f"printf('%0{len(model) - 2}x', ({value})::UBIGINT)"
    parts = format_parts(model)
    digits = next((part[2] for part in parts if part.startswith("FF")), "9")
    groups = {name: rf"\{number}" for number, name in enumerate([*ELEMENTS, f"FF{digits}"], 1)}
    pattern = ".".join(f"({element})" for element in [*ELEMENTS.values(), rf"\d{{{digits}}}"]) + ".*"
    return f"regexp_replace(stamp({value}), '{pattern}', '{''.join(groups.get(part, part) for part in parts)}')"


def matching(text: str, model: str) -> str:
    patterns = {**ELEMENTS, "FF9": r"\d{1,9}", "TZH:TZM": r"[-+]\d\d:\d\d"}
    if not re.fullmatch("".join(patterns.get(part, re.escape(part)) for part in format_parts(model)), text):
        raise SqlError("100096", "22007", f"Can't parse '{text}' with format '{model}'")
    return text


def type_of(node: exp.DataType) -> str:
    if node.this == Type.DECIMAL:
        return duck(node) if len(node.expressions) == 2 else f"DECIMAL({node.expressions[0].name},0)"
    if node.this not in TYPES or node.expressions:
        raise not_compiled(f"Unsupported data type '{node.this.name}'.", "002040", "42601")
    return TYPES[node.this]


class Translator:
    """`fields_of` gives, for each column of a table, the field of its temporal type or nothing."""

    def __init__(self, zone: str, fields_of: Callable[[exp.Table], list[str | None]]) -> None:
        self.zone, self.fields_of = zone, fields_of

    def translate(self, statement: exp.Expression) -> str:
        if isinstance(statement, exp.Insert) and isinstance(statement.expression, exp.Values):
            self.coerce(statement.this, statement.expression)
        for node in reversed(list(statement.bfs())):
            if (replacement := self.rewritten(node)) is not None:
                node.replace(raw(replacement))
        return duck(statement)

    def coerce(self, table: exp.Table, rows: exp.Values) -> None:
        fields = self.fields_of(table)
        for row in rows.expressions:
            for field, value in zip(fields, list(row.expressions), strict=True):
                if field and value.is_string:
                    value.replace(raw(temporal_constant(value.name, field, self.zone)))

    def rewritten(self, node: exp.Expression) -> str | None:
        match node:
            case exp.Identifier():
                node.set("this", encoded(node.name))
                node.set("quoted", True)
            case exp.BitwiseAnd() | exp.BitwiseOr() | exp.BitwiseXor() | exp.BitwiseRightShift() | exp.Command():
                raise not_compiled(f"syntax error: unexpected {node.key}")
            case exp.Is() if not isinstance(node.expression, exp.Null):
                raise not_compiled("syntax error: IS takes only NULL")
            case exp.In() if node.find(exp.Values):
                raise not_compiled("syntax error: unexpected 'VALUES'")
            case exp.In() if len(node.expressions) > LONGEST_LIST:
                raise not_compiled("maximum number of expressions in a list exceeded", "001795", "42601")
            case exp.Between():  # DuckDB's takes no struct, and its optimiser would make one of two comparisons.
                value, low, high = (duck(node.args[part]) for part in ("this", "low", "high"))
                return f"(NOT (({value}) < ({low}) OR ({value}) > ({high})))::INTEGER::BOOLEAN"
            case exp.ColumnDef():
                node.set("kind", raw(type_of(node.args["kind"])))
            case exp.CollateColumnConstraint():
                node.set("this", raw(COLLATIONS[node.name]))
            case exp.Cast():
                return self.cast(node)
            case exp.Anonymous():
                return self.call(node.name.upper(), node.expressions)
        return None

    def cast(self, node: exp.Cast) -> str:
        value, target = node.this, type_of(node.to)
        if isinstance(node, exp.TryCast):
            if not value.is_string:
                raise not_compiled("Function TRY_CAST cannot be used with arguments of these types", "001065")
            return f"TRY_CAST({duck(value)} AS {target})"
        if node.to.this in TEMPORAL and value.is_string:
            return temporal_constant(value.name, TEMPORAL[node.to.this], self.zone)
        return f"sf_to_varchar({duck(value)})" if target == "VARCHAR" else f"CAST({duck(value)} AS {target})"

    def call(self, name: str, arguments: list[exp.Expression]) -> str:
        sql = [duck(argument) for argument in arguments]
        texts = [argument.name if argument.is_string else None for argument in arguments]
        match name, texts:
            case "TO_VARCHAR", [_, str(model)]:
                return formatted(sql[0], model)
            case "TO_NUMBER", [_, str(model)] if set(model) == {"X"}:
                return f"('0x' || regexp_extract({sql[0]}, '^[0-9a-fA-F]{{1,{len(model)}}}$'))::UBIGINT::DECIMAL(38,0)"
            case "YEAR", [_]:
                return formatted(sql[0], "YYYY") + "::INTEGER"
            case "TO_BINARY", [_, "HEX"]:
                return f"unhex({sql[0]})"
            case "TO_DATE", [str(text), str(model)]:
                return f"DATE '{matching(text, model)}'"
            case "TO_TIMESTAMP_NTZ" | "TO_TIMESTAMP_TZ", [str(text), str(model)]:
                return temporal_constant(matching(text, model), name.rpartition("_")[2].lower(), self.zone)
            case "COLLATE", [_, str(collation)]:
                return f"(({sql[0]}) COLLATE {COLLATIONS[collation]})"
            case "CONVERT_TIMEZONE", [str(zone), _]:
                return f"in_utc({sql[1]})" if zone == "UTC" else sql[1]
            case "DATEADD", [_, _, _] if unit := {"NANOSECOND": 1, "SECOND": NANOS}.get(arguments[0].name):
                return f"plus_nanos({sql[2]}, ({sql[1]})::HUGEINT * {unit})"
            case "DATE_PART", [_, _] if arguments[0].name == "EPOCH_SECOND":
                return f"epoch_second({sql[1]})"
            case "DATEDIFF", [_, _, _] if arguments[0].name == "SECOND":
                return f"(({sql[2]}).clock // {NANOS} - ({sql[1]}).clock // {NANOS})"
        if name in SAME_FUNCTIONS:
            return f"{name}({', '.join(sql)})"
        if name in MACROS:
            return f'"sf_{name.lower()}"({", ".join(sql)})'
        raise not_compiled(f"Unknown function {name}", "002140", "42601")
