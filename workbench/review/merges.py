"""The actual and potential cluster merges of a result, with the row pairs that each implies."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.kernels.comparison.likelihoods import MAX_MATCH_WEIGHT
from workbench.kernels.graph.merge_spans import find_merge_spans
from workbench.kernels.pairs import pack_pairs
from workbench.pipeline.results import ClusteringResult
from workbench.scoring.base import Scorer

MAX_EXTERNAL_MATCH_WEIGHT = -13.0  # Upper bound for clusters that no threshold merges.
BINARY_SEARCH_RATIO = 16  # Table rows per queried row above which search beats a lookup table.
MIN_EXTERNAL_MATCH_WEIGHT = -30.0


class MergeCandidates(NamedTuple):
    """Merges of two ranges of the dendrogram order. No row pair belongs to two merges."""

    starts: np.ndarray  # (k, 2): the start of each range
    sizes: np.ndarray  # (k, 2)
    links: np.ndarray  # (k, 2): the row pair that represents the merge
    match_weights: np.ndarray  # The merge's score as log2 odds; infinite for a decision.

    @property
    def pair_counts(self) -> np.ndarray:
        return self.sizes[:, 0].astype(np.int64) * self.sizes[:, 1]

    def take(self, indices: np.ndarray) -> MergeCandidates:
        return MergeCandidates(*(array[indices] for array in self))

    def append_merges(self, other: MergeCandidates) -> MergeCandidates:
        return MergeCandidates(*map(np.concatenate, zip(self, other, strict=True)))


def to_match_weight(scorer: Scorer, scores: np.ndarray | float) -> np.ndarray:
    """Convert `scores` to log2 odds. Non-probabilistic ones are scaled around their threshold."""
    scores = np.asarray(scores, np.float64)
    if scorer.is_probabilistic:
        with np.errstate(divide="ignore"):
            log_odds = np.log2(np.clip(scores, 0, 1) / (1 - np.clip(scores, 0, 1)))
    else:
        log_odds = MAX_MATCH_WEIGHT * (scores - scorer.default_threshold) / scorer.max_score
    return np.where(
        np.isinf(scores), scores, np.clip(log_odds, -MAX_MATCH_WEIGHT, MAX_MATCH_WEIGHT)
    )


def build_dendrogram_merges(result: ClusteringResult) -> MergeCandidates:
    """Return all merges of the dendrogram."""
    heights = np.require(result.dendrogram.heights, requirements=["C", "W"])
    starts, stops = np.empty((2, len(heights)), np.int64)
    find_merge_spans(heights, starts, stops)
    indices = np.flatnonzero(heights > -np.inf)
    return MergeCandidates(
        np.column_stack([starts[indices], indices]),
        np.column_stack([indices - starts[indices], stops[indices] - indices]),
        result.dendrogram.links[indices],
        to_match_weight(result.scorer, heights[indices]),
    )


def compute_root_cluster_offsets(result: ClusteringResult) -> np.ndarray:
    """Return the start of each cluster at the lowest threshold, followed by the row count."""
    return np.flatnonzero(np.append(np.isneginf(result.dendrogram.heights), True))


def find_cluster_indices(
    result: ClusteringResult, starts: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the index of the cluster of each of `rows`, given the cluster offsets `starts`."""
    if rows.size * BINARY_SEARCH_RATIO < len(result.dendrogram.order):
        return np.searchsorted(starts, result.dendrogram.row_positions[rows], "right") - 1
    cluster_by_position = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return cluster_by_position[result.dendrogram.row_positions][rows]


def find_best_external_links(result: ClusteringResult) -> tuple[np.ndarray, np.ndarray]:
    """Return the row pair and match weight of each root cluster's best link to another."""
    starts, first_rows = compute_root_cluster_offsets(result), result.records.first_rows
    record_clusters = find_cluster_indices(result, starts, first_rows)
    pairs = result.pairs.take(
        np.flatnonzero(record_clusters[result.pairs.left] != record_clusters[result.pairs.right])
    )
    endpoint_clusters = (record_clusters[pairs.left], record_clusters[pairs.right])
    best_scores = np.full(len(starts), -np.inf, np.float32)
    for clusters in endpoint_clusters:
        np.maximum.at(best_scores, clusters, pairs.raw_score)
    best_pair_indices = np.full(len(starts), -1)
    for clusters in endpoint_clusters:
        best_indices = np.flatnonzero(pairs.raw_score == best_scores[clusters])
        best_pair_indices[clusters[best_indices]] = best_indices
    pairs = pairs.take(best_pair_indices[best_pair_indices >= 0])
    match_weights = to_match_weight(result.scorer, result.scorer.to_public_score(pairs.raw_score))
    links = np.column_stack([first_rows[pairs.left], first_rows[pairs.right]])
    is_plausible = match_weights >= MIN_EXTERNAL_MATCH_WEIGHT
    return links[is_plausible], np.minimum(match_weights[is_plausible], MAX_EXTERNAL_MATCH_WEIGHT)


def build_external_merges(
    result: ClusteringResult, links: np.ndarray, match_weights: np.ndarray
) -> MergeCandidates:
    """Return the merges of root clusters along `links`, except cannot-link violations."""
    starts = compute_root_cluster_offsets(result)
    endpoint_clusters = find_cluster_indices(result, starts, links)
    packed = pack_pairs(*endpoint_clusters.T)
    is_cannot_link = np.isin(
        packed, pack_pairs(*find_cluster_indices(result, starts, result.constraints.cannot_link).T)
    )
    is_allowed = (
        (endpoint_clusters[:, 0] != endpoint_clusters[:, 1])
        & ~is_cannot_link
        & ~pd.Index(packed).duplicated()
    )
    endpoint_clusters = endpoint_clusters[is_allowed]
    return MergeCandidates(
        starts[endpoint_clusters],
        starts[endpoint_clusters + 1] - starts[endpoint_clusters],
        links[is_allowed],
        match_weights[is_allowed],
    )


def build_all_merges(result: ClusteringResult) -> MergeCandidates:
    """Return the dendrogram's merges, and the best one between root clusters for each of them."""
    external = build_external_merges(result, *find_best_external_links(result))
    return build_dendrogram_merges(result).append_merges(external)


def compute_merge_weights(result: ClusteringResult, pairs: np.ndarray) -> np.ndarray:
    """Return the match weight of the merge that joins each of `pairs`, or else of the pair."""
    endpoint_clusters = find_cluster_indices(result, compute_root_cluster_offsets(result), pairs)
    pair_scores = result.scorer.to_public_score(
        result.scorer.score_pairs(*result.records.row_to_record[pairs].T)
    )
    match_weights = np.clip(
        to_match_weight(result.scorer, pair_scores),
        MIN_EXTERNAL_MATCH_WEIGHT,
        MAX_EXTERNAL_MATCH_WEIGHT,
    )
    internal_indices = np.flatnonzero(endpoint_clusters[:, 0] == endpoint_clusters[:, 1])
    spans = np.sort(result.dendrogram.row_positions[pairs[internal_indices]], axis=1).tolist()
    heights = [result.dendrogram.heights[low + 1 : high + 1].min() for low, high in spans]
    match_weights[internal_indices] = to_match_weight(result.scorer, np.array(heights))
    return match_weights
