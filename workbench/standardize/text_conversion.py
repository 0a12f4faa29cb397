"""The text form of any value, and of a column of any dtype."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.utils.errors import WorkbenchError

TEXT_TYPE = pa.large_string()
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))

# Dtypes that Arrow lacks, or represents differently from pandas.
_AS_OBJECTS = (pd.SparseDtype, pd.PeriodDtype, pd.IntervalDtype)


def to_text(value: Any) -> str | None:
    """Return `value` as text: `7.0` is `7`, dates are ISO, lists are comma-separated."""
    if isinstance(value, str):
        return value
    if isinstance(value, (list, tuple, np.ndarray, set, frozenset)):
        items = [to_text(item) or "" for item in value]
        return ", ".join(sorted(items) if isinstance(value, (set, frozenset)) else items)
    if value is None or pd.isna(value):
        return None
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (float, np.floating)):
        return "0" if value == 0 else str(value).removesuffix(".0")
    if isinstance(value, Decimal):
        digits = format(value, "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, (date, time)):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else str(value)


def to_valid_text(value: Any, argument: str) -> str:
    """Return `value` as text, "" if missing. Raise for invalid Unicode, naming `argument`."""
    text = to_text(value) or ""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise WorkbenchError(f"{argument}: {text[:50]!r} is not valid Unicode.") from None
    return text


def to_text_array(column: pd.Series | pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return `column`, of any dtype, as one untrimmed array of large strings."""
    if isinstance(column, pd.Series):
        column = _to_arrow(column)
    if isinstance(column, pa.ChunkedArray):
        if pa.types.is_string(column.type):
            column = column.cast(TEXT_TYPE)
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    data_type = column.type
    if pa.types.is_dictionary(data_type):
        return to_text_array(column.dictionary).take(column.indices)
    if data_type in (TEXT_TYPE, pa.string(), pa.string_view(), pa.null()) or pa.types.is_integer(
        data_type
    ):
        return column.cast(TEXT_TYPE)
    if pa.types.is_nested(data_type):
        return pa.array([to_text(value) for value in column.to_pylist()], TEXT_TYPE)
    if isinstance(data_type, pa.BaseExtensionType):
        return pa.array([to_text(value) for value in column.to_pylist()], TEXT_TYPE)
    if pa.types.is_decimal(data_type) and data_type.bit_width < 128:
        column = column.cast(pa.decimal128(data_type.precision, data_type.scale))
    distinct = pc.dictionary_encode(column)
    if pa.types.is_date(data_type) or pa.types.is_timestamp(data_type):
        return _format_dates(distinct.dictionary).take(distinct.indices)
    is_float = data_type in (pa.float32(), pa.float64())
    format_values = (
        _format_floats
        if is_float
        else _format_times
        if data_type == pa.time64("ns")
        else _format_elementwise
    )
    return format_values(distinct.dictionary).take(distinct.indices)


def _to_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return to_text_array(pd.Series(column.cat.categories)).take(pa.array(codes, mask=codes < 0))
    if isinstance(column.dtype, _AS_OBJECTS) or column.dtype.kind == "c":
        column = column.astype(object)
    is_text = isinstance(column.dtype, pd.StringDtype) or (
        column.dtype == object and pd.api.types.infer_dtype(column) == "string"
    )
    try:
        if column.dtype == object and not is_text:
            return pa.array([to_text(value) for value in column], TEXT_TYPE)
        return pa.array(column, TEXT_TYPE if is_text else None, from_pandas=True)
    except UnicodeEncodeError as error:
        raise WorkbenchError(
            f"Column {column.name!r} holds {error.object[:50]!r}, which is not valid Unicode. Read "
            "its file again in the right encoding."
        ) from None


def _format_elementwise(values: pa.Array) -> pa.Array:
    # Widening 32 bits to 64 would show digits that were never stored.
    items = (
        values.to_numpy() if values.type == pa.float32() else values.to_pandas().to_numpy(object)
    )
    return pa.array([to_text(value) for value in items], TEXT_TYPE)


def _format_floats(values: pa.Array) -> pa.Array:
    magnitudes = np.abs(values.to_numpy())
    # In this range neither Arrow nor Python writes an exponent.
    is_positional = (magnitudes > 1e-4) & (
        magnitudes < (1e10 if values.type == pa.float64() else 1e6)
    )
    return pc.replace_with_mask(
        values.cast(TEXT_TYPE), ~is_positional, _format_elementwise(values.filter(~is_positional))
    )


def _format_times(values: pa.Array) -> pa.Array:
    """Format nanosecond times, which `datetime.time` cannot represent."""
    return pc.replace_substring_regex(values.cast(TEXT_TYPE), r"\.0{9}$|(\.\d{6})000$", r"\1")


def _format_dates(values: pa.Array) -> pa.Array:
    """Format dates or timestamps, including those outside Python's years 1 to 9999.

    DuckDB and PostgreSQL store an infinite date as the largest integer of either sign.
    """
    is_timestamp = pa.types.is_timestamp(values.type)
    integers = values.view(pa.int32() if values.type == pa.date32() else pa.int64()).to_numpy()
    unit = values.type.unit if is_timestamp else "D" if values.type == pa.date32() else "ms"
    instants = integers.astype(f"datetime64[{unit}]")
    limit = np.iinfo(integers.dtype).max
    is_infinite = (integers == limit) | (integers <= -limit)
    # The margin of one day keeps the local time of any zone in range.
    ticks_per_day = np.timedelta64(1, "D").astype(f"timedelta64[{unit}]").astype(np.int64)
    days = integers // ticks_per_day
    is_extreme = is_infinite | (days <= _FIRST_DAY) | (days >= _LAST_DAY)
    format_values = _format_timestamps if is_timestamp else _format_elementwise
    if not is_extreme.any():
        return format_values(values)
    has_zone = is_timestamp and values.type.tz is not None
    texts = np.empty(len(values), object)
    texts[~is_extreme] = format_values(values.filter(~is_extreme)).to_pylist()
    texts[is_infinite] = np.where(integers[is_infinite] > 0, "infinity", "-infinity").tolist()
    for index in np.flatnonzero(is_extreme & ~is_infinite):
        text = re.sub(r"\.0+$", "", str(instants[index]))
        texts[index] = f"{text}+00:00" if has_zone else text.removesuffix("T00:00:00")
    return pa.array(texts, TEXT_TYPE)


def _format_timestamps(values: pa.Array) -> pa.Array:
    micros = values.cast(pa.timestamp("us"), safe=False)
    if values.type.tz not in (None, "UTC") or not micros.cast(values.type).equals(values):
        return _format_elementwise(values)
    texts = pc.replace_substring(micros.cast(TEXT_TYPE), " ", "T")
    texts = pc.replace_substring(texts, ".000000", "")
    if values.type.tz:
        return pc.binary_join_element_wise(
            texts, pa.scalar("00:00", TEXT_TYPE), pa.scalar("+", TEXT_TYPE)
        )
    return pc.if_else(
        pc.ends_with(texts, "T00:00:00"), pc.binary_replace_slice(texts, 10, 19, ""), texts
    )
