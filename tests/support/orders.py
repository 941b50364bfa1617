"""A table of orders and its copy, for tests of the commands and the daemon."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.support.postgres import Database
from tests.support.waiting import wait_until

ROWS = 100


def create_orders(table: str = "orders", rows: int = ROWS) -> str:
    """SQL for any engine."""
    return f"""
        CREATE TABLE {table} (id integer PRIMARY KEY, note text);
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {rows})
        INSERT INTO {table} SELECT id, 'order ' || id FROM n;
    """


def sqlite_sql(path: Path, statements: str) -> None:
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        connection.executescript(statements)


def comparison(name: str = "orders", **keys: Any) -> dict[str, Any]:
    """Of the tables named `orders`, with no wait before a difference counts as drift."""
    tables = {"source_table": "orders", "target_table": "orders", "primary_key": ["id"]}
    return {"name": name, **tables, "recheck": {"delay": 0, "rounds": 1}, **keys}


def drift_of(result: dict[str, Any]) -> dict[Any, str]:
    return {entry["key"][0]: entry["kind"] for entry in result["drift_keys"]}


class Orders:
    """Equal tables in PostgreSQL and in a SQLite file.

    The view `gated` has the source's rows, but a query on it sleeps until `open_gate`.
    """

    def __init__(self, source: Database, folder: Path, rows: int = ROWS) -> None:
        self.source = source
        self.copy = folder / "copy.sqlite"
        source.sql(f"""{create_orders(rows=rows)}
            CREATE SEQUENCE gate;
            CREATE FUNCTION pass_gate() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                WHILE NOT (SELECT is_called FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP;
                RETURN true;
            END $$;
            CREATE VIEW gated AS SELECT * FROM orders WHERE (SELECT pass_gate());
        """)
        self.change_copy(create_orders(rows=rows))

    def change_copy(self, statements: str) -> None:
        sqlite_sql(self.copy, statements)

    def config(self, *comparisons: dict[str, Any], **source_keys: Any) -> dict[str, Any]:
        """The connection `twin` is a second way to the source, which `source_keys` leave alone."""
        postgres = {"driver": "postgres", "dsn": self.source.dsn}
        source = {key: value for key, value in {**postgres, **source_keys}.items() if value is not None}
        return {
            "connections": {"source": source, "twin": postgres, "target": {"driver": "sqlite", "path": str(self.copy)}},
            "comparisons": list(comparisons) or [comparison()],
        }

    def open_gate(self) -> None:
        self.source.sql("SELECT setval('gate', 1, true)")

    def close_gate(self) -> None:
        self.source.sql("SELECT setval('gate', 1, false)")

    def at_gate(self) -> set[int]:
        """The backends that wait there."""
        sleepers = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
        return {pid for (pid,) in self.source.sql(sleepers)}

    def wait_at_gate(self) -> set[int]:
        return wait_until(self.at_gate, "a query to reach the gate")

    def wait_for_cancel(self) -> None:
        running = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'
                     AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
        wait_until(lambda: self.source.value(running) == 0, "the query to be cancelled on the server", timeout=20)


def orders_for_a_long_sweep(source: Database, folder: Path, rows: int) -> Orders:
    """The copy lacks the first row and the last."""
    orders = Orders(source, folder, rows)
    source.sql("ALTER TABLE orders SET (fillfactor = 10)")  # Many pages make many steps.
    source.sql("VACUUM FULL orders")
    orders.change_copy(f"DELETE FROM orders WHERE id IN (1, {rows})")
    return orders
