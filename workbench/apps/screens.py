"""The apps. Each notebook in voila_apps/ is one call of `show`."""

import os
from pathlib import Path

from workbench.apps.launch import DIRECTORY_ENV_VAR, FILE_ENV_VAR, START_TIME_ENV_VAR
from workbench.widgets.components.panel import Panel

STEPS_BY_APP = {
    "profile": ["Profile", "Fix"],
    "tune": ["Match", "Directive"],
    "review": ["Review", "Match"],
    "search": ["Search"],
}


def show(name: str) -> Panel:
    """Return the page of the app `name`, for the launcher's directory and file."""
    page = Panel()
    page.add_class("wb-app")
    page.on_shown(lambda: page.show(_build_workbench(STEPS_BY_APP.get(name))))
    return page


def _build_workbench(steps: list[str] | None) -> Panel:
    from workbench.widgets.app.workbench import Workbench
    from workbench.workspace.workspace import Workspace

    directory, file = os.environ.get(DIRECTORY_ENV_VAR), os.environ.get(FILE_ENV_VAR)
    # After a page reload, a workspace saved since startup takes precedence over `file`.
    start_time = float(os.environ.get(START_TIME_ENV_VAR, 0))
    has_newer_workspace = any(
        workspace.view.last_save_time > start_time
        for workspace in Workspace.list_recent(directory)[:1]
    )
    return Workbench(
        _open_source(Path(file)) if file and not has_newer_workspace else None,
        folder=directory,
        steps=steps,
    )


def _open_source(path: Path) -> object:
    """Return a file path, a project, or None for a working directory."""
    from workbench.api.project.project import Project
    from workbench.project.storage.store import DATABASE_FILENAME

    if (path / DATABASE_FILENAME).is_file():
        return Project(path)
    return None if path.is_dir() and path.suffix != ".parquet" else path
