"""The questions of a review screen, prepared ahead so that an answer waits for no computation."""

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from workbench.api.results.review.cluster_review import Review
from workbench.api.results.review.question import Question
from workbench.clustering.decisions import Answer, Pair

UPCOMING_COUNT = 20
PREPARED_COUNT = 4


class PreparedQuestion(NamedTuple):
    """A question, and the evidence of each field."""

    question: Question
    evidence: pd.DataFrame
    rows: list[int]  # The positions of the two rows in the table.

    @property
    def pair(self) -> Pair:
        return self.question.left, self.question.right

    @property
    def row_labels(self) -> set[Hashable]:
        return {*self.question.left_rows.index, *self.question.right_rows.index}


class QuestionBatch(NamedTuple):
    """The result of `ReviewSession.prepare_questions`."""

    answer_count: int  # The submitted answers that it reflects.
    upcoming_pairs: pd.DataFrame
    questions: list[PreparedQuestion]


class ReviewSession:
    """Answers that wait to be saved, and the questions that can follow them.

    `save_answers`, `prepare_question` and `prepare_questions` run in one background job at a time.
    """

    def __init__(self, review: Review) -> None:
        self.review = review
        self.unsaved_answers: deque[Answer] = deque()
        self._submitted_count = self._processed_count = 0
        self.questions: list[PreparedQuestion] = []
        self._recent_rows: set[Hashable] = set()  # Of the answers that `questions` predate.

    def submit_answer(self, current: PreparedQuestion, verdict: str) -> PreparedQuestion | None:
        """Queue an answer, and return a prepared question that it cannot have settled, if any."""
        self.unsaved_answers.append(Answer(*current.pair, verdict))
        self._submitted_count += 1
        self._recent_rows |= current.row_labels
        return self.find_next_question()

    def find_next_question(self) -> PreparedQuestion | None:
        """Return the best prepared question that shares no row with an unprocessed answer."""
        independent = (q for q in self.questions if self._recent_rows.isdisjoint(q.row_labels))
        return next(independent, None)

    def accept_questions(self, batch: QuestionBatch) -> bool:
        """Replace the prepared questions, and return true, unless `batch` predates an answer."""
        if is_current := batch.answer_count == self._submitted_count:
            self.questions, self._recent_rows = batch.questions, set()
        return is_current

    def save_answers(self) -> None:
        """Record the queued answers in order. One that is refused raises, and is dropped."""
        while self.unsaved_answers:
            self._processed_count += 1
            self.review.answer(*self.unsaved_answers.popleft())

    def prepare_question(self, left: Hashable, right: Hashable) -> PreparedQuestion:
        """Return the question about two rows."""
        baseline = self.review._state.baseline
        evidence = baseline.initial.explain(left, right).fields
        rows = baseline.to_rows([(left, right)])[0].tolist()
        return PreparedQuestion(self.review.question(left, right), evidence, rows)

    def prepare_questions(self, is_random: bool) -> QuestionBatch:
        """Return the next questions of the random sample, or else the most instructive ones."""
        answer_count = self._processed_count
        if is_random:
            pairs = self.review.sample(UPCOMING_COUNT)
        else:
            pairs = self.review.queue(UPCOMING_COUNT).sort_values("gain", ascending=False)
        questions: list[PreparedQuestion] = []
        used_rows: set[Hashable] = set()
        for pair in zip(pairs.left.tolist(), pairs.right.tolist(), strict=True):
            if len(questions) < PREPARED_COUNT and used_rows.isdisjoint(pair):
                questions.append(self.prepare_question(*pair))
                used_rows |= questions[-1].row_labels
        return QuestionBatch(answer_count, pairs, questions)
