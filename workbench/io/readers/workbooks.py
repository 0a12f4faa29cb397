"""XLSX, XLS and ODS workbooks, with every cell as text."""

from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from shutil import copyfileobj
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from workbench.io import limits
from workbench.io.escaping import XLSX_AUTHOR
from workbench.io.headers import TextRow, take_first_rows
from workbench.io.read_report import Ambiguity, ReadReport
from workbench.io.readers.grid import (
    assemble_table,
    build_literal_preamble,
    parse_preamble,
    rows_to_columns,
)
from workbench.io.readers.number_formats import apply_zero_padding
from workbench.io.readers.ods_parts import convert_padded_numbers
from workbench.io.readers.xlsx_parts import SheetDetails, read_sheet_details
from workbench.standardize.text_conversion import to_text
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

_CORRUPTION_ERRORS = (CalamineError, BadZipFile, ParseError, LookupError, RuntimeError, ValueError)
_DATA_MEMBERS = (".xml", ".rels", ".bin", "mimetype")


def read_sheet(
    data: bytes, sheet_selector: str | int | None, header: int | None
) -> tuple[pa.Table, ReadReport]:
    """Read the sheet `sheet_selector`, or by default the first visible one with a table."""
    workbook, sheet, details = _load_workbook(data, sheet_selector)
    rows = _iterate_rows(sheet, details.zero_pad_formats)
    first_rows = take_first_rows(rows, lambda row: row, header)
    is_signed = workbook.workbook_properties.last_modified_by == XLSX_AUTHOR
    if is_signed and first_rows and header in (None, 1):
        preamble = build_literal_preamble(first_rows[0])
    else:
        preamble = parse_preamble(first_rows, range(1, len(first_rows) + 1), header)
    columns = rows_to_columns(
        chain(first_rows[preamble.row_count :], rows), len(preamble.column_names)
    )
    ambiguities = []
    if sheet_selector is None and (
        other_sheets := [name for name in _list_visible_sheets(workbook) if name != sheet.name]
    ):
        ambiguities.append(
            Ambiguity(
                "other_sheets",
                f"Read the sheet {sheet.name!r}, not {other_sheets}.",
                remedy=Remedy("Choose another", "sheet"),
            )
        )
    if details.uncached_formula_count:
        ambiguities.append(
            Ambiguity(
                "uncached_formulas",
                "Formulas that were saved without a result read as empty: "
                f"{details.uncached_formula_count:,}. Open the workbook and save it again.",
            )
        )
    report = ReadReport(
        "workbook", sheet=sheet.name, sheets=workbook.sheet_names, ambiguities=ambiguities
    )
    return assemble_table(
        preamble, columns, lambda: np.arange(len(columns[0])) + preamble.row_count + 1, report
    )


def _load_workbook(
    data: bytes, sheet_selector: str | int | None
) -> tuple[CalamineWorkbook, CalamineSheet, SheetDetails]:
    try:
        archive = None
        if data.startswith(b"PK"):
            data = _repack_archive(data)
            archive = ZipFile(BytesIO(data))
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        sheet = (
            _find_first_table(workbook)
            if sheet_selector is None
            else _open_sheet(workbook, _resolve_sheet_name(workbook, sheet_selector))
        )
        return (
            workbook,
            sheet,
            read_sheet_details(archive, sheet.name) if archive else SheetDetails({}, 0),
        )
    except WorkbenchError:
        raise
    except PasswordError:
        raise WorkbenchError("it has a password. Save a copy without one.") from None
    except _CORRUPTION_ERRORS as error:
        if "Cell limit" in str(error):
            raise limits.SHEET_CELLS.build_error() from None
        raise WorkbenchError(
            f"it is damaged, or is not a workbook ({error}). Save it again, or unpack it if it "
            "is a ZIP archive."
        ) from None


def _repack_archive(data: bytes) -> bytes:
    """Copy the data members into an uncompressed ZIP archive with consistent headers.

    calamine cannot open a member whose local header differs from the central directory, even in
    its timestamp. `zipfile` can, and verifies the checksum.
    """
    buffer = BytesIO()
    with ZipFile(BytesIO(data)) as source, ZipFile(buffer, "w") as target:
        limits.WORKBOOK_BYTES.check(sum(member.file_size for member in source.infolist()))
        members = {member.filename.replace("\\", "/"): member for member in source.infolist()}
        for name, member in members.items():
            if name == "content.xml":
                target.writestr(name, convert_padded_numbers(source.read(member)))
            elif name.lower().endswith(_DATA_MEMBERS):
                with source.open(member) as reader, target.open(name, "w") as writer:
                    copyfileobj(reader, writer)
    return buffer.getvalue()


def _list_visible_sheets(workbook: CalamineWorkbook) -> list[str]:
    return [
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible
    ]


def _open_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _find_first_table(workbook: CalamineWorkbook) -> CalamineSheet:
    """Return the first sheet that is neither empty nor a cover sheet, else the tallest."""
    narrow_sheets = []
    for name in _list_visible_sheets(workbook) or workbook.sheet_names:
        sheet = _open_sheet(workbook, name)
        if sheet.width > 1 and sheet.height > 1:
            return sheet
        narrow_sheets.append(sheet)
    if not narrow_sheets:
        raise WorkbenchError("it has no sheets.")
    return max(narrow_sheets, key=lambda sheet: sheet.height)


def _resolve_sheet_name(workbook: CalamineWorkbook, sheet_selector: str | int) -> str:
    names = workbook.sheet_names
    names_by_selector = {str(index): name for index, name in enumerate(names, 1)}
    names_by_selector |= {name.casefold(): name for name in names}
    if name := names_by_selector.get(str(sheet_selector).casefold()):
        return name
    raise WorkbenchError(
        f"there is no sheet {sheet_selector!r} (numbers count from 1). "
        f"{format_suggestion(sheet_selector, names)}",
        code="sheet_not_found",
        remedy=Remedy("Choose a sheet", "sheet"),
    )


def _iterate_rows(sheet: CalamineSheet, padding: dict[int, dict[int, str]]) -> Iterator[TextRow]:
    """Yield all rows, including leading empty ones, starting at the first used column."""
    if sheet.start is None or sheet.end is None:
        return
    limits.SHEET_CELLS.check((sheet.end[0] + 1) * sheet.width)
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        cells = [cell if type(cell) is str else _format_cell(cell) for cell in row]
        for column, number_format in padding.get(number, {}).items():
            index = column - sheet.start[1]
            if 0 <= index < len(row) and not isinstance(row[index], str):
                cells[index] = apply_zero_padding(cells[index], number_format)
        yield cells


def _format_cell(cell: Any) -> str:
    return cell.value if isinstance(cell, CellError) else to_text(cell) or ""
