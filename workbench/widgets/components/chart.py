"""The widget that renders Altair charts, without network access."""

import json
from collections.abc import Callable
from typing import Any

import anywidget
import pandas as pd
import traitlets as t

from workbench.widgets.components import assets
from workbench.widgets.components.panel import Panel


class ChartView(anywidget.AnyWidget):
    """A chart that fills the width of its container and follows the page's theme.

    `on_click(datum)` receives the record of a clicked mark, and `on_drag(x)` the x value under the
    pointer during a drag. Their exceptions appear in the banner of `panel`.
    """

    _esm = assets.read_script("chart")

    options = t.Dict().tag(sync=True)
    spec = t.Dict().tag(sync=True)
    data = t.Dict().tag(sync=True)
    params = t.Dict().tag(sync=True)

    def __init__(
        self,
        panel: Panel,
        name: str,
        *,
        on_click: Callable[[dict[str, Any]], object] | None = None,
        on_drag: Callable[[float], object] | None = None,
    ) -> None:
        super().__init__(options={"name": name, "click": bool(on_click), "drag": bool(on_drag)})
        handlers = {"click": on_click, "drag": on_drag}
        self._handlers = {
            event: panel.wrap_handler(handler) for event, handler in handlers.items() if handler
        }
        self.on_msg(self._on_message)

    def show(self, chart: Any) -> None:
        """Render `chart`, an Altair chart or its `to_dict()`. None clears the view."""
        self.spec = chart.to_dict() if hasattr(chart, "to_dict") else chart or {}

    def update_data(self, data: dict[str, pd.DataFrame] | None = None, **params: Any) -> None:
        """Replace named datasets and set `params`, which is much faster than `show`."""
        rows = {
            name: json.loads(frame.to_json(orient="records"))
            for name, frame in (data or {}).items()
        }
        with self.hold_sync():
            self.data = {**self.data, **rows}
            self.params = {**self.params, **params}

    def _on_message(self, _: object, message: dict[str, Any], __: object) -> None:
        if message["event"] == "library":
            self.send({"event": "library"}, [assets.load_chart_library()])
        else:
            self._handlers[message["event"]](message["value"])
