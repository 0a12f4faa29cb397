"""The result of `dedupe` on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from workbench.api.results.base import (
    ClusterResult,
    to_diagnostics,
)
from workbench.api.results.golden import GoldenRecords, get_table_with_warnings
from workbench.api.results.matches import Matches, RecipeBuilder, compute_matches
from workbench.distributed import dendrograms
from workbench.distributed.backend import (
    Messages,
    Partitions,
    group_by_partition,
    map_partitions,
)
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    to_dask_dataframe,
    write_partitions,
)
from workbench.io.headers import make_unique_name
from workbench.io.write import WriteReport
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.results import ScoringResult
from workbench.schema.roles import ColumnRoles
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.standardize.amounts import parse_amounts
from workbench.standardize.encoding import dictionary_encode
from workbench.survivorship.rules import GoldenRule, parse_golden_rules
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import coerce_integer

if TYPE_CHECKING:
    from workbench.api.project.recipe import Recipe

AMOUNT_SAMPLE_ROWS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class DistributedMatches(ClusterResult):
    """The result of `dedupe` on Dask. Dendrograms stay on the workers; tables are lazy.

    `oversized` lists the record count of each connected component that was split to fit a worker.
    """

    _repr_label = "Matches on a cluster"

    threshold: float
    settings: MatchConfig
    _notes: Sequence[Diagnostic | str]
    oversized: list[int]
    _table: PartitionedTable
    _dendrograms: Partitions
    _sample_scoring: ScoringResult
    _build_recipe: Callable[[DistributedMatches], Recipe]
    _build_sample_recipe: RecipeBuilder

    def at(self, threshold: float) -> DistributedMatches:
        """Cut the dendrograms at another threshold, without comparing rows again.

        Parameters
        ----------
        threshold : The minimum score of a match.

        Returns
        -------
        A new result.
        """
        return replace(self, threshold=resolve_threshold(threshold, self._sample_scoring.scorer))

    @property
    def model(self) -> Model:
        """The roles, weights and term frequencies, for `dedupe(model=...)`."""
        return self._sample_scoring.model

    def _map_labelled_partitions(self, function: Any) -> tuple[Partitions, pd.DataFrame]:
        messages = dendrograms.shuffle_labels(self._table, self._dendrograms, self.threshold)
        return map_partitions(function, self._table.frames, messages), function(
            self._table.meta, []
        )

    @property
    def crosswalk(self) -> dd.DataFrame:
        """The `cluster_id` and the cluster size of each row."""
        return to_dask_dataframe(
            *self._map_labelled_partitions(dendrograms.build_partition_crosswalk)
        )

    @property
    def labels(self) -> dd.Series:
        """Each row's `cluster_id`: the number, from 1, of its cluster's first row in the table."""
        return self.crosswalk["cluster_id"]

    @property
    def labelled(self) -> dd.DataFrame:
        """The rows, with `cluster_id` as the first column."""
        return to_dask_dataframe(*self._map_labelled_partitions(_label_partition))

    def golden(self, rules: Any = None) -> dd.DataFrame:
        """Build one golden record per cluster.

        Parameters
        ----------
        rules : Survivorship rules by column. By default they follow from the roles.

        Returns
        -------
        A lazy Dask DataFrame.
        """
        return to_dask_dataframe(*self._build_golden_partitions(rules))

    def _build_golden_partitions(self, rules: Any) -> tuple[Partitions, pd.DataFrame]:
        partitioned, count = self._table, len(self._dendrograms)
        labels = dendrograms.shuffle_labels(partitioned, self._dendrograms, self.threshold)
        messages = partitioned.backend.shuffle_messages(
            count, _route_to_cluster_partitions, partitioned.frames, labels, count
        )
        arguments = partitioned.meta, self.roles, self._resolve_decimals(rules)
        return map_partitions(
            _build_golden_partition, messages, *arguments
        ), _build_golden_partition([], *arguments)

    def _resolve_decimals(self, rules: Any) -> list[GoldenRule]:
        """Return `rules` with decimal separators from a sample, so that all partitions agree."""
        parsed = parse_golden_rules(rules, list(self._table.meta.columns))
        for index, rule in enumerate(parsed):
            if rule.name in ("sum", "mean") and rule.decimal is None:
                values = dictionary_encode(self._amount_sample[rule.input_column]).values
                parsed[index] = rule._replace(decimal=parse_amounts(values).decimal)
        return parsed

    @cached_property
    def _amount_sample(self) -> pd.DataFrame:
        return dendrograms.sample_whole_clusters(self._table, self._dendrograms, AMOUNT_SAMPLE_ROWS)

    def export(self, folder: str | PathLike[str]) -> WriteReport:
        """Write `labelled` as Parquet files, in table order.

        Parameters
        ----------
        folder : The output directory, which must be new.

        Returns
        -------
        A report of the written files and any warnings.
        """
        return self._write_partitions(self._map_labelled_partitions(_label_partition)[0], folder)

    def export_golden(self, folder: str | PathLike[str], rules: Any = None) -> WriteReport:
        """Write `golden` as Parquet files.

        Parameters
        ----------
        folder : The output directory, which must be new.
        rules : Survivorship rules by column. By default they follow from the roles.

        Returns
        -------
        A report of the written files and any warnings.
        """
        return self._write_partitions(self._build_golden_partitions(rules)[0], folder)

    def _write_partitions(self, frames: Partitions, directory: str | PathLike[str]) -> WriteReport:
        with show_progress_bar():
            return write_partitions(self._table.backend, frames, directory, self._table.source_path)

    def sample(self, rows: int = 20_000) -> Matches:
        """Fetch whole clusters and match them in memory under the full table's model.

        Parameters
        ----------
        rows : The approximate number of rows.

        Returns
        -------
        A result to tune in the widgets. Its recipe applies to the full table.
        """
        settings = replace(self.settings, model=self.model)
        with show_progress_bar():
            table = dendrograms.sample_whole_clusters(
                self._table, self._dendrograms, coerce_integer(rows, "rows", 1)
            )
            table = table if table.index.is_unique else table.reset_index(drop=True)
            if decisions := settings.decisions:
                labels = set(table.index)
                answers = [answer for answer in decisions.answers if answer.pair <= labels]
                held = [pair for pair in decisions.held if set(pair) <= labels]
                decisions = replace(decisions, answers=tuple(answers), held=tuple(held))
            settings = replace(settings, decisions=decisions)
            return compute_matches(table, settings, self.threshold, self._build_sample_recipe)

    @property
    def recipe(self) -> Recipe:
        """The input, settings and model that reproduce this result."""
        return self._build_recipe(self)

    @cached_property
    def sizes(self) -> pd.Series:
        """The number of clusters of each size, indexed by size."""
        counts = dendrograms.count_cluster_sizes(
            self._table.backend, self._dendrograms, self.threshold
        )
        return counts.rename("clusters").rename_axis("size")

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the result. `notes` has the same as strings."""
        is_probabilistic = self._sample_scoring.scorer.is_probabilistic
        return (self._assess_reliability() if is_probabilistic else []) + to_diagnostics(
            self._notes
        )

    def _render_preview(self) -> str:
        return self.sizes.to_frame().to_html(max_rows=10)


def _label_partition(frame: pd.DataFrame, messages: list) -> pd.DataFrame:
    rows = frame.rename(
        columns={"cluster_id": make_unique_name("earlier_cluster_id", frame.columns)}
    )
    rows.insert(
        0,
        "cluster_id",
        dendrograms.build_partition_crosswalk(frame, messages)["cluster_id"].to_numpy(),
    )
    return rows


def _route_to_cluster_partitions(frame: pd.DataFrame, messages: list, count: int) -> Messages:
    ids = dendrograms.build_partition_crosswalk(frame, messages)["cluster_id"].to_numpy()
    for destination, indices in group_by_partition(ids % count, count):
        yield destination, (frame.take(indices), ids[indices])


def _build_golden_partition(
    messages: list, meta: pd.DataFrame, roles: ColumnRoles, rules: Any
) -> pd.DataFrame:
    table = pd.concat([rows for rows, _ in messages] or [meta])
    ids = np.concatenate([np.empty(0, np.int64), *(ids for _, ids in messages)])
    return get_table_with_warnings(GoldenRecords(table, ids, roles, rules))
