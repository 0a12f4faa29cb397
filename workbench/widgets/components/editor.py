"""A code editor for rules and directives, with per-line badges and inline errors."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import anywidget
import traitlets as t

from workbench.widgets.components import assets
from workbench.widgets.components.markup import Tone
from workbench.widgets.components.panel import Panel

DEBOUNCE_SECONDS = 0.3  # The delay between the last keystroke and evaluation.


class LineBadge(NamedTuple):
    """A badge beside the 1-based `line`. It is a button if it has a `key`."""

    line: int
    text: str
    tone: Tone = "plain"
    key: str = ""


class CodeEditor(anywidget.AnyWidget):
    """An editor of the text in `value`. A click on a badge calls `on_count(key)`."""

    _esm = assets.read_script("editor")

    options = t.Dict().tag(sync=True)
    value = t.Unicode().tag(sync=True)
    remarks = t.Dict().tag(sync=True)

    def __init__(
        self,
        panel: Panel,
        name: str,
        placeholder: str = "",
        *,
        lines: int = 4,
        on_count: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(options={"name": name, "placeholder": placeholder, "lines": lines})
        self.handle_press = panel.wrap_handler(on_count or str)
        self.on_msg(lambda _, message, __: self.handle_press(message["key"]))

    @property
    def problem(self) -> str:
        """The error message for the current text, or an empty string."""
        return self.remarks.get("problem", "")

    def set_annotations(
        self, badges: Iterable[LineBadge] = (), problem: str = "", line: int = 0, column: int = 0
    ) -> None:
        """Display `badges`, and `problem` at `line` and `column`, until the text changes."""
        self.remarks = {
            "counts": [badge._asdict() for badge in badges],
            "problem": problem,
            "line": line,
            "column": column,
            "turn": self.remarks.get("turn", 0) + 1,
        }
