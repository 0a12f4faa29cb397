"""The immutable state of a review under one list of answers. Everything is computed on demand."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.api.results.base import ThresholdResult
from workbench.api.results.review.question import Question
from workbench.clustering.decisions import SAME, UNSURE, Answer, Pair
from workbench.pipeline.results import ScoringResult
from workbench.review.calibration import ScoreCalibration
from workbench.review.estimate import MetricsEstimator
from workbench.review.learner import AnswerLearner, compute_pair_keys
from workbench.review.merges import MergeCandidates, to_match_weight
from workbench.review.posterior import CorrectionPosterior
from workbench.review.queue import OpenMerges, QuestionPool
from workbench.review.sample import select_random_checks
from workbench.scoring.corrected import add_corrections
from workbench.scoring.model import Model


class ReviewBaseline(ABC):
    """What the states of one review share: the result without answers and without learning.

    The random sample is drawn from it, so answers do not alter the sample.
    """

    is_retraining = True  # If false, the states keep the scores of the initial result.
    initial_scoring: ScoringResult  # Of the result that the review started from.

    @property
    @abstractmethod
    def scoring(self) -> ScoringResult:
        """The candidate pairs with their uncorrected scores."""

    @property
    @abstractmethod
    def sample(self) -> pd.DataFrame:
        """The result of `draw_stratified_sample`."""

    @abstractmethod
    def compute_merge_weights(self, row_pairs: np.ndarray) -> np.ndarray:
        """Return the match weight at which each of `row_pairs` is joined."""

    @abstractmethod
    def to_rows(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Convert `pairs` of labels to row positions, of shape (pairs, 2)."""

    @abstractmethod
    def to_labels(self, side: str, rows: np.ndarray) -> pd.Index:
        """Return the labels of the `rows` of the `side` "left" or "right"."""

    @cached_property
    def learner(self) -> AnswerLearner | None:
        """None for a rule-based scorer, whose points are the user's own."""
        scoring = self.initial_scoring
        if not scoring.scorer.is_probabilistic or not scoring.records.schema.fields:
            return None
        return AnswerLearner(self.scoring)


