"""The attributes of a table: its columns, with nested columns flattened."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.profiling.nesting import ColumnNode
from workbench.profiling.options import parse_name_list
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.validation import find_column

# The Arrow type of an object column, by the result of `pd.api.types.infer_dtype`.
_OBJECT_TYPES = {
    "integer": pa.int64(),
    "floating": pa.float64(),
    "mixed-integer-float": pa.float64(),
    "boolean": pa.bool_(),
    "bytes": pa.large_binary(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
}
_TYPE_FAMILY_PREDICATES = {
    "number": [pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal],
    "boolean": [pa.types.is_boolean],
    "bytes": [
        *(pa.types.is_binary, pa.types.is_large_binary),
        *(pa.types.is_fixed_size_binary, pa.types.is_binary_view),
    ],
    "date": [pa.types.is_temporal],
    "list": [pa.types.is_large_list],
}


class AttributeSchema(NamedTuple):
    """The name, type and nesting of an attribute."""

    name: str
    source_dtype: str  # The dtype of the input column.
    type: pa.DataType
    is_nested: bool = False
    child_table: str = ""  # The path of the enclosing list of records, if any.

    @property
    def type_family(self) -> str:
        """One of text, number, boolean, bytes, date and list."""
        return get_type_family(self.type)


@dataclass(frozen=True, eq=False)
class Attribute:
    """An attribute with its values."""

    field: AttributeSchema
    node: ColumnNode
    parent_rows: np.ndarray | None  # In a child table, the top-level row of each value.

    def to_table_rows(self, positions: np.ndarray) -> np.ndarray:
        """Return the table rows that contain the values at `positions`."""
        return positions if self.parent_rows is None else np.unique(self.parent_rows[positions])


def collect_attributes(roots: list[ColumnNode], fields: Any = None) -> list[Attribute]:
    """Return all attributes in table order, or those under the dotted paths in `fields`."""
    rooted_attributes = [
        (root, descendant)
        for root in roots
        for descendant in _iter_attributes(root, root, None, "")
    ]
    if fields is None:
        return [attribute for _, attribute in rooted_attributes]
    attributes_by_path: dict[Any, list[Attribute]] = {}
    for root, attribute in rooted_attributes:
        name = attribute.field.name
        dot_indices = [index for index in range(len(root.name), len(name)) if name[index] == "."]
        for end in [*dot_indices, len(name)]:
            attributes_by_path.setdefault(name[:end], []).append(attribute)
    names = (
        [fields]
        if isinstance(fields, str) and fields in attributes_by_path
        else parse_name_list(fields)
    )
    selected = (
        descendant
        for name in names
        for descendant in attributes_by_path[find_column(str(name), attributes_by_path, "fields")]
    )
    return list(dict.fromkeys(selected))


def _iter_attributes(
    node: ColumnNode, root: ColumnNode, parent_rows: np.ndarray | None, child_table: str
) -> Iterator[Attribute]:
    if node.is_attribute:
        dtype = node.column.dtype
        source_dtype = str(dtype) if node is root else str(dtype).removesuffix("[pyarrow]")
        field = AttributeSchema(
            node.name, source_dtype, infer_arrow_type(node), node is not root, child_table
        )
        yield Attribute(field, node, parent_rows)
        return
    if node.list_lengths is not None:
        rows = np.arange(len(node.list_lengths)) if parent_rows is None else parent_rows
        parent_rows, child_table = np.repeat(rows, node.list_lengths), node.name
    for child in node.children:
        yield from _iter_attributes(child, root, parent_rows, child_table)


@cache
def get_type_family(arrow_type: pa.DataType) -> str:
    """Return the family of `arrow_type`; "text" if it is unknown."""
    families = (
        name
        for name, predicates in _TYPE_FAMILY_PREDICATES.items()
        if any(predicate(arrow_type) for predicate in predicates)
    )
    return next(families, "text")


def infer_arrow_type(node: ColumnNode) -> pa.DataType:
    """Return the Arrow type of the value or list `node`. Mixed objects are text."""
    return (
        pa.large_list(infer_arrow_type(node.children[0]))
        if node.children
        else _infer_value_type(node.column)
    )


def _infer_value_type(column: pd.Series | pd.Index) -> pa.DataType:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _infer_value_type(dtype.categories)
    if isinstance(dtype, pd.ArrowDtype):
        arrow_type = dtype.pyarrow_dtype
        return arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
    if dtype == np.dtype(object):
        return _OBJECT_TYPES.get(pd.api.types.infer_dtype(column), TEXT_TYPE)
    if isinstance(dtype, pd.SparseDtype):
        return pa.from_numpy_dtype(dtype.subtype) if dtype.kind in "iufb" else TEXT_TYPE
    return pa.array(column[:0]).type if dtype.kind in "iufbmM" else TEXT_TYPE
