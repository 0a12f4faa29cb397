"""Golden records with the provenance and the alternative values of each cell."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.headers import make_unique_name
from workbench.io.lineage import track_inputs
from workbench.standardize.text_conversion import to_text_array
from workbench.survivorship.resolver import Pin, build_golden_records
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError, issue_warnings
from workbench.utils.labels import find_row_indices, get_row_labels
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column

Pins = Mapping[tuple[Hashable, Hashable], Any]  # (row label, column) -> value


@track_inputs(lambda self: [self._source])
class GoldenRecords:
    """One record for each cluster of `table`. `key` names the column that holds `labels`."""

    def __init__(
        self,
        table: pd.DataFrame,
        labels: np.ndarray,
        roles: Mapping[Hashable, str],
        rules: Any = None,
        pins: Pins | None = None,
        *,
        key: str = "cluster_id",
    ) -> None:
        self._source, self._labels = table, np.asarray(labels)
        with show_progress_bar():
            self._golden = build_golden_records(
                table, labels, roles, rules, _resolve_pins(pins, table.index)
            )
        self.key = make_unique_name(key, self._golden.masters.columns)

    @property
    def table(self) -> pd.DataFrame:
        """The golden records: the cluster id, all input columns, and the columns that rules add."""
        return self._golden.masters.rename_axis(self.key).reset_index()

    @property
    def rules(self) -> dict[Hashable, str]:
        """A description of each column's survivorship rule."""
        return {name: self._golden.rule_descriptions[name] for name in self._golden.masters}

    @property
    def _has_totals(self) -> bool:
        return bool(self._golden.totals)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the totals: cells that are not numbers, and mixed currencies."""
        return [item for totals in self._golden.totals.values() for item in totals.diagnostics]

    @property
    def notes(self) -> list[str]:
        """The `diagnostics` as strings."""
        return list(map(str, self.diagnostics))

    @property
    def skipped(self) -> pd.DataFrame:
        """The cells that a sum or mean leaves out: cluster id, `column`, `value` and `reason`.

        The index holds the labels of their rows.
        """
        parts = [
            pd.DataFrame(
                {
                    self.key: self._labels[rows],
                    "column": [name] * len(rows),
                    "value": pd.array(to_text_array(self._source[name].iloc[rows]), "str"),
                    "reason": reason,
                },
                self._source.index[rows],
            )
            for name, totals in self._golden.totals.items()
            for reason, rows in totals.skipped_rows.items()
            if len(rows)
        ]
        names = [self.key, "column", "value", "reason"]
        return pd.concat(parts) if parts else pd.DataFrame(None, self._source.index[:0], names)

    def origins(self, cluster: Any = None) -> pd.DataFrame:
        """Report the source of each golden value.

        Parameters
        ----------
        cluster : A cluster ID. By default, all clusters.

        Returns
        -------
        One row per golden cell: `column`, `value`, `rule` and `row`, the label of the source row if
        any.
        """
        masters, names = self._golden.masters, list(self._golden.masters)
        cluster_indices = (
            np.arange(len(masters))
            if cluster is None
            else np.array([self._get_cluster_index(cluster)])
        )
        parts = [self._build_column_origins(name, cluster_indices) for name in names]
        if not parts:
            return pd.DataFrame(columns=[self.key, "column", "value", "row", "rule"])
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def _build_column_origins(self, name: Hashable, cluster_indices: np.ndarray) -> pd.DataFrame:
        masters, rows = self._golden.masters, self._golden.source_rows[name][cluster_indices]
        labels = np.full(len(cluster_indices), None, object)
        labels[rows >= 0] = get_row_labels(self._source.index, rows[rows >= 0]).to_numpy(object)
        pinned = np.isin(cluster_indices, self._golden.pinned_indices.get(name, []))
        return pd.DataFrame(
            {
                self.key: masters.index[cluster_indices],
                "column": [name] * len(cluster_indices),
                "value": pd.Series(to_text_array(masters[name].iloc[cluster_indices]), dtype="str"),
                "row": pd.Series(labels, dtype=object),
                "rule": np.where(pinned, "pinned", self._golden.rule_descriptions[name]),
            }
        )

    def alternates(self, cluster: Any, column: Hashable | None = None) -> pd.DataFrame:
        """List the distinct values in a cluster's rows.

        Parameters
        ----------
        cluster : A cluster ID.
        column : A column name. By default, all columns.

        Returns
        -------
        `column`, `value`, the `rows` that hold it, and whether it was `golden_value`.
        """
        cluster_index = self._get_cluster_index(cluster)
        rows = np.flatnonzero(self._labels == cluster)
        members, labels = self._source.iloc[rows], get_row_labels(self._source.index, rows)
        alternates = []
        names = list(self._golden.masters)
        names = names if column is None else [find_column(column, names)]
        for name in (name for name in names if name in members):
            (golden_value,) = to_text_array(
                self._golden.masters[name].iloc[[cluster_index]]
            ).tolist()
            rows_by_value: dict[str, list[Hashable]] = {}
            for label, value in zip(labels, to_text_array(members[name]).tolist(), strict=True):
                if value and value.strip():
                    rows_by_value.setdefault(value, []).append(label)
            ranked = sorted(
                rows_by_value, key=lambda v: (v != golden_value, -len(rows_by_value[v]), v)
            )
            alternates += [
                (name, value, rows_by_value[value], value == golden_value) for value in ranked
            ]
        return pd.DataFrame(alternates, columns=["column", "value", "rows", "chosen"])

    def _get_cluster_index(self, cluster: Any) -> int:
        if cluster not in self._golden.masters.index:
            raise WorkbenchError(f"There is no {self.key} {cluster!r}.")
        return int(self._golden.masters.index.get_loc(cluster))

    def __repr__(self) -> str:
        headline = f"<GoldenRecords: {len(self._golden.masters):,} from {len(self._source):,} rows>"
        return "\n".join([headline, *self.notes])

    def _repr_html_(self) -> str:
        return self.table.to_html(max_rows=10, index=False, na_rep="")


def get_table_with_warnings(golden: GoldenRecords) -> pd.DataFrame:
    """Return `golden.table`, and issue its warnings, which a DataFrame cannot show."""
    issue_warnings(item for item in golden.diagnostics if item.severity == "warning")
    return golden.table


def _resolve_pins(pins: Pins | None, index: pd.Index) -> list[Pin]:
    pins = {} if pins is None else pins
    if not isinstance(pins, Mapping) or any(not isinstance(k, tuple) or len(k) != 2 for k in pins):
        raise WorkbenchError("pins should map (row, column) to a value: {(3, 'city'): 'Ely'}.")
    rows = find_row_indices(index, [row for row, _ in pins], "pins").tolist()
    return [Pin(row, cell[1], value) for row, (cell, value) in zip(rows, pins.items(), strict=True)]
