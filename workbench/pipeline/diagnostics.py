"""Diagnostics about the fields and the model of a run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from workbench.comparison.term_frequencies import FrequencyTable
from workbench.kernels.comparison import record_arrays as r
from workbench.records.comparison_types import NON_IDENTIFYING_TYPES
from workbench.records.schema_report import format_schema_note
from workbench.records.table import RecordTable
from workbench.scoring.model import Model
from workbench.standardize.placeholders import find_frequency_outliers
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_count

_RARELY_SHARED_TYPES = ("phone", "email", "identifier", "address", "website")
_MAX_REPORTED_VALUES = 3


def build_diagnostics(
    table: pd.DataFrame, records: RecordTable, model: Model | None
) -> Iterator[Diagnostic]:
    """Yield diagnostics on shared values, unparsed addresses and the reliability of the scores.

    `model` is None if the scorer applies none. Diagnostics about weights are then omitted.
    """
    fields = records.schema.fields
    for index, (field, column) in enumerate(zip(fields, records.columns, strict=True)):
        if field.comparison_type in _RARELY_SHARED_TYPES and model and model.frequencies:
            yield from _report_shared_values(table, records, index, model.frequencies[index].values)
        if field.comparison_type == "address":
            is_unparsed = column.values.features[:, r.FEATURE_HOUSE_NUMBER] == 0
            if unparsed_count := column.count_values() @ is_unparsed:
                yield Diagnostic(
                    "unparsed_addresses",
                    f"{field.name}: {format_count(unparsed_count, 'row')} not parsed into a number "
                    "and a street, and compared as text.",
                    column=field.source.name,
                )
    if len(table) < 2:
        return
    if records.schema.excluded_columns:
        yield Diagnostic("excluded_columns", format_schema_note(records.schema))
    if model and not model.is_trained:
        reason = "is only one field" if len(fields) == 1 else "are too few likely duplicates"
        yield Diagnostic(
            "default_weights",
            f"There {reason} to estimate weights from, so default weights are used.",
        )
    if sum(field.comparison_type not in NON_IDENTIFYING_TYPES for field in fields) < 2:
        yield Diagnostic(
            "few_identifying_fields",
            "At most one column identifies anything, so the scores are rough. Review the pairs "
            "near the threshold.",
            "warning",
        )


def _report_shared_values(
    table: pd.DataFrame, records: RecordTable, field_index: int, frequencies: FrequencyTable
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each value of a field whose frequency is an outlier."""
    field, column = records.schema.fields[field_index], records.columns[field_index]
    counts = frequencies.get_counts(column.values.hashes)
    for code in np.flatnonzero(find_frequency_outliers(counts))[:_MAX_REPORTED_VALUES]:
        row = records.first_rows[np.argmax(column.codes == code)]
        text = " ".join(
            str(table[name].iloc[row]) for name in field.source.columns if name in table
        )
        yield Diagnostic(
            "shared_value",
            f"{field.name}: {text!r} is shared by {counts[code]:,} unrelated rows, so agreeing on "
            "it counts for little.",
            column=field.source.name,
        )
