"""Constrained agglomerative clustering over the candidate graph, strongest link first."""

import numpy as np

from workbench.clustering.constraints import Constraints
from workbench.clustering.dendrogram import Dendrogram, expand_to_rows
from workbench.comparison.custom_levels import raise_callback_error
from workbench.kernels.comparison.likelihoods import CLUSTER_SAMPLE_SIZE
from workbench.kernels.graph import agglomerative as kernel
from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.pairs import pack_pairs, sort_unique, unpack_pairs
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, Scorer
from workbench.scoring.corrected import CorrectedScorer
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.progress import check_cancelled, get_thread_count, map_parallel

DEFERRAL_MATCH_WEIGHT = 2.0  # Pooled merges below this wait until every link has been evaluated.
# Two-hop pairs are scored along links that reach this fraction of the default threshold. Weaker
# links are too numerous.
MIN_TWO_HOP_SCORE_RATIO = 0.8
MAX_TWO_HOP_NEIGHBORS = 20
LINKS_PER_SHARD = 20_000
MIN_PARALLEL_LINKS = 2_000
MAX_SHARDS = 255  # A shard index is a uint8.
MAX_SCORE_CACHE_BITS = 16


class AgglomerativeClusterer:
    """The default clusterer, "guarded": each merge is scored on the two whole clusters.

    The clusters' evidence is pooled if the scorer supports it. Otherwise a merge scores the lower
    of its link and the mean of the known scores between the clusters (average linkage).
    """

    scores_whole_clusters = True

    def build_dendrogram(
        self, records: RecordTable, pairs: ScoredPairs, scorer: Scorer, constraints: Constraints
    ) -> Dendrogram:
        pairs = pairs.take(pairs.raw_score >= scorer.min_raw_score)
        packed, raw_scores = pack_pairs(pairs.left, pairs.right), pairs.raw_score
        if scorer.create_cluster_evidence() is None:
            min_score = MIN_TWO_HOP_SCORE_RATIO * scorer.default_threshold
            strong_pairs = pairs.take(scorer.to_public_score(raw_scores) >= min_score)
            packed = sort_unique(np.append(packed, _pack_two_hop_pairs(strong_pairs)))
            raw_scores = scorer.score_pairs(*unpack_pairs(packed))
        return _merge_links(records, packed, raw_scores, scorer, constraints, scores_clusters=True)


class TransitiveClusterer:
    """Single linkage: every link that reaches the threshold merges its two clusters."""

    scores_whole_clusters = False

    def build_dendrogram(
        self, records: RecordTable, pairs: ScoredPairs, scorer: Scorer, constraints: Constraints
    ) -> Dendrogram:
        left, right, raw_scores = pairs.take(pairs.raw_score >= scorer.min_raw_score)
        packed = pack_pairs(left, right)
        return _merge_links(records, packed, raw_scores, scorer, constraints, scores_clusters=False)


def _merge_links(
    records: RecordTable,
    packed: np.ndarray,
    raw_scores: np.ndarray,
    scorer: Scorer,
    constraints: Constraints,
    *,
    scores_clusters: bool,
) -> Dendrogram:
    """Run the merge kernel on sorted links. Without `scores_clusters`, a merge scores its link."""
    if len(constraints.must_link):
        forced = pack_pairs(*records.row_to_record[constraints.must_link].T)
        packed, first_indices = np.unique(np.append(forced, packed), return_index=True)
        raw_scores = np.append(np.full(len(forced), np.inf, np.float32), raw_scores)[first_indices]
    is_pooled = scores_clusters and scorer.create_cluster_evidence() is not None
    deferral_score = DEFERRAL_MATCH_WEIGHT if is_pooled else kernel.MIN_RANK_SCORE
    corrections = np.empty(0, np.float32)
    if is_pooled and isinstance(scorer, CorrectedScorer):
        corrections = scorer.compute_corrections(*unpack_pairs(packed))
    edges = kernel.ClusteringEdges(
        packed, raw_scores, scores_clusters, deferral_score, scorer.min_raw_score, corrections
    )
    forest, cannot_link = _allocate_forest(len(records)), _build_cannot_link(records, constraints)

    def merge_shard(links: np.ndarray) -> None:
        kernel.rank_links(raw_scores, links)
        links.sort()
        queue = _allocate_queue(len(links))
        evidence = scorer.create_cluster_evidence() if is_pooled else None
        while kernel.merge_clusters(evidence, edges, links, cannot_link, forest, queue):
            raise_callback_error()
            check_cancelled()
        raise_callback_error()

    map_parallel("Clustering", merge_shard, _split_into_shards(len(records), packed))
    order = np.empty(len(records), np.int32)
    kernel.write_leaf_order(forest, order)
    predecessors = np.roll(order, 1)
    merge_links = np.append(packed, 0)[forest.member_lists[predecessors, kernel.LIST_LINK]]
    heights = forest.merge_heights[predecessors]
    return expand_to_rows(
        records, order, heights, np.column_stack(unpack_pairs(merge_links)), scorer
    )


