"""A view that previews the import of a file into a project and commits it."""

import os
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.api.project.project import Project
from workbench.api.project.results import Import
from workbench.api.results.provenance import get_read_warnings
from workbench.project.import_effects import IDS_CHANGED_CODE, VALUES_BLANKED_CODE
from workbench.utils.diagnostics import Remedy
from workbench.widgets.components import cells, markup, record_preview
from workbench.widgets.components.controls import (
    NO_SELECTION,
    HtmlText,
    Tabs,
    create_button,
    create_card,
    create_row,
    create_spacer,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import UNSET
from workbench.widgets.load.step import LoadStep
from workbench.workspace.inputs.import_plan import (
    ImportPlan,
    suggest_first_settings,
    suggest_import_plan,
)
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.inputs.source_tables import convert_to_text

ID_CHANGES_TAB, BLANKED_TAB = "Ids that change", "Blanked values"
NEW_SOURCE = ""
EFFECT_CODES = (IDS_CHANGED_CODE, VALUES_BLANKED_CODE)
UNKNOWN_IDS = {"split": "a new id", "retired": "none"}
ID_CHANGE_DESCRIPTIONS = {
    "merged": "Its entity merges into another. The old id forwards to it.",
    "moved": "It moves to another entity.",
    "split": "It leaves its entity.",
    "retired": "It is removed, and its entity has no other record.",
}
STATUS_DESCRIPTIONS: dict[str, tuple[str, markup.Tone]] = {
    "matched": ("join a known entity", "info"),
    "new": ("make new entities", "good"),
    "ambiguous": ("fit several; see Review", "warn"),
    "updated": ("replace a known record", "plain"),
    "unchanged": ("are here already", "plain"),
}


class AddFileView(w.Box):
    """Calls `on_added()` after an import or its undo.

    `on_unchanged(path)` is called for a previewed file that would change nothing.
    """

    def __init__(
        self,
        panel: Panel,
        project: Project,
        directory: str | os.PathLike[str] | None,
        on_added: Callable[[], object],
        on_unchanged: Callable[[Path], object] | None = None,
    ) -> None:
        self._panel, self._project = panel, project
        self._on_added, self._on_unchanged = on_added, on_unchanged
        self.preview: Import | None = None
        self._plan: ImportPlan = UNSET
        self._columns: dict[Hashable, str | None] = {}
        self._remedy_options: dict[str, Any] = {}
        self.load_step = LoadStep(folder=directory, roles=False, samples=False)
        self.load_step.header.title = self.load_step.header.subtitle = ""
        self.load_step.header.has_code = False
        self.source_dropdown, self.source_input, self.id_dropdown = (
            w.Dropdown(description="Source"),
            w.Text(description="Source name"),
            w.Dropdown(description="Id column"),
        )
        self.replace_checkbox = w.Checkbox(
            description="Remove the source's records that this file lacks"
        )
        self.add_button, self.discard_button = (
            create_button("Add to the list", "primary"),
            create_button("Discard", "quiet"),
        )
        self.rows_table = PagedTable(panel, "Rows of the file", page_size=7)
        self.mapping_table = PagedTable(
            panel, "Columns of the file", page_size=10, on_menu=self._set_mapping
        )
        self.id_table = PagedTable(
            panel, ID_CHANGES_TAB, page_size=10, empty="Every known record keeps its entity id."
        )
        self.blanked_table = PagedTable(
            panel, BLANKED_TAB, page_size=10, empty="No stored value is blanked."
        )
        self._summary_tiles = HtmlText()
        for option, label in ("skip_bad_ids", "Set those rows aside"), ("fixes", "Skip the fixes"):
            panel.offer_remedy(option, {label: self._apply_remedy})
        panel.on(self.source_dropdown, self._select_source)
        panel.on(self.load_step, self._on_file_opened, "table")
        panel.on(self.source_input, lambda: self._start_preview(0.4))
        panel.on(self.id_dropdown, self._start_preview)
        panel.on(self.replace_checkbox, self._start_preview)
        panel.on(self.add_button, self._commit_import)
        panel.on(self.discard_button, self.reset_import)
        options = create_row(
            self.source_dropdown,
            self.source_input,
            self.id_dropdown,
            self.replace_checkbox,
            create_spacer(),
            self.discard_button,
            self.add_button,
        )
        self.tabs = Tabs(
            {
                "Rows": self.rows_table,
                ID_CHANGES_TAB: self.id_table,
                BLANKED_TAB: self.blanked_table,
                "Columns": self.mapping_table,
                "How it was read": self.load_step,
            }
        )
        self._body = create_stack(
            create_card("", options, self._summary_tiles), create_card("", self.tabs)
        )
        advice = "You will see where its rows would go before anything changes."
        self.undo_button = create_button("Undo the import", "quiet")
        panel.on(self.undo_button, self._undo_import)
        set_visible(self.undo_button, False)
        toolbar = create_row(
            HtmlText(markup.render_hint(advice)),
            create_spacer(),
            self.undo_button,
            css="wb-centred",
        )
        self._initial_children = [toolbar, self.load_step]
        super().__init__(self._initial_children)
        self.add_class("wb-stack").add_class("wb-adding")

    @property
    def _options(self) -> dict[str, Any]:
        source = self.source_dropdown.value or self.source_input.value.strip()
        options = {"source": source, "id": self.id_dropdown.value}
        options |= {"columns": dict(self._columns), "replace": self.replace_checkbox.value}
        stated = {name: value for name, value in options.items() if value or name == "source"}
        return stated | self._remedy_options

    def _on_file_opened(self) -> None:
        table, path, project = self.load_step.table, self.load_step.path, self._project
        if table is None:
            return

        def compute_plan() -> tuple[ImportPlan, dict[str, Any]]:
            project._match_deferred_source()
            plan = project._compute_view(partial(suggest_import_plan, table=table, path=path))
            return plan, {} if len(project) else suggest_first_settings(table)

        def handle_result(result: tuple[ImportPlan, dict[str, Any]]) -> None:
            self._plan, self._remedy_options = result
            names = self._plan.source_ids
            with self._panel.suppress_events():
                self.source_dropdown.options = [
                    *zip(names, names, strict=True),
                    ("A new source", NEW_SOURCE),
                ]
                self.source_dropdown.value = self._plan.known_source or NEW_SOURCE
                self.source_input.value = self._plan.new_source
            self.children = [self._body]
            self._select_source()

        self.preview, self.add_button.disabled = None, True
        self._panel.run_job("Recognising the file", compute_plan, handle_result, key="preview")

    def _select_source(self) -> None:
        """Set the id column and the other options to the defaults for the selected source."""
        plan, source = self._plan, self.source_dropdown.value
        headers, source_id = (
            list(map(str, self.load_step.table.columns)),
            plan.source_ids.get(source),
        )
        is_recognized = source == plan.known_source
        if source and source_id is None:
            id_header = None
        elif is_recognized and plan.id_header:
            id_header = plan.id_header
        else:
            id_header = source_id if source_id in headers else plan.new_id_header
        no_id_label = "None: go by content" if source_id is None else "Choose a column"
        self._columns = {}
        with self._panel.suppress_events():
            self.id_dropdown.options = [
                (no_id_label, NO_SELECTION),
                *zip(headers, headers, strict=True),
            ]
            self.id_dropdown.value = id_header or NO_SELECTION
            self.replace_checkbox.value = is_recognized and plan.replace
        set_visible(self.source_input, not source)
        set_visible(self.replace_checkbox, source)
        self._start_preview()

    def _apply_remedy(self, remedy: Remedy) -> None:
        self._remedy_options[remedy.option] = remedy.value
        self._start_preview()

    def _start_preview(self, delay: float = 0) -> None:
        table, options, project = self.load_step.table, self._options, self._project
        self.preview, self.add_button.disabled = None, True
        self._summary_tiles.show()
        for view in self.rows_table, self.id_table, self.blanked_table:
            view.show(pd.DataFrame())

        def compute_result() -> tuple[Any, ...]:
            version, import_result = (
                project.version,
                project.preview(convert_to_text(table), **options),
            )
            rank = {
                name: position
                for position, name in enumerate(["ambiguous", *list(STATUS_DESCRIPTIONS)[:2]])
            }
            rows = import_result.rows.sort_values("score", kind="stable")
            rows = rows.sort_values("status", key=lambda s: s.map(rank), kind="stable")
            return import_result, rows, version, project.table, project.labels.to_numpy()

        self._panel.run_job(
            "Trying the file", compute_result, self._render_preview, key="preview", delay=delay
        )

    def _render_summary(self, import_result: Import) -> None:
        summary, describe = import_result.summary, self._panel.format_diagnostic
        tiles = [
            markup.render_tile(status.title(), summary[status], description)
            for status, (description, _) in STATUS_DESCRIPTIONS.items()
        ]
        tiles += [
            markup.render_tile(status.title(), summary[status])
            for status in ("rejected", "removed")
            if summary[status]
        ]
        diagnostics = [*get_read_warnings(self.load_step.table), *import_result.diagnostics]
        prominent = [
            item for item in diagnostics if item.severity != "info" or item.code == IDS_CHANGED_CODE
        ]
        notes = [markup.render_note(describe(item), "warn") for item in prominent]
        if summary.source in self._plan.source_ids:
            text = f"This continues {summary.source!r}. Rows with known ids update those records."
            notes.insert(0, markup.render_note(text))
        other_notes = markup.render_notes(
            describe(item) for item in diagnostics if item not in prominent
        )
        self._summary_tiles.show(
            markup.render_tag(
                "div", markup.render_tiles(*tiles), *notes, other_notes, css="wb-spaced"
            )
        )

    def _render_preview(self, result: tuple[Any, ...]) -> None:
        import_result, rows, self._previewed_version, self._project_table, self._entity_ids = result
        summary = import_result.summary
        is_unchanged = summary.unchanged + summary.rejected == summary.rows and not summary.removed
        self.preview, self.add_button.disabled = import_result, is_unchanged
        if is_unchanged and self._on_unchanged and self.load_step.path:
            self._on_unchanged(self.load_step.path)
        self._render_summary(import_result)
        record_names = RowNames(self._project_table)
        self.id_table.show(import_result.id_changes, partial(_render_id_changes, record_names))
        blanked_headings = {"source_id": "Id", "column": "Column", "value": "Value that is lost"}
        self.blanked_table.show(import_result.blanked.rename(columns=blanked_headings))
        headings = {"source_id": "Id", "status": "Outcome", "entity_id": "Entity", "score": "Score"}
        self.rows_table.show(rows.rename(columns=headings), self._render_outcome_rows)
        headers = pd.DataFrame({"In the file": list(self.load_step.table.columns)})
        self.mapping_table.show(headers, self._render_mapping_rows, keep_page=True)

    def _render_outcome_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        assert self.preview
        table, rendered = (
            self.load_step.table,
            page[["Id", "Outcome", "Entity", "Score"]].astype(object),
        )
        rendered["Outcome"] = [
            cells.render_badge(item, STATUS_DESCRIPTIONS[item][1]) for item in page.Outcome
        ]
        rendered["Entity"] = [
            " or ".join(str(item) for item in (entity_id, *competing_ids) if not pd.isna(item))
            for entity_id, competing_ids in zip(page.Entity, page.rivals, strict=True)
        ]
        rendered["Score"] = list(map(record_preview.format_score, page.Score))
        # Row positions match the file only if the project's fixes removed no rows.
        has_file_positions = len(self.rows_table.frame) == len(table)
        if self.id_dropdown.value == NO_SELECTION:  # The ids are content hashes.
            rendered = rendered.drop(columns="Id")
            if has_file_positions:
                rendered.insert(0, "Row", list(map(RowNames(table).get_name, page.index)))
        if has_file_positions:
            header_by_column: dict[Any, Any] = {
                column: header for header, column in self.preview.mapping.items()
            }
            visible_columns = [
                column
                for column in record_preview.rank_display_columns(self._project.roles)
                if column in self._project_table and header_by_column.get(column) in table
            ][: record_preview.MAX_INLINE_FIELDS]
            incoming_texts = record_preview.extract_cell_texts(
                table, page.index, [header_by_column[column] for column in visible_columns]
            )
            rendered["The row, and a record of its entity"] = [
                self._render_entity_comparison(values, entity_id, visible_columns)
                for values, entity_id in zip(incoming_texts, page.Entity, strict=True)
            ]
        return rendered

    def _render_entity_comparison(
        self, values: list[Any], entity: Any, columns: list[Hashable]
    ) -> cells.RichCell:
        members = [] if pd.isna(entity) else np.flatnonzero(self._entity_ids == entity)[:1].tolist()
        for member_values in record_preview.extract_cell_texts(
            self._project_table, members, columns
        ):
            return cells.render_lines(
                record_preview.render_record_diff(values, member_values),
                record_preview.render_record_diff(member_values, values),
            )
        return cells.render_lines(" · ".join(filter(None, values)))

    def _render_mapping_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        assert self.preview
        rows = []
        for position, header in page["In the file"].items():
            target = self.preview.mapping.get(str(header))
            options = {"": "Left out"} | {
                str(name): str(name) for name in self._project_table.columns
            }
            options.setdefault(str(header), "A new column")
            options.setdefault(target or "", "A new column")
            menu = cells.render_dropdown(target or "", options, f"Column for {header}")
            example = self.load_step.table.iloc[:200, position].dropna()[:1].tolist() or [None]
            rows.append(
                [
                    header,
                    cells.render_badge("the id") if header == self.id_dropdown.value else menu,
                    *example,
                ]
            )
        return pd.DataFrame(rows, columns=["In the file", "In the list", "Example"], dtype=object)

    def _set_mapping(self, position: int, target: str) -> None:
        displaced = {
            name: None for name, column in self._columns.items() if target and column == target
        }
        self._columns |= displaced | {self.load_step.table.columns[position]: target or None}
        self._start_preview()

    def _commit_import(self) -> None:
        table, options, project = self.load_step.table, self._options, self._project
        if project.version != self._previewed_version:
            self._start_preview()
            self._panel.show_message(
                "The project has changed meanwhile. Check this new preview.", "warn"
            )
            return
        self.add_button.disabled = True

        def handle_result(import_result: Import) -> None:
            self._version = import_result.version or 0
            self.undo_button.disabled = False
            set_visible(self.undo_button, import_result.version)
            self.reset_import()
            self._on_added()
            effects = [
                item.message for item in import_result.diagnostics if item.code in EFFECT_CODES
            ]
            self._panel.show_message(" ".join([import_result.headline, *effects]), "good")

        add_table = lambda: project.add(convert_to_text(table), **options)  # noqa: E731
        self._panel.run_job(
            "Adding the file", add_table, handle_result, key="add", cancellable=False
        )

    def _undo_import(self) -> None:
        def handle_result(_: object) -> None:
            self._on_added()
            self._panel.show_message("The import is undone.", "good")

        self.undo_button.disabled = True
        set_visible(self.undo_button, False)
        revert = partial(self._project.revert, self._version)
        self._panel.run_job("Undoing", revert, handle_result, key="add", cancellable=False)

    def reset_import(self) -> None:
        """Discard the preview, and show the file picker."""
        self._panel.cancel_jobs("preview")
        self.preview, self.load_step.table, self.tabs.selector.value = None, None, "Rows"
        self.load_step.path = None
        self.load_step.show(self.load_step.picker)
        self.children = self._initial_children


def _render_id_changes(record_names: RowNames, page: pd.DataFrame) -> pd.DataFrame:
    keys = zip(page["source"], page["source_id"], strict=True)
    columns = {
        "Record": list(map(record_names.describe_row, keys)),
        "Entity id now": list(page["before"]),
        "After the import": page["after"]
        .astype(object)
        .fillna(page["change"].map(UNKNOWN_IDS))
        .tolist(),
        "Why": page["change"].map(ID_CHANGE_DESCRIPTIONS).tolist(),
    }
    return pd.DataFrame(columns, dtype=object)
