"""Reversible escaping of the CSV cells that a spreadsheet would evaluate as formulas.

A cell that is a formula after any leading apostrophes gets one more apostrophe, so escaping is
one-to-one. Only a file with the signature of `has_escape_signature` is unescaped on reading.
"""

import codecs
import re

import pyarrow as pa
import pyarrow.compute as pc

FORMULA_CHARACTERS = "=+-@\t\r＝＋－＠"
XLSX_AUTHOR = "workbench"  # A spreadsheet replaces the last author when it saves the file.
QUOTED_CHARACTERS = '",;|\t\r\n'
_FORMULA = r"^'*(\s*[=+\-@＝＋－＠]|[\t\r])"
_NON_FORMULA = r"^'*\s*([+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|[+-]+)?\s*$"
_QUOTED_CELL = rb'"(?:[^"]++|"")*+"'
_QUOTED_HEADER = re.compile(codecs.BOM_UTF8 + rb"%b(?:[,\t]%b)*+\r?\n" % ((_QUOTED_CELL,) * 2))
_SIGNATURE_BYTES = 2**16


def escape_formulas(column: pa.Array) -> tuple[pa.Array, int]:
    """Return the escaped `column`, which has no nulls, and the number of escaped cells."""
    mask = _find_formulas(column)
    if mask.true_count:
        column = pc.if_else(mask, pc.utf8_replace_slice(column, 0, 0, "'"), column)
    return column, mask.true_count


def unescape_formulas[Column: (pa.Array, pa.ChunkedArray)](column: Column) -> Column:
    """Invert `escape_formulas`."""
    has_apostrophe = pc.starts_with(column, "'")
    if not pc.any(has_apostrophe).as_py():
        return column
    mask = pc.and_(has_apostrophe, _find_formulas(column))
    return pc.if_else(mask, pc.utf8_slice_codeunits(column, 1), column)


def has_escape_signature(data: bytes) -> bool:
    """Return whether `data` has a UTF-8 BOM, a fully quoted header and minimally quoted records.

    Other CSV writers apply one quoting policy to both the header and the records.
    """
    if not (header := _QUOTED_HEADER.match(data)):
        return False
    needs_quoting = re.compile(f"[{QUOTED_CHARACTERS}]".encode())
    for cell in re.compile(_QUOTED_CELL).finditer(data, header.end()):
        if cell.start() > header.end() + _SIGNATURE_BYTES:
            break
        if cell[0] != b'""' and not needs_quoting.search(cell[0][1:-1]):
            return False
    return True


def _find_formulas(column: pa.Array) -> pa.Array:
    mask = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(mask).as_py():
        return mask
    return pc.and_not(mask, pc.match_substring_regex(column, _NON_FORMULA))
