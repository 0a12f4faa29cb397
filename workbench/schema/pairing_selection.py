"""Selection of the column pairs that anchor pairs confirm, or at least do not refute."""

import math
from collections.abc import Hashable, Iterable
from itertools import product

from workbench.schema.anchor_pairs import AnchorPairs
from workbench.schema.context import NAME_ROLES
from workbench.schema.derived_columns import (
    BIRTH_YEAR,
    ColumnSource,
)
from workbench.schema.headers import is_event_header
from workbench.schema.pairing_candidates import (
    CODED_ROLES,
    CONTACT_ROLES,
    MIN_VALUE_OVERLAP,
    Candidate,
    compute_rank_key,
)

_MIN_RELIABLE_MATCH_RATE = 0.05
_MIN_RELIABLE_NAME_AGREEMENT = 0.5
# Lower confidence bounds of the agreement above chance.
_MIN_AGREEMENT = 0.35
_MIN_AGREEMENT_WITH_SAME_ROLE = 0.15
_MIN_AGREEMENT_WITH_SAME_HEADER = 0.05
_MIN_SERIAL_KEY_EQUALITY = 0.25
_MIN_RELATIVE_AGREEMENT = 0.7  # Relative to the best agreement of either column.
_MAX_REFUTED_AGREEMENT = 0.25  # An upper confidence bound.


def are_anchors_reliable(anchors: AnchorPairs | None, candidates: list[Candidate]) -> bool:
    """Return whether disagreement on `anchors` shows that two columns are unrelated.

    In tables without common entities, the anchor pairs are namesakes and relatives. They must not
    refute a column, such as a birth date, whose disagreement is what separates them.
    """
    name_agreements = (
        [c.agreement.excess for c in candidates if c.has_same_role and c.left.role == role]
        for role in NAME_ROLES - {"organization"}
    )
    return (
        anchors is not None
        and anchors.match_rate >= _MIN_RELIABLE_MATCH_RATE
        and all(
            max(values, default=1) >= _MIN_RELIABLE_NAME_AGREEMENT for values in name_agreements
        )
    )


def select_candidates(candidates: list[Candidate], can_refute: bool) -> list[Candidate]:
    """Select greedily among the acceptable `candidates`, so that no input is used twice."""
    candidates = _remove_partial_candidates(candidates)
    best_agreements: dict[tuple[int, ColumnSource], float] = {}
    for candidate in candidates:
        for key in enumerate((candidate.left.source, candidate.right.source)):
            bound = candidate.agreement.lower_bound
            best_agreements[key] = max(best_agreements.get(key, 0), bound)
    confirmed = [
        candidate
        for candidate in candidates
        if _is_confirmed(
            candidate,
            max(
                map(
                    best_agreements.__getitem__,
                    enumerate((candidate.left.source, candidate.right.source)),
                )
            ),
        )
    ]
    # Anchor pairs that agree on nothing but small numbers are coincidences.
    if all(any(p.is_guessable for p in candidate.profiles) for candidate in confirmed):
        confirmed = []
    presumed = [candidate for candidate in candidates if _is_presumed(candidate, can_refute)]
    if not confirmed and not presumed:
        presumed = list(filter(_has_shared_identifiers, candidates))
    return _select_disjoint(sorted([*confirmed, *presumed], key=compute_rank_key))


def _remove_partial_candidates(candidates: list[Candidate]) -> list[Candidate]:
    """Return `candidates` without those that pair a whole with only one of its parts."""
    partial_labels: set[Hashable] = set()
    for candidate in candidates:
        left, right = candidate.left, candidate.right
        partial_labels.update(product(left.source.columns, left.wholes))
        partial_labels.update(product(right.wholes, right.source.columns))
    # If many anchor pairs are relatives, a surname is more similar to a full name than the joined
    # name is. But only the joined name is ever equal to it.
    join_equalities = {
        labels: c.agreement.equality
        for c in candidates
        if c.has_same_role and c.left.role == "person"
        for labels in product(c.left.source.columns, c.right.source.columns)
    }
    return [
        c
        for c in candidates
        if (labels := (c.left.source.label, c.right.source.label)) not in partial_labels
        and c.agreement.equality >= join_equalities.get(labels, -math.inf)
    ]


