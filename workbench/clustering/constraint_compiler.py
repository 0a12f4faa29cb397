"""Compilation of decisions and standing rules into constraints on the rows of one table."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from workbench.clustering.constraints import Constraints
from workbench.clustering.standing_rules import (
    diagnose_giant_cluster,
    encode_always_rule,
    encode_rule_columns,
)
from workbench.kernels.graph.union_find import find_connected_components
from workbench.standardize.encoding import dictionary_encode
from workbench.utils.labels import find_row_indices, get_column_or_level

MAX_CONFLICTING_GROUPS = 50  # A value with more incompatible groups identifies nothing.
type RowHasher = Callable[[np.ndarray], np.ndarray]  # From row indices to `hash_row_contents`.


def compile_constraints(
    table: pd.DataFrame,
    same: Sequence[tuple[Hashable, Hashable]],
    different: Sequence[tuple[Hashable, Hashable]],
    always: Sequence[Hashable],
    never: Sequence[Hashable],
    one_per: Hashable | None,
    duplicate_free: Sequence[str] = (),
    hash_rows: RowHasher | None = None,
) -> Constraints:
    """Return constraints by row index, without the `always` pairs that would violate others.

    If `table` has only the columns of the rules, `hash_rows` hashes the whole rows.
    """
    must_link, cannot_link = (
        find_pair_indices(table.index, same),
        find_pair_indices(table.index, different),
    )
    never_columns = [encode_rule_columns(table, rule, "never") for rule in never]
    never_columns += [[_encode_distinct_rows(table, source)] for source in duplicate_free]
    one_per_codes = (
        None
        if one_per is None
        else dictionary_encode(get_column_or_level(table, one_per, "one_per")).codes
    )
    constraints = Constraints(
        must_link,
        cannot_link,
        [codes for columns in never_columns for codes in columns],
        one_per_codes,
        tuple(map(len, never_columns)),
    )
    if not always:
        return constraints
    always_codes = [encode_always_rule(table, rule) for rule in always]
    forced_pairs = _build_always_pairs(
        len(table),
        always_codes,
        constraints,
        hash_rows or (lambda rows: hash_row_contents(table.iloc[rows])),
    )
    components = find_connected_components(len(table), *forced_pairs.T)
    return constraints._replace(
        must_link=np.concatenate([must_link, forced_pairs]),
        diagnostics=diagnose_giant_cluster(table, always, always_codes, components),
    )


def hash_row_contents(table: pd.DataFrame) -> np.ndarray:
    """Return a hash of the text of each row of `table`."""
    return pd.util.hash_pandas_object(table.astype(str), index=False).to_numpy()


def _encode_distinct_rows(table: pd.DataFrame, source: str) -> np.ndarray:
    """Return the codes of a `never` rule that separates all rows of `source`, and no others."""
    sources = dictionary_encode(get_column_or_level(table, "source", "duplicate_free"))
    is_member = sources.broadcast_to_rows(sources.values.to_numpy(False) == source, False)
    return np.where(is_member, np.arange(len(table), dtype=np.int32), np.int32(-1))


def find_pair_indices(index: pd.Index, pairs: Sequence[tuple[Hashable, Hashable]]) -> np.ndarray:
    """Convert `pairs` of labels in `index` to an array of row indices with shape (pairs, 2)."""
    return find_row_indices(index, [row for pair in pairs for row in pair], "decisions").reshape(
        -1, 2
    )


def _build_always_pairs(
    row_count: int, always_codes: list[np.ndarray], constraints: Constraints, hash_rows: RowHasher
) -> np.ndarray:
    pairs = np.concatenate([_connect_equal_codes(codes) for codes in always_codes])
    all_pairs = np.concatenate([constraints.must_link, pairs])
    components = find_connected_components(row_count, all_pairs[:, 0], all_pairs[:, 1])
    is_conflicting = _mark_conflicting_components(components, constraints)[components]
    conflict_free_pairs = pairs[~is_conflicting[pairs[:, 0]]]
    if not is_conflicting.any():
        return conflict_free_pairs
    # Content hashes decide which pair is dropped, so that the row order has no effect.
    rows = np.flatnonzero(is_conflicting)
    rows = rows[np.argsort(hash_rows(rows), kind="stable")]
    allowed = _select_allowed_pairs(rows.tolist(), always_codes, constraints)
    return np.concatenate([conflict_free_pairs, np.array(allowed, np.int32).reshape(-1, 2)])


def _connect_equal_codes(codes: np.ndarray) -> np.ndarray:
    """Return pairs that connect each row to one representative row of its code."""
    rows = np.flatnonzero(codes >= 0).astype(np.int32)
    representative = np.zeros(len(codes), np.int32)
    representative[codes[rows]] = rows
    pairs = np.column_stack([representative[codes[rows]], rows])
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _mark_conflicting_components(components: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Mark each component label whose rows would violate a constraint as one cluster."""
    is_violated = np.zeros(len(components), bool)
    left, right = components[constraints.cannot_link].T
    is_violated[left[left == right]] = True
    has_conflict = np.zeros((len(constraints.never_codes), len(components)), bool)
    for codes, is_mixed in zip(constraints.never_codes, has_conflict, strict=True):
        max_codes = np.full(len(components), -1, codes.dtype)
        np.maximum.at(max_codes, components, codes)
        is_mixed[components[(codes >= 0) & (codes != max_codes[components])]] = True
    for rule_conflicts in constraints.group_by_never_rule(list(has_conflict)):
        is_violated |= np.logical_and.reduce(rule_conflicts)
    if constraints.one_per_codes is not None:
        is_repeated = pd.Index(
            components.astype(np.int64) << 32 | constraints.one_per_codes
        ).duplicated()
        is_violated[components[is_repeated & (constraints.one_per_codes >= 0)]] = True
    return is_violated


