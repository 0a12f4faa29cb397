"""Assembly of a table from rows of text cells, shared by the delimited and workbook readers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io import limits
from workbench.io.headers import (
    TextRow,
    count_filled_cells,
    deduplicate_names,
    find_header_index,
    is_data_row,
    normalize_header,
)
from workbench.io.read_report import Ambiguity, ReadReport, RenamedHeader, ReportedLine
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import report_progress

TEXT = pa.large_string()
_BATCH_CELLS = 200_000
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class Preamble(NamedTuple):
    """The header and the lines that precede it."""

    column_names: list[str]
    header_line: int | None  # 1-based, or None without a header.
    row_count: int  # The number of rows, including the header.
    skipped_lines: list[ReportedLine]
    unnamed_column_count: int = 0  # Columns beyond the header's last cell.
    is_literal: bool = False  # Every row is a record, and no layout heuristic applies.


def parse_preamble(rows: Sequence[TextRow], lines: Sequence[int], header: int | None) -> Preamble:
    """Parse the header on line `header` of `rows`. None detects it; False means no header."""
    if not any(map(count_filled_cells, rows)):
        raise WorkbenchError("it is empty. A table needs at least a header.", code="empty_file")
    if header is False:
        return Preamble([""] * max(map(len, rows)), None, 0, [])
    if header is not None and header not in lines:
        raise WorkbenchError(
            f"no row starts on line {header}.",
            code="header_not_found",
            remedy=Remedy("Choose another line for the header", "header"),
        )
    index = find_header_index(rows) if header is None else lines.index(header)
    lengths = Counter(len(row) for row in rows[index + 1 :] if count_filled_cells(row))
    majority_lengths = [length for length, count in lengths.items() if count * 2 > lengths.total()]
    # If most records are longer than the header, their extra columns are unnamed.
    unnamed = [""] * (max(majority_lengths, default=0) - len(rows[index]))
    limits.COLUMNS.check(len(rows[index]) + len(unnamed))
    skipped_lines = [
        ReportedLine(
            line, "above the header" if count_filled_cells(row) else "empty", " ".join(row).strip()
        )
        for line, row in zip(lines, rows[:index], strict=False)
    ]
    return Preamble([*rows[index], *unnamed], lines[index], index + 1, skipped_lines, len(unnamed))


def build_literal_preamble(header_cells: TextRow) -> Preamble:
    """Return the preamble of the workbench's own output, whose first row is the header."""
    return Preamble(list(header_cells), 1, 1, [], is_literal=True)


