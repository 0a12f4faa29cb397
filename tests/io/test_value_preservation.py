"""Reading with default settings changes and loses no value. All inputs are invented."""

import datetime as dt
import io
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

import workbench as wb
from workbench.io.readers import delimited
from workbench.io.tables import as_table
from workbench.standardize.text_conversion import to_text_array

ROWS = [["name", "city"], ["Ada Lane", "Ely"]]


def build_workbook(rows, first_row=1, first_column=1, number_format="General"):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row_number, row in enumerate(rows, first_row):
        for column_number, value in enumerate(row, first_column):
            workbook.active.cell(row_number, column_number, value).number_format = number_format
    workbook.save(buffer)
    return buffer.getvalue()


def rewrite_archive(data, edit_name=str, edit_content=bytes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            target.writestr(edit_name(name), edit_content(source.read(name)))
    return buffer.getvalue()


@pytest.mark.parametrize("ascii_row_count", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        ("cp1252", [f"Hélène Côté;Bât. n°{index}" for index in range(200)]),
        ("cp1252", ["a;5€", "b;6£", "c;7°"] * 50),
        ("cp1252", ["Müller;Köln"]),
        ("cp1252", ["Bjørn Sæther;Tromsø"]),
        ("cp1252", ["Studio meublé;25 m² à 600 €"]),
        ("cp1252", [f"Maison à Orléans;{area} m², 900 €" for area in range(20, 70)]),
        ("cp1252", ["Hélène;Sète"]),
        ("utf-16", ["上海;Zoë"]),
        ("cp1252", ["Þórður Jónsson;Hafnarfjörður"]),
        ("cp1254", ["Ayşe Yılmaz;Ankara", "Ömer Çelik;Muğla"]),
        ("cp1250", ["Dvořák;Plzeň", "Wałęsa;Gdańsk"]),
        ("cp1251", ["Анна Смирнова;Тверь"]),
        ("cp1253", ["Γιώργος Παπαδόπουλος;Αθήνα"]),
        ("cp1254", ["Yılmaz;İstanbul", "Şahin;Muğla"]),
        ("cp1255", ["דוד כהן;ירושלים"]),
        ("cp1256", ["محمد عبد الله;القاهرة"]),
        ("cp874", ["สมชาย;กรุงเทพ"]),
        ("cp932", ["山田太郎;東京都港区", "佐藤花子;大阪市北区"]),
        ("cp949", ["김민준;서울특별시"]),
        ("cp950", ["陳大文;臺北市中正區"]),
        ("gb18030", ["王伟;北京市朝阳区"]),
        ("utf-8", ["€5;N°5"]),
    ],
)
def test_read_decodes_windows_code_page(read_contents, encoding, lines, ascii_row_count):
    lines = ["name;place", *["John Smith;London"] * ascii_row_count, *lines]
    cells, _ = read_contents(("\n".join(lines) + "\n").encode(encoding))
    assert cells[1 + ascii_row_count :] == [
        line.split(";") for line in lines[1 + ascii_row_count :]
    ]


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("9999-12-31", "us"),
        ("0001-01-01", "us"),
        ("1600-02-29T12:00:00.000001", "us"),
        ("1960-01-01T00:00:00.123456789", "ns"),
    ],
)
def test_read_keeps_int96_timestamp(tmp_path, text, unit, store_schema):
    path = tmp_path / "contracts.parquet"
    table = pa.table({"end": pa.array([text, None]).cast(pa.timestamp(unit))})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    for source in (path, tmp_path):
        assert to_text_array(wb.read(source)["end"]).to_pylist() == [text, None]


