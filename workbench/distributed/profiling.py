"""The profile of a partitioned table, from the merged value counts of its attributes."""

from dataclasses import replace
from operator import getitem
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.distributed.backend import Partitions, map_partitions
from workbench.distributed.partitioned_table import PartitionedTable
from workbench.profiling.attributes import Attribute, AttributeSchema, collect_attributes
from workbench.profiling.correlation import (
    center_values,
    compute_coefficients,
    compute_pairwise_sums,
    rank_correlations,
)
from workbench.profiling.nesting import build_column_trees
from workbench.profiling.options import ProfileOptions, clamp_argument, compute_sample_indices
from workbench.profiling.summary import AttributeSummary, summarize_attribute
from workbench.profiling.value_counts import ValueCounts, compute_value_counts, merge_value_counts
from workbench.records.values import hash_strings
from workbench.utils.errors import WorkbenchError

MAX_DISTINCT_VALUES = 2_000_000  # An attribute with more is profiled on a sample of rows.
SKETCH_SIZE = 4096  # Hashes per sketch. The relative error of the distinct count is about 2%.
MERGE_FAN_IN = 8


class PartitionedProfile(NamedTuple):
    """The profile of a partitioned table. `distinct_estimates` covers the sampled attributes."""

    summaries: list[AttributeSummary]
    correlations: list[list[dict[str, Any]]]
    distinct_estimates: dict[str, int]


