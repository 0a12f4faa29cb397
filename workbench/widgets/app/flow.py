"""The workflow steps, which connect each widget to the workspace that it reads and saves."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as w

from workbench import widgets
from workbench.utils.errors import WorkbenchError
from workbench.widgets.app.history_panel import HistoryPanel, load_row_names
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.app.match_step import MatchStep
from workbench.widgets.app.open_step import LoadedImport, OpenStep
from workbench.widgets.app.sources_panel import SourcesPanel
from workbench.widgets.app.step import (
    DIRECTIVE_EDITED_KEY,
    MATCHING_LABEL,
    READING_LABEL,
    WorkflowStep,
)
from workbench.widgets.components.controls import create_button, create_stack, set_visible
from workbench.widgets.components.notice import Notice
from workbench.workspace.history import build_history_overview, build_source_overview
from workbench.workspace.link_log import have_equal_answers
from workbench.workspace.workspace import DRAFT_NAMES, Workspace, get_draft_key

if TYPE_CHECKING:
    from workbench.widgets.directive.builder import DirectiveBuilder
    from workbench.widgets.link.step import LinkStep
    from workbench.widgets.master.golden_records import GoldenRecords
    from workbench.widgets.profile.dashboard import ProfileDashboard
    from workbench.widgets.review.queue import ReviewQueue
    from workbench.widgets.rules.editor import RuleEditor
    from workbench.widgets.search.record_search import RecordSearch
    from workbench.widgets.values.cleaner import ValueCleaner

DIRECTIVE_SUBTITLE = "Optional: say which rows are compared. Without one, Match chooses for itself."
UNCOMMITTED_TUNING_TEXT = (
    "The master list does not use the scoring that you last tried under Match."
)


class LoadWorkflowStep(WorkflowStep):
    panel: OpenStep
    progress_label, has_source_menu = READING_LABEL, True

    def prepare_data(self, workspace: Workspace) -> Any:
        if not workspace.sources:
            return None
        source = self.get_source(workspace)
        table, path, options = workspace.load_import_table(source)
        return LoadedImport(workspace, source, table, path, options, workspace.get_roles(source))

    def render_panel(self, workspace: Workspace | None, prepared: Any) -> w.Widget:
        if self.panel is None:
            self.panel = OpenStep(self.host)
        self.panel.show_import(prepared)
        return self.panel


class ProfileWorkflowStep(WorkflowStep):
    panel: ProfileDashboard
    progress_label, has_source_menu, offers_all_sources = READING_LABEL, True, True

    def prepare_data(self, workspace: Workspace) -> Any:
        source = self.get_source(workspace)
        return source, workspace.load_fixed_table(source)

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        def open_fix_step(check: str, action: str) -> None:
            self.host.go_to_step("Fix", lambda editor: editor.add(check, action))

        source, table = prepared
        if self.is_stale(table):
            can_fix = source and "Fix" in self.host.steps
            self.panel = widgets.ProfileDashboard(
                table,
                folder=workspace.root_directory.root,
                on_fix=open_fix_step if can_fix else None,
            )
        return self.panel


class FixWorkflowStep(WorkflowStep):
    panel: RuleEditor | ValueCleaner
    progress_label, has_source_menu = READING_LABEL, True
    _saved_steps: list[Any]

    def prepare_data(self, workspace: Workspace) -> Any:
        source = self.get_source(workspace)
        return source, workspace.load_unfixed_table(source).table, workspace.get_fixes(source)

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        def save_steps(steps: Any) -> None:
            previous, self._saved_steps = self._saved_steps, list(steps)
            if previous != self._saved_steps:
                change = partial(workspace.change_fixes, source, previous, list(steps))
                self.host.run_change("Saving the fixes", change)

        source, table, applied_steps = prepared
        if self.is_stale(table) or self._saved_steps != applied_steps:
            self._saved_steps = applied_steps
            self._create_panel(workspace, source, table)
            self.observe_trait("steps", save_steps)
            self.panel.file_name = f"{source}_fixed"
        return self.panel

    def _create_panel(self, workspace: Workspace, source: str, table: Any) -> None:
        keys = {name: get_draft_key(name, source) for name in DRAFT_NAMES}
        drafts = {name: workspace.view.get_value(key, "") for name, key in keys.items()}
        self.panel = widgets.RuleEditor(table, **drafts, steps=self._saved_steps)
        for name, key in keys.items():
            self.observe_trait(name, partial(_save_draft, workspace, key))


class ValuesWorkflowStep(FixWorkflowStep):
    """Appends to the same list of fixes as the Fix step."""

    def _create_panel(self, workspace: Workspace, source: str, table: Any) -> None:
        columns = [step["column"] for step in self._saved_steps if step.get("column") in table]
        self.panel = widgets.ValueCleaner(table, *columns[-1:], steps=self._saved_steps)


def _save_draft(workspace: Workspace, key: str, value: Any) -> None:
    workspace.view.save(**{key: value})


class DirectiveWorkflowStep(WorkflowStep):
    panel: DirectiveBuilder
    progress_label = READING_LABEL

    def prepare_data(self, workspace: Workspace) -> Any:
        workspace.resolve_source(None)
        return workspace.load_record_table(), workspace.fields

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        (table, fields), view, config = prepared, workspace.view, workspace.config
        if self.is_stale(table):
            self.panel = widgets.DirectiveBuilder(
                table,
                view.get_value("draft_directive", config.directives or None),
                max_edit_distance=view.get_value("draft_distance", config.max_edit_distance),
                fields=fields,
            )
            self.panel.header.subtitle = DIRECTIVE_SUBTITLE
            self.observe_trait(
                "directives",
                lambda texts: view.save(draft_directive=texts, **{DIRECTIVE_EDITED_KEY: True}),
            )
            self.observe_trait(
                "max_edit_distance", partial(_save_draft, workspace, "draft_distance")
            )
            self._add_action_button(
                "Match without one", lambda: self._match_with_directives(workspace, [])
            )
            self._add_action_button(
                "Match with this", lambda: self._match_with_directives(workspace, None), "primary"
            )
        set_visible(self.panel.actions.children[0], config.directives)
        self.panel.match_config = replace(
            config.to_match_config(), fields=fields, decisions=workspace.project.decisions
        )
        self.panel.threshold = workspace.project.threshold
        return self.panel

    def go_to_next_step(self, name: str) -> None:
        directives, workspace = self.panel.get_confirmed_directives(), self.host.workspace
        if workspace.view.get_value(DIRECTIVE_EDITED_KEY):
            self._match_with_directives(workspace, directives, name)
        else:
            super().go_to_next_step(name)

    def _add_action_button(
        self, label: str, action: Callable[[], object], variant: Any = "plain"
    ) -> None:
        self.panel.on(button := create_button(label, variant), action)
        self.panel.actions.children = [*self.panel.actions.children, button]

    def _match_with_directives(
        self, workspace: Workspace, directives: list[str] | None, next_step: str = "Match"
    ) -> None:
        if directives is None and not (directives := self.panel.get_confirmed_directives()):
            raise WorkbenchError("There is no directive yet. Add a field, or take a suggestion.")
        workspace.view.save(**{DIRECTIVE_EDITED_KEY: None})
        change = partial(workspace.set_directive, directives, self.panel.max_edit_distance)
        self.host.run_change(MATCHING_LABEL, change, lambda _: self.host.go_to_step(next_step))


class MatchWorkflowStep(WorkflowStep):
    panel: MatchStep
    saves_in_own_jobs = True

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        if self.panel is None or self.panel.workspace is not workspace:
            self.panel = MatchStep(self.host, workspace)
        self.panel.set_result(prepared)
        return self.panel


class ReviewWorkflowStep(WorkflowStep):
    panel: ReviewQueue
    commits_tuning = saves_in_own_jobs = True

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        def save_threshold(matches: Any) -> None:
            workspace.tuning.stage_settings(matches.settings.scorer, matches.threshold)
            workspace.view.save()

        if self.is_stale(workspace):
            self.panel = widgets.ReviewQueue(prepared, workspace.project)
            self.observe_trait("matches", save_threshold)
        else:
            self.panel.matches = prepared
        return self.panel


class MasterWorkflowStep(WorkflowStep):
    panel: GoldenRecords
    commits_tuning = saves_in_own_jobs = True

    def __init__(self, host: WorkflowHost) -> None:
        super().__init__(host)
        self.notice, self._page = Notice(host), create_stack()

    def prepare_data(self, workspace: Workspace) -> Any:
        workspace.compute_matches()
        return workspace.project.matches

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        if self.is_stale(workspace):
            self.panel = widgets.GoldenRecords(
                prepared, workspace.project, workspace.root_directory.root
            )
        else:
            self.panel.matches = prepared
        # Only a resumed page can have a draft here, since entering the step commits it.
        self.notice.show(
            UNCOMMITTED_TUNING_TEXT if workspace.tuning.pending else "",
            "warn",
            {"Use it here": lambda: self.host.go_to_step("Master")},
        )
        self._page.children = [self.notice, self.panel]
        return self._page


class LinkWorkflowStep(WorkflowStep):
    panel: LinkStep
    progress_label, has_source_menu = READING_LABEL, True

    def prepare_data(self, workspace: Workspace) -> Any:
        source = self.get_source(workspace)
        tables = workspace.load_fixed_table(source), workspace.load_unfixed_table(source).table
        return source, *tables, workspace.get_link_choices(source)

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        def save_choices(choices: dict[str, Any]) -> None:
            def apply_change() -> None:
                # Changes run in order, so a drag of the slider is saved once, at its last value.
                if (latest := unsaved.pop("choices", None)) is not None:
                    workspace.change_link_choices(source, saved["choices"], latest)
                    saved["choices"] = latest

            unsaved["choices"] = choices
            self.host.run_change("Saving", apply_change)

        source, table, original, choices = prepared
        if self.is_stale(table) or not have_equal_answers(self.panel.choices, choices):
            saved, unsaved = {"choices": choices}, dict[str, Any]()
            self.panel = widgets.LinkStep(
                table, folder=workspace.root_directory.root, choices=choices, original=original
            )
            self.observe_trait("choices", save_choices)
        return self.panel


class SearchWorkflowStep(WorkflowStep):
    panel: RecordSearch
    commits_tuning = True

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        if self.is_stale(workspace, prepared.table.index):
            saved_query = workspace.view.get_value("query", {})
            query = {
                column: text for column, text in saved_query.items() if column in prepared.table
            }
            self.panel = widgets.RecordSearch(prepared, query=query)
            self.observe_trait("query", partial(_save_draft, workspace, "query"))
        else:
            self.panel.source = prepared
        return self.panel


class SourcesWorkflowStep(WorkflowStep):
    panel: SourcesPanel
    progress_label, commits_tuning, saves_in_own_jobs = READING_LABEL, True, True

    def prepare_data(self, workspace: Workspace) -> Any:
        return workspace.query(build_source_overview)

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        if self.is_stale(workspace):
            self.panel = SourcesPanel(self.host, workspace)
        self.panel.show_overview(prepared)
        return self.panel


class HistoryWorkflowStep(WorkflowStep):
    panel: HistoryPanel
    progress_label = READING_LABEL

    def prepare_data(self, workspace: Workspace) -> Any:
        overview = workspace.query(build_history_overview)
        return overview, load_row_names(workspace.project, overview.changes["description"])

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        if self.is_stale(workspace):
            self.panel = HistoryPanel(self.host, workspace)
        self.panel.show_overview(*prepared)
        return self.panel


# The keys are displayed, accepted by `Workbench(steps=...)` and stored in session.json.
WORKFLOW_STEPS: dict[str, type[WorkflowStep]] = {
    "Load": LoadWorkflowStep,
    "Profile": ProfileWorkflowStep,
    "Fix": FixWorkflowStep,
    "Values": ValuesWorkflowStep,
    "Directive": DirectiveWorkflowStep,
    "Match": MatchWorkflowStep,
    "Review": ReviewWorkflowStep,
    "Master": MasterWorkflowStep,
    "Link": LinkWorkflowStep,
    "Search": SearchWorkflowStep,
    "Sources": SourcesWorkflowStep,
    "History": HistoryWorkflowStep,
}
MANAGEMENT_STEPS = ("Sources", "History")  # Every app has these, outside the order of its steps.
