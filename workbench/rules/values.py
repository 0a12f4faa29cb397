"""The kinds of value that an expression can have, and the casts between them.

A value is an Arrow array with an item for each row, or a scalar if it is the same in all. Null is
"unknown". A value of Arrow's null type has no kind yet, and is accepted wherever any kind is.
"""

import re
from collections.abc import Callable
from functools import wraps

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

type RuleValue = pa.Array | pa.Scalar
Cast = Callable[[RuleValue], RuleValue]

INTEGER, REAL, TIMESTAMP = pa.int64(), pa.float64(), pa.timestamp("us")
UNKNOWN = pa.scalar(None)
MAX_TEXT_BYTES = 2**31

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_INTEGER_PART = r"^\+?(?P<integer>-?0*\d{1,19})(?:\.\d*)?$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"


def get_value_kind(value: RuleValue) -> str:
    """Return `text`, `number`, `boolean`, `date` or `null`. Other types count as text."""
    kind = value.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return {pa.null(): "null", pa.bool_(): "boolean"}.get(kind, "text")


def to_scalar(value: object) -> pa.Scalar:
    return pa.scalar(value, TEXT_TYPE if isinstance(value, str) else None)


def is_scalar(value: RuleValue) -> bool:
    return isinstance(value, pa.Scalar)


def broadcast_value(value: RuleValue, row_count: int) -> pa.Array:
    """Return the value as an array, repeating a scalar."""
    return pa.repeat(value, row_count) if is_scalar(value) else value


def broadcast_arguments(function: Callable[..., pa.Array]) -> Callable[..., RuleValue]:
    """Wrap a function of equal-length arrays so that it also accepts scalars."""

    @wraps(function)
    def apply_rowwise(*values: RuleValue) -> RuleValue:
        lengths = [len(value) for value in values if not is_scalar(value)]
        result = function(
            *(broadcast_value(value, lengths[0] if lengths else 1) for value in values)
        )
        return result if lengths else result[0]

    return apply_rowwise


def null_unless(mask: RuleValue, value: RuleValue) -> RuleValue:
    """Return `value` where `mask` is true, and null elsewhere."""
    return pc.if_else(mask, value, pa.scalar(None, value.type))


def fill_null_text(texts: pa.Array) -> pa.Array:
    """Replace nulls with ''. If they occupy no bytes, only the validity bitmap is dropped."""
    if not texts.null_count:
        return texts
    offsets, nulls = to_string_buffer(texts).offsets, pc.indices_nonzero(texts.is_null()).to_numpy()
    if (offsets[nulls] != offsets[nulls + 1]).any():
        return texts.fill_null("")
    return pa.Array.from_buffers(
        TEXT_TYPE, len(texts), [None, *texts.buffers()[1:]], 0, texts.offset
    )


def check_text_size(size: int) -> None:
    """Raise if the size exceeds the limit. Call it before allocating, to bound memory."""
    if size > MAX_TEXT_BYTES:
        raise WorkbenchError(f"this would make more than {MAX_TEXT_BYTES:,} bytes of text.")


def count_text_bytes(text: RuleValue, row_count: int) -> int:
    """Return the total byte length over all rows."""
    return (
        text.as_buffer().size * row_count
        if is_scalar(text) and text.is_valid
        else _sum_byte_lengths(text)
    )


def _sum_byte_lengths(text: RuleValue) -> int:
    return pc.sum(pc.binary_length(text)).as_py() or 0


to_text = broadcast_arguments(to_text_array)


def to_number(value: RuleValue) -> RuleValue:
    """Cast to a number. Integers stay exact; other numbers and text become 64-bit floats."""
    if value.type == pa.uint64() and (pc.max(value).as_py() or 0) >= 2**63:
        return to_real(value)
    is_integer = pa.types.is_integer(value.type) or get_value_kind(value) in ("boolean", "null")
    return value.cast(INTEGER) if is_integer else to_real(value)


