"""The sentence on what a match took the entity to be, with a switch for each column."""

from collections.abc import Callable, Collection, Hashable
from functools import partial

import ipywidgets as w

from workbench.api.results.matches import Matches
from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    escape_label,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.workspace.view_models.entity_description import EntityDescription, describe_entity

MAX_BUTTONS = 40


class EntityView(w.Box):
    """A click on a column calls `on_fields(fields)` with that column added or removed."""

    def __init__(self, panel: Panel, on_fields: Callable[[dict[Hashable, str]], object]) -> None:
        self._panel, self.on_fields = panel, on_fields
        self._schema: object = None
        self.description: EntityDescription = UNSET
        self.buttons: dict[Hashable, w.Button] = {}
        self._sentence, self._button_row = HtmlText(), create_row(css="wb-centred wb-chips")
        self._hint = HtmlText(markup.render_hint("Click a column to add or remove it:"))
        super().__init__([self._sentence, self._button_row])
        add_css_classes(self, "wb-stack", "wb-tight", "wb-entity")
        set_visible(self, False)

    def show_matches(self, matches: Matches, hidden_columns: Collection[Hashable] = ()) -> None:
        """Describe `matches` in a background job, unless its schema is already displayed."""

        def handle_result(description: EntityDescription) -> None:
            self._schema, self.description = matches.model.schema, description
            self._sentence.show(markup.render_tag("p", description.sentence))
            names = [name for name, use in description.columns.items() if use.is_selectable]
            self._button_row.children = [self._hint, *map(self._draw_button, names[:MAX_BUTTONS])]
            # Under points, the sliders select the columns.
            set_visible(self._button_row, matches.run.scorer.is_probabilistic)
            set_visible(self, True)

        if matches.model.schema is not self._schema:
            describe = partial(describe_entity, matches, hidden_columns)
            self._panel.run_job("Reading the columns", describe, handle_result, key="entity")

    def _draw_button(self, name: Hashable) -> w.Button:
        if name not in self.buttons:
            self.buttons[name] = create_button("")
            self._panel.on(self.buttons[name], partial(self._toggle_column, name))
        button, reason = self.buttons[name], self.description.columns[name].reason
        button.description = f"{'+' if reason else '✓'} {escape_label(name)}"
        button.tooltip = f"Left out: {reason}. Click to compare it." if reason else "Leave it out"
        (button.remove_class if reason else button.add_class)("wb-used")
        return button

    def _toggle_column(self, name: Hashable) -> None:
        if not (fields := self.description.toggle_column(name)):
            raise WorkbenchError("This is the only column that is compared. Add another first.")
        self.on_fields(fields)
