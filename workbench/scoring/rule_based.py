"""Scorers that need no training: points for agreeing fields, and weighted mean similarity."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.blocking.address_localities import locate_addresses
from workbench.comparison.column_similarity import SIMILARITY_TOLERANCE, SimilarityField
from workbench.comparison.points_rule import (
    PAIRS_PER_CHUNK,
    PerFieldValues,
    PointsRule,
    apply_field_overrides,
    require_non_negative,
)
from workbench.comparison.presets import DEFAULT_MIN_TOTAL, PRESETS, PointsPreset, find_preset
from workbench.comparison.string_metrics import resolve_string_metrics
from workbench.kernels.text.word_templates import join_string_buffers
from workbench.records.comparison_types import NON_IDENTIFYING_TYPES
from workbench.records.fields import FieldSource
from workbench.records.table import RecordTable
from workbench.records.values import join_columns, standardize_values
from workbench.schema.headers import is_area_header, is_birth_header, is_state_header
from workbench.scoring.base import FieldEvidence
from workbench.standardize.addresses.parser import fold_addresses
from workbench.standardize.encoding import (
    EncodedColumn,
    dictionary_encode,
    from_string_buffer,
    to_string_buffer,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import map_chunks, map_parallel
from workbench.utils.validation import find_column

# The (role, part) combinations whose text another part of the same role repeats.
_REDUNDANT_PARTS = {("person", "name"), ("place", "place")}
_MIN_POSITIVE_SCORE = 1e-6
_PUBLIC_SCORE_DIGITS = 6
_ROUNDING_TOLERANCE = 0.1  # In units of the last digit.


@dataclass(frozen=True)
class Points:
    """A scorer for `dedupe(scorer=)`: a column earns its points if it is similar enough.

    A pair's score is its total of points. The settings are those of `masterize`, keyed by column.

    Parameters
    ----------
    preset : The name of the default thresholds and standardisation.
    thresholds : The similarity from which each column earns its points.
    points : The points of each column.
    min_total : The default threshold. If None it is 4, raised above the total that towns, dates
        and categories can earn alone, and capped at the total of all points.
    scorers : String metrics that replace Levenshtein similarity, by column.
    columns : The columns that can earn points. By default, all compared columns.
    """

    preset: str = "default"
    thresholds: PerFieldValues = None
    points: PerFieldValues = None
    min_total: float | None = None
    scorers: Mapping[Any, Any] | None = None
    columns: Sequence[Hashable] | None = None

    def build_scorer(self, table: pd.DataFrame, records: RecordTable) -> PointsScorer:
        """Return the scorer for `records`, the records of `table`."""
        preset, sources = find_preset(self.preset), _get_sources(records)
        if self.columns is not None:
            columns = {find_column(name, table.columns, "columns") for name in self.columns}
            sources = {name: item for name, item in sources.items() if columns & {*item.columns}}
        rule = preset.build_rule(
            {name: source.role == "address" for name, source in sources.items()}
        )
        rule = rule.with_overrides(self.thresholds, self.points, self.min_total)
        if self.min_total is None:
            non_identifying = sources.keys() - _get_identifying_sources(records)
            non_identifying_total = sum(rule.points[name] for name in non_identifying)
            min_total = max(DEFAULT_MIN_TOTAL, non_identifying_total + 1)
            rule = rule.with_overrides(min_total=min(min_total, float(rule.totals[-1])))
        rule.require_reachable()
        fields = _build_fields(table, records, preset, self.scorers)
        if preset.standardizes_values:
            fields |= _locate_address_fields(table, records, fields, preset.address_threshold)
        return PointsScorer(records, {name: fields[name] for name in sources}, rule)


@dataclass(frozen=True)
class Similarity:
    """A scorer for `dedupe(scorer=)`: the mean similarity of the columns filled in both rows.

    Parameters
    ----------
    weights : The weight of each column; 1 by default.
    scorers : String metrics that replace Levenshtein similarity, by column, as in `masterize`.
    """

    weights: PerFieldValues = None
    scorers: Mapping[Any, Any] | None = None

    def build_scorer(self, table: pd.DataFrame, records: RecordTable) -> SimilarityScorer:
        """Return the scorer for `records`, the records of `table`."""
        sources = _get_sources(records)
        weights = apply_field_overrides(dict.fromkeys(sources, 1), self.weights, "weights")
        require_non_negative(weights, "weights")
        weighted = {name for name in sources if weights[name]}
        if sources and not weighted:
            raise WorkbenchError(
                f"weights must give at least one column a weight above 0, got {self.weights!r}."
            )
        identifying = weighted & _get_identifying_sources(records) or weighted
        fields = _build_fields(table, records, PRESETS["default"], self.scorers)
        return SimilarityScorer(records, fields, weights, identifying)


@dataclass(frozen=True, eq=False)
class RuleBasedScorer(ABC):
    """A `Scorer` whose raw scores are fractions of `max_score`. A score of 0 never matches."""

    records: RecordTable
    fields: dict[Hashable, SimilarityField]
    min_raw_score = _MIN_POSITIVE_SCORE
    is_probabilistic = False

    @property
    def points_rule(self) -> PointsRule | None:
        return None

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        return {}

    @property
    def max_score(self) -> float:
        return 1.0

    @abstractmethod
    def _compute_public_scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the unrounded public score of each pair."""

    @abstractmethod
    def _describe_contribution(self, name: Hashable, similarity: float) -> str:
        """Return the text that follows the `similarity` of field `name` in an explanation."""

    def create_cluster_evidence(self) -> None:
        return None

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        def score_chunk(start: int, stop: int) -> np.ndarray:
            scores = self._compute_public_scores(left[start:stop], right[start:stop])
            return (scores / self.max_score).astype(np.float32)

        return np.concatenate(map_chunks("Scoring pairs", score_chunk, len(left), PAIRS_PER_CHUNK))

    def to_public_score(self, raw_scores: np.ndarray) -> np.ndarray:
        # Rounding up cancels the float32 error, so that 4 of 5 letters reach a threshold of 0.8.
        scale = 10 ** (_PUBLIC_SCORE_DIGITS - np.ceil(np.log10(self.max_score)))
        scaled = raw_scores.astype(np.float64) * self.max_score * scale
        return np.ceil(scaled - _ROUNDING_TOLERANCE) / scale + 0.0  # Adding 0.0 normalises -0.0.

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        pair, sources = (np.array([left]), np.array([right])), _get_sources(self.records)

        def describe_agreement(name: Hashable, field: SimilarityField) -> str:
            if not field.are_both_filled(*pair)[0]:
                return "missing"
            if not field.has_compatible_numbers(*pair)[0]:
                if SimilarityField.has_compatible_numbers(field, *pair)[0]:
                    return "the localities differ or are ambiguous"
                return "the house numbers differ"
            similarity = field.compute_similarity(*pair)[0]
            return f"similarity {similarity:.2f}{self._describe_contribution(name, similarity)}"

        return [
            FieldEvidence(str(name), sources[name].columns, describe_agreement(name, field), np.nan)
            for name, field in self.fields.items()
        ]


