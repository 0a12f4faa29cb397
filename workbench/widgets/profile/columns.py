"""The Columns tab: an overview of all columns and the details of the selected one."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.profiling.profile import Profile
from workbench.profiling.alerts.runner import INFO_ALERT_KINDS
from workbench.profiling.statistics import compute_percentage
from workbench.profiling.summary import AttributeSummary
from workbench.reporting.profile_text import format_number, format_percentage
from workbench.utils.formatting import format_count
from workbench.utils.validation import find_column
from workbench.widgets.components import cells, markup
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText,
    create_card,
    create_columns,
    create_row,
    create_spacer,
    create_stack,
    set_visible,
)
from workbench.widgets.components.rows_card import ScrollAnchor
from workbench.widgets.components.table import PagedTable
from workbench.widgets.profile.alerts import (
    create_alert_table,
    get_screen_alerts,
    rank_alerts,
    render_alert_rows,
)
from workbench.widgets.profile.host import ProfileHost
from workbench.workspace.script import Script

MAX_LISTED_VALUES = 1000
HISTOGRAM_BIN_COUNT = 16
SPARSE_PERCENT = 50
FILTERS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "All": lambda overview: overview["Filled"] >= 0,
    "With alerts": lambda overview: overview["Alerts"] > 0,
    "With gaps": lambda overview: overview["Filled"] < 100,
    "Numbers": lambda overview: overview["numeric"],
    "Text": lambda overview: ~overview["numeric"],
}
PATTERN_LEGEND = "“A” stands for a capital, “a” for a small letter, “9” for a digit"


class ColumnsView(w.Box):
    """A sortable, filterable overview above the details of one column."""

    def add_code(self, script: Script) -> None:
        script.add_lines("figures = profile.table")

    def __init__(self, dashboard: ProfileHost) -> None:
        self._dashboard = dashboard
        self.search = w.Text(description="Find a column", placeholder="Part of its name")
        self.filter = w.ToggleButtons(description="Show", options=list(FILTERS))
        self.table = PagedTable(
            dashboard,
            "Columns",
            page_size=12,
            select="one",
            empty="No column fits. Clear the name, or show all.",
            on_select=self._on_column_selected,
        ).add_class("wb-overview")
        self.alerts = create_alert_table(dashboard, "Alerts of the column", 4)
        self.values = self._create_listing("value")
        self.patterns = self._create_listing("pattern")
        self.chart = ChartView(dashboard, "Distribution")
        self._name, self._statistics, self._values_title = HtmlText(), HtmlText(), HtmlText()
        self._scroll_anchor = ScrollAnchor()
        self._detail = create_card(
            "",
            self._scroll_anchor,
            self._name,
            self.alerts,
            create_columns(
                create_stack(self._values_title, self.values, css="wb-tight"),
                create_stack(
                    HtmlText(_build_caption("Patterns", PATTERN_LEGEND)),
                    self.patterns,
                    css="wb-tight",
                ),
                create_stack(self._statistics, self.chart, css="wb-tight"),
                widths=(5, 6, 4),
            ).add_class("wb-details"),
        )
        overview_card = create_card(
            "", create_row(self.search, create_spacer(), self.filter), self.table
        )
        super().__init__([overview_card, self._detail])
        self.add_class("wb-stack")
        dashboard.on(self.search, self._apply_filter)
        dashboard.on(self.filter, self._apply_filter)

    def show_profile(self, profile: Profile) -> None:
        self._profile = profile
        self._summaries = {item.field.name: item for item in profile.summaries}
        self._overview = _build_overview(profile)
        self._apply_filter()
        set_visible(self._detail, self._summaries)
        if self._summaries:
            self.show_attribute(
                self._dashboard.attribute or self._overview["problems"].gt(0).idxmax()
            )

    def show_attribute(self, attribute: str) -> None:
        """Display the details of the column `attribute`."""
        name = str(find_column(attribute, self._summaries, "attribute"))
        summary, alerts = self._summaries[name], get_screen_alerts(self._profile)
        with self._dashboard.suppress_events():
            self._dashboard.attribute = name
        self._select_attribute_row()
        self._name.show(markup.render_heading(name))
        self._statistics.show(_build_caption("Figures"), _render_statistics(summary))
        column_alerts = rank_alerts(alerts[alerts["attribute"] == name]).drop(columns="Column")
        self.alerts.show(column_alerts, render_alert_rows)
        set_visible(self.alerts, len(column_alerts))
        is_truncated = len(summary.filled_counts.values) > MAX_LISTED_VALUES
        self._values_title.show(
            _build_caption("Values", f"the {MAX_LISTED_VALUES:,} commonest" if is_truncated else "")
        )
        self.values.show(_tabulate_values(summary), lambda rows: _render_frequencies(rows, summary))
        self.patterns.show(
            _tabulate_patterns(summary), lambda rows: _render_frequencies(rows, summary)
        )
        self._dashboard.cancel_jobs("chart")
        self.chart.show(None)
        if summary.numeric_statistics and not summary.is_code:
            self._dashboard.run_job(
                "Drawing", lambda: _build_chart(summary), self.chart.show, key="chart"
            )

    def clear_selection(self, exclude: PagedTable | None = None) -> None:
        """Clear the selection of every detail table except `exclude`."""
        for table in {self.values, self.patterns, self.alerts} - {exclude}:
            table.select_rows([])

    def _create_listing(self, kind: str) -> PagedTable:
        def show_rows() -> None:
            self.clear_selection(exclude=table)
            selected_value = table.frame.iloc[table.chosen[0], 0]
            selector = {kind: None if pd.isna(selected_value) else selected_value}
            self._dashboard.show_rows(str(self._dashboard.attribute), **selector)

        name = f"{kind.title()}s"
        table = PagedTable(
            self._dashboard, name, page_size=8, select="one", empty="None.", on_select=show_rows
        )
        return table.add_class("wb-listing")

    def _on_column_selected(self) -> None:
        self._dashboard.attribute = self.table.selected_labels[0]
        self._scroll_anchor.scroll_into_view()

    def _select_attribute_row(self) -> None:
        [position] = self.table.frame.index.get_indexer([self._dashboard.attribute])
        self.table.select_rows([position] if position >= 0 else [])

    def _apply_filter(self) -> None:
        matches_search = self._overview["Column"].str.contains(
            self.search.value, case=False, regex=False
        )
        self.table.show(
            self._overview[matches_search & FILTERS[self.filter.value](self._overview)],
            self._render_rows,
        )
        self._select_attribute_row()

    def _render_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        rendered = [
            _build_overview_row(self._summaries[name], overview)
            for name, overview in rows.iterrows()
        ]
        if self._overview["numeric"].any():
            return pd.DataFrame(rendered)
        text_only = pd.DataFrame(rendered).drop(columns="Box plot")
        return text_only.rename(columns={"Length or quartiles": "Length"})


def _build_overview(profile: Profile) -> pd.DataFrame:
    """Return the per-column values by which the overview is sorted and filtered."""
    alerts = get_screen_alerts(profile)
    counts = alerts["attribute"].value_counts()
    problems = alerts.loc[~alerts["kind"].isin(INFO_ALERT_KINDS), "attribute"].value_counts()
    rows = [
        (
            summary.field.name,
            "code" if summary.is_code else summary.best_type.dtype or summary.field.source_dtype,
            compute_percentage(summary.fill_count, summary.raw_counts.row_count),
            len(summary.filled_counts.values),
            counts.get(summary.field.name, 0),
            problems.get(summary.field.name, 0),
            summary.quantities is not None,
        )
        for summary in profile.summaries
    ]
    names = ["Column", "Type", "Filled", "Distinct", "Alerts", "problems", "numeric"]
    overview = pd.DataFrame(rows, columns=names).astype({"Column": "str", "numeric": bool})
    return overview.set_axis(overview["Column"].tolist())


def _build_overview_row(summary: AttributeSummary, overview: pd.Series) -> dict[str, Any]:
    statistics = summary.numeric_statistics
    histogram = summary.compute_histogram(HISTOGRAM_BIN_COUNT)
    filled = overview["Filled"]
    top_values = summary.filled_counts.take_items(
        summary.filled_counts.rank_values(HISTOGRAM_BIN_COUNT)
    )
    has_repeats = bool(top_values) and top_values[0][1] > 1
    range_text = distribution = box_plot = None
    if statistics and histogram and not summary.is_code:
        five_numbers = [statistics.minimum, *statistics[4:], statistics.maximum]
        range_text = " · ".join(map(_format_compact_number, statistics[4:]))
        distribution = cells.render_histogram(
            histogram.counts,
            f"From {format_number(five_numbers[0])} to {format_number(five_numbers[-1])}",
        )
        box_plot = cells.render_box_plot(five_numbers, ", ".join(map(format_number, five_numbers)))
    elif top_values:
        range_text = _format_length_range(summary)
        if has_repeats and len(top_values) > 1:
            distribution = cells.render_histogram(
                [count for _, count in top_values], "Rows of the commonest values"
            )
    pattern = next(iter(summary.listings.get("popular_patterns", [])), None)
    problems, notes = overview["problems"], overview["Alerts"] - overview["problems"]
    alerts = format_count(problems, "problem") if problems else format_count(notes, "note")
    return {
        "Column": overview["Column"],
        "Alerts": cells.render_badge(alerts, "warn" if problems else "plain")
        if overview["Alerts"]
        else None,
        "Type": cells.render_tinted(overview["Type"], "plain"),
        "Filled": cells.render_meter(
            filled / 100, format_percentage(filled), "warn" if filled < SPARSE_PERCENT else "info"
        ),
        "Distinct": cells.render_number(overview["Distinct"]),
        "Length or quartiles": range_text,
        "Distribution": distribution,
        "Box plot": box_plot,
        "Commonest": top_values[0][0] if has_repeats else None,
        "Top pattern": pattern and pattern["data_pattern"],
    }


def _format_compact_number(value: float) -> str:
    """Return `value` compactly enough for three quartiles to fit in a cell."""
    return f"{value / 1e6:.3g}M" if 1e6 <= abs(value) < 1e9 else format_number(value)


def _render_fraction(count: int, total: int) -> cells.RichCell:
    fraction = count / total
    return cells.render_meter(
        fraction, format_percentage(100 * fraction) if fraction >= 0.001 else "<0.1%"
    )


def _format_length_range(summary: AttributeSummary) -> str:
    shortest, longest, _ = summary.lengths
    return f"{shortest:,}" if shortest == longest else f"{shortest:,}–{longest:,}"


def _tabulate_values(summary: AttributeSummary) -> pd.DataFrame:
    items: list[Any] = summary.filled_counts.take_items(
        summary.filled_counts.rank_values(MAX_LISTED_VALUES)
    )
    if missing_count := summary.raw_counts.row_count - summary.fill_count:
        items.insert(0, (None, missing_count))
    return pd.DataFrame(items, columns=["Value", "Rows"])


def _tabulate_patterns(summary: AttributeSummary) -> pd.DataFrame:
    listings = summary.listings
    listed_items = [*listings.get("popular_patterns", []), *listings.get("rare_patterns", [])[::-1]]
    rows = [(item["data_pattern"], item["example"], item["rec_count"]) for item in listed_items]
    return pd.DataFrame(rows, columns=["Pattern", "Example", "Rows"])


def _render_frequencies(rows: pd.DataFrame, summary: AttributeSummary) -> pd.DataFrame:
    first, total = rows.columns[0], summary.raw_counts.row_count
    return rows.assign(
        **{first: [cells.render_badge("empty") if pd.isna(item) else item for item in rows[first]]},
        Rows=[cells.render_number(count) for count in rows["Rows"]],
        Share=[_render_fraction(count, total) for count in rows["Rows"]],
    )


def _build_caption(title: str, remark: str = "") -> object:
    return markup.render_hint(markup.render_tag("strong", title), remark and f" · {remark}")


def _render_statistics(summary: AttributeSummary) -> object:
    statistics = {
        "Filled": f"{summary.fill_count:,} of {format_count(summary.raw_counts.row_count, 'row')}"
    }
    if (numeric := summary.numeric_statistics) and not summary.is_code:
        statistics |= {
            "Range": f"{format_number(numeric.minimum)} to {format_number(numeric.maximum)}",
            "Quartiles": " · ".join(map(format_number, numeric[4:])),
            "Mean": f"{format_number(numeric.mean)} ± {format_number(numeric.deviation)}",
        }
        if (histogram := summary.compute_histogram()) and (
            outlier_count := histogram.underflow_count + histogram.overflow_count
        ):
            statistics["Outliers, not drawn"] = f"{outlier_count:,}"
    elif summary.fill_count:
        statistics |= {
            "Distinct values": f"{len(summary.filled_counts.values):,}",
            "Seen only once": f"{(summary.filled_counts.counts == 1).sum():,}",
            "Length": _format_length_range(summary),
            "Mean length": format_number(summary.lengths[2]),
            "Stored as": summary.field.source_dtype,
            "Best type": summary.best_type.dtype or summary.field.source_dtype,
        }
    pairs = [
        (markup.render_tag("dt", name), markup.render_tag("dd", value))
        for name, value in statistics.items()
    ]
    return markup.render_tag("dl", *(part for pair in pairs for part in pair), css="wb-facts")


def _build_chart(summary: AttributeSummary) -> dict[str, Any]:
    from workbench.reporting.profile_charts import build_distribution_chart

    spec = build_distribution_chart(summary).to_dict()
    del spec["title"]
    bars, box = spec["vconcat"]
    bars |= {"width": 250, "height": 100}
    box["width"] = 250
    return spec
