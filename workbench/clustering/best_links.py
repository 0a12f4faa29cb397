"""Array operations of greedy linking, in which a record keeps its best link to an earlier one."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from workbench.kernels.graph.best_links import BestLinks
from workbench.kernels.graph.union_find import find_connected_components
from workbench.standardize.encoding import EncodedColumn
from workbench.utils.arrays import invert_permutation

_PACKED_KEY_BITS = 63


def compute_value_ranks(column: EncodedColumn) -> np.ndarray:
    """Return the rank of each row's value in sorted order, with missing values last."""
    ranks = invert_permutation(pc.sort_indices(column.values).to_numpy())
    return column.broadcast_to_rows(ranks, len(ranks))


def argsort_by_keys(keys: Sequence[np.ndarray]) -> np.ndarray:
    """Return the indices that sort lexicographically by `keys`, arrays of non-negative ranks."""
    packed, free_bits = [np.zeros(len(keys[0]), np.int64)], _PACKED_KEY_BITS
    for key in keys:  # A few 64-bit keys sort much faster than many narrow ones.
        width = int(key.max(initial=0)).bit_length()
        if width > free_bits:
            packed.append(np.zeros(len(key), np.int64))
            free_bits = _PACKED_KEY_BITS
        packed[-1] = packed[-1] << width | key
        free_bits -= width
    return np.lexsort(packed[::-1])


def find_weak_links(
    best_links: BestLinks, name_codes: np.ndarray, unlisted_scores: np.ndarray | float = -np.inf
) -> np.ndarray:
    """Return the rows whose link leads to another name and scores below an incoming link.

    Such a row is the root of its own cluster, which a shared address alone must not merge.
    `unlisted_scores` is the score of a link into each row that `best_links` does not hold.
    """
    sources = np.flatnonzero(best_links.target >= 0)
    targets, scores = best_links.target[sources], best_links.score[sources]
    max_incoming_scores = np.full(len(name_codes), unlisted_scores)
    np.maximum.at(max_incoming_scores, targets, scores)
    return sources[
        (max_incoming_scores[sources] > scores) & (name_codes[sources] != name_codes[targets])
    ]


def find_chain_roots(targets: np.ndarray) -> np.ndarray:
    """Return the last row of each row's chain of links. A target of -1 ends a chain."""
    sources = np.flatnonzero(targets >= 0)
    return find_connected_components(len(targets), sources, targets[sources])
