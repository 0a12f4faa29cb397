"""Filter clusters by text, size and risk."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.matches import Matches
from workbench.workspace.view_models.tables import find_rows_with_words

SINGLETON_FILTER = "Single rows"
CLUSTER_FILTERS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "All clusters": lambda clusters: slice(None),
    "Doubtful": lambda clusters: clusters["Risk"] >= 0.05,
    "3 rows or more": lambda clusters: clusters["Rows"] >= 3,
    "10 rows or more": lambda clusters: clusters["Rows"] >= 10,
    SINGLETON_FILTER: lambda clusters: clusters["Rows"] == 1,
}


def find_clusters(
    matches: Matches, labels: np.ndarray, query: str, filter_name: str
) -> pd.DataFrame:
    """Return the clusters that match `query` and `filter_name`, by descending risk.

    Singleton clusters are included only for a search or for `SINGLETON_FILTER`.
    """
    clusters = matches.clusters.set_index("cluster_id")[["size", "risk", "weakest"]]
    clusters = clusters.rename(columns={"size": "Rows", "risk": "Risk", "weakest": "Weakest"})
    if query.strip() or filter_name == SINGLETON_FILTER:
        rows = find_rows_with_words(matches.table, query.split())
        singleton_rows = rows[np.bincount(labels)[labels[rows]] == 1]
        singletons = pd.DataFrame(
            {"Rows": 1, "Risk": 0.0, "Weakest": np.nan}, labels[singleton_rows]
        )
        clusters = pd.concat([clusters[clusters.index.isin(labels[rows])], singletons])
    return clusters[CLUSTER_FILTERS[filter_name](clusters)]
