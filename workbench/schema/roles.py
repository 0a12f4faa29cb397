"""Inference of each column's matching role from its header and its values."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.components import (
    find_address_parts,
    find_date_parts,
    find_places,
    find_street_without_suffix,
    find_unsupported_postcodes,
)
from workbench.schema.context import NAME_ROLES, InferenceContext, select_columns
from workbench.schema.coordinates import find_coordinate_roles
from workbench.schema.dependencies import RowSample
from workbench.schema.entity_type import resolve_text_roles
from workbench.schema.exclusions import ExcludedColumn, ExclusionReason
from workbench.schema.headers import (
    infer_header_roles,
    is_birth_header,
    is_result_header,
    is_row_id_header,
    is_second_party_header,
)
from workbench.schema.identity import find_non_identity_columns
from workbench.schema.name_parts import find_initials, find_name_parts
from workbench.schema.shared_parties import find_shared_parties
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import map_parallel
from workbench.utils.validation import find_column

ROLES = (
    *("given_name", "middle_name", "surname", "suffix", "person", "gender", "organization"),
    *("address", "house_number", "street_type", "unit"),
    *("place", "postcode", "phone", "email", "website"),
    *("date", "day", "month", "year", "identifier", "number", "category", "text"),
    *("latitude", "longitude", "coordinates", "measure"),
)
_ROLE_ALIASES = {
    "organisation": "organization",
    "company": "organization",
    "person_name": "person",
    "first_name": "given_name",
    "last_name": "surname",
    "street": "address",
    "street_address": "address",
    "city": "place",
    "zip": "postcode",
    "postal_code": "postcode",
    "id": "identifier",
    "free_text": "text",
    "lat": "latitude",
    "lon": "longitude",
    "lng": "longitude",
    "amount": "measure",
    "price": "measure",
    "duration": "measure",
}
_IDENTIFYING_ROLES = NAME_ROLES | {"address", "phone", "email", "website", "text"}

_PHONE_PATTERN = (
    r"^(?:\+\d[\d ().-]{7,}|(?:1[ .-])?\(?\d{3}\)?[ ./-]*\d{3}[ .-]+\d{4}|"
    r"0\d{1,4}[ /.-][\d .-]{6,})"
)
_POSTCODE_PATTERN = (
    r"^(?:\d{5}-\d{4}|〒?\d{3}-\d{4}|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$"
)
_DIRECTION_PATTERN = r"^(?:n|s|north|south)?\.? ?(?:e|w|east|west)?\.?$"
_MEASUREMENT_PATTERN = r"^[-+$€£]? ?\d[\d,]*[.,]\d+ ?[%€]?$|^[$€£]|\d:\d\d"

ColumnRoles = dict[Hashable, str]
FieldsLike = Iterable[Hashable] | Mapping[Any, str | None] | None

_COST_SAMPLE_ROWS = 5000
_MIN_ROWS_FOR_COST_ESTIMATE = 100_000
_FILL_RATIO_BINS = 4
_MIN_PATTERN_FRACTION = 0.6
_MIN_HOUSE_NUMBER_FRACTION = 0.7
_MIN_LEXICON_FRACTION = 0.7
_MIN_DATE_FRACTION = 0.7
_MAX_TIMESTAMP_FRACTION = 0.5
_MIN_PHONE_FRACTION = 0.7
_MIN_ZIP_CODE_FRACTION = 0.8
_MIN_MEASUREMENT_FRACTION = 0.5
_MIN_ROUND_NUMBER_FRACTION = 0.7
_MIN_ADDRESS_FRACTION = 0.5
_INFERRED_GENDER_VALUE_LIMIT = 9
_MAX_CATEGORY_GIVEN_NAME_FRACTION = 0.3
_MIN_SMALL_NUMBER_FRACTION = 0.9
_MIN_IDENTIFIER_FRACTION = 0.7
_MIN_CONFIRMING_CONTACT_FRACTION = 0.3
_MIN_CONFIRMING_FRACTION = 0.5
_MIN_CONFIRMING_DATE_PART_FRACTION = 0.8
_MONTH_VALUE_LIMIT = 100
_GENDER_VALUE_LIMIT = 50


def encode_columns(table: pd.DataFrame, names: Iterable[Hashable]) -> dict[Hashable, EncodedColumn]:
    """Dictionary-encode the columns `names` of `table` in parallel."""
    names = list(names)
    # Scheduling the most expensive columns first balances the load across threads.
    order = sorted(names, key=lambda name: -_estimate_encoding_cost(table[name]))
    encoded = dict(
        zip(
            order,
            map_parallel("Reading columns", dictionary_encode, [table[name] for name in order]),
            strict=True,
        )
    )
    return {name: encoded[name] for name in names}


def _estimate_encoding_cost(column: pd.Series) -> int:
    return (
        len(dictionary_encode(column.iloc[:_COST_SAMPLE_ROWS]).values)
        if len(column) > _MIN_ROWS_FOR_COST_ESTIMATE
        else 0
    )


def parse_user_roles(table: pd.DataFrame, fields: FieldsLike) -> dict[Hashable, str | None]:
    """Return the role of each column in `fields`, or None where it is to be inferred."""
    if fields is None:
        return dict.fromkeys(table.columns)
    columns = [fields] if isinstance(fields, str) else fields
    user_roles = columns if isinstance(columns, Mapping) else dict.fromkeys(columns)
    if not user_roles:
        raise WorkbenchError("fields is empty. Name at least one column, or leave it out.")
    return {
        find_column(column, table.columns, "fields"): _validate_role(role)
        for column, role in user_roles.items()
    }


def _validate_role(role: str | None) -> str | None:
    if role is None or role in ("auto", "name"):
        return None
    canonical_role = _ROLE_ALIASES.get(str(role).lower(), str(role).lower())
    if canonical_role not in ROLES:
        raise WorkbenchError(f"fields: {role!r} is not a role. {format_suggestion(role, ROLES)}")
    return canonical_role


def infer_roles(
    table: pd.DataFrame, fields: FieldsLike = None, *, keep_ids: bool = False
) -> ColumnRoles:
    """Return the role of each comparable column, without the identity test.

    `keep_ids` keeps unique identifiers.
    """
    user_roles = parse_user_roles(table, fields)
    return assign_roles(encode_columns(table, user_roles), user_roles, fields is not None, keep_ids)


def assign_roles(
    columns: Mapping[Hashable, EncodedColumn],
    user_roles: Mapping[Hashable, str | None],
    use_all: bool,
    keep_ids: bool = False,
) -> ColumnRoles:
    """Return the roles of the encoded `columns`, without the identity test."""
    return build_role_assignment(
        columns, user_roles, use_all=use_all, keep_ids=keep_ids, test_identity=False
    ).roles


def infer_identity_roles(table: pd.DataFrame) -> ColumnRoles:
    """Return the role of each column that `dedupe` compares by default."""
    user_roles = parse_user_roles(table, None)
    return build_role_assignment(encode_columns(table, user_roles), user_roles).roles


class RoleAssignment(NamedTuple):
    """The result of `build_role_assignment`."""

    roles: ColumnRoles  # In table order.
    ranked_roles: ColumnRoles  # The same, with the primary column of each role first.
    excluded_columns: tuple[ExcludedColumn, ...]


def build_role_assignment(
    columns: Mapping[Hashable, EncodedColumn],
    user_roles: Mapping[Hashable, str | None],
    *,
    use_all: bool = False,
    keep_ids: bool = False,
    test_identity: bool = True,
) -> RoleAssignment:
    """Assign roles to the encoded `columns`. With `use_all`, no column is excluded."""

    def analyze_column(name: Hashable) -> tuple[ColumnStatistics, str | None]:
        statistics = ColumnStatistics(columns[name])
        return statistics, user_roles[name] or (
            _infer_column_role(name, statistics) if len(statistics.values) else None
        )

    analyses = dict(
        zip(columns, map_parallel("Reading columns", analyze_column, list(columns)), strict=True)
    )
    statistics = {name: analysis[0] for name, analysis in analyses.items()}
    roles = {name: role for name, (_, role) in analyses.items() if role}
    roles = _rank_columns(roles | find_coordinate_roles(statistics), statistics)
    positions = {name: position for position, name in enumerate(columns)}
    sample = RowSample(columns, _select_sample_key(roles, statistics))
    context = InferenceContext(statistics, sample, positions)
    stated_roles = {name: role for name, role in user_roles.items() if role}
    parties = {} if use_all else find_shared_parties(roles, context)
    party_columns = [name for party, contacts in parties.items() for name in (party, *contacts)]
    if len(stated_roles) < len(columns):
        subject_roles = {name: role for name, role in roles.items() if name not in party_columns}
        roles |= _resolve_roles(subject_roles, context) | dict.fromkeys(parties, "person")
        roles |= stated_roles
    if use_all:
        roles = {name: roles.get(name, "identifier") for name in columns}
    roles = _rank_columns(roles, statistics)
    reasons = {} if use_all else _find_unusable_columns(roles, statistics, keep_ids)
    reasons |= dict.fromkeys(party_columns, ExclusionReason.SECOND_PARTY)
    if test_identity and not use_all:
        usable_roles = {name: role for name, role in roles.items() if name not in reasons}
        reasons |= find_non_identity_columns(usable_roles, context)
    return RoleAssignment(
        {name: roles[name] for name in columns if name not in reasons},
        _order_street_parts({n: role for n, role in roles.items() if n not in reasons}, context),
        tuple(
            ExcludedColumn(str(name), roles.get(name), reasons[name])
            for name in columns
            if name in reasons
        ),
    )


def _rank_columns(
    roles: ColumnRoles, statistics: Mapping[Hashable, ColumnStatistics]
) -> ColumnRoles:
    """Order `roles` independently of the table, with the likeliest column of each role first."""

    def get_rank(name: Hashable) -> tuple[Any, ...]:
        role, column = roles[name], statistics[name]
        is_street = role == "address" and (
            column.address_fraction >= _MIN_ADDRESS_FRACTION or column.is_street_name_only
        )
        return (
            is_second_party_header(name, is_name=role != "address"),
            role in ("day", "month", "year") and not is_birth_header(name),
            role == "address" and not is_street,
            -round(_FILL_RATIO_BINS * column.filled_count / max_filled_count),
            -column.distinct_count,
            str(name),
        )

    max_filled_count = max([1, *(statistics[name].filled_count for name in roles)])
    return {name: roles[name] for name in sorted(roles, key=get_rank)}


def _order_street_parts(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Order the street types as they are read: leading direction, street, suffix, direction."""
    streets = select_columns(roles, {"address"})

    def get_rank(name: Hashable) -> int:
        if roles[name] != "street_type" or not streets:
            return 1
        if (
            context.statistics[name].compute_match_fraction(_DIRECTION_PATTERN)
            < _MIN_PATTERN_FRACTION
        ):
            return 2
        return 0 if context.positions[name] < context.positions[streets[0]] else 3

    return {name: roles[name] for name in sorted(roles, key=get_rank)}


