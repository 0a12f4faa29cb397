"""`build_index` on a Dask cluster."""

from collections.abc import Hashable
from typing import Any

from workbench.api.results.distributed.index import DistributedIndex
from workbench.blocking.directive import DirectivesLike
from workbench.blocking.index.settings import IndexConfig
from workbench.distributed.backend import (
    DaskBackend,
    map_partitions,
)
from workbench.distributed.index import IndexPartition, assign_cluster_ids, partition_by_id
from workbench.distributed.partitioned_table import (
    open_partitioned_table,
)
from workbench.io.headers import make_unique_name
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column


def build_index(
    table: Any, client: Any, directive: DirectivesLike, id: Hashable, *options: Any
) -> DistributedIndex:
    """Run `workbench.build_index` on Dask. `options` go to `IndexConfig.from_arguments`."""
    with show_progress_bar():
        partitioned = open_partitioned_table(table, DaskBackend(client))
        settings = IndexConfig.from_arguments(partitioned.meta.columns, directive, *options)
        name = None if id is None else find_column(id, partitioned.meta.columns, "id")
        partitions = partition_by_id(partitioned, name)
        id_count = sum(
            partitioned.backend.collect_partitions(
                "Sorting IDs", map_partitions(_count_ids, partitions)
            )
        )
        if name is None and id_count < len(partitioned):
            raise WorkbenchError(
                "The row labels repeat, as when each partition counts from 0.",
                code="duplicate_row_labels",
                remedy=Remedy("Name an ID column", "id"),
            )
        cluster_ids = assign_cluster_ids(partitioned, partitions, settings)
    id_column = make_unique_name("id", partitioned.meta.columns) if name is None else name
    return DistributedIndex(id_column, id_count, settings, partitioned, partitions, cluster_ids)


def _count_ids(partition: IndexPartition) -> int:
    return len(partition.ids)
