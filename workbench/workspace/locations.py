"""The directory of each workspace under a root directory."""

import hashlib
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.api.project.project import Project
from workbench.io.databases.location import find_database
from workbench.io.tables import as_table
from workbench.io.write import write_table
from workbench.utils.errors import WorkbenchError
from workbench.workspace.inputs.databases import save_snapshot
from workbench.workspace.inputs.directory import RootDirectory
from workbench.workspace.view_state import STATE_FILE_NAME, ViewState


def list_view_states(root: RootDirectory) -> list[ViewState]:
    """Return the readable view state of each workspace under `root`, most recently used first."""
    states = []
    for path in root.projects_directory.glob(f"*/{STATE_FILE_NAME}"):
        try:
            states.append(
                ViewState(path.parent, ViewState(path.parent, {}).read_document()["origin"])
            )
        except WorkbenchError, KeyError:
            continue  # Opening the workspace's file reports the error.
    return sorted(states, key=lambda state: state.last_save_time, reverse=True)


def locate_view_state(root: RootDirectory, source: Any) -> ViewState:
    """Return the view state of the workspace of `source`: a path, a table or a `Project`."""
    if isinstance(source, Project):
        kind, path = "project", source.folder
    elif (database := find_database(source)) and (
        database.table or database.query or not database.path
    ):
        kind, path = "file", save_snapshot(root, database)
    elif isinstance(source, str | os.PathLike):
        kind, path = "file", Path(source).expanduser().resolve()
    else:
        kind, path = "file", _save_table_copy(as_table(source), root)
    stored_path = (
        path.relative_to(root.root) if path.is_relative_to(root.root) else path
    ).as_posix()
    for state in list_view_states(root):
        # Release 0.1.0 kept a workspace for each set of read options. The latest one continues.
        if state.origin.get(kind) == stored_path or state.path.with_name("project") == path:
            return state
    origin = {kind: stored_path, "options": {}}
    digest = hashlib.sha256(json.dumps(origin, sort_keys=True).encode()).hexdigest()[:8]
    stem = re.sub(r"\W+", "-", path.stem)[:40]
    return ViewState(root.projects_directory / f"{stem}-{digest}", origin)


def _save_table_copy(table: pd.DataFrame, root_directory: RootDirectory) -> Path:
    """Write `table` under its content hash in the uploads directory, and return the path."""
    root_directory.uploads_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        dir=root_directory.uploads_directory, prefix="."
    ) as temporary_directory:
        table_copy = table.copy(deep=False)
        table_copy.attrs = {}
        write_table(
            table_copy, temporary_path := Path(temporary_directory, "table.parquet"), exact=True
        )
        path = (
            root_directory.uploads_directory
            / hashlib.sha256(temporary_path.read_bytes()).hexdigest()[:12]
            / temporary_path.name
        )
        path.parent.mkdir(exist_ok=True)
        return path if path.exists() else temporary_path.replace(path)
