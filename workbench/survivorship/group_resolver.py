"""Golden values of a column group: one row per cluster, completed from rows that agree with it."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.comparison.localities import normalize_places
from workbench.standardize.addresses.parser import parse_addresses
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.postcodes import normalize_postcodes
from workbench.standardize.text import keep_alphanumeric
from workbench.survivorship.column_groups import ColumnGroup
from workbench.survivorship.column_resolver import SurvivorshipResolver
from workbench.survivorship.value_scores import UNIT_PATTERN, RowScorer, SurvivorshipColumn

_OPTIONAL_ROLES = ("middle_name", "suffix")


class GroupResolver:
    """Selects the golden values of `group` on construction.

    `sources` holds, for each column, each cluster's source row or -1. `priorities` are compared
    before all other scores. Only the rows in the mask `eligible` supply values.
    """

    def __init__(
        self,
        resolver: SurvivorshipResolver,
        group: ColumnGroup,
        priorities: Sequence[RowScorer] = (),
        eligible: np.ndarray | None = None,
    ) -> None:
        self.resolver, self.group, self.cluster_codes = resolver, group, resolver.cluster_codes
        self.fields = {name: resolver.fields[name] for name in group.roles}
        fields = list(self.fields.values())
        is_present = np.any([field.is_present for field in fields], axis=0)
        self.rows = np.flatnonzero(is_present if eligible is None else is_present & eligible)
        best_rows = resolver.select_best_rows(
            self.rows, [*priorities, *self._iter_scorers()], fields
        )
        self.sources = {name: field.mask_absent(best_rows) for name, field in self.fields.items()}
        for name in self.fields:
            self._fill_column(name)

    def _iter_scorers(self) -> Iterator[RowScorer]:
        fields = list(self.fields.values())
        required_fields = [
            self.fields[column_name]
            for column_name, role in self.group.roles.items()
            if role not in _OPTIONAL_ROLES
        ]
        primary_fields = fields[:1] if self.group.kind == "address" else required_fields or fields
        yield lambda rows: np.sum([field.is_filled[rows] for field in primary_fields], axis=0)
        for field in primary_fields:
            yield from field.get_preference_scorers()
        if self.group.kind == "address":
            yield primary_fields[0].count_votes
        for voting_fields in primary_fields, fields:
            yield self._sum_votes(voting_fields)
        for field in fields:
            yield field.rank.__getitem__
            yield from field.get_tie_breakers()

    @staticmethod
    def _sum_votes(fields: list[SurvivorshipColumn]) -> RowScorer:
        return lambda rows: np.sum(
            [field.count_votes(rows) * field.is_filled[rows] for field in fields], axis=0
        )

    def _fill_column(self, name: Hashable) -> None:
        """Replace a missing value or a placeholder with a better value of an agreeing row."""
        field, sources = self.fields[name], self.sources[name]
        ranks = np.where(sources >= 0, field.rank[sources], 0)
        rows = self.rows[field.rank[self.rows] > ranks[self.cluster_codes[self.rows]]]
        if not len(rows):
            return
        rows = rows[self.mark_agreeing_rows(rows) & ~self._mark_redundant_rows(name, rows)]
        # Rows with the same text in `field` may differ in components that are filled later.
        fields = list(self.fields.values())
        scorers = [
            field.rank.__getitem__,
            *(scorer for column in (field, *fields) for scorer in column.get_tie_breakers()),
        ]
        donors = self.resolver.select_best_rows(rows, scorers, fields)
        # All components of a donor are taken at once, so that two donors cannot be mixed.
        donor_rows = donors[donors >= 0]
        for other_name, other_field in self.fields.items():
            current_rows = self.sources[other_name][donors >= 0]
            is_better = other_field.rank[donor_rows] > np.where(
                current_rows >= 0, other_field.rank[current_rows], 0
            )
            is_better &= ~self._mark_redundant_rows(other_name, donor_rows)
            self.sources[other_name][self.cluster_codes[donor_rows[is_better]]] = donor_rows[
                is_better
            ]

    def _mark_redundant_rows(self, name: Hashable, rows: np.ndarray) -> np.ndarray:
        """Return a mask of the `rows` whose name or unit in `name` is in another golden column."""
        is_redundant, role = np.zeros(len(rows), bool), self.group.roles[name]
        for other_name, field in self.fields.items():
            if other_name == name:
                continue
            golden_text = field.take_text(self.sources[other_name][self.cluster_codes[rows]])
            if self.group.kind == "name":
                text = self.fields[name].take_text(rows)
                is_equal = pc.equal(
                    text.map_values(keep_alphanumeric).decode_rows(),
                    golden_text.map_values(keep_alphanumeric).decode_rows(),
                )
                is_redundant |= is_equal.fill_null(False).to_numpy(zero_copy_only=False)
            elif role in ("address", "unit") and self.group.roles[other_name] in (
                "address",
                "unit",
            ):
                has_unit = pc.match_substring_regex(golden_text.values, UNIT_PATTERN)
                is_redundant |= golden_text.broadcast_to_rows(
                    has_unit.to_numpy(zero_copy_only=False), False
                )
        return is_redundant

    def mark_agreeing_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return a mask of the `rows` that contradict no golden component.

        A person may have several addresses, so a row must also confirm an address: it must share
        the first golden component (the street), or all the others.
        """
        comparisons = [self._compare_component(name, rows) for name in self.fields]
        has_golden, is_equal, is_different = map(np.array, zip(*comparisons, strict=True))
        is_agreeing = ~is_different.any(axis=0)
        if self.group.kind in ("address", "coordinates"):
            has_first = is_equal[has_golden.argmax(axis=0), np.arange(len(rows))]
            has_others = is_equal.sum(axis=0) >= np.maximum(has_golden.sum(axis=0) - 1, 1)
            is_agreeing &= has_first | has_others | ~has_golden.any(axis=0)
        return is_agreeing

    def mark_compatible_rows(self) -> np.ndarray:
        """Return a mask of all rows that agree with the golden values or have none of their own."""
        is_compatible = np.ones(len(self.cluster_codes), bool)
        is_filled = np.any([field.is_filled for field in self.fields.values()], axis=0)
        rows = np.flatnonzero(is_filled & (np.bincount(self.cluster_codes)[self.cluster_codes] > 1))
        is_compatible[rows] = self.mark_agreeing_rows(rows)
        return is_compatible

    def _compare_component(self, name: Hashable, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return three masks over `rows`: the golden value exists, is equal, and is different."""
        role, sources = self.group.roles[name], self.sources[name][self.cluster_codes[rows]]
        text = self.fields[name].take_text(np.concatenate([rows, sources]))
        keys = text.map_values(lambda values: _normalize_component(values, role))
        row_codes, golden_codes = keys.codes.reshape(2, -1)
        is_equal = row_codes == golden_codes
        if role in ("given_name", "middle_name"):
            is_equal |= _match_initials(keys)
        is_comparable = (row_codes >= 0) & (golden_codes >= 0)
        return golden_codes >= 0, is_comparable & is_equal, is_comparable & ~is_equal


def _match_initials(keys: EncodedColumn) -> np.ndarray:
    """Return a mask of the pairs in which one name is the other's initial.

    `keys` concatenates the left and the right names.
    """
    first, second = keys.map_values(
        lambda values: pc.utf8_slice_codeunits(values, 0, 1)
    ).codes.reshape(2, -1)
    is_initial = keys.broadcast_to_rows(pc.utf8_length(keys.values).to_numpy() == 1, False)
    return (first == second) & is_initial.reshape(2, -1).any(axis=0)


def _normalize_component(values: pa.Array, role: str) -> pa.Array:
    """Return keys that are equal for variants of `values`: `Rd` and `Road`, `03` and `3`."""
    match role:
        case "address":
            streets = pc.replace_substring_regex(
                values, rf"^(.*?\pL.*?)\s(?:{UNIT_PATTERN}).*", r"\1"
            )
            return parse_addresses(streets).text
        case "postcode":
            return normalize_postcodes(values)
        case "place":
            return normalize_places(values)
        case "unit":
            return keep_alphanumeric(pc.replace_substring_regex(values, UNIT_PATTERN, ""))
        case "day" | "month":
            return pc.ascii_ltrim(keep_alphanumeric(values), "0")
        case "latitude" | "longitude":
            return values
    return keep_alphanumeric(values)
