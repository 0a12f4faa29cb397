"""Candidate pairs of columns, with the evidence from headers, roles, values and anchor pairs."""

from collections.abc import Hashable
from typing import NamedTuple

import pyarrow as pa

from workbench.schema.anchor_pairs import AnchorPairs, TableProfile
from workbench.schema.column_agreement import Agreement, AgreementMeter
from workbench.schema.column_mapping import compute_header_similarity
from workbench.schema.context import NAME_ROLES
from workbench.schema.derived_columns import (
    DATE_COMPONENTS,
    ColumnSource,
    derive_anchor_texts,
    propose_date_sources,
    propose_joins_by_content,
    propose_joins_by_role,
)
from workbench.schema.headers import is_birth_header
from workbench.schema.value_overlap import ColumnProfile, compute_value_overlap
from workbench.schema.value_translation import (
    measure_code_agreement,
)
from workbench.utils.progress import check_cancelled

# Two columns with one of these roles hold the same attribute, whatever their headers.
CONTACT_ROLES = {"address", "postcode", "phone", "email"}
# Equal headers do not prove that two such columns use the same codes or units.
CODED_ROLES = {"category", "number", "identifier", "measure", None}
# Roles that inference often confuses.
_RELATED_ROLES = NAME_ROLES | {"place", "category", "text"}
_STANDARDIZED_ROLES = NAME_ROLES | CONTACT_ROLES | {"date"}

MIN_VALUE_OVERLAP = 0.3
_MIN_HEADER_SIMILARITY = 0.85
_MIN_TRANSLATION_GAIN = 0.1
_MAX_MEASURED_CANDIDATES = 1500

_AGREEMENT_WEIGHT = 10
_COVERAGE_EXPONENT = 0.3
_DERIVATION_PENALTY = 0.3
_TIE_BREAK_WEIGHT = 0.25  # Of headers, roles and values, once there is agreement.
_VALUE_OVERLAP_WEIGHT = 2
_RELATED_ROLE_WEIGHT = 0.3
_FILL_EXPONENT = 0.5


class Operand(NamedTuple):
    """A source that may be paired."""

    source: ColumnSource
    role: str | None
    profile: ColumnProfile | None  # None if the source is derived.
    is_role_join: bool = False
    wholes: tuple[Hashable, ...] = ()  # The other table's columns that contain each joined part.


class Candidate(NamedTuple):
    """Two operands that may correspond."""

    left: Operand
    right: Operand
    header_similarity: float
    value_overlap: float
    agreement: Agreement = Agreement()
    texts: tuple[pa.Array, pa.Array] | None = None  # The cells on the anchor pairs.
    needs_translation: bool = False

    @property
    def has_same_role(self) -> bool:
        return self.left.role == self.right.role is not None

    @property
    def has_related_role(self) -> bool:
        roles = {self.left.role, self.right.role}
        return self.has_same_role or self.right.role is None or roles <= _RELATED_ROLES

    @property
    def has_similar_header(self) -> bool:
        return self.header_similarity >= (_MIN_HEADER_SIMILARITY if self.has_same_role else 1)

    @property
    def profiles(self) -> list[ColumnProfile]:
        return [operand.profile for operand in (self.left, self.right) if operand.profile]


def make_operand(source: ColumnSource, table: TableProfile, role: str | None = None) -> Operand:
    if source.is_plain:
        profile = table[source.label]
        return Operand(source, profile.role or ("date" if profile.is_date else None), profile)
    roles = tuple(table[name].role for name in source.columns)
    return Operand(
        source, role or source.role or ("date" if roles == DATE_COMPONENTS else None), None
    )


def list_operands(
    table: TableProfile, other: TableProfile, anchors: AnchorPairs | None
) -> list[Operand]:
    """Return the columns of `table`, and those derived from it. It is the left of `anchors`."""
    operands = [make_operand(ColumnSource((name,)), table) for name in table]
    role_joins = propose_joins_by_role(table, other)
    joins = {source: Operand(source, role, None, True) for source, role in role_joins.items()}
    for source, whole in propose_joins_by_content(table, other, anchors) if anchors else ():
        join = joins.get(source, Operand(source, other[whole].role, None))
        for role_source in role_joins:
            if role_source in joins and set(source.columns) == set(role_source.columns):
                join = joins.pop(role_source)._replace(source=source)
            elif role_source in joins and set(source.columns) < set(role_source.columns):
                join = joins[role_source]  # It has parts that are too sparse to detect.
        joins[join.source] = join._replace(wholes=(*join.wholes, whole))
    operands += joins.values()
    operands += [make_operand(source, table) for source in propose_date_sources(table, other)]
    return operands


