"""Greedy clustering: each record keeps only its best link to an earlier record."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from workbench.clustering.agglomerative import TransitiveClusterer
from workbench.clustering.best_links import argsort_by_keys, compute_value_ranks
from workbench.clustering.constraints import Constraints
from workbench.clustering.dendrogram import Dendrogram
from workbench.clustering.link_selection import select_greedy_links
from workbench.kernels.graph.best_links import update_best_links
from workbench.kernels.pairs import pack_pairs
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, Scorer
from workbench.standardize.encoding import EncodedColumn
from workbench.utils.arrays import invert_permutation

_NAME_TYPES = ("name", "surname", "given")
_SORT_KEY_TYPES = ("postcode", "region", "place", *_NAME_TYPES, "address")


@dataclass(frozen=True)
class Greedy:
    """A clusterer for `dedupe(clusterer=)`: each record follows its best link to an earlier one.

    The record order is that of `masterize`. Neither the best link nor its removal depends on the
    threshold, so one dendrogram serves all thresholds.

    Parameters
    ----------
    cut_weak_links : Remove a link that leads to a different name and is weaker than a link into
        the same record, as `masterize` does.
    """

    cut_weak_links: bool = True
    scores_whole_clusters: ClassVar[bool] = False

    def build_dendrogram(
        self, records: RecordTable, pairs: ScoredPairs, scorer: Scorer, constraints: Constraints
    ) -> Dendrogram:
        """Implement `Clusterer.build_dendrogram`."""
        is_forbidden = _mark_forbidden_pairs(records, pairs, constraints)
        pairs = pairs.take((pairs.raw_score >= scorer.min_raw_score) & ~is_forbidden)
        sort_keys = _compute_field_ranks(records, _SORT_KEY_TYPES)
        order = argsort_by_keys([*sort_keys, np.arange(len(records))])
        positions = invert_permutation(order)
        left, right = positions[pairs.left], positions[pairs.right]
        later, earlier = np.maximum(left, right), np.minimum(left, right)
        candidates = later, earlier, pairs.raw_score, np.arange(len(left))
        name_codes, self_scores = None, np.full(len(records), -np.inf)
        if self.cut_weak_links and (name_ranks := _compute_field_ranks(records, _NAME_TYPES)):
            # The further rows of a record link to its first at the record's score with itself.
            collapsed = np.flatnonzero(records.row_counts[order] > 1)
            self_scores[collapsed] = scorer.score_pairs(order[collapsed], order[collapsed])
            name_codes = np.unique(np.column_stack(name_ranks), axis=0, return_inverse=True)[1][
                order
            ]
        best_links, _ = select_greedy_links(
            len(records),
            lambda links: update_best_links(links, *candidates),
            name_codes,
            self_scores,
        )
        kept_pairs = pairs.take(np.sort(best_links.tag[best_links.target >= 0]))
        return TransitiveClusterer().build_dendrogram(records, kept_pairs, scorer, constraints)


def _compute_field_ranks(records: RecordTable, types: tuple[str, ...]) -> list[np.ndarray]:
    """Return each record's value rank in the fields of the comparison `types`, in that order."""
    return [
        compute_value_ranks(EncodedColumn(codes, values.text))
        for comparison_type in types
        for field, (codes, values) in zip(records.schema.fields, records.columns, strict=True)
        if field.comparison_type == comparison_type
    ]


def _mark_forbidden_pairs(
    records: RecordTable, pairs: ScoredPairs, constraints: Constraints
) -> np.ndarray:
    """Mark the `pairs` that violate `constraints`. They must not take a record's only link."""
    is_forbidden = np.isin(
        pack_pairs(pairs.left, pairs.right),
        pack_pairs(*records.row_to_record[constraints.cannot_link].T),
    )
    left, right = records.first_rows[pairs.left], records.first_rows[pairs.right]
    return is_forbidden | constraints.mark_forbidden_pairs(left, right)
