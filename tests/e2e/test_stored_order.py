"""Copies that keep their source's order, or some of it, and whose differences are therefore found by position."""

import random
import shutil
import subprocess
import threading

import pytest

from tests.support.daemon import run_json
from tests.support.waiting import wait_until

KEYS = {"integer": ("i", "id"), "uuid": ("CAST(md5(CAST(i AS text)) AS uuid)", "id"), "pair": ("i % 7", "id, part")}


def sweep(folder, connections, key="id", **settings):
    comparison = {"name": "t", "primary_key": key.split(", "), "recheck": {"rounds": 0}, **settings}
    _, [result] = run_json(folder, {"connections": connections, "comparisons": [comparison]})
    assert result["error"] is None
    return result


def counts(missing=0, extra=0, changed=0, duplicate=0):
    return {"missing": missing, "extra": extra, "changed": changed, "duplicate": duplicate}


class Heaps:
    """Pages that are nine tenths empty make a large table of few rows."""

    ROWS = 40_000

    def __init__(self, database, folder, key, order="i"):
        self.database, self.folder = database, folder
        value, self.key = KEYS[key]
        rows = f"SELECT {value} AS id, 'p' || i AS part, i, repeat('v', 70) AS v FROM generate_series(1, {self.ROWS}) i"
        self.fresh_rows = rows.replace(f"1, {self.ROWS}", "{}, {}")
        for table, ordered in (("t", "i"), ("copy", order)):
            database.sql(
                f"CREATE UNLOGGED TABLE {table} WITH (fillfactor = 10, autovacuum_enabled = off) AS {rows} "
                f"ORDER BY {ordered}; ALTER TABLE {table} ADD PRIMARY KEY ({self.key}); ANALYZE {table}"
            )

    def sweep(self):
        side = {"driver": "postgres", "dsn": self.database.dsn}
        return sweep(self.folder, {"source": side, "target": side}, self.key, source_table="t", target_table="copy")

    def truth(self):
        tests = ("copy.v IS NULL", "t.v IS NULL", "t.v <> copy.v")
        columns = ", ".join(f"count(*) FILTER (WHERE {test})" for test in tests)
        return counts(*self.database.sql(f"SELECT {columns} FROM t FULL JOIN copy USING ({self.key})")[0])


@pytest.mark.parametrize("key", KEYS)
def test_heaps_in_one_order_are_summed_in_stretches(database, tmp_path, key):
    heaps = Heaps(database, tmp_path, key)
    equal = heaps.sweep()
    assert (equal["state"], equal["rows_checked"], equal["rows_compared"]) == ("in_sync", Heaps.ROWS, 0)
    database.sql(f"DELETE FROM copy WHERE i = 1; UPDATE copy SET v = 'wrong' WHERE i = {Heaps.ROWS}")
    drifted = heaps.sweep()
    assert (drifted["drift_by_kind"], drifted["rows_checked"]) == (counts(missing=1, changed=1), Heaps.ROWS)
    # Two whole hashed buckets would hold over 300 rows.
    assert key != "uuid" or drifted["rows_compared"] < 100


@pytest.mark.parametrize(
    "order", ["md5(i::text)", "i DESC", "CASE WHEN i > 25000 THEN md5(i::text) END NULLS FIRST, i"]
)
def test_heaps_in_other_orders_are_still_equal(database, tmp_path, order):
    heaps = Heaps(database, tmp_path, "uuid", order)
    result = heaps.sweep()
    assert (result["state"], result["rows_checked"], result["rows_compared"]) == ("in_sync", Heaps.ROWS, 0)
    database.sql("UPDATE copy SET v = 'wrong' WHERE i IN (3, 30000)")
    assert heaps.sweep()["drift_by_kind"] == counts(changed=2)


@pytest.mark.parametrize("value", ["i", "i::int8 * 1000003 - 20000000000", "9223372036854775807 - 40000 + i"])
def test_a_heap_in_the_order_of_its_key_is_summed_range_by_range(database, tmp_path, monkeypatch, value):
    monkeypatch.setitem(KEYS, "integer", (value, "id"))
    heaps = Heaps(database, tmp_path, "integer", "md5(i::text)")
    result = heaps.sweep()
    assert (result["state"], result["rows_checked"], result["rows_compared"]) == ("in_sync", Heaps.ROWS, 0)
    # The start of each range is found through the index.
    seeks = "SELECT idx_scan FROM pg_stat_user_tables WHERE relname = '{}'"
    wait_until(lambda: database.sql(seeks.format("t"))[0][0] > 100, "the server to count the seeks")
    assert database.sql(seeks.format("copy"))[0][0] < 50


