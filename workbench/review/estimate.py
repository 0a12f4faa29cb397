"""Monte Carlo estimates of precision and recall from calibrated scores, without ground truth."""

from math import ceil, floor

import numpy as np

from workbench.kernels.comparison.likelihoods import MAX_MATCH_WEIGHT
from workbench.review.calibration import ScoreCalibration
from workbench.review.merges import MAX_EXTERNAL_MATCH_WEIGHT, MergeCandidates

POSTERIOR_SAMPLE_COUNT = 1000
BIN_EDGES = np.arange(-MAX_MATCH_WEIGHT, MAX_MATCH_WEIGHT + 2)
# Log-normal prior on true pairs that review cannot reach, relative to those of negative weight.
UNREACHABLE_RATIO, UNREACHABLE_LOG_STD = 0.2, 1.3
QUANTILES = (0.025, 0.5, 0.975)


class MetricsEstimator:
    """Posterior samples of the true pair counts, from which any threshold can be evaluated."""

    def __init__(self, merges: MergeCandidates, calibration: ScoreCalibration) -> None:
        rng = np.random.default_rng(0)
        order = np.argsort(-merges.match_weights)
        self._negated_weights = -merges.match_weights[order]
        pair_counts = merges.pair_counts[order].astype(np.float64)
        self._cumulative_pairs = np.append(0, np.cumsum(pair_counts))
        bin_indices = np.searchsorted(BIN_EDGES, self._negated_weights, "right")
        bin_pair_counts, squared_count_sums, weight_sums = (
            np.bincount(bin_indices, weights, len(BIN_EDGES) + 1)
            for weights in (
                pair_counts,
                pair_counts**2,
                pair_counts * np.maximum(self._negated_weights, -MAX_MATCH_WEIGHT),
            )
        )
        occupied_bins = np.flatnonzero(bin_pair_counts)
        bin_pair_counts, match_weights = (
            bin_pair_counts[occupied_bins],
            -weight_sums[occupied_bins] / bin_pair_counts[occupied_bins],
        )
        # The pairs of one merge share one outcome, so use the effective sample size (Kish, 1965).
        trial_counts = np.ceil(
            bin_pair_counts**2 / squared_count_sums[occupied_bins] - 1e-9
        ).astype(np.int64)
        match_fractions = (
            rng.binomial(
                trial_counts,
                calibration.sample_probabilities(match_weights, POSTERIOR_SAMPLE_COUNT, rng),
            )
            / trial_counts
        )
        match_fractions[:, occupied_bins == 0] = 1  # User decisions are certain.
        true_pairs = match_fractions * bin_pair_counts
        low_score_true_pairs = true_pairs[:, match_weights < 0].sum(axis=1)
        self._cumulative_bin_pairs = np.append(0, np.cumsum(bin_pair_counts))
        self._true_positives = np.column_stack(
            [np.zeros(POSTERIOR_SAMPLE_COUNT), np.cumsum(true_pairs, axis=1)]
        )
        noise = rng.lognormal(0, UNREACHABLE_LOG_STD, POSTERIOR_SAMPLE_COUNT)
        unreachable_counts = low_score_true_pairs * UNREACHABLE_RATIO * noise
        self._true_pair_counts = self._true_positives[:, -1] + unreachable_counts

    def sample_metrics(self, threshold_weight: float) -> dict[str, np.ndarray]:
        """Return samples of precision, recall and F1 at the match weight `threshold_weight`."""
        predicted_count = self._cumulative_pairs[
            np.searchsorted(
                self._negated_weights,
                -max(threshold_weight, MAX_EXTERNAL_MATCH_WEIGHT + 0.5),
                "right",
            )
        ]
        bin_position = np.interp(
            predicted_count, self._cumulative_bin_pairs, np.arange(len(self._cumulative_bin_pairs))
        )
        low = self._true_positives[:, int(bin_position)]
        high = self._true_positives[:, int(np.ceil(bin_position))]
        true_positives = low + (high - low) * (bin_position % 1)

        def divide_true_positives(denominator: np.ndarray) -> np.ndarray:
            return np.divide(
                true_positives,
                denominator,
                out=np.ones(POSTERIOR_SAMPLE_COUNT),
                where=denominator > 0,
            )

        return {
            "precision": divide_true_positives(np.full(POSTERIOR_SAMPLE_COUNT, predicted_count)),
            "recall": divide_true_positives(self._true_pair_counts),
            "f1": divide_true_positives((predicted_count + self._true_pair_counts) / 2),
        }

    def estimate_metrics(self, threshold_weight: float) -> dict[str, float]:
        """Return each metric's median and 95% interval (`_low`, `_high`), rounded outwards."""
        samples = self.sample_metrics(threshold_weight)
        metrics: dict[str, float] = {}
        quantiles = np.quantile(list(samples.values()), QUANTILES, axis=1).T.tolist()
        for name, (low, median, high) in zip(samples, quantiles, strict=True):
            low, high = floor(low * 1000) / 1000, min(ceil(high * 1000) / 1000, 1.0)
            metrics |= {name: median, f"{name}_low": low, f"{name}_high": high}
        return metrics
