"""Snowflake's types and values, as DuckDB holds them and as the API spells them."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

YEAR_ONE = datetime(1, 1, 1)
EPOCH = date(1970, 1, 1)
NANOS = 10**9

# The one field of the struct that holds each temporal type.
FIELDS = {"TIMESTAMP_NTZ": "ntz", "TIMESTAMP_TZ": "tz", "TIME": "clock"}
PLAIN = {"DOUBLE": "REAL", "VARCHAR": "TEXT", "BLOB": "BINARY", "JSON": "VARIANT", '"NULL"': "TEXT"}


class SqlError(Exception):
    def __init__(self, code: str, state: str, message: str) -> None:
        super().__init__(message)
        self.code, self.state = code, state


def not_compiled(message: str, code: str = "001003", state: str = "42000") -> SqlError:
    return SqlError(code, state, f"SQL compilation error:\n{message}")


def encoded(name: str) -> str:
    """DuckDB ignores the case of names and Snowflake does not, so lower-case letters are marked."""
    return re.sub(r"[a-z^]", r"^\g<0>", name)


def decoded(name: str) -> str:
    return re.sub(r"\^(.)", r"\1", name)


def described(duck_type: str) -> dict[str, object]:
    if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", duck_type):
        return {"type": "FIXED", "precision": int(decimal[1]), "scale": int(decimal[2])}
    if "INT" in duck_type and "STRUCT" not in duck_type:
        return {"type": "FIXED", "precision": 38, "scale": 0}
    for name, field in FIELDS.items():
        if duck_type == f"STRUCT({field} HUGEINT)":
            return {"type": name, "precision": 0, "scale": 9}
    return {"type": PLAIN.get(duck_type, duck_type)}


def temporal_constant(text: str, field: str, zone: str) -> str:
    """DuckDB's SQL for an ISO time or timestamp."""
    fraction = re.search(r"\.(\d{1,9})", text)
    whole = text.replace(fraction[0], "") if fraction else text
    try:
        moment = datetime.fromisoformat(f"0001-01-01 {whole}" if field == "clock" else whole.replace(" +", "+"))
    except ValueError:
        raise SqlError("100035", "22007", f"Timestamp '{text}' is not recognized") from None
    since = moment.replace(tzinfo=None) - YEAR_ONE
    if field == "tz":
        since = moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)) - YEAR_ONE.replace(tzinfo=UTC)
    nanos = since // timedelta(seconds=1) * NANOS + (int(fraction[1].ljust(9, "0")) if fraction else 0)
    return f"{{'{field}': {nanos}::HUGEINT}}"


def cell(value: object) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.10g}"
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.hex().upper()
        case date():
            return str((value - EPOCH).days)
        case dict():
            [(field, nanos)] = value.items()
            since = nanos if field == "clock" else nanos - (EPOCH - YEAR_ONE.date()).days * 86400 * NANOS
            return f"{Decimal(since).scaleb(-9):f}" + {"tz": " 960", "utc": " 1440"}.get(field, "")
    return str(value)
