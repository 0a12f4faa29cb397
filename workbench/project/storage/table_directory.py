"""The `tables/` directory of a project, and the files in it that the log does not reference.

An unreferenced file is either the leftover of an interrupted change, or committed data whose log
entry was lost to a restored backup or a sync conflict. A writer creates a marker for each file
before the file, and deletes the marker after the commit, so a leftover always has one.
"""

import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from workbench.io.durability import sync_directory, sync_file

TABLES, QUARANTINE, LOG_VERSION = "tables", "uncommitted", "log_version"
PENDING, OBSOLETE = ".pending", ".obsolete"  # Marker suffixes: being written, being purged.
FILE_NAME = re.compile(r"\d+-[a-z]+-[0-9a-f]{12}\.parquet")


class TableDirectory:
    """The table files of a project. Marking or quarantining them requires the write lock."""

    def __init__(self, project_directory: Path) -> None:
        self.path = project_directory / TABLES
        self.quarantine_path = project_directory / QUARANTINE

    def _list_names(self) -> list[str]:
        try:
            return [path.name for path in self.path.iterdir()]
        except FileNotFoundError:
            return []

    def list_tables(self) -> list[str]:
        """Return the names of all table files."""
        return list(filter(FILE_NAME.fullmatch, self._list_names()))

    def ensure_exists(self) -> None:
        """Create the directory durably, unless it exists."""
        if not self.path.is_dir():
            self.path.mkdir()
            sync_directory(self.path.parent)

    def add_markers(self, names: Iterable[str], suffix: str) -> None:
        """Record durably that the log need not reference the files `names`."""
        for name in names:
            (self.path / f"{name}{suffix}").touch(exist_ok=False)
        sync_directory(self.path)

    def has_marker(self, name: str) -> bool:
        return any((self.path / f"{name}{suffix}").exists() for suffix in (PENDING, OBSOLETE))

    def read_log_version(self) -> int:
        """Return a lower bound for the version of the log: 0 if none is recorded."""
        try:
            return int((self.path / LOG_VERSION).read_bytes())
        except FileNotFoundError, ValueError:
            return 0

    def record_commit(self, version: int, names: Iterable[str]) -> None:
        """Record that `version` is committed with the files `names`.

        The change has succeeded by now, so an `OSError` is ignored: the next change repeats this.
        """
        with suppress(OSError):
            for name in names:
                (self.path / f"{name}{PENDING}").unlink(missing_ok=True)
            temporary_path = self.path / f"{LOG_VERSION}-{version}{PENDING}"
            temporary_path.write_text(f"{version}\n", encoding="ascii")
            temporary_path.replace(self.path / LOG_VERSION)
            sync_file(self.path / LOG_VERSION)
            sync_directory(self.path)

    def find_committed(
        self, names: Iterable[str], log_version: int, referenced: Mapping[str, int]
    ) -> list[str]:
        """Return the unmarked files in `names` that may belong to a change that the log lacks.

        `referenced` maps each file in the log to its version. Release 0.1.0 wrote no markers. Its
        leftovers are an incomplete set of files, or precede changes that wrote no file.
        """
        last_table_version = max(referenced.values(), default=0)
        is_legacy = not self.read_log_version()
        orphans = [name for name in names if name not in referenced and (self.path / name).exists()]
        committed: list[str] = []
        for version, group in groupby(sorted(orphans, key=parse_version), parse_version):
            group_names = list(group)
            is_superseded = is_legacy and last_table_version < version <= log_version
            if version > log_version + 1 or (not is_superseded and self._is_complete(group_names)):
                committed += group_names
        return sorted(committed)

    def _is_complete(self, names: list[str]) -> bool:
        """Return whether `names` are all files of one change, which writes `keys` last."""
        table_names = {name.split("-")[1] for name in names if _is_parquet(self.path / name)}
        return "keys" in table_names or table_names == {"rejected"}

    def quarantine_leftovers(self, referenced: Mapping[str, int]) -> None:
        """Move the files that are not `referenced` to the quarantine, and delete all markers."""
        names = self._list_names()
        leftovers = [name for name in names if FILE_NAME.fullmatch(name) and name not in referenced]
        for name in leftovers:
            self.quarantine_path.mkdir(exist_ok=True)
            (self.path / name).replace(self.quarantine_path / name)
        if leftovers:
            sync_directory(self.quarantine_path)
            sync_directory(self.path)
        for name in names:
            if name.endswith((PENDING, OBSOLETE)):
                (self.path / name).unlink(missing_ok=True)

    def delete_quarantine(self) -> None:
        if self.quarantine_path.exists():
            shutil.rmtree(self.quarantine_path)
            sync_directory(self.path.parent)


def parse_version(name: str) -> int:
    """Return the version of the change that wrote the table file `name`."""
    return int(name.partition("-")[0])


def _is_parquet(path: Path) -> bool:
    with pa.OSFile(str(path)) as stream:
        try:
            pq.read_metadata(stream)
        except OSError, pa.ArrowException:
            return False
    return True
