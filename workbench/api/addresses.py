"""Normalization and parsing of address columns."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_column
from workbench.standardize.addresses.parser import ParsedAddresses, parse_addresses, to_address_text
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar

_ADDRESS_PARTS = ("number", "street", "unit", "city", "state", "postal_code")


@propagate_inputs
def normalize_addresses(column: Any) -> pd.Series:
    """Normalize street lines: `48 North Juniper Street` becomes `48 n juniper st`.

    A trailing US city, state and ZIP code are removed (`split_addresses` returns them). No other
    word is dropped.

    Parameters
    ----------
    column : A Series, list or array of addresses.

    Returns
    -------
    A Series with the index and name of `column`. Blank values are missing.
    """
    column, encoded, addresses = _parse_column(column)
    return pd.Series(_decode_to_rows(addresses.text, encoded), index=column.index, name=column.name)


@propagate_inputs
def split_addresses(column: Any) -> pd.DataFrame:
    """Parse street lines or one-line addresses into standardized parts.

    Parameters
    ----------
    column : A Series, list or array of addresses.

    Returns
    -------
    `number`, `street`, `unit`, `city`, `state` and `postal_code`, missing where absent, on the
    index of `column`. `parsed` is false for blanks and for text with no recognized street, whose
    cleaned words are all in `street`.
    """
    column, encoded, addresses = _parse_column(column)
    parts = {part: _decode_to_rows(getattr(addresses, part), encoded) for part in _ADDRESS_PARTS}
    parts["parsed"] = encoded.broadcast_to_rows(addresses.parsed, False)
    return pd.DataFrame(parts, index=column.index)


def _parse_column(column: Any) -> tuple[pd.Series, EncodedColumn, ParsedAddresses]:
    column = _as_series(column)
    encoded = dictionary_encode(to_address_text(column))
    with show_progress_bar():
        return column, encoded, parse_addresses(encoded.values)


def _as_series(column: Any) -> pd.Series:
    if isinstance(column, pd.Series):
        return column
    if isinstance(column, (pa.Array, pa.ChunkedArray)):
        return column.to_pandas(types_mapper=pd.ArrowDtype)
    if hasattr(column, "__arrow_c_stream__") and not hasattr(column, "columns"):  # Polars
        return as_column(column, "column")
    if (
        getattr(column, "ndim", 1) > 1
        or hasattr(column, "columns")
        or isinstance(column, (set, frozenset, dict))
    ):
        raise WorkbenchError(
            f"Expected one column, not a {type(column).__name__}. "
            "Pass a Series, such as table['address']."
        )
    return pd.Series(list(column) if pd.api.types.is_list_like(column) else [column], dtype=object)


def _decode_to_rows(per_value: pa.Array, encoded: EncodedColumn) -> Any:
    per_value = pc.if_else(pc.equal(per_value, ""), None, per_value)
    return pd.array(EncodedColumn(encoded.codes, per_value).decode_rows(), dtype="str")
