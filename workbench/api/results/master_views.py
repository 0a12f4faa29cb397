"""The members of `Matches` that build output tables from its clusters."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.cluster_views import ClusterViews
from workbench.api.results.golden import GoldenRecords, get_table_with_warnings
from workbench.api.results.households import Households, compute_households
from workbench.api.results.provenance import get_stacked_sources
from workbench.evaluation.overlap import SourceOverlap
from workbench.households.columns import AUTO, DEFAULT_MAX_SURNAMES, HouseholdOptions
from workbench.io.headers import make_unique_name
from workbench.io.lineage import track_inputs


@track_inputs(lambda self: [self.table])
class MasterViews(ClusterViews):
    """The labelled rows and the golden records of a clustering."""

    @property
    def labelled(self) -> pd.DataFrame:
        """The rows, with `cluster_id` as the first column."""
        renamed = {"cluster_id": make_unique_name("earlier_cluster_id", self.table.columns)}
        rows = self.table.rename(columns=renamed)
        rows.insert(0, "cluster_id", self._labels.astype(np.int64))
        return rows

    @property
    def crosswalk(self) -> pd.DataFrame:
        """The `cluster_id` and the cluster size of each row."""
        sizes = np.diff(self._cluster_offsets)[self._labels - 1]
        return self.labels.to_frame().assign(cluster_size=sizes)

    @property
    def sources(self) -> pd.DataFrame:
        """Per `source`: `rows`, `entities`, `duplicates`, and entities `shared` or `exclusive`."""
        return SourceOverlap(self.labels).build_summary()

    @property
    def overlap(self) -> pd.DataFrame:
        """The number of entities that each two sources share. The diagonal counts their own."""
        return SourceOverlap(self.labels).build_matrix()

    @property
    def columns(self) -> pd.DataFrame:
        """The header from which each source fills each common column. Empty for one table."""
        headers = {
            source["source"]: {column: header for header, column in source["columns"]}
            for source in get_stacked_sources(self.table)
        }
        names = [name for name in self.table if any(name in item for item in headers.values())]
        rows = [[item.get(name) for item in headers.values()] for name in names]
        return pd.DataFrame(rows, pd.Index(names, name="column"), list(headers))

    def mastered(self, rules: Any = None, *, pins: Any = None) -> GoldenRecords:
        """Build golden records with provenance.

        Parameters
        ----------
        rules : Survivorship rules by column. By default they follow from the roles.
        pins : Fixed golden values, as a mapping from `(row label, column)` to value.

        Returns
        -------
        The records, with the origin and the alternates of each cell.
        """
        return GoldenRecords(self.table, self._labels, self.roles, rules, pins)

    def golden(self, rules: Any = None, *, pins: Any = None) -> pd.DataFrame:
        """Build one golden record per cluster.

        Parameters
        ----------
        rules : Survivorship rules by column. By default they follow from the roles.
        pins : Fixed golden values, as a mapping from `(row label, column)` to value.

        Returns
        -------
        The cluster ID and the surviving value of each column.
        """
        return get_table_with_warnings(self.mastered(rules, pins=pins))

    def households(
        self,
        *,
        address: Hashable | None = None,
        date: Hashable | None = AUTO,
        max_surnames: int = DEFAULT_MAX_SURNAMES,
    ) -> pd.Series:
        """Group the clusters into households. All rows of a cluster are in the same one.

        Parameters
        ----------
        address : The column of the street address. By default, it is inferred.
        date : The column that dates each row. A person with several addresses lives at the latest,
            or with None at the most frequent. "auto" looks for a date of update or transaction.
        max_surnames : The number of different surnames at one dwelling that still form one
            household. With more, or with 1, each surname is a household.

        Returns
        -------
        Each row's `household_id`, counted from 1.
        """
        return self._get_households(HouseholdOptions(address, date, max_surnames)).labels

    def mastered_households(
        self,
        rules: Any = None,
        *,
        address: Hashable | None = None,
        date: Hashable | None = AUTO,
        max_surnames: int = DEFAULT_MAX_SURNAMES,
    ) -> Households:
        """Build one record per household, with its members, golden address and totals.

        Parameters
        ----------
        rules : Golden rules. Those that total a column or add one apply to each household's rows.
        address, date, max_surnames : As in `households`.

        Returns
        -------
        The households.
        """
        return self._get_households(HouseholdOptions(address, date, max_surnames)).with_rules(rules)

    @cached_property
    def _households_by_options(self) -> dict[HouseholdOptions, Households]:
        return {}

    def _get_households(self, options: HouseholdOptions) -> Households:
        if options not in self._households_by_options:
            households = compute_households(
                self.table, self.labels, self.roles, options, self.run.records
            )
            self._households_by_options[options] = households
        return self._households_by_options[options]
