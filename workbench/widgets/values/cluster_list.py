"""A paged list of value clusters. The values stay in the kernel."""

from collections.abc import Callable
from typing import Any

import anywidget
import numpy as np
import traitlets as t

from workbench.widgets.components import assets
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.workspace.view_models.value_review import ValueReview

PAGE_SIZE = 12
_INITIAL_VALUE_COUNT, _EXPANSION_VALUE_COUNT = 12, 200


class ValueClusterList(anywidget.AnyWidget):
    """Edits a `ValueReview`, and calls `on_change()` after each decision."""

    _esm = assets.read_script("value_clusters")

    page = t.Dict().tag(sync=True)

    def __init__(self, panel: Panel, on_change: Callable[[], object]) -> None:
        super().__init__()
        self.review: ValueReview = UNSET
        self.clusters = np.empty(0, np.int64)
        self._on_change, self._version, self._page_start = on_change, 0, 0
        self._shown_value_counts: dict[int, int] = {}
        handle_message = panel.wrap_handler(self.handle_message)
        self.on_msg(lambda _, message, __: handle_message(message))

    def show(self, review: ValueReview, clusters: np.ndarray) -> None:
        """Display the first page of the `clusters` of `review`."""
        self._version += review is not self.review
        self.review, self.clusters, self._page_start = review, clusters, 0
        self._shown_value_counts = {}
        self.render_page()

    def handle_message(self, message: dict[str, Any]) -> None:
        """Handle a browser event, unless its version refers to an earlier review."""
        if message.get("version", self._version) != self._version:
            return
        review = self.review
        match message:
            case {"event": "turn", "by": page_offset}:
                start = self._page_start + page_offset * PAGE_SIZE
                self._page_start = start if 0 <= start < len(self.clusters) else self._page_start
            case {"event": "expand", "cluster": cluster}:
                shown_count = self._shown_value_counts.get(cluster, _INITIAL_VALUE_COUNT)
                self._shown_value_counts[cluster] = shown_count + _EXPANSION_VALUE_COUNT
            case {"event": "accept", "cluster": cluster, "value": is_accepted}:
                review.is_accepted[cluster] = is_accepted
            case {"event": "edit", "cluster": cluster, "value": text}:
                review.set_canonical_value(cluster, text)
            case {"event": "use", "index": index}:
                review.set_canonical_value(int(review.labels[index]), review.values[index].as_py())
            case {"event": "exclude", "index": index, "value": is_excluded}:
                review.set_excluded(index, is_excluded)
        self.render_page()
        if message["event"] not in ("turn", "expand"):
            self._on_change()

    def render_page(self) -> None:
        """Send the current page to the browser."""
        self.page = {
            "version": self._version,
            "start": self._page_start,
            "total": len(self.clusters),
            "clusters": [
                self.review.describe_cluster(
                    cluster, self._shown_value_counts.get(cluster, _INITIAL_VALUE_COUNT)
                )
                for cluster in self.clusters[self._page_start :][:PAGE_SIZE].tolist()
            ],
        }
