"""An open project, whose state follows the log across threads and processes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path

import pyarrow as pa

from workbench.project.purge import purge_source
from workbench.project.state import ProjectState
from workbench.project.storage.store import LogEntry, LogWriter, ProjectStore
from workbench.project.transaction import Transaction
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import report_progress, show_progress_bar


class ProjectSession:
    """Serializes all reads and changes of one project."""

    def __init__(self, directory: Path) -> None:
        self.store = ProjectStore(directory)
        self._state, self._lock = ProjectState(self.store), threading.RLock()
        self._session_versions: set[int] = set()  # The versions that this session committed.
        self.store.check_log_is_current(self._read_log)

    def _read_log(self) -> tuple[int, dict[str, int]]:
        state = self.refresh_state()
        return state.version, state.files

    @contextmanager
    def _open_transaction(self) -> Iterator[tuple[LogWriter, ProjectState]]:
        """Acquire the write lock, reject a stale log, and recover from interrupted changes."""
        with self.store.open_writer() as writer:
            self.store.check_log_is_current(self._read_log)
            state = self.refresh_state()
            self.store.tables.quarantine_leftovers(state.files)
            yield writer, state

    def refresh_state(
        self, cached_tables: dict[int, dict[str, pa.Table]] | None = None
    ) -> ProjectState:
        """Apply new log entries and return the state, which is stable only under a lock."""
        with self._lock:
            try:
                log = self._state.log
                entries = self.store.read_entries(log[-1] if log else None)
                if log and any(entry.action == "purge" for entry in entries):
                    # A purge rewrites the entries that were already applied.
                    self._state, entries = ProjectState(self.store), self.store.read_entries(None)
                self._state.apply_new_entries(entries, cached_tables or {})
            except BaseException:  # An entry may be partially applied, so replay the log.
                self._state = ProjectState(self.store)
                raise
            return self._state

    @contextmanager
    def lock_state(self) -> Iterator[ProjectState]:
        """Yield the current state, and block other threads from changing it."""
        with self._lock:
            yield self.refresh_state()

    def begin_dry_run(self) -> Transaction:
        """Return a transaction on a copy of the snapshot, which is never committed."""
        with self.lock_state() as state:
            return Transaction(copy(state.snapshot), state.version + 1, state.next_id)

    def apply_change(self, action: str, operation: Callable[[Transaction], str]) -> LogEntry | None:
        """Run `operation` in a transaction, and log it with the description that it returns.

        Return None if nothing changes. Readers are not blocked while `operation` runs.
        """
        with show_progress_bar(), self._open_transaction() as (writer, state):
            transaction = Transaction(state.snapshot, state.version + 1, state.next_id)
            description = operation(transaction)
            if transaction.is_empty():
                return None
            report_progress("Saving")
            packed_changes = transaction.build_entity_changes().to_bytes()
            writer.append_entry(
                transaction.version,
                action,
                description,
                transaction.build_metadata(),
                packed_changes,
                transaction.tables,
            )
        self._session_versions.add(transaction.version)
        state = self.refresh_state({transaction.version: transaction.tables})
        return state.log[transaction.version - 1]

    def purge_source(self, source: str) -> LogEntry:
        """Erase the removed `source` from disk. Calling it again completes an interrupted purge."""
        with show_progress_bar(), self._open_transaction() as (writer, state):
            purge_source(state, writer, source)
            transaction = Transaction(state.snapshot, state.version + 1, state.next_id)
            description = f"Purged the source {source!r}."
            packed_changes = transaction.build_entity_changes().to_bytes()
            writer.append_entry(
                transaction.version,
                "purge",
                description,
                transaction.build_metadata(),
                packed_changes,
                {},
            )
        with self._open_transaction():  # This moves the replaced files to the quarantine.
            self.store.tables.delete_quarantine()
        self.store.erase_free_pages()
        return self.refresh_state().log[transaction.version - 1]

    def undo_or_redo(self, action: str, expected_version: int | None = None) -> LogEntry:
        """Log an "undo" of the latest active change, or a "redo" of the latest undone one."""
        with self._open_transaction() as (writer, state):
            entries = [applied.entry for applied in state.applied[-1:]]
            if not (entries := entries if action == "undo" else state.undone):
                raise WorkbenchError(f"There is nothing to {action}.")
            version, target = state.version + 1, entries[-1]
            if action == "undo":
                self._check_undo(state, target, expected_version)
            description = f"{action[:2].title()}did change {target.version}: {target.description}"
            writer.append_entry(version, action, description, {"target": target.version}, b"", {})
        return self.refresh_state().log[version - 1]

    def _check_undo(
        self, state: ProjectState, latest: LogEntry, expected_version: int | None
    ) -> None:
        """Reject undoing a purge, or another session's change that is not `expected_version`."""
        if latest.action == "purge":
            raise WorkbenchError(
                f"Change {latest.version} is a purge: neither it nor earlier changes can be undone."
            )
        if expected_version is None:
            session_versions = [
                applied.entry.version
                for applied in state.applied
                if applied.entry.version in self._session_versions
            ]
            expected_version = max(session_versions, default=latest.version)
        if expected_version != latest.version:
            raise WorkbenchError(
                f"Change {expected_version!r} is not the latest. The latest is change "
                f"{latest.version}, possibly from another session: {latest.description}",
                code="undo_conflict",
                remedy=Remedy("Undo that change", "version", latest.version),
            )
