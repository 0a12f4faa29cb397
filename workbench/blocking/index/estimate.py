"""Estimation of a directive's cost without enumerating its keys or pairs."""

from typing import NamedTuple

import numpy as np

from workbench.blocking.index.buckets import PEAK_BYTES_PER_ENTRY, count_leading_entries
from workbench.blocking.index.links import DeletionNeighborhoods, LargeBucket
from workbench.blocking.index.lookup import count_max_keys, generate_lookup_keys
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig, ResourceLimitError
from workbench.kernels.blocking.field_neighborhoods import DirectivePlan

MAX_SAMPLE_BYTES = 1e9
_SAMPLED_RECORDS = 100_000
_SAMPLED_KEYS = 2_000_000
_SUBSAMPLING_FACTOR = 3
_QUICK_SAMPLED_ROWS, _QUICK_SAMPLING_DIVISOR, _QUICK_SAMPLED_KEYS = 2000, 20, 30_000


class DirectiveCost(NamedTuple):
    """Estimates for a complete table. Rows are positions in that table."""

    key_count: float
    pair_count: float
    memory_bytes: float
    keyless_row_count: int
    large_buckets: list[LargeBucket]  # among the sampled rows
    example_pairs: np.ndarray  # (k, 2) linked rows
    sample_fraction: float


class QuickCost(NamedTuple):
    """Rough estimates for a complete table."""

    key_count: float
    pair_count: float | None  # None if the table is larger than the sample.
    memory_bytes: float


def estimate_directive_cost(
    records: IndexRecords, config: IndexConfig, budget: float, bucket_count: int
) -> DirectiveCost:
    """Bucket `records`, or a sample if that needs more than `budget` or `MAX_SAMPLE_BYTES`."""
    row_count = len(records.row_to_record)
    rows, sample, required_bytes = np.arange(row_count), records, 0.0
    while True:
        try:
            neighborhoods = DeletionNeighborhoods.from_records(
                sample, config, sample.nbytes + min(budget, MAX_SAMPLE_BYTES)
            )
            break
        except ResourceLimitError as error:
            if len(rows) <= 2:
                raise
            required_bytes = max(required_bytes, error.required_bytes)
            sample_size = len(rows) // _SUBSAMPLING_FACTOR + 1
            rows = np.sort(np.random.default_rng(0).choice(rows, sample_size, replace=False))
            sample = records.take_rows(rows)
    scale = row_count / len(rows) if row_count else 1.0
    entry_count = sum(len(bucket.entries) for bucket in neighborhoods.buckets) * scale
    pair_count, examples = neighborhoods.count_pairs()
    largest = neighborhoods.find_large_buckets(bucket_count, 1)
    return DirectiveCost(
        key_count=sum(_count_keys(records, bucket.plan) for bucket in neighborhoods.buckets),
        pair_count=pair_count * scale**2,
        memory_bytes=max(required_bytes, records.nbytes + entry_count * PEAK_BYTES_PER_ENTRY),
        keyless_row_count=round(neighborhoods.keyless_row_count * scale),
        large_buckets=[
            bucket._replace(example_row=rows[bucket.example_row], rows=rows[bucket.rows])
            for bucket in largest
        ],
        example_pairs=rows[examples],
        sample_fraction=1 / scale,
    )


def estimate_cost_quickly(records: IndexRecords, config: IndexConfig) -> QuickCost:
    """Estimate the cost from a small sample of the rows, in a fraction of a match's time."""
    row_count = len(records.row_to_record)
    sample_size = max(_QUICK_SAMPLED_ROWS, row_count // _QUICK_SAMPLING_DIVISOR)
    sample, scale = records, max(1, row_count / sample_size)
    if row_count > sample_size:
        rows = np.random.default_rng(0).choice(row_count, sample_size, replace=False)
        sample = records.take_rows(np.sort(rows))
    neighborhoods = DeletionNeighborhoods.from_records(sample, config, np.inf)
    buckets = neighborhoods.buckets
    entry_count = sum(len(bucket.entries) for bucket in buckets) * scale
    if sample is not records:  # Buckets that are small in the sample may be split in the table.
        entry_count = max(entry_count, sum(count_leading_entries(records, b.plan) for b in buckets))
    return QuickCost(
        scale * sum(_count_keys(sample, bucket.plan, _QUICK_SAMPLED_KEYS) for bucket in buckets),
        neighborhoods.count_pairs()[0] if sample is records else None,
        records.nbytes + entry_count * PEAK_BYTES_PER_ENTRY,
    )


def _count_keys(records: IndexRecords, plan: DirectivePlan, max_keys: int = _SAMPLED_KEYS) -> float:
    """Estimate the key count from a sampled upper bound, calibrated by enumeration."""
    row_count = len(records.row_to_record)
    rows = np.random.default_rng(0).choice(
        row_count, min(row_count, _SAMPLED_RECORDS), replace=False
    )
    record_indices = records.row_to_record[rows]
    max_counts = count_max_keys(records, record_indices, plan)
    is_enumerated = max_counts.cumsum() <= max_keys
    enumerated_count = len(
        generate_lookup_keys(
            records, record_indices[is_enumerated], plan, 0, max_counts[is_enumerated]
        )[0]
    )
    correction = enumerated_count / max_counts[is_enumerated].sum() if enumerated_count else 1
    return float(max_counts.sum() * correction * row_count / max(len(rows), 1))
