"""Databases as a page may use them: without the server's credentials, and read into a snapshot."""

import hashlib
import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

from workbench.io.databases.location import (
    Database,
    get_absolute_address,
    get_connection_url,
    is_url,
)
from workbench.io.read import read
from workbench.io.readers.parquet import write_parquet
from workbench.io.write import write_atomically
from workbench.utils.errors import WorkbenchError
from workbench.workspace.inputs.directory import RootDirectory

_NETWORK_ADDRESS = re.compile(
    r"postgresql://[^@/]+@(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d+)?/[^?]+(?:\?.*)?"
)
_ALLOWED_OPTIONS = {"sslmode", "connect_timeout", "application_name", "channel_binding"}
_NO_PASSWORD = "-"  # Any password stops libpq from sending that of PGPASSWORD or ~/.pgpass.
_MAX_STEM_LENGTH = 60


def build_server_database(url: str, password: str) -> Database:
    """Return the PostgreSQL database that a page's user typed.

    That user may not be the server's, so sockets, key files and stored passwords are unavailable.
    """
    database = Database(url.strip()) if is_url(url) else None
    if database is None or not _NETWORK_ADDRESS.fullmatch(database.address):
        raise WorkbenchError("Write the address as postgresql://USER@HOST:PORT/DATABASE.")
    if (
        unknown := {key for key, _ in parse_qsl(urlsplit(database.address).query, True)}
        - _ALLOWED_OPTIONS
    ):
        raise WorkbenchError(f"The option {min(unknown)!r} cannot be used on this page.")
    if not password:
        options = dict(parse_qsl(urlsplit(get_connection_url(database)).query))
        password = options.get("password") or _NO_PASSWORD
    separator = "&" if "?" in database.address else "?"
    location = f"{database.address}{separator}password={quote(password, safe='')}"
    return Database(location, database.table, query=database.query)


def get_snapshot_path(root: RootDirectory, database: Database) -> Path:
    """Return the file for the rows of `database`. It is the same for every read of them."""
    key = repr(
        (get_absolute_address(database), database.table, database.query, database.parameters)
    )
    stem = re.sub(r"\W+", "_", database.table or "query")[:_MAX_STEM_LENGTH]
    return (
        root.uploads_directory / hashlib.sha256(key.encode()).hexdigest()[:12] / f"{stem}.parquet"
    )


def save_snapshot(root: RootDirectory, database: Database) -> Path:
    """Copy the table or query of `database` to a file, which reopens without a password."""
    table = read(database)
    selection = Database(database, table.attrs["reading"].table)
    path = get_snapshot_path(root, selection)
    origin = f"{get_absolute_address(selection)}#{selection.table or selection.query}"
    with write_atomically(path) as temporary_path:
        write_parquet(table, temporary_path, origin)
    return path
