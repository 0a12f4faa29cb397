"""The base class of the workflow steps."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET
from workbench.workspace.workspace import Workspace

MATCHING_LABEL, READING_LABEL = "Matching", "Reading"
SOURCE_KEY = "source"  # In the view state: the source that the steps with a Source menu show.
DIRECTIVE_EDITED_KEY = "directive is edited"  # Whether it changed since it was last applied.


class WorkflowStep:
    """A step that loads data in a background job and renders a panel from it.

    A step changes the workspace through `host.run_change`, and keeps drafts in `workspace.view`.
    """

    progress_label = MATCHING_LABEL
    has_source_menu = False  # Whether the step shows one source at a time.
    offers_all_sources = False  # Whether that menu also offers all sources together.
    commits_tuning = False  # Whether entering the step commits the tuned scorer and threshold.
    saves_in_own_jobs = False  # Whether the next step must wait for the panel's jobs.

    def __init__(self, host: WorkflowHost) -> None:
        self.host = host
        self.panel: Panel = UNSET
        self._panel_inputs: tuple[Any, ...] = ()

    def get_source(self, workspace: Workspace) -> Any:
        """Return the name of the source to show, or None for all sources."""
        source = workspace.view.get_value(SOURCE_KEY)
        if (
            self.offers_all_sources
            and len(workspace.sources) > 1
            and source not in workspace.sources
        ):
            return None
        return workspace.resolve_source(source)

    def prepare_data(self, workspace: Workspace) -> Any:
        """Return the input of `render_panel`. Runs in a background job."""
        return workspace.compute_matches()

    def render_panel(self, workspace: Workspace, prepared: Any) -> w.Widget:
        """Return the widget that displays `prepared`, the result of `prepare_data`."""
        raise NotImplementedError

    def go_to_next_step(self, name: str) -> None:
        """Leave for the step `name`, as the Next button does."""
        self.host.go_to_step(name)

    def is_stale(self, *inputs: Any) -> bool:
        """Return whether the panel must be rebuilt because `inputs` differ by identity."""
        stale = self.panel is None or list(map(id, inputs)) != list(map(id, self._panel_inputs))
        self._panel_inputs = inputs
        if stale and self.panel:
            self.panel.cancel_jobs()
        return stale

    def observe_trait(self, trait: str, save_value: Callable[[Any], object]) -> None:
        """Call `save_value(value)` when a trait of the panel changes, while it is the step's."""
        panel = self.panel

        def handle_change(change: Any) -> None:
            if panel is self.panel:
                panel._call_with_error_handling(save_value, change.new)

        panel.observe(handle_change, trait)
