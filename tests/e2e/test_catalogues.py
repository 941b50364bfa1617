"""Patterns and URLs on S3, and on the stand-in for Snowflake."""

from urllib.parse import urlencode

from tests.support.daemon import driftd, run_json
from tests.support.orders import create_orders, sqlite_sql
from tests.support.snowflake.server import stand_in
from tests.support.storage import s3_server


def states_against_sqlite(folder, source, tables):
    """The copy has one order, and no other table."""
    if not (folder / "copy.db").exists():
        sqlite_sql(folder / "copy.db", create_orders(rows=1))
    config = {
        "connections": {"source": source, "target": {"driver": "sqlite", "path": str(folder / "copy.db")}},
        "comparisons": [{"name": "db", "tables": tables, "recheck": {"rounds": 0}}],
    }
    return {result["comparison"]: result["error"] or result["state"] for result in run_json(folder, config)[1]}


def test_s3(tmp_path):
    with s3_server() as s3:
        for name in ("orders/part-1.csv", "lost.csv", "_SUCCESS"):
            s3.put(f"lake/x/{name}", b"id,note\n1,order 1\n")
        keys = {"endpoint": s3.endpoint, "access_key_id": s3.key_id, "secret_access_key": s3.secret}
        states = states_against_sqlite(tmp_path, {"driver": "files", "path": "s3://lake/x", **keys}, "*")
        assert states == {"db.lost": "drift", "db.orders": "in_sync"}
        done = driftd("diff", f"s3://lake/x/orders?{urlencode(keys)}", tmp_path / "copy.db")
        assert (done.returncode, s3.secret in done.stdout) == (0, False), done.stderr


def test_snowflake(tmp_path):
    with stand_in() as server:
        server.sql(
            "CREATE TABLE orders (id integer, note text)",
            "INSERT INTO orders VALUES (1, 'order 1')",
            'CREATE TABLE "lost" (id integer)',
            "CREATE VIEW seen AS SELECT 1 AS id",
        )
        source = {"driver": "snowflake", **server.keys()}
        for pattern in ("*", "public.*", "*.*", f"{source['database']}.public.*"):
            states = states_against_sqlite(tmp_path, source, pattern)
            assert states == {"db.PUBLIC.ORDERS": "in_sync", "db.PUBLIC.lost": "drift"}, pattern
        assert "matches no table" in states_against_sqlite(tmp_path, source, "typo.*")["db"]
