"""`Matches`: a table's clusters at one threshold, and the dendrogram for any other."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.api.results.base import (
    Explanation,
    Summary,
    summarize_metrics,
)
from workbench.api.results.export import export_matches
from workbench.api.results.master_views import MasterViews
from workbench.api.results.merge_views import MergeViews
from workbench.api.results.review.cluster_review import Review
from workbench.clustering.decisions import Decisions
from workbench.evaluation.dendrogram_statistics import DendrogramStatistics
from workbench.evaluation.ground_truth import parse_ground_truth
from workbench.evaluation.metrics import (
    DendrogramEvaluator,
    count_true_candidate_pairs,
)
from workbench.households.columns import parse_household_options
from workbench.io.lineage import track_inputs
from workbench.io.write import WriteReport
from workbench.pipeline.chains import (
    can_chain,
    find_chains,
    format_chain_notes,
)
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.dedupe import match_table, recluster_table
from workbench.pipeline.explanation import (
    build_pair_evidence,
    explain_cluster_membership,
    score_row_pair,
)
from workbench.pipeline.results import ClusteringResult
from workbench.records.schema_report import build_schema_table
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.utils import progress
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError, issue_warnings
from workbench.utils.labels import find_row_indices

if TYPE_CHECKING:
    from workbench.api.project.recipe import Recipe

# Injected, because a `Recipe` replays to `Matches` and so depends on this module.
type RecipeBuilder = Callable[[Matches], Recipe]


@track_inputs(lambda self: [self.table])
class Matches(MasterViews, MergeViews):
    """The immutable result of `dedupe`. Rows are identified by the table's index labels."""

    _repr_label = "Matches"

    def __init__(
        self,
        table: pd.DataFrame,
        run: ClusteringResult,
        settings: MatchConfig,
        build_recipe: RecipeBuilder,
        threshold: float | None = None,
        statistics: DendrogramStatistics | None = None,
    ) -> None:
        self.table, self.run, self.settings = table, run, settings
        self._build_recipe = build_recipe
        self.threshold = resolve_threshold(threshold, run.scorer)
        self._dendrogram_statistics = statistics or DendrogramStatistics(run)

    def _defer_run(
        self, settings: MatchConfig, compute_run: Callable[[], ClusteringResult]
    ) -> Matches:
        """Return the result under `settings`, whose `run` is computed when it is first read."""
        matches = Matches(self.table, self.run, settings, self._build_recipe, self.threshold)
        del matches.run, matches._dendrogram_statistics
        vars(matches)["_compute_run"] = compute_run
        return matches

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in ("run", "_dendrogram_statistics") or "_compute_run" not in vars(self):
                return super().__getattribute__(name)
            with progress.show_progress_bar():
                run = vars(self)["_compute_run"]()
            self.run, self._dendrogram_statistics = run, DendrogramStatistics(run)
            return vars(self)[name]

    def at(self, threshold: float) -> Matches:
        """Cut the dendrogram at another threshold, without comparing rows again.

        Parameters
        ----------
        threshold : The minimum score of a match.

        Returns
        -------
        A new result.
        """
        return Matches(
            self.table,
            self.run,
            self.settings,
            self._build_recipe,
            threshold,
            self._dendrogram_statistics,
        )

    def decide(self, decisions: Decisions | None) -> Matches:
        """Cluster again under other decisions.

        Parameters
        ----------
        decisions : The decisions that replace the current ones, or None for none. Sources that
            were declared free of duplicates stay so, unless `decisions` names others.

        Returns
        -------
        A new result.
        """
        if sources := self.decisions.duplicate_free:
            decisions = decisions or Decisions()
            decisions = decisions.with_rules(duplicate_free=decisions.duplicate_free or sources)
        return self._replace_decisions(decisions)

    def _replace_decisions(self, decisions: Decisions | None) -> Matches:
        settings = replace(self.settings, decisions=decisions)
        if decisions and decisions.always not in ((), self.decisions.always):
            issue_warnings(settings.compile_constraints(self.table).diagnostics)
        return self._recluster_rows(settings, incremental=True)

    def review(self) -> Review:
        """Start a clerical review.

        Returns
        -------
        A review session on this result.
        """
        return Review(self)

    def with_model(self, model: Model) -> Matches:
        """Score the same candidates with other weights.

        Parameters
        ----------
        model : A model of the same fields.

        Returns
        -------
        A new result.
        """
        if model.fields != self.model.fields:
            raise WorkbenchError("That model has other fields. Pass it to dedupe(model=...).")
        return self._recluster_rows(replace(self.settings, model=model))

    def _recluster_rows(self, settings: MatchConfig, incremental: bool = False) -> Matches:
        with progress.show_progress_bar():
            run = recluster_table(self.table, self.run, settings, incremental=incremental)
        return Matches(self.table, run, settings, self._build_recipe, self.threshold)

    @property
    def schema(self) -> pd.DataFrame:
        """One row per column: `column`, `role`, `used`, `identifying` and `reason`."""
        return build_schema_table(self.model.schema, self.table.columns)

    @property
    def model(self) -> Model:
        """The roles, weights and term frequencies, for `dedupe(model=...)`."""
        return self.run.model

    @property
    def decisions(self) -> Decisions:
        """The decisions that constrain the clusters."""
        return self.settings.decisions or Decisions()

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings on ignored input, score reliability and chained clusters."""
        chain_notes = format_chain_notes(self.chains) if can_chain(self.settings.clusterer) else []
        chains = [Diagnostic("chained_clusters", note, "warning") for note in chain_notes]
        reliability = self._assess_reliability() if self.run.scorer.is_probabilistic else []
        return [*reliability, *self.run.constraints.diagnostics, *self.run.diagnostics, *chains]

    @cached_property
    def chains(self) -> pd.DataFrame:
        """Clusters whose `worst` pair, `left` and `right`, scores below the threshold."""
        return find_chains(self.table, self.run, self.threshold)

    def explain(self, a: Hashable, b: Hashable) -> Explanation:
        """Explain why two rows are or are not in one cluster.

        Parameters
        ----------
        a, b : Row labels.

        Returns
        -------
        The verdict and each field's evidence.
        """
        rows = find_row_indices(self.table.index, [a, b], "explain").tolist()
        matched, verdict = explain_cluster_membership(self.run, rows[0], rows[1], self.threshold)
        relation, fields, terms = build_pair_evidence(self.table, self.run, *rows)
        return Explanation(
            matched, score_row_pair(self.run, *rows), verdict, relation, fields, terms
        )

    def evaluate(self, truth: Any) -> Summary:
        """Measure pairwise accuracy.

        Parameters
        ----------
        truth : Each row's true entity, as a Series, a list or a column name. Rows whose entity is
            missing, empty or -1 are ignored.

        Returns
        -------
        Precision, recall and F1, with their pair counts.
        """
        entities = parse_ground_truth((self.table, truth))
        accuracy = DendrogramEvaluator(self.run.dendrogram, entities).compute_metrics(
            self.threshold
        )
        return summarize_metrics(accuracy, count_true_candidate_pairs(self.run, entities))

    @property
    def recipe(self) -> Recipe:
        """The input, settings, decisions and model that reproduce this result."""
        return self._build_recipe(self)

    def export(
        self,
        path: str | PathLike[str],
        *,
        rules: Any = None,
        pins: Any = None,
        households: bool | Mapping[str, Any] = False,
        exact: bool = False,
    ) -> WriteReport:
        """Write the labelled rows, the golden records and a summary.

        Parameters
        ----------
        path : The output file. Its extension selects the format.
        rules : Survivorship rules by column. By default they follow from the roles.
        pins : Fixed golden values, as a mapping from `(row label, column)` to value.
        households : True, or the arguments of `households` as a mapping, to write them too.
        exact : Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

        Returns
        -------
        A report of the written files and any warnings.
        """
        options = parse_household_options(households)
        return export_matches(self, path, rules=rules, pins=pins, households=options, exact=exact)

    def _render_preview(self) -> str:
        members = [self._get_member_rows(cluster)[:6] for cluster in self.clusters.cluster_id[:5]]
        if not members:
            return ""
        table = self.labelled.iloc[np.concatenate(members)].to_html(max_cols=12, na_rep="")
        return f"<p>The riskiest clusters:</p>{table}"


def compute_matches(
    table: pd.DataFrame,
    settings: MatchConfig,
    threshold: float | None,
    build_recipe: RecipeBuilder,
    input_diagnostics: Sequence[Diagnostic] = (),
) -> Matches:
    """Run the deduplication pipeline on `table`, and return the clusters at `threshold`."""
    with progress.show_progress_bar():
        run = match_table(table, settings)
    run = replace(run, diagnostics=(*input_diagnostics, *run.diagnostics))
    return Matches(table, run, settings, build_recipe, threshold)
