"""Shuffle each connected component, with its records and links, to a single task."""

from typing import NamedTuple

import numpy as np

from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    ShuffleOutput,
    concatenate_messages,
    group_by_partition,
    map_partitions,
)
from workbench.distributed.components import (
    ComponentRoots,
    find_distributed_components,
    find_oversized_components,
)
from workbench.distributed.partitioned_table import sample_by_hash
from workbench.distributed.record_batches import (
    LOCAL_INDEX_BITS,
    LOCAL_INDEX_MASK,
    RecordBatch,
    concatenate_batches,
)
from workbench.distributed.scoring import PartitionLinks
from workbench.scoring.base import ScoredPairs, Scorer
from workbench.utils.arrays import compute_offsets, pack_ordered_pairs
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_count

MAX_COMPONENT_PARTITIONS = 2  # Largest component per task, in multiples of the partition size.
PRUNING_STEPS = (0.0, 0.8, 0.998)  # Cutoffs, as fractions from the threshold to the maximum score.


class PartitionedComponents(NamedTuple):
    """Partitioned `PartitionLinks` and `ComponentRoots`, and a report on oversized components."""

    links: Partitions
    roots: Partitions
    oversized_sizes: list[int]  # Record counts before pruning.
    diagnostics: list[Diagnostic]


def find_bounded_components(
    backend: DaskBackend, links: Partitions, scorer: Scorer, threshold: float
) -> PartitionedComponents:
    """Find the components of `links`, pruning the weakest links of those too large for a task."""
    max_component_size = MAX_COMPONENT_PARTITIONS * backend.max_partition_rows
    roots = find_distributed_components(backend, links, len(links))
    initial_sizes = oversized = find_oversized_components(backend, roots, max_component_size)
    if not len(initial_sizes):
        return PartitionedComponents(links, roots, [], [])
    for cutoff in [
        *(threshold + step * (scorer.max_score - threshold) for step in PRUNING_STEPS),
        None,
    ]:
        min_raw_score = None if cutoff is None else _to_raw_score(scorer, cutoff)
        links = backend.persist_partitions(
            "Connecting",
            map_partitions(_prune_links, links, roots, oversized.index.values, min_raw_score),
        )
        roots = find_distributed_components(backend, links, len(links))
        if cutoff is None or not len(
            oversized := find_oversized_components(backend, roots, max_component_size)
        ):
            break
    consequence = (
        "Even their strongest links kept them connected, so they were split by partition, and "
        "one entity there may have several ids."
        if cutoff is None
        else f"Links there that score below {cutoff:.4g} were left out, so their clusters may be "
        "smaller than on one machine."
    )
    message = (
        f"Too large for a worker, which takes {max_component_size:,} records: "
        f"{format_count(len(initial_sizes), 'connected group')} "
        f"of {initial_sizes.sum():,} records in all. {consequence}"
    )
    diagnostic = Diagnostic("oversized_components", message, "warning")
    return PartitionedComponents(
        links, roots, sorted(initial_sizes.tolist(), reverse=True), [diagnostic]
    )


def _to_raw_score(scorer: Scorer, cutoff: float) -> float:
    """Return the raw score whose public score is `cutoff`, to three decimals."""
    raw_scores = (np.arange(-60_000, 60_001) / 1000).astype(np.float32)
    return float(
        raw_scores[
            np.searchsorted(scorer.to_public_score(raw_scores), cutoff).clip(
                max=len(raw_scores) - 1
            )
        ]
    )


def _get_link_roots(links: PartitionLinks, local_roots: ComponentRoots) -> np.ndarray:
    roots_by_index = np.empty((local_roots.nodes & LOCAL_INDEX_MASK).max(initial=0) + 1, np.int64)
    roots_by_index[local_roots.nodes & LOCAL_INDEX_MASK] = local_roots.roots
    return roots_by_index[links.local_ids & LOCAL_INDEX_MASK]


def _prune_links(
    links: PartitionLinks,
    local_roots: ComponentRoots,
    oversized: np.ndarray,
    min_raw_score: float | None,
) -> PartitionLinks:
    """Drop the links of `oversized` components below `min_raw_score`; if None, all remote ones."""
    is_local = links.local_ids >> LOCAL_INDEX_BITS == links.partner_ids >> LOCAL_INDEX_BITS
    is_forced = np.isinf(links.raw_score)
    is_retained = (
        is_local | is_forced if min_raw_score is None else links.raw_score >= min_raw_score
    )
    return links.take(is_retained | ~np.isin(_get_link_roots(links, local_roots), oversized))


def shuffle_components(
    backend: DaskBackend,
    partitions: Partitions,
    components: PartitionedComponents,
    fraction: float = 1,
) -> ShuffleOutput:
    """Shuffle a `fraction` of `components` for `assemble_components`. Unlinked records stay."""
    partition_count = len(partitions)
    return backend.shuffle_messages(
        partition_count,
        _send_linked_records,
        partitions,
        components.links,
        components.roots,
        partition_count,
        fraction,
    )


def _send_linked_records(
    batch: RecordBatch,
    links: PartitionLinks,
    local_roots: ComponentRoots,
    partition_count: int,
    fraction: float,
) -> Messages:
    def compute_destinations(roots: np.ndarray) -> np.ndarray:
        return np.where(
            sample_by_hash(roots, fraction),
            ((roots & LOCAL_INDEX_MASK) + (roots >> LOCAL_INDEX_BITS)) % partition_count,
            partition_count,
        )

    link_indices = dict(
        group_by_partition(
            compute_destinations(_get_link_roots(links, local_roots)), partition_count
        )
    )
    row_offsets = compute_offsets(batch.row_counts)
    for destination, indices in group_by_partition(
        compute_destinations(local_roots.roots), partition_count
    ):
        if destination < partition_count:
            sub_batch = batch.take(local_roots.nodes[indices] & LOCAL_INDEX_MASK, row_offsets)
            yield destination, (sub_batch, links.take(link_indices.get(destination, indices[:0])))


def assemble_components(messages: list) -> tuple[RecordBatch, ScoredPairs]:
    """Return the records of `messages` in content-hash order, and their links by batch index."""
    batch = concatenate_batches(
        sorted((sub_batch for sub_batch, _ in messages), key=lambda sub_batch: sub_batch.ids[0])
    )
    if np.any(batch.ids[1:] < batch.ids[:-1]):  # The messages were addressed to several partitions.
        batch = batch.take(np.argsort(batch.ids))
    *endpoint_ids, raw_scores = concatenate_messages(
        [links for _, links in messages], np.int64, np.int64, np.float32
    )
    first_indices, second_indices = (
        np.searchsorted(batch.ids, ids).astype(np.int32) for ids in endpoint_ids
    )
    left = np.minimum(first_indices, second_indices)
    right = np.maximum(first_indices, second_indices)
    return batch, ScoredPairs(left, right, raw_scores).take(
        np.argsort(pack_ordered_pairs(left, right))
    )
