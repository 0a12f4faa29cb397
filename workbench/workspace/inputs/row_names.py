"""The names of rows on screen, which are those of the user's file."""

import re
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import pandas as pd

from workbench.io.read_report import ReadReport
from workbench.project.snapshot import KEY_COLUMNS
from workbench.workspace.inputs.record_locations import (
    ImportedFile,
    compute_row_number,
    list_files_without_ids,
    open_owning_project,
)

# In the `attrs` of rows from several files: their id column, or "" to number them from 1.
NAME_COLUMN_KEY = "row_name_column"

# Matches a content hash and captures the six-digit prefix that is displayed.
CONTENT_ID_PATTERN = r"^(?=\d*[a-f])([0-9a-f]{6})[0-9a-f]{10}(?=-\d+$|$)"


def format_row_label(label: Any) -> str:
    """Return the display name of a row: "Row 17", or "17 in crm" for a project record."""
    if isinstance(label, tuple):
        parts = (re.sub(CONTENT_ID_PATTERN, r"#\1", str(part)) for part in reversed(label))
        return " in ".join(part if len(part) <= 24 else f"{part[:23]}…" for part in parts)
    return f"Row {label}"


class RowNames:
    """Names the rows of `table`, and of any selection from it, by their index labels.

    A row of a file has the number that a spreadsheet shows, which counts the header and the lines
    that hold no record. So has a project's record without an id, while its file holds it. Any
    other row keeps its label.
    """

    def __init__(self, table: pd.DataFrame | None = None) -> None:
        self._table = pd.DataFrame() if table is None else table
        self._report = _find_read_report(self._table)

    @cached_property
    def _files(self) -> list[ImportedFile]:
        project = open_owning_project(self._table)
        return list_files_without_ids(project) if project is not None else []

    def get_name(self, label: Any) -> Any:
        """Return a row number, an id, or a tuple of a file or source and one of those."""
        if self._report is not None:
            return compute_row_number(self._report, label)
        if (column := self._table.attrs.get(NAME_COLUMN_KEY)) is not None:
            return self._table.at[label, column] if column in self._table else label + 1
        if list(self._table.index.names) != KEY_COLUMNS:
            return label
        source, source_id = label
        for file in self._files if re.match(CONTENT_ID_PATTERN, str(source_id)) else ():
            if file.source == source and (number := file.find_row_number(source_id)):
                has_one_file = len(self._files) == len(self._table.index.levels[0]) == 1
                return number if has_one_file else (file.path.name, f"Row {number}")
        return label

    def describe_row(self, label: Hashable) -> str:
        """Return the name of `label` for use in a sentence."""
        return format_row_label(self.get_name(label))


def _find_read_report(table: pd.DataFrame) -> ReadReport | None:
    """Return the report of `table` if its labels are still the positions that the reader gave."""
    report, index = table.attrs.get("reading"), table.index
    if not isinstance(report, ReadReport) or index.dtype.kind != "i" or index.name is not None:
        return None
    is_renumbered = len(table) != report.row_count and index.equals(pd.RangeIndex(len(table)))
    return None if is_renumbered and not table.attrs.get("fixes") else report
