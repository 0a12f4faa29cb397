"""The `RecordSearch` widget: a form that ranks records and displays their clusters."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import ipywidgets as w
import numpy as np
import pandas as pd
import traitlets as t

from workbench.api.find import DEFAULT_LIMIT, build_scored_rows, validate_query
from workbench.api.results.index import NeighborhoodIndex
from workbench.api.results.matches import Matches
from workbench.comparison.record_search import RecordFinder
from workbench.io.tables import as_table
from workbench.schema.roles import infer_roles
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_row,
    escape_label,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.record_preview import NON_IDENTIFYING_ROLES, rank_display_columns
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import DataFrameResultTrait, ResultTrait
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.script import Code, Script
from workbench.workspace.view_models.tables import move_columns_first

MIN_FIELDS, INITIAL_FIELDS = 4, 10
MIN_FILLED_FRACTION = 0.2
INFERENCE_SAMPLE_ROWS = 2000
DEBOUNCE_SECONDS = 0.15
FAIR_SCORE, HIGH_SCORE = 0.6, 0.8


class ClusterAssignment(NamedTuple):
    """The cluster id of each row (0 if it has none), and the size of each cluster."""

    cluster_ids: np.ndarray
    sizes: np.ndarray


class RecordSearch(Panel):
    """Rank the rows of a table by their similarity to a partial record.

    Parameters
    ----------
    table : DataFrame, path, Matches or NeighborhoodIndex
        The rows to search. A result or an index also serves as `source`.
    source : Matches or NeighborhoodIndex, optional
        The cluster of each row.
    query : mapping, optional
        The initial text for each column.

    Attributes
    ----------
    query : dict
        The typed text for each column.
    hits : DataFrame
        The result of `find_records` for `query`.
    selected
        The index label of the selected row, or None.
    """

    source = t.Any()
    query: Any = t.Dict()
    hits = DataFrameResultTrait()
    selected = ResultTrait()

    def __init__(self, table: Any, source: Any = None, *, query: Any = None) -> None:
        super().__init__("Search", "Fill in any few fields. Typos and half-typed words are fine.")
        if isinstance(table, Matches | NeighborhoodIndex):
            table, source = table.table, table
        self.table = as_table(table)
        self.source, self.row_names = source, RowNames(self.table)
        self._finder = RecordFinder(self.table)
        self._clusters: ClusterAssignment | None = None
        self._positions = np.empty(0, np.int64)
        self._active_query: dict[Hashable, str] = {}
        self.fields: dict[Hashable, w.Text] = {}
        self.add_field_dropdown = w.Dropdown(description="Another field")
        self.clear_button = create_button("Clear", "quiet")
        self.actions = create_row()
        self.results = PagedTable(
            self, "Records", page_size=8, select="one", on_select=self._open_record
        )
        self.members = PagedTable(self, "Cluster", page_size=8)
        self._form, self._results_title, self._cluster_title = (
            create_row(css="wb-form"),
            HtmlText(),
            HtmlText(),
        )
        self._cluster_card = create_card("", self._cluster_title, self.members)
        self.show(
            create_card("", self._form),
            create_card("", self._results_title, self.results),
            self._cluster_card,
        )
        self.on(self.add_field_dropdown, self._add_selected_field)
        self.on(self.clear_button, lambda: setattr(self, "query", {}))
        self.on(self, self._start_search, "query")
        self.on(self, self._on_source_change, "source")
        self._build_layout([])
        self._render_hits(self._positions, None)
        with self.suppress_events():
            self.query = dict(query or {})
        self._on_source_change()

    @property
    def code(self) -> str:
        self.wait_for_jobs()
        script, source = Script(), self.source
        if isinstance(source, Matches):
            name = script.add_matches("matches", source)
        elif source is not None:
            name = script.add_snapshot("index", source)
        if not isinstance(source, Matches) or not source.table.equals(self.table):
            script.add_table("table", self.table)
        script.add_call("hits", "wb.find_records", Code("table"), self._active_query)
        if self.results.chosen and self._clusters is not None:
            cluster_id = int(self._clusters.cluster_ids[self._positions[self.results.chosen[0]]])
            script.add_lines(*([f"cluster = {name}.members({cluster_id})"] if cluster_id else []))
        return str(script)

    def _on_source_change(self) -> None:
        table, source = self.table, self.source

        def handle_result(result: tuple[list[Hashable], ClusterAssignment | None]) -> None:
            names, self._clusters = result
            self._build_layout([] if self.fields else names)
            self._start_search(0)

        def prepare_search() -> tuple[list[Hashable], ClusterAssignment | None]:
            for label in table.index[:1]:
                self.row_names.get_name(label)  # It may read a file.
            return _select_initial_fields(table, source), _get_cluster_labels(table, source)

        self._clusters = None
        self.run_job(
            "Preparing the search",
            prepare_search,
            handle_result,
            key="source",
        )

    def _build_layout(self, names: list[Hashable]) -> None:
        """Add a text input for each of `names` that has none."""
        for name in (name for name in names if name not in self.fields):
            text_input = self.fields[name] = w.Text(
                description=escape_label(name), tooltip=str(name)
            )
            self.on(text_input, self._read_form)
        unused_columns = [
            (str(name), position)
            for position, name in enumerate(self.table)
            if name not in self.fields
        ]
        with self.suppress_events():
            self.add_field_dropdown.options = [("Choose…", -1), *unused_columns]
            self.add_field_dropdown.value = -1
        set_visible(self.add_field_dropdown, unused_columns)
        trailing_controls = [
            add_css_classes(self.add_field_dropdown, "wb-more"),
            self.clear_button,
            self.actions,
        ]
        self._form.children = [*self.fields.values(), *trailing_controls]

    def _add_selected_field(self) -> None:
        name = self.table.columns[self.add_field_dropdown.value]
        self._build_layout([name])
        self.fields[name].focus()

    def _read_form(self) -> None:
        self.query = {
            name: text_input.value for name, text_input in self.fields.items() if text_input.value
        }

    def _start_search(self, delay: float = DEBOUNCE_SECONDS) -> None:
        query = validate_query(self.query, self.table)
        if not query.keys() <= self.fields.keys():
            self._build_layout(list(query))
        with self.suppress_events():
            for name, text_input in self.fields.items():
                if text_input.value.strip() != query.get(name, "").strip():
                    text_input.value = query.get(name, "")

        def handle_result(ranked: tuple[np.ndarray, np.ndarray]) -> None:
            self._active_query = query
            self._render_hits(ranked[0], build_scored_rows(self.table, *ranked))

        self.run_job(
            "Searching",
            lambda: self._finder.rank_rows(query, DEFAULT_LIMIT),
            handle_result,
            delay=delay,
        )

    def _render_hits(self, positions: np.ndarray, hits: pd.DataFrame | None) -> None:
        self._positions = positions
        set_visible(self.results, len(positions))
        if hits is not None and len(hits):
            count_text = format_count(len(hits), "record")
            weak_match_hint = "None fits all that you typed. These fit a part of it."
            self._results_title.show(
                markup.render_heading(
                    f"The best {count_text}" if len(hits) == DEFAULT_LIMIT else count_text
                ),
                markup.render_hint(
                    weak_match_hint
                    if hits.iloc[0, 0] < FAIR_SCORE
                    else "Marks show what you did not type."
                ),
            )
            self.results.show(
                self._build_result_table(hits), self._render_hit_rows, index=self.row_names
            )
        elif self._active_query:
            advice = "Try fewer fields, or only the start of a word."
            self._results_title.show(markup.render_empty_state("No record is like that", advice))
        else:
            rows = format_count(len(self.table), "record")
            self._results_title.show(
                markup.render_empty_state(f"Search {rows}", "Type in any of the fields above.")
            )
        self.results.select_rows([0] if len(positions) else [])
        self.hits = hits
        self._open_record()

    def _build_result_table(self, hits: pd.DataFrame) -> pd.DataFrame:
        """Return `hits` for display. Added headings end in a space to avoid name collisions."""
        result_table = self._order_columns(hits.iloc[:, 1:])
        result_table.insert(0, "Score ", hits.iloc[:, 0].to_numpy(), allow_duplicates=True)
        if self._clusters is not None:
            cluster_ids = self._clusters.cluster_ids[self._positions]
            result_table.insert(1, "Cluster ", cluster_ids, allow_duplicates=True)
        return result_table

    def _order_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        return move_columns_first(rows, [*self._active_query, *self.fields])

    def _render_hit_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        rendered = rows.copy()
        for name, text in self._active_query.items():
            rendered[name] = [cells.render_diff(value, text) for value in rows[name]]
        scores = rows.iloc[:, 0]
        meters = [
            cells.render_meter(score, f"{score:.2f}", "info" if score >= HIGH_SCORE else "plain")
            for score in scores
        ]
        rendered.isetitem(0, pd.Series(meters, rows.index, object))
        if (clusters := self._clusters) is not None:
            badges = [
                _render_cluster_badge(cluster_id, clusters.sizes[cluster_id])
                for cluster_id in rows.iloc[:, 1]
            ]
            rendered.isetitem(1, pd.Series(badges, rows.index, object))
        return rendered

    def _open_record(self) -> None:
        """Display the selected record with the other members of its cluster."""
        selection, clusters = self.results.chosen, self._clusters
        position = self._positions[selection[0]] if selection else 0
        cluster_id = clusters.cluster_ids[position] if selection and clusters else 0
        set_visible(self._cluster_card, cluster_id)
        if cluster_id and clusters:
            member_rows = np.flatnonzero(clusters.cluster_ids == cluster_id)
            rows = self.table.iloc[np.append(position, member_rows[member_rows != position])]
            rows = move_columns_first(rows, list(self.fields))
            hint = "The chosen record comes first. Marks show where the others differ from it."
            self._cluster_title.show(
                markup.render_heading(f"Cluster {cluster_id}: {format_count(len(rows), 'record')}"),
                markup.render_hint(
                    hint if len(rows) > 1 else "No other record was matched with it."
                ),
            )
            self.members.show(
                rows,
                lambda page: self._render_member_diffs(page, rows.iloc[0]),
                index=self.row_names,
            )
        self.selected = self.results.selected_labels[0] if selection else None

    def _render_member_diffs(self, rows: pd.DataFrame, record: pd.Series) -> pd.DataFrame:
        rendered = rows.copy()
        for name in self.fields:
            rendered[name] = [cells.render_diff(value, record[name]) for value in rows[name]]
        return rendered


def _render_cluster_badge(cluster_id: int, size: int) -> cells.RichCell | None:
    if not cluster_id:
        return None
    if size == 1:
        return cells.render_tinted("alone", "plain", f"Cluster {cluster_id}")
    return cells.render_badge(f"#{cluster_id} · {size:,} records", "info")


def _select_initial_fields(table: pd.DataFrame, source: Any) -> list[Hashable]:
    if isinstance(source, NeighborhoodIndex):
        names = [name for name in table if str(name) in source.fields]
    else:
        sample = table.iloc[:INFERENCE_SAMPLE_ROWS]
        roles = source.roles if isinstance(source, Matches) else infer_roles(sample)
        filled_fractions = sample.notna().mean()
        filled_roles = {
            c: role
            for c, role in roles.items()
            if filled_fractions.get(c, 0) >= MIN_FILLED_FRACTION
        }
        names = rank_display_columns(filled_roles)
        identifying_columns = [
            name for name in names if filled_roles[name] not in NON_IDENTIFYING_ROLES
        ]
        names = names[: max(len(identifying_columns), MIN_FIELDS)]
    return (names or list(table))[:INITIAL_FIELDS]


def _get_cluster_labels(table: pd.DataFrame, source: Any) -> ClusterAssignment | None:
    if source is None:
        return None
    if isinstance(source, Matches):
        if not source.table.index.equals(table.index):
            raise WorkbenchError("source holds the matches of another table: the indexes differ.")
        cluster_ids = source.labels.to_numpy()
    elif isinstance(source, NeighborhoodIndex):
        ids = table.get(source.id_column, table.index)
        index_clusters = source.clusters
        cluster_ids = np.append(index_clusters["matching_id"], 0)[
            pd.Index(index_clusters["id"]).get_indexer(ids)
        ]
    else:
        raise WorkbenchError(
            f"source must be a result of dedupe or build_index, got {type(source).__name__}."
        )
    return ClusterAssignment(cluster_ids, np.bincount(cluster_ids))
