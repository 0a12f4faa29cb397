"""Distributed clustering of IDs by a directive. Rows are range-partitioned by ID."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.blocking.index.entities import factorize_ids, has_text_ids
from workbench.blocking.index.links import DeletionNeighborhoods
from workbench.blocking.index.records import build_index_records
from workbench.blocking.index.settings import IndexConfig, get_memory_budget
from workbench.distributed.backend import (
    Messages,
    Partitions,
    concatenate_messages,
    group_by_partition,
    map_partitions,
    to_partitions,
)
from workbench.distributed.candidates import route_rows
from workbench.distributed.components import ComponentRoots, find_distributed_components
from workbench.distributed.partitioned_table import PartitionedTable
from workbench.distributed.record_batches import LOCAL_INDEX_BITS, LOCAL_INDEX_MASK
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.arrays import compute_offsets
from workbench.utils.errors import WorkbenchError


class IndexPartition(NamedTuple):
    """A partition's rows in table order, its sorted IDs, and each row's index into them."""

    table: pd.DataFrame
    ids: pd.Index
    row_to_entity: np.ndarray


class _IdColumn(NamedTuple):
    """The location and the sort order of the IDs."""

    name: Hashable  # None for the row labels.
    non_numeric_id: pd.Index  # One non-integer ID, if any. If so, all IDs sort as text.

    def get_ids(self, frame: pd.DataFrame) -> pd.Index:
        return frame.index.to_flat_index() if self.name is None else pd.Index(frame[self.name])

    def compute_ranks(self, ids: pd.Index) -> np.ndarray:
        return factorize_ids(ids.append(self.non_numeric_id), self.name)[0][: len(ids)]


def partition_by_id(table: PartitionedTable, name: Hashable) -> Partitions:
    """Return `IndexPartition`s that hold ascending ranges of the IDs in column `name`."""
    backend, partition_count = table.backend, table.backend.compute_partition_count(len(table))
    id_column = _IdColumn(name, pd.Index([]))
    non_numeric_ids = backend.collect_partitions(
        "Reading IDs",
        map_partitions(_find_non_numeric_id, table.frames, table.first_row_indices, id_column),
    )
    id_column = id_column._replace(non_numeric_id=max(non_numeric_ids, key=len))
    sampled_ids = id_column.get_ids(table.sample(100 * partition_count))
    bounds = sampled_ids[
        np.argsort(id_column.compute_ranks(sampled_ids))[
            np.arange(1, partition_count) * len(sampled_ids) // partition_count
        ]
    ]
    shuffled = backend.shuffle_messages(
        partition_count, _send_rows, table.frames, table.first_row_indices, id_column, bounds
    )
    return backend.persist_partitions(
        "Sorting IDs", map_partitions(_build_index_partition, shuffled, table.meta, id_column)
    )


def _find_non_numeric_id(frame: pd.DataFrame, offset: int, id_column: _IdColumn) -> pd.Index:
    try:
        distinct = factorize_ids(id_column.get_ids(frame), id_column.name)[1]
    except WorkbenchError as error:
        raise WorkbenchError(
            f"In the partition that starts at row {offset + 1:,}: {error}"
        ) from None
    if not has_text_ids(distinct):
        return distinct[:0]
    return distinct[~pc.ascii_is_decimal(to_text_array(pd.Series(distinct))).to_numpy(False)][:1]


def _send_rows(
    frame: pd.DataFrame, offset: int, id_column: _IdColumn, bounds: pd.Index
) -> Messages:
    ranks = id_column.compute_ranks(id_column.get_ids(frame).append(bounds))
    destinations = np.searchsorted(ranks[len(frame) :], ranks[: len(frame)])
    return (
        (destination, (offset, frame.take(indices)))
        for destination, indices in group_by_partition(destinations, 0)
    )


def _build_index_partition(
    messages: list, meta: pd.DataFrame, id_column: _IdColumn
) -> IndexPartition:
    table = pd.concat(
        [rows for _, rows in sorted(messages, key=lambda message: message[0])] or [meta]
    )
    row_ids = id_column.get_ids(table)
    _, first_rows, row_to_entity = np.unique(
        id_column.compute_ranks(row_ids), return_index=True, return_inverse=True
    )
    return IndexPartition(table, row_ids[first_rows].rename(None), row_to_entity)


def assign_cluster_ids(
    table: PartitionedTable, index_partitions: Partitions, config: IndexConfig
) -> Partitions:
    """Return each partition's `matching_id`s. Clusters are numbered from 1 by smallest ID."""
    backend, partition_count = table.backend, len(index_partitions)
    partition_indices = to_partitions(range(partition_count))
    shuffled = backend.shuffle_messages(
        partition_count,
        _send_raw_values,
        index_partitions,
        partition_indices,
        config,
        partition_count,
        backend.max_partition_rows,
    )
    edges = backend.persist_partitions("Linking", map_partitions(_build_edges, shuffled, config))
    roots = backend.persist_partitions(
        "Numbering",
        map_partitions(
            _get_roots,
            index_partitions,
            partition_indices,
            find_distributed_components(backend, edges, partition_count),
        ),
    )
    root_offsets = compute_offsets(
        np.array(
            backend.collect_partitions(
                "Numbering", map_partitions(_count_roots, roots, partition_indices)
            )
        )
    )[:-1]
    requests = backend.shuffle_messages(
        partition_count, _request_cluster_ids, roots, partition_indices
    )
    responses = backend.shuffle_messages(
        partition_count,
        _send_cluster_ids,
        requests,
        roots,
        partition_indices,
        to_partitions(root_offsets.tolist()),
    )
    return backend.persist_partitions(
        "Numbering", map_partitions(_map_cluster_ids, roots, responses)
    )


