"""`Review`: questions about clusters, whose answers bind and also retrain the scorer."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.api.dispatch import is_distributed
from workbench.api.results.base import ClusterResult
from workbench.api.results.links import Links
from workbench.api.results.review.base import ReviewBase
from workbench.api.results.review.cluster_state import ClusterBaseline, ClusterReviewState
from workbench.api.results.review.labels import parse_labelled_pairs
from workbench.api.results.review.link_review import LinkReview
from workbench.clustering.decisions import DIFFERENT, SAME, Answer, Decisions
from workbench.evaluation.ground_truth import parse_ground_truth
from workbench.io.lineage import track_inputs
from workbench.review import known_entities
from workbench.scoring.model import Model
from workbench.utils.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api.project.project import Project
    from workbench.api.results.matches import Matches

MIN_REFIT_ANSWERS = 10
MIN_THRESHOLD_ANSWERS = 3  # The default threshold is proposed if it fits this many more answers.


@dataclass(frozen=True, eq=False, repr=False)
class Refit:
    """The learned model and a threshold. `wrong_*` count the answers that the scores contradict."""

    matches: Matches
    answers: int
    wrong_before: int
    wrong_after: int

    @property
    def model(self) -> Model:
        return self.matches.model

    @property
    def threshold(self) -> float:
        return self.matches.threshold

    def __repr__(self) -> str:
        return (
            f"<Refit: threshold {self.threshold:g}; disagrees with {self.wrong_after:,} of "
            f"{self.answers:,} answers, where the unlearned scores do with {self.wrong_before:,}>"
        )


@track_inputs(lambda self: [self._state.baseline.initial])
class Review(ReviewBase["Matches"]):
    """A review session, created by `Matches.review` or `Project.review`.

    `matches` reflects the answers. They are the only state, so a new review of `matches` resumes
    this one.
    """

    _state: ClusterReviewState

    def __new__(cls, matches: Any, project: Project | None = None, *, seed: int = 0) -> Any:
        return (
            LinkReview(matches, seed=seed) if isinstance(matches, Links) else super().__new__(cls)
        )

    def __init__(self, matches: Matches, project: Project | None = None, *, seed: int = 0) -> None:
        if not isinstance(matches, ClusterResult) or is_distributed(None, matches):
            raise WorkbenchError(
                "A review needs the in-memory result of wb.dedupe or wb.link, or of a project."
            )
        if not matches.table.index.is_unique:
            raise WorkbenchError(
                "Answers name rows by their index labels, but this table repeats some. Call "
                "reset_index(drop=True) on it before wb.dedupe."
            )
        self.project, self._seed = project, seed
        self._earlier_decisions: list[Decisions] = []  # One per change, without a project.
        self._project_versions: list[int] = []
        self._reset_state(matches)

    @classmethod
    def _without_retraining(cls, matches: Matches) -> Review:
        """Return a review whose `estimate` describes `matches` as they are."""
        review = cls(matches)
        review._state.baseline.is_retraining = False
        return review

    def _reset_state(self, matches: Matches, previous: ClusterReviewState | None = None) -> None:
        baseline = ClusterBaseline(matches, self._seed, has_all_candidates=self.project is None)
        unanswered = replace(matches.decisions, answers=())
        self._unanswered_state = ClusterReviewState(baseline, unanswered)
        urgent_pairs = self._find_ambiguous_pairs(matches)
        self._state = ClusterReviewState(baseline, matches.decisions, previous, urgent_pairs)

    def _set_decisions(self, decisions: Decisions) -> None:
        baseline = self._state.baseline
        urgent_pairs = self._find_ambiguous_pairs(baseline.initial)
        self._state = ClusterReviewState(baseline, decisions, self._state, urgent_pairs)

    def _read_project(self) -> None:
        """Adopt the project's decisions, and its rows or model if another session changed them."""
        assert self.project is not None
        initial, current = self._state.baseline.initial, self.project.matches
        if current.table is initial.table and current.model is initial.model:
            self._set_decisions(current.decisions)
        elif current.run.scorer.is_probabilistic and initial.run.scorer.is_probabilistic:
            self._reset_state(current.at(initial.threshold), self._state)
        elif current.table.index.equals(initial.table.index):
            self._set_decisions(current.decisions)  # The reviewed scorer is not the project's.
        else:
            self._reset_state(current, self._state)

    def _find_ambiguous_pairs(self, matches: Matches) -> np.ndarray | None:
        """Return each ambiguous project row paired with a row of a competing entity."""
        if self.project is None:
            return None
        names = self.project.ambiguous[["source", "source_id", "rival_source", "rival_source_id"]]
        if not (records := list(map(tuple, names.to_numpy().reshape(-1, 2)))):
            return None
        rows = matches.table.index.get_indexer(records).reshape(-1, 2)
        return rows[(rows >= 0).all(axis=1)]

    @property
    def _is_recall_measurable(self) -> bool:
        return self._state.baseline.initial.settings.directive is None

    @property
    def _has_uncommitted_learning(self) -> bool:
        """Whether the learned model rests on other answers than the initial or adopted one."""
        if (model := self._state.learned_model) is None:
            return False

        def list_examples(model: Model) -> list[tuple[int, bool]]:
            examples = model.correction and model.correction.examples
            return list(zip(examples.keys, examples.is_match, strict=True)) if examples else []

        return list_examples(model) != list_examples(self._state.baseline.initial.model)

    @property
    def matches(self) -> Matches:
        """The clusters under all answers so far, and under what was learned from them."""
        return self._state.result

    def answer(self, left: Hashable, right: Hashable, verdict: str) -> Matches:
        """Record a verdict, replacing any earlier one. A project saves it immediately.

        Parameters
        ----------
        left, right : Row labels.
        verdict : "same", "different" or "unsure".

        Returns
        -------
        The new `matches`. They are computed when they are first used.
        """
        return self._record_answers([Answer(left, right, verdict)])

    def answer_pairs(self, pairs: Any) -> Matches:
        """Record existing verdicts on pairs, as one change.

        Parameters
        ----------
        pairs : A table with the columns `left`, `right` and `verdict`, or such triples. A verdict
            may also be a boolean, 1 or 0, or yes or no. Blank ones are skipped.

        Returns
        -------
        The new `matches`.
        """
        return self._record_answers(parse_labelled_pairs(pairs))

    def answer_entities(self, entities: Any) -> Matches:
        """Record the known entities of some rows, as one change.

        Parameters
        ----------
        entities : An id per row, as a column name, a Series or a list. Rows with equal ids are the
            same, and rows with different ids are not. A missing or empty id, or -1, is unknown.

        Returns
        -------
        The new `matches`.
        """
        baseline = self._state.baseline
        codes = parse_ground_truth((baseline.initial.table, entities))
        compared = known_entities.list_compared_pairs(baseline.scoring, codes)

        def build_answers(row_pairs: np.ndarray, verdict: str) -> list[Answer]:
            sides = (baseline.to_labels("left", rows).tolist() for rows in row_pairs.T)
            return [Answer(left, right, verdict) for left, right in zip(*sides, strict=True)]

        answers = build_answers(known_entities.connect_entities(compared, codes), SAME)
        separated = known_entities.separate_entities(compared, codes)
        while True:  # Separate the entities that the result would still join.
            answers += build_answers(separated, DIFFERENT)
            decisions = self._merge_answers(answers)
            labels = ClusterReviewState(baseline, decisions, self._state).result._labels
            if not len(separated := known_entities.find_conflicting_rows(labels, codes)):
                return self._record_answers(answers)

    def _merge_answers(self, answers: Sequence[Answer]) -> Decisions:
        """Return the decisions in which `answers` replace the earlier ones about their pairs."""
        decisions = self._state.decisions
        pairs = {answer.pair for answer in Decisions(answers=answers).answers}
        kept = [answer for answer in decisions.answers if answer.pair not in pairs]
        return replace(decisions, answers=tuple(kept)).with_answers(answers)

    def _record_answers(self, answers: Sequence[Answer]) -> Matches:
        previous, decisions = self._state.decisions, self._merge_answers(answers)
        if self.project is not None:
            is_revised = len(decisions.answers) < len(previous.answers) + len(answers)
            if version := self.project.decide(answers, overrule=is_revised).version:
                self._project_versions.append(version)
            self._read_project()
        elif answers:
            self._set_decisions(decisions)
            self._earlier_decisions.append(previous)
        return self.matches

    def undo(self) -> Answer:
        """Withdraw the latest change of answers, and what was learned from it.

        An answer that replaced another restores that one. In a project, this session's answers go
        first.

        Returns
        -------
        The withdrawn answer; of several, the last.
        """
        decisions = self._state.decisions
        if not decisions.answers:
            raise WorkbenchError("There is no answer to undo.")
        answer = decisions.answers[-1]
        if self.project is None:
            earlier = self._earlier_decisions
            self._set_decisions(earlier.pop() if earlier else decisions.forget(*answer[:2]))
            return answer
        if (reverted := self.project._revert_latest_answer(self._project_versions)) is None:
            self.project.forget(answer.left, answer.right)  # A purge has sealed its change.
        self._read_project()
        return reverted or answer

    def refit(self) -> Refit:
        """Compare the learned scores with the answers, and propose a threshold.

        Returns
        -------
        A proposal for `adopt`.
        """
        state = self._state
        (row_pairs, is_match), matches = state.labelled_pairs, state.result
        if state.baseline.learner is None:
            raise WorkbenchError("Only the default scorer has weights to refit.")
        if len(row_pairs) < MIN_REFIT_ANSWERS:
            raise WorkbenchError(
                f"Refitting needs at least {MIN_REFIT_ANSWERS} answers of same or different; "
                f"there are {len(row_pairs)}."
            )

        def count_errors(match_weights: np.ndarray, boundary: float) -> int:
            return int(((match_weights >= boundary) != is_match).sum())

        weights = state.compute_held_out_weights(row_pairs, state.baseline_weights)
        error_count, default_count = count_errors(weights, state.boundary), count_errors(weights, 0)
        if default_count <= error_count - MIN_THRESHOLD_ANSWERS:
            matches, error_count = matches.at(matches.run.scorer.default_threshold), default_count
        initial_count = count_errors(state.baseline_weights, state.boundary)
        return Refit(matches, len(row_pairs), initial_count, error_count)

    def adopt(self, refit: Refit | None = None) -> Matches:
        """Keep the learned model. A project commits it, which may change entity ids.

        Parameters
        ----------
        refit : The result of `refit`. By default, the model and threshold of `matches`.

        Returns
        -------
        The clusters under that model.
        """
        matches = refit.matches if refit else self.matches
        if self.project is None:
            self._reset_state(matches.decide(self._state.decisions), self._state)
        else:
            self.project.commit(matches.threshold, model=matches.model)
            self._reset_state(self.project.matches, self._state)
        return self.matches
