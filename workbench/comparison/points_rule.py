"""Threshold scoring: a field scores all its points at its similarity threshold, else none."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from workbench.comparison.column_similarity import SIMILARITY_TOLERANCE, SimilarityField
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import map_chunks
from workbench.utils.validation import find_column

MAX_POINTS_FIELDS = 16
PAIRS_PER_CHUNK = 50_000
PerFieldValues = Mapping[Any, float] | float | None


@dataclass(frozen=True)
class PointsRule:
    """Each field's threshold and points, and the total that makes a pair a candidate.

    The fields on which a pair agrees are a *pattern*: bit i corresponds to field i.
    """

    thresholds: dict[Hashable, float]
    points: dict[Hashable, float]
    min_total: float

    def __post_init__(self) -> None:
        if not 0 < len(self.points) <= MAX_POINTS_FIELDS:
            raise WorkbenchError(
                f"Points need 1 to {MAX_POINTS_FIELDS} fields, and there are {len(self.points)}. "
                "Name the columns to compare."
            )
        for name, threshold in self.thresholds.items():
            if not (_is_number(threshold) and 0 < threshold <= 1):
                raise WorkbenchError(
                    f"The threshold of {name!r} is {threshold!r}. Give a similarity above 0 and "
                    "at most 1, such as 0.85."
                )
        require_non_negative(self.points, "points")
        if not (_is_number(self.min_total) and self.min_total > 0):
            raise WorkbenchError(f"min_total={self.min_total!r} must be a number above 0.")

    def with_overrides(
        self,
        thresholds: PerFieldValues = None,
        points: PerFieldValues = None,
        min_total: float | None = None,
    ) -> PointsRule:
        """Return the rule with values replaced. A single number applies to every field."""
        return PointsRule(
            apply_field_overrides(self.thresholds, thresholds, "thresholds"),
            apply_field_overrides(self.points, points, "points"),
            self.min_total if min_total is None else min_total,
        )

    def require_reachable(self) -> None:
        """Raise if not even two equal records reach `min_total`."""
        if not self.is_candidate[-1]:
            raise WorkbenchError(
                f"min_total is {self.min_total:g}, but {', '.join(map(str, self.points))} can earn "
                f"only {self.totals[-1]:g} in all. Lower min_total, or give more fields or points."
            )

    @cached_property
    def totals(self) -> np.ndarray:
        """The total of each pattern."""
        totals = np.zeros(1)
        for points in self.points.values():
            totals = np.concatenate([totals, totals + points])
        return totals.round(9)  # 0.1 + 0.2 must tie with 0.3.

    @cached_property
    def is_candidate(self) -> np.ndarray:
        """Whether each pattern makes a candidate."""
        return self.totals >= self.min_total - SIMILARITY_TOLERANCE

    def score_pairs(
        self, fields: Mapping[Hashable, SimilarityField], left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        """Return the total points of each pair of the rows `left` and `right`."""
        masks = (
            fields[name].meets_threshold(left, right, threshold)
            for name, threshold in self.thresholds.items()
        )
        return self.totals[pack_patterns(masks, len(left))]

    def compute_field_points(self, patterns: np.ndarray) -> dict[Hashable, np.ndarray]:
        """Return each field's points in `patterns`."""
        return {
            name: self.agrees_on(name, patterns) * points for name, points in self.points.items()
        }

    def agrees_on(self, name: Hashable, patterns: np.ndarray) -> np.ndarray:
        """Return which of `patterns` include the field `name`."""
        return patterns >> list(self.points).index(name) & 1 == 1


def pack_patterns(masks: Iterable[np.ndarray], pair_count: int) -> np.ndarray:
    """Return agreement patterns in which bit i is set where the i-th of `masks` is True."""
    patterns = np.zeros(pair_count, np.uint16)
    for bit, mask in enumerate(masks):
        patterns |= mask * np.uint16(1 << bit)
    return patterns


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and isfinite(value)


def require_non_negative(amounts: dict[Hashable, float], argument: str) -> None:
    """Raise unless all `amounts` are finite, non-negative numbers."""
    for name, amount in amounts.items():
        if not (_is_number(amount) and amount >= 0):
            raise WorkbenchError(f"{argument}: {name!r} has {amount!r}. Give a number, 0 or more.")


def apply_field_overrides(
    defaults: dict[Hashable, float], overrides: PerFieldValues, argument: str
) -> dict[Hashable, float]:
    """Return `defaults` updated by `overrides`: a mapping, or one number for all fields."""
    if overrides is None:
        return defaults
    if not isinstance(overrides, Mapping):
        return dict.fromkeys(defaults, overrides)
    return defaults | {
        find_column(name, defaults, argument): value for name, value in overrides.items()
    }


class SearchBounds(NamedTuple):
    """Selects the pairs whose agreement pattern at `thresholds` is a candidate."""

    thresholds: list[float]
    is_candidate: np.ndarray

    @classmethod
    def from_rules(cls, *rules: PointsRule | SearchBounds) -> SearchBounds:
        """Return the tightest bounds that include the candidates of all `rules`."""
        thresholds = [
            rule.thresholds if isinstance(rule, SearchBounds) else list(rule.thresholds.values())
            for rule in rules
        ]
        return cls(
            np.min(thresholds, axis=0).tolist(),
            np.any([rule.is_candidate for rule in rules], axis=0),
        )

    def covers_rule(self, rule: PointsRule) -> bool:
        """Return whether the bounds include every candidate of `rule`."""
        union = SearchBounds.from_rules(self, rule)
        return union.thresholds == self.thresholds and bool(
            (union.is_candidate == self.is_candidate).all()
        )


class PairSimilarities(NamedTuple):
    """Row pairs with per-field similarities, which any thresholds and points can score."""

    left: np.ndarray
    right: np.ndarray
    similarities: np.ndarray  # (fields, pairs)
    allowed: np.ndarray  # The pattern of the fields whose house numbers are compatible.

    def compute_patterns(self, rule: PointsRule) -> np.ndarray:
        """Return each pair's agreement pattern under `rule`."""
        masks = (
            values >= threshold - SIMILARITY_TOLERANCE
            for values, threshold in zip(self.similarities, rule.thresholds.values(), strict=True)
        )
        return pack_patterns(masks, len(self.left)) & self.allowed


def compute_pair_similarities(
    fields: Sequence[SimilarityField], left: np.ndarray, right: np.ndarray
) -> PairSimilarities:
    """Compute the similarity of every field of every pair, in parallel."""
    similarities, allowed = np.empty((len(fields), len(left))), np.zeros(len(left), np.uint16)

    def compare_chunk(start: int, stop: int) -> None:
        a, b = left[start:stop], right[start:stop]
        for bit, field in enumerate(fields):
            similarities[bit, start:stop] = field.compute_similarity(a, b)
            allowed[start:stop] |= field.has_compatible_numbers(a, b) * np.uint16(1 << bit)

    map_chunks("Comparing fields", compare_chunk, len(left), PAIRS_PER_CHUNK)
    return PairSimilarities(left, right, similarities, allowed)
