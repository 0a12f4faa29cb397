"""The SpreadsheetML of a sheet's rows, built column by column with Arrow."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from workbench.io.writers.text_arrays import contains_any, get_bytes, join_elementwise
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.errors import WorkbenchError

CELL_LENGTH = 32_767
_MAX_EXACT_MAGNITUDE = 10**15  # Spreadsheets keep 15 digits.
# ECMA-376 writes a character that XML lacks as _xHHHH_, and escapes literal text of that form.
_NEEDS_ESCAPE = r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[[:xdigit:]]{4}"
_ESCAPED_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def format_rows(frame: pd.DataFrame, first_row: int, style: int, *, is_last: bool) -> bytes:
    """Return the `row` elements of `frame`. `first_row` counts from 0; text gets the `style`."""
    numbers = pa.array(np.arange(len(frame)) + first_row + 1).cast(TEXT_TYPE)
    cells = []
    for index, (_, column) in enumerate(frame.items()):
        texts = to_text_array(column)
        _check_lengths(texts, first_row, index)
        start = f'<c r="{xl_col_to_name(index)}', numbers
        text_start = f'" s="{style}" t="inlineStr"><is><t xml:space="preserve">'
        text_end = "</t></is></c>"
        if pd.api.types.is_bool_dtype(column.dtype):
            digits = pc.equal(texts, "true").cast(pa.int8()).cast(TEXT_TYPE)
            elements = join_elementwise(*start, '" t="b"><v>', digits, "</v></c>")
        else:
            elements = join_elementwise(*start, text_start, _escape_texts(texts), text_end)
            if column.dtype.kind in "iuf":
                is_exact = pc.less(pc.abs(texts.cast(pa.float64())), _MAX_EXACT_MAGNITUDE)
                numeric = join_elementwise(*start, '"><v>', pc.ascii_upper(texts), "</v></c>")
                elements = pc.if_else(is_exact, numeric, elements)
        if is_last and index == 0 and not elements[-1].is_valid:
            # A sheet ends at its last stored value.
            blank = join_elementwise(start[0], numbers[-1:], text_start, text_end)
            elements = pa.concat_arrays([elements[:-1], blank])
        cells.append(elements.fill_null(""))
    return get_bytes(join_elementwise('<row r="', numbers, '">', *cells, "</row>"))


def _check_lengths(texts: pa.Array, first_row: int, column_index: int) -> None:
    # The limit is in UTF-16 code units, which never outnumber the bytes of UTF-8.
    is_long = pc.greater(pc.binary_length(texts), CELL_LENGTH)
    for index in pc.indices_nonzero(is_long).to_pylist():
        if (length := len(texts[index].as_py().encode("utf-16-le")) // 2) > CELL_LENGTH:
            raise WorkbenchError(
                f"Row {first_row + index:,}, column {column_index + 1} has {length:,} UTF-16 "
                f"characters, and a spreadsheet cell holds {CELL_LENGTH:,}. Write CSV or Parquet."
            )


def _escape_texts(texts: pa.Array) -> pa.Array:
    mask = pc.match_substring_regex(texts, _NEEDS_ESCAPE).fill_null(False)
    if mask.true_count:
        escaped = [
            _ESCAPED_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
            for text in texts.filter(mask).to_pylist()
        ]
        texts = pc.replace_with_mask(texts, mask, pa.array(escaped, TEXT_TYPE))
    for character, entity in _ENTITIES.items():
        if contains_any(texts, character):
            texts = pc.replace_substring(texts, character, entity)
    return texts
