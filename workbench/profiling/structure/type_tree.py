"""A table's best types as a tree, and the conversion that applies them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.best_types import BestType, to_ecl_type
from workbench.profiling.nesting import ColumnNode
from workbench.profiling.numeric_values import INTEGER_PATTERN, find_inexact_float, has_leading_zero
from workbench.profiling.summary import AttributeSummary
from workbench.profiling.table_profile import ProfiledAttribute
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.numbers import PLAIN_NUMBER_PATTERN
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.arrays import compute_offsets
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

_NUMERIC_DTYPES = {
    *(f"{prefix}{bits}" for prefix in ("Int", "UInt") for bits in (8, 16, 32, 64)),
    *("Float32", "Float64"),
}
_NO_TYPE = BestType("", "")


@dataclass(frozen=True)
class StructureField:
    """A column or a nested field. It has either types or children."""

    key: Hashable
    name: str
    shape: str  # "value", "record", or "table" for a list of records
    type: pa.DataType
    best_type: BestType = _NO_TYPE
    source_ecl_type: str = ""
    children: tuple[StructureField, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether the best type is a nullable integer or float."""
        return self.best_type.dtype in _NUMERIC_DTYPES


def infer_structure(
    roots: list[ColumnNode], columns: list[ProfiledAttribute]
) -> list[StructureField]:
    """Return a `StructureField` for each of `roots`."""
    summaries = {column.attribute.node: column.summary for column in columns}
    return [_infer_field(root, summaries) for root in roots]


def _infer_field(
    node: ColumnNode, summaries: Mapping[ColumnNode, AttributeSummary]
) -> StructureField:
    if node.is_attribute:
        field, best_type = summaries[node].field, summaries[node].best_type
        arrow_type = field.type
        if best_type.dtype in _NUMERIC_DTYPES:
            arrow_type = pa.from_numpy_dtype(np.dtype(best_type.dtype.lower()))
        elif best_type.dtype == "category":
            arrow_type = pa.dictionary(pa.int32(), arrow_type)
        return StructureField(
            node.key, node.name, "value", arrow_type, best_type, to_ecl_type(field.type)
        )
    children = tuple(_infer_field(child, summaries) for child in node.children)
    if node.shape == "list":
        return StructureField(
            node.key, node.name, "table", pa.large_list(children[0].type), children=children
        )
    arrow_type = pa.struct([(str(child.key), child.type) for child in children])
    return StructureField(node.key, node.name, "record", arrow_type, children=children)


def convert_column(node: ColumnNode, structure_field: StructureField) -> pd.Series:
    """Convert `node` to its best type. Raise `WorkbenchError` if a value would change."""
    if structure_field.children:
        return pd.Series(
            pd.arrays.ArrowExtensionArray(_convert_array(node, structure_field)), node.column.index
        )
    if structure_field.is_numeric:
        dtype = pd.api.types.pandas_dtype(structure_field.best_type.dtype)
        return pd.Series(
            dtype.__from_arrow__(_convert_numbers(node, structure_field)), node.column.index
        )
    if (
        structure_field.best_type.dtype in ("string", "category")
        and str(node.column.dtype) != structure_field.best_type.dtype
    ):
        text = pd.Series(to_text_array(node.column), node.column.index, dtype="string")
        return text.astype(structure_field.best_type.dtype)
    return node.column


def _convert_array(node: ColumnNode, structure_field: StructureField) -> pa.Array:
    is_null = node.column.isna().to_numpy()
    if is_null.all():
        return pa.nulls(len(is_null), structure_field.type)
    if structure_field.shape == "value":
        return (
            _convert_numbers(node, structure_field)
            if structure_field.is_numeric
            else _cast_values(node, structure_field.type)
        )
    if structure_field.shape == "table" and node.shape == "list":
        return _build_list_array(
            node, _convert_array(node.children[0], structure_field.children[0])
        )
    fields = {child.key: child for child in node.children}
    if node.shape != structure_field.shape or not fields.keys() <= {
        child.key for child in structure_field.children
    }:
        raise WorkbenchError(
            f"Column {structure_field.name!r} is not nested as it was in the rows that the "
            "structure was inferred from.",
            code="structure_mismatch",
            column=structure_field.name,
            remedy=Remedy("Infer the structure from all rows of this table", "sampling", 100),
        )
    arrays = [
        _convert_array(fields[child.key], child)
        if child.key in fields
        else pa.nulls(len(is_null), child.type)
        for child in structure_field.children
    ]
    return pa.StructArray.from_arrays(
        arrays, fields=list(structure_field.type), mask=pa.array(is_null)
    )


