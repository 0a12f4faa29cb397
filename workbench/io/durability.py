"""Flush files and directory entries to storage, so that a write survives a power failure."""

import errno
import os
import sys

if sys.platform == "darwin":
    import fcntl

# Some network and FUSE file systems implement no flush for a directory, or no F_FULLFSYNC.
_UNSUPPORTED_ERRORS = {errno.EINVAL, errno.ENOTSUP, errno.ENOTTY}


def sync_file(path: str | os.PathLike[str]) -> None:
    """Flush the contents of the closed file `path`. Call it before renaming the file."""
    # Windows flushes only a descriptor that is open for writing.
    _sync_path(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)


def sync_directory(path: str | os.PathLike[str]) -> None:
    """Flush the entries of the directory `path`. Call it after creating or renaming a file in it.

    Does nothing on Windows, which cannot open a directory, or without read permission on `path`.
    """
    if sys.platform != "win32" and os.access(path, os.R_OK):
        _sync_path(path, os.O_RDONLY)


def _sync_path(path: str | os.PathLike[str], flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # There, fsync leaves the data in the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in _UNSUPPORTED_ERRORS:
            raise
    finally:
        os.close(descriptor)
