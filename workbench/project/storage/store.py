"""A project on disk: an append-only log in SQLite, and the Parquet files that it references.

A change writes its files first, under new names, and then inserts one row. Until that row is
committed nothing references the files, so a crash leaves either the old or the new state.
"""

import json
import os
import re
import sqlite3
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from workbench.io.durability import sync_directory, sync_file
from workbench.project.storage.entry_format import validate_entry
from workbench.project.storage.table_directory import (
    FILE_NAME,
    LOG_VERSION,
    OBSOLETE,
    PENDING,
    QUARANTINE,
    TABLES,
    TableDirectory,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import check_cancelled, report_progress

PROJECT_FORMAT_VERSION = 2  # Version 2 only adds keys, so a version 1 log is read as it is.
APPLICATION_ID = int.from_bytes(b"wbpj")
DATABASE_FILENAME = "project.sqlite"

_SCHEMA = (
    "CREATE TABLE log (version INTEGER PRIMARY KEY, time TEXT NOT NULL, action TEXT NOT NULL, "
    "description TEXT NOT NULL, facts TEXT NOT NULL, numbers BLOB NOT NULL, crc INTEGER NOT NULL)"
)
_CELLS_PER_ROW_GROUP = 2_000_000
_BUSY_TIMEOUT_SECONDS = 60  # The wait for another process's commit, which writes one row.


class LogEntry(NamedTuple):
    """One row of the log. `metadata["files"]` maps each table name to a file name and checksum."""

    version: int
    time: str
    action: str
    description: str
    metadata: dict[str, Any]
    packed_changes: bytes


class ProjectStore:
    """The files of one project. It holds no connection open, so threads can share it."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.tables = directory, TableDirectory(directory)
        if directory.exists() and not directory.is_dir():
            raise WorkbenchError(f"{directory} is a file. A project needs a directory.")
        for name in (
            DATABASE_FILENAME,
            f"{DATABASE_FILENAME}-journal",
            TABLES,
            f"{TABLES}/{LOG_VERSION}",
            QUARANTINE,
        ):
            if (directory / name).is_symlink():
                raise self.make_corruption_error(f"{name} is a symbolic link")
        with self._translate_errors():
            if self._has_changes() and not (directory / DATABASE_FILENAME).exists():
                raise self.make_corruption_error(f"{DATABASE_FILENAME} is missing")
            for ancestor in reversed([directory, *directory.parents]):
                if not ancestor.exists():
                    ancestor.mkdir(exist_ok=True)
                    sync_directory(ancestor.parent)
        with self._open_connection("rwc") as database:
            self._create_if_empty(database)
            self._validate_database(database)

    @property
    def reserved_paths(self) -> list[Path]:
        """The paths that exports must not overwrite."""
        return [self.directory / DATABASE_FILENAME, self.tables.path, self.tables.quarantine_path]

    def make_corruption_error(self, reason: str) -> WorkbenchError:
        """Return the error for a project that is corrupt for `reason`."""
        return WorkbenchError(
            f"The project in {self.directory} is damaged: {reason}. It was left untouched. Restore "
            "the whole directory from a backup, or start a project in another directory."
        )

    def read_entries(self, previous_entry: LogEntry | None) -> list[LogEntry]:
        """Return the log entries that follow `previous_entry`, oldest first."""
        last_version = previous_entry.version if previous_entry else 0
        with self._open_connection() as database:
            stored_time = database.execute(
                "SELECT time FROM log WHERE version = ?", [last_version]
            ).fetchone()
            query = "SELECT * FROM log WHERE version > ? ORDER BY version"
            rows = database.execute(query, [last_version]).fetchall()
        if previous_entry and stored_time != (previous_entry.time,):
            raise WorkbenchError(f"The project in {self.directory} was replaced. Open it again.")
        return [
            self._parse_entry(row, expected_version)
            for expected_version, row in enumerate(rows, last_version + 1)
        ]

    def _parse_entry(self, row: tuple[Any, ...], expected_version: int) -> LogEntry:
        version, time, action, description, metadata, packed_changes, crc = row
        if version == expected_version and crc == _compute_checksum(row[:-1]):
            with suppress(TypeError, ValueError, RecursionError):
                return LogEntry(
                    version, time, action, description, json.loads(metadata), packed_changes
                )
        raise self.make_corruption_error(f"change {expected_version} is missing or altered")

    def read_verified_file(self, file: dict[str, Any]) -> pa.Buffer:
        """Return the bytes of `file`, a name and checksum from the log, after verifying them."""
        if not FILE_NAME.fullmatch(file["name"]):
            raise self.make_corruption_error(
                f"the log references an invalid file name, {file['name']!r}"
            )
        path = self.directory / TABLES / file["name"]
        with self._translate_errors():
            try:
                is_file = stat.S_ISREG(path.stat().st_mode)
            except FileNotFoundError:  # `Path.is_file` would also hide a `PermissionError`.
                is_file = False
            if not is_file:
                raise self.make_corruption_error(f"{TABLES}/{path.name} is missing")
            with pa.OSFile(str(path)) as stream:
                content = stream.read_buffer()
        if zlib.crc32(content) != file["crc"]:
            raise self.make_corruption_error(f"{TABLES}/{path.name} was altered")
        return content

    def read_table(self, file: dict[str, Any]) -> pa.Table:
        """Return the table in `file`, a name and checksum from the log."""
        try:
            return (
                pq.ParquetFile(pa.BufferReader(self.read_verified_file(file)))
                .read()
                .combine_chunks()
            )
        except OSError, pa.ArrowException:
            raise self.make_corruption_error(
                f"{TABLES}/{file['name']} is not a Parquet file"
            ) from None

    @contextmanager
    def open_writer(self) -> Iterator[LogWriter]:
        """Hold the project's write lock, and commit the writer's entries on exit."""
        with self._open_connection() as database:
            self._acquire_write_lock(database)
            writer = LogWriter(self, database)
            try:
                yield writer
                database.execute("COMMIT")
            except BaseException:
                with suppress(OSError, sqlite3.Error):  # The next change recovers marked files.
                    writer.roll_back()
                raise
        if writer.version:
            self.tables.record_commit(writer.version, writer.file_names)

    def check_log_is_current(self, read_log: Callable[[], tuple[int, Mapping[str, int]]]) -> None:
        """Raise `WorkbenchError` if `tables/` shows a committed change that the log lacks.

        `read_log` returns the log's version and its files. It is called after the directory is
        listed, so a concurrent commit cannot be taken for a lost one.
        """
        with self._translate_errors():
            recorded_version, names = self.tables.read_log_version(), self.tables.list_tables()
            referenced = read_log()[1]
            names = [n for n in names if n not in referenced and not self.tables.has_marker(n)]
            version, referenced = read_log()
            names = self.tables.find_committed(names, version, referenced)
        if recorded_version > version:
            names.append(LOG_VERSION)
        if names:
            raise WorkbenchError(
                f"The project in {self.directory} is damaged: {DATABASE_FILENAME} ends at change "
                f"{version} and lacks changes that {TABLES}/ records, as after a partial restore "
                "or a sync conflict. It was left untouched. Restore the newest "
                f"{DATABASE_FILENAME}, or the whole directory from one backup. To abandon those "
                "changes, whose entity ids will then be "
                f"issued again, move these files out of {TABLES}/: {', '.join(names)}."
            )

    def erase_free_pages(self) -> None:
        """Rebuild the database file, so that it holds no text of rewritten entries."""
        with self._open_connection() as database:
            database.execute("VACUUM")

    def _has_changes(self) -> bool:
        return bool(self.tables.list_tables() or self.tables.read_log_version())

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if isinstance(error, sqlite3.Error) and re.search("CORRUPT|NOTADB|_ERROR", name):
                raise self.make_corruption_error(
                    f"{DATABASE_FILENAME} cannot be read ({error})"
                ) from None
            raise WorkbenchError(
                f"Cannot use the project in {self.directory}: {error}. Nothing was changed. Check "
                "the disk's free space and the directory's permissions, and try again."
            ) from None

    @contextmanager
    def _open_connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        uri = build_database_uri(self.directory / DATABASE_FILENAME, mode)
        with (
            self._translate_errors(),
            closing(
                sqlite3.connect(uri, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, uri=True)
            ) as database,
        ):
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
            database.execute("PRAGMA synchronous = EXTRA")  # Also syncs the journal's deletion.
            yield database

    def _acquire_write_lock(self, database: sqlite3.Connection) -> None:
        """Begin a write transaction, polling with a short timeout to allow cancellation."""
        database.execute("PRAGMA busy_timeout = 200")
        while not database.in_transaction:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                report_progress("Waiting for another change to this project")
        database.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_SECONDS * 1000}")

    def _create_if_empty(self, database: sqlite3.Connection) -> None:
        if _read_pragma(database, "page_count"):
            return
        if self._has_changes():
            raise self.make_corruption_error(f"{DATABASE_FILENAME} is empty")
        self._acquire_write_lock(database)
        if not _read_pragma(database, "user_version"):
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {PROJECT_FORMAT_VERSION}")
        database.execute("COMMIT")

    def _validate_database(self, database: sqlite3.Connection) -> None:
        if _read_pragma(database, "application_id") != APPLICATION_ID:
            raise self.make_corruption_error(f"{DATABASE_FILENAME} is not a workbench project")
        if (format_version := _read_pragma(database, "user_version")) > PROJECT_FORMAT_VERSION:
            raise WorkbenchError(
                f"The project in {self.directory} has format version {format_version}, newer than "
                f"this release reads ({PROJECT_FORMAT_VERSION}). It was left untouched. "
                "Upgrade match-workbench."
            )
        # Anything else in the schema, such as a trigger, would be untrusted code.
        schema = database.execute("SELECT sql FROM sqlite_master").fetchall()
        if format_version < 1 or schema != [(_SCHEMA,)]:
            raise self.make_corruption_error(
                f"{DATABASE_FILENAME} does not have the expected layout"
            )
        if _read_pragma(database, "quick_check") != "ok":
            raise self.make_corruption_error(f"{DATABASE_FILENAME} fails its integrity check")


def build_database_uri(path: os.PathLike[str], mode: str) -> str:
    """Return the SQLite URI of `path`, without an authority.

    SQLite rejects the host that `Path.as_uri` produces for a UNC path.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


class LogWriter:
    """One transaction on the log, with the table files that it has written."""

    def __init__(self, store: ProjectStore, database: sqlite3.Connection) -> None:
        self.store, self.database = store, database
        self.version = 0  # The version of the appended entry.
        self.file_names: list[str] = []

    def append_entry(
        self,
        version: int,
        action: str,
        description: str,
        metadata: dict[str, Any],
        packed_changes: bytes,
        tables: dict[str, pa.Table],
    ) -> None:
        """Save `tables`, then insert the log entry that references them."""
        self.store.tables.ensure_exists()
        metadata = metadata | {"files": self._save_tables(version, tables)}
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._insert_entry(LogEntry(version, time, action, description, metadata, packed_changes))
        self.database.execute(f"PRAGMA user_version = {PROJECT_FORMAT_VERSION}")
        self.version = version

    def rewrite_entry(
        self,
        previous_entry: LogEntry,
        new_entry: LogEntry,
        tables: dict[str, pa.Table],
        version: int,
    ) -> None:
        """Replace `previous_entry` by `new_entry` and its files by `tables`, at `version`."""
        files = new_entry.metadata["files"] | self._save_tables(version, tables)
        obsolete = [
            file for file in previous_entry.metadata["files"].values() if file not in files.values()
        ]
        self.store.tables.add_markers([file["name"] for file in obsolete], OBSOLETE)
        self.database.execute("DELETE FROM log WHERE version = ?", [previous_entry.version])
        self._insert_entry(new_entry._replace(metadata=new_entry.metadata | {"files": files}))

    def roll_back(self) -> None:
        """Roll back, and delete the new files unless a `COMMIT` that raised has taken effect."""
        self.database.rollback()
        query = "SELECT 1 FROM log WHERE instr(facts, ?)"
        if not self.file_names or self.database.execute(query, self.file_names[:1]).fetchone():
            return
        for suffix in "", PENDING:
            for name in self.file_names:
                (self.store.tables.path / f"{name}{suffix}").unlink(missing_ok=True)

    def _save_tables(self, version: int, tables: dict[str, pa.Table]) -> dict[str, Any]:
        if not tables:
            return {}
        directory = self.store.tables
        names = {
            table_name: f"{version}-{table_name}-{os.urandom(6).hex()}.parquet"
            for table_name in tables
        }
        self.file_names += names.values()
        directory.add_markers(names.values(), PENDING)
        files = {
            table_name: _write_parquet(tables[table_name], directory.path / name)
            for table_name, name in names.items()
        }
        sync_directory(directory.path)
        return files

    def _insert_entry(self, entry: LogEntry) -> None:
        text = json.dumps(entry.metadata, allow_nan=False)
        try:  # An invalid entry would make the project unreadable.
            validate_entry(entry.action, json.loads(text))
        except WorkbenchError as error:
            raise WorkbenchError(
                f"This change cannot be stored, so it was not made: {error}"
            ) from None
        row = [*entry[:4], text, entry.packed_changes]
        self.database.execute(
            "INSERT INTO log VALUES (?,?,?,?,?,?,?)", [*row, _compute_checksum(row)]
        )


def _write_parquet(table: pa.Table, path: Path) -> dict[str, Any]:
    stream = pa.BufferOutputStream()
    has_text = any(pa.types.is_large_string(data_type) for data_type in table.schema.types)
    compression = "snappy" if has_text else "none"  # Hashes and scores do not compress.
    with pq.ParquetWriter(
        stream, table.schema, compression=compression, use_dictionary=False, write_statistics=False
    ) as writer:
        row_group_size = _CELLS_PER_ROW_GROUP // max(table.num_columns, 1) + 1
        for start in range(0, max(len(table), 1), row_group_size):
            report_progress("Saving", start, len(table))
            writer.write_table(table.slice(start, row_group_size))
    content = stream.getvalue()
    with path.open("xb") as file:
        file.write(content)
    check_cancelled()
    sync_file(path)
    return {"name": path.name, "crc": zlib.crc32(content)}


def _compute_checksum(row: Sequence[Any]) -> int:
    *texts, packed_changes = row
    blob = packed_changes if isinstance(packed_changes, bytes) else b""
    return zlib.crc32(blob, zlib.crc32("\0".join(map(str, texts)).encode()))


def _read_pragma(database: sqlite3.Connection, name: str) -> Any:
    return database.execute(f"PRAGMA {name}").fetchone()[0]
