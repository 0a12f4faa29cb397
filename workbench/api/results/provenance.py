"""The source file, read options and preparation steps recorded in `DataFrame.attrs`."""

from typing import Any

import pandas as pd

from workbench.utils.diagnostics import Diagnostic
from workbench.utils.labels import SOURCE_LEVELS

READ_OPTIONS = ("sheet", "header", "separator", "encoding", "table", "query", "parameters")
SOURCES_KEY = "stacked_sources"  # In `attrs`: the provenance and the mapping of each source.


# Not recorded, because a later input file may use a different one.
_AUTODETECTED_ENCODINGS = ("utf-8", "utf-16", "cp1252")


def get_stacked_sources(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the description of each source that `table` stacks; none for a single table."""
    return table.attrs.get(SOURCES_KEY, []) if tuple(table.index.names) == SOURCE_LEVELS else []


def get_rejected_lines(table: pd.DataFrame) -> list[tuple[int, str, str]]:
    """Return the line number, reason and text of each line that the reader rejected."""
    reading = table.attrs.get("reading")
    if reading:
        return [tuple(line) for line in reading.rejected]
    return [
        (line, f"{source['source']}: {reason}", text)
        for source in get_stacked_sources(table)
        for line, reason, text in source["rejected"]
    ]


def get_read_warnings(table: pd.DataFrame) -> list[Diagnostic]:
    """Return the reader's diagnostics that indicate possible data loss in `table`."""
    diagnostics = table.attrs["reading"].diagnostics if "reading" in table.attrs else []
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "warning"]


def get_provenance(table: pd.DataFrame) -> dict[str, Any]:
    """Return the `path`, `read` options and `fixes` recorded in `table.attrs`."""
    options: dict[str, Any] = {}
    if reading := table.attrs.get("reading"):
        options = {name: getattr(reading, name) for name in READ_OPTIONS if getattr(reading, name)}
        if options.get("encoding", "").startswith(_AUTODETECTED_ENCODINGS):
            del options["encoding"]
        if reading.parameters:
            options["parameters"] = list(reading.parameters)
        if reading.separator or reading.sheet:
            options.setdefault("header", False)
    path = table.attrs.get("source")
    steps = [dict(step) for step in table.attrs.get("fixes", ())]
    return {"path": str(path) if reading and path else None, "read": options, "fixes": steps}
