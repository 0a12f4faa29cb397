"""The result of `link` on a Dask cluster."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from workbench.api.results.base import LinkResult, Summary, to_diagnostics
from workbench.api.results.links import Links
from workbench.distributed.backend import (
    Partitions,
    concatenate_messages,
    map_partitions,
    to_partitions,
)
from workbench.distributed.link_tables import (
    count_links,
    filter_links,
    route_links_to_right,
    route_rows_to_left,
)
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    to_dask_dataframe,
    write_partitions,
)
from workbench.io.write import WriteReport
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.linkage import RowLinks
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.scoring import score_table
from workbench.schema.roles import ColumnRoles
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.progress import show_progress_bar


@dataclass(frozen=True, eq=False, repr=False)
class DistributedLinks(LinkResult):
    """The result of `link` on Dask. The links stay on the workers, and tables are lazy."""

    _repr_label = "Links on a cluster"

    relation: str
    threshold: float
    columns: dict[Hashable, Hashable]
    roles: ColumnRoles
    _notes: Sequence[Diagnostic | str]
    oversized: list[int]
    _left: PartitionedTable
    _right: PartitionedTable
    _links: Partitions
    _sample_scoring: ScoringResult
    _scorer: Any

    def at(self, threshold: float) -> DistributedLinks:
        """Apply another threshold, without comparing rows again.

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
        return self._sample_scoring.model

    @cached_property
    def _empty_scoring(self) -> ScoringResult:
        """A scoring result without rows or term frequencies, used only to convert scores."""
        table = pd.DataFrame(columns=list(self.model.roles), dtype="str")
        return score_table(
            table, MatchConfig(model=replace(self.model, frequencies=None), scorer=self._scorer)
        )

    @cached_property
    def _accepted(self) -> Partitions:
        return map_partitions(filter_links, self._links, self._empty_scoring, self.threshold)

    def _build_view_partitions(self, view: str) -> tuple[Partitions, pd.DataFrame]:
        """Return the `Links` attribute `view` for each left partition, and its empty schema."""
        left, right, include_rows = self._left, self._right, view == "joined"
        link_messages = left.backend.shuffle_messages(
            len(right.frames), route_links_to_right, self._accepted, right.offsets + len(left)
        )
        partition_index = to_partitions(range(len(right.frames)))
        row_messages = left.backend.shuffle_messages(
            len(left.frames),
            route_rows_to_left,
            link_messages,
            right.frames,
            partition_index,
            left.offsets,
            include_rows,
        )
        arguments = right.meta, self._empty_scoring, view
        return map_partitions(
            _build_partition_view, left.frames, row_messages, *arguments
        ), _build_partition_view(left.meta, [], *arguments)

    @property
    def pairs(self) -> dd.DataFrame:
        """The accepted links (`left`, `right`, `score`), in the order of the left table."""
        return to_dask_dataframe(*self._build_view_partitions("pairs"))

    @property
    def joined(self) -> dd.DataFrame:
        """Every left row beside its linked right row, and the right rows that have no link."""
        return to_dask_dataframe(*self._build_view_partitions("joined"))

    def export(self, folder: str | PathLike[str]) -> WriteReport:
        """Write `joined` as Parquet files.

        Parameters
        ----------
        folder : The output directory, which must be new.

        Returns
        -------
        A report of the written files and any warnings.
        """
        sources = self._left.source_path, self._right.source_path
        with show_progress_bar():
            return write_partitions(
                self._left.backend, self._build_view_partitions("joined")[0], folder, *sources
            )

    @cached_property
    def summary(self) -> Summary:
        counts = sum(
            self._left.backend.collect_partitions(
                "Counting links", map_partitions(count_links, self._accepted)
            )
        )
        links, left, right = np.asarray(counts).tolist()
        return Summary(
            left_rows=len(self._left),
            right_rows=len(self._right),
            links=links,
            left_unlinked=len(self._left) - left,
            right_unlinked=len(self._right) - right,
            relation=self.relation,
            threshold=self.threshold,
        )

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings about the result. `notes` has the same as strings."""
        is_probabilistic = self._sample_scoring.scorer.is_probabilistic
        return (self._assess_reliability() if is_probabilistic else []) + to_diagnostics(
            self._notes
        )

    def _render_preview(self) -> str:
        return self.summary._repr_html_()


def _build_partition_view(
    frame: pd.DataFrame, messages: list, right_meta: pd.DataFrame, scoring: ScoringResult, view: str
) -> pd.DataFrame:
    messages.sort(key=lambda message: not len(message[0]))  # Rows without a link come last.
    left, raw_scores, ranks = concatenate_messages(messages, np.int64, np.float32, np.int64)
    right = pd.concat([message[-1] for message in messages] or [right_meta])
    links = RowLinks(left, len(frame) + np.arange(len(left)), raw_scores).take(np.argsort(ranks))
    allowed: Any = np.ones(len(left), bool)
    return getattr(Links(frame, right, "", 0.0, allowed[:0], scoring, links, allowed), view)
