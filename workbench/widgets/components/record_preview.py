"""Compact record previews: column ranking, display names and pairwise diffs."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from workbench.widgets.components import cells

_NAME_PART_ROLES = ("given_name", "middle_name", "surname")
_NAME_ROLES = (*_NAME_PART_ROLES, "person", "organization")
NON_IDENTIFYING_ROLES = ("category", "text", "number", "gender", "day", "month", "year", "suffix")
MAX_INLINE_FIELDS = 7
NAME_SAMPLE_ROWS = 5
MISSING_NAME = "(no name)"

Roles = Mapping[Hashable, str]


def find_name_columns(roles: Roles) -> list[Hashable]:
    """Return the columns that form a record's display name."""
    name_column = next((column for column in roles if roles[column] in _NAME_ROLES), None)
    if name_column is not None and roles[name_column] in _NAME_PART_ROLES:
        first_column_by_role = {role: column for column, role in reversed(list(roles.items()))}
        return [
            first_column_by_role[role] for role in _NAME_PART_ROLES if role in first_column_by_role
        ]
    return sorted(roles, key=lambda c: (c != name_column, roles[c] in NON_IDENTIFYING_ROLES))[:1]


def rank_display_columns(roles: Roles) -> list[Hashable]:
    """Return the matched columns, with name columns first and non-identifying ones last."""
    names = find_name_columns(roles)
    return names + sorted(
        (c for c in roles if c not in names), key=lambda c: roles[c] in NON_IDENTIFYING_ROLES
    )


def extract_cell_texts(
    table: pd.DataFrame, rows: Any, columns: Sequence[Hashable]
) -> list[list[Any]]:
    """Return the stripped text of `columns` at the positions `rows`, with None for blanks.

    Scalar access is faster than slicing `table` for the few rows of a page.
    """
    arrays = [table[column].array for column in columns]
    return [
        [(cells.format_cell_text(array[row]) or "").strip() or None for array in arrays]
        for row in rows
    ]


def format_record_names(table: pd.DataFrame, rows: Any, roles: Roles) -> list[str]:
    """Return the display name of the record at each position in `rows`."""
    texts = extract_cell_texts(table, rows, find_name_columns(roles))
    return [" ".join(filter(None, parts)) or MISSING_NAME for parts in texts]


def choose_cluster_name(table: pd.DataFrame, rows: Any, roles: Roles) -> str:
    """Return the most frequent name in the first `rows`, preferring one that is not upper case."""
    texts = format_record_names(table, rows[:NAME_SAMPLE_ROWS], roles)
    counts = Counter(name.lower() for name in texts if name != MISSING_NAME)
    return max(texts, key=lambda name: (counts[name.lower()], not name.isupper(), len(name)))


def format_score(score: float) -> str:
    """Return `score` with enough digits to distinguish it from 0 and 1."""
    if score != score:
        return ""
    if 0 < score < 0.0001:
        return "<0.0001"
    if 0.99 <= score < 1:
        return ">0.9999" if score > 0.9999 else f"{int(score * 1e4 + 1e-6) / 1e4:g}"
    if 0.1 <= score < 0.99:  # Truncate: rounding up could appear to reach the threshold.
        return f"{int(score * 100 + 1e-6) / 100:g}"
    return f"{score:.2g}" if score < 0.99 else f"{score:.3g}"


def render_pair_rows(table: pd.DataFrame, pairs: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Return a row per pair with its outcome, its score and the diff of its two records."""
    texts = extract_cell_texts(
        table, [*pairs.left, *pairs.right], rank_display_columns(roles)[:MAX_INLINE_FIELDS]
    )
    rows = [
        [
            cells.render_badge("joined", "info") if matched else cells.render_badge("apart"),
            _render_merge_score(score, pair_score),
            cells.render_lines(render_record_diff(left, right), render_record_diff(right, left)),
        ]
        for matched, score, pair_score, left, right in zip(
            pairs.matched, pairs.score, pairs.pair_score, texts, texts[len(pairs) :], strict=False
        )
    ]
    return pd.DataFrame(rows, columns=["Outcome", "Score", "Records"], dtype=object)


def _render_merge_score(group_score: float, pair_score: float) -> cells.RichCell | str:
    """Return the score of a pair, and below it that of its groups if that differs."""
    group_text, pair_text = format_score(group_score), format_score(pair_score)
    if group_text in ("", pair_text):
        return pair_text
    lines = cells.render_lines(f"pair {pair_text}", f"groups {group_text}")
    return cells.RichCell(
        lines, tip="The threshold applies to the groups that the two rows are in."
    )


def render_record_diff(values: list[Any], other_values: list[Any]) -> cells.RichCell:
    """Return `values` on one line, with their differences from `other_values` highlighted."""
    parts: list[Any] = []
    for value, other in zip(values, other_values, strict=True):
        if cell := cells.render_diff(value, other):
            parts += [[" · ", False]] if parts else []
            parts += [[cell, False]] if isinstance(cell, str) else cell["parts"]
    return cells.RichCell(parts=parts)
