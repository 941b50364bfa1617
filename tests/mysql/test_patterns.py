"""Table patterns and `diff` on MySQL and MariaDB."""

from tests.support.daemon import driftd, run_json

TABLES = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE `b.c` (id int); CREATE VIEW v AS SELECT 1 AS id"


def states_of(folder, source, target, tables):
    config = {
        "connections": {"source": source.connection(), "target": target.connection()},
        "comparisons": [{"name": "db", "tables": tables, "recheck": {"rounds": 0}}],
    }
    return {result["comparison"]: result["state"] for result in run_json(folder, config)[1]}


def test_one_database_is_compared_with_another(schema, server, tmp_path):
    copy = server.create_schema()
    copy.sql(TABLES)
    schema.sql(f"{TABLES}; INSERT INTO a VALUES (7); CREATE TABLE lost (id int)")
    expected = {"a": "drift", '"b.c"': "in_sync", "lost": "drift"}
    for tables in ("*", {"include": f"{schema.name.upper()}.*", "target": "{table}"}):
        states = states_of(tmp_path, schema, copy, tables)
        assert states == {f"db.{schema.name}.{table}": state for table, state in expected.items()}
    done = driftd("diff", f"{server.url}/{schema.name}/a", f"{server.url}/{copy.name}", "--wait", 0)
    assert (done.returncode, "@@ missing id = 7 @@" in done.stdout) == (1, True), done.stderr
