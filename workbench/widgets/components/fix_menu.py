"""Menus that write a check and its fix, for a user who does not write rule text."""

from collections.abc import Callable, Hashable, Iterable

import ipywidgets as w

from workbench.widgets.components.controls import add_css_classes, create_button, set_visible
from workbench.widgets.components.panel import Panel
from workbench.workspace.view_models.fix_templates import (
    ACTION_TEMPLATES,
    ROW_TEMPLATES,
    RowSelection,
    build_fix_texts,
)


class FixMenu(w.Box):
    """Selects a column, its rows and an action. The button calls `on_fix(check, fix)`."""

    def __init__(
        self, panel: Panel, columns: Iterable[Hashable], on_fix: Callable[[str, str], object]
    ) -> None:
        names = list(map(str, columns))
        self._fixed_selection: RowSelection | None = None
        self.column = w.Dropdown(description="In the column", options=names)
        self.rows = w.Dropdown(
            description="Which rows",
            options={template.label: key for key, template in ROW_TEMPLATES.items()},
        )
        self.rows_text = w.Text(description="Value or pattern", placeholder="n/a, or 999-9999")
        self.action = w.Dropdown(
            description="What to do",
            options={template.label: key for key, template in ACTION_TEMPLATES.items()},
        )
        self.action_text = w.Text(description="Text or length")
        self.other_column = w.Dropdown(description="Other column", options=names, value=None)
        self.button = create_button("Preview this fix")
        selectors = [self.column, self.rows, self.rows_text]
        super().__init__(
            [*selectors, self.action, self.action_text, self.other_column, self.button]
        )
        add_css_classes(self, "wb-row", "wb-fix-menu")
        panel.on(self.rows, self._show_arguments)
        panel.on(self.action, self._show_arguments)
        panel.on(self.button, lambda: on_fix(*self._build_texts()))
        self._show_arguments()

    def select_rows(self, selection: RowSelection) -> None:
        """Apply the action to `selection`, and hide the menus that select rows."""
        self._fixed_selection = selection
        self._show_arguments()

    def _show_arguments(self) -> None:
        is_selectable = self._fixed_selection is None
        argument = ACTION_TEMPLATES[self.action.value].argument
        set_visible(self.column, is_selectable)
        set_visible(self.rows, is_selectable)
        set_visible(self.rows_text, is_selectable and ROW_TEMPLATES[self.rows.value].argument)
        set_visible(self.action_text, argument in ("text", "number"))
        set_visible(self.other_column, argument == "column")

    def _build_texts(self) -> tuple[str, str]:
        selection = self._fixed_selection or RowSelection(
            self.column.value, self.rows.value, self.rows_text.value
        )
        needs_column = ACTION_TEMPLATES[self.action.value].argument == "column"
        argument = self.other_column.value or "" if needs_column else self.action_text.value
        return build_fix_texts(selection, self.action.value, argument)
