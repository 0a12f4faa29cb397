"""The Sources step: the sources and their imports, and the import of another file."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipywidgets as w
import pandas as pd

from workbench.api.project.results import Change
from workbench.project.import_operation import IMPORT_STATUSES
from workbench.widgets.app.history_panel import (
    format_counts,
    format_local_time,
    run_project_change,
)
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_spacer,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.master.import_panel import AddFileView
from workbench.workspace.history import SourceOverview, build_source_overview
from workbench.workspace.inputs.files import ChangedFile
from workbench.workspace.script import Script
from workbench.workspace.workspace import Workspace

PYTHON_REMEDY = re.compile(r" [^.]+ with \w+=\S*\.$")  # The last sentence of a stored note.
PURGE_WARNING = (
    "This erases every row of {source!r}, the answers about them and its uploaded files. Neither "
    "that nor any earlier change can be undone afterwards."
)


class SourcesPanel(Panel):
    """Lists the sources and imports of `workspace`, and adds, takes back, removes and purges."""

    def __init__(self, host: WorkflowHost, workspace: Workspace) -> None:
        super().__init__("Sources", "Where the records come from, import by import.")
        self._host, self._workspace = host, workspace
        self.sources = PagedTable(
            self, "Sources", page_size=6, select="one", sortable=False,
            empty="No source yet. Add a file below.", on_select=self._update_controls,
        )  # fmt: skip
        self.imports = PagedTable(
            self, "Imports", page_size=6, select="one", sortable=False,
            empty="No import is in force.", on_select=self._update_controls,
        )  # fmt: skip
        self.remove_button, self.purge_button = create_button("Remove"), create_button("Purge…")
        self.revert_button = create_button("Take back")
        self.on(self.remove_button, self._remove_source)
        self.on(self.purge_button, self._confirm_purge)
        self.on(self.revert_button, self._revert_import)
        self._import_notes = HtmlText()
        self.add_file_view = AddFileView(
            self,
            workspace.project,
            workspace.root_directory.root,
            self._reload_overview,
            on_unchanged=workspace.files.ignore_change,
        )

        def create_toolbar(title: str, *buttons: w.Button) -> w.Box:
            heading = HtmlText(markup.render_heading(title))
            return create_row(heading, create_spacer(), *buttons, css="wb-centred")

        lists = create_columns(
            create_card(
                "", create_toolbar("Sources", self.remove_button, self.purge_button), self.sources
            ),
            create_card(
                "", create_toolbar("Imports", self.revert_button), self.imports, self._import_notes
            ),
            widths=(2, 3),
        )
        heading = HtmlText(markup.render_heading("Add a file"))
        self.show(lists.add_class("wb-even"), heading, self.add_file_view)

    @property
    def code(self) -> str:
        script = Script()
        script.add_call("project", "wb.Project", self._workspace.project.folder.as_posix())
        script.add_lines("sources, imports = project.sources, project.imports")
        return str(script)

    def show_overview(self, overview: SourceOverview) -> None:
        self._overview = overview
        self.sources.show(overview.sources, _render_source_rows, index="Source", keep_page=True)
        self.imports.show(overview.imports, _render_import_rows, index="No.", keep_page=True)
        self._update_controls()

    def preview_file(self, file: ChangedFile) -> None:
        """Show the import of `file`, which has changed on disk."""
        self.add_file_view.load_step.read_file(file.path, **file.read_options)

    def _reload_overview(self) -> None:
        self._host.show_message()
        self._host.file_notice.show("")
        query = partial(self._workspace.query, build_source_overview)
        self.run_job("Listing the imports", query, self.show_overview, key="list")

    def _update_controls(self) -> None:
        records = self._overview.sources["records"][self.sources.selected_labels]
        self.remove_button.disabled = not records.notna().any()
        self.purge_button.disabled = not records.isna().any()
        self.purge_button.tooltip = "Erase the rows of a removed source from the project's folder"
        self.revert_button.disabled = not self.imports.selected_labels
        notes = self._overview.imports["notes"][self.imports.selected_labels]
        origins = {spec.entry.version: spec.origin for spec in self._workspace.list_imports()}
        texts = [
            PYTHON_REMEDY.sub("", text)
            for version, import_notes in notes.items()
            for text in (*origins.get(version, {}).get("warnings", ()), *import_notes)
        ]
        self._import_notes.show(markup.render_notes(texts, "Notes on this import"))
        set_visible(self._import_notes, texts)

    def _run_change(self, label: str, apply_change: Callable[[], Change]) -> None:
        for button in self.remove_button, self.purge_button, self.revert_button:
            button.disabled = True
        self.add_file_view.reset_import()
        run_project_change(self._host, "Sources", label, apply_change)

    def _remove_source(self) -> None:
        source = self.sources.selected_labels[0]
        self._run_change("Removing", partial(self._workspace.project.remove, source))

    def _confirm_purge(self) -> None:
        source = self.sources.selected_labels[0]
        purge = partial(self._run_change, "Purging", partial(self._workspace.purge_source, source))
        self.show_message(PURGE_WARNING.format(source=source), "warn", {"Erase for good": purge})

    def _revert_import(self) -> None:
        version = int(self.imports.selected_labels[0])
        self._run_change("Taking it back", partial(self._workspace.project.revert, version))


def _render_source_rows(page: pd.DataFrame) -> pd.DataFrame:
    is_removed = page["records"].isna()
    columns = {
        "Records": [
            cells.render_badge("removed", "warn") if pd.isna(count) else cells.render_number(count)
            for count in page["records"]
        ],
        "Imports": list(map(cells.render_number, page["imports"])),
        "Id column": list(page["id"].astype(object).fillna("none").mask(is_removed)),
    }
    return pd.DataFrame(columns, dtype=object)


def _render_import_rows(page: pd.DataFrame) -> pd.DataFrame:
    outcomes = page[[*IMPORT_STATUSES, "rejected", "removed"]].to_dict("records")
    names = ["A table" if pd.isna(file) else Path(file).name for file in page["file"]]
    columns = {
        "When": list(map(format_local_time, page["time"])),
        "Import": [
            cells.render_lines(f"{name} into {source}", cells.render_tinted(text, "plain", text))
            for name, source, text in zip(
                names, page["source"], map(format_counts, outcomes), strict=True
            )
        ],
    }
    return pd.DataFrame(columns, dtype=object)
