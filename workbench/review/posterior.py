"""Gaussian process classification of answered pairs, with the unsupervised score as prior mean.

With no answers the correction is zero, so a few answers move the scores only as far as they
justify. The posterior is a Laplace approximation: Rasmussen and Williams (2006), Gaussian Processes
for Machine Learning, sections 3.4 and 5.4.2.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.review.calibration import compute_sigmoid
from workbench.scoring.correction import (
    Correction,
    FeatureScaler,
    TrainingExamples,
    compute_radial_kernel,
    to_log_odds,
)
from workbench.utils.blas import limit_blas_threads

# The prior variances of the terms of a correction, in squared nats.
INTERCEPT_VARIANCE = 1.0
SLOPE_VARIANCE = 0.1
LINEAR_VARIANCE = 4.0
RADIAL_VARIANCE = 2.0
# Factors of those variances, and their prior probabilities.
AMPLITUDES = np.array([0.15, 0.6, 2.5, 10])
AMPLITUDE_PRIORS = np.array([0.2, 0.4, 0.3, 0.1])
# Questions are chosen as if the correction were this much less certain, which varies them more.
EXPLORATION_FACTOR = 1.5
ANSWER_ERROR_RATE = 0.03
NEWTON_STEPS = 30
NOISELESS_NEWTON_STEPS = 6  # These trust every answer, so that a surprising one can prevail.
MAX_NEWTON_STEP = 1.5  # In nats.
NEWTON_TOLERANCE = 1e-3
MIN_CURVATURE = 1e-3
# A correction is applied at half strength with this many examples.
HALF_STRENGTH_EXAMPLE_COUNT = 3
# F1 is highest if pairs match from a probability of half that F1, which is below 0.5 (Lipton,
# Elkan and Naryanaswamy, 2014). The offset is this many nats times the fraction of "same" answers.
MAX_RECALL_OFFSET = 0.8


class KernelInputs(NamedTuple):
    """Pairs of records as the covariance function takes them."""

    features: np.ndarray  # Scaled.
    log_odds: np.ndarray  # Uncorrected.

    def take(self, selection: np.ndarray) -> KernelInputs:
        return KernelInputs(self.features[selection], self.log_odds[selection])


def compute_prior_covariance(left: KernelInputs, right: KernelInputs) -> np.ndarray:
    """Return the prior covariance of the corrections of each pair of `left` and of `right`."""
    return (
        INTERCEPT_VARIANCE
        + SLOPE_VARIANCE * np.outer(left.log_odds, right.log_odds)
        + LINEAR_VARIANCE * left.features @ right.features.T
        + RADIAL_VARIANCE * compute_radial_kernel(left.features, right.features)
    )


def compute_prior_variance(inputs: KernelInputs) -> np.ndarray:
    """Return the diagonal of `compute_prior_covariance(inputs, inputs)`."""
    return (
        INTERCEPT_VARIANCE
        + SLOPE_VARIANCE * inputs.log_odds**2
        + LINEAR_VARIANCE * (inputs.features**2).sum(axis=1)
        + RADIAL_VARIANCE
    )


class _Mode(NamedTuple):
    coefficients: np.ndarray
    curvatures: np.ndarray
    log_evidence: float


class CorrectionPosterior:
    """The distribution of the correction, given `examples`.

    How far the unsupervised scores are off is unknown, so the mean is averaged over `AMPLITUDES` by
    their evidence: answers that bear the scores out keep it small.
    """

    @limit_blas_threads()
    def __init__(self, examples: TrainingExamples, scaler: FeatureScaler) -> None:
        self.examples, self._scaler = examples, scaler
        self.inputs = KernelInputs(
            scaler.transform(examples.features), to_log_odds(examples.pair_weights)
        )
        covariance = compute_prior_covariance(self.inputs, self.inputs)
        offsets = to_log_odds(examples.merge_weights)
        modes = [_find_mode(scale * covariance, offsets, examples.is_match) for scale in AMPLITUDES]
        log_weights = np.log(AMPLITUDE_PRIORS) + [mode.log_evidence for mode in modes]
        weights = np.exp(log_weights - np.logaddexp.reduce(log_weights))
        self.amplitude = float(np.exp(weights @ np.log(AMPLITUDES))) * EXPLORATION_FACTOR
        self.coefficients = (weights * AMPLITUDES) @ [mode.coefficients for mode in modes]
        curvatures = weights @ [mode.curvatures for mode in modes]
        # The posterior covariance is `amplitude * (prior - cross @ precision @ cross.T)`.
        self.precision = np.linalg.inv(covariance + np.diag(1 / (self.amplitude * curvatures)))
        count = len(examples.keys)
        self._strength = count / (count + HALF_STRENGTH_EXAMPLE_COUNT)
        self._offset = MAX_RECALL_OFFSET * examples.is_match.sum() / max(count, 1)

    def to_correction(self, weight_range: tuple[float, float]) -> Correction:
        """Return the posterior mean, shrunk while the examples are few."""
        coefficients = self._strength * self.coefficients
        return Correction(
            self.examples,
            self._scaler,
            float(INTERCEPT_VARIANCE * coefficients.sum() + self._strength * self._offset),
            float(SLOPE_VARIANCE * coefficients @ self.inputs.log_odds),
            LINEAR_VARIANCE * coefficients @ self.inputs.features,
            RADIAL_VARIANCE * coefficients,
            weight_range,
        )

    @limit_blas_threads()
    def predict_held_out(self, inputs: KernelInputs, keys: np.ndarray) -> np.ndarray:
        """Return the correction of the pairs with `keys`, each without its own answer."""
        targets = np.linalg.solve(self.precision, self.coefficients)
        held_out_means = targets - self.coefficients / np.diag(self.precision)
        means = compute_prior_covariance(inputs, self.inputs) @ self.coefficients
        indices = pd.Index(self.examples.keys).get_indexer(keys)
        means[indices >= 0] = held_out_means[indices[indices >= 0]]
        return self._strength * (means + self._offset)


def _find_mode(covariance: np.ndarray, offsets: np.ndarray, is_match: np.ndarray) -> _Mode:
    """Return the posterior mode, the likelihood's curvature there, and the marginal likelihood.

    Each Newton step fits the probability that a pair matches given its answer, which may be wrong.
    """
    coefficients, curvatures = np.zeros(len(offsets)), np.ones(len(offsets))
    signs = np.where(is_match, 1, -1)
    answer_log_odds = signs * np.log(1 / ANSWER_ERROR_RATE - 1)
    for step_index in range(NEWTON_STEPS if len(offsets) else 0):
        corrections = covariance @ coefficients
        probabilities = compute_sigmoid(offsets + corrections)
        is_noiseless = step_index < NOISELESS_NEWTON_STEPS
        targets = (
            is_match if is_noiseless else compute_sigmoid(offsets + corrections + answer_log_odds)
        )
        curvatures = np.maximum(probabilities * (1 - probabilities), MIN_CURVATURE)
        pseudo_targets = corrections + (targets - probabilities) / curvatures
        step = np.linalg.solve(covariance + np.diag(1 / curvatures), pseudo_targets) - coefficients
        step_size = np.abs(covariance @ step).max()
        coefficients += step / max(1.0, step_size / MAX_NEWTON_STEP)
        if step_size < NEWTON_TOLERANCE and not is_noiseless:
            break
    corrections = covariance @ coefficients
    agreement = compute_sigmoid(signs * (offsets + corrections))
    log_likelihood = np.log(ANSWER_ERROR_RATE + (1 - 2 * ANSWER_ERROR_RATE) * agreement).sum()
    log_determinant = np.linalg.slogdet(np.eye(len(offsets)) + covariance * curvatures)[1]
    log_evidence = log_likelihood - (coefficients @ corrections + log_determinant) / 2
    return _Mode(coefficients, curvatures, float(log_evidence))
