"""Statistics and queries on MySQL's own types."""

import json

from tests.support.daemon import driftd, write_config


def test_zero_dates_have_no_extreme_and_a_query_keeps_its_order(schema, tmp_path):
    schema.sql("""
        SET sql_mode = '';
        CREATE TABLE t (id int PRIMARY KEY, day datetime, span time, v varchar(9) CHARACTER SET latin1, f float);
        INSERT INTO t VALUES (1, '0000-00-00', '-01:00', 'a', 0.1), (2, '2024-01-02', '10:00', 'A', 0.1),
            (3, '2024-01-03', '100:00', 'é', NULL)""")
    data = ["-c", write_config(tmp_path, {"connections": {"shop": schema.connection()}}), "shop"]
    done = driftd("show", *data, "--format", "json")
    assert done.returncode == 0, done.stderr
    found = [column["statistics"] for column in json.loads(done.stdout)["columns"]]
    assert [(column["distinct"], column["min"], column["max"]) for column in found[1:]] == [
        (3, "2024-01-02 00:00:00", "2024-01-03 00:00:00"),
        (3, "10:00:00", "10:00:00"),
        (3, "A", "é"),
        (1, "0.1", "0.1"),
    ]
    assert driftd("query", *data, "SELECT id FROM t ORDER BY id DESC", "--format", "csv").stdout == "id\n3\n2\n1\n"
    assert driftd("query", *data, f"SELECT 1 INTO OUTFILE '{tmp_path}/out'").returncode == 2
    assert driftd("validate", *data, "--min", "day=2000-01-01").returncode == 1
