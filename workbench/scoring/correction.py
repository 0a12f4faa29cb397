"""The correction of match weights that is learned from answers, as a model stores it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.kernels.comparison.correction import LOG_ODDS_SCALE, MATCH_WEIGHT_SCALE
from workbench.utils.blas import limit_blas_threads

FEATURES_PER_FIELD = 3  # The match weight and two string similarities.
CONTEXT_FEATURE_COUNT = 3  # The last features: the two margins of a link, and its assignment.
MAX_EXAMPLES = 500
# Corrections are rounded to this, so that the batch in which a pair is scored has no effect.
CORRECTION_RESOLUTION = 2.0**-12


def count_features(field_count: int) -> int:
    """Return the number of features of a model with `field_count` fields."""
    return FEATURES_PER_FIELD * field_count + CONTEXT_FEATURE_COUNT


def to_log_odds(match_weights: np.ndarray | float) -> np.ndarray:
    """Convert match weights to the compressed natural log odds that a correction adds to."""
    return LOG_ODDS_SCALE * np.arcsinh(np.asarray(match_weights, np.float64) / MATCH_WEIGHT_SCALE)


class TrainingExamples(NamedTuple):
    """Answered pairs. They hold measures of similarity, and no value of a table."""

    keys: np.ndarray  # uint64: a hash of the two records
    features: np.ndarray  # float32 (examples, features)
    pair_weights: np.ndarray  # float32: the uncorrected match weight of the two records
    merge_weights: np.ndarray  # float32: that of the merge of their clusters
    is_match: np.ndarray

    def take(self, selection: np.ndarray) -> TrainingExamples:
        return TrainingExamples(*(array[selection] for array in self))


class FeatureScaler(NamedTuple):
    """Maps features to a space in which a distance of 1 is a large difference."""

    means: np.ndarray
    factors: np.ndarray

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Return the scaled `features`. An undefined one, NaN, takes its mean."""
        scaled = (features.astype(np.float64) - self.means) * self.factors
        scaled[np.isnan(scaled)] = 0
        return scaled


def compute_radial_kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the Gaussian kernel between the rows of two matrices of scaled features."""
    exponents = left @ right.T
    exponents -= np.einsum("ij,ij->i", left, left)[:, None] / 2
    exponents -= np.einsum("ij,ij->i", right, right) / 2
    return np.exp(exponents, out=exponents)


@dataclass(frozen=True, eq=False)
class Correction:
    """Log odds that are linear in a pair's features, plus a radial term around each example."""

    examples: TrainingExamples
    scaler: FeatureScaler
    intercept: float
    slope: float  # Per unit of the pair's uncorrected log odds.
    linear_coefficients: np.ndarray  # One per feature.
    radial_coefficients: np.ndarray  # One per example.
    # Pairs with an uncorrected match weight outside these bounds are not corrected.
    weight_range: tuple[float, float]

    def is_in_range(self, match_weights: np.ndarray) -> np.ndarray:
        """Return whether pairs with the uncorrected `match_weights` are corrected."""
        return (match_weights >= self.weight_range[0]) & (match_weights <= self.weight_range[1])

    @limit_blas_threads()
    def predict(self, features: np.ndarray, match_weights: np.ndarray) -> np.ndarray:
        """Return the correction, in nats, of pairs with the uncorrected `match_weights`."""
        scaled = self.scaler.transform(features)
        radial_terms = compute_radial_kernel(scaled, self.scaler.transform(self.examples.features))
        corrections = (
            self.intercept
            + self.slope * to_log_odds(match_weights)
            + scaled @ self.linear_coefficients
            + radial_terms @ self.radial_coefficients
        )
        rounded = np.round(corrections / CORRECTION_RESOLUTION) * CORRECTION_RESOLUTION
        return rounded.astype(np.float32)
