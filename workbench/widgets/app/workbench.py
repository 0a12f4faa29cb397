"""The `Workbench` widget: a guided workflow over a project."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets as w

from workbench.api.project.project import Project
from workbench.api.project.results import Change
from workbench.api.results.matches import Matches
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.widgets.app.flow import MANAGEMENT_STEPS, WORKFLOW_STEPS, LoadWorkflowStep
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.app.step import MATCHING_LABEL, SOURCE_KEY, WorkflowStep
from workbench.widgets.app.step_bar import StepBar
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    create_spacer,
    create_stack,
)
from workbench.widgets.components.diagnostics import RemedyControls
from workbench.widgets.components.notice import Notice
from workbench.widgets.components.traits import UNSET
from workbench.widgets.load.file_picker import ensure_sample_file
from workbench.workspace.inputs.directory import RootDirectory
from workbench.workspace.inputs.files import ChangedFile
from workbench.workspace.jobs import UI_LOCK, BackgroundJob
from workbench.workspace.migration import migrate_workspace
from workbench.workspace.workspace import Workspace

DEFAULT_SAMPLE = "people"
COMPILATION_NOTICE = "The first match after installing takes longer, since it compiles the matcher."
STEP_JOB = "step"


class Workbench(WorkflowHost):
    """The guided workflow from a file to a master list, saved after every change.

    Parameters
    ----------
    source : path, DataFrame or Project, optional
        The input. Defaults to the most recently used file, or else a sample.
    folder : path, optional
        The directory whose files the page may open. Defaults to the working directory. All work is
        saved under it.
    steps : sequence of str, optional
        The steps to offer besides Load, Sources and History. A new file opens on the first.

    Attributes
    ----------
    project : Project
        The records, decisions and entity ids.
    matches : Matches
        The clusters at the displayed threshold.
    panel : Panel
        The widget of the open step.
    """

    remedy_controls: ClassVar[RemedyControls] = {
        "fields": "in the Load step",
        "exclude": "in the Load step",
        "comparisons": "under Comparisons and rules, in the Match step",
        "id": "in the Load step",
        "source": "in the Sources and History steps",
        "directive": "in the Directive step",
        "max_edit_distance": "in the Directive step",
    }

    def __init__(
        self,
        source: Any = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        steps: Sequence[str] | None = None,
    ) -> None:
        super().__init__()
        for name in set(steps or ()) - set(WORKFLOW_STEPS):
            raise WorkbenchError(
                f"steps: there is no step {name!r}. {format_suggestion(name, WORKFLOW_STEPS)}"
            )
        self.root_directory = RootDirectory.from_path(folder)
        self.initial_step = steps[0] if steps else "Match"
        self.workspace = UNSET
        # Each focused app stores its current step under a separate key.
        self._step_key = f"step from {self.initial_step}" if steps else "step"
        names = dict.fromkeys(["Load", *(steps or WORKFLOW_STEPS), *MANAGEMENT_STEPS])
        self.steps: dict[str, WorkflowStep] = {name: WORKFLOW_STEPS[name](self) for name in names}
        self._ordered_names = [name for name in names if name not in MANAGEMENT_STEPS]
        self._shown_step: WorkflowStep | None = None
        self._last_change_job: BackgroundJob | None = None
        self._change_numbers = itertools.count()
        self.step_bar = StepBar(steps=list(names), value=self.initial_step)
        self.on(self.step_bar, lambda: self.go_to_step(self.step_bar.value))

        self.next_button = create_button("", "quiet")
        self.on(self.next_button, self._go_to_next_step)
        self._next_row = create_row(create_spacer(), self.next_button)
        self.file_notice = Notice(self)
        self.source_menu = add_css_classes(w.Dropdown(description="Source"), "wb-inline")
        self.on(self.source_menu, self._select_source)
        self._source_row = create_row(self.source_menu)
        self._status = HtmlText()
        self.retry_button, open_button = (
            create_button("Try again"),
            create_button("Open another file"),
        )
        self.on(self.retry_button, lambda: self.go_to_step(self.step_bar.value))
        self.on(open_button, self.show_file_picker)
        self._recovery_buttons = create_row(self.retry_button, open_button)
        self._placeholder = create_stack(css="wb-invitation")
        for option, name in ("fields", "Load"), ("source", "Sources"):
            self.offer_remedy(option, {f"Go to {name}": lambda _, name=name: self.go_to_step(name)})
        self.open_source(source, resume=True)

    @property
    def project(self) -> Project:
        """The `Project` that holds the records, decisions and entity ids."""
        self.wait_for_jobs()
        return self.workspace.project

    @property
    def matches(self) -> Matches:
        """The project's `Matches` under the displayed scorer and threshold."""
        self.wait_for_jobs()
        return self.workspace.compute_matches()

    @property
    def panel(self) -> Any:
        """The widget of the displayed step."""
        return self.steps[self.step_bar.value].panel

    def open_source(
        self,
        source: Any,
        *,
        resume: bool = False,
        step: str | None = None,
        read_options: Mapping[str, Any] | None = None,
    ) -> None:
        """Open `source` in a background job.

        Parameters
        ----------
        source : path, DataFrame, Project or None
            The input. None selects the most recently used file, or else a sample.
        resume : bool
            Whether to start at the last visited step instead of the initial step.
        step : str, optional
            The step to start at, in place of the initial step.
        read_options : mapping, optional
            The options of `wb.read` for a file that has no workspace yet.
        """

        def load_workspace() -> tuple[Workspace, bool]:
            workspace = self._locate_workspace(source)
            try:
                # A file that cannot be read gets no view state, so it is never resumed.
                workspace.select_first_file(read_options)
            except WorkbenchError:
                if workspace.file is None or not workspace.file.is_file():
                    raise
                return workspace, False
            migrate_workspace(workspace)
            return workspace, True

        def handle_result(result: tuple[Workspace, bool]) -> None:
            workspace, is_readable = result
            if not is_readable:
                self.show_file_picker(workspace.file)
                return
            self.workspace, self.step_bar.subject = workspace, workspace.name
            saved_step = workspace.view.get_value(self._step_key)
            name = saved_step if resume and saved_step in self.steps else step or self.initial_step
            self._open_step(name, None, commit_tuning=False)

        self.show_message()
        self._run_step_job("Opening", load_workspace, handle_result)

    def _locate_workspace(self, source: Any) -> Workspace:
        root = self.root_directory
        if isinstance(source, Workspace):
            return source
        if source is None and (recent := Workspace.list_recent(root.root)):
            return recent[0]
        selected = ensure_sample_file(root, DEFAULT_SAMPLE) if source is None else source
        return Workspace.from_source(selected, root.root)

    def go_to_step(self, name: str, on_rendered: Callable[[Any], object] | None = None) -> None:
        """Prepare a step in a background job and display it.

        Parameters
        ----------
        name : str
            The name of the step.
        on_rendered : callable, optional
            Called with the step's panel once it is displayed.
        """
        if self.workspace is None:
            self.show_file_picker()
        else:
            self._open_step(name, on_rendered, commit_tuning=self.steps[name].commits_tuning)

    def _open_step(
        self, name: str, on_rendered: Callable[[Any], object] | None, *, commit_tuning: bool
    ) -> None:
        workspace, step = self.workspace, self.steps[name]
        if self._shown_step and self._shown_step is not step:
            self._shown_step.panel.show_message()

        def prepare_step() -> tuple[Change, Any, list[ChangedFile]]:
            workspace.import_first_file(defer=step.progress_label != MATCHING_LABEL)
            change = workspace.tuning.commit() if commit_tuning else Change()
            return change, step.prepare_data(workspace), workspace.find_changed_files()

        def handle_result(result: tuple[Change, Any, list[ChangedFile]]) -> None:
            change, prepared, changed_files = result
            content = step.render_panel(workspace, prepared)
            self._shown_step = step
            self._show_changed_file(next(iter(changed_files), None))
            later_names = self._list_later_steps(name)
            self.next_button.description = f"Next: {later_names[0]} →" if later_names else ""
            header = [self.file_notice, *self._draw_source_menu(step)]
            self.show(self.step_bar, *header, content, *([self._next_row] if later_names else []))
            if change:
                message = f"The master list follows what you tuned. {change!r}"
                self.show_message(message, "good", {"Show the history": self._show_history})
            if on_rendered:
                on_rendered(step.panel)

        with self.suppress_events():
            self.step_bar.value = name
        workspace.view.save(**{self._step_key: name})
        self._run_step_job(step.progress_label, prepare_step, handle_result)

    def _show_history(self) -> None:
        self.go_to_step("History")

    def _list_later_steps(self, name: str) -> list[str]:
        names = self._ordered_names
        return names[names.index(name) + 1 :] if name in names else []

    def _go_to_next_step(self) -> None:
        for name in self._list_later_steps(self.step_bar.value)[:1]:
            self.steps[self.step_bar.value].go_to_next_step(name)

    def _draw_source_menu(self, step: WorkflowStep) -> list[w.Widget]:
        sources = self.workspace.sources
        if not step.has_source_menu or len(sources) < 2:
            return []
        all_sources = [("All sources", "")] if step.offers_all_sources else []
        with self.suppress_events():
            self.source_menu.options = [*all_sources, *zip(sources, sources, strict=True)]
            self.source_menu.value = step.get_source(self.workspace) or ""
        return [self._source_row]

    def _select_source(self) -> None:
        self.workspace.view.save(**{SOURCE_KEY: self.source_menu.value})
        self.go_to_step(self.step_bar.value)

    def _show_changed_file(self, file: ChangedFile | None) -> None:
        if file is None:
            self.file_notice.show("")
            return

        def preview_file() -> None:
            self.go_to_step("Sources", lambda panel: panel.preview_file(file))

        def ignore_file() -> None:
            self.workspace.files.ignore_change(file.path)
            self.go_to_step(self.step_bar.value)

        self.file_notice.show(
            f"{file.path.name} has changed on disk. The project still holds it as it was imported.",
            "warn",
            {"Preview the import": preview_file, "Ignore": ignore_file},
        )

    def run_change[Result](
        self,
        label: str,
        apply_change: Callable[[], Result],
        handle_result: Callable[[Result], object] | None = None,
    ) -> None:
        """Change the workspace in a background job, after all earlier changes.

        If the change fails, the open step is shown again as the workspace has it.

        Parameters
        ----------
        label : str
            The text of the progress bar.
        apply_change : callable
            Called in the background. The next step waits for it.
        handle_result : callable, optional
            Called with the result.
        """

        def run_in_order() -> Callable[[], object]:
            if previous_job:
                previous_job.join()
            try:
                result = apply_change()
            except WorkbenchError as error:
                return partial(self._show_failed_change, error)
            return partial(handle_result or (lambda _: None), result)

        with UI_LOCK:
            previous_job, key = self._last_change_job, f"change {next(self._change_numbers)}"
            self.run_job(label, run_in_order, lambda finish: finish(), key=key, cancellable=False)
            self._last_change_job = self._jobs[key]

    def _show_failed_change(self, error: WorkbenchError) -> None:
        self._open_step(self.step_bar.value, None, commit_tuning=False)
        self.show_error(error)

    def show_file_picker(self, path: Path | None = None) -> None:
        """Display the file picker of the Load step.

        Parameters
        ----------
        path : Path, optional
            A file to read there, so that its read options can be corrected.
        """
        self.cancel_jobs(STEP_JOB)
        with self.suppress_events():
            self.step_bar.value = "Load"
        load_step = self.steps["Load"]
        assert isinstance(load_step, LoadWorkflowStep)
        self.show(self.step_bar, load_step.render_panel(None, None))
        if path:
            load_step.panel.read_file(path)

    def cancel_jobs(self, key: str | None = None) -> None:
        if key is None and self.is_busy(STEP_JOB):
            self._show_placeholder("Stopped", "Nothing is lost.", self._recovery_buttons)
        super().cancel_jobs(key or STEP_JOB)  # A change always runs to its end.

    def show_error(self, error: Exception) -> None:
        super().show_error(error)
        if self._placeholder in self.children and not self.is_busy(STEP_JOB):
            self._show_placeholder(
                "This step could not open", "The reason is above.", self._recovery_buttons
            )

    def _run_step_job(
        self, label: str, compute_result: Callable[[], Any], handle_result: Callable[[Any], object]
    ) -> None:
        shown_step, change_job = self._shown_step, self._last_change_job

        def compute_after_changes() -> Any:
            if change_job:
                change_job.join()
            if shown_step and shown_step.saves_in_own_jobs:
                shown_step.panel._join_jobs()
            return compute_result()

        self._show_placeholder(f"{label}…", COMPILATION_NOTICE if label == MATCHING_LABEL else "")
        self.run_job(label, compute_after_changes, handle_result, key=STEP_JOB)

    def _show_placeholder(self, title: str, advice: str, *controls: Any) -> None:
        self._status.show(markup.render_empty_state(title, advice))
        self._placeholder.children = [self._status, *controls]
        self.show(self.step_bar, self._placeholder)
