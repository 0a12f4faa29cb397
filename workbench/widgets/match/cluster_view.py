"""Views of one cluster: its rows, its link graph and the evidence for a pair."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.matches import Matches
from workbench.widgets.components import cells, markup, record_preview
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText,
    create_columns,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.inputs.row_names import RowNames

SAMPLE_ROWS = 60
MAX_ROWS_WITH_ALL_LINKS = 10
MAX_LABELLED_NODES = 24
MIN_DISPLAYED_BITS = 0.25


class ClusterMembersTable(PagedTable):
    """The rows of a cluster, with differences from each column's mode highlighted."""

    def __init__(self, panel: Panel, on_select: Callable[[], object]) -> None:
        super().__init__(
            panel, "Rows of the cluster", page_size=8, select="many", sortable=False,
            on_select=on_select,
        )  # fmt: skip
        self.rows: list[int] = []

    @property
    def selected_rows(self) -> list[int]:
        return [self.rows[position] for position in self.chosen]

    def show_rows(
        self, matches: Matches, rows: list[int], labels: pd.Index, names: RowNames
    ) -> None:
        """Display the row positions `rows`, omitting columns that are entirely blank."""
        table, self.rows = matches.table, rows
        matched_columns = record_preview.rank_display_columns(matches.roles)
        ordered_columns = [
            *matched_columns,
            *(column for column in table.columns if column not in matched_columns),
        ]
        sample = record_preview.extract_cell_texts(table, rows[:SAMPLE_ROWS], ordered_columns)
        values = dict(zip(ordered_columns, zip(*sample, strict=True), strict=True))
        visible_columns = [
            column for column in ordered_columns if any(values[column]) or len(rows) > len(sample)
        ]
        diffed_columns = [
            c
            for c in matched_columns
            if matches.roles[c] not in record_preview.NON_IDENTIFYING_ROLES
        ] or matched_columns
        modes = {column: _find_modes(values[column]) for column in diffed_columns}

        heading, render_label = _build_label_renderer(labels, names)

        def render_rows(page: pd.DataFrame) -> pd.DataFrame:
            texts = record_preview.extract_cell_texts(table, page.row, visible_columns)
            rendered = [
                [
                    *map(
                        _render_mode_diff, row_texts, map(modes.get, visible_columns), strict=False
                    ),
                    *map(render_label, [row] * len(heading)),
                ]
                for row, row_texts in zip(page.row, texts, strict=True)
            ]
            headings: list[Hashable] = [*visible_columns, *heading]
            return pd.DataFrame(rendered, columns=pd.Index(headings, dtype=object), dtype=object)

        self.show(pd.DataFrame({"row": rows}, range(1, len(rows) + 1)), render_rows, index="#")


def render_staged_rows(matches: Matches, rows: list[int]) -> object:
    """Return a line on the row positions `rows`, which the user is moving."""
    columns = record_preview.rank_display_columns(matches.roles)[: record_preview.MAX_INLINE_FIELDS]
    [texts] = record_preview.extract_cell_texts(matches.table, rows[:1], columns)
    suffix = f" and {len(rows) - 1:,} more" if rows[1:] else ""
    label = markup.render_tag("b", "In hand: ")
    return markup.join_markup([label, " · ".join(filter(None, texts)), suffix])


def _build_label_renderer(
    labels: pd.Index, names: RowNames
) -> tuple[list[str], Callable[[int], Any]]:
    """Return the heading, if any, of the row label column and a renderer for its cells."""
    if list(labels.names) == ["source", "source_id"]:
        sources, codes = labels.levels[0], labels.codes[0]
        return ["From"] * (len(sources) > 1), lambda row: cells.render_badge(sources[codes[row]])
    return ["Row"], lambda row: cells.render_tinted(names.get_name(labels[row]), "plain")


def _find_modes(values: tuple[str | None, ...]) -> list[str]:
    """Return the mode of `values`, or both if there are only two, so that both are diffed."""
    counts = Counter(value.lower() for value in values if value)
    return [value for value, _ in counts.most_common(2 if counts.total() == 2 else 1)]


def _render_mode_diff(value: str | None, modes: list[str] | None) -> Any:
    other_modes = [mode for mode in modes or () if mode != (value or "").lower()]
    return cells.render_diff(value, other_modes[0]) if value and other_modes else value


