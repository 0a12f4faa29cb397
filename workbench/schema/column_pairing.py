"""Pairing of the columns of two tables, by their agreement on anchor pairs.

Headers, roles and shared values break ties, and decide where the anchor pairs give no evidence.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from workbench.schema.anchor_pairs import AnchorPairs, TableProfile, find_anchor_pairs
from workbench.schema.column_agreement import Agreement
from workbench.schema.derived_columns import (
    DATE_COMPONENTS,
    ColumnSource,
)
from workbench.schema.headers import is_row_id_header
from workbench.schema.pairing_candidates import (
    CODED_ROLES,
    MIN_VALUE_OVERLAP,
    Candidate,
    list_operands,
    make_candidate,
    make_operand,
    measure_candidates,
)
from workbench.schema.pairing_selection import are_anchors_reliable, select_candidates
from workbench.schema.roles import encode_columns
from workbench.schema.value_overlap import ColumnProfile
from workbench.schema.value_translation import (
    ValueMap,
    find_sentinels,
    is_sentinel_candidate,
    learn_translation,
)

_ENUMERATED_ROLES = {"gender", "place", "month", "street_type"}
_MIN_ANCHOR_COUNT = 5
_MIN_SAME_CODING_OVERLAP = 0.8
_MAX_ENUMERATION_SIZE = 300
_MIN_MEASUREMENT_GAIN = 0.25  # Of closeness over equality.


class ColumnPair(NamedTuple):
    """Two sources to compare. Tuples hold the left and then the right side."""

    sources: tuple[ColumnSource, ColumnSource]
    roles: tuple[str | None, str | None]  # As inferred from each table alone.
    value_maps: tuple[ValueMap | None, ValueMap | None] = None, None
    agreement: Agreement = Agreement()
    is_measurement: bool = False  # Matching rows have close, but mostly unequal, numbers.

    @property
    def is_translated(self) -> bool:
        return any(value_map and not value_map.keeps_unlisted for value_map in self.value_maps)


def pair_columns(
    left: pd.DataFrame,
    right: pd.DataFrame,
    left_roles: Mapping[Hashable, str],
    right_roles: Mapping[Hashable, str],
) -> dict[Hashable, Hashable]:
    """Map each column in `left_roles` to the column of `right` with the same values, if any.

    Columns that must be joined, split or translated to be compared are left unpaired.
    """
    tables = [
        {name: ColumnProfile(column, roles.get(name)) for name, column in encoded.items()}
        for encoded, roles in (
            (encode_columns(left, left.columns), left_roles),
            (encode_columns(right, right.columns), right_roles),
        )
    ]
    return {
        pair.sources[0].label: pair.sources[1].label
        for pair in infer_column_pairs(
            tables[0], tables[1], [name for name in left if name in left_roles]
        )
        if all(source.is_plain for source in pair.sources) and not pair.is_translated
    }


def infer_column_pairs(
    left: TableProfile,
    right: TableProfile,
    left_names: Collection[Hashable],
    left_sources: Mapping[ColumnSource, str | None] | None = None,
) -> list[ColumnPair]:
    """Return the pairs to compare, in the order of the left columns.

    Only the columns `left_names` are paired. If `left_sources` maps sources to roles, they are
    paired as they are, and no others are derived.
    """
    same_names = [
        make_candidate(*(make_operand(ColumnSource((name,)), table) for table in (left, right)))
        for name in left_names
        if name in right and left[name].role
    ]
    paired_names = {candidate.left.source.label for candidate in same_names}
    has_unpaired = [
        any(name not in paired_names and _may_be_paired(name, table[name]) for name in names)
        for table, names in ((left, left_names), (right, right))
    ]
    if not any(has_unpaired) and all(map(_needs_no_evidence, same_names)):
        return [_to_column_pair(candidate) for candidate in same_names]

    anchors = _find_sufficient_anchors(left, right)
    left_operands = (
        [make_operand(source, left, role) for source, role in left_sources.items()]
        if left_sources
        else list_operands({name: left[name] for name in left_names}, right, anchors)
    )
    right_operands = list_operands(right, left, anchors and anchors.swap_sides())
    candidates = [
        make_candidate(left_operand, right_operand)
        for left_operand in left_operands
        for right_operand in right_operands
        if left_operand.profile or right_operand.profile or left_sources
    ]
    if anchors:
        candidates = measure_candidates(candidates, anchors)
    selected = select_candidates(candidates, are_anchors_reliable(anchors, candidates))
    column_indices = {name: index for index, name in enumerate(left)}
    selected.sort(key=lambda c: min(column_indices[name] for name in c.left.source.columns))
    return _merge_date_components([_to_column_pair(candidate) for candidate in selected])


def analyze_column_pairs(
    left: TableProfile, right: TableProfile, sources: Sequence[tuple[ColumnSource, ColumnSource]]
) -> list[ColumnPair]:
    """Return the user's pairs of `sources`, with any translations that they need."""
    candidates = [
        make_candidate(make_operand(left_source, left), make_operand(right_source, right))
        for left_source, right_source in sources
    ]
    if not all(map(_has_same_coding, candidates)) and (
        anchors := _find_sufficient_anchors(left, right)
    ):
        candidates = measure_candidates(candidates, anchors)
    return [_to_column_pair(candidate) for candidate in candidates]


