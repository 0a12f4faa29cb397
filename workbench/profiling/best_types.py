"""Inference of the smallest lossless type of an attribute, as a pandas dtype and an ECL type."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.attributes import AttributeSchema, get_type_family
from workbench.profiling.numeric_values import NumericValues, all_match_pattern, find_integer_dtype
from workbench.profiling.value_counts import ValueCounts

_MAX_INTEGER_LENGTHS = [2, 4, 6, 8, 10, 13, 15]  # In characters, for 1 to 7 bytes.


class LengthStatistics(NamedTuple):
    """The lengths of the filled values. The mean is rounded down."""

    min_length: int = 0
    max_length: int = 0
    mean_length: int = 0


class BestType(NamedTuple):
    """An attribute's type in ECL and in pandas."""

    ecl: str
    dtype: str


def infer_best_type(
    field: AttributeSchema,
    value_counts: ValueCounts,
    numeric_values: NumericValues | None,
    lengths: LengthStatistics,
) -> BestType:
    """Return the smallest lossless type for trimmed `value_counts`, which must include zeros."""
    if field.type_family == "text":
        return _infer_text_type(field, value_counts, numeric_values, lengths)
    ecl = to_ecl_type(field.type)
    if field.type_family in ("bytes", "date") and lengths.max_length:
        ecl += str(lengths.max_length)
    if not lengths.max_length or numeric_values is None or pa.types.is_decimal(field.type):
        return BestType(ecl, field.source_dtype)
    numbers = numeric_values.numbers
    is_integral = np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all()
    if integer_dtype := is_integral and find_integer_dtype(value_counts.values, numbers):
        return BestType(ecl, integer_dtype)
    if pa.types.is_integer(field.type):
        return BestType(ecl, field.source_dtype)
    return BestType(ecl, "Float32" if field.type == pa.float32() else "Float64")


def _infer_text_type(
    field: AttributeSchema,
    value_counts: ValueCounts,
    numeric_values: NumericValues | None,
    lengths: LengthStatistics,
) -> BestType:
    min_length, max_length, _ = lengths
    if not max_length:
        return BestType("string", field.source_dtype)
    if numeric_values and numeric_values.kind == "integer":
        dtype = str(find_integer_dtype(value_counts.values, numeric_values.numbers))
        byte_count = bisect_left(_MAX_INTEGER_LENGTHS, max_length) + 1
        return BestType(f"{'unsigned' if dtype[0] == 'U' else 'integer'}{byte_count}", dtype)
    if numeric_values and numeric_values.kind == "real":
        fits_float32 = max_length < 8 and all_match_pattern(value_counts.values, "^[^eE]*$")
        return BestType("real4" if fits_float32 else "real8", "Float64")
    fill_count = value_counts.counts.sum()
    dtype = (
        "category" if fill_count >= 100 and 2 * len(value_counts.values) <= fill_count else "string"
    )
    if not pc.all(pc.string_is_ascii(value_counts.values)).as_py():
        return BestType("utf8", dtype)
    return BestType("string" if max_length >= 1000 * min_length else f"string{max_length}", dtype)


def to_ecl_type(arrow_type: pa.DataType) -> str:
    """Return the ECL name of `arrow_type`, without a length."""
    if pa.types.is_integer(arrow_type):
        prefix = "integer" if pa.types.is_signed_integer(arrow_type) else "unsigned"
        return f"{prefix}{arrow_type.byte_width}"
    if pa.types.is_floating(arrow_type):
        return f"real{max(arrow_type.byte_width, 4)}"
    if pa.types.is_decimal(arrow_type):
        return f"decimal{arrow_type.precision}_{arrow_type.scale}"
    if pa.types.is_large_list(arrow_type):
        return f"set of {to_ecl_type(arrow_type.value_type)}"
    return {"boolean": "boolean", "bytes": "data"}.get(get_type_family(arrow_type), "string")
