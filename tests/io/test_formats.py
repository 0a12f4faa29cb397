import datetime as dt
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

import workbench as wb
from workbench.io.tables import as_table
from workbench.utils.errors import WorkbenchWarning


def build_workbook(formats=None, **sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    workbook.save(file)
    return file.getvalue()


def test_mixed_types_in_sheet_become_text_that_rules_can_validate(tmp_path):
    rows = [["id", "ref"], *enumerate([204, "204", "C204", 7.5, None])]
    (tmp_path / "t.xlsx").write_bytes(build_workbook(Refs=rows))
    table = wb.read(tmp_path / "t.xlsx")
    assert table["ref"].dropna().tolist() == ["204", "204", "C204", "7.5"]
    failures = wb.validate(table, "Whole: ref IS NULL OR IsOnlyDigits(ref)").failures()
    assert failures["ref"].to_dict() == {2: "C204", 3: "7.5"}


def test_cells_are_read_as_displayed(read_contents):
    cells = [2134, 21340007, dt.date(2021, 4, 3), dt.datetime(2021, 4, 3, 9), True, "#N/A"]
    rows = [[], [None, "Title"], [None, *"abcdef"], [], [None, *cells]]
    actual, report = read_contents(
        build_workbook({"B5": "00000", "C5": r"00000\-0000"}, S=rows), "t.xlsx"
    )
    assert actual[1] == ["02134", "02134-0007", "2021-04-03", "2021-04-03T09:00:00", "true", "#N/A"]
    assert (report.header, [line.number for line in report.skipped]) == (3, [1, 2, 4])


def test_formulas_without_a_saved_result_are_reported(read_contents):
    _, report = read_contents(build_workbook(S=[["a", "b"], [1, "=A2+1"]]), "t.xlsx")
    assert "without a result" in report.warnings[0]


def test_first_table_sheet_is_read_and_other_sheets_are_reported(read_contents):
    data = build_workbook(
        Cover=[["Read me"]], People=[["a", "b"], [1, 2]], Firms=[["c", "d"], [3, 4]]
    )
    cells, report = read_contents(data, "t.xlsx")
    assert cells[0] == ["a", "b"]
    assert "Firms" in report.warnings[0]
    for sheet in ("firms", 3, "3"):
        assert read_contents(data, "t.xlsx", sheet=sheet)[0][0] == ["c", "d"]
    with pytest.raises(wb.WorkbenchError, match="Did you mean 'Firms'"):
        read_contents(data, "t.xlsx", sheet="Frims")


def test_xls_cells_are_read_as_text_and_truncation_raises(read_contents):
    workbook, file = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("S")
    for position, (name, value) in enumerate(
        {"zip": "02134", "ref": 204, "name": "Zoë 李"}.items()
    ):
        sheet.write(0, position, name)
        sheet.write(1, position, value)
    sheet.write(0, 3, "born")
    sheet.write(1, 3, 25763, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
    workbook.save(file)
    cells, _ = read_contents(file.getvalue(), "t.xls")
    assert cells == [["zip", "ref", "name", "born"], ["02134", "204", "Zoë 李", "1970-07-14"]]
    with pytest.raises(wb.WorkbenchError, match="damaged"):
        read_contents(file.getvalue()[:1000], "t.xls")


def test_ods_cells_are_read_as_text(read_contents):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="204"/>'
    rows = [text.format("zip") + text.format("ref"), text.format("02134") + number]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    assert read_contents(file.getvalue(), "t.ods")[0] == [["zip", "ref"], ["02134", "204"]]


RECORDS = [{"id": 41000000000000001, "zip": "02134"}, {"zip": "NA"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps({"data": RECORDS})),
        ("t.json", json.dumps({"id": [41000000000000001, None], "zip": ["02134", "NA"]})),
        ("t.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("t.jsonl", "// exported today\n" + ",\n".join(map(json.dumps, RECORDS))),
        ("t.json", "\n".join(map(json.dumps, RECORDS))),
        ("t.csv", json.dumps(RECORDS)),
    ],
)
def test_json_layouts_give_equal_tables(read_contents, name, text):
    assert read_contents(text, name)[0] == [
        ["id", "zip"],
        [41000000000000001, "02134"],
        [None, "NA"],
    ]


def test_nested_json_stays_nested_and_mixed_fields_become_text(read_contents):
    text = """[{"pos": {"x": 1}, "kids": [{"n": "a"}], "ref": 204, "ref": 1, "big": 1%s},
               {"pos": null, "kids": [], "ref": "C204", "big": 7}]""" % ("0" * 25)
    assert read_contents(text, "t.json")[0] == [
        ["pos", "kids", "ref", "ref_2", "big"],
        [{"x": 1}, [{"n": "a"}], "204", 1, "1" + "0" * 25],
        [None, [], "C204", None, "7"],
    ]


def test_invalid_json_line_is_reported_and_other_lines_load(read_contents):
    cells, report = read_contents('{"a": 1}\n{"a": \n{"a": 3}\n', "t.jsonl")
    assert cells == [["a"], [1], [3]]
    assert [line.number for line in report.rejected] == [2]


def test_parquet_preserves_nullable_long_integers(tmp_path):
    pq.write_table(pa.table({"id": [41000000000000001, None]}), tmp_path / "part.parquet")
    for path in (tmp_path, tmp_path / "part.parquet"):
        assert wb.read(path)["id"].tolist() == [41000000000000001, pd.NA]


def test_format_is_detected_from_contents(read_contents):
    assert read_contents(build_workbook(S=[["a"], [1]]), "t.csv")[0] == [["a"], ["1"]]
    for name in ("t.xlsx", "t.parquet", "t.json", "t.csv.gz", "t"):
        assert read_contents("a\tb\n1\t2\n", name)[0] == [["a", "b"], ["1", "2"]]


def test_as_table_accepts_frames_series_and_arrow_tables():
    frame = pd.DataFrame({0: [1], "a": ["x"]}, index=["r"])
    assert as_table(frame) is frame
    assert list(as_table(frame["a"])) == ["a"]
    assert list(as_table(pa.table([[1], [2]], ["a", "a"]))) == ["a", "a_2"]
    levels = pd.MultiIndex.from_tuples([("a", "x"), ("b", "")])
    assert list(as_table(frame.set_axis(levels, axis=1))) == ["a.x", "b"]
    with pytest.warns(WorkbenchWarning, match="a_2"):
        assert list(as_table(frame.set_axis(["a", "a"], axis=1))) == ["a", "a_2"]
    with pytest.raises(wb.WorkbenchError, match="not a list"):
        as_table([1])
