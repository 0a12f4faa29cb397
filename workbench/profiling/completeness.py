"""Fill rates by source and attribute."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.profiling.statistics import compute_percentage
from workbench.profiling.table_profile import ProfiledTable
from workbench.standardize.encoding import dictionary_encode
from workbench.utils.errors import WorkbenchError

MAX_SOURCES = 1000
BLANK_SOURCE_LABEL = "(blank)"


def compute_completeness(profiled_table: ProfiledTable, source: pd.Series) -> pd.DataFrame:
    """Return fill rates in percent: a row per attribute, a sorted column per `source` value."""
    sources = dictionary_encode(source).map_values(pc.utf8_trim_whitespace)
    if len(sources.values) > MAX_SOURCES:
        raise WorkbenchError(
            f"source: {source.name!r} has {len(sources.values):,} distinct values; the limit "
            f"is {MAX_SOURCES:,}. Name the column that identifies each row's source."
        )
    names, row_source_codes = [BLANK_SOURCE_LABEL, *sources.values.tolist()], sources.codes + 1
    fill_rates = []
    for column in profiled_table.columns:
        parent_rows = column.attribute.parent_rows
        source_codes = row_source_codes if parent_rows is None else row_source_codes[parent_rows]
        fill_counts = np.bincount(
            source_codes[column.to_row_mask(column.summary.filled_indices >= 0)],
            minlength=len(names),
        )
        row_counts = np.bincount(source_codes, minlength=len(names))
        counts = zip(fill_counts.tolist(), row_counts.tolist(), strict=True)
        fill_rates.append(
            [
                compute_percentage(fill_count, row_count) if row_count else np.nan
                for fill_count, row_count in counts
            ]
        )
    attributes = pd.Index(
        [column.summary.field.name for column in profiled_table.columns], name="attribute"
    )
    table = pd.DataFrame(fill_rates, attributes, pd.Index(names, name=source.name), dtype=float)
    order = sorted(range(1, len(names)), key=names.__getitem__)
    return table.iloc[:, order if row_source_codes.all() else [*order, 0]]
