"""The result of `masterize`."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.api.results.base import (
    Result,
    to_diagnostics,
)
from workbench.comparison.points_rule import PerFieldValues
from workbench.io.lineage import track_inputs
from workbench.io.write import WriteReport, write_tables
from workbench.pipeline.masterize.assignment import MasterizePipeline
from workbench.pipeline.masterize.inputs import MasterizeInput
from workbench.pipeline.masterize.outputs import MasterizeTableBuilder
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.progress import show_progress_bar


@track_inputs(lambda self: [source.table for source in self._tables.sources])
class Masterized(Result):
    """Master records and each record's path to its master. Tables are built on first use."""

    _repr_label = "Masterized"

    def __init__(
        self,
        sources: Sequence[MasterizeInput],
        id_ranks: np.ndarray,
        pipeline: MasterizePipeline,
        notes: Sequence[Diagnostic | str],
    ) -> None:
        self._tables = MasterizeTableBuilder(sources, id_ranks, pipeline, pipeline.run())
        self._pipeline, self._notes = pipeline, notes

    @cached_property
    def masters(self) -> pd.DataFrame:
        """The master rows by ID, with no values merged from other members."""
        return self._tables.build_masters()

    @cached_property
    def crosswalk(self) -> pd.DataFrame:
        """For each record, by ID: its master, its direct link and the points on that link."""
        return self._tables.build_crosswalk()

    @cached_property
    def report(self) -> pd.DataFrame:
        """The crosswalk, with the source's and the master's value beside each field's points."""
        return self._tables.build_report()

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """All pairs that reach `min_total`, marked kept, outscored or cut."""
        return self._tables.build_candidates()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Records, masters and compression in percent: for each partition, then "overall"."""
        return self._tables.build_summary()

    @cached_property
    def labels(self) -> pd.Series:
        """Each record's `master_id`, on the table's index."""
        return self._tables.build_labels()

    @property
    def thresholds(self) -> dict[Hashable, float]:
        """The similarity at which each field earns its points."""
        return dict(self._pipeline.rule.thresholds)

    @property
    def points(self) -> dict[Hashable, float]:
        """The points of each field."""
        return dict(self._pipeline.rule.points)

    @property
    def min_total(self) -> float:
        """The minimum total points of a candidate pair."""
        return self._pipeline.rule.min_total

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the result. `notes` has the same as strings."""
        diagnostics, sources = to_diagnostics(self._notes), self._tables.sources
        if count := self._tables.count_name_mismatches():
            message = (
                f"The names earned nothing on {count:,} of the links, which may join tenants of "
                "one address: see names_differ in the report."
            )
            diagnostics.append(Diagnostic("names_differ", message, "warning"))
        if len(sources) > 1 and sources[0].ids.isin(sources[1].ids).any():
            message = "Some IDs occur in both tables, so read master_id together with master_in."
            diagnostics.append(Diagnostic("overlapping_ids", message))
        return diagnostics

    def at(
        self,
        thresholds: PerFieldValues = None,
        points: PerFieldValues = None,
        min_total: float | None = None,
    ) -> Masterized:
        """Return the result under other settings, identical to a fresh run with them.

        Within the cached range no text is compared. Beyond it (see `recomputes`) candidates are
        searched again, and the new result caches the wider range.

        Parameters
        ----------
        thresholds : Similarity thresholds by field, or one number for all fields.
        points : Points by field, or one number for all fields.
        min_total : The minimum total points of a candidate pair.

        Returns
        -------
        A new result. Omitted settings keep their values.
        """
        rule = self._pipeline.rule.with_overrides(thresholds, points, min_total)
        with show_progress_bar():
            pipeline = replace(
                self._pipeline,
                rule=rule,
                candidates=self._pipeline.candidates.prepare_for_rules(rule),
            )
            return Masterized(self._tables.sources, self._tables.id_ranks, pipeline, self._notes)

    def recomputes(
        self,
        thresholds: PerFieldValues = None,
        points: PerFieldValues = None,
        min_total: float | None = None,
    ) -> bool:
        """Test whether `at` would compare text again for these settings.

        Parameters
        ----------
        thresholds : Similarity thresholds by field, or one number for all fields.
        points : Points by field, or one number for all fields.
        min_total : The minimum total points of a candidate pair.

        Returns
        -------
        True if the cached candidates do not cover the settings.
        """
        rule = self._pipeline.rule.with_overrides(thresholds, points, min_total)
        return not self._pipeline.candidates.covers_rule(rule)

    def export(
        self, path: str | os.PathLike[str], *, candidates: bool = True, exact: bool = False
    ) -> WriteReport:
        """Write the outputs as sheets of one workbook, or as CSV or Parquet files.

        Parameters
        ----------
        path : The output file. Its extension selects the format.
        candidates : Whether to include the table of candidate pairs.
        exact : Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

        Returns
        -------
        A report of the written files and any warnings.
        """
        names = ["masters", "crosswalk", "report", *["candidates"] * candidates, "summary"]
        tables = {name: getattr(self, name) for name in names}
        return write_tables(tables, path, exact=exact)

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        records, masters, compression = self.summary.iloc[-1]
        return f"{masters:,.0f} masters from {records:,.0f} records, {compression:.1f}% compression"

    def _render_preview(self) -> str:
        return self.masters.to_html(max_rows=10, max_cols=20, na_rep="")
