"""The identity test: which columns describe the entity, and which an event or a second party.

Rows that agree on the subject's name and on an independent attribute are presumed matches, the
anchor groups. Every other column is tested by how often it agrees within those groups.
"""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from workbench.schema.context import (
    NAME_ROLES,
    PERSON_ROLES,
    ColumnRoles,
    InferenceContext,
    select_columns,
)
from workbench.schema.dependencies import (
    Agreement,
    combine_codes,
    compute_collision_rate,
    compute_repeated_fraction,
    count_distinct_codes,
    count_repeated_rows,
    measure_agreement,
)
from workbench.schema.entity_type import MIN_ORGANIZATION_FRACTION, get_name_columns
from workbench.schema.exclusions import ExclusionReason
from workbench.schema.headers import (
    infer_header_roles,
    is_birth_header,
    is_event_header,
    is_provenance_header,
    is_second_party_header,
    is_title_header,
)
from workbench.schema.redundancy import find_derived_columns, find_second_party_attributes

_CONTACT_ROLES = frozenset({"address", "phone", "email"})
_SPECIFIC_ROLES = _CONTACT_ROLES | {"latitude", "coordinates"}
_LOCALITY_ROLES = frozenset({"postcode", "place"})
_DATE_ROLES = frozenset({"date", "year", "month", "day"})
_CONTEXT_ROLES = _DATE_ROLES | {
    *("category", "number", "measure", "identifier", "text", "organization", "website")
}
_NAMESAKE_ROLES = _SPECIFIC_ROLES | {"organization", "text", "identifier", "date"}

_MIN_ATTRIBUTE_FILL_RATIO = 0.3
_MIN_NAME_COLLISION_LIFT = 5  # Observed over expected pairs of equal personal names.
_MIN_EVENT_TABLE_REPEATED_FRACTION = 0.4
_MIN_NAMESAKE_REPEATED_FRACTION = 0.2
_MAX_INDEPENDENT_KAPPA = 0.1
_MIN_EVIDENCE_LIFT = 2
_MIN_EVIDENCE_EXTRA_PAIRS = 3
_MIN_DEPENDENT_KAPPA = 0.5
_MIN_DETERMINED_KAPPA = 0.9
_MAX_SHARED_DISTINCT_FRACTION = 0.3
_MAX_COLLISION_RATE = 0.2  # Above it, one entity fills the table, and agreement tests nothing.


def find_non_identity_columns(
    roles: ColumnRoles, context: InferenceContext
) -> dict[Hashable, ExclusionReason]:
    """Return the columns of `roles` that must not be compared, each with the reason."""
    reasons = dict.fromkeys(find_derived_columns(roles, context), ExclusionReason.DERIVED)
    roles = {name: role for name, role in roles.items() if name not in reasons}
    name_columns = _select_subject_columns(roles)
    if not name_columns:
        return reasons
    for name in find_second_party_attributes(roles, context, name_columns):
        if name not in name_columns:
            reasons[name] = ExclusionReason.SECOND_PARTY
    roles = {name: role for name, role in roles.items() if name not in reasons}
    test = _IdentityTest(roles, context, name_columns)
    if shared := [name for name in roles if test.is_shared_attribute(name)]:
        reasons |= dict.fromkeys(shared, ExclusionReason.SECOND_PARTY)
        roles = {name: role for name, role in roles.items() if name not in reasons}
        test = _IdentityTest(roles, context, name_columns)
    return reasons | {
        name: reason for name in test.context_columns if (reason := test.find_reason(name))
    }


def _select_subject_columns(roles: ColumnRoles) -> list[Hashable]:
    """Return the columns of the entity's name, or of what serves as its name."""
    if people := select_columns(roles, PERSON_ROLES):
        return get_name_columns(tuple(people), roles)
    if organizations := select_columns(roles, {"organization"}):
        return organizations[:1]
    if addresses := select_columns(roles, {"address"}):
        return addresses[:1] + select_columns(roles, {"house_number"})[:1]
    texts = sorted(select_columns(roles, {"text"}), key=lambda name: not is_title_header(name))
    return (texts or select_columns(roles, {"email", "phone", "website"}))[:1]


