"""The interface that the workflow steps require of the panel that contains them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workbench.widgets.components.notice import Notice
from workbench.widgets.components.panel import Panel
from workbench.workspace.inputs.directory import RootDirectory
from workbench.workspace.workspace import Workspace


class WorkflowHost(Panel):
    """The abstract base class of `Workbench`, which documents the methods."""

    root_directory: RootDirectory
    initial_step: str
    workspace: Workspace
    steps: Mapping[str, object]
    file_notice: Notice  # Offers an imported file that has changed on disk.

    def open_source(
        self,
        source: Any,
        *,
        resume: bool = False,
        step: str | None = None,
        read_options: Mapping[str, Any] | None = None,
    ) -> None:
        raise NotImplementedError

    def go_to_step(self, name: str, on_rendered: Callable[[Any], object] | None = None) -> None:
        raise NotImplementedError

    def run_change[Result](
        self,
        label: str,
        apply_change: Callable[[], Result],
        handle_result: Callable[[Result], object] | None = None,
    ) -> None:
        raise NotImplementedError

    def show_file_picker(self, path: Path | None = None) -> None:
        raise NotImplementedError