def _pack_two_hop_pairs(pairs: ScoredPairs) -> np.ndarray:
    """Return packed pairs that share a neighbour, so that the ends of a chain are scored too."""
    directed_links = np.append(
        pack_ordered_pairs(pairs.left, pairs.right), pack_ordered_pairs(pairs.right, pairs.left)
    )
    sources, neighbors = unpack_pairs(np.sort(directed_links))
    packed = []
    for distance in range(1, MAX_TWO_HOP_NEIGHBORS):
        is_shared = sources[distance:] == sources[:-distance]
        packed.append(pack_pairs(neighbors[distance:][is_shared], neighbors[:-distance][is_shared]))
    return np.concatenate(packed)


def _split_into_shards(record_count: int, packed: np.ndarray) -> list[np.ndarray]:
    """Group link indices by connected component. The shard count does not affect the result."""
    if len(packed) < MIN_PARALLEL_LINKS:
        return [np.arange(len(packed))]
    shard_count = min(MAX_SHARDS, max(get_thread_count(), len(packed) // LINKS_PER_SHARD))
    left, right = unpack_pairs(packed)
    components = find_connected_components(record_count, left, right)
    shards = (components % shard_count).astype(np.uint8)[left]
    return np.split(np.argsort(shards, kind="stable"), np.cumsum(np.bincount(shards))[:-1])


def _allocate_forest(record_count: int) -> kernel.ClusterForest:
    """Return a forest in which every record is its own cluster."""
    parents = np.arange(record_count, dtype=np.int32)
    member_lists = np.full((record_count, kernel.LIST_COLUMN_COUNT), -1, np.int32)
    member_lists[:, kernel.LIST_FIRST] = member_lists[:, kernel.LIST_LAST] = parents
    member_lists[:, kernel.LIST_SIZE] = 1
    min_heights = np.full(record_count, np.inf, np.float32)
    return kernel.ClusterForest(parents, member_lists, min_heights, -min_heights)


def _allocate_queue(link_count: int) -> kernel.MergeQueue:
    """Return an empty queue for up to `link_count` deferred links."""
    cache_size = 1 << min(MAX_SCORE_CACHE_BITS, link_count.bit_length())
    return kernel.MergeQueue(
        np.empty(link_count, np.int64),
        np.full((cache_size, 2), -1, np.int64),
        np.empty(cache_size, np.float32),
        np.empty((2, CLUSTER_SAMPLE_SIZE), np.int32),
        np.zeros(2, np.int64),
    )


def _build_cannot_link(
    records: RecordTable, constraints: Constraints
) -> kernel.CannotLinkConstraints:
    """Convert the prohibitions in `constraints` from row indices to record indices."""
    row_pairs = np.concatenate([constraints.cannot_link, constraints.cannot_link[:, ::-1]])
    pairs = records.row_to_record[row_pairs]
    pairs = pairs[np.argsort(pairs[:, 0])]
    offsets = np.searchsorted(pairs[:, 0], np.arange(len(records) + 1 if len(pairs) else 0))
    never_codes = [codes[records.first_rows] for codes in constraints.never_codes]
    one_per_codes = constraints.one_per_codes
    never_rules = constraints.group_by_never_rule(never_codes)
    return kernel.CannotLinkConstraints(
        offsets.astype(np.int64),
        pairs[:, 1].copy(),
        np.array(never_codes, np.int32).reshape(len(never_codes), len(records)),
        np.cumsum([0, *map(len, never_rules)], dtype=np.int64),
        np.array(() if one_per_codes is None else one_per_codes[records.first_rows], np.int32),
    )
