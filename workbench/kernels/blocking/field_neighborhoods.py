"""Deletion neighbourhoods over fields: record keys, and the equivalent pairwise predicate.

A *root key* is a key without the text of its fuzzy fields. Records that share a key share its root
key, so root keys generate candidates, which `is_linked` verifies.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.blocking.deletion_variants import (
    SIGNATURE_HASH,
    SignatureStrings,
    combine_hash_pair,
    has_shared_variant,
    may_share_variant,
)
from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.simd import count_bits

FIELD_COLUMN, FIELD_DEPTH, FIELD_WINDOW = 0, 1, 2


class RecordCodes(NamedTuple):
    """Dictionary-encoded records."""

    codes: np.ndarray  # int32 (records, columns); -1 is empty
    values: SignatureStrings


class DirectivePlan(NamedTuple):
    """A compiled directive. A set of fields is a bit mask over the rows of `fields`."""

    fields: np.ndarray  # int64 (column, depth, window), fuzzy fields first; window 0: not hashed
    groups: np.ndarray  # int64 field masks, required groups first
    required_group_count: int
    max_omitted_groups: int  # maximum number of optional groups that a key omits
    min_groups: int  # minimum number of optional groups that a key keeps
    open_field_count: int  # number of leading fields that can split a bucket


class NeighborhoodBuffers(NamedTuple):
    """The scratch arrays of one thread."""

    code_points: np.ndarray  # from `allocate_variant_buffer`
    variant_queue: np.ndarray  # for `hash_variants`
    groups: np.ndarray  # int64 (groups, 2): hash and fuzzy fields of a record's filled groups
    keys: np.ndarray  # int64 (keys, 2): a record's root keys and their fuzzy fields


@jit_no_allocation
def get_filled_field_mask(codes: np.ndarray, record: int, plan: DirectivePlan) -> int:
    """Return the bit mask of a record's non-empty fields."""
    filled = 0
    for field in range(len(plan.fields)):
        filled |= (codes[record, plan.fields[field, FIELD_COLUMN]] >= 0) << field
    return filled


@jit_no_allocation
def write_root_keys(
    records: RecordCodes, record: int, plan: DirectivePlan, scratch: NeighborhoodBuffers
) -> int:
    """Write the root keys of `record` and their fuzzy field masks to `scratch.keys`; count them."""
    filled = get_filled_field_mask(records.codes, record, plan)
    base = base_fuzzy = optional_count = 0
    for group in range(len(plan.groups)):
        fields = plan.groups[group] & filled
        if fields == 0 and group < plan.required_group_count:
            return 0
        digest, fuzzy = combine_hash_pair(group + 1, fields), 0
        for field in range(len(plan.fields)):
            if fields >> field & 1 and plan.fields[field, FIELD_DEPTH]:
                fuzzy |= 1 << field
            elif fields >> field & 1:
                code = records.codes[record, plan.fields[field, FIELD_COLUMN]]
                digest = combine_hash_pair(digest, records.values.signatures[code, SIGNATURE_HASH])
        if group < plan.required_group_count:
            base, base_fuzzy = base ^ digest, base_fuzzy | fuzzy
        elif fields:
            scratch.groups[optional_count, 0], scratch.groups[optional_count, 1] = digest, fuzzy
            optional_count += 1
    if filled == 0 or (optional_count < plan.min_groups and plan.min_groups > 1):
        return 0
    count = 0
    for omitted_count in range(
        max(0, min(plan.max_omitted_groups, optional_count - plan.min_groups)) + 1
    ):
        omitted = (1 << omitted_count) - 1
        while omitted < 1 << optional_count:
            key, fuzzy = base, base_fuzzy
            for group in range(optional_count):
                if not omitted >> group & 1:
                    key, fuzzy = key ^ scratch.groups[group, 0], fuzzy | scratch.groups[group, 1]
            scratch.keys[count, 0], scratch.keys[count, 1] = key, fuzzy
            count += 1
            if omitted == 0:
                break
            low_bit = omitted & -omitted  # Gosper's hack: the next mask with as many bits set.
            carried = omitted + low_bit
            omitted = carried | (carried ^ omitted) >> 2 + count_bits(low_bit - 1)
    return count


