"""The overlap of the sources, and the declaration of sources without duplicates."""

from collections.abc import Callable, Collection

import ipywidgets as w
import pandas as pd

from workbench.evaluation.overlap import SourceOverlap
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import HtmlText, create_card
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable

DUPLICATE_OPTIONS = {"merge": "May be merged", "separate": "Are all different"}
COUNT_HEADINGS = {
    "rows": "Rows",
    "entities": "Entities",
    "duplicates": "Duplicates",
    "shared": "Also elsewhere",
    "exclusive": "Only here",
}
ONE_SOURCE_MESSAGE = (
    "There is only one source",
    "Add a file as another source to see which entities the two share.",
)
MATRIX_HINT = "How many entities of the source on the left are also in the source on top."


class OverlapView(w.Box):
    """Calls `on_change(sources)` with the sources that are declared free of duplicates."""

    def __init__(self, panel: Panel, on_change: Callable[[list[str]], object]) -> None:
        self._on_change = on_change
        self._duplicate_free: Collection[str] = ()
        self.sources = PagedTable(
            panel, "Counts by source", page_size=12, sortable=False, on_menu=self._declare_source
        )
        self.matrix = PagedTable(panel, "Shared entities", page_size=12, sortable=False)
        hint = HtmlText(markup.render_hint(MATRIX_HINT))
        self._cards = (
            create_card("Each source", self.sources),
            create_card("Overlap", hint, self.matrix),
        )
        self._empty_card = create_card("", HtmlText(markup.render_empty_state(*ONE_SOURCE_MESSAGE)))
        super().__init__()
        self.add_class("wb-stack")

    def show(self, overlap: SourceOverlap | None, duplicate_free: Collection[str]) -> None:
        """Display `overlap`, and which sources are among `duplicate_free`."""
        self._duplicate_free = duplicate_free
        self.children = self._cards if overlap else [self._empty_card]
        if overlap is None:
            return
        summary = overlap.build_summary().set_index("source")
        self.sources.show(summary, self._render_source_rows, index="Source", keep_page=True)
        self.matrix.show(overlap.build_matrix(), _render_matrix_rows, index="Source")

    def _render_source_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        columns = {
            heading: list(map(cells.render_number, page[name]))
            for name, heading in COUNT_HEADINGS.items()
        }
        columns["Its own rows"] = [
            cells.render_dropdown(
                "separate" if source in self._duplicate_free else "merge",
                DUPLICATE_OPTIONS,
                f"Rows of {source}",
            )
            for source in page.index
        ]
        return pd.DataFrame(columns, dtype=object)

    def _declare_source(self, source: str, choice: str) -> None:
        others = [name for name in self._duplicate_free if name != source]
        self._on_change([*others, source] if choice == "separate" else others)


def _render_matrix_rows(page: pd.DataFrame) -> pd.DataFrame:
    rows = [
        [
            None
            if other == source
            else cells.render_meter(
                count / counts[source], f"{count:,} ({count / counts[source]:.0%})"
            )
            for other, count in counts.items()
        ]
        for source, counts in page.iterrows()
    ]
    return pd.DataFrame(rows, columns=page.columns, dtype=object)
