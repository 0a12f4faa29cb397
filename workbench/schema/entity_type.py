"""Entity type inference: which text columns name the table's people or organizations."""

from collections.abc import Hashable

import numpy as np

from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.context import (
    MIN_FILL_RATIO,
    NAME_ROLES,
    PERSON_ROLES,
    ColumnRoles,
    InferenceContext,
    select_columns,
)
from workbench.schema.dependencies import (
    compute_repeated_fraction,
    count_distinct_codes,
    measure_agreement,
)
from workbench.schema.headers import (
    infer_header_roles,
    is_birth_header,
    is_creator_header,
    is_second_party_header,
    is_title_header,
    normalize_header,
)
from workbench.schema.name_parts import MIN_PERSON_GIVEN_NAME_FRACTION

type _Party = tuple[Hashable, ...]  # The columns that name one person or organization.

MIN_ORGANIZATION_FRACTION = 0.2

_MAX_PERSON_MEAN_TOKENS = 3
_MAX_PERSON_ORGANIZATION_FRACTION = 0.3
_MIN_SECONDARY_ORGANIZATION_FRACTION = 0.4
_MIN_DEPENDENCY_KAPPA = 0.3
_MIN_DETERMINED_KAPPA = 0.8
_MAX_INDEPENDENT_KAPPA = 0.05
_MIN_SUBJECT_VALUES = 15
_MAX_SECOND_PARTY_SCORE_RATIO = 0.3
_MIN_SECOND_PARTY_REPEATED_FRACTION = 0.5
# Distinct organizations per distinct person, from which the table lists the organizations.
_MIN_ORGANIZATION_RATIO = 0.8
_MIN_ORGANIZATION_RATIO_WITH_CONTACT = 0.5


