"""An XLSX writer that stores text as text and never truncates."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import Any

import pandas as pd
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from workbench.io.escaping import XLSX_AUTHOR
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import report_progress

SHEET_ROWS = 1_048_575  # Below the header.
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767
_MAX_EXACT_MAGNITUDE = 10**15  # Spreadsheets keep 15 digits.
_BATCH_ROWS = 5_000
_MAX_SHEET_NAME_LENGTH = 31
_PART_SUFFIX_LENGTH = len(" (99)")
_WIDTH_SAMPLE_ROWS, _COLUMN_PADDING, _MAX_COLUMN_WIDTH = 200, 2, 50


class _ExactFloat(float):
    """XlsxWriter formats numbers with 16 significant digits; some floats need 17."""

    def __format__(self, _specification: str) -> str:
        return repr(self).removesuffix(".0").upper()


def write_xlsx(tables: Mapping[str, pd.DataFrame], path: Path) -> list[Diagnostic]:
    """Write one sheet per table, and return a warning for each table that needs several."""
    diagnostics = []
    # XlsxWriter leaves its ZipFile open after an error, so the archive is built in memory.
    archive = BytesIO()
    with TemporaryDirectory(dir=path.parent, prefix=".") as temporary_directory:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": temporary_directory}
        workbook = xlsxwriter.Workbook(archive, options)
        workbook.set_properties({"author": XLSX_AUTHOR})
        try:
            for name, frame in tables.items():
                starts = range(0, max(len(frame), 1), SHEET_ROWS)
                for part, start in enumerate(starts, 1):
                    sheet = workbook.add_worksheet(_format_sheet_name(name, part))
                    _write_sheet(workbook, sheet, frame.iloc[start : start + SHEET_ROWS])
                if len(starts) > 1:
                    diagnostics.append(
                        Diagnostic(
                            "table_split",
                            f"{name!r} is too long for one sheet, so it takes {len(starts)}.",
                            "warning",
                        )
                    )
            workbook.close()
        except FileCreateError as error:
            cause = error.args[0]  # The OSError, with its errno.
            clear_frames(cause.__traceback__)  # Finalizes the ZipFile while `archive` is open.
            raise cause from None
        finally:
            _close_sheet_files(workbook)
    path.write_bytes(archive.getbuffer())
    return diagnostics


def _close_sheet_files(workbook: Any) -> None:
    """Close the files that XlsxWriter leaks on error, whose finalizers would print tracebacks."""
    for sheet in workbook.worksheets():
        for file in (sheet.fh, sheet.row_data_fh):
            with suppress(OSError):
                file.close()


def _format_sheet_name(name: str, part: int) -> str:
    sanitized = re.sub(r"[\[\]:*?/\\']", "_", name)
    if part == 1:
        return sanitized[:_MAX_SHEET_NAME_LENGTH]
    return f"{sanitized[: _MAX_SHEET_NAME_LENGTH - _PART_SUFFIX_LENGTH]} ({part})"


def _write_sheet(workbook: Any, sheet: Any, frame: pd.DataFrame) -> None:
    if frame.shape[1] > SHEET_COLUMNS:
        raise WorkbenchError(f"A sheet holds {SHEET_COLUMNS:,} columns. Write CSV or Parquet.")
    sheet.freeze_panes(1, 0)
    bold, text_format = (
        workbook.add_format({"bold": True}),
        workbook.add_format({"num_format": "@"}),
    )
    for column_index, (name, column) in enumerate(frame.items()):
        sample = to_text_array(column.head(_WIDTH_SAMPLE_ROWS))
        max_length = max(pc.max(pc.utf8_length(sample)).as_py() or 0, len(str(name)))
        width = min(max_length + _COLUMN_PADDING, _MAX_COLUMN_WIDTH)
        sheet.set_column(column_index, column_index, width)
        _write_text(sheet, 0, column_index, str(name), bold)
    for row, cells in enumerate(_iterate_rows(frame), 1):
        if row == len(frame) and cells[0] is None:  # A sheet ends at its last stored value.
            sheet.write_string(row, 0, "", text_format)
        for column_index, cell in enumerate(cells):
            if isinstance(cell, str):
                _write_text(sheet, row, column_index, cell, text_format)
            elif isinstance(cell, float):
                sheet.write_number(row, column_index, cell)
            elif cell is not None:
                sheet.write_boolean(row, column_index, cell)


def _write_text(sheet: Any, row: int, column_index: int, text: str, style: Any) -> None:
    # The limit is in UTF-16 code units, of which an emoji takes two.
    if len(text) * 2 > CELL_LENGTH and (length := len(text.encode("utf-16-le")) // 2) > CELL_LENGTH:
        raise WorkbenchError(
            f"Row {row:,}, column {column_index + 1} has {length:,} UTF-16 characters, and a "
            f"spreadsheet cell holds {CELL_LENGTH:,}. Write CSV or Parquet."
        )
    if text.startswith("<r>"):  # XlsxWriter would treat it as rich-text markup.
        sheet.write_rich_string(row, column_index, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column_index, text, style)


def _iterate_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(frame), _BATCH_ROWS):
        report_progress("Writing", start, len(frame))
        batch = frame.iloc[start : start + _BATCH_ROWS]
        yield from zip(*(_convert_cells(column) for _, column in batch.items()), strict=True)


def _convert_cells(column: pd.Series) -> list[Any]:
    """Return booleans and exactly representable numbers as such, and other values as text."""
    texts = to_text_array(column).to_pylist()
    if pd.api.types.is_bool_dtype(column.dtype):
        return [text and text == "true" for text in texts]
    if column.dtype.kind in "iuf":
        return [
            _ExactFloat(text) if text and abs(float(text)) < _MAX_EXACT_MAGNITUDE else text
            for text in texts
        ]
    return texts
