"""Pairwise precision, recall and F1, and cluster sizes, at any threshold of a dendrogram."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.clustering.dendrogram import Dendrogram
from workbench.pipeline.results import ScoringResult
from workbench.utils.arrays import mark_run_starts, pack_ordered_pairs


class PairwiseMetrics(NamedTuple):
    """Pair counts, from which precision, recall and F1 follow."""

    true_positive_count: int
    predicted_pair_count: int
    true_pair_count: int

    @property
    def precision(self) -> float:
        return (
            self.true_positive_count / self.predicted_pair_count
            if self.predicted_pair_count
            else 1.0
        )

    @property
    def recall(self) -> float:
        return self.true_positive_count / self.true_pair_count if self.true_pair_count else 1.0

    @property
    def f1(self) -> float:
        return (
            2 * self.true_positive_count / (self.predicted_pair_count + self.true_pair_count)
            if self.predicted_pair_count + self.true_pair_count
            else 1.0
        )


def count_within_group_pairs(sizes: np.ndarray) -> int:
    """Return the number of unordered pairs within groups of the given `sizes`."""
    return int(sizes.astype(np.int64) @ (sizes - 1)) // 2


def compute_cluster_sizes(heights: np.ndarray, threshold: float) -> np.ndarray:
    """Return the cluster sizes from cutting dendrogram `heights` at `threshold`."""
    return np.diff(np.flatnonzero(np.append(heights < threshold, True)))


class DendrogramEvaluator:
    """Evaluates a dendrogram against `entities`: a code per row, -1 if unknown."""

    def __init__(self, dendrogram: Dendrogram, entities: np.ndarray) -> None:
        self.entities = entities
        ordered_entities = entities[dendrogram.order]
        known_positions = np.flatnonzero(ordered_entities >= 0)
        self._predicted_heights = _compute_range_minima(dendrogram.heights, known_positions)
        # Within one entity and one root cluster, in dendrogram order, two consecutive rows share a
        # cluster up to the minimum height between them.
        root_clusters = np.cumsum(np.isneginf(dendrogram.heights))[known_positions]
        groups = pack_ordered_pairs(root_clusters, ordered_entities[known_positions])
        by_group = np.argsort(groups, kind="stable")
        self._true_positive_heights = _compute_range_minima(
            dendrogram.heights, known_positions[by_group]
        )
        self._true_positive_heights[mark_run_starts(groups[by_group])] = -np.inf
        self._true_pair_count = count_within_group_pairs(
            np.bincount(ordered_entities[known_positions])
        )

    def compute_metrics(self, threshold: float) -> PairwiseMetrics:
        """Return the metrics at `threshold`, ignoring rows of unknown entity."""
        true_positive_count, predicted_count = (
            count_within_group_pairs(compute_cluster_sizes(heights, threshold))
            for heights in (self._true_positive_heights, self._predicted_heights)
        )
        return PairwiseMetrics(true_positive_count, predicted_count, self._true_pair_count)


def _compute_range_minima(heights: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the minimum height between consecutive `positions`, where they ascend."""
    minima = (
        np.minimum.reduceat(np.append(heights, -np.inf), positions + 1)
        if len(positions)
        else positions
    )
    return np.append(-np.inf, minima)[: len(positions)]


def count_true_candidate_pairs(scoring: ScoringResult, entities: np.ndarray) -> int:
    """Return the number of true row pairs that were candidates or identical."""
    is_known = entities >= 0
    rows = pd.DataFrame(
        {"record": scoring.records.row_to_record[is_known], "entity": entities[is_known]}
    )
    row_counts = rows.value_counts(sort=False).rename("rows").reset_index()
    pairs = pd.DataFrame({"record": scoring.pairs.left, "other": scoring.pairs.right})
    joined = pairs.merge(row_counts).merge(
        row_counts.rename(columns={"record": "other", "rows": "others"})
    )
    return int(joined.rows @ joined.others) + count_within_group_pairs(row_counts.rows.to_numpy())


def compute_pairwise_metrics(labels: np.ndarray, entities: np.ndarray) -> PairwiseMetrics:
    """Return the metrics of cluster `labels`, ignoring rows whose code in `entities` is -1."""
    is_known = entities >= 0
    labels, entities = labels[is_known], entities[is_known]
    overlaps = np.unique(pack_ordered_pairs(labels, entities), return_counts=True)[1]
    group_sizes = overlaps, np.bincount(labels), np.bincount(entities)
    return PairwiseMetrics(*map(count_within_group_pairs, group_sizes))
