"""Distributed blocking: keys are shuffled to buckets, and pairs to one of their records.

A partition stores its pairs as sorted `partner_id << LOCAL_INDEX_BITS | local_index`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.blocking import adaptive
from workbench.blocking.adaptive import BlockingKeys
from workbench.blocking.directive_pairs import compute_routing_keys, generate_directive_pairs
from workbench.blocking.index.settings import IndexConfig, ResourceLimitError
from workbench.comparison.term_frequencies import FieldFrequencies
from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    concatenate_messages,
    group_by_partition,
    iter_nonempty_slices,
    map_partitions,
)
from workbench.distributed.record_batches import LOCAL_INDEX_BITS, LOCAL_INDEX_MASK, RecordBatch
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.records.table import TableSchema
from workbench.utils.arrays import mark_run_starts, pack_ordered_pairs
from workbench.utils.diagnostics import Diagnostic, Remedy

MAX_BUCKET_PARTITIONS = 30  # Largest bucket of keys per task, in multiples of the partition size.
MAX_ROUTED_PARTITIONS = 10  # The same limit for the rows that share a directive's key.


class BlockingContext(NamedTuple):
    """The inputs of blocking keys and buckets, other than the records."""

    schema: TableSchema
    frequencies: Sequence[FieldFrequencies]
    training_row_count: int
    row_count: int

    def compute_keys(self, batch: RecordBatch) -> BlockingKeys:
        return adaptive.compute_blocking_keys(
            batch.to_record_table(self.schema), self.frequencies, self.training_row_count
        )


def generate_partitioned_adaptive_pairs(
    backend: DaskBackend, partitions: Partitions, blocking: BlockingContext
) -> tuple[Partitions, list[Diagnostic]]:
    """Return each partition's pairs, as `generate_adaptive_pairs` finds them, and diagnostics."""
    partition_count, broadcast_context = len(partitions), backend.broadcast_value(blocking)
    if partition_count == 1:
        local_pairs = map_partitions(_generate_local_pairs, partitions, broadcast_context)
        return backend.persist_partitions("Finding candidates", local_pairs), []
    max_bucket_size = MAX_BUCKET_PARTITIONS * backend.max_partition_rows
    [skewed_buckets] = backend.collect_partitions(
        "Finding candidates",
        map_partitions(
            _find_skewed_buckets,
            Partitions(partitions[:1]),
            broadcast_context,
            max_bucket_size / partition_count,
        ),
    )
    keys = backend.shuffle_messages(
        partition_count,
        _send_blocking_keys,
        partitions,
        broadcast_context,
        skewed_buckets,
        partition_count,
    )
    pairs = _persist_unique_pairs(
        backend,
        backend.shuffle_messages(
            partition_count, _generate_pairs_from_keys, keys, blocking.row_count, partition_count
        ),
    )
    message = (
        f"{sum(map(len, skewed_buckets.values())):,} values are each shared by more than "
        f"about {max_bucket_size:,} rows, too many for one worker. Their rows were searched in "
        "slices, so a pair that shares nothing rarer may be missed."
    )
    diagnostic = Diagnostic("skewed_blocking_keys", message, "warning")
    return pairs, [diagnostic] if any(skewed_buckets.values()) else []


def _generate_local_pairs(batch: RecordBatch, blocking: BlockingContext) -> np.ndarray:
    keys = blocking.compute_keys(batch)
    pairs = adaptive.generate_adaptive_pairs(keys, batch.sides, blocking.row_count)
    messages = _route_pairs(batch.ids, _compute_parity_bits(keys.field_keys), *pairs, 1)
    return _merge_unique_pairs([message for _, message in messages])


