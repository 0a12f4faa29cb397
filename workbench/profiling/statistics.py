"""Descriptive statistics of distinct numbers weighted by their counts."""

import math
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

import numpy as np


class NumericStatistics(NamedTuple):
    """The unrounded statistics of at least one finite number."""

    minimum: float
    maximum: float
    mean: float
    deviation: float  # The population standard deviation.
    lower_quartile: float
    median: float
    upper_quartile: float


class Histogram(NamedTuple):
    """Counts between evenly spaced edges. Far outliers are counted separately."""

    edges: np.ndarray
    counts: np.ndarray
    underflow_count: int
    overflow_count: int


def round_half_up(number: float, decimals: int) -> float:
    """Round the decimal representation of `number` to `decimals`, with ties away from zero."""
    if abs(number) >= 2**53:
        return number
    step = Decimal(1).scaleb(-decimals)
    return float(Decimal(repr(float(number))).quantize(step, ROUND_HALF_UP)) + 0.0  # No -0.0.


def compute_percentage(count: int, total_count: int, decimals: int = 6) -> float:
    """Return `count` as a rounded percentage of `total_count`, or 0 if `total_count` is 0."""
    return round_half_up(100 * int(count) / int(total_count), decimals) if total_count else 0.0


def compute_numeric_statistics(numbers: np.ndarray, counts: np.ndarray) -> NumericStatistics | None:
    """Return order-independent statistics of the finite `numbers`, or None if there are none."""
    order = np.argsort(numbers)[: np.count_nonzero(numbers < np.inf)]
    order = order[np.count_nonzero(numbers == -np.inf) :]
    if not len(order):
        return None
    numbers, counts = numbers[order], counts[order]
    cumulative_counts = np.cumsum(counts)
    total = int(cumulative_counts[-1])

    def compute_median(start: int, stop: int) -> float:
        middle = np.searchsorted(
            cumulative_counts, [(start + stop - 1) // 2, (start + stop) // 2], "right"
        )
        return float((numbers[middle] / 2).sum())

    low, high, half_count = float(numbers[0]), float(numbers[-1]), max(total // 2, 1)
    scale = compute_scale_factor(low, high)
    scaled = numbers / scale
    mean = float((scaled * counts).sum()) / total
    deviation = math.sqrt((np.square(scaled - mean) * counts).sum() / total)
    quartiles = (
        compute_median(0, half_count),
        compute_median(0, total),
        compute_median(total - half_count, total),
    )
    return NumericStatistics(low, high, mean * scale, deviation * scale, *quartiles)


def compute_scale_factor(low: float, high: float) -> float:
    """Return a power of two that scales [`low`, `high`] exactly, so that sums cannot overflow."""
    return math.ldexp(1, math.frexp(max(abs(low), abs(high)))[1] - 1)


def compute_histogram(
    numbers: np.ndarray, counts: np.ndarray, statistics: NumericStatistics, bin_count: int
) -> Histogram:
    """Return at most `bin_count` bins within 3 IQR of the quartiles (outer fences; Tukey, 1977)."""
    scale = compute_scale_factor(statistics.minimum, statistics.maximum)
    low, high, _, _, lower_quartile, _, upper_quartile = (
        statistic / scale for statistic in statistics
    )
    is_finite = np.isfinite(numbers)
    numbers, counts = numbers[is_finite], counts[is_finite]
    if fence_distance := 3 * (upper_quartile - lower_quartile):
        inliers = numbers[
            (numbers / scale >= lower_quartile - fence_distance)
            & (numbers / scale <= upper_quartile + fence_distance)
        ]
        low, high = float(inliers.min() / scale), float(inliers.max() / scale)
    if (
        (numbers == np.floor(numbers)).all()
        and 0 < high - low < 100 * bin_count / scale
        and scale < 2**50
    ):
        # Each bin must span equally many integers, or the histogram shows aliasing.
        first, last = math.ceil(low * scale), math.floor(high * scale)
        width = math.ceil((last - first + 1) / bin_count)
        bin_count = math.ceil((last - first + 1) / width)
        low, high = (first - 0.5) / scale, (first - 0.5 + bin_count * width) / scale
    numbers = numbers / scale
    is_inside = (numbers >= low) & (numbers <= high)
    bin_count = bin_count if high > low else 1
    bin_indices = ((numbers[is_inside] - low) / (high - low or 1) * bin_count).astype(np.int64)
    bin_counts = np.bincount(
        np.minimum(bin_indices, bin_count - 1), counts[is_inside], bin_count
    ).astype(np.int64)
    underflow_count, overflow_count = (
        int(counts[numbers < low].sum()),
        int(counts[numbers > high].sum()),
    )
    return Histogram(
        np.linspace(low, high, bin_count + 1) * scale, bin_counts, underflow_count, overflow_count
    )
