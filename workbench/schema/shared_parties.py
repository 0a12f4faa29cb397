"""Detection of a person whom the rows of many unrelated entities name, such as a case worker.

Such a person's name determines their phone and email, so it passes for the subject of a table of
events. It is not, if the other columns identify far more entities and are independent of it.
"""

from collections.abc import Hashable

from workbench.schema.context import (
    MIN_FILL_RATIO,
    NAME_ROLES,
    ColumnRoles,
    InferenceContext,
    select_columns,
)
from workbench.schema.dependencies import measure_agreement
from workbench.schema.entity_type import MIN_ORGANIZATION_FRACTION, holds_person_names
from workbench.schema.headers import (
    is_birth_header,
    is_second_party_header,
    is_subject_header,
)

_PARTY_ROLES = frozenset({"name", "person", "related", "words", "category"})
_SUBJECT_ROLES = NAME_ROLES | {"address", "place"}
_MIN_ROWS_PER_PARTY = 2
_MIN_ENTITIES_PER_PARTY = 2
_MIN_OWNED_KAPPA = 0.9
_MAX_INDEPENDENT_KAPPA = 0.2
_MIN_GIVEN_NAME_FRACTION = 0.15


def find_shared_parties(
    roles: ColumnRoles, context: InferenceContext
) -> dict[Hashable, list[Hashable]]:
    """Return the name column of each shared party, with the columns of its contact details.

    `roles` are the hypotheses of single columns, with provisional roles.
    """
    statistics, get_codes, parties = context.statistics, context.sample.get_codes, {}
    contacts = select_columns(roles, {"phone", "email"})
    for party in select_columns(roles, _PARTY_ROLES) if contacts else []:
        column = statistics[party]
        if (
            column.filled_count < _MIN_ROWS_PER_PARTY * column.distinct_count
            or is_subject_header(party)
            or not holds_person_names(column)
        ):
            continue
        owned = [
            name
            for name in contacts
            if measure_agreement(get_codes(party), get_codes(name)).exceeds(_MIN_OWNED_KAPPA)
        ]
        if owned and any(
            statistics[name].distinct_count >= _MIN_ENTITIES_PER_PARTY * column.distinct_count
            and statistics[name].filled_count >= MIN_FILL_RATIO * column.filled_count
            and _can_identify_subject(name, roles[name], party, context)
            and measure_agreement(get_codes(party), get_codes(name)).kappa < _MAX_INDEPENDENT_KAPPA
            for name in roles
        ):
            parties[party] = owned
    return parties


def _can_identify_subject(
    name: Hashable, role: str, party: Hashable, context: InferenceContext
) -> bool:
    """Return whether column `name` identifies an entity, and not an item that `party` ordered."""
    statistics = context.statistics[name]
    if role not in ("name", "words"):
        return role in _SUBJECT_ROLES or (role == "date" and is_birth_header(name))
    return (
        is_second_party_header(party)
        or is_subject_header(name)
        or statistics.given_name_fraction >= _MIN_GIVEN_NAME_FRACTION
        or statistics.organization_fraction >= MIN_ORGANIZATION_FRACTION
    )
