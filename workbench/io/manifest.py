"""Checksums of the sibling files of an export, so that it overwrites only its earlier output."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from workbench.io.read import read_with_report
from workbench.utils.errors import WorkbenchError

MANIFEST_SUFFIX = ".workbench-manifest"


def get_manifest_path(path: Path) -> Path:
    """Return the hidden manifest of the export to `path`, which is a file or a directory."""
    name = f".{path.name[-100:]}{MANIFEST_SUFFIX}"
    return path.with_name(name) if path.suffix else path / MANIFEST_SUFFIX


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 digest of the file `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(path: Path) -> dict[str, list[str]]:
    """Return the accepted checksums by file name. A missing or corrupt manifest lists none."""
    try:
        return {name: list(checksums) for name, checksums in json.loads(path.read_bytes()).items()}
    except OSError, ValueError, TypeError, AttributeError:
        return {}


def check_siblings(
    path: Path, headers: Mapping[Path, list[str] | None], manifest: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Raise if a file other than `path` is not the unmodified output of an earlier export.

    `headers` has the column names of every file of the export, or None if unknown. Without a
    manifest, the files are accepted if all exist with these headers. Returns the checksums of the
    existing siblings.
    """
    try:
        siblings = [target for target in headers if target != path and target.exists()]
        checksums = {sibling.name: [compute_checksum(sibling)] for sibling in siblings}
    except OSError as error:
        raise WorkbenchError(f"Cannot write {error.filename}: {error.strerror}.") from None
    for sibling in siblings:
        if checksums[sibling.name][0] in manifest.get(sibling.name, ()):
            continue
        if not manifest and all(_has_header(target, names) for target, names in headers.items()):
            break
        reason = "was modified after" if sibling.name in manifest else "is not the output of"
        raise WorkbenchError(
            f"Cannot write {path}: the export would also replace {sibling}, which {reason} an "
            "earlier export. Move or delete that file, or choose another path."
        )
    return checksums


def _has_header(path: Path, names: list[str] | None) -> bool:
    if names is None:
        return path.is_file()
    try:
        return list(read_with_report(path, header=1)[0].columns) == names
    except WorkbenchError:
        return False
