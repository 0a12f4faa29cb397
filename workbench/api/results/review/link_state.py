"""The state of a review of `Links`. Rows are positions in the two stacked tables."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.api.results.links import Links
from workbench.api.results.review.question import Question
from workbench.api.results.review.state import ReviewBaseline, ReviewState
from workbench.clustering.decisions import DIFFERENT, SAME, Answer, Pair
from workbench.kernels.pairs import pack_pairs
from workbench.pipeline.correction import remove_correction
from workbench.pipeline.explanation import score_row_pair
from workbench.pipeline.linkage import LINK_CARDINALITIES, select_links
from workbench.pipeline.results import ScoringResult
from workbench.review.merges import MergeCandidates, to_match_weight
from workbench.review.open_merges import build_link_merges, find_competitors, list_open_links
from workbench.review.queue import OpenMerges
from workbench.review.sample import draw_stratified_sample
from workbench.utils.labels import find_row_indices, get_row_labels


def _select_undecided_links(links: Links, scoring: ScoringResult) -> Links:
    """Return `links` under `scoring`, without their decisions."""
    row_links, is_allowed, _ = select_links(scoring, links._stacked.sides, links.relation)
    return replace(links, _scoring=scoring, _links=row_links, _allowed=is_allowed, _decisions={})


def _build_merges(links: Links) -> MergeCandidates:
    row_count = len(links._stacked.table)
    return build_link_merges(links._scoring.scorer, links._links, links._allowed, row_count)


class LinkBaseline(ReviewBaseline):
    """The links of the tables of `initial` without decisions."""

    def __init__(self, initial: Links, seed: int) -> None:
        self.initial, self.initial_scoring, self._seed = initial, initial._scoring, seed
        self.initial_answers = [
            Answer(*pair, SAME if is_same else DIFFERENT)
            for pair, is_same in initial._decisions.items()
        ]

    @cached_property
    def scoring(self) -> ScoringResult:
        return remove_correction(self.initial_scoring)

    @cached_property
    def links(self) -> Links:
        if self.scoring is self.initial_scoring and not self.initial_answers:
            return self.initial
        return _select_undecided_links(self.initial, self.scoring)

    @cached_property
    def sample(self) -> pd.DataFrame:
        merges = _build_merges(self.links)
        return draw_stratified_sample(
            merges, np.arange(len(self.initial._stacked.table)), self._seed
        )

    def compute_merge_weights(self, row_pairs: np.ndarray) -> np.ndarray:
        scorer, records = self.scoring.scorer, self.scoring.records.row_to_record[row_pairs]
        raw_scores = scorer.score_pairs(*np.sort(records, axis=1).T.copy())
        return to_match_weight(scorer, scorer.to_public_score(raw_scores))

    def to_rows(self, pairs: Sequence[Pair]) -> np.ndarray:
        left, right = (
            find_row_indices(table.index, [pair[side] for pair in pairs], "answer")
            for side, table in enumerate((self.initial.left, self.initial.right))
        )
        return np.column_stack([left, right + len(self.initial.left)])

    def to_labels(self, side: str, rows: np.ndarray) -> pd.Index:
        if side == "left":
            return get_row_labels(self.initial.left.index, rows)
        return get_row_labels(self.initial.right.index, rows - len(self.initial.left))


class LinkReviewState(ReviewState[Links]):
    """Links under `answers`, which name each pair once."""

    baseline: LinkBaseline

    def __init__(
        self,
        baseline: LinkBaseline,
        answers: Sequence[Answer],
        previous: LinkReviewState | None = None,
    ) -> None:
        super().__init__(baseline, answers, baseline.initial.threshold, previous)

    @cached_property
    def labelled_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """With the best competitor of each accepted link, which the answer implicitly rejects.

        Otherwise the answers, which concern winners, would say nothing about what loses.
        """
        row_pairs, is_match = super().labelled_pairs
        if not is_match.any():
            return row_pairs, is_match
        links = self.baseline.links
        competitors = find_competitors(
            links._links,
            row_pairs[is_match],
            LINK_CARDINALITIES[links.relation],
            links._scoring.records.row_to_record,
        )
        competitors = competitors[~np.isin(pack_pairs(*competitors.T), pack_pairs(*row_pairs.T))]
        is_match = np.append(is_match, np.zeros(len(competitors), bool))
        return np.concatenate([row_pairs, competitors]), is_match

    @cached_property
    def result(self) -> Links:
        links = self.baseline.initial
        if self.learned_model is not None:
            links = _select_undecided_links(links, self.rescore_pairs())
        elif links._decisions:
            links = _select_undecided_links(links, links._scoring)
        same, different = (
            [answer[:2] for answer in self.answers if answer.verdict == verdict]
            for verdict in (SAME, DIFFERENT)
        )
        return links.decide(same, different) if same or different else links

    @property
    def scoring(self) -> ScoringResult:
        return self.result._scoring

    @property
    def merges(self) -> MergeCandidates:
        return _build_merges(self.result)

    @cached_property
    def linked_rows(self) -> np.ndarray:
        """The accepted links, of shape (links, 2)."""
        return np.column_stack(self.result._links.take(self.result._accepted)[:2])

    def list_open_merges(self) -> OpenMerges:
        return list_open_links(self.merges, self.boundary)

    def get_verdicts(self, row_pairs: np.ndarray) -> np.ndarray:
        indices = pd.Index(pack_pairs(*self.answer_rows.T)).get_indexer(pack_pairs(*row_pairs.T))
        verdicts = np.append(self.verdicts, "")[indices]
        linked_rows = self.answer_rows[self.verdicts == SAME]
        for side, has_one_link in enumerate(LINK_CARDINALITIES[self.baseline.initial.relation]):
            is_taken = has_one_link & np.isin(row_pairs[:, side], linked_rows[:, side])
            verdicts = np.where(is_taken & (verdicts == ""), DIFFERENT, verdicts)
        return verdicts

    def build_question(self, left: Hashable, right: Hashable) -> Question:
        links = self.result
        left_row, right_row = self.baseline.to_rows([(left, right)])[0].tolist()
        return Question(
            left,
            right,
            bool((self.linked_rows[self.linked_rows[:, 0] == left_row, 1] == right_row).any()),
            score_row_pair(links._scoring, left_row, right_row),
            links.left.iloc[[left_row]],
            links.right.iloc[[right_row - len(links.left)]],
        )

    def count_pairs(self, other: ReviewState[Links] | None = None) -> int:
        if not isinstance(other, LinkReviewState):
            return len(self.linked_rows)
        return int(np.isin(pack_pairs(*self.linked_rows.T), pack_pairs(*other.linked_rows.T)).sum())
