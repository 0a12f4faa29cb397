"""Preparation of a table for an import: its id header, its fixes and its provenance."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.results.provenance import get_provenance, get_read_warnings, get_rejected_lines
from workbench.io.headers import deduplicate_names
from workbench.project.column_mapping import map_columns
from workbench.project.ingestion import IncomingTable
from workbench.project.recognition import find_id_header, find_records
from workbench.project.row_references import RowReferences
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.source_log import (
    FixSteps,
    ImportSpec,
    build_header_aliases,
    get_known_headers,
    load_input,
)
from workbench.project.state import ProjectState
from workbench.standardize.text_conversion import to_valid_text
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column


class ImportRequest(NamedTuple):
    """The arguments of `Project.add` that describe the table."""

    source: str
    id: Hashable | None = None
    columns: Mapping[Hashable, str | None] | None = None
    fixes: Sequence[Mapping[str, Any]] | None = None
    replace: bool = False
    skip_bad_ids: bool = False
    # The headers that `fixes` name, with their project columns. Default: the source's.
    known_headers: Mapping[str, str] | None = None


def prepare_import(
    snapshot: ProjectSnapshot, frame: pd.DataFrame, request: ImportRequest
) -> IncomingTable:
    """Return `frame` ready for ingestion, with the id column and fixes that its source had."""
    source = request.source
    if not isinstance(source, str) or not to_valid_text(source, "source").strip():
        raise WorkbenchError(f"source={source!r} must be a non-empty name, such as 'crm'.")
    if not isinstance(request.columns, Mapping | None):
        raise WorkbenchError(
            f"columns must map headers to project columns, not be {request.columns!r}."
        )
    origin, source_config = get_provenance(frame), snapshot.config.sources.get(source, {})
    id_header = source_config.get("id") if request.id is None else request.id
    if id_header is not None and id_header not in frame.columns and id_header in frame.index.names:
        frame = frame.reset_index([id_header])
    frame = frame.reset_index(drop=True)
    frame = frame.set_axis(deduplicate_names(list(map(str, frame.columns))), axis="columns")
    if not len(frame.columns):
        raise WorkbenchError("The table has no columns.")
    diagnostics, fixes = [], request.fixes
    if request.id is None and id_header is not None and id_header not in frame.columns:
        id_header = _find_renamed_id_header(snapshot, source, frame) or id_header
    inherits_fixes = fixes is None and bool(source_config) and not origin["fixes"]
    if inherits_fixes and source_config["fixes"]:
        message = f"Applied the fixes that {source!r} had last time."
        remedy = Remedy("To skip them, add the table from Python", "fixes", [])
        diagnostics.append(Diagnostic("reused_fixes", message, remedy=remedy))
        fixes = source_config["fixes"]
        request = request._replace(known_headers=get_known_headers(source_config))
    steps = parse_fix_steps(fixes)
    incoming = _build_incoming_table(snapshot, frame, request._replace(id=id_header), steps)
    details: dict[str, Any] = {"fixes": [*origin["fixes"], *steps], "applied": len(origin["fixes"])}
    if inherits_fixes:
        details["inherits"] = True
    if origin["path"]:
        details["checksum"] = RowReferences(incoming.fixed).checksum
    if warnings := get_read_warnings(frame):
        details["warnings"] = [warning.message for warning in warnings]
    return incoming._replace(
        origin=origin | incoming.origin | details,
        rejected_lines=get_rejected_lines(frame),
        read_warnings=warnings,
        diagnostics=diagnostics,
    )


def parse_fix_steps(fixes: Any) -> FixSteps:
    """Return `fixes`, which is None, one step or several, as a list. Applying validates them."""
    steps = [fixes] if isinstance(fixes, Mapping) else fixes or ()
    return [dict(step) if isinstance(step, Mapping) else step for step in steps]


def load_stored_import(
    state: ProjectState, snapshot: ProjectSnapshot, spec: ImportSpec
) -> IncomingTable:
    """Return the import `spec` of `state`, ready to be ingested again into `snapshot`."""
    origin, stored = spec.origin, load_input(state, spec)
    request = ImportRequest(
        spec.source,
        origin["id"],
        origin["columns"],
        replace=origin["replace"],
        skip_bad_ids=origin["skip_bad_ids"],
        known_headers=origin.get("headers"),
    )
    incoming = _build_incoming_table(snapshot, stored.table, request, stored.pending_fixes)
    warnings = [Diagnostic("read_warning", text, "warning") for text in origin.get("warnings", ())]
    return incoming._replace(
        origin=origin, rejected_lines=stored.rejected_lines, read_warnings=warnings
    )


def _find_renamed_id_header(
    snapshot: ProjectSnapshot, source: str, frame: pd.DataFrame
) -> str | None:
    config = snapshot.config.sources[source]
    id_column = config["columns"].get(config["id"])
    earlier_headers = [
        name for name in frame if id_column and config["columns"].get(name) == id_column
    ]
    return earlier_headers[0] if earlier_headers else find_id_header(snapshot, source, frame)


def _build_incoming_table(
    snapshot: ProjectSnapshot, frame: pd.DataFrame, request: ImportRequest, steps: FixSteps
) -> IncomingTable:
    origin: dict[str, Any] = {}
    try:
        fixed = apply_preparation_steps(frame, steps)
    except WorkbenchError:
        if not request.known_headers or any("mapping" in step for step in steps):
            raise
        fixed = _apply_under_known_headers(snapshot, frame, request, steps)
        origin["headers"] = dict(request.known_headers)
    return IncomingTable(
        request.source,
        frame.set_axis(fixed.columns, axis="columns"),
        fixed,
        None if request.id is None else str(find_column(request.id, fixed.columns, "id")),
        request.columns or {},
        bool(request.replace),
        bool(request.skip_bad_ids),
        origin,
        rejected_lines=[],
        read_warnings=[],
        diagnostics=[],
        input_headers=list(frame.columns),
    )


def _apply_under_known_headers(
    snapshot: ProjectSnapshot, frame: pd.DataFrame, request: ImportRequest, steps: FixSteps
) -> pd.DataFrame:
    """Apply `steps` that name headers which `frame` has renamed or lacks.

    A column that `frame` lacks has each record's stored value while the steps run.
    """
    known_headers = request.known_headers or {}
    id_header = None if request.id is None else str(find_column(request.id, frame.columns, "id"))
    mapping = map_columns(snapshot, request.source, frame, id_header, request.columns or {})[0]
    aliases = build_header_aliases({name: mapping.get(name) for name in frame}, known_headers)
    renamed = frame.rename(columns=aliases)
    absent = {name: column for name, column in known_headers.items() if name not in renamed}
    ids = pd.Series("", frame.index) if id_header is None else frame[id_header]
    stored = snapshot.gather_values(find_records(snapshot, request.source, ids), absent.values())
    context = {name: pd.array(stored[column], dtype="str") for name, column in absent.items()}
    completed = pd.concat([renamed, pd.DataFrame(context, frame.index)], axis="columns")
    fixed = apply_preparation_steps(completed, steps)
    return fixed[renamed.columns].set_axis(frame.columns, axis="columns")
