"""Reverting one earlier change while keeping all later ones."""

from itertools import compress
from typing import Any

import numpy as np

from workbench.clustering.decisions import Answer, Decisions, normalize_label
from workbench.project.id_restoration import (
    compute_ids_before,
    reconcile_redirects,
    restore_former_ids,
)
from workbench.project.incremental import find_rows_without_keys, link_incrementally, restore_links
from workbench.project.matching import rematch_rows
from workbench.project.operations import collect_related_answers, drop_unused_columns, write_answers
from workbench.project.rebuild import IncomingLoader, RebuildResult, rebuild_source
from workbench.project.reclustering import recluster_rows
from workbench.project.snapshot import ANSWERS, PINS
from workbench.project.source_log import list_imports, select_imports
from workbench.project.state import AppliedEntry, ProjectState
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import Transaction
from workbench.utils.errors import WorkbenchError

OVERRIDDEN_CODE = "change_overridden"
# Each group is restored as a whole, unless a later change has modified one of its fields.
_SETTING_GROUPS = (
    ("scorer", "threshold"),
    ("clusterer",),
    ("directives", "max_edit_distance"),
    ("fields", "ignore", "exclude", "comparisons"),
    ("standing_rules",),
    ("golden_rules",),
)
_MODEL_FIELDS = ("model", "is_model_user_supplied", "training_row_count")


def find_revertible_index(state: ProjectState, version: int) -> int:
    """Return the index in `state.applied` of the change `version`, or raise `WorkbenchError`."""
    versions = [applied.entry.version for applied in state.applied]
    if version not in versions or version in state.snapshot.config.reverted_versions:
        raise WorkbenchError(f"Change {version!r} is not in force, so it cannot be taken back.")
    index = versions.index(version)
    entry = state.applied[index].entry
    if entry.action == "match":
        raise WorkbenchError("The first match cannot be taken back. Take back its import instead.")
    if "import" in entry.metadata:
        if all(spec.entry.version != version for spec in list_imports(state)):
            raise WorkbenchError(f"The rows of change {version} were removed or replaced since.")
    elif "id" in (revision := entry.metadata.get("revision", {})) and any(
        spec.entry.version > version
        for spec in select_imports(list_imports(state), revision["source"])
    ):
        raise WorkbenchError(f"Later imports rely on the id column that change {version} chose.")
    elif any(applied.entry.action == "purge" for applied in state.applied[index:]):
        raise WorkbenchError("Neither a purge nor a change before it can be taken back.")
    return index


def list_answer_changes(state: ProjectState) -> dict[int, Answer]:
    """Return an answer on live records for each change since the last purge that gave one."""
    changes: dict[int, Answer] = {}
    for applied in state.applied:
        entry = applied.entry
        if entry.action == "purge":
            changes.clear()
        if (
            entry.action == "decide"
            and entry.version not in state.snapshot.config.reverted_versions
        ):
            answers = (
                Answer(tuple(record), tuple(other), verdict)
                for table_name, record, annotation in entry.metadata["pages"]
                if table_name == ANSWERS
                for other, verdict, version in annotation
                if version == entry.version
            )
            if answer := min(answers, default=None):
                changes[entry.version] = answer
    rows = state.snapshot.find_rows(
        [record for answer in changes.values() for record in answer[:2]]
    )
    is_live = (rows >= 0).reshape(-1, 2).all(axis=1)
    return dict(compress(changes.items(), is_live))


def revert_change(
    transaction: Transaction, state: ProjectState, version: int, load_incoming: IncomingLoader
) -> str:
    """Apply the inverse of the change `version`, except where later changes have overridden it."""
    index = find_revertible_index(state, version)
    applied = state.applied[index]
    reverted_versions = _toggle_reverted_versions(state, applied)
    transaction.update_config(reverted_versions=reverted_versions)
    transaction.extra_metadata["reverts"] = version
    is_purged = any(later.entry.action == "purge" for later in state.applied[index:])
    _restore_settings(transaction, state, index, restore_model=not is_purged)

    # A restored directive or rule may name a column that was dropped since.
    columns = dict.fromkeys([*transaction.snapshot.config.columns, *applied.config.columns])
    transaction.update_config(columns=list(columns))
    drop_unused_columns(transaction)

    rebuilt = RebuildResult.create_empty()
    current_specs, specs = list_imports(state), list_imports(state, reverted_versions)
    source = _get_changed_source(applied)
    if source and select_imports(specs, source) != select_imports(current_specs, source):
        is_reread = "supersedes" in applied.entry.metadata.get("import", {}).get("origin", {})
        source_specs = select_imports(specs, source)
        rebuilt = rebuild_source(
            transaction,
            state,
            source,
            source_specs,
            load_incoming,
            is_reread=is_reread,
            former_ids=compute_ids_before(state, index),
        )
    # A rebuild renames the records in answers by itself.
    seed_rows = np.zeros(0, np.int32) if source else _restore_answers(transaction, applied)
    _restore_annotations(transaction, applied)
    seed_rows = np.union1d(seed_rows, restore_former_ids(transaction, state, index))
    _rematch_reverted_rows(transaction, state.applied[index:], rebuilt, seed_rows)
    reconcile_redirects(transaction, state, rebuilt.replaced_rows)
    metadata = transaction.build_metadata()
    if metadata["setup"].keys() == {"reverted"} and not (
        metadata["pages"] or "rebuilt" in metadata
    ):
        raise WorkbenchError(
            f"Later changes have replaced all that change {version} did.", code=OVERRIDDEN_CODE
        )
    return f"Took back change {version}: {applied.entry.description}"