def _build_list_array(node: ColumnNode, items: pa.Array) -> pa.Array:
    offsets = compute_offsets(np.asarray(node.list_lengths))
    return pa.LargeListArray.from_arrays(offsets, items, mask=pa.array(node.column.isna()))


def _cast_values(node: ColumnNode, arrow_type: pa.DataType) -> pa.Array:
    if node.shape == "list" and pa.types.is_large_list(arrow_type):
        return _build_list_array(node, _cast_values(node.children[0], arrow_type.value_type))
    is_text = arrow_type == TEXT_TYPE or pa.types.is_dictionary(arrow_type)
    try:
        values = to_text_array(node.column) if is_text else pa.array(node.column, from_pandas=True)
        return (values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values).cast(
            arrow_type
        )
    except (pa.ArrowException, OverflowError) as error:
        raise WorkbenchError(f"Column {node.name!r} does not fit {arrow_type}: {error}") from None


def _convert_numbers(node: ColumnNode, structure_field: StructureField) -> pa.Array:
    codes, values = dictionary_encode(node.column).map_values(pc.utf8_trim_whitespace)
    is_number = pc.match_substring_regex(values, f"{PLAIN_NUMBER_PATTERN}|^-?inf$").to_numpy(
        zero_copy_only=False
    )
    is_digits = pc.ascii_is_decimal(values).to_numpy(zero_copy_only=False)
    _reject_lossy_values(
        structure_field,
        values.filter(~is_number | has_leading_zero(values, is_digits))[:1].tolist(),
    )
    parse = _parse_floats if pa.types.is_floating(structure_field.type) else _parse_integers
    return parse(values, structure_field).take(pa.array(codes, mask=codes < 0))


def _parse_floats(values: pa.Array, structure_field: StructureField) -> pa.Array:
    numbers = values.cast(structure_field.type)
    # A float32 is compared through its shortest decimal representation.
    round_tripped = (
        numbers
        if structure_field.type == pa.float64()
        else numbers.cast(TEXT_TYPE).cast(pa.float64())
    )
    lossy_value = find_inexact_float(values, round_tripped.to_numpy())
    is_changed = pc.not_equal(round_tripped, values.cast(pa.float64()))
    _reject_lossy_values(
        structure_field, [lossy_value] if lossy_value else values.filter(is_changed)[:1].tolist()
    )
    return numbers


def _parse_integers(values: pa.Array, structure_field: StructureField) -> pa.Array:
    limits = np.iinfo(structure_field.best_type.dtype.lower())
    numbers = values.cast(pa.float64()).to_numpy()
    is_integer = pc.match_substring_regex(values, INTEGER_PATTERN).to_numpy(zero_copy_only=False)
    is_exact_as_float = (
        is_integer & (numbers >= max(limits.min, -1e15)) & (numbers <= min(limits.max, 1e15))
    )
    exact_numbers = {text: Decimal(text) for text in values.filter(~is_exact_as_float).tolist()}
    _reject_lossy_values(
        structure_field,
        [
            text
            for text, number in exact_numbers.items()
            if not limits.min <= number <= limits.max or number % 1
        ],
    )
    integers = np.where(is_exact_as_float, numbers, 0).astype(limits.dtype)
    integers[~is_exact_as_float] = np.array(
        [int(number) for number in exact_numbers.values()], limits.dtype
    )
    return pa.array(integers)


def _reject_lossy_values(structure_field: StructureField, lossy_values: list[str]) -> None:
    if lossy_values:
        raise WorkbenchError(
            f"Column {structure_field.name!r} holds {lossy_values[0]!r}, which "
            f"{structure_field.best_type.dtype} cannot keep.",
            code="lossy_conversion",
            column=structure_field.name,
            remedy=Remedy(
                "Correct the value, or infer the structure from all rows", "sampling", 100
            ),
        )
