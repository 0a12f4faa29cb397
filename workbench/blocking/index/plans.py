"""Compilation of directives into the plans and scratch buffers that the kernels take."""

from collections.abc import Sequence
from functools import cache
from math import comb

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.blocking.directive import Directive
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig
from workbench.kernels.blocking import deletion_variants
from workbench.kernels.blocking.field_neighborhoods import (
    FIELD_COLUMN,
    FIELD_DEPTH,
    FIELD_WINDOW,
    DirectivePlan,
    NeighborhoodBuffers,
)
from workbench.kernels.text.buffers import as_readonly, hash_string_buffer
from workbench.standardize.encoding import to_string_buffer
from workbench.utils.arrays import mark_run_starts
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_large_number

MAX_OPEN_FIELDS = 8
MAX_VARIANTS = 1 << 16  # A field with more variants per value is compared pairwise.
MAX_ROOT_KEYS = 1 << 20
_MIN_WINDOW = 12
_WINDOW_GROWTH_DIVISOR = 3
_MAX_MEAN_COLLISIONS = 8  # The mean number of values with the same prefix or suffix as a value.
_STACK_CAPACITY_FACTOR = 4


def build_directive_plan(
    directive: Directive, config: IndexConfig, windows: Sequence[int] = ()
) -> DirectivePlan:
    """Compile `directive`, which is one of `config`. `windows` apply to its leading fields."""
    depths = directive.depths
    names = sorted(depths, key=lambda name: depths[name] == 0)
    fields = np.array(
        [(config.column_names.index(name), depths[name], 0) for name in names], np.int64
    )
    fields[: len(windows), FIELD_WINDOW] = windows
    groups = sorted(directive.groups, key=lambda group: not group.required)
    field_masks = [
        sum({1 << names.index(field.name) for field in group.fields}) for group in groups
    ]
    required_count = sum(group.required for group in groups)
    optional_count = len(groups) - required_count
    return DirectivePlan(
        fields=as_readonly(fields),
        groups=as_readonly(np.array(field_masks, np.int64)),
        required_group_count=required_count,
        max_omitted_groups=min(config.max_edit_distance, optional_count),
        min_groups=min(config.min_groups, optional_count),
        open_field_count=min(sum(depth > 0 for depth in depths.values()), MAX_OPEN_FIELDS),
    )


def fit_directive_plan(
    directive: Directive, config: IndexConfig, records: IndexRecords
) -> DirectivePlan:
    """Return a plan whose windows are fitted to the values of `records`."""
    plan = build_directive_plan(directive, config)
    windows = []
    for column, depth, _ in plan.fields[: plan.open_field_count].tolist():
        is_used = np.zeros(len(records.texts) + 1, np.bool_)
        is_used[records.codes[:, column]] = True
        windows.append(_choose_window(records.texts.filter(is_used[:-1]), depth))
    return build_directive_plan(directive, config, windows)


def _choose_window(values: pa.Array, depth: int) -> int:
    """Return the prefix length, or the negated suffix length, that distinguishes `values`.

    Return 0 if a window of that length has more than `MAX_VARIANTS` variants.
    """
    max_length = pc.max(pc.utf8_length(values)).as_py() or 0
    window = max(_MIN_WINDOW, 2 * depth + deletion_variants.MIN_VARIANT_LENGTH)
    while window < max_length and get_max_variant_count(window, depth) <= MAX_VARIANTS:
        if _is_mostly_distinct(pc.utf8_slice_codeunits(values, 0, window - depth)):
            break
        if _is_mostly_distinct(pc.utf8_slice_codeunits(values, depth - window)):
            return -window
        window += window // _WINDOW_GROWTH_DIVISOR
    window = min(window, max(max_length, depth + deletion_variants.MIN_VARIANT_LENGTH))
    return window if get_max_variant_count(window, depth) <= MAX_VARIANTS else 0


def _is_mostly_distinct(values: pa.Array) -> bool:
    hashes = np.sort(hash_string_buffer(to_string_buffer(values)))
    sizes = np.diff(np.flatnonzero(mark_run_starts(hashes)), append=len(hashes))
    return bool(sizes @ sizes <= _MAX_MEAN_COLLISIONS * len(values))


@cache
def get_max_variant_count(length: int, depth: int) -> float:
    """Evaluate `count_max_variants` in Python, which is faster than loading the kernel."""
    return deletion_variants.count_max_variants.py_func(length, depth)


@cache
def _count_group_root_keys(filled_count: int, distance: int, min_groups: int) -> int:
    if filled_count < min_groups and min_groups > 1:
        return 0
    return sum(
        comb(filled_count, omitted_count)
        for omitted_count in range(max(0, min(distance, filled_count - min_groups)) + 1)
    )


def count_max_root_keys(plan: DirectivePlan) -> int:
    """Count the root keys of a record with every group filled."""
    optional_count = len(plan.groups) - plan.required_group_count
    count = _count_group_root_keys(optional_count, plan.max_omitted_groups, plan.min_groups)
    if count > MAX_ROOT_KEYS:
        raise WorkbenchError(
            f"Omitting up to {plan.max_omitted_groups} of {optional_count} groups gives "
            f"{format_large_number(count)} keys for each record, and the limit is "
            f"{MAX_ROOT_KEYS:,}. Join fields into groups with commas.",
            code="too_many_keys",
            remedy=Remedy("Alternatively, omit fewer groups", "max_edit_distance"),
        )
    return count


def get_group_fields(plan: DirectivePlan) -> list[list[int]]:
    """Return the row indices into `plan.fields` of each group."""
    fields = range(len(plan.fields))
    return [[field for field in fields if group >> field & 1] for group in plan.groups.tolist()]


def count_root_keys(codes: np.ndarray, plan: DirectivePlan) -> np.ndarray:
    """Count the root keys of each record."""
    count_max_root_keys(plan)
    filled = [codes[:, column] >= 0 for column in plan.fields[:, FIELD_COLUMN]]
    groups = np.array(
        [
            np.any([filled[field_index] for field_index in group_fields], axis=0)
            for group_fields in get_group_fields(plan)
        ]
    )
    optional = groups[plan.required_group_count :]
    key_counts = [
        _count_group_root_keys(filled_count, plan.max_omitted_groups, plan.min_groups)
        for filled_count in range(len(optional) + 1)
    ]
    has_key = groups[: plan.required_group_count].all(axis=0) & groups.any(axis=0)
    return np.array(key_counts)[optional.sum(axis=0, dtype=np.uint8)] * has_key


def allocate_neighborhood_buffers(
    plan: DirectivePlan, max_length: int, variant_count: float = 1
) -> NeighborhoodBuffers:
    """Allocate scratch for record values of up to `max_length` characters, and any queries."""
    fields = plan.fields.tolist()
    max_variant_count = round(
        max(variant_count, *(get_max_variant_count(abs(size), depth) for _, depth, size in fields))
    )
    # The search stack holds the children of one bucket per level, and more if hashes collide.
    child_capacity = _STACK_CAPACITY_FACTOR * max_variant_count * plan.open_field_count
    return NeighborhoodBuffers(
        code_points=deletion_variants.allocate_variant_buffer(
            max_length, max(field_entry[FIELD_DEPTH] for field_entry in fields)
        ),
        variant_queue=np.empty((max_variant_count, 3), np.int64),
        groups=np.empty((len(plan.groups), 2), np.int64),
        keys=np.empty((count_max_root_keys(plan) + child_capacity, 2), np.int64),
    )