def test_an_index_that_cannot_sort_the_key_does_not_multiply_the_reads(database, tmp_path):
    heaps = Heaps(database, tmp_path, "integer", "md5(i::text)")
    database.sql("ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE UNIQUE INDEX ON t (id NULLS FIRST)")
    assert heaps.sweep()["state"] == "in_sync"
    sessions = "SELECT FROM pg_stat_activity WHERE application_name = 'driftd' AND datname = current_database()"
    wait_until(lambda: not database.sql(sessions), "the sessions to end and report their reads")
    [(read,)] = database.sql("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 't'")
    assert Heaps.ROWS <= read < 8 * Heaps.ROWS


def test_a_row_that_is_stored_in_another_range_counts_in_its_own(database, tmp_path):
    heaps = Heaps(database, tmp_path, "integer", "md5(i::text)")
    database.sql("DELETE FROM t WHERE i = 20020; DELETE FROM copy WHERE i = 20020; ALTER TABLE t RESET (fillfactor)")
    database.sql("VACUUM t")
    assert database.sql(f"INSERT INTO t {heaps.fresh_rows.format(20020, 20020)} RETURNING ctid < '(9,0)'") == [(True,)]
    assert heaps.sweep()["drift_by_kind"] == counts(missing=1)


@pytest.mark.parametrize(("key", "order"), [*((key, "i") for key in KEYS), ("integer", "md5(i::text)")])
def test_heaps_are_counted_exactly_whatever_is_done_to_them(database, tmp_path, key, order):
    heaps, draw, added = Heaps(database, tmp_path, key, order), random.Random(key), Heaps.ROWS
    for _ in range(8):
        table, size = draw.choice(["t", "copy"]), draw.choice([1, 1, 30, 4000])
        start = draw.choice([0, Heaps.ROWS - size, draw.randrange(Heaps.ROWS)])
        some = f"i > {start} AND i <= {start + size}"
        changes = [
            f"DELETE FROM {table} WHERE {some}",
            f"UPDATE {table} SET v = v || 'x' WHERE {some}",
            f"WITH gone AS (DELETE FROM {table} WHERE {some} RETURNING *) INSERT INTO {table} TABLE gone",
            f"INSERT INTO {table} {heaps.fresh_rows.format(added + 1, added + size)}",
        ]
        added += size
        database.sql(draw.choice(changes))
        database.sql(f"VACUUM {table}")
        result = heaps.sweep()
        assert result["drift_by_kind"] == heaps.truth()
        assert [(result["rows_checked"],)] == database.sql("SELECT count(*) FROM t")


