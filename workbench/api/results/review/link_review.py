"""`LinkReview`: questions about links, whose answers bind and also retrain the scorer."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from workbench.api.results.links import Links
from workbench.api.results.review.base import ReviewBase
from workbench.api.results.review.labels import parse_labelled_pairs
from workbench.api.results.review.link_state import LinkBaseline, LinkReviewState
from workbench.clustering.decisions import DIFFERENT, SAME, VERDICTS, Answer, normalize_label
from workbench.evaluation.ground_truth import parse_ground_truth, parse_true_links
from workbench.io.lineage import track_inputs
from workbench.kernels.pairs import unpack_pairs
from workbench.review import known_entities
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion


@track_inputs(lambda self: [self._state.baseline.initial])
class LinkReview(ReviewBase[Links]):
    """The review that `wb.Review(links)` creates. It starts from the decisions of `links`."""

    _state: LinkReviewState

    def __init__(self, links: Links, *, seed: int = 0) -> None:
        baseline = LinkBaseline(links, seed)
        self._unanswered_state = LinkReviewState(baseline, [])
        self._state = LinkReviewState(baseline, baseline.initial_answers)
        self._earlier_answers: list[Sequence[Answer]] = []  # One per change.

    @property
    def _is_recall_measurable(self) -> bool:
        return not self._state.baseline.initial._has_directive

    @property
    def links(self) -> Links:
        """The links under all answers so far, and under what was learned from them."""
        return self._state.result

    def answer(self, left: Hashable, right: Hashable, verdict: str) -> None:
        """Record a verdict, replacing any earlier one.

        Parameters
        ----------
        left, right : The index labels of a left and a right row.
        verdict : "same", "different" or "unsure".
        """
        if verdict not in VERDICTS:
            raise WorkbenchError(
                f"verdict={verdict!r} is not known. {format_suggestion(verdict, VERDICTS)}"
            )
        self._record_answers([Answer(normalize_label(left), normalize_label(right), verdict)])

    def answer_pairs(self, pairs: Any) -> None:
        """Record existing verdicts on pairs, as one change.

        Parameters
        ----------
        pairs : A table with the columns `left`, `right` and `verdict`, or such triples. A verdict
            may also be a boolean, 1 or 0, or yes or no. Blank ones are skipped.
        """
        self._record_answers(parse_labelled_pairs(pairs))

    def answer_entities(self, left_entities: Any, right_entities: Any) -> None:
        """Record the known entities of some rows, as one change.

        Parameters
        ----------
        left_entities, right_entities : An id per row of each table, as a column name, a Series or
            a list. A missing or empty id, or -1, is unknown.
        """
        baseline = self._state.baseline
        left, right = baseline.initial.left, baseline.initial.right
        codes = parse_ground_truth((left, left_entities), (right, right_entities))

        def build_answers(row_pairs: np.ndarray, verdict: str) -> list[Answer]:
            left_rows, right_rows = np.sort(row_pairs, axis=1).T
            sides = baseline.to_labels("left", left_rows), baseline.to_labels("right", right_rows)
            pairs = zip(*(labels.tolist() for labels in sides), strict=True)
            return [Answer(left, right, verdict) for left, right in pairs]

        true_links = parse_true_links(left, right, left_entities, right_entities)
        answers = build_answers(np.column_stack(unpack_pairs(true_links)), SAME)
        compared = known_entities.list_compared_pairs(baseline.scoring, codes)
        rejected = known_entities.separate_entities(compared, codes)
        while True:  # Reject the links between different entities that the result would still make.
            answers += build_answers(rejected, DIFFERENT)
            rows = LinkReviewState(baseline, self._merge_answers(answers), self._state).linked_rows
            is_wrong = (codes[rows] >= 0).all(axis=1) & np.not_equal(*codes[rows].T)
            if not len(rejected := rows[is_wrong]):
                return self._record_answers(answers)

    def undo(self) -> Answer:
        """Withdraw the latest change of answers, and what was learned from it.

        Returns
        -------
        The withdrawn answer; of several, the last.
        """
        answers = self._state.answers
        if not answers:
            raise WorkbenchError("There is no answer to undo.")
        self._set_answers(self._earlier_answers.pop() if self._earlier_answers else answers[:-1])
        return answers[-1]

    def _merge_answers(self, answers: Sequence[Answer]) -> list[Answer]:
        latest = {answer[:2]: answer for answer in answers}
        kept = [answer for answer in self._state.answers if answer[:2] not in latest]
        return [*kept, *latest.values()]

    def _record_answers(self, answers: Sequence[Answer]) -> None:
        if answers:
            previous = self._state.answers
            self._set_answers(self._merge_answers(answers))
            self._earlier_answers.append(previous)

    def _set_answers(self, answers: Sequence[Answer]) -> None:
        self._state = LinkReviewState(self._state.baseline, answers, self._state)
