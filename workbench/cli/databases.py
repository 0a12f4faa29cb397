"""Arguments that name either a file or a table in a database."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any

from workbench.cli.diagnostics import print_diagnostics
from workbench.io.databases.location import Database, find_database, get_absolute_address
from workbench.utils.errors import WorkbenchError

are_tables_replaceable = ContextVar("are_tables_replaceable", default=False)


class _DatabaseArgument(Database):
    """A `Database` with the members of `Path` that the commands use."""

    suffix = ""

    @property
    def name(self) -> str:
        return self.table or self.address

    def resolve(self) -> tuple[str, str | None]:
        """Return a value that is equal for two arguments that name the same table."""
        return get_absolute_address(self), self.table


def parse_location(text: str) -> Any:
    """Return `text` as a `Database` if it names one, else as a `Path`, which would alter a URL."""
    try:
        database = find_database(text, is_output=True)
    except WorkbenchError as error:
        # Typer reports a `ValueError` by quoting `text`, which may contain a password.
        print_diagnostics([error.diagnostic], "workbench: ")
        raise SystemExit(2) from None
    if database and (
        database.table or database.query or not database.path or are_tables_replaceable.get()
    ):
        return _DatabaseArgument(database, replace=are_tables_replaceable.get())
    return database.path if database else Path(text)
