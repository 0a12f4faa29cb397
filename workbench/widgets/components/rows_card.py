"""A card that lists the rows of a selected value, pattern, alert or check."""

import re
from collections.abc import Collection, Hashable
from functools import partial

import anywidget
import ipywidgets as w
import pandas as pd

from workbench.io.write import write_table
from workbench.utils.formatting import format_count
from workbench.widgets.components import assets, cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_row,
    create_spacer,
    set_visible,
)
from workbench.widgets.components.downloads import DownloadControls, Export
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.view_models.tables import get_file_stem, move_columns_first

MAX_STEM_LENGTH = 80


class ScrollAnchor(anywidget.AnyWidget):
    """A zero-size widget that scrolls its parent box into view."""

    _esm = assets.read_script("reveal")

    def scroll_into_view(self) -> None:
        self.send({})


class RowsCard(w.Box):
    """A titled table with highlighted leading columns. It is hidden until `show` is called."""

    def __init__(self, panel: Panel, name: str = "Rows") -> None:
        self.table = PagedTable(panel, name, page_size=8)
        self.download_controls = DownloadControls(
            panel, "Download these rows", self._get_export, "quiet"
        )
        self._row_names, self._source_stem, self._description = RowNames(), "table", ""
        self._title, self._scroll_anchor = HtmlText(), ScrollAnchor()
        toolbar = create_row(self._title, create_spacer(), self.download_controls, css="wb-centred")
        super().__init__([toolbar, self.table, self._scroll_anchor])
        self.add_class("wb-stack").add_class("wb-card")
        self.hide_rows()

    def set_source(self, table: pd.DataFrame) -> None:
        """Name the rows and the downloads after the file of `table`."""
        self._row_names, self._source_stem = RowNames(table), get_file_stem(table)

    def show(
        self, title: str, rows: pd.DataFrame, highlighted_columns: Collection[Hashable] = ()
    ) -> None:
        def highlight_columns(page: pd.DataFrame) -> pd.DataFrame:
            rendered = move_columns_first(page, highlighted_columns)
            for column in rendered.columns.intersection(list(highlighted_columns)):
                rendered[column] = [
                    cells.render_tinted(value, "info") for value in rendered[column]
                ]
            return rendered

        self._title.show(markup.render_heading(f"{format_count(len(rows), 'row')} {title}"))
        self.table.show(rows, highlight_columns, index=self._row_names)
        self._description = title
        set_visible(self, True)

    def scroll_into_view(self) -> None:
        self._scroll_anchor.scroll_into_view()

    def hide_rows(self) -> None:
        set_visible(self, False)

    def _get_export(self) -> Export:
        words = re.findall(r"\w+", f"{self._source_stem} rows {self._description}")
        return "_".join(words)[:MAX_STEM_LENGTH], partial(write_table, self.table.frame)
