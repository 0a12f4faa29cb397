"""Parsing of amounts, durations and sizes into numbers in a base unit."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.numbers import parse_numbers
from workbench.standardize.text import fold_text, replace_matches
from workbench.standardize.text_conversion import TEXT_TYPE

# Factors to seconds, meters, kilograms, liters and megabytes. Any other unit has the factor 1.
_UNIT_FACTORS = {
    spelling: factor
    for spellings, factor in {
        "ms msec mm g gram grams ml kb": 1e-3,
        "cm cl": 1e-2,
        "mg": 1e-6,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "km gb k": 1e3,
        "tb": 1e6,
        "in inch inches": 0.0254,
        "ft feet": 0.3048,
        "mi mile miles": 1609.344,
        "oz": 0.028349523125,
        "lb lbs": 0.45359237,
    }.items()
    for spelling in spellings.split()
}
_UNIT_REWRITES = (
    (r"^(\d+):(\d\d):(\d\d(?:\.\d+)?)$", r"\1h\2min\3s"),
    (r"^(\d+):(\d\d(?:\.\d+)?)$", r"\1min\2s"),
    (r"(\d) ?m( ?[\d.]+ ?s)", r"\1min\2"),
    (r"(h ?\d+) ?m?$", r"\1min"),
)
_MAX_TERM_COUNT = 3  # As in `1h 2min 3s`.
_TERM = r"(?:(?P<number{0}>[-+−]?[.,]?\d(?:[\d.,' ]*\d)?) ?(?P<unit{0}>\pL+[23]?\b|\pL+|$)\.? ?)?"
_TERMS_PATTERN = (
    r"^(?:\pL{0,3}\p{Sc}|\pL{2,3}\.?)? ?" + "".join(map(_TERM.format, range(_MAX_TERM_COUNT))) + "$"
)


def _parse_with_either_mark(values: pa.Array, decimal: str) -> np.ndarray:
    """Parse `values` with the mark `decimal`, or with the other mark where that fails."""
    numbers = parse_numbers(values, decimal=decimal).numbers
    is_invalid = np.isnan(numbers)
    other_decimal = "," if decimal == "." else "."
    numbers[is_invalid] = parse_numbers(values.filter(is_invalid), decimal=other_decimal).numbers
    return numbers


def parse_measures(values: pa.Array, decimal: str = ".") -> np.ndarray:
    """Return the number in each of `values`, such as `$1,200`, `3:45` or `2 lb 3 oz`, else NaN.

    `decimal` is the decimal mark of ambiguous values such as `1,200`.
    """
    numbers = _parse_with_either_mark(values, decimal)
    has_units = np.isnan(numbers)
    texts = fold_text(values.filter(has_units))
    for pattern, replacement in _UNIT_REWRITES:
        texts = replace_matches(texts, pattern, replacement)
    groups = [group.fill_null("") for group in pc.extract_regex(texts, _TERMS_PATTERN).flatten()]
    units, factors = (
        pa.array(list(_UNIT_FACTORS), TEXT_TYPE),
        np.array([*_UNIT_FACTORS.values(), 1]),
    )
    terms = [
        _parse_with_either_mark(number, decimal)
        * factors[pc.index_in(unit, units).fill_null(-1).to_numpy()]
        for number, unit in zip(groups[::2], groups[1::2], strict=True)
    ]
    numbers[has_units] = terms[0] + np.nansum(terms[1:], axis=0)
    return numbers
