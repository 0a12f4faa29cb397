"""Erase a removed source from the table files and the log. Row numbers and entity ids stay."""

from copy import deepcopy
from typing import Any

import numpy as np
import pyarrow as pa

from workbench.project.settings import get_source_section
from workbench.project.snapshot import ANSWERS, NO_ENTITY, PINS, SETTINGS
from workbench.project.state import ProjectState
from workbench.project.storage.store import LogEntry, LogWriter
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

_EMPTY_SOURCE: dict[str, Any] = {"id": None, "columns": {}, "fixes": []}


def purge_source(state: ProjectState, writer: LogWriter, source: str) -> None:
    """Rewrite each log entry that holds data of `source`, with the tables that it references."""
    check_source_name(state, source)
    if source in state.snapshot.config.sources:
        raise WorkbenchError(f"The source {source!r} is in use. Call remove({source!r}) first.")
    live_pins = {
        (entity_id, *pin)
        for entity_id, pins in state.snapshot.annotation_tables[PINS].items()
        if state.surviving_ids[entity_id] != NO_ENTITY
        for pin in pins
    }
    replayed_state, descriptions = ProjectState(state.store), dict[int, str]()
    for entry in state.log:
        replayed_state.apply_entry(entry)
        metadata, description, tables = deepcopy(entry.metadata), entry.description, {}
        if "target" not in metadata:
            if _redact_annotations(metadata, source, live_pins) or _mentions_source_record(
                entry, source
            ):
                description = "The details of this change were purged."
            if source in metadata["setup"].get("sources", ()):
                metadata["setup"]["sources"][source] = _EMPTY_SOURCE
            tables = _redact_import(metadata, source, len(replayed_state.snapshot.entity_ids))
            tables |= _redact_keys(replayed_state, metadata, source)
        if target := metadata.get("target") or metadata.get("reverts"):
            description = f"{entry.description.partition(': ')[0]}: {descriptions[target]}"
        descriptions[entry.version] = description
        if tables or metadata != entry.metadata or description != entry.description:
            redacted = entry._replace(description=description, metadata=metadata)
            writer.rewrite_entry(entry, redacted, tables, state.version + 1)


def check_source_name(state: ProjectState, source: str) -> None:
    """Raise `WorkbenchError` unless `source` was ever imported."""
    imports = [entry.metadata["import"] for entry in state.log if "import" in entry.metadata]
    sources = sorted({report["origin"]["source"] for report in imports})
    if source not in sources:
        suggestion = format_suggestion(source, sources)
        raise WorkbenchError(f"The project never had a source {source!r}. {suggestion}")


def _mentions_source_record(entry: LogEntry, source: str) -> bool:
    return entry.action == "decide" and f"({source!r}, " in entry.description


def _redact_annotations(
    metadata: dict[str, Any], source: str, live_pins: set[tuple[Any, ...]]
) -> bool:
    """Drop the answers and settings of `source`, and the pins not in `live_pins`.

    Return whether any existed.
    """
    annotations = []
    for table_name, key, annotation in metadata["pages"]:
        if table_name == PINS:
            annotations.append(
                [table_name, key, [pin for pin in annotation if (key, *pin) in live_pins]]
            )
        elif table_name == SETTINGS:
            if key[0] != get_source_section(source):
                annotations.append([table_name, key, annotation])
        elif table_name != ANSWERS:
            annotations.append([table_name, key, annotation])
        elif key[0] != source:
            annotations.append(
                [table_name, key, [answer for answer in annotation if answer[0][0] != source]]
            )
    is_changed = annotations != metadata["pages"]
    metadata["pages"] = annotations
    return bool(is_changed)


def _redact_import(metadata: dict[str, Any], source: str, row_count: int) -> dict[str, pa.Table]:
    """Clear an import or a rebuild of `source`, and return placeholders for its rows.

    `row_count` is the number of rows in the project after the change.
    """
    report = metadata.get("import")
    if (report["origin"]["source"] if report else metadata.get("rebuilt")) != source:
        return {}
    if report:
        kept_keys = ("source", "replace", "skip_bad_ids", "supersedes")
        origin = {key: value for key, value in report["origin"].items() if key in kept_keys}
        report |= {"notes": [], "origin": origin | _EMPTY_SOURCE | {"path": None, "read": {}}}
    metadata.pop("revision", None)
    for table_name in "input", "fixed", "lines", "rejected":
        metadata["files"].pop(table_name, None)
    if "batch" not in metadata:
        return {}
    metadata["batch"]["columns"] = {}
    # Distinct ids keep `compare` working on the versions that held these rows.
    ids = pa.array(np.arange(row_count - metadata["batch"]["count"], row_count)).cast(TEXT_TYPE)
    return dict.fromkeys(("ids", "rows"), pa.table({"source_id": ids}))


def _redact_keys(state: ProjectState, metadata: dict[str, Any], source: str) -> dict[str, pa.Table]:
    """Return the blocking keys of the last entry of `state`, except those of `source`."""
    segments = [segment for segment in state.snapshot.row_segments if segment.source == source]
    if not segments or "keys" not in metadata["files"]:
        return {}
    is_purged = np.zeros(len(state.snapshot.entity_ids), bool)
    for segment in segments:
        is_purged[segment.first_row : segment.first_row + segment.row_count] = True
    keys = state.store.read_table(metadata["files"]["keys"])
    is_dropped = is_purged[keys["row"].to_numpy()]
    return {"keys": keys.filter(~is_dropped)} if is_dropped.any() else {}
