"""JSON and JSON Lines. Objects become struct columns and arrays list columns."""

import json
from collections import defaultdict
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from workbench.io import limits
from workbench.io.headers import deduplicate_names
from workbench.io.read_report import Ambiguity, ReadReport, ReportedLine
from workbench.io.readers.grid import TEXT
from workbench.utils.errors import WorkbenchError

_MAX_INTEGER_LENGTH = 18  # Longer integers may not fit an int64, and are read as text.


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict, renaming duplicate keys like duplicate headers."""
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    keys, values = zip(*pairs, strict=True)
    return dict(zip(deduplicate_names(keys), values, strict=True))


def _parse_integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_INTEGER_LENGTH else digits


_DECODER = json.JSONDecoder(object_pairs_hook=_build_object, parse_int=_parse_integer, strict=False)


def read_json(text: str, encoding: str, is_json_lines: bool) -> tuple[pa.Table, ReadReport]:
    """Parse one row per record. A field with values of mixed types becomes text."""
    try:
        rows, report = _parse_document(text, is_json_lines)
    except RecursionError:
        raise limits.NESTING.build_error() from None
    if not rows:
        return pa.table({}), report
    if not all(isinstance(row, dict) for row in rows):
        raise WorkbenchError('its records are not all objects, such as {"name": "Alder"}.')
    return pa.table(_build_fields(rows, 1)), report._replace(encoding=encoding)


def _parse_document(text: str, is_json_lines: bool) -> tuple[list[Any], ReadReport]:
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if is_json_lines or error.msg == "Extra data":
            rows, report = _parse_lines(text)
            if len(rows) >= max(len(report.rejected), 1):
                return rows, report
        raise WorkbenchError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
            "Look there for a stray comma or a comment, and check that the file is complete."
        ) from None
    if isinstance(document, list):
        return _convert_arrays_to_records(document), ReadReport("json")
    if is_json_lines or not isinstance(document, dict):
        return [document], ReadReport("jsonl")
    return _unwrap_records(document)


def _parse_lines(text: str) -> tuple[list[Any], ReadReport]:
    rows, skipped, rejected = [], [], []
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            row = _DECODER.decode(line.lstrip("\ufeff").rstrip(", "))
        except json.JSONDecodeError:
            row = None
        if isinstance(row, dict):
            rows.append(row)
        elif line.strip():
            rejected.append(ReportedLine(number, "not a JSON object", line))
        else:
            skipped.append(ReportedLine(number, "empty"))
    return rows, ReadReport("jsonl", skipped=skipped, rejected=rejected)


def _unwrap_records(document: dict[str, Any]) -> tuple[list[Any], ReadReport]:
    """Return the records of `{"data": [...]}` or a pandas layout, else `document` as one."""
    parts = _flatten_object(document)
    tables = [key for key, v in parts.items() if isinstance(v, list) and _is_list_of(dict, v[:1])]
    if tables:
        key = max(tables, key=lambda key: (key in document, len(parts[key])))
        other_keys = [other for other in parts if other != key]
        message = f"Read the records under {key!r}, and left out {other_keys[:20]}."
        return parts[key], ReadReport(
            "json",
            ambiguities=[Ambiguity("other_json_members", message)] if other_keys else [],
        )
    if _is_list_of(list, document.get("data")) and _is_list_of(str, document.get("columns")):
        return _convert_arrays_to_records([document["columns"], *document["data"]]), ReadReport(
            "json"
        )
    values = list(document.values())
    if _is_list_of(list, values) and len(set(map(len, values))) == 1:
        return _convert_arrays_to_records(
            [list(document), *map(list, zip(*values, strict=True))]
        ), ReadReport("json")
    if _is_list_of(dict, values) and all(map(str.isdecimal, document)):  # orient="index"
        return [
            _build_object([*row.items(), ("index", index)]) for index, row in document.items()
        ], ReadReport("json")
    if _is_list_of(dict, values) and all(key.isdecimal() for element in values for key in element):
        numbers = dict.fromkeys(key for element in values for key in element)
        limits.CELLS.check(len(numbers) * len(values))
        rows = [
            {name: element.get(index) for name, element in document.items()} for index in numbers
        ]
        return rows, ReadReport("json")
    return [document], ReadReport("json")


def _flatten_object(document: dict[str, Any]) -> dict[str, Any]:
    """Return the members of `document`, with nested members under dotted names."""
    parts: dict[str, Any] = {}
    for key, value in document.items():
        nested = _flatten_object(value) if isinstance(value, dict) else {}
        parts |= {f"{key}.{name}": element for name, element in nested.items()} or {key: value}
    return parts


def _is_list_of(item_type: type, value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(element, item_type) for element in value)
    )


def _convert_arrays_to_records(rows: list[Any]) -> list[Any]:
    """Convert equal-length arrays under an all-text header array to records; keep other rows."""
    if not (_is_list_of(list, rows) and _is_list_of(str, rows[0]) and len({*map(len, rows)}) == 1):
        return rows
    names = deduplicate_names(rows[0])
    return [dict(zip(names, row, strict=True)) for row in rows[1:]]


def _build_fields(rows: list[Any], depth: int) -> dict[str, pa.Array | pa.ChunkedArray]:
    """Return a column for each key. Python-level work is linear in the number of values."""
    keys = {key for row in rows if row for key in row}
    limits.COLUMNS.check(len(keys))
    limits.CELLS.check(len(keys) * len(rows))
    values: dict[str, list[Any]] = defaultdict(list)
    row_indices: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        for key, value in (row or {}).items():
            values[key].append(value)
            row_indices[key].append(index)
    get_nulls = cache(lambda data_type: pa.nulls(len(rows), data_type))
    fields = {}
    for key, present_values in values.items():
        column, indices = _build_column(present_values, depth), row_indices[key]
        if len(indices) < len(rows):
            start, stop = indices[0], indices[-1] + 1
            positions = np.full(stop - start, -1)
            positions[np.array(indices) - start] = np.arange(len(indices))
            span = column.take(pa.array(positions, mask=positions < 0))
            nulls = get_nulls(column.type)  # Top-level columns share this buffer.
            column = pa.chunked_array([nulls[:start], span, nulls[stop:]])
            if depth > 1:
                column = column.combine_chunks()
        fields[key] = column
    return fields


def _build_column(values: list[Any], depth: int) -> pa.Array:
    limits.NESTING.check(depth)
    value_types = set(map(type, values)) - {type(None)}
    if value_types == {dict} and (fields := _build_fields(values, depth + 1)):
        return pa.StructArray.from_arrays(
            list(fields.values()), list(fields), mask=_build_null_mask(values)
        )
    if value_types == {list}:
        offsets = pa.array(
            accumulate((len(element or ()) for element in values), initial=0), pa.int32()
        )
        items = _build_column(
            [item for element in values if element for item in element], depth + 1
        )
        return pa.ListArray.from_arrays(offsets, items, mask=_build_null_mask(values))
    if value_types in ({int}, {float}, {bool}):
        return pa.array(values)
    if value_types == {int, float} and all(abs(element) < 2**53 for element in values if element):
        return pa.array(values, pa.float64())
    if value_types != {str}:
        values = [
            element
            if element is None or isinstance(element, str)
            else json.dumps(element, ensure_ascii=False)
            for element in values
        ]
    return pa.array(values, TEXT)


def _build_null_mask(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