@jit_no_allocation
def may_link(
    left: RecordCodes, a: int, right: RecordCodes, b: int, plan: DirectivePlan, fuzzy_mask: int
) -> bool:
    """Return False if signatures show that records `a` and `b` disagree in `fuzzy_mask`."""
    for field in range(plan.open_field_count):
        if fuzzy_mask >> field & 1:
            column, depth = plan.fields[field, FIELD_COLUMN], plan.fields[field, FIELD_DEPTH]
            left_code, right_code = (
                np.int64(left.codes[a, column]),
                np.int64(right.codes[b, column]),
            )
            if min(left_code, right_code) < 0:
                return False
            if not may_share_variant(
                left.values.signatures, left_code, right.values.signatures, right_code, depth
            ):
                return False
    return True


@jit_no_allocation
def fields_agree(
    left: RecordCodes,
    a: int,
    right: RecordCodes,
    b: int,
    plan: DirectivePlan,
    fields: int,
    code_points: np.ndarray,
) -> bool:
    """Return whether two records agree in all of `fields`, which must be non-empty in both."""
    for field in range(len(plan.fields) - 1, -1, -1):  # Exact fields are last, and cheapest.
        if fields >> field & 1:
            column, depth = plan.fields[field, FIELD_COLUMN], plan.fields[field, FIELD_DEPTH]
            left_code, right_code = (
                np.int64(left.codes[a, column]),
                np.int64(right.codes[b, column]),
            )
            if not has_shared_variant(
                left.values, left_code, right.values, right_code, depth, code_points
            ):
                return False
    return True


@jit_no_allocation
def is_linked(
    left: RecordCodes,
    a: int,
    distance: int,
    right: RecordCodes,
    b: int,
    plan: DirectivePlan,
    code_points: np.ndarray,
) -> bool:
    """Return whether `a` and `b` share a key.

    A key of `a` omits at most `distance` groups, and a key of `b` at most
    `plan.max_omitted_groups`.
    """
    filled_a, filled_b = (
        get_filled_field_mask(left.codes, a, plan),
        get_filled_field_mask(right.codes, b, plan),
    )
    agreeing_count = omitted_a = omitted_b = 0
    for group in range(len(plan.groups)):
        left_mask, right_mask = plan.groups[group] & filled_a, plan.groups[group] & filled_b
        if (
            left_mask != 0
            and left_mask == right_mask
            and fields_agree(left, a, right, b, plan, left_mask, code_points)
        ):
            agreeing_count += group >= plan.required_group_count
            continue
        omitted_a, omitted_b = omitted_a + (left_mask != 0), omitted_b + (right_mask != 0)
        if (
            group < plan.required_group_count
            or omitted_a > distance
            or omitted_b > plan.max_omitted_groups
        ):
            return False
    only_required = (
        plan.required_group_count > 0 and plan.min_groups <= 1 and omitted_a + omitted_b == 0
    )
    return agreeing_count >= max(plan.min_groups, 1) or only_required


@jit_no_allocation
def check_pairs_linked(
    records: RecordCodes,
    left: np.ndarray,
    right: np.ndarray,
    plan: DirectivePlan,
    code_points: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write `is_linked` of each pair of `left` and `right` to `out`."""
    for i in range(len(out)):
        out[i] = is_linked(
            records, left[i], plan.max_omitted_groups, records, right[i], plan, code_points
        )


@jit_no_allocation
def write_agreement_masks(
    records: RecordCodes,
    pivot: int,
    members: np.ndarray,
    plan: DirectivePlan,
    code_points: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the mask of filled fields in which each record agrees with `pivot`; 0 if unlinked."""
    filled = get_filled_field_mask(records.codes, pivot, plan)
    for i in range(len(members)):
        shared_mask, out[i] = filled & get_filled_field_mask(records.codes, members[i], plan), 0
        if not is_linked(
            records, pivot, plan.max_omitted_groups, records, members[i], plan, code_points
        ):
            continue
        for field in range(len(plan.fields)):
            if fields_agree(
                records, pivot, records, members[i], plan, shared_mask & 1 << field, code_points
            ):
                out[i] |= shared_mask & 1 << field
