"""Detection of the columns that hold latitudes and longitudes."""

import re
from collections.abc import Hashable, Mapping

import numpy as np

from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.headers import normalize_header
from workbench.standardize.coordinates import (
    MAX_LATITUDE,
    MAX_LONGITUDE,
    parse_degrees,
    parse_points,
)

# An abbreviation may end a compound word, as in `geolat`: the values and the other axis confirm it.
_AXIS_PATTERNS = {
    "latitude": r"latitud|lat(?:d|dd|deg)?\d*\b|\bbreite|широта|緯度|纬度|위도",
    "longitude": r"longitud|(?:lon|lng|long)(?:d|dd|deg)?\d*\b|\blae?nge|долгота|経度|经度|경도",
}
_MAX_DEGREES = {"latitude": MAX_LATITUDE, "longitude": MAX_LONGITUDE}
_POINT_HEADER_PATTERN = r"coord|koord|\bgeo|gps|lat ?(?:itude ?)?l(?:on|ng)|координат"
_CARTESIAN_PATTERNS = {"latitude": r"\by\b|\bycoord", "longitude": r"\bx\b|\bxcoord"}
_UNINFORMATIVE_HEADER_PATTERN = r"(?:[a-z]|col|column|field|var|unnamed)? ?\d*"
_FRACTIONAL_PATTERN = r"\d[.,]\d|\d ?[°º:]|\d \d"
_PRECISE_PATTERN = r"\d[.,]\d{4}|°"
_PRECISE_PAIR_PATTERN = r"\d[.,]\d{3}.*\d[.,]\d{3}|°.*°|^point"
_MIN_VALID_FRACTION, _MIN_DECIMAL_FRACTION = 0.8, 0.5


def _compute_magnitudes(statistics: ColumnStatistics) -> np.ndarray:
    return np.abs(parse_degrees(statistics.values))


def _is_axis(role: str, statistics: ColumnStatistics, decimal_pattern: str) -> bool:
    """Return whether the values are in the range of `role` and match `decimal_pattern`."""
    return (
        statistics.compute_match_fraction(decimal_pattern) >= _MIN_DECIMAL_FRACTION
        and float(np.mean(_compute_magnitudes(statistics) <= _MAX_DEGREES[role]))
        >= _MIN_VALID_FRACTION
    )


def _holds_points(header: str, statistics: ColumnStatistics) -> bool:
    is_named = re.search(_POINT_HEADER_PATTERN, header)
    pattern = _FRACTIONAL_PATTERN if is_named else _PRECISE_PAIR_PATTERN
    return (
        statistics.compute_match_fraction(pattern) >= _MIN_DECIMAL_FRACTION
        and float(np.mean(np.isfinite(parse_points(statistics.values)[0]))) >= _MIN_VALID_FRACTION
    )


def find_coordinate_roles(
    statistics_by_column: Mapping[Hashable, ColumnStatistics],
) -> dict[Hashable, str]:
    """Return the roles `latitude` and `longitude`, which occur in pairs, and `coordinates`."""
    columns = {
        name: statistics
        for name, statistics in statistics_by_column.items()
        if len(statistics.values)
        and statistics.compute_match_fraction(_FRACTIONAL_PATTERN) >= _MIN_DECIMAL_FRACTION
    }
    headers = {name: normalize_header(name) for name in columns}
    roles = {name: "coordinates" for name in columns if _holds_points(headers[name], columns[name])}
    for header_patterns, decimal_pattern in (
        (_AXIS_PATTERNS, _FRACTIONAL_PATTERN),
        (_CARTESIAN_PATTERNS, _PRECISE_PATTERN),
    ):
        axes = {
            name: role
            for role, pattern in header_patterns.items()
            for name in columns
            if re.search(pattern, headers[name]) and _is_axis(role, columns[name], decimal_pattern)
        }
        if set(axes.values()) == header_patterns.keys():
            return roles | axes
    # Without headers, the axis with the smaller values is the latitude. Fractions are not degrees.
    magnitudes = {
        name: np.nanmax(_compute_magnitudes(columns[name]))
        for name in columns
        if re.fullmatch(_UNINFORMATIVE_HEADER_PATTERN, headers[name])
        and _is_axis("longitude", columns[name], _PRECISE_PATTERN)
    }
    if len(magnitudes) == len(_MAX_DEGREES) and max(magnitudes.values()) > 1:
        latitude, longitude = sorted(magnitudes, key=lambda name: (magnitudes[name], str(name)))
        if _is_axis("latitude", columns[latitude], _PRECISE_PATTERN):
            return roles | {latitude: "latitude", longitude: "longitude"}
    return roles
