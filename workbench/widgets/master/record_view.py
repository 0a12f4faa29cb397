"""A view of one golden record: provenance, alternative values and pins."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.results.golden import GoldenRecords
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.inputs.row_names import RowNames

MAX_TOOLTIP_ROWS = 20


class GoldenRecordView(w.Box):
    """Calls `on_pin(column, value)` and `on_unpin(column)` for the displayed record."""

    def __init__(
        self,
        panel: Panel,
        on_pin: Callable[[Hashable, Any], object],
        on_unpin: Callable[[Hashable], object],
    ) -> None:
        self.cluster: Any = None
        self.column: Hashable = None
        self.row_names = RowNames()
        self.cells = PagedTable(
            panel,
            "Cells of the record",
            page_size=12,
            select="one",
            sortable=False,
            on_select=self._open_selected_cell,
        )
        self.values = PagedTable(
            panel, "Values in its rows", page_size=5, sortable=False, wrap=True,
            empty="Blank in every row.",
            on_cell=lambda position, _: on_pin(self.column, self.values.frame.value[position]),
        )  # fmt: skip
        self.value_input = add_css_classes(w.Text(description="Or type a value"), "wb-grow")
        self.pin_button, self.unpin_button = create_button("Pin"), create_button("Unpin", "quiet")
        panel.on(
            self.pin_button, lambda: on_pin(self.column, self.value_input.value.strip() or None)
        )
        panel.on(self.unpin_button, lambda: on_unpin(self.column))
        self.title, self._cell_description = HtmlText(), HtmlText()
        pin_controls = create_row(self.value_input, self.pin_button, self.unpin_button)
        cell = create_stack(self._cell_description, self.values, pin_controls, css="wb-golden-cell")
        super().__init__([self.title, create_stack(self.cells, css="wb-origins"), cell])
        self.add_class("wb-stack").add_class("wb-card")

    def show(
        self, golden: GoldenRecords, cluster: Any, pins: Mapping[Hashable, Any], column: Hashable
    ) -> None:
        """Display the record of `cluster`, overlaying `pins`, which `golden` does not contain."""
        self._golden, self.cluster, self._pins = golden, cluster, pins
        origins = golden.origins(cluster)
        names = list(origins.column)
        self.cells.show(origins, self._render_origin_rows)
        column = column if column in names else names[0]
        self.cells.select_rows([names.index(column)])
        self._open_cell(column)

    def _render_origin_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        rows = []
        for name, value, label, rule in page[["column", "value", "row", "rule"]].to_numpy():
            if name in self._pins:
                rows.append([name, self._pins[name], cells.render_badge("Pinned", "warn")])
            else:
                origin = (
                    None
                    if pd.isna(value)
                    else "several"
                    if label is None
                    else self.row_names.describe_row(label)
                )
                rows.append([name, value, cells.render_tinted(origin, "plain", rule)])
        return pd.DataFrame(rows, columns=["Column", "Value", "From"], dtype=object)

    def _open_selected_cell(self) -> None:
        self._open_cell(self.cells.frame.column[self.cells.selected_labels[0]])

    def _open_cell(self, column: Hashable) -> None:
        self.column, is_pinned = column, column in self._pins
        alternates = self._golden.alternates(self.cluster, column)
        if is_pinned:
            alternates["chosen"] = alternates.value == self._pins[column]
        self.values.show(alternates, partial(_render_value_rows, self.row_names))
        rule_text = "Pinned by hand" if is_pinned else f"Rule: {self._golden.rules[column]}"
        self._cell_description.show(
            markup.render_heading(column),
            markup.render_hint(rule_text, ". Click a value to pin it."),
        )
        self.value_input.value = ""
        set_visible(self.unpin_button, is_pinned)


def _render_value_rows(row_names: RowNames, page: pd.DataFrame) -> pd.DataFrame:
    def render_source_rows(labels: list[Any]) -> cells.RichCell:
        suffix = f" +{len(labels) - 1:,}" * (len(labels) > 1)
        names = ", ".join(map(row_names.describe_row, labels[:MAX_TOOLTIP_ROWS]))
        return cells.render_tinted(row_names.describe_row(labels[0]) + suffix, "plain", names)

    badges = [
        cells.render_badge("In use", "info") if is_chosen else None for is_chosen in page.chosen
    ]
    rendered = {
        "Value": list(page.value),
        "Found in": list(map(render_source_rows, page.rows)),
        "": badges,
    }
    return pd.DataFrame(rendered, dtype=object)
