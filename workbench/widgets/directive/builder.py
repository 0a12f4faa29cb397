"""The `DirectiveBuilder` widget, which edits blocking directives and estimates their cost."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets as t

from workbench.api.estimate import IndexEstimate, estimate_index
from workbench.api.suggest import suggest
from workbench.blocking.directive import Directive, DirectivesLike, parse_directives
from workbench.io.tables import as_table
from workbench.pipeline.config import MatchConfig
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.validation import find_column
from workbench.widgets.components import assets, markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_row,
    create_spacer,
)
from workbench.widgets.components.diagnostics import RemedyControls
from workbench.widgets.components.editor import DEBOUNCE_SECONDS, CodeEditor
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import ResultTrait
from workbench.widgets.directive.cost import CostView, DirectiveSuggestionsView
from workbench.workspace.script import Code, Script
from workbench.workspace.view_models.directive_edits import (
    apply_directive_edit,
    split_directive_lines,
    to_view_model,
)

BLANK_GROUP_HINT = "A group that is empty in both rows is no difference."
MIN_VISIBLE_FIELDS = 4  # The minimum number of columns displayed for a sample pair.
EDIT_DISTANCES = range(5)
SYNTAX_HINTS = {
    ";": "parts groups",
    ",": "joins fields",
    "&": "requires a group",
    "%1": "allows a typo",
}


class DirectiveGroupsView(anywidget.AnyWidget):
    """A stateless view of directive groups. It sends each user action as an edit message."""

    _esm = assets.read_script("groups")

    columns = t.List(t.Unicode()).tag(sync=True)
    drawing = t.Dict().tag(sync=True)


class DirectiveBuilder(Panel):
    """Build blocking directives and estimate their cost.

    Parameters
    ----------
    table : DataFrame or path
        The data on which the cost is estimated.
    directive : str or sequence of str, optional
        The initial directives.
    max_edit_distance : int
        The initial number of optional groups that may differ.
    fields : iterable of column labels, optional
        The columns to list first and to derive suggestions from. A mapping also gives the roles.
    matches : Matches, optional
        A result of `dedupe` on `table`, which avoids computing one for the suggestions.

    Attributes
    ----------
    directives : list of str
        The directives, any of which links two rows.
    max_edit_distance : int
        The distance that the directives share.
    estimate : IndexEstimate or None
        The cost of `directives`; None while it is unknown.
    """

    remedy_controls: ClassVar[RemedyControls] = {
        "directive": "under Directive text",
        "max_edit_distance": "under Optional groups that may differ",
    }

    directives: Any = t.List(t.Unicode())
    max_edit_distance = t.Int(1, min=0)
    estimate = ResultTrait()

    def __init__(
        self,
        table: Any,
        directive: DirectivesLike | None = None,
        *,
        max_edit_distance: int = 1,
        fields: Iterable[Hashable] | None = None,
        matches: Any = None,
    ) -> None:
        super().__init__(
            "Directive", "State when two rows link, and see the cost before you run it."
        )
        self.table, self.matches = as_table(table), matches
        field_names = () if fields is None else fields
        self._fields = [find_column(name, self.table.columns, "fields") for name in field_names]
        self._field_roles: Any = (
            dict(fields) if isinstance(fields, Mapping) else self._fields or None
        )
        # The other settings of the match that the copied code runs.
        self.match_config = getattr(matches, "settings", MatchConfig(self._field_roles))
        self.threshold: float | None = getattr(matches, "threshold", None)
        self._column_by_name = {str(name): name for name in [*self._fields, *self.table.columns]}
        self.groups = DirectiveGroupsView(columns=list(self._column_by_name))
        self.text = CodeEditor(self, "Directive text", "first_name%1;last_name;&zip", lines=1)
        self.distance_selector = w.ToggleButtons(description="Optional groups that may differ")
        self.suggest_button = create_button("Suggest directives")
        self.suggestions = DirectiveSuggestionsView(self, self._apply_suggestion)
        self.cost_view = CostView(self)
        self.actions = create_row()
        self.directives = [str(item) for item in parse_directives(directive)] if directive else []
        self.max_edit_distance = max_edit_distance
        settings = create_row(
            self.distance_selector,
            HtmlText(markup.render_hint(BLANK_GROUP_HINT)),
            create_spacer(),
            self.suggest_button,
            self.actions,
        )
        syntax_hints = (
            part
            for symbol, meaning in SYNTAX_HINTS.items()
            for part in _render_syntax_hint(symbol, meaning)
        )
        syntax = HtmlText(
            markup.render_hint(
                markup.render_tag("strong", "As text"), ", one to a line", *syntax_hints
            )
        )
        editor_card = create_card("", self.groups, syntax, self.text, settings)
        self.show(self.cost_view.summary_tiles, editor_card, self.suggestions, self.cost_view)
        handle_edit = self.wrap_handler(self.apply_edit)
        self.groups.on_msg(lambda _, message, __: handle_edit(message))
        self.on(self.text, self._read_text)
        self.on(
            self.distance_selector,
            lambda: setattr(self, "max_edit_distance", self.distance_selector.value),
        )
        self.on(self.suggest_button, self.suggest_directives)
        self.on(self, self._write_text, "directives")
        self.on(self, self._render_groups, "directives")
        self.on(self, self._render_groups, "max_edit_distance")
        self._write_text()
        self._render_groups(0)

    @t.validate("directives")
    def _resolve_column_names(self, proposal: Any) -> list[str]:
        return [
            str(Directive.parse(item).spelled_as(self.table.columns)) for item in proposal.value
        ]

    @property
    def code(self) -> str:
        script = Script()
        table = script.add_table("table", self.table)
        if not (directives := self.get_confirmed_directives()):
            options = {"fields": self._field_roles} if self._fields else {}
            script.add_call("suggestions", "wb.suggest", table, **options)
            return str(script)
        script.add_lines(f"directive = {directives if directives[1:] else directives[0]!r}")
        directive, distance = Code("directive"), self.max_edit_distance
        script.add_call(
            "estimate", "wb.estimate_index", table, directive, max_edit_distance=distance
        )
        config = replace(self.match_config, directive=directive, max_edit_distance=distance)
        script.add_dedupe("matches", table, config, self.threshold)
        return str(script)

    def get_confirmed_directives(self) -> list[str]:
        """Return the directives, provided that the text on screen states them.

        Returns
        -------
        list of str
            `directives`. While the text has a mistake, `WorkbenchError` is raised instead.
        """
        if self.text.problem:
            raise WorkbenchError(f"The directive has a mistake. {self.text.problem}")
        return self.directives

    def apply_edit(self, edit: dict[str, Any]) -> None:
        """Apply an edit from the group view, unless it refers to earlier directives.

        Parameters
        ----------
        edit : dict
            The edit, as `apply_directive_edit` takes it. Its optional key "of" holds the directives
            that the browser displayed.
        """
        if edit.get("of", self.directives) == self.directives:
            self.directives = [
                str(item) for item in apply_directive_edit(self._parsed_directives, edit)
            ]

    def suggest_directives(self) -> None:
        """Compute suggested directives in a background job and list them."""

        def handle_result(suggested: pd.DataFrame) -> None:
            if suggested.empty:
                self.show_message("No likely matches were found to judge directives by.", "warn")
            else:
                self.suggestions.show(suggested)

        compute_result = partial(
            suggest, self.table, fields=self._field_roles, matches=self.matches
        )
        self.run_job("Looking for directives", compute_result, handle_result, key="suggest")

    @property
    def _parsed_directives(self) -> list[Directive]:
        return [Directive.parse(item) for item in self.directives]

    def _apply_suggestion(self, directive: str, distance: int, replace_all: bool) -> None:
        retained = [] if replace_all else [item for item in self.directives if item != directive]
        with self.hold_trait_notifications():
            self.directives = [*retained, directive]
            self.max_edit_distance = self.max_edit_distance if retained else distance
        if distance != self.max_edit_distance:
            self.show_message(
                f"It was suggested with {format_count(distance, 'group')} that may differ. "
                f"Alternatives share one such number, which stays {self.max_edit_distance}.",
                "warn",
            )

    def _parse_text(self) -> list[str] | None:
        """Return the directives in the editor, or None after displaying a syntax error."""
        parsed_directives = []
        for line, text in split_directive_lines(self.text.value):
            try:
                parsed_directives.append(str(Directive.parse(text).spelled_as(self.table.columns)))
            except WorkbenchError as error:
                problem = self.format_diagnostic(error)
                self.text.set_annotations(problem=f"Line {line}: {problem}", line=line)
                return None
        self.text.set_annotations()
        return parsed_directives

    def _read_text(self) -> None:
        if (directives := self._parse_text()) is not None:
            self.directives = directives

    def _write_text(self) -> None:
        with self.suppress_events():
            if self._parse_text() != self.directives:  # Equivalent text keeps its formatting.
                self.text.value = "\n".join(self.directives)
                self.text.set_annotations()

    def _render_groups(self, delay: float = DEBOUNCE_SECONDS) -> None:
        directives, distance = self._parsed_directives, self.max_edit_distance
        with self.suppress_events():
            self.distance_selector.options = sorted({*EDIT_DISTANCES, distance})
            self.distance_selector.value = distance
        view_models = [to_view_model(item, distance) for item in directives]
        self.groups.drawing = {"of": self.directives, "directives": view_models}
        self.estimate = None
        self.cancel_jobs("estimate")
        if not directives:
            self.cost_view.clear_estimate()
            return
        names = list(
            dict.fromkeys(self._column_by_name[f.name] for d in directives for f in d.fields)
        )
        self.cost_view.mark_stale()
        self._start_estimate(directives, distance, names, delay)

    def _start_estimate(
        self, directives: list[Directive], distance: int, names: list[Hashable], delay: float
    ) -> None:
        column_count = max(len(names), MIN_VISIBLE_FIELDS)
        visible_columns = list(dict.fromkeys([*names, *self._column_by_name.values()]))[
            :column_count
        ]
        table = self.table[visible_columns].reset_index(drop=True)  # Labels may be duplicated.

        def handle_result(cost: IndexEstimate) -> None:
            self.cost_view.show(cost, table)
            labels = self.table.index.to_flat_index()
            pairs = {side: labels[rows] for side, rows in cost.sample_pairs.items()}
            self.estimate = replace(cost, sample_pairs=pd.DataFrame(pairs))

        self.run_job(
            "Estimating",
            lambda: estimate_index(table, directives, max_edit_distance=distance),
            handle_result,
            key="estimate",
            delay=delay,
        )


def _render_syntax_hint(symbol: str, meaning: str) -> tuple[object, ...]:
    return " · ", markup.render_tag("code", symbol), f" {meaning}"
