"""The History step: every change of the project, with undo, redo and reverting any one."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.api.project.project import Project
from workbench.api.project.results import Change
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_row,
    create_spacer,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.history import HistoryOverview
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.script import Script
from workbench.workspace.workspace import Workspace

RECORD_KEY_PATTERN = re.compile(r"\('([^']*)', '([^']*)'\)")
STATUS_TONES: dict[str, markup.Tone] = {"in force": "good", "undone": "plain", "taken back": "warn"}


def format_local_time(time: pd.Timestamp) -> str | None:
    """Return the UTC `time` in this machine's time zone."""
    return None if pd.isna(time) else f"{time.to_pydatetime().astimezone():%Y-%m-%d %H:%M}"


def format_counts(counts: Mapping[str, int]) -> str:
    """Return the nonzero `counts`, as in "3 merged, 1 split"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def load_row_names(project: Project, descriptions: Iterable[str]) -> RowNames:
    """Return the names of the records, loading the table only if `descriptions` mention one."""
    has_record_keys = any(map(RECORD_KEY_PATTERN.search, descriptions))
    return RowNames(project.table if has_record_keys else None)


def run_project_change(
    host: WorkflowHost, step: str, label: str, apply_change: Callable[[], Change]
) -> None:
    """Run `apply_change`, and show `step` again with its outcome."""
    project = host.workspace.project

    def apply_and_describe_change() -> str:
        description = repr(apply_change())
        return _format_description(load_row_names(project, [description]), description)

    host.run_change(label, apply_and_describe_change, lambda text: host.show_message(text, "good"))
    host.go_to_step(step)


class HistoryPanel(Panel):
    """The changes of `workspace`, newest first."""

    def __init__(self, host: WorkflowHost, workspace: Workspace) -> None:
        super().__init__("History", "Every change, from any tab. Taking one back restores its ids.")
        self._host, self._project = host, workspace.project
        self.undo_button, self.redo_button = create_button("Undo"), create_button("Redo")
        self.revert_button = create_button("Take back the selected change")
        self.changes = PagedTable(
            self, "Changes", page_size=14, select="one", sortable=False, wrap=True,
            empty="Nothing has been done yet.", on_select=self._update_revert_button,
        )  # fmt: skip
        self.on(self.undo_button, self._undo_change)
        self.on(self.redo_button, lambda: self._run_change("Redoing", self._project.redo))
        self.on(self.revert_button, self._revert_change)
        hint = HtmlText(markup.render_hint("Later changes stay when you take one back."))
        toolbar = create_row(
            self.undo_button,
            self.redo_button,
            create_spacer(),
            hint,
            self.revert_button,
            css="wb-centred",
        )
        self.show(create_card("", toolbar, self.changes))

    @property
    def code(self) -> str:
        script = Script()
        script.add_call("project", "wb.Project", self._project.folder.as_posix())
        script.add_lines("history = project.history")
        return str(script)

    def show_overview(self, overview: HistoryOverview, row_names: RowNames) -> None:
        self._overview = overview
        render_rows = partial(_render_change_rows, row_names)
        self.changes.show(overview.changes, render_rows, index="No.", keep_page=True)
        for button, entry in zip((self.undo_button, self.redo_button), overview[1:], strict=True):
            button.disabled = entry is None
            button.tooltip = _format_description(row_names, entry.description) if entry else ""
        self._update_revert_button()

    def _update_revert_button(self) -> None:
        selected = self._overview.changes.loc[self.changes.selected_labels]
        self.revert_button.disabled = not (selected["status"] == "in force").any()

    def _undo_change(self) -> None:
        assert self._overview.undo_entry
        self._run_change("Undoing", partial(self._project.undo, self._overview.undo_entry.version))

    def _revert_change(self) -> None:
        version = int(self.changes.selected_labels[0])
        self._run_change("Taking it back", partial(self._project.revert, version))

    def _run_change(self, label: str, apply_change: Callable[[], Change]) -> None:
        for button in self.undo_button, self.redo_button, self.revert_button:
            button.disabled = True
        run_project_change(self._host, "History", label, apply_change)


def _format_description(row_names: RowNames, description: str, file: Any = None) -> str:
    """Return `description` with its record keys as the screens name them, and its file's name."""
    text = RECORD_KEY_PATTERN.sub(lambda match: row_names.describe_row(match.groups()), description)
    return text if pd.isna(file) else f"{Path(file).name}: {text}"


def _render_change_rows(row_names: RowNames, page: pd.DataFrame) -> pd.DataFrame:
    describe_change = partial(_format_description, row_names)
    columns = {
        "When": list(map(format_local_time, page["time"])),
        "Change": list(map(describe_change, page["description"], page["file"], strict=True)),
        "Entities": list(map(format_counts, page["entity_counts"])),
        "Status": [cells.render_badge(status, STATUS_TONES[status]) for status in page["status"]],
    }
    return pd.DataFrame(columns, dtype=object)
