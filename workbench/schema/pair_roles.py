"""The role of a pair of columns, whose roles in their own tables may differ."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

from workbench.schema.column_pairing import ColumnPair
from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.context import NAME_ROLES
from workbench.schema.derived_columns import BIRTH_YEAR, DATE_COMPONENTS
from workbench.schema.headers import infer_header_roles
from workbench.schema.roles import ROLES, ColumnRoles, assign_roles
from workbench.standardize.encoding import EncodedColumn

# Breaks ties. A role that suits any values comes before one that parses them.
_ROLE_PRECEDENCE = (
    *("email", "website", "phone", "date", "address"),
    *("organization", "person", "surname", "given_name", "place", "year", "measure", "number"),
)
_IDENTIFYING_ROLES = NAME_ROLES | {"address", "phone", "email", "website", "text"}
_COORDINATE_ROLES = "latitude", "longitude", "coordinates"


def resolve_pair_roles(
    pairs: Sequence[ColumnPair],
    stack_pair: Callable[[ColumnPair], EncodedColumn],
    user_roles: Mapping[Hashable, str],
) -> ColumnRoles:
    """Return the role of each of `pairs` by left label. `stack_pair` reads both sides' values."""
    stacked_roles = []
    if any(pair.roles[0] != pair.roles[1] or None in pair.roles for pair in pairs):
        columns = [stack_pair(pair) for pair in pairs]
        for side in (0, 1):
            labelled = {p.sources[side].label: c for p, c in zip(pairs, columns, strict=True)}
            stacked_roles.append(assign_roles(labelled, dict.fromkeys(labelled), False, True))
    roles = {}
    for pair in pairs:
        votes = [r.get(s.label) for r, s in zip(stacked_roles, pair.sources, strict=False)]
        label = pair.sources[0].label
        roles[label] = user_roles.get(label) or _choose_role(pair, votes)
    if _IDENTIFYING_ROLES.isdisjoint(roles.values()):
        # In a list of places, the place is the entity's name.
        names = [
            (len(column.values), str(label), label)
            for (label, role), pair in zip(roles.items(), pairs, strict=True)
            if role == "place"
            and label not in user_roles
            and not ColumnStatistics(column := stack_pair(pair)).is_low_cardinality
        ]
        if names:
            roles[max(names)[2]] = "organization"
    return roles


def _choose_role(pair: ColumnPair, votes: list[str | None]) -> str:
    """Return the role that fits both sides. `votes` were inferred from the stacked values."""
    if any(source.component == BIRTH_YEAR for source in pair.sources):
        return "date"  # A year alone is compared as a date of unknown day.
    if role := pair.sources[0].role or pair.sources[1].role:
        return role
    if pair.is_translated:
        return pair.roles[0] if pair.roles[0] in ("gender", "place") else "category"
    for role in _COORDINATE_ROLES:
        if role in pair.roles:
            return role
    if pair.is_measurement and {*DATE_COMPONENTS, "date"}.isdisjoint(pair.roles):
        return "measure"
    if pair.roles[0] is not None and pair.roles[0] == pair.roles[1]:
        return pair.roles[0]
    counts = Counter(role for role in (*pair.roles, *votes) if role)
    for source, role in zip(pair.sources, pair.roles, strict=True):
        if role and role in infer_header_roles(source.label):
            counts[role] += 1
    if pair.agreement.is_numeric and not {"number", "category"}.isdisjoint(pair.roles):
        counts["number"] += counts.pop("identifier", 0)  # Zero padding makes numbers resemble ids.
    if not counts:
        return "number" if pair.agreement.is_numeric else "identifier"
    precedence = (*_ROLE_PRECEDENCE, *ROLES)
    return min(counts, key=lambda role: (-counts[role], precedence.index(role)))
