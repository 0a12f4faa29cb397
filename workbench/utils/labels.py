"""Resolution of row labels and column names to positions and values."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

SOURCE_LEVELS = ("source", "source_id")  # The index of a project's or of stacked sources' rows.
MIN_TABLE_ROWS_PER_SLICE = 20_000


def get_source_codes(index: pd.Index) -> tuple[np.ndarray, list[Hashable]]:
    """Return each row's source code, and the source names. A plain table is one source, None."""
    if tuple(index.names) != SOURCE_LEVELS:
        return np.zeros(len(index), np.int32), [None]
    codes, level_codes = pd.factorize(index.codes[0])
    return codes, index.levels[0][level_codes].tolist()


def get_column_or_level(table: pd.DataFrame, name: Hashable, argument: str) -> pd.Series:
    """Return the column `name`, or else that index level, such as a project's `source`."""
    if name not in table.columns and name is not None and name in table.index.names:
        return pd.Series(table.index.get_level_values(name))
    return table[find_column(name, table.columns, argument)]


def find_row_indices(index: pd.Index, labels: Sequence[Any], argument: str) -> np.ndarray:
    """Return the row indices of `labels`, each of which must identify exactly one row."""
    if not len(labels):
        return np.zeros(0, np.int32)
    if not index.is_unique:
        raise WorkbenchError(
            f"{argument}: rows are named by their index labels, but this table repeats some. "
            "Call reset_index(drop=True) on it first."
        )
    row_indices = index.get_indexer(pd.Index(labels, tupleize_cols=False))
    if (row_indices < 0).any():
        raise WorkbenchError(
            f"{argument}: the table has no row labelled {labels[row_indices.argmin()]!r}. Use the "
            "labels of its index."
        )
    return row_indices.astype(np.int32)


def take_table_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Return `table.iloc[rows]`. Arrow copies a whole chunked column to take rows, not to slice."""
    if not 0 < len(rows) * MIN_TABLE_ROWS_PER_SLICE <= len(table):
        return table.iloc[rows]
    return pd.concat([table.iloc[row : row + 1] for row in rows.tolist()])


def get_row_labels(index: pd.Index, rows: np.ndarray) -> pd.Index:
    """Return the flat labels of `rows`, without unpacking all levels of a MultiIndex."""
    labels = index[rows]
    if labels.nlevels == 1:
        return labels
    levels = (labels.get_level_values(level).tolist() for level in range(labels.nlevels))
    return pd.Index(list(zip(*levels, strict=True)), dtype=object, tupleize_cols=False)
