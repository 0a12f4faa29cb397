"""A scorer with the correction that was learned from answers."""

from copy import copy

import numpy as np

from workbench.kernels.comparison.correction import correct_match_weights
from workbench.kernels.comparison.likelihoods import ClusterEvidence
from workbench.records.table import RecordTable
from workbench.scoring.base import FieldEvidence, MatchWeightScale, ScoredPairs
from workbench.scoring.correction_features import PairFeatureStore
from workbench.scoring.model import Model
from workbench.utils.progress import map_chunks

PREDICTION_CHUNK_SIZE = 2048
LEARNED_TERM_NAME = "Learned from your answers"


def add_corrections(match_weights: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """Return the float32 `match_weights` after adding `corrections` to their log odds."""
    corrected = match_weights.astype(np.float32)
    indices = np.flatnonzero(corrections)
    values = corrected[indices]
    correct_match_weights(values, corrections[indices].astype(np.float32), values)
    corrected[indices] = values
    return corrected


class CorrectedScorer(MatchWeightScale):
    """The scorer of `store`, corrected by `model.correction`."""

    def __init__(self, store: PairFeatureStore, model: Model) -> None:
        assert model.correction is not None
        self.store, self.model, self.typed_scorer = store, model, store.typed_scorer
        self._correction = model.correction
        # The index in `store` of each record, if this scorer's records are not those of `store`.
        self._store_indices: np.ndarray | None = None
        weights = store.pairs.raw_score
        indices = np.flatnonzero(self._correction.is_in_range(weights))
        store.cache_features(indices)
        self._candidate_corrections = np.zeros(len(weights), np.float32)

        def predict_chunk(start: int, stop: int) -> None:
            chunk = indices[start:stop]
            self._candidate_corrections[chunk] = self._correction.predict(
                store.get_cached_features(chunk), weights[chunk]
            )

        map_chunks("Learning", predict_chunk, len(indices), PREDICTION_CHUNK_SIZE)

    def score_candidates(self) -> ScoredPairs:
        """Return the candidate pairs of `store` with their corrected match weights."""
        pairs = self.store.pairs
        raw_scores = add_corrections(pairs.raw_score, self._candidate_corrections)
        return pairs._replace(raw_score=raw_scores)

    def take_records(self, records: RecordTable, indices: np.ndarray) -> CorrectedScorer:
        """Return a scorer of `records`, whose record `i` equals record `indices[i]` here."""
        scorer = copy(self)
        scorer.typed_scorer = self.typed_scorer.take_records(records, indices)
        scorer._store_indices = self._to_store_indices(indices)
        return scorer

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        weights = self.store.get_weights(*map(self._to_store_indices, (left, right)))
        return add_corrections(weights, self.compute_corrections(left, right))

    def compute_corrections(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the float32 correction of each pair of record indices, in nats."""
        left, right = self._to_store_indices(left), self._to_store_indices(right)
        candidates = self.store.find_candidates(left, right)
        corrections = np.zeros(len(left), np.float32)
        corrections[candidates >= 0] = self._candidate_corrections[candidates[candidates >= 0]]
        new_indices = np.flatnonzero(candidates < 0)
        for start in range(0, len(new_indices), 32 * PREDICTION_CHUNK_SIZE):
            chunk = new_indices[start : start + 32 * PREDICTION_CHUNK_SIZE]
            weights = self.store.scorer.score_pairs(left[chunk], right[chunk])
            is_in_range = self._correction.is_in_range(weights)
            chunk, weights = chunk[is_in_range], weights[is_in_range]
            features = self.store.compute_features(left[chunk], right[chunk], weights)
            corrections[chunk] = self._correction.predict(features, weights)
        return corrections

    def create_cluster_evidence(self) -> ClusterEvidence | None:
        is_pooled = self.store.scorer is self.store.typed_scorer
        return self.typed_scorer.create_cluster_evidence() if is_pooled else None

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        return self.typed_scorer.explain_pair(left, right)

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        pair = np.array([[left], [right]])
        store_pair = self._to_store_indices(pair)
        shift = self.score_pairs(*pair)[0] - self.store.get_weights(*store_pair)[0]
        adjustments = self.store.scorer.explain_adjustments(*store_pair[:, 0].tolist())
        return adjustments | {LEARNED_TERM_NAME: float(shift)}

    def _to_store_indices(self, indices: np.ndarray) -> np.ndarray:
        return indices if self._store_indices is None else self._store_indices[indices]
