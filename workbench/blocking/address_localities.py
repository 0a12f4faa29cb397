"""Restriction of address matching to compatible localities."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.blocking.similarity_join import AgreementPairs, PointsSearch
from workbench.comparison.column_similarity import IndexPairs, SimilarityField, concatenate_pairs
from workbench.comparison.localities import Localities, LocatedField, normalize_places
from workbench.comparison.points_rule import SearchBounds
from workbench.kernels.graph.union_find import find_connected_components
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.postcodes import normalize_postcodes
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.arrays import combine_codes


def locate_addresses(
    address: SimilarityField,
    threshold: float,
    city: EncodedColumn | None,
    state: EncodedColumn | None,
    postcode: EncodedColumn | None,
) -> SimilarityField:
    """Return `address` restricted by locality. Street lines are similar at `threshold`."""
    if city is None and state is None and postcode is None:
        return address

    def clean_column(column: EncodedColumn | None, kind: str) -> EncodedColumn:
        if column is None:
            return EncodedColumn(
                np.full(len(address.column.codes), -1, np.int32), pa.array([], TEXT_TYPE)
            )
        normalize = normalize_postcodes if kind == "postcode" else normalize_places
        return column.map_values(
            lambda values: pc.if_else(is_placeholder(values, kind=kind), "", normalize(values))
        )

    localities = Localities(
        SimilarityField.from_column(clean_column(city, "place")),
        clean_column(state, "place").codes,
        clean_column(postcode, "postcode").codes,
    )
    located = LocatedField(
        address.column,
        address.metric,
        address.house_number_codes,
        address.lengths,
        localities,
        np.zeros(len(address.column.codes), bool),
    )
    return replace(
        located,
        ambiguous=_find_ambiguous_rows(replace(located, metric=None), localities, threshold),
    )


def _find_ambiguous_rows(
    address: SimilarityField, localities: Localities, threshold: float
) -> np.ndarray:
    """Mark the rows that incomplete localities connect transitively to conflicting ones."""
    locality_codes = [codes for codes in localities.get_codes() if (codes >= 0).any()]
    is_incomplete = np.any([codes < 0 for codes in locality_codes], axis=0) & (
        address.column.codes >= 0
    )
    if not is_incomplete.any():
        return np.zeros(len(address.column.codes), bool)
    keys = address.column.codes + 1
    for codes in locality_codes:
        keys = combine_codes(keys, codes + 1)
    _, representative_rows = np.unique(keys, return_index=True)
    address, localities = address.take(representative_rows), localities.take(representative_rows)
    is_incomplete = is_incomplete[representative_rows]

    def find_compatible_pairs(rows: np.ndarray, sides: np.ndarray | None) -> list[IndexPairs]:
        def get_row_pairs(candidates: AgreementPairs) -> IndexPairs:
            return rows[candidates.later], rows[candidates.earlier]

        search = PointsSearch([address.take(rows)], np.zeros(len(rows), np.int32), sides)
        return search.run(SearchBounds([threshold], np.array([False, True])), get_row_pairs)

    rows = np.arange(len(representative_rows), dtype=np.int32)
    pairs = find_compatible_pairs(rows, is_incomplete) + find_compatible_pairs(
        rows[is_incomplete], None
    )
    labels = find_connected_components(len(rows), *concatenate_pairs(pairs))
    # All pairs of a component are compared, by increasing distance, until one pair conflicts.
    has_conflict = np.zeros(len(rows), bool)
    order = np.argsort(labels, kind="stable")
    starts, distance = np.arange(len(order)), 0
    while len(starts):
        distance += 1
        starts = starts[starts + distance < len(order)]
        left, right = order[starts], order[starts + distance]
        is_pending = (labels[left] == labels[right]) & ~has_conflict[labels[left]]
        starts, left, right = starts[is_pending], left[is_pending], right[is_pending]
        has_conflict[labels[left[localities.compare_rows(left, right)[1]]]] = True
    return has_conflict[labels][keys]
