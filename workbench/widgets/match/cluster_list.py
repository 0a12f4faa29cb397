"""The display cells of the cluster list."""

from typing import Any

import pandas as pd

from workbench.api.results.matches import Matches
from workbench.widgets.components import cells, record_preview


def render_cluster_rows(matches: Matches, page: pd.DataFrame) -> pd.DataFrame:
    """Return the display cells of a `find_clusters` page. Only probabilities have a risk."""
    members = (matches._get_member_rows(cluster_id) for cluster_id in page.index)
    names = [
        record_preview.choose_cluster_name(matches.table, rows, matches.roles) for rows in members
    ]
    columns: dict[str, Any] = {"Cluster": names, "Rows": page["Rows"].to_numpy()}
    if not matches.run.scorer.is_probabilistic:
        return pd.DataFrame(
            {**columns, "Weakest": list(map(record_preview.format_score, page["Weakest"]))}
        )
    risks = [
        cells.render_meter(risk, "<1%" if risk < 0.01 else f"{min(risk, 0.99):.0%}", "warn")
        if size > 1
        else None
        for size, risk in zip(page["Rows"], page["Risk"], strict=True)
    ]
    return pd.DataFrame({**columns, "Risk": risks})
