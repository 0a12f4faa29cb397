"""`MatchSettings`: the custom comparisons, excluded columns and standing rules of a result."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import traitlets as t

from workbench.api.dedupe import dedupe, run_dedupe
from workbench.api.results.matches import Matches
from workbench.widgets.components import markup
from workbench.widgets.components.controls import HtmlText, create_columns, set_visible
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import ResultTrait
from workbench.widgets.settings.comparison_editor import ComparisonEditor
from workbench.widgets.settings.rule_editor import StandingRuleEditor
from workbench.workspace.script import Script


class MatchSettings(Panel):
    """Edit how columns are compared, and the standing rules, and match again after each edit.

    Parameters
    ----------
    matches : Matches, DataFrame or path, optional
        A result of `dedupe`, or a table to deduplicate.

    Attributes
    ----------
    matches : Matches or None
        The result under the current settings. Reading it waits for a pending job.
    """

    matches: Any = ResultTrait()

    def __init__(self, matches: Any = None) -> None:
        super().__init__("Comparisons and rules", "Tell the matcher what you know about the data.")
        self.comparisons = ComparisonEditor(self, self._change_comparisons)
        self.rules = StandingRuleEditor(self, self._change_rules)
        self._headline = HtmlText()
        self._editors = create_columns(self.comparisons.view, self.rules.view)
        set_visible(self._editors, False)
        self.show(self._headline, self._editors)
        if isinstance(matches, Matches):
            self.matches = matches
        elif matches is not None:
            self._start_matching(partial(dedupe, matches))

    @property
    def code(self) -> str:
        script = Script()
        if self.matches is not None:
            script.add_matches("matches", self.matches)
        return str(script)

    @t.observe("matches")
    def _render_matches(self, change: Any) -> None:
        matches, settings = change.new, change.new.settings
        with self.suppress_events():
            self.comparisons.show(matches.table.columns, settings.comparisons, settings.exclude)
            self.rules.show(matches.table, matches.decisions)
        notes = map(self.format_diagnostic, matches.diagnostics)
        self._headline.show(
            markup.render_note(matches.headline, "plain"), markup.render_notes(notes)
        )
        set_visible(self._editors, True)

    def _change_comparisons(
        self, comparisons: dict[Hashable, Any], exclude: list[Hashable]
    ) -> None:
        matches = self.matches
        settings = replace(matches.settings, comparisons=comparisons, exclude=exclude, model=None)
        self._start_matching(partial(run_dedupe, matches.table, settings, matches.threshold))

    def _change_rules(self, rules: dict[str, Any]) -> None:
        self._start_matching(
            partial(self.matches.decide, self.matches.decisions.with_rules(**rules))
        )

    def _start_matching(self, compute_matches: Callable[[], Matches]) -> None:
        self.run_job("Matching", compute_matches, partial(setattr, self, "matches"), key="match")
