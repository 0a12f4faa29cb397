"""Calibration of match weights to match probabilities by Bayesian logistic regression.

The posterior is a Laplace approximation, and predictions are moderated as in MacKay (1992), "The
Evidence Framework Applied to Classification Networks". Posterior samples use sampling importance
resampling: Rubin (1988), "Using the SIR Algorithm to Simulate Posterior Distributions".
"""

import numpy as np

KNOTS = np.array([-30.0, -20, -14, -10, -6, -3, 0, 3, 6, 10, 15, 25, 40])  # Match weights, in bits.
# Natural log odds at the knots. They are conservative: a high score is never certain.
PRIOR_LOG_ODDS = np.array([-12.5, -9.7, -7.4, -5.5, -3.4, -1.7, 0, 1.7, 3.4, 5.5, 7.6, 10.5, 13])
# Prior standard deviations of a table's deviation: in intercept, in slope, and at single knots.
INTERCEPT_STD, SLOPE_STD, KNOT_STD = 2.0, 0.3, 1.2
KNOT_CORRELATION_LENGTH = 2.5  # In knots: the decay length of the exponential covariance.
PROPOSALS_PER_SAMPLE = 8
PROPOSAL_SCALE = 1.15  # Widens the Laplace approximation, so that proposals cover the tails.
NEWTON_TOLERANCE = 1e-6
NEWTON_STEPS = 25


def compute_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Return the logistic function of `log_odds`, computed without overflow."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_logistic(
    features: np.ndarray, offsets: np.ndarray, outcomes: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the MAP coefficients under a zero-mean normal prior, and their covariance."""
    coefficients = np.zeros(len(precision))
    for _ in range(NEWTON_STEPS):
        probability = compute_sigmoid(offsets + features @ coefficients)
        hessian = precision + features.T * (probability * (1 - probability)) @ features
        step = np.linalg.solve(
            hessian, features.T @ (outcomes - probability) - precision @ coefficients
        )
        coefficients += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < NEWTON_TOLERANCE:
            break
    return coefficients, np.linalg.inv(hessian)


class ScoreCalibration:
    """Piecewise-linear log odds, fitted to the labels `is_match` of merges at `match_weights`."""

    def __init__(self, match_weights: np.ndarray, is_match: np.ndarray) -> None:
        knot_distances = np.abs(np.subtract.outer(*[np.arange(len(KNOTS))] * 2))
        prior_covariance = (
            INTERCEPT_STD**2
            + SLOPE_STD**2 * np.outer(PRIOR_LOG_ODDS, PRIOR_LOG_ODDS)
            + KNOT_STD**2 * np.exp(-knot_distances / KNOT_CORRELATION_LENGTH)
        )
        self._precision = np.linalg.inv(prior_covariance)
        self._match_weights = match_weights
        self._is_match = is_match
        features = _compute_knot_basis(match_weights)
        self._shift, self._covariance = fit_logistic(
            features, features @ PRIOR_LOG_ODDS, is_match, self._precision
        )

    def predict_probability(self, match_weights: np.ndarray) -> np.ndarray:
        """Return the posterior predictive match probability at each of `match_weights`."""
        moderated_log_odds = (PRIOR_LOG_ODDS + self._shift) / np.sqrt(
            1 + np.pi / 8 * np.diag(self._covariance)
        )
        return compute_sigmoid(np.interp(match_weights, KNOTS, moderated_log_odds))

    def sample_probabilities(
        self, match_weights: np.ndarray, sample_count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Return posterior samples of shape `(sample_count, len(match_weights))`.

        Labels of a single class skew the posterior, so the normal proposals are resampled.
        """
        standard_normal = rng.standard_normal((PROPOSALS_PER_SAMPLE * sample_count, len(KNOTS)))
        shifts = (
            self._shift + PROPOSAL_SCALE * standard_normal @ np.linalg.cholesky(self._covariance).T
        )
        log_weights = (
            (standard_normal**2).sum(axis=1) - (shifts @ self._precision * shifts).sum(axis=1)
        ) / 2
        weights_and_signs = np.round(self._match_weights * 2) / 2, np.where(self._is_match, -1, 1)
        outcome_groups, counts = np.unique(
            np.column_stack(weights_and_signs), axis=0, return_counts=True
        )
        log_odds = (PRIOR_LOG_ODDS + shifts) @ _compute_knot_basis(outcome_groups[:, 0]).T
        log_weights -= np.logaddexp(0, log_odds * outcome_groups[:, 1]) @ counts
        weights = np.exp(log_weights - log_weights.max())
        resampled = rng.choice(shifts, sample_count, p=weights / weights.sum())
        return compute_sigmoid((PRIOR_LOG_ODDS + resampled) @ _compute_knot_basis(match_weights).T)


def _compute_knot_basis(match_weights: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(match_weights, KNOTS, unit) for unit in np.eye(len(KNOTS))])


PRIOR_CALIBRATION = ScoreCalibration(np.zeros(0), np.zeros(0))
