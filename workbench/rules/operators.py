"""Vectorised logic, comparison and arithmetic, with SQL's three-valued null semantics."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.values import (
    INTEGER,
    UNKNOWN,
    RuleValue,
    broadcast_arguments,
    check_text_size,
    count_text_bytes,
    get_value_kind,
    is_exact_as_real,
    is_scalar,
    null_unless,
    require_boolean,
    to_integer,
    to_number,
    to_real,
    to_scalar,
    to_timestamp,
)
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError

ORDERING_OPERATORS = {"<": pc.less, "<=": pc.less_equal, ">": pc.greater, ">=": pc.greater_equal}
_COMPARISONS = {"=": pc.equal, "!=": pc.not_equal, **ORDERING_OPERATORS}
_LOGIC = {"AND": pc.and_kleene, "OR": pc.or_kleene}


def apply_binary_operator(symbol: str, a: RuleValue, b: RuleValue) -> RuleValue:
    """Apply the binary operator `symbol` to `a` and `b`."""
    if symbol in _LOGIC:
        return _LOGIC[symbol](require_boolean(a, symbol), require_boolean(b, symbol))
    if symbol in _COMPARISONS:
        return _compare_values(_COMPARISONS[symbol], a, b)
    kinds = {get_value_kind(a), get_value_kind(b)}
    if "null" in kinds:
        return UNKNOWN
    if symbol == "+" and kinds == {"text"}:
        return _concatenate_text(a, b)
    return _evaluate_arithmetic(symbol, to_number(a), to_number(b))


def coerce_to_common_type(values: Sequence[RuleValue]) -> list[RuleValue]:
    """Cast to a common type: text becomes a number or date if another operand is one."""
    kinds = {get_value_kind(value) for value in values} - {"null"}
    if kinds <= {"boolean"}:
        return [value.cast(pa.bool_()) for value in values]
    if kinds == {"text"}:
        return [_strip_padding(value.cast(TEXT_TYPE)) for value in values]
    if kinds <= {"text", "number"}:
        numbers = [to_number(value) for value in values]
        is_integer = all(number.type == INTEGER for number in numbers)
        return numbers if is_integer else [to_real(number) for number in numbers]
    if kinds <= {"text", "date"}:
        if all(getattr(value.type, "tz", None) for value in values):
            return [value.cast(pa.timestamp("us", "UTC"), safe=False) for value in values]
        return [to_timestamp(value) for value in values]
    raise WorkbenchError(
        f"the kinds {' and '.join(sorted(kinds))} cannot be compared. Cast one side, or put its "
        "value in quotes."
    )


def _strip_padding(text: RuleValue) -> RuleValue:
    if not is_scalar(text):
        data, offsets = to_string_buffer(text)
        if not len(data) or ord(" ") not in data.take(offsets[1:] - 1).tobytes():  # Last bytes.
            return text
    return pc.ascii_rtrim(text, " ")


def _compare_values(
    compare: Callable[[RuleValue, RuleValue], RuleValue], a: RuleValue, b: RuleValue
) -> RuleValue:
    left, right = coerce_to_common_type([a, b])
    result = compare(left, right)
    bounding_operands = [side for side in (left, right) if is_scalar(side)] or [left]
    if not pa.types.is_floating(left.type) or any(map(is_exact_as_real, bounding_operands)):
        return result
    # Long ids that are equal as floats may differ in their last digits.
    exact = null_unless(pc.equal(left, right), compare(to_integer(a), to_integer(b)))
    return pc.coalesce(exact, result)


def evaluate_between(value: RuleValue, low: RuleValue, high: RuleValue) -> RuleValue:
    """Evaluate BETWEEN, with inclusive bounds."""
    if all(get_value_kind(bound) == "number" and is_exact_as_real(bound) for bound in (low, high)):
        value = coerce_to_common_type([value, low])[0]  # Parse text once, not per bound.
    if {get_value_kind(value), get_value_kind(low), get_value_kind(high)} == {"text"}:
        value, low, high = coerce_to_common_type([value, low, high])
        return pc.and_kleene(pc.greater_equal(value, low), pc.less_equal(value, high))
    return pc.and_kleene(
        apply_binary_operator(">=", value, low), apply_binary_operator("<=", value, high)
    )


def evaluate_in(value: RuleValue, items: Sequence[RuleValue]) -> RuleValue:
    """Evaluate `value IN [items]`."""
    if items and all(is_scalar(item) and item.is_valid for item in items):
        left, *options = coerce_to_common_type([value, *items])
        if not pa.types.is_floating(left.type) or all(map(is_exact_as_real, options)):
            value_set = pa.array(options, left.type)
            if pa.types.is_floating(left.type):  # Adding zero turns -0.0 into 0.0.
                left, value_set = pc.add(left, 0.0), pc.add(value_set, 0.0)
            return null_unless(pc.is_valid(left), pc.is_in(left, value_set))
    return reduce(
        pc.or_kleene, (apply_binary_operator("=", value, item) for item in items), to_scalar(False)
    )


def _concatenate_text(a: RuleValue, b: RuleValue) -> RuleValue:
    row_count = max((len(operand) for operand in (a, b) if not is_scalar(operand)), default=1)
    check_text_size(count_text_bytes(a, row_count) + count_text_bytes(b, row_count))
    return pc.binary_join_element_wise(a, b, to_scalar(""))


@broadcast_arguments
def _compute_real_remainder(a: pa.Array, b: pa.Array) -> pa.Array:
    with np.errstate(invalid="ignore"):
        return pa.array(np.fmod(a.to_numpy(False), b.to_numpy(False)))


_INTEGER_OPERATORS = {
    "+": pc.add_checked,
    "-": pc.subtract_checked,
    "*": pc.multiply_checked,
    "DIV": pc.divide_checked,
    "%": lambda a, b: pc.subtract(a, pc.multiply(pc.divide_checked(a, b), b)),
}
_REAL_OPERATORS = {
    "+": pc.add,
    "-": pc.subtract,
    "*": pc.multiply,
    "/": pc.divide,
    "DIV": lambda a, b: pc.trunc(pc.divide(a, b)),
    "%": _compute_real_remainder,
}


def _evaluate_arithmetic(symbol: str, a: RuleValue, b: RuleValue) -> RuleValue:
    if symbol in ("/", "DIV", "%"):
        b = null_unless(pc.not_equal(b, 0), b)
    if a.type == b.type == INTEGER and symbol in _INTEGER_OPERATORS:
        with suppress(pa.ArrowInvalid):  # On int64 overflow, fall back to floats.
            return _INTEGER_OPERATORS[symbol](a, b)
    result = _REAL_OPERATORS[symbol](to_real(a), to_real(b))
    return null_unless(pc.invert(pc.is_nan(result)), result)


def slice_text(text: RuleValue, first: RuleValue, last: RuleValue) -> RuleValue:
    """Return `text[first..last]`, with 1-based inclusive bounds."""
    if is_scalar(first) and is_scalar(last) and first.is_valid and last.is_valid:
        start, stop = (min(max(index, 0), 2**31) for index in (first.as_py() - 1, last.as_py()))
        return pc.utf8_slice_codeunits(text, start, max(start, stop))
    return _slice_text_rowwise(text, first, last)


@broadcast_arguments
def _slice_text_rowwise(*columns: pa.Array) -> pa.Array:
    row_count = zip(*(column.to_pylist() for column in columns), strict=True)
    slices = [
        None if None in row else row[0][max(row[1] - 1, 0) : max(row[2], 0)] for row in row_count
    ]
    return pa.array(slices, TEXT_TYPE)
