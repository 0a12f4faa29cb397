"""The interface of scorers, and the types that they produce."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

import numpy as np

from workbench.comparison.points_rule import PointsRule
from workbench.kernels.comparison.likelihoods import MAX_MATCH_WEIGHT, ClusterEvidence
from workbench.kernels.pairs import pack_pairs
from workbench.utils.errors import WorkbenchError


class ScoredPairs(NamedTuple):
    """Distinct record pairs in ascending order, with `left < right`, and their raw scores."""

    left: np.ndarray
    right: np.ndarray
    raw_score: np.ndarray

    def take(self, selection: np.ndarray) -> ScoredPairs:
        """Return the pairs that the boolean mask or the indices `selection` select."""
        indices = np.flatnonzero(selection) if selection.dtype == bool else selection
        return ScoredPairs(self.left[indices], self.right[indices], self.raw_score[indices])

    def contains_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return whether each pair of `left` and `right`, in either order, is listed."""
        packed = np.append(pack_pairs(self.left, self.right), np.iinfo(np.int64).max)
        queries = pack_pairs(left, right)
        return packed[np.searchsorted(packed, queries)] == queries


class FieldEvidence(NamedTuple):
    """One field's contribution to the score of a pair."""

    name: str
    columns: tuple[Hashable, ...]
    agreement: str
    match_weight: float  # In bits. NaN if a value is missing or the scorer is rule-based.


class Scorer(Protocol):
    """Scores pairs of the records of one `RecordTable`.

    Clustering works on raw scores, which lie between -60 and 60. Users see public scores.
    """

    @property
    def default_threshold(self) -> float:
        """The public score from which a pair matches, unless the user sets a threshold."""

    @property
    def max_score(self) -> float:
        """The highest public score."""

    @property
    def min_raw_score(self) -> float:
        """The raw score below which a pair matches at no threshold."""

    @property
    def is_probabilistic(self) -> bool:
        """Whether raw scores are log2 odds, and public scores are probabilities."""

    @property
    def points_rule(self) -> PointsRule | None:
        """The per-field thresholds and points, if the score is a total of points."""

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the float32 raw score of each pair of record indices."""

    def to_public_score(self, raw_scores: np.ndarray) -> np.ndarray:
        """Return `raw_scores` on the scale of the threshold, as float64."""

    def create_cluster_evidence(self) -> ClusterEvidence | None:
        """Return one thread's state for scoring two clusters by their pooled evidence.

        With None, two clusters get the mean score of the pairs between them.
        """

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        """Return the evidence of each field about two records, in the order of the columns."""

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        """Return the named terms, in bits, that the fields' weights lack of the raw score."""


class MatchWeightScale:
    """The scale of a `Scorer` whose raw scores are match weights: log2 odds."""

    default_threshold = 0.5
    max_score = 1.0
    min_raw_score = -7.0
    is_probabilistic = True
    points_rule = None

    def to_public_score(self, raw_scores: np.ndarray) -> np.ndarray:
        return to_match_probability(raw_scores)


def to_match_probability(match_weights: np.ndarray) -> np.ndarray:
    """Convert log2 odds to probabilities. Only the infinite weight of a decision reaches 1."""
    return 1 / (1 + np.exp2(-np.maximum(match_weights.astype(np.float64), -2 * MAX_MATCH_WEIGHT)))


def score_candidates(scorer: Scorer, left: np.ndarray, right: np.ndarray) -> ScoredPairs:
    """Return the pairs of record indices with their raw scores."""
    return ScoredPairs(left, right, scorer.score_pairs(left, right))


def resolve_threshold(threshold: float | None, scorer: Scorer) -> float:
    """Return the validated `threshold`, or the default threshold of `scorer` if it is None."""
    if threshold is None:
        return scorer.default_threshold
    if not isinstance(threshold, int | float | np.number) or not 0 <= threshold <= scorer.max_score:
        raise WorkbenchError(
            f"threshold={threshold!r}: give a number from 0 to {scorer.max_score:g}."
        )
    return float(threshold)
