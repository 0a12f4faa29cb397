"""Lossless detection of numeric text columns."""

from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.numbers import ANY_NUMBER_PATTERN, PLAIN_NUMBER_PATTERN, parse_numbers
from workbench.standardize.text_conversion import TEXT_TYPE

INTEGER_PATTERN = r"^[-+]?\d+$"
_INFINITY_PATTERN = r"^-?(?:[iI]nf|Infinity)$"
PRECHECK_VALUE_COUNT = 32  # Most non-numeric columns are rejected on this many leading values.
SAFE_DIGITS = 15  # Any number of this many decimal digits round-trips through float64.

_INTEGER_RANGES = {
    **{f"UInt{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
    **{f"Int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
}


class NumericValues(NamedTuple):
    """The numeric values of distinct, trimmed strings."""

    numbers: np.ndarray  # float64
    # "loose" numbers (`inf` as text, or a localized format) have statistics but no numeric dtype.
    kind: Literal["integer", "real", "loose"]


def infer_numeric_values(values: pa.Array, decimal: str | None = None) -> NumericValues | None:
    """Return `values` as numbers if all parse losslessly and unambiguously, otherwise None."""
    if not len(values) or not all_match_pattern(
        values[:PRECHECK_VALUE_COUNT], r"^[^a-z]*\d|[iI]nf"
    ):
        return None
    is_digits = pc.ascii_is_decimal(values).to_numpy(zero_copy_only=False)
    if has_leading_zero(values, is_digits).any():
        return None
    non_digit_values = values.filter(~is_digits)
    plain_pattern = INTEGER_PATTERN if decimal == "," else PLAIN_NUMBER_PATTERN
    if not all_match_pattern(non_digit_values, f"{plain_pattern}|{_INFINITY_PATTERN}"):
        return _parse_localized(values, decimal)
    numbers = values.cast(pa.float64()).to_numpy()
    if not np.isfinite(numbers).all():
        finite_values = values.filter(
            pc.invert(pc.match_substring_regex(values, _INFINITY_PATTERN))
        )
        return (
            NumericValues(numbers, "loose")
            if len(finite_values) < len(values) and infer_numeric_values(finite_values)
            else None
        )
    if all_match_pattern(non_digit_values, INTEGER_PATTERN):
        return NumericValues(numbers, "integer") if find_integer_dtype(values, numbers) else None
    return NumericValues(numbers, "real") if not find_inexact_float(values, numbers) else None


def _parse_localized(values: pa.Array, decimal: str | None) -> NumericValues | None:
    if not all_match_pattern(values, ANY_NUMBER_PATTERN):
        return None
    # Digits with only spaces and brackets may be a phone number, so require another symbol.
    if not pc.any(pc.match_substring_regex(values, r"[.,'’%$€£¥₹−]")).as_py():
        return None
    parsed = parse_numbers(values, decimal=decimal)
    if parsed.is_ambiguous or not np.isfinite(parsed.numbers).all():
        return None
    return NumericValues(parsed.numbers, "loose")


def all_match_pattern(values: pa.Array, pattern: str) -> bool:
    """Return whether each of `values` contains a match of `pattern`."""
    return all(
        not len(chunk) or pc.all(pc.match_substring_regex(chunk, pattern)).as_py()
        for chunk in (values[:PRECHECK_VALUE_COUNT], values[PRECHECK_VALUE_COUNT:])
    )


def has_leading_zero(values: pa.Array, is_digits: np.ndarray) -> np.ndarray:
    """Return a mask of the `is_digits` `values` with a leading zero. No value may be empty."""
    data, offsets = to_string_buffer(values)
    return is_digits & (data[offsets[:-1]] == ord("0")) & (np.diff(offsets) > 1)


def find_integer_dtype(values: pa.Array, numbers: np.ndarray) -> str | None:
    """Return the smallest nullable dtype that holds the integer `values`, or None."""
    # Floats round large integers, so the extreme values are parsed exactly.
    extremes = values.filter((numbers == numbers.min()) | (numbers == numbers.max()))
    exact_extremes = [Decimal(text) for text in extremes.tolist()]
    low, high = min(exact_extremes), max(exact_extremes)
    return next(
        (
            name
            for name, (minimum, maximum) in _INTEGER_RANGES.items()
            if minimum <= low and high <= maximum
        ),
        None,
    )


def find_inexact_float(values: pa.Array, numbers: np.ndarray) -> str | None:
    """Return the first of `values` that does not round-trip through float64, or None."""
    magnitudes = np.abs(numbers)
    needs_check = (pc.binary_length(values).to_numpy() > SAFE_DIGITS) | (magnitudes < 1e-300)
    needs_check |= magnitudes > 1e300
    texts, floats = values.filter(needs_check), numbers[needs_check]
    is_reformatted = pc.not_equal(texts, pa.array(floats).cast(TEXT_TYPE)).to_numpy(
        zero_copy_only=False
    )
    pairs = zip(texts.filter(is_reformatted).tolist(), floats[is_reformatted].tolist(), strict=True)
    return next((text for text, number in pairs if Decimal(text) != Decimal(repr(number))), None)
