"""The weight of the pairs that each of many directives links, from agreement patterns alone.

A set of fields is a bit mask, with the bit `depth * COLUMN_BITS + column` for each field. A group
is such a mask, plus REQUIRED_FLAG if it is required.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation

COLUMN_BITS, DEPTH_COUNT = 10, 3
REQUIRED_FLAG = 1 << COLUMN_BITS * DEPTH_COUNT
MAX_DISTANCE = 4
# A pattern's counters are the bytes of one word, so that the inner loop is vectorised.
_LEFT_OMITTED, _RIGHT_OMITTED, _OPTIONAL_AGREEING, _REQUIRED_FAILED = 1, 1 << 8, 1 << 16, 1 << 24


class AgreementPatterns(NamedTuple):
    """Classes of record pairs. The masks are int32, with one item per pattern."""

    disagreeing: np.ndarray  # The fields that differ, or that only one record has.
    left_filled: np.ndarray
    right_filled: np.ndarray
    weights: np.ndarray  # float64 (patterns, 2): the matching and the other pairs


@jit_no_allocation
def sum_linked_weights(
    patterns: AgreementPatterns, rules: np.ndarray, counters: np.ndarray, out: np.ndarray
) -> None:
    """Add each pattern's weights to `out[rule, distance]`, at the least distance that links it.

    A row of `rules` holds groups, padded with 0. `counters` has an int32 per pattern.
    """
    disagreeing, left_filled, right_filled, weights = patterns
    for rule in range(len(rules)):
        counters[:] = 0
        has_required = False
        for group in rules[rule]:
            if group == 0:
                break
            is_required = group >= REQUIRED_FLAG
            has_required |= is_required
            on_agreement = np.int32(0 if is_required else _OPTIONAL_AGREEING)
            on_failure = np.int32(_REQUIRED_FAILED if is_required else 0)
            for index in range(np.uint64(len(counters))):
                has_left = np.int32(left_filled[index] & group) != 0
                has_right = np.int32(right_filled[index] & group) != 0
                failure = np.int32(
                    on_failure + has_left * _LEFT_OMITTED + has_right * _RIGHT_OMITTED
                )
                agrees = has_left & (np.int32(disagreeing[index] & group) == 0)
                counters[index] += on_agreement if agrees else failure
        for index in range(np.uint64(len(counters))):
            counter = counters[index]
            if _OPTIONAL_AGREEING <= counter < _REQUIRED_FAILED or (counter == 0 and has_required):
                distance = max(counter & 0xFF, counter >> 8 & 0xFF)
                if distance <= MAX_DISTANCE:
                    out[rule, distance, 0] += weights[index, 0]
                    out[rule, distance, 1] += weights[index, 1]
