"""Pairs with the records that many rows repeat verbatim.

The misspelt copies of such a record are so many that all their buckets are too large to pair.
"""

import numpy as np
import pandas as pd

from workbench.blocking.base import BOTH_SIDES
from workbench.kernels.pairs import pack_pairs

MIN_FREQUENT_ROW_COUNT = 50


def pack_frequent_record_pairs(
    key_matrices: list[np.ndarray], row_counts: np.ndarray, sides: np.ndarray
) -> list[np.ndarray]:
    """Pair each record with the most frequent record of each of its buckets, if that is frequent.

    Each of `key_matrices` has a row per record, and columns that share their buckets. 0 is missing.
    """
    frequent = np.flatnonzero(row_counts >= MIN_FREQUENT_ROW_COUNT)
    frequent = frequent[np.argsort(-row_counts[frequent], kind="stable")]
    packed = []
    for keys in key_matrices if len(frequent) else []:
        buckets, first_cells = np.unique(keys[frequent], return_index=True)
        positions = pd.Index(buckets).get_indexer(keys.ravel())
        cells = np.flatnonzero((positions >= 0) & (keys.ravel() != 0))
        left = cells // keys.shape[1]
        right = frequent[first_cells[positions[cells]] // keys.shape[1]]
        is_allowed = (left != right) & (sides[left] | sides[right] == BOTH_SIDES)
        packed.append(pack_pairs(left[is_allowed], right[is_allowed]))
    return packed
