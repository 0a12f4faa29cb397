"""A paged table. The DataFrame stays in the kernel, and the browser receives one page."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import anywidget
import numpy as np
import pandas as pd
import traitlets as t

from workbench.project.snapshot import KEY_COLUMNS
from workbench.widgets.components import assets
from workbench.widgets.components.cells import RichCell, format_cell_text
from workbench.widgets.components.panel import Panel
from workbench.workspace.inputs.row_names import RowNames

MAX_DISPLAY_COLUMNS = 100

PageRenderer = Callable[[pd.DataFrame], pd.DataFrame]


class PagedTable(anywidget.AnyWidget):
    """A table with paging, sorting and selection, by mouse or keyboard.

    `select` is "none", "one" or "many". A selection change calls `on_select()`, a click calls
    `on_cell(label, column)`, and a dropdown change calls `on_menu(label, value)`. Their exceptions
    appear in the banner of `panel`. `chosen` holds the selected row positions.
    """

    _esm = assets.read_script("table")

    options = t.Dict().tag(sync=True)
    page = t.Dict().tag(sync=True)
    chosen = t.List(t.Int()).tag(sync=True)

    def __init__(
        self,
        panel: Panel,
        name: str,
        *,
        page_size: int = 15,
        select: str = "none",
        sortable: bool = True,
        wrap: bool = False,
        empty: str = "No rows.",
        on_select: Callable[[], object] | None = None,
        on_cell: Callable[[Any, Any], object] | None = None,
        on_menu: Callable[[Any, str], object] | None = None,
    ) -> None:
        options = {"name": name, "select": select, "sortable": sortable, "wrap": wrap}
        super().__init__(options={**options, "empty": empty, "clickable": bool(on_cell)})
        self.page_size = page_size
        self._on_select, self._on_cell, self._on_menu = on_select, on_cell, on_menu
        self._version = 0
        handle_message = panel.wrap_handler(self.handle_message)
        self.on_msg(lambda _, message, __: handle_message(message))
        self.show(pd.DataFrame())

    def show(
        self,
        frame: pd.DataFrame,
        render_rows: PageRenderer | None = None,
        *,
        index: str | RowNames | None = None,
        keep_page: bool = False,
    ) -> None:
        """Display `frame`, with its index under the heading `index`, or named by `index`.

        `render_rows` maps the rows of one page to the displayed columns, which hold text or
        `RichCell`s. A column that is also in `frame` sorts by the values of `frame`. `keep_page`
        preserves the current page and sort order.
        """
        self.frame, self._render_rows = frame, render_rows
        self._index_heading, self._row_names = (
            ("Row", index) if isinstance(index, RowNames) else (index, RowNames())
        )
        self._version += 1
        if not keep_page:
            self._page_start = 0
            self._sorting: tuple[Hashable, bool] | None = None
        self._apply_sort()
        with self.hold_sync():
            self.chosen = []
            self._render_page()

    @property
    def selected_labels(self) -> list[Any]:
        """The index labels of the selected rows."""
        return self.frame.index[self.chosen].tolist()

    def select_rows(self, positions: Iterable[int]) -> None:
        """Select `positions` of `frame` and show the first one. Does not call `on_select`."""
        with self.hold_sync():
            self.chosen = [int(position) for position in positions]
            if self.chosen:
                self._page_start = self.chosen[0]
                if self._order is not None:
                    self._page_start = int(np.argmax(self._order == self.chosen[0]))
                self._render_page()

    def handle_message(self, message: dict[str, Any]) -> None:
        """Handle a browser event, unless its version refers to an earlier frame."""
        if message.get("version", self._version) != self._version:
            return
        match message["event"]:
            case "turn":
                self._turn_page(message["by"], message.get("land"))
            case "sort":
                self._sort_by(self._columns[message["column"]])
            case "select":
                self._set_selection(message["rows"])
            case "cell" if self._on_cell:
                self._on_cell(self.frame.index[message["row"]], self._columns[message["column"]])
            case "menu" if self._on_menu:
                self._on_menu(self.frame.index[message["row"]], message["value"])

    def _set_selection(self, positions: list[int]) -> None:
        self.chosen = positions
        if self._on_select:
            self._on_select()

    def _turn_page(self, page_offset: int, row_to_select: int | None) -> None:
        """Move by `page_offset` pages, and select `row_to_select` of the new page if given."""
        self._page_start += page_offset * self.page_size
        self._render_page()
        if row_to_select is not None:
            self._set_selection([self.page["positions"][row_to_select]])

    def _sort_by(self, column: Hashable) -> None:
        """Cycle the order of `column` through ascending, descending and unsorted."""
        next_sorting = {(column, True): (column, False), (column, False): None}
        self._sorting = next_sorting.get(self._sorting or (None, False), (column, True))
        self._page_start = 0
        self._apply_sort()
        self._render_page()

    def _apply_sort(self) -> None:
        self._order: np.ndarray | None = None
        if self._sorting and self._sorting[0] in self.frame.columns:
            column, ascending = self._sorting
            values = _build_sort_key(self.frame[column].reset_index(drop=True))
            self._order = values.sort_values(ascending=ascending, kind="stable").index.to_numpy()

    def _render_page(self) -> None:
        row_count, page_size = len(self.frame), self.page_size
        self._page_start = max(0, min(self._page_start, row_count - 1)) // page_size * page_size
        positions = np.arange(self._page_start, min(self._page_start + page_size, row_count))
        if self._order is None:
            rows = self.frame.iloc[self._page_start : self._page_start + page_size]
        else:
            positions = self._order[positions]
            rows = self.frame.take(positions)
        rendered = self._render_rows(rows) if self._render_rows and row_count else rows
        visible = (
            rendered.iloc[:, :MAX_DISPLAY_COLUMNS]
            if rendered.shape[1] > MAX_DISPLAY_COLUMNS
            else rendered
        )
        self._columns = list(visible.columns)
        self.page = {
            "version": self._version,
            "columns": [
                self._describe_column(name, dtype) for name, dtype in visible.dtypes.items()
            ],
            "rows": [
                list(map(_render_cell, row)) for row in visible.to_numpy(dtype=object).tolist()
            ],
            "index": self._index_heading,
            "labels": self._format_labels(rows.index),
            "positions": positions.tolist(),
            "start": self._page_start,
            "total": row_count,
            "hidden_columns": rendered.shape[1] - visible.shape[1],
        }

    def _format_labels(self, labels: pd.Index) -> list[str | None]:
        """Return the row names. A project's only source is not mentioned."""
        has_one_source = list(labels.names) == KEY_COLUMNS and len(labels.levels[0]) == 1
        texts = []
        for label in labels:
            name = self._row_names.get_name(label)
            if has_one_source and name == label:
                name = label[1]
            texts.append(
                format_cell_text(" · ".join(map(str, name)) if isinstance(name, tuple) else name)
            )
        return texts

    def _describe_column(self, name: Hashable, dtype: Any) -> dict[str, Any]:
        order = None
        if self._sorting and self._sorting[0] == name:
            order = "ascending" if self._sorting[1] else "descending"
        return {
            "name": format_cell_text(name) or "",
            "numeric": dtype.kind in "iuf",
            "sortable": self.options["sortable"] and name in self.frame.columns,
            "order": order,
        }


def _render_cell(value: Any) -> Any:
    return value if isinstance(value, RichCell) else format_cell_text(value)


def _build_sort_key(values: pd.Series) -> pd.Series:
    """Return a numeric key if all text in `values` is numeric, else a case-insensitive key."""
    if values.dtype.kind != "O":
        return values
    text = values.astype("str").str.strip().replace("", None)
    if text.dropna().str.fullmatch(r"-?[0-9]+(\.[0-9]+)?").all():
        return text.astype(float)
    return text.str.lower()
