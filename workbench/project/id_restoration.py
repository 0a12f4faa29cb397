"""Restoration of former entity ids when a change is reverted or a record returns."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.project.entity_ids import resolve_redirects, select_current_redirects
from workbench.project.snapshot import KEY_COLUMNS, NO_ENTITY
from workbench.project.state import ProjectState
from workbench.project.transaction import ENTITY_COUNT_KEYS, UNASSIGNED_ENTITY, Transaction


def find_last_entity_ids(state: ProjectState, source: str, ids: pa.Array) -> np.ndarray:
    """Return the current form of the entity id that each removed record of `source` last had.

    The result is `UNASSIGNED_ENTITY` for each of `ids` that the source never held.
    """
    last_rows = np.full(len(ids), -1, np.int32)
    for segment in state.snapshot.row_segments:
        if segment.source == source:
            query_indices, rows = segment.find_ids(ids)
            last_rows[query_indices] = rows
    if not (last_rows >= 0).any():
        return last_rows
    last_ids = np.zeros(len(state.snapshot.entity_ids), np.int32)
    for applied in state.applied:
        rows, entity_ids = applied.entity_changes.assignments.T
        is_retired = entity_ids == NO_ENTITY
        last_ids[rows[is_retired]] = applied.previous_entity_ids[is_retired]
    entity_ids = resolve_redirects(state.id_redirects, state.next_id)[last_ids[last_rows]]
    return np.where((last_rows >= 0) & (entity_ids > 0), entity_ids, UNASSIGNED_ENTITY)


def compute_ids_before(state: ProjectState, index: int) -> np.ndarray:
    """Return the entity id that each current row had before `state.applied[index]`."""
    entity_ids = state.snapshot.entity_ids.copy()
    for applied in reversed(state.applied[index:]):
        entity_ids[applied.entity_changes.assignments[:, 0]] = applied.previous_entity_ids
    return entity_ids


def restore_former_ids(transaction: Transaction, state: ProjectState, index: int) -> np.ndarray:
    """Give records the ids that they had before `state.applied[index]`, and return their rows.

    That applies if the change ended the id, or moved a record that has not moved since. Clustering
    the rows again merges them anew if other evidence still joins them.
    """
    applied, current_ids = state.applied[index], state.snapshot.entity_ids
    former_ids, written_ids = (compute_ids_before(state, index + offset) for offset in (0, 1))
    changed_ids = np.append(applied.previous_entity_ids, applied.entity_changes.id_redirects[:, 0])
    is_ended = np.isin(former_ids, np.setdiff1d(changed_ids, current_ids))
    is_live = transaction.snapshot.entity_ids[: len(former_ids)] != NO_ENTITY
    is_unmoved = is_live & (former_ids != written_ids) & (written_ids == current_ids)
    former_rows = np.flatnonzero((former_ids > 0) & (is_ended | is_unmoved))
    rows = np.where(is_live[former_rows], former_rows, -1)
    rewritten = np.flatnonzero(rows < 0)  # Another row may hold the record now.
    keys = state.snapshot.gather_values(former_rows[rewritten], KEY_COLUMNS)
    for source in keys["source"].unique().to_pylist():
        is_in_source = np.asarray(pc.equal(keys["source"], source))
        source_ids = keys["source_id"].filter(is_in_source)
        rows[rewritten[is_in_source]] = transaction.snapshot.find_source_ids(source, source_ids)
    transaction.reassign_rows(rows[rows >= 0], former_ids[former_rows[rows >= 0]])
    return rows[rows >= 0]


def reconcile_redirects(
    transaction: Transaction, state: ProjectState, replaced_rows: np.ndarray
) -> None:
    """Make the redirects and entity counts of `transaction` agree with its final assignment.

    A restored id stops redirecting, and an id whose records all have other ids starts to.
    `replaced_rows` holds (retired row, new row) pairs of records that were rewritten.
    """
    final_ids = transaction.compute_final_ids()
    previous_ids = np.zeros(len(final_ids), np.int32)
    previous_ids[: transaction.first_new_row] = transaction.committed.entity_ids
    previous_ids[replaced_rows[:, 1]] = previous_ids[replaced_rows[:, 0]]
    was_in_use, is_in_use = (
        np.bincount(ids, minlength=transaction.next_id) > 0 for ids in (previous_ids, final_ids)
    )
    was_in_use[NO_ENTITY] = is_in_use[NO_ENTITY] = False
    is_kept = (previous_ids > 0) & (final_ids > 0)
    is_merged = is_kept & ~is_in_use[previous_ids]
    overlaps = pd.DataFrame({"before": previous_ids[is_merged], "after": final_ids[is_merged]})
    merges = overlaps.value_counts().reset_index().drop_duplicates("before")[["before", "after"]]
    redirects = select_current_redirects(
        np.concatenate([state.id_redirects, transaction.build_entity_changes().id_redirects])
    )
    restored_ids = redirects[is_in_use[redirects[:, 0]], 0]
    transaction.add_redirects(np.column_stack([restored_ids, restored_ids]))
    transaction.add_redirects(merges.to_numpy(np.int32))
    split_count = len(np.unique(final_ids[is_kept & ~was_in_use[final_ids]]))
    counts = (
        int((is_in_use & ~was_in_use).sum()) - split_count,
        len(merges),
        split_count,
        int((was_in_use & ~is_in_use).sum()) - len(merges),
    )
    transaction.entity_counts = dict(zip(ENTITY_COUNT_KEYS, counts, strict=True))
