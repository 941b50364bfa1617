"""Tables, values and statements at the server's limits, and the number of statements in a check."""

import pytest

from tests.mysql.checks import TABLE, config, drift, numbers, result


@pytest.fixture
def small_packets(server):
    server.admin.sql("SET GLOBAL max_allowed_packet = 65536")
    yield
    server.admin.sql("SET GLOBAL max_allowed_packet = DEFAULT")


def postgres_at(database):
    return {"driver": "postgres", "dsn": database.dsn}


def test_a_table_of_a_thousand_columns(schema, database, tmp_path):
    columns = ", ".join(f"c{number} int" for number in range(999))
    for place in (schema, database):
        place.sql(f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t (id) VALUES (1), (2)")
    schema.sql("UPDATE t SET c998 = 0 WHERE id = 2")
    assert drift(result(tmp_path, config(postgres_at(database), schema.connection(), hash="sha256"))) == {
        ("changed", 2)
    }


def test_a_megabyte_of_marks_that_the_hash_escapes(schema, database, tmp_path):
    rows = "INSERT INTO t VALUES (1, repeat('a|', 1000000)), (2, repeat('a|', 1000000))"
    database.sql(f"{TABLE}; {rows}")
    schema.sql(f"CREATE TABLE t (id int PRIMARY KEY, v longtext); {rows}; UPDATE t SET v = CONCAT(v, '|') WHERE id = 2")
    configured = config(postgres_at(database), schema.connection(timeouts={"query": "20s"}), hash="sha256")
    assert drift(result(tmp_path, configured)) == {("changed", 2)}


@pytest.mark.usefixtures("small_packets")
def test_a_statement_that_is_too_long_is_not_taken_for_a_lost_connection(schema, tmp_path):
    schema.sql(f"{TABLE}; CREATE TABLE u LIKE t")
    listed = f"id NOT IN ({', '.join(map(str, range(15_000)))})"
    error = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u", where=listed))["error"]
    assert "raise the server's max_allowed_packet of 65536" in error


def test_a_small_check_takes_few_statements(schema, database, tmp_path):
    database.sql(f"{TABLE}; INSERT INTO t SELECT generate_series(0, 99), 'v'")
    schema.sql(f"{TABLE}; INSERT INTO t SELECT i, 'v' FROM {numbers(100)}")
    with schema.connect() as connection, connection.cursor() as cursor:

        def questions():
            cursor.execute("SHOW GLOBAL STATUS LIKE 'Questions'")
            return int(cursor.fetchone()[1])

        before = questions()
        assert result(tmp_path, config(postgres_at(database), schema.connection(), hash="sha256"))["in_sync"]
        # Two to set up, four for the catalogue, three for the probe, the checksum, the goodbye and this question.
        assert questions() - before <= 12


def test_no_statement_holds_a_character_that_the_process_list_cannot_show(schema, statements, tmp_path):
    schema.sql("""CREATE TABLE t (id varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, v text); CREATE TABLE u LIKE t;
        INSERT INTO t VALUES (_utf8mb4 x'F09F9880', 'a'), (_utf8mb4 x'F09F9881', 'a'); INSERT INTO u SELECT * FROM t;
        UPDATE u SET v = 'b' ORDER BY id LIMIT 1""")
    found = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u"))
    assert drift(found) == {("changed", "😀")}
    assert max(b"".join(statements())) < 0xF0


@pytest.mark.usefixtures("small_packets")
def test_keys_that_do_not_fit_one_statement_are_looked_up_in_several(schema, tmp_path):
    schema.sql(f"""CREATE TABLE t (id varchar(300) PRIMARY KEY, v int); CREATE TABLE u LIKE t;
        INSERT INTO t SELECT CONCAT(REPEAT('k', 200), i), 1 FROM {numbers(1000)}; INSERT INTO u SELECT id, 2 FROM t""")
    found = result(tmp_path, config(schema.connection(), schema.connection(), target_table="u"))
    assert drift(found) == {("changed", "k" * 200 + str(number)) for number in range(1000)}