def _send_raw_values(
    partition: IndexPartition,
    partition_index: int,
    config: IndexConfig,
    partition_count: int,
    max_partition_rows: int,
) -> Messages:
    raw_values = partition.table[
        [name for name in partition.table if str(name) in config.column_names]
    ]
    for destination, rows in route_rows(raw_values, config, partition_count, max_partition_rows):
        yield (
            destination,
            (
                partition.row_to_entity[rows] | partition_index << LOCAL_INDEX_BITS,
                raw_values.take(rows).reset_index(drop=True),
            ),
        )


def _build_edges(messages: list, config: IndexConfig) -> tuple[np.ndarray, np.ndarray]:
    """Return an edge from each ID to a representative ID of its local component."""
    [nodes] = concatenate_messages(messages, np.int64)
    if not messages:
        return nodes, nodes
    records = build_index_records(pd.concat([raw_values for _, raw_values in messages]), config)
    links = DeletionNeighborhoods.from_records(records, config, get_memory_budget(None))
    has_key = links.has_key[records.row_to_record]
    components, nodes = links.find_components()[records.row_to_record[has_key]], nodes[has_key]
    representatives = np.empty(len(records), np.int64)
    representatives[components] = nodes
    targets = representatives[components]
    return nodes[targets != nodes], targets[targets != nodes]


def _build_global_ids(id_count: int, partition_index: int) -> np.ndarray:
    return np.arange(id_count) | partition_index << LOCAL_INDEX_BITS


def _get_roots(
    partition: IndexPartition, partition_index: int, component_roots: ComponentRoots
) -> np.ndarray:
    return component_roots.get_roots(_build_global_ids(len(partition.ids), partition_index))


def _count_roots(roots: np.ndarray, partition_index: int) -> int:
    return int(np.count_nonzero(roots == _build_global_ids(len(roots), partition_index)))


def _request_cluster_ids(roots: np.ndarray, partition_index: int) -> Messages:
    requested_roots = np.unique(roots)
    return (
        (destination, (partition_index, requested_roots[indices]))
        for destination, indices in group_by_partition(requested_roots >> LOCAL_INDEX_BITS, 0)
    )


def _send_cluster_ids(
    messages: list, roots: np.ndarray, partition_index: int, offset: int
) -> Messages:
    cluster_ids = offset + np.cumsum(roots == _build_global_ids(len(roots), partition_index))
    return (
        (requester, (requested_roots, cluster_ids[requested_roots & LOCAL_INDEX_MASK]))
        for requester, requested_roots in messages
    )


def _map_cluster_ids(roots: np.ndarray, messages: list) -> np.ndarray:
    requested_roots, cluster_ids = concatenate_messages(messages, np.int64, np.int64)
    return cluster_ids[pd.Index(requested_roots).get_indexer(roots)]
