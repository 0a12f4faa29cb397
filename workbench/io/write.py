"""Atomic writing of tables to CSV, XLSX or Parquet, which never overwrites an input."""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, Token
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from workbench.io.databases.location import find_database, is_url
from workbench.io.durability import sync_directory, sync_file
from workbench.io.lineage import get_input_paths
from workbench.io.manifest import (
    check_siblings,
    compute_checksum,
    get_manifest_path,
    read_manifest,
)
from workbench.io.read import PathLike
from workbench.io.tables import as_table
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError, issue_warnings
from workbench.utils.formatting import format_count

ProtectedPaths = PathLike | Iterable[PathLike | None] | None

OUTPUT_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_are_notes_displayed = ContextVar("are_notes_displayed", default=False)
_ERROR_ADVICE: dict[int | None, str] = {
    errno.ENOSPC: "Free disk space, or choose a path on another disk.",
    errno.EDQUOT: "Free space within the disk quota, or choose a path on another disk.",
    errno.EACCES: "Check its permissions, close it in other programs, or choose another path.",
}


class WriteReport(NamedTuple):
    """The result of a write. `neutralised` is the number of escaped CSV formula cells."""

    paths: Sequence[Path | str]  # A database table is a `str`.
    rows: int
    neutralised: int
    diagnostics: list[Diagnostic]

    @property
    def headline(self) -> str:
        """A sentence with the row count and the paths."""
        # Further tables of a database are named without its address.
        names = [path.partition("#")[2] if isinstance(path, str) else path for path in self.paths]
        destinations = ", ".join(map(str, [*self.paths[:1], *names[1:]]))
        return f"Wrote {format_count(self.rows, 'row')} to {destinations}."

    @property
    def notes(self) -> list[str]:
        """The messages of `diagnostics`."""
        return list(map(str, self.diagnostics))

    def __repr__(self) -> str:
        return "\n".join([self.headline, *self.notes])


def write_table(
    frame: pd.DataFrame, path: PathLike, *, exact: bool = False, protect: ProtectedPaths = ()
) -> WriteReport:
    """Write one table in the format that the path's suffix names."""
    if not find_database(path, is_output=True):
        check_output_path(path, protect)
    return write_tables({"table": frame}, path, exact=exact, protect=protect)


def write_tables(
    tables: Mapping[str, pd.DataFrame],
    path: PathLike,
    *,
    exact: bool = False,
    protect: ProtectedPaths = (),
) -> WriteReport:
    """Write all of `tables` or none. Never overwrite a table's source or a path in `protect`.

    A workbook has one sheet per table. Otherwise the first table is written to `out.csv` and the
    others to the siblings `out_NAME.csv`. A path without a suffix is a directory, with one
    `NAME.csv` per table. A file other than `path` is replaced only if it is the unmodified output
    of an earlier export. A database gets the tables in one transaction.
    """
    inputs = [*_list_protected_paths(protect), *get_input_paths(*tables.values())]
    frames = {name: _reset_named_index(as_table(frame)) for name, frame in tables.items()}
    row_count = sum(map(len, frames.values()))
    if database := find_database(path, is_output=True):
        from workbench.io.databases.writer import write_database

        locations = write_database(frames, database, _list_protected_keys(inputs))
        return WriteReport(locations, row_count, 0, [])
    path = Path(path).expanduser()
    if path.suffix.lower() == ".xlsx":
        from workbench.io.writers.xlsx import write_xlsx

        with write_atomically(path, protect=inputs) as temporary_path:
            diagnostics = write_xlsx(frames, temporary_path)
        return _emit_warnings(WriteReport([path], row_count, 0, diagnostics))

    targets, escaped_count = _list_target_paths(list(frames), path), 0
    for target in targets:
        check_destination(target, inputs)
    manifest_path = get_manifest_path(path)
    manifest = read_manifest(manifest_path)
    files = dict(zip(targets, frames.values(), strict=True))
    headers = {target: list(map(str, frame.columns)) for target, frame in files.items()}
    checksums = check_siblings(path, headers, manifest)
    with ExitStack() as stack:
        for target, frame in files.items():
            temporary_path = stack.enter_context(write_atomically(target))
            escaped_count += _write_frame(frame, temporary_path, exact)
            if target != path:
                # A deferred write error must occur before the first replace.
                sync_file(temporary_path)
                checksums.setdefault(target.name, []).append(compute_checksum(temporary_path))
        if checksums:  # Written first, with old and new checksums, so a crash allows a retry.
            with write_atomically(manifest_path) as temporary_path:
                temporary_path.write_text(json.dumps(manifest | checksums), encoding="utf-8")
    diagnostic = Diagnostic(
        "formulas_escaped",
        f"Put an apostrophe before {format_count(escaped_count, 'cell')} that a spreadsheet would "
        "run as a formula; the workbench removes it on reading.",
        "warning",
        remedy=Remedy("For other programs, write XLSX, or write them unescaped", "exact", True),
    )
    return _emit_warnings(
        WriteReport(targets, row_count, escaped_count, [diagnostic] if escaped_count else [])
    )


