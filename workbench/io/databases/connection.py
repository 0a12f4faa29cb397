"""Connections, their errors, and the catalogue of tables."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import pyarrow as pa

from workbench.io.databases.location import (
    ENGINES_BY_SUFFIX,
    Database,
    detect_engine,
    get_connection_url,
)
from workbench.utils.errors import WorkbenchError

CONNECT_TIMEOUT_SECONDS = 15
_SYSTEM_SCHEMAS = ("pg_catalog", "information_schema")
_DRIVER_PREFIX = re.compile(r"^(?:[A-Z_]+: )?(?:\[\w+\] )?")
_PASSWORD_ADVICE = "A password is never stored. Set it in PGPASSWORD or in ~/.pgpass."


class TableName(NamedTuple):
    """A table or view. `schema` is empty in SQLite."""

    schema: str
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class Catalog(NamedTuple):
    """The schemas, tables and views of a database."""

    default_schema: str
    schemas: list[str]
    tables: list[TableName]
    is_case_sensitive: bool

    def format_name(self, table: TableName) -> str:
        """Return the name of `table`, with its schema unless that is the default."""
        return table.name if table.schema == self.default_schema else str(table)

    def find_table(self, name: str, *, ignore_case: bool = False) -> TableName | None:
        """Return the table that `name` denotes, preferring an exact spelling."""
        for fold in (str, str.lower) if ignore_case or not self.is_case_sensitive else (str,):
            for format_name in self.format_name, str:
                matches = [item for item in self.tables if fold(format_name(item)) == fold(name)]
                if len(matches) == 1:
                    return matches[0]
        return None


def resolve_engine(database: Database) -> str:
    """Return "sqlite", "duckdb" or "postgresql". A file's content outranks its name."""
    path = database.path
    if path is None:
        return "postgresql"
    if engine := detect_engine(path):
        return engine
    engine = database.engine or ENGINES_BY_SUFFIX.get(path.suffix.lower())
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise WorkbenchError("it is not a readable SQLite or DuckDB database.")
    if engine is None:
        raise WorkbenchError(f"end its name in one of {', '.join(ENGINES_BY_SUFFIX)}.")
    return engine


@contextmanager
def translate_errors(action: str, database: Database) -> Iterator[None]:
    """Raise the errors of the block as `WorkbenchError`s that name `action` and the database."""
    try:
        yield
    except WorkbenchError as error:
        cause = error.diagnostic
        message = f"Cannot {action} {database.address}: {cause.message}"
        raise WorkbenchError(message, code=cause.code, remedy=cause.remedy) from None
    except Exception as error:
        is_driver_error = type(error).__module__.startswith("adbc_driver_manager")
        expected_types = sqlite3.Error, OSError, OverflowError, UnicodeError, pa.ArrowException
        if not (is_driver_error or isinstance(error, expected_types)):
            raise
        reason = " ".join(_DRIVER_PREFIX.sub("", str(error)).split()).rstrip(".")
        advice = f" {_PASSWORD_ADVICE}" if "no password supplied" in reason else ""
        message = f"Cannot {action} {database.address}: {reason}.{advice}"
        raise WorkbenchError(message, code="database_error") from None


def _import_driver(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise WorkbenchError(
            'the database drivers are not installed. Run pip install ".[databases]" in the '
            "workbench's directory.",
            code="missing_extra",
        ) from None


@contextmanager
def open_connection(database: Database, engine: str, *, read_only: bool) -> Iterator[Any]:
    """Yield a DB-API connection in a transaction, which is rolled back unless it is committed."""
    path = database.path and database.path.resolve()
    if path and read_only and not path.is_file():
        raise WorkbenchError("there is no such file.", code="file_not_found")
    if path and read_only and engine == "sqlite":
        # The ADBC driver rejects or rounds a column whose cells have different storage classes.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO write.
            yield connection
        return
    driver = _import_driver(f"adbc_driver_{engine}.dbapi")
    if engine == "duckdb":
        # A query, which may come from a recipe, cannot access other files or install extensions.
        options = {"path": str(path), "enable_external_access": "false"}
        connection = _import_driver("adbc_driver_manager.dbapi").connect(
            driver=_import_driver("adbc_driver_duckdb").driver_path(),
            entrypoint="duckdb_adbc_init",
            db_kwargs=options | ({"access_mode": "read_only"} if read_only else {}),
        )
    elif path:
        connection = driver.connect(path.as_uri())
    else:
        url = get_connection_url(database)
        timeout = f"{'&' if '?' in url else '?'}connect_timeout={CONNECT_TIMEOUT_SECONDS}"
        connection = driver.connect(url if "connect_timeout=" in url else url + timeout)
    with connection:
        if read_only and engine == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION READ ONLY")
        yield connection


def read_catalog(connection: Any, engine: str) -> Catalog:
    """Return the tables and views that `connection` can see."""
    if engine == "sqlite":
        with closing(connection.cursor()) as cursor:
            cursor.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')")
            names = sorted(name for (name,) in cursor.fetchall() if not name.startswith("sqlite_"))
        return Catalog("", [], [TableName("", name) for name in names], is_case_sensitive=False)
    objects = connection.adbc_get_objects(depth="tables").read_all().to_pylist()
    catalog_name = connection.adbc_current_catalog
    schemas = {
        schema["db_schema_name"]: schema["db_schema_tables"] or []
        for catalog in objects
        if catalog["catalog_name"] == catalog_name
        for schema in catalog["catalog_db_schemas"] or []
        if schema["db_schema_name"] not in _SYSTEM_SCHEMAS
    }
    tables = [TableName(name, item["table_name"]) for name in schemas for item in schemas[name]]
    default_schema = connection.adbc_current_db_schema
    return Catalog(default_schema, list(schemas), sorted(tables), engine == "postgresql")


def list_tables(database: Database) -> list[str]:
    """Return the names of the tables and views of `database`."""
    with translate_errors("read", database):
        engine = resolve_engine(database)
        with open_connection(database, engine, read_only=True) as connection:
            catalog = read_catalog(connection, engine)
    return list(map(catalog.format_name, catalog.tables))
