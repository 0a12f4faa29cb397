"""Detection of columns whose evidence would count twice, or would count for the wrong party."""

from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np

from workbench.schema.context import ColumnRoles, InferenceContext, select_columns
from workbench.schema.dependencies import (
    MIN_PAIR_COUNT,
    compute_collision_rate,
    measure_agreement,
)
from workbench.schema.entity_type import MIN_ORGANIZATION_FRACTION
from workbench.schema.headers import is_second_party_header

CONTACT_ROLES = ("address", "postcode", "phone", "email", "website")

_TEXT_ROLES = ("organization", "text")
_MIN_CONTACT_COPY_FRACTION = 0.6
_MIN_COPY_FRACTION = 0.9
_MAX_COPY_COLLISION_RATE = 0.2
_MAX_EXTRA_ROW_FRACTION = 0.1
_MIN_OWNED_KAPPA = 0.7
_MAX_UNOWNED_KAPPA = 0.4


def find_derived_columns(roles: ColumnRoles, context: InferenceContext) -> list[Hashable]:
    """Return the columns that copy an earlier column of `roles`, or a part of a whole name."""
    derived = []
    parts = select_columns(roles, {"given_name", "surname"})
    if len({roles[name] for name in parts}) == 1:
        derived += [
            part
            for part in parts
            for whole in select_columns(roles, {"person", "organization"})
            if context.statistics[whole].filled_count >= context.statistics[part].filled_count
            and context.statistics[whole].overlaps_column(context.statistics[part])
        ]
    for family in (*((role,) for role in (*CONTACT_ROLES, "identifier", "date")), _TEXT_ROLES):
        names = sorted(select_columns(roles, family), key=lambda name: family.index(roles[name]))
        if len(names) < 2:
            continue
        hashes = {name: context.sample.compute_value_hashes(name) for name in names}
        min_fraction = (
            _MIN_CONTACT_COPY_FRACTION if family[0] in CONTACT_ROLES else _MIN_COPY_FRACTION
        )
        for original, copy in combinations(names, 2):
            is_filled = hashes[copy] != 0
            if (
                original not in derived
                and np.count_nonzero(is_filled) >= MIN_PAIR_COUNT
                and np.mean(hashes[original][is_filled] == hashes[copy][is_filled]) >= min_fraction
                and np.mean(hashes[original][is_filled] == 0) <= _MAX_EXTRA_ROW_FRACTION
                and compute_collision_rate(context.sample.get_codes(copy))
                <= _MAX_COPY_COLLISION_RATE
            ):
                derived.append(copy)
    return derived


def find_second_party_attributes(
    roles: ColumnRoles, context: InferenceContext, name_columns: Sequence[Hashable]
) -> list[Hashable]:
    """Return the contact details of other parties, where the subject has its own of that role.

    An employer's address is determined by the employer's name, even across different subjects.
    """
    columns_by_role = {
        role: names
        for role in (*CONTACT_ROLES, "place")
        if len(names := select_columns(roles, {role})) > 1
    }
    attributes = [
        name
        for names in columns_by_role.values()
        if not all(is_second_party_header(name, is_name=False) for name in names)
        for name in names
        if is_second_party_header(name, is_name=False)
    ]
    if not columns_by_role.keys() - {"place"}:
        return attributes
    sample = context.sample
    for party in select_columns(roles, {"organization", "text", "category"}):
        statistics = context.statistics[party]
        if party in name_columns or not (
            roles[party] == "organization"
            or is_second_party_header(party)
            or statistics.organization_fraction >= MIN_ORGANIZATION_FRACTION
            or (statistics.has_person_name_shape and statistics.given_name_fraction > 0)
        ):
            continue
        groups, subjects = sample.get_codes(party), sample.get_codes(*name_columns)
        owned: list[Hashable] = []
        for role, names in columns_by_role.items():
            agreements = {
                name: measure_agreement(groups, sample.get_codes(name), differing=subjects)
                for name in names
            }
            has_own = any(
                agreement.is_conclusive and agreement.kappa < _MAX_UNOWNED_KAPPA
                for agreement in agreements.values()
            )
            if has_own and (role != "place" or owned):
                owned += [name for name in names if agreements[name].exceeds(_MIN_OWNED_KAPPA)]
        attributes += owned
    return attributes