def suppress_note_warnings() -> Token[bool]:
    """Return a context manager for a caller that displays `WriteReport.diagnostics` itself."""
    return _are_notes_displayed.set(True)


def _emit_warnings(report: WriteReport) -> WriteReport:
    issue_warnings(() if _are_notes_displayed.get() else report.diagnostics)
    return report


def _write_frame(frame: pd.DataFrame, path: Path, exact: bool) -> int:
    if _get_output_suffix(path) != ".parquet":
        from workbench.io.writers.csv import write_csv

        return write_csv(frame, path, _get_output_suffix(path), exact)
    from workbench.io.readers.parquet import write_parquet

    write_parquet(frame, path)
    return 0


def check_export(path: PathLike, table_names: Iterable[str], protect: ProtectedPaths = ()) -> None:
    """Raise if `write_tables` would reject `path`. Call it before computing the tables."""
    if database := find_database(path, is_output=True):
        from workbench.io.databases.writer import check_database_output

        check_database_output(database, table_names, _list_protected_keys(protect))
        return
    path = Path(path).expanduser()
    targets = (
        [path] if path.suffix.lower() == ".xlsx" else _list_target_paths(list(table_names), path)
    )
    for target in targets:
        check_destination(target, protect)
    check_siblings(path, dict.fromkeys(targets), read_manifest(get_manifest_path(path)))


def check_output_path(path: PathLike, protect: ProtectedPaths = ()) -> None:
    """Raise if `path` has an unsupported suffix or is not a valid destination."""
    if find_database(path, is_output=True):
        check_export(path, ["table"], protect)
        return
    _get_output_suffix(Path(path))
    check_destination(Path(path).expanduser(), protect)


@contextmanager
def write_atomically(path: PathLike, *, protect: ProtectedPaths = ()) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path` if the block raises nothing."""
    check_destination(Path(path).expanduser(), protect)
    target = Path(path).expanduser().resolve()
    temporary_path = target.with_name(f".{os.urandom(4).hex()}-{Path(path).name[-100:]}")
    try:
        new_directories = [entry for entry in target.parents if not entry.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.touch()
        if target.exists():
            shutil.copymode(target, temporary_path)
        yield temporary_path
        sync_file(temporary_path)
        temporary_path.replace(target)
        for directory in (target.parent, *(entry.parent for entry in new_directories)):
            sync_directory(directory)
    except OSError as error:
        advice = _ERROR_ADVICE.get(error.errno, "Choose another path.")
        raise WorkbenchError(
            f"Cannot write {path}: {error.strerror or error}. {advice}", code="write_failed"
        ) from None
    finally:
        if temporary_path.exists():
            temporary_path.unlink()


def check_destination(path: Path, protect: ProtectedPaths) -> None:
    """Raise if `path` is not a regular file, or equals or is inside a path of `protect`."""
    if is_url(path):
        raise WorkbenchError("This output is a file, so it needs a path and not a URL.")
    if path.exists() and not path.is_file():
        raise WorkbenchError(f"Cannot write {path}: it is a directory or a device. Name a file.")
    for source in (Path(entry).expanduser() for entry in _list_protected_paths(protect) if entry):
        is_same = path.exists() and source.exists() and path.samefile(source)
        if is_same or source.resolve() in path.resolve().parents:
            raise WorkbenchError(
                f"Cannot write {path}: it is an input, and inputs are never overwritten. Choose "
                "another name.",
                code="output_is_input",
            )


def _list_protected_paths(protect: ProtectedPaths) -> list[PathLike | None]:
    return [protect] if protect is None or isinstance(protect, (str, os.PathLike)) else [*protect]


def _list_protected_keys(protect: ProtectedPaths) -> list[str]:
    """Return the locations in `protect`, and the origins of the database snapshots among them."""
    from workbench.io.readers.parquet import read_snapshot_origin

    keys = [os.fspath(entry) for entry in _list_protected_paths(protect) if entry]
    return [*keys, *filter(None, map(read_snapshot_origin, keys))]


def _get_output_suffix(path: Path) -> str:
    for suffix in OUTPUT_SUFFIXES:
        if path.name.lower().endswith(suffix):
            return suffix
    raise WorkbenchError(
        f"Cannot write {path}: end its name in one of {', '.join(OUTPUT_SUFFIXES)}.",
        code="unsupported_output_format",
    )


def _list_target_paths(names: list[str], path: Path) -> list[Path]:
    if not path.suffix:
        return [path / f"{name}.csv" for name in names]
    suffix = _get_output_suffix(path)
    stem = path.name[: -len(suffix)]
    return [path, *(path.with_name(f"{stem}_{name}{suffix}") for name in names[1:])]


def _reset_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with its named index levels as columns. Unnamed levels are not written."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(levels) if levels else frame
