"""The `ValueCleaner` widget, which reviews and applies the result of `cluster_values`."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd
import traitlets as t

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.values import cluster_values, replace_values
from workbench.io.tables import as_table
from workbench.io.write import write_table
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.validation import find_column
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_row,
    create_spacer,
    escape_label,
    set_visible,
)
from workbench.widgets.components.downloads import DownloadControls, Export
from workbench.widgets.components.editor import DEBOUNCE_SECONDS
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET, DataFrameTrait
from workbench.widgets.values.cluster_list import ValueClusterList
from workbench.workspace.script import Code, Script
from workbench.workspace.view_models.value_review import ValueReview, suggest_column

_TOLERANCES = {"Formatting only": "strict", "Likely typos": "standard", "Possible typos": "loose"}
_SUBTITLE = (
    "Tick the groups that are right. Nothing changes until you apply, and that can be undone."
)


class ValueCleaner(Panel):
    """Group the spellings in a column, and replace the accepted ones. The input is not modified.

    Parameters
    ----------
    table : DataFrame or path
        The data to clean.
    column : Hashable, optional
        The column to open on. Defaults to one that is likely to have spelling variants.
    steps : iterable of mapping
        The `steps` of an earlier cleaner or `RuleEditor`, which are applied again.

    Attributes
    ----------
    table : DataFrame
        The table after all applied steps.
    steps : tuple of mapping
        The column and the replacements of each Apply, as `Project.add(fixes=)` takes them.
    """

    table = DataFrameTrait()
    steps: Any = t.Tuple()

    def __init__(
        self, table: Any, column: Hashable | None = None, *, steps: Iterable[Mapping[str, Any]] = ()
    ) -> None:
        super().__init__("Clean up values", _SUBTITLE)
        self.table = self._original_table = as_table(table)
        self.steps = tuple(map(dict, steps))
        if not len(self.table.columns):
            raise WorkbenchError("table has no columns.")
        self.file_name = "cleaned.csv"
        self._review: ValueReview = UNSET
        self._review_column: Hashable | None = None
        self._reviews_by_column: dict[Hashable, ValueReview] = {}
        self._applied_reviews: list[ValueReview] = []  # Undo restores their decisions.
        self._build_layout()
        if column is not None and not self.steps:
            column = find_column(column, self.table.columns)
        self._replay_steps(self.steps, column)

    def _build_layout(self) -> None:
        self.column_selector = w.Dropdown(description="Column")
        self.tolerance_selector = w.ToggleButtons(
            options=_TOLERANCES, value="standard", description="Group by"
        )
        self.search_box = w.Text(description="Find a value", placeholder="Also ungrouped ones")
        self.accept_button = create_button("Tick all")
        self.clear_button = create_button("Untick all", "quiet")
        self.apply_button = create_button("Apply", "primary", disabled=True)
        self.undo_button = create_button("Undo", disabled=True)
        self.download_controls = DownloadControls(
            self, "Download the table", self._get_export, "quiet"
        )
        self.cluster_list = ValueClusterList(self, self._show_summary)
        self._tiles, self._empty_state, self._status = HtmlText(), HtmlText(), HtmlText()
        set_visible(self.cluster_list, False)
        selection_buttons = self.accept_button, self.clear_button
        actions = self._status, self.download_controls, self.undo_button, self.apply_button
        self.show(
            create_row(
                self.column_selector, self.tolerance_selector, create_spacer(), self.search_box
            ),
            self._tiles,
            create_card(
                "",
                create_row(*selection_buttons, create_spacer(), *actions, css="wb-centred"),
                self._empty_state,
                self.cluster_list,
            ),
        )
        self.on(self.column_selector, self._start_clustering)
        self.on(self.tolerance_selector, self._start_clustering)
        self.on(self.search_box, self._start_search)
        self.on(self.accept_button, self.accept_all)
        self.on(self.clear_button, lambda: self.accept_all(False))
        self.on(self.apply_button, self.apply_replacements)
        self.on(self.undo_button, self.undo)

    @property
    def code(self) -> str:
        script = Script()
        script.add_fixed_table(self._original_table, self.steps)
        if len(pending := self.replacements):
            replacements = dict(zip(pending["value"], pending["canonical"], strict=True))
            script.add_lines("", "# Not applied yet.")
            arguments = Code("fixed"), self._review_column, replacements
            script.add_call("preview", "wb.replace_values", *arguments)
        return str(script)

    @property
    def replacements(self) -> pd.DataFrame:
        """The `value`, `count` and `canonical` of each value that Apply would change."""
        if self._review is None:
            return pd.DataFrame(columns=["value", "count", "canonical"])
        return self._review.build_replacements()

    def accept_all(self, is_accepted: bool = True) -> None:
        """Accept the listed groups, on all pages.

        Parameters
        ----------
        is_accepted : bool
            False withdraws their acceptance.
        """
        if self._review is not None:
            self._review.is_accepted[self.cluster_list.clusters] = is_accepted
            self.cluster_list.render_page()
            self._show_summary()

    def apply_replacements(self) -> None:
        """Replace the values of the accepted groups in a background job, and append a step."""
        table, column, replacements = self.table, self._review_column, self.replacements
        if replacements.empty:
            raise WorkbenchError("Nothing would change. Tick a group first.")

        def handle_result(replaced: pd.DataFrame) -> None:
            self._applied_reviews.append(self._reviews_by_column.pop(column))
            self._set_table(replaced, (*self.steps, replaced.attrs["fixes"][-1]), column)
            self.show_message(
                f"Replaced {format_count(len(replacements), 'spelling')} in "
                f"{format_count(replacements['count'].sum(), 'row')} of {column}.",
                "good",
            )

        self.run_job(
            "Replacing",
            lambda: replace_values(table, column, replacements),
            handle_result,
            key="table",
        )

    def undo(self) -> None:
        """Revert the last step, which must be a replacement of values."""
        if not self._can_undo:
            raise WorkbenchError("The last step is no replacement of values.")
        if self.is_busy("table"):
            raise WorkbenchError("The last change is still being made. Try again shortly.")
        label = find_column(self.steps[-1]["column"], self.table.columns)
        self._reviews_by_column.pop(label, None)
        if self._applied_reviews:
            self._reviews_by_column[label] = self._applied_reviews.pop()
        self._replay_steps(self.steps[:-1], label)
        self.show_message("The last replacements were taken back.")

    @property
    def _can_undo(self) -> bool:
        return bool(self.steps) and "replacements" in self.steps[-1]

    def _replay_steps(self, steps: tuple[Mapping[str, Any], ...], column: Hashable | None) -> None:
        def compute_result() -> tuple[pd.DataFrame, Hashable]:
            table = apply_preparation_steps(self._original_table, steps)
            if column is None:
                return table, suggest_column(table)
            return table, find_column(column, table.columns)

        self._clear_review()
        self.run_job(
            "Applying the earlier fixes" if steps else "Reading",
            compute_result,
            lambda result: self._set_table(result[0], steps, result[1]),
            key="table",
            cancellable=False,
        )

    def _set_table(self, table: pd.DataFrame, steps: tuple[Any, ...], column: Hashable) -> None:
        with self.hold_trait_notifications():
            self.table, self.steps = table, steps
        with self.suppress_events():
            self.column_selector.options = [(escape_label(name), name) for name in table.columns]
            self.column_selector.value = column
        self.undo_button.disabled = not self._can_undo
        status = f"{format_count(len(steps), 'step')} applied" if steps else "Nothing applied yet"
        self._status.show(markup.render_hint(status))
        self._start_clustering()

    def _clear_review(self) -> None:
        """Hide the clusters, so that no decision can refer to another column or table."""
        self.cancel_jobs("clusters")
        self.cancel_jobs("search")
        self._review, self.apply_button.disabled = UNSET, True
        set_visible(self.cluster_list, False)
        self._tiles.show()
        self._empty_state.show(
            markup.render_empty_state(
                "No groups yet", "They appear when the column has been grouped."
            )
        )

    def _start_clustering(self) -> None:
        column, tolerance = self.column_selector.value, self.tolerance_selector.value
        values, previous = self.table[column], self._reviews_by_column.get(column)

        def compute_review() -> ValueReview:
            review = ValueReview(cluster_values(values, tolerance=tolerance))
            if previous:
                review.copy_decisions(previous)
            return review

        def handle_result(review: ValueReview) -> None:
            self._review = self._reviews_by_column[column] = review
            self._review_column = column
            self._list_clusters(review.find_clusters(self.search_box.value.strip()))
            self._show_summary()

        self._clear_review()
        self.run_job("Grouping spellings", compute_review, handle_result, key="clusters")

    def _start_search(self) -> None:
        if review := self._review:
            query = self.search_box.value.strip()
            self.run_job(
                "Searching",
                lambda: review.find_clusters(query),
                self._list_clusters,
                key="search",
                delay=DEBOUNCE_SECONDS,
            )

    def _list_clusters(self, clusters: Any) -> None:
        self.cluster_list.show(self._review, clusters)
        set_visible(self.cluster_list, len(clusters))
        self.accept_button.disabled = self.clear_button.disabled = not len(clusters)
        self.accept_button.description = (
            f"Tick all {len(clusters):,}" if len(clusters) > 1 else "Tick all"
        )
        title, advice = (
            ("No value contains that text", "Try fewer letters.")
            if self.search_box.value.strip()
            else ("No spellings to group", "Try possible typos, or find a value to rename it.")
        )
        self._empty_state.show(None if len(clusters) else markup.render_empty_state(title, advice))

    def _show_summary(self) -> None:
        review, replacements = self._review, self.replacements
        if review is None:
            return
        self.apply_button.disabled = replacements.empty
        self._tiles.show(
            markup.render_tiles(
                markup.render_tile("Distinct values", len(review.values)),
                markup.render_tile("Groups of spellings", review.has_variants.sum()),
                markup.render_tile("Groups ticked", review.is_accepted.sum()),
                markup.render_tile("Spellings to replace", len(replacements)),
                markup.render_tile("Rows to change", replacements["count"].sum()),
            )
        )

    def _get_export(self) -> Export:
        return self.file_name.removesuffix(".csv"), partial(write_table, self.table)
