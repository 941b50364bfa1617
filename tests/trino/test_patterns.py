"""Table patterns and `diff` on a real Trino server."""

from tests.support.daemon import driftd, run_json
from tests.support.orders import create_orders, sqlite_sql
from tests.support.trino import scratch_trino


def test_a_schema_is_listed(tmp_path):
    sqlite_sql(tmp_path / "copy.db", f"{create_orders(rows=1)} CREATE TABLE only_here (id int)")
    copy = {"driver": "sqlite", "path": str(tmp_path / "copy.db")}

    def states(source, target, tables):
        config = {
            "connections": {"source": source, "target": target},
            "comparisons": [{"name": "db", "tables": tables, "recheck": {"rounds": 0}}],
        }
        return {result["comparison"]: result["error"] or result["state"] for result in run_json(tmp_path, config)[1]}

    with scratch_trino(brief=True) as server:
        server.sql("CREATE TABLE orders AS SELECT 1 AS id, 'order 1' AS note")
        server.sql("CREATE VIEW seen AS SELECT 1 AS id")
        trino = server.connection()
        for pattern in ("*", "*.*", f"{trino['catalog']}.DEFAULT.*"):
            assert states(trino, copy, pattern) == {"db.default.orders": "in_sync"}, pattern
        assert states(copy, trino, "main.*") == {"db.main.only_here": "drift", "db.main.orders": "in_sync"}
        url = server.url.replace("http://", "trino://reader@")
        done = driftd("diff", f"{url}/{trino['catalog']}/default/orders", copy["path"], "-x", "id")
        assert (done.returncode, "key: note (unique in the source" in done.stdout) == (0, True), done.stderr
