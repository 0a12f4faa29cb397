"""The forms that read from a database and write to PostgreSQL."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.io.databases.connection import list_tables
from workbench.io.databases.location import REPLACE_TABLES_REMEDY, Database
from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.workspace.inputs.databases import build_server_database, save_snapshot
from workbench.workspace.inputs.directory import RootDirectory


class _ServerFields:
    """An address and a password. The password leaves the widget state as soon as it is used."""

    def __init__(self) -> None:
        placeholder = "postgresql://user@host/database"
        self.address = w.Text(description="PostgreSQL address", placeholder=placeholder)
        self.address.add_class("wb-grow")
        self.password = w.Password(description="Password")
        self._database: Database | None = None

    def get_database(self) -> Database:
        """Return the typed database. The previous password serves for the same address."""
        address, password = self.address.value.strip(), self.password.value
        self.password.value = ""
        if password or self._database is None or address != self._database.address:
            self._database = build_server_database(address, password)
            self.address.value = self._database.address
            self.password.placeholder = "Remembered" if password else ""
        return self._database


class DatabaseReader(w.Box):
    """Reads a table or query into a snapshot under `directory`, and calls `on_file` with it."""

    def __init__(
        self, panel: Panel, directory: RootDirectory, on_file: Callable[[Path], object]
    ) -> None:
        self._panel, self._directory, self._on_file = panel, directory, on_file
        self._database: Database | None = None
        self.server = _ServerFields()
        self.connect_button, self.read_button = (
            create_button("Connect"),
            create_button("Read", "primary"),
        )
        self.table_selector = w.Dropdown(description="Table")
        self.query_box = w.Text(description="Or a query", placeholder="SELECT ...")
        self._location = HtmlText()
        self._selection = create_stack(
            self._location,
            create_row(self.table_selector, self.query_box.add_class("wb-grow"), self.read_button),
            css="wb-tight",
        )
        set_visible(self._selection, False)
        hint = "Open a SQLite or DuckDB file like any other file, or connect to a server."
        super().__init__(
            [
                HtmlText(markup.render_heading("From a database"), markup.render_hint(hint)),
                create_row(self.server.address, self.server.password, self.connect_button),
                self._selection,
            ]
        )
        add_css_classes(self, "wb-stack", "wb-card")
        panel.on(self.connect_button, lambda: self.show_tables(self.server.get_database()))
        panel.on(self.read_button, self._read_selection)

    def show_tables(self, database: Database) -> None:
        """List the tables of `database` in a background job, and offer them."""

        def handle_result(names: list[str]) -> None:
            self._database, self.table_selector.options = database, names
            self.table_selector.value = next(iter(names), None)
            label = database.path.name if database.path else database.address
            self._location.show(markup.render_note(f"Choose what to read from {label}."))
            set_visible(self._selection, True)

        set_visible(self._selection, False)
        self._panel.run_job(
            "Connecting", partial(list_tables, database), handle_result, key="database"
        )

    def _read_selection(self) -> None:
        query = self.query_box.value.strip() or None
        database = Database(
            self._database, None if query else self.table_selector.value, query=query
        )
        read_rows = partial(save_snapshot, self._directory, database)
        self._panel.run_job("Reading the database", read_rows, self._on_file, key="database")


class DatabaseWriter(w.Box):
    """A dialog that asks for a PostgreSQL table, and writes to it in a background job."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._write: Callable[[Any], Any] = UNSET
        add_css_classes(self, "wb-stack", "wb-card", "wb-database-dialog")
        set_visible(self, False)

    def _build_layout(self) -> None:
        self.server = _ServerFields()
        self.table_name = w.Text(description="New table")
        self.replace_box = w.Checkbox(description="Replace tables of that name", indent=False)
        self.write_button = create_button("Write", "primary")
        close_button, self._error = create_button("Close", "quiet"), HtmlText()
        self.children = [
            HtmlText(markup.render_heading("Write to PostgreSQL")),
            create_row(self.server.address),
            create_row(self.server.password, self.table_name),
            self.replace_box,
            self._error,
            create_row(self.write_button, close_button),
        ]
        self._panel.on(self.write_button, self._start_write)
        self._panel.on(close_button, lambda: set_visible(self, False))

    def open_dialog(self, table_name: str, write: Callable[[Any], Any]) -> None:
        """Ask where to write. `write(database)` must return a `WriteReport`."""
        if not self.children:  # Every table has this dialog, and few are opened.
            self._build_layout()
        self._write, self.replace_box.value = write, False
        self.table_name.value = self.table_name.value or re.sub(r"\W+", "_", table_name)
        self._error.show()
        set_visible(self, True)

    def _start_write(self) -> None:
        def write_tables() -> Any:
            try:
                return write(database)
            except WorkbenchError as error:
                return error

        def handle_result(result: Any) -> None:
            if isinstance(result, WorkbenchError):
                self._show_error(result)
            else:
                set_visible(self, False)
                self._panel.show_message(result.headline, "good")

        write, name = self._write, self.table_name.value.strip()
        try:
            if not name:
                raise WorkbenchError("Name the new table.")
            database = Database(self.server.get_database(), name, replace=self.replace_box.value)
        except WorkbenchError as error:
            self._show_error(error)
            return
        self._error.show()
        self._panel.run_job("Writing", write_tables, handle_result, key="database")

    def _show_error(self, error: WorkbenchError) -> None:
        diagnostic = error.diagnostic
        advice = " Choose another name, or tick Replace." * (
            diagnostic.remedy == REPLACE_TABLES_REMEDY
        )
        self._error.show(markup.render_note(diagnostic.message + advice, "bad"))
