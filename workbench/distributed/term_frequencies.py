"""Global term frequencies of the values and tokens of a partitioned table."""

import numpy as np
import pandas as pd

from workbench.comparison.term_frequencies import MAX_RARE_COUNT, FieldFrequencies, FrequencyTable
from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    concatenate_messages,
    group_by_partition,
    map_partitions,
)
from workbench.distributed.record_batches import RecordBatch
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.records.values import combine_hashes, hash_strings
from workbench.utils.arrays import pack_ordered_pairs

MAX_VALUES_PER_FIELD = 1_000_000  # Broadcast to every worker. Other values count as rare.
_MAX_HISTOGRAM_COUNT = 10_000


def compute_global_frequencies(
    backend: DaskBackend, partitions: Partitions
) -> tuple[FieldFrequencies, ...]:
    """Count the values of all records, keeping the `MAX_VALUES_PER_FIELD` most frequent."""
    shuffled = backend.shuffle_messages(len(partitions), _send_values, partitions, len(partitions))
    count_tables = backend.persist_partitions(
        "Counting values", map_partitions(_sum_counts, shuffled)
    )
    histograms = sum(
        backend.collect_partitions(
            "Counting values", map_partitions(_compute_count_histograms, count_tables)
        )
    )
    cumulative_counts = np.cumsum(np.asarray(histograms)[:, ::-1], axis=1)[:, ::-1]
    min_counts = (cumulative_counts > MAX_VALUES_PER_FIELD).sum(axis=1)
    partial_tables = backend.collect_partitions(
        "Counting values", map_partitions(_filter_by_count, count_tables, min_counts)
    )
    tables = []
    for partition_tables in zip(*partial_tables, strict=True):
        hashes, counts = concatenate_messages(list(partition_tables), np.uint64, np.int64)
        tables.append(FrequencyTable(hashes, counts, sum(total for *_, total in partition_tables)))
    return tuple(map(FieldFrequencies, tables[::2], tables[1::2], strict=False))


def _send_values(batch: RecordBatch, partition_count: int) -> Messages:
    """Send each field's value counts and token occurrences to the partition of their hash."""
    arrays = []
    for column in batch.columns:
        hashes, tokens = column.values.hashes, column.values.tokens
        arrays.append((hashes, column.count_values().astype(np.int32)))
        if tokens is None:
            arrays.append((hashes[:0], hashes[:0]))
        else:
            occurrence_hashes = combine_hashes(
                [hashes[tokens.get_text_indices()], tokens.get_positions()[0]]
            )
            arrays.append(
                (hash_strings(tokens.tokens.values)[tokens.tokens.codes], occurrence_hashes)
            )
    routes = [
        dict(
            group_by_partition(
                (keys % np.uint64(partition_count)).astype(np.int64), partition_count
            )
        )
        for keys, _ in arrays
    ]
    has_tokens = [column.values.tokens is not None for column in batch.columns]
    for destination in range(partition_count):
        selections = [route.get(destination, slice(0)) for route in routes]
        yield (
            destination,
            (
                has_tokens,
                [
                    (keys[index], payload[index])
                    for (keys, payload), index in zip(arrays, selections, strict=True)
                ],
            ),
        )


def _sum_counts(messages: list) -> list[tuple[np.ndarray, np.ndarray, int]]:
    """Return two tables per field: value counts, and token counts over distinct values."""
    tables = []
    for index, has_tokens in enumerate(np.any([has_tokens for has_tokens, _ in messages], axis=0)):
        hashes, counts = concatenate_messages(
            [arrays[2 * index] for _, arrays in messages], np.uint64, np.int32
        )
        codes, values = pd.factorize(hashes)
        tables.append(_drop_rare_values(values, np.bincount(codes, counts), counts.sum()))
        hashes, occurrence_hashes = concatenate_messages(
            [arrays[2 * index + 1] for _, arrays in messages], np.uint64, np.uint64
        )
        codes, tokens = pd.factorize(hashes)
        occurrences = sort_unique(pack_ordered_pairs(codes, pd.factorize(occurrence_hashes)[0]))
        tables.append(
            _drop_rare_values(
                tokens, np.bincount(unpack_pairs(occurrences)[0]), len(values) * has_tokens
            )
        )
    return tables


def _drop_rare_values(
    hashes: np.ndarray, counts: np.ndarray, total: int
) -> tuple[np.ndarray, np.ndarray, int]:
    return (
        hashes[counts > MAX_RARE_COUNT],
        counts[counts > MAX_RARE_COUNT].astype(np.int64),
        int(total),
    )


def _compute_count_histograms(tables: list) -> np.ndarray:
    """Return, for each of `tables`, the number of values that have each count."""
    capped = (np.minimum(counts, _MAX_HISTOGRAM_COUNT) for _, counts, _ in tables)
    return np.array(
        [
            np.bincount(capped_counts, minlength=_MAX_HISTOGRAM_COUNT + 1)
            for capped_counts in capped
        ],
        np.int32,
    )


def _filter_by_count(tables: list, min_counts: np.ndarray) -> list:
    return [
        (hashes[counts >= min_count], counts[counts >= min_count], total)
        for (hashes, counts, total), min_count in zip(tables, min_counts, strict=True)
    ]
