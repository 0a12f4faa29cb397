"""The files behind a workspace's imports, and whether they still hold what was imported."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.project.project import Project
from workbench.io.read import read_with_report
from workbench.project.row_references import RowReferences
from workbench.project.source_log import ImportSpec, list_imports, load_input
from workbench.utils.errors import WorkbenchError
from workbench.workspace.inputs.directory import RootDirectory
from workbench.workspace.view_state import ViewState


class ChangedFile(NamedTuple):
    """An imported file whose contents differ from those of its latest import."""

    path: Path
    source: str
    read_options: dict[str, Any]


class ImportedFiles:
    """Reads the files of imports. It opens only `first_file` and files under `root`."""

    def __init__(self, root: RootDirectory, view: ViewState, first_file: Path | None) -> None:
        self._root, self._view, self._first_file = root, view, first_file
        self._cached_table: tuple[Any, pd.DataFrame] | None = None

    def locate_file(self, spec: ImportSpec) -> Path | None:
        """Return the existing file of `spec`, also if the root directory has moved since."""
        if spec.origin["path"] is None:
            return None
        path = Path(spec.origin["path"])
        if path != self._first_file and not path.resolve().is_relative_to(self._root.root):
            first_file = self._first_file
            if first_file is None or first_file.name != path.name:
                return None
            path = first_file
        return path if path.exists() else None

    def get_read_options(self, spec: ImportSpec) -> dict[str, Any]:
        """Return the options that the user chose for the file of `spec`, or else those used."""
        if "stated" in spec.origin:
            return dict(spec.origin["stated"])
        is_first_file = self.locate_file(spec) == self._first_file and "applied" not in spec.origin
        return dict(self._view.origin.get("options", {}) if is_first_file else spec.origin["read"])

    def read_file(self, path: Path, options: dict[str, Any]) -> pd.DataFrame:
        """Return the table in `path`. The latest result is cached until the file changes."""
        if not path.exists():
            raise WorkbenchError(f"There is no file {path}. Open another under Load.")
        key, cached = (path, _get_signature(path), options), self._cached_table
        if cached is None or cached[0] != key:
            cached = self._cached_table = key, read_with_report(path, **options)[0]
        return cached[1]

    def load_unchanged_file(self, project: Project, spec: ImportSpec) -> pd.DataFrame | None:
        """Return the file of `spec` with its read report, or None if it is changed or missing."""
        path = self.locate_file(spec)
        if path is None or self._is_changed(project, spec, path):
            return None
        return self.read_file(path, self.get_read_options(spec))

    def find_changed_files(self, project: Project) -> list[ChangedFile]:
        """Return the changed files, except those that are ignored in their current state."""
        specs = sorted(project._compute_view(list_imports), key=lambda spec: spec.entry.version)
        latest = {path: spec for spec in specs if (path := self.locate_file(spec))}
        return [
            ChangedFile(path, spec.source, self.get_read_options(spec))
            for path, spec in latest.items()
            if self._is_changed(project, spec, path)
            and self._view.get_value(f"ignored {path}") != _get_signature(path)
        ]

    def ignore_change(self, path: Path) -> None:
        """Stop offering `path` as an import until it changes again."""
        self._view.save(**{f"ignored {path}": _get_signature(path)})

    def mark_unchanged(self, spec: ImportSpec) -> None:
        """Record that `spec` has imported the result of the latest `read_file`."""
        assert self._cached_table
        self._view.save(**{_get_check_key(spec): [self._cached_table[0][1], False]})

    def _is_changed(self, project: Project, spec: ImportSpec, path: Path) -> bool:
        signature = _get_signature(path)
        checked_signature, is_changed = self._view.get_value(_get_check_key(spec), (None, None))
        if checked_signature != signature:
            is_changed = not self._has_imported_contents(project, spec, path)
            self._view.save(**{_get_check_key(spec): [signature, is_changed]})
        return is_changed

    def _has_imported_contents(self, project: Project, spec: ImportSpec, path: Path) -> bool:
        origin = spec.entry.metadata["import"]["origin"]
        try:
            table = self.read_file(path, self.get_read_options(spec))
            if "checksum" in origin and (origin.get("applied") or "applied" not in origin):
                # The stored input has undergone fixes, or lacks the rows that they skipped.
                fixed = apply_preparation_steps(table, origin["fixes"])
                return RowReferences(fixed).checksum == origin["checksum"]
        except WorkbenchError:
            return False
        stored = project._compute_view(lambda state: load_input(state, spec))
        return RowReferences(table).checksum == RowReferences(stored.table).checksum


def _get_signature(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _get_check_key(spec: ImportSpec) -> str:
    return f"file of import {spec.entry.version}"
