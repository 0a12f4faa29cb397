"""Delimited text. Arrow parses well-formed input; malformed input is parsed record by record."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from workbench.io import limits
from workbench.io.escaping import unescape_formulas
from workbench.io.headers import TextRow, count_filled_cells, take_first_rows
from workbench.io.read_report import Ambiguity, ReadReport, ReportedLine
from workbench.io.readers.csv_records import CsvDialect, parse_records
from workbench.io.readers.dialects import detect_dialect
from workbench.io.readers.grid import (
    TEXT,
    assemble_table,
    build_literal_preamble,
    parse_preamble,
    rows_to_columns,
)

_BLOCK_BYTES = 8 * 2**20
_MIN_VARIABLE_LENGTH_ROWS = 20
_TRUNCATION_WARNING = Ambiguity(
    "possible_truncation",
    "The file may be truncated: it has no final line terminator, and its last value is shorter "
    "than every other value in that column.",
)


def read_delimited(
    text: str,
    utf8: bytes,
    encoding: str,
    header: int | None,
    separator: str | None,
    is_escaped: bool = False,
) -> tuple[pa.Table, ReadReport]:
    """Parse `text` into unmodified text cells; empty ones are null. `utf8` is `text` encoded."""
    dialect = detect_dialect(text, separator)
    if is_escaped and header in (None, 1):
        for candidate in (dialect.separator,) if separator else (",", "\t"):
            if result := _read_literal(text, utf8, encoding, CsvDialect(candidate)):
                return result
    first_records = take_first_rows(
        parse_records(text, dialect), lambda record: record.cells, header
    )
    preamble = parse_preamble(
        [record.cells for record in first_records],
        [record.line_number for record in first_records],
        header,
    )
    start = first_records[preamble.row_count - 1].end_offset if preamble.row_count else 0
    line = (
        first_records[preamble.row_count].line_number
        if preamble.row_count < len(first_records)
        else 0
    )
    report = ReadReport("csv", encoding, dialect.separator)

    body = pa.py_buffer(utf8).slice(len(text[:start].encode()))
    columns = _read_well_formed(
        body, dialect, len(preamble.column_names), text.find('"', start) >= 0
    )
    if is_escaped:
        preamble = preamble._replace(
            column_names=unescape_formulas(pa.array(preamble.column_names, TEXT)).to_pylist()
        )
        columns = columns and list(map(unescape_formulas, columns))
    if columns is not None:
        if not text.endswith(("\n", "\r", '"')) and _is_last_value_short(columns[-1]):
            report = report._replace(ambiguities=[_TRUNCATION_WARNING])
        return assemble_table(
            preamble,
            columns,
            lambda: _compute_line_numbers(columns, line),
            report,
            lambda: _find_blank_records(text, dialect, len(preamble.column_names)),
        )
    normalizer = _RecordNormalizer(text, dialect, len(preamble.column_names))
    repaired_columns = rows_to_columns(
        normalizer.iter_rows(start, line), len(preamble.column_names)
    )
    if is_escaped:
        repaired_columns = list(map(unescape_formulas, repaired_columns))
    report = report._replace(
        skipped=normalizer.empty, mended=normalizer.repaired, rejected=normalizer.rejected
    )
    return assemble_table(
        preamble, repaired_columns, lambda: np.array(normalizer.loaded_lines), report
    )


def _find_blank_records(text: str, dialect: CsvDialect, width: int) -> list[int]:
    """Return the blank lines whose first cell alone is quoted, as `write_csv` marks them."""
    marked_line = '""' + (dialect.separator or "") * (width - 1)
    lines = text.split("\n") if f"\n{marked_line}\n" in text else []
    return [number for number, line in enumerate(lines, 1) if line == marked_line]


def _read_literal(
    text: str, utf8: bytes, encoding: str, dialect: CsvDialect
) -> tuple[pa.Table, ReadReport] | None:
    """Read a signed file without layout heuristics. Return None if it is malformed in `dialect`."""
    header = next(parse_records(text, dialect))
    header_text = text[: header.end_offset]
    quoted_names = ('"' + name.replace('"', '""') + '"' for name in header.cells)
    if header_text.rstrip("\r\n") != (dialect.separator or "").join(quoted_names):
        return None
    if not text.endswith("\n") or text.endswith(("\n\n", "\n\r\n")):  # Truncated or edited.
        return None
    body = pa.py_buffer(utf8).slice(len(header_text.encode()))
    columns = (
        _read_well_formed(body, dialect, len(header.cells), True)
        if body.size
        else [pa.chunked_array([], TEXT)] * len(header.cells)
    )
    # The writer quotes every cell with a separator, so an unquoted one means a title line.
    if columns is None or (
        len(columns) == 1 and any(_has_unquoted_separator(body, s) for s in ",;|\t")
    ):
        return None
    preamble = build_literal_preamble(unescape_formulas(pa.array(header.cells, TEXT)).to_pylist())
    report = ReadReport("csv", encoding, dialect.separator if len(columns) > 1 else None)
    values = list(map(unescape_formulas, columns))
    return assemble_table(preamble, values, lambda: _compute_line_numbers(values, 2), report)


def _has_unquoted_separator(body: pa.Buffer, separator: str) -> bool:
    """Return whether the one-column `body` has `separator` outside quotes."""
    return _parse_with_arrow(body, separator, 1, True) is None and body.size > 0


def _read_well_formed(
    body: pa.Buffer, dialect: CsvDialect, width: int, has_quotes: bool
) -> list[pa.ChunkedArray] | None:
    """Return the columns, or None unless all records have `width` cells and valid quoting."""
    separator = dialect.separator or "\x1f"
    if dialect.skip_initial_space or not separator.isascii():
        return None
    with ThreadPoolExecutor(1) as pool:
        stray_quote = pool.submit(lambda: has_quotes and _has_stray_quote(body, separator))
        columns = _parse_with_arrow(body, separator, width, has_quotes)
        return None if stray_quote.result() else columns


def _parse_with_arrow(
    body: pa.Buffer, separator: str, width: int, has_quotes: bool
) -> list[pa.ChunkedArray] | None:
    names = [str(index) for index in range(width)]
    block_size = _choose_block_size(body) if has_quotes else _BLOCK_BYTES
    try:
        return csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=names, block_size=block_size),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None


def _choose_block_size(body: pa.Buffer) -> int:
    """Return a block size that splits no CRLF. Arrow drops the LF of one, even inside quotes."""
    data, size = np.frombuffer(body, np.uint8), _BLOCK_BYTES
    while np.any((data[size - 1 : -1 : size] == ord("\r")) & (data[size::size] == ord("\n"))):
        size += 1
    return size


def _is_last_value_short(column: pa.ChunkedArray) -> bool:
    """Return whether the last value is shorter than all others, and chance is an unlikely cause."""
    lengths = pc.utf8_length(column).fill_null(0).to_numpy()
    if len(lengths) < 3 or lengths[-1] >= lengths[:-1].min():
        return False
    is_fixed_length = lengths[:-1].min() == lengths[:-1].max()
    return bool(is_fixed_length and lengths[-1]) or len(lengths) > _MIN_VARIABLE_LENGTH_ROWS


def _has_stray_quote(body: pa.Buffer, separator: str) -> bool:
    """Return whether `body` has a quote that Arrow would drop or extend over later lines."""
    terminators = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{terminators}][^{terminators}]*|)'
    offsets = pa.py_buffer(np.array([0, body.size], np.int64))
    body_array = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return not pc.match_substring_regex(body_array, rf"\A(?:{cell}[{terminators}])*{cell}\z")[
        0
    ].as_py()


def _compute_line_numbers(columns: list[pa.ChunkedArray], first_line: int) -> np.ndarray:
    line_counts = np.ones(len(columns[0]), np.int64)
    for column in columns:
        line_counts += pc.count_substring(column, "\n").fill_null(0).to_numpy()
    return first_line + np.cumsum(line_counts) - line_counts


class _RecordNormalizer:
    """Pads or rejects records that differ from the header's width, and logs those lines."""

    def __init__(self, text: str, dialect: CsvDialect, width: int) -> None:
        self.text, self.dialect, self.width = text, dialect, width
        self.loaded_lines: list[int] = []
        self.empty: list[ReportedLine] = []
        self.repaired: list[ReportedLine] = []
        self.rejected: list[ReportedLine] = []

    def iter_rows(self, start: int, first_line: int) -> Iterator[TextRow]:
        for line, cells, stop, stray_quote in parse_records(
            self.text, self.dialect, start, first_line
        ):
            normalized: TextRow | None = cells
            if len(cells) != self.width or stray_quote:
                normalized = self._fit_record(line, cells, self.text[start:stop].rstrip("\r\n"))
            if normalized:
                self.loaded_lines.append(line)
                yield normalized
            start = stop

    def _fit_record(self, line: int, cells: list[str], source: str) -> TextRow | None:
        missing_count = self.width - len(cells)
        if not count_filled_cells(cells):
            self.empty.append(ReportedLine(line, "empty"))
            return None
        if count_filled_cells(cells[self.width :]):
            limits.COLUMNS.check(len(cells))
            reason = (
                f"more cells than the header's {self.width}; put quotes around any cell that "
                f"holds a {self.dialect.separator!r}"
            )
            self.rejected.append(ReportedLine(line, reason, source))
            return None
        if missing_count > 0:
            reason = f"fewer cells than the header's {self.width}, so the last are left empty"
            self.repaired.append(ReportedLine(line, reason, source))
        elif missing_count == 0:
            self.repaired.append(
                ReportedLine(line, "a quote without a partner is kept as text", source)
            )
        return cells[: self.width] + [""] * missing_count
