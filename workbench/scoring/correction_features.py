"""The features of record pairs on which a correction is learned.

Per field they are its match weight and two string similarities, which depend on the two records
and the model alone. Links also have the margins over their records' best competitors, and
whether they win the assignment.
"""

from functools import cached_property
from threading import Lock

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from workbench.comparison.comparator import COMPARISON_CHUNK_SIZE
from workbench.kernels.pairs import pack_pairs, unpack_pairs
from workbench.records.fields import StandardizedColumn
from workbench.scoring.base import ScoredPairs, Scorer
from workbench.scoring.correction import (
    CONTEXT_FEATURE_COUNT,
    FEATURES_PER_FIELD,
    count_features,
    to_log_odds,
)
from workbench.scoring.fellegi_sunter import FIELD_WEIGHT_BOUNDS, FellegiSunterScorer
from workbench.utils.progress import map_chunks

_SIMILARITY_MEASURES = (fuzz.ratio, fuzz.token_set_ratio)
MAX_COMPARED_CHARACTERS = 200
NO_COMPETITOR_LOG_ODDS = -4.0


class PairFeatureStore:
    """The uncorrected match weights and the features of any pairs of records.

    Those of the candidate `pairs` are computed at most once, so that retraining compares no text.
    For links, `is_assigned` marks the candidates that one-to-one assignment accepts.
    """

    def __init__(
        self,
        scorer: Scorer,
        typed_scorer: FellegiSunterScorer,
        pairs: ScoredPairs,
        is_assigned: np.ndarray | None,
    ) -> None:
        self.scorer, self.typed_scorer, self.pairs = scorer, typed_scorer, pairs
        self._is_assigned = None if is_assigned is None else np.append(is_assigned, False)
        self._packed = np.append(pack_pairs(pairs.left, pairs.right), np.iinfo(np.int64).max)
        self._cache_rows = np.full(len(pairs.left), -1, np.int32)
        self._cache = np.empty((0, count_features(len(typed_scorer.model.fields))), np.float32)
        self._cache_lock = Lock()

    def find_candidates(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the index of each pair among the candidate pairs, or -1."""
        queries = pack_pairs(left, right)
        indices = np.searchsorted(self._packed, queries)
        return np.where(self._packed[indices] == queries, indices, -1)

    def get_weights(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the uncorrected match weight of each pair."""
        indices = self.find_candidates(left, right)
        weights, is_new = np.empty(len(left), np.float32), indices < 0
        weights[~is_new] = self.pairs.raw_score[indices[~is_new]]
        if is_new.any():
            weights[is_new] = self.scorer.score_pairs(left[is_new], right[is_new])
        return weights

    def cache_features(self, indices: np.ndarray) -> None:
        """Compute the missing features of the candidate pairs at the distinct `indices`."""
        with self._cache_lock:
            if len(missing := indices[self._cache_rows[indices] < 0]):
                features = self.compute_features(*self.pairs.take(missing))
                self._cache = np.concatenate([self._cache, features])
                self._cache_rows[missing] = np.arange(-len(missing), 0) + len(self._cache)

    def get_cached_features(self, indices: np.ndarray) -> np.ndarray:
        """Return the features of candidate pairs that `cache_features` was called for."""
        return self._cache[self._cache_rows[indices]]

    def compute_features(
        self, left: np.ndarray, right: np.ndarray, match_weights: np.ndarray
    ) -> np.ndarray:
        """Return a row of features per pair, given the pairs' uncorrected `match_weights`."""
        features = np.full((len(left), self._cache.shape[1]), np.nan, np.float32)
        comparator = self.typed_scorer.comparator

        def compute_chunk(start: int, stop: int) -> None:
            pairs = left[start:stop], right[start:stop]
            factors = self.typed_scorer.compute_bayes_factors(comparator.compare_pairs(*pairs))
            field_log_odds = to_log_odds(np.log2(factors).clip(*FIELD_WEIGHT_BOUNDS))
            for index, column in enumerate(comparator.records.columns):
                first = FEATURES_PER_FIELD * index
                features[start:stop, first] = field_log_odds[:, index]
                features[start:stop, first + 1 : first + FEATURES_PER_FIELD] = (
                    _compute_similarities(column, *pairs)
                )

        map_chunks("Learning", compute_chunk, len(left), COMPARISON_CHUNK_SIZE)
        if self._is_assigned is not None:
            log_odds = to_log_odds(match_weights)
            best, second = self._best_log_odds[:, np.stack([left, right])]
            margins = np.tanh((log_odds - np.where(log_odds >= best, second, best)) / 2)
            features[:, -CONTEXT_FEATURE_COUNT:-1] = np.sort(margins, axis=0).T
            features[:, -1] = 2 * self._is_assigned[self.find_candidates(left, right)] - 1
        return features

    @cached_property
    def _best_log_odds(self) -> np.ndarray:
        """The log odds of each record's best and second-best candidate, of shape (2, records)."""
        log_odds = to_log_odds(self.pairs.raw_score)
        is_plausible = log_odds > NO_COMPETITOR_LOG_ODDS
        records = np.append(self.pairs.left[is_plausible], self.pairs.right[is_plausible])
        log_odds = np.tile(log_odds[is_plausible], 2)
        record_count = len(self.typed_scorer.comparator.records)
        best, second = top = np.full((2, record_count), NO_COMPETITOR_LOG_ODDS)
        np.maximum.at(best, records, log_odds)
        is_best = log_odds == best[records]
        is_tied = np.bincount(records[is_best], minlength=record_count) > 1
        np.maximum.at(second, records[~is_best], log_odds[~is_best])
        second[is_tied] = best[is_tied]
        return top

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_cache_lock"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _cache_lock=Lock())


def _compute_similarities(
    column: StandardizedColumn, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Return each of `_SIMILARITY_MEASURES` for pairs of records: 0 if a value is missing."""
    left_codes, right_codes = column.codes[left], column.codes[right]
    is_present = (left_codes >= 0) & (right_codes >= 0)
    similarities = np.repeat(is_present[:, None], len(_SIMILARITY_MEASURES), 1).astype(np.float32)
    unequal = np.flatnonzero(is_present & (left_codes != right_codes))
    if not len(unequal):
        return similarities
    packed, inverse = np.unique(
        pack_pairs(left_codes[unequal], right_codes[unequal]), return_inverse=True
    )
    texts = [
        pc.utf8_slice_codeunits(
            column.values.text.take(codes), 0, MAX_COMPARED_CHARACTERS
        ).to_numpy(zero_copy_only=False)
        for codes in unpack_pairs(packed)
    ]
    for index, measure in enumerate(_SIMILARITY_MEASURES):
        similarities[unequal, index] = process.cpdist(*texts, scorer=measure)[inverse] / 100
    return similarities
