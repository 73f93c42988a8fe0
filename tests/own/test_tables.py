import json
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, strategies as st

from hbench._util.errors import HbenchError
from hbench.formats import tables
from hbench.formats.numbers import numbers_of
from hbench.formats.tables import ROW, read_table
from own.labs import write_table

cells = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(' ,;\t|"\n'), min_size=1).map(
    str.strip
)


@given(st.lists(st.tuples(cells.filter(bool), cells), min_size=1), st.sampled_from(",;\t|"))
def test_what_is_written_is_read(rows, separator):
    write_table([("file", "text"), *rows], delimiter=separator)
    assert read_table(Path("table.csv"), ["file", "text"])["file", "text"].rows() == [(a, b or None) for a, b in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_titles_and_empty_rows(encoding):
    Path("t.csv").write_bytes('sep=;\r\n"File";"Text";\r\n\r\n"a";"très doux";\r\n;;\r\nb\r\n'.encode(encoding))
    assert read_table(Path("t.csv"), ["file", "text"]).rows() == [("a", "très doux", 4), ("b", None, 6)]


def test_utf_8_with_few_letters_is_not_taken_for_another_encoding():
    Path("t.csv").write_text("x\n" + "\u22120.96075\n" * 9, "utf-8")
    assert read_table(Path("t.csv"), ["x"])["x"][0] == "\u22120.96075"


def test_json_lines():
    Path("t.jsonl").write_text("\n".join(map(json.dumps, [{"file": "a", "label": 1.0}, {"file": "b"}])))
    assert read_table(Path("t.jsonl"), ["file"]).rows() == [("a", "1", 1), ("b", None, 2)]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.parquet", pl.DataFrame.write_parquet),
        ("t.feather", pl.DataFrame.write_ipc),
        ("t.arrow", pl.DataFrame.write_ipc_stream),
    ],
)
def test_typed_columns_are_read_as_a_spreadsheets_are(name, save):
    columns = {
        " File": pl.Series([" a ", None, "b"], dtype=pl.Categorical),
        "Label": [1.0, float("nan"), None],
        "force": pl.Series([0.1, None, -2e-7], dtype=pl.Float32),
        "felt": [True, None, False],
        "words": [["soft", 'a "b"'], None, []],
    }
    save(pl.DataFrame(columns), name)
    table = read_table(Path(name), ["file"], ["label"])
    assert table.columns == ["file", "label", "force", "felt", "words", ROW]
    assert table.rows() == [("a", "1", "0.1", "True", r'["soft","a \"b\""]', 1), ("b", None, "-2e-7", "False", None, 3)]


def test_a_faulty_parquet_file_is_explained(monkeypatch):
    def refused(message, *required):
        with pytest.raises(HbenchError, match=message):
            read_table(Path("t.parquet"), required)

    pl.DataFrame({"file": ["a"] * 60, "text": [[1.5]] * 60}).write_parquet("t.parquet")
    refused("lacks group", "file", "group")
    refused("`text` holds", "file", "text")
    monkeypatch.setattr(tables, "MAX_CELLS", 100)
    refused("100 cells", "file")
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes()[:-9])
    refused("cannot be read as Parquet", "file")


def save_spreadsheet(path):
    def row(*cells):
        return f"<table:table-row>{''.join(f'<table:table-cell {cell}/>' for cell in cells)}</table:table-row>"

    text, number = 'office:value-type="string" office:string-value="{}"', 'office:value-type="float" office:value="{}"'
    data = row(text.format("File"), text.format("label")) + row(text.format("a"), number.format("2.0"))
    sheets = f'<table:table table:name="A">{row(text.format("Notes"))}</table:table>'
    sheets += f'<table:table table:name="B">{data}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{sheets}</office:spreadsheet>")


def test_an_excel_workbook_with_a_title_typed_cells_and_a_sheet_of_notes():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("presses")
    for row in (["Presses, week 1"], [], [None, "File", "Label", "force"], [None, "a", 2, 0.25], [], [None, 7, "très"]):
        sheet.append(row)
    sheet.merge_cells("A1:D1")
    workbook.save("t.XLSX")
    assert read_table(Path("t.XLSX"), ["file", "label"]).rows() == [("a", "2", "0.25", 4), ("7", "très", None, 6)]


def test_the_sheet_that_has_the_columns():
    save_spreadsheet("t.ods")
    assert read_table(Path("t.ods"), ["file", "label"]).rows() == [("a", "2", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('file,text\na,"soft\nb,hard\n', "Row 2 .* quote"),
        ("file,text\na,soft, quick\n", "Row 2 .* more cells"),
        ("file,text,Text\na,b,c\n", "two columns called text"),
        ("file,caption\na,b\n", "lacks text"),
        ("file,text\n", "no rows"),
        ("file,text\n" + "a,b\n" * 60, "100 cells"),
        ("file,text\n" + "a" * 1000, "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_table_is_explained(text, message, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 100)
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    Path("t.csv").write_text(text)
    with pytest.raises(HbenchError, match=message):
        read_table(Path("t.csv"), ["file", "text"])


def numbers(*cells):
    return numbers_of(pl.DataFrame({"x": cells, ROW: range(len(cells))}), ["x"], Path("t.csv")).ravel().tolist()


def test_either_decimal_mark():
    assert numbers("1.234", "-2e3") == [1.234, -2000]
    assert numbers("1,234", "\u22120,5", "1,5E-3") == [1.234, -0.5, 0.0015]
    assert numbers("1,234", "2,000.5") == numbers("1.234", "2.000,5") == numbers("1 234", "2 000,5") == [1234, 2000.5]


@pytest.mark.parametrize(("cells", "message"), [(("1,234", "7"), "or thousands"), (("0.5", "0,5"), "another decimal")])
def test_an_ambiguous_number_is_not_guessed(cells, message):
    with pytest.raises(HbenchError, match=message):
        numbers(*cells)
