"""Separator detection for delimited text."""

import re
from collections import Counter
from itertools import islice

from workbench.io.headers import (
    MAX_HEADER_SEARCH_ROWS,
    count_filled_cells,
    find_header_index,
    has_space_after_separators,
)
from workbench.io.readers.csv_records import CsvDialect, parse_records
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
SAMPLE_LENGTH = 200_000
_EMPTY_LINES = re.compile(r'(?:(?:[ \t,;|]|"")*+[\r\n])++')
_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[\r\n]')


def detect_dialect(text: str, separator: str | None) -> CsvDialect:
    """Return the dialect of `text`, with `separator`, else the declared or best-scoring one."""
    empty_lines = _EMPTY_LINES.match(text)
    start = empty_lines.end() if empty_lines else 0
    sample = text[start : start + SAMPLE_LENGTH] or text[:SAMPLE_LENGTH]
    if separator is not None:
        separator = SEPARATORS.get(separator, separator).replace("\\t", "\t")
        if len(separator) != 1 or separator in '"\r\n':
            raise WorkbenchError(
                f"the separator {separator!r} must be one character, or one of "
                f"{', '.join(SEPARATORS)}.",
                code="invalid_separator",
                remedy=Remedy("Choose another", "separator"),
            )
    elif declared := _DECLARED.match(sample):
        separator = declared[1]
    else:
        separator = max(
            SEPARATORS.values(), key=lambda candidate: _score_rows(_parse_sample(sample, candidate))
        )
        if _is_one_column(_parse_sample(sample, separator)):
            return CsvDialect(None)
    rows = _parse_sample(sample, separator)
    return CsvDialect(
        separator, bool(rows) and has_space_after_separators(rows[find_header_index(rows)])
    )


def _parse_sample(sample: str, separator: str) -> list[list[str]]:
    records = (record.cells for record in parse_records(sample, CsvDialect(separator)))
    return list(islice(records, MAX_HEADER_SEARCH_ROWS))


def _score_rows(rows: list[list[str]]) -> tuple[int, int, int]:
    """Return a sort key that prefers more split rows, more of equal length, and more cells."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    modal_count, length = max(
        ((count, length) for length, count in lengths.items()), default=(0, 0)
    )
    unbalanced_quote_count = sum(
        any(cell.count('"') % 2 for cell in row) for row in rows if len(row) > 1
    )
    return lengths.total() + modal_count - unbalanced_quote_count, modal_count, length


def _is_one_column(rows: list[list[str]]) -> bool:
    """Return whether the header is one cell and separators are rare or punctuation (`Li, Mo`)."""
    rows = [row for row in rows if len(row) > 1 or count_filled_cells(row)]
    split_rows = [row for row in rows if len(row) > 1]
    if not split_rows or len(rows[0]) > 1:
        return not split_rows
    first_split_index = next(index for index, row in enumerate(rows) if len(row) > 1)
    is_rare = (
        len(split_rows) * 2 <= len(rows) - first_split_index or len(split_rows) == 1 < len(rows) - 2
    )
    return is_rare or all(map(has_space_after_separators, split_rows))
