"""Partition records by content hash, and collapse identical records within each partition."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    concatenate_messages,
    iter_nonempty_slices,
    map_partitions,
    to_partitions,
)
from workbench.distributed.partitioned_table import iter_chunks
from workbench.distributed.record_batches import (
    LOCAL_INDEX_BITS,
    LOCAL_INDEX_MASK,
    RecordBatch,
    concatenate_batches,
)
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.records.table import TableSchema, build_record_table, hash_raw_rows
from workbench.utils.arrays import compute_offsets, mark_run_starts
from workbench.utils.errors import WorkbenchError


class RecordBatchSpec(NamedTuple):
    """The settings that convert rows to records."""

    schema: TableSchema
    raw_columns: Sequence[Hashable] | None = None  # Columns whose raw values are sent too.
    # False for a directive: it compares raw values, which differ in rows that standardize alike.
    collapse_identical: bool = True
    left_row_count: int | None = None  # In a linkage, the index of the right table's first row.


def partition_records(
    backend: DaskBackend,
    frames: Partitions,
    first_rows: Partitions,
    spec: RecordBatchSpec,
    partition_count: int,
) -> Partitions:
    """Return `partition_count` persisted `RecordBatch` partitions of the rows of `frames`."""
    shuffled = backend.shuffle_messages(
        partition_count,
        _send_standardized_records,
        frames,
        first_rows,
        spec,
        partition_count,
        backend.max_partition_rows,
    )
    return backend.persist_partitions(
        "Standardising",
        map_partitions(
            _collapse_identical_records, shuffled, to_partitions(range(partition_count)), spec
        ),
    )


def _build_batch(frame: pd.DataFrame, first_row: int, spec: RecordBatchSpec) -> RecordBatch:
    records = build_record_table(frame, schema=spec.schema)
    if not spec.collapse_identical:
        records = records.split_by_labels(np.arange(len(frame)))
    is_linkage = spec.left_row_count is not None
    side = (
        (LEFT_SIDE if first_row < (spec.left_row_count or 0) else RIGHT_SIDE)
        if is_linkage
        else LEFT_SIDE | RIGHT_SIDE
    )
    raw_values = None if spec.raw_columns is None else frame[list(spec.raw_columns)]
    return RecordBatch(
        np.zeros(len(records), np.int64),
        records.hashes,
        np.full(len(records), side, np.uint8),
        records.row_counts,
        records.rows.astype(np.int64) + first_row,
        records.columns,
        None if raw_values is None else raw_values.take(records.first_rows).reset_index(drop=True),
    )


def _send_standardized_records(
    frame: pd.DataFrame,
    first_row: int,
    spec: RecordBatchSpec,
    partition_count: int,
    chunk_size: int,
) -> Messages:
    for start, chunk in iter_chunks(frame, first_row, chunk_size):
        batch = _build_batch(chunk, start, spec)
        # Linkage pairs identical rows in order, so the order must equal the in-memory one.
        tie_breakers = (
            hash_raw_rows(chunk, batch.rows - start) if spec.left_row_count is not None else ()
        )
        # Multiply-shift range reduction is monotonic, so each partition is a range of hashes.
        destinations = (batch.hashes >> 32) * partition_count >> 32
        row_offsets = compute_offsets(batch.row_counts)
        for destination, span in iter_nonempty_slices(
            np.searchsorted(destinations, np.arange(partition_count + 1, dtype=np.uint64))
        ):
            rows = slice(row_offsets[span.start], row_offsets[span.stop])
            sub_batch = batch.take(np.arange(span.start, span.stop), row_offsets)
            yield destination, (sub_batch, [row_hashes[rows] for row_hashes in tie_breakers])


def _collapse_identical_records(
    messages: list, partition_index: int, spec: RecordBatchSpec
) -> RecordBatch:
    if not messages:
        names = dict.fromkeys([*spec.schema.roles, *(spec.raw_columns or ())])
        return _build_batch(pd.DataFrame(columns=list(names), dtype="str"), 0, spec)
    batch = concatenate_batches([sub_batch for sub_batch, _ in messages])
    labels = batch.sides if spec.collapse_identical else batch.rows
    order = np.lexsort((labels, batch.hashes))
    is_first = mark_run_starts(batch.hashes[order]) | mark_run_starts(labels[order])
    record_indices = (np.cumsum(is_first) - 1).repeat(batch.row_counts[order])
    local_indices = batch.get_row_indices(order)
    if spec.left_row_count is not None:
        tie_breakers = concatenate_messages(
            [tie_breakers for _, tie_breakers in messages], np.uint64, np.uint64
        )
        local_indices = local_indices[
            np.lexsort(
                (*(row_hashes[local_indices] for row_hashes in tie_breakers), record_indices)
            )
        ]
    collapsed = batch.take(order[is_first])
    if len(collapsed.ids) > LOCAL_INDEX_MASK:
        raise WorkbenchError(
            f"One partition has {len(collapsed.ids):,} records; the limit is {LOCAL_INDEX_MASK:,}. "
            "Drop identical rows, or lower the Dask setting workbench.part-rows."
        )
    ids = np.arange(len(collapsed.ids)) | partition_index << LOCAL_INDEX_BITS
    return collapsed._replace(
        ids=ids, row_counts=np.bincount(record_indices), rows=batch.rows[local_indices]
    )
