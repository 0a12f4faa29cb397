"""Splitting of cells that hold several phone numbers, emails, identifiers or dates."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import replace_matches

MAX_ELEMENT_COUNT = 64  # A longer list is one value: comparing two lists takes quadratic time.
_SCAN_CHUNK_SIZE = 1 << 18
_SEPARATORS = ";|\n"


class _ListSyntax(NamedTuple):
    """The notation of lists in a role, besides `_SEPARATORS`."""

    element_pattern: str
    separator_characters: str  # A cell without any of these or of `_SEPARATORS` is not a list.
    separator_pattern: str  # Its first group is the end of the preceding element.


_YEARS = _ListSyntax(r"\d{4}", ",/o", r"(\b\d{4})(?:\s*,\s*|\s+/\s+|\s+or\s+)|^(\d{4})/(\d{4})$")
_LIST_SYNTAXES = {
    # A slash after fewer digits follows an area code.
    "phone": _ListSyntax(
        r"(?:\d\D*){7}", ",/&o", r"((?:\d[ ().-]*){8}|\d{3}-\d{4} ?)(?:[,/&]|or\b)()()"
    ),
    "email": _ListSyntax(r"\S@\S", ",/ ", r"(@[^\s,/]+)[\s,/]+()()"),
    "website": _ListSyntax(r"^\S+\.\pL\pL\S*$", " ", r"(\S),?\s+()()"),
    "identifier": _ListSyntax(r"\d.{3}|.{3}\d", ",/", r"(\w{4})(?:\s*,\s*|\s+/\s+)()()"),
    "date": _YEARS,
    "year": _YEARS,
}


class SplitCells(NamedTuple):
    """The elements of the multi-valued cells."""

    cell_indices: np.ndarray  # Ascending, one per element.
    elements: pa.Array


def _contains_any(values: pa.Array, characters: str) -> bool:
    """Return whether any of `values` has any of the ASCII `characters`, at the speed of memchr."""
    data, offsets = to_string_buffer(values)
    data = data[offsets[0] : offsets[-1]]
    starts = range(0, len(data), _SCAN_CHUNK_SIZE)
    chunks = (data[start : start + _SCAN_CHUNK_SIZE].tobytes() for start in starts)
    return any(byte in chunk for chunk in chunks for byte in characters.encode())


def split_cells(values: pa.Array, role: str) -> SplitCells | None:
    """Split the `values` that hold several values of `role`. Return None if none does."""
    syntax = _LIST_SYNTAXES.get(role)
    if syntax is None or not _contains_any(values, _SEPARATORS + syntax.separator_characters):
        return None
    separated = replace_matches(values, syntax.separator_pattern, r"\1\2;\3")
    candidates = np.flatnonzero(pc.match_substring_regex(separated, f"[{_SEPARATORS}]"))
    lists = pc.split_pattern_regex(separated.take(candidates), f"[{_SEPARATORS}]")
    elements = pc.utf8_trim_whitespace(lists.flatten())
    is_valid = pc.match_substring_regex(elements, syntax.element_pattern).to_numpy(False)
    list_indices, elements = (
        lists.value_parent_indices().filter(is_valid),
        elements.filter(is_valid),
    )
    list_indices = list_indices.to_numpy()
    counts = np.bincount(list_indices, minlength=len(candidates))
    is_list = (counts > 1) & (counts <= MAX_ELEMENT_COUNT)
    if role == "identifier":  # `2019 / 00417` is one identifier: its parts differ in length.
        lengths = pc.utf8_length(elements).to_numpy()
        is_uneven = (np.diff(list_indices) == 0) & (np.diff(lengths) != 0)
        has_slash = pc.match_substring(values.take(candidates), " / ").to_numpy(False)
        is_list &= ~(has_slash & np.isin(np.arange(len(counts)), list_indices[1:][is_uneven]))
    is_kept = is_list[list_indices] & ~is_placeholder(elements, kind=role)
    if not is_kept.any():
        return None
    return SplitCells(candidates[list_indices[is_kept]], elements.filter(is_kept))
