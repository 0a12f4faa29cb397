"""The summaries of an in-memory table, with a mapping from values to rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.profiling.attributes import Attribute, collect_attributes
from workbench.profiling.correlation import (
    center_values,
    compute_correlation_matrix,
    rank_correlations,
)
from workbench.profiling.nesting import build_column_trees
from workbench.profiling.options import ProfileOptions
from workbench.profiling.summary import AttributeSummary, summarize_attribute
from workbench.profiling.value_counts import compute_value_counts
from workbench.utils.progress import map_parallel, report_progress

MIN_PARALLEL_ROWS = 20_000  # Below this, Python overhead dominates and threads do not help.


class ProfiledAttribute(NamedTuple):
    """An attribute, its summary, and the raw value in each of its rows."""

    attribute: Attribute
    summary: AttributeSummary
    codes: np.ndarray  # Indices into `summary.raw_counts`; -1 for null.

    def to_row_mask(self, raw_value_mask: np.ndarray, nulls: bool = False) -> np.ndarray:
        """Convert `raw_value_mask` to a mask over the attribute's rows. Null rows get `nulls`."""
        return np.append(raw_value_mask, nulls)[self.codes]

    def find_rows(self, raw_value_mask: np.ndarray, nulls: bool = False) -> np.ndarray:
        """Return the indices of the table rows whose value is in `raw_value_mask`."""
        return self.attribute.to_table_rows(np.flatnonzero(self.to_row_mask(raw_value_mask, nulls)))


@dataclass(frozen=True, eq=False)
class ProfiledTable:
    """A table and its profiled attributes."""

    table: pd.DataFrame
    columns: list[ProfiledAttribute]

    def compute_correlations(self) -> list[list[dict[str, Any]]]:
        """Return each attribute's correlations within its table or child table."""
        groups: dict[str, dict[int, tuple[np.ndarray, np.ndarray]]] = {}
        for index, (_, summary, codes) in enumerate(self.columns):
            if (quantities := summary.quantities) is not None:
                group = groups.setdefault(summary.field.child_table, {})
                group[index] = center_values(quantities, summary.numeric_statistics), codes
        correlations: dict[int, list[dict[str, Any]]] = {}
        for group in groups.values():
            if len(group) > 1:
                names = [self.columns[index].summary.field.name for index in group]
                rankings = rank_correlations(
                    names, compute_correlation_matrix(list(group.values()))
                )
                correlations.update(zip(group, rankings, strict=True))
        return [correlations.get(index, []) for index in range(len(self.columns))]


def profile_table(table: pd.DataFrame, fields: Any, options: ProfileOptions) -> ProfiledTable:
    """Summarize the attributes of `table` that `fields` selects."""
    return ProfiledTable(
        table, profile_attributes(collect_attributes(build_column_trees(table), fields), options)
    )


def profile_attributes(
    attributes: list[Attribute], options: ProfileOptions
) -> list[ProfiledAttribute]:
    """Summarize `attributes`, in parallel if one has at least `MIN_PARALLEL_ROWS` rows."""

    def profile_attribute(attribute: Attribute) -> ProfiledAttribute:
        raw_counts, codes = compute_value_counts(attribute.node)
        return ProfiledAttribute(
            attribute, summarize_attribute(attribute.field, raw_counts, options), codes
        )

    if any(len(attribute.node.column) >= MIN_PARALLEL_ROWS for attribute in attributes):
        return map_parallel("Profiling", profile_attribute, attributes)
    columns: list[ProfiledAttribute] = []
    for attribute in attributes:
        report_progress("Profiling", len(columns), len(attributes))
        columns.append(profile_attribute(attribute))
    return columns
