"""Detection of the columns that are components of one name, address, date or coordinate pair."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from workbench.schema.headers import infer_component_role, is_birth_header, normalize_header

# The roles of each kind of group, in the order in which they are compared.
COMPONENT_ROLES = {
    "name": ("surname", "given_name", "middle_name", "suffix"),
    "address": ("address", "house_number", "street_type", "postcode", "place", "unit"),
    "date": ("year", "month", "day"),
    "coordinates": ("latitude", "longitude"),
}
_KIND_BY_ROLE = {role: kind for kind, roles in COMPONENT_ROLES.items() for role in roles}
# A second, numbered column of one of these roles implies a second group: `city_1`, `city_2`.
_UNREPEATED_ROLES = ("given_name", "place", "year", "latitude")
_GENERIC_ROLES = (None, "category", "number", "text", "identifier")
_GENERIC_WORD = (
    r"\d+|[a-z]|name|code|cd|line|number|num|no|nr|of|house|building|post|family|sur|fore|mid"
    r"|initial|type|plus|iso|abbr|or|two|one|deg"
)


class ColumnGroup(NamedTuple):
    """Columns whose golden values come from one row. `roles` is in order of comparison."""

    kind: str
    qualifier: frozenset[str]  # The header words that distinguish it, such as `billing`.
    roles: dict[Hashable, str]


class _ComponentColumn(NamedTuple):
    column: Hashable
    position: int
    role: str
    qualifier: frozenset[str] | None  # None if the header does not name the role.
    number: str  # The first number in the header, or "1".
    component: str  # The role; for a place, its header word, such as `city`.


def find_column_groups(
    columns: Sequence[Hashable], roles: Mapping[Hashable, str]
) -> list[ColumnGroup]:
    """Return the groups among `columns`. A column without a role is classified by its header."""
    components = [
        component
        for position, column in enumerate(columns)
        if (component := _parse_component_column(column, position, roles.get(column)))
    ]
    groups = []
    for kind, role_order in COMPONENT_ROLES.items():
        by_qualifier = _group_by_qualifier(
            [component for component in components if component.role in role_order]
        )
        _merge_fragments(by_qualifier)
        for qualifier, members in by_qualifier.items():
            if not any(
                component.role == "address" for component in members
            ):  # `unit` may be kg or lb.
                members = [component for component in members if component.role != "unit"]
            members.sort(
                key=lambda component: (role_order.index(component.role), component.position)
            )
            if len(members) > 1 or any(component.role == "address" for component in members):
                groups.append(
                    ColumnGroup(kind, qualifier, {member.column: member.role for member in members})
                )
    return groups


def _parse_component_column(
    column: Hashable, position: int, role: str | None
) -> _ComponentColumn | None:
    header = str(column)
    header_role = infer_component_role(header)
    if role in _GENERIC_ROLES or header_role in COMPONENT_ROLES["coordinates"]:
        role = header_role
    if role is None or role not in _KIND_BY_ROLE:
        return None
    words = normalize_header(header).split()
    role_words = [
        word for word in words if infer_component_role(word) in COMPONENT_ROLES[_KIND_BY_ROLE[role]]
    ]
    qualifier = {
        word for word in words if word not in role_words and not re.fullmatch(_GENERIC_WORD, word)
    }
    if is_birth_header(header):
        qualifier = {word for word in qualifier if not is_birth_header(word)} | {"birth"}
    return _ComponentColumn(
        column,
        position,
        role,
        frozenset(qualifier) if header_role or "birth" in qualifier else None,
        next(filter(str.isdigit, words), "1"),
        " ".join(role_words) if role == "place" else role,
    )


def _group_by_qualifier(
    components: list[_ComponentColumn],
) -> dict[frozenset[str], list[_ComponentColumn]]:
    """Group `components` by qualifier.

    One without a qualifier joins the preceding group, unless it starts a second street, name or
    date.
    """
    numbered_qualifiers = {
        member.qualifier
        for member in components
        if member.role in _UNREPEATED_ROLES and member.number != "1"
    }
    groups: dict[frozenset[str], list[_ComponentColumn]] = {}
    key: frozenset[str] = frozenset()
    for component in components:
        if component.qualifier is not None:
            key = component.qualifier | (
                {component.number} if component.qualifier in numbered_qualifiers else set()
            )
        elif component.role in ("address", "given_name", "year"):
            previous_roles = [member.role for member in groups.get(key, [])]
            if component.role in previous_roles and previous_roles[-1] != component.role:
                key = frozenset({str(component.column)})
        groups.setdefault(key, []).append(component)
    return groups


def _merge_fragments(groups: dict[frozenset[str], list[_ComponentColumn]]) -> None:
    """Merge `city` and `zip` into the nearest group that lacks them, such as `mailing_street`."""
    for key in sorted(groups, key=len):
        components = groups[key]
        component_names = {component.component for component in components}
        distances = {
            other_key: min(
                abs(left.position - right.position) for left in components for right in members
            )
            for other_key, members in groups.items()
            if key < other_key
            and component_names.isdisjoint(component.component for component in members)
            # `birth_city` and a single `license_state` are not parts of the unqualified address.
            and not (
                members[0].role == "place" and ("birth" in other_key - key or len(members) == 1)
            )
        }
        if distances:
            groups[min(distances, key=distances.__getitem__)] += groups.pop(key)