@dataclass(frozen=True, eq=False)
class PointsScorer(RuleBasedScorer):
    """Scores a pair by its total of points under `rule`."""

    rule: PointsRule

    @property
    def points_rule(self) -> PointsRule:
        return self.rule

    @property
    def max_score(self) -> float:
        return float(self.rule.totals[-1])

    @property
    def default_threshold(self) -> float:
        return self.rule.min_total

    def _compute_public_scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.rule.score_pairs(self.fields, left, right)

    def _describe_contribution(self, name: Hashable, similarity: float) -> str:
        threshold, points = self.rule.thresholds[name], self.rule.points[name]
        if similarity < threshold - SIMILARITY_TOLERANCE:
            return f" is below {threshold:g}: no points"
        return f" reaches {threshold:g}: {points:g} point{'s' * (points != 1)}"


@dataclass(frozen=True, eq=False)
class SimilarityScorer(RuleBasedScorer):
    """Scores a pair by the weighted mean similarity of the fields filled in both records.

    The score is 0 unless one of `identifying_fields` is filled in both. Otherwise a shared town
    alone would score 1.
    """

    weights: dict[Hashable, float]
    identifying_fields: set[Hashable]
    default_threshold = PRESETS["default"].threshold

    def _compute_public_scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        totals, weight_sums = np.zeros((2, len(left)))
        is_identified = np.zeros(len(left), bool)
        for name, field in self.fields.items():
            is_filled = field.are_both_filled(left, right)
            totals += (
                self.weights[name]
                * field.compute_similarity(left, right)
                * field.has_compatible_numbers(left, right)
            )
            weight_sums += self.weights[name] * is_filled
            if name in self.identifying_fields:
                is_identified |= is_filled
        return np.divide(totals, weight_sums, out=np.zeros_like(totals), where=is_identified)

    def _describe_contribution(self, name: Hashable, similarity: float) -> str:
        return f", weight {self.weights[name]:g}"


