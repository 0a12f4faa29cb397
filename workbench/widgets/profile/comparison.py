"""The Compare tab of the profile dashboard."""

import os
import re
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.profiling.profile import Profile, profile
from workbench.reporting.profile_text import format_number
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import HtmlText, create_card, create_row, create_spacer
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.load.step import LoadStep
from workbench.widgets.profile.views import ProfileTab
from workbench.workspace.script import Script

STATISTIC_LABELS = {
    "present": "Column is there",
    "rec_count": "Rows",
    "fill_count": "Rows filled",
    "fill_rate": "Filled, %",
    "cardinality": "Distinct values",
    "is_numeric": "Holds numbers",
    "ave_length": "Mean length",
    "best_dtype": "Best type",
}
FIXED_NOTE = "Your fixes were applied to both."
UNFIXED_NOTE = "Your fixes do not fit its columns, so it is compared as it was read."


class CompareView(ProfileTab):
    """A comparison of `table` with `other`, or with a file that the user opens.

    A file is read from the sheet of the same name as that of `table`, and gets the same fixes.
    `changes` is the `Profile.compare` result.
    """

    def __init__(
        self,
        panel: Panel,
        table: pd.DataFrame,
        other: Any,
        directory: str | os.PathLike[str] | None,
    ) -> None:
        super().__init__(panel)
        self.other, self._fix_steps = other, table.attrs.get("fixes", ())
        self.other_profile: Profile | None = None
        self.changes: pd.DataFrame | None = None
        self.load_step = LoadStep(folder=directory, roles=False, samples=False)
        self.load_step.header.title = ""
        self.load_step.preferred_sheet = getattr(table.attrs.get("reading"), "sheet", None)
        self.filter = w.ToggleButtons(description="Differences", options=["Notable", "All"])
        self.table = PagedTable(panel, "Differences", empty="No such differences.")
        self._summary = HtmlText()
        hint = "Choose another file, such as last month's, to see what has changed."
        self._hint = HtmlText(markup.render_hint(hint))
        panel.on(self.filter, self._show_changes)
        panel.on(self.load_step, self._compare_opened_file, "table")

    def add_code(self, script: Script) -> None:
        """Add the comparison, given the variable `profile`."""
        if self.other_profile is not None:
            other = script.add_profile("other_profile", self.other_profile, "other")
            script.add_call("changes", "profile.compare", other)

    def show_profile(self, table_profile: Profile) -> None:
        self._profile = table_profile
        self.children = [self._hint, self.load_step]
        if isinstance(self.other, str | os.PathLike):
            self.load_step.read_file(Path(self.other).resolve())
        elif self.other is not None:
            self._start_comparison(self.other, "the other table", ())

    def _compare_opened_file(self) -> None:
        self.other = self.load_step.path
        self._start_comparison(self.load_step.table, self.other.name, self._fix_steps)

    def _start_comparison(self, other: Any, name: str, fix_steps: Any) -> None:
        def compute_result() -> tuple[Profile, pd.DataFrame, str]:
            try:
                fixed, note = apply_preparation_steps(other, fix_steps), FIXED_NOTE
            except WorkbenchError:
                fixed, note = other, UNFIXED_NOTE
            if not isinstance(fixed, Profile):
                fixed = profile(fixed, **vars(self._profile.options))
            return fixed, self._profile.compare(fixed), note if fix_steps else ""

        def handle_result(result: tuple[Profile, pd.DataFrame, str]) -> None:
            self.other_profile, self.changes, note = result
            self._formatted_changes = changes = _format_changes(self.changes)
            counts = (
                f"{format_count(len(changes), 'difference')}, {changes.notable.sum():,} notable"
            )
            self._summary.show(
                markup.render_heading(f"Against {name}"), markup.render_hint(f"{counts}. {note}")
            )
            self._show_changes()
            toolbar = create_row(self._summary, create_spacer(), self.filter)
            self.children = [create_card("", toolbar, self.table), self.load_step]

        self._panel.run_job("Comparing", compute_result, handle_result, key="compare")

    def _show_changes(self) -> None:
        visible = self._formatted_changes[
            self._formatted_changes["notable"] | (self.filter.value == "All")
        ]
        self.table.show(visible.drop(columns="notable"), _round_statistics)


def _format_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """Return `changes` with display labels, listing a row count shared by columns only once."""
    is_row_count = changes["key"] == "rec_count"
    values = changes[["key", "this", "other"]]
    changes = changes.assign(
        attribute=changes["attribute"].mask(
            is_row_count & values.duplicated(keep=False), "(the table)"
        ),
        key=changes["key"].map(_format_key),
    )[~(is_row_count & values.duplicated())]
    return changes.set_axis(["Column", "Figure", "This table", "The other", "notable"], axis=1)


def _round_statistics(rows: pd.DataFrame) -> pd.DataFrame:
    def round_statistic(text: str) -> str:
        return (
            format_number(float(text)) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", str(text)) else text
        )

    return rows.assign(**{side: rows[side].map(round_statistic) for side in rows.columns[2:]})


def _format_key(key: str) -> str:
    kind, _, item = key.partition(": ")
    if item:
        return f"% of rows with the {kind} {item}"
    return STATISTIC_LABELS.get(key, key.removeprefix("numeric_").replace("_", " ").capitalize())
