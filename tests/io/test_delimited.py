import csv
import gzip
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.utils.errors import WorkbenchWarning

ROWS = [
    ["id", "name", "note"],
    ["007", "Zoë Muñoz", 'says "hi", then;\ngoes'],
    ["41000000000000001", "NA", None],
    ["12E3", " null ", "1,5"],
]


def format_csv(rows=ROWS, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


FILE_VARIANTS = {
    "plain": format_csv(),
    **{f"separator {separator!r}": format_csv(delimiter=separator) for separator in ";\t|"},
    "line feeds": format_csv(lineterminator="\n"),
    "carriage returns": format_csv(lineterminator="\r"),
    "doubled returns": format_csv(lineterminator="\r\r\n"),
    "no last line end": format_csv().rstrip(),
    "end-of-file mark": format_csv() + "\x1a",
    "all quoted": format_csv(quoting=csv.QUOTE_ALL),
    **{encoding: format_csv().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "gzip": gzip.compress(format_csv().encode()),
    "declared separator": "sep=^\n" + format_csv(delimiter="^"),
    "title": "Members, by name\n\n" + format_csv(),
    "title without a gap": "Members, by name\nExported,2024-01-01\n" + format_csv(),
    "title over semicolons": "Members, by name, 2024\n" + format_csv(delimiter=";"),
    "padded titles": "Members,,\nExported:,2024-01-01,\n,,\n" + format_csv(),
    "comments": "# Exported today\n# By the front desk\n" + format_csv(),
    "markdown fence": "```csv\n" + format_csv() + "```\n",
    "empty rows": format_csv([[], ROWS[0], ["", " ", ""], ROWS[1], [" "], *ROWS[2:], [], []]),
    "empty columns": format_csv([["", *row, "", ""] for row in ROWS]),
    "trailing separators": format_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "two files joined": format_csv(ROWS[:2]) + "\ufeff" + format_csv([ROWS[0], *ROWS[2:]]),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_read_is_independent_of_file_format(read_contents, variant):
    cells, report = read_contents(FILE_VARIANTS[variant])
    assert cells == ROWS
    assert not report.warnings


def test_repeated_blank_and_invisible_headers_are_renamed_and_reported(read_contents):
    text = "\ufeffid,phone,phone,,Name ,name\n1,555-0101,555-0102,x,Alder,Tern\n"
    cells, report = read_contents(text)
    assert cells[0] == ["id", "phone", "phone_2", "column_4", "Name", "name"]
    assert cells[1] == ["1", "555-0101", "555-0102", "x", "Alder", "Tern"]
    assert [header.position for header in report.renamed] == [3, 4, 5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,a_2\nx,y,z", [["a", "a_2_", "a_2"], ["x", "y", "z"]]),
        (",name\n0,Ann", [["column_1", "name"], ["0", "Ann"]]),
        ("name,,\nAnn,5,x", [["name", "column_2", "column_3"], ["Ann", "5", "x"]]),
        ("id,name\n", [["id", "name"]]),
        ("name\nAlder, Inc\nTern", [["name"], ["Alder, Inc"], ["Tern"]]),
        ("address\n64 Quarry Rd, Exton, PA", [["address"], ["64 Quarry Rd, Exton, PA"]]),
        ('name\n"Vexley, Mira"', [["name"], ["Vexley, Mira"]]),
        ("sep=,\nname\nAnn\nBo", [["name"], ["Ann"], ["Bo"]]),
        ('id, name\n1, "Vexley, Mira"', [["id", "name"], ["1", "Vexley, Mira"]]),
        ("a;b\n1,5;2,5\n3,5;4,5", [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]),
        ("a,b\nx;y;z,1\nx;y;z,2", [["a", "b"], ["x;y;z", "1"], ["x;y;z", "2"]]),
        ('a,b\n"Big" Joe,5\' 2"', [["a", "b"], ['"Big" Joe', "5' 2\""]]),
        ('a,b\n"x \\"y\\", z",1', [["a", "b"], ['x "y", z', "1"]]),
        ("name,2019,2020\nAnn,1,2", [["name", "2019", "2020"], ["Ann", "1", "2"]]),
        ("# of rooms,name\n2,Ann", [["# of rooms", "name"], ["2", "Ann"]]),
    ],
)
def test_irregular_layouts_are_parsed(read_contents, text, expected):
    cells, report = read_contents(text)
    assert cells == expected
    assert not report.rejected


def test_report_lists_every_irregular_line(read_contents):
    text = 'Title\nid,name\n1,"two\nlines"\n\n2\n3,Alder, Inc\n4,"open\n5,Tern\n6,"Quince"\nid,name'
    cells, report = read_contents(text)
    assert [row[0] for row in cells[1:]] == ["1", "2", "4", "5", "6"]
    assert report.header == 2
    assert [line.number for line in report.skipped] == [1, 5, 11]
    assert [line.number for line in report.mended] == [6, 8]
    assert [(line.number, line.text) for line in report.rejected] == [(7, "3,Alder, Inc")]


def test_line_numbers_count_the_line_breaks_inside_cells(read_contents):
    _, report = read_contents('id,name\n1,"two\nlines"\n\n2,x\n')
    assert [line.number for line in report.skipped] == [4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n1,a\n2,b\n3,c,d\n", "Left out line 4"),
        ("1,Ann\n2,Bo\n", "looks like a record"),
        ("a,b\nr1,x,y\nr2,x,y\n", "more cells than the header"),
        ("name,paid\nAnn,1\nBo,2\nTotal,3\n", "looks like a total"),
    ],
)
def test_read_warns_when_data_may_be_wrong_or_missing(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.warns(WorkbenchWarning) as caught:
        table = wb.read(tmp_path / "t.csv")
    assert message in str(caught[0].message)
    assert message in repr(table.head(1).attrs["reading"])


def test_header_separator_and_encoding_override_detection(read_contents):
    data = "a~b\nимя~город\nАня~Тверь\n".encode("cp1251")
    options = {"separator": "~", "encoding": "cp1251"}
    assert read_contents(data, header=2, **options)[0] == [["имя", "город"], ["Аня", "Тверь"]]
    assert read_contents(data, header=False, **options)[0][:2] == [
        ["column_1", "column_2"],
        ["a", "b"],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "counting from 1"),
        ({"header": 99}, "no row starts"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "ascii"}, "line 2"),
    ],
)
def test_invalid_read_options_raise(read_contents, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        read_contents(format_csv(), **options)


CELLS = st.text('a é,;"\n\t0', max_size=4)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), st.sampled_from(",;\t|"), st.booleans())
def test_both_parsers_invert_csv_writer(read_contents, rows, separator, is_ragged):
    rows = [["id", "a", "b"], *([str(n), *row] for n, row in enumerate(rows))]
    cells, _ = read_contents(format_csv(rows + [[" "]] * is_ragged, delimiter=separator))
    assert cells == [[cell or None for cell in row] for row in rows]


@settings(max_examples=200)
@given(st.lists(st.text('ab,," ', max_size=6), max_size=8))
def test_malformed_lines_are_loaded_or_reported(read_contents, lines):
    text = "x,y\n" + "".join(f"{line}L{number}\n" for number, line in enumerate(lines))
    cells, report = read_contents(text, separator=",", header=1)
    actual = re.findall(r"L(\d)", repr([cells, report.rejected]))
    assert sorted(map(int, actual)) == list(range(len(lines)))
