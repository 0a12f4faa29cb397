"""Element-wise edit distances between two columns."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_column
from workbench.kernels.text.levenshtein import NO_CUTOFF, compute_edit_distances
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar


@propagate_inputs
def levenshtein(
    a: Any, b: Any, *, cutoff: int | None = None, transpositions: bool = False
) -> pd.Series:
    """Compute the Levenshtein distance between `a[i]` and `b[i]`, without cleaning.

    Parameters
    ----------
    a, b : Series, lists, NumPy or Arrow arrays, paired by position. A single string is compared
        with every value of the other column.
    cutoff : Distances above it are returned as `cutoff + 1`, which is faster on long text.
    transpositions : Whether swapping two adjacent characters counts as one edit.

    Returns
    -------
    The distances on the index of the first Series, with `<NA>` where a value is missing.
    """
    if cutoff is not None and not (isinstance(cutoff, Integral) and cutoff >= 0):
        raise WorkbenchError(f"cutoff={cutoff!r} must be a whole number of edits, 0 or more.")
    left_values, right_values = _to_text_column(a, "a"), _to_text_column(b, "b")
    pair_count = len(right_values) if isinstance(a, str) else len(left_values)
    if len(right_values) != pair_count and not isinstance(b, str):
        raise WorkbenchError(
            f"a has {pair_count:,} values and b has {len(right_values):,}. Pass two equally long "
            "columns, or a column and one string."
        )
    limit = NO_CUTOFF if cutoff is None else min(cutoff, NO_CUTOFF)
    left, right = (
        _build_value_indices(left_values, pair_count),
        _build_value_indices(right_values, pair_count),
    )
    with show_progress_bar():
        distances = compute_edit_distances(
            to_string_buffer(left_values),
            to_string_buffer(right_values),
            left,
            right,
            limit,
            transpositions,
        )
    index = next((column.index for column in (a, b) if isinstance(column, pd.Series)), None)
    result = pd.arrays.IntegerArray(distances, distances < 0)
    return pd.Series(result, index=index, name="distance", copy=False)


def _to_text_column(column: Any, argument: str) -> pa.Array:
    if isinstance(column, (pd.Series, pa.Array, pa.ChunkedArray)):
        return to_text_array(column)
    if hasattr(column, "__arrow_c_stream__") and not hasattr(column, "columns"):  # Polars
        return to_text_array(as_column(column, argument))
    if (
        hasattr(column, "columns")
        or isinstance(column, (set, frozenset, dict))
        or getattr(column, "ndim", 1) > 1
    ):
        raise WorkbenchError(
            f"{argument} is a {type(column).__name__}, not one column. Pass a Series or a list."
        )
    if not isinstance(column, str) and not pd.api.types.is_list_like(column):
        raise WorkbenchError(f"{argument}={column!r} is neither a column nor a string.")
    return to_text_array(pd.Series(column, dtype=getattr(column, "dtype", object)))


def _build_value_indices(values: pa.Array, pair_count: int) -> np.ndarray:
    """Return the index into `values` for each pair, or -1 for a missing value."""
    indices = np.arange(len(values), dtype=np.int32)
    if values.null_count:
        indices[values.is_null().to_numpy(zero_copy_only=False)] = -1
    return np.broadcast_to(indices, pair_count)
