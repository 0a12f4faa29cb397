"""A common view model for `Links` and `CanonicalMatches`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.api.results.canonical import CanonicalMatches
from workbench.api.results.links import Links
from workbench.api.results.review.link_review import LinkReview
from workbench.clustering.decisions import DIFFERENT, SAME, Answer
from workbench.pipeline.linkage import LINK_CARDINALITIES
from workbench.utils.formatting import format_count
from workbench.workspace.script import Script
from workbench.workspace.tuning import PROBABILITY_STOPS

QUEUED_QUESTION_COUNT = 30


class LinkResultState(NamedTuple):
    """Rows are identified by label. Pair tables have `left`, `right` and `score` or `why`."""

    result: Any
    left: pd.DataFrame
    right: pd.DataFrame
    summary: Any  # `result.summary`, computed in the background.
    review_pairs: pd.DataFrame
    pairs: pd.DataFrame
    unlinked_left: pd.DataFrame  # The left rows without a link.
    unlinked_right: pd.DataFrame  # The right rows without a link.
    has_single_link: tuple[bool, bool]  # Per side, whether a row has at most one link.
    answers: tuple[Answer, ...]  # Those that `result` reflects.
    effect: str = ""  # A sentence on what the answers changed.
    settled_rows: Mapping[Hashable, Any] | None = None  # The argument of `settle`.
    review: Any = None  # The `Review` that learned from `answers`.
    histogram: np.ndarray | None = None  # The link count in each interval of `PROBABILITY_STOPS`.

    def add_code(self, script: Script) -> None:
        """Add the calls that turn the unreviewed `result` into this one."""
        if self.settled_rows:
            settled_rows = script.add_list("settled_rows", self.settled_rows.items())
            script.add_lines(f"result = result.settle(dict({settled_rows}))")
        if not isinstance(self.result, Links):
            return
        if self.answers:
            script.add_list("answers", self.answers)
            script.add_lines(
                "review = wb.Review(result)",
                "review.answer_pairs(answers)",
                "result = review.links",
            )
        script.add_call("result", "result.at", self.result.threshold)

    def describe_repeated_rows(self) -> str:
        """Return a sentence if left rows have several links, and so several lines in the export."""
        link_counts = self.pairs.left.value_counts()
        if not (repeated_count := int((link_counts > 1).sum())):
            return ""
        line_count = len(self.pairs) + len(self.unlinked_left)
        return (
            f"The {format_count(len(self.left), 'row')} of the first file become {line_count:,} "
            f"lines in the download, which overstates any total. Rows with several links: "
            f"{repeated_count:,}."
        )

    def find_unanswered_pairs(self, answers: Sequence[Answer]) -> pd.DataFrame:
        """Return the review pairs that `answers` do not resolve. `result` may lag `answers`."""
        if not answers or self.review_pairs.empty:
            return self.review_pairs
        left, right = self.review_pairs.left, self.review_pairs.right
        is_resolved = (
            left.isin([a.left for a in answers]) & right.isin([a.right for a in answers])
        ).to_numpy(copy=True)
        answered_pairs = {answer[:2] for answer in answers}
        is_resolved[is_resolved] = [
            pair in answered_pairs
            for pair in zip(left[is_resolved], right[is_resolved], strict=True)
        ]
        for side, rows in enumerate((left, right)):
            if self.has_single_link[side]:
                is_resolved |= rows.isin(
                    [answer[side] for answer in answers if answer.verdict == SAME]
                ).to_numpy()
        return self.review_pairs[~is_resolved]


def build_answer_filter(base: Any, left: pd.DataFrame) -> Callable[[Answer], bool]:
    """Return a test for whether an answer concerns a pair that the unreviewed `base` can decide."""
    if isinstance(base, Links):
        return lambda answer: answer.left in left.index and answer.right in base.right.index
    candidates = set(zip(base.review["row"], base.review["canonical_id"], strict=True))
    return lambda answer: answer[:2] in candidates


def build_result_state(
    base: Any,
    left: pd.DataFrame,
    threshold: float,
    answers: Sequence[Answer],
    previous: LinkResultState | None = None,
) -> LinkResultState:
    """Return the state after applying `threshold` and `answers` to the unreviewed `base`.

    `previous` is an earlier state of `base`. If only the threshold differs, nothing is retrained.
    """
    if not isinstance(base, Links):
        return _build_canonical_state(base, left, answers)
    if previous and previous.answers == tuple(answers[: len(previous.answers)]):
        # A copy keeps what was computed, and leaves `previous` to a job that may still use it.
        review, new_answers = copy(previous.review), answers[len(previous.answers) :]
    else:
        review, new_answers = LinkReview(base), answers
    review.answer_pairs(new_answers)
    return _build_links_state(base, review, threshold, answers)


def _build_links_state(
    base: Links, review: LinkReview, threshold: float, answers: Sequence[Answer]
) -> LinkResultState:
    learning = review.learn()
    links = review.links.at(threshold)
    summary, pairs = links.summary, links.pairs
    if answers:  # `learn` counts at the threshold of `base`.
        before = base.at(threshold).pairs
        common_count = len(pairs[["left", "right"]].merge(before[["left", "right"]]))
        learning = replace(
            learning, joined=len(pairs) - common_count, separated=len(before) - common_count
        )
    # The later questions are shown while the first answers are still being learned from.
    later_questions = review.queue(QUEUED_QUESTION_COUNT).sort_values(
        "gain", ascending=False, kind="stable"
    )
    review_pairs = pd.concat([review.queue(1), later_questions])[
        ["left", "right"]
    ].drop_duplicates()
    unlinked_left = links.left[~links.left.index.isin(pairs.left)]
    unlinked_right = links.right[~links.right.index.isin(pairs.right)]
    weakest_first = pairs.sort_values("score", kind="stable", ignore_index=True)
    has_single_link = LINK_CARDINALITIES[links.relation]
    return LinkResultState(
        links,
        links.left,
        links.right,
        summary,
        review_pairs,
        weakest_first,
        unlinked_left,
        unlinked_right,
        has_single_link,
        tuple(answers),
        learning.summary,
        review=review,
        histogram=np.histogram(links.at(0).pairs.score, [*PROBABILITY_STOPS, np.inf])[0],
    )


def _build_canonical_state(
    base: CanonicalMatches, left: pd.DataFrame, answers: Sequence[Answer]
) -> LinkResultState:
    """Return the state of `base`. A row whose candidates are all rejected is added as new."""
    same, different = ([a[:2] for a in answers if a.verdict == v] for v in (SAME, DIFFERENT))
    candidates = base.review[base.review["row"].isin([row for row, _ in different])]
    rejected = set(different)
    choices: dict[Hashable, Any] = {row: None for row, _ in different}
    for pair in zip(candidates["row"], candidates["canonical_id"], strict=True):
        if pair not in rejected:
            choices.pop(pair[0], None)
    choices |= dict(same)
    result = base.settle(choices) if choices else base
    summary, right = result.summary, result.canonical
    match_rows = result.matches.rename(
        columns={"row": "left", "canonical_id": "right", "method": "why"}
    )
    review_pairs, pairs, new_rows = (
        match_rows[match_rows.status == status] for status in ("review", "matched", "new")
    )
    right = right if result._id_column is None else right.set_index(result._id_column, drop=False)
    unlinked_left, unlinked_right = (
        left.loc[new_rows.left],
        right[~right.index.isin(match_rows.right)],
    )
    return LinkResultState(
        result,
        left,
        right,
        summary,
        review_pairs,
        pairs,
        unlinked_left,
        unlinked_right,
        (True, False),
        tuple(answers),
        settled_rows=choices,
    )
