"""The editor of the columns that aggregate rules add to the golden records."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.results.golden import GoldenRecords
from workbench.io.headers import make_unique_name
from workbench.schema.attribute_pairing import is_amount_column
from workbench.schema.headers import is_birth_header
from workbench.schema.roles import encode_columns
from workbench.schema.value_overlap import ColumnProfile
from workbench.survivorship.rules import GoldenRule, parse_golden_rules
from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    NO_SELECTION,
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_row,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.inputs.row_names import RowNames

# For each label: the rule, the type of column that it reads, and the default name of its result.
FIGURES = {
    "Total": ("sum", "amount", "total"),
    "Average": ("mean", "amount", "average"),
    "Number of rows": ("count", None, "row_count"),
    "First date": ("smallest", "date", "first_date"),
    "Last date": ("largest", "date", "last_date"),
    "Lowest amount": ("smallest", "amount", "lowest"),
    "Highest amount": ("largest", "amount", "highest"),
}
DECIMAL_OPTIONS = {"Automatic": NO_SELECTION, "1,234.50": ".", "1.234,50": ","}
INFERENCE_SAMPLE_ROWS = 2000
REMOVE_LABEL = "Remove"


class TotalsView(w.Box):
    """Each addition or removal calls `on_change(rules)` with all golden rules."""

    def __init__(self, panel: Panel, on_change: Callable[[list[GoldenRule]], object]) -> None:
        self._panel, self._on_change = panel, on_change
        self._records = pd.DataFrame()
        self.figure_dropdown = w.Dropdown(description="Figure", options=list(FIGURES))
        self.column_dropdown = w.Dropdown(description="Of the column")
        self.decimal_dropdown = w.Dropdown(description="Written as", options=DECIMAL_OPTIONS)
        self.name_input = add_css_classes(w.Text(description="Name of the new column"), "wb-grow")
        self.add_button = create_button("Add the column")
        self.totals = PagedTable(
            panel, "Added columns", page_size=8, sortable=False, on_cell=self._remove_total,
            empty="None yet. Choose a figure above, and add it.",
        )  # fmt: skip
        self.skipped = PagedTable(panel, "Cells left out", page_size=8)
        self.results = PagedTable(panel, "Records with their totals", page_size=8)
        self._notes = HtmlText()
        self._skipped_card = create_card("Cells left out", self.skipped)
        self._results_card = create_card("Records", self.results)
        panel.on(self.figure_dropdown, self._suggest_inputs)
        panel.on(self.add_button, self._add_total)
        form = create_row(
            self.figure_dropdown,
            self.column_dropdown,
            self.decimal_dropdown,
            self.name_input,
            self.add_button,
        )
        super().__init__(
            [
                create_card("", form, self.totals, self._notes),
                self._results_card,
                self._skipped_card,
            ]
        )
        self.add_class("wb-stack")

    def show(
        self, records: pd.DataFrame, rules: Any, golden: GoldenRecords, name_columns: list[Hashable]
    ) -> None:
        """Display the added columns of `golden`, beside the `name_columns` of each record."""
        has_new_columns = not records.columns.equals(self._records.columns)
        self._records, self._rules = records, parse_golden_rules(rules, list(records.columns))
        masters = golden.table.set_index(golden.key)
        self._added_names = [name for name in masters if name not in records]
        if has_new_columns:
            self._default_columns = _infer_default_columns(records)
            self.column_dropdown.options = [(str(name), name) for name in records]
        self._suggest_inputs()
        descriptions = [golden.rules[name] for name in self._added_names]
        actions = [cells.render_badge(REMOVE_LABEL) for _ in self._added_names]
        rows = {"Column": self._added_names, "Holds": descriptions, "": actions}
        self.totals.show(pd.DataFrame(rows, dtype=object))
        self._notes.show(
            *(
                markup.render_note(item.message, "warn" if item.severity == "warning" else "info")
                for item in golden.diagnostics
            )
        )
        self.results.show(
            masters[[*name_columns, *self._added_names]], render_total_columns, index="Id"
        )
        self.skipped.show(golden.skipped, partial(_render_skipped_rows, RowNames(records)))
        set_visible(self._results_card, self._added_names)
        set_visible(self._skipped_card, len(self.skipped.frame))

    def _suggest_inputs(self) -> None:
        rule_name, column_type, default_name = FIGURES[self.figure_dropdown.value]
        self.column_dropdown.value = self._default_columns.get(column_type)
        self.column_dropdown.disabled = column_type is None
        set_visible(self.decimal_dropdown, rule_name in ("sum", "mean"))
        self.name_input.value = make_unique_name(default_name, [*self._records, *self._added_names])

    def _add_total(self) -> None:
        rule_name, column_type, _ = FIGURES[self.figure_dropdown.value]
        name, column = self.name_input.value.strip(), self.column_dropdown.value
        if column_type and column is None:
            raise WorkbenchError("Choose the column that the figure is taken from.")
        if not name or make_unique_name(name, [*self._records, *self._added_names]) != name:
            raise WorkbenchError("Give the new column a name that no other column has.")
        decimal = (self.decimal_dropdown.value or None) if rule_name in ("sum", "mean") else None
        self._on_change([*self._rules, GoldenRule((name,), rule_name, column, decimal=decimal)])

    def _remove_total(self, position: int, heading: Hashable) -> None:
        if heading == "":
            added = [rule for rule in self._rules if rule.adds_column(self._records.columns)]
            self._on_change([rule for rule in self._rules if rule is not added[position]])


def render_total_columns(page: pd.DataFrame) -> pd.DataFrame:
    """Right-align the numeric columns of `page`, with two decimals for fractional ones."""
    rendered = page.astype(object)
    for name, column in page.items():
        if pd.api.types.is_float_dtype(column):
            rendered[name] = [cells.render_number(value, "{:,.2f}") for value in column]
        elif pd.api.types.is_integer_dtype(column):
            rendered[name] = [cells.render_number(value, "{}") for value in column]
    return rendered


def _render_skipped_rows(row_names: RowNames, page: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Row": list(map(row_names.describe_row, page.index)),
        "Column": list(page["column"]),
        "Value": list(page["value"]),
        "Why": list(page["reason"]),
    }
    return pd.DataFrame(columns, dtype=object)


def _infer_default_columns(records: pd.DataFrame) -> dict[str | None, Hashable]:
    """Return the first column of amounts and of dates, under the keys "amount" and "date"."""
    sample = records.iloc[:: len(records) // INFERENCE_SAMPLE_ROWS + 1]
    defaults: dict[str | None, Hashable] = {}
    for name, column in encode_columns(sample, sample.columns).items():
        profile = ColumnProfile(column, None)
        if profile.is_date and not is_birth_header(name):
            defaults.setdefault("date", name)
        elif len(column.values) and is_amount_column(name, profile):
            defaults.setdefault("amount", name)
    return defaults
