"""A column as a tree: records have fields, lists have items, and values are the leaves."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.utils.errors import WorkbenchError

MAX_DEPTH = 100
MAX_FIELDS = 10_000
_SEQUENCE_TYPES = (list, tuple, np.ndarray)


@dataclass(frozen=True, eq=False)
class ColumnNode:
    """A column, a field of a record, or the concatenated items of a list column."""

    name: str  # The dotted path. The items of a list have the name of the list.
    key: Hashable  # The last component of the path.
    column: pd.Series
    shape: Literal["value", "record", "list"] = "value"
    children: tuple[ColumnNode, ...] = ()  # The fields of a record, or the item node of a list.
    list_lengths: np.ndarray | None = None  # The item count of each list; 0 for a null list.

    @property
    def is_attribute(self) -> bool:
        """Whether the node is profiled as one attribute: a value, or a list without records."""
        return self.shape == "value" or (self.shape == "list" and self.children[0].is_attribute)


def build_column_trees(table: pd.DataFrame) -> list[ColumnNode]:
    """Return the root node of each column of `table`."""
    return [_build_node(str(label), label, column, 0) for label, column in table.items()]


def _build_node(name: str, key: Hashable, column: pd.Series, depth: int) -> ColumnNode:
    if depth > MAX_DEPTH:
        raise WorkbenchError(
            f"Column {name.partition('.')[0]!r} is nested more than {MAX_DEPTH} levels deep. "
            "Flatten it or leave it out."
        )
    if fields := _split_fields(name, column):
        children = [
            _build_node(f"{name}.{field_key}", field_key, field, depth + 1)
            for field_key, field in fields.items()
        ]
        return ColumnNode(name, key, column, "record", tuple(children))
    if flattened := _flatten_items(column):
        items, list_lengths = flattened
        return ColumnNode(
            name, key, column, "list", (_build_node(name, key, items, depth + 1),), list_lengths
        )
    return ColumnNode(name, key, column)


def _split_fields(name: str, column: pd.Series) -> dict[Hashable, pd.Series]:
    if pa.types.is_struct(_get_arrow_type(column)):
        records = column.array.__arrow_array__()
        return dict(zip(records.type.names, map(_to_series, records.flatten()), strict=True))
    if not _all_objects_are(dict, column):
        return {}
    rows = [row if isinstance(row, dict) else {} for row in column]
    keys = dict.fromkeys(key for row in rows for key in row)
    if len(keys) > MAX_FIELDS:
        raise WorkbenchError(
            f"Column {name!r} has {len(keys):,} distinct keys; the limit is {MAX_FIELDS:,}. "
            "Convert it to a list of records with a key and a value."
        )
    return {key: pd.Series([row.get(key) for row in rows], dtype=object) for key in keys}


def _flatten_items(column: pd.Series) -> tuple[pd.Series, np.ndarray] | None:
    arrow_type = _get_arrow_type(column)
    if (
        pa.types.is_nested(arrow_type)
        and not pa.types.is_struct(arrow_type)
        and not pa.types.is_union(arrow_type)
    ):
        lists = column.array.__arrow_array__()
        if pa.types.is_map(arrow_type):
            lists = lists.cast(pa.list_(arrow_type.field(0).type))
        list_lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        return _to_series(pc.list_flatten(lists)), list_lengths
    if not _all_objects_are(_SEQUENCE_TYPES, column):
        return None
    rows = [row if isinstance(row, _SEQUENCE_TYPES) else () for row in column]
    items = pd.Series([item for row in rows for item in row], dtype=object)
    return items, np.fromiter(map(len, rows), np.int64, len(rows))


def _get_arrow_type(column: pd.Series) -> pa.DataType:
    return column.dtype.pyarrow_dtype if isinstance(column.dtype, pd.ArrowDtype) else pa.null()


def _to_series(values: pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


def _all_objects_are(types: type | tuple[type, ...], column: pd.Series) -> bool:
    if column.dtype != object or pd.api.types.infer_dtype(column) != "mixed":
        return False
    return all(isinstance(value, types) for value in column.dropna())