class _IdentityTest:
    """Tests of single columns against the anchor groups. All statistics are computed lazily."""

    def __init__(
        self, roles: ColumnRoles, context: InferenceContext, name_columns: list[Hashable]
    ) -> None:
        self._roles, self._name_columns = roles, name_columns
        self._statistics, self._sample = context.statistics, context.sample
        self._is_person = roles[name_columns[0]] in PERSON_ROLES
        others = {name: role for name, role in roles.items() if name not in name_columns}
        births = list(filter(is_birth_header, select_columns(others, _DATE_ROLES)))
        self._has_birth_column = bool(births)
        self.context_columns = [
            name for name in select_columns(others, _CONTEXT_ROLES) if name not in births
        ]
        min_filled_count = _MIN_ATTRIBUTE_FILL_RATIO * min(
            self._statistics[name].filled_count for name in name_columns
        )
        dense = {
            name: role
            for name, role in others.items()
            if self._statistics[name].filled_count >= min_filled_count
        }
        self._specific_attributes = [
            name
            for name, role in dense.items()
            if role in _SPECIFIC_ROLES or (role == "date" and name in births)
        ]
        self._coarse_attributes = [
            name
            for name, role in dense.items()
            if role in _LOCALITY_ROLES or (role == "year" and name in births)
        ]

    @cached_property
    def _name_codes(self) -> np.ndarray:
        return self._sample.get_codes(*self._name_columns)

    def _build_anchor_groups(self, attributes: list[Hashable]) -> np.ndarray:
        """Group the rows by name and by that one of `attributes` which pairs the most rows."""
        groupings = (self._sample.get_codes(*self._name_columns, name) for name in attributes)
        return max(groupings, key=count_repeated_rows, default=self._name_codes)

    @cached_property
    def _anchor_groups(self) -> np.ndarray:
        finest = sorted(
            self._coarse_attributes, key=lambda name: -self._statistics[name].distinct_count
        )
        return self._build_anchor_groups(self._specific_attributes or finest[:1])

    @cached_property
    def _is_name_reliable(self) -> bool:
        """Whether equal names suggest one entity. Titles and product names have variants."""
        first = self._name_columns[0]
        if not self._is_person:
            return self._roles[first] == "organization" and (
                self._statistics[first].organization_fraction >= MIN_ORGANIZATION_FRACTION
                or "organization" in infer_header_roles(first)
            )
        parts = (
            self._sample.compute_end_token_codes(first)
            if len(self._name_columns) == 1
            else map(self._sample.get_codes, self._name_columns)
        )
        codes, first_rows = np.unique(self._name_codes, return_index=True)
        chance_rate = np.prod([compute_collision_rate(p[first_rows[codes >= 0]]) for p in parts])
        observed_rate = compute_collision_rate(self._name_codes)
        return bool(observed_rate > _MIN_NAME_COLLISION_LIFT * chance_rate)

    @cached_property
    def _are_anchors_reliable(self) -> bool:
        has_name = self._roles[self._name_columns[0]] in NAME_ROLES
        return (has_name and bool(self._specific_attributes)) or self._is_name_reliable

    @cached_property
    def _is_event_table(self) -> bool:
        """Whether identities repeat verbatim, as they do when each row is an event."""
        attributes = self._specific_attributes + self._coarse_attributes
        identities = combine_codes(
            self._name_codes, *(self._sample.get_codes(name) + 1 for name in attributes)
        )
        if self._specific_attributes:  # Missing values must not pass for equal ones.
            codes = [self._sample.get_codes(name) for name in self._specific_attributes]
            identities = np.where(np.max(codes, axis=0) >= 0, identities, -1)
        if compute_repeated_fraction(identities) < _MIN_EVENT_TABLE_REPEATED_FRACTION:
            return False
        is_organization = not self._is_person and self._is_name_reliable
        if not is_organization and any(self._shows_namesakes(n, identities) for n in self._roles):
            return False
        return self._are_anchors_reliable or any(
            is_event_header(name)
            and not measure_agreement(identities, self._sample.get_codes(name)).exceeds(
                _MIN_DEPENDENT_KAPPA
            )
            for name in self.context_columns
        )

    def _shows_namesakes(self, name: Hashable, identities: np.ndarray) -> bool:
        """Return whether column `name` splits the rows of one identity into groups of their own.

        An affiliation or a birth date does. A committee is shared with other identities.
        """
        role = self._roles[name]
        if role not in _NAMESAKE_ROLES or is_event_header(name) or is_second_party_header(name):
            return False
        codes = self._sample.get_codes(name)
        agreement = measure_agreement(identities, codes)
        if not agreement.is_conclusive or agreement.kappa >= _MIN_DETERMINED_KAPPA:
            return False
        is_affiliation = self._statistics[name].organization_fraction >= MIN_ORGANIZATION_FRACTION
        if (
            is_affiliation
            and self._is_person
            and not self._specific_attributes
            and _exceeds_chance(agreement)
        ):
            return True
        return compute_repeated_fraction(
            codes
        ) >= _MIN_NAMESAKE_REPEATED_FRACTION and measure_agreement(codes, identities).exceeds(
            _MIN_DEPENDENT_KAPPA
        )

    def is_shared_attribute(self, name: Hashable) -> bool:
        """Return whether an address or phone varies within entities and is shared between them.

        That of a shop or a clinic does. The addresses of a chain's branches are not shared.
        """
        statistics, role = self._statistics[name], self._roles[name]
        if role in _LOCALITY_ROLES:
            is_suspect = (
                is_second_party_header(name, is_name=False)
                or is_event_header(name)
                or (role == "postcode" and role not in infer_header_roles(name))
            )
        elif role == "address" and "house_number" in self._roles.values():
            is_suspect = False  # Street names are always shared.
        else:
            is_suspect = (
                role in _CONTACT_ROLES
                and statistics.distinct_count
                <= _MAX_SHARED_DISTINCT_FRACTION * statistics.filled_count
            )
        if not is_suspect or name in self._name_columns:
            return False
        codes = self._sample.get_codes(name)
        if min(map(compute_collision_rate, (codes, self._name_codes))) > _MAX_COLLISION_RATE:
            return False
        others = [other for other in self._specific_attributes if other != name]
        agreement = measure_agreement(self._build_anchor_groups(others), codes)
        return (
            agreement.is_conclusive
            and agreement.kappa < _MAX_INDEPENDENT_KAPPA
            and not measure_agreement(codes, self._name_codes).exceeds(_MAX_INDEPENDENT_KAPPA)
            and (
                self._is_name_reliable or (bool(others) and (self._is_person or role == "postcode"))
            )
        )

    def find_reason(self, name: Hashable) -> ExclusionReason | None:
        """Return why the context column `name` is excluded, or None if it is evidence."""
        role, is_event = self._roles[name], is_event_header(name)
        is_party = is_second_party_header(name) or role == "organization"
        agreement = measure_agreement(self._anchor_groups, self._sample.get_codes(name))
        if not agreement.is_conclusive:
            is_metadata = is_provenance_header(name) or (role == "measure" and is_event)
            return ExclusionReason.EVENT if is_metadata else None
        reason = ExclusionReason.SECOND_PARTY if is_party else ExclusionReason.EVENT
        # The other columns of unreliable anchors may separate flats or product variants.
        is_excludable = is_event or is_party or role == "date" or self._are_anchors_reliable
        if is_excludable and self._is_event_table:
            has_attributes = bool(self._specific_attributes)
            if not (is_event or self._is_person or has_attributes) and self._is_paraphrased(name):
                return None
            if (role == "category" or is_party) and self._are_anchors_reliable:
                return reason  # Relatives share these as often as the rows of one entity do.
            is_strict = is_event or not (has_attributes or role == "identifier")
            min_kappa = _MIN_DETERMINED_KAPPA if is_strict else _MIN_DEPENDENT_KAPPA
            return reason if agreement.kappa < min_kappa else None
        is_hinted = is_event or is_second_party_header(name)
        is_testable = is_hinted or (self._are_anchors_reliable and self._can_mislead(name))
        if not is_testable or self._has_evidence(name, agreement):
            return None
        return reason if is_hinted or is_party else ExclusionReason.NO_EVIDENCE

    def _is_paraphrased(self, name: Hashable) -> bool:
        """Return whether each identity has one text of its own in column `name`, in any wording."""
        if self._roles[name] != "text":
            return False
        codes = self._sample.compute_rare_token_codes(name)
        return measure_agreement(self._anchor_groups, codes).exceeds(_MIN_DEPENDENT_KAPPA) and (
            self._statistics[name].distinct_count >= count_distinct_codes(self._anchor_groups)
            or measure_agreement(codes, self._anchor_groups).exceeds(_MIN_DEPENDENT_KAPPA)
        )

    def _can_mislead(self, name: Hashable) -> bool:
        """Return whether column `name` would do harm if it carried no evidence.

        Training gives such a category or number no weight, provided that other fields show it the
        matches. Names, identifiers and dates that may be births keep strong priors.
        """
        if not (self._is_person or self._specific_attributes):
            return True
        if self._roles[name] == "date":
            return not self._has_birth_column
        return self._roles[name] not in _DATE_ROLES | {"category", "number"}

    def _has_evidence(self, name: Hashable, agreement: Agreement) -> bool:
        """Return whether anchor groups agree on column `name`, exactly or approximately."""
        if _exceeds_chance(agreement):
            return True
        if self._roles[name] in ("text", "organization"):
            codes = self._sample.compute_rare_token_codes(name)
        elif self._roles[name] in ("number", "measure", "year"):
            codes = self._sample.compute_quantile_codes(name)
        else:
            return False
        return _exceeds_chance(measure_agreement(self._anchor_groups, codes))


def _exceeds_chance(agreement: Agreement) -> bool:
    extra_rate = agreement.rate - _MIN_EVIDENCE_LIFT * agreement.chance_rate
    return (
        agreement.kappa >= _MAX_INDEPENDENT_KAPPA
        or extra_rate * agreement.pair_count >= _MIN_EVIDENCE_EXTRA_PAIRS
    )
