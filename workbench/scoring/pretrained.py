"""A pretrained scorer for links: boosted trees over token overlap and Fellegi-Sunter weights.

`python -m benchmarks.train_link_scorer` rebuilds `pretrained.json`. The file holds split
thresholds and leaf values, and no value of any table.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from workbench.comparison.comparator import (
    COMPARISON_CHUNK_SIZE,
    SMOOTHING_ROW_COUNT,
    ComparisonVectors,
)
from workbench.comparison.pair_features import TOKEN_FEATURES, Feature, compute_token_features
from workbench.comparison.record_tokens import RecordTokens
from workbench.kernels.comparison.tree_ensemble import TreeEnsemble, predict_ensemble
from workbench.scoring.base import FieldEvidence, MatchWeightScale
from workbench.scoring.fellegi_sunter import FIELD_WEIGHT_BOUNDS, FellegiSunterScorer
from workbench.utils.progress import map_chunks

ENSEMBLE_FILE_NAME = "pretrained.json"
FEATURES = (
    *TOKEN_FEATURES,
    Feature("match_weight", 1),
    # Sums over the fields that are not free text. The first is relative to the table's size.
    Feature("typed_positive_weight", 1),
    Feature("typed_negative_weight", 1),
)
MATCH_WEIGHT_COLUMN = len(TOKEN_FEATURES)
_FREE_TEXT_TYPES = frozenset({"name", "text", "label"})


def parse_ensemble(document: dict[str, Any]) -> TreeEnsemble:
    """Return the trees of a stored ensemble. Its leaf values are log2 odds."""
    return TreeEnsemble(
        np.array(document["features"], np.int32),
        np.array(document["thresholds"], np.float32),
        np.array(document["leaf_values"], np.float32),
        document["depth"],
    )


@cache
def load_ensemble() -> TreeEnsemble:
    """Return the ensemble that ships with the package."""
    path = files(__package__).joinpath(ENSEMBLE_FILE_NAME)
    return parse_ensemble(json.loads(path.read_text("utf-8")))


def compute_features(
    tokens: RecordTokens,
    typed_scorer: FellegiSunterScorer,
    left: np.ndarray,
    right: np.ndarray,
    comparisons: ComparisonVectors | None = None,
) -> np.ndarray:
    """Return the float32 (pairs, `FEATURES`) inputs of the ensemble for pairs of records.

    Pass the pairs' `comparisons` if they are known.
    """
    comparisons = comparisons or typed_scorer.comparator.compare_pairs(left, right)
    is_typed = [
        field.comparison_type not in _FREE_TEXT_TYPES for field in typed_scorer.model.fields
    ]
    factors = typed_scorer.compute_bayes_factors(comparisons)[:, is_typed]
    weights = np.clip(np.log2(factors), *FIELD_WEIGHT_BOUNDS)
    record_count = tokens.frequencies[0].total_count
    columns = [
        compute_token_features(tokens, left, right),
        typed_scorer.score_comparisons(comparisons),
        np.maximum(weights, 0).sum(axis=1) / np.log2(record_count + SMOOTHING_ROW_COUNT),
        np.minimum(weights, 0).sum(axis=1),
    ]
    return np.ascontiguousarray(np.column_stack(columns), np.float32)


def predict_log_odds(ensemble: TreeEnsemble, features: np.ndarray) -> np.ndarray:
    """Return the float32 log2 odds of a match for each row of `features`."""
    log_odds = np.empty(len(features), np.float32)
    predict_ensemble(ensemble, features, log_odds)
    return log_odds


@dataclass(frozen=True, eq=False)
class PretrainedScorer(MatchWeightScale):
    """A `Scorer` whose raw score is the ensemble's log2 odds minus the table's `boundary`."""

    tokens: RecordTokens
    typed_scorer: FellegiSunterScorer
    ensemble: TreeEnsemble
    boundary: float = 0.0

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = np.empty(len(left), np.float32)

        def score_chunk(start: int, stop: int) -> None:
            pairs = left[start:stop], right[start:stop]
            features = compute_features(self.tokens, self.typed_scorer, *pairs)
            scores[start:stop] = predict_log_odds(self.ensemble, features)

        map_chunks("Scoring pairs", score_chunk, len(scores), COMPARISON_CHUNK_SIZE)
        return scores - np.float32(self.boundary)

    def create_cluster_evidence(self) -> None:
        return None

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        return self.typed_scorer.explain_pair(left, right)

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        pair = np.array([left]), np.array([right])
        correction = self.score_pairs(*pair)[0] - self.typed_scorer.score_pairs(*pair)[0]
        return self.typed_scorer.explain_adjustments(left, right) | {
            "Words and characters shared by the whole records": float(correction + self.boundary),
            "Calibration to these tables": -self.boundary,
        }
