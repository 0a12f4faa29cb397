"""A list of settings in force, each with a button that removes it."""

from collections.abc import Callable, Iterable

import ipywidgets as w

from workbench.widgets.components import markup
from workbench.widgets.components.controls import HtmlText, create_button, create_row
from workbench.widgets.components.panel import Panel


class SettingList(w.Box):
    """Shows `empty_text` while there is no setting."""

    def __init__(self, panel: Panel, empty_text: str) -> None:
        super().__init__()
        self.add_class("wb-stack")
        self._panel, self._empty_state = panel, HtmlText(markup.render_hint(empty_text))
        self.remove_buttons: dict[str, w.Button] = {}
        self.show([])

    def show(self, settings: Iterable[tuple[str, Callable[[], object]]]) -> None:
        """Display each description, with a button that calls its handler."""
        self.remove_buttons, rows = {}, []
        for description, remove in settings:
            button = self.remove_buttons[description] = create_button("Remove", "quiet")
            self._panel.on(button, remove)
            rows.append(create_row(HtmlText(description), button, css="wb-setting"))
        self.children = rows or [self._empty_state]
