"""Writing of tables in one transaction. The driver quotes the names and binds the values."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.databases.connection import (
    Catalog,
    TableName,
    open_connection,
    read_catalog,
    resolve_engine,
    translate_errors,
)
from workbench.io.databases.location import (
    REPLACE_TABLES_REMEDY,
    Database,
    get_absolute_address,
    is_url,
)
from workbench.io.readers.parquet import to_storable_array
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import check_cancelled, report_progress

SINGLE_TABLE = "table"  # The key under which a lone table is written.
_MAX_POSTGRESQL_NAME_BYTES = 63  # The server silently truncates a longer name.
_MAX_INTEGER = 2**63 - 1
_PROJECT_LOG_NAME = "project.sqlite"


def check_database_output(
    database: Database, table_names: Iterable[str], protected: Collection[str]
) -> None:
    """Raise if `write_database` would reject the tables. Call it before computing them."""
    with translate_errors("write to", database):
        engine = resolve_engine(database)
        if database.path is None or (database.path.exists() and database.path.stat().st_size):
            with open_connection(database, engine, read_only=True) as connection:
                _plan_targets(database, read_catalog(connection, engine), table_names, protected)


def write_database(
    frames: Mapping[str, pd.DataFrame], database: Database, protected: Collection[str]
) -> list[str]:
    """Write all of `frames` or none, and return their locations.

    The first has the name `database.table`, and the others that name followed by `_KEY`. Without
    such a name, each has its key.
    """
    new_path = database.path if database.path and not database.path.exists() else None
    with translate_errors("write to", database):
        engine = resolve_engine(database)
        tables = [_to_arrow_table(frame, engine) for frame in frames.values()]
        if database.path and not new_path:
            _check_not_open(database.path.resolve(), engine)
        if new_path:
            new_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open_connection(database, engine, read_only=False) as connection:
                catalog = read_catalog(connection, engine)
                new_path = None if catalog.tables else new_path  # Another process created it.
                targets = _plan_targets(database, catalog, frames, protected)
                for index, (target, table) in enumerate(zip(targets, tables, strict=True)):
                    report_progress("Writing", index, len(tables))
                    with connection.cursor() as cursor:
                        mode = "replace" if target in catalog.tables else "create"
                        schema = target.schema or None
                        cursor.adbc_ingest(target.name, table, mode, db_schema_name=schema)
                check_cancelled()
                connection.commit()
                new_path = None
        finally:
            if new_path:
                new_path.unlink(missing_ok=True)
    return [f"{database.address}#{catalog.format_name(target)}" for target in targets]


def _check_not_open(path: Path, engine: str) -> None:
    """Raise if another connection of this process has pending state in the file `path`.

    File locks exclude only other processes, so that connection could overwrite the new tables.
    """
    import psutil

    suffixes = ("",) if engine == "duckdb" else ("-wal", "-journal")
    if {f"{path}{suffix}" for suffix in suffixes} & {
        file.path for file in psutil.Process().open_files()
    }:
        raise WorkbenchError("another connection in this program has it open. Close that first.")


def _plan_targets(
    database: Database, catalog: Catalog, keys: Iterable[str], protected: Collection[str]
) -> list[TableName]:
    if database.query:
        raise WorkbenchError("a query is no destination. Name a table.")
    if database.path and database.path.name == _PROJECT_LOG_NAME and catalog.find_table("log"):
        raise WorkbenchError("it is the log of a project. Choose another file.")
    names = list(keys)
    first_name = database.table
    if first_name is None and names == [SINGLE_TABLE]:
        if database.path is None:
            raise WorkbenchError(f"name the new table, as in {database.address}#results.")
        first_name = re.sub(r"\W+", "_", database.path.stem)
    if first_name:
        names = [first_name, *(f"{first_name}_{name}" for name in names[1:])]
    targets = [catalog.find_table(name) or _parse_new_name(name, catalog) for name in names]
    for name, target in zip(names, targets, strict=True):
        if catalog.is_case_sensitive:
            _check_postgresql_name(target.name)
        if target in catalog.tables and _is_input(target, database, catalog, protected):
            raise WorkbenchError(
                f"the table {name!r} is an input, and inputs are never overwritten. Choose another "
                "name.",
                code="output_is_input",
            )
        if target in catalog.tables and not database.replace:
            raise WorkbenchError(
                f"the table {name!r} exists.",
                code="table_exists",
                remedy=REPLACE_TABLES_REMEDY,
            )
    return targets


def _is_input(
    table: TableName, database: Database, catalog: Catalog, protected: Collection[str]
) -> bool:
    """Return whether the table or query of one of the `protected` locations names `table`."""
    pattern = re.compile(rf"(?<!\w){re.escape(table.name)}(?!\w)", re.IGNORECASE)
    sources = [Database(location) for location in protected if "#" in location]
    return any(
        pattern.search(source.query)
        if source.query
        else catalog.find_table(source.table or "", ignore_case=True) == table
        for source in sources
        if _identify_database(source) == _identify_database(database)
    )


def _identify_database(database: Database) -> str:
    """Return the address without what does not identify a database: user, options, default port."""
    address = get_absolute_address(database)
    return re.sub(r"(?<=//)[^/]*@|:5432(?=/)|\?.*", "", address) if is_url(address) else address


def _parse_new_name(name: str, catalog: Catalog) -> TableName:
    schema, separator, table = name.partition(".")
    if not (separator and catalog.schemas):
        return TableName(catalog.default_schema, name)
    if schema not in catalog.schemas:
        raise WorkbenchError(
            f"there is no schema {schema!r}. {format_suggestion(schema, catalog.schemas)}"
        )
    return TableName(schema, table)


def _check_postgresql_name(name: str) -> None:
    if len(name.encode()) > _MAX_POSTGRESQL_NAME_BYTES:
        raise WorkbenchError(
            f"the name {name!r} exceeds PostgreSQL's limit of {_MAX_POSTGRESQL_NAME_BYTES} bytes. "
            "Shorten it."
        )


def _to_arrow_table(frame: pd.DataFrame, engine: str) -> pa.Table:
    names = list(map(str, frame.columns))
    if not names:
        raise WorkbenchError("the table has no columns.")
    names_by_key: dict[bytes, str] = {}
    for name in names:
        if not name or "\0" in name:
            raise WorkbenchError(f"the column name {name!r} is not valid in SQL. Rename it.")
        if engine == "postgresql":
            _check_postgresql_name(name)
        elif (other := names_by_key.setdefault(name.encode().lower(), name)) != name:
            raise WorkbenchError(
                f"this database ignores case, so the columns {other!r} and {name!r} conflict. "
                "Rename one."
            )
    return pa.table([_convert_column(column, engine) for _, column in frame.items()], names)


def _convert_column(column: pd.Series, engine: str) -> pa.Array | pa.ChunkedArray:
    """Return `column` in a type that `engine` stores without loss, which is text at worst."""
    values = to_storable_array(column)
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    data_type = values.type
    if pa.types.is_integer(data_type) and (pc.max(values).as_py() or 0) <= _MAX_INTEGER:
        return values.cast(pa.int64())
    if data_type in (pa.bool_(), pa.float64(), pa.binary(), pa.large_binary()):
        return values
    if engine != "sqlite":
        if data_type in (pa.float32(), pa.date32(), pa.time64("us")):
            return values
        if pa.types.is_decimal128(data_type) and 0 <= data_type.scale <= data_type.precision:
            return values
        if pa.types.is_timestamp(data_type):
            microseconds = values.cast(pa.timestamp("us", data_type.tz and "UTC"), safe=False)
            if microseconds.cast(data_type, safe=False).equals(values):
                return microseconds
    return to_text_array(values)
