"""The `GoldenRecords` widget: survivorship rules, provenance, pins, totals and export."""

import os
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
import traitlets as t

from workbench.api.dedupe import dedupe
from workbench.api.project.project import Project
from workbench.api.results import golden as api
from workbench.api.results.matches import Matches
from workbench.clustering.decisions import normalize_label
from workbench.survivorship.rules import parse_golden_rules
from workbench.utils.formatting import format_count
from workbench.utils.labels import find_row_indices
from workbench.widgets.components import cells, markup, record_preview
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    add_css_classes,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_spacer,
    set_visible,
)
from workbench.widgets.components.downloads import DownloadControls
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import UNSET
from workbench.widgets.master.golden_state import (
    ALL_FILTER,
    MERGED_FILTER,
    PINNED_FILTER,
    GoldenRecordsState,
    build_state,
    filter_records,
)
from workbench.widgets.master.import_panel import AddFileView
from workbench.widgets.master.record_view import GoldenRecordView
from workbench.widgets.master.rule_table import GoldenRulesView
from workbench.widgets.master.summary_tabs import SummaryTabs
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.script import Code, Script

OBSERVED_TRAITS = ["matches", "rules", "pins"]
NO_PROJECT_MESSAGE = (
    "A list that grows needs a project",
    'Make one with project = wb.Project("folder") and project.add(table, source="name"), '
    "then show GoldenRecords(project).",
)


