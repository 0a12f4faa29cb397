"""What the reviews of clusters and of links share: questions, learning and estimates."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.api.results.base import Summary, ThresholdResult, render_result_html
from workbench.api.results.review.question import Question
from workbench.api.results.review.state import ReviewState
from workbench.io.lineage import track_inputs
from workbench.kernels.pairs import pack_pairs
from workbench.review.merges import to_match_weight
from workbench.review.queue import DEFAULT_POOL_SIZE
from workbench.scoring.base import resolve_threshold
from workbench.utils.formatting import format_count
from workbench.utils.validation import coerce_integer

# Questions come from scores that lag by one answer for each this many candidate pairs.
CANDIDATES_PER_LAGGING_ANSWER = 50_000
MAX_LAGGING_ANSWERS = 20
MIN_RANDOM_CHECKS = 10
# More answers add little if the best next question would correct a smaller fraction of the pairs.
MIN_USEFUL_GAIN_FRACTION = 0.002
MIN_USEFUL_GAIN = 0.5  # In pairs.
MIN_ANSWERS_TO_CONVERGE = 10


@dataclass(frozen=True, repr=False)
class Learning:
    """The row pairs that a review has `joined` and `separated`, and whether to continue."""

    answers: int
    joined: int
    separated: int
    expected_gain: float  # The row pairs that the next answer is expected to correct.
    is_converged: bool

    @property
    def summary(self) -> str:
        """The status in one or two sentences."""
        if not self.answers:
            return "No answers yet." if self.expected_gain else "No pair is in doubt."
        effect = (
            f"joined {format_count(self.joined, 'pair')} of rows and separated {self.separated:,}"
            if self.joined or self.separated
            else "changed no pair"
        )
        advice = "would add little" if self.is_converged else "are likely to help"
        return f"{format_count(self.answers, 'answer')} {effect}. More answers {advice}."

    def __repr__(self) -> str:
        return f"<Learning: {self.summary}>"


@track_inputs(lambda self: ())  # Subclasses state their inputs.
class ReviewBase[Result: ThresholdResult](ABC):
    """A review session. Its methods may run on one thread while `learn` runs on another."""

    _state: ReviewState[Result]
    _unanswered_state: ReviewState[Result]  # What `learning` compares with.
    _pool_state: ReviewState[Result] | None = None  # The latest state whose pool was computed.

    @property
    @abstractmethod
    def _is_recall_measurable(self) -> bool:
        """Whether nearly all true pairs can be sampled."""

    def queue(self, count: int = 50) -> pd.DataFrame:
        """List the unanswered pairs that are most worth an answer, riskiest first.

        Parameters
        ----------
        count : The maximum number of pairs.

        Returns
        -------
        The pairs. `chance` is the probability that they are wrongly `together` or apart, `pairs`
        the number of row pairs that an answer would then correct, and `risk` the product. `gain`
        is the expected number of corrected row pairs, including those corrected by learning.
        """
        pairs = self._rank_questions(self._state, coerce_integer(count, "count", 0))
        return self._label_pairs(pairs.sort_values("risk", ascending=False, kind="stable"))

    def _get_pool_state(self, state: ReviewState[Result]) -> ReviewState[Result]:
        """Return `state`, or a recent one if retraining for every answer would be slow."""
        recent = self._pool_state
        if recent is not None and recent.baseline is state.baseline and not state.is_evaluated:
            candidate_count = len(state.baseline.initial_scoring.pairs.left)
            max_lag = min(candidate_count // CANDIDATES_PER_LAGGING_ANSWER, MAX_LAGGING_ANSWERS)
            new_answers = set(state.answers) - set(recent.answers)
            is_extension = len(state.answers) - len(new_answers) == len(recent.answers)
            if is_extension and 0 < len(new_answers) <= max_lag:
                return recent
        self._pool_state = state
        return state

    def _rank_questions(self, state: ReviewState[Result], count: int) -> pd.DataFrame:
        source = self._get_pool_state(state)
        pool = source.pool
        if 2 * count > DEFAULT_POOL_SIZE and not pool.is_complete:
            pool = source.build_pool(2 * count)
        is_open = state.get_verdicts(pool.merges.links) == ""
        if source is not state:
            # An answer about two clusters also settles the pool's other links between them.
            answered = pack_pairs(*pool.merges.groups[~is_open & ~pool.merges.is_applied].T)
            is_open &= ~np.isin(pack_pairs(*pool.merges.groups.T), answered)
            if not is_open.any():
                self._pool_state = None
                return self._rank_questions(state, count)
        while not is_open.any() and not pool.is_complete:
            pool = state.build_pool(2 * pool.size)
            is_open = state.get_verdicts(pool.merges.links) == ""
        return pool.rank_questions(state.posterior, is_open)[:count]

    def sample(self, count: int = 50) -> pd.DataFrame:
        """List the next pairs of the random sample behind `estimate`. Answer them in order.

        Parameters
        ----------
        count : The maximum number of pairs.

        Returns
        -------
        The columns `left` and `right`.
        """
        sampled, count = self._state.sample, coerce_integer(count, "count", 0)
        return self._label_pairs(sampled.loc[sampled.verdict == "", ["left", "right"]][:count])

    def _label_pairs(self, pairs: pd.DataFrame) -> pd.DataFrame:
        to_labels = self._state.baseline.to_labels
        sides = {side: to_labels(side, pairs[side].to_numpy()) for side in ("left", "right")}
        return pairs.reset_index(drop=True).assign(**sides)

    def next(self, *, sample: bool = False) -> Question | None:
        """Return the next question.

        Parameters
        ----------
        sample : Whether to draw from the random sample, instead of taking the highest `gain`.

        Returns
        -------
        The question, or None if no pair is unanswered.
        """
        pairs = self.sample(1) if sample else self.queue(1)
        return (
            self.question(pairs.left.tolist()[0], pairs.right.tolist()[0]) if len(pairs) else None
        )

    def question(self, left: Hashable, right: Hashable) -> Question:
        """Build the question for any two rows.

        Parameters
        ----------
        left, right : Row labels.

        Returns
        -------
        The question, with the rows on each side.
        """
        return self._get_pool_state(self._state).build_question(left, right)

    def learn(self) -> Learning:
        """Retrain now, instead of when the result is next read.

        Returns
        -------
        What the answers changed, and whether more would help.
        """
        state, unanswered = self._state, self._unanswered_state
        best = state.pool.rank_questions(
            state.posterior, state.get_verdicts(state.pool.merges.links) == ""
        )[:1]
        self._pool_state = state
        pair_count, common_count = state.count_pairs(), state.count_pairs(unanswered)
        gain = float(best.gain.sum())
        is_converged = best.empty or (
            len(state.answers) >= MIN_ANSWERS_TO_CONVERGE
            and gain < max(MIN_USEFUL_GAIN_FRACTION * pair_count, MIN_USEFUL_GAIN)
        )
        joined, separated = pair_count - common_count, unanswered.count_pairs() - common_count
        return Learning(len(state.answers), joined, separated, gain, is_converged)

    @property
    def learning(self) -> Learning:
        """What the answers changed, and whether more would help."""
        return self.learn()

    def estimate(self, threshold: float | None = None) -> Summary:
        """Estimate pairwise precision, recall and F1 with 95% intervals.

        Parameters
        ----------
        threshold : The threshold to evaluate. By default, the current one.

        Returns
        -------
        The estimates. `answers` counts the answered pairs of the random sample. `measured` names
        the metrics that those support; the others are guesses from the scores.
        """
        state = self._state
        scorer = state.baseline.initial_scoring.scorer
        cutoff = resolve_threshold(state.threshold if threshold is None else threshold, scorer)
        metrics = state.estimator.estimate_metrics(float(to_match_weight(scorer, cutoff)))
        check_count, measured = len(state.random_checks), ["precision"]
        if scorer.is_probabilistic and self._is_recall_measurable:
            measured += ["recall", "f1"]
        measured *= check_count >= MIN_RANDOM_CHECKS
        return Summary(**metrics, answers=check_count, threshold=cutoff, measured=tuple(measured))

    def __repr__(self) -> str:
        answer_count = format_count(len(self._state.answers), "answer")
        return f"<Review: {answer_count}. {self._state.result.headline}>"

    def _repr_html_(self) -> str:
        table = self.queue(10).to_html(index=False, float_format="{:.3g}".format)
        return render_result_html(repr(self)[1:-1], [], f"<p>The next questions:</p>{table}")
