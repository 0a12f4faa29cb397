"""Detection of dates and addresses that are split over columns with uninformative headers."""

from collections.abc import Hashable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.context import NAME_ROLES, ColumnRoles, InferenceContext, select_columns
from workbench.schema.dependencies import measure_agreement
from workbench.schema.headers import infer_header_roles
from workbench.schema.name_parts import MIN_PERSON_GIVEN_NAME_FRACTION

# In order of precedence: the pattern of each part, and the distinct values that rule out a count.
_DATE_PARTS = {
    "year": (r"^(?:1[89]|20)\d\d$", 6),
    "month": (r"^(?:0?[1-9]|1[0-2])$", 12),
    "day": (r"^(?:[0-2]?\d|3[01])$", 28),
}
_MAX_NON_DATE_PART_VALUES = 5
_MIN_DATE_PART_FRACTION = 0.6
_MIN_HOUSE_NUMBER_FRACTION = 0.7
_MIN_HOUSE_NUMBER_VALUES = 20
_MIN_HOUSE_NUMBER_SKEW = 1.1  # Mean over median.
_MAX_EQUAL_LENGTH_FRACTION = 0.95
_MAX_LOWEST_NUMBER_RATIO = 0.15  # Minimum over median.
_MIN_UNIT_VALUES = 4
_MIN_PLACE_VALUES = 12
_MAX_AREA_DISTINCT_FRACTION = 0.2
_MAX_AGE = 120
_MAX_UNIT_FILL_RATIO = 0.7
_MIN_SHORT_UNIT_FRACTION = 0.8
_MIN_UNIT_DIGIT_FRACTION = 0.3
_MIN_DEPENDENCY_KAPPA = 0.4
_MAX_PLACE_MEAN_TOKENS = 2
_MAX_STREET_MEAN_TOKENS = 3


