"""The in-memory state of a project, built by applying its log entries in order."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from workbench.clustering.decisions import normalize_label
from workbench.project.entity_ids import resolve_redirects, select_current_redirects
from workbench.project.snapshot import NO_ENTITY, ProjectSnapshot, append_segments
from workbench.project.storage.config import ProjectConfig
from workbench.project.storage.entry_format import (
    has_valid_references,
    is_valid_table,
    validate_entry,
)
from workbench.project.storage.segments import LinkSegment, RowSegment
from workbench.project.storage.store import LogEntry, ProjectStore
from workbench.utils.errors import WorkbenchError


class EntityChanges(NamedTuple):
    """The binary part of a log entry: entity assignments and id redirects."""

    assignments: np.ndarray  # (k, 2): row, entity
    id_redirects: np.ndarray  # (k, 2): merged id, surviving id

    def to_bytes(self) -> bytes:
        flat = np.concatenate(
            [[len(self.assignments)], self.assignments.ravel(), self.id_redirects.ravel()]
        )
        return flat.astype("<i4").tobytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> EntityChanges | None:
        """Parse the result of `to_bytes`. Return None if `packed` has an invalid type or length."""
        if not isinstance(packed, bytes) or len(packed) % 8 != 4:
            return None
        flat = np.frombuffer(packed, "<i4")
        pairs = flat[1:].reshape(-1, 2)
        return cls(pairs[: flat[0]], pairs[flat[0] :])


class AppliedEntry(NamedTuple):
    """An active entry, with the values that it replaced."""

    entry: LogEntry
    entity_changes: EntityChanges
    config: ProjectConfig
    row_segments: tuple[RowSegment, ...]
    link_segments: tuple[LinkSegment, ...]
    previous_entity_ids: np.ndarray
    previous_annotations: list[tuple[str, Any, tuple]]


class ProjectState:
    """The snapshot after the entries applied so far, with undo and redo stacks."""

    def __init__(self, store: ProjectStore) -> None:
        self.store, self.snapshot = store, ProjectSnapshot()
        self.log: list[LogEntry] = []
        self.applied: list[AppliedEntry] = []
        self.undone: list[LogEntry] = []  # The redo stack.
        self.files: dict[str, int] = {}  # The version that references each table file.
        self.next_id = 1  # Monotonic, even across undo.

    @property
    def version(self) -> int:
        return len(self.log)

    def apply_new_entries(
        self, entries: Iterable[LogEntry], cached_tables: Mapping[int, dict[str, pa.Table]]
    ) -> None:
        """Validate and apply `entries`. `cached_tables` holds already loaded tables, by version."""
        for entry in entries:
            try:
                validate_entry(entry.action, entry.metadata)
            except WorkbenchError as error:
                raise self._make_entry_error(entry, str(error)) from None
            for file in () if entry.version in cached_tables else entry.metadata["files"].values():
                self.store.read_verified_file(file)
            self.apply_entry(entry, cached_tables.get(entry.version))

    def _make_entry_error(self, entry: LogEntry, reason: str) -> WorkbenchError:
        return self.store.make_corruption_error(
            f"change {entry.version} is invalid ({reason.rstrip('.')})"
        )

    def apply_entry(
        self, entry: LogEntry, cached_tables: dict[str, pa.Table] | None = None
    ) -> None:
        """Apply the next entry of the log."""
        if not {"undo": self.applied, "redo": self.undone}.get(entry.action, True):
            raise self._make_entry_error(entry, f"there is nothing to {entry.action}")
        if entry.action == "undo":
            self.undone.append(self._revert_last_entry())
        elif entry.action == "redo":
            self._apply_change(self.undone.pop(), None)
        else:
            self._apply_change(entry, cached_tables)
            self.undone.clear()
        self.log.append(entry)
        self.files |= {file["name"]: entry.version for file in entry.metadata["files"].values()}
        self.__dict__.pop("surviving_ids", None)

    def _apply_change(self, entry: LogEntry, cached_tables: dict[str, pa.Table] | None) -> None:
        snapshot, metadata = self.snapshot, entry.metadata
        entity_changes = EntityChanges.from_bytes(entry.packed_changes)
        if not (
            entity_changes
            and has_valid_references(
                metadata, entity_changes, len(snapshot.entity_ids), self.next_id
            )
        ):
            raise self._make_entry_error(entry, "it references rows or ids that do not exist")
        row_count = len(snapshot.entity_ids) + metadata.get("batch", {}).get("count", 0)
        previous = snapshot.config, snapshot.row_segments, snapshot.link_segments

        def load_table(table_name: str) -> pa.Table:
            if table_name not in metadata["files"]:
                return pa.table({})
            table = (
                cached_tables[table_name]
                if cached_tables
                else self.store.read_table(metadata["files"][table_name])
            )
            if not is_valid_table(table_name, table, metadata, row_count):
                raise self._make_entry_error(entry, f"its {table_name!r} table is inconsistent")
            return table

        append_segments(snapshot, metadata, load_table)
        rows, entities = entity_changes.assignments.T
        annotations = [
            (table_name, normalize_label(key), normalize_label(annotation))
            for table_name, key, annotation in metadata["pages"]
        ]
        previous_annotations = [
            (table_name, key, snapshot.annotation_tables[table_name].get(key, ()))
            for table_name, key, _ in annotations
        ]
        self.applied.append(
            AppliedEntry(
                entry, entity_changes, *previous, snapshot.entity_ids[rows], previous_annotations
            )
        )
        snapshot.config = snapshot.config.apply_changes(metadata["setup"])
        snapshot.entity_ids[rows] = entities
        self._write_annotations(annotations)
        self.next_id = max(self.next_id, metadata["next_id"])

    def _revert_last_entry(self) -> LogEntry:
        snapshot, applied = self.snapshot, self.applied.pop()
        snapshot.config = applied.config
        snapshot.row_segments = applied.row_segments
        snapshot.link_segments = applied.link_segments
        snapshot.entity_ids[applied.entity_changes.assignments[:, 0]] = applied.previous_entity_ids
        snapshot.entity_ids = snapshot.entity_ids[
            : sum(segment.row_count for segment in snapshot.row_segments)
        ]
        self._write_annotations(applied.previous_annotations)
        return applied.entry

    def _write_annotations(self, annotations: Iterable[tuple[str, Any, Any]]) -> None:
        for table_name, key, annotation in annotations:
            if annotation:
                self.snapshot.annotation_tables[table_name][key] = annotation
            else:
                self.snapshot.annotation_tables[table_name].pop(key, None)

    @property
    def id_redirects(self) -> np.ndarray:
        """The (merged id, surviving id) pairs in force, not transitively resolved."""
        redirects = [
            np.zeros((0, 2), np.int32),
            *(applied.entity_changes.id_redirects for applied in self.applied),
        ]
        return select_current_redirects(np.concatenate(redirects))

    @cached_property
    def surviving_ids(self) -> np.ndarray:
        """For each id ever issued, its current id, or `NO_ENTITY`."""
        surviving_ids = resolve_redirects(self.id_redirects, self.next_id)
        is_in_use = np.bincount(self.snapshot.entity_ids, minlength=self.next_id) > 0
        return np.where(is_in_use[surviving_ids], surviving_ids, NO_ENTITY)

    def replay_to_version(self, version: int) -> ProjectState:
        """Return the state at `version`, by replaying the log up to it."""
        if not isinstance(version, (int, np.integer)) or not 0 <= version <= self.version:
            raise WorkbenchError(
                f"There is no version {version!r}. Choose from 0 to {self.version}; see history."
            )
        state = ProjectState(self.store)
        for entry in self.log[:version]:
            state.apply_entry(entry)
        return state
