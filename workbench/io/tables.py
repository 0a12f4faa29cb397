"""Conversion of the table arguments of public functions to DataFrames."""

import os
import warnings
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.io.frames import to_frame
from workbench.io.headers import deduplicate_names
from workbench.io.read import read
from workbench.utils.errors import WorkbenchError, WorkbenchWarning


def as_table(table: Any) -> pd.DataFrame:
    """Convert a DataFrame, Series, Arrow table or path to a DataFrame with unique column names.

    No data is copied, and the index is preserved.
    """
    if isinstance(table, (str, os.PathLike)):
        return read(table)
    if isinstance(table, pd.Series):
        return table.to_frame("value" if table.name is None else table.name)
    if isinstance(table, pd.DataFrame):
        return _deduplicate_columns(table)
    if hasattr(table, "collect_schema") and hasattr(table, "collect"):  # A Polars LazyFrame.
        table = table.collect()
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return to_frame(pa.table(table))
    if hasattr(table, "__arrow_c_stream__") or hasattr(table, "__arrow_c_array__"):
        column, name = pa.chunked_array(table), getattr(table, "name", None)
        if pa.types.is_struct(column.type) and name is None:
            return to_frame(pa.Table.from_struct_array(column))
        return to_frame(pa.table([column], [name or "value"]))
    raise WorkbenchError(
        f"Expected a DataFrame, an Arrow table or the path of a file, not a "
        f"{type(table).__name__}. Try pandas.DataFrame(...) on it first."
    )


def as_column(column: Any, argument: str) -> pd.Series:
    """Convert a Series, an array, a list or a table of one column. Errors name `argument`."""
    if isinstance(column, pd.Series):
        return column
    if isinstance(column, pd.DataFrame) or any(
        hasattr(column, name) for name in ("__arrow_c_stream__", "__arrow_c_array__")
    ):
        if (frame := as_table(column)).shape[1] != 1:
            raise WorkbenchError(
                f"{argument} is a table of {frame.shape[1]} columns. Select one, as in table[name]."
            )
        return frame.iloc[:, 0]
    if (
        isinstance(column, dict)
        or not pd.api.types.is_list_like(column)
        or getattr(column, "ndim", 1) > 1
    ):
        raise WorkbenchError(
            f"{argument} is a {type(column).__name__}, not one column. Pass a Series or a list."
        )
    return pd.Series(column) if hasattr(column, "dtype") else pd.Series(list(column), dtype=object)


def _deduplicate_columns(frame: pd.DataFrame) -> pd.DataFrame:
    names = list(frame.columns)
    if isinstance(frame.columns, pd.MultiIndex):
        names = [".".join(str(part) for part in name if part != "") for name in names]
    elif frame.columns.is_unique:
        return frame
    unique_names = deduplicate_names(names)
    if renamed := [new for old, new in zip(names, unique_names, strict=True) if old != new]:
        message = f"Repeated or blank column names were renamed to {renamed}."
        warnings.warn(message, WorkbenchWarning, stacklevel=4)
    return frame.set_axis(unique_names, axis="columns")
