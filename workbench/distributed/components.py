"""Connected components of a partitioned graph, by iterated local contraction.

In each round a partition runs union-find on its edges and rewrites them as stars: the nodes of a
partition point to the smallest of them, and only that node has a remote edge. A large component
therefore overloads no single partition. Most components are small, so few edges stay unresolved.
Once those fit in one task, that task resolves them.

The star rewriting is related to Kiveris et al. (2014), "Connected Components in MapReduce and
Beyond", and its partition-aware form to Park et al. (2016), "Partition Aware Connected Component
Computation in Distributed Systems".
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from dask.delayed import delayed

from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    concatenate_messages,
    group_by_partition,
    map_partitions,
    to_partitions,
)
from workbench.distributed.record_batches import LOCAL_INDEX_BITS, LOCAL_INDEX_MASK
from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.pairs import sort_unique
from workbench.utils.arrays import pack_ordered_pairs

MAX_UNRESOLVED_PARTITIONS = 10  # Edge limit of one task, in multiples of the partition size.


class ComponentRoots(NamedTuple):
    """A partition's non-isolated nodes, ascending, and the smallest id in each one's component."""

    nodes: np.ndarray
    roots: np.ndarray

    def get_roots(self, ids: np.ndarray) -> np.ndarray:
        """Return the root of each of `ids`, which must be all ids of the partition, in order."""
        roots = ids.copy()
        roots[self.nodes & LOCAL_INDEX_MASK] = self.roots
        return roots


class _ContractionRound(NamedTuple):
    local_roots: ComponentRoots
    edges: tuple[np.ndarray, np.ndarray]
    unresolved_edges: tuple[np.ndarray, np.ndarray]  # Non-root smaller endpoints, their roots.


def find_distributed_components(
    backend: DaskBackend, edges: Partitions, partition_count: int
) -> Partitions:
    """Return `ComponentRoots` per partition. Each item of `edges` starts with two id arrays."""
    partition_indices = to_partitions(range(partition_count))
    while True:
        shuffled = backend.shuffle_messages(partition_count, _send_edges, edges, partition_count)
        rounds = backend.persist_partitions(
            "Connecting", map_partitions(_contract_edges, shuffled, partition_indices)
        )
        unresolved_edges = map_partitions(_get_item, rounds, 2)
        if (
            sum(
                backend.collect_partitions(
                    "Connecting", map_partitions(_count_edges, unresolved_edges)
                )
            )
            <= MAX_UNRESOLVED_PARTITIONS * backend.max_partition_rows
        ):
            [resolved] = backend.persist_partitions(
                "Connecting", Partitions([delayed(_resolve_edges)(list(unresolved_edges))])
            )
            return backend.persist_partitions(
                "Connecting", map_partitions(_relabel_roots, rounds, resolved)
            )
        edges = map_partitions(_get_item, rounds, 1)


def _count_edges(unresolved_edges: tuple[np.ndarray, np.ndarray]) -> int:
    return len(unresolved_edges[0])


def _resolve_edges(unresolved_edges: list[tuple[np.ndarray, np.ndarray]]) -> ComponentRoots:
    """Join the remaining edges. Both partitions of an edge identify it by its smaller endpoint."""
    nodes, endpoints = np.unique(
        np.concatenate(concatenate_messages(unresolved_edges, np.int64, np.int64)),
        return_inverse=True,
    )
    return ComponentRoots(
        nodes, nodes[find_connected_components(len(nodes), *np.split(endpoints, 2))]
    )


def _relabel_roots(contraction: _ContractionRound, resolved: ComponentRoots) -> ComponentRoots:
    nodes, roots = contraction.local_roots
    index = np.searchsorted(resolved.nodes, roots)
    is_known = np.append(resolved.nodes, -1)[index] == roots
    return ComponentRoots(nodes, np.where(is_known, np.append(resolved.roots, -1)[index], roots))


def _get_item(contraction: _ContractionRound, index: int) -> object:
    return contraction[index]


def _send_edges(edges: tuple, partition_count: int) -> Messages:
    sources, targets = edges[:2]
    is_remote = sources >> LOCAL_INDEX_BITS != targets >> LOCAL_INDEX_BITS
    sources, targets = (
        np.append(sources, targets[is_remote]),
        np.append(targets, sources[is_remote]),
    )
    for destination, indices in group_by_partition(sources >> LOCAL_INDEX_BITS, partition_count):
        yield (
            destination,
            ((sources[indices] & LOCAL_INDEX_MASK).astype(np.int32), targets[indices]),
        )


def _contract_edges(messages: list, partition_index: int) -> _ContractionRound:
    local_ids, neighbor_ids = concatenate_messages(messages, np.int64, np.int64)
    local_ids |= partition_index << LOCAL_INDEX_BITS
    nodes, endpoints = np.unique(np.append(local_ids, neighbor_ids), return_inverse=True)
    sources, targets = endpoints[: len(local_ids)], endpoints[len(local_ids) :]
    root_indices = find_connected_components(len(nodes), sources, targets)
    node_partitions = nodes >> LOCAL_INDEX_BITS
    smaller_endpoints = np.minimum(sources, targets)[node_partitions[targets] != partition_index]
    unresolved = sort_unique(
        smaller_endpoints[smaller_endpoints != root_indices[smaller_endpoints]]
    )
    group_codes, groups = pd.factorize(pack_ordered_pairs(node_partitions, root_indices))
    smallest_nodes = np.empty(len(groups), np.int64)
    smallest_nodes[group_codes[::-1]] = np.arange(len(nodes))[::-1]
    parent_indices = smallest_nodes[group_codes]
    parent_indices[smallest_nodes] = root_indices[smallest_nodes]
    is_child, is_local = parent_indices != np.arange(len(nodes)), node_partitions == partition_index
    edges = nodes[is_child], nodes[parent_indices[is_child]]
    return _ContractionRound(
        ComponentRoots(nodes[is_local], nodes[root_indices[is_local]]),
        edges,
        (nodes[unresolved], nodes[root_indices[unresolved]]),
    )


def find_oversized_components(backend: DaskBackend, roots: Partitions, max_size: int) -> pd.Series:
    """Return the size of each component with more than `max_size` nodes, indexed by root."""
    # Such a component exceeds `max_size / len(roots)` in at least one partition.
    frequent_roots = backend.collect_partitions(
        "Connecting", map_partitions(_find_frequent_roots, roots, max_size / len(roots))
    )
    if not len(candidate_roots := np.unique(np.concatenate(frequent_roots))):
        return pd.Series([], dtype=np.int64)
    sizes = pd.Series(
        sum(
            backend.collect_partitions(
                "Connecting", map_partitions(_count_nodes, roots, candidate_roots)
            )
        ),
        candidate_roots,
    )
    return sizes[sizes > max_size]


def _find_frequent_roots(local_roots: ComponentRoots, max_size: float) -> np.ndarray:
    roots, sizes = np.unique(local_roots.roots, return_counts=True)
    return roots[sizes > max_size]


def _count_nodes(local_roots: ComponentRoots, roots: np.ndarray) -> np.ndarray:
    return np.bincount(
        pd.Index(roots).get_indexer(local_roots.roots) + 1, minlength=len(roots) + 1
    )[1:]
