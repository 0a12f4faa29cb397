"""Counting and enumeration of all keys, for the lookup table and the cost estimate."""

import numpy as np

from workbench.blocking.index.plans import (
    allocate_neighborhood_buffers,
    count_root_keys,
    get_group_fields,
    get_max_variant_count,
)
from workbench.blocking.index.records import IndexRecords
from workbench.kernels.blocking.deletion_variants import SIGNATURE_LENGTH
from workbench.kernels.blocking.field_neighborhoods import FIELD_COLUMN, FIELD_DEPTH, DirectivePlan
from workbench.kernels.blocking.key_enumeration import write_neighborhood_keys
from workbench.kernels.text.buffers import as_readonly

_MAX_COUNT = 1e300


def count_max_keys(
    records: IndexRecords, record_indices: np.ndarray, plan: DirectivePlan
) -> np.ndarray:
    """Return a float upper bound on the key count of each of `record_indices`.

    The bound is attained if no character repeats within a fuzzy value.
    """
    codes = records.codes[record_indices]
    root_counts = count_root_keys(codes, plan)
    if not plan.open_field_count:
        return root_counts.astype(np.float64)
    variant_counts, filled = (
        _count_variants(records, codes, plan),
        codes[:, plan.fields[:, FIELD_COLUMN]].T >= 0,
    )
    optional_counts = sum(
        filled[fields].any(axis=0) for fields in get_group_fields(plan)[plan.required_group_count :]
    )
    # key_counts[k] is the number of keys that omit k of the groups processed so far.
    key_counts = np.zeros((plan.max_omitted_groups + 1, len(codes)))
    key_counts[0] = 1
    with np.errstate(over="ignore"):
        for group_index, fields in enumerate(get_group_fields(plan)):
            omitted_counts = key_counts[:-1] * (
                filled[fields].any(axis=0) & (group_index >= plan.required_group_count)
            )
            key_counts = np.minimum(
                key_counts * np.minimum(variant_counts[fields].prod(axis=0), _MAX_COUNT), _MAX_COUNT
            )
            key_counts[1:] += omitted_counts
        allowed = np.arange(len(key_counts))[:, None] <= np.maximum(
            optional_counts - plan.min_groups, 0
        )
        # A field in several groups varies only once, which the second bound accounts for.
        per_field_bound = root_counts * np.minimum(variant_counts.prod(axis=0), _MAX_COUNT)
        return np.minimum((key_counts * allowed).sum(axis=0), per_field_bound)


def _count_variants(records: IndexRecords, codes: np.ndarray, plan: DirectivePlan) -> np.ndarray:
    """Return variant count bounds, shaped (fields, records); 1 if exact or empty."""
    lengths = np.append(records.record_codes.values.signatures[:, SIGNATURE_LENGTH], 0)
    counts = np.ones((len(plan.fields), len(codes)))
    for field in np.flatnonzero(plan.fields[:, FIELD_DEPTH]):
        column, depth, _ = plan.fields[field].tolist()
        value_lengths = lengths[codes[:, column]]
        by_length = np.bincount(value_lengths).astype(np.float64)
        for length in np.flatnonzero(by_length).tolist():
            by_length[length] = min(get_max_variant_count(length, depth), _MAX_COUNT)
        counts[field] = by_length[value_lengths]
    return counts


def generate_lookup_keys(
    records: IndexRecords,
    record_indices: np.ndarray,
    plan: DirectivePlan,
    directive_index: int,
    max_counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys of `record_indices` and their counts, which `max_counts` bounds."""
    out, counts = (
        np.empty(int(max_counts.round().sum()), np.int64),
        np.empty(len(record_indices), np.int64),
    )
    scratch = allocate_neighborhood_buffers(
        plan, records.max_value_length, max_counts.max(initial=1)
    )
    write_neighborhood_keys(
        records.record_codes,
        as_readonly(record_indices.astype(np.int64)),
        plan,
        directive_index,
        scratch,
        out,
        counts,
    )
    return out[: counts.sum()].view(np.uint64), counts
