import pandas as pd
import pytest

import workbench as wb
from workbench.utils.errors import WorkbenchWarning

TABLE = pd.DataFrame({"name": ["Alder", "Tern"], "zip": ["02134", "60601"]})
CELLS = [["name", "zip"], ["Alder", "02134"], ["Tern", "60601"]]


@pytest.mark.parametrize("orient", ["records", "columns", "split", "index", "table"])
def test_pandas_json_orientations_are_read(read_contents, orient):
    text = TABLE.to_json(orient=orient, index=orient != "table" and None)
    assert [row[:2] for row in read_contents(text, "table.json")[0]] == CELLS


def test_json_arrays_with_header_row_are_read(read_contents):
    assert read_contents(str(CELLS).replace("'", '"'))[0] == CELLS


def test_nested_json_records_are_unwrapped(read_contents):
    text = f'{{"result": {{"total": 2, "records": {TABLE.to_json(orient="records")}}}}}'
    cells, report = read_contents(text)
    assert cells == CELLS and "'result.total'" in report.warnings[0]


def test_group_headings_above_header_are_skipped(read_contents):
    cells, report = read_contents("Who,,,Sums\nid,name,city,paid\n1,Alder,Exton,5\n2,Tern,Lyme,7\n")
    assert cells[0] == ["id", "name", "city", "paid"] and report.header == 2


def test_sparse_header_warns(read_contents):
    cells, report = read_contents("Who,,,Where\nBo,Tern,,Lyme\nMira,Vexley,cook,Exton\n")
    assert len(cells) == 3 and report.diagnostics[0].remedy.option == "header"


def test_unclosed_quotes_on_every_line_do_not_rescan_file(read_contents):
    cells, report = read_contents("a,b\n" + '1","\n' * 5000)
    assert len(cells) - 1 == len(report.mended) == 5000


def test_named_parquet_range_index_is_read_as_column(tmp_path):
    TABLE.set_axis(pd.RangeIndex(5, 7, name="id")).to_parquet(tmp_path / "t.parquet")
    assert wb.read(tmp_path / "t.parquet")["id"].tolist() == [5, 6]


def test_renamed_headers_warn(tmp_path):
    (tmp_path / "t.csv").write_text("phone,phone\n1,2\n")
    with pytest.warns(WorkbenchWarning, match="phone_2"):
        wb.read(tmp_path / "t.csv")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_pandas_only_dtypes_are_written_as_text(tmp_path, suffix):
    table = pd.DataFrame({"band": pd.cut([1, 9], [0, 5, 10]), "extra": [{}, {}]})
    wb.write(table, tmp_path / f"t.{suffix}")
    assert wb.read(tmp_path / f"t.{suffix}")["band"].tolist() == ["(0, 5]", "(5, 10]"]


def test_partition_values_preserve_leading_zeros(tmp_path):
    TABLE.to_parquet(tmp_path / "parts", partition_cols=["zip"])
    assert wb.read(tmp_path / "parts").to_numpy().tolist() == CELLS[1:]


def test_parquet_directory_preserves_file_order_and_all_columns(tmp_path):
    TABLE[:1][["name"]].to_parquet(tmp_path / "part.2.parquet")
    TABLE[1:].to_parquet(tmp_path / "part.10.parquet")
    assert wb.read(tmp_path).fillna("").to_numpy().tolist() == [["Alder", ""], CELLS[2]]


@pytest.mark.parametrize("cell", ["€5", "N°5"])
def test_short_utf_8_is_not_detected_as_windows_1252(read_contents, cell):
    assert read_contents(f"id,name,city\n0,{cell},€5\n1,Smith,Exton\n")[0][1][1] == cell


def test_mixed_encodings_warn(read_contents):
    _, report = read_contents("a,b\n1,Muñoz\n".encode() + "2,Zoë\n".encode("cp1252"))
    assert "Line 2" in report.warnings[0] and "mixes encodings" in report.warnings[0]


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
@pytest.mark.parametrize("text", ["1,Ann\n2,Bo\n", "name,paid\nAnn,1\nBo,2\nTotal,3\n"])
def test_table_with_read_warnings_can_be_written_by_pandas(tmp_path, text):
    (tmp_path / "input.csv").write_text(text)
    table = wb.read(tmp_path / "input.csv")
    assert table.attrs["reading"].doubts
    table.to_parquet(tmp_path / "output.parquet")
    assert pd.read_parquet(tmp_path / "output.parquet").equals(table)
