"""Altair charts of scores and clusters. They use named datasets, which callers can replace."""

from typing import Any

import altair as alt

BLUE, ORANGE, GREY = "#3b82d6", "#e08a1e", "#9aa5b5"
AXIS_WIDTH = 44


def build_score_histogram(height: int = 128) -> alt.TopLevelMixin:
    """Chart the data "bars" (`start`, `end`, `count`) and "ticks" (`at`, `text`) on [0, 1]."""
    scale = alt.Scale(domain=[0, 1], nice=False)
    count_axis = alt.Axis(
        values=[10**power for power in range(9)],
        labelExpr="format(datum.value, '~s')",
        title=None,
        domain=False,
        grid=True,
        ticks=False,
        labelPadding=10,
        minExtent=AXIS_WIDTH,
        maxExtent=AXIS_WIDTH,
    )
    bars = (
        alt.Chart(alt.NamedData("bars"))
        .transform_calculate(zero="0")
        .mark_rect(color=BLUE, aria=False)
        .encode(
            x=alt.X("start:Q", scale=scale, axis=None),
            x2="end:Q",
            y=alt.Y("count:Q", scale=alt.Scale(type="symlog", nice=False), axis=count_axis),
            y2="zero:Q",
        )
    )
    ticks = (
        alt.Chart(alt.NamedData("ticks"))
        .mark_text(color="black", fontSize=11, opacity=0.7, y=height + 20, aria=False)
        .encode(x=alt.X("at:Q", scale=scale, axis=None), text="text:N")
    )
    padding = {"left": 0, "right": 16, "top": 6, "bottom": 0}
    return alt.layer(bars, ticks).properties(height=height, padding=padding)


def build_link_graph() -> alt.TopLevelMixin:
    """Chart "rows" (`x`, `y`, `name`) and "links" (`x`, `y`, `x2`, `y2`, `kind`, `text`, `tip`)."""
    scale = alt.Scale(domain=[-1.2, 1.2], nice=False)
    x, y = alt.X("x:Q", scale=scale, axis=None), alt.Y("y:Q", scale=scale, axis=None)
    kinds = ["other", "merge", "weakest"]
    links = alt.Chart(alt.NamedData("links")).encode(x=x, y=y, x2="x2:Q", y2="y2:Q")

    def encode_by_kind(*values: Any) -> dict[str, Any]:
        return {"scale": alt.Scale(domain=kinds, range=list(values)), "legend": None}

    lines = links.mark_rule().encode(
        color=alt.Color("kind:N", **encode_by_kind(GREY, BLUE, ORANGE)),
        strokeWidth=alt.StrokeWidth("kind:N", **encode_by_kind(0.6, 2, 3)),
        strokeDash=alt.StrokeDash("kind:N", **encode_by_kind([1, 0], [1, 0], [6, 3])),
    )
    hover_targets = links.mark_rule(strokeWidth=12, opacity=0.001).encode(tooltip="tip:N")
    scores = (
        alt.Chart(alt.NamedData("links"))
        .transform_calculate(x="(datum.x + datum.x2) / 2", y="(datum.y + datum.y2) / 2")
        .mark_text(color="black", dy=-9, fontWeight=600)
        .encode(x=x, y=y, text="text:N")
    )
    rows = alt.Chart(alt.NamedData("rows")).encode(x=x, y=y, tooltip="tip:N")
    nodes = rows.mark_circle(opacity=1, color="#1f62c4").encode(size=alt.Size("size:Q", scale=None))
    names = rows.mark_text(color="white", fontWeight=600, fontSize=10).encode(text="name:N")
    return alt.layer(lines, hover_targets, scores, nodes, names).properties(height=190)


def build_evidence_chart() -> alt.TopLevelMixin:
    """Chart the data "evidence" (`field`, `weight`, `text`). Positive weights favor a match."""
    field_axis = alt.Axis(title=None, ticks=False, domain=False, labelLimit=300, labelPadding=8)
    base = alt.Chart(alt.NamedData("evidence")).encode(
        y=alt.Y("field:N", sort=None, axis=field_axis),
        x=alt.X("weight:Q", title="← against a match · for a match →", axis=alt.Axis(tickCount=5)),
        tooltip="text:N",
    )
    color = alt.when("datum.weight < 0").then(alt.value(ORANGE)).otherwise(alt.value(BLUE))
    bars = base.mark_bar(cornerRadius=2, height=11).encode(color=color)
    zero_line = alt.Chart(alt.InlineData([{}])).mark_rule(color="black").encode(x=alt.datum(0))
    return alt.layer(bars, zero_line).properties(height=alt.Step(18))
