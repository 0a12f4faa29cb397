"""Keyboard shortcuts that work while the focus is inside one panel."""

from collections.abc import Callable, Mapping

import anywidget
import traitlets as t

from workbench.widgets.components import assets
from workbench.widgets.components.panel import Panel


class KeyboardShortcuts(anywidget.AnyWidget):
    """A legend that also handles its shortcuts, except while a text input has the focus.

    `shortcuts` maps a key ("y", "ArrowLeft") to its description and its handler.
    """

    _esm = assets.read_script("keys")

    legend = t.Dict().tag(sync=True)
    autofocus = t.Bool().tag(sync=True)

    def __init__(
        self,
        panel: Panel,
        shortcuts: Mapping[str, tuple[str, Callable[[], object]]],
        *,
        autofocus: bool = False,
    ) -> None:
        legend = {key: description for key, (description, _) in shortcuts.items()}
        super().__init__(legend=legend, autofocus=autofocus)
        self.handle_press = panel.wrap_handler(lambda key: shortcuts[key][1]())
        self.on_msg(lambda _, message, __: self.handle_press(message["key"]))
