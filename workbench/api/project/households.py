"""The members of `wb.Project` for households and for the overlap of its sources."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from workbench.api.project.base import MutableProject
from workbench.api.project.results import Change
from workbench.api.results.households import Households, compute_households
from workbench.evaluation.overlap import SourceOverlap
from workbench.households.columns import (
    HouseholdOptions,
    parse_household_options,
    select_household_columns,
)
from workbench.io.lineage import track_inputs
from workbench.project import views
from workbench.project.household_ids import assign_household_ids
from workbench.project.state import ProjectState
from workbench.project.transaction import Transaction


@track_inputs(lambda self: ())
class ProjectHouseholds(MutableProject):
    """Forms households from the entities, and keeps their ids from one request to the next."""

    @property
    def overlap(self) -> pd.DataFrame:
        """The number of entities that each two sources share. The diagonal counts their own."""
        return SourceOverlap(self.labels).build_matrix()

    @property
    def households(self) -> Households:
        """The households of the entities, with lasting ids and the totals of the golden rules."""
        return self._get_cached_view(self._build_households, lambda state: state.version)

    @property
    def _household_options(self) -> HouseholdOptions | None:
        stored = self._config.households
        return None if stored is None else HouseholdOptions.from_dict(stored)

    def _build_households(self, state: ProjectState) -> Households:
        options = self._household_options or HouseholdOptions()
        households = compute_households(self.table, self.labels, self.roles, options)
        households = households._renumber(
            lambda *arrays: assign_household_ids(self.folder, *arrays)
        )
        return households.with_rules(views.get_golden_rules(state))

    def set_households(self, households: bool | Mapping[str, Any] = True) -> Change:
        """Set the options of `households`, and whether exports and the recipe include them.

        Parameters
        ----------
        households : bool or mapping
            True, the arguments of `Matches.households`, or False to leave households out.

        Returns
        -------
        Change
        """
        options = parse_household_options(households)

        def apply_operation(transaction: Transaction) -> str:
            if options:
                select_household_columns(self.table, self.roles, options)
            transaction.update_config(households=options.to_dict() if options else None)
            return "Set the options of households." if options else "Left households out."

        return self._apply_change("golden", apply_operation)
