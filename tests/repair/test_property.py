"""Random drift with awkward names and values, between every pair of engines. DRIFTD_REPAIR_SEEDS runs more seeds."""

import json
import os
import random
import struct
from datetime import datetime, timedelta
from uuid import UUID

import pytest

ENGINES = ["postgres", "mysql", "duckdb", "sqlite"]
TYPES = {
    "int": ["bigint"] * 4,
    "flag": ["boolean"] * 4,
    "amount": ["numeric(20,4)", "decimal(20,4)", "decimal(20,4)", "decimal(20,4)"],
    "float": ["float8", "double", "double", "real"],
    "text": ["text", "mediumtext", "varchar", "text"],
    "key": ["text", "varchar(100) COLLATE utf8mb4_general_ci", "varchar COLLATE nocase", "text COLLATE nocase"],
    "bytes": ["bytea", "blob", "blob", "blob"],
    "day": ["date"] * 4,
    "instant": ["timestamptz", "datetime(6)", "timestamptz", "timestamp"],
    "clock": ["time", "time(6)", "time", "time"],
    "document": ["jsonb", "json", "json", "json"],
    "uuid": ["uuid", "char(36)", "uuid", "uuid"],
}
NAMES = [
    "select",
    "a b",
    'q"uote',
    "it's",
    "back`tick",
    "sl\\ash",
    "semi;--",
    "ünï",
    "new\nline",
    ":v",
    "%s{}",
    "/*",
    "$$",
]
TEXTS = [
    *["", " ", "a", "A", "a ", "á", "NULL", "007", "1e3", "'", "''", "\\", "\\'", "'); DROP TABLE t; --", "/*", "$$"],
    *[
        "\n\\q\n",
        "\n.quit\n",
        "\r\n",
        "\ngo\n",
        "\t",
        "\x1a",
        "\x7f",
        ":v",
        ":'v'",
        "\\g",
        "%_",
        "😀",
        "\u2028",
        "\\x41",
    ],
]
FLOATS = [0.0, 0.1, 0.1 + 0.2, 5e-324, 1.7976931348623157e308, -2.5e-300, 1e15, 1e22, 123456.789, -3.0]


def random_value(rng, kind):
    moment = datetime(1900, 1, 1) + timedelta(microseconds=rng.randrange(6 * 10**15))
    text = "".join(rng.choices(TEXTS, k=rng.choice([1, 1, 3, 400])))
    bits = struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
    values = {
        "int": rng.choice([0, -1, 2**63 - 1, 1 - 2**63, rng.randrange(10**12)]),
        "flag": rng.random() < 0.5,
        "amount": f"{rng.randrange(-(10**9), 10**9)}.{rng.randrange(10**4):04}",
        "float": rng.choice([*FLOATS, bits, bits, rng.random(), round(rng.random() * 100, 3)]),
        "text": text,
        "bytes": rng.choice([b"", b"\0", b"\\'", rng.randbytes(rng.randrange(200))]),
        "day": str(moment.date()),
        "instant": str(moment),
        "clock": str(moment.time()),
        "document": json.dumps({"k": [text[:50], rng.randrange(99), None], "'": {"\\": 1.5}}, ensure_ascii=False),
        "uuid": str(UUID(int=rng.getrandbits(128))),
    }
    return None if rng.random() < 0.15 else values[kind]


def constant(engine, value):
    if value is None or isinstance(value, int):
        return {None: "NULL"}.get(value, str(value))
    if isinstance(value, float):
        return repr(value) if engine == "sqlite" else f"'{value!r}'"
    if isinstance(value, bytes):
        return {"postgres": "'\\x{}'", "duckdb": "unhex('{}')"}.get(engine, "x'{}'").format(value.hex())
    if engine == "duckdb":
        return f"decode(unhex('{value.encode().hex()}'))"
    return "'" + value.replace("'", "''") + "'"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def load(side, table, columns, rows):
    declared = ", ".join(f"{quoted(name)} {TYPES[kind][ENGINES.index(side.engine)]}" for name, kind in columns)
    values = ", ".join(f"({', '.join(constant(side.engine, value) for value in row)})" for row in rows)
    side.sql(f"CREATE TABLE {quoted(table)} ({declared}); INSERT INTO {quoted(table)} VALUES {values};")


def drifted(rng, rows, kinds):
    """Each row is kept, dropped, changed, repeated, or repeated with a change."""
    copy = []
    for row in rows:
        changed = list(row)
        for column in rng.sample(range(len(kinds)), rng.choice([1, 1, len(kinds)])):
            changed[2 + column] = random_value(rng, kinds[column])
        copy += rng.choice([[row], [], [], [changed], [changed], [row, row], [changed, row], [changed] * 3])
    return copy


@pytest.mark.parametrize("seed", range(int(os.environ.get("DRIFTD_REPAIR_SEEDS", "1"))))
@pytest.mark.parametrize("source", ENGINES)
def test_applying_the_script_brings_the_copy_into_sync(pair_of, source, engine, seed):
    rng = random.Random(f"{source} {engine} {seed}")
    pair = pair_of(source, engine)
    kinds = [kind for kind in TYPES if kind != "key"]
    columns = list(zip(rng.sample(NAMES, len(kinds) + 2), ["int", "key", *kinds], strict=True))
    keys = [(number, text) for number in (None, 0, 7) for text in (None, "a", "A", "a ", "á")]
    keys += [(1, text) for text in rng.sample(TEXTS, 15)]
    rng.shuffle(keys)
    rows = [[*key, *(random_value(rng, kind) for kind in kinds)] for key in keys]
    table = rng.choice([name for name in NAMES if '"' not in name])
    load(pair.source, table, columns, rows[5:])
    load(pair.target, table, columns, rows[:5] + drifted(rng, rows[5:], kinds))
    pair.mend(source_table=table, target_table=table, primary_key=[name for name, _ in columns[:2]])
