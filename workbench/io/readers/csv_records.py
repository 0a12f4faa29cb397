"""A record-by-record CSV parser that tracks line numbers and tolerates stray quotes."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from workbench.io import limits

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_UNUSED_SEPARATOR = "\uffff"
_MAX_RETRY_LINES = 30  # Lookahead limit where a quoted cell has already failed to parse.


class CsvDialect(NamedTuple):
    """The field separator and its whitespace handling."""

    separator: str | None  # None: each line is one cell.
    skip_initial_space: bool = False  # Spaces after a separator belong to it.


class CsvRecord(NamedTuple):
    """The cells of a record that starts on `line_number` and ends before `end_offset`."""

    line_number: int
    cells: list[str]
    end_offset: int
    has_stray_quote: bool


def parse_records(
    text: str, dialect: CsvDialect, start: int = 0, line: int = 1
) -> Iterator[CsvRecord]:
    """Yield the records from character `start`, which is the start of line number `line`.

    A quote that does not enclose a complete cell is kept as text, so it consumes no later lines.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH.maximum))
    separator = dialect.separator or _UNUSED_SEPARATOR
    line_matches, scanned_offset = _LINE.finditer(text, start), 0
    while first_line := next(line_matches, None):
        consumed_lines, has_stray_quote = [first_line], False
        body = first_line[0].rstrip("\r\n")
        if '"' not in body and not dialect.skip_initial_space:
            cells = body.split(separator, limits.COLUMNS.maximum)
        else:
            lookahead = islice(
                line_matches, _MAX_RETRY_LINES if first_line.end() < scanned_offset else None
            )
            lines = chain([first_line[0]], _record_consumed_lines(lookahead, consumed_lines))
            reader = csv.reader(
                lines, delimiter=separator, skipinitialspace=dialect.skip_initial_space, strict=True
            )
            try:
                cells = next(reader) or [""]
            except csv.Error:
                scanned_offset = max(scanned_offset, consumed_lines[-1].start())
                cells = _split_leniently(body, separator)
                has_stray_quote = any(cell.count('"') % 2 for cell in cells)
                consumed_lines, line_matches = [first_line], _LINE.finditer(text, first_line.end())
        yield CsvRecord(line, cells, consumed_lines[-1].end(), has_stray_quote)
        line += len(consumed_lines)


def _record_consumed_lines(
    lines: Iterator[re.Match[str]], consumed_lines: list[re.Match[str]]
) -> Iterator[str]:
    for line in lines:
        consumed_lines.append(line)
        yield line[0]


def _split_leniently(line: str, separator: str) -> list[str]:
    """Split `line` into cells: quoted with doubled or backslash-escaped quotes, or unquoted."""
    delimiter = re.escape(separator)
    cell = rf'(?: *"((?:[^"]|"")*+)" *| *"((?:[^"\\]|\\.)*+)" *|([^{delimiter}]*)){delimiter}'
    return [
        doubled.replace('""', '"') or escaped.replace('\\"', '"') or unquoted
        for doubled, escaped, unquoted in re.findall(cell, line + separator)
    ]
