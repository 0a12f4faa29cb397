"""Conversion of Arrow tables to DataFrames that preserves nullable integers."""

from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.io.headers import deduplicate_names

_UNNAMED_INDEX = "__index_level_0__"


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Convert to pandas: text as `str`, nullable integers and booleans, nested columns in Arrow."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:  # A RangeIndex has no column.
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == table.num_rows:
                table = table.append_column(str(index["name"]), pa.array(numbers, pa.int64()))
    table = table.rename_columns(deduplicate_names(table.column_names))
    for index, field in enumerate(table.schema):
        if (data_type := _get_supported_type(field.type)) != field.type:
            table = table.set_column(index, field.name, table[index].cast(data_type))
    frame = table.to_pandas(types_mapper=_map_dtype, ignore_metadata=True)
    return frame.set_index(_UNNAMED_INDEX).rename_axis(None) if _UNNAMED_INDEX in frame else frame


def _get_supported_type(data_type: pa.DataType) -> pa.DataType:
    """Replace the types that Arrow's compute functions or pandas lack, without loss."""
    if pa.types.is_dictionary(data_type) and data_type.value_type == pa.string_view():
        return pa.dictionary(pa.int32(), pa.large_string(), data_type.ordered)
    if pa.types.is_decimal(data_type) and data_type.bit_width < 128:
        return pa.decimal128(data_type.precision, data_type.scale)
    return pa.large_string() if data_type == pa.string_view() else data_type


def _map_dtype(data_type: pa.DataType) -> Any:
    if pa.types.is_integer(data_type):
        return pd.api.types.pandas_dtype(str(data_type).replace("u", "U").replace("int", "Int"))
    if pa.types.is_boolean(data_type):
        return pd.BooleanDtype()
    if (
        pa.types.is_nested(data_type)
        or pa.types.is_decimal(data_type)
        or pa.types.is_date(data_type)
    ):
        return pd.ArrowDtype(data_type)
    return pd.ArrowDtype(data_type) if data_type == pa.time64("ns") else None