class ReviewState[Result: ThresholdResult](ABC):
    """A result under `answers` and what was learned from them. Rows are positions."""

    def __init__(
        self,
        baseline: ReviewBaseline,
        answers: Sequence[Answer],
        threshold: float,
        previous: ReviewState[Result] | None,
    ) -> None:
        self.baseline, self.answers, self.threshold = baseline, answers, threshold
        self.answer_rows = baseline.to_rows([answer[:2] for answer in answers])
        self.verdicts = np.array([answer.verdict for answer in answers], str)
        keys = compute_pair_keys(baseline.initial_scoring.records, self.answer_rows)
        # The initial model's examples of these pairs are replaced, also after an undo.
        self._superseded_keys: np.ndarray = np.union1d(
            keys, previous._superseded_keys if previous else keys
        )

    @property
    @abstractmethod
    def result(self) -> Result:
        """The result under the answers and the learned model."""

    @property
    @abstractmethod
    def scoring(self) -> ScoringResult:
        """The scores of `result`."""

    @property
    @abstractmethod
    def merges(self) -> MergeCandidates:
        """All merges that `result` makes or could make."""

    @abstractmethod
    def list_open_merges(self) -> OpenMerges:
        """Return the `merges` that can be asked about."""

    @abstractmethod
    def get_verdicts(self, row_pairs: np.ndarray) -> np.ndarray:
        """Return the verdict that the answers imply for each of `row_pairs`, or ""."""

    @abstractmethod
    def build_question(self, left: Hashable, right: Hashable) -> Question:
        """Return the question about two labelled rows."""

    @abstractmethod
    def count_pairs(self, other: ReviewState[Result] | None = None) -> int:
        """Return the number of row pairs that `result` matches, and `other.result` too."""

    @property
    def is_evaluated(self) -> bool:
        """Whether `pool`, and with it `result`, has been computed."""
        return "pool" in vars(self)

    @cached_property
    def labelled_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The row pairs of the answers other than "unsure", and whether each is a match."""
        is_sure = self.verdicts != UNSURE
        return self.answer_rows[is_sure], self.verdicts[is_sure] == SAME

    @cached_property
    def baseline_weights(self) -> np.ndarray:
        """The match weight of each of `labelled_pairs` in the baseline."""
        row_pairs = self.labelled_pairs[0]
        return self.baseline.compute_merge_weights(row_pairs) if len(row_pairs) else np.zeros(0)

    @cached_property
    def posterior(self) -> CorrectionPosterior | None:
        if (learner := self.baseline.learner) is None:
            return None
        inherited = None
        if correction := self.baseline.initial_scoring.model.correction:
            examples = correction.examples
            inherited = examples.take(~np.isin(examples.keys, self._superseded_keys))
        row_pairs, is_match = self.labelled_pairs
        return learner.fit_posterior(row_pairs, self.baseline_weights, is_match, inherited)

    @cached_property
    def learned_model(self) -> Model | None:
        """The model under the answers, or None if it is the initial one."""
        scoring = self.baseline.initial_scoring
        if not scoring.scorer.is_probabilistic or not self.baseline.is_retraining:
            return None
        correction = scoring.model.correction
        is_superseded = (
            correction and np.isin(correction.examples.keys, self._superseded_keys).any()
        )
        if not (len(self.labelled_pairs[0]) or is_superseded):
            return None
        if self.posterior is None or self.baseline.learner is None:
            return None
        if not len(self.posterior.examples.keys):
            return self.baseline.scoring.model
        return self.baseline.learner.build_model(self.posterior)

    def rescore_pairs(self) -> ScoringResult:
        """Return the baseline's candidate pairs under `learned_model`, which is not None."""
        assert self.learned_model and self.baseline.learner
        if self.learned_model.correction is None:
            return self.baseline.scoring
        return self.baseline.learner.rescore_pairs(self.learned_model)

    @property
    def boundary(self) -> float:
        """The threshold as a match weight."""
        return float(to_match_weight(self.baseline.initial_scoring.scorer, self.threshold))

    @cached_property
    def pool(self) -> QuestionPool:
        return self.build_pool()

    def build_pool(self, *size: int) -> QuestionPool:
        """Return a pool of the open merges, of the default or the given `size`."""
        merges, learner = self.list_open_merges(), self.baseline.learner
        return QuestionPool(merges, self.scoring, learner, self.boundary, *size)

    @cached_property
    def sample(self) -> pd.DataFrame:
        sampled = self.baseline.sample
        return sampled.assign(verdict=self.get_verdicts(sampled[["left", "right"]].to_numpy()))

    @cached_property
    def random_checks(self) -> pd.DataFrame:
        return select_random_checks(self.sample)

    def compute_held_out_weights(self, row_pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the baseline `weights` of `row_pairs` as corrected without their own answers."""
        learner, model = self.baseline.learner, self.learned_model
        if learner is None or not len(weights):
            return weights
        if not (model or self.baseline.initial_scoring.model).correction or not self.posterior:
            return weights
        keys = compute_pair_keys(self.baseline.scoring.records, row_pairs)
        corrections = self.posterior.predict_held_out(learner.compute_inputs(row_pairs), keys)
        return add_corrections(weights, corrections).astype(np.float64)

    @cached_property
    def estimator(self) -> MetricsEstimator:
        checks = self.random_checks
        row_pairs = checks[["left", "right"]].to_numpy()
        weights = self.compute_held_out_weights(row_pairs, checks["bits"].to_numpy())
        is_match = (checks.verdict == SAME).to_numpy(bool)
        return MetricsEstimator(self.merges, ScoreCalibration(weights, is_match))
