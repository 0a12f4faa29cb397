"""The merges of a clustering, or the links between two tables, that a review can ask about."""

import numpy as np
import pandas as pd

from workbench.pipeline.linkage import RowLinks
from workbench.pipeline.results import ClusteringResult
from workbench.review.merges import (
    MAX_EXTERNAL_MATCH_WEIGHT,
    MIN_EXTERNAL_MATCH_WEIGHT,
    MergeCandidates,
    find_cluster_indices,
    to_match_weight,
)
from workbench.review.queue import OpenMerges
from workbench.scoring.base import Scorer


def list_open_merges(
    result: ClusteringResult, merges: MergeCandidates, threshold: float, urgent_pairs: np.ndarray
) -> OpenMerges:
    """Return the undecided `merges` of `result`, and the row pairs `urgent_pairs` at weight 0.

    Reversing a merge splits off its smaller side. Making one joins two clusters.
    """
    ones = np.ones_like(urgent_pairs)
    merges = MergeCandidates(0 * ones, ones, urgent_pairs, np.zeros(len(ones))).append_merges(
        merges.take(np.flatnonzero(np.isfinite(merges.match_weights)))
    )
    starts = result.dendrogram.compute_cluster_offsets(threshold)
    clusters = find_cluster_indices(result, starts, merges.links)
    is_applied = clusters[:, 0] == clusters[:, 1]
    sizes = starts[clusters + 1] - starts[clusters]
    smaller_sizes = np.minimum(*merges.sizes.T)
    pair_counts = np.where(
        is_applied, smaller_sizes * (sizes[:, 0] - smaller_sizes), sizes[:, 0] * sizes[:, 1]
    )
    is_urgent = np.arange(len(pair_counts)) < len(urgent_pairs)
    return OpenMerges(
        merges.links, merges.match_weights, clusters, is_applied, pair_counts.clip(1), is_urgent
    )


def find_merge_sides(
    result: ClusteringResult, threshold: float, left_row: int, right_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the clusters of `left_row` and `right_row`, or the two sides of their shared one."""
    dendrogram = result.dendrogram
    starts = dendrogram.compute_cluster_offsets(threshold)
    first, second = find_cluster_indices(result, starts, np.array([left_row, right_row]))
    spans = [(starts[cluster], starts[cluster + 1]) for cluster in (first, second)]
    if first == second:
        low, high = sorted(dendrogram.row_positions[[left_row, right_row]])
        split_position = high - int(np.argmin(dendrogram.heights[high:low:-1]))
        spans = [(starts[first], split_position), (split_position, starts[first + 1])]
        spans = spans if dendrogram.row_positions[left_row] == low else spans[::-1]
    left, right = (dendrogram.order[start:stop] for start, stop in spans)
    return (
        np.append(left_row, left[left != left_row]),
        np.append(right_row, right[right != right_row]),
    )


def build_link_merges(
    scorer: Scorer, links: RowLinks, is_allowed: np.ndarray, row_count: int
) -> MergeCandidates:
    """Return `links` as merges of single rows: all allowed ones, and the best other of each row.

    No threshold accepts those others, so their weights are those of external merges.
    """
    others = np.flatnonzero(~is_allowed)[::-1]  # The links are in descending order of score.
    best_others = np.full((2, row_count), -1)
    best_others[0, links.left[others]] = best_others[1, links.right[others]] = others
    is_listed = np.append(is_allowed, False)
    is_listed[best_others.ravel()] = True
    left, right, raw_scores = links.take(is_listed[:-1])
    weights = to_match_weight(scorer, scorer.to_public_score(raw_scores))
    external_weights = (weights + MAX_EXTERNAL_MATCH_WEIGHT).clip(
        MIN_EXTERNAL_MATCH_WEIGHT, MAX_EXTERNAL_MATCH_WEIGHT
    )
    weights = np.where(is_allowed[is_listed[:-1]], weights, external_weights)
    rows = np.column_stack([left, right])
    return MergeCandidates(
        rows, np.ones_like(rows), rows, np.where(np.isposinf(raw_scores), np.inf, weights)
    )


def list_open_links(merges: MergeCandidates, boundary: float) -> OpenMerges:
    """Return the undecided links that the relation allows. `boundary` is a match weight."""
    weights = merges.match_weights
    is_listed = np.isfinite(weights) & (weights > MAX_EXTERNAL_MATCH_WEIGHT)
    rows, weights = merges.links[is_listed], weights[is_listed]
    count = len(weights)
    return OpenMerges(
        rows, weights, rows, weights >= boundary, np.ones(count, np.int64), np.zeros(count, bool)
    )


def find_competitors(
    links: RowLinks,
    accepted: np.ndarray,
    has_one_link: tuple[bool, bool],
    row_to_record: np.ndarray,
) -> np.ndarray:
    """Return the next of the ranked `links`, which each row of the `accepted` pairs rules out."""
    competitors = [np.zeros((0, 2), links.left.dtype)]
    for side in np.flatnonzero(has_one_link):
        partners = np.full(len(row_to_record), -1, np.int32)
        partners[accepted[:, side]] = row_to_record[accepted[:, 1 - side]]
        pairs = np.column_stack(links.take(np.flatnonzero(partners[links[side]] >= 0))[:2])
        is_accepted = row_to_record[pairs[:, 1 - side]] == partners[pairs[:, side]]
        # A link above the accepted one has already lost to a link of its other row.
        follows_accepted = pd.Series(is_accepted).groupby(pairs[:, side]).cummax().to_numpy()
        pairs = pairs[~is_accepted & follows_accepted]
        competitors.append(pairs[np.unique(pairs[:, side], return_index=True)[1]])
    return np.concatenate(competitors)
