"""Threshold-independent statistics of one clustering run, computed lazily and cached."""

from functools import cached_property

import numpy as np
import pandas as pd

from workbench.evaluation.metrics import compute_cluster_sizes
from workbench.pipeline.results import ClusteringResult
from workbench.utils.arrays import concatenate_ranges

# Up to this many merges, or one per 100 rows, an incremental recount is faster.
MAX_INCREMENTAL_MERGES = 1000


class DendrogramStatistics:
    """Cached statistics of `run`. Rows are identified by position."""

    def __init__(self, run: ClusteringResult) -> None:
        self._run = run

    @cached_property
    def non_singleton_heights(self) -> np.ndarray:
        """The heights, without rows that are singletons at every threshold."""
        is_merged = self._run.dendrogram.heights > -np.inf
        return self._run.dendrogram.heights[is_merged | np.roll(is_merged, -1)]

    @cached_property
    def merge_indices(self) -> np.ndarray:
        """The dendrogram indices of scored (not forced) merges, by ascending height."""
        heights = self._run.dendrogram.heights
        indices = np.flatnonzero(np.isfinite(heights))
        return indices[np.argsort(heights[indices], kind="stable")]

    @cached_property
    def merge_heights(self) -> np.ndarray:
        return self._run.dendrogram.heights[self.merge_indices]

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows and scores of the pairs that reach `min_raw_score`, by descending score."""
        records, scorer, scored = self._run.records, self._run.scorer, self._run.pairs
        first_rows = records.first_rows
        duplicate_rows = np.flatnonzero(
            first_rows[records.row_to_record] != np.arange(len(records.rows))
        )
        duplicate_rows = duplicate_rows[records.hashes[records.row_to_record[duplicate_rows]] != 0]
        duplicate_records = records.row_to_record[duplicate_rows]
        raw_scores = np.append(
            scored.raw_score, scorer.score_pairs(duplicate_records, duplicate_records)
        )
        indices = np.flatnonzero(raw_scores >= scorer.min_raw_score)
        indices = indices[np.argsort(-raw_scores[indices], kind="stable")]
        left, right = (
            first_rows[np.append(scored.left, duplicate_records)[indices]],
            np.append(first_rows[scored.right], duplicate_rows)[indices],
        )
        return (
            np.minimum(left, right),
            np.maximum(left, right),
            scorer.to_public_score(raw_scores[indices]),
        )

    def summarize_clusters(self, starts: np.ndarray) -> pd.DataFrame:
        """Tabulate the non-singleton clusters at offsets `starts`, riskiest first."""
        dendrogram, max_score = self._run.dendrogram, self._run.scorer.max_score
        heights = np.minimum(dendrogram.heights, max_score)
        heights[starts[:-1]] = max_score
        non_singletons = np.flatnonzero(np.diff(starts) > 1)
        clusters = pd.DataFrame(
            {
                "cluster_id": non_singletons + 1,
                "size": np.diff(starts)[non_singletons],
                "weakest": np.minimum.reduceat(heights, starts[:-1])[non_singletons],
                "risk": 1 - np.multiply.reduceat(heights / max_score, starts[:-1])[non_singletons],
                "row": dendrogram.order[starts[non_singletons]],
            }
        )
        return clusters.sort_values("risk", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def root_offsets(self) -> np.ndarray:
        """The dendrogram indices that start a cluster at every threshold, then the row count."""
        return np.flatnonzero(np.append(np.isneginf(self._run.dendrogram.heights), True))

    def update_size_counts(
        self, size_counts: pd.Series, old_threshold: float, new_threshold: float
    ) -> pd.Series | None:
        """Return the cluster count by size at `new_threshold`, given that at `old_threshold`.

        Only subtrees with a merge between the thresholds are recounted. Return None if a full
        count is faster.
        """
        heights, offsets = self._run.dendrogram.heights, self.root_offsets
        start, stop = np.searchsorted(self.merge_heights, sorted([old_threshold, new_threshold]))
        if stop - start > max(MAX_INCREMENTAL_MERGES, len(heights) // 100):
            return None
        ends = pd.unique(np.searchsorted(offsets, np.sort(self.merge_indices[start:stop])))
        heights = heights[concatenate_ranges(offsets[ends - 1], offsets[ends] - offsets[ends - 1])]
        old_sizes = compute_cluster_sizes(heights, old_threshold)
        new_sizes = compute_cluster_sizes(heights, new_threshold)
        sizes = np.concatenate([size_counts.index.to_numpy(), old_sizes, new_sizes])
        weights = [size_counts.to_numpy(), -np.ones(len(old_sizes)), np.ones(len(new_sizes))]
        counts = np.bincount(sizes, np.concatenate(weights)).astype(np.int64)
        return pd.Series(counts[counts > 0], np.flatnonzero(counts))
