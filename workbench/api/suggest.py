"""`suggest`: directive proposals derived from the data."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.dedupe import dedupe
from workbench.blocking.index.directive_search import (
    MAX_COLUMNS,
    DirectiveProposal,
    build_search_config,
    propose_directives,
)
from workbench.blocking.index.estimate import estimate_cost_quickly
from workbench.blocking.index.records import IndexRecords, build_index_records
from workbench.blocking.index.settings import IndexConfig
from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_table
from workbench.schema.roles import infer_roles
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError, WorkbenchWarning
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column

_MIN_RELIABLE_PAIR_COUNT = 50
_COLUMNS = [
    "goal",
    "directive",
    "max_edit_distance",
    "found",
    "precision",
    "keys",
    "pairs",
    "memory",
]


@propagate_inputs
def suggest(
    table: Any, *, fields: Sequence[Hashable] | None = None, matches: Any = None
) -> pd.DataFrame:
    """Propose up to three directives, from strict to wide, with their cost and accuracy.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    fields : The columns that the directives may use.
    matches : The likely matches: a result of `dedupe`, a Series of cluster labels or the name of
        such a column. By default, `dedupe` is run.

    Returns
    -------
    One row per directive. `found` is its recall of likely matches by direct links and `precision`
    the fraction of its links that are likely matches. `keys`, `pairs` and `memory` (bytes) are
    estimates from a sample; `estimate_index` is more precise.
    """
    table = as_table(table)
    if isinstance(matches, str):
        name = find_column(matches, table.columns, "matches")
        table, matches = table.drop(columns=[name]), table[name]
    if fields is not None:
        names = [fields] if isinstance(fields, str) else fields
        fields = list(dict.fromkeys(find_column(field, table.columns, "fields") for field in names))
    with show_progress_bar():
        if matches is None:
            matches = dedupe(table, fields=fields)
            fields = fields or list(matches.roles)
        clusters = _encode_cluster_labels(matches, table)
        sizes = np.bincount(clusters + 1)[1:]
        match_pair_count = sizes @ (sizes - 1) // 2
        if not match_pair_count:
            message = "No likely matches were found, so there is nothing to judge directives by."
            warnings.warn(message, WorkbenchWarning, stacklevel=2)
            return pd.DataFrame(columns=_COLUMNS)
        if match_pair_count < _MIN_RELIABLE_PAIR_COUNT:
            message = (
                f"Only {match_pair_count} pairs are likely matches, so the suggestions are rough."
            )
            warnings.warn(message, WorkbenchWarning, stacklevel=2)
        fields = list(infer_roles(table)) if fields is None else fields
        config = build_search_config(list(map(str, _select_densest_columns(table, fields))))
        records = build_index_records(table, config)
        return pd.DataFrame(
            [
                _build_suggestion_row(proposal, records, config.column_names)
                for proposal in propose_directives(records, config, clusters)
            ],
            columns=_COLUMNS,
        )


def _encode_cluster_labels(matches: Any, table: pd.DataFrame) -> np.ndarray:
    labels = matches if isinstance(matches, pd.Series) else getattr(matches, "labels", None)
    if not isinstance(labels, pd.Series) or not labels.index.equals(table.index):
        raise WorkbenchError(
            "matches must be the result of wb.dedupe on this table, a Series of cluster labels on "
            "the table's index, or the name of such a column."
        )
    return pd.factorize(labels)[0]


def _select_densest_columns(table: pd.DataFrame, columns: Sequence[Hashable]) -> list[Hashable]:
    """Return the `MAX_COLUMNS` columns with most values, in the order of `columns`."""
    if not columns:
        raise WorkbenchError(
            "No column looks usable for matching.",
            code="no_usable_columns",
            remedy=Remedy("Name the columns to use", "fields"),
        )
    densest = sorted(columns, key=lambda column: -table[column].count())[:MAX_COLUMNS]
    return [column for column in columns if column in densest]


def _build_suggestion_row(
    proposal: DirectiveProposal, records: IndexRecords, names: Sequence[str]
) -> tuple[Any, ...]:
    """Return the values of `_COLUMNS`. The columns of `records` are `names`."""
    goal, directive, distance, recall, precision, pair_count = proposal
    config = IndexConfig((directive,), distance)
    columns = [names.index(name) for name in config.column_names]
    cost = estimate_cost_quickly(replace(records, codes=records.codes.take(columns, 1)), config)
    counts = cost.key_count, cost.pair_count or pair_count, cost.memory_bytes
    return (
        goal,
        str(directive),
        distance,
        round(recall, 3),
        round(precision, 3),
        *map(round, counts),
    )
