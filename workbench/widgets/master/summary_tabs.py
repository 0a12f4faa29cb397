"""The tabs of `GoldenRecords` that aggregate its rows: totals, households and overlap."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import ipywidgets as w

from workbench.api.project.project import Project
from workbench.api.results.households import Households
from workbench.api.results.matches import Matches
from workbench.households.columns import HouseholdOptions, select_household_columns
from workbench.widgets.components import record_preview
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.widgets.master.golden_state import GoldenRecordsState
from workbench.widgets.master.households_view import HouseholdsView
from workbench.widgets.master.overlap_view import OverlapView
from workbench.widgets.master.totals_view import TotalsView
from workbench.workspace.script import Script

NAME_COLUMN_COUNT = 2


class SummaryTabs:
    """Applies the choices of the three views to `project`, or else to the displayed `Matches`.

    `on_reload(matches)` is called with other clusters, or with None after the project has changed.
    """

    def __init__(
        self,
        panel: Panel,
        project: Project | None,
        on_rules: Callable[[Any], object],
        on_reload: Callable[[Matches | None], object],
    ) -> None:
        self._panel, self._project, self._on_reload = panel, project, on_reload
        self._state: GoldenRecordsState = UNSET
        self._options: HouseholdOptions | None = None
        self.totals = TotalsView(panel, on_rules)
        self.households = HouseholdsView(panel, self._set_household_options)
        self.overlap = OverlapView(panel, self._declare_duplicate_free)
        self.views: dict[str, w.Widget] = {
            "Totals": self.totals,
            "Households": self.households,
            "Overlap": self.overlap,
        }

    @property
    def household_arguments(self) -> dict[str, Any] | None:
        """The arguments of `Matches.households`, or None if households are left out."""
        return asdict(self._options) if self._options else None

    def add_code(self, script: Script, rules: Any) -> None:
        """Define `households` in `script`, after `project` or `matches`, if they are formed."""
        if not (arguments := self.household_arguments):
            return
        if self._project is None:
            script.add_call("households", "matches.mastered_households", rules, **arguments)
        else:
            script.add_lines("households = project.households")

    def show(self, state: GoldenRecordsState) -> None:
        """Display the aggregates of `state`. Households are formed in the background."""
        self._state, matches, project = state, state.matches, self._project
        names = record_preview.rank_display_columns(matches.roles)[:NAME_COLUMN_COUNT]
        names = [name for name in names if name in matches.table]
        self.totals.show(matches.table, state.rules, state.golden, names)
        decisions = matches.decisions if project is None else project.decisions
        self.overlap.show(state.overlap, decisions.duplicate_free)
        self._options = self._options if project is None else project._household_options
        self.households.show(
            matches.table,
            self._options,
            partial(self._compute_households, state, self._options or HouseholdOptions()),
        )

    def _compute_households(
        self, state: GoldenRecordsState, options: HouseholdOptions
    ) -> Households:
        if self._project is not None:
            return self._project.households
        return state.matches.mastered_households(state.rules, **asdict(options))

    def _set_household_options(self, options: HouseholdOptions | None) -> None:
        try:
            if self._project is not None:
                self._project.set_households(asdict(options) if options else False)
            elif options:
                select_household_columns(
                    self._state.matches.table, self._state.matches.roles, options
                )
            self._options = options
        finally:  # A rejected choice is reset to the one in force.
            self.show(self._state)

    def _declare_duplicate_free(self, sources: list[str]) -> None:
        project, matches = self._project, self._state.matches

        def recluster_rows() -> Matches | None:
            if project is None:
                return matches._replace_decisions(
                    matches.decisions.with_rules(duplicate_free=sources)
                )
            project.set_rules(duplicate_free=sources)
            return None

        self._panel.run_job("Clustering", recluster_rows, self._on_reload, key="build")
