"""The choice of questions, by the row pairs that an answer is expected to correct.

An answer corrects the pairs of its own merge, and others by what the scorer learns from it. That is
expected error reduction (Roy and McCallum, 2001), approximated from the posterior covariance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.kernels.pairs import pack_pairs
from workbench.pipeline.results import ScoringResult
from workbench.review.calibration import compute_sigmoid
from workbench.review.learner import AnswerLearner, compute_pair_keys
from workbench.review.posterior import (
    CorrectionPosterior,
    compute_prior_covariance,
    compute_prior_variance,
)
from workbench.scoring.corrected import CorrectedScorer
from workbench.scoring.correction import to_log_odds
from workbench.utils.blas import limit_blas_threads

DEFAULT_POOL_SIZE = 1000
MAX_EVALUATED_QUESTIONS = 250  # The indirect gain is computed for this many of the pool.
# Most pairs that the scores rule out are obvious non-matches. Their log odds below the minimum are
# lowered further, except in one question of each period, which tests whether the scores are wrong.
MIN_PLAUSIBLE_LOG_ODDS = -2.0
IMPLAUSIBILITY_FACTOR = 3.0
EXPLORATION_PERIOD = 5
# E[max(0, Z - x)] for a standard normal Z is about NORMAL_LOSS_SCALE * exp(-NORMAL_LOSS_DECAY * x).
NORMAL_LOSS_SCALE, NORMAL_LOSS_DECAY = 0.4, 1.45


class OpenMerges(NamedTuple):
    """Merges that a result makes or could make, and that no decision has settled."""

    links: np.ndarray  # (merges, 2): the row pair that represents the merge
    match_weights: np.ndarray
    groups: np.ndarray  # (merges, 2): the cluster of each of the two rows
    is_applied: np.ndarray
    pair_counts: np.ndarray  # The row pairs that reversing the merge would change.
    is_urgent: np.ndarray  # Whether the merge is asked about before all others.

    def take(self, selection: np.ndarray) -> OpenMerges:
        return OpenMerges(*(array[selection] for array in self))


class QuestionPool:
    """A sample of the open merges of `scoring`, so that choosing a question needs no full scan.

    `boundary` is the threshold as a match weight. Without a `learner`, answers only bind.
    """

    def __init__(
        self,
        merges: OpenMerges,
        scoring: ScoringResult,
        learner: AnswerLearner | None,
        boundary: float,
        size: int = DEFAULT_POOL_SIZE,
    ) -> None:
        self.size, self._boundary = size, float(to_log_odds(boundary))
        log_odds = to_log_odds(merges.match_weights)
        # Priority sampling (Duffield, Lund and Thorup, 2007). The weights fall so slowly that pairs
        # which the model rules out are included too.
        weights = merges.pair_counts * compute_sigmoid(-np.abs(log_odds - self._boundary) / 2)
        uniform = (compute_pair_keys(scoring.records, merges.links) + 1.0) / 2.0**64
        priorities = np.where(merges.is_urgent, np.inf, weights / uniform)
        indices = np.argpartition(-priorities, min(size, len(priorities) - 1))[: size + 1]
        indices = indices[np.argsort(-priorities[indices], kind="stable")]
        self.is_complete = len(indices) <= size
        cutoff = 0 if self.is_complete else np.nan_to_num(priorities[indices[-1]], posinf=0)
        indices = indices[:size]
        self.merges, self._log_odds = merges.take(indices), log_odds[indices]
        self._represented_pairs = self.merges.pair_counts * np.maximum(1, cutoff / weights[indices])
        if isinstance(scoring.scorer, CorrectedScorer):
            records = scoring.records.row_to_record[self.merges.links]
            self._log_odds -= scoring.scorer.compute_corrections(*records.T.copy())
        self._inputs = learner.compute_inputs(self.merges.links) if learner else None

    def rank_questions(
        self, posterior: CorrectionPosterior | None, is_open: np.ndarray
    ) -> pd.DataFrame:
        """Return the merges that are `is_open`, by descending `gain`: the expected corrections."""
        merges = self.merges
        if posterior is None or self._inputs is None:
            probabilities, indirect_gains = compute_sigmoid(self._log_odds), np.zeros(len(is_open))
        else:
            probabilities, indirect_gains = self._estimate_learning(posterior, is_open)
        chances = np.where(merges.is_applied, 1 - probabilities, probabilities)
        # A merge that is probably wrong is reversed by what was learned, without an answer.
        direct_chances = chances if posterior is None else np.minimum(chances, 1 - chances)
        ranking = pd.DataFrame(
            {
                "left": merges.links[:, 0],
                "right": merges.links[:, 1],
                "together": merges.is_applied,
                "pairs": merges.pair_counts,
                "chance": chances,
                "risk": chances * merges.pair_counts,
                "gain": direct_chances * merges.pair_counts + indirect_gains,
            }
        )
        order = np.lexsort((-ranking.gain, ~merges.is_urgent))
        order = order[is_open[order]]
        return ranking.iloc[order[~pd.Index(pack_pairs(*merges.links[order].T)).duplicated()]]

    @limit_blas_threads()
    def _estimate_learning(
        self, posterior: CorrectionPosterior, is_open: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each merge's match probability, and the other pairs its answer would correct."""
        assert self._inputs is not None
        cross = compute_prior_covariance(self._inputs, posterior.inputs)
        means = self._log_odds + cross @ posterior.coefficients
        if (len(posterior.examples.keys) + 1) % EXPLORATION_PERIOD:
            means -= IMPLAUSIBILITY_FACTOR * np.maximum(MIN_PLAUSIBLE_LOG_ODDS - means, 0)
        projected = cross @ posterior.precision
        variances = compute_prior_variance(self._inputs) - (projected * cross).sum(axis=1)
        variances = posterior.amplitude * variances.clip(0)
        moderation = 1 / np.sqrt(1 + np.pi / 8 * variances)
        probabilities = compute_sigmoid(moderation * means)
        curvatures = probabilities * (1 - probabilities)
        promise = curvatures * (1 + variances) * np.sqrt(self.merges.pair_counts) * is_open
        evaluated = np.argsort(-promise, kind="stable")[:MAX_EVALUATED_QUESTIONS]

        # The standard deviation of the shift of each merge's mean by each evaluated answer.
        prior_covariance = compute_prior_covariance(self._inputs.take(evaluated), self._inputs)
        shifts = np.abs(prior_covariance - projected[evaluated] @ cross.T).astype("f4")
        shifts *= posterior.amplitude * np.sqrt(curvatures / (1 + curvatures * variances))[
            evaluated, None
        ].astype("f4")
        distances = np.abs(means - self._boundary).astype("f4")
        losses = (
            NORMAL_LOSS_SCALE * shifts * np.exp(-NORMAL_LOSS_DECAY * distances / (shifts + 1e-6))
        )
        gains = np.zeros(len(means))
        gains[evaluated] = losses @ (self._represented_pairs * moderation * is_open / 2)
        return probabilities, gains
