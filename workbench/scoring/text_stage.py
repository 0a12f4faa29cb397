"""The second stage of deduplication for products, works and names: pretrained token scoring.

The Fellegi-Sunter model sees a text as one of a few levels. Where that leaves most pairs in doubt,
the pretrained ensemble weighs the words themselves. All its parameters are in `Model.text_stage`,
so the score of two rows still depends on those rows alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.comparison.comparator import COMPARISON_CHUNK_SIZE, ComparisonVectors
from workbench.comparison.record_tokens import RecordTokens
from workbench.kernels.comparison import record_arrays as r
from workbench.scoring.base import FieldEvidence, MatchWeightScale, to_match_probability
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.pretrained import (
    MATCH_WEIGHT_COLUMN,
    compute_features,
    load_ensemble,
    predict_log_odds,
)
from workbench.scoring.scorer_selection import RecordSample
from workbench.scoring.text_parameters import TextStage
from workbench.utils.arrays import compute_offsets
from workbench.utils.progress import map_chunks

MIN_RESCORED_MATCH_WEIGHT = -6.0  # Weaker pairs keep their Fellegi-Sunter weight.
TYPED_WEIGHT_FACTOR = 0.3
TYPED_WEIGHT_BOUNDS = (-5.0, 8.0)
MAX_PRIOR_OFFSET = 12
FITTING_ITERATIONS = 3
# The ensemble assumes this many matches per record. Its odds are lowered where there are fewer.
REFERENCE_LINKS_PER_RECORD = 0.4
MAX_BOUNDARY = 3.0


def _have_conflicting_names(
    typed_scorer: FellegiSunterScorer, comparisons: ComparisonVectors
) -> np.ndarray:
    """Mark the pairs whose names differ in a number, as the variants of a product do."""
    is_name = [field.comparison_type == "name" for field in typed_scorer.model.fields]
    return (comparisons.levels[:, is_name] == r.NUMBER_CONFLICT).any(axis=1)


def fit_text_stage(
    typed_scorer: FellegiSunterScorer, tokens: RecordTokens, sample: RecordSample
) -> TextStage:
    """Return the stage whose prior offset makes both scorers expect as many matches in `sample`.

    If matches are rarely worded alike, EM takes them for non-matches, and its prior collapses.
    """
    pairs = sample.pairs.take(sample.pairs.raw_score + MAX_PRIOR_OFFSET > MIN_RESCORED_MATCH_WEIGHT)
    comparisons = typed_scorer.comparator.compare_pairs(pairs.left, pairs.right)
    pairs = pairs.take(~_have_conflicting_names(typed_scorer, comparisons))
    features = compute_features(tokens, typed_scorer, pairs.left, pairs.right)
    offsets = np.arange(MAX_PRIOR_OFFSET + 1)
    typed_counts = to_match_probability(pairs.raw_score + offsets[:, None]).sum(axis=1)
    offset = 0
    for _ in range(FITTING_ITERATIONS):
        features[:, MATCH_WEIGHT_COLUMN] = pairs.raw_score + offset
        log_odds = predict_log_odds(load_ensemble(), features)
        count = to_match_probability(log_odds).sum()
        offset = int(np.argmin(np.abs(typed_counts - count)))
    seed_counts = np.isin([pairs.left, pairs.right], sample.seeds).sum(axis=0)
    expected_count, boundary = REFERENCE_LINKS_PER_RECORD * len(sample.seeds), 0.0
    for _ in range(FITTING_ITERATIONS):
        link_count = to_match_probability(log_odds - boundary) @ seed_counts + 1
        boundary = np.clip(np.log2(expected_count / link_count), 0, MAX_BOUNDARY)
    return TextStage(float(offset), round(float(boundary), 1), tokens.frequencies)


@dataclass(frozen=True, eq=False)
class TextScorer(MatchWeightScale):
    """A `Scorer` that mixes the pretrained log odds with the weights of `typed_scorer`."""

    typed_scorer: FellegiSunterScorer
    tokens: RecordTokens
    stage: TextStage

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = np.empty(len(left), np.float32)

        def score_chunk(start: int, stop: int) -> None:
            scores[start:stop] = self._score_chunk(left[start:stop], right[start:stop])

        map_chunks("Scoring pairs", score_chunk, len(scores), COMPARISON_CHUNK_SIZE)
        return scores

    def _score_chunk(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        comparisons = self.typed_scorer.comparator.compare_pairs(left, right)
        # The ensemble would take `Exton Spires Academy` for a longer form of `Exton Academy`.
        is_capped = self._has_generic_name[left] & self._has_generic_name[right]
        is_capped &= np.isin(comparisons.levels[:, 0], (r.WEAK_PARTIAL, r.SOME))
        is_capped |= _have_conflicting_names(self.typed_scorer, comparisons)
        scores = self.typed_scorer.score_comparisons(comparisons)
        scores[~is_capped] += self.stage.prior_offset
        # Records that differ by no more than typos have no wording to weigh.
        is_reworded = (comparisons.levels > r.TYPO).any(axis=1)
        indices = np.flatnonzero(is_reworded & (scores > MIN_RESCORED_MATCH_WEIGHT))
        comparisons = ComparisonVectors(*(array[indices] for array in comparisons))
        features = compute_features(
            self.tokens, self.typed_scorer, left[indices], right[indices], comparisons
        )
        weights = features[:, MATCH_WEIGHT_COLUMN] = scores[indices]
        log_odds = predict_log_odds(load_ensemble(), features) - self.stage.boundary
        log_odds += TYPED_WEIGHT_FACTOR * np.clip(weights, *TYPED_WEIGHT_BOUNDS)
        scores[indices] = np.where(is_capped[indices], np.minimum(weights, log_odds), log_odds)
        return scores

    @cached_property
    def _has_generic_name(self) -> np.ndarray:
        """Whether each record is only a name, with a generic word that is rare in the table."""
        arrays = self.typed_scorer.comparator.arrays
        if arrays.codes.shape[1] > 1:
            return np.zeros(len(arrays.codes), bool)
        counts = compute_offsets(arrays.features[arrays.token_codes, r.FEATURE_IS_GENERIC])
        return np.append(np.diff(counts[arrays.token_offsets]) > 0, False)[arrays.codes[:, 0]]

    def create_cluster_evidence(self) -> None:
        return None

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        return self.typed_scorer.explain_pair(left, right)

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        pair = np.array([left]), np.array([right])
        correction = self.score_pairs(*pair)[0] - self.typed_scorer.score_pairs(*pair)[0]
        return self.typed_scorer.explain_adjustments(left, right) | {
            "Words and characters shared by the whole records": float(correction)
        }
