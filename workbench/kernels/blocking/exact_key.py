"""Exact-key lookup of rows in a reference set to which unmatched rows can be appended."""

import numpy as np

from workbench.kernels.jit import jit_no_allocation


@jit_no_allocation
def _insert_record(
    record: int, record_keys: np.ndarray, bucket_heads: np.ndarray, next_record: np.ndarray
) -> None:
    """Prepend `record` to the linked list of each of its `record_keys`. Skip keys of -1."""
    for rule in range(record_keys.shape[0]):
        key = record_keys[rule, record]
        if key >= 0:
            next_record[rule, record] = bucket_heads[key]
            bucket_heads[key] = record


@jit_no_allocation
def probe_exact_keys(
    query_keys: np.ndarray,
    record_keys: np.ndarray,
    steps: np.ndarray,
    grow: bool,
    bucket_heads: np.ndarray,
    next_record: np.ndarray,
    last_matched_row: np.ndarray,
    hits: np.ndarray,
) -> int:
    """Write (row, record, step) to `hits` and return their count, or -1 - row on overflow.

    `query_keys[rule, row]` and `record_keys[rule, record]` are keys or -1, and no two rules share a
    key. The last records are the rows themselves. `bucket_heads` (per key) and `last_matched_row`
    (per record) must be filled with -1; `next_record` has the shape of `record_keys`. Time is
    linear in keys plus hits.
    """
    reference_count = record_keys.shape[1] - query_keys.shape[1]
    for record in range(reference_count):
        _insert_record(record, record_keys, bucket_heads, next_record)
    count = 0
    for row in range(query_keys.shape[1]):
        first_hit = count
        for rule in range(len(steps)):
            if count > first_hit and steps[rule] != hits[first_hit, 2]:
                break
            record = bucket_heads[query_keys[rule, row]] if query_keys[rule, row] >= 0 else -1
            while record >= 0:
                if last_matched_row[record] != row:
                    if count == len(hits):
                        return -1 - row
                    last_matched_row[record] = row
                    hits[count, 0], hits[count, 1], hits[count, 2] = row, record, steps[rule]
                    count += 1
                record = next_record[rule, record]
        if grow and count == first_hit:
            _insert_record(reference_count + row, record_keys, bucket_heads, next_record)
    return count
