"""Retraining of one table's scores from answers about its rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.kernels.comparison.likelihoods import MAX_MATCH_WEIGHT
from workbench.pipeline.correction import correct_scores, create_feature_store
from workbench.pipeline.results import ScoringResult
from workbench.records.table import RecordTable
from workbench.review.calibration import compute_sigmoid
from workbench.review.posterior import CorrectionPosterior, KernelInputs
from workbench.scoring.corrected import add_corrections
from workbench.scoring.correction import (
    CONTEXT_FEATURE_COUNT,
    MAX_EXAMPLES,
    FeatureScaler,
    TrainingExamples,
    to_log_odds,
)
from workbench.scoring.model import Model

# The reference pairs are a sample of the candidates from each band of match weights.
BAND_EDGES = np.array([-30.0, -20, -14, -10, -7, -3, 0, 3, 7, 10, 14, 20, 30, MAX_MATCH_WEIGHT])
MAX_PAIRS_PER_BAND = 1000
MIN_WEIGHT_RANGE = (-7.0, 14.0)
# A band is corrected if a reference pair in it ends within this many bits of changing its side.
MAX_RELEVANT_MATCH_WEIGHT = 3.0
MIN_SCALING_MATCH_WEIGHT = -10.0
MIN_FEATURE_STD = 0.3
CONTEXT_FEATURE_FACTOR = 2.0  # These say more than any one field.
# Splitting one row from a large cluster gives many answers, but little information.
MAX_EXAMPLES_PER_RECORD = 4


def compute_pair_keys(records: RecordTable, row_pairs: np.ndarray) -> np.ndarray:
    """Return a hash of each pair of rows that depends on their content alone."""
    hashes = np.sort(records.hashes[records.row_to_record[row_pairs]], axis=1)
    return pd.util.hash_array(pd.util.hash_array(hashes[:, 0]) + hashes[:, 1])


class AnswerLearner:
    """Corrects `scoring`, which is probabilistic and has no correction itself."""

    def __init__(self, scoring: ScoringResult) -> None:
        self._scoring = scoring
        self._store = create_feature_store(scoring)

    def compute_inputs(self, row_pairs: np.ndarray) -> KernelInputs:
        """Return the inputs of the covariance function for `row_pairs`."""
        features, weights = self._compute_features(row_pairs)
        return KernelInputs(self._scaler.transform(features), to_log_odds(weights))

    def fit_posterior(
        self,
        row_pairs: np.ndarray,
        merge_weights: np.ndarray,
        is_match: np.ndarray,
        inherited: TrainingExamples | None,
    ) -> CorrectionPosterior:
        """Fit the answers `is_match`, and the `inherited` examples of other tables."""
        keys = compute_pair_keys(self._scoring.records, row_pairs)
        selected = self._select_examples(row_pairs, keys, merge_weights)
        examples = TrainingExamples(
            keys[selected],
            *self._compute_features(row_pairs[selected]),
            merge_weights[selected].clip(-MAX_MATCH_WEIGHT, MAX_MATCH_WEIGHT).astype(np.float32),
            is_match[selected],
        )
        if inherited is not None:
            examples = TrainingExamples(*map(np.concatenate, zip(examples, inherited, strict=True)))
        examples = examples.take(np.argsort(examples.keys[:MAX_EXAMPLES], kind="stable"))
        return CorrectionPosterior(examples, self._scaler)

    def build_model(self, posterior: CorrectionPosterior) -> Model:
        """Return the model with the correction of `posterior`.

        Bands of match weights in which the correction changes no sampled pair's side are left as
        they are, which spares most of a large table.
        """
        features, weights, _ = self._reference
        correction = posterior.to_correction(MIN_WEIGHT_RANGE)
        corrected = add_corrections(weights, correction.predict(features, weights))
        is_relevant = np.where(weights < 0, -corrected, corrected) < MAX_RELEVANT_MATCH_WEIGHT
        relevant_weights = np.append(weights[is_relevant], MIN_WEIGHT_RANGE)
        low = BAND_EDGES[relevant_weights.min() >= BAND_EDGES].max()
        high = BAND_EDGES[relevant_weights.max() <= BAND_EDGES].min()
        correction = replace(correction, weight_range=(float(low), float(high)))
        return replace(self._scoring.model, correction=correction)

    def rescore_pairs(self, model: Model) -> ScoringResult:
        """Return the candidate pairs under `model`, a result of `build_model`."""
        return correct_scores(self._scoring, self._store, model)

    def _compute_features(self, row_pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, right = np.sort(self._scoring.records.row_to_record[row_pairs], axis=1).T.copy()
        weights = self._store.get_weights(left, right)
        return self._store.compute_features(left, right, weights), weights

    def _select_examples(
        self, row_pairs: np.ndarray, keys: np.ndarray, merge_weights: np.ndarray
    ) -> np.ndarray:
        """Return the indices of the answers to learn from. Uncertain pairs are preferred."""
        noise = np.log((keys.astype(np.float64) + 1) / 2.0**64)
        order = np.argsort(np.abs(to_log_odds(merge_weights)) + noise, kind="stable")
        order = order[~pd.Index(keys[order]).duplicated()]
        records = pd.Series(self._scoring.records.row_to_record[row_pairs[order]].ravel())
        earlier_counts = records.groupby(records).cumcount().to_numpy().reshape(-1, 2)
        return order[earlier_counts.max(axis=1, initial=0) < MAX_EXAMPLES_PER_RECORD][:MAX_EXAMPLES]

    @cached_property
    def _reference(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features and match weights of the reference pairs, and the pairs each represents."""
        weights, samples, multiplicities = self._store.pairs.raw_score, [], []
        bands = np.searchsorted(BAND_EDGES[:-1].astype(np.float32), weights, "right")
        bands[weights > MAX_MATCH_WEIGHT] = 0
        for band in range(1, len(BAND_EDGES)):
            indices = np.flatnonzero(bands == band)
            stride = 1 + len(indices) // MAX_PAIRS_PER_BAND  # The pairs are in content-hash order.
            samples.append(indices[::stride])
            multiplicities.append(np.full(len(samples[-1]), stride))
        pairs = self._store.pairs.take(np.concatenate(samples))
        return self._store.compute_features(*pairs), pairs.raw_score, np.concatenate(multiplicities)

    @cached_property
    def _scaler(self) -> FeatureScaler:
        """Standardises on the uncertain pairs, with equal weight on both sides of the boundary."""
        features, weights, multiplicities = self._reference
        features = np.nan_to_num(features).astype(np.float64)
        probabilities = compute_sigmoid(to_log_odds(weights))
        mass = multiplicities * probabilities * (1 - probabilities)
        mass *= weights > MIN_SCALING_MATCH_WEIGHT
        for is_side in (weights > 0, weights <= 0):
            mass[is_side] /= mass[is_side].sum() or 1
        mass /= mass.sum() or 1
        means = mass @ features
        variances = mass @ (features - means) ** 2
        factors = 1 / np.maximum(np.sqrt(variances), MIN_FEATURE_STD)
        factors[-CONTEXT_FEATURE_COUNT:] *= CONTEXT_FEATURE_FACTOR
        return FeatureScaler(means, factors / np.sqrt(max(variances @ factors**2, 1)))