@broadcast_arguments
def to_real(values: pa.Array) -> pa.Array:
    kind = get_value_kind(values)
    if kind == "date":
        raise WorkbenchError("a date is not a number. Compare it with text such as '2024-12-31'.")
    if kind == "text":
        return _parse_reals(values)
    if values.type == pa.float32() or pa.types.is_decimal(values.type):
        values = values.cast(TEXT_TYPE)  # The nearest float to the digits that the user sees.
    return values.cast(REAL, safe=False)


def _parse_reals(texts: pa.Array) -> pa.Array:
    is_digits = pc.ascii_is_decimal(texts).fill_null(True)
    if is_digits.false_count:  # Only texts with non-digits need the regular expression.
        texts, has_non_digits = pc.utf8_trim_whitespace(texts), pc.invert(is_digits)
        is_number = pc.match_substring_regex(texts.filter(has_non_digits), _NUMBER)
        texts = null_unless(pc.replace_with_mask(is_digits, has_non_digits, is_number), texts)
    reals = texts.cast(REAL)
    return null_unless(pc.is_finite(reals), reals)


@broadcast_arguments
def to_integer(values: pa.Array) -> pa.Array:
    """Truncate towards zero. Long IDs keep every digit; values beyond 64 bits become null."""
    number = to_number(values)
    if number.type == INTEGER:
        return number
    truncated = null_unless(pc.less(pc.abs(number), 2.0**63), pc.trunc(number)).cast(
        INTEGER, safe=False
    )
    if pa.types.is_floating(values.type) or is_exact_as_real(number):
        return truncated
    digits = pc.extract_regex(pc.utf8_trim_whitespace(to_text_array(values)), _INTEGER_PART)
    integer_part = pc.struct_field(digits, "integer").cast(pa.decimal128(19))
    return pc.coalesce(
        null_unless(pc.less(pc.abs(integer_part), 2**63 - 1), integer_part).cast(INTEGER), truncated
    )


def is_exact_as_real(number: RuleValue) -> bool:
    """Return whether floats distinguish each of the integers from adjacent ones."""
    return (pc.max(pc.abs(to_real(number))).as_py() or 0) < 2**53


def to_unsigned(value: RuleValue) -> RuleValue:
    return null_unless(pc.greater_equal(to_real(value), 0.0), to_integer(value))


def to_boolean(value: RuleValue) -> RuleValue:
    if get_value_kind(value) == "text":
        return pc.not_equal(pc.utf8_trim_whitespace(value), "")
    return pc.not_equal(to_real(value), 0.0)


@broadcast_arguments
def to_timestamp(values: pa.Array) -> pa.Array:
    """Convert dates, times (in their local time) and ISO text to timestamps."""
    if get_value_kind(values) == "text":
        texts = pc.utf8_trim_whitespace(values)
        iso = null_unless(pc.match_substring_regex(texts, _ISO), texts).to_pandas()
        values = pa.array(pd.to_datetime(iso, format="ISO8601", errors="coerce"))
    elif getattr(values.type, "tz", None):
        values = pc.local_timestamp(values)
    return values.cast(TIMESTAMP, safe=False)


def require_boolean(value: RuleValue, operator_name: str) -> RuleValue:
    """Return the value, or raise if it is not boolean."""
    if (kind := get_value_kind(value)) not in ("boolean", "null"):
        raise WorkbenchError(
            f"{operator_name} needs a boolean (true or false), but this is of the kind {kind}. "
            "Compare it with something."
        )
    return value.cast(pa.bool_())


_CASTS: dict[str, Cast] = {
    "REAL": to_real,
    "DECIMAL": to_real,
    "INTEGER": to_integer,
    "UNSIGNED": to_unsigned,
    "STRING": to_text,
    "UTF8": to_text,
    "BOOLEAN": to_boolean,
}


def find_cast(name: str) -> Cast:
    """Return the cast for the type `name`, ignoring a size such as that of DECIMAL9_2."""
    for type_name, cast in _CASTS.items():
        if re.fullmatch(type_name + r"[\d_]*", name, re.IGNORECASE):
            return cast
    raise WorkbenchError(f"there is no type {name!r}. {format_suggestion(name, _CASTS)}")
