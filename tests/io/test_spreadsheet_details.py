import io
import zipfile

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.io.writers import xlsx


def test_xlsx_batches_are_read_by_another_library(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "_BATCH_CELLS", 1)
    monkeypatch.setattr(xlsx, "_MIN_BATCH_ROWS", 2)
    columns = {
        "<a&b>": [" 007 ", "<r>x</r>", None, "=1&2", None],
        "number": [1.5, 1e-20, 1e15, float("inf"), None],
        "flag": pd.array([True, False, None, True, None], "boolean"),
    }
    wb.write(pd.DataFrame(columns), tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values)[:5] == [
        ("<a&b>", "number", "flag"),
        (" 007 ", 1.5, True),
        ("<r>x</r>", 1e-20, False),
        (None, "1000000000000000", None),
        ("=1&2", "inf", True),
    ]
    assert (sheet.dimensions, sheet["A1"].font.b, sheet["A2"].number_format) == ("A1:C6", True, "@")


def test_xlsx_escapes_round_trip(tmp_path):
    texts = ["a\r\nb\x01\x00", "_x0041_", "_x0041_x0042_", "_x0041\x01", "\uffff"]
    wb.write(pd.DataFrame({"text": texts}), tmp_path / "t.xlsx")
    assert wb.read(tmp_path / "t.xlsx")["text"].tolist() == texts


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
def test_exact_csv_keeps_blank_rows(tmp_path, width, name):
    values = [None, "Ann\nLee", None, None, "Bob", None]
    table = pd.DataFrame(dict.fromkeys(["name", "city", "street"][:width], values), dtype="str")
    wb.write(table, tmp_path / name, exact=True)
    assert wb.read(tmp_path / name).equals(table)


@pytest.mark.parametrize(
    ("value", "displayed", "expected"),
    [
        (2134, "02134", "02134"),
        (42, "C-0042", "C-0042"),
        (21341234, "02134-1234", "02134-1234"),
        (2134, "00000-2134", "02134"),
        (0, "000", "000"),
        (1050, "1,050", "1050"),
        (100, "100", "100"),
        (0, "0.00", "0"),
    ],
)
def test_ods_integer_keeps_its_displayed_zeros(read_contents, value, displayed, expected):
    cell = (
        "<table:table-row><table:table-cell office:value-type={}><text:p>{}</text:p>"
        "</table:table-cell></table:table-row>"
    )
    attributes = f'"float" office:value="{value}" calcext:value-type="float"'
    body = cell.format('"string"', "zip") + cell.format(attributes, displayed)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    assert read_contents(file.getvalue(), "t.ods")[0] == [["zip"], [expected]]
