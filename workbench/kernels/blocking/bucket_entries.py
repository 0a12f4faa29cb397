"""Blocking buckets in one sorted array, split by deletion variants only where they are large.

An entry is an int64 with three bit fields: [hash | open fields | record]. The first two are its
key, and the entries with one key are a bucket. The open fields are the fuzzy fields that the hash
does not cover yet. A split bucket is replaced by one marker entry, whose record is `len(records) +
field`.

Hashes are short enough to collide, which affects only the running time: colliding buckets have the
same open fields, so any split is valid for both, and `is_linked` verifies every pair.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.blocking.deletion_variants import (
    SIGNATURE_LENGTH,
    combine_hash_pair,
    count_max_variants,
    hash_variants,
)
from workbench.kernels.blocking.field_neighborhoods import (
    FIELD_COLUMN,
    FIELD_DEPTH,
    FIELD_WINDOW,
    DirectivePlan,
    NeighborhoodBuffers,
    RecordCodes,
    is_linked,
    may_link,
    write_root_keys,
)
from workbench.kernels.graph.union_find import find_root, union_sets
from workbench.kernels.jit import jit_no_allocation

ENTRY_COST = 4.0  # Creating, sorting and reading one entry, in calls of `may_link`.
MAX_UNSPLIT_BUCKET_SIZE = 16  # A bucket of this many records is never split.
INT64_MAX = np.iinfo(np.int64).max


class BucketSearchTable(NamedTuple):
    """Sorted entries, a directory for searching them, and the data to verify candidates."""

    entries: np.ndarray
    directory: np.ndarray  # start offset of each of 2 ** k equal ranges of non-negative int64
    slot_shift: int  # 63 - k
    shift: int  # number of low bits of an entry that store its record
    records: RecordCodes
    plan: DirectivePlan


@jit_no_allocation
def _pack_key(value: int, fuzzy_mask: int, open_bits: int, shift: int) -> int:
    return (value << open_bits | fuzzy_mask & (1 << open_bits) - 1) & INT64_MAX >> shift


@jit_no_allocation
def _compute_child_key(key: int, field: int, variant: int, open_bits: int, shift: int) -> int:
    return _pack_key(combine_hash_pair(variant, key), key ^ 1 << field, open_bits, shift)


@jit_no_allocation
def _find_bucket_end(entries: np.ndarray, start: int, shift: int) -> int:
    stop = start + 1
    while stop < len(entries) and entries[stop] >> shift == entries[start] >> shift:
        stop += 1
    return stop


@jit_no_allocation
def _queue_variants(
    records: RecordCodes, record: int, plan: DirectivePlan, field: int, scratch: NeighborhoodBuffers
) -> int:
    code = np.int64(records.codes[record, plan.fields[field, FIELD_COLUMN]])
    depth, window = plan.fields[field, FIELD_DEPTH], plan.fields[field, FIELD_WINDOW]
    return hash_variants(
        records.values, code, depth, window, scratch.code_points[0], scratch.variant_queue
    )


@jit_no_allocation
def write_root_entries(
    records: RecordCodes,
    start: int,
    stop: int,
    plan: DirectivePlan,
    shift: int,
    scratch: NeighborhoodBuffers,
    out: np.ndarray,
) -> None:
    """Write the root key entries of records `start:stop` to `out`; only keys if `shift` is 0."""
    count = 0
    for record in range(start, stop):
        for i in range(write_root_keys(records, record, plan, scratch)):
            key = _pack_key(scratch.keys[i, 0], scratch.keys[i, 1], plan.open_field_count, shift)
            out[count] = key << shift | record & (1 << shift) - 1
            count += 1


@jit_no_allocation
def _estimate_split_cost(
    bucket: np.ndarray,
    shift: int,
    records: RecordCodes,
    plan: DirectivePlan,
    field: int,
    value_counts: np.ndarray,
) -> tuple[float, float]:
    """Return an entry count bound for splitting by `field`, and the unseparated pair count."""
    column, depth = plan.fields[field, FIELD_COLUMN], plan.fields[field, FIELD_DEPTH]
    child_count = equal_pair_count = 0.0
    for position in range(len(bucket)):
        code = records.codes[bucket[position] & (1 << shift) - 1, column]
        length = min(
            records.values.signatures[code, SIGNATURE_LENGTH], abs(plan.fields[field, FIELD_WINDOW])
        )
        child_count += count_max_variants(length, depth)
        equal_pair_count += value_counts[code]
        value_counts[code] += 1
    for position in range(len(bucket)):
        value_counts[records.codes[bucket[position] & (1 << shift) - 1, column]] = 0
    return child_count, equal_pair_count


@jit_no_allocation
def choose_splits(
    entries: np.ndarray,
    shift: int,
    records: RecordCodes,
    plan: DirectivePlan,
    value_counts: np.ndarray,
    out: np.ndarray,
) -> tuple[int, float]:
    """Write (start, stop, field, max child entries) for each bucket that is cheaper to split.

    Return the number of splits, and the number of pairs to verify in the other large buckets.
    `value_counts` is a scratch array with a zero for each distinct value.
    """
    count, comparison_count, start = 0, 0.0, np.int64(0)
    while start < len(entries):
        stop = _find_bucket_end(entries, start, shift)
        size = stop - start
        pair_count, best_cost, has_distinct_values = size * (size - 1) / 2, np.inf, False
        for field in range(plan.open_field_count if size > MAX_UNSPLIT_BUCKET_SIZE else 0):
            if entries[start] >> shift + field & 1:
                child_count, equal_pair_count = _estimate_split_cost(
                    entries[start:stop], shift, records, plan, field, value_counts
                )
                cost = child_count * (ENTRY_COST + equal_pair_count / size)
                has_distinct_values |= equal_pair_count < pair_count
                separates_pairs = (
                    plan.fields[field, FIELD_WINDOW] != 0 and equal_pair_count < pair_count
                )
                if separates_pairs and child_count * ENTRY_COST < pair_count and cost < best_cost:
                    best_cost, out[count, 0], out[count, 1] = cost, start, stop
                    out[count, 2], out[count, 3] = field, np.int64(child_count + 0.5)
        if best_cost < np.inf:
            count += 1
        elif has_distinct_values:
            comparison_count += pair_count
        start = stop
    return count, comparison_count


@jit_no_allocation
def write_child_entries(
    entries: np.ndarray,
    fields: np.ndarray,
    shift: int,
    records: RecordCodes,
    plan: DirectivePlan,
    scratch: NeighborhoodBuffers,
    out: np.ndarray,
) -> int:
    """Write an entry per variant of `fields[i]` in the record of `entries[i]`; count them."""
    count = 0
    for position in range(len(entries)):
        key, record = entries[position] >> shift, entries[position] & (1 << shift) - 1
        field = np.int64(fields[position])
        for i in range(_queue_variants(records, record, plan, field, scratch)):
            child = _compute_child_key(
                key, field, scratch.variant_queue[i, 0], plan.open_field_count, shift
            )
            out[count] = child << shift | record
            count += 1
    return count


@jit_no_allocation
def find_largest_buckets(
    entries: np.ndarray, shift: int, weights: np.ndarray, out: np.ndarray
) -> None:
    """Update the rows (weight, start, stop) of `out` with the buckets of largest total weight."""
    min_row, start = 0, np.int64(0)
    while start < len(entries):
        stop, weight = _find_bucket_end(entries, start, shift), 0
        for position in range(start, stop):
            record = entries[position] & (1 << shift) - 1
            weight += weights[record] if record < len(weights) else 0
        if weight > out[min_row, 0]:
            out[min_row, 0], out[min_row, 1], out[min_row, 2] = weight, start, stop
            for row in range(len(out)):
                if out[row, 0] < out[min_row, 0]:
                    min_row = row
        start = stop


@jit_no_allocation
def union_bucket_records(
    entries: np.ndarray,
    shift: int,
    records: RecordCodes,
    plan: DirectivePlan,
    scratch: NeighborhoodBuffers,
    parent: np.ndarray,
    task: np.ndarray,
    comparison_budget: int,
) -> None:
    """Union the linked records of each bucket, in linear time if all of them are linked.

    `task` is (next entry, end, bucket start, merged_stop), where `entries[start:merged_stop]` are
    known to be in one set. Stop after about `comparison_budget` pairs, leaving the state in `task`.
    """
    record_mask, start, merged_stop = (1 << shift) - 1, task[2], task[3]
    for i in range(task[0], task[1]):
        if comparison_budget <= 0:
            task[0], task[2], task[3] = i, start, merged_stop
            return
        key, a = entries[i] >> shift, entries[i] & record_mask
        if i == start or key != entries[start] >> shift:
            start, merged_stop = i, i + 1
        elif a < len(parent):
            j = start
            while j < i:
                b = entries[j] & record_mask
                j, comparison_budget = j + 1, comparison_budget - 1
                if may_link(records, a, records, b, plan, key) and (
                    find_root(parent, a) == find_root(parent, b)
                    or is_linked(
                        records, a, plan.max_omitted_groups, records, b, plan, scratch.code_points
                    )
                ):
                    union_sets(parent, a, b)
                    j = max(j, merged_stop)
            if merged_stop == i and find_root(parent, a) == find_root(
                parent, entries[start] & record_mask
            ):
                merged_stop += 1
    task[0] = task[1]


@jit_no_allocation
def _locate_buckets(table: BucketSearchTable, stack: np.ndarray, start: int, stop: int) -> None:
    """Write the bucket start offset next to each key in `stack[start:stop]`."""
    for i in range(start, stop):
        target = stack[i, 0] << table.shift
        slot = target >> table.slot_shift
        low, size = table.directory[slot], table.directory[slot + 1] - table.directory[slot]
        while size > 0:  # Branchless, so the cache misses of successive searches overlap.
            low += (size - size // 2) * np.int64(table.entries[low + size // 2] < target)
            size //= 2
        stack[i, 1] = low


@jit_no_allocation
def _collect_candidates(
    table: BucketSearchTable,
    queries: RecordCodes,
    query: int,
    stack_size: int,
    scratch: NeighborhoodBuffers,
    visited: np.ndarray,
    out: np.ndarray,
) -> int:
    """Traverse from the `stack_size` root keys in `scratch.keys`; write and count candidates."""
    entries, shift, plan, stack, count = table.entries, table.shift, table.plan, scratch.keys, 0
    for i in range(stack_size):
        stack[i, 0] = _pack_key(stack[i, 0], stack[i, 1], plan.open_field_count, shift)
    _locate_buckets(table, stack, np.int64(0), stack_size)
    while stack_size:
        stack_size -= 1
        key, position = stack[stack_size, 0], stack[stack_size, 1]
        while position < len(entries) and entries[position] >> shift == key:
            record = entries[position] & (1 << shift) - 1
            field = record - len(table.records.codes)
            position += 1
            if field < 0:
                is_unvisited = not visited[record >> 3] >> (record & 7) & 1
                if is_unvisited and may_link(queries, query, table.records, record, plan, key):
                    visited[record >> 3] |= 1 << (record & 7)
                    out[count] = record
                    count += 1
            elif field < plan.open_field_count and key >> field & 1:
                variant_count = _queue_variants(queries, query, plan, field, scratch)
                variant_count = min(variant_count, len(stack) - stack_size)
                for i in range(variant_count):
                    variant = scratch.variant_queue[i, 0]
                    stack[stack_size + i, 0] = _compute_child_key(
                        key, field, variant, plan.open_field_count, shift
                    )
                _locate_buckets(table, stack, stack_size, stack_size + variant_count)
                stack_size += variant_count
    return count


@jit_no_allocation
def probe_buckets(
    table: BucketSearchTable,
    queries: RecordCodes,
    query_indices: np.ndarray,
    query_plan: DirectivePlan,
    scratch: NeighborhoodBuffers,
    visited: np.ndarray,
    out: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Write the records linked to each of `query_indices` to `out`, and their `counts`.

    Return the number of queries processed before `out` had no capacity for all records. `visited`
    is a bit set with a cleared bit for each record.
    """
    records, plan, end = table.records, table.plan, 0
    for position in range(len(query_indices)):
        if end + len(records.codes) > len(out):
            return position
        query, start = query_indices[position], end
        root_count = write_root_keys(queries, query, query_plan, scratch)
        candidate_count = _collect_candidates(
            table, queries, query, root_count, scratch, visited, out[start:]
        )
        for i in range(start, start + candidate_count):
            record = np.int64(out[i])
            visited[record >> 3] = 0
            if is_linked(
                queries,
                query,
                query_plan.max_omitted_groups,
                records,
                record,
                plan,
                scratch.code_points,
            ):
                out[end] = record
                end += 1
        counts[position] = end - start
    return len(query_indices)
