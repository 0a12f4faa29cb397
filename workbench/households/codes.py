"""Operations on integer codes with one item per row, in which -1 is a missing value."""

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.standardize.encoding import EncodedColumn
from workbench.utils.arrays import pack_ordered_pairs

MAX_PAIR_DISTANCE = 12  # Within a block, an item is paired with this many following items.


def _find_representatives(groups: np.ndarray) -> np.ndarray:
    """Return the first row of each group, or -1. The last item is that of group -1."""
    representatives = np.full(groups.max(initial=-1) + 2, -1, np.int32)
    representatives[groups[::-1]] = np.arange(len(groups), dtype=np.int32)[::-1]
    return representatives


def combine_keys(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a sparse code for each pair of `groups` and `values`, or -1 if either is missing.

    A group mostly has one value, so only the rows that differ from its first are hashed.
    """
    keys = np.where(values < 0, -1, groups).astype(np.int32, copy=False)
    representatives = _find_representatives(keys)
    others = (
        np.flatnonzero((values != values[representatives][keys]) & (keys >= 0))
        if len(keys)
        else keys
    )
    other_codes, _ = pd.factorize(pack_ordered_pairs(keys[others], values[others]))
    keys[others] = other_codes + len(representatives) - 1
    return keys


def build_keys(required: np.ndarray, *optional: np.ndarray) -> np.ndarray:
    """Return a code per combination, or -1 without `required`. In `optional`, -1 is a value."""
    for codes in optional:
        required = combine_keys(required, codes + 1)
    return required


def fill_unique(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Fill each missing item of `values` whose group has exactly one distinct value."""
    is_known = (values >= 0) & (groups >= 0)
    known_groups, known_values = groups[is_known], values[is_known]
    group_values = np.full(groups.max(initial=-1) + 2, -1, values.dtype)  # The last is group -1.
    group_values[known_groups] = known_values
    group_values[known_groups[group_values[known_groups] != known_values]] = -1
    return np.where(values >= 0, values, group_values[groups])


def find_distinct_rows(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the first row of each combination of `groups` and `values` that has both."""
    rows = _find_representatives(combine_keys(groups, values))[:-1]
    return rows[rows >= 0]


def count_distinct(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return, per row, the number of distinct `values` in its group; 0 without a group."""
    rows = find_distinct_rows(groups, values)
    return np.bincount(groups[rows], minlength=groups.max(initial=-1) + 2)[groups]


def pair_within_blocks(blocks: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs of rows with the same block and different `values`, one row for each value.

    The order of `values` decides which pairs of a block with many values are omitted.
    """
    rows = find_distinct_rows(blocks, values)
    rows = rows[np.bincount(blocks[rows])[blocks[rows]] > 1]
    rows = rows[np.lexsort((values[rows], blocks[rows]))]
    left, right, indices = [rows[:0]], [rows[:0]], np.arange(len(rows))
    for distance in range(1, MAX_PAIR_DISTANCE + 1):
        indices = indices[indices + distance < len(rows)]
        indices = indices[blocks[rows[indices]] == blocks[rows[indices + distance]]]
        left.append(rows[indices])
        right.append(rows[indices + distance])
    return np.concatenate(left), np.concatenate(right)


def link_equal_keys(keys: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return edges of shape (2, k) that connect all `nodes` with the same key."""
    nodes, keys = nodes[keys >= 0], keys[keys >= 0]
    representatives = np.zeros(keys.max(initial=-1) + 1, nodes.dtype)
    representatives[keys] = nodes
    return np.stack([nodes, representatives[keys]])


def take_texts(column: EncodedColumn, rows: np.ndarray) -> list[str]:
    """Return the values of `rows`, with "" for a missing one."""
    codes = column.codes[rows]
    return column.values.take(pa.array(codes, mask=codes < 0)).fill_null("").to_pylist()


def mark_typos(
    column: EncodedColumn, left: np.ndarray, right: np.ndarray, min_length: int
) -> np.ndarray:
    """Return which pairs of rows are at most one edit apart. The longer needs `min_length`."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cpdist

    texts = take_texts(column, left), take_texts(column, right)
    lengths = np.maximum(*(np.fromiter(map(len, side), int, len(side)) for side in texts))
    return (cpdist(*texts, scorer=OSA.distance, score_cutoff=1) <= 1) & (lengths >= min_length)
