"""Agglomerative clustering: edges in descending score order, rescored at cluster level.

A cluster is a linked list of rows, and a merge concatenates two lists. The clusters at any
threshold are therefore contiguous ranges of one list, split where the merge height is below it.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.comparison.correction import correct_match_weight
from workbench.kernels.comparison.likelihoods import (
    CLUSTER_SAMPLE_SIZE,
    ClusterEvidence,
    score_cluster_pair,
)
from workbench.kernels.graph.union_find import find_root
from workbench.kernels.jit import jit_internal, jit_no_allocation
from workbench.kernels.pairs import find_pair_index, pack_pair, unpack_high, unpack_low

BATCH_SIZE = 10_000  # Links processed between cancellation checks.
# Scores are clamped to this range and scaled, so that a rank fits in 31 bits.
MIN_RANK_SCORE, MAX_RANK_SCORE, RANK_SCALE = -60.0, 64.0, 2.0**23
SAMPLE_WINDOW_SIZE = 8 * CLUSTER_SAMPLE_SIZE  # Leading members from which a sample is drawn.
MEMO_HASH_MULTIPLIER = 7919
MIXED_VALUES = 2**31 - 1  # A cluster has several values in a column of a rule of several columns.
LIST_FIRST, LIST_LAST, LIST_SIZE, LIST_NEXT, LIST_LINK = range(5)
LIST_COLUMN_COUNT = LIST_LINK + 1


class ClusterForest(NamedTuple):
    """The clusters so far. Threads may share it while they work on different components."""

    parent: np.ndarray  # int32 (rows)
    # int32 (rows, LIST_COLUMN_COUNT): FIRST, LAST and SIZE of a root; NEXT and LINK of any row
    member_lists: np.ndarray
    min_heights: np.ndarray  # float32 (rows): a root's lowest merge
    merge_heights: np.ndarray  # float32 (rows): the height of the merge with the NEXT row


class ClusteringEdges(NamedTuple):
    """Scored pairs. An infinite score is a must-link constraint."""

    packed: np.ndarray  # int64, sorted
    scores: np.ndarray  # float32
    guarded: bool  # Whether a merge is scored on its two clusters instead of its link.
    deferral_score: float  # Merges below this wait until every link has been evaluated.
    min_raw_score: float  # Merges below this never happen.
    corrections: np.ndarray  # float32: each link's learned correction; empty if there are none


class CannotLinkConstraints(NamedTuple):
    """Constraints that forbid merges."""

    cannot_link_offsets: np.ndarray  # int64 (rows + 1) into `cannot_link`; empty if there are none
    cannot_link: np.ndarray  # int32 rows
    exclusive_values: np.ndarray  # int32 (columns, rows): a root's value or -1; updated by merges
    # int64 (rules + 1) into `exclusive_values`. A cluster needs one value in some column of a rule.
    rule_offsets: np.ndarray
    one_per_values: np.ndarray  # int32 (rows): a value that a cluster may hold once; empty if none


class MergeQueue(NamedTuple):
    """One thread's heap of deferred edges and its cache of cluster scores."""

    heap: np.ndarray  # int64 (links): a `rank` each
    memo_keys: np.ndarray  # int64 (slots, 2)
    memo_scores: np.ndarray  # float32 (slots)
    samples: np.ndarray  # int32 (2, SAMPLE)
    state: np.ndarray  # int64 (2), zero at first: the links in the heap, and the links taken


@jit_internal
def compute_link_rank(score: float, link: int) -> int:
    """Return a sort key that orders by descending `score`, then by the index `link`."""
    clamped = min(max(score, MIN_RANK_SCORE), MAX_RANK_SCORE)
    return pack_pair(np.int64((MAX_RANK_SCORE - clamped) * RANK_SCALE), link)


@jit_no_allocation
def rank_links(scores: np.ndarray, links: np.ndarray) -> None:
    """Replace each edge index in `links` with its rank."""
    for i in range(len(links)):
        links[i] = compute_link_rank(np.float64(scores[links[i]]), links[i])


@jit_internal
def _push_heap(heap: np.ndarray, size: int, item: int) -> None:
    while size and heap[(size - 1) >> 1] > item:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = item


