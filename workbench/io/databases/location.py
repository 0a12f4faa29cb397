"""The location of a database, and of a table or query in it. It never displays a password."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

REPLACE_TABLES_REMEDY = Remedy("Choose another name, or replace it", "wb.Database's replace", True)
ENGINES_BY_SUFFIX = {
    ".db": "sqlite",
    ".sqlite": "sqlite",
    ".sqlite3": "sqlite",
    ".duckdb": "duckdb",
    ".ddb": "duckdb",
}
# `Path` collapses the two slashes of a URL, and `libpq` also accepts `host=... password=...`.
_URL = re.compile(
    r"\s*(?:(?:[a-z][a-z\d+.-]+:)+//|postgres[\w+]*:[/\\]|[a-z][\w+]+:[/\\][^/\\]*@"
    r"|(?:\w+ ?= ?\S+\s+)+password ?=|password ?=\S+\s)",
    re.IGNORECASE,
)
_FILE_URL = re.compile(r"(sqlite|duckdb):///(.+)", re.IGNORECASE | re.DOTALL)
_FILE_SELECTION = re.compile(
    rf"(.+?(?:{'|'.join(map(re.escape, ENGINES_BY_SUFFIX))}))#(.*)", re.IGNORECASE | re.DOTALL
)
_SERVER_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<address>(?:,?(?:\[[\da-f:.]+\]|[\w.%-]++)?(?::\d++)?)*+(?:/[^?#@]*)?)"
    r"(?:\?(?P<options>[^#]*))?(?:#(?P<selection>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_SECRET_OPTION = re.compile(r"password|secret|scram_\w+_key", re.IGNORECASE)
_QUERY = re.compile(
    r"\s*(?:(?:select|with|from|values)[\s(*]|\(\s*select\b|--.*\n|/\*)", re.IGNORECASE
)
_URL_SYNTAX = (
    "The database URL is not valid. Write postgresql://USER@HOST:PORT/DATABASE, sqlite:///FILE or "
    "duckdb:///FILE, as text and not as a Path. In a password, write / as %2F, ? as %3F and # as "
    "%23. Other URLs are not supported."
)


class Database:
    """A table or query in SQLite, DuckDB or PostgreSQL. It serves wherever a path is taken.

    Parameters
    ----------
    location : A database file, or a URL such as "postgresql://user@host/name". It may end in
        `#TABLE` or `#QUERY`.
    table : The table or view, as NAME or SCHEMA.NAME.
    query : One SELECT statement, which runs in a read-only transaction.
    parameters : The values of the query's placeholders: `?`, or `$1` in PostgreSQL.
    replace : Whether a write may replace existing tables.
    """

    path: Path | None  # None for a server.
    engine: str | None  # None if the file's content or suffix decides.
    address: str  # The path or URL, without a password.
    table: str | None
    query: str | None
    parameters: tuple[str | int | float, ...]
    replace: bool

    def __init__(
        self,
        location: Any,
        table: str | None = None,
        *,
        query: str | None = None,
        parameters: Sequence[str | int | float] = (),
        replace: bool = False,
    ) -> None:
        if isinstance(location, Database):
            vars(self).update(vars(location))
        elif isinstance(location, str | os.PathLike):
            self._parse_location(os.fspath(location))
        else:
            raise WorkbenchError(
                f"location must be a path or URL, not a {type(location).__name__}."
            )
        for name, value in ("table", table), ("query", query):
            if value is not None and not (
                isinstance(value, str) and value.strip() and "\0" not in value
            ):
                raise WorkbenchError(f"{name} must be text that is not blank, got {value!r}.")
        if table and query:
            raise WorkbenchError("Give a table or a query, not both.")
        if table or query:
            self.table, self.query, self.parameters = table, query, ()
        if not isinstance(parameters, list | tuple) or not all(
            type(value) in (str, int, float, bool) for value in parameters
        ):
            raise WorkbenchError("parameters must be a list of strings and numbers.")
        self.parameters = tuple(parameters) or self.parameters
        if self.parameters and not self.query:
            raise WorkbenchError("parameters need a query.")
        self.replace = replace or self.replace

    def _parse_location(self, text: str) -> None:
        self.path, self.engine, self.parameters, self.replace = None, None, (), False
        if file_url := _FILE_URL.fullmatch(text):
            self.engine, text = file_url[1].lower(), file_url[2]
        if is_url(text):
            selection = self._parse_server_url(text.strip())
        else:
            file_name, selection = text, None
            if (match := _FILE_SELECTION.fullmatch(text)) and not Path(text).is_file():
                file_name, selection = match.groups()
            self.path = Path(file_name).expanduser()
            self.address = self._connection_url = file_name
        is_query = selection and _QUERY.match(selection)
        self.table, self.query = (None, selection) if is_query else (selection or None, None)

    def _parse_server_url(self, text: str) -> str | None:
        """Set the URL with and without its secrets, and return the text after `#`."""
        match = _SERVER_URL.fullmatch(text)
        selection = match and match["selection"]
        options = [
            option.partition("=")
            for option in ((match and match["options"]) or "").split("&")
            if option
        ]
        # A later `@` suggests a password with an unescaped delimiter, which must not be displayed.
        if (
            not match
            or (selection and "@" in selection and not _QUERY.match(selection))
            or any("@" in key or not separator for key, separator, _ in options)
            or any("@" in value and key not in ("user", "password") for key, _, value in options)
        ):
            raise WorkbenchError(_URL_SYNTAX, code="invalid_database_url")
        if match["password"]:
            options.append(("password", "=", match["password"]))
        # Escaping them again prevents the driver's syntax errors, which quote the value.
        encoded = {unquote(key): quote(unquote(value), safe="/") for key, _, value in options}
        user = f"{quote(unquote(match['user']), safe='')}@" if match["user"] else ""

        def format_url(keys: list[str]) -> str:
            parameters = "&".join(f"{quote(key)}={encoded[key]}" for key in keys)
            return f"postgresql://{user}{match['address']}{'?' * bool(keys)}{parameters}"

        self.engine, self._connection_url = "postgresql", format_url(list(encoded))
        self.address = format_url([key for key in encoded if not _SECRET_OPTION.search(key)])
        return selection or None

    def __fspath__(self) -> str:
        selection = self.table or self.query
        return f"{self.address}#{selection}" if selection else self.address

    def __str__(self) -> str:
        return os.fspath(self)

    def __repr__(self) -> str:
        return f"Database({os.fspath(self)!r})"


def is_url(location: Any) -> bool:
    """Return whether `location` is a URL or connection string, which may contain a password."""
    return isinstance(location, str | os.PathLike) and bool(_URL.match(os.fspath(location)))


def get_connection_url(database: Database) -> str:
    """Return the URL with its password. Only the driver may receive it."""
    return database._connection_url


def has_secrets(database: Database) -> bool:
    """Return whether the URL of `database` includes a password or a key."""
    return database._connection_url != database.address


def get_absolute_address(database: Database) -> str:
    """Return the absolute path of the file, or the URL without a password."""
    return str(database.path.resolve()) if database.path else database.address


def detect_engine(path: Path) -> str | None:
    """Return the engine whose signature the regular file `path` starts with, if any."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return None
    with path.open("rb") as file:
        header = file.read(16)
    is_duckdb = header[8:12] == b"DUCK" and header.endswith(b"\0\0")
    return "sqlite" if header == b"SQLite format 3\0" else "duckdb" if is_duckdb else None


def find_database(location: Any, *, is_output: bool = False) -> Database | None:
    """Return `location` as a `Database`, or None if it names an ordinary file.

    An existing input file is recognised by its content, and an output file by its suffix.
    """
    if isinstance(location, Database):
        return location
    if not isinstance(location, str | os.PathLike):
        return None
    database = Database(location)
    if database.engine or database.path is None or database.address != os.fspath(location):
        return database
    if is_output:
        return database if database.path.suffix.lower() in ENGINES_BY_SUFFIX else None
    return database if detect_engine(database.path) else None
