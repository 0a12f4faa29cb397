"""Conversion of the accepted query types to row labels and a text array."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.io.tables import as_table
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array, to_valid_text
from workbench.utils.errors import WorkbenchError, WorkbenchWarning
from workbench.utils.validation import find_column

_ONE_ROW = pd.RangeIndex(1)


def parse_queries(queries: Any, names: list[str]) -> tuple[pd.Index, pa.Array]:
    """Return the query labels, and the text of the columns `names` concatenated ("" if empty)."""
    if isinstance(queries, pd.Series) and _is_record(queries, names):
        label = _ONE_ROW if queries.name is None else pd.Index([queries.name], tupleize_cols=False)
        return label, _encode_record(queries.to_dict(), names)
    if isinstance(queries, str):
        return _ONE_ROW, _encode_record({_get_only_column(names): queries}, names)
    if isinstance(queries, Mapping) and not any(map(pd.api.types.is_list_like, queries.values())):
        return _ONE_ROW, _encode_record(queries, names)
    table = _as_query_table(queries, names)
    nulls = pa.nulls(len(table), TEXT_TYPE)
    labels = _resolve_labels(names, table.columns.tolist(), warn=len(table) > 0)
    columns = [to_text_array(table[labels[name]]) if name in labels else nulls for name in names]
    return table.index, pa.concat_arrays(columns).fill_null("")


def _as_query_table(queries: Any, names: list[str]) -> pd.DataFrame:
    if isinstance(queries, (list, tuple)) and all(isinstance(query, Mapping) for query in queries):
        return pd.DataFrame(list(queries), dtype=object)
    if isinstance(queries, Mapping):
        try:
            return pd.DataFrame(dict(queries))
        except (ValueError, TypeError) as error:
            raise WorkbenchError(
                f"queries: {error}. Pass one value or one list per field."
            ) from None
    if (
        isinstance(queries, (list, tuple, pd.Index, np.ndarray))
        and getattr(queries, "ndim", 1) == 1
    ):
        return pd.DataFrame({_get_only_column(names): pd.Series(queries, dtype=object)})
    if isinstance(queries, pd.Series) and len(names) == 1:
        return queries.to_frame(names[0])
    return as_table(queries)


def _is_record(series: pd.Series, names: list[str]) -> bool:
    """Return whether `series` is a table row rather than a column."""
    is_labelled = series.index.inferred_type in ("string", "mixed", "mixed-integer")
    return is_labelled and bool(_resolve_labels(names, series.index.tolist(), warn=False))


def _get_only_column(names: list[str]) -> str:
    if len(names) > 1:
        raise WorkbenchError(
            f"queries: the index has the fields {names}, so each value needs a field name. "
            f"Pass a mapping such as {{{names[0]!r}: ...}}, or a DataFrame."
        )
    return names[0]


def _encode_record(record: Mapping[Hashable, Any], names: list[str]) -> pa.Array:
    labels = _resolve_labels(names, record, warn=bool(record))
    values = [record[labels[name]] if name in labels else None for name in names]
    return pa.array([to_valid_text(value, "queries") for value in values], TEXT_TYPE)


def _resolve_labels(
    names: list[str], query_labels: Iterable[Hashable], *, warn: bool
) -> dict[str, Hashable]:
    """Map each of `names` to its label in `query_labels`, if it has one."""
    by_text = {str(label): label for label in query_labels}
    inexact_labels = [text for text in by_text if text not in names]
    folded = {text.casefold() for text in inexact_labels}
    labels = {
        name: by_text[
            name if name in by_text else str(find_column(name, inexact_labels, "queries"))
        ]
        for name in names
        if name in by_text or name.casefold() in folded
    }
    if warn and not labels:
        message = f"The queries have none of the fields {names}, so nothing can be found."
        warnings.warn(message, WorkbenchWarning, stacklevel=4)
    return labels
