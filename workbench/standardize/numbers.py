"""Number parsing. The decimal separator is inferred per column, never per value."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError

_MIN_MAJORITY_RATIO = 4
_MIN_INTEGER_COUNT, _MIN_THOUSANDS_FRACTION = 5, 0.9
_SPACE = " \u00a0\u202f"
_UNIT = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF)"
PLAIN_NUMBER_PATTERN = r"^[-+]?(?:\d+(?:\.\d+)?|\.\d+|(?:\d*\.\d+[eE][-+]?|\d+[eE][-+])\d{1,4})$"
_NEGATIVE = r"^[^0-9]*[-−(]|-$"


def _build_number_pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}'’{_SPACE}]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    digits = rf"(?:(?:\d+|{grouped}{lakhs})(?:[{decimal}]\d+)?|[{decimal}]\d+)"
    before, after = rf"{_UNIT}[{_SPACE}]*", rf"(?:[{_SPACE}]?(?:{_UNIT}|%))?"
    amount = rf"(?:{before})?{digits}{after}"
    return rf"^(?:[-+−]?{amount}|{before}[-−]{digits}|\({amount}\)|{amount}-)$"


_PATTERNS_BY_DECIMAL = {".": _build_number_pattern(".", ","), ",": _build_number_pattern(",", ".")}
ANY_NUMBER_PATTERN = "|".join([PLAIN_NUMBER_PATTERN, *_PATTERNS_BY_DECIMAL.values()])


class ParsedNumbers(NamedTuple):
    """A column read as numbers. Every array has an item for each value."""

    numbers: np.ndarray  # float64; NaN for anything else. 12% is 12.
    decimal: str  # "." or ","
    is_ambiguous: bool  # the column does not determine `decimal`, and some number depends on it
    is_localized: np.ndarray  # a number in a localized format: 1.234,5 or $12 or (40)
    is_decimal_dependent: np.ndarray  # differs with the other decimal separator: 1,200


def parse_numbers(values: pa.Array, *, decimal: str | None = None) -> ParsedNumbers:
    """Parse distinct `values` as numbers, with grouping, currency signs and parentheses.

    Without `decimal`, it is inferred from the values that are valid with only one separator. If
    there are none, or they conflict, `is_ambiguous` is set, and the point is used unless the comma
    has a majority.
    """
    if decimal not in (None, ".", ","):
        raise WorkbenchError(f"decimal={decimal!r} is not known. Use '.' or ','.")
    values = pc.utf8_trim_whitespace(values.cast(TEXT_TYPE)).fill_null("")
    is_plain = _match_pattern(values, PLAIN_NUMBER_PATTERN)
    has_separator = _match_pattern(values, "[.,]")
    fits_point = is_plain | _match_pattern(values, _PATTERNS_BY_DECIMAL["."], ~is_plain)
    fits_comma = (fits_point & ~has_separator) | _match_pattern(
        values, _PATTERNS_BY_DECIMAL[","], has_separator
    )
    is_decimal_dependent, ambiguous = fits_point & fits_comma & has_separator, False
    if decimal is None:
        point_count, comma_count = (
            int((fits_point & ~fits_comma).sum()),
            int((fits_comma & ~fits_point).sum()),
        )
        decimal = "," if comma_count > point_count else "."
        is_decided = min(point_count, comma_count) * _MIN_MAJORITY_RATIO < max(
            point_count, comma_count
        )
        is_decided |= not comma_count and _are_thousands(
            values, is_plain & ~has_separator, is_decimal_dependent
        )
        ambiguous = not is_decided and bool(is_decimal_dependent.any() or comma_count)
    is_valid = fits_point if decimal == "." else fits_comma
    is_plain &= is_valid & (~has_separator if decimal == "," else True)
    is_localized = is_valid & ~is_plain
    numbers = np.full(len(values), np.nan)
    numbers[is_plain] = _to_floats(values.filter(is_plain))
    numbers[is_localized] = _parse_localized(values.filter(is_localized), decimal)
    return ParsedNumbers(numbers, decimal, ambiguous, is_localized, is_decimal_dependent)


def _are_thousands(
    values: pa.Array, is_integer: np.ndarray, is_decimal_dependent: np.ndarray
) -> bool:
    """Return whether values such as `37,540` occur among integers such as `55680`."""
    if (
        is_integer.sum() < _MIN_INTEGER_COUNT
        or _match_pattern(values, r"\.", is_decimal_dependent).any()
    ):
        return False
    magnitudes = np.abs(_to_floats(values.filter(is_integer)))
    return bool(np.mean(magnitudes >= 1000) >= _MIN_THOUSANDS_FRACTION)


def _match_pattern(
    values: pa.Array, pattern: str, selection: np.ndarray | None = None
) -> np.ndarray:
    if selection is None:
        return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)
    matches = selection.copy()
    matches[selection] = _match_pattern(values.filter(selection), pattern)
    return matches


def _to_floats(values: pa.Array) -> np.ndarray:
    return values.cast(pa.float64()).to_numpy()


def _parse_localized(values: pa.Array, decimal: str) -> np.ndarray:
    digits = pc.replace_substring_regex(values, f"[^0-9{decimal}]+", "")
    magnitudes = _to_floats(pc.replace_substring(digits, ",", "."))
    return np.where(_match_pattern(values, _NEGATIVE), -magnitudes, magnitudes)