class _MustLinkGroup:
    """A set of must-link rows, with the constraints that can forbid a merge with another set."""

    def __init__(self, row: int, constraints: Constraints) -> None:
        self.constraints = constraints
        self.rows, self.cannot_link_rows = {row}, set[int]()
        self.never_values = [{int(codes[row])} - {-1} for codes in constraints.never_codes]
        self.one_per_values = (
            set()
            if constraints.one_per_codes is None
            else {int(constraints.one_per_codes[row])} - {-1}
        )

    def can_merge_with(self, other: _MustLinkGroup) -> bool:
        return (
            self.cannot_link_rows.isdisjoint(other.rows)
            and self.one_per_values.isdisjoint(other.one_per_values)
            and not self.constraints.adds_never_violation(self.never_values, other.never_values)
        )

    def update(self, other: _MustLinkGroup) -> None:
        self.rows |= other.rows
        self.cannot_link_rows |= other.cannot_link_rows
        self.one_per_values |= other.one_per_values
        self.never_values = [
            a | b for a, b in zip(self.never_values, other.never_values, strict=True)
        ]


def _select_allowed_pairs(
    rows: list[int], always_codes: list[np.ndarray], constraints: Constraints
) -> list[tuple[int, int]]:
    """Pair each of `rows` with the first earlier row of its key that `constraints` allow."""
    groups_by_row = {row: _MustLinkGroup(row, constraints) for row in rows}

    def merge_groups(a: int, b: int) -> None:
        small, large = sorted(
            (groups_by_row[a], groups_by_row[b]), key=lambda group: len(group.rows)
        )
        large.update(small)
        groups_by_row.update(dict.fromkeys(small.rows, large))

    for a, b in constraints.cannot_link.tolist():
        if a in groups_by_row and b in groups_by_row:
            groups_by_row[a].cannot_link_rows.add(b)
            groups_by_row[b].cannot_link_rows.add(a)
    for a, b in constraints.must_link.tolist():
        if a in groups_by_row:
            merge_groups(a, b)
    pairs = []
    for codes in always_codes:
        representatives_by_code: dict[int, list[int]] = {}
        for row in (row for row in rows if codes[row] >= 0):
            representatives = representatives_by_code.setdefault(codes[row], [])
            for representative in representatives[:MAX_CONFLICTING_GROUPS]:
                if groups_by_row[representative] is groups_by_row[row] or groups_by_row[
                    representative
                ].can_merge_with(groups_by_row[row]):
                    merge_groups(representative, row)
                    pairs.append((representative, row))
                    break
            else:
                representatives.append(row)
    return pairs
