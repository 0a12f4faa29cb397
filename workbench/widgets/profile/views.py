"""The Correlations, Benford and Best types tabs of the profile dashboard."""

from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.profiling.profile import Profile
from workbench.profiling.benford import BENFORD_CAVEAT, build_benford_table, count_digits
from workbench.widgets.components import cells, markup
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText,
    create_card,
    create_columns,
    create_stack,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.script import Script

MAX_PAIRS_PER_COLUMN = 50
DIGITS = {"First": 1, "Second": 2, "Third": 3}
VERDICT_TONES: dict[str, markup.Tone] = {"departs": "warn", "consistent": "good"}


class ProfileTab(w.Box):
    """A tab. Subclasses render it in `show_profile(profile)` and reproduce it in `add_code`."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.add_class("wb-stack")

    def show(self, *children: w.Widget) -> None:
        self.children = [create_card("", *children)]


class CorrelationsView(ProfileTab):
    """A correlation heatmap beside the column pairs in descending order of strength."""

    def add_code(self, script: Script) -> None:
        script.add_lines("correlations = profile.table.filter(['attribute', 'correlations'])")

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.table, self.chart = (
            PagedTable(panel, "Correlations", page_size=12),
            ChartView(panel, "Grid"),
        )

    def show_profile(self, table_profile: Profile) -> None:
        def compute_result() -> tuple[pd.DataFrame, dict[str, Any]]:
            pairs = _rank_correlations(table_profile.table)
            return pairs, _build_heatmap_spec(table_profile.table) if len(pairs) else {}

        self._panel.run_job(
            "Drawing", compute_result, lambda rendered: self._render_view(*rendered), key="grid"
        )

    def _render_view(self, pairs: pd.DataFrame, grid: dict[str, Any]) -> None:
        if pairs.empty:
            advice = "They need two columns of numbers that vary and are filled in the same rows."
            self.show(HtmlText(markup.render_empty_state("No correlations", advice)))
            return
        self.table.show(pairs, _render_strength)
        hint = "Pearson's correlation, from −1 (opposed) to 1 (in step). The grid holds the first"
        self.show(
            HtmlText(markup.render_hint(f"{hint} 40 columns of numbers.")),
            create_columns(self.table, self.chart),
        )
        self.chart.show(grid)


def _rank_correlations(statistics: pd.DataFrame) -> pd.DataFrame:
    pairs: dict[frozenset[str], tuple[str, str, float]] = {}
    for name, correlations in zip(
        statistics["attribute"], statistics.get("correlations", ()), strict=False
    ):
        defined = [item for item in correlations if pd.notna(item["corr"])]
        for item in sorted(defined, key=lambda entry: -abs(entry["corr"]))[:MAX_PAIRS_PER_COLUMN]:
            other = item["attribute"]
            pairs.setdefault(frozenset((name, other)), (name, other, item["corr"]))
    strongest = sorted(pairs.values(), key=lambda pair: -abs(pair[2]))
    return pd.DataFrame(strongest, columns=["Column", "With", "Correlation"])


def _render_strength(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        Correlation=[
            cells.render_meter(abs(item), f"{item:+.2f}", "info" if item >= 0 else "warn")
            for item in rows["Correlation"]
        ]
    )


def _build_heatmap_spec(statistics: pd.DataFrame) -> dict[str, Any]:
    from workbench.reporting.profile_charts import build_correlation_chart

    side = min(120 + 40 * int(statistics["is_numeric"].sum()), 340)
    spec = build_correlation_chart(statistics).properties(width=side, height=side).to_dict()
    color = spec["encoding"]["color"]
    # Zero is translucent in both themes.
    color["title"], color["scale"]["range"][1] = None, "#8994a522"
    return spec


class BenfordView(ProfileTab):
    """The Benford test of each numeric column, with a digit chart of the selected one."""

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.digit = w.ToggleButtons(description="Significant digit", options=list(DIGITS))
        self.table = PagedTable(
            panel, "Benford", page_size=10, select="one", on_select=self._render_view
        )
        self.chart = ChartView(panel, "Digits")
        panel.on(self.digit, self._count_digits)

    def add_code(self, script: Script) -> None:
        script.add_lines(f"digits = wb.benford(table, digit={DIGITS[self.digit.value]})")

    def show_profile(self, table_profile: Profile) -> None:
        self._numeric_summaries = [
            item for item in table_profile.summaries if item.quantities is not None
        ]
        if not self._numeric_summaries:
            self.show(
                HtmlText(
                    markup.render_empty_state("No columns of numbers", "The test is for amounts.")
                )
            )
            return
        legend = markup.render_hint(
            "Bars are the digits found; orange ticks are what the law expects."
        )
        self.show(
            HtmlText(markup.render_hint(BENFORD_CAVEAT)),
            create_columns(
                create_stack(self.digit, self.table), create_stack(self.chart, HtmlText(legend))
            ),
        )
        self._count_digits()

    def _count_digits(self) -> None:
        digit = DIGITS[self.digit.value]

        def compute_result() -> pd.DataFrame:
            counts = [
                (s.field.name, count_digits(s.filled_counts, digit))
                for s in self._numeric_summaries
            ]
            return build_benford_table(
                counts, digit, self._numeric_summaries[0].raw_counts.row_count
            )

        self._panel.run_job("Counting digits", compute_result, self._show_results, key="benford")

    def _show_results(self, benford_table: pd.DataFrame) -> None:
        headings = {"attribute": "Column", "num_values": "Values", "mad": "Mean gap"}
        headings |= {"verdict": "Verdict"}
        self._benford_table, selected_positions = benford_table, self.table.chosen or [0]
        rows = benford_table[1:][list(headings)].rename(columns=headings)
        self.table.show(rows, _render_verdicts, keep_page=True)
        self.table.select_rows(selected_positions)
        self._render_view()

    def _render_view(self) -> None:
        benford_table, name = (
            self._benford_table,
            self.table.frame["Column"].iloc[self.table.chosen[0]],
        )

        def compute_result() -> dict[str, Any]:
            from workbench.reporting.profile_charts import build_benford_chart

            return build_benford_chart(benford_table, name).to_dict()

        self._panel.run_job("Drawing", compute_result, self.chart.show, key="digits")


def _render_verdicts(rows: pd.DataFrame) -> pd.DataFrame:
    gaps = [cells.render_number(100 * gap, "{:.1f} points") for gap in rows["Mean gap"]]
    return rows.assign(
        Values=[cells.render_number(count) for count in rows["Values"]],
        Verdict=[
            cells.render_badge(item, VERDICT_TONES.get(item, "plain")) for item in rows["Verdict"]
        ],
        **{"Mean gap": gaps},
    )


class TypesView(ProfileTab):
    """The smallest lossless type of each column."""

    def add_code(self, script: Script) -> None:
        script.add_lines(
            "structure = wb.best_structure(table)", "converted = structure.convert(table)"
        )

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.table = PagedTable(panel, "Best types", empty="The table has no columns.")

    def show_profile(self, table_profile: Profile) -> None:
        rows = [
            (item.field.name, item.field.source_dtype, item.best_type.dtype, item.best_type.ecl)
            for item in table_profile.summaries
        ]
        self.table.show(pd.DataFrame(rows, columns=["Column", "Stored as", "Best type", "In ECL"]))
        hint = (
            "The smallest type that loses nothing: codes with leading zeros stay text. "
            "“Copy as Python” gives the conversion."
        )
        self.show(HtmlText(markup.render_hint(hint)), self.table)
