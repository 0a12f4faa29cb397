"""The members of `Matches` that describe its clusters."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from workbench.api.results.base import (
    ClusterResult,
)
from workbench.evaluation.dendrogram_statistics import DendrogramStatistics
from workbench.evaluation.metrics import (
    compute_cluster_sizes,
)
from workbench.io.lineage import track_inputs
from workbench.pipeline.results import ClusteringResult
from workbench.utils.errors import WorkbenchError


@track_inputs(lambda self: [self.table])
class ClusterViews(ClusterResult):
    """The clusters of `table`, cut from the dendrogram of `run` at `threshold`."""

    table: pd.DataFrame
    run: ClusteringResult
    _dendrogram_statistics: DendrogramStatistics

    @cached_property
    def _labels(self) -> np.ndarray:
        return self.run.dendrogram.compute_labels(self.threshold)

    @cached_property
    def _cluster_offsets(self) -> np.ndarray:
        return self.run.dendrogram.compute_cluster_offsets(self.threshold)

    @property
    def labels(self) -> pd.Series:
        """Each row's `cluster_id`. Ids count from 1 and depend on content, not on row order."""
        return pd.Series(self._labels, self.table.index, np.int64, "cluster_id")

    @cached_property
    def sizes(self) -> pd.Series:
        """The number of clusters of each size, indexed by size."""
        counts = np.bincount(
            compute_cluster_sizes(
                self._dendrogram_statistics.non_singleton_heights, self.threshold
            ),
            minlength=2,
        )
        counts[1] += len(self.table) - len(self._dendrogram_statistics.non_singleton_heights)
        sizes = np.flatnonzero(counts)
        return pd.Series(counts[sizes], pd.Index(sizes, name="size"), name="clusters")

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """The non-singleton clusters by descending risk, with the score of their weakest merge.

        `risk` is the probability that at least one merge is wrong. `row` is a representative
        member.
        """
        clusters = self._dendrogram_statistics.summarize_clusters(self._cluster_offsets)
        return clusters.assign(row=self.table.index[clusters.row].to_flat_index())

    def members(self, cluster_id: int) -> pd.DataFrame:
        """Select the rows of a cluster.

        Parameters
        ----------
        cluster_id : A cluster ID, counted from 1.

        Returns
        -------
        The rows.
        """
        return self.table.iloc[self._get_member_rows(cluster_id)]

    def _get_member_rows(self, cluster_id: int) -> np.ndarray:
        if not 1 <= cluster_id < len(self._cluster_offsets):
            raise WorkbenchError(
                f"There is no cluster {cluster_id}; ids run to {len(self._cluster_offsets) - 1}."
            )
        return self.run.dendrogram.order[
            self._cluster_offsets[cluster_id - 1] : self._cluster_offsets[cluster_id]
        ]
