"""A common interface for tuning the settings of `Matches` and `Masterized` interactively.

Rows are identified by position. Pair tables have `left`, `right`, `score` and `matched`.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.masterized import Masterized
from workbench.api.results.matches import Matches
from workbench.api.results.review.base import MIN_RANDOM_CHECKS
from workbench.api.results.review.cluster_review import Review
from workbench.comparison.points_rule import PointsRule
from workbench.evaluation.ground_truth import parse_ground_truth
from workbench.evaluation.metrics import (
    DendrogramEvaluator,
    PairwiseMetrics,
    compute_pairwise_metrics,
)
from workbench.pipeline.dedupe import cluster_scored_pairs
from workbench.scoring.base import ScoredPairs
from workbench.scoring.rule_based import Points
from workbench.utils.errors import WorkbenchError

# Probabilities concentrate near 0 and 1, so the stops are denser there.
_LOW_STOPS_PER_MILLE = [
    1,
    1.5,
    2,
    3,
    5,
    7,
    10,
    15,
    20,
    30,
    50,
    70,
    100,
    150,
    200,
    250,
    300,
    350,
    400,
    450,
]
PROBABILITY_STOPS = [
    *(per_mille / 1000 for per_mille in [*_LOW_STOPS_PER_MILLE, 500]),
    *((1000 - per_mille) / 1000 for per_mille in _LOW_STOPS_PER_MILLE[::-1]),
    *(0.9995, 0.9998, 0.9999, 0.99995, 0.99999),
]
MAX_STOPS = 50


def with_positional_index(matches: Matches, previous: Matches | None = None) -> Matches:
    """Return `matches` on a RangeIndex, reusing the caches of a `previous` return value."""
    if previous is not None and previous.run is matches.run:
        return previous.at(matches.threshold)
    table = matches.table.reset_index(drop=True)
    table.attrs = {}
    return Matches(table, matches.run, matches.settings, matches._build_recipe, matches.threshold)


def create_tuning(result: Matches | Masterized, truth: Any = None) -> Tuning:
    """Return the tuning of `result`. `truth` is a column name or a true entity per row."""
    if isinstance(result, Masterized):
        entities = _parse_optional_truth(result._tables.sources[0].table, truth)
        return MastersTuning(result, entities)
    entities = _parse_optional_truth(result.table, truth)
    evaluator = (
        Review._without_retraining(result)
        if entities is None
        else DendrogramEvaluator(result.run.dendrogram, entities)
    )
    matches = with_positional_index(result)
    _ = matches._dendrogram_statistics.root_offsets  # Precomputed, so the first move is fast.
    return MatchesTuning(result, entities, matches.sizes, matches, evaluator)


@dataclass(frozen=True, eq=False)
class MatchesTuning:
    """The tuning of clusters that are cut from a dendrogram."""

    result: Matches
    entities: np.ndarray | None
    sizes: pd.Series  # The number of clusters of each size.
    _matches: Matches
    _evaluator: Any  # A DendrogramEvaluator, or a Review if there is no ground truth.

    histogram_label = "Merges"

    @property
    def table(self) -> pd.DataFrame:
        return self._matches.table

    @property
    def roles(self) -> Mapping[Hashable, str]:
        return self.result.roles

    @property
    def threshold(self) -> float:
        return self.result.threshold

    @property
    def rule(self) -> PointsRule | None:
        """The fields' thresholds and points, if the scorer has any."""
        return self.result.run.scorer.points_rule

    @property
    def stops(self) -> list[float]:
        """The threshold values of the slider."""
        if self.result.run.scorer.is_probabilistic:
            return PROBABILITY_STOPS
        return _build_point_stops(self.rule) if self.rule else (np.arange(1, 51) / 50).tolist()

    def can_reuse_scores(self, threshold: float, **fields: Any) -> bool:
        """Return whether `at` can apply these settings without comparing text again."""
        return not self.rule or self.rule.with_overrides(**fields) == self.rule

    def at(self, threshold: float, **fields: Any) -> MatchesTuning:
        """Return the tuning at `threshold`. `fields` holds a scorer's `thresholds` and `points`."""
        if self.rule and not self.can_reuse_scores(threshold, **fields):
            rule = _clamp_min_total(self.rule.with_overrides(**fields), threshold)
            return create_tuning(_rescore_with_rule(self.result, rule), self.entities)  # type: ignore[return-value]
        result, matches = self.result.at(threshold), self._matches.at(threshold)
        return replace(self, result=result, sizes=self._compute_sizes(threshold), _matches=matches)

    def _compute_sizes(self, threshold: float) -> pd.Series:
        statistics = self._matches._dendrogram_statistics
        sizes = statistics.update_size_counts(self.sizes, self.threshold, threshold)
        return self._matches.at(threshold).sizes if sizes is None else sizes

    def compute_histogram(self) -> np.ndarray:
        """Return the number of merges from each stop up to the next."""
        heights = self._matches._dendrogram_statistics.merge_heights
        return np.diff(np.searchsorted(heights, [*self.stops, np.inf]))

    def find_borderline_pairs(self, count: int) -> pd.DataFrame:
        """Return the pairs of `Matches.near` without cutting the whole dendrogram."""
        statistics = self._matches._dendrogram_statistics
        boundary = int(np.searchsorted(statistics.merge_heights, self.threshold))
        part = slice(max(0, boundary - count), boundary + count)
        left, right = self.result.run.dendrogram.links[statistics.merge_indices[part][::-1]].T
        scores = statistics.merge_heights[part][::-1]
        return _build_pair_table(left, right, scores, scores >= self.threshold)

    def find_changed_pairs(self, before: Tuning, limit: int) -> pd.DataFrame:
        """Return up to `limit` pairs that were merged or split since `before`."""
        if isinstance(before, MatchesTuning) and before.result.run is self.result.run:
            low, high = sorted([before.threshold, self.threshold])
            return self._matches.merges(low, high, limit)
        return _find_reassigned_pairs(before.representative_rows, self.representative_rows, limit)

    def add_pair_scores(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return `pairs` with `pair_score`. The `score` of a merge is that of its two groups."""
        run = self.result.run
        left, right = (run.records.row_to_record[pairs[side]] for side in ("left", "right"))
        return pairs.assign(
            pair_score=run.scorer.to_public_score(run.scorer.score_pairs(left, right))
        )

    @cached_property
    def representative_rows(self) -> np.ndarray:
        """The first row of each row's cluster."""
        labels = self._matches.labels.to_numpy()
        return np.unique(labels, return_index=True)[1][labels - 1]

    def compute_accuracy(self) -> Any:
        """Return `PairwiseMetrics` against the truth, else `Review.estimate`, or else None."""
        if isinstance(self._evaluator, DendrogramEvaluator):
            return self._evaluator.compute_metrics(self.threshold)
        if len(self._evaluator.matches.decisions.answers) < MIN_RANDOM_CHECKS:
            return None
        return self._evaluator.estimate(self.threshold)


@dataclass(frozen=True, eq=False)
class MastersTuning:
    """The tuning of a `masterize` result."""

    result: Masterized
    entities: np.ndarray | None

    histogram_label = "Kept pairs"

    @cached_property
    def table(self) -> pd.DataFrame:
        """The compared fields of the table, and then of `against`."""
        parts = [
            pd.DataFrame({field: source.get_raw_values(field) for field in self.rule.points})
            for source in self.result._tables.sources
        ]
        return pd.concat(parts, ignore_index=True)

    @property
    def roles(self) -> Mapping[Hashable, str]:
        role_by_field: dict[Hashable, str] = {"name": "organization", "address": "address"}
        return {field: role_by_field.get(field, "text") for field in self.rule.points}

    @property
    def threshold(self) -> float:
        return self.result.min_total

    @property
    def rule(self) -> PointsRule:
        return self.result._tables.pipeline.rule

    @property
    def stops(self) -> list[float]:
        return _build_point_stops(self.rule)

    @property
    def representative_rows(self) -> np.ndarray:
        return self.result._tables.master_rows

    @cached_property
    def sizes(self) -> pd.Series:
        counts = np.bincount(np.bincount(self.representative_rows))[1:]
        return pd.Series(counts, np.arange(1, len(counts) + 1))[counts > 0]

    def can_reuse_scores(self, threshold: float, **fields: Any) -> bool:
        total = _clamp_min_total(self.rule.with_overrides(**fields), threshold).min_total
        return not self.result.recomputes(min_total=total, **fields)

    def at(self, threshold: float, **fields: Any) -> MastersTuning:
        total = _clamp_min_total(self.rule.with_overrides(**fields), threshold).min_total
        tuning = replace(self, result=self.result.at(min_total=total, **fields))
        vars(tuning)["table"] = self.table
        return tuning

    @cached_property
    def _totals(self) -> np.ndarray:
        cached_pairs = self.result._tables.pipeline.candidates.cached_pairs
        return (
            self.rule.totals[cached_pairs.compute_patterns(self.rule)]
            if cached_pairs
            else np.empty(0)
        )

    def compute_histogram(self) -> np.ndarray:
        return np.histogram(self._totals + 1e-9, [*self.stops, np.inf])[0]

    def find_borderline_pairs(self, count: int) -> pd.DataFrame:
        pipeline, totals = self.result._tables.pipeline, self._totals
        is_match = totals >= self.threshold - 1e-9
        edges = totals[is_match].min(initial=np.inf), totals[~is_match].max(initial=-np.inf)
        indices = np.concatenate([np.flatnonzero(totals == edge)[:count] for edge in edges])
        cached_pairs, sites = pipeline.candidates.cached_pairs, pipeline.records
        left, right = (
            sites.rows[sites.run_starts[side[indices]]]
            for side in (cached_pairs[:2] if cached_pairs else [indices] * 2)
        )
        return _build_pair_table(left, right, totals[indices], is_match[indices])

    def find_changed_pairs(self, before: Tuning, limit: int) -> pd.DataFrame:
        return _find_reassigned_pairs(before.representative_rows, self.representative_rows, limit)

    def add_pair_scores(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return pairs.assign(pair_score=pairs["score"])

    def compute_accuracy(self) -> PairwiseMetrics | None:
        if self.entities is None:
            return None
        return compute_pairwise_metrics(self.representative_rows, self.entities)


Tuning = MatchesTuning | MastersTuning


def _parse_optional_truth(table: pd.DataFrame, truth: Any) -> np.ndarray | None:
    return None if truth is None else parse_ground_truth((table, truth))


def _build_point_stops(rule: PointsRule) -> list[float]:
    """Return up to `MAX_STOPS` totals, in multiples of half a point, up to the maximum."""
    max_total = float(rule.totals[-1])
    step = np.ceil(max_total * 2 / MAX_STOPS) / 2
    return [*np.arange(step, max_total, step).tolist(), max_total]


def _clamp_min_total(rule: PointsRule, total: float) -> PointsRule:
    if not rule.totals[-1]:
        raise WorkbenchError("Give at least one field some points.")
    return rule.with_overrides(min_total=min(total, float(rule.totals[-1])))


def _rescore_with_rule(matches: Matches, rule: PointsRule) -> Matches:
    """Return the candidates of `matches` scored and clustered under `rule`."""
    run, old_scorer = matches.run, matches.settings.scorer
    rule_options = vars(rule.with_overrides()).copy()
    scorer_spec = (
        replace(old_scorer, **rule_options)
        if isinstance(old_scorer, Points)
        else {
            "name": "points",
            **(old_scorer if isinstance(old_scorer, Mapping) else {}),
            **rule_options,
        }
    )
    settings = replace(matches.settings, scorer=scorer_spec)
    scorer: Any = run.scorer
    scorer, (left, right) = replace(scorer, rule=rule), run.pairs[:2]
    scoring = replace(
        run, scorer=scorer, pairs=ScoredPairs(left, right, scorer.score_pairs(left, right))
    )
    return Matches(
        matches.table,
        cluster_scored_pairs(scoring, run.constraints, settings),
        settings,
        matches._build_recipe,
    )


def _find_reassigned_pairs(before: np.ndarray, after: np.ndarray, limit: int) -> pd.DataFrame:
    """Pair each reassigned row with its new representative, or its old one if split."""
    rows = np.flatnonzero(before != after)
    previous = np.minimum(before[rows], len(after) - 1)
    is_split = (before[rows] != rows) & (after[previous] != after[rows])
    others = np.where(is_split, before[rows], after[rows])
    selected = np.flatnonzero(others != rows)[:limit]
    return _build_pair_table(others[selected], rows[selected], np.nan, ~is_split[selected])


def _build_pair_table(
    left: np.ndarray, right: np.ndarray, score: Any, matched: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame({"left": left, "right": right, "score": score, "matched": matched})
