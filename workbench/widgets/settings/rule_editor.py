"""The form that adds a standing rule, with a preview of the clusters that the rule forces."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.clustering.decisions import Decisions
from workbench.clustering.standing_rules import format_rule
from workbench.kernels.graph.union_find import find_connected_components
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_row,
    escape_label,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.widgets.settings.setting_list import SettingList

RULE_OPTIONS = {
    "Always match if all are equal": "always",
    "Never match if all differ": "never",
    "At most one row for each value": "one_per",
}
RULE_DESCRIPTIONS = {
    "always": "Always match rows with the same {}",
    "never": "Never match rows with a different {}",
    "one_per": "At most one row for each {}",
}
PREVIEW_JOB = "rule preview"


class StandingRuleEditor:
    """The card `view`. An edit calls `on_change(rules)`, which must call `show`.

    A rule can be added only after its preview, and one that forces a giant cluster only through a
    button of its own.
    """

    def __init__(self, panel: Panel, on_change: Callable[[dict[str, Any]], object]) -> None:
        self._panel, self._on_change = panel, on_change
        self._table: pd.DataFrame = UNSET
        self._decisions = Decisions()
        self.settings = SettingList(panel, "No rules: the scores and your answers decide.")
        self.kind = w.Dropdown(description="Rule", options=RULE_OPTIONS, layout={"width": "260px"})
        self.checkboxes: dict[Hashable, w.Checkbox] = {}
        self._choices = create_row(css="wb-column-choices")
        self.preview = HtmlText()
        self.add_button = create_button("Add rule", disabled=True)
        self.force_button = create_button("Add it anyway", "quiet")
        set_visible(self.force_button, False)
        panel.on(self.kind, self._start_preview)
        for button in (self.add_button, self.force_button):
            panel.on(button, self._add_rule)
        hint = "A rule holds at every threshold. Each rule applies on its own."
        self.view = create_card(
            "Standing rules",
            HtmlText(markup.render_hint(hint)),
            self.settings,
            create_row(self.kind, self.add_button, self.force_button),
            self._choices,
            self.preview,
        )

    def show(self, table: pd.DataFrame, decisions: Decisions) -> None:
        """Offer the columns of `table`, and list the rules of `decisions`."""
        is_unchanged = table is self._table and decisions.rules == self._decisions.rules
        self._table, self._decisions = table, decisions
        if is_unchanged:
            return
        names = [*table.columns, *(name for name in table.index.names if name == "source")]
        self.checkboxes = {
            name: w.Checkbox(description=escape_label(name), indent=False) for name in names
        }
        for checkbox in self.checkboxes.values():
            self._panel.on(checkbox, self._start_preview)
        self._choices.children = list(self.checkboxes.values())
        one_per = () if decisions.one_per is None else (decisions.one_per,)
        rules = {"always": decisions.always, "never": decisions.never, "one_per": one_per}
        self.settings.show(
            (
                RULE_DESCRIPTIONS[kind].format(format_rule(rule)),
                partial(self._remove_rule, kind, rule),
            )
            for kind, items in rules.items()
            for rule in items
        )
        self._start_preview()

    def _list_checked_columns(self) -> list[Hashable]:
        return [name for name, checkbox in self.checkboxes.items() if checkbox.value]

    def _build_draft(self) -> Decisions:
        kind, columns = self.kind.value, self._list_checked_columns()
        rule = columns[0] if kind == "one_per" else [*self._decisions.rules[kind], columns]
        return self._decisions.with_rules(**{kind: rule})

    def _start_preview(self) -> None:
        self._panel.cancel_jobs(PREVIEW_JOB)
        kind, count = self.kind.value, len(self._list_checked_columns())
        is_complete = count == 1 or (count > 1 and kind != "one_per")
        self.add_button.disabled = not is_complete or kind == "always"
        self.force_button.disabled = True
        set_visible(self.force_button, False)
        advice = "Tick one column." if kind == "one_per" else "Tick one or more columns."
        self.preview.show(None if is_complete else markup.render_hint(advice))
        if is_complete and kind == "always":
            compute = partial(_preview_rules, self._table, self._build_draft())
            self._panel.run_job(
                "Trying the rule", compute, self._show_preview, key=PREVIEW_JOB, delay=0.1
            )

    def _show_preview(self, preview: tuple[str, bool]) -> None:
        text, is_giant = preview
        self.preview.show(markup.render_note(text, "warn" if is_giant else "plain"))
        self.add_button.disabled, self.force_button.disabled = is_giant, not is_giant
        set_visible(self.force_button, is_giant)

    def _add_rule(self) -> None:
        self._on_change(self._build_draft().rules)

    def _remove_rule(self, kind: str, rule: Hashable) -> None:
        rules = (
            None if kind == "one_per" else [r for r in getattr(self._decisions, kind) if r != rule]
        )
        self._on_change(self._decisions.with_rules(**{kind: rules}).rules)


def _preview_rules(table: pd.DataFrame, decisions: Decisions) -> tuple[str, bool]:
    """Describe the clusters that the rules force. Also return whether one of them is giant."""
    constraints = Decisions(**decisions.rules).to_constraints(table)
    if constraints.diagnostics:
        return f"{constraints.diagnostics[0].message} Tick another column that must agree.", True
    sizes = np.bincount(find_connected_components(len(table), *constraints.must_link.T))
    if not len(sizes := sizes[sizes > 1]):
        return "No two rows are equal in these columns.", False
    return (
        f"With this rule, the rules join {format_count(int(sizes.sum()), 'row')} into "
        f"{format_count(len(sizes), 'cluster')}. The largest has {sizes.max():,} rows."
    ), False
