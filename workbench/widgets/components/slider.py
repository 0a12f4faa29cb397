"""A slider over discrete stops, with a text input for intermediate values."""

from collections.abc import Sequence

import anywidget
import traitlets as t

from workbench.widgets.components import assets


class Slider(anywidget.AnyWidget):
    """A slider with the accessible name `name` and the visible caption `label`."""

    _esm = assets.read_script("slider")

    name = t.Unicode().tag(sync=True)
    label = t.Unicode().tag(sync=True)
    stops = t.List(t.Float()).tag(sync=True)
    value = t.Float().tag(sync=True)

    def __init__(self, name: str, stops: Sequence[float], value: float, label: str = "") -> None:
        super().__init__(name=name, label=label, stops=list(stops), value=value)
