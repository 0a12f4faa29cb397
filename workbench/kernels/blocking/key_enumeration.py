"""Enumeration of a record's keys: the product of its root keys and its fuzzy fields' variants."""

import numpy as np

from workbench.kernels.blocking.deletion_variants import combine_hash_pair, hash_variants
from workbench.kernels.blocking.field_neighborhoods import (
    FIELD_COLUMN,
    FIELD_DEPTH,
    DirectivePlan,
    NeighborhoodBuffers,
    RecordCodes,
    write_root_keys,
)
from workbench.kernels.jit import jit_no_allocation


@jit_no_allocation
def write_neighborhood_keys(
    records: RecordCodes,
    record_indices: np.ndarray,
    plan: DirectivePlan,
    directive_index: int,
    scratch: NeighborhoodBuffers,
    out: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Write the keys of each of `record_indices` to `out`, and their `counts`.

    Keys are salted with `directive_index`. `out` must have capacity for all of them, and
    `scratch.variant_queue` for the variants of any complete value (unchecked).
    """
    code_points, queue, end = scratch.code_points[0], scratch.variant_queue, 0
    for position in range(len(record_indices)):
        record, start = record_indices[position], end
        for root in range(write_root_keys(records, record, plan, scratch)):
            out[end], size = combine_hash_pair(scratch.keys[root, 0], directive_index), 1
            for field in range(len(plan.fields)):
                if scratch.keys[root, 1] >> field & 1:
                    code = np.int64(records.codes[record, plan.fields[field, FIELD_COLUMN]])
                    depth = plan.fields[field, FIELD_DEPTH]
                    variant_count = hash_variants(
                        records.values, code, depth, len(code_points), code_points, queue
                    )
                    # In reverse, because variant 0 overwrites the keys that the others read.
                    for variant in range(variant_count - 1, -1, -1):
                        for i in range(end, end + size):
                            out[i + variant * size] = combine_hash_pair(out[i], queue[variant, 0])
                    size *= variant_count
            end += size
        counts[position] = end - start
