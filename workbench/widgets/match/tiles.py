"""Summary tiles that depend on the threshold."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.evaluation.metrics import PairwiseMetrics
from workbench.utils.formatting import format_count
from workbench.widgets.components.markup import render_tag, render_tile, render_tiles

SIZE_BINS = {"1": 1, "2": 2, "3": 3, "4–5": 4, "6–9": 6, "10+": 10}
MAX_BAR_HEIGHT = 30


def render_summary_tiles(sizes: pd.Series, accuracy: Any, clusters_before: int | None) -> Markup:
    """Return the tiles for `sizes`, the number of clusters of each size.

    `accuracy` is a `PairwiseMetrics`, an estimate or None.
    """
    size, count = sizes.index.to_numpy(), sizes.to_numpy()
    row_count, cluster_count = int(size @ count), int(count.sum())
    detail = f"{(row_count - cluster_count) / max(row_count, 1):.0%} of the rows"
    if clusters_before is not None and (merged_count := clusters_before - cluster_count):
        detail = f"{abs(merged_count):,} {'just merged' if merged_count > 0 else 'just parted'}"
    measured = getattr(accuracy, "measured", ("precision", "recall")) if accuracy else ()
    return render_tiles(
        render_tile("Clusters", cluster_count, f"from {format_count(row_count, 'row')}"),
        render_tile("Duplicates", row_count - cluster_count, detail),
        render_tile("Largest cluster", int(size.max(initial=0)), "rows"),
        _render_size_distribution(size, count),
        *(_render_accuracy(name, accuracy) for name in ("precision", "recall") if name in measured),
    )


def _render_size_distribution(size: np.ndarray, count: np.ndarray) -> Markup:
    groups = np.searchsorted(list(SIZE_BINS.values()), size, "right") - 1
    totals = np.bincount(groups, count, len(SIZE_BINS)).astype(int)
    heights = np.ceil(MAX_BAR_HEIGHT * np.sqrt(totals / max(totals.max(), 1)))
    bars = (
        render_tag(
            "div",
            f"{total:,}",
            render_tag("i", style=f"height:{height:.0f}px"),
            render_tag("small", name),
        )
        for name, total, height in zip(SIZE_BINS, totals, heights, strict=True)
    )
    return render_tag("div", render_tag("span", "Clusters by size"), *bars, css="wb-tile wb-sizes")


def _render_accuracy(name: str, accuracy: Any) -> Markup:
    value = _format_percent(getattr(accuracy, name))
    if isinstance(accuracy, PairwiseMetrics):
        false_positive_count, false_negative_count = (
            accuracy.predicted_pair_count - accuracy.true_positive_count,
            accuracy.true_pair_count - accuracy.true_positive_count,
        )
        count, noun = (
            (false_positive_count, "wrong pair")
            if name == "precision"
            else (false_negative_count, "missed pair")
        )
        return render_tile(name.title(), value, format_count(count, noun))
    interval = f"{accuracy[f'{name}_low']:.0%}–{accuracy[f'{name}_high']:.0%}"
    return render_tile(
        f"{name.title()}, estimated",
        f"≈ {value}",
        f"{interval}, {format_count(accuracy.answers, 'check')}",
    )


def _format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage that is never rounded up to 100%."""
    return (
        "–" if fraction != fraction else "100%" if fraction == 1 else f"{min(fraction, 0.999):.1%}"
    )
