"""What a workspace's screens remember besides the log: the open step and unapplied drafts.

Deleting this file loses no row, answer, fix or id.
"""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from workbench.io.write import write_atomically
from workbench.utils.errors import WorkbenchError

VERSION = 2  # Version 1 also held the settings that are now in the log.
STATE_FILE_NAME, LOCK_FILE_NAME = "session.json", ".saving"


class ViewState:
    """A JSON object that is merged key by key on each write, so that several tabs can share it.

    `origin` names the file or project that the workspace was opened with.
    """

    def __init__(self, directory: Path, origin: dict[str, Any]) -> None:
        self.path, self.origin = directory / STATE_FILE_NAME, origin
        self._lock = FileLock(directory / LOCK_FILE_NAME)
        self._staging_lock = threading.Lock()
        self._staged: dict[str, Any] = {}

    @property
    def last_save_time(self) -> float:
        """The POSIX timestamp of the last save."""
        return self.path.stat().st_mtime

    def get_value(self, key: str, default: Any = None) -> Any:
        staged = self._staged
        value = (staged if key in staged else self.read_document()).get(key)
        return default if value is None else value

    def stage_values(self, **values: Any) -> None:
        """Buffer frequently changing `values` in memory until the next `save`."""
        with self._staging_lock:
            self._staged = self._staged | values

    def save(self, **values: Any) -> None:
        """Write JSON-compatible `values` and the staged values, and keep all other keys."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            staged = self._staged
            self._write_document({"version": VERSION} | self.read_document() | staged | values)
            with self._staging_lock:
                self._staged = {
                    key: value
                    for key, value in self._staged.items()
                    if key not in staged or staged[key] is not value
                }

    def upgrade(self, migrate: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Replace a version 1 document by the result of `migrate`, which must be idempotent."""
        if self.read_document().get("version", VERSION) == VERSION:
            return
        # A lock of its own, since a migration is slow and other tabs keep reading.
        with FileLock(self.path.with_name(".migrating")):
            if (document := self.read_document())["version"] < VERSION:
                values = migrate(document)
                with self._lock:
                    self._write_document(values | {"version": VERSION})

    def read_document(self) -> dict[str, Any]:
        """Return the stored object, which is empty before the first save."""
        if not self.path.exists():
            return {}
        try:
            with self._lock:  # Windows cannot replace a file that a reader has open.
                document = json.loads(self.path.read_text(encoding="utf-8"))
            version = document["version"]
        except ValueError, KeyError, TypeError:
            raise WorkbenchError(
                f"{self.path} is damaged. Delete it to go on: the project keeps your work."
            ) from None
        if version not in (1, VERSION):
            raise WorkbenchError(
                f"{self.path} was saved by another version of the workbench. Upgrade."
            )
        return document

    def _write_document(self, document: dict[str, Any]) -> None:
        values = {key: value for key, value in document.items() if value is not None}
        with write_atomically(self.path) as temporary_path:
            text = json.dumps(values | {"origin": self.origin}, indent=1)
            temporary_path.write_text(text, encoding="utf-8")
