"""The base classes of results, and the value types that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar, Self

import pandas as pd

from workbench.evaluation.metrics import PairwiseMetrics
from workbench.evaluation.reliability import NEEDS_REVIEW, assess_reliability
from workbench.records.schema_report import build_schema_table
from workbench.schema.roles import ColumnRoles
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_count


class Summary(dict[str, Any]):
    """Named statistics, accessible as items and as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {_format_value(value)}" for name, value in self.items()
        )

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th>{escape(name)}</th><td>{escape(_format_value(value))}</td></tr>"
            for name, value in self.items()
        )
        return f"<table>{''.join(rows)}</table>"


def _format_value(value: Any) -> str:
    return (
        f"{value:.4g}"
        if isinstance(value, float)
        else f"{value:,}"
        if isinstance(value, int)
        else str(value)
    )


def summarize_metrics(metrics: PairwiseMetrics, true_candidate_count: int) -> Summary:
    """Return `metrics` as a summary. `true_candidate_count` true pairs were candidates."""
    return Summary(
        precision=metrics.precision,
        recall=metrics.recall,
        f1=metrics.f1,
        true_pairs=metrics.true_pair_count,
        found_pairs=metrics.predicted_pair_count,
        wrong_pairs=metrics.predicted_pair_count - metrics.true_positive_count,
        missed_pairs=metrics.true_pair_count - metrics.true_positive_count,
        missed_by_candidates=metrics.true_pair_count - true_candidate_count,
        candidate_recall=true_candidate_count / metrics.true_pair_count
        if metrics.true_pair_count
        else 1.0,
    )


@dataclass(frozen=True, repr=False)
class Explanation:
    """The evidence about two rows. In `fields`, positive `bits` favour a match."""

    matched: bool
    score: float
    verdict: str
    relation: str  # The most probable latent class, such as "twins".
    fields: pd.DataFrame
    terms: pd.Series  # Bits by source. They sum to the log2 odds of a probabilistic `score`.

    def __repr__(self) -> str:
        lines = [
            f"  {field}: {left!r} and {right!r}: {agreement}"
            + (f" ({bits:+.1f} bits)" if bits == bits else "")
            for field, left, right, agreement, bits in self.fields.itertuples(index=False)
        ]
        lines += [f"  {line}" for line in self._format_adjustments()]
        return "\n".join([self.verdict, f"On their own they look like {self.relation}.", *lines])

    def _format_adjustments(self) -> list[str]:
        """Return a line for each term that is no field, and one for the total."""
        if self.terms.empty:
            return []
        adjustments = self.terms.iloc[int(self.fields["bits"].count()) :]
        lines = [f"{name}: {weight:+.1f} bits" for name, weight in adjustments.items()]
        return [*lines, f"Total: {self.terms.sum():+.1f} bits, a score of {self.score:.3g}"]

    def _repr_html_(self) -> str:
        table = self.fields.to_html(index=False, na_rep="", float_format="{:+.1f}".format)
        return render_result_html(
            self.verdict,
            [f"On their own they look like {self.relation}.", *self._format_adjustments()],
            table,
        )


def render_result_html(headline: str, notes: Iterable[str], table: str) -> str:
    """Return the HTML repr of a result. `table` is markup; the other text is escaped."""
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    body = f"<p><b>{escape(headline)}</b></p><ul>{items}</ul>{table}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def to_diagnostics(notes: Iterable[Diagnostic | str]) -> list[Diagnostic]:
    """Return `notes` as diagnostics. A plain string gets the code "note"."""
    return [Diagnostic("note", note) if isinstance(note, str) else note for note in notes]


class Result(ABC):
    """The base of all matching results: a headline, diagnostics, and text and HTML reprs."""

    _repr_label: ClassVar[str]

    @property
    @abstractmethod
    def headline(self) -> str:
        """The result in one sentence."""

    @property
    @abstractmethod
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the result, with `code`, `message`, `severity`, `column` and `remedy`."""

    @property
    def notes(self) -> list[str]:
        """The `diagnostics` as strings, with remedies worded as Python arguments."""
        return list(map(str, self.diagnostics))

    @abstractmethod
    def _render_preview(self) -> str:
        """Return the HTML that follows the headline and the notes in Jupyter."""

    def _get_display_notes(self) -> list[str]:
        return self.notes

    def __repr__(self) -> str:
        return "\n".join([f"<{self._repr_label}: {self.headline}>", *self.notes])

    def _repr_html_(self) -> str:
        return render_result_html(self.headline, self._get_display_notes(), self._render_preview())


class ThresholdResult(Result):
    """A result of scored pairs, which can be cut at any threshold."""

    @abstractmethod
    def at(self, threshold: float) -> Self:
        """Return the result at `threshold`."""

    @property
    def needs_review(self) -> bool:
        """Whether the evidence is too weak to use the result unreviewed. `notes` says why."""
        return any(diagnostic.code == NEEDS_REVIEW for diagnostic in self.diagnostics)


class ClusterResult(ThresholdResult):
    """A partition of one table's rows into clusters at `threshold`."""

    threshold: float

    @property
    @abstractmethod
    def model(self) -> Model:
        """The roles, weights and term frequencies, for `dedupe(model=...)`."""

    @property
    @abstractmethod
    def sizes(self) -> pd.Series:
        """The number of clusters of each size, indexed by size."""

    def _assess_reliability(self) -> list[Diagnostic]:
        def count_pairs(threshold: float) -> int:
            sizes = self.at(threshold).sizes
            return int((sizes.index * (sizes.index - 1) // 2).to_numpy() @ sizes.to_numpy())

        return assess_reliability(count_pairs, self.summary.rows)

    @property
    def roles(self) -> ColumnRoles:
        """The role of each compared column."""
        return self.model.roles

    @property
    def schema(self) -> pd.DataFrame:
        """One row per column: `column`, `role`, `used`, `identifying` and `reason`."""
        return build_schema_table(self.model.schema)

    @property
    def summary(self) -> Summary:
        """`rows`, `clusters`, `duplicates` (rows minus clusters), `largest` and `threshold`."""
        sizes = self.sizes
        row_count, cluster_count = int(sizes.index.to_numpy() @ sizes.to_numpy()), int(sizes.sum())
        return Summary(
            rows=row_count,
            clusters=cluster_count,
            duplicates=row_count - cluster_count,
            largest=int(max(sizes.index, default=0)),
            threshold=self.threshold,
        )

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        summary = self.summary
        if not summary.duplicates:
            rows = format_count(summary.rows, "row")
            return f"No duplicates found in {rows} at threshold {self.threshold:g}."
        return (
            f"{summary.rows:,} rows make {format_count(summary.clusters, 'cluster')} at threshold "
            f"{self.threshold:g}: {format_count(summary.duplicates, 'duplicate')}, "
            f"largest cluster {summary.largest:,}."
        )


class LinkResult(ThresholdResult):
    """The accepted links between the rows of two tables."""

    def _assess_reliability(self) -> list[Diagnostic]:
        summary = self.summary
        row_count = min(summary.left_rows, summary.right_rows)
        return assess_reliability(lambda threshold: self.at(threshold).summary.links, row_count)

    @property
    @abstractmethod
    def summary(self) -> Summary:
        """Row, link and unlinked row counts, with the `relation` and the `threshold`."""

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        summary = self.summary
        review = f"; {summary.to_review:,} pairs to review" if "to_review" in summary else ""
        return (
            f"{summary.links:,} links ({summary.relation.replace('_', ' ')}) between "
            f"{summary.left_rows:,} and {summary.right_rows:,} rows at threshold "
            f"{summary.threshold:g}{review}."
        )
