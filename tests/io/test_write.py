import csv
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import workbench as wb
from workbench.io.write import OUTPUT_SUFFIXES, write_atomically, write_tables
from workbench.io.writers import xlsx
from workbench.utils.errors import WorkbenchWarning

TABLE = pd.DataFrame(
    {
        "account": ["00417", "417", "0417", "4", "5"],
        "parcel": ["41000000000000001", "41000000000000002", None, "4.1E+16", "12E3"],
        "name": ["青葉商店", 'a "b", c\r\nd', " NA ", "<r>x</r>", "_x0041_\x07"],
    }
)


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def read_sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_leading_zeros_long_ids_and_special_characters_round_trip(tmp_path, suffix):
    for table in (TABLE, TABLE.head(0)):
        wb.write(table, tmp_path / f"t{suffix}")
        assert_frame_equal(wb.read(tmp_path / f"t{suffix}"), table)


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=5), max_size=5))
def test_exact_csv_round_trips_through_csv_module(tmp_path, cells):
    wb.write(pd.DataFrame({"a": cells}, dtype="str"), tmp_path / "t.csv", exact=True)
    assert read_csv_rows(tmp_path / "t.csv") == [["a"], *([cell] for cell in cells)]


def test_formulas_are_escaped_and_counted_but_numbers_are_not(tmp_path):
    formulas = ["=1+1", "+1 312 555 0100", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    non_formulas = ["-5", "+3.5", "-1e-3", "-1,200.50", "-", "a=b"]
    table = pd.DataFrame({"=head": formulas, "plain": non_formulas})
    with pytest.warns(WorkbenchWarning, match="7 cells"):
        assert wb.write(table, tmp_path / "t.csv").neutralised == 7
    expected = zip(
        ("'" + cell for cell in ["=head", *formulas]), ["plain", *non_formulas], strict=True
    )
    assert read_csv_rows(tmp_path / "t.csv") == [list(row) for row in expected]
    assert wb.write(table, tmp_path / "t.csv", exact=True).neutralised == 0
    assert read_csv_rows(tmp_path / "t.csv")[1][0] == "=1+1"


def test_xlsx_preserves_text_and_exact_numbers(tmp_path):
    table = pd.DataFrame(
        {
            "text": ["=1+1", "007"],
            "whole": [5, 41000000000000001],
            "real": [0.5, float("inf")],
            "flag": pd.array([True, None]),
        },
        index=pd.Index(["a", "b"], name="key"),
    )
    wb.write(table, tmp_path / "t.xlsx")
    assert read_sheets(tmp_path / "t.xlsx")["table"][1:] == [
        ("a", "=1+1", 5, 0.5, True),
        ("b", "007", "41000000000000001", "inf", None),
    ]
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active["B2"].data_type == "s"


def test_table_exceeding_row_limit_spans_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 2)
    with pytest.warns(WorkbenchWarning, match="takes 3"):
        wb.write(TABLE[["account"]], tmp_path / "t.xlsx")
    sheets = read_sheets(tmp_path / "t.xlsx").values()
    assert [cell for rows in sheets for (cell,) in rows[1:]] == TABLE["account"].tolist()


def test_failed_write_preserves_target_and_removes_temporary_file(tmp_path):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(wb.WorkbenchError, match="32,767"):
        wb.write(pd.DataFrame({"a": ["x" * 40_000]}), path)
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise KeyboardInterrupt
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_write_to_input_path_raises(tmp_path):
    source = tmp_path / "out_b.csv"
    source.write_text("a\n1\n")
    (tmp_path / "alias.csv").hardlink_to(source)
    for path in (source, tmp_path / "alias.csv"):
        with pytest.raises(wb.WorkbenchError, match="never overwritten"):
            wb.write(wb.read(source).head(0), path)
    with pytest.raises(wb.WorkbenchError, match="never overwritten"):
        write_tables({"a": TABLE, "b": TABLE}, tmp_path / "out.csv", protect=source)
    assert source.read_text() == "a\n1\n"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [("o.csv", ["o.csv", "o_b.csv"]), ("o.xlsx", ["o.xlsx"]), ("o", ["a.csv", "b.csv"])],
)
def test_multiple_tables_are_written_to_expected_paths(tmp_path, name, expected):
    report = write_tables({"a": TABLE, "b": TABLE}, tmp_path / name)
    assert [path.name for path in report.paths if path.exists()] == expected


def test_mixed_type_column_is_written_to_parquet_as_text(tmp_path):
    wb.write(pd.DataFrame({"ref": [204, "C204"]}), tmp_path / "t.parquet")
    assert wb.read(tmp_path / "t.parquet")["ref"].tolist() == ["204", "C204"]


def test_unknown_suffix_raises(tmp_path):
    with pytest.raises(wb.WorkbenchError, match="end its name"):
        wb.write(TABLE, tmp_path / "t.xls")


def test_csv_round_trip_imports_no_library_for_other_formats(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n")
    code = (
        "import sys, workbench as wb; wb.write(wb.read('in.csv'), 'out.csv'); print(*sys.modules)"
    )
    loaded_modules = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    ).split()
    assert not {"pyarrow.parquet", "python_calamine", "xlsxwriter", "lark"} & set(loaded_modules)
