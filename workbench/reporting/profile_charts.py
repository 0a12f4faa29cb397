"""Altair charts of a profile. They contain aggregates only, never table rows."""

from typing import Any

import altair as alt
import pandas as pd

from workbench.profiling.benford import DIGIT_NAMES
from workbench.profiling.summary import AttributeSummary
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

WIDTH = 420
MAX_BARS = 20
MAX_CORRELATED_ATTRIBUTES = 40
COLOR, CONTRAST_COLOR = "#2b7bd6", "#d9730d"


def build_attribute_chart(summary: AttributeSummary, kind: str | None = None) -> alt.TopLevelMixin:
    """Return the "distribution", "values" or "patterns" chart; `kind=None` selects by content."""
    if kind is None:
        show_values = (
            summary.listings["cardinality_breakdown"] or "popular_patterns" not in summary.listings
        )
        kind = (
            "distribution"
            if summary.numeric_statistics
            else "values"
            if show_values
            else "patterns"
        )
    chart_builders = {
        "distribution": build_distribution_chart,
        "values": build_values_chart,
        "patterns": build_patterns_chart,
    }
    if kind not in chart_builders:
        raise WorkbenchError(f"kind={kind!r} is not known. Choose from {list(chart_builders)}.")
    return chart_builders[kind](summary)


def build_distribution_chart(summary: AttributeSummary) -> alt.VConcatChart:
    """Return a histogram above a box plot."""
    histogram, statistics = summary.compute_histogram(), summary.numeric_statistics
    if histogram is None or statistics is None:
        raise WorkbenchError(
            f"{summary.field.name!r} has no numbers.",
            code="no_numeric_values",
            column=summary.field.name,
            remedy=Remedy("Chart its values", "kind", "values"),
        )
    edges = histogram.edges.tolist()
    scale = alt.Scale(domain=[edges[0], edges[-1]], nice=False, zero=False, clamp=True)
    bins = zip(edges[:-1], edges[1:], histogram.counts.tolist(), strict=True)
    bars = (
        _build_chart(
            [{"from": start, "to": stop, "rows": row_count} for start, stop, row_count in bins]
        )
        .mark_bar(color=COLOR, binSpacing=1)
        .encode(
            x=alt.X("from:Q", bin="binned", scale=scale, title=None),
            x2="to:Q",
            y="rows:Q",
            tooltip=["from:Q", "to:Q", "rows:Q"],
        )
        .properties(width=WIDTH, height=140)
    )
    box = _build_chart([statistics._asdict()]).encode(
        tooltip=[f"{name}:Q" for name in statistics._fields]
    )

    def encode_x(statistic: str) -> alt.X:
        return alt.X(f"{statistic}:Q", scale=scale, axis=None)

    box_plot = alt.layer(
        box.mark_rule(color=COLOR).encode(x=encode_x("minimum"), x2="maximum:Q"),
        box.mark_bar(color=COLOR, size=14).encode(
            x=encode_x("lower_quartile"), x2="upper_quartile:Q"
        ),
        box.mark_tick(color=CONTRAST_COLOR, size=18, thickness=3, opacity=1).encode(
            x=encode_x("median")
        ),
    ).properties(width=WIDTH, height=22, view=alt.ViewBackground(stroke=None))
    outlier_count = histogram.underflow_count + histogram.overflow_count
    subtitle = f"Outliers beyond the axis: {outlier_count:,}" if outlier_count else ""
    return alt.vconcat(
        bars, box_plot, spacing=4, title=alt.Title(summary.field.name, subtitle=subtitle)
    )


def build_values_chart(summary: AttributeSummary) -> alt.Chart:
    """Return a bar chart of the most frequent values."""
    return _build_bar_chart(
        summary,
        "value",
        summary.filled_counts.take_items(summary.filled_counts.rank_values(MAX_BARS)),
    )


def build_patterns_chart(summary: AttributeSummary) -> alt.Chart:
    """Return a bar chart of the most frequent patterns."""
    popular_patterns = summary.listings.get("popular_patterns", [])[:MAX_BARS]
    return _build_bar_chart(
        summary,
        "pattern",
        [(entry["data_pattern"], entry["rec_count"]) for entry in popular_patterns],
    )


def build_correlation_chart(profile: pd.DataFrame) -> alt.Chart:
    """Return a heat map of the correlations among the first numeric attributes of `profile`."""
    numeric = profile[profile["correlations"].map(len) > 0].head(MAX_CORRELATED_ATTRIBUTES)
    names = numeric["attribute"].tolist()
    cells = [
        {"of": name, "with": entry["attribute"], "corr": entry["corr"]}
        for name, correlations in zip(names, numeric["correlations"], strict=True)
        for entry in correlations
        if entry["attribute"] in names
    ]
    colors = alt.Scale(
        domain=[-1, 0, 1], range=[CONTRAST_COLOR, "#f4f4f4", COLOR], interpolate="rgb"
    )
    return (
        _build_chart(cells)
        .mark_rect()
        .encode(
            x=alt.X("with:N", sort=names, title=None),
            y=alt.Y("of:N", sort=names, title=None),
            color=alt.Color("corr:Q", scale=colors),
            tooltip=["of:N", "with:N", "corr:Q"],
        )
    )


def build_benford_chart(benford: pd.DataFrame, attribute: str) -> alt.LayerChart:
    """Return the observed digit percentages of `attribute` as bars, and the expected as ticks."""
    expected, observed = benford.iloc[0], benford[benford["attribute"] == attribute].iloc[0]
    percentages = [
        {"digit": digit, "expected": float(expected[name]), "percent": float(observed[name])}
        for digit, name in enumerate(DIGIT_NAMES)
        if pd.notna(observed[name])
    ]
    base = _build_chart(percentages).encode(
        x=alt.X("digit:O", axis=alt.Axis(labelAngle=0)), tooltip=["percent:Q", "expected:Q"]
    )
    return alt.LayerChart(
        layer=[
            base.mark_bar(color=COLOR).encode(y=alt.Y("percent:Q", title="% of values")),
            base.mark_tick(color=CONTRAST_COLOR, thickness=3, opacity=1).encode(y="expected:Q"),
        ],
        title=alt.Title(attribute, subtitle=observed["verdict"]),
        width=WIDTH,
        height=180,
    )


def _build_chart(records: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": records})


def _build_bar_chart(
    summary: AttributeSummary, field_name: str, items: list[tuple[str, int]]
) -> alt.Chart:
    return (
        _build_chart([{field_name: text[:200], "rows": row_count} for text, row_count in items])
        .mark_bar(color=COLOR)
        .encode(
            x="rows:Q", y=alt.Y(f"{field_name}:N", sort=None), tooltip=[f"{field_name}:N", "rows:Q"]
        )
        .properties(width=WIDTH, title=summary.field.name)
    )
