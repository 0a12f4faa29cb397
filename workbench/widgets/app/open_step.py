"""The workflow's Load step, which also lists recently used files."""

from collections.abc import Hashable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.components import markup
from workbench.widgets.components.controls import create_button, create_card, set_visible
from workbench.widgets.components.table import PagedTable
from workbench.widgets.load.file_picker import FilePicker
from workbench.widgets.load.step import LoadStep
from workbench.workspace.workspace import Workspace


class LoadedImport(NamedTuple):
    """The latest import of `source`. `path` is None unless its file is unchanged."""

    workspace: Workspace
    source: str
    table: pd.DataFrame
    path: Path | None
    read_options: dict[str, Any]
    roles: dict[Hashable, str]


class OpenStep(LoadStep):
    """Shows an import, saves its roles and read options, and opens other files in `host`."""

    def __init__(self, host: WorkflowHost) -> None:
        super().__init__(folder=host.root_directory.root)
        self._host = host
        self._loaded: LoadedImport | None = None
        self.picker = FilePicker(
            self, host.root_directory.root, partial(host.open_source, step="Load"), samples=True
        )
        label = "Find duplicates" if host.initial_step == "Match" else f"Go to {host.initial_step}"
        self.next_button = create_button(label, "primary")
        self.actions.children = [self.next_button]
        self.on(self.next_button, lambda: host.go_to_step(host.initial_step))
        self.recent = PagedTable(
            self,
            "Recent files",
            page_size=5,
            sortable=False,
            on_cell=lambda workspace, _: host.open_source(workspace),
        )
        self._recent_card = create_card("Carry on with", self.recent)
        self.picker.children = [*self.picker.children, self._recent_card]
        self.observe(lambda change: self._save_roles(change.new), "roles")

    def _save_roles(self, roles: dict[Hashable, str]) -> None:
        if (loaded := self._loaded) is None or roles == loaded.roles:
            return
        changes = {
            header: roles.get(header)
            for header in loaded.roles | roles
            if roles.get(header) != loaded.roles.get(header)
        }
        self._loaded = loaded._replace(roles=dict(roles))
        change = partial(loaded.workspace.change_roles, loaded.source, changes)
        self._host.run_change("Saving the roles", change)

    def show_import(self, loaded: LoadedImport | None) -> None:
        """Display `loaded`, or only the file picker if it is None."""
        previous, self._loaded = self._loaded, None
        if loaded is None:
            self.path = None
            self._show_file_picker()
            self.show(self.picker)
        elif previous and previous.table is loaded.table and previous.roles == loaded.roles:
            self.show(self._table_view)
        else:
            self.path, self.options = loaded.path, loaded.read_options
            super().set_table(loaded.table.rename(columns=str), loaded.roles)
            if loaded.path is None:
                self._summary.show(
                    markup.render_heading(loaded.source),
                    markup.render_hint("As it was last imported. Its file has changed or is gone."),
                )
        self._loaded = loaded

    def set_table(self, table: pd.DataFrame, roles: Any) -> None:
        """Save the read options that gave `table`. `read_file` calls this."""
        host, loaded = self._host, self._loaded
        if loaded is None or loaded.path != self.path:
            host.open_source(self.path, step="Load", read_options=self.options)
            return
        self._loaded = None
        change = partial(loaded.workspace.set_read_options, loaded.source, self.options)
        host.run_change("Reading", change, lambda _: host.go_to_step("Load"))

    def _show_file_picker(self) -> None:
        workspaces = Workspace.list_recent(self.picker.directory.root)
        last_used = [datetime.fromtimestamp(item.view.last_save_time) for item in workspaces]
        columns = {
            "File": [workspace.name for workspace in workspaces],
            "Last used": [f"{time:%Y-%m-%d %H:%M}" for time in last_used],
        }
        self.recent.show(pd.DataFrame(columns, pd.Index(workspaces, dtype=object)))
        set_visible(self._recent_card, workspaces)
        super()._show_file_picker()
