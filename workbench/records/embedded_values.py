"""Detection of a name column into which the values of other columns were moved."""

from collections.abc import Sequence

import numpy as np

from workbench.records.values import StandardizedValues

MIN_GROUP_FRACTION = 0.03  # Of the named rows, both with and without a value in the other column.
MIN_EXTRA_TOKEN_RATIO = 0.5  # Relative to the mean token count of the other column.
MIN_Z_SCORE = 4.0
MIN_TOKEN_COUNT_VARIANCE = 0.25

type _Column = tuple[np.ndarray, StandardizedValues]  # A code per row, and the distinct values.


def has_embedded_values(names: _Column, other_columns: Sequence[_Column]) -> bool:
    """Return whether `names` are longer by about one value where another column is missing."""
    is_named = names[0] >= 0
    name_lengths = _count_tokens(names[1])[names[0][is_named]]
    variance = max(name_lengths.var(), MIN_TOKEN_COUNT_VARIANCE)
    for all_codes, values in other_columns:
        codes = all_codes[is_named]
        is_missing = codes < 0
        missing_count = np.count_nonzero(is_missing)
        filled_count = len(codes) - missing_count
        if min(missing_count, filled_count) < MIN_GROUP_FRACTION * len(codes):
            continue
        extra_length = name_lengths[is_missing].mean() - name_lengths[~is_missing].mean()
        standard_error = np.sqrt(variance / missing_count + variance / filled_count)
        value_length = _count_tokens(values)[codes[~is_missing]].mean()
        if extra_length >= max(MIN_EXTRA_TOKEN_RATIO * value_length, MIN_Z_SCORE * standard_error):
            return True
    return False


def _count_tokens(values: StandardizedValues) -> np.ndarray:
    """Return the token count of each value. A value without tokens counts as one."""
    if values.tokens is None:
        return np.ones(len(values.hashes), np.int64)
    return np.maximum(np.diff(values.tokens.offsets), 1)