class EvidenceView:
    """The link graph of a cluster beside the per-field evidence for one pair."""

    def __init__(self, panel: Panel, on_pair: Callable[[int, int], object]) -> None:
        def handle_click(datum: dict[str, Any]) -> None:
            if "left" in datum:
                on_pair(datum["left"], datum["right"])

        self._panel = panel
        self.graph = ChartView(panel, "Links of the cluster", on_click=handle_click)
        self.graph.add_class("wb-links")
        self.chart = ChartView(panel, "Evidence by field")
        self.verdict, self._legend = HtmlText(), HtmlText()
        self._left, self._right = (
            create_stack(self._legend, self.graph),
            create_stack(self.verdict, self.chart),
        )
        self.view = create_columns(self._left, self._right, widths=(1, 2))
        self.pair: tuple[int, int] | None = None

    def show(self, matches: Matches, cluster_id: int, rows: list[int], pair: Any = None) -> None:
        """Explain the row positions `pair`, or else the weakest link, in a background job."""

        def compute_result() -> tuple[Any, ...]:
            links = matches.links(cluster_id)
            merges = links[links["merge"]]
            weakest = merges.score.idxmin() if len(merges) else None
            selected_pair = pair or (
                weakest is not None and tuple(links.loc[weakest, ["left", "right"]])
            )
            graph = _build_graph_data(matches, rows, links, weakest)
            return (
                selected_pair,
                graph,
                selected_pair and matches.explain(*selected_pair),
                _build_chart_specs(),
            )

        def handle_result(result: tuple[Any, ...]) -> None:
            selected_pair, graph, explanation, specs = result
            self.pair = (int(selected_pair[0]), int(selected_pair[1])) if selected_pair else None
            set_visible(self.view, selected_pair)
            if not self.pair:
                return
            title_suffix = (
                f", first {len(graph['rows'])} rows" if len(graph["rows"]) < len(rows) else ""
            )
            self._legend.show(
                markup.render_heading(f"Links{title_suffix}"),
                markup.render_hint("Dashed: the weakest. Click any link."),
            )
            self.graph.update_data(graph)
            self._explain_pair(matches, rows, explanation, weakest=not pair)
            self.graph.show(specs[0])
            self.chart.show(specs[1])

        self._panel.run_job(
            "Weighing the evidence", compute_result, handle_result, key="evidence", delay=0.08
        )

    def _explain_pair(
        self, matches: Matches, rows: list[int], explanation: Any, *, weakest: bool
    ) -> None:
        pair = self.pair or ()
        row_names = [
            f"#{rows.index(row) + 1}" if row in rows else "the row in hand" for row in pair
        ]
        title = (
            "The weakest link" if weakest else "Why these two" if explanation.matched else "Why not"
        )
        self.verdict.show(
            markup.render_heading(f"{title}: {' and '.join(row_names)}"),
            markup.render_hint(explanation.verdict),
            markup.render_hint(f"On their own they look like {explanation.relation}."),
        )
        fields = explanation.fields
        if rule := matches.run.scorer.points_rule:
            earns_points = fields.agreement.str.contains("reaches").to_numpy()
            fields = fields.assign(bits=np.where(earns_points, list(rule.points.values()), 0))
        elif fields.bits.notna().any():
            fields = fields[fields.bits.abs() >= MIN_DISPLAYED_BITS]
        fields = fields.fillna({"bits": 0})
        self.chart.update_data(
            {
                "evidence": pd.DataFrame(
                    {
                        "field": [
                            f"{field.field}: {field.agreement}" for field in fields.itertuples()
                        ],
                        "weight": fields.bits.round(1).to_numpy(),
                        "text": [
                            f"{field.left} | {field.right}: {field.agreement} ({field.bits:+.1f})"
                            for field in fields.itertuples()
                        ],
                    }
                )
            }
        )


def _build_graph_data(
    matches: Matches, rows: list[int], links: pd.DataFrame, weakest: Any
) -> dict[str, pd.DataFrame]:
    """Return the graph's nodes and edges, with the nodes on a circle in merge order."""
    linked = set(links.left) | set(links.right)
    node_rows = [row for row in rows if row in linked] or rows[:1]
    angles = np.pi - 2 * np.pi * np.arange(len(node_rows)) / len(node_rows)
    has_labels = len(node_rows) <= MAX_LABELLED_NODES
    numbers = {row: number for number, row in enumerate(node_rows, 1)}
    nodes = pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles)}, node_rows).assign(
        name=[str(number) * has_labels for number in numbers.values()],
        size=340 if has_labels else 40,
        tip=record_preview.format_record_names(matches.table, node_rows, matches.roles),
    )
    is_extra_link = (links.score >= matches.threshold) & (len(node_rows) <= MAX_ROWS_WITH_ALL_LINKS)
    visible_links = links[links["merge"] | is_extra_link].sort_values("merge")
    starts, ends = nodes.loc[visible_links.left], nodes.loc[visible_links.right]
    scores = list(map(record_preview.format_score, visible_links.score))
    is_weakest = visible_links.index == weakest
    edges = visible_links[["left", "right"]].assign(
        x=starts.x.to_numpy(),
        y=starts.y.to_numpy(),
        x2=ends.x.to_numpy(),
        y2=ends.y.to_numpy(),
        kind=np.select(
            [is_weakest, visible_links["merge"].to_numpy(bool)], ["weakest", "merge"], "other"
        ),
        text=np.where(is_weakest, scores, ""),
        tip=[
            f"#{numbers[a]} and #{numbers[b]}: {score}"
            for a, b, score in zip(visible_links.left, visible_links.right, scores, strict=True)
        ],
    )
    return {"rows": nodes, "links": edges}


@cache
def _build_chart_specs() -> list[dict[str, Any]]:
    from workbench.reporting.match_charts import build_evidence_chart, build_link_graph

    return [chart().to_dict(validate=False) for chart in (build_link_graph, build_evidence_chart)]
