"""Household ids that last. A file beside the log records the household that each entity last had.

Households follow from the entities, but forming them after every change would cost a pass over all
records. They are formed on request, and inherit the ids of the previous request.
"""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.project.entity_ids import assign_entity_ids
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.errors import WorkbenchError

# A database of its own, so that a reader of households does not wait for the log's write lock.
HOUSEHOLDS_FILENAME = "households.sqlite"
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS state (id INTEGER PRIMARY KEY, next_id INTEGER, ids BLOB)",
    # The (entity id, household id) pairs of the ids that merges have retired, oldest first.
    "CREATE TABLE IF NOT EXISTS retired (id INTEGER PRIMARY KEY, pairs BLOB)",
)
_ID_TYPE = np.dtype("<i4")
_BUSY_TIMEOUT_SECONDS = 60


def assign_household_ids(
    directory: Path, entity_ids: np.ndarray, groups: np.ndarray, has_moved: np.ndarray
) -> np.ndarray:
    """Return the household id of each of the distinct `entity_ids`, and record it in `directory`.

    Entities with equal `groups` are one household. An id stays with most of its entities, or in a
    tie with one that has not moved. An id that a merge has retired returns only to its former
    members, when they are a household of their own again, as after an undo.
    """
    path = directory / HOUSEHOLDS_FILENAME
    if path.is_symlink():
        raise WorkbenchError(f"{path} is a symbolic link. Replace it with the file itself.")
    try:
        connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)
        with closing(connection) as database:
            database.execute("BEGIN IMMEDIATE")
            for statement in _SCHEMA:
                database.execute(statement)
            ids, retired, next_id = _read_state(database, int(entity_ids.max(initial=0)))
            former_ids = _select_former_ids(retired, len(ids))[entity_ids]
            # In a tie, the part without a former id to return to keeps the current one.
            ranks = pack_ordered_pairs(2 * (former_ids > 0) + has_moved, entity_ids)
            previous_ids = ids[entity_ids]
            assigned_ids, next_id = _assign_ids(
                previous_ids, former_ids, groups, ranks.astype(np.uint64), next_id
            )
            if not np.array_equal(previous_ids, assigned_ids):
                ids[entity_ids] = assigned_ids
                pairs = np.column_stack([entity_ids, previous_ids])[previous_ids > 0]
                retired = np.concatenate([retired, pairs])
                retired = retired[~np.isin(retired[:, 1], assigned_ids)]
                database.execute("REPLACE INTO state VALUES (1, ?, ?)", (next_id, _pack_ids(ids)))
                database.execute("REPLACE INTO retired VALUES (1, ?)", (_pack_ids(retired),))
            database.execute("COMMIT")
    except (sqlite3.Error, zlib.error) as error:
        raise WorkbenchError(
            f"Cannot use the household ids in {path}: {error}. If that file is damaged, restore "
            "it, or delete it to number the households anew."
        ) from None
    return assigned_ids


def _assign_ids(
    previous_ids: np.ndarray,
    former_ids: np.ndarray,
    groups: np.ndarray,
    ranks: np.ndarray,
    next_id: int,
) -> tuple[np.ndarray, int]:
    """Return each entity's household id (inherited, former or new), and the next unused id."""
    ids = assign_entity_ids(previous_ids, groups, ranks, next_id).entity_ids
    is_new = ids >= next_id
    available_ids = np.where(np.isin(former_ids, ids), 0, former_ids)
    assignment = assign_entity_ids(available_ids[is_new], groups[is_new], ranks[is_new], next_id)
    ids[is_new] = assignment.entity_ids
    return ids, assignment.next_id


def _select_former_ids(retired: np.ndarray, size: int) -> np.ndarray:
    """Return the latest household id in `retired` by entity id, 0 for none."""
    latest = retired[~pd.Index(retired[:, 0]).duplicated(keep="last")]
    former_ids = np.zeros(size, _ID_TYPE)
    former_ids[latest[:, 0]] = latest[:, 1]
    return former_ids


def _read_state(
    database: sqlite3.Connection, max_entity_id: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the household id by entity id (0 for none), the retired pairs, and the next id."""
    next_id, packed = database.execute("SELECT next_id, ids FROM state").fetchone() or (1, None)
    (packed_pairs,) = database.execute("SELECT pairs FROM retired").fetchone() or (None,)
    ids = _unpack_ids(packed)
    ids = np.pad(ids, (0, max(0, max_entity_id + 1 - len(ids))))
    return ids, _unpack_ids(packed_pairs).reshape(-1, 2), next_id


def _pack_ids(ids: np.ndarray) -> bytes:
    return zlib.compress(ids.astype(_ID_TYPE).tobytes(), 1)


def _unpack_ids(packed: bytes | None) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed) if packed else b"", _ID_TYPE)
