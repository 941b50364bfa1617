"""Files that could be read in more than one way, or only in part."""

import gzip
import re

import pytest

from tests.support.files import Lake


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


def kinds(drift):
    return [found.split()[0] for found in drift]


AMOUNTS = "(VALUES (1, 1234.5), (2, -7.25), (3, 9.0))"
DAYS = "(VALUES (1, date '2024-01-02'), (2, date '2024-03-25'), (3, date '2024-01-01'))"
TIMES = "(VALUES (1, timestamp '2024-01-02 06:00'), (2, timestamp '2024-03-25 18:00'), (3, timestamp '2024-01-01'))"


def test_unambiguous_spellings_are_read(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, date '2024-01-02' AS due, -7.25 AS n")
    lake.write("t.csv", "id,due,n\n1,2 Jan 2024,\u22127.25\n")
    assert lake.drift("t.csv") == []


@pytest.mark.parametrize(
    ("values", "cells", "notation"),
    [
        (AMOUNTS, ["1234,5", "-7,25", "8"], "a decimal comma"),
        (AMOUNTS, ["1,234.50", "-7.25", "8"], "commas between thousands"),
        (AMOUNTS, ["1.234,5", "-7,25", "8"], "points between thousands"),
        (AMOUNTS, ["1\u00a0234,5", "-7,25", "8"], "spaces or apostrophes"),
        (AMOUNTS, ["1234.5", "(7.25)", "8"], "parentheses for the minus sign"),
        (AMOUNTS, ["1234.5", "7.25-", "8"], "the minus sign last"),
        (AMOUNTS, ["\uff11\uff12\uff13\uff14.\uff15", "\uff0d\uff17.25", "8"], "full-width digits"),
        (AMOUNTS, ["$1,234.5", "-$7.25", "$8"], "a unit or a currency"),
        (DAYS, ["02.01.2024", "25.03.2024", "08.08.2024"], "the day first"),
        (DAYS, ["2-Jan-24", "25-Mar-24", "8-Aug-24"], "month names"),
        (TIMES, ["1/2/2024 6:00 AM", "3/25/2024 6:00 PM", "8/8/2024 8:00 AM"], "the month first"),
        (TIMES, ["45293.25", "45376.75", "45000"], "a spreadsheet's day numbers"),
        (TIMES, ["1704175200", "1711389600", "1700000000"], "Unix seconds"),
    ],
)
def test_a_local_notation_is_refused_with_the_expression_that_reads_it(lake, values, cells, notation):
    lake.sql(f"CREATE TABLE t AS FROM {values} v(id, v)")
    lake.write("t.csv", "id;v\n" + "".join(f"{number};{cell}\n" for number, cell in enumerate(cells, 1)))
    message = lake.error("t.csv")
    assert f"with {notation}" in message
    assert cells[0] not in message
    (expression,) = re.findall(r"\(`(.*?)`\)", message)
    assert lake.drift("t.csv", target_expressions={"v": expression}) == ["changed 3"]


def test_both_readings_of_an_ambiguous_notation_are_named(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, date '2024-01-02' AS due, 1234 AS n")
    lake.write("t.jsonl", '{"id": 1, "due": "01/02/2024", "n": "1,234"}\n')
    message = lake.error("t.jsonl")
    assert re.search("the day first .* or with the month first", message)
    assert re.search("a decimal comma .* or with commas between thousands", message)
    assert lake.drift("t.jsonl", target_expressions={"due": "due", "n": "n"}) == ["changed 1"]


def test_a_stray_cell_is_a_changed_row(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, i AS n, i + 0.5 AS x FROM range(200) r(i)")
    rows = (f"{i};{'7,0' if i == 7 else i};{i}{',' if i in (8, 9) else '.'}5\n" for i in range(200))
    lake.write("t.csv", "id;n;x\n" + "".join(rows))
    assert lake.drift("t.csv") == ["changed 7", "changed 8", "changed 9"]


def test_without_a_key_an_empty_row_needs_the_setting(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
    lake.write("t.csv", "a,b\n1,2\n,\n")
    assert "set `empty_rows`" in lake.error("t.csv", primary_key=None)
    lake.target["empty_rows"] = "keep"
    assert kinds(lake.drift("t.csv", primary_key=None)) == ["extra"]
    lake.target["empty_rows"] = "skip"
    assert lake.drift("t.csv", primary_key=None) == []


def test_without_a_key_the_rows_of_one_column_are_not_taken_for_titles(lake):
    lake.write("a.csv", "name\nAnn\nSmith; John\n")
    lake.write("b.csv", "name\nBob\nSmith; John\n")
    lake.source = lake.target
    assert "set `skip_lines`" in lake.error("b.csv", source_table="a.csv", primary_key=None)
    lake.target |= {"skip_lines": 0, "delimiter": ","}
    assert kinds(lake.drift("b.csv", source_table="a.csv", primary_key=None)) == ["extra", "missing"]


@pytest.mark.parametrize(
    ("held", "other", "stored"),
    [("1.005::decimal(10,3)", "2::decimal(38,0)", "1"), ("9007199254740993", "2::double", "9007199254740992")],
)
def test_parts_are_not_united_at_the_cost_of_digits(lake, held, other, stored):
    lake.sql(f"""CREATE TABLE t AS FROM (VALUES (1, {stored}), (2, 2)) v(id, v);
        COPY (SELECT 1 AS id, {held} AS v) TO 'a.parquet'; COPY (SELECT 2 AS id, {other} AS v) TO 'b.parquet'""")
    assert "would alter its values" in lake.error("*.parquet")
    lake.sql("COPY (SELECT 1 AS id, 5 AS v) TO 'a.parquet'")
    assert lake.drift("*.parquet") == ["changed 1"]


def test_a_folder_is_read_whole_or_not_at_all(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.write("t/a.csv", "id\n1\n")
    lake.write("elsewhere/b.csv", "id\n2\n")
    (lake.folder / "t/linked").symlink_to(lake.folder / "elsewhere")
    assert lake.drift("t") == ["extra 2"]
    (lake.folder / "t/c.csv").symlink_to(lake.folder / "gone.csv")
    assert "c.csv is a link to nothing" in lake.error("t")
    lake.write("elsewhere/_delta_log/0.json", "{}")
    assert "is a Delta table" in lake.error("elsewhere/*.csv")


def test_a_query_reads_no_file_that_is_cut_off_or_outside_the_path(lake, monkeypatch):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.write("t.csv.gz", gzip.compress(b"id\n1\n")[:-8])
    assert "t.csv.gz is cut off" in lake.error(None, target_query="FROM read_csv(['t.csv.gz'])")
    lake.write("t.csv", "id\n2\n")
    (lake.scratch / "t.csv").write_text("id\n1\n")
    monkeypatch.chdir(lake.scratch)
    assert "from the working directory" in lake.error(None, target_query="FROM 't.csv'")
    monkeypatch.chdir(lake.folder)
    assert lake.drift(None, target_query="FROM 't.csv'") == ["extra 2", "missing 1"]


@pytest.mark.parametrize(
    ("value", "document"),
    [
        (
            """{'a "b", c': N::json, 'at': [1.5], 'none': NULL::json}""",
            '{"a \\"b\\", c": N, "at": [1.5], "none": null}',
        ),
        ("{'l': [[N::json, NULL], []], 's': NULL::struct(j json)}", '{"l": [[N, null], []], "s": null}'),
        ("map {1: {'j': N::json}}", '{"1": {"j": N}}'),
        ("union_value(j := N::json)::union(n int, j json)", '{"j": N}'),
        ("row(N::decimal(30,25), 2)", "[N, 2]"),
        ("{'n': N::decimal(30,25), 't': '1'}::variant", '{"n": N, "t": "1"}'),
    ],
)
def test_nested_values_keep_every_digit(lake, value, document):
    def spelt(text, last):
        return re.sub(r"\bN\b", f"{{0}}0.12345678901234567890123{last}{{0}}".format("'" if text is value else ""), text)

    lake.sql("CREATE TABLE t (id int)")
    lake.write("t.jsonl", "".join(f'{{"id": {n}, "v": {spelt(document, n)}}}\n' for n in (1, 2)) + '{"id": 3}\n')
    query = f"SELECT i AS id, CASE WHEN i < 3 THEN {spelt(value, 1)} END AS v FROM range(1, 4) r(i)"
    assert lake.drift("t.jsonl", source_table=None, source_query=query) == ["changed 2"]


def test_a_json_number_with_an_exponent_keeps_its_digits(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, 123456789012345678900::decimal(38,0) AS v FROM range(2) r(i)")
    lake.write("t.jsonl", '{"id": 0, "v": 1234567890123456789e2}\n{"id": 1, "v": 1234567890123456788E+2}\n')
    assert lake.drift("t.jsonl") == ["changed 1"]


def test_a_json_field_without_a_name_is_refused(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.write("t.jsonl", '{"id": 1, "": 1}\n')
    assert "an empty name" in lake.error("t.jsonl")


def test_a_json_record_may_have_escaped_names_nan_and_trailing_commas(lake):
    columns = """'NaN'::double AS "le:1e+06", '[1,{"a":"é"}]' AS text, '[1, 2]'::json AS document"""
    lake.sql(f"CREATE TABLE t AS SELECT range AS id, {columns} FROM range(2)")
    record = r'{ "id" : ID, "le:1e\u002B06": NaN, "text": [ 1, {"a": "\u00e9",}, ], "document": [1, TWO,], }'
    lake.write("t.jsonl", "".join(record.replace("ID", str(n)).replace("TWO", str(2 + n)) + "\n" for n in (0, 1)))
    assert lake.drift("t.jsonl") == ["changed 1"]
