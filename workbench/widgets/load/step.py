"""The `LoadStep` widget: file selection, read options and column roles."""

import os
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from workbench.io.databases.location import Database
from workbench.io.read import read_with_report
from workbench.io.read_report import ReadReport
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    create_button,
    create_card,
    create_row,
    create_spacer,
    create_stack,
    set_visible,
)
from workbench.widgets.components.diagnostics import RemedyControls
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import DataFrameResultTrait, ResultTrait
from workbench.widgets.load.file_picker import FilePicker
from workbench.widgets.load.read_options import ReadNotice, ReadOptionsView
from workbench.widgets.load.role_table import RoleTable
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.roles import select_match_fields, suggest_roles
from workbench.workspace.script import Script
from workbench.workspace.view_models.tables import list_sheet_names

__all__ = ["FilePicker", "LoadStep"]

LINES_TAB = "Rejected and skipped lines"


class LoadStep(Panel):
    """Select a file, check how it was parsed, and confirm the roles of its columns.

    Parameters
    ----------
    path : path, optional
        The file to read at once.
    folder : path, optional
        The directory whose files the page may open. Defaults to the working directory.
    roles : bool
        Whether to infer and display column roles.
    samples : bool
        Whether to offer the built-in samples.

    Attributes
    ----------
    table : DataFrame or None
        The parsed file.
    fields : dict
        The confirmed roles, for `dedupe(fields=...)`.
    """

    remedy_controls: ClassVar[RemedyControls] = {
        "sheet": "in the Sheet menu",
        "header": "in the Header menu",
        "separator": "in the Separator menu",
        "encoding": "in the Encoding menu",
        "fields": "on the Columns tab",
    }

    table: Any = DataFrameResultTrait()
    roles: Any = ResultTrait()

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        roles: bool = True,
        samples: bool = True,
    ) -> None:
        super().__init__("Open a list", "Your file is only read, and it stays on this machine.")
        self.path: Any = None
        self.roles = {}
        self.preferred_sheet: str | None = None  # Read by default, if the workbook has it.
        self.options: dict[str, Any] = {}
        self.picker = FilePicker(self, folder, self.read_file, samples)
        self.read_options_view = ReadOptionsView(self, self.read_file)
        self.retry_options_view = ReadOptionsView(self, self.read_file)
        self.notice = ReadNotice(self, self._apply_read_option, self._show_lines)
        self.preview = PagedTable(self, "Preview", page_size=12, empty="The file has no rows.")
        self.lines = PagedTable(
            self, "Lines", page_size=12, empty="Every line was read as it stands."
        )
        self.role_table = RoleTable(self, self._sync_roles) if roles else None
        self.actions = create_row()
        self._summary, self._notes = HtmlText(), HtmlText()
        self._open_another_button = create_button("Open another file", "quiet")
        self.on(self._open_another_button, self._show_file_picker)
        views = {"Rows": self.preview, LINES_TAB: self.lines}
        self.tabs = Tabs({"Columns": self.role_table, **views} if self.role_table else views)
        toolbar = create_row(
            self._summary,
            create_spacer(),
            self._open_another_button,
            self.actions,
            css="wb-centred",
        )
        self._table_view = create_stack(
            create_card("", toolbar, self.read_options_view, self.notice, self._notes),
            create_card("", self.tabs),
        )
        self._failure_title = HtmlText()
        self._failure_card = create_card("", self._failure_title, self.retry_options_view)
        self.show(self.picker)
        if path is not None:
            self.read_file(Path(path).resolve())

    @property
    def fields(self) -> dict[Hashable, str]:
        """The confirmed roles, as `wb.dedupe` takes them."""
        return select_match_fields(self.roles)

    @property
    def code(self) -> str:
        script = Script()
        if self.table is not None:
            script.add_table("table", self.table)
        script.add_lines(*([f"fields = {self.fields!r}"] if self.fields else []))
        return str(script)

    def read_file(
        self, path: Path, *, roles: Mapping[Hashable, str] | None = None, **options: Any
    ) -> None:
        """Read a file in a background job and display it.

        Parameters
        ----------
        path : Path
            The file to read.
        roles : mapping, optional
            The role of each column. Inferred by default.
        **options
            The options of `wb.read`.
        """

        def read_table() -> tuple[pd.DataFrame, Mapping[Hashable, str]]:
            table, report = read_with_report(path, **options)
            sheet = self.preferred_sheet
            if "sheet" not in options and sheet in report.sheets and sheet != report.sheet:
                options["sheet"] = sheet
                table = read_with_report(path, **options)[0]
            if roles is not None or not self.role_table:
                return table, roles or {}
            return table, suggest_roles(table)

        def try_read() -> Callable[[], None]:
            try:
                return partial(handle_table, *read_table())
            except WorkbenchError as error:
                return partial(self._show_failure, path, options, error, list_sheet_names(path))

        def handle_table(table: pd.DataFrame, table_roles: Mapping[Hashable, str]) -> None:
            self.path, self.options = path, options
            self.set_table(table, table_roles)

        self.run_job(f"Reading {path.name}", try_read, lambda handle_outcome: handle_outcome())

    def _show_failure(
        self, path: Path, options: dict[str, Any], error: WorkbenchError, sheet_names: list[str]
    ) -> None:
        """Display `error` with the menus that may resolve it. An open file stays open."""
        if error.diagnostic.code == "table_not_named":
            self.picker.database_reader.show_tables(Database(path))
            self.show(self.picker)
            return
        with self.suppress_events():
            if path == self.path:
                self.read_options_view.show(path, self.table.attrs["reading"], self.options)
            elif path.is_file():
                self.retry_options_view.show_unread(path, sheet_names, options)
                self._failure_title.show(
                    markup.render_heading(f"{path.name} could not be read"),
                    markup.render_hint("Say how to read it, or choose another file."),
                )
                self.show(self._failure_card, self.picker)
        remedy, actions = error.diagnostic.remedy, {}
        if remedy and remedy.value is not None:
            retry_options: dict[str, Any] = options | {remedy.option: remedy.value}
            actions["Read it that way"] = partial(self.read_file, path, **retry_options)
        self.show_message(
            self.format_diagnostic(error).replace(str(path), path.name), "bad", actions
        )

    def _apply_read_option(self, option: str, value: Any) -> None:
        self.read_file(self.path, **self.options | {option: value})

    def _show_lines(self) -> None:
        self.tabs.selector.value = LINES_TAB

    def set_table(self, table: pd.DataFrame, roles: Mapping[Hashable, str]) -> None:
        """Display an in-memory table.

        Parameters
        ----------
        table : DataFrame
            The table, optionally with a read report in `attrs["reading"]`.
        roles : mapping
            The role of each used column.
        """
        report = table.attrs.get("reading", ReadReport("memory"))
        size = f"{format_count(len(table), 'row')}, {format_count(table.shape[1], 'column')}"
        name = self.path.name if self.path else "Your table"
        self._summary.show(markup.render_heading(name), markup.render_hint(size))
        self.notice.show_report(report, can_read_again=self.path is not None)
        notes = [item for item in report.diagnostics if item.severity == "info"]
        self._notes.show(markup.render_notes(map(self.format_diagnostic, notes)))
        with self.suppress_events():
            self.read_options_view.show(self.path, report, self.options)
        set_visible(self.read_options_view, self.path)
        self.preview.show(table, index=RowNames(table))
        self.lines.show(_tabulate_irregular_lines(report))
        self.show(self._table_view)
        with self.hold_trait_notifications():
            if self.role_table:
                self.role_table.show_roles(table, roles)
                self._sync_roles()
            self.table = table

    def _sync_roles(self) -> None:
        if self.role_table:
            self.roles = self.role_table.roles

    def _show_file_picker(self) -> None:
        self.picker.select_path("")
        self.show(self.picker, self._table_view)


def _tabulate_irregular_lines(report: ReadReport) -> pd.DataFrame:
    lines_by_outcome = {
        "Rejected": report.rejected,
        "Mended": report.mended,
        "Skipped": report.skipped,
    }
    rows = [
        (line.number, outcome, line.reason, line.text)
        for outcome in lines_by_outcome
        for line in lines_by_outcome[outcome]
    ]
    return pd.DataFrame(rows, columns=["Line", "Outcome", "Why", "Text"])
