"""The collapsible section of the Match step that edits comparisons and standing rules."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from workbench.api.project.project import Project
from workbench.api.project.results import Change
from workbench.api.results.matches import Matches
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.components.controls import create_button, create_columns, set_visible
from workbench.widgets.components.panel import Panel
from workbench.widgets.settings.comparison_editor import ComparisonEditor
from workbench.widgets.settings.rule_editor import StandingRuleEditor

TOGGLE_LABEL = "Comparisons and rules"


class SettingsSection:
    """`toggle_button` shows and hides `view`. Each edit is one change of `project`."""

    def __init__(self, panel: Panel, host: WorkflowHost, project: Project) -> None:
        self._host, self._project, self._is_open = host, project, False
        self.comparisons = ComparisonEditor(panel, self._change_comparisons)
        self.rules = StandingRuleEditor(panel, self._change_rules)
        self.view = create_columns(self.comparisons.view, self.rules.view)
        self.toggle_button = create_button(TOGGLE_LABEL, "quiet")
        set_visible(self.view, False)
        panel.on(self.toggle_button, self._toggle_view)

    def show(self, matches: Matches) -> None:
        """Display the settings of `matches`, and their number on the button."""
        settings = matches.settings
        self.comparisons.show(matches.table.columns, settings.comparisons, settings.exclude)
        self.rules.show(matches.table, matches.decisions)
        count = sum(
            len(editor.settings.remove_buttons) for editor in (self.comparisons, self.rules)
        )
        self.toggle_button.description = f"{TOGGLE_LABEL} ({count})" if count else TOGGLE_LABEL

    def _toggle_view(self) -> None:
        self._is_open = not self._is_open
        set_visible(self.view, self._is_open)

    def _change_comparisons(
        self, comparisons: dict[Hashable, Any], exclude: list[Hashable]
    ) -> None:
        self._run_change(partial(self._project.commit, comparisons=comparisons, exclude=exclude))

    def _change_rules(self, rules: dict[str, Any]) -> None:
        self._run_change(partial(self._project.set_rules, **rules))

    def _run_change(self, apply_change: Callable[[], Change]) -> None:
        self._host.run_change("Matching", apply_change, lambda _: self._host.go_to_step("Match"))
