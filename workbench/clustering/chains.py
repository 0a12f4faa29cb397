"""Chain detection: the lowest-scoring pair of each cluster."""

from typing import NamedTuple

import numpy as np

from workbench.clustering.dendrogram import Dendrogram
from workbench.records.table import RecordTable
from workbench.scoring.base import Scorer
from workbench.utils.arrays import compute_offsets, concatenate_ranges, mark_run_starts

COMPARISONS_PER_ROW = 16


class WeakestPairs(NamedTuple):
    """Per cluster of several rows: its label, two row indices and their public score."""

    cluster: np.ndarray
    left: np.ndarray
    right: np.ndarray
    score: np.ndarray


def find_weakest_pairs(
    records: RecordTable, dendrogram: Dendrogram, scorer: Scorer, threshold: float
) -> WeakestPairs:
    """Return each cluster's lowest-scoring pair. A score below `threshold` indicates a chain.

    Each row is scored against `COMPARISONS_PER_ROW` rows at cyclic offsets in its cluster. That is
    exhaustive up to `2 * COMPARISONS_PER_ROW + 1` rows; in a larger cluster it is a sample.
    """
    offsets = dendrogram.compute_cluster_offsets(threshold)
    clusters = np.flatnonzero(np.diff(offsets) > 1)
    starts, sizes = offsets[clusters], np.diff(offsets)[clusters]
    min_scores = np.full(len(clusters), np.inf, np.float32)
    pairs = np.zeros((len(clusters), 2), int)
    for step in range(1, COMPARISONS_PER_ROW + 1):
        active = np.flatnonzero(sizes >= 2 * step)
        if not len(active):
            break
        # At an offset of half the size, the second half of the rows repeats the first half's pairs.
        pair_counts = np.where(sizes[active] == 2 * step, step, sizes[active])
        pair_clusters = np.repeat(active, pair_counts)
        cluster_sizes = sizes[pair_clusters]
        left = concatenate_ranges(np.zeros_like(pair_counts), pair_counts)
        shifts = np.maximum(step, step * cluster_sizes // (2 * COMPARISONS_PER_ROW + 1))
        right = (left + shifts) % cluster_sizes
        rows = dendrogram.order[starts[pair_clusters, None] + np.column_stack([left, right])]
        scores = scorer.score_pairs(*records.row_to_record[rows.T])
        step_minima = np.minimum.reduceat(scores, compute_offsets(pair_counts)[:-1])
        is_minimum = scores == np.repeat(step_minima, pair_counts)
        lower = np.flatnonzero(is_minimum & (scores < min_scores[pair_clusters]))
        lower = lower[mark_run_starts(pair_clusters[lower])]
        min_scores[pair_clusters[lower]], pairs[pair_clusters[lower]] = scores[lower], rows[lower]
    return WeakestPairs(
        clusters + 1, pairs.min(axis=1), pairs.max(axis=1), scorer.to_public_score(min_scores)
    )
