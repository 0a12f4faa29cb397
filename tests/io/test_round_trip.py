"""`wb.read` returns every row that `wb.write` wrote, under the same header."""

import pandas as pd
import pytest

import workbench as wb

TABLES = {
    "blank_rows": {"a": [None, "x", None, "y", None], "b": [None, "1", None, "2", None]},
    "only_blank_rows": {"a": [None, None], "b": [None, None]},
    "whitespace_row": {"a": ["x", " "], "b": ["y", None]},
    "repeated_header": {"a": ["x", "a", "y"], "b": ["1", "b", "2"]},
    "single_column": {"a": ["x", None, "a", "y, z", None]},
    "numeric_header": {"1": ["3", "5"], "2.5": ["4.5", "6.5"]},
    "comment_header": {"# of items": ["x", "y", "z"]},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".csv", ".tsv.gz", ".xlsx"])
@pytest.mark.parametrize("name", TABLES)
def test_output_is_read_literally(tmp_path, name, suffix):
    expected = pd.DataFrame(TABLES[name], dtype="str")
    wb.write(expected, tmp_path / f"output{suffix}")
    pd.testing.assert_frame_equal(wb.read(tmp_path / f"output{suffix}"), expected)


def test_unambiguous_csv_has_no_signature(tmp_path):
    wb.write(pd.DataFrame({"a": ["x"], "b": ["y"]}), tmp_path / "output.csv")
    assert (tmp_path / "output.csv").read_bytes() == b"a,b\nx,y\n"


@pytest.mark.parametrize("separator", ",;|\t")
def test_quoted_title_of_foreign_file_is_skipped(tmp_path, separator):
    text = '"Customer list"\na,b,c\n1,2,3\n4,5,6\n'.replace(",", separator)
    (tmp_path / "input.csv").write_text(text, encoding="utf-8-sig")
    assert list(wb.read(tmp_path / "input.csv")) == ["a", "b", "c"]