def find_date_parts(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the roles of a day, a month and a year column, or nothing if one is missing."""
    candidates: dict[str, list[Hashable]] = {part: [] for part in _DATE_PARTS}
    for name in select_columns(roles, {"number", "category", *_DATE_PARTS}):
        statistics = context.statistics[name]
        for part, (pattern, _) in _DATE_PARTS.items():
            if (
                statistics.distinct_count > _MAX_NON_DATE_PART_VALUES
                and statistics.compute_match_fraction(pattern) >= _MIN_DATE_PART_FRACTION
            ):
                candidates[part].append(name)
                break
    if not all(candidates.values()):
        return {}
    month = candidates["month"][0]
    parts = {
        min(
            names,
            key=lambda name: (
                roles[name] != part,
                abs(context.statistics[name].filled_count - context.statistics[month].filled_count),
                abs(context.positions[name] - context.positions[month]),
            ),
        ): part
        for part, names in candidates.items()
    }
    has_all_values = all(
        context.statistics[name].distinct_count >= _DATE_PARTS[part][1]
        for name, part in parts.items()
    )
    is_contiguous = np.ptp([context.positions[name] for name in parts]) < len(parts)
    return parts if has_all_values or is_contiguous else {}


def find_address_parts(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the roles of a street name with suffixes, its house number and its unit."""
    streets = [
        name
        for name in select_columns(roles, {"address", "words", "category"})
        if context.statistics[name].is_street_name_only
    ]
    if not streets:
        return {}
    street = min(streets, key=lambda name: roles[name] != "address")
    ranks = {
        name: (
            roles[name] == "house_number",
            _has_house_number_distribution(context.statistics[name])
            + context.are_adjacent(name, street),
            context.are_adjacent(name, street),
        )
        for name in _select_house_number_candidates(roles, context)
    }
    number = max(ranks, key=ranks.__getitem__, default=None)
    if number is None or not any(ranks[number]):
        return {}
    return {street: "address", number: "house_number"} | _find_unit(roles, context, number)


def find_street_without_suffix(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the roles of a street name and house number that only their dependencies reveal.

    Rows with the same surname and street agree on the house number, even if their given names
    differ. Without such households, the numbers must be distributed like house numbers.
    """
    names = select_columns(roles, {"surname"}) or select_columns(roles, NAME_ROLES)
    if "address" in roles.values() or not names:
        return {}
    streets = [
        name
        for name in select_columns(roles, {"words", "text", "category"})
        if not infer_header_roles(name)
        and context.statistics[name].distinct_count >= _MIN_HOUSE_NUMBER_VALUES
        and context.statistics[name].compute_match_fraction(r"\pL\pL") >= _MIN_HOUSE_NUMBER_FRACTION
        and context.statistics[name].token_counts.mean() < _MAX_STREET_MEAN_TOKENS
    ]
    if not streets:
        return {}
    # A street is more specific than the city or region that it determines.
    street = max(streets, key=lambda name: context.statistics[name].distinct_count)
    given_names, sample = select_columns(roles, {"given_name"}), context.sample
    for number in _select_house_number_candidates(roles, context):
        statistics = context.statistics[number]
        if statistics.distinct_count < _MIN_HOUSE_NUMBER_VALUES or not given_names:
            continue
        groups, codes = sample.get_codes(names[0], street), sample.get_codes(number)
        households = measure_agreement(groups, codes, differing=sample.get_codes(given_names[0]))
        if roles[number] == "house_number" or (
            households.exceeds(_MIN_DEPENDENCY_KAPPA) and _has_house_number_distribution(statistics)
        ):
            parts: ColumnRoles = {street: "address", number: "house_number"}
            return parts | _find_unit(roles, context, number)
    return {}


def _select_house_number_candidates(
    roles: ColumnRoles, context: InferenceContext
) -> list[Hashable]:
    return [
        name
        for name in select_columns(roles, {"house_number", "number", "category", "identifier"})
        if not context.statistics[name].is_unique
        and context.statistics[name].compute_match_fraction(r"^\d{1,5}\D{0,4}$")
        > _MIN_HOUSE_NUMBER_FRACTION
    ]


def _has_house_number_distribution(statistics: ColumnStatistics) -> bool:
    """Return whether the numbers start low and vary in length, and are not ages."""
    digits = pc.struct_field(pc.extract_regex(statistics.values, r"^(?P<number>\d{1,5})"), 0)
    numbers = digits.drop_null().cast(pa.int64()).to_numpy()
    if len(numbers) < _MIN_HOUSE_NUMBER_VALUES:
        return False
    _, length_counts = np.unique(np.log10(numbers + 0.5).astype(int), return_counts=True)
    return bool(
        length_counts.max() < _MAX_EQUAL_LENGTH_FRACTION * len(numbers)
        and numbers.min() <= _MAX_LOWEST_NUMBER_RATIO * np.median(numbers)
        and (
            numbers.max() > _MAX_AGE or numbers.mean() > _MIN_HOUSE_NUMBER_SKEW * np.median(numbers)
        )
    )


def _find_unit(roles: ColumnRoles, context: InferenceContext, number: Hashable) -> ColumnRoles:
    """Return the role of a sparse column of short values that extends the house `number`."""
    if "unit" in roles.values():
        return {}
    units = []
    may_have_initials = any(
        context.statistics[name].given_name_fraction >= MIN_PERSON_GIVEN_NAME_FRACTION
        for name in select_columns(roles, {"words", "name", *NAME_ROLES})
    )
    for name in select_columns(roles, {"number", "category", "identifier", "words", "text"}):
        statistics = context.statistics[name]
        if (
            statistics.filled_count < _MAX_UNIT_FILL_RATIO * context.statistics[number].filled_count
            and statistics.compute_match_fraction(r"^.{1,4}$") >= _MIN_SHORT_UNIT_FRACTION
            and (
                (
                    statistics.distinct_count >= _MIN_UNIT_VALUES
                    and not infer_header_roles(name)
                    and statistics.compute_match_fraction(r"\pL") > 0
                    and (
                        statistics.compute_match_fraction(r"\d") >= _MIN_UNIT_DIGIT_FRACTION
                        or not may_have_initials
                        or statistics.compute_match_fraction(r"^\pL\.?$") < _MIN_SHORT_UNIT_FRACTION
                    )
                )
                or context.positions[name] == context.positions[number] + 1
            )
        ):
            units.append(name)
    units.sort(key=lambda name: not context.are_adjacent(name, number))
    return dict.fromkeys(units[:1], "unit")


def find_places(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the roles of the short text columns that a postcode or an address determines."""
    locations = select_columns(roles, {"postcode"}) or select_columns(roles, {"address"})
    if not locations:
        return {}
    names = select_columns(roles, {"surname"}) or select_columns(roles, NAME_ROLES)
    location, sample = context.statistics[locations[0]], context.sample
    is_area = location.distinct_count <= _MAX_AREA_DISTINCT_FRACTION * location.filled_count
    places: ColumnRoles = {}
    for name in select_columns(roles, {"text", "category"} if is_area else {"text"}):
        statistics = context.statistics[name]
        is_specific = (
            statistics.distinct_count > _MAX_AREA_DISTINCT_FRACTION * statistics.filled_count
        )
        if (
            infer_header_roles(name)
            or not statistics.is_alphabetic
            or statistics.token_counts.mean() >= _MAX_PLACE_MEAN_TOKENS
            or (is_specific and not names)  # The column may itself be the name.
            or (roles[name] == "category" and statistics.distinct_count < _MIN_PLACE_VALUES)
        ):
            continue
        agreement = measure_agreement(
            sample.get_codes(locations[0]),
            sample.get_codes(name),
            differing=sample.get_codes(names[0]) if names else None,
        )
        is_adjacent = any(
            context.are_adjacent(name, other)
            for other in select_columns(roles, {"postcode", "address"})
        )
        if agreement.exceeds(_MIN_DEPENDENCY_KAPPA) or (
            is_adjacent and roles[name] == "text" and not agreement.is_conclusive
        ):
            places[name] = "place"
    return places


def find_unsupported_postcodes(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the role "number" for five-digit codes that no header, address or place supports."""
    if not {"address", "place"}.isdisjoint(roles.values()):
        return {}
    return {
        name: "number"
        for name in select_columns(roles, {"postcode"})
        if "postcode" not in infer_header_roles(name)
        and context.statistics[name].compute_match_fraction(r"^\d+$") == 1
    }
