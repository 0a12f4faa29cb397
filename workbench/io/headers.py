"""Header detection in a file's first rows, and deduplication of column names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

TextRow = Sequence[str]

MAX_HEADER_SEARCH_ROWS = 100
_MAX_SUBTITLE_COUNT = 3
_DATA = re.compile(r"[-+($€£]?\d[\d\s.,:/()%T+-]*|\S+@\S+\.\w+")


def count_filled_cells(row: TextRow) -> int:
    """Return the number of non-blank cells."""
    return sum(1 for cell in row if cell.strip())


def take_first_rows[T](
    rows: Iterator[T], get_cells: Callable[[T], TextRow], header: int | None
) -> list[T]:
    """Consume the leading empty rows, then the rows in which the header is searched."""
    first_rows = []
    for row in rows:
        first_rows.append(row)
        if count_filled_cells(get_cells(row)):
            break
    return [*first_rows, *islice(rows, MAX_HEADER_SEARCH_ROWS - 1 + (header or 0))]


def find_header_index(rows: Sequence[TextRow]) -> int:
    """Return the index of the first row that is neither empty nor a title."""
    nonempty_indices = [
        row_index
        for row_index, row in enumerate(rows)
        if count_filled_cells(row) and not _is_comment(row)
    ]
    if not nonempty_indices:
        return 0
    lengths = Counter(len(rows[row_index]) for row_index in nonempty_indices)
    modal_length = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    max_filled_count = max(
        count_filled_cells(rows[row_index])
        for row_index in nonempty_indices
        if len(rows[row_index]) == modal_length
    )

    def is_title(row_index: int) -> bool:
        row = rows[row_index]
        if len(row) > 1 and len(row) == modal_length:
            if _is_spread_title(row, rows[row_index + 1 :]):
                return True
            if row[-1].strip():
                return False
        if len(row) < modal_length and (has_space_after_separators(row) or is_data_row(row)):
            return True
        precedes_blank_row = (
            row_index + 1 < len(rows)
            and not count_filled_cells(rows[row_index + 1])
            and count_filled_cells(row) < max_filled_count
        )
        return count_filled_cells(row) * 2 <= max_filled_count or (
            precedes_blank_row and count_filled_cells(row) <= 2
        )

    candidate = next(
        (row_index for row_index in nonempty_indices if not is_title(row_index)),
        nonempty_indices[0],
    )
    if not is_data_row(rows[candidate]):
        return candidate
    preceding_indices = [
        row_index
        for row_index in nonempty_indices
        if row_index < candidate and len(rows[row_index]) > 1
    ]
    return max(
        preceding_indices,
        key=lambda row_index: (count_filled_cells(rows[row_index]), row_index),
        default=candidate,
    )


def _is_spread_title(row: TextRow, following_rows: Sequence[TextRow]) -> bool:
    """Return whether `row`, such as `Customers;;;;Page 1`, has gaps and precedes a full header."""
    rows = [item for item in following_rows if count_filled_cells(item)]
    columns = sorted({index for item in rows for index, cell in enumerate(item) if cell.strip()})
    filled_count, column_count = count_filled_cells(row), len(columns)
    if filled_count >= column_count:
        return False
    for _ in range(_MAX_SUBTITLE_COUNT):
        if rows and count_filled_cells(rows[0]) <= min(2, column_count // 2):
            del rows[0]
    if len(rows) < 2 or is_data_row(rows[0]):
        return False
    if len({cell for cell in rows[0] if cell.strip()}) < column_count:
        return False
    has_typed_records = sum(map(is_data_row, rows[1:])) * 2 >= len(rows)
    starts_in_first_column = count_filled_cells(row[: columns[0] + 1]) > 0
    if filled_count * 2 <= column_count:
        return has_typed_records or (starts_in_first_column and column_count > 2)
    has_page_or_date = any(re.search(r"(^|\s)\d", cell) for cell in row)
    return has_typed_records and starts_in_first_column and has_page_or_date


def has_space_after_separators(row: TextRow) -> bool:
    """Return whether a space follows each separator, as in a sentence."""
    return count_filled_cells(row[1:]) > 0 and all(cell.startswith(" ") for cell in row[1:] if cell)


def _is_comment(row: TextRow) -> bool:
    """Return whether `row` is a comment or Excel's `sep=` declaration."""
    return row[0] == "sep=" or (row[0].startswith(("# ", "sep=")) and count_filled_cells(row) == 1)


def is_data_row(row: TextRow) -> bool:
    """Return whether `row` has numbers, dates or emails, except a series of years or periods."""
    data_cells = [cell.strip() for cell in row if _DATA.fullmatch(cell.strip())]
    is_series = len(data_cells) > 1 and len({(len(cell), cell[:2]) for cell in data_cells}) == 1
    return bool(data_cells) and not is_series


def normalize_header(name: str) -> str:
    """Return a header on one line, without outer spaces or invisible characters."""
    visible = "".join(
        character for character in name if character not in "\ufeff\u200b\u2060\u200e\u200f"
    )
    return " ".join(unicodedata.normalize("NFC", visible).split())


def deduplicate_names(names: Sequence[Hashable]) -> list[Any]:
    """Rename duplicate and blank names only: `a, a, <blank>` becomes `a, a_2, column_3`."""
    used_names, occurrence_counts = set(names), Counter[Hashable]()
    result = []
    for position, name in enumerate(names, 1):
        occurrence_counts[name] += 1
        if name == "" or occurrence_counts[name] > 1:
            name = f"column_{position}" if name == "" else f"{name}_{occurrence_counts[name]}"
            while name in used_names:
                name += "_"
            used_names.add(name)
        result.append(name)
    return result


def make_unique_name(name: str, existing_names: Any) -> str:
    """Return `name`, with a numeric suffix such as `_2` if it is already in use."""
    folded_names = {str(item).casefold() for item in existing_names}
    choices = (
        name if count == 1 else f"{name}_{count}" for count in range(1, len(folded_names) + 2)
    )
    return next(choice for choice in choices if choice.casefold() not in folded_names)