@pytest.mark.parametrize(
    ("values", "data_type", "expected"),
    [
        ([Decimal("1.50")], pa.decimal32(5, 2), ["1.5"]),
        ([Decimal("-7.00")], pa.decimal64(12, 2), ["-7"]),
        ([-719_528, 0], pa.date32(), ["0000-01-01", "1970-01-01"]),
        ([2**31 - 1, 1 - 2**31], pa.date32(), ["infinity", "-infinity"]),
        ([2**63 - 1, 0], pa.timestamp("us"), ["infinity", "1970-01-01"]),
        ([253_402_300_800_000], pa.timestamp("ms"), ["10000-01-01"]),
        ([253_402_300_799_000], pa.timestamp("ms", "Asia/Tokyo"), ["9999-12-31T23:59:59+00:00"]),
        ([1, 10**9], pa.time64("ns"), ["00:00:00.000000001", "00:00:01"]),
    ],
)
def test_parquet_values_have_a_text_form(tmp_path, values, data_type, expected):
    column = pa.array([*values, None], data_type)
    pq.write_table(pa.table({"value": column}), tmp_path / "t.parquet")
    assert to_text_array(column).to_pylist() == [*expected, None]
    assert to_text_array(wb.read(tmp_path / "t.parquet")["value"]).to_pylist() == [*expected, None]


def test_unreadable_partition_is_an_error(tmp_path, monkeypatch):
    pd.DataFrame({"id": [1, 2], "year": [1, 2]}).to_parquet(tmp_path, partition_cols=["year"])
    list_directory = Path.iterdir

    def deny_partition(path):
        if path.name == "year=2":
            raise PermissionError(13, "Permission denied", str(path))
        return list_directory(path)

    monkeypatch.setattr(Path, "iterdir", deny_partition)
    with pytest.raises(wb.WorkbenchError, match="year=2 is not readable: Permission denied"):
        wb.read(tmp_path)


def test_directory_includes_every_parquet_file(tmp_path):
    names = ["a.parquet", "b.PARQUET", "c.parq", "d_000", "_year=1/e.parquet", "_temporary/f.pq"]
    for index, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table({"id": [index]}), tmp_path / name)
    (tmp_path / "README").write_text("Notes")
    assert sorted(wb.read(tmp_path)["id"]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("number_format", "value", "expected"),
    [
        ("[<=99999]00000;00000-0000", 2134, "02134"),
        ("[<=99999]00000;00000-0000", 21340007, "02134-0007"),
        ("00000;@", 2134, "02134"),
        ("00000-0000", 2134, "02134"),
        ("[Blue][$-409]00000_);[Red](00000)", 2134, "02134"),
        (r"000\.000\.000\-00", 1234567890, "012.345.678-90"),
        ('0#" "##" "##" "##" "##', 612345678, "06 12 34 56 78"),
        ('"C-"0000', 42, "C-0042"),
        ("##000", 7, "007"),
        ("000", 12345, "12345"),
        ("000", 1.5, "1.5"),
        ("#,##0.00", 1234, "1234"),
        ("00%", 1, "1"),
        ("00000", "7", "7"),
        ("yyyy-mm-dd", dt.date(2021, 4, 3), "2021-04-03"),
    ],
)
def test_read_applies_zero_padding_format(read_contents, number_format, value, expected):
    data = build_workbook([["name", "code"], ["Alder", value]], 3, 2, number_format)
    assert read_contents(data)[0][1] == ["Alder", expected]


@pytest.mark.parametrize(
    ("cell", "warning_count"),
    [
        (b'<c r="B2" t="str"><f>A2</f></c>', 1),
        (b'<c r="B2" t="str"><f>A2</f><v></v></c>', 0),
        (b'<c r="B2"><f>A2</f><v>1</v></c><c r="C2"><f t="shared" si="0"/></c>', 1),
    ],
)
def test_formula_without_result_is_reported(read_contents, cell, warning_count):
    def replace_cell(xml):
        return xml.replace(b'<c r="B2" t="n"><v>7</v></c>', cell)

    data = rewrite_archive(build_workbook([["a", "b"], ["x", 7]]), edit_content=replace_cell)
    assert len(read_contents(data)[1].warnings) == warning_count


@pytest.mark.parametrize(("row_count", "column_count"), [(100, 0), (5000, 0), (0, 30), (300, 60)])
def test_leading_empty_rows_and_columns_are_skipped(read_contents, row_count, column_count):
    workbook, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("S")
    for row_index, row in enumerate(ROWS, row_count):
        for column_index, value in enumerate(row, column_count):
            sheet.write(row_index, column_index, value)
    workbook.save(buffer)
    text = "".join(";" * column_count + ";".join(row) + "\n" for row in ROWS)
    for contents in (
        build_workbook(ROWS, row_count + 1, column_count + 1),
        buffer.getvalue(),
        "\r\n" * row_count + text,
        (";" * (column_count + 1) + "\n") * row_count + text,
    ):
        cells, report = read_contents(contents)
        assert (cells, report.header) == (ROWS, row_count + 1)


