"""`Households`: the household of each row, and one record per household."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.api.results.base import Result, Summary
from workbench.api.results.golden import GoldenRecords
from workbench.households.columns import (
    HouseholdColumns,
    HouseholdOptions,
    select_household_columns,
)
from workbench.households.grouping import HouseholdAssignment, assign_households
from workbench.io.headers import make_unique_name
from workbench.io.lineage import track_inputs
from workbench.records.table import RecordTable
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.survivorship.column_resolver import SEPARATOR
from workbench.survivorship.resolver import build_golden_records, take_with_missing
from workbench.survivorship.rules import TOTAL_RULE_NAMES, parse_golden_rules
from workbench.utils.arrays import GroupIndex, factorize_labels
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.progress import show_progress_bar

HOUSEHOLD_ID = "household_id"


@track_inputs(lambda self: [self._source])
class Households(Result):
    """The households of the clusters `clusters` of `table`. Each cluster is in exactly one."""

    _repr_label = "Households"

    def __init__(
        self,
        table: pd.DataFrame,
        clusters: pd.Series,
        columns: HouseholdColumns,
        assignment: HouseholdAssignment,
        rules: Any = None,
    ) -> None:
        self._source, self._clusters = table, clusters
        self._columns, self._assignment = columns, assignment
        self._rules = [
            rule
            for rule in parse_golden_rules(rules, list(table.columns))
            if rule.name in TOTAL_RULE_NAMES or rule.adds_column(table.columns)
        ]

    def with_rules(self, rules: Any) -> Self:
        """Return the same households with other totals.

        Parameters
        ----------
        rules : Golden rules. Those that total a column or add one apply to each household's rows.

        Returns
        -------
        A new result.
        """
        return type(self)(self._source, self._clusters, self._columns, self._assignment, rules)

    def _renumber(self, assign_ids: Callable[..., np.ndarray]) -> Self:
        """Apply `assign_ids(cluster_ids, household_ids, has_moved)`, which has items by cluster."""
        clusters, rows = self._clusters.to_numpy(), self._person_rows
        old = self._assignment
        ids = assign_ids(clusters[rows], old.households[rows], old.has_moved[rows])
        assignment = old._replace(households=ids[factorize_labels(clusters)[0]].astype(np.int64))
        return type(self)(self._source, self._clusters, self._columns, assignment, self._rules)

    @property
    def labels(self) -> pd.Series:
        """Each row's `household_id`."""
        return pd.Series(self._assignment.households, self._source.index, np.int64, HOUSEHOLD_ID)

    @cached_property
    def _person_rows(self) -> np.ndarray:
        """One row of each cluster, in order of cluster id."""
        codes, distinct_ids = factorize_labels(self._clusters.to_numpy())
        rows = np.zeros(len(distinct_ids), np.int64)
        rows[codes] = np.arange(len(codes))
        return rows

    @property
    def crosswalk(self) -> pd.DataFrame:
        """One row per cluster: its id and its `household_id`."""
        columns = (self._clusters, self.labels)
        return pd.DataFrame({c.name: c.to_numpy()[self._person_rows] for c in columns})

    @cached_property
    def _people_counts(self) -> pd.Series:
        codes, ids = factorize_labels(self._assignment.households[self._person_rows])
        return pd.Series(np.bincount(codes), ids)

    @cached_property
    def _totals(self) -> GoldenRecords:
        names = dict.fromkeys(rule.input_column for rule in self._rules)
        inputs = self._source[[name for name in names if name in self._source]]
        return GoldenRecords(inputs, self._assignment.households, {}, self._rules, key=HOUSEHOLD_ID)

    @cached_property
    def _table(self) -> pd.DataFrame:
        ids, columns = self._people_counts.index, self._columns
        is_current, households = self._assignment.is_current, self._assignment.households
        address_columns = [name for name in self._source if name in columns.address]
        with show_progress_bar():
            addresses = build_golden_records(
                self._source.loc[is_current, address_columns],
                households[is_current],
                columns.address,
            ).masters
            indices = addresses.index.get_indexer(ids)
            records = pd.DataFrame({n: take_with_missing(c, indices) for n, c in addresses.items()})
            for rule in self._rules:
                records[rule.columns[0]] = self._totals.table[rule.columns[0]]
            leading = {HOUSEHOLD_ID: ids.to_numpy(), "people": self._people_counts.to_numpy()}
            if columns.name:
                leading["members"] = self._join_member_names()
        for position, (name, values) in enumerate(leading.items()):
            records.insert(position, make_unique_name(name, records.columns), values)
        return records

    def _join_member_names(self) -> pd.api.extensions.ExtensionArray:
        roles = self._columns.name
        people = build_golden_records(self._source[list(roles)], self._clusters.to_numpy(), roles)
        parts = [to_text_array(people.masters[name]).fill_null("") for name in roles]
        names = pc.utf8_trim_whitespace(
            pc.binary_join_element_wise(*parts, pa.scalar(" ", TEXT_TYPE))
        )
        is_named = np.asarray(pc.not_equal(names, ""))
        ids = self._people_counts.index
        codes = ids.get_indexer(self._assignment.households[self._person_rows][is_named])
        groups = GroupIndex.from_labels(codes, len(ids))
        lists = pa.LargeListArray.from_arrays(
            groups.offsets, names.filter(is_named).take(groups.members)
        )
        joined = pc.binary_join(lists, pa.scalar(SEPARATOR, TEXT_TYPE))
        return pd.array(pc.if_else(pc.equal(joined, ""), None, joined), "str")

    @property
    def table(self) -> pd.DataFrame:
        """Per household: `household_id`, `people`, `members`, the golden address and the totals."""
        return self._table.copy(deep=False)

    @property
    def skipped(self) -> pd.DataFrame:
        """The cells that a sum or mean leaves out, as in `GoldenRecords.skipped`."""
        return self._totals.skipped

    def members(self, household_id: int) -> pd.DataFrame:
        """Select the rows of a household.

        Parameters
        ----------
        household_id : A household ID.

        Returns
        -------
        The rows, after their cluster id and `current_address`, which is false at another address.
        """
        rows = np.flatnonzero(self._assignment.households == household_id)
        if not len(rows):
            raise WorkbenchError(f"There is no household {household_id!r}.")
        rows = rows[np.argsort(self._clusters.to_numpy()[rows], kind="stable")]
        members = self._source.iloc[rows]
        leading = {
            str(self._clusters.name): self._clusters.to_numpy()[rows],
            "current_address": self._assignment.is_current[rows],
        }
        for position, (name, values) in enumerate(leading.items()):
            members.insert(position, make_unique_name(name, members.columns), values)
        return members

    @cached_property
    def summary(self) -> Summary:
        """Counts: `people`, `households`, `largest`, `moved`, `no_address`, `shared_addresses`."""
        assignment, counts = self._assignment, self._people_counts
        shared = assignment.shared_dwellings
        placed_count = self._clusters[assignment.is_current].nunique()
        return Summary(
            people=len(self._person_rows),
            households=len(counts),
            largest=int(counts.to_numpy().max(initial=0)),
            moved=int(assignment.has_moved[self._person_rows].sum()),
            no_address=len(self._person_rows) - placed_count,
            shared_addresses=len(pd.unique(shared[shared >= 0])),
        )

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        summary = self.summary
        return (
            f"{format_count(summary.people, 'person', 'people')} in "
            f"{format_count(summary.households, 'household')}, the largest of {summary.largest:,}."
        )

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The columns that were read, the doubtful cases, and the findings about the totals."""
        summary, columns = self.summary, self._columns
        names = [*columns.address, *list(columns.name)[-1:], *columns.phones]
        choice = "most frequent" if columns.date is None else f"latest by {columns.date}"
        messages = {
            "household_columns": f"Households were formed from {', '.join(map(str, names))}.",
            "moved": summary.moved
            and f"{format_count(summary.moved, 'person', 'people')} with several addresses, placed "
            f"at the {choice}.",
            "no_address": summary.no_address
            and f"{format_count(summary.no_address, 'person', 'people')} without an address, alone "
            "unless a surname and a phone number identify the household.",
            "shared_addresses": summary.shared_addresses
            and f"{format_count(summary.shared_addresses, 'address', 'addresses')} with several "
            "households, such as an office, a care home, or apartments without unit numbers.",
        }
        notes = [Diagnostic(code, message) for code, message in messages.items() if message]
        return notes + (self._totals.diagnostics if self._rules else [])

    def _render_preview(self) -> str:
        return self.table.to_html(max_rows=10, index=False, na_rep="")


def compute_households(
    table: pd.DataFrame,
    clusters: pd.Series,
    roles: Mapping[Hashable, str],
    options: HouseholdOptions,
    records: RecordTable | None = None,
) -> Households:
    """Group `clusters`, the cluster id of each row of `table`, into households."""
    columns = select_household_columns(table, roles, options)
    with show_progress_bar():
        assignment = assign_households(
            table, clusters.to_numpy(), columns, options.max_surnames, records
        )
    return Households(table, clusters, columns, assignment)
