"""Reading and writing of Parquet files and partitioned Parquet directories."""

import re
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from workbench.io import limits
from workbench.io.headers import deduplicate_names
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError

_SUFFIXES = (".parquet", ".parq", ".pq")
_ORIGIN_KEY = b"workbench.origin"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(source: bytes | Path) -> pa.Table:
    """Read Parquet bytes or a directory. Limits are checked before decompression."""
    if isinstance(source, bytes):
        _check_limits([pq.read_metadata(pa.BufferReader(source))])
        return _read_file(pa.py_buffer(source))
    parts = list_parquet_parts(source)
    _check_limits([_read_part_metadata(source, part) for part in parts])
    # Arrow's own reader would keep only the first file's columns, and read `zip=02134` as 2134.
    tables = [read_parquet_part(source, part) for part in parts]
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise WorkbenchError(f"its files differ in their types ({error}). Read each.") from None


def list_parquet_parts(directory: Path) -> list[Path]:
    """Return the relative paths of the Parquet files in `directory`, in natural sort order."""
    relative_paths = [path.relative_to(directory) for path in _find_files(directory, frozenset())]
    parts = sorted(
        relative_paths, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), str(part))
    )
    if not parts:
        raise WorkbenchError("it is a directory without Parquet files. Name a file in it.")
    return parts


def _find_files(directory: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    """Yield the Parquet files under `directory`. Unlike `rglob`, fail on an unreadable entry."""
    if (resolved := directory.resolve()) in ancestors:
        return
    try:
        for path in directory.iterdir():
            if path.name[0] == "." or (path.name[0] == "_" and "=" not in path.name):
                continue
            has_suffix = path.suffix.lower() in _SUFFIXES
            if not (has_suffix or "=" in path.name or path.exists()):
                continue
            if S_ISDIR(path.stat().st_mode):
                yield from _find_files(path, ancestors | {resolved})
            elif has_suffix or (not path.suffix and path.is_file() and _has_signature(path)):
                yield path
    except OSError as error:
        raise WorkbenchError(f"{error.filename} is not readable: {error.strerror}.") from None


def _has_signature(path: Path) -> bool:
    """Return whether the file has the Parquet signature. Hive and Athena write no suffix."""
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _read_part_metadata(directory: Path, part: Path) -> pq.FileMetaData:
    try:
        return pq.read_metadata(directory / part)
    except (OSError, pa.ArrowException) as error:
        raise WorkbenchError(f"{part} is not readable: {error}") from None


def _read_file(source: Path | pa.Buffer, row_groups: list[int] | None = None) -> pa.Table:
    """Read INT96 timestamps as microseconds, unless they have nanoseconds that fit in 64 bits.

    Arrow's default of nanoseconds silently overflows outside the years 1677 to 2262.
    """

    def read_table(unit: str) -> tuple[pa.Table, bool]:
        with pq.ParquetFile(source, coerce_int96_timestamp_unit=unit) as file:
            table = file.read() if row_groups is None else file.read_row_groups(row_groups)
            return table, any(column.physical_type == "INT96" for column in file.schema)

    table, has_int96 = read_table("us")
    for index, column in enumerate(read_table("ns")[0].columns if has_int96 else ()):
        if pa.types.is_timestamp(column.type) and column.type != table[index].type:
            nanoseconds, microseconds = (
                array.cast(pa.int64()).drop_null().to_numpy() for array in (column, table[index])
            )
            if (nanoseconds % 1000).any() and (nanoseconds // 1000 == microseconds).all():
                table = table.set_column(index, table.column_names[index], column)
    return table


def read_parquet_part(directory: Path, part: Path, row_groups: list[int] | None = None) -> pa.Table:
    """Read `part`, adding a text column for each `name=value` partition directory."""
    table = _read_file(directory / part, row_groups)
    for name, is_pair, value in (component.partition("=") for component in part.parent.parts):
        if is_pair and unquote(name) not in table.column_names:
            text = pa.scalar(
                None if value == _NULL_PARTITION else unquote(value), pa.large_string()
            )
            table = table.append_column(unquote(name), pa.repeat(text, table.num_rows))
    return table


def _check_limits(files: list[pq.FileMetaData]) -> None:
    limits.CELLS.check(sum(file.num_rows * file.num_columns for file in files))
    for file in files:
        limits.COLUMNS.check(file.num_columns)
        limits.NESTING.check(
            max(map(_compute_depth, file.schema.to_arrow_schema().types), default=0)
        )


def _compute_depth(data_type: pa.DataType) -> int:
    return 1 + max(
        (_compute_depth(data_type.field(index).type) for index in range(data_type.num_fields)),
        default=0,
    )


def write_parquet(frame: pd.DataFrame, path: Path, origin: str | None = None) -> None:
    """Write Parquet with the column types preserved. Mixed-type columns are written as text.

    `origin` is the location of the database table or query of which the file is a snapshot.
    """
    names = deduplicate_names([str(name) for name in frame.columns])
    columns = [to_storable_array(column) for _, column in frame.items()]
    metadata = {_ORIGIN_KEY: origin} if origin else None
    pq.write_table(pa.table(columns, names, metadata=metadata), path)


def read_snapshot_origin(path: str) -> str | None:
    """Return the `origin` with which `write_parquet` wrote `path`, or None for any other path."""
    if not (path.endswith(_SUFFIXES) and Path(path).is_file()):
        return None
    try:
        origin = (pq.read_schema(path).metadata or {}).get(_ORIGIN_KEY)
    except OSError, pa.ArrowException:
        return None
    return origin and origin.decode(errors="replace")


def to_storable_array(column: pd.Series) -> pa.Array:
    """Return `column` in its Arrow type, or as text if it has none."""
    try:
        values = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, UnicodeError:
        return to_text_array(column)
    return values if _is_storable(values.type) else to_text_array(column)


def _is_storable(data_type: pa.DataType) -> bool:
    """Return False for empty structs and categories such as those of `pandas.cut`."""
    if pa.types.is_dictionary(data_type):
        return not isinstance(data_type.value_type, pa.BaseExtensionType)
    field_types = (data_type.field(index).type for index in range(data_type.num_fields))
    return data_type != pa.struct([]) and all(map(_is_storable, field_types))