@jit_internal
def _pop_heap(heap: np.ndarray, last: int) -> None:
    position, item = 0, heap[last]
    while 2 * position + 1 < last:
        child = 2 * position + 1
        child += child + 1 < last and heap[child + 1] < heap[child]
        if heap[child] >= item:
            break
        heap[position], position = heap[child], child
    heap[position] = item


@jit_internal
def _sample_members(forest: ClusterForest, root: int, out: np.ndarray) -> int:
    """Write evenly spaced leading members of cluster `root` to `out`; return their count."""
    window_size = min(np.int64(forest.member_lists[root, LIST_SIZE]), SAMPLE_WINDOW_SIZE)
    count, row = 0, forest.member_lists[root, LIST_FIRST]
    for step in range(window_size):
        if step * CLUSTER_SAMPLE_SIZE >= count * window_size:
            out[count] = row
            count += 1
        row = forest.member_lists[row, LIST_NEXT]
    return count


@jit_internal
def _compute_edge_mean(
    links: ClusteringEdges, values: np.ndarray, first: np.ndarray, second: np.ndarray
) -> float:
    """Return the mean of `values` over the links between two samples, or infinity if none."""
    total, edge_count = 0.0, 0
    for a in first:
        for b in second:
            link = find_pair_index(links.packed, np.int64(a), np.int64(b))
            if link >= 0:
                total, edge_count = total + values[link], edge_count + 1
    return total / edge_count if edge_count else np.inf


@jit_internal
def _has_conflict(constraints: CannotLinkConstraints, column: int, a: int, b: int) -> bool:
    """Return whether the union of clusters `a` and `b` has several values in `column`."""
    left, right = constraints.exclusive_values[column, a], constraints.exclusive_values[column, b]
    return max(left, right) == MIXED_VALUES or (left != right and min(left, right) >= 0)


@jit_internal
def _violates_constraints(
    forest: ClusterForest, constraints: CannotLinkConstraints, a: int, b: int
) -> bool:
    for rule in range(len(constraints.rule_offsets) - 1):
        is_violated = True
        for column in range(constraints.rule_offsets[rule], constraints.rule_offsets[rule + 1]):
            is_violated &= _has_conflict(constraints, column, a, b)
        if is_violated:
            return True
    if forest.member_lists[a, LIST_SIZE] > forest.member_lists[b, LIST_SIZE]:
        a, b = b, a
    row = (
        forest.member_lists[a, LIST_FIRST]
        if len(constraints.cannot_link_offsets) or len(constraints.one_per_values)
        else -1
    )
    while row >= 0:
        if len(constraints.cannot_link_offsets):
            for position in range(
                constraints.cannot_link_offsets[row], constraints.cannot_link_offsets[row + 1]
            ):
                if find_root(forest.parent, np.int64(constraints.cannot_link[position])) == b:
                    return True
        other = (
            forest.member_lists[b, LIST_FIRST]
            if len(constraints.one_per_values) and constraints.one_per_values[row] >= 0
            else -1
        )
        while other >= 0:
            if constraints.one_per_values[other] == constraints.one_per_values[row]:
                return True
            other = forest.member_lists[other, LIST_NEXT]
        row = forest.member_lists[row, LIST_NEXT]
    return False


@jit_internal
def _merge_roots(
    forest: ClusterForest,
    constraints: CannotLinkConstraints,
    a: int,
    b: int,
    score: float,
    link: int,
) -> None:
    lists = forest.member_lists
    if lists[a, LIST_SIZE] < lists[b, LIST_SIZE]:
        a, b = b, a
    end = lists[a, LIST_LAST]
    forest.merge_heights[end] = forest.min_heights[a] = min(
        score, forest.min_heights[a], forest.min_heights[b]
    )
    lists[end, LIST_NEXT], lists[end, LIST_LINK] = lists[b, LIST_FIRST], link
    lists[a, LIST_LAST], lists[a, LIST_SIZE] = (
        lists[b, LIST_LAST],
        lists[a, LIST_SIZE] + lists[b, LIST_SIZE],
    )
    forest.parent[b] = a
    values = constraints.exclusive_values
    for rule in range(len(constraints.rule_offsets) - 1):
        start, stop = constraints.rule_offsets[rule], constraints.rule_offsets[rule + 1]
        for column in range(start, stop):
            is_mixed = stop - start > 1 and _has_conflict(constraints, column, a, b)
            values[column, a] = (
                MIXED_VALUES if is_mixed else max(values[column, a], values[column, b])
            )


