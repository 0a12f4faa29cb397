"""Dendrograms built per connected component, and their clusters at any threshold."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.blocking.base import CandidatePairs
from workbench.clustering.constraints import Constraints
from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    ShuffleOutput,
    concatenate_messages,
    map_partitions,
)
from workbench.distributed.component_groups import assemble_components, shuffle_components
from workbench.distributed.components import ComponentRoots
from workbench.distributed.constraints import split_constrained_records
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    route_to_row_partitions,
    sample_by_hash,
)
from workbench.distributed.pipeline import DistributedScoringResult
from workbench.distributed.record_batches import EMPTY_SCORED_PAIRS, LOCAL_INDEX_MASK, RecordBatch
from workbench.pipeline import dedupe
from workbench.pipeline.config import MatchConfig
from workbench.scoring.base import ScoredPairs, score_candidates
from workbench.scoring.model import Model


class PartitionDendrogram(NamedTuple):
    """The dendrogram of complete components. `order` holds global row indices."""

    order: np.ndarray
    heights: np.ndarray

    def compute_clusters(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the first global row and the size of each cluster, in dendrogram order."""
        offsets = np.flatnonzero(np.append(self.heights < threshold, True))
        return np.minimum.reduceat(self.order, offsets[:-1]), np.diff(offsets)


def build_partition_dendrograms(
    backend: DaskBackend,
    scoring_result: DistributedScoringResult,
    config: MatchConfig,
    constraints: Constraints,
) -> Partitions:
    """Return a `PartitionDendrogram` per partition. Every row is in exactly one."""
    shuffled = shuffle_components(
        backend, scoring_result.record_partitions, scoring_result.components
    )
    roots, model = scoring_result.components.roots, scoring_result.broadcast_model
    stage_config = MatchConfig(scorer=config.scorer, clusterer=config.clusterer)
    return backend.persist_partitions(
        "Clustering",
        map_partitions(
            _build_partition_dendrogram,
            shuffled,
            scoring_result.record_partitions,
            roots,
            model,
            stage_config,
            backend.broadcast_value(constraints),
        ),
    )


def _build_partition_dendrogram(
    messages: list,
    partition: RecordBatch,
    component_roots: ComponentRoots,
    model: Model,
    config: MatchConfig,
    constraints: Constraints,
) -> PartitionDendrogram:
    is_unlinked = np.ones(len(partition.ids), bool)
    is_unlinked[component_roots.nodes & LOCAL_INDEX_MASK] = False
    singleton_rows = partition.rows[
        partition.get_row_indices(np.flatnonzero(is_unlinked & (partition.row_counts == 1)))
    ]
    dendrograms = [PartitionDendrogram(singleton_rows, np.full(len(singleton_rows), -np.inf))]
    if len(repeated_records := np.flatnonzero(is_unlinked & (partition.row_counts > 1))):
        dendrograms.append(
            _cluster_batch(
                partition.take(repeated_records), EMPTY_SCORED_PAIRS, model, config, constraints
            )
        )
    if messages:
        dendrograms.append(
            _cluster_batch(*assemble_components(messages), model, config, constraints)
        )
    return PartitionDendrogram(*concatenate_messages(dendrograms, np.int64, np.float64))


def _cluster_batch(
    batch: RecordBatch,
    links: ScoredPairs,
    model: Model,
    config: MatchConfig,
    constraints: Constraints,
) -> PartitionDendrogram:
    links = links.take(np.isfinite(links.raw_score))
    split = split_constrained_records(batch, CandidatePairs(*links[:2]), model, constraints)
    batch = split[0] if split else batch
    scoring = batch.to_scoring_result(model, config.scorer, links)
    if split:
        scoring = replace(scoring, pairs=score_candidates(scoring.scorer, *split[1]))
    dendrogram = dedupe.cluster_scored_pairs(
        scoring, constraints.take_rows(batch.rows), config
    ).dendrogram
    return PartitionDendrogram(batch.rows[dendrogram.order], dendrogram.heights)


def count_cluster_sizes(
    backend: DaskBackend, dendrograms: Partitions, threshold: float
) -> pd.Series:
    """Return the number of clusters of each size at `threshold`."""
    size_counts = pd.concat(
        backend.collect_partitions(
            "Counting clusters", map_partitions(_count_sizes, dendrograms, threshold)
        )
    )
    return size_counts.groupby(level=0).sum()


def _count_sizes(dendrogram: PartitionDendrogram, threshold: float) -> pd.Series:
    return pd.Series(dendrogram.compute_clusters(threshold)[1]).value_counts()


def shuffle_labels(
    table: PartitionedTable, dendrograms: Partitions, threshold: float
) -> ShuffleOutput:
    """Shuffle cluster labels to the partitions of `table`, for `build_partition_crosswalk`."""
    return table.backend.shuffle_messages(
        len(table.frames), _send_labels, dendrograms, threshold, table.offsets
    )


def _send_labels(
    dendrogram: PartitionDendrogram, threshold: float, offsets: np.ndarray
) -> Messages:
    first_rows, sizes = dendrogram.compute_clusters(threshold)
    return route_to_row_partitions(
        offsets, dendrogram.order, (first_rows + 1).repeat(sizes), sizes.repeat(sizes)
    )


def build_partition_crosswalk(frame: pd.DataFrame, messages: list[Any]) -> pd.DataFrame:
    """Return each row's cluster id (the 1-based number of its first row) and cluster size."""
    local_indices, *label_columns = concatenate_messages(messages, np.int64, np.int64, np.int64)
    labels = np.empty((len(frame), 2), np.int64)
    labels[local_indices] = np.column_stack(label_columns)
    return pd.DataFrame(labels, frame.index, ["cluster_id", "cluster_size"])


def sample_whole_clusters(
    table: PartitionedTable, dendrograms: Partitions, row_count: int
) -> pd.DataFrame:
    """Sample about `row_count` rows, including all that any threshold would cluster with them."""
    fraction = row_count / max(len(table), 1)
    shuffled = table.backend.shuffle_messages(
        len(table.frames), _send_sampled_rows, dendrograms, fraction, row_count, table.offsets
    )
    return table.collect_frames(
        "Sampling", map_partitions(_take_sampled_rows, table.frames, shuffled)
    )


def _send_sampled_rows(
    dendrogram: PartitionDendrogram, fraction: float, max_cluster_size: int, offsets: np.ndarray
) -> Messages:
    first_rows, sizes = dendrogram.compute_clusters(0.0)
    return route_to_row_partitions(
        offsets,
        dendrogram.order[
            (sample_by_hash(first_rows, fraction) & (sizes <= max_cluster_size)).repeat(sizes)
        ],
    )


def _take_sampled_rows(frame: pd.DataFrame, messages: list) -> pd.DataFrame:
    return frame.take(np.sort(concatenate_messages(messages, np.int64)[0]))