def _iter_blocking_passes(keys: BlockingKeys, row_count: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each key's entries. Oversized buckets without pairs are cut to the limit plus one."""
    for key_index in range(-1, keys.field_keys.shape[1]):
        plan = adaptive.build_pass_plan(keys, key_index, np.empty(0, np.uint8), row_count)
        entries = adaptive.build_pass_entries(keys, key_index)
        max_entry_count = plan.max_bucket_size + 1
        if plan.first_split_key == keys.field_keys.shape[1] and not plan.pair_neighbors:
            is_needed = np.ones(len(entries), bool)
            buckets = unpack_pairs(entries)[0]
            is_needed[max_entry_count:] = buckets[max_entry_count:] != buckets[:-max_entry_count]
            entries = entries[is_needed]
        yield key_index, entries


def _find_skewed_buckets(
    batch: RecordBatch, blocking: BlockingContext, max_bucket_size: float
) -> dict[int, dict[int, int]]:
    """Return the slice count of each oversized bucket, by key. `batch` is an unbiased sample."""
    slice_counts = {}
    for key_index, entries in _iter_blocking_passes(
        blocking.compute_keys(batch), blocking.row_count
    ):
        buckets, sizes = np.unique(unpack_pairs(entries)[0], return_counts=True)
        bucket_slices = np.ceil(sizes / max_bucket_size).astype(int)
        slice_counts[key_index] = dict(
            zip(
                buckets[bucket_slices > 1].tolist(),
                bucket_slices[bucket_slices > 1].tolist(),
                strict=True,
            )
        )
    return slice_counts


def _send_blocking_keys(
    batch: RecordBatch, blocking: BlockingContext, skewed_buckets: dict, partition_count: int
) -> Messages:
    if not len(batch.ids):
        return
    keys, partition_index = blocking.compute_keys(batch), int(batch.ids[0] >> LOCAL_INDEX_BITS)
    messages: dict[int, dict] = {}
    for key_index, entries in _iter_blocking_passes(keys, blocking.row_count):
        buckets, local_indices = unpack_pairs(entries)
        destinations = (
            buckets.view(np.uint32).astype(np.int64) * partition_count // 2**32
        ) + key_index
        for bucket, slice_count in skewed_buckets[key_index].items():
            destinations[buckets == bucket] += partition_index * slice_count // partition_count
        for destination, indices in group_by_partition(
            destinations % partition_count, partition_count
        ):
            record_indices = local_indices[indices]
            message = (
                buckets[indices],
                record_indices,
                batch.sides[record_indices],
                keys.field_keys.take(record_indices, axis=0),
            )
            messages.setdefault(destination, {})[key_index] = message
    for destination, by_key in messages.items():
        yield destination, (partition_index, keys.chained_key_count, by_key)


def _generate_pairs_from_keys(messages: list, row_count: int, partition_count: int) -> Messages:
    messages.sort(key=lambda message: message[0])
    pairs_by_partition: dict[int, list] = {}
    for key_index in {key_index for *_, by_key in messages for key_index in by_key}:
        key_messages = [
            (partition_index, by_key.pop(key_index))
            for partition_index, _, by_key in messages
            if key_index in by_key
        ]
        buckets, local_indices, sides, field_keys = map(
            np.concatenate, zip(*(key_message for _, key_message in key_messages), strict=True)
        )
        ids = (
            np.concatenate(
                [
                    np.full(len(key_message[0]), partition_index << LOCAL_INDEX_BITS)
                    for partition_index, key_message in key_messages
                ]
            )
            | local_indices
        )
        plan = adaptive.build_pass_plan(
            BlockingKeys(field_keys, field_keys[:, :0], messages[0][1]), key_index, sides, row_count
        )
        entries = np.sort(pack_ordered_pairs(buckets, np.arange(len(buckets))))
        pairs = unpack_pairs(sort_unique(adaptive.generate_bucket_pairs(plan, entries)))
        for destination, packed in _route_pairs(
            ids, _compute_parity_bits(field_keys), *pairs, partition_count
        ):
            pairs_by_partition.setdefault(destination, []).append(packed)
    return (
        (destination, np.concatenate(key_messages))
        for destination, key_messages in pairs_by_partition.items()
    )


def _compute_parity_bits(field_keys: np.ndarray) -> np.ndarray:
    return np.bitwise_xor.reduce(field_keys, axis=1) & 1


def _route_pairs(
    ids: np.ndarray,
    parity_bits: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    partition_count: int,
) -> Messages:
    """Send each pair to one of its records, chosen by `parity_bits` to balance the partitions."""
    left_is_owner = (parity_bits[left] == parity_bits[right]) == (ids[left] < ids[right])
    owner = ids[np.where(left_is_owner, left, right)]
    partner = ids[np.where(left_is_owner, right, left)]
    packed = partner << LOCAL_INDEX_BITS | owner & LOCAL_INDEX_MASK
    return (
        (destination, packed[indices])
        for destination, indices in group_by_partition(owner >> LOCAL_INDEX_BITS, partition_count)
    )


def _persist_unique_pairs(backend: DaskBackend, shuffled: Partitions) -> Partitions:
    return backend.persist_partitions(
        "Finding candidates", map_partitions(_merge_unique_pairs, shuffled)
    )


def _merge_unique_pairs(messages: list[np.ndarray]) -> np.ndarray:
    return sort_unique(np.concatenate([np.empty(0, np.int64), *messages]))


def group_pairs_by_partition(
    pairs: np.ndarray, partition_count: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each partner partition with the local indices of both records of its `pairs`."""
    for destination, span in iter_nonempty_slices(
        np.searchsorted(pairs, np.arange(partition_count + 1) << 2 * LOCAL_INDEX_BITS)
    ):
        yield (
            destination,
            pairs[span] & LOCAL_INDEX_MASK,
            pairs[span] >> LOCAL_INDEX_BITS & LOCAL_INDEX_MASK,
        )


def generate_partitioned_directive_pairs(
    backend: DaskBackend, partitions: Partitions, config: IndexConfig
) -> Partitions:
    """Return each partition's pairs, as `generate_directive_pairs` finds them."""
    partition_count = len(partitions)
    shuffled = backend.shuffle_messages(
        partition_count,
        _send_raw_values,
        partitions,
        config,
        partition_count,
        backend.max_partition_rows,
    )
    return _persist_unique_pairs(
        backend,
        backend.shuffle_messages(
            partition_count, _generate_pairs_from_values, shuffled, config, partition_count
        ),
    )


def route_rows(
    table: pd.DataFrame, config: IndexConfig, partition_count: int, max_partition_rows: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the rows of `table` per partition, so that directly linked rows share a partition."""
    rows, keys = compute_routing_keys(table, config)
    starts = np.flatnonzero(np.append(mark_run_starts(np.sort(keys)), True))
    largest_group_size = np.diff(starts).max(initial=0) * partition_count
    if largest_group_size > MAX_ROUTED_PARTITIONS * max_partition_rows:
        raise ResourceLimitError(
            f"About {largest_group_size:,} rows agree in the directive's exact fields, "
            "too many for one worker.",
            remedy=Remedy(
                "Require a selective exact field with &, or omit fewer fields", "max_edit_distance"
            ),
        )
    return (
        (destination, sort_unique(rows[indices]))
        for destination, indices in group_by_partition(keys % partition_count, partition_count)
    )


def _send_raw_values(
    batch: RecordBatch, config: IndexConfig, partition_count: int, max_partition_rows: int
) -> Messages:
    assert batch.raw_values is not None
    raw_values = batch.raw_values[
        [name for name in batch.raw_values if str(name) in config.column_names]
    ]
    for destination, record_indices in route_rows(
        raw_values, config, partition_count, max_partition_rows
    ):
        yield (
            destination,
            (
                batch.ids[record_indices],
                batch.hashes[record_indices],
                batch.sides[record_indices],
                raw_values.take(record_indices),
            ),
        )


def _generate_pairs_from_values(
    messages: list, config: IndexConfig, partition_count: int
) -> Messages:
    if not messages:
        return ()
    ids, hashes, sides = concatenate_messages(messages, np.int64, np.uint64, np.uint8)
    left, right, _ = generate_directive_pairs(
        pd.concat([message[-1] for message in messages]),
        list(config.directives),
        max_edit_distance=config.max_edit_distance,
    )
    is_cross_side = sides[left] | sides[right] == LEFT_SIDE | RIGHT_SIDE
    return _route_pairs(ids, hashes & 1, left[is_cross_side], right[is_cross_side], partition_count)
