"""`dedupe`: deduplication of one table, or of several sources together."""

from collections.abc import Collection, Hashable, Mapping
from typing import TYPE_CHECKING, Any

from workbench.api.dispatch import import_backend, is_distributed
from workbench.api.results.matches import Matches, compute_matches
from workbench.api.sources import (
    declare_duplicate_free,
    is_source_collection,
    read_sources,
    stack_sources,
)
from workbench.clustering.decisions import Decisions
from workbench.io.tables import as_table
from workbench.pipeline.config import MatchConfig
from workbench.schema.roles import FieldsLike
from workbench.scoring.model import Model
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar

if TYPE_CHECKING:
    from workbench.api.project.recipe import Recipe


def dedupe(
    table: Any,
    *,
    fields: FieldsLike = None,
    directive: Any = None,
    threshold: float | None = None,
    model: Model | None = None,
    max_edit_distance: int = 1,
    scorer: Any = None,
    clusterer: Any = None,
    decisions: Decisions | None = None,
    ignore: Collection[str] = (),
    exclude: Collection[Hashable] = (),
    columns: Mapping[Any, Mapping[Hashable, Hashable | None]] | None = None,
    duplicate_free: Any = (),
    comparisons: Mapping[Any, Any] | None = None,
    client: Any = None,
) -> Matches:
    """Cluster the rows of `table` that refer to the same entity.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path; or several sources with their own headers,
        as a list or as a mapping from source name to table.
    fields : The columns to compare, or a mapping from column to role. By default they are inferred.
    directive : A neighbourhood directive that generates the candidate pairs.
    threshold : The match probability at which rows are merged; 0.5 by default.
    model : An earlier result's `.model`, used without retraining.
    max_edit_distance : The number of optional directive groups that each row may omit.
    scorer : A scorer to use in place of the trained Fellegi-Sunter scorer.
    clusterer : A clusterer to use in place of the default agglomerative one.
    decisions : Must-link and cannot-link pairs and rules, which hold at every threshold.
    ignore : Values to treat as missing, besides the standard placeholders.
    exclude : Columns that are not compared. They stay in the results.
    columns : Per source, the common column of some headers, or None to omit one. The others are
        paired automatically.
    duplicate_free : The sources, by name or position, of which no two rows are the same entity.
    comparisons : A mapping from column to a tolerance ("5", "2%", "3 days", "200 m"), a rapidfuzz
        measure, or a function of two strings. The weights are still learned.
    client : A Dask client. With a client or a Dask DataFrame, the result stays on the cluster.

    Returns
    -------
    The clusters.
    """
    config = MatchConfig(
        fields,
        directive,
        max_edit_distance,
        model,
        scorer,
        clusterer,
        decisions,
        ignore,
        exclude,
        comparisons,
    )
    if not is_source_collection(table):
        if columns is not None or duplicate_free:
            raise WorkbenchError("columns and duplicate_free need several sources, got one table.")
        return run_dedupe(table, config, threshold, client)
    if is_distributed(client, *(table.values() if isinstance(table, Mapping) else table)):
        raise WorkbenchError("Several sources do not run on Dask. Concatenate them first.")
    with show_progress_bar():
        tables = read_sources(table)
        config = declare_duplicate_free(config, duplicate_free, tables)
        stacked = stack_sources(tables, columns)
    config = stacked.adapt_config(config)
    return compute_matches(stacked.table, config, threshold, _build_recipe, stacked.diagnostics)


def run_dedupe(
    table: Any, config: MatchConfig, threshold: float | None, client: Any = None
) -> Matches:
    """Cluster `table` under `config`, on a Dask cluster if `table` or `client` selects one."""
    if is_distributed(client, table):
        return import_backend("dedupe").dedupe(table, client, config, threshold)
    return compute_matches(as_table(table).copy(deep=False), config, threshold, _build_recipe)


def _build_recipe(matches: Matches) -> Recipe:
    """Return the recipe of `matches`. The lazy import keeps project storage out of start-up."""
    from workbench.api.project.recipe import build_recipe

    return build_recipe(matches)