def _select_sample_key(
    roles: ColumnRoles, statistics: Mapping[Hashable, ColumnStatistics]
) -> Hashable:
    """Return the column that is likeliest to be equal in the rows of one entity."""
    for key_roles in ({"name", *NAME_ROLES}, {"words", "address"}, set(roles.values())):
        if names := select_columns(roles, key_roles):
            return min(names, key=lambda name: statistics[name].is_unique)
    return None


def _resolve_roles(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Revise the single-column hypotheses in `roles`, using the other columns as context."""
    for revise_roles in (
        *(find_date_parts, find_address_parts, find_name_parts, find_initials),
        *(find_street_without_suffix, resolve_text_roles, find_places, find_unsupported_postcodes),
    ):
        roles = roles | revise_roles(roles, context)
    return {
        name: "category" if role == "text" and context.statistics[name].is_low_cardinality else role
        for name, role in roles.items()
    }


def _find_unusable_columns(
    roles: ColumnRoles, statistics: Mapping[Hashable, ColumnStatistics], keep_ids: bool
) -> dict[Hashable, ExclusionReason]:
    """Return the columns that their own values rule out, each with the reason."""
    drop_ids = not keep_ids and not _IDENTIFYING_ROLES.isdisjoint(roles.values())
    reasons = {}
    for name, column in statistics.items():
        if not len(column.values):
            reasons[name] = ExclusionReason.EMPTY
        elif is_result_header(name) and len(statistics) > 1:
            reasons[name] = ExclusionReason.EARLIER_RESULT
        elif name not in roles:
            is_key = column.is_unique and (column.is_row_number or is_row_id_header(name))
            reasons[name] = ExclusionReason.UNIQUE if is_key else ExclusionReason.NOT_COMPARABLE
        elif drop_ids and roles[name] == "identifier" and column.is_unique:
            reasons[name] = ExclusionReason.UNIQUE
    # A constant identifying column is kept: in a small table, all rows may share one address.
    constants = [
        name
        for name in roles.keys() - reasons.keys()
        if statistics[name].distinct_count <= 1 and roles[name] not in _IDENTIFYING_ROLES
    ]
    if len(reasons) + len(constants) < len(statistics):
        reasons |= dict.fromkeys(constants, ExclusionReason.CONSTANT)
    return reasons


def _infer_column_role(header: Hashable, statistics: ColumnStatistics) -> str | None:
    """Return a role, a provisional role ("name", "related", "words"), or None if unusable."""
    header_roles = infer_header_roles(header)
    if statistics.compute_match_fraction(r"^[^@\s]*@\S+\.\w") >= _MIN_PATTERN_FRACTION:
        return "email"
    if (
        statistics.compute_match_fraction(
            r"^(?:https?://|www\.)\S+$|^\S+\.(?:com|org|net|example)/?$"
        )
        >= _MIN_PATTERN_FRACTION
    ):
        return "website"
    if is_row_id_header(header) and statistics.is_unique:
        return None
    if (
        statistics.street_type_fraction >= _MIN_LEXICON_FRACTION
        and statistics.state_fraction < _MIN_LEXICON_FRACTION
        and statistics.distinct_count > 2
    ):
        return "street_type"
    for header_role in header_roles:
        if header_role == "amount" and not statistics.is_alphabetic:
            return None
        if _confirms_header_role(header_role, statistics):
            return header_role
    if statistics.date_fraction >= _MIN_DATE_FRACTION:
        return (
            None
            if statistics.compute_match_fraction(r"\d:(?:[1-5]\d|0[1-9])") > _MAX_TIMESTAMP_FRACTION
            else "date"
        )
    if (
        statistics.compute_match_fraction(
            rf"{_PHONE_PATTERN}|^\d{{10}}$|^[78] ?\(?\d{{3}}\)?(?:[ -]?\d){{7}}$"
        )
        >= _MIN_PHONE_FRACTION
    ):
        return "phone"
    if statistics.compute_match_fraction(_POSTCODE_PATTERN) >= _MIN_PATTERN_FRACTION or (
        not statistics.is_unique
        and statistics.compute_match_fraction(r"^\d{5}(?:$|-)") >= _MIN_ZIP_CODE_FRACTION
    ):
        return "postcode"
    if (
        statistics.compute_match_fraction(_MEASUREMENT_PATTERN) >= _MIN_MEASUREMENT_FRACTION
        or statistics.compute_match_fraction(r"^\d+000$") >= _MIN_ROUND_NUMBER_FRACTION
        or statistics.is_row_number
    ):
        return None
    if statistics.address_fraction >= _MIN_ADDRESS_FRACTION:
        return "address"
    if statistics.state_fraction >= _MIN_LEXICON_FRACTION and statistics.distinct_count > 2:
        return "place"
    if (
        1 < statistics.distinct_count < _INFERRED_GENDER_VALUE_LIMIT
        and statistics.compute_match_fraction("^(?:m|f|male|female)$") >= _MIN_PATTERN_FRACTION
    ):
        return "gender"
    if (
        statistics.is_low_cardinality
        and statistics.given_name_fraction < _MAX_CATEGORY_GIVEN_NAME_FRACTION
    ):
        return "category"
    if statistics.compute_match_fraction(r"^\d{1,4}$") >= _MIN_SMALL_NUMBER_FRACTION:
        return "number"
    return (
        "identifier"
        if statistics.compute_match_fraction(r"^\S*\d\S*$|^[\d -]+$") >= _MIN_IDENTIFIER_FRACTION
        else "words"
    )


def _confirms_header_role(header_role: str, statistics: ColumnStatistics) -> bool:
    """Return whether the column's values are consistent with `header_role`."""
    if header_role in ("email", "website"):
        return (
            statistics.compute_match_fraction("@" if header_role == "email" else r"^\S+\.\pL")
            >= _MIN_CONFIRMING_CONTACT_FRACTION
        )
    if header_role == "phone":
        return statistics.compute_match_fraction(r"\d{2}.*\d{3}") >= _MIN_CONFIRMING_FRACTION
    if header_role == "postcode":
        return statistics.compute_match_fraction(r"^.{0,9}\d.{0,8}$") >= _MIN_CONFIRMING_FRACTION
    if header_role in ("day", "year"):
        return statistics.compute_match_fraction(r"^\d{1,4}$") >= _MIN_CONFIRMING_DATE_PART_FRACTION
    if header_role == "month":
        return (
            statistics.distinct_count < _MONTH_VALUE_LIMIT
            and statistics.compute_match_fraction(r"^\d\d?$|^\pL+\.?$")
            >= _MIN_CONFIRMING_DATE_PART_FRACTION
        )
    if header_role in ("house_number", "unit"):
        return (
            statistics.compute_match_fraction(r"^(?:\pL+\.? ?|# ?)?(?:\d{1,5}[-/ ]?\w{0,3}|\pL)$")
            >= _MIN_HOUSE_NUMBER_FRACTION
            > 2 * statistics.compute_match_fraction(r"\pL{7}")
        )
    if header_role == "identifier":
        return (
            statistics.compute_match_fraction(r"\d") >= _MIN_IDENTIFIER_FRACTION
            and not statistics.is_row_number
            and statistics.address_fraction < _MIN_ADDRESS_FRACTION
        )
    if header_role == "date":
        serials = parse_dates(statistics.values).is_serial.mean()  # Spreadsheet serial dates.
        return (
            statistics.date_fraction + serials >= _MIN_CONFIRMING_FRACTION
            and statistics.compute_match_fraction(r"\d:(?:[1-5]\d|0[1-9])")
            <= _MAX_TIMESTAMP_FRACTION
        )
    if header_role == "gender":
        return statistics.distinct_count < _GENDER_VALUE_LIMIT
    if header_role == "place" and statistics.address_fraction >= _MIN_ADDRESS_FRACTION:
        return False
    return (
        header_role != "amount"
        and statistics.compute_match_fraction(r"\pL") >= _MIN_CONFIRMING_FRACTION
    )
