"""Operations that change how the stored imports of a source become its records."""

from collections.abc import Sequence
from typing import Any

from workbench.project.id_restoration import reconcile_redirects
from workbench.project.import_operation import IMPORT_STATUSES, build_provenance
from workbench.project.ingestion import IncomingTable, build_rejected_rows
from workbench.project.matching import count_new_rows, rematch_rows
from workbench.project.rebuild import IncomingLoader, RebuildResult, rebuild_source
from workbench.project.source_log import (
    ImportSpec,
    apply_to_imports,
    get_known_headers,
    list_imports,
    select_imports,
)
from workbench.project.state import ProjectState
from workbench.project.storage.store import LogEntry
from workbench.project.transaction import ENTITY_COUNT_KEYS, Transaction
from workbench.utils.formatting import format_count
from workbench.utils.validation import find_column


def revise_source(
    transaction: Transaction,
    state: ProjectState,
    source: str,
    changes: dict[str, Any],
    load_incoming: IncomingLoader,
) -> str:
    """Apply the `id` header or the `fixes` in `changes` to all imports of `source`."""
    config = transaction.snapshot.get_source(source)
    headers, specs = get_known_headers(config), select_imports(list_imports(state), source)
    if changes.get("id") is not None:
        changes = changes | {"id": find_column(changes["id"], headers, "id")}
    revision = {"source": source, "headers": headers, **changes}
    revised = apply_to_imports(specs, _create_pending_entry(transaction, {"revision": revision}))
    if all(
        old.origin[key] == new.origin[key]
        for old, new in zip(specs, revised, strict=True)
        for key in changes
    ):
        return ""
    transaction.extra_metadata["revision"], transaction.is_forced = revision, True
    rebuilt = _rebuild_and_match(transaction, state, source, revised, load_incoming)
    descriptions = {
        "id": f"the id column {changes.get('id')!r}" if changes.get("id") else "no id column",
        "fixes": format_count(len(changes.get("fixes", ())), "step") + " of fixes",
    }
    summary = " and ".join(descriptions[key] for key in changes)
    return f"Gave {source!r} {summary}.{rebuilt.format_counts()}"


def store_import(
    transaction: Transaction,
    state: ProjectState,
    incoming: IncomingTable,
    superseded: ImportSpec | None,
    load_incoming: IncomingLoader,
) -> RebuildResult:
    """Store `incoming` in the position of `superseded`, or last, and rebuild its source.

    `incoming.columns` must map every header. The caller then calls `match_rebuilt_rows`.
    """
    mapping = {str(header): column for header, column in incoming.columns.items() if column}
    origin = build_provenance(incoming, mapping)
    if superseded:
        origin["supersedes"] = superseded.entry.version
    report: dict[str, Any] = {"notes": [], "origin": origin}
    transaction.extra_metadata["import"], transaction.is_forced = report, True
    transaction.tables["input"] = incoming.build_input_table()
    if incoming.rejected_lines:
        transaction.tables["lines"] = build_rejected_rows(incoming.rejected_lines)
    entry = _create_pending_entry(transaction, {"import": report})
    specs = select_imports(apply_to_imports(list_imports(state), entry), incoming.source)
    rebuilt = rebuild_source(
        transaction,
        state,
        incoming.source,
        specs,
        lambda snapshot, spec: incoming if spec.entry is entry else load_incoming(snapshot, spec),
        is_reread=superseded is not None,
    )
    row_count, updated_count = len(incoming.fixed), len(rebuilt.replaced_rows)
    new_count = row_count if transaction.snapshot.config.is_deferred else rebuilt.added_count
    rejected_count = len(incoming.table) - row_count + len(incoming.rejected_lines)
    report["summary"] = dict.fromkeys((*IMPORT_STATUSES, *ENTITY_COUNT_KEYS), 0) | {
        "source": incoming.source,
        "rows": row_count + rejected_count,
        "new": new_count,
        "updated": updated_count,
        "unchanged": max(row_count - new_count - updated_count, 0),
        "rejected": rejected_count,
        "removed": rebuilt.removed_count,
    }
    return rebuilt


def match_deferred_source(
    transaction: Transaction, state: ProjectState, load_incoming: IncomingLoader
) -> str:
    """Create and match the records of a source whose imports were only stored."""
    if not transaction.snapshot.config.is_deferred:
        return ""
    transaction.update_config(is_deferred=False)
    specs = list_imports(state)
    rebuilt = _rebuild_and_match(transaction, state, specs[0].source, specs, load_incoming)
    return f"Matched the {format_count(rebuilt.added_count, 'record')} of {specs[0].source!r}."


def _rebuild_and_match(
    transaction: Transaction,
    state: ProjectState,
    source: str,
    specs: Sequence[ImportSpec],
    load_incoming: IncomingLoader,
) -> RebuildResult:
    rebuilt = rebuild_source(transaction, state, source, specs, load_incoming)
    match_rebuilt_rows(transaction, state, rebuilt)
    return rebuilt


def match_rebuilt_rows(
    transaction: Transaction, state: ProjectState, rebuilt: RebuildResult
) -> None:
    """Match the rows that a rebuild has changed, under a new model if they outgrow the old."""
    retrain = count_new_rows(transaction) and not transaction.snapshot.config.is_model_user_supplied
    rematch_rows(transaction, rebuilt.invalidated_rows, retrain=retrain)
    reconcile_redirects(transaction, state, rebuilt.replaced_rows)


def _create_pending_entry(transaction: Transaction, metadata: dict[str, Any]) -> LogEntry:
    return LogEntry(transaction.version, "", "", "", metadata, b"")