def _may_be_paired(name: Hashable, column: ColumnProfile) -> bool:
    return bool(column.role) or (len(column.encoded.values) > 1 and not is_row_id_header(name))


def _needs_no_evidence(candidate: Candidate) -> bool:
    """Return whether two columns of one name are certain to correspond as they are."""
    return candidate.header_similarity == 1 and _has_same_coding(candidate)


def _has_same_coding(candidate: Candidate) -> bool:
    role, profiles = candidate.left.role, candidate.profiles
    if not candidate.has_same_role or role in CODED_ROLES - {"identifier"}:
        return False
    if role == "identifier":
        is_guessable = any(profile.is_guessable for profile in profiles)
        return not is_guessable and candidate.value_overlap >= MIN_VALUE_OVERLAP
    if role in _ENUMERATED_ROLES and min(len(p.counts) for p in profiles) <= _MAX_ENUMERATION_SIZE:
        return candidate.value_overlap >= _MIN_SAME_CODING_OVERLAP
    return role not in DATE_COMPONENTS or not any(
        is_sentinel_candidate(profile.encoded.values).any() for profile in profiles
    )


def _find_sufficient_anchors(left: TableProfile, right: TableProfile) -> AnchorPairs | None:
    if not all(any(column.filled_fraction for column in t.values()) for t in (left, right)):
        return None
    anchors = find_anchor_pairs(left, right)
    return anchors if anchors.pair_count >= _MIN_ANCHOR_COUNT else None


def _to_column_pair(candidate: Candidate) -> ColumnPair:
    left, right, agreement = candidate.left, candidate.right, candidate.agreement
    pair = ColumnPair((left.source, right.source), (left.role, right.role), agreement=agreement)
    if candidate.texts is None:
        return pair
    if candidate.needs_translation:
        return pair._replace(value_maps=learn_translation(*candidate.texts))
    return pair._replace(
        value_maps=(find_sentinels(*candidate.texts), find_sentinels(*candidate.texts[::-1])),
        is_measurement=agreement.is_numeric
        and agreement.excess - agreement.equality >= _MIN_MEASUREMENT_GAIN,
    )


def _merge_date_components(pairs: list[ColumnPair]) -> list[ColumnPair]:
    """Replace the pairs of all three components of a date by one pair of whole dates."""
    for side in (0, 1):
        groups: dict[Hashable, dict[str, ColumnPair]] = {}
        for pair in pairs:
            source = pair.sources[side]
            if (
                source.component in DATE_COMPONENTS
                and pair.sources[1 - side].is_plain
                and not any(pair.value_maps)
            ):
                groups.setdefault(source.columns[0], {})[source.component] = pair
        for name, group in groups.items():
            if len(group) == len(DATE_COMPONENTS):
                parts = tuple(group[part].sources[1 - side].label for part in DATE_COMPONENTS)
                whole, joined = ColumnSource((name,)), ColumnSource(parts)
                merged = ColumnPair((joined, whole) if side else (whole, joined), ("date", "date"))
                pairs = [
                    merged if pair is group["year"] else pair
                    for pair in pairs
                    if pair is not group["month"] and pair is not group["day"]
                ]
    return pairs
