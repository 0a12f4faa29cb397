"""The file and row number of a project's records, found by their content in the files on disk."""

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.api.project.project import Project
from workbench.io.lineage import get_input_paths
from workbench.io.read import read_with_report
from workbench.io.read_report import ReadReport
from workbench.project.ingestion import compute_content_ids
from workbench.project.snapshot import KEY_COLUMNS
from workbench.project.source_log import list_imports
from workbench.project.storage.store import DATABASE_FILENAME
from workbench.utils.errors import WorkbenchError

MAX_CACHED_FILES = 8


class ImportedFile(NamedTuple):
    """A file of a source without an id column, whose records are identified by content."""

    source: str
    path: Path
    read_options: str  # As JSON, which is hashable.

    def find_row_number(self, content_id: str) -> int | None:
        """Return the number of the row with `content_id`, or None if the file has none now."""
        try:
            ids, report = _read_content_ids(self, self.path.stat().st_mtime_ns)
        except OSError, WorkbenchError:
            return None
        return compute_row_number(report, ids.get_loc(content_id)) if content_id in ids else None


def compute_row_number(report: ReadReport, position: int) -> int:
    """Return the 1-based row number in the file of the record at the 0-based `position`."""
    first_number = (report.header or 0) + 1
    gaps = np.unique([line.number for line in (*report.skipped, *report.rejected)])
    gaps = gaps[gaps >= first_number]
    records_before_gaps = gaps - first_number - np.arange(len(gaps))
    return int(first_number + position + np.searchsorted(records_before_gaps, position, "right"))


def open_owning_project(table: pd.DataFrame) -> Project | None:
    """Return the project that `table` was read from, if any."""
    if list(table.index.names) != KEY_COLUMNS:
        return None
    paths = map(Path, get_input_paths(table))
    databases = (path for path in paths if path.name == DATABASE_FILENAME and path.exists())
    return next((Project(path.parent) for path in databases), None)


def list_files_without_ids(project: Project) -> list[ImportedFile]:
    """Return the files of the sources that have no id column, the latest first."""
    origins = [spec.origin for spec in reversed(project._compute_view(list_imports))]
    return [
        ImportedFile(origin["source"], Path(origin["path"]), json.dumps(origin["read"]))
        for origin in origins
        if origin["path"] and origin["id"] is None
    ]


@lru_cache(MAX_CACHED_FILES)
def _read_content_ids(file: ImportedFile, _modification_time: int) -> tuple[pd.Index, ReadReport]:
    table, report = read_with_report(file.path, **json.loads(file.read_options))
    return pd.Index(compute_content_ids(table), dtype="str"), report