class Files:
    ROWS = 130_000

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, key="integer", where="true", status="'right'", more="", group=8192):
        """Each range of `i` has a row group to itself, so a change leaves the bytes of the others alone."""
        columns = f"{KEYS[key][0]} AS id, 'p' || i AS part, {status} AS status, CAST(i * 0.07 AS decimal(12, 2)) AS sum"
        rows = f"SELECT {columns} FROM (SELECT i FROM range({self.ROWS}) r(i) WHERE {where} {more})"
        self.copy(rows, name, f"ROW_GROUP_SIZE {group}")

    def copy(self, select, name, options="FORMAT parquet"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        statement = f"SET threads = 1; COPY ({select}) TO '{self.folder / name}' ({options})"
        subprocess.run(["duckdb", "-c", statement], check=True)

    def sweep(self, key="integer", source="a.parquet", target="b.parquet", **settings):
        side = {"driver": "files", "path": str(self.folder)}
        sides = {"source": side, "target": side}
        return sweep(self.folder, sides, KEYS[key][1], source_table=source, target_table=target, **settings)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("group", [8192, 50_000])
def test_files_in_one_order_are_read_again_only_where_they_differ(files, key, group):
    files.write("a.parquet", key)
    last, status = Files.ROWS - 1, "if(i IN (0, 70000), 'wrong', 'right')"
    files.write("b.parquet", key, f"i <> {last}", status, f"UNION ALL SELECT {Files.ROWS}", group)
    result = files.sweep(key)
    assert (result["drift_by_kind"], result["rows_checked"]) == (counts(1, 1, 2), Files.ROWS)
    assert key != "uuid" or result["rows_compared"] < 100


@pytest.mark.parametrize("key", ["integer", "uuid"])
@pytest.mark.parametrize("repeating", [["a"], ["b"], ["a", "b"]])
def test_a_key_is_a_duplicate_however_far_from_its_first_row(files, key, repeating):
    for name in "ab":
        files.write(f"{name}.parquet", key, more="UNION ALL SELECT 5" if name in repeating else "")
    assert files.sweep(key)["drift_by_kind"] == counts(duplicate=1)


def test_a_small_gap_in_a_file_is_named(files):
    made = "TIMESTAMP '2024-01-01' + to_seconds(i)"
    files.write("a.parquet", "uuid", status=made)
    files.write("b.parquet", "uuid", "i NOT BETWEEN 60000 AND 60007", made)
    assert [(cause["kind"], cause["rows"]) for cause in files.sweep("uuid")["causes"]] == [("gap", 8)]


def test_the_same_bytes_are_other_rows_in_another_partition_or_column(files):
    files.write("a/day=1/part.parquet", status="'right' AS other, 'wrong'")
    for copy in ("b/day=1", "c/day=2"):
        shutil.copytree(files.folder / "a/day=1", files.folder / copy)
    equal = files.sweep(source="a", target="b")
    assert (equal["state"], equal["rows_checked"]) == ("in_sync", Files.ROWS)
    swapped = {"column_map": {"other": "status", "status": "other"}}
    shouted = {"target_expressions": {"status": "upper(status)"}}
    for target, settings in (("c", {}), ("b", swapped), ("b", shouted)):
        assert files.sweep(source="a", target=target, **settings)["drift_by_kind"] == counts(changed=Files.ROWS)
    assert files.sweep(source="a", target="b", target_where="id > 0")["drift_by_kind"] == counts(missing=1)


def test_the_same_bytes_are_other_rows_beside_a_part_of_another_type(files):
    files.write("a/x.parquet", status="7")
    shutil.copytree(files.folder / "a", files.folder / "b")
    files.write("b/y.parquet", where="false", status="CAST(7 AS double)")
    spelt = {f"{side}_expressions": {"status": "CAST(status AS varchar)"} for side in ("source", "target")}
    assert files.sweep(source="a", target="b", **spelt)["drift_by_kind"] == counts(changed=Files.ROWS)


def test_a_chunk_that_is_longer_than_its_footer_says_is_compared_to_its_end(files):
    def zigzag(number):
        digits = [(2 * number >> shift) & 127 for shift in (0, 7, 14)]
        return bytes([digits[0] | 128, digits[1] | 128, digits[2]])

    for name, last in (("a", 1), ("b", 2)):
        rows = f"SELECT i AS id, if(i = {Files.ROWS - 1}, {last}, i * 7) AS v FROM range({Files.ROWS}) r(i)"
        files.copy(rows, f"{name}.parquet", "COMPRESSION uncompressed, ROW_GROUP_SIZE 200000")
        path = files.folder / f"{name}.parquet"
        sizes = f"SELECT max(total_compressed_size) FROM parquet_metadata('{path}') WHERE column_id = 1"
        size = int(subprocess.check_output(["duckdb", "-csv", "-noheader", "-c", sizes]))
        head, _, tail = path.read_bytes().rpartition(b"\x16" + zigzag(size))
        assert head
        path.write_bytes(head + b"\x16" + zigzag(size - 20) + tail)
    assert files.sweep()["drift_by_kind"] == counts(changed=1)


def test_a_part_may_arrive_between_two_sweeps_of_one_check(files):
    for side, status in (("a", "'right'"), ("b", "'wrong'")):
        for part in range(2):
            files.write(f"{side}/{part}.parquet", where=f"i % 2 = {part}", status=status)
    files.copy(f"SELECT * REPLACE ({Files.ROWS} AS id) FROM '{files.folder}/b/0.parquet' LIMIT 1", "late.parquet")
    arrival = threading.Timer(1.5, shutil.move, [files.folder / "late.parquet", files.folder / "b/2.parquet"])
    arrival.start()
    result = files.sweep(source="a", target="b", recheck={"rounds": 1, "delay": "2s"})
    arrival.join()
    assert result["drift_by_kind"]["changed"] == Files.ROWS


def test_a_part_that_is_lost_or_copied_twice_is_counted(files):
    for part in range(3):
        files.write(f"a/{part}.parquet", where=f"i % 3 = {part}")
    shutil.copytree(files.folder / "a", files.folder / "b")
    shutil.copy(files.folder / "b/0.parquet", files.folder / "b/1.parquet")
    result = files.sweep(source="a", target="b")
    assert result["drift_by_kind"] == counts(missing=Files.ROWS // 3, duplicate=Files.ROWS // 3 + 1)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("CAST(1.5 AS decimal(9, 1))", "CAST(0.15 AS decimal(9, 2))"),
        ("CAST(-1 AS integer)", "CAST(4294967295 AS uinteger)"),
        ("make_timestamp(1000)", "make_timestamp_ns(1000)"),
        ("''", "CAST(NULL AS varchar)"),
        ("0", "CAST(NULL AS integer)"),
        ("1 AS w, 2", "2 AS w, 1"),
    ],
)
def test_like_bits_are_not_taken_for_like_values(files, source, target):
    for name, value in (("a", source), ("b", target)):
        files.copy(f"SELECT 1 AS id, {value} AS v", f"{name}.parquet")
    assert files.sweep()["drift_by_kind"] == counts(changed=1)
