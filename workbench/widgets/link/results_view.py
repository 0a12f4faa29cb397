"""The Links tab of the Link step: the threshold, the review pair and the result tables."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np

from workbench.widgets.components import markup
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    add_css_classes,
    create_card,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.downloads import DownloadControls, Export
from workbench.widgets.components.notice import Notice
from workbench.widgets.components.pair_view import PairView
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.slider import Slider
from workbench.widgets.components.table import PagedTable
from workbench.widgets.link.rendering import render_link_rows, render_link_tiles
from workbench.widgets.match.tuner import build_histogram_data, build_histogram_spec
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.linking.result_state import LinkResultState
from workbench.workspace.tuning import PROBABILITY_STOPS

NO_EFFECT_TEXT = "Each answer is kept, and can be undone."


class LinkResultsView:
    """The controls of the Links tab.

    The review controls call `on_answer(verdict)` and `on_undo()`. A click on a link calls
    `on_link_click(left_label, right_label)`.
    """

    def __init__(
        self,
        panel: Panel,
        on_answer: Callable[[str], object],
        on_undo: Callable[[], object],
        on_link_click: Callable[[Any, Any], object],
        get_export: Callable[[], Export],
    ) -> None:
        def handle_click(label: int, _: object) -> None:
            on_link_click(self.links.frame["left"][label], self.links.frame["right"][label])

        self._panel = panel
        self.slider = Slider("Threshold", PROBABILITY_STOPS, 0.5, "Threshold")
        self.histogram = ChartView(panel, "Histogram of scores")
        self.pair = PairView(panel, on_answer, on_undo, autofocus=True)
        self.links: PagedTable = PagedTable(
            panel, "Links", page_size=8, sortable=False, empty="No links.", on_cell=handle_click
        )
        self.unlinked_left, self.unlinked_right = (
            PagedTable(panel, name, page_size=12, empty="Every row has a link.")
            for name in ("Rows with no link", "Rows of the second file with no link")
        )
        self.tabs = Tabs(
            {
                "To review": self.pair,
                "Linked, weakest first": self.links,
                "Only in the first": self.unlinked_left,
                "Only in the second": self.unlinked_right,
            }
        )
        self.download_controls = DownloadControls(
            panel, "Download the result", get_export, "primary"
        )
        self.plan_notice, self.answer_notice = Notice(panel), Notice(panel)
        self.result_notice, self.effect = Notice(panel), HtmlText()
        self._summary_tiles = add_css_classes(HtmlText(), "wb-grow")
        title = HtmlText(
            markup.render_heading("Links by chance of a match"),
            markup.render_hint("Drag the line: what lies to its right is linked."),
        )
        self._histogram_card = create_card(
            "", create_stack(title, self.histogram, self.slider, css="wb-histogram")
        )
        summary = create_row(self._summary_tiles, self.download_controls, css="wb-link-figures")
        self.children = [
            self.plan_notice,
            self.answer_notice,
            self.result_notice,
            create_row(self._histogram_card, summary, css="wb-link-result"),
            create_card("", self.effect, self.tabs),
        ]

    def _show_histogram(self, counts: np.ndarray | None) -> None:
        """Display the link `counts` per score interval, or hide the histogram for None."""
        set_visible(self._histogram_card, counts is not None)
        if counts is None:
            return
        self.histogram.update_data(build_histogram_data(PROBABILITY_STOPS, counts))
        if not self.histogram.spec:
            self._panel.run_job("Drawing", build_histogram_spec, self.histogram.show, key="chart")

    def show_state(self, state: LinkResultState, column_pairs: Mapping[Hashable, Hashable]) -> None:
        """Display the summary, the links and the unlinked rows of `state`."""
        self._show_histogram(state.histogram)
        self.effect.show(markup.render_hint(state.effect or NO_EFFECT_TEXT))
        self._summary_tiles.show(render_link_tiles(state))
        self.links.show(state.pairs, partial(render_link_rows, state, column_pairs), keep_page=True)
        self.unlinked_left.show(state.unlinked_left, index=RowNames(state.left), keep_page=True)
        self.unlinked_right.show(state.unlinked_right, index=RowNames(state.right), keep_page=True)
