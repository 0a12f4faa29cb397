"""XLSX details that calamine does not expose: zero-padding formats and uncached formulas."""

import re
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from workbench.io.readers.number_formats import has_zero_padding

_FORMULA_WITHOUT_RESULT = re.compile(
    rb"<(?:/(?:\w+:)?f|(?:\w+:)?f [^>]*/)>\s*(<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>))?\s*</(?:\w+:)?c>"
)


class SheetDetails(NamedTuple):
    """Zero-padding formats and uncached formulas of a sheet. Indices are 0-based."""

    zero_pad_formats: dict[int, dict[int, str]]  # By row and column, a format such as "00000".
    uncached_formula_count: int


def read_sheet_details(archive: ZipFile, sheet: str) -> SheetDetails:
    """Return the details of `sheet`, which are empty unless `archive` is XLSX."""
    if "xl/workbook.xml" not in archive.namelist():
        return SheetDetails({}, 0)
    xml = archive.read(_find_sheet_part(archive, sheet))
    root = re.search(rb"<(\w+:)?worksheet\b", xml)
    prefix = (root and root[1]) or b""
    cell_tag = b"<" + prefix + b"c "
    padding: dict[int, dict[int, str]] = {}
    if formats := _find_padded_styles(archive):
        styled_cell_pattern = (
            rf'(?=[^>]*\bs="({"|".join(formats)})")[^>]*\br="([A-Z]+)(\d+)"'.encode()
        )
        for cell_match in re.finditer(cell_tag + styled_cell_pattern, xml):
            style, letters, row = cell_match.groups()
            column = sum(
                (letter - ord("A") + 1) * 26**index
                for index, letter in enumerate(reversed(letters))
            )
            padding.setdefault(int(row) - 1, {})[column - 1] = formats[style.decode()]
    formulas = _FORMULA_WITHOUT_RESULT.finditer(xml) if b"</" + prefix + b"f>" in xml else ()
    # An empty value element in a cell of type "str" is a stored result: the empty string.
    missing_count = sum(
        not match[1] or b't="str"' not in xml[xml.rfind(cell_tag, 0, match.start()) : match.start()]
        for match in formulas
    )
    return SheetDetails(padding, missing_count)


def _find_elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).findall(path)


def _find_sheet_part(archive: ZipFile, sheet: str) -> str:
    sheets = _find_elements(archive, "xl/workbook.xml", "{*}sheets/{*}sheet")
    attributes = {element.get("name"): element.attrib for element in sheets}[sheet]
    ids = [value for key, value in attributes.items() if key.endswith("}id")]
    relationships = _find_elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    target = {element.get("Id"): element.attrib["Target"] for element in relationships}[ids[0]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _find_padded_styles(archive: ZipFile) -> dict[str, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    codes = {
        element.get("numFmtId"): element.get("formatCode", "")
        for element in _find_elements(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    }
    styles = _find_elements(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")
    format_by_style = {
        str(index): codes.get(style.get("numFmtId"), "") for index, style in enumerate(styles)
    }
    return {style: code for style, code in format_by_style.items() if has_zero_padding(code)}