def _select_disjoint(ranked: Iterable[Candidate]) -> list[Candidate]:
    selected: list[Candidate] = []
    left_inputs: set[tuple[Hashable, str]] = set()
    right_inputs: set[tuple[Hashable, str]] = set()
    for candidate in ranked:
        left, right = candidate.left.source.inputs, candidate.right.source.inputs
        if left_inputs.isdisjoint(left) and right_inputs.isdisjoint(right):
            selected.append(candidate)
            left_inputs |= left
            right_inputs |= right
    return selected


def _is_confirmed(candidate: Candidate, best_agreement: float) -> bool:
    """Return whether the anchor pairs show that the columns correspond.

    `best_agreement` is the highest lower bound of either column with any other.
    """
    agreement = candidate.agreement
    if any(profile.is_serial_key for profile in candidate.profiles) and candidate.left.role in (
        "identifier",
        None,
    ):
        # The row numbers of two tables that are sorted alike are close, and at times equal.
        return agreement.equality - agreement.error >= _MIN_SERIAL_KEY_EQUALITY
    is_coded = candidate.left.role in CODED_ROLES
    if candidate.has_similar_header:
        minimum = _MIN_AGREEMENT_WITH_SAME_ROLE if is_coded else _MIN_AGREEMENT_WITH_SAME_HEADER
        return agreement.lower_bound >= minimum
    is_verified_join = (
        candidate.right.source.label in candidate.left.wholes
        or candidate.left.source.label in candidate.right.wholes
    )
    if is_verified_join or (candidate.has_same_role and not is_coded):
        return agreement.lower_bound >= _MIN_AGREEMENT_WITH_SAME_ROLE
    return agreement.lower_bound >= max(_MIN_AGREEMENT, _MIN_RELATIVE_AGREEMENT * best_agreement)


def _is_presumed(candidate: Candidate, can_refute: bool) -> bool:
    """Return whether headers, roles and values suggest a pair that the anchors do not refute."""
    left, right, agreement = candidate.left, candidate.right, candidate.agreement
    roles = {left.role, right.role}
    if (
        "identifier" in roles
        or left.role is None
        or BIRTH_YEAR in (left.source.component, right.source.component)
    ):
        return False
    if right.role is None and right.profile and right.profile.is_numeric:
        return False
    if len({profile.is_numeric for profile in candidate.profiles}) > 1 and "date" not in roles:
        return False  # Numbers against words would disagree in every pair.
    is_refuted = can_refute and agreement.upper_bound < _MAX_REFUTED_AGREEMENT
    if is_refuted and is_event_header(left.source.label):
        return False
    if candidate.has_similar_header:
        # Codes that share no value would disagree in every pair.
        is_comparable = candidate.value_overlap > 0 or candidate.texts is None
        return not roles & CODED_ROLES or (is_comparable and not is_refuted)
    if candidate.has_same_role and (
        left.role in CONTACT_ROLES or left.is_role_join or right.is_role_join
    ):
        return True
    if is_refuted or (can_refute and not agreement.coverage):
        return False
    if candidate.has_same_role and left.role in NAME_ROLES:
        # Even lists of different people share some given names and surnames.
        is_disjoint = left.role in ("given_name", "surname") and not candidate.value_overlap
        return not (
            is_disjoint and agreement.coverage and agreement.upper_bound < _MAX_REFUTED_AGREEMENT
        )
    return (
        candidate.has_related_role
        and candidate.value_overlap >= MIN_VALUE_OVERLAP
        and not (left.profile and left.profile.is_numeric)
    )


def _has_shared_identifiers(candidate: Candidate) -> bool:
    """Return whether two columns share values that are too long to coincide."""
    is_guessable = any(profile.is_guessable for profile in candidate.profiles)
    return candidate.value_overlap >= MIN_VALUE_OVERLAP and not is_guessable
