"""What the `GoldenRecords` widget computes in the background."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.api.project.project import Project
from workbench.api.results.golden import GoldenRecords
from workbench.api.results.matches import Matches
from workbench.evaluation.overlap import SourceOverlap
from workbench.utils.labels import get_source_codes
from workbench.workspace.view_models.tables import find_rows_with_words

MERGED_FILTER, ALL_FILTER, PINNED_FILTER = "Merged records", "All records", "With pins"


class GoldenRecordsState(NamedTuple):
    """Golden records without pins. Pins are overlaid at render time, so they need no rebuild."""

    matches: Matches
    rules: list[dict[str, Any]]
    labels: np.ndarray
    golden: GoldenRecords
    table: pd.DataFrame  # Indexed by cluster.
    sizes: np.ndarray  # The cluster size of each row of `table`.
    overlap: SourceOverlap | None  # None for a single source.


def build_state(
    matches: Any, project: Project | None, rules: list[dict[str, Any]]
) -> GoldenRecordsState:
    if project is None:
        labels, key = matches.labels.to_numpy(), "cluster_id"
    else:
        labels, key, rules = project.labels.to_numpy(), "entity_id", project.golden_rules
        if matches is None or not matches.table.index.equals(project.table.index):
            matches = project.matches
    table = matches.table if project is None else project.table
    golden = GoldenRecords(table, labels, matches.roles, rules, key=key)
    masters = golden.table.set_index(golden.key)
    has_sources = len(get_source_codes(table.index)[1]) > 1
    overlap = SourceOverlap(pd.Series(labels, table.index)) if has_sources else None
    return GoldenRecordsState(
        matches, rules, labels, golden, masters, np.bincount(labels)[masters.index], overlap
    )


def filter_records(
    state: GoldenRecordsState, query: str, filter_name: str, pinned: Any
) -> pd.DataFrame:
    """Return the golden records that match `query` and `filter_name`.

    The search covers the source rows, so a value that did not survive still finds its record.
    """
    table, words = state.table, query.split()
    if words:
        matching_clusters = state.labels[find_rows_with_words(state.matches.table, words)]
        requested_ids = [int(word) for word in words if word.isdecimal() and len(words) == 1]
        mask = table.index.isin(matching_clusters) | table.index.isin(requested_ids)
    else:
        mask = state.sizes > (1 if filter_name == MERGED_FILTER else 0)
    if filter_name == PINNED_FILTER:
        mask &= table.index.isin([cluster for cluster, _ in pinned])
    return table if mask.all() else table[mask]
