"""`Links`: the result of `link`."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.base import (
    Explanation,
    LinkResult,
    Summary,
    summarize_metrics,
)
from workbench.evaluation.ground_truth import pack_link_labels, parse_true_links
from workbench.evaluation.metrics import PairwiseMetrics
from workbench.io.lineage import track_inputs
from workbench.io.write import WriteReport, write_table
from workbench.kernels.pairs import pack_pairs, unpack_pairs
from workbench.pipeline.explanation import build_pair_evidence, explain_non_match, score_row_pair
from workbench.pipeline.joined_table import build_joined_table
from workbench.pipeline.linkage import RowLinks, find_contested_links, select_links
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.stacking import StackedTables
from workbench.records.schema_report import build_schema_table
from workbench.schema.exclusions import ExclusionReason
from workbench.schema.roles import ColumnRoles
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic

REVIEW_SCORE_RANGE = (0.1, 0.9)


@track_inputs(lambda self: [self.left, self.right])
@dataclass(frozen=True, eq=False, repr=False)
class Links(LinkResult):
    """The result of `link`. Rows are identified by each table's index labels."""

    _repr_label = "Links"

    left: pd.DataFrame
    right: pd.DataFrame
    relation: str
    threshold: float
    _stacked: StackedTables
    _scoring: ScoringResult
    _links: RowLinks
    _allowed: np.ndarray  # The links that satisfy `relation`, before thresholding.
    _has_directive: bool = False
    # Whether each decided pair of labels is the same entity.
    _decisions: Mapping[tuple[Hashable, Hashable], bool] = field(default_factory=dict)

    def at(self, threshold: float) -> Links:
        """Apply another threshold, without comparing rows again.

        Parameters
        ----------
        threshold : The minimum score of a match.

        Returns
        -------
        A new result.
        """
        return replace(self, threshold=resolve_threshold(threshold, self._scoring.scorer))

    def decide(self, same: Collection[Any] = (), different: Collection[Any] = ()) -> Links:
        """Override the links of some pairs.

        Parameters
        ----------
        same, different : `(left, right)` label pairs to accept and to reject.

        Returns
        -------
        A new result.
        """
        forced, rejected = (self._pack_labels(pairs, "decide") for pairs in (same, different))
        undecided = self._links.take(
            ~np.isin(pack_pairs(*self._links[:2]), np.append(forced, rejected))
        )
        decided = (*unpack_pairs(forced), np.full(len(forced), np.inf, np.float32))
        links = RowLinks(*map(np.append, decided, undecided, strict=False))
        _, allowed, _ = select_links(self._scoring, self._stacked.sides, self.relation, links)
        decisions = {**self._decisions, **{(pair[0], pair[1]): False for pair in different}}
        decisions |= {(pair[0], pair[1]): True for pair in same}
        return replace(
            self, _links=links, _allowed=allowed | np.isinf(links.raw_score), _decisions=decisions
        )

    @property
    def columns(self) -> dict[Hashable, Hashable]:
        """The right column that each left column was compared with."""
        return dict(self._stacked.column_mapping)

    @property
    def roles(self) -> ColumnRoles:
        """The role of each compared left column."""
        return dict(self._stacked.roles)

    @property
    def schema(self) -> pd.DataFrame:
        """One row per left column: `column`, `role`, `used`, `identifying` and `reason`."""
        return build_schema_table(self.model.schema, self.left.columns, ExclusionReason.NOT_PAIRED)

    @property
    def model(self) -> Model:
        """The roles, weights and term frequencies, for `link(model=...)`."""
        return self._scoring.model

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the result. `notes` has the same as strings."""
        if not len(self.left) or not len(self.right):
            return []
        reliability = self._assess_reliability() if self._scoring.scorer.is_probabilistic else []
        return [*reliability, *self._stacked.diagnostics, *self._scoring.diagnostics]

    @property
    def _scores(self) -> np.ndarray:
        raw = self._links.raw_score
        return np.minimum(self._scoring.scorer.to_public_score(raw), self._scoring.scorer.max_score)

    @property
    def _accepted(self) -> np.ndarray:
        return self._allowed & (self._scores >= self.threshold)

    def _build_pair_table(self, mask: np.ndarray) -> pd.DataFrame:
        indices = np.flatnonzero(mask)
        indices = indices[np.argsort(self._links.left[indices], kind="stable")]
        left, right, _ = self._links.take(indices)
        return pd.DataFrame(
            {
                "left": self.left.index[left].to_flat_index(),
                "right": self.right.index[right - len(self.left)].to_flat_index(),
                "score": self._scores[indices],
                "linked": self._accepted[indices],
            }
        )

    @property
    def pairs(self) -> pd.DataFrame:
        """The accepted links, in the order of the left table."""
        return self._build_pair_table(self._accepted).drop(columns="linked")

    @property
    def _is_uncertain(self) -> np.ndarray:
        relative_scores = self._scores / self._scoring.scorer.max_score
        is_contested = find_contested_links(self._links, self._accepted, len(self._stacked.table))
        return (relative_scores >= REVIEW_SCORE_RANGE[0]) & np.where(
            self._allowed, relative_scores < REVIEW_SCORE_RANGE[1], is_contested
        )

    @property
    def review(self) -> pd.DataFrame:
        """Pairs with an intermediate score, and close competitors of accepted links."""
        return self._build_pair_table(self._is_uncertain)

    def histogram(self, bins: int = 50) -> pd.DataFrame:
        """Count the links by score.

        Parameters
        ----------
        bins : The number of equal-width score intervals.

        Returns
        -------
        The columns `low`, `high` and `count`.
        """
        counts, edges = np.histogram(
            self._scores[self._allowed], bins, (0, self._scoring.scorer.max_score)
        )
        return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "count": counts})

    @property
    def summary(self) -> Summary:
        """Counts of rows, links, unlinked rows and pairs to review, and the settings."""
        left, right, _ = self._links.take(self._accepted)
        return Summary(
            left_rows=len(self.left),
            right_rows=len(self.right),
            links=len(left),
            left_unlinked=len(self.left) - len(pd.unique(left)),
            right_unlinked=len(self.right) - len(pd.unique(right)),
            to_review=int(self._is_uncertain.sum()),
            relation=self.relation,
            threshold=self.threshold,
        )

    def _pack_labels(self, pairs: Collection[Any], argument: str) -> np.ndarray:
        return pack_link_labels(self.left, self.right, pairs, argument)

    def explain(self, a: Hashable, b: Hashable) -> Explanation:
        """Explain why two rows are or are not linked.

        Parameters
        ----------
        a, b : The labels of a left and a right row.

        Returns
        -------
        The verdict and each field's evidence.
        """
        packed = self._pack_labels([(a, b)], "explain")
        rows = [int(side[0]) for side in unpack_pairs(packed)]
        score = score_row_pair(self._scoring, *rows)
        linked = packed[0] in pack_pairs(*self._links.take(self._accepted)[:2])
        if linked:
            verdict = f"Linked: they score {score:.3g}, and the threshold is {self.threshold:g}."
        else:
            competition_reason = (
                f"they score {score:.3g}, but a stronger link or a decision rules them out."
            )
            reason = explain_non_match(self._scoring, rows[0], rows[1], self.threshold)
            verdict = f"Not linked: {reason or competition_reason}"
        relation, fields, terms = build_pair_evidence(
            self._stacked.untranslated_table, self._scoring, *rows
        )
        return Explanation(linked, score, verdict, relation, fields, terms)

    def evaluate(self, truth: Any, right_truth: Any = None) -> Summary:
        """Measure the accuracy of the links.

        Parameters
        ----------
        truth : The true `(left, right)` pairs or, with `right_truth`, the entity of each left row.
        right_truth : The entity of each right row.

        Returns
        -------
        Precision, recall and F1, with their pair counts.
        """
        true_pairs = parse_true_links(self.left, self.right, truth, right_truth)
        predicted = pack_pairs(*self._links.take(self._accepted)[:2])
        true_positive_count = int(np.isin(predicted, true_pairs).sum())
        metrics = PairwiseMetrics(true_positive_count, len(predicted), len(true_pairs))
        is_candidate = self._scoring.is_candidate_pair(*unpack_pairs(true_pairs))
        return summarize_metrics(metrics, int(is_candidate.sum()))

    @property
    def joined(self) -> pd.DataFrame:
        """Every left row beside its linked right row, then the unlinked right rows."""
        left, right, _ = self._links.take(self._accepted)
        scores = self._scores[self._accepted]
        return build_joined_table(self.left, self.right, left, right - len(self.left), scores)

    def export(self, path: str | PathLike[str], *, exact: bool = False) -> WriteReport:
        """Write `joined`, which contains every row of both tables.

        Parameters
        ----------
        path : The output file. Its extension selects the format.
        exact : Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

        Returns
        -------
        A report of the written files and any warnings.
        """
        return write_table(self.joined, path, exact=exact)

    def _get_display_notes(self) -> list[str]:
        paired = ", ".join(f"{left} with {right}" for left, right in self.columns.items())
        return [f"Compared {paired}.", *self.notes]

    def _render_preview(self) -> str:
        return self.pairs.to_html(max_rows=10, index=False)
