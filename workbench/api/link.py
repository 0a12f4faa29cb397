"""`link`: record linkage between two tables."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from workbench.api.dispatch import import_backend, is_distributed
from workbench.api.results.links import Links
from workbench.io.tables import as_table
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.linkage import link_tables
from workbench.schema.roles import FieldsLike
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.utils import progress


def link(
    left: Any,
    right: Any,
    *,
    fields: FieldsLike = None,
    columns: Mapping[Hashable, Hashable] | None = None,
    relation: str = "auto",
    threshold: float | None = None,
    model: Model | None = None,
    directive: Any = None,
    max_edit_distance: int = 1,
    scorer: Any = None,
    ignore: Collection[str] = (),
    exclude: Collection[Hashable] = (),
    comparisons: Mapping[Any, Any] | None = None,
    client: Any = None,
) -> Links:
    """Link the rows of two tables, whose column names may differ.

    Parameters
    ----------
    left, right : DataFrames, Arrow tables or file paths.
    fields : The left columns to compare, or a mapping from left column to role.
    columns : A mapping from left to right columns. By default they are paired by role and content.
    relation : "one_to_one", "many_to_one" (many left rows to one right row), "one_to_many" or
        "many_to_many". By default it is inferred from the high-confidence links.
    threshold : The minimum score of a match.
    model : An earlier result's `.model`, used without retraining.
    directive : A neighbourhood directive on left columns that generates the candidate pairs.
    max_edit_distance : The number of optional directive groups that each row may omit.
    scorer : A scorer to use in place of the trained Fellegi-Sunter scorer.
    ignore : Values to treat as missing, besides the standard placeholders.
    exclude : Columns of either table that are not compared. They stay in the results.
    comparisons : A mapping from left column to a tolerance ("5", "2%", "3 days", "200 m"), a
        rapidfuzz measure, or a function of two strings. The weights are still learned.
    client : A Dask client. With a client or a Dask DataFrame, the result stays on the cluster.

    Returns
    -------
    The links.
    """
    config = MatchConfig(
        fields,
        directive,
        max_edit_distance,
        model,
        scorer,
        ignore=ignore,
        exclude=exclude,
        comparisons=comparisons,
    )
    if is_distributed(client, left, right):
        return import_backend("link").link(
            left, right, client, columns, relation, config, threshold
        )
    tables = as_table(left).copy(deep=False), as_table(right).copy(deep=False)
    with progress.show_progress_bar():
        stacked, scoring, links, is_allowed, relation = link_tables(
            *tables, config, columns, relation
        )
    threshold = resolve_threshold(threshold, scoring.scorer)
    has_directive = config.directive is not None
    return Links(*tables, relation, threshold, stacked, scoring, links, is_allowed, has_directive)
