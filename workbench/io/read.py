"""Reading of all supported file formats, which are detected from the contents."""

import gzip
import os
import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io import limits
from workbench.io.databases.location import Database, find_database
from workbench.io.escaping import has_escape_signature
from workbench.io.frames import to_frame
from workbench.io.read_report import Ambiguity, ReadReport
from workbench.io.readers.decoding import decode_text
from workbench.io.readers.delimited import read_delimited
from workbench.io.readers.json import read_json
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError, WorkbenchWarning
from workbench.utils.formatting import format_suggestion

PathLike = str | os.PathLike[str]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*([{\]]|\[\s*"))')
_MARKUP = re.compile(r"\s*(<(!doctype|\?xml|html|table|head|meta)|%PDF-|\{\\rtf)", re.IGNORECASE)
_JSON_SAMPLE_LENGTH = 2000
_READ_BLOCK_BYTES = 2**20
_FORMATS = "CSV, TSV, XLSX, XLS, ODS, Parquet, JSON or JSON Lines"


def read(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    table: str | None = None,
    query: str | None = None,
    parameters: Sequence[str | int | float] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, workbook, Parquet, JSON or JSON Lines file, or a database table.

    Parameters
    ----------
    path : The file, which may be gzipped; a directory of Parquet files; or a `Database` location.
    sheet : The sheet's name or 1-based number. Detected if None, like the other options.
    header : The 1-based line number of the header, or False if there is no header.
    separator : The field separator: one character, or "tab".
    encoding : The text encoding, such as "cp1252".
    table, query, parameters : What to read from a database, as in `Database`.

    Returns
    -------
    The table. CSV and spreadsheet cells are text, exactly as saved; an empty cell is missing.
    `attrs["reading"]` reports every skipped, repaired or rejected line and every renamed header.

    Warns
    -----
    WorkbenchWarning : If data may have been lost, or a column was renamed.
    """
    frame, report = read_with_report(
        path,
        sheet=sheet,
        header=header,
        separator=separator,
        encoding=encoding,
        table=table,
        query=query,
        parameters=parameters,
    )
    for diagnostic in report.diagnostics:
        if diagnostic.severity == "warning" or diagnostic.code == "renamed_headers":
            message = f"{Path(path).name}: {diagnostic.message}"
            warnings.warn(WorkbenchWarning(replace(diagnostic, message=message)), stacklevel=2)
    return frame


def read_with_report(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    table: str | None = None,
    query: str | None = None,
    parameters: Sequence[str | int | float] = (),
) -> tuple[pd.DataFrame, ReadReport]:
    """Return the table of `read` and its `ReadReport`, without issuing warnings."""
    if not isinstance(path, (str, os.PathLike)):
        raise WorkbenchError(f"Expected the path of a file, not a {type(path).__name__}.")
    if find_database(path) or (table, query) != (None, None) or parameters:
        from workbench.io.databases.reader import read_database

        database = Database(path, table, query=query, parameters=parameters)
        if sheet is not None:
            raise WorkbenchError(f"{database.address} has tables, not sheets. Append #TABLE to it.")
        return read_database(database)
    if not (header is None or header is False or (isinstance(header, int) and header > 0)):
        raise WorkbenchError(
            f"The header {header!r} is not a line number, counting from 1.",
            code="invalid_header",
            remedy=Remedy("If there is no header, read every line as a record", "header", False),
        )
    source = Path(path).expanduser()
    try:
        cells, report = _read_by_format(source, sheet, header, separator, encoding)
        _check_size(cells)
        frame = to_frame(cells)
    except WorkbenchError as error:
        cause = error.diagnostic
        raise WorkbenchError(
            f"Cannot read {path}: {cause.message}",
            code=cause.code,
            column=cause.column,
            remedy=cause.remedy,
        ) from None
    except FileNotFoundError:
        suggestion = format_suggestion(
            source.name, sorted(sibling.name for sibling in source.parent.glob("*.*"))
        )
        hint = (
            suggestion if suggestion.startswith("Did") else f"Looked in {source.resolve().parent}."
        )
        raise WorkbenchError(
            f"Cannot read {path}: there is no such file. {hint}", code="file_not_found"
        ) from None
    except (OSError, EOFError, UnicodeError, zlib.error, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or incomplete ({error})"
        raise WorkbenchError(f"Cannot read {path}: {reason}.", code="unreadable_file") from None
    report = report._replace(row_count=len(frame))
    frame.attrs.update(source=str(source.resolve()), reading=report)
    return frame, report


def read_text(path: PathLike) -> str:
    """Return the decoded contents of the text file `path`, such as a rule file."""
    try:
        return decode_text(_read_bytes(Path(path)), None)[0]
    except WorkbenchError:
        raise WorkbenchError(f"Cannot read {path}: save it as plain text in UTF-8.") from None


def _read_by_format(
    path: Path,
    sheet: str | int | None,
    header: int | None,
    separator: str | None,
    encoding: str | None,
) -> tuple[pa.Table, ReadReport]:
    data = b"" if path.is_dir() else _read_bytes(path)
    if path.is_dir() or data.startswith(b"PAR1\x15"):
        from workbench.io.readers.parquet import read_parquet

        return read_parquet(path if path.is_dir() else data), ReadReport("parquet")
    if data.startswith(_WORKBOOK_SIGNATURES):
        from workbench.io.readers.workbooks import read_sheet

        return read_sheet(data, sheet, header)
    text, encoding = decode_text(data, encoding)
    if _MARKUP.match(text):
        raise WorkbenchError(f"it is a web page or a document. Save its table as {_FORMATS}.")
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    is_json_lines = bool(suffixes & {".jsonl", ".ndjson"})
    if text.startswith("```"):  # Copied from Markdown. The fences become empty lines.
        text = re.sub(r"\A`+\w*|`{3,}\s*\Z", "", text)
    is_declared_json = (is_json_lines or ".json" in suffixes) and re.search(
        r"(?m)^[ \t]*[\[{]", text[:_JSON_SAMPLE_LENGTH]
    )
    if separator is None and (_JSON.match(text) or is_declared_json):
        del data
        table, report = read_json(text, encoding, is_json_lines)
    else:
        utf8 = data if text.isascii() and len(text) == len(data) else text.encode()
        is_escaped = has_escape_signature(data)
        del data
        table, report = read_delimited(text, utf8, encoding, header, separator, is_escaped)
    return table, report._replace(
        ambiguities=[*report.ambiguities, *_detect_mojibake(text, encoding)]
    )


def _detect_mojibake(text: str, encoding: str) -> list[Ambiguity]:
    """Return a warning for UTF-8 that an invalid byte has turned into a Latin code page."""
    if encoding not in ("cp1250", "cp1252", "cp1254"):
        return []
    from workbench.standardize.mojibake import MOJIBAKE_PATTERN

    cp1252_text = (
        text if encoding == "cp1252" else text.encode(encoding).decode("cp1252", "replace")
    )
    # RE2 scans a file without a match many times faster than `re`.
    has_match = pc.match_substring_regex(
        pa.scalar(cp1252_text, pa.large_string()), MOJIBAKE_PATTERN
    ).as_py()
    if not (has_match and (match := re.search(MOJIBAKE_PATTERN, cp1252_text))):
        return []
    line = text.count("\n", 0, match.start()) + 1
    message = (
        f"Line {line} shows UTF-8 as {text[match.start() : match.end()]!r}: the file mixes "
        "encodings, or was truncated. Export it again, or repair the text with the rule function "
        "Repaired."
    )
    return [Ambiguity("mixed_encodings", message)]


def _read_bytes(path: Path) -> bytes:
    limits.FILE_BYTES.check(path.stat().st_size)
    with path.open("rb") as file:
        is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
        if path.is_file() and not is_gzipped:
            return file.read()
        stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
        blocks: list[bytes] = []
        while block := stream.read(_READ_BLOCK_BYTES):
            limits.FILE_BYTES.check(len(blocks) * _READ_BLOCK_BYTES + len(block))
            blocks.append(block)
        return b"".join(blocks)


def _check_size(table: pa.Table) -> None:
    limits.COLUMNS.check(table.num_columns)
    for column in table.columns:
        is_text = column.type in (pa.string(), pa.large_string())
        if is_text and _get_max_length(pc.binary_length(column)) > limits.CELL_LENGTH.maximum:
            limits.CELL_LENGTH.check(_get_max_length(pc.utf8_length(column)))


def _get_max_length(lengths: pa.ChunkedArray) -> int:
    return pc.max(lengths).as_py() or 0
