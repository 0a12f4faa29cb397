"""The standard text and the comparison features of points, measures and years."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison import record_arrays as r
from workbench.standardize.coordinates import parse_points
from workbench.standardize.measures import parse_measures
from workbench.standardize.text_conversion import TEXT_TYPE

EARTH_RADIUS_METERS = 6_371_009
MAX_DECIMALS = 6  # About 10 cm. Further digits are mostly floating-point noise.
_SIGNIFICAND_SCALE = 2**40  # Removes the rounding errors of unit conversion.


class NumericFeatures(NamedTuple):
    """One item per value. The text of an invalid value is empty."""

    text: pa.Array
    features: list[np.ndarray]


def _format_numbers(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers + 0.0, mask=~np.isfinite(numbers)).cast(TEXT_TYPE)  # -0.0 becomes 0.


def encode_points(values: pa.Array) -> NumericFeatures:
    """Return geocentric x, y and z, and the resolution that the number of decimals implies."""
    degrees = np.array(parse_points(values))
    degrees[1] = np.where(degrees[1] > 180, degrees[1] - 360, degrees[1])
    degrees = degrees.round(MAX_DECIMALS)
    text = pc.binary_join_element_wise(*map(_format_numbers, degrees), pa.scalar(";", TEXT_TYPE))
    degrees = np.nan_to_num(degrees)
    decimal_counts = sum(
        (degrees.round(decimals) != degrees).any(axis=0) for decimals in range(MAX_DECIMALS)
    )
    latitudes, longitudes = np.radians(degrees)
    features = [
        np.cos(latitudes) * np.cos(longitudes),
        np.cos(latitudes) * np.sin(longitudes),
        np.sin(latitudes),
        np.radians(0.1**decimal_counts),
    ]
    radius = EARTH_RADIUS_METERS * r.UNITS_PER_METER
    return NumericFeatures(text.fill_null(""), [np.rint(radius * column) for column in features])


def encode_measures(values: pa.Array, decimal: str) -> NumericFeatures:
    """Return each measure's logarithm in percent, and its sign. Zero counts as missing."""
    significands, exponents = np.frexp(parse_measures(values, decimal))
    numbers = np.ldexp(np.rint(significands * _SIGNIFICAND_SCALE) / _SIGNIFICAND_SCALE, exponents)
    is_valid = np.isfinite(numbers) & (numbers != 0)
    positions = 100 * r.UNITS_PER_GAP * np.log(np.where(is_valid, np.abs(numbers), 1))
    text = _format_numbers(np.where(is_valid, numbers, np.nan)).fill_null("")
    return NumericFeatures(text, [np.rint(positions), numbers < 0])


def encode_years(values: pa.Array) -> NumericFeatures:
    """Return each value's first number of four digits, or else a number that is the whole value."""
    pattern = r"(?:^|\D)(?P<long>[1-9]\d{3})(?:\D|$)|^\s*'?0*(?P<short>[1-9]\d{0,2})(?:\.0)?\s*$"
    groups = pc.extract_regex(values, pattern).flatten()
    text = pc.binary_join_element_wise(*groups, pa.scalar("", TEXT_TYPE)).fill_null("")
    years = pc.ascii_lpad(text, 1, "0").cast(pa.int32()).to_numpy()
    return NumericFeatures(text, [years * r.UNITS_PER_GAP])
