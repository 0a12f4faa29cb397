"""The `ClusterExplorer` widget, which explains and corrects clusters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
import traitlets as t

from workbench.api.dedupe import dedupe
from workbench.api.project.project import Project
from workbench.api.results.matches import Matches
from workbench.clustering.decisions import (
    Answer,
    ContradictionError,
    build_merge_answers,
    build_split_answers,
    normalize_label,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.labels import find_row_indices
from workbench.widgets.components import markup, record_preview
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.point_plot import PointPlot
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import UNSET, ResultTrait
from workbench.widgets.match.cluster_list import render_cluster_rows
from workbench.widgets.match.cluster_view import (
    ClusterMembersTable,
    EvidenceView,
    render_staged_rows,
)
from workbench.workspace.corrections import apply_correction, undo_correction
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.script import Script
from workbench.workspace.tuning import with_positional_index
from workbench.workspace.view_models.cluster_search import CLUSTER_FILTERS, find_clusters


class ClusterExplorer(Panel):
    """Inspect, split and merge clusters, in descending order of risk.

    Parameters
    ----------
    matches : Matches or DataFrame, optional
        The result to explore. A table is deduplicated first.
    project : Project, optional
        The project that `matches` belongs to. Each change is saved to it immediately.

    Attributes
    ----------
    matches : Matches
        The result under all corrections.
    decisions : Decisions
        The corrections.
    """

    matches: Any = ResultTrait()

    def __init__(self, matches: Any = None, project: Project | None = None) -> None:
        super().__init__("Explore the clusters", "The riskiest come first.")
        self.project = project
        self.cluster_id: int | None = None
        self._displayed_matches: Matches = UNSET  # Positionally indexed; may lag `matches`.
        self._index, self._labels = pd.Index([]), np.empty(0, int)
        self._row_names = RowNames()
        self._anchor_row: int | None = None  # A row of the open cluster, since cluster ids change.
        self._staged_rows: list[int] = []
        self._undo_stack: list[Any] = []
        self._is_applying_change = False
        self._overrule_action: Callable[[], None] | None = None

        self.search = w.Text(description="Search", placeholder="Any words")
        self.filter_dropdown = w.Dropdown(description="Show", options=list(CLUSTER_FILTERS))
        self.clusters = PagedTable(
            self, "Clusters", page_size=12, select="one", on_select=self._select_cluster,
            empty="No cluster here. Lower the threshold, or clear the search and the filter.",
        )  # fmt: skip
        self.members, self.evidence = (
            ClusterMembersTable(self, self._update_selection),
            EvidenceView(self, self._explain_selection),
        )
        self._heading, self._staged_text = (
            add_css_classes(HtmlText(), "wb-grow"),
            add_css_classes(HtmlText(), "wb-grow"),
        )
        self.confirm_button = self._create_action_button("All the same", self._confirm_cluster)
        self.split_button = self._create_action_button("Split off", self._split_rows)
        self.hold_button = self._create_action_button("Compare or move…", self._stage_selection)
        self.undo_button = self._create_action_button("Undo", self.undo, "quiet")
        self.move_button = self._create_action_button("Move here", self._move_rows)
        self.merge_button = self._create_action_button("Merge the clusters", self._merge_clusters)
        self.overrule_button = self._create_action_button(
            "Overrule", lambda: self._overrule_action and self._overrule_action()
        )
        unstage_button = self._create_action_button(
            "Put back", lambda: self._set_staged_rows([]), "quiet"
        )
        self.on(self.search, lambda: self._list_clusters(0.25, reset_selection=True))
        self.on(self.filter_dropdown, lambda: self._list_clusters(reset_selection=True))
        self.observe(self._on_matches_change, "matches")

        self._staging_bar = create_row(
            self._staged_text, self.move_button, self.merge_button, unstage_button, css="wb-centred"
        )
        self._staging_bar.add_class("wb-tray")
        actions = (self.overrule_button, self.undo_button, self.confirm_button, self.split_button)
        toolbar = create_row(self._heading, *actions, self.hold_button, css="wb-centred")
        self._cluster_detail = create_stack(
            toolbar, self._staging_bar, add_css_classes(create_stack(self.members), "wb-members")
        )
        self._empty_state = HtmlText(
            markup.render_empty_state("No cluster is open", "Choose one from the list.")
        )
        list_card = add_css_classes(
            create_card("", create_row(self.search, self.filter_dropdown), self.clusters),
            "wb-cluster-list",
        )
        self.points = PointPlot()
        detail = create_card(
            "", self._empty_state, self._cluster_detail, self.points, self.evidence.view
        )
        self._body = add_css_classes(create_columns(list_card, detail, widths=(3, 8)), "wb-even")
        if isinstance(matches, Matches):
            self.matches = matches
        elif matches is not None:
            self.run_job("Matching", lambda: dedupe(matches), partial(setattr, self, "matches"))

    @t.validate("matches")
    def _ensure_unique_labels(self, proposal: Any) -> Any:
        """Number the rows by position if their labels repeat, since decisions name rows."""
        matches = proposal.value
        return matches if matches.table.index.is_unique else with_positional_index(matches)

    @property
    def decisions(self) -> Any:
        """The `Decisions` that hold the corrections."""
        return self.matches.decisions

    @property
    def code(self) -> str:
        script = Script()
        if self.matches is not None:
            script.add_matches("matches", self.matches)
            attribute = "clusters" if self.cluster_id is None else f"members({self.cluster_id})"
            script.add_lines(f"matches.{attribute}")
        return str(script)

    def compare(self, a: Any, b: Any) -> None:
        """Open the cluster of one row and explain why another row is or is not in it.

        Parameters
        ----------
        a, b : hashable
            The index labels of the two rows. The cluster of `a` is opened.
        """
        self.compare_by_position(
            *find_row_indices(self.matches.table.index, [a, b], "compare").tolist()
        )

    def compare_by_position(self, a: int, b: int) -> None:
        """Run `compare` on row positions instead of labels.

        Parameters
        ----------
        a, b : int
            The positions of the two rows.
        """
        self._anchor_row = a
        with self.suppress_events():
            self.search.value = ""

        def on_rendered() -> None:
            if b in self.members.rows:
                self.members.select_rows([self.members.rows.index(row) for row in (a, b)])
            self._set_staged_rows([] if b in self.members.rows else [b])

        self._list_clusters(on_rendered=on_rendered)

    def undo(self) -> None:
        """Revert the latest correction made in this widget."""
        if not self._undo_stack:
            raise WorkbenchError("There is no correction to undo.")
        revert = partial(undo_correction, self.matches, self.project, self._undo_stack[-1])
        self._run_change(revert, "Undone.", self._undo_stack.pop)

    def _create_action_button(
        self, text: str, action: Callable[[], object], variant: Any = "plain"
    ) -> w.Button:
        self.on(button := create_button(text, variant), action)
        return button

    def _on_matches_change(self, change: Any) -> None:
        if change.old and change.old.run is not change.new.run and not self._is_applying_change:
            self._undo_stack.clear()  # The decisions were changed externally.
        self._list_clusters(0.12 if change.old and change.old.run is change.new.run else 0)

    def _list_clusters(
        self, delay: float = 0, *, reset_selection: bool = False, on_rendered: Any = None
    ) -> None:
        matches, previous_matches = self.matches, self._displayed_matches
        query, filter_name = self.search.value, self.filter_dropdown.value

        def compute_result() -> tuple[Matches, np.ndarray, pd.DataFrame]:
            positional_matches = with_positional_index(matches, previous_matches)
            labels = positional_matches.labels.to_numpy()
            return (
                positional_matches,
                labels,
                find_clusters(positional_matches, labels, query, filter_name),
            )

        def handle_result(result: tuple[Matches, np.ndarray, pd.DataFrame]) -> None:
            if matches.table.index is not self._index and not matches.table.index.equals(
                self._index
            ):
                self._anchor_row, self._staged_rows = None, []
            self._index, self._row_names = matches.table.index, RowNames(matches.table)
            self._displayed_matches, self._labels, listing = result
            self.clusters.show(
                listing,
                partial(render_cluster_rows, self._displayed_matches),
                keep_page=not reset_selection,
            )
            if reset_selection:
                self._anchor_row = None
            first_positions = self.clusters.page["positions"][:1]
            if self._anchor_row is None:
                self.clusters.select_rows(first_positions)
                self._open_cluster(
                    int(listing.index[first_positions[0]]) if first_positions else None
                )
            else:
                self.clusters.select_rows(
                    np.flatnonzero(listing.index == self._labels[self._anchor_row])
                )
                self._open_cluster(int(self._labels[self._anchor_row]))
            self.show(self._body)
            if on_rendered:
                on_rendered()

        self.run_job("Listing clusters", compute_result, handle_result, key="list", delay=delay)

    def _select_cluster(self) -> None:
        self._open_cluster(self.clusters.selected_labels[0])
        self._anchor_row = self.members.rows[0]

    def _open_cluster(self, cluster_id: int | None) -> None:
        self.cluster_id = cluster_id
        if cluster_id is None:
            self.cancel_jobs("evidence")
            set_visible(self.evidence.view, False)
            self.points.show()
        else:
            rows = self._displayed_matches._get_member_rows(cluster_id).tolist()
            self.members.show_rows(self._displayed_matches, rows, self._index, self._row_names)
            matches = self._displayed_matches
            self.points.show_cluster(matches.table, matches.roles, rows)
            name = record_preview.choose_cluster_name(
                self._displayed_matches.table, rows, self._displayed_matches.roles
            )
            description = f"Cluster {cluster_id:,} · {format_count(len(rows), 'row')}"
            self._heading.show(
                markup.render_heading(name),
                markup.render_hint(description, " · tick rows to correct it"),
            )
            self._update_selection()
        set_visible(self._cluster_detail, cluster_id)
        set_visible(self._empty_state, not cluster_id)

    def _update_selection(self) -> None:
        rows, selected_rows = self.members.rows, self.members.selected_rows
        self._anchor_row = selected_rows[0] if selected_rows else self._anchor_row
        is_staged_elsewhere = bool(self._staged_rows) and self._staged_rows[0] not in rows
        self.confirm_button.disabled = len(rows) < 2
        self.split_button.disabled = not 0 < len(selected_rows) < len(rows)
        self.move_button.disabled = self.merge_button.disabled = not is_staged_elsewhere
        set_visible(self.undo_button, self._undo_stack)
        set_visible(self.overrule_button, False)
        set_visible(self._staging_bar, self._staged_rows)
        if self._staged_rows:
            self._staged_text.show(
                render_staged_rows(self._displayed_matches, self._staged_rows),
                None if is_staged_elsewhere else markup.render_hint("Now open another cluster."),
            )
        if is_staged_elsewhere:
            self._explain_selection(
                (selected_rows or [self._anchor_row if self._anchor_row in rows else rows[0]])[0],
                None,
            )
        else:
            self._explain_selection(*(selected_rows if len(selected_rows) == 2 else (None, None)))

    def _explain_selection(self, a: int | None, b: int | None) -> None:
        """Explain rows `a` and `b`, `a` and the staged row, or by default the weakest link."""
        pair = None if a is None else (a, self._staged_rows[0] if b is None else b)
        self.evidence.show(self._displayed_matches, self.cluster_id or 0, self.members.rows, pair)

    def _stage_selection(self) -> None:
        self._set_staged_rows(self.members.selected_rows or self.members.rows)

    def _set_staged_rows(self, rows: list[int]) -> None:
        self._staged_rows = list(rows)
        self._update_selection()

    def _find_staged_cluster_rows(self) -> list[int]:
        return np.flatnonzero(np.isin(self._labels, self._labels[self._staged_rows])).tolist()

    def _confirm_cluster(self) -> None:
        self._apply_answers(
            build_merge_answers(self.members.rows), "These rows stay together at every threshold."
        )

    def _split_rows(self) -> None:
        rows, selected_rows = self.members.rows, self.members.selected_rows
        self._anchor_row = next(row for row in rows if row not in selected_rows)
        self._apply_answers(
            build_split_answers(selected_rows, rows),
            f"Split off {format_count(len(selected_rows), 'row')}.",
        )

    def _move_rows(self) -> None:
        self._anchor_row = self.members.rows[0]
        answers = build_split_answers(
            [*self._staged_rows, self._anchor_row], self._find_staged_cluster_rows()
        )
        self._apply_answers(answers, f"Moved {format_count(len(self._staged_rows), 'row')}.")

    def _merge_clusters(self) -> None:
        self._anchor_row = self.members.rows[0]
        self._apply_answers(
            build_merge_answers([*self.members.rows, *self._find_staged_cluster_rows()]), "Merged."
        )

    def _apply_answers(
        self, positional_answers: Sequence[Answer], message: str, overrule: bool = False
    ) -> None:
        matches, project, index = self.matches, self.project, self._index
        undo_entries: list[Any] = []
        answers = [
            (normalize_label(index[a]), normalize_label(index[b]), verdict)
            for a, b, verdict in positional_answers
        ]

        def compute_result() -> Matches:
            corrected, undo_entry = apply_correction(matches, project, answers, overrule=overrule)
            undo_entries.extend([] if undo_entry is None else [undo_entry])
            return corrected

        self._overrule_action = lambda: self._apply_answers(
            positional_answers, message, overrule=True
        )
        self._run_change(compute_result, message, lambda: self._undo_stack.extend(undo_entries))

    def _run_change(
        self,
        compute_result: Callable[[], Matches],
        message: str,
        update_undo_stack: Callable[[], Any],
    ) -> None:
        if self.is_busy("change"):
            raise WorkbenchError("The last correction is still being saved. Try again.")

        project = self.project

        def handle_result(changed: Matches) -> None:
            if project is not self.project:
                return  # The change is saved, but the widget now displays another project.
            update_undo_stack()
            self._staged_rows = []
            self._is_applying_change = True
            self.matches = changed.at(self.matches.threshold)
            self._is_applying_change = False
            self.show_message(message, "good")

        self.run_job("Saving", compute_result, handle_result, key="change", cancellable=False)

    def show_error(self, error: Exception) -> None:
        if not isinstance(error, ContradictionError):
            return super().show_error(error)
        describe_row = self._row_names.describe_row
        conflicts = "; ".join(
            f"{describe_row(a)} and {describe_row(b)}: {verdict}"
            for a, b, verdict in error.contradicts[:3]
        )
        self.show_message(
            f"This goes against what was decided before: {conflicts}. Overrule drops that.", "bad"
        )
        return set_visible(self.overrule_button, True)
