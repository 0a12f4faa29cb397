"""Detection of rows in which the cells of two columns have changed places."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.alerts.finding import format_value, quote_column, quote_rule_literal
from workbench.profiling.table_profile import ProfiledAttribute, ProfiledTable
from workbench.standardize.placeholders import is_placeholder
from workbench.utils.formatting import format_count

# No value matches two of these.
VALUE_SHAPES = {
    "email": r"^[^@\s]+@[^@\s]+$",
    "website": r"^(?:https?://|www\.)[^@\s]+$",
    "number": r"^\d{1,6}$|^\d{5}-\d{4}$",
    "date": r"^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})$",
    "phone": r"^\+?\d{7,15}$|^(?:\+\d{1,3}[-. ]?)?"
    r"(?:\(\d+\) ?|\d{3,4}[-. ]|\d{3,5} )(?:\d{3,}[-. ]?)+$",
    "abbreviation": r"^[A-Z]{2}$",
    "words": r"^\pL{3}[-\pL\pM' ,&]*\.?$|^\pL\pL?[-.' ]+\pL[-\pL\pM' ,&]*\.?$",
    "code": r"^[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]$",
    "address": r"^\d+\pL? [^@]*\pL{2}[^@]*$",
}
SAMPLE_ROW_COUNT = 20_000
MIN_ROW_COUNT = 10
MIN_DOMINANT_FRACTION = 0.55  # Of a column's filled cells, for a shape to be that of the column.
# Of each column's cells that have the other's shape. Mixed columns coincide less often by chance.
MIN_COINCIDENT_FRACTION = 0.75


class Swap(NamedTuple):
    """The rows in which the attribute at `attribute_index` and a later one are swapped."""

    attribute_index: int
    row_indices: np.ndarray
    example: str
    message: str
    rule: str
    fix: str


class _SampledColumn(NamedTuple):
    attribute_index: int
    shape: str  # The dominant one.
    masks: dict[str, np.ndarray]  # The sampled rows of each shape, without placeholders.


def find_swaps(table: ProfiledTable) -> Iterator[Swap]:
    """Yield each pair of text columns that hold each other's dominant shape in the same rows."""
    if len(table.table) < MIN_ROW_COUNT:
        return
    step = -(-len(table.table) // SAMPLE_ROW_COUNT)
    samples = [
        sample
        for index, column in enumerate(table.columns)
        if (sample := _sample_column(index, column, step))
    ]
    is_swapped = np.zeros(len(table.columns), bool)
    for first, second in combinations(samples, 2):
        indices = [first.attribute_index, second.attribute_index]
        if first.shape == second.shape or second.shape not in first.masks:
            continue
        if first.shape not in second.masks or is_swapped[indices].any():
            continue
        masks = first.masks[second.shape], second.masks[first.shape]
        if (masks[0] & masks[1]).sum() >= MIN_COINCIDENT_FRACTION * max(map(np.sum, masks)):
            is_swapped[indices] = True  # Two fixes of one column would undo each other.
            yield _describe_swap(table, first, second)


def _sample_column(index: int, column: ProfiledAttribute, step: int) -> _SampledColumn | None:
    """Return the shapes in every `step`-th row if one dominates and others occur."""
    field, summary = column.summary.field, column.summary
    if field.is_nested or field.type_family != "text" or field.source_dtype == "category":
        return None
    value_indices = np.append(summary.filled_indices, -1)[column.codes[::step]]
    distinct, inverse = np.unique(value_indices, return_inverse=True)
    values = summary.filled_counts.values.take(pa.array(distinct, mask=distinct < 0)).fill_null("")
    # The shapes exclude one another, so each is tried only on the values that are left.
    masks, remaining = {}, np.flatnonzero(distinct >= 0)
    for shape in VALUE_SHAPES:
        is_match = _match_shape(values.take(remaining), shape)
        if is_match.any():
            masks[shape] = np.bincount(remaining[is_match], minlength=len(values)) > 0
            remaining = remaining[~is_match]
    if len(masks) < 2:
        return None
    is_valid = (distinct >= 0) & ~is_placeholder(values)
    masks = {shape: (mask & is_valid)[inverse] for shape, mask in masks.items()}
    masks = {shape: mask for shape, mask in masks.items() if mask.any()}
    shape = max(masks, key=lambda shape: masks[shape].sum(), default="")
    is_dominant = shape and masks[shape].sum() >= MIN_DOMINANT_FRACTION * is_valid[inverse].sum()
    return _SampledColumn(index, shape, masks) if is_dominant else None


def _match_shape(values: pa.Array, shape: str) -> np.ndarray:
    return pc.match_substring_regex(values, VALUE_SHAPES[shape]).to_numpy(zero_copy_only=False)


def _describe_swap(table: ProfiledTable, first: _SampledColumn, second: _SampledColumn) -> Swap:
    columns = [table.columns[sample.attribute_index] for sample in (first, second)]
    names = [column.summary.field.name for column in columns]
    masks, conditions = [], []
    for column, name, shape in zip(columns, names, (second.shape, first.shape), strict=True):
        values = pc.utf8_trim(column.summary.raw_counts.values, " ")
        masks.append(column.to_row_mask(_match_shape(values, shape)))
        text = f"TRIM({quote_column(name)}, LEFT, RIGHT)"
        conditions.append(f"REGEXFIND({quote_rule_literal(VALUE_SHAPES[shape])}, {text})")
    rows = np.flatnonzero(masks[0] & masks[1])
    examples = [c.summary.raw_counts.values[c.codes[rows[0]]].as_py() for c in columns]
    message = (
        f"{names[0]} and {names[1]} are swapped in {format_count(len(rows), 'row')}, as in "
        f"{format_value(examples[0])} and {format_value(examples[1])}."
    )
    rule = f"NOT ({' AND '.join(conditions)})"
    fix = f"Swap({', '.join(map(quote_column, names))})"
    return Swap(first.attribute_index, rows, examples[0], message, rule, fix)
