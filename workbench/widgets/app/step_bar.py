"""The workflow's navigation bar."""

import anywidget
import traitlets as t

from workbench.widgets.components import assets


class StepBar(anywidget.AnyWidget):
    """A navigation bar. `value` is the selected step, and `subject` the name of the open file."""

    _esm = assets.read_script("steps")

    steps = t.List(t.Unicode()).tag(sync=True)
    value = t.Unicode().tag(sync=True)
    subject = t.Unicode().tag(sync=True)
