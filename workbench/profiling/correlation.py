"""Pearson correlations of all pairs of columns, each over the rows where both have a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.profiling.statistics import NumericStatistics, compute_scale_factor
from workbench.utils.progress import report_progress

BLOCK_CELLS = 2**18
# Below this ratio to the sum of squares, a variance suffers from catastrophic cancellation.
CANCELLATION_TOLERANCE = 1e-8


def center_values(numbers: np.ndarray, statistics: NumericStatistics | None) -> np.ndarray:
    """Scale and center `numbers` to avoid cancellation in sums of squares. Infinity becomes NaN."""
    scale = compute_scale_factor(statistics.minimum, statistics.maximum) if statistics else 1
    shifted = numbers / scale - (statistics.median / scale if statistics else 0)
    return np.where(np.isfinite(shifted), shifted, np.nan)


def compute_pairwise_sums(block: np.ndarray) -> np.ndarray:
    """Return four matrices of sums for centered columns, one per row of `block`.

    At [i, j] they hold, over the rows where i and j are both numbers: the count and the sums of
    i, of i squared and of i times j. The matrices are additive over row partitions.
    """
    is_missing = np.isnan(block)
    is_present, values = (~is_missing).astype(np.float64), np.where(is_missing, 0, block)
    squares = np.square(values)
    return np.stack(
        [
            is_present @ is_present.T,
            values @ is_present.T,
            squares @ is_present.T,
            values @ values.T,
        ]
    )


def compute_coefficients(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlations (NaN if undefined) and a mask of NaNs that rounding may cause."""
    pair_counts, value_sums, square_sums, product_sums = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = square_sums - value_sums**2 / pair_counts
        has_variance = variance > CANCELLATION_TOLERANCE * square_sums
        coefficients = (
            (product_sums - value_sums * value_sums.T / pair_counts)
            / np.sqrt(variance)
            / np.sqrt(variance.T)
        )
    is_unstable = ~has_variance & (square_sums > 0) & (square_sums.T > 0) & (pair_counts > 1)
    coefficients = np.where(has_variance & has_variance.T, np.clip(coefficients, -1, 1), np.nan)
    return coefficients, is_unstable | is_unstable.T


def compute_correlation_matrix(columns: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Return the correlations of `columns`: pairs of centered numbers and codes (-1 for null)."""
    padded = [(np.append(numbers, np.nan), codes) for numbers, codes in columns]
    row_count, block_size = len(columns[0][1]), max(BLOCK_CELLS // len(columns), 2048)
    sums = np.zeros((4, len(columns), len(columns)))
    for start in range(0, row_count, block_size):
        report_progress("Correlating", start, row_count)
        sums += compute_pairwise_sums(
            np.stack([values[codes[start : start + block_size]] for values, codes in padded])
        )
    coefficients, is_unstable = compute_coefficients(sums)
    for i, j in np.argwhere(np.triu(is_unstable, 1)):
        pair = np.stack([numbers[codes] for numbers, codes in (padded[i], padded[j])])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        coefficients[i, j] = coefficients[j, i] = compute_coefficients(
            compute_pairwise_sums(pair - pair[:, :1])
        )[0][0, 1]
    return coefficients


def rank_correlations(names: Sequence[str], matrix: np.ndarray) -> list[list[dict[str, Any]]]:
    """Rank, for each of `names`, the others by descending correlation and name; undefined last."""
    name_order = np.argsort(np.array(names, object), kind="stable")
    matrix = np.sign(matrix) * np.floor(np.abs(matrix) * 1e6 + 0.5) / 1e6 + 0.0
    rankings = []
    for row_index, row in enumerate(matrix):
        order = name_order[np.argsort(-row[name_order], kind="stable")]
        order = order[order != row_index]
        values = np.where(np.isnan(row), np.array(None), row)[order].tolist()
        pairs = zip(order.tolist(), values, strict=True)
        rankings.append(
            [{"attribute": names[other_index], "corr": value} for other_index, value in pairs]
        )
    return rankings
