"""Parsing of latitudes and longitudes. Each value is parsed independently of the others."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.numbers import PLAIN_NUMBER_PATTERN
from workbench.standardize.text import replace_matches

MAX_LATITUDE, MAX_LONGITUDE = 90, 360  # Some sources give longitudes from 0 to 360.

_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE_PATTERN = (
    rf"(?i)^\s*(?P<prefix>[-+−NSEW]?)\s*(?P<degrees>{_NUMBER})(?:(?:\s*[°º:]\s*|\s)"
    rf"(?:(?P<minutes>{_NUMBER})(?:(?:\s*['′’:]\s*|\s)"
    rf"""(?:(?P<seconds>{_NUMBER})\s*(?:["″”]|'')?)?)?)?)?\s*(?P<suffix>[NSEW]?)\s*$"""
)
# Each rewrites one notation of a pair as `latitude;longitude`. The first that matches applies.
_PAIR_NOTATIONS = (
    (r"(?i)^(?:srid=\d+;)?point\s*\(\s*(\S+)\s+([^\s)]+)\s*\)$", r"\2;\1"),
    (
        r"^[(\[]\s*([^;]+?)\s*[,;]\s+([^;]+?)\s*[)\]]$|^[(\[]([^,;]+)[,;]([^,;]+)[)\]]$",
        r"\1\3;\2\4",
    ),
    (r"(?i)^(\d[^;]*[NS])[\s,/]+(\d[^;]*[EW])$|^([NS][^;]*?)[\s,/]+([EW][^;]*)$", r"\1\3;\2\4"),
    (r"^([^;]+?)(?:,\s+|\s*[/|]\s*)([^;]+)$", r"\1;\2"),
    (r"^([^\s;]+)\s+([^\s;]+)$", r"\1;\2"),
    (r"^([^,;]*\.[^,;]*),([^,;]+)$|^([^,;]+,\d+),([^,;]+,\d+)$", r"\1\3;\2\4"),
)


def _to_floats(numbers: pa.Array) -> np.ndarray:
    """Convert unsigned `numbers` with either decimal mark. Empty text is 0 and null is NaN."""
    digits = pc.ascii_lpad(pc.replace_substring(numbers, ",", "."), 1, "0")
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def parse_degrees(values: pa.Array) -> np.ndarray:
    """Return signed degrees for `values` such as `-48.85`, `48,85 S` or `48°51'24"N`, else NaN."""
    is_plain = pc.match_substring_regex(values, PLAIN_NUMBER_PATTERN).to_numpy(False)
    degrees = np.empty(len(values))
    degrees[is_plain] = values.filter(is_plain).cast(pa.float64()).to_numpy()
    prefix, *components, suffix = pc.extract_regex(
        values.filter(~is_plain), _ANGLE_PATTERN
    ).flatten()
    magnitudes = sum(_to_floats(part) / 60**index for index, part in enumerate(components))
    is_negative = pc.or_(*(pc.match_substring_regex(s, "(?i)[-−SW]") for s in (prefix, suffix)))
    degrees[~is_plain] = magnitudes * np.where(is_negative.fill_null(False), -1, 1)
    return degrees


def parse_points(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the latitudes and longitudes of `values` that hold both, and NaN for the others.

    The latitude comes first, except in Well-Known Text or if it would be out of range.
    The point (0, 0) is a placeholder.
    """
    values = pc.utf8_trim_whitespace(values)
    for pattern, replacement in _PAIR_NOTATIONS:
        values = replace_matches(values, pattern, replacement)
    parts = pc.extract_regex(values, "^(?P<first>[^;]+);(?P<second>[^;]+)$").flatten()
    first, second = (parse_degrees(part.fill_null("")) for part in parts)
    is_swapped = np.abs(first) > MAX_LATITUDE
    latitudes, longitudes = np.where(is_swapped, [second, first], [first, second])
    is_valid = (np.abs(latitudes) <= MAX_LATITUDE) & (np.abs(longitudes) <= MAX_LONGITUDE)
    is_valid &= (latitudes != 0) | (longitudes != 0)
    return np.where(is_valid, latitudes, np.nan), np.where(is_valid, longitudes, np.nan)
