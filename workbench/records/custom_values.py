"""The roles and the standardized values of the columns that have a custom comparison."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison import record_arrays as r
from workbench.records.custom_comparison import (
    CUSTOM_PART,
    SECONDS_PER_DAY,
    TOLERANCE_ROLES,
    CustomComparison,
)
from workbench.records.fields import (
    ComparisonField,
    FieldSource,
    StandardizedColumn,
    build_field_sources,
)
from workbench.records.values import StandardizedValues, hash_strings, standardize_values
from workbench.schema.roles import ColumnRoles, RoleAssignment
from workbench.standardize.dates import parse_dates, parse_serial_dates
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.measures import parse_measures
from workbench.standardize.numbers import parse_numbers
from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count

_POINT_ROLES = ("latitude", "longitude", "coordinates")
_TOKENIZED_ROLES = ("person", "organization", "address", "category", "text")
_VALUE_NOUNS = {"number": "number", "percent": "number", "time": "date", "distance": "point"}
_TIME_PATTERN = (
    r"(?i)(?:^|[ T])(?P<hours>\d\d?):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?"
    r"(?P<half>[ap]?)\.?m?\.? ?(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
)


def require_tolerance_roles(
    user_roles: Mapping[Hashable, str | None], comparisons: Mapping[Hashable, CustomComparison]
) -> dict[Hashable, str | None]:
    """Return `user_roles` with every compared column, in the role that its tolerance needs."""
    return dict(user_roles) | {
        name: TOLERANCE_ROLES.get(comparison.measure, user_roles.get(name))
        for name, comparison in comparisons.items()
    }


def build_custom_sources(
    assignment: RoleAssignment, comparisons: Mapping[Hashable, CustomComparison]
) -> tuple[RoleAssignment, list[FieldSource]]:
    """Return `assignment` with each column of `comparisons` in use, and all of its sources."""
    rejected_roles = {entry.column: entry.role for entry in assignment.excluded_columns}
    roles: ColumnRoles = dict(assignment.ranked_roles)
    distances = {name: c for name, c in comparisons.items() if c.measure == "distance"}
    for name in comparisons:
        roles[name] = roles.get(name) or rejected_roles.get(str(name)) or "text"
        if name in distances and roles[name] not in _POINT_ROLES:
            roles[name] = "coordinates"
        elif name not in distances and roles[name] in _POINT_ROLES:
            roles[name] = "text"
    sources = [
        FieldSource(roles[name], (name,), comparison=comparison)
        for name, comparison in comparisons.items()
        if name not in distances
    ]
    others = {
        name: role for name, role in roles.items() if name in distances or name not in comparisons
    }
    for source in build_field_sources(others):
        stated = {distances[name] for name in source.columns if name in distances}
        if len(stated) > 1:
            raise WorkbenchError(
                f"comparisons: {source.name} is one point, and takes one distance."
            )
        if stated and source.role != "coordinates":
            raise WorkbenchError(
                f"comparisons: a distance needs both a latitude and a longitude, but {source.name} "
                "has no partner. Give both columns their roles."
            )
        sources.append(source._replace(comparison=next(iter(stated), None)))
    names = set(map(str, comparisons))
    return RoleAssignment(
        assignment.roles | {name: roles[name] for name in comparisons},
        roles,
        tuple(entry for entry in assignment.excluded_columns if entry.column not in names),
    ), sources


def check_model_comparisons(
    fields: Sequence[ComparisonField],
    labels: Mapping[Hashable, Hashable],
    comparisons: Mapping[Hashable, CustomComparison],
) -> None:
    """Raise unless a model's `fields` use `comparisons`. `labels` maps its columns to a table's."""
    stored = dict.fromkeys(comparisons) | {
        labels[name]: field.source.comparison for field in fields for name in field.source.columns
    }
    for name, comparison in comparisons.items():
        if str(stored[name]) != str(comparison):
            raise WorkbenchError(
                f"comparisons[{name!r}] is {str(comparison)!r}, but the model was trained with "
                "another comparison of that column. Train a new model."
            )


def check_custom_parts(parts: Mapping[FieldSource, Mapping[str, StandardizedColumn]]) -> None:
    """Raise if a tolerance can read no value of its column."""
    for source, columns in parts.items():
        comparison = source.comparison
        if comparison and comparison.is_tolerance and not columns[CUSTOM_PART].count_filled():
            raise WorkbenchError(
                f"The comparison {str(comparison)!r} needs {_VALUE_NOUNS[comparison.measure]}s, "
                f"but the column {source.name!r} holds none.",
                code="unreadable_comparison_column",
                column=source.name,
                remedy=Remedy("Choose another comparison", "comparisons"),
            )


def report_unread_values(
    raw: EncodedColumn, is_unread: np.ndarray, source: FieldSource
) -> list[Diagnostic]:
    """Return a warning about the distinct values of `raw` that a tolerance cannot read."""
    noun = _VALUE_NOUNS.get(source.comparison.measure) if source.comparison else None
    is_unread = is_unread & pc.match_substring_regex(raw.values, r"[\pL\pN]").to_numpy(False)
    if not noun or not is_unread.any():
        return []
    row_count = int(np.count_nonzero(raw.broadcast_to_rows(is_unread, False)))
    message = (
        f"{source.name}: {format_count(row_count, 'row')} without a valid {noun}, such as "
        f"{min(raw.values.filter(is_unread).tolist())!r}, counted as missing."
    )
    return [Diagnostic("unread_values", message, "warning", source.name)]


def standardize_custom_values(raw: pa.Array, source: FieldSource) -> StandardizedValues:
    """Return the distinct `raw` values as `source.comparison` compares them."""
    comparison = source.comparison
    assert comparison is not None
    decimal = "," if source.order == "decimal_comma" else "."
    match comparison.measure:
        case "distance":
            return standardize_values(raw, "coordinates")["coordinates"]
        case "number":
            return _encode_numbers(parse_numbers(raw, decimal=decimal).numbers)
        case "percent":
            return _encode_numbers(parse_measures(raw, decimal))
        case "time":
            uses_time = any(threshold % SECONDS_PER_DAY for threshold in comparison.thresholds)
            return _encode_numbers(_parse_seconds(raw, source.order, uses_time))
    text = pc.utf8_trim_whitespace(raw) if comparison.function else normalize_words(raw)
    features, tokens = np.zeros((len(raw), r.FEATURE_COUNT), np.int32), None
    # Only blocking reads the tokens and the house numbers.
    if comparison.function or source.role in _TOKENIZED_ROLES:
        tokens = standardize_values(raw, "text")["text"].tokens
    if source.role == "address":
        features = standardize_values(raw, "address")["address"].features
    return StandardizedValues(hash_strings(text), text, features, tokens)


def get_numbers(values: StandardizedValues) -> np.ndarray:
    """Return the numbers or the seconds that a tolerance compares."""
    bits = np.ascontiguousarray(
        values.features[:, [r.FEATURE_LOW_BITS, r.FEATURE_HIGH_BITS]], "<i4"
    )
    return bits.view("<f8").ravel()


def _encode_numbers(numbers: np.ndarray) -> StandardizedValues:
    numbers = (numbers + 0.0).astype("<f8")  # -0.0 becomes 0.
    text = pa.array(numbers, mask=~np.isfinite(numbers)).cast(TEXT_TYPE).fill_null("")
    features = np.zeros((len(numbers), r.FEATURE_COUNT), np.int32)
    features[:, [r.FEATURE_LOW_BITS, r.FEATURE_HIGH_BITS]] = numbers.view("<i4").reshape(-1, 2)
    return StandardizedValues(hash_strings(text), text, features)


def _parse_seconds(raw: pa.Array, order: str | None, uses_time: bool) -> np.ndarray:
    """Return the seconds from 1970 to each date or, if `uses_time`, timestamp; NaN if invalid."""
    dates = parse_dates(raw, order=order)
    days = dates.days.copy()
    days[dates.is_serial] = parse_serial_dates(raw.filter(dates.is_serial))
    seconds = np.where(np.isnat(days), np.nan, days.astype(np.int64) * float(SECONDS_PER_DAY))
    if not uses_time:
        return seconds
    matches = pc.extract_regex(raw, _TIME_PATTERN)
    parts = dict(zip(matches.type.names, (p.fill_null("") for p in matches.flatten()), strict=True))

    def read_number(name: str) -> np.ndarray:
        return pc.ascii_lpad(parts[name], 1, "0").cast(pa.float64()).to_numpy()

    half, hours = pc.ascii_lower(parts["half"]).to_numpy(False), read_number("hours")
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "p"))
    zone_minutes = 60 * read_number("zone_hours") + read_number("zone_minutes")
    zone_minutes *= np.where(parts["sign"].to_numpy(False) == "-", -1, 1)
    serials = raw.filter(dates.is_serial)
    seconds[dates.is_serial] += np.rint(parse_numbers(serials).numbers % 1 * SECONDS_PER_DAY)
    minutes = 60 * hours + read_number("minutes") - zone_minutes
    return seconds + 60 * minutes + read_number("seconds")
