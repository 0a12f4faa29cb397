"""The options with which the app first previews the import of a table."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from workbench.io.headers import make_unique_name
from workbench.project.column_mapping import escape_reserved_name
from workbench.project.recognition import count_shared_rows, find_records, recognize_source
from workbench.project.source_log import list_imports, select_imports
from workbench.project.state import ProjectState
from workbench.workspace.roles import (
    ID_ROLE,
    find_column_with_role,
    select_match_fields,
    suggest_roles,
)

ROLE_SAMPLE_ROWS = 2000
MIN_RETAINED_FRACTION = 0.5  # Of a source's records, in a file that is an edit of its last one.


class ImportPlan(NamedTuple):
    """The suggested source and options, and the alternatives."""

    known_source: str | None  # The recognised source, or None for a new one.
    id_header: str | None  # For `known_source`.
    replace: bool
    new_source: str  # An unused name.
    new_id_header: str | None
    source_ids: dict[str, str | None]  # The id header of each source.


def suggest_import_plan(state: ProjectState, table: pd.DataFrame, path: Path | None) -> ImportPlan:
    """Return the plan for `table`, which was read from `path`.

    Missing records are removed by default only if the table is an edit of its source's only file.
    """
    snapshot, specs = state.snapshot, list_imports(state)
    table, file = table.rename(columns=str), str(path) if path else None
    paths = {spec.origin["path"]: spec.source for spec in specs if spec.origin["path"]}
    source, id_header = recognize_source(snapshot, table, paths, file) or (None, None)
    replace = False
    if source and {spec.origin["path"] for spec in select_imports(specs, source)} == {file}:
        retained_count = (
            count_shared_rows(snapshot, source, table)
            if id_header is None
            else (find_records(snapshot, source, table[id_header]) >= 0).sum()
        )
        replace = int(retained_count) >= MIN_RETAINED_FRACTION * len(
            snapshot.get_source_rows(source)
        )
    new_id_header: Any = find_column_with_role(ID_ROLE, suggest_roles(table[:ROLE_SAMPLE_ROWS]))
    sources = snapshot.config.sources
    return ImportPlan(
        source,
        id_header,
        replace,
        make_unique_name((path and path.name.partition(".")[0]) or "new", sources),
        new_id_header,
        {name: config["id"] for name, config in sources.items()},
    )


def suggest_first_settings(table: pd.DataFrame) -> dict[str, Any]:
    """Return the settings that replace those of earlier sources in a project without records."""
    fields = select_match_fields(suggest_roles(table))
    columns = {escape_reserved_name(str(header)): role for header, role in fields.items()}
    return {"fields": columns or None, "scorer": "probability", "directive": ""}