@jit_no_allocation
def merge_clusters(
    evidence: ClusterEvidence | None,
    links: ClusteringEdges,
    ranked: np.ndarray,
    constraints: CannotLinkConstraints,
    forest: ClusterForest,
    queue: MergeQueue,
) -> bool:
    """Process a batch of the sorted `ranked` edges, and return whether more may remain.

    The links must cover whole components.
    """
    heap, heap_size, consumed_count, steps = queue.heap, queue.state[0], queue.state[1], 0
    deferral_rank = compute_link_rank(links.deferral_score, np.int64(0))
    while (consumed_count < len(ranked) or heap_size) and steps < BATCH_SIZE:
        steps += 1
        if heap_size and (
            consumed_count == len(ranked) or heap[0] < min(ranked[consumed_count], deferral_rank)
        ):
            current_rank, heap_size = heap[0], heap_size - 1
            _pop_heap(heap, heap_size)
            link = unpack_low(current_rank)
        else:
            link, current_rank = (
                unpack_low(ranked[consumed_count]),
                min(ranked[consumed_count], deferral_rank),
            )
            consumed_count += 1
        a = find_root(forest.parent, unpack_high(links.packed[link]))
        b = find_root(forest.parent, unpack_low(links.packed[link]))
        if a == b:
            continue
        a, b, score = min(a, b), max(a, b), np.float64(links.scores[link])
        size_a, size_b = (
            np.int64(forest.member_lists[a, LIST_SIZE]),
            np.int64(forest.member_lists[b, LIST_SIZE]),
        )
        if links.guarded and score < np.inf and size_a + size_b > 2:
            key, sizes = pack_pair(a, b), pack_pair(size_a, size_b)
            slot = (a * MEMO_HASH_MULTIPLIER + b) & len(queue.memo_scores) - 1
            if queue.memo_keys[slot, 0] != key or queue.memo_keys[slot, 1] != sizes:
                first = queue.samples[0, : _sample_members(forest, a, queue.samples[0])]
                second = queue.samples[1, : _sample_members(forest, b, queue.samples[1])]
                queue.memo_keys[slot, 0], queue.memo_keys[slot, 1] = key, sizes
                if evidence is not None:
                    queue.memo_scores[slot] = score_cluster_pair(
                        evidence.arrays, evidence.parameters, first, second, evidence.buffers
                    )
                    if len(links.corrections):
                        correction = _compute_edge_mean(links, links.corrections, first, second)
                        queue.memo_scores[slot] = correct_match_weight(
                            np.float64(queue.memo_scores[slot]),
                            correction if correction < np.inf else links.corrections[link],
                        )
                else:
                    queue.memo_scores[slot] = _compute_edge_mean(links, links.scores, first, second)
            cluster_score = np.float64(queue.memo_scores[slot])
            score = min(score, cluster_score) if evidence is None else cluster_score
        if score < links.min_raw_score:
            continue
        if compute_link_rank(score, link) > current_rank:
            _push_heap(heap, heap_size, compute_link_rank(score, link))
            heap_size += 1
        elif score == np.inf or not _violates_constraints(forest, constraints, a, b):
            _merge_roots(forest, constraints, a, b, score, link)
    queue.state[0], queue.state[1] = heap_size, consumed_count
    return steps == BATCH_SIZE


@jit_no_allocation
def write_leaf_order(forest: ClusterForest, order: np.ndarray) -> None:
    """Write all rows, cluster by cluster, in the order of each cluster's root."""
    count = 0
    for root in range(len(order)):
        row = forest.member_lists[root, LIST_FIRST] if forest.parent[root] == root else -1
        while row >= 0:
            order[count] = row
            count, row = count + 1, forest.member_lists[row, LIST_NEXT]
