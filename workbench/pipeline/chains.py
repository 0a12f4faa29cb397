"""Detection of chains: clusters that contain a pair below the threshold."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.clustering.chains import find_weakest_pairs
from workbench.pipeline.results import ClusteringResult
from workbench.pipeline.stage_registry import resolve_clusterer


def find_chains(table: pd.DataFrame, run: ClusteringResult, threshold: float) -> pd.DataFrame:
    """Return the clusters that contain a pair below `threshold`, lowest score first."""
    worst = find_weakest_pairs(run.records, run.dendrogram, run.scorer, threshold)
    starts, labels = run.dendrogram.compute_cluster_offsets(threshold), table.index.to_flat_index()
    heights = np.minimum(run.dendrogram.heights, run.scorer.max_score)
    heights[starts[:-1]] = run.scorer.max_score
    chains = pd.DataFrame(
        {
            "cluster_id": worst.cluster,
            "size": np.diff(starts)[worst.cluster - 1],
            "weakest": np.minimum.reduceat(heights, starts[:-1])[worst.cluster - 1],
            "worst": worst.score,
            "left": labels[worst.left],
            "right": labels[worst.right],
        }
    )
    return chains[worst.score < threshold].sort_values("worst", kind="stable", ignore_index=True)


def can_chain(clusterer: Any) -> bool:
    """Return whether `clusterer` merges clusters without scoring their other rows."""
    return not resolve_clusterer(clusterer).scores_whole_clusters


def format_chain_notes(chains: pd.DataFrame) -> list[str]:
    """Return one note on `chains`, or none if it is empty."""
    if chains.empty:
        return []
    first = chains[:1].to_dict("records")[0]
    count = "1 cluster is a chain" if len(chains) == 1 else f"{len(chains):,} clusters are chains"
    return [
        f"{count} (see .chains). In cluster {first['cluster_id']}, rows {first['left']!r} and "
        f"{first['right']!r} score {first['worst']:.2f}, although its weakest link scores "
        f"{first['weakest']:.2f}."
    ]
