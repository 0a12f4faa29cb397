"""Graded comparison levels of points and of numbers."""

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.jit import jit_internal

# Three decimals of a degree or fewer: such a point does not identify a building.
MIN_COARSE_RESOLUTION = 100 * r.UNITS_PER_METER
# A point is a rounded form of another if it has at least two decimals fewer.
MIN_ROUNDING_RATIO = 50
ROUNDING_ERROR = 1e-15  # Relative to a number, so that 0.1 and 0.4 are within 0.3.


@jit_internal
def _compute_chord(arrays: ComparisonArrays, a: int, b: int) -> float:
    squared_distance = 0.0
    for axis in range(r.AXIS_COUNT):
        squared_distance += (np.float64(arrays.features[a, axis]) - arrays.features[b, axis]) ** 2
    return np.sqrt(squared_distance)


@jit_internal
def compare_points(arrays: ComparisonArrays, a: int, b: int) -> int:
    """Return the level of the distance between the points `a` and `b`, which may be one value.

    The distance is the chord, which is within 0.01% of the great-circle distance up to 300 km.
    Rounded points are at least half their resolution apart.
    """
    distance = _compute_chord(arrays, a, b)
    finest = min(arrays.features[a, r.FEATURE_RESOLUTION], arrays.features[b, r.FEATURE_RESOLUTION])
    coarsest = max(
        arrays.features[a, r.FEATURE_RESOLUTION], arrays.features[b, r.FEATURE_RESOLUTION]
    )
    if coarsest < MIN_COARSE_RESOLUTION:
        if a == b:
            return r.EQUAL
    elif distance <= coarsest and finest * MIN_ROUNDING_RATIO <= coarsest:
        return r.WEAK_PARTIAL
    meters = max(distance, coarsest / 2) / r.UNITS_PER_METER
    for index in range(len(r.DISTANCE_LEVELS)):
        if meters <= r.MAX_DISTANCES_METERS[index]:
            return r.DISTANCE_LEVELS[index]
    return r.DIFFERENT


@jit_internal
def compare_positions(arrays: ComparisonArrays, a: int, b: int) -> int:
    """Return the level of the gap between the unequal numbers `a` and `b`."""
    if arrays.features[a, r.FEATURE_SIGN] != arrays.features[b, r.FEATURE_SIGN]:
        return r.DIFFERENT
    gap = abs(arrays.features[a, r.FEATURE_POSITION] - arrays.features[b, r.FEATURE_POSITION])
    for index in range(len(r.CLOSENESS_LEVELS)):
        if gap <= r.MAX_GAPS[index] * r.UNITS_PER_GAP:
            return r.CLOSENESS_LEVELS[index]
    return r.DIFFERENT


@jit_internal
def _get_number(arrays: ComparisonArrays, value: int) -> float:
    high = np.int64(arrays.features[value, r.FEATURE_HIGH_BITS]) << 32
    low = np.int64(arrays.features[value, r.FEATURE_LOW_BITS]) & 0xFFFFFFFF
    return np.int64(high | low).view(np.float64)


@jit_internal
def compare_with_tolerances(arrays: ComparisonArrays, field: int, a: int, b: int) -> int:
    """Return the level of the first tolerance of `field` that the unequal `a` and `b` are within.

    Under METHOD_RATIO, a tolerance is a fraction of the larger magnitude.
    """
    if arrays.methods[field] == r.METHOD_RADIUS:
        gap = _compute_chord(arrays, a, b)
    else:
        left, right = _get_number(arrays, a), _get_number(arrays, b)
        magnitude = max(abs(left), abs(right))
        gap = abs(left - right) - ROUNDING_ERROR * magnitude
        if arrays.methods[field] == r.METHOD_RATIO:
            gap /= magnitude
    for index in range(len(r.THRESHOLD_LEVELS)):
        if gap <= arrays.tolerances[field, index]:
            return r.THRESHOLD_LEVELS[index]
    return r.DIFFERENT