def resolve_text_roles(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Resolve the provisional roles "name", "related" and "words", and select the subject.

    The names of other parties, such as a contact or a doctor, become text.
    """
    roles = dict(roles)
    for name in select_columns(roles, {"related"}):
        roles[name] = "person" if _can_be_subject(name, roles, context) else "text"
    roles |= _find_frequent_subject(roles, context)
    has_person_columns = _has_person_attributes(roles) or any(
        not is_second_party_header(name)
        for name in select_columns(roles, {"given_name", "surname"})
    )
    unresolved = select_columns(roles, {"name", "words"})
    unresolved.sort(
        key=lambda name: (
            is_second_party_header(name),
            roles[name] != "name",
            holds_person_names(context.statistics[name]),
            -round(context.statistics[name].organization_fraction, 1),
        )
    )
    for name in unresolved:
        statistics = context.statistics[name]
        other_roles = {
            role
            for other, role in roles.items()
            if context.statistics[other].filled_count >= MIN_FILL_RATIO * statistics.filled_count
            and not (role in PERSON_ROLES and is_second_party_header(other))
        }
        roles[name] = (
            "person"
            if _contains_only_name_part(name, roles, context)
            else _infer_name_role(
                roles[name] == "name", statistics, other_roles, has_person_columns
            )
        )
    for find_secondary_names in (
        _find_collections,
        _find_sparse_names,
        _find_creators,
        _find_second_parties,
    ):
        roles |= dict.fromkeys(find_secondary_names(roles, context), "text")
    return roles


def _find_frequent_subject(roles: ColumnRoles, context: InferenceContext) -> ColumnRoles:
    """Return the role of a name column that looks like a category, as in a ledger of few payees."""
    if not {"name", *NAME_ROLES}.isdisjoint(roles.values()):
        return {}
    attributes = select_columns(roles, {"address", "phone", "email"})
    for name in select_columns(roles, {"category"}):
        statistics = context.statistics[name]
        is_person = holds_person_names(statistics)
        if (
            infer_header_roles(name)
            or is_second_party_header(name)
            or statistics.distinct_count < _MIN_SUBJECT_VALUES
            or not (
                is_person
                or statistics.organization_fraction >= _MIN_SECONDARY_ORGANIZATION_FRACTION
            )
        ):
            continue
        is_only_text = not attributes and "words" not in roles.values()
        if is_only_text or any(
            measure_agreement(*map(context.sample.get_codes, (name, attribute))).exceeds(
                _MIN_DETERMINED_KAPPA
            )
            for attribute in attributes
        ):
            return {name: "person" if is_person else "organization"}
    return {}


def _can_be_subject(name: Hashable, roles: ColumnRoles, context: InferenceContext) -> bool:
    """Return whether a column such as `owner` or `author` may name the listed entities."""
    statistics = context.statistics[name]
    has_other_subject = not {"address", "name", *PERSON_ROLES}.isdisjoint(roles.values()) or (
        not is_creator_header(name)
        and any(
            context.statistics[other].distinct_count > statistics.distinct_count
            for other in select_columns(roles, {"words", "organization"})
        )
    )
    return (
        not has_other_subject
        and statistics.has_person_name_shape
        and statistics.token_counts.mean() < _MAX_PERSON_MEAN_TOKENS
        and not statistics.is_low_cardinality
    )


def _contains_only_name_part(name: Hashable, roles: ColumnRoles, context: InferenceContext) -> bool:
    """Return whether column `name` is the full name beside a lone given name or surname column."""
    parts = select_columns(roles, PERSON_ROLES)
    return (
        len(parts) == 1
        and roles[parts[0]] != "person"
        and context.statistics[name].is_alphabetic
        and context.statistics[name].overlaps_column(context.statistics[parts[0]])
    )


def holds_person_names(statistics: ColumnStatistics) -> bool:
    """Return whether the values are full personal names."""
    return (
        statistics.has_person_name_shape
        and statistics.given_name_fraction >= MIN_PERSON_GIVEN_NAME_FRACTION
    )


def _infer_name_role(
    has_name_header: bool,
    statistics: ColumnStatistics,
    other_roles: set[str],
    has_person_columns: bool,
) -> str:
    """Return "person", "organization" or "text", given the roles of the other columns."""
    if holds_person_names(statistics) and (has_name_header or not statistics.is_low_cardinality):
        return "person"
    is_plausible_person = (
        statistics.organization_fraction < _MAX_PERSON_ORGANIZATION_FRACTION
        if has_name_header
        else statistics.has_person_name_shape and not statistics.is_low_cardinality
    )
    if has_person_columns and is_plausible_person and not PERSON_ROLES & other_roles:
        return "person"
    if not NAME_ROLES & other_roles and (
        has_name_header or statistics.organization_fraction >= MIN_ORGANIZATION_FRACTION
    ):
        return "organization"
    return (
        "organization"
        if statistics.organization_fraction >= _MIN_SECONDARY_ORGANIZATION_FRACTION
        and "organization" not in other_roles
        else "text"
    )


def _has_person_attributes(roles: ColumnRoles) -> bool:
    return any(
        role == "gender" or (role in ("date", "year") and is_birth_header(name))
        for name, role in roles.items()
    )


def _find_collections(roles: ColumnRoles, context: InferenceContext) -> list[Hashable]:
    """Return the organization columns that group a table's titles, such as an album or a venue."""
    titles = filter(is_title_header, select_columns(roles, {"text"}))
    title_count = max((context.statistics[name].distinct_count for name in titles), default=0)
    if select_columns(roles, {"address", "phone", "email"}):
        return []
    return [
        name
        for name in select_columns(roles, {"organization"})
        if not infer_header_roles(name) and context.statistics[name].distinct_count < title_count
    ]


def _find_sparse_names(roles: ColumnRoles, context: InferenceContext) -> list[Hashable]:
    """Return the name columns that are missing in too many rows to name the entity."""
    filled_counts = {
        name: context.statistics[name].filled_count
        for name in select_columns(roles, {"address", *NAME_ROLES})
    }
    return [
        name
        for name in select_columns(roles, NAME_ROLES)
        if filled_counts[name] < MIN_FILL_RATIO * max(filled_counts.values())
        and (
            roles[name] == "person"
            or context.statistics[name].is_low_cardinality
            or any(
                filled_counts[other] > filled_counts[name]
                for other in select_columns(roles, {roles[name]})
            )
        )
    ]


def _find_creators(roles: ColumnRoles, context: InferenceContext) -> list[Hashable]:
    """Return the author or artist columns of a table that lists works and not their creators."""
    title = next(filter(is_title_header, select_columns(roles, {"text", "organization"})), None)
    if title is None or _has_person_attributes(roles):
        return []
    has_contact_details = "email" in roles.values() or any(
        "organization" in infer_header_roles(name) for name in roles
    )
    creators = []
    for name in filter(is_creator_header, select_columns(roles, {"person"})):
        agreement = measure_agreement(*map(context.sample.get_codes, (title, name)))
        if agreement.exceeds(_MIN_DEPENDENCY_KAPPA) or not (
            agreement.is_conclusive or has_contact_details
        ):
            creators.append(name)
    return creators


def _find_second_parties(roles: ColumnRoles, context: InferenceContext) -> list[Hashable]:
    """Return the personal name columns of everyone but the subject of the table."""
    people = _group_person_columns(roles, context)
    organizations = [
        name for name in select_columns(roles, {"organization"}) if not is_second_party_header(name)
    ]
    if len(people) == 1 and _is_attribute_of_other_entity(people[0], roles, context):
        return list(people[0])
    if not people or len(people) + len(organizations) < 2:
        return []
    people.sort(
        key=lambda party: (
            is_second_party_header(party[0]),
            not _has_person_header(party[0]),
            -_count_names(party, roles, context),
        )
    )
    subject = people[0]
    for other in people[1:]:
        if _explains_attributes_better(other, subject, roles, context):
            subject = other
    if organizations and _lists_organizations(organizations[0], subject, roles, context):
        subject = ()
    return [name for party in people if party != subject for name in party]


def _has_person_header(name: Hashable) -> bool:
    header_roles = infer_header_roles(name)
    return is_creator_header(name) or not {"name", *PERSON_ROLES}.isdisjoint(header_roles)


def _is_attribute_of_other_entity(
    person: _Party, roles: ColumnRoles, context: InferenceContext
) -> bool:
    """Return whether `person` recurs across more specific addresses or texts, as an agent does."""
    is_second_party = is_second_party_header(person[0])
    if _has_person_attributes(roles) or (_has_person_header(person[0]) and not is_second_party):
        return False
    columns = select_columns(roles, {"address"})[:1]
    if columns:
        columns += select_columns(roles, {"house_number"})[:1]
    elif is_second_party:
        columns = select_columns(roles, {"text"})[:1]
    if not columns:
        return False
    names, entities = _get_name_codes(person, roles, context), context.sample.get_codes(*columns)
    agreement = measure_agreement(names, entities)
    return (
        compute_repeated_fraction(names) >= _MIN_SECOND_PARTY_REPEATED_FRACTION
        and count_distinct_codes(entities) > count_distinct_codes(names)
        and agreement.is_conclusive
        and agreement.kappa < _MAX_INDEPENDENT_KAPPA
    )


def _group_person_columns(roles: ColumnRoles, context: InferenceContext) -> list[_Party]:
    """Group the personal name columns by the person that they name."""
    groups: dict[Hashable, list[Hashable]] = {}
    for name in select_columns(roles, {"given_name"}):
        # Two given name columns belong to two people only if each has a surname column.
        if len(groups) < max(len(select_columns(roles, {"surname"})), 1):
            groups[name] = [name]
    for name in select_columns(roles, {"given_name", "surname", "middle_name"}):
        if name not in groups and (groups or roles[name] == "surname"):
            words = set(normalize_header(name).split())
            closest = max(
                groups,
                key=lambda given_name: (
                    is_second_party_header(given_name) == is_second_party_header(name),
                    -len(words ^ set(normalize_header(given_name).split())),
                    -abs(context.positions[given_name] - context.positions[name]),
                ),
                default=name,
            )
            groups.setdefault(closest, []).append(name)
    for name in select_columns(roles, {"person"}):
        statistics = context.statistics[name]
        overlapping = (key for key in groups if statistics.overlaps_column(context.statistics[key]))
        groups.setdefault(next(overlapping, name), []).append(name)
    return [tuple(group) for group in groups.values()]


def get_name_columns(party: _Party, roles: ColumnRoles) -> list[Hashable]:
    """Return the fewest columns of `party` that make up its whole name."""
    by_role = {roles[name]: name for name in reversed(party)}
    parts = [by_role[role] for role in ("given_name", "surname") if role in by_role]
    return [by_role["person"]] if len(parts) < 2 and "person" in by_role else parts or [party[0]]


def _get_name_codes(party: _Party, roles: ColumnRoles, context: InferenceContext) -> np.ndarray:
    return context.sample.get_codes(*get_name_columns(party, roles))


def _count_names(party: _Party, roles: ColumnRoles, context: InferenceContext) -> int:
    return count_distinct_codes(_get_name_codes(party, roles, context))


def _explains_attributes_better(
    challenger: _Party, subject: _Party, roles: ColumnRoles, context: InferenceContext
) -> bool:
    """Return whether `subject` repeats, while only `challenger` determines the attributes."""
    attributes = select_columns(roles, {"address", "postcode", "phone", "email"})
    attributes += filter(is_birth_header, select_columns(roles, {"date"}))

    def compute_score(party: _Party) -> float:
        groups = _get_name_codes(party, roles, context)
        agreements = (measure_agreement(groups, context.sample.get_codes(a)) for a in attributes)
        return sum(agreement.kappa for agreement in agreements if agreement.is_conclusive)

    repeated_fraction = compute_repeated_fraction(_get_name_codes(subject, roles, context))
    return (
        repeated_fraction >= _MIN_SECOND_PARTY_REPEATED_FRACTION
        and (score := compute_score(challenger)) >= _MIN_DEPENDENCY_KAPPA
        and compute_score(subject) < _MAX_SECOND_PARTY_SCORE_RATIO * score
    )


def _lists_organizations(
    organization: Hashable, person: _Party, roles: ColumnRoles, context: InferenceContext
) -> bool:
    """Return whether `organization` is the subject, and `person` merely its contact."""
    is_contact = is_second_party_header(person[0])
    if _has_person_attributes(roles) or (_has_person_header(person[0]) and not is_contact):
        return False
    if _explains_attributes_better((organization,), person, roles, context):
        return True
    if _explains_attributes_better(person, (organization,), roles, context):
        return False
    ratio = _count_names((organization,), roles, context) / max(
        _count_names(person, roles, context), 1
    )
    if not is_contact:
        return roles[person[0]] == "person" and ratio >= _MIN_ORGANIZATION_RATIO
    employment = measure_agreement(
        _get_name_codes(person, roles, context), context.sample.get_codes(organization)
    )
    is_staff_list = employment.exceeds(_MIN_DEPENDENCY_KAPPA) or (
        not employment.is_conclusive and "email" in roles.values()
    )
    return ratio >= _MIN_ORGANIZATION_RATIO_WITH_CONTACT or not is_staff_list