def _rematch_reverted_rows(
    transaction: Transaction,
    entries: list[AppliedEntry],
    rebuilt: RebuildResult,
    seed_rows: np.ndarray,
) -> None:
    """Match the rows that reverting `entries[0]` affects, on their former links where possible.

    A fresh search, or a second ambiguity check, could give other clusters than the former ones.
    """
    snapshot, (applied, *later_entries) = transaction.snapshot, entries
    config, current = snapshot.config, transaction.committed.config
    has_later_links = any("links" in later.entry.metadata for later in later_entries)
    has_new_rows = len(snapshot.entity_ids) > transaction.first_new_row
    changed_rows = np.union1d(rebuilt.invalidated_rows, rebuilt.revived_rows)
    live_rows = snapshot.get_live_rows()
    if not len(live_rows):
        return
    if _can_share_links(config, current):
        if has_new_rows or len(changed_rows):
            new_rows = find_rows_without_keys(snapshot)
            if has_later_links or len(new_rows):
                link_incrementally(transaction, new_rows, changed_rows)
            changed_rows = np.union1d(changed_rows, new_rows)
        is_global = config.clustering_settings != current.clustering_settings
    elif _can_share_links(config, applied.config) and not (has_later_links or has_new_rows):
        restore_links(transaction, applied.link_segments)
        is_global = True
    else:
        rematch_rows(transaction, changed_rows)
        return
    seed_rows = live_rows if is_global else np.union1d(seed_rows, changed_rows)
    recluster_rows(transaction, seed_rows, recheck_ambiguous=has_new_rows)


def _can_share_links(config: ProjectConfig, other: ProjectConfig) -> bool:
    return (
        config.model is not None
        and config.model is other.model
        and config.schema_settings == other.schema_settings
        and config.blocking_settings == other.blocking_settings
    )


def _toggle_reverted_versions(state: ProjectState, applied: AppliedEntry) -> list[int]:
    """Return the reverted versions after reverting `applied`, which may itself be a revert."""
    versions, version = set(state.snapshot.config.reverted_versions), applied.entry.version
    is_reverted = True
    while version:
        versions = versions | {version} if is_reverted else versions - {version}
        version, is_reverted = state.log[version - 1].metadata.get("reverts", 0), not is_reverted
    return sorted(versions)


def _get_changed_source(applied: AppliedEntry) -> str | None:
    metadata = applied.entry.metadata
    if applied.entry.action == "remove":
        return next(
            name for name in applied.config.sources if name not in metadata["setup"]["sources"]
        )
    if "import" in metadata:
        return metadata["import"]["origin"]["source"]
    return metadata.get("rebuilt")


def _restore_settings(
    transaction: Transaction, state: ProjectState, index: int, *, restore_model: bool
) -> None:
    current, before = state.snapshot.config, state.applied[index].config
    after = state.applied[index + 1].config if index + 1 < len(state.applied) else current

    def select_fields(config: Any, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(config, name) for name in names}

    for names in _SETTING_GROUPS if before.sources or before.model else ():
        if select_fields(current, names) == select_fields(after, names):
            transaction.update_config(**select_fields(before, names))
    # A model fits only the columns that it was trained for.
    if (
        restore_model
        and before.model
        and after.model is not before.model
        and current.model is after.model
        and transaction.snapshot.config.schema_settings == before.schema_settings
    ):
        later_row_count = current.rows_added_since_training - after.rows_added_since_training
        transaction.update_config(
            **select_fields(before, _MODEL_FIELDS),
            rows_added_since_training=before.rows_added_since_training + later_row_count,
        )


def _restore_answers(transaction: Transaction, applied: AppliedEntry) -> np.ndarray:
    """Restore the verdicts that `applied` changed, and return the live rows that they concern."""

    def collect_verdicts(annotations: Any) -> dict[tuple[Any, Any], str]:
        return {
            (min(record, other), max(record, other)): verdict
            for table_name, record, annotation in normalize_label(annotations)  # type: ignore[attr-defined]
            if table_name == ANSWERS
            for other, verdict, _ in annotation
        }

    before = collect_verdicts(applied.previous_annotations)
    after = collect_verdicts(applied.entry.metadata["pages"])
    pairs = [pair for pair in before | after if before.get(pair) != after.get(pair)]
    current = collect_related_answers(
        transaction.snapshot, [record for pair in pairs for record in pair]
    )
    verdicts = {answer.pair: answer.verdict for answer in current.answers}
    pairs = [pair for pair in pairs if verdicts.get(frozenset(pair)) == after.get(pair)]
    withdrawn_pairs = set(map(frozenset, pairs))
    restored = Decisions(
        answers=[answer for answer in current.answers if answer.pair not in withdrawn_pairs]
    ).with_answers([Answer(*pair, before[pair]) for pair in pairs if pair in before])
    return write_answers(transaction, current, restored)


def _restore_annotations(transaction: Transaction, applied: AppliedEntry) -> None:
    """Restore the pins, settings and held pairs that still have the value that `applied` wrote."""
    written: Any = normalize_label(applied.entry.metadata["pages"])
    for (table_name, key, before), (*_, after) in zip(
        applied.previous_annotations, written, strict=True
    ):
        current = transaction.snapshot.annotation_tables[table_name].get(key, ())
        if table_name == PINS:
            kept = [pin for pin in current if pin in before or pin not in after]
            pinned_columns = {column for column, *_ in kept}
            restored = [pin for pin in before if pin not in after and pin[0] not in pinned_columns]
            transaction.write_annotation(PINS, key, (*kept, *restored))
        elif table_name != ANSWERS and current == after:
            transaction.write_annotation(table_name, key, before)