def make_candidate(left: Operand, right: Operand) -> Candidate:
    header_similarity = compute_header_similarity(left.source.label, right.source.label)
    labels = left.source.label, right.source.label
    if left.role == right.role == "date" and all(map(is_birth_header, labels)):
        header_similarity = max(header_similarity, _MIN_HEADER_SIMILARITY)
    # Equal names and roles settle most pairs, and hashing all their values would be wasted.
    is_settled = header_similarity == 1 and left.role == right.role in _STANDARDIZED_ROLES
    overlap = float(is_settled)
    if left.profile and right.profile and not is_settled:
        overlap = compute_value_overlap(left.profile, right.profile)
    return Candidate(left, right, header_similarity, overlap)


def measure_candidates(candidates: list[Candidate], anchors: AnchorPairs) -> list[Candidate]:
    """Return `candidates` with their agreement. Of very many, only the likeliest are kept."""
    roles = {
        (side, operand.source): operand.role
        for candidate in candidates
        for side, operand in enumerate((candidate.left, candidate.right))
    }
    indices = {key: index for index, key in enumerate(roles)}
    meter = AgreementMeter(
        [
            derive_anchor_texts(source, (anchors.left, anchors.right)[side], role)
            for (side, source), role in roles.items()
        ],
        list(roles.values()),
    )

    def get_indices(candidate: Candidate) -> tuple[int, int]:
        return indices[0, candidate.left.source], indices[1, candidate.right.source]

    def estimate_strength(candidate: Candidate) -> tuple[float, str, str]:
        rank, *labels = compute_rank_key(candidate)
        equality = meter.estimate_equality(*get_indices(candidate))
        return rank - _AGREEMENT_WEIGHT * equality, labels[0], labels[1]

    if len(candidates) > _MAX_MEASURED_CANDIDATES:
        candidates = sorted(candidates, key=estimate_strength)[:_MAX_MEASURED_CANDIDATES]
    measured = []
    for candidate in candidates:
        check_cancelled()
        left_index, right_index = get_indices(candidate)
        left, right = meter.columns[left_index], meter.columns[right_index]
        agreement, needs_translation = meter.measure_agreement(left_index, right_index), False
        if (
            agreement.equality < 1 - _MIN_TRANSLATION_GAIN
            and left.is_categorical
            and right.is_categorical
        ):
            translated = measure_code_agreement(left.keys, right.keys)
            if translated.excess >= agreement.equality + _MIN_TRANSLATION_GAIN:
                agreement, needs_translation = translated, True
        measured.append(
            candidate._replace(
                agreement=agreement,
                texts=(left.texts, right.texts),
                needs_translation=needs_translation,
            )
        )
    return measured


def compute_rank_key(candidate: Candidate) -> tuple[float, str, str]:
    """Return a sort key that puts the strongest candidate first."""
    role_score = 1 if candidate.has_same_role else _RELATED_ROLE_WEIGHT * candidate.has_related_role
    strength = candidate.header_similarity + role_score
    if candidate.left.is_role_join or candidate.right.is_role_join:
        strength += role_score * (_VALUE_OVERLAP_WEIGHT + 1)
    strength += _VALUE_OVERLAP_WEIGHT * candidate.value_overlap
    fill = min((profile.filled_fraction for profile in candidate.profiles), default=1)
    strength *= fill**_FILL_EXPONENT
    agreement = candidate.agreement
    if agreement.lower_bound > 0:
        evidence = (agreement.excess - agreement.error / 2) * agreement.coverage**_COVERAGE_EXPONENT
        is_derived = len(candidate.profiles) < 2 or candidate.needs_translation
        strength = (
            _TIE_BREAK_WEIGHT * strength
            + _AGREEMENT_WEIGHT * evidence
            - _DERIVATION_PENALTY * is_derived
        )
    return -strength, str(candidate.left.source.label), str(candidate.right.source.label)