def _get_sources(records: RecordTable) -> dict[Hashable, FieldSource]:
    """Return the compared sources in the table's order, keyed by their (joined) column names."""
    columns = list(records.schema.roles)
    sources = sorted(
        {field.source for field in records.schema.fields},
        key=lambda source: columns.index(source.columns[0]),
    )
    return {
        source.columns[0] if len(source.columns) == 1 else source.name: source for source in sources
    }


def _get_identifying_sources(records: RecordTable) -> set[Hashable]:
    """Return the names of the sources that have an identifying field."""
    identifying = {
        field.source
        for field in records.schema.fields
        if field.comparison_type not in NON_IDENTIFYING_TYPES
    }
    return {name for name, source in _get_sources(records).items() if source in identifying}


def _build_fields(
    table: pd.DataFrame,
    records: RecordTable,
    preset: PointsPreset,
    scorers: Mapping[Any, Any] | None,
) -> dict[Hashable, SimilarityField]:
    """Return a similarity field for each source of `records`."""
    sources = _get_sources(records)
    metrics = resolve_string_metrics(scorers, sources)

    def build_field(name: Hashable) -> SimilarityField:
        source, metric = sources[name], metrics.get(name)
        text = _read_source_text(table, records, source)
        if source.role == "address":
            return preset.build_address_field([text.map_values(fold_addresses)], metric)
        return SimilarityField.from_column(
            text.map_values(lambda values: _standardize_text(values, source)), metric
        )

    return dict(zip(sources, map_parallel("Cleaning", build_field, list(sources)), strict=True))


def _locate_address_fields(
    table: pd.DataFrame,
    records: RecordTable,
    fields: dict[Hashable, SimilarityField],
    threshold: float,
) -> dict[Hashable, SimilarityField]:
    """Return each address field, restricted by the city, state and postcode columns after it."""
    sources = _get_sources(records)
    addresses = [name for name, source in sources.items() if source.role == "address"]
    localities: dict[Hashable, dict[str, EncodedColumn]] = {name: {} for name in addresses}
    address = next(iter(addresses), None)
    for name, source in sources.items() if addresses else ():
        if source.role == "address":
            address = name
        elif source.role in ("place", "postcode") and not (
            is_birth_header(name) or is_area_header(name)
        ):
            part = "state" if is_state_header(name) else source.role
            column = table[find_column(source.columns[0], table.columns)]
            localities[address].setdefault(part, dictionary_encode(column.take(records.first_rows)))
    return {
        name: locate_addresses(
            fields[name], threshold, *map(parts.get, ("place", "state", "postcode"))
        )
        for name, parts in localities.items()
    }


def _read_source_text(
    table: pd.DataFrame, records: RecordTable, source: FieldSource
) -> EncodedColumn:
    """Return each record's raw text, or missing where all its standardised parts are missing."""
    columns = [table[find_column(name, table.columns)] for name in source.columns]
    text = join_columns(
        [dictionary_encode(column.take(records.first_rows)) for column in columns], source.role
    )
    parts = zip(records.schema.fields, records.columns, strict=True)
    is_filled = np.any([part.codes >= 0 for field, part in parts if field.source == source], axis=0)
    return text._replace(codes=np.where(is_filled, text.codes, np.int32(-1)))


def _standardize_text(values: pa.Array, source: FieldSource) -> pa.Array:
    """Return the joined standardised parts of `values`, which are equal within a record."""
    buffers = [
        to_string_buffer(part.text)
        for name, part in standardize_values(values, source.role, source.order).items()
        if (source.role, name) not in _REDUNDANT_PARTS
    ]
    return from_string_buffer(join_string_buffers(buffers))
