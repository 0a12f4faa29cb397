"""Lossless assignment of values to a column of a given dtype."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.values import get_value_kind, to_real, to_timestamp
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE, to_text, to_text_array

_MAX_NUMBER_LENGTH = 100


class ConversionResult(NamedTuple):
    """Values in a column's type. Where `is_lossy`, the value cannot be stored."""

    values: pa.Array
    is_lossy: np.ndarray


def convert_losslessly(
    values: pa.Array, column: pd.Series, data_type: pa.DataType
) -> ConversionResult:
    """Convert to `data_type`, the Arrow type of `column`. Null clears a nullable cell."""
    converted = _cast_values(values, TEXT_TYPE if is_text_type(data_type) else data_type)
    is_lossy = converted.is_null().to_numpy(False)
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub"):
        is_lossy &= values.is_valid().to_numpy(False)
    if isinstance(column.dtype, (pd.PeriodDtype, pd.IntervalDtype)):  # Rules see their text.
        is_lossy[:] = True
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        is_listed = pd.Index(to_object_array(converted), object).isin(column.dtype.categories)
        is_lossy |= ~is_listed & converted.is_valid().to_numpy(False)
    return ConversionResult(converted, is_lossy)


def is_text_type(data_type: pa.DataType) -> bool:
    return data_type in (TEXT_TYPE, pa.string(), pa.string_view(), pa.null())


def assign_values(column: pd.Series, rows: np.ndarray, values: pa.Array) -> pd.Series:
    """Return a copy of the column with converted values at the given positions."""
    cells = column.array.copy()
    if values.null_count == len(values) and not isinstance(column.dtype, pd.SparseDtype):
        cells[rows] = None
        return pd.Series(cells, column.index, column.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        new_categories = pd.Index(values.drop_null().unique().to_pylist())
        cells = cells.add_categories(new_categories.difference(cells.categories))
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        cells[rows] = to_object_array(values)
    elif isinstance(column.dtype, (np.dtype, pd.SparseDtype)):
        cells = column.to_numpy(copy=True)
        cells[rows] = values.to_numpy(False)
    else:
        cells[rows] = column.dtype.__from_arrow__(pa.chunked_array([values]))
    return pd.Series(cells, column.index, column.dtype if column.dtype != "category" else None)


def to_object_array(values: pa.Array) -> np.ndarray:
    """Return python values, with None for null."""
    if values.type == TEXT_TYPE:
        return values.to_numpy(False)
    return np.fromiter(values.to_pylist(), object, len(values))


def _cast_values(values: pa.Array, data_type: pa.DataType) -> pa.Array:
    """Cast the values, with null wherever the cast would be lossy."""
    if values.type == data_type or values.null_count == len(values):
        return values if values.type == data_type else pa.nulls(len(values), data_type)
    if data_type == TEXT_TYPE:
        return to_text_array(values)
    is_primitive = values.type in (pa.int64(), pa.float64(), pa.bool_())
    if is_primitive and (pa.types.is_integer(data_type) or data_type == pa.float64()):
        with suppress(pa.ArrowInvalid):  # Arrow raises if any value would change.
            return values.cast(data_type)
    if getattr(values.type, "tz", None) and getattr(data_type, "tz", None):
        return _cast_if_lossless(values, data_type)
    if get_value_kind(pa.scalar(None, data_type)) == "date":
        return _cast_to_dates(values, data_type)
    encoded = dictionary_encode(values)
    texts = pc.utf8_trim_whitespace(encoded.values)
    pairs = zip(texts.to_pylist(), to_real(texts).is_valid().to_pylist(), strict=True)
    distinct = pa.array(
        [_parse_exact_value(text, is_number, data_type) for text, is_number in pairs], data_type
    )
    return distinct.take(pa.array(encoded.codes, mask=encoded.codes < 0))


def _cast_if_lossless(values: pa.Array, data_type: pa.DataType) -> pa.Array:
    cast = values.cast(data_type, safe=False)
    return pc.if_else(pc.equal(cast.cast(values.type, safe=False), values), cast, None)


def _cast_to_dates(values: pa.Array, data_type: pa.DataType) -> pa.Array:
    timestamps = to_timestamp(values if get_value_kind(values) == "date" else to_text_array(values))
    if zone := getattr(data_type, "tz", None):
        local = timestamps.to_pandas().dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        timestamps = pa.array(local)
    return _cast_if_lossless(timestamps, data_type)


def _parse_exact_value(text: str, is_number: bool, data_type: pa.DataType) -> Any:
    """Return `text` as a boolean or number if `data_type` represents it exactly, else None."""
    boolean_digit = {"true": "1", "false": "0"}.get(text.lower())
    if (
        not (boolean_digit or is_number)
        or re.fullmatch(r"0\d+", text)
        or len(text) > _MAX_NUMBER_LENGTH
    ):
        return None
    with suppress(pa.ArrowInvalid, ArithmeticError):
        number = Decimal(boolean_digit or text)
        if data_type == pa.bool_():
            return bool(number) if number in (0, 1) else None
        if pa.types.is_floating(data_type):
            with np.errstate(over="ignore"):
                stored = data_type.to_pandas_dtype()(number)
            return float(stored) if Decimal(str(to_text(stored))) == number else None
        if pa.types.is_decimal(data_type):
            return pa.scalar(number.normalize(), data_type).as_py()
        return pa.scalar(int(number), data_type).as_py() if number == int(number) else None
    return None
