"""A message with buttons that, unlike a banner, stays for as long as its cause does."""

from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets as w

from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    set_visible,
)
from workbench.widgets.components.markup import Tone
from workbench.widgets.components.panel import Panel


class Notice(w.Box):
    """Hidden while `text` is empty. `buttons` holds each button that it has shown, by label."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel, self._text_view = panel, add_css_classes(HtmlText(), "wb-grow")
        self._actions: Mapping[str, Callable[[], object]] = {}
        self._tone: Tone = "info"
        self.buttons: dict[str, w.Button] = {}
        add_css_classes(self, "wb-row", "wb-note", "wb-notice")
        self.show("")

    def show(
        self,
        text: str,
        tone: Tone = "info",
        actions: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """Display `text`, and a button for each of `actions`, which maps labels to handlers."""
        self.text, self._actions = text, (actions or {}) if text else {}
        for label in self._actions.keys() - self.buttons.keys():
            self.buttons[label] = create_button(label)
            self._panel.on(self.buttons[label], partial(self._run_action, label))
        with self.hold_sync():
            self.remove_class(f"wb-{self._tone}").add_class(f"wb-{tone}")
            self._tone = tone
            self._text_view.show(text)
            self.children = [self._text_view, *map(self.buttons.get, self._actions)]
        set_visible(self, text)

    def _run_action(self, label: str) -> None:
        if action := self._actions.get(label):
            action()
