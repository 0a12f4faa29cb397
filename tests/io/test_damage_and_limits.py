import gzip
import random
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.io import limits
from workbench.io.read import read_with_report

TABLE = pd.DataFrame({"id": ["01", "02", "03"], "name": ["Zoë", 'a "b", c', "x\ny"]})


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet", "json"])
def test_truncated_or_corrupt_file_loads_or_raises_workbench_error(tmp_path, suffix):
    path, rng = tmp_path / f"t.{suffix}", random.Random(0)
    TABLE.to_json(path, orient="records") if suffix == "json" else wb.write(TABLE, path)
    original_bytes, error_count = path.read_bytes(), 0
    for attempt in range(120):
        position = rng.randrange(len(original_bytes))
        path.write_bytes(
            original_bytes[:position]
            + (rng.randbytes(1) + original_bytes[position + 1 :]) * (attempt % 2)
        )
        try:
            read_with_report(path)
        except wb.WorkbenchError as error:
            assert str(error).startswith(f"Cannot read {path}: ")
            error_count += 1
    assert error_count or suffix == "csv"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (b"\n ,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "encoding"),
        ("a,b\n1,2".encode("utf-16-le"), "utf-16-le"),
        (b"<html><table></table></html>", "web page"),
        (b"%PDF-1.7\n", "document"),
        (b"PK\x03\x04 not a workbook", "damaged"),
        (b"\xd0\xcf\x11\xe0 not a workbook", "damaged"),
        (b'[{"a": 1},\n {"a": ', "line 2"),
        (b'[{"a": 1}, 2]', "not all objects"),
    ],
)
def test_non_table_input_raises_with_cause(read_contents, contents, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        read_contents(contents)


def test_missing_file_error_suggests_similar_name(tmp_path):
    (tmp_path / "people.csv").touch()
    with pytest.raises(wb.WorkbenchError, match=r"Did you mean 'people\.csv'"):
        wb.read(tmp_path / "poeple.csv")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("a," * 20_000 + "\n", "16,384 columns"),
        ("a,b\n1," + "x" * 1_000_001, "characters in a cell"),
        ('a,b\n1,"' + "x\n" * 500_001 + '"', "characters in a cell"),
        ('{"a":' * 33 + "1" + "}" * 33, "nesting"),
        ('{"a":' + "[" * 100_000, "nesting"),
        ("".join(f'{{"k{n}": 1}}\n' for n in range(17_000)), "16,384 columns"),
    ],
    ids=lambda value: value[:12],
)
def test_input_exceeding_limit_raises(read_contents, contents, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        read_contents(contents)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_size_limit_applies_to_decompressed_size(read_contents, monkeypatch, compress):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.FILE_BYTES._replace(maximum=10_000))
    with pytest.raises(wb.WorkbenchError, match="10,000 bytes"):
        read_contents(compress(b"a\n" * 6_000))


def test_workbook_exceeding_limit_raises(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "far apart"
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(wb.WorkbenchError, match="stray cells"):
        wb.read(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", limits.WORKBOOK_BYTES._replace(maximum=9_000))
    with pytest.raises(wb.WorkbenchError, match="9,000 bytes in a workbook"):
        wb.read(tmp_path / "t.xlsx")


def test_reading_a_csv_imports_no_compiler_or_parser_of_other_formats(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    code = "import sys, workbench; workbench.read('t.csv'); print(*sys.modules)"
    loaded_modules = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    ).split()
    assert not {"numba", "lark", "python_calamine", "xlsxwriter", "rapidfuzz"} & set(loaded_modules)
