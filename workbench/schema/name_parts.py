"""Detection of given names, middle names, initials and surnames from column contents."""

from collections.abc import Hashable

from workbench.schema.column_statistics import MAX_NAME_ORGANIZATION_FRACTION, ColumnStatistics
from workbench.schema.context import NAME_ROLES, ColumnRoles, InferenceContext, select_columns
from workbench.schema.dependencies import count_distinct_codes, measure_agreement
from workbench.schema.headers import infer_header_roles, is_second_party_header

MIN_PERSON_GIVEN_NAME_FRACTION = 0.3

_PART_ROLES = frozenset({"given_name", "surname"})
_MAX_CATEGORY_VALUES = 50
_MIN_GIVEN_NAME_FRACTION = 0.15
_MIN_PART_FILL_RATIO = 0.6
_GIVEN_NAME_FRACTION_BINS = 5
_MAX_NAME_PART_MEAN_TOKENS = 2.2
# Chinese and Japanese phrases are one token, however long they are.
_UNSEGMENTED_PHRASE_PATTERN = r"[\x{3000}-\x{9fff}]{8}"
_MAX_UNSEGMENTED_PHRASE_FRACTION = 0.1
_MIN_INITIAL_FRACTION = 0.8
_MIN_INITIAL_VALUES = 12
_MIN_NAME_COUNT_RATIO = 0.7
_MIN_NAMES_PER_PART = 1.25
_MIN_PLACE_KAPPA = 0.6
_MIN_ROWS_PER_POSTCODE = 5  # With fewer, the rows of a postcode may be duplicates of one person.


def find_name_parts(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the roles of the columns that hold parts of a personal name."""
    if set(roles.values()) >= _PART_ROLES:
        return {}
    statistics = context.statistics
    candidates = [name for name in roles if _is_candidate(name, roles[name], statistics[name])]
    has_header = [name for name in candidates if roles[name] in {"name", *_PART_ROLES}]
    has_other_names = any(
        role in {"name", *NAME_ROLES}
        and name not in candidates
        and not is_second_party_header(name)
        for name, role in roles.items()
    )
    if len(has_header) > 1:
        candidates = has_header
        if has_other_names and _PART_ROLES.isdisjoint(roles.values()):
            return {}
    elif has_other_names:
        return {}
    max_filled_count = max((statistics[name].filled_count for name in candidates), default=0)
    dense = [
        name
        for name in candidates
        if statistics[name].filled_count >= _MIN_PART_FILL_RATIO * max_filled_count
    ]
    if len(dense) < 2:
        return {}
    given_name = max(
        dense,
        key=lambda name: (
            (roles[name] == "given_name") - (roles[name] == "surname"),
            statistics[name].given_name_fraction * statistics[name].filled_count,
        ),
    )
    is_known = roles[given_name] == "given_name" or _holds_given_names(statistics[given_name])
    if len(has_header) < 2:
        dense = [
            name
            for name in dense
            if name == given_name or not _is_determined_by_postcode(name, roles, context)
        ]
    surnames = sorted(
        (name for name in dense if name != given_name or not is_known),
        key=lambda name: (
            roles[name] != "surname",
            statistics[name].given_name_fraction >= 2 * _MIN_GIVEN_NAME_FRACTION,
            # Cities and streets can be as diverse as surnames, but have more tokens.
            -statistics[name].distinct_count / statistics[name].token_counts.mean() ** 2,
        ),
    )
    pair = ([given_name, *surnames] if is_known else surnames)[:2]
    if len(pair) < 2 or not (is_known or has_header or _can_be_full_name(pair, roles, context)):
        return {}
    given_name, surname = sorted(
        pair,
        key=lambda name: (
            (roles[name] == "surname") - (roles[name] == "given_name"),
            -round(statistics[name].given_name_fraction * _GIVEN_NAME_FRACTION_BINS),
            statistics[name].distinct_count,
        ),
    )
    middle_names = [
        name
        for name in candidates
        if name not in pair
        and (
            roles[name] == "name"
            or (
                statistics[name].given_name_fraction >= _MIN_GIVEN_NAME_FRACTION
                and statistics[name].distinct_count >= _MIN_INITIAL_VALUES
            )
        )
    ]
    return dict.fromkeys(middle_names, "middle_name") | {
        given_name: "given_name",
        surname: "surname",
    }


def _holds_given_names(statistics: ColumnStatistics) -> bool:
    """Return whether enough words are known given names. Names of bands also contain some."""
    return statistics.given_name_fraction >= _MIN_GIVEN_NAME_FRACTION * (
        statistics.token_counts.mean() ** 2
    )


def _can_be_full_name(pair: list[Hashable], roles: ColumnRoles, context: InferenceContext) -> bool:
    """Return whether two columns without known names are the table's most specific text.

    Given name and surname are independent, whereas a city determines its country.
    """
    codes = context.sample.get_codes(*pair)
    name_count, *other_counts = (
        count_distinct_codes(codes),
        *(
            count_distinct_codes(context.sample.get_codes(n))
            for n in select_columns(roles, {"words"})
        ),
    )
    part_count = max(count_distinct_codes(context.sample.get_codes(name)) for name in pair)
    return name_count >= _MIN_NAME_COUNT_RATIO * max(other_counts, default=0) and (
        name_count >= _MIN_NAMES_PER_PART * part_count or context.are_adjacent(*pair)
    )


def find_initials(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the role of a column of single letters in a table that has surnames."""
    role = "middle_name" if "given_name" in roles.values() else "given_name"
    if "surname" not in roles.values() or role in roles.values():
        return {}
    initials = [
        name
        for name in select_columns(roles, {"category", "words", "name"})
        if _holds_initials(context.statistics[name]) and "category" not in infer_header_roles(name)
    ]
    return dict.fromkeys(initials[:1], role)


def _holds_initials(statistics: ColumnStatistics) -> bool:
    return (
        statistics.distinct_count >= _MIN_INITIAL_VALUES
        and statistics.compute_match_fraction(r"^\pL\.?$") >= _MIN_INITIAL_FRACTION
    )


def _is_candidate(name: Hashable, role: str, statistics: ColumnStatistics) -> bool:
    is_large_category = (
        role == "category"
        and not infer_header_roles(name)
        and statistics.distinct_count > _MAX_CATEGORY_VALUES
    )
    return (
        (role in {"name", "words", *_PART_ROLES} or is_large_category)
        and not is_second_party_header(name)
        and statistics.is_alphabetic
        and statistics.token_counts.mean() < _MAX_NAME_PART_MEAN_TOKENS
        and statistics.compute_match_fraction(_UNSEGMENTED_PHRASE_PATTERN)
        < _MAX_UNSEGMENTED_PHRASE_FRACTION
        and statistics.organization_fraction < MAX_NAME_ORGANIZATION_FRACTION
        and not _holds_initials(statistics)
        and not (
            statistics.has_person_name_shape
            and statistics.given_name_fraction >= MIN_PERSON_GIVEN_NAME_FRACTION
        )
    )


def _is_determined_by_postcode(
    name: Hashable, roles: ColumnRoles, context: InferenceContext
) -> bool:
    """Return whether a postcode determines column `name`, as it does a city."""
    sample = context.sample
    return any(
        context.statistics[postcode].distinct_count >= context.statistics[name].distinct_count
        and context.statistics[postcode].filled_count
        >= _MIN_ROWS_PER_POSTCODE * context.statistics[postcode].distinct_count
        and measure_agreement(sample.get_codes(postcode), sample.get_codes(name)).exceeds(
            _MIN_PLACE_KAPPA
        )
        for postcode in select_columns(roles, {"postcode"})
    )
