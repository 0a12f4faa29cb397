"""Value frequencies and significant-digit frequencies."""

from html import escape
from typing import Any

import pandas as pd

from workbench.io.tables import as_table
from workbench.profiling.attributes import collect_attributes
from workbench.profiling.benford import BENFORD_CAVEAT, build_benford_table, count_digits
from workbench.profiling.frequencies import tabulate_value_counts
from workbench.profiling.nesting import build_column_trees
from workbench.profiling.options import (
    ProfileOptions,
    clamp_argument,
    parse_name_list,
    sample_table,
)
from workbench.profiling.table_profile import profile_attributes
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column


def cardinality(table: Any, *, fields: Any = None, sample_size: float = 100) -> pd.DataFrame:
    """Count every distinct value of each attribute.

    Values are not trimmed and null is a value, so an attribute's counts sum to its row count.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    fields : The attributes to count, as a list or comma-separated text. By default, all.
    sample_size : The percentage of rows to examine.

    Returns
    -------
    The columns `attribute`, `value` and `rec_count`.
    """
    with show_progress_bar():
        return tabulate_value_counts(
            collect_attributes(
                build_column_trees(sample_table(as_table(table), sample_size)), fields
            )
        )


class BenfordTable(pd.DataFrame):
    """A DataFrame whose reprs include a caveat on Benford's law."""

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n\n{BENFORD_CAVEAT}"

    def _repr_html_(self) -> str:
        return f"{self.to_html(index=False, na_rep='')}<p>{escape(BENFORD_CAVEAT)}</p>"


def benford(
    table: Any, *, fields: Any = None, digit: int = 1, sample_size: float = 100
) -> BenfordTable:
    """Test a significant digit of each numeric column against Benford's law.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    fields : The columns to test. Identifiers are skipped unless named here. In a named text column,
        non-numeric values are skipped.
    digit : The position of the significant digit, counted from 1.
    sample_size : The percentage of rows to examine.

    Returns
    -------
    The expected distribution, followed by one row per column.
    """
    frame, digit = (
        sample_table(as_table(table), sample_size),
        int(clamp_argument("digit", digit, 1)),
    )
    if fields is not None:
        names = [fields] if isinstance(fields, str) and fields in frame else parse_name_list(fields)
        frame = frame[list(dict.fromkeys(find_column(n, frame.columns, "fields") for n in names))]
    roots = build_column_trees(frame)
    if fields is not None and (nested := [root.name for root in roots if root.children]):
        raise WorkbenchError(f"fields: {nested[0]!r} is nested. Name columns of plain numbers.")
    flat_attributes = collect_attributes([root for root in roots if not root.children])
    with show_progress_bar():
        summaries = [
            column.summary
            for column in profile_attributes(flat_attributes, ProfileOptions(frozenset()))
        ]
    digit_counts = [
        (summary.field.name, count_digits(summary.filled_counts, digit))
        for summary in summaries
        if fields is not None or summary.quantities is not None
    ]
    return BenfordTable(build_benford_table(digit_counts, digit, len(frame)))