@pytest.mark.parametrize("member_prefix", ["", "xl/worksheets", "xl/shared", "xl/styles"])
@pytest.mark.parametrize("field_offset", [4, 10, 12], ids=["version", "time", "date"])
def test_zip_local_header_mismatch_is_tolerated(read_contents, member_prefix, field_offset):
    data = bytearray(build_workbook(ROWS))
    for member in zipfile.ZipFile(io.BytesIO(data)).infolist():
        if member.filename.startswith(member_prefix):
            data[member.header_offset + field_offset] ^= 1
    assert read_contents(bytes(data))[0] == ROWS


def test_zip_with_trailing_bytes_or_backslashes_is_read(read_contents):
    data = build_workbook(ROWS)
    assert read_contents(data + b"\r\n" * 50)[0] == ROWS
    assert read_contents(rewrite_archive(data, lambda name: name.replace("/", "\\")))[0] == ROWS


@pytest.mark.parametrize("block_size", range(40, 60))
def test_quoted_crlf_at_block_boundary_is_preserved(read_contents, monkeypatch, block_size):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block_size)
    assert read_contents("a,b\r\n" + 'x,"one\r\ntwo"\r\n' * 20)[0][1:] == [["x", "one\r\ntwo"]] * 20


@pytest.mark.parametrize(
    ("last_cell", "warning_count"), [("606", 1), ('"606', 1), ("60601", 0), ("606\n", 0)]
)
def test_truncated_last_cell_is_reported(read_contents, last_cell, warning_count):
    cells, report = read_contents("name,zip\nAda,02134\nBo,19341\nCy," + last_cell)
    assert (len(cells), len(report.warnings)) == (4, warning_count)


@pytest.mark.parametrize("last_value", ["50667", "Nord"])
@pytest.mark.parametrize(
    "title",
    [
        "Kundenliste;;;;Seite 1\n",
        "Kundenliste;;;;Seite 1\n;;;;\n",
        "Kundenliste;;;;Seite 1\nFiliale West;;;;01.02.2024\n\n",
        "Kundenliste;;;Seite 1;\n",
    ],
)
def test_title_with_gaps_is_not_the_header(read_contents, title, last_value):
    lines = ["Name;Vorname;Ort;Beruf;Bezirk", f"Koch;Anna;Ulm;Ärztin;{last_value}"]
    text = title + "\n".join(lines) + "\n"
    for contents in (text, build_workbook([line.split(";") for line in text.splitlines()])):
        assert read_contents(contents)[0] == [line.split(";") for line in lines]


@pytest.mark.parametrize("header", [",,c,d", "a,,c,d", ",b,c,d", "a,b,c,"])
def test_header_with_unnamed_columns_is_not_a_title(read_contents, header):
    assert read_contents(f"{header}\np,q,r,s\nt,u,v,w\n")[1].header == 1


def test_sparse_json_keys_stay_in_their_rows(read_contents):
    records = [{"a": 1}, {"b": {"x": "p"}}, {"a": 2, "c": [1]}, {"b": {"y": True}}]
    assert read_contents("\n".join(map(json.dumps, records)), "t.jsonl")[0][1:] == [
        [1, None, None],
        [None, {"x": "p", "y": None}, None],
        [2, None, [1]],
        [None, {"x": None, "y": True}, None],
    ]


class ArrowSeries:
    """The interface of a Polars Series: a name and an Arrow stream, without a schema."""

    name = "city"

    def __init__(self, values):
        self.__arrow_c_stream__ = pa.chunked_array([values]).__arrow_c_stream__


def test_as_table_accepts_an_arrow_series():
    text = pa.array(["Ely", "Ulm"], pa.string_view())
    categories = pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.uint32()), text)
    for values in (text, categories):
        assert as_table(ArrowSeries(values)).to_dict("list") == {"city": ["Ely", "Ulm"]}
    assert as_table(pa.array([1, 2])).to_dict("list") == {"value": [1, 2]}