class GoldenRecords(Panel):
    """Inspect golden records, and edit their survivorship rules and pinned values.

    Parameters
    ----------
    matches : Matches, Project or DataFrame, optional
        The clusters. A table is deduplicated first.
    project : Project, optional
        The project that `matches` belongs to. Each change is saved to it immediately.
    folder : path, optional
        The directory whose files the page may open. Defaults to the working directory.
    rules, pins : optional
        The initial rules and pins, as `Matches.golden` takes them.

    Attributes
    ----------
    table : DataFrame
        The golden records.
    rules, pins
        As `Matches.golden` takes them. With a project they are the project's, and pins are keyed by
        entity id.
    """

    matches: Any = t.Any()
    rules: Any = t.List()
    pins: Any = t.Dict()

    def __init__(
        self,
        matches: Any = None,
        project: Project | None = None,
        folder: str | os.PathLike[str] | None = None,
        *,
        rules: Any = None,
        pins: Any = None,
    ) -> None:
        super().__init__("Golden records", "One trusted row for each entity.")
        self.project = matches if isinstance(matches, Project) else project
        self.rules, self.pins = (
            [rule.to_dict() for rule in parse_golden_rules(rules)],
            dict(pins or {}),
        )
        self._state: GoldenRecordsState = UNSET
        self._version = 0  # The displayed project version.
        self._pinned: dict[tuple[int, Hashable], Any] = {}  # Keyed by (cluster, column).

        self.search = add_css_classes(
            w.Text(description="Search", placeholder="Any words"), "wb-grow"
        )
        self.filter_dropdown = w.Dropdown(
            description="Show", options=[MERGED_FILTER, ALL_FILTER, PINNED_FILTER]
        )
        self.masters = PagedTable(
            self, "Golden records", page_size=15, select="one", on_select=self._open_record,
            on_cell=lambda _, column: self._open_record(column),
            empty="No record here. Clear the search, or show all records.",
        )  # fmt: skip
        self.record = GoldenRecordView(
            self, self._pin_selected_cell, partial(self._pin_selected_cell, value=...)
        )
        self.menus = GoldenRulesView(self, self.set_rules)
        self.summaries = SummaryTabs(self, self.project, self.set_rules, self._reload_matches)
        self.add_file_view = self.project is not None and AddFileView(
            self, self.project, folder, self._start_build
        )
        self.download_controls = DownloadControls(
            self, "Download the list", lambda: ("master-list", self.export), "primary"
        )
        self.recipe_button = create_button("Recipe")
        self.recipe_button.tooltip = "One file that repeats this result: workbench run RECIPE"
        self._summary_tiles = add_css_classes(HtmlText(), "wb-grow")
        self.on(self.search, lambda: self._start_search(0.25))
        self.on(self.filter_dropdown, self._start_search)
        self.on(self.recipe_button, lambda: self.download("recipe.toml", self._save_recipe))
        self.observe(self._on_trait_change, OBSERVED_TRAITS)

        list_card = add_css_classes(
            create_card("", create_row(self.search, self.filter_dropdown), self.masters),
            "wb-masters",
        )
        self.tabs = Tabs(
            {
                "Records": add_css_classes(
                    create_columns(list_card, self.record, widths=(3, 2)), "wb-even", "wb-golden"
                ),
                "Rules": create_card("", self.menus),
                **self.summaries.views,
                "Add a file": self.add_file_view
                or create_card("", HtmlText(markup.render_empty_state(*NO_PROJECT_MESSAGE))),
            }
        )
        export_controls = create_row(self.recipe_button, self.download_controls)
        self._body = [
            create_row(self._summary_tiles, create_spacer(), export_controls, css="wb-golden-top"),
            self.tabs,
        ]
        if isinstance(matches, Matches):
            self.matches = matches
        elif self.project is not None:
            self._start_build()
        elif matches is None:
            self.show(HtmlText(markup.render_empty_state("No records yet", "Match a list first.")))
        else:
            self.run_job("Matching", partial(dedupe, matches), partial(setattr, self, "matches"))

    @property
    def table(self) -> pd.DataFrame:
        """The golden records, with their pins."""
        if self.project is not None:
            return self.project.masters
        return self.matches.golden(self.rules, pins=self.pins)

    @property
    def code(self) -> str:
        script = Script()
        if self.project is None:
            script.add_matches("matches", self.matches)
            pins = script.add_list("pins", self.pins.items())
            script.add_call("masters", "matches.golden", self.rules, pins=Code(f"dict({pins})"))
        else:
            script.add_call("project", "wb.Project", self.project.folder.as_posix())
            script.add_lines("masters = project.masters  # Under its stored rules and pins.")
        self.summaries.add_code(script, self.rules)
        return str(script)

    def export(self, path: str | os.PathLike[str], *, exact: bool = False) -> Any:
        """Write the golden records, the crosswalk, the decisions and a summary.

        Parameters
        ----------
        path : path
            The output path. Its suffix selects the format.
        exact : bool
            Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

        Returns
        -------
        object
            The return value of `Project.export` or `Matches.export`.
        """
        if self.project is not None:
            return self.project.export(path, exact=exact)
        households = self.summaries.household_arguments or False
        return self.matches.export(
            path, rules=self.rules, pins=self.pins, households=households, exact=exact
        )

    def _save_recipe(self, path: Path) -> None:
        project = self.project
        recipe = (
            self.matches.recipe.with_golden(self.rules, self.pins)
            if project is None
            else project.recipe
        )
        if arguments := self.summaries.household_arguments:
            recipe = recipe.with_households(**arguments)
        # The browser saves it elsewhere, so its paths must not be relative to `path`.
        path.write_text(recipe.text, encoding="utf-8", newline="\n")

    def set_rules(self, rules: Any) -> None:
        """Replace the survivorship rules and rebuild the golden records.

        Parameters
        ----------
        rules : mapping or sequence
            The rules, as `Matches.golden` takes them.
        """
        columns = list(self._state.matches.table.columns)
        parsed_rules = parse_golden_rules(rules, columns)
        validated_rules = [rule.to_dict() for rule in parsed_rules]
        columns += [rule.columns[0] for rule in parsed_rules]
        self.pins = {cell: value for cell, value in self.pins.items() if cell[1] in columns}
        self.menus.show(self._state.matches.table, validated_rules, {})
        self.rules = validated_rules

    def _pin_selected_cell(self, column: Hashable, value: Any) -> None:
        """Pin `column` of the selected record to `value`, or unpin it if `value` is `...`."""
        cluster, state = int(self.record.cluster), self._state
        if self.project is not None:
            pin = self.project.unpin if value is ... else partial(self.project.pin, value=value)
            self._version += bool(pin(cluster, column))
            self.pins = self.project.pins
            return
        members = state.matches.table.index[state.labels == cluster]
        # Rejects duplicate labels.
        find_row_indices(state.matches.table.index, members[:1], "pins")
        pins = {
            cell: pinned_value
            for cell, pinned_value in self.pins.items()
            if cell[1] != column or cell[0] not in members
        }
        self.pins = pins if value is ... else {**pins, (normalize_label(members[0]), column): value}

    def _on_trait_change(self, change: Any) -> None:
        """Update the project and the view after `matches`, `rules` or `pins` changes."""
        if change.name == "rules" and self.project is not None:
            self.project.set_golden_rules(self.rules)
        if change.name == "pins" and self._state:
            self._draw_pins()
        elif self.matches is not None or self.project is not None:
            self._start_build()

    def _reload_matches(self, matches: Matches | None) -> None:
        """Display `matches`, or with None the project's current entities."""
        if matches is None:
            self._start_build()
        else:
            self.matches = matches

    def _start_build(self) -> None:
        self._version = 0 if self.project is None else self.project.version
        compute_result = partial(build_state, self.matches, self.project, self.rules)
        self.run_job("Choosing values", compute_result, self._render_state, key="build")

    def _render_state(self, state: GoldenRecordsState) -> None:
        is_first_render, self._state = self._state is None, state
        self.unobserve(self._on_trait_change, OBSERVED_TRAITS)
        try:
            self.matches, self.rules = state.matches, state.rules
            self.pins = self.pins if self.project is None else self.project.pins
        finally:
            self.observe(self._on_trait_change, OBSERVED_TRAITS)
        self.menus.show(state.matches.table, state.rules, state.golden.rules)
        self.summaries.show(state)
        if is_first_render and not (state.sizes > 1).any():
            with self.suppress_events():
                self.filter_dropdown.value = ALL_FILTER
        self._resolve_pins()
        self._start_search(keep_page=not is_first_render)

    def _resolve_pins(self) -> None:
        state, pinned_cells = self._state, list(self.pins)
        clusters = [key for key, _ in pinned_cells]
        if self.project is None:
            clusters = state.labels[
                find_row_indices(state.matches.table.index, clusters, "pins")
            ].tolist()
        self._pinned = {
            (key, cell[1]): self.pins[cell]
            for key, cell in zip(clusters, pinned_cells, strict=True)
        }
        row_count, record_count = len(state.labels), len(state.table)
        self._summary_tiles.show(
            markup.render_tiles(
                markup.render_tile(
                    "Golden records", record_count, f"from {format_count(row_count, 'row')}"
                ),
                markup.render_tile("Merged", int((state.sizes > 1).sum()), "from several rows"),
                markup.render_tile("Pinned", len(self._pinned), "set by hand"),
            )
        )

    def _draw_pins(self) -> None:
        self._resolve_pins()
        if self.filter_dropdown.value == PINNED_FILTER or self.is_busy("find"):
            self._start_search(keep_page=True)
        else:
            self._show_records(self.masters.frame, keep_page=True)

    def _start_search(self, delay: float = 0, *, keep_page: bool = False) -> None:
        compute_result = partial(
            filter_records,
            self._state,
            self.search.value,
            self.filter_dropdown.value,
            self._pinned,
        )
        handle_result: Callable[[pd.DataFrame], None] = partial(
            self._show_records, keep_page=keep_page
        )
        self.run_job("Searching", compute_result, handle_result, key="find", delay=delay)

    def _show_records(self, filtered: pd.DataFrame, *, keep_page: bool) -> None:
        self.masters.show(filtered, self._render_master_rows, index="Id", keep_page=keep_page)
        selected_positions = (
            np.flatnonzero(filtered.index == self.record.cluster).tolist() * keep_page
        )
        self.masters.select_rows(selected_positions or self.masters.page["positions"][:1])
        self._open_record()
        self.show(*self._body)

    def _render_master_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        state = self._state
        display_columns = record_preview.rank_display_columns(state.matches.roles)
        rendered = page[
            [
                *(c for c in display_columns if c in page),
                *(c for c in page if c not in display_columns),
            ]
        ].astype(object)
        for (cluster, column), value in self._pinned.items():
            if cluster in rendered.index and column in rendered:
                rendered.at[cluster, column] = cells.render_tinted(value or "", "warn", "Pinned")
        sizes = state.sizes[state.table.index.get_indexer(page.index)]
        rendered.insert(0, api.make_unique_name("Rows", rendered.columns), sizes)
        return rendered

    def _open_record(self, column: Hashable = None) -> None:
        set_visible(self.record, self.masters.selected_labels)
        for cluster in self.masters.selected_labels:
            state = self._state
            pins = {name: value for (key, name), value in self._pinned.items() if key == cluster}
            position, roles = state.table.index.get_loc(cluster), state.matches.roles
            column = column if column in state.table else self.record.column
            default_column = next(iter(record_preview.rank_display_columns(roles)), None)
            self.record.row_names = RowNames(state.matches.table)
            self.record.show(
                state.golden, cluster, pins, default_column if column is None else column
            )
            values = state.table.iloc[position].to_dict() | pins
            self.menus.show_example(values)
            id_label = "Cluster" if self.project is None else "Entity"
            self.record.title.show(
                markup.render_heading(
                    record_preview.format_record_names(pd.DataFrame([values]), [0], roles)[0]
                ),
                markup.render_hint(
                    f"{id_label} {cluster} · from {format_count(state.sizes[position], 'row')}"
                ),
            )
        if self.project is not None and self.project.version != self._version:
            self._start_build()  # Another widget or process has modified the project.