def find_non_record_rows(
    names: TextRow, columns: list[pa.ChunkedArray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the blank rows, and of the rows that repeat the header `names`."""
    empty = _find_equal_rows([""] * len(names), columns)
    has_several_names = count_filled_cells([normalize_header(name) for name in names]) > 1
    return empty, _find_equal_rows(names, columns) if has_several_names else empty[:0]


def rows_to_columns(rows: Iterable[TextRow], width: int) -> list[pa.ChunkedArray]:
    """Transpose `rows` of `width` cells in batches, which bounds the live Python objects."""
    limits.COLUMNS.check(width)
    remaining, size = iter(rows), _BATCH_CELLS // width + 1
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while batch := list(islice(remaining, size)):
        report_progress("Reading")
        count += len(batch)
        limits.CELLS.check(count * width)
        cells = pa.array(batch, pa.list_(TEXT, width)).values
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        for index, column in enumerate(chunks):
            column.append(cells.take(np.arange(index, len(cells), width)))
    return [pa.chunked_array(column, TEXT) for column in chunks]


def assemble_table(
    preamble: Preamble,
    columns: list[pa.ChunkedArray],
    get_line_numbers: Callable[[], np.ndarray],
    report: ReadReport,
    find_blank_records: Callable[[], Collection[int]] = tuple,
) -> tuple[pa.Table, ReadReport]:
    """Name the columns, and drop the rows and nameless columns that hold no data.

    `get_line_numbers` gives the line of each row; it is called only if a row is dropped.
    `find_blank_records` gives the lines that are records although all their cells are empty.
    """
    names = [normalize_header(name) for name in preamble.column_names]
    skipped = list(preamble.skipped_lines)
    empty = repeated = np.empty(0, int)
    if not preamble.is_literal:
        empty, repeated = find_non_record_rows(preamble.column_names, columns)
    if len(empty) or len(repeated):
        line_numbers = get_line_numbers()
        empty = empty[~np.isin(line_numbers[empty], list(find_blank_records()))]
        skipped += [ReportedLine(number, "empty") for number in line_numbers[empty].tolist()]
        skipped += [
            ReportedLine(number, "repeats the header") for number in line_numbers[repeated].tolist()
        ]
        is_record = np.ones(len(line_numbers), bool)
        is_record[empty] = is_record[repeated] = False
        columns = pa.table(columns, names).filter(is_record).columns
    kept_indices = [
        index
        for index, column in enumerate(columns)
        if names[index] or column.null_count < len(column)
    ]
    unique_names = deduplicate_names([names[index] for index in kept_indices])
    renamed = [
        RenamedHeader(index + 1, preamble.column_names[index], name)
        for index, name in zip(kept_indices, unique_names, strict=True)
        if preamble.header_line and name != preamble.column_names[index]
    ]
    table = pa.table([columns[index] for index in kept_indices], unique_names)
    return table, report._replace(
        header=preamble.header_line,
        renamed=renamed,
        skipped=sorted([*skipped, *report.skipped]),
        ambiguities=[
            *report.ambiguities,
            *(() if preamble.is_literal else _detect_ambiguities(preamble, columns)),
        ],
    )


def _detect_ambiguities(preamble: Preamble, columns: list[pa.ChunkedArray]) -> Iterator[Ambiguity]:
    """Yield a warning for each layout that needs the user's decision. No data is dropped."""
    if is_data_row(preamble.column_names):
        yield Ambiguity(
            "header_resembles_record",
            f"The header, line {preamble.header_line}, looks like a record.",
            remedy=Remedy("If the file has no header, read that line as a record", "header", False),
        )
    is_named = [
        bool(name.strip())
        for name in preamble.column_names[
            : len(preamble.column_names) - preamble.unnamed_column_count
        ]
    ]
    filled_column_count = sum(
        column.null_count < len(column) for column in columns[: len(is_named)]
    )
    if preamble.header_line and sum(is_named) * 2 <= filled_column_count > 2:
        yield Ambiguity(
            "sparse_header",
            f"The header, line {preamble.header_line}, names few of the columns.",
            remedy=Remedy("If their names are on another line, give its number", "header"),
        )
    if any(
        column.null_count < len(column)
        for column in columns[len(columns) - preamble.unnamed_column_count :]
    ):
        yield Ambiguity(
            "short_header",
            "Most records have more cells than the header. Check that each is under its name.",
        )
    last_row = [column[-1].as_py() or "" for column in columns if len(column) > 1]
    text_cells = [cell.strip() for cell in last_row if cell.strip() and not is_data_row([cell])]
    if len(text_cells) == 1 < len(last_row) and _TOTAL.fullmatch(text_cells[0]):
        yield Ambiguity(
            "total_row",
            f"The last row ({text_cells[0]!r}) looks like a total, but was loaded as a record.",
        )


def _find_equal_rows(cells: TextRow, columns: list[pa.ChunkedArray]) -> np.ndarray:
    """Return the indices of the rows equal to `cells`, narrowing the candidates per column."""
    rows = None
    for cell, column in zip(cells, columns, strict=True):
        values = column if rows is None else column.take(rows)
        if cell.strip():
            is_equal = pc.or_(pc.equal(values, cell), pc.equal(values, "\ufeff" + cell))
        else:
            is_equal = pc.or_(pc.utf8_is_space(values), pc.equal(values, "")).fill_null(True)
        matches = np.flatnonzero(is_equal.fill_null(False).to_numpy())
        rows = matches if rows is None else rows[matches]
        if not len(rows):
            break
    return np.empty(0, int) if rows is None else rows
