"""Detection of one entity that holds a large fraction of a table's records.

Its values are so frequent that agreement on them carries no weight, so scoring cannot find it.
"""

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.comparator import RecordComparator
from workbench.kernels.comparison import record_arrays as r
from workbench.records.comparison_types import NON_IDENTIFYING_TYPES

MIN_NEAR_IDENTICAL_FRACTION = 0.05  # Of the random pairs.
MIN_NEAR_IDENTICAL_PAIRS = 100
MIN_AGREEING_FIELDS = 2


def link_dominant_entity(
    comparator: RecordComparator, random_pairs: tuple[np.ndarray, np.ndarray], levels: np.ndarray
) -> CandidatePairs:
    """Return pairs that connect the records of the dominant entity, or no pairs if there is none.

    `levels` are the comparison levels of `random_pairs`.
    """
    types = [field.comparison_type for field in comparator.records.schema.fields]
    is_identifying = np.array([name not in NON_IDENTIFYING_TYPES for name in types], bool)
    if np.count_nonzero(is_identifying) == 1:  # A name needs its town or category to confirm it.
        is_identifying[:] = True

    def count_fields(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the number of agreeing and of disagreeing identifying fields per pair."""
        levels = levels[:, is_identifying]
        return ((levels > r.MISSING) & (levels <= r.NEAR)).sum(axis=1), (levels > r.NEAR).sum(
            axis=1
        )

    agreeing, disagreeing = count_fields(levels)
    is_near_identical = (agreeing >= MIN_AGREEING_FIELDS) & (disagreeing == 0)
    min_count = max(MIN_NEAR_IDENTICAL_PAIRS, MIN_NEAR_IDENTICAL_FRACTION * len(levels))
    if np.count_nonzero(is_near_identical) < min_count:
        return CandidatePairs.from_packed(np.empty(0, np.int64))
    # The center is the sampled record with the most frequent values.
    sampled = random_pairs[0][is_near_identical]
    codes = comparator.arrays.codes[sampled]
    center = sampled[
        np.argmax((comparator.arrays.term_frequencies[codes] * (codes >= 0)).sum(axis=1))
    ]
    records = np.arange(len(comparator.records), dtype=np.int32)
    centers = np.full_like(records, center)
    agreeing, disagreeing = count_fields(comparator.compare_pairs(centers, records).levels)
    is_member = (agreeing >= MIN_AGREEING_FIELDS) & (agreeing >= disagreeing)
    return CandidatePairs(centers[is_member], records[is_member])
