"""A UTF-8 CSV and TSV writer with minimal quoting and formula escaping."""

import codecs
from functools import reduce
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.escaping import FORMULA_CHARACTERS, QUOTED_CHARACTERS, escape_formulas
from workbench.io.headers import find_header_index, is_data_row, take_first_rows
from workbench.io.readers.csv_records import CsvDialect, parse_records
from workbench.io.readers.dialects import SAMPLE_LENGTH, detect_dialect
from workbench.io.readers.grid import find_non_record_rows
from workbench.io.writers.text_arrays import contains_any, get_bytes, join_elementwise
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.progress import map_parallel

_BATCH_ROWS = 100_000


def write_csv(frame: pd.DataFrame, path: Path, suffix: str, exact: bool) -> int:
    """Write `frame` to `path`, and return the number of escaped formula cells."""
    separator = "\t" if ".tsv" in suffix else ","
    header = [pa.array([str(name)], TEXT_TYPE) for name in frame.columns]
    columns = [to_text_array(column) for _, column in frame.items()]
    batches = [header] + [
        [column.slice(start, _BATCH_ROWS) for column in columns]
        for start in range(0, len(frame), _BATCH_ROWS)
    ]
    encoded_batches = map_parallel(
        "Writing", lambda batch: _format_batch(batch, separator, exact), batches * bool(header)
    )
    escaped_count = sum(count for _, count in encoded_batches)
    is_signed = bool(escaped_count) or (
        bool(encoded_batches)
        and not exact
        and _is_layout_ambiguous(frame, columns, encoded_batches, separator)
    )
    if is_signed:  # The signature that `has_escape_signature` detects.
        names = [_quote_all(escape_formulas(name)[0]) for name in header]
        encoded_batches[0] = _join_lines(names, separator), 0
    elif encoded_batches and encoded_batches[0][0].startswith(codecs.BOM_UTF8):
        # Quote a first column name that starts with U+FEFF, so that it is not read as a BOM.
        encoded_batches[0] = _join_lines([_quote_all(name) for name in header], separator), 0
    with pa.output_stream(path, compression="gzip" if suffix.endswith(".gz") else None) as file:
        if is_signed or not (exact or all(text.isascii() for text, _ in encoded_batches)):
            file.write(codecs.BOM_UTF8)  # Without the mark, Excel shows `é` as `Ã©`.
        for text, _ in encoded_batches:
            file.write(text)
    return escaped_count


def _is_layout_ambiguous(
    frame: pd.DataFrame, columns: list[pa.Array], batches: list[tuple[bytes, int]], separator: str
) -> bool:
    """Return whether the reader's layout heuristics would misread the unsigned `batches`."""
    names = list(map(str, frame.columns))
    sample = b"".join(data[: 4 * SAMPLE_LENGTH] for data, _ in batches[:2]).decode(errors="ignore")
    dialect = CsvDialect(separator if len(names) > 1 else None)
    rows = take_first_rows((record.cells for record in parse_records(sample, dialect)), list, None)
    if detect_dialect(sample, None) != dialect or find_header_index(rows) or is_data_row(names):
        return True
    cells = [pa.chunked_array([column]) for column in columns]
    return any(map(len, find_non_record_rows(names, cells)))


def _format_batch(columns: list[pa.Array], separator: str, exact: bool) -> tuple[bytes, int]:
    cells, escaped_count = [], 0
    for column in columns:
        column = column.fill_null("")
        if not exact and contains_any(column, FORMULA_CHARACTERS):
            column, count = escape_formulas(column)
            escaped_count += count
        cells.append(_quote_if_needed(column))
    # Other readers would skip an empty line, and `wb.read` an unsigned row of bare separators.
    if len(cells) == 1 or exact:
        is_blank = reduce(pc.and_, (pc.equal(column, "") for column in cells))
        cells[0] = pc.if_else(is_blank, '""', cells[0])
    return _join_lines(cells, separator), escaped_count


def _join_lines(cells: list[pa.Array], separator: str) -> bytes:
    return get_bytes(
        join_elementwise(*cells[:-1], join_elementwise(cells[-1], "\n"), separator=separator)
    )


def _quote_all(column: pa.Array) -> pa.Array:
    return join_elementwise('"', pc.replace_substring(column, '"', '""'), '"')


def _quote_if_needed(column: pa.Array) -> pa.Array:
    """Quote cells that contain any common separator, since a reader may use a different one."""
    if not contains_any(column, QUOTED_CHARACTERS):
        return column
    needs_quotes = pc.match_substring_regex(column, f"[{QUOTED_CHARACTERS}]")
    return pc.if_else(needs_quotes, _quote_all(column), column)
