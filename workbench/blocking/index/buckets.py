"""Construction of a directive's buckets, union of their records, and query lookup."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from queue import SimpleQueue

import numpy as np

from workbench.blocking.index.plans import (
    MAX_OPEN_FIELDS,
    allocate_neighborhood_buffers,
    count_root_keys,
)
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import ResourceLimitError, require_memory
from workbench.kernels.blocking import bucket_entries as kernels
from workbench.kernels.blocking.field_neighborhoods import DirectivePlan, RecordCodes
from workbench.kernels.text.buffers import as_readonly
from workbench.utils.arrays import compute_offsets, concatenate_ranges
from workbench.utils.diagnostics import Remedy
from workbench.utils.formatting import format_large_number
from workbench.utils.progress import get_thread_count, map_parallel, report_progress

MAX_COMPARISONS = 2e10
PEAK_BYTES_PER_ENTRY = 20  # 8 bytes, doubled while levels are merged, plus the directory.
_ENTRIES_PER_CHUNK = 1 << 17
_COMPARISONS_PER_ROUND = 1 << 22
_ENTRIES_PER_DIRECTORY_SLOT = 8
_ADVICE = "Lower a field's %N, or require an exact field with &, as in 'name%1;street;&zip'."
_REMEDY = Remedy("Alternatively, omit fewer groups", "max_edit_distance")


@dataclass(frozen=True, eq=False)
class DirectiveBuckets:
    """Sorted entries in the layout of `kernels.blocking.bucket_entries`."""

    records: IndexRecords
    plan: DirectivePlan
    entries: np.ndarray

    @property
    def shift(self) -> int:
        """The number of low bits of an entry that store its record."""
        return _count_record_bits(self.records)

    @cached_property
    def has_key(self) -> np.ndarray:
        """A mask of the records that have at least one key."""
        return count_root_keys(self.records.codes, self.plan) > 0

    @cached_property
    def _search_table(self) -> kernels.BucketSearchTable:
        bits = (len(self.entries) // _ENTRIES_PER_DIRECTORY_SLOT + 1).bit_length()
        starts = self.entries.searchsorted(np.arange(1 << bits) << 63 - bits)
        directory = as_readonly(np.append(starts, len(self.entries)))
        record_codes = self.records.record_codes
        return kernels.BucketSearchTable(
            self.entries, directory, 63 - bits, self.shift, record_codes, self.plan
        )

    def build_forests(self) -> list[np.ndarray]:
        """Return a union-find array over the records per thread; their union has all links."""
        starts = self.entries.searchsorted(
            self.entries[::_ENTRIES_PER_CHUNK] >> self.shift << self.shift
        )
        bounds = pairwise([*np.unique(starts), len(self.entries)])
        tasks = [np.array([start, stop, start, start], np.int64) for start, stop in bounds]
        forest_pool: SimpleQueue[np.ndarray] = SimpleQueue()
        for _ in range(min(get_thread_count(), len(tasks))):
            forest_pool.put(np.arange(len(self.records), dtype=np.int32))
        table, max_length = (
            (self.entries, self.shift, self.records.record_codes),
            self.records.max_value_length,
        )

        def union_task(task: np.ndarray) -> None:
            forest, scratch = (
                forest_pool.get(),
                allocate_neighborhood_buffers(self.plan, max_length),
            )
            try:
                kernels.union_bucket_records(
                    *table, self.plan, scratch, forest, task, _COMPARISONS_PER_ROUND
                )
            finally:
                forest_pool.put(forest)

        while tasks:  # Bounded rounds make even a single large bucket cancellable.
            map_parallel("Linking", union_task, tasks)
            tasks = [task for task in tasks if task[0] < task[1]]
        return [forest_pool.get() for _ in range(forest_pool.qsize())]

    def find_links(
        self, queries: RecordCodes, query_indices: np.ndarray, distance: int | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (index into `query_indices`, record) of all direct links, in bounded batches."""
        query_plan = self.plan
        if distance is not None:
            query_plan = self.plan._replace(max_omitted_groups=min(distance, len(self.plan.groups)))
        table = self._search_table
        scratch = allocate_neighborhood_buffers(query_plan, self.records.max_value_length)
        visited = np.zeros(len(self.records) // 8 + 1, np.uint8)
        start = 0
        while start < len(query_indices):
            remaining_queries = as_readonly(query_indices[start:])
            out = np.empty(len(self.records) + 4 * _ENTRIES_PER_CHUNK, np.int32)
            counts = np.zeros(len(remaining_queries), np.int64)
            processed_count = kernels.probe_buckets(
                table, queries, remaining_queries, query_plan, scratch, visited, out, counts
            )
            positions = np.arange(start, len(query_indices)).repeat(counts)
            yield positions, out[: len(positions)].copy()
            start += processed_count

    def find_largest(self, count: int, row_threshold: int) -> Iterator[tuple[int, int, np.ndarray]]:
        """Yield (row count, open fields, records) of the `count` largest buckets.

        Only buckets with more than `row_threshold` rows are included.
        """
        largest_buckets = np.zeros((count, 3), np.int64)
        largest_buckets[:, 0] = row_threshold
        kernels.find_largest_buckets(
            self.entries, self.shift, as_readonly(self.records.row_counts), largest_buckets
        )
        for row_count, start, stop in sorted(
            largest_buckets[largest_buckets[:, 0] > row_threshold].tolist(), reverse=True
        ):
            members = self.entries[start:stop] & (1 << self.shift) - 1
            open_fields = (
                int(self.entries[start]) >> self.shift & (1 << self.plan.open_field_count) - 1
            )
            yield row_count, open_fields, members[members < len(self.records)]


def build_buckets(
    records: IndexRecords, plan: DirectivePlan, budget: float, allocated_bytes: float = 0
) -> DirectiveBuckets:
    """Bucket by the exact fields, then split by successive fuzzy fields where that is cheaper.

    The size of each level is computed before it is allocated. Raise `ResourceLimitError` if it and
    `allocated_bytes` together exceed `budget`.
    """
    levels: list[np.ndarray] = []

    def require_capacity(new_entry_count: float) -> None:
        count = sum(map(len, levels)) + new_entry_count
        operation = f"An index of {format_large_number(count)} bucket entries or more"
        require_memory(
            allocated_bytes + count * PEAK_BYTES_PER_ENTRY, budget, operation, _ADVICE, _REMEDY
        )

    counts = count_root_keys(records.codes, plan)
    require_capacity(counts.sum())
    levels.append(
        _sort_entries(build_root_entries(records, plan, counts, _count_record_bits(records)))
    )
    while len(splits := _choose_splits(levels[-1], records, plan)):
        require_capacity(splits[:, 3].sum(dtype=np.float64))
        levels[-1], children = _split_buckets(levels[-1], splits, records, plan)
        levels.append(_sort_entries(children))
    entries = levels.pop() if len(levels) == 1 else np.concatenate(levels)
    if levels:
        levels.clear()
        entries.sort(kind="stable")  # Merges the sorted runs.
    return DirectiveBuckets(records, plan, as_readonly(entries))


def count_leading_entries(records: IndexRecords, plan: DirectivePlan) -> float:
    """Return the number of root entries and of their children, without creating the children."""
    counts = count_root_keys(records.codes, plan)
    entries = _sort_entries(build_root_entries(records, plan, counts, _count_record_bits(records)))
    splits = _list_splits(entries, records, plan)[0]
    return float(len(entries) + (splits[:, 3] - (splits[:, 1] - splits[:, 0])).sum())


def build_root_entries(
    records: IndexRecords, plan: DirectivePlan, counts: np.ndarray, shift: int
) -> np.ndarray:
    """Return the root key entries in record order, `counts` of them per record."""
    bounds = compute_offsets(counts)
    entries = np.empty(bounds[-1], np.int64)
    record_codes, max_length = records.record_codes, records.max_value_length

    def write_chunk(chunk: tuple[int, int]) -> None:
        out = entries[bounds[chunk[0]] : bounds[chunk[1]]]
        kernels.write_root_entries(
            record_codes, *chunk, plan, shift, allocate_neighborhood_buffers(plan, max_length), out
        )

    starts = np.unique(
        bounds.searchsorted(np.arange(0, bounds[-1], 4 * _ENTRIES_PER_CHUNK))
    ).tolist()
    map_parallel("Making keys", write_chunk, list(pairwise([*starts, len(records)])))
    return entries


def _count_record_bits(records: IndexRecords) -> int:
    return (len(records) + MAX_OPEN_FIELDS).bit_length()


def _sort_entries(entries: np.ndarray) -> np.ndarray:
    """Sort `entries` in place, on two threads if the array is large."""
    report_progress("Sorting keys")
    if len(entries) < _ENTRIES_PER_CHUNK or get_thread_count() == 1:
        entries.sort()
    else:
        middle = len(entries) // 2
        entries.partition(middle)
        map_parallel("Sorting keys", np.ndarray.sort, [entries[:middle], entries[middle:]])
    return entries


def _list_splits(
    entries: np.ndarray, records: IndexRecords, plan: DirectivePlan
) -> tuple[np.ndarray, float]:
    """Return the buckets to split, and the number of comparisons in the others."""
    splits = np.empty((len(entries) // kernels.MAX_UNSPLIT_BUCKET_SIZE + 1, 4), np.int64)
    if not plan.open_field_count or len(entries) <= kernels.MAX_UNSPLIT_BUCKET_SIZE:
        return splits[:0], 0
    value_counts = np.zeros(len(records.texts), np.int32)
    shift = _count_record_bits(records)
    count, comparison_count = kernels.choose_splits(
        as_readonly(entries), shift, records.record_codes, plan, value_counts, splits
    )
    return splits[:count], comparison_count


def _choose_splits(entries: np.ndarray, records: IndexRecords, plan: DirectivePlan) -> np.ndarray:
    splits, comparison_count = _list_splits(entries, records, plan)
    if comparison_count > MAX_COMPARISONS:
        raise ResourceLimitError(
            "The fuzzy fields have so many variants that "
            f"{format_large_number(comparison_count)} pairs would be compared exhaustively, "
            f"and the limit is {format_large_number(MAX_COMPARISONS)}. {_ADVICE}",
            remedy=_REMEDY,
        )
    return splits


def _split_buckets(
    entries: np.ndarray, splits: np.ndarray, records: IndexRecords, plan: DirectivePlan
) -> tuple[np.ndarray, np.ndarray]:
    """Return `entries` with each split bucket replaced by its marker, and the child entries."""
    starts, stops, fields, _ = splits.T
    shift, record_codes, max_length = (
        _count_record_bits(records),
        records.record_codes,
        records.max_value_length,
    )
    parent_indices = concatenate_ranges(starts, stops - starts)
    parents, parent_fields = (
        as_readonly(entries[parent_indices]),
        as_readonly(fields.astype(np.int8).repeat(stops - starts)),
    )
    entries[starts] = entries[starts] >> shift << shift | len(records) + fields
    is_retained = np.ones(len(entries), np.bool_)
    is_retained[parent_indices], is_retained[starts] = False, True
    del parent_indices
    max_variant_count = len(allocate_neighborhood_buffers(plan, max_length).variant_queue)
    chunk_size = max(1, 16 * _ENTRIES_PER_CHUNK // max_variant_count)

    def write_chunk(start: int) -> np.ndarray:
        chunk = slice(start, start + chunk_size)
        out = np.empty(len(parents[chunk]) * max_variant_count, np.int64)
        scratch = allocate_neighborhood_buffers(plan, max_length)
        count = kernels.write_child_entries(
            parents[chunk], parent_fields[chunk], shift, record_codes, plan, scratch, out
        )
        return out[:count].copy()

    chunks = map_parallel(
        "Splitting large buckets", write_chunk, range(0, len(parents), chunk_size)
    )
    return entries[is_retained], np.concatenate(chunks)
