"""The state of a review of `Matches`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.api.results.review.question import Question
from workbench.api.results.review.state import ReviewBaseline, ReviewState
from workbench.clustering.constraint_compiler import find_pair_indices
from workbench.clustering.decisions import DIFFERENT, UNSURE, Decisions, Pair
from workbench.pipeline.correction import remove_correction
from workbench.pipeline.dedupe import match_table, recluster_table
from workbench.pipeline.explanation import score_row_pair
from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.review.known_pairs import ImpliedVerdicts
from workbench.review.merges import MergeCandidates, build_all_merges, compute_merge_weights
from workbench.review.open_merges import find_merge_sides, list_open_merges
from workbench.review.queue import OpenMerges
from workbench.review.sample import draw_stratified_sample
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import get_row_labels, take_table_rows

if TYPE_CHECKING:
    from workbench.api.results.matches import Matches


class ClusterBaseline(ReviewBaseline):
    """The clusters of the table of `initial` under its standing rules alone.

    A project stores only the plausible pairs. With `has_all_candidates` false, the table is matched
    again, as a commit would, so that answers can raise the other pairs.
    """

    def __init__(self, initial: Matches, seed: int, *, has_all_candidates: bool) -> None:
        self.initial, self.initial_scoring = initial, initial.run
        self._seed, self._has_all_candidates = seed, has_all_candidates

    @cached_property
    def run(self) -> ClusteringResult:
        initial, run = self.initial, self.initial.run
        decisions = replace(initial.decisions, answers=(), held=())
        settings = replace(initial.settings, decisions=decisions)
        if run.scorer.is_probabilistic and not self._has_all_candidates:
            model = replace(run.model, correction=None)
            return match_table(initial.table, replace(settings, model=model))
        if run.scorer.is_probabilistic and run.model.correction:
            scoring = remove_correction(run.unsplit_result or run)
            return recluster_table(initial.table, scoring, replace(settings, model=None))
        return run if decisions == initial.decisions else initial.decide(decisions).run

    @property
    def scoring(self) -> ScoringResult:
        return self.run.unsplit_result or self.run

    @cached_property
    def sample(self) -> pd.DataFrame:
        merges = build_all_merges(self.run)
        return draw_stratified_sample(merges, self.run.dendrogram.order, self._seed)

    def compute_merge_weights(self, row_pairs: np.ndarray) -> np.ndarray:
        return compute_merge_weights(self.run, row_pairs)

    def to_rows(self, pairs: Sequence[Pair]) -> np.ndarray:
        return find_pair_indices(self.initial.table.index, pairs)

    def to_labels(self, side: str, rows: np.ndarray) -> pd.Index:
        return get_row_labels(self.initial.table.index, rows)


class ClusterReviewState(ReviewState["Matches"]):
    """Clusters under `decisions`. `urgent_pairs` are asked about first."""

    baseline: ClusterBaseline

    def __init__(
        self,
        baseline: ClusterBaseline,
        decisions: Decisions,
        previous: ClusterReviewState | None = None,
        urgent_pairs: np.ndarray | None = None,
    ) -> None:
        super().__init__(baseline, decisions.answers, baseline.initial.threshold, previous)
        self.decisions = decisions
        self._urgent_pairs = np.zeros((0, 2), np.int32) if urgent_pairs is None else urgent_pairs

    @cached_property
    def result(self) -> Matches:
        initial = self.baseline.initial
        if self.learned_model is None:
            is_unchanged = self.decisions == initial.decisions
            return initial if is_unchanged else initial.decide(self.decisions)
        settings = replace(initial.settings, decisions=self.decisions, model=self.learned_model)
        return initial._defer_run(settings, self._recluster_table)

    def _recluster_table(self) -> ClusteringResult:
        return recluster_table(self.result.table, self.rescore_pairs(), self.result.settings)

    @property
    def scoring(self) -> ClusteringResult:
        # Without learning, a project's own result would lack the pairs that it does not store.
        if self.learned_model is None and not self.answers and not self.decisions.held:
            is_corrected = self.baseline.learner and self.baseline.initial.model.correction
            return self.result.run if is_corrected else self.baseline.run
        return self.result.run

    @property
    def merges(self) -> MergeCandidates:
        return build_all_merges(self.scoring)

    def list_open_merges(self) -> OpenMerges:
        return list_open_merges(self.scoring, self.merges, self.threshold, self._urgent_pairs)

    @cached_property
    def _known_verdicts(self) -> ImpliedVerdicts:
        """Pairs that a project holds apart provisionally remain open."""
        constraints = self.decisions.to_constraints(self.baseline.initial.table)
        different, unsure = (self.answer_rows[self.verdicts == v] for v in (DIFFERENT, UNSURE))
        return ImpliedVerdicts(constraints._replace(cannot_link=different), unsure)

    def get_verdicts(self, row_pairs: np.ndarray) -> np.ndarray:
        return self._known_verdicts.get_verdicts(row_pairs)

    def build_question(self, left: Hashable, right: Hashable) -> Question:
        table, run = self.result.table, self.result.run
        a, b = self.baseline.to_rows([(left, right)])[0].tolist()
        if a == b:
            raise WorkbenchError(f"A question needs two rows, but both are {left!r}.")
        low, high = sorted(run.dendrogram.row_positions[[a, b]])
        together = bool(run.dendrogram.heights[low + 1 : high + 1].min() >= self.threshold)
        sides = (
            take_table_rows(table, rows) for rows in find_merge_sides(run, self.threshold, a, b)
        )
        return Question(left, right, together, score_row_pair(run, a, b), *sides)

    def count_pairs(self, other: ReviewState[Matches] | None = None) -> int:
        labels = self.result._labels
        if other is not None:
            labels = pd.factorize(pack_ordered_pairs(labels, other.result._labels))[0]
        sizes = np.bincount(labels)
        return int(sizes @ (sizes - 1) // 2)
