"""Similarity measures of pairs of weighted token sets."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation

# The columns that `measure_overlap` writes. Weights are sums of inverse document frequencies.
# MIN and MAX are over the two sets, so that every measure is symmetric.
(
    COSINE,
    CONTAINMENT,
    SHARED_WEIGHT,
    MIN_UNSHARED_WEIGHT,
    MAX_UNSHARED_WEIGHT,
    RAREST_SHARED,
    MIN_RAREST_UNSHARED,
    MAX_RAREST_UNSHARED,
    SHARED_NUMERIC_WEIGHT,
    MIN_UNSHARED_NUMERIC_WEIGHT,
    MAX_UNSHARED_NUMERIC_WEIGHT,
) = range(11)
MEASURE_COUNT = MAX_UNSHARED_NUMERIC_WEIGHT + 1


class TokenSets(NamedTuple):
    """Set `i` is `tokens[offsets[i]:offsets[i + 1]]`: distinct token ids in ascending order.

    Ids ascend with document frequency, so each set starts with its rarest token.
    """

    offsets: np.ndarray  # int64 (sets + 1)
    tokens: np.ndarray  # int32
    weights: np.ndarray  # float32 (vocabulary), non-increasing
    is_numeric: np.ndarray  # bool (vocabulary)
    norms: np.ndarray  # float32 (sets): the Euclidean norm of each set's weights


@jit_no_allocation
def measure_overlap(sets: TokenSets, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Write the measures of each pair of sets to a row of `out`; NaN if either set is empty."""
    tokens, sentinel = sets.tokens, np.int32(len(sets.weights))
    for pair in range(len(left)):
        i, left_end = sets.offsets[left[pair]], sets.offsets[left[pair] + 1]
        j, right_end = sets.offsets[right[pair]], sets.offsets[right[pair] + 1]
        if i == left_end or j == right_end:
            for measure in range(MEASURE_COUNT):
                out[pair, measure] = np.nan
            continue
        product = shared = shared_numeric = shared_max = 0.0
        left_sum = left_numeric = left_max = right_sum = right_numeric = right_max = 0.0
        while i < left_end or j < right_end:
            left_token = tokens[i] if i < left_end else sentinel
            right_token = tokens[j] if j < right_end else sentinel
            token = np.uint32(min(left_token, right_token))
            weight = np.float64(sets.weights[token])
            numeric_weight = weight * sets.is_numeric[token]
            in_left, in_right = left_token <= right_token, right_token <= left_token
            in_both, left_only, right_only = in_left & in_right, ~in_right, ~in_left
            product += weight * weight * in_both
            shared += weight * in_both
            shared_numeric += numeric_weight * in_both
            shared_max = max(shared_max, weight * in_both)
            left_sum += weight * left_only
            left_numeric += numeric_weight * left_only
            left_max = max(left_max, weight * left_only)
            right_sum += weight * right_only
            right_numeric += numeric_weight * right_only
            right_max = max(right_max, weight * right_only)
            i += in_left
            j += in_right
        out[pair, COSINE] = product / (np.float64(sets.norms[left[pair]]) * sets.norms[right[pair]])
        out[pair, CONTAINMENT] = shared / (shared + min(left_sum, right_sum))
        out[pair, SHARED_WEIGHT] = shared
        out[pair, MIN_UNSHARED_WEIGHT] = min(left_sum, right_sum)
        out[pair, MAX_UNSHARED_WEIGHT] = max(left_sum, right_sum)
        out[pair, RAREST_SHARED] = shared_max
        out[pair, MIN_RAREST_UNSHARED] = min(left_max, right_max)
        out[pair, MAX_RAREST_UNSHARED] = max(left_max, right_max)
        out[pair, SHARED_NUMERIC_WEIGHT] = shared_numeric
        out[pair, MIN_UNSHARED_NUMERIC_WEIGHT] = min(left_numeric, right_numeric)
        out[pair, MAX_UNSHARED_NUMERIC_WEIGHT] = max(left_numeric, right_numeric)
