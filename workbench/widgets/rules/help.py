"""The side panel of the rule editor: suggested rules and a syntax reference."""

import re
from collections.abc import Callable

import ipywidgets as w
import pandas as pd

from workbench.api.profiling.profile import Profile, profile
from workbench.rules.functions import BUILTIN_FUNCTIONS
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.profile.alerts import get_screen_alerts, rank_alerts
from workbench.widgets.rules.formatting import has_entry

MAX_LISTED_COLUMNS = 300
EXAMPLES = {
    "A check describes a valid row": [
        "Named: name <> ''",
        r"Zip5: REGEXFIND('^\d{5}$', zip)",
        "Known: state IN ['IL', 'OH']",
    ],
    "A fix acts on the rows that fail a check": [
        "Zip5: zip := INTFORMAT(zip, 5, 1)",
        "Known: state := NULL",
        "Named: SkipRecord()",
        "NOT Zip5 AND Known: Swap(city, state)",
    ],
}


class RuleSuggestionsView(w.Box):
    """The alerts that have rule text. A checkbox calls `on_toggle(check, fix, is_selected)`."""

    def __init__(self, panel: Panel, on_toggle: Callable[[str, str, bool], object]) -> None:
        self._panel, self._on_toggle = panel, on_toggle
        self._alerts = pd.DataFrame(columns=["rule", "fix"])
        self._checks = self._fixes = ""
        self.table = PagedTable(
            panel, "Suggestions", page_size=5, select="many", on_select=self._on_selection_change
        ).add_class("wb-suggestions")
        self.search_button = create_button("Look for problems")
        self.select_all_button = create_button("Tick every fix", "quiet")
        self._hint = HtmlText()
        toolbar = create_row(
            add_css_classes(self._hint, "wb-grow"), self.select_all_button, css="wb-centred"
        )
        super().__init__([toolbar, self.table, self.search_button])
        panel.on(self.select_all_button, self._select_all)
        self.add_class("wb-stack").add_class("wb-tight")
        panel.on(self.search_button, lambda: self.load_suggestions(self._source))

    def load_suggestions(self, source: pd.DataFrame | Profile) -> None:
        """Find the alerts of `source`, a table or its profile, in a background job."""

        def find_alerts() -> pd.DataFrame:
            alerts = get_screen_alerts(source if isinstance(source, Profile) else profile(source))
            return alerts[alerts["rule"] != ""]

        self._source = source
        self._hint.show(markup.render_hint("Suggestions come from a profile of the table."))
        set_visible(self.table, False)
        set_visible(self.search_button, True)
        set_visible(self.select_all_button, False)
        self._panel.run_job(
            "Looking for problems", find_alerts, self._show_alerts, key="suggestions"
        )

    def sync_selection(self, checks: str, fixes: str) -> None:
        """Select the suggestions whose check occurs in `checks`, and whose fix in `fixes`."""
        self._checks, self._fixes = checks, fixes
        self.table.chosen = self._find_present_suggestions()

    def _find_present_suggestions(self) -> list[int]:
        return [
            position
            for position, (rule, fix) in enumerate(self._alerts[["rule", "fix"]].to_numpy())
            if has_entry(self._checks, rule) and (not fix or has_entry(self._fixes, fix))
        ]

    def _show_alerts(self, alerts: pd.DataFrame) -> None:
        ranked = rank_alerts(alerts)
        fixes_first = ranked.loc[
            (alerts["fix"] == "")[ranked.index].sort_values(kind="stable").index
        ]
        self._alerts = alerts.loc[fixes_first.index]
        self.table.show(fixes_first, self._render_suggestions)
        self.sync_selection(self._checks, self._fixes)
        self._hint.show(
            markup.render_hint("Tick one to add its text. Read it before you apply.")
            if len(fixes_first)
            else markup.render_empty_state(
                "Nothing to suggest", "The profile finds no problem to check for."
            )
        )
        set_visible(self.table, len(fixes_first))
        set_visible(self.search_button, False)
        set_visible(self.select_all_button, (alerts["fix"] != "").any())

    def _render_suggestions(self, rows: pd.DataFrame) -> pd.DataFrame:
        rendered_rows = [
            (
                cells.RichCell(
                    cells.render_lines(alert.attribute, alert.message), tip=alert.message
                ),
                cells.render_badge("fix", "info") if alert.fix else cells.render_badge("check"),
            )
            for alert in self._alerts.loc[rows.index].itertuples()
        ]
        return pd.DataFrame(rendered_rows, columns=["Problem", "Adds"])

    def _select_all(self) -> None:
        for alert in self._alerts[self._alerts["fix"] != ""].itertuples():
            self._on_toggle(alert.rule, alert.fix, True)

    def _on_selection_change(self) -> None:
        selected = set(self.table.chosen)
        for position in sorted(selected.symmetric_difference(self._find_present_suggestions())):
            alert = self._alerts.iloc[position]
            self._on_toggle(alert["rule"], alert["fix"], position in selected)


def create_syntax_help(columns: pd.Index) -> HtmlText:
    """Return a reference of example rules, quoted `columns` and built-in functions."""
    parts: list[object] = []
    for title, lines in EXAMPLES.items():
        parts += [
            markup.render_hint(title),
            markup.render_tag("pre", "\n".join(lines), css="wb-rule-text"),
        ]
    sections = {
        "Columns": map(_quote_column, columns[:MAX_LISTED_COLUMNS]),
        "Functions": dict.fromkeys(function.usage for function in BUILTIN_FUNCTIONS.values()),
    }
    for title, identifiers in sections.items():
        tags = (markup.render_tag("code", identifier) for identifier in identifiers)
        parts += [markup.render_hint(title), markup.render_tag("div", *tags, css="wb-words")]
    return HtmlText(markup.render_tag("div", *parts, css="wb-reminder", tabindex=0))


def _quote_column(column: object) -> str:
    name = str(column)
    return name if re.fullmatch(r"[^\W\d]\w*", name) else "`" + name.replace("`", "``") + "`"
