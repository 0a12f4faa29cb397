"""Selection of the source row of a golden value, by successive elimination.

The rows of all clusters are scored at once, the rows below their cluster's maximum are dropped, and
the next scorer is applied only to the remaining ties.
"""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.schema.headers import infer_component_role
from workbench.standardize.text import fold_text
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.survivorship.rules import GoldenRule
from workbench.survivorship.value_scores import RowScorer, SurvivorshipColumn, score_formatting
from workbench.utils.arrays import compute_offsets, factorize_labels, pack_ordered_pairs
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.labels import get_column_or_level, get_source_codes
from workbench.utils.progress import map_parallel

SEPARATOR = "; "


class SurvivorshipResolver:
    """Selects the source row of each column's golden value, for all clusters at once."""

    def __init__(
        self, table: pd.DataFrame, labels: np.ndarray, roles: Mapping[Hashable, str]
    ) -> None:
        self.table, self.roles = table, roles
        self.cluster_codes, self.labels = factorize_labels(labels)
        self.source_codes, _ = get_source_codes(table.index)
        fields = map_parallel("Reading values", self._encode_column, list(table.columns))
        self.fields = dict(zip(table.columns, fields, strict=True))

    def _encode_column(self, name: Hashable) -> SurvivorshipColumn:
        column = get_column_or_level(self.table, name, "rules")
        role = self.roles.get(name) or infer_component_role(str(name))
        return SurvivorshipColumn(column, role, self.cluster_codes, self.source_codes)

    def get_field(self, name: Hashable) -> SurvivorshipColumn:
        return self.fields.get(name) or self._encode_column(name)

    def select_best_rows(
        self, rows: np.ndarray, scorers: Iterable[RowScorer], fields: list[SurvivorshipColumn]
    ) -> np.ndarray:
        """Return each cluster's best of `rows`, or -1. Stop once tied rows agree on `fields`."""
        best_rows = np.full(len(self.labels), -1, np.int32)
        for scorer in scorers:
            if not len(rows):
                break
            cluster_codes = self.cluster_codes[rows]
            best_rows[cluster_codes[::-1]] = rows[::-1]
            provisional_rows, is_contested = (
                best_rows[cluster_codes],
                np.zeros(len(best_rows), bool),
            )
            for field in fields:
                is_contested[
                    cluster_codes[field.text.codes[rows] != field.text.codes[provisional_rows]]
                ] = True
            rows = self.filter_top_rows(rows[is_contested[cluster_codes]], scorer)
        best_rows[self.cluster_codes[rows[::-1]]] = rows[::-1]
        return best_rows

    def filter_top_rows(self, rows: np.ndarray, scorer: RowScorer) -> np.ndarray:
        """Return the `rows` that have their cluster's highest `scorer`. NaN ranks lowest."""
        if not len(rows):
            return rows
        scores = np.fmax(scorer(rows).astype(float), -np.inf)
        cluster_codes, max_scores = self.cluster_codes[rows], np.full(len(self.labels), -np.inf)
        np.maximum.at(max_scores, cluster_codes, scores)
        return rows[scores == max_scores[cluster_codes]]

    def make_rule_scorer(self, rule: GoldenRule) -> RowScorer:
        """Return the primary row scorer of `rule`."""
        field = self.fields[rule.columns[0]]
        match rule.name:
            case "longest":
                return field.make_value_scorer(
                    lambda values: pc.utf8_length(pc.utf8_trim_whitespace(values))
                )
            case "most_complete":
                return np.sum(
                    [column.is_filled for column in self.fields.values()], axis=0
                ).__getitem__
            case "most_recent":
                return self._compute_recency(rule.by).__getitem__
            case "ranked_sources":
                return self._compute_source_priority(rule).__getitem__
            case "smallest":
                return (-field.ordinal_values).__getitem__
            case "largest":
                return field.ordinal_values.__getitem__
        return field.count_votes

    def _compute_recency(self, date_column: Hashable) -> np.ndarray:
        column = get_column_or_level(self.table, date_column, "rules")
        return SurvivorshipColumn(
            column, "date", self.cluster_codes, self.source_codes
        ).ordinal_values

    def _compute_source_priority(self, rule: GoldenRule) -> np.ndarray:
        sources = self.get_field(rule.by).text
        return sources.broadcast_to_rows(-rank_sources(rule, sources.values), -len(rule.order))

    def resolve_by_rule(self, rule: GoldenRule) -> dict[Hashable, np.ndarray]:
        """Return the source rows of each column of `rule`."""
        fields = [self.fields[name] for name in rule.columns]
        primary_field = fields[0]
        filled_counts = np.sum([field.is_filled for field in fields], axis=0)
        rows = np.flatnonzero(np.any([field.is_present for field in fields], axis=0))
        ranks = [primary_field.is_filled, filled_counts > 0, primary_field.rank]
        for scorer in (
            *(rank.__getitem__ for rank in ranks),
            *primary_field.get_validity_scorers(),
            self.make_rule_scorer(rule),
        ):
            rows = self.filter_top_rows(rows, scorer)
        tie_breakers = [
            filled_counts.__getitem__,
            *(scorer for field in fields for scorer in field.get_tie_breakers()),
        ]
        best_rows = self.select_best_rows(rows, tie_breakers, fields)
        return {
            name: field.mask_absent(best_rows)
            for name, field in zip(rule.columns, fields, strict=True)
        }

    def resolve_by_frequency(self, name: Hashable) -> np.ndarray:
        """Return, per cluster, a row with the most frequent value of column `name`."""
        field = self.fields[name]
        scorers = [
            field.rank.__getitem__,
            *field.get_validity_scorers(),
            *field.get_preference_scorers(),
        ]
        return self.select_best_rows(
            np.flatnonzero(field.is_present), [*scorers, *field.get_tie_breakers()], [field]
        )

    def mark_winning_values(self, name: Hashable, best_rows: np.ndarray) -> np.ndarray:
        """Return a mask of the rows whose value in `name` equals that in their `best_rows` row."""
        field, best_row = self.fields[name], best_rows[self.cluster_codes]
        return (best_row >= 0) & (field.normalized_codes == field.normalized_codes[best_row])

    def join_distinct_values(self, name: Hashable) -> pd.Series:
        """Return each cluster's distinct values in `name`, sorted and joined by `SEPARATOR`."""
        field = self.fields[name]
        rows = self.filter_top_rows(np.flatnonzero(field.is_present), field.rank.__getitem__)
        folded_codes = field.folded.codes[field.text.codes[rows]]
        folded_ranks = pc.rank(field.folded.values).to_numpy().astype(np.int64)[folded_codes]
        text_ranks = pc.rank(field.text.values).to_numpy()[field.text.codes[rows]]
        keys = pack_ordered_pairs(self.cluster_codes[rows], folded_ranks)
        order = np.lexsort([text_ranks, -field.make_value_scorer(score_formatting)(rows), keys])
        rows = rows[order][np.diff(keys[order], prepend=-1) != 0]
        counts = np.bincount(self.cluster_codes[rows], minlength=len(self.labels))
        values = field.text.values.take(field.text.codes[rows])
        lists = pa.LargeListArray.from_arrays(compute_offsets(counts), values)
        joined = pc.binary_join(lists, pa.scalar(SEPARATOR, TEXT_TYPE))
        return pd.Series(pc.if_else(counts > 0, joined, None), dtype="str")


def rank_sources(rule: GoldenRule, sources: pa.Array) -> np.ndarray:
    """Return the index of each of `sources` in `rule.order`, which must contain at least one."""
    ranks = pc.index_in(fold_text(sources), fold_text(pa.array(rule.order, TEXT_TYPE)))
    if len(ranks) and ranks.null_count == len(ranks):
        suggestion = format_suggestion(rule.order[0], sources.tolist())
        raise WorkbenchError(f"rules: {rule.by!r} holds none of {list(rule.order)}. {suggestion}")
    return ranks.fill_null(len(rule.order)).to_numpy()