def sample_partitions(table: PartitionedTable, percent: float) -> PartitionedTable:
    """Return the rows that `sample_table` would select from the unpartitioned table."""
    if (percent := clamp_argument("sample_size", percent, 1, 100)) == 100 or not len(table):
        return table
    if len(table) * percent < 100:
        offsets = np.minimum(table.offsets, 1)
        frames = map_partitions(
            pd.DataFrame.head, table.frames, Partitions(np.diff(offsets).tolist())
        )
        return replace(table, frames=frames, offsets=offsets)
    frames = map_partitions(_sample_rows, table.frames, table.first_row_indices, percent)
    return replace(table, frames=frames, offsets=(table.offsets * percent // 100).astype(np.int64))


def _sample_rows(frame: pd.DataFrame, first_row: int, percent: float) -> pd.DataFrame:
    return frame.iloc[compute_sample_indices(first_row, first_row + len(frame), percent)]


def profile_partitions(
    table: PartitionedTable, fields: Any, options: ProfileOptions
) -> PartitionedProfile:
    """Summarize the attributes of `table` that `fields` selects."""
    backend = table.backend
    max_distinct_count = dask.config.get("workbench.profile-values", MAX_DISTINCT_VALUES)
    nonempty_indices = np.flatnonzero(np.diff(table.offsets)).tolist() or [0]
    frames = Partitions(table.frames[index] for index in nonempty_indices)
    first_rows = Partitions(table.offsets[nonempty_indices].tolist())
    partition_sketches = backend.collect_partitions(
        "Profiling",
        map_partitions(_sketch_attributes, frames, fields, len(table) > max_distinct_count),
    )
    schemas = list(partition_sketches[0])
    if any(list(sketches) != schemas for sketches in partition_sketches):
        raise WorkbenchError(
            "The partitions differ in their columns or in the types of their values. Give columns "
            "of Python objects one type with .astype(...), or write the table to Parquet first."
        )
    distinct_counts = {
        field.name: _estimate_distinct_count([sketches[field] for sketches in partition_sketches])
        for field in schemas
    }
    estimates = {
        name: distinct_count
        for name, distinct_count in distinct_counts.items()
        if distinct_count > max_distinct_count
    }
    percent = 100 * max_distinct_count / max(len(table), 1)
    partial_counts = backend.persist_partitions(
        "Profiling", map_partitions(_count_values, frames, first_rows, fields, estimates, percent)
    )
    merged_counts = Partitions(
        _merge_counts(map_partitions(getitem, partial_counts, index))
        for index in range(len(schemas))
    )
    summaries = [
        summarize_attribute(field, value_counts, options)
        for field, value_counts in zip(
            schemas, backend.collect_partitions("Profiling", merged_counts), strict=True
        )
    ]
    if "correlations" not in options.features:
        return PartitionedProfile(summaries, [[]] * len(schemas), estimates)
    return PartitionedProfile(
        summaries, _compute_correlations(table, frames, fields, summaries), estimates
    )


def _collect_frame_attributes(frame: pd.DataFrame, fields: Any) -> list[Attribute]:
    return collect_attributes(build_column_trees(frame), fields)


def _sketch_attributes(
    frame: pd.DataFrame, fields: Any, is_sketched: bool
) -> dict[AttributeSchema, np.ndarray]:
    def compute_sketch(attribute: Attribute) -> np.ndarray:
        hashes = pd.util.hash_array(hash_strings(compute_value_counts(attribute.node)[0].values))
        return np.sort(hashes)[:SKETCH_SIZE].copy()

    empty_sketch = np.empty(0, np.uint64)
    return {
        attribute.field: compute_sketch(attribute) if is_sketched else empty_sketch
        for attribute in _collect_frame_attributes(frame, fields)
    }


def _estimate_distinct_count(sketches: list[np.ndarray]) -> int:
    """Merge k-minimum-values `sketches` and return the estimate of Beyer et al. (2007)."""
    smallest = np.unique(np.concatenate(sketches))[:SKETCH_SIZE]
    return (
        len(smallest)
        if len(smallest) < SKETCH_SIZE
        else int((SKETCH_SIZE - 1) * 2.0**64 / smallest[-1])
    )


def _count_values(
    frame: pd.DataFrame,
    first_row: int,
    fields: Any,
    distinct_estimates: dict[str, int],
    percent: float,
) -> list[ValueCounts]:
    attributes = _collect_frame_attributes(frame, fields)
    sampled_attributes = (
        _collect_frame_attributes(_sample_rows(frame, first_row, percent), fields)
        if distinct_estimates
        else []
    )
    sampled_by_name = {
        attribute.field.name: attribute
        for attribute in sampled_attributes
        if attribute.field.name in distinct_estimates
    }
    return [
        compute_value_counts(sampled_by_name.get(attribute.field.name, attribute).node)[0]
        for attribute in attributes
    ]


def _merge_counts(partial_counts: list) -> Any:
    """Merge `partial_counts` in partition order, because examples are first occurrences."""
    while len(partial_counts) > 1:
        batches = (
            partial_counts[index : index + MERGE_FAN_IN]
            for index in range(0, len(partial_counts), MERGE_FAN_IN)
        )
        partial_counts = [dask.delayed(merge_value_counts)(batch) for batch in batches]
    return partial_counts[0]


def _compute_correlations(
    table: PartitionedTable, frames: Partitions, fields: Any, summaries: list[AttributeSummary]
) -> list[list[dict[str, Any]]]:
    columns_by_child_table: dict[str, dict[int, tuple]] = {}
    for index, summary in enumerate(summaries):
        if (quantities := summary.quantities) is not None:
            numbers = np.append(center_values(quantities, summary.numeric_statistics), np.nan)
            columns_by_child_table.setdefault(summary.field.child_table, {})[index] = (
                summary.raw_counts.values,
                numbers,
            )
    groups = [group for group in columns_by_child_table.values() if len(group) > 1]
    correlations: dict[int, list[dict[str, Any]]] = {}
    if groups:
        partial_sums = map_partitions(
            _compute_sums, frames, fields, table.backend.broadcast_value(groups)
        )
        by_group = zip(*table.backend.collect_partitions("Correlating", partial_sums), strict=True)
        for group, sums in zip(groups, by_group, strict=True):
            names = [summaries[index].field.name for index in group]
            ranked = rank_correlations(names, compute_coefficients(np.sum(sums, axis=0))[0])
            correlations.update(zip(group, ranked, strict=True))
    return [correlations.get(index, []) for index in range(len(summaries))]


def _compute_sums(
    frame: pd.DataFrame, fields: Any, groups: list[dict[int, tuple]]
) -> list[np.ndarray]:
    attributes = _collect_frame_attributes(frame, fields)

    def get_row_values(index: int, known_values: Any, numbers: np.ndarray) -> np.ndarray:
        value_counts, codes = compute_value_counts(attributes[index].node)
        indices = pc.index_in(value_counts.values, known_values).fill_null(-1).to_numpy()
        return np.append(numbers[indices], np.nan)[codes]

    return [
        compute_pairwise_sums(
            np.stack([get_row_values(index, *lookup) for index, lookup in group.items()])
        )
        for group in groups
    ]
