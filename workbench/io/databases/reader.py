"""Reading of a table or query, without loss and without side effects."""

import re
import sqlite3
from contextlib import closing
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io import limits
from workbench.io.databases.connection import (
    Catalog,
    TableName,
    open_connection,
    read_catalog,
    resolve_engine,
    translate_errors,
)
from workbench.io.databases.location import Database, get_absolute_address
from workbench.io.frames import to_frame
from workbench.io.lineage import add_input_paths
from workbench.io.read_report import ReadReport
from workbench.standardize.text_conversion import TEXT_TYPE, to_text, to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion, format_truncated_list
from workbench.utils.progress import check_cancelled

_ROWS_PER_BATCH = 50_000
_MAX_LISTED_TABLES = 20
_POSTGRESQL_DATE_TYPES = ("date", "timestamp", "timestamptz")
_TRAILING_SEMICOLON = re.compile(r""";[\s;]*(?:--[^\n'"]*+\s*)*\Z""")


def read_database(database: Database) -> tuple[pd.DataFrame, ReadReport]:
    """Return the table or query of `database`, or its only table if it names neither."""
    with translate_errors("read", database):
        engine = resolve_engine(database)
        with open_connection(database, engine, read_only=True) as connection:
            catalog = read_catalog(connection, engine)
            if query := database.query:
                report = ReadReport(engine, query=query, parameters=database.parameters)
            else:
                name = _select_table(database, catalog)
                report = ReadReport(engine, table=catalog.format_name(name))
                # The identifiers come from the catalogue. SQL has no placeholder for them.
                identifiers = map(_quote_identifier, filter(None, name))
                query = f"SELECT * FROM {'.'.join(identifiers)}"
            fetch_table = _fetch_sqlite_table if engine == "sqlite" else _fetch_arrow_table
            with closing(connection.cursor()) as cursor:
                table = fetch_table(cursor, query, database.parameters)
        limits.COLUMNS.check(table.num_columns)
        frame = to_frame(table)
    frame.attrs.update(source=get_absolute_address(database), reading=report)
    add_input_paths(frame.attrs, [f"{frame.attrs['source']}#{report.table or report.query}"])
    return frame, report


def _quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _select_table(database: Database, catalog: Catalog) -> TableName:
    names = list(map(catalog.format_name, catalog.tables))
    if not names:
        raise WorkbenchError("it has no tables.")
    if database.table is None:
        if len(names) == 1:
            return catalog.tables[0]
        raise WorkbenchError(
            f"it has the tables {format_truncated_list(names, _MAX_LISTED_TABLES)}. Name one, as "
            f"in {database.address}#{names[0]}.",
            code="table_not_named",
        )
    if table := catalog.find_table(database.table, ignore_case=True):
        return table
    raise WorkbenchError(
        f"there is no table {database.table!r}. {format_suggestion(database.table, names)}",
        code="table_not_found",
    )


def _fetch_arrow_table(cursor: Any, query: str, parameters: tuple[Any, ...]) -> pa.Table:
    """Run `query`. The database casts to text the types that pandas cannot represent."""
    subquery = f"(\n{_TRAILING_SEMICOLON.sub('', query)}\n) AS q"
    cursor.execute(f"SELECT * FROM {subquery} LIMIT 0", parameters or None)
    schema = cursor.fetch_arrow_table().schema
    aliases = [f"c{index}" for index in range(len(schema))]
    columns, infinity_columns = [], {}
    for index, (alias, field) in enumerate(zip(aliases, schema, strict=True)):
        text = f"CAST({alias} AS TEXT)"
        if _get_postgresql_type(field) in _POSTGRESQL_DATE_TYPES:
            # The driver overflows on an infinite date.
            columns.append(f"CASE WHEN isfinite({alias}) THEN {alias} END")
            infinity_columns[index] = f"CASE WHEN NOT isfinite({alias}) THEN {text} END"
        else:
            columns.append(text if _needs_text_cast(field) else alias)
    selection = ", ".join([*columns, *infinity_columns.values()])
    cursor.execute(f"SELECT {selection} FROM {subquery}({', '.join(aliases)})", parameters or None)
    reader, batches = cursor.fetch_record_batch(), []
    for batch in reader:
        check_cancelled()
        batches.append(batch)
    arrays = pa.Table.from_batches(batches, reader.schema).columns
    for index, infinities in zip(infinity_columns, arrays[len(schema) :], strict=True):
        if infinities.null_count < len(infinities):
            arrays[index] = pc.coalesce(to_text_array(infinities), to_text_array(arrays[index]))
    return pa.table(arrays[: len(schema)], schema.names)


def _get_postgresql_type(field: pa.Field) -> str:
    return (field.metadata or {}).get(b"POSTGRESQL:type", b"").decode()


def _needs_text_cast(field: pa.Field) -> bool:
    """Return True for types such as numeric, uuid, json, inet, money and interval."""
    return (
        isinstance(field.type, pa.BaseExtensionType)
        or pa.types.is_interval(field.type)
        or pa.types.is_union(field.type)
        or _get_postgresql_type(field) == "money"  # The driver omits the decimal point.
        or (bool(_get_postgresql_type(field)) and pa.types.is_nested(field.type))
    )


def _fetch_sqlite_table(
    cursor: sqlite3.Cursor, query: str, parameters: tuple[Any, ...]
) -> pa.Table:
    cursor.execute(query, parameters)
    if cursor.description is None:
        raise WorkbenchError("the query is not a SELECT statement.")
    names = [column[0] for column in cursor.description]
    chunks_by_column: list[list[pa.Array]] = [[] for _ in names]
    while rows := cursor.fetchmany(_ROWS_PER_BATCH):
        check_cancelled()
        for chunks, cells in zip(chunks_by_column, zip(*rows, strict=True), strict=True):
            chunks.append(_convert_cells(cells))
    return pa.table(list(map(_unify_chunks, chunks_by_column)), names)


def _convert_cells(cells: Any) -> pa.Array:
    """Return `cells` in their common type, or as text if there is none that is lossless."""
    types = set(map(type, cells)) - {type(None)}
    if types == {str}:
        return pa.array(cells, TEXT_TYPE)
    is_numeric = types == {int, float} and all(
        cell is None or float(cell) == cell for cell in cells
    )
    if is_numeric:
        return pa.array([cell if cell is None else float(cell) for cell in cells])
    return pa.array(cells) if len(types) < 2 else pa.array(map(to_text, cells), TEXT_TYPE)


def _unify_chunks(chunks: list[pa.Array]) -> pa.ChunkedArray | pa.Array:
    types = {chunk.type for chunk in chunks} - {pa.null()} or {TEXT_TYPE}
    if len(types) > 1:
        return _convert_cells([cell for chunk in chunks for cell in chunk.to_pylist()])
    [data_type] = types
    return pa.chunked_array([chunk.cast(data_type) for chunk in chunks], data_type)
