"""The households of the golden records: their options, their list and their members."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ipywidgets as w
import pandas as pd

from workbench.api.results.households import HOUSEHOLD_ID, Households
from workbench.households.columns import AUTO, HouseholdOptions
from workbench.utils.formatting import format_count
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_row,
    create_spacer,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.master.totals_view import render_total_columns
from workbench.workspace.view_models.tables import find_rows_with_words

SURNAME_OPTIONS = {
    "Only one surname": 1,
    "Up to two surnames": 2,
    "Up to three": 3,
    "Up to five": 5,
}
INTRODUCTION = (
    "People at one address form a household. Each person is in exactly one, at their current "
    "address. Downloads then include the households, with your totals."
)
JOB_KEY = "households"


class HouseholdsState(NamedTuple):
    """A result with its lazily computed parts, which are built in the background."""

    households: Households
    table: pd.DataFrame  # Indexed by household id.
    notes: list[str]


class HouseholdsView(w.Box):
    """Calls `on_change(options)` to form households, and `on_change(None)` to drop them."""

    def __init__(
        self, panel: Panel, on_change: Callable[[HouseholdOptions | None], object]
    ) -> None:
        self._panel, self._on_change = panel, on_change
        self._options: HouseholdOptions | None = None
        self._state: HouseholdsState | None = None
        self.address_dropdown = w.Dropdown(description="Street address")
        self.date_dropdown = w.Dropdown(description="Who moved lives at")
        self.surnames_dropdown = w.Dropdown(
            description="One household has", options=SURNAME_OPTIONS
        )
        self.form_button = create_button("Form households")
        self.drop_button = create_button("Leave households out", "quiet")
        self.search = add_css_classes(
            w.Text(description="Search", placeholder="Any words"), "wb-grow"
        )
        self.households = PagedTable(
            panel, "Households", page_size=8, select="one", on_select=self._open_household,
            empty="No household has these words.",
        )  # fmt: skip
        self.members = PagedTable(panel, "Rows of the household", page_size=8, sortable=False)
        self._introduction = HtmlText(markup.render_hint(INTRODUCTION))
        self._summary, self._notes, self._members_title = HtmlText(), HtmlText(), HtmlText()
        dropdowns = self.address_dropdown, self.date_dropdown, self.surnames_dropdown
        for dropdown in dropdowns:
            panel.on(dropdown, self._handle_option_change)
        panel.on(self.form_button, self._submit_options)
        panel.on(self.drop_button, partial(on_change, None))
        panel.on(self.search, self._start_search)
        self._members_card = create_card("", self._members_title, self.members)
        self._results = create_stack(
            self._summary,
            self._notes,
            create_card("", create_row(self.search), self.households),
            self._members_card,
        )
        controls = create_row(*dropdowns, create_spacer(), self.drop_button, self.form_button)
        super().__init__([create_card("", self._introduction, controls), self._results])
        self.add_class("wb-stack")

    def show(
        self,
        records: pd.DataFrame,
        options: HouseholdOptions | None,
        compute_households: Callable[[], Households],
    ) -> None:
        """Display `options`, and unless they are None, the result of `compute_households`."""
        self._records, self._options = records, options
        shown = options or HouseholdOptions()
        latest = [(f"The latest by {name}", name) for name in records]
        surname_options = SURNAME_OPTIONS | (
            {}
            if shown.max_surnames in SURNAME_OPTIONS.values()
            else {f"Up to {shown.max_surnames}": shown.max_surnames}
        )
        with self._panel.suppress_events():
            # A dropdown takes None for "no selection", so "" stands for it, as in recipes.
            _set_choices(
                self.address_dropdown,
                [("Automatic", ""), *((str(n), n) for n in records)],
                shown.address,
            )
            _set_choices(
                self.date_dropdown,
                [("The latest address", AUTO), ("The most frequent address", ""), *latest],
                shown.date,
            )
            _set_choices(self.surnames_dropdown, list(surname_options.items()), shown.max_surnames)
        for widget in self._introduction, self.form_button:
            set_visible(widget, not options)
        set_visible(self.drop_button, options)
        set_visible(self._results, options and self._state)
        if options:
            compute_state = partial(_build_state, compute_households)
            self._panel.run_job(
                "Forming households", compute_state, self._render_state, key=JOB_KEY
            )
        else:
            self._panel.cancel_jobs(JOB_KEY)
            self._state = None

    def _handle_option_change(self) -> None:
        if self._options:
            self._submit_options()

    def _submit_options(self) -> None:
        values = {
            "address": self.address_dropdown.value,
            "date": self.date_dropdown.value,
            "max_surnames": self.surnames_dropdown.value,
        }
        self._on_change(HouseholdOptions.from_dict(values))

    def _render_state(self, state: HouseholdsState) -> None:
        self._state, summary = state, state.households.summary
        self._summary.show(
            markup.render_tiles(
                markup.render_tile(
                    "Households",
                    summary.households,
                    f"of {format_count(summary.people, 'person', 'people')}",
                ),
                markup.render_tile("Largest", summary.largest, "people"),
                markup.render_tile("Moved", summary.moved, "have several addresses"),
                markup.render_tile("No address", summary.no_address, "people"),
                markup.render_tile(
                    "Shared addresses", summary.shared_addresses, "several households"
                ),
            ),
        )
        self._notes.show(markup.render_notes(state.notes))
        set_visible(self._results, True)
        self._start_search(delay=0)

    def _start_search(self, delay: float = 0.25) -> None:
        if self._state:
            find_households = partial(
                _filter_households, self._state, self._records, self.search.value
            )
            self._panel.run_job(
                "Searching", find_households, self._show_households, key=JOB_KEY, delay=delay
            )

    def _show_households(self, table: pd.DataFrame) -> None:
        self.households.show(table, render_total_columns, index="Id")
        self.households.select_rows(self.households.page["positions"][:1])
        self._open_household()

    def _open_household(self) -> None:
        set_visible(self._members_card, self.households.selected_labels)
        if self._state and self.households.selected_labels:
            (household_id,) = self.households.selected_labels
            self._members_title.show(markup.render_heading(f"Rows of household {household_id}"))
            self.members.show(self._state.households.members(household_id), _render_member_rows)


def _set_choices(dropdown: w.Dropdown, choices: list[tuple[str, Any]], value: Any) -> None:
    if list(dropdown.options) != choices:
        dropdown.options = choices
    values = [choice for _, choice in choices]
    value = "" if value is None else value
    dropdown.value = value if value in values else values[0]


def _build_state(compute_households: Callable[[], Households]) -> HouseholdsState:
    households = compute_households()
    table = households.table.set_index(HOUSEHOLD_ID)
    by_size = table.sort_values(table.columns[0], ascending=False, kind="stable")
    return HouseholdsState(households, by_size, households.notes)


def _filter_households(state: HouseholdsState, records: pd.DataFrame, query: str) -> pd.DataFrame:
    if not (words := query.split()):
        return state.table
    ids = state.households.labels.to_numpy()[find_rows_with_words(records, words)]
    return state.table[state.table.index.isin(ids)]


def _render_member_rows(page: pd.DataFrame) -> pd.DataFrame:
    is_current = page.columns[1]
    rendered = page.astype(object)
    rendered[is_current] = [
        cells.render_badge("here", "good") if flag else cells.render_badge("other or none")
        for flag in page[is_current]
    ]
    return rendered.set_axis(["Person", "Lives", *page.columns[2:]], axis="columns")
