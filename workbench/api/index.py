"""Building and loading of neighbourhood indexes."""

import os
import warnings
from collections.abc import Hashable
from typing import Any

from workbench.api.dispatch import import_backend, is_distributed
from workbench.api.results.index import NeighborhoodIndex
from workbench.blocking.directive import DirectivesLike
from workbench.blocking.index import storage
from workbench.blocking.index.entities import EntityIndex, factorize_ids
from workbench.blocking.index.links import MIN_GROUPS_REMEDY, DeletionNeighborhoods
from workbench.blocking.index.records import build_index_records
from workbench.blocking.index.settings import IndexConfig, get_memory_budget
from workbench.io.headers import make_unique_name
from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_table
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchWarning
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column


def build_index(
    table: Any,
    directive: DirectivesLike,
    *,
    id: Hashable,
    max_edit_distance: int = 1,
    fold: bool = True,
    min_groups: int = 1,
    max_memory: float | None = None,
    client: Any = None,
) -> NeighborhoodIndex:
    """Index `table` by one or more directives.

    Two rows link if they agree after each omits up to `max_edit_distance` optional groups. A build
    that exceeds `max_memory` is refused; `estimate_index` predicts this.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    directive : A neighbourhood directive such as `first%1;last;street;&zip`, or a list of them.
    id : The ID column. Rows with the same ID are one entity. None uses the index labels.
    max_edit_distance : The number of optional directive groups that each row may omit.
    fold : Whether to ignore case and extra whitespace.
    min_groups : The minimum number of optional groups that a key retains.
    max_memory : The memory limit in bytes. The default is most of the free memory.
    client : A Dask client. With a client or a Dask DataFrame, the result stays on the cluster.

    Returns
    -------
    The index.
    """
    if is_distributed(client, table):
        options = max_edit_distance, fold, min_groups
        return import_backend("index").build_index(table, client, directive, id, *options)
    table = as_table(table)
    config = IndexConfig.from_arguments(
        table.columns, directive, max_edit_distance, fold, min_groups
    )
    name: Hashable
    if id is None:
        name, column = make_unique_name("id", table.columns), table.index
    else:
        name = find_column(id, table.columns, "id")
        column = table[name]
    if str(name) in config.column_names:
        message = f"The directive names the ID column {name!r}, so IDs are compared like any field."
        warnings.warn(message, WorkbenchWarning, stacklevel=2)
    row_to_entity, ids = factorize_ids(column, name)
    with show_progress_bar():
        records = build_index_records(table, config)
        neighborhoods = DeletionNeighborhoods.from_records(
            records, config, get_memory_budget(max_memory)
        )
    index = NeighborhoodIndex(
        EntityIndex(neighborhoods, ids, row_to_entity), table.copy(deep=False), name
    )
    if index._large_bucket_notes:
        advice = "Such keys chain unrelated records together. Require a field with &."
        diagnostic = Diagnostic(
            "large_bucket",
            " ".join([*index._large_bucket_notes, advice]),
            "warning",
            remedy=MIN_GROUPS_REMEDY,
        )
        warnings.warn(WorkbenchWarning(diagnostic), stacklevel=2)
    return index


@propagate_inputs
def load_index(path: str | os.PathLike) -> NeighborhoodIndex:
    """Open a saved index, memory-mapped. A corrupt or newer file raises `WorkbenchError`.

    Parameters
    ----------
    path : A file written by `NeighborhoodIndex.save`.

    Returns
    -------
    The index.
    """
    return NeighborhoodIndex(*storage.read_index_file(path))
