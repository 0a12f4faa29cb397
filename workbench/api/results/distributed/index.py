"""The result of `build_index` on a Dask cluster."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from workbench.api.results.base import (
    Result,
)
from workbench.api.results.index import NeighborhoodIndex
from workbench.blocking.index.entities import EntityIndex, factorize_ids
from workbench.blocking.index.links import (
    LARGE_BUCKET_ROWS,
    MIN_GROUPS_REMEDY,
    DeletionNeighborhoods,
)
from workbench.blocking.index.records import build_index_records
from workbench.blocking.index.settings import IndexConfig, ResourceLimitError, get_memory_budget
from workbench.distributed.backend import (
    Messages,
    Partitions,
    concatenate_messages,
    group_by_partition,
    map_partitions,
)
from workbench.distributed.index import IndexPartition
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    to_dask_dataframe,
    write_partitions,
)
from workbench.io.headers import make_unique_name
from workbench.io.write import WriteReport
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.progress import show_progress_bar

MAX_FETCHED_ROWS = 5_000_000


@dataclass(frozen=True, eq=False, repr=False)
class DistributedIndex(Result):
    """The result of `build_index` on Dask. A query fetches only the clusters it hits."""

    id_column: Hashable
    id_count: int
    _settings: IndexConfig
    _table: PartitionedTable
    _partitions: Partitions
    _cluster_ids: Partitions

    @property
    def _empty_partition(self) -> tuple[IndexPartition, np.ndarray]:
        table, no_ids = self._table.meta, np.empty(0, np.int64)
        return IndexPartition(
            table, pd.Index(table.get(self.id_column, table.index)), no_ids
        ), no_ids

    @property
    def clusters(self) -> dd.DataFrame:
        """`matching_id` and `id`: each ID once, in order. Clusters count from 1 by smallest ID."""
        return to_dask_dataframe(
            map_partitions(_build_cluster_table, self._partitions, self._cluster_ids),
            _build_cluster_table(*self._empty_partition),
        )

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """The number of `clusters` of each `size`, measured in IDs."""
        backend, count = self._table.backend, len(self._partitions)
        messages = backend.shuffle_messages(count, _route_cluster_sizes, self._cluster_ids, count)
        results = pd.concat(
            backend.collect_partitions(
                "Counting clusters", map_partitions(_count_cluster_sizes, messages)
            )
        )
        return results.groupby(level=0).sum().rename_axis("size").reset_index(name="clusters")

    @property
    def summary(self) -> dict[str, Any]:
        """Counts of rows, IDs and clusters; the largest and the mean size."""
        clusters = int(self.sizes["clusters"].sum())
        return {
            "rows": len(self._table),
            "ids": self.id_count,
            "clusters": clusters,
            "largest": int(max(self.sizes["size"], default=0)),
            "mean_size": self.id_count / max(clusters, 1),
        }

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """A warning if the size of the largest cluster suggests chaining."""
        if (largest_size := self.summary["largest"]) <= LARGE_BUCKET_ROWS:
            return []
        message = (
            f"The largest cluster has {largest_size:,} IDs. Common values may link unrelated "
            "records. If so, require a field with &."
        )
        return [Diagnostic("large_cluster", message, "warning", remedy=MIN_GROUPS_REMEDY)]

    @cached_property
    def _indexes(self) -> Partitions:
        tasks = map_partitions(
            _build_partition_index, self._partitions, self._settings, self.id_column
        )
        return self._table.backend.persist_partitions("Indexing", tasks)

    def lookup_table(self) -> dd.DataFrame:
        """List every distinct key.

        Returns
        -------
        A lazy Dask DataFrame of `id` and `hash_value`.
        """
        empty = _build_partition_index(
            self._empty_partition[0], self._settings, self.id_column
        ).lookup_table()
        return to_dask_dataframe(
            map_partitions(NeighborhoodIndex.lookup_table, self._indexes), empty
        )

    def members(self, matching_ids: Any) -> pd.DataFrame:
        """Fetch the source rows of clusters.

        Parameters
        ----------
        matching_ids : One cluster ID or several.

        Returns
        -------
        The rows, after a `matching_id` column.
        """
        backend, selected_ids = self._table.backend, np.atleast_1d(matching_ids)
        partitions = self._partitions, self._cluster_ids
        row_counts = map_partitions(_count_member_rows, *partitions, selected_ids)
        if sum(backend.collect_partitions("Fetching", row_counts)) > MAX_FETCHED_ROWS:
            raise ResourceLimitError(
                f"These clusters have more than {MAX_FETCHED_ROWS:,} rows. Use .clusters instead."
            )
        results = backend.collect_partitions(
            "Fetching",
            map_partitions(_select_member_rows, *partitions, self.id_column, selected_ids),
        )
        return pd.concat(results)

    def related(self, ids: Any) -> pd.DataFrame:
        """List the IDs in the cluster of each given ID.

        Parameters
        ----------
        ids : One ID or several.

        Returns
        -------
        Sorted `given_id` and `id` columns. An unknown ID yields no rows.
        """
        return self._fetch_local_index(
            map_partitions(_find_cluster_ids, self._indexes, self._cluster_ids, ids)
        ).related(ids)

    def search(self, queries: Any, **options: Any) -> pd.DataFrame:
        """Find the IDs that share a key with each query.

        Parameters
        ----------
        queries, options : As for `NeighborhoodIndex.search`.

        Returns
        -------
        `query_row`, `id`, `direct` and `similarity`.
        """
        distance = options.get("max_edit_distance")
        hits = map_partitions(
            _search_cluster_ids, self._indexes, self._cluster_ids, queries, distance
        )
        return self._fetch_local_index(hits).search(queries, **options)

    def _fetch_local_index(self, cluster_ids: Partitions) -> NeighborhoodIndex:
        """Build an in-memory index of the clusters in `cluster_ids`."""
        with show_progress_bar():
            rows = self.members(
                np.concatenate(self._table.backend.collect_partitions("Searching", cluster_ids))
            )
        row_to_entity, ids = factorize_ids(rows[self.id_column], self.id_column)
        return _build_partition_index(
            IndexPartition(rows, ids, row_to_entity), self._settings, self.id_column
        )

    def export(self, folder: str | PathLike[str]) -> WriteReport:
        """Write the rows with their `matching_id` as Parquet files.

        Parameters
        ----------
        folder : The output directory, which must be new.

        Returns
        -------
        A report of the written files and any warnings.
        """
        frames = map_partitions(
            _select_member_rows, self._partitions, self._cluster_ids, self.id_column, None
        )
        with show_progress_bar():
            return write_partitions(self._table.backend, frames, folder, self._table.source_path)

    @property
    def headline(self) -> str:
        """The index in one sentence."""
        rules = " or ".join(repr(str(directive)) for directive in self._settings.directives)
        return (
            f"Index on a cluster of {self.id_count:,} IDs in {len(self._table):,} rows by {rules}"
        )

    def __repr__(self) -> str:
        return self.headline

    def _render_preview(self) -> str:
        return self.sizes.to_html(index=False, max_rows=10)


def _build_cluster_table(partition: IndexPartition, cluster_ids: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"matching_id": cluster_ids, "id": partition.ids})


def _route_cluster_sizes(cluster_ids: np.ndarray, count: int) -> Messages:
    distinct_ids, sizes = np.unique(cluster_ids, return_counts=True)
    return (
        (destination, (distinct_ids[indices], sizes[indices]))
        for destination, indices in group_by_partition(distinct_ids % count, count)
    )


def _count_cluster_sizes(messages: list) -> pd.Series:
    cluster_ids, sizes = concatenate_messages(messages, np.int64, np.int64)
    return pd.Series(sizes).groupby(cluster_ids).sum().value_counts()


def _build_partition_index(
    partition: IndexPartition, settings: IndexConfig, name: Hashable
) -> NeighborhoodIndex:
    links = DeletionNeighborhoods.from_records(
        build_index_records(partition.table, settings), settings, get_memory_budget(None)
    )
    entities = EntityIndex(links, partition.ids, partition.row_to_entity.astype(np.int32))
    return NeighborhoodIndex(entities, partition.table, name)


def _find_cluster_ids(index: NeighborhoodIndex, cluster_ids: np.ndarray, ids: Any) -> np.ndarray:
    return cluster_ids[index._find_entities(ids)]


def _search_cluster_ids(
    index: NeighborhoodIndex, cluster_ids: np.ndarray, queries: Any, distance: Any
) -> np.ndarray:
    hits = index.search(queries, max_edit_distance=distance, expand=False)
    return _find_cluster_ids(index, cluster_ids, hits["id"])


def _count_member_rows(
    partition: IndexPartition, cluster_ids: np.ndarray, selected_ids: np.ndarray
) -> int:
    return int(np.isin(cluster_ids, selected_ids)[partition.row_to_entity].sum())


def _select_member_rows(
    partition: IndexPartition, cluster_ids: np.ndarray, name: Hashable, selected_ids: Any
) -> pd.DataFrame:
    rows = partition.table.copy(deep=False)
    if name not in rows:
        rows.insert(0, name, partition.ids[partition.row_to_entity])
    rows.insert(
        0, make_unique_name("matching_id", rows.columns), cluster_ids[partition.row_to_entity]
    )
    return (
        rows
        if selected_ids is None
        else rows[np.isin(cluster_ids, selected_ids)[partition.row_to_entity]]
    )
