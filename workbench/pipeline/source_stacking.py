"""Concatenation of several sources into one table, indexed by (source, source_id)."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.headers import make_unique_name
from workbench.pipeline.stacking import ColumnReader, is_unspaced
from workbench.schema.column_statistics import sample_distinct_values
from workbench.schema.derived_columns import DATE_COMPONENTS, ColumnSource
from workbench.schema.headers import infer_component_role
from workbench.schema.roles import encode_columns
from workbench.schema.value_translation import ValueMap
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_truncated_list
from workbench.utils.labels import SOURCE_LEVELS

_MIN_DATE_FRACTION = 0.5
_MAX_LISTED_CODES = 3


class SourceMapping(NamedTuple):
    """How one source fills the common columns."""

    columns: dict[ColumnSource, Hashable | None]  # None omits the header.
    translations: dict[Hashable, dict[str, str]]  # Per common column, a value for each folded code.


class MappedColumns(NamedTuple):
    """The common columns of all sources, on a RangeIndex."""

    columns: dict[Hashable, pd.Series]
    original_columns: list[Hashable]  # Those that hold the cells of a rewritten column as read.
    diagnostics: list[Diagnostic]


def read_mapped_columns(
    tables: Mapping[str, pd.DataFrame], mappings: Mapping[str, SourceMapping]
) -> MappedColumns:
    """Concatenate each common column, with one notation for its codes and dates."""
    sources: dict[Hashable, dict[str, ColumnSource]] = {}
    for name, mapping in mappings.items():
        for source, column in mapping.columns.items():
            if column is not None:
                sources.setdefault(column, {})[name] = source
    result = MappedColumns({}, [], [])
    for column, column_sources in sources.items():
        parts = {name: tables[name][s.label] for name, s in column_sources.items() if s.is_plain}
        parts |= {
            name: _derive_column(tables[name], source, list(parts.values()))
            for name, source in column_sources.items()
            if not source.is_plain
        }
        rewritten = _align_dates(column, parts, result.diagnostics)
        for name, part in parts.items():
            if translation := mappings[name].translations.get(column):
                rewritten[name] = _translate_codes(part, translation)
                result.diagnostics.append(_describe_translation(column, name, translation))
        result.columns[column] = _concatenate_parts(parts | rewritten, tables)
        if rewritten:
            original_name = make_unique_name(f"{column} (original)", sources)
            result.columns[original_name] = _concatenate_parts(parts, tables)
            result.original_columns.append(original_name)
    return result


def build_source_index(tables: Mapping[str, pd.DataFrame]) -> pd.MultiIndex:
    """Return (source, source_id) per row. The id is its label, or its position if labels repeat."""
    labels = [
        table.index
        if table.index.is_unique and table.index.nlevels == 1
        else pd.RangeIndex(len(table))
        for table in tables.values()
    ]
    if len({index.dtype for index in labels if len(index)}) > 1:
        labels = [index.astype("str") for index in labels]
    id_codes, ids = labels[0].append(labels[1:]).factorize()
    source_codes = np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()])
    return pd.MultiIndex([list(tables), ids], [source_codes, id_codes], names=SOURCE_LEVELS)


def _to_series(column: EncodedColumn) -> pd.Series:
    return pd.Series(pd.array(column.decode_rows(), "str"))


def _derive_column(table: pd.DataFrame, source: ColumnSource, wholes: list[pd.Series]) -> pd.Series:
    """Return the join or component `source` of `table`, spaced as the `wholes` of other sources."""
    encoded = encode_columns(table, source.columns)
    is_date = tuple(infer_component_role(str(name)) for name in source.columns) == DATE_COMPONENTS
    reader = ColumnReader(
        source,
        "date" if is_date else "text",
        removes_spaces=bool(wholes) and is_unspaced(dictionary_encode(wholes[0])),
    )
    return _to_series(
        reader.read_column(encoded).map_values(
            lambda values: pc.utf8_trim_whitespace(pc.replace_substring_regex(values, " +", " "))
        )
    )


def _align_dates(
    column: Hashable, parts: dict[str, pd.Series], diagnostics: list[Diagnostic]
) -> dict[str, pd.Series]:
    """Return `parts` with ISO 8601 dates if some put the day first and others the month."""
    encoded = {}
    for name, part in parts.items() if len(parts) > 1 else ():
        sample = sample_distinct_values(
            to_text_array(part.iloc[:: len(part) // 1000 + 1]).drop_null()
        )
        if (~np.isnat(parse_dates(sample).days)).sum() > _MIN_DATE_FRACTION * len(sample):
            encoded[name] = dictionary_encode(part)
    dates = {name: parse_dates(part.values) for name, part in encoded.items()}
    if len({item.order for item in dates.values() if item.order and not item.is_ambiguous}) < 2:
        return {}
    rewritten = {}
    for name, item in dates.items():
        if item.order:
            iso_dates = _format_dates(encoded[name].values, item.days)
            rewritten[name] = _to_series(encoded[name]._replace(values=iso_dates))
    orders = ", ".join(
        f"{name}: {'day' if dates[name].order == 'dmy' else 'month'} first"
        + ", assumed" * dates[name].is_ambiguous
        for name in rewritten
    )
    message = f"{column}: the sources differ in date order ({orders}). Rewrote as year-month-day."
    is_assumed = any(dates[name].is_ambiguous for name in rewritten)
    diagnostics.append(
        Diagnostic("aligned_dates", message, "warning" if is_assumed else "info", str(column))
    )
    return rewritten


def _format_dates(values: pa.Array, days: np.ndarray) -> pa.Array:
    """Return `days` in ISO 8601 with the time of day in `values`, or the value if it is no date."""
    times = pc.struct_field(pc.extract_regex(values, r"(?P<time> \d\d?:\d\d.*)"), 0).fill_null("")
    iso_dates = pa.array(days, from_pandas=True).cast(values.type)
    separator = pa.scalar("", values.type)
    return pc.coalesce(pc.binary_join_element_wise(iso_dates, times, separator), values)


def _translate_codes(part: pd.Series, translation: dict[str, str]) -> pd.Series:
    return _to_series(dictionary_encode(part).map_values(ValueMap(translation, True).map_values))


def _describe_translation(column: Hashable, name: str, translation: dict[str, str]) -> Diagnostic:
    codes = [f"{code!r} as {value!r}" for code, value in translation.items()]
    examples = format_truncated_list(codes, _MAX_LISTED_CODES)
    message = f"{column}: {name} uses other codes. Wrote {examples}."
    return Diagnostic("translated_codes", message, column=str(column))


def _concatenate_parts(
    parts: dict[str, pd.Series], tables: Mapping[str, pd.DataFrame]
) -> pd.Series:
    """Concatenate `parts`, missing for the other `tables`. Mixed dtypes become text."""
    if len({part.dtype for part in parts.values()}) > 1:
        parts = {name: pd.Series(to_text_array(part), dtype="str") for name, part in parts.items()}
    empty = next(iter(parts.values())).iloc[:0]
    if len(parts) < len(tables) and isinstance(empty.dtype, np.dtype) and empty.dtype.kind in "iub":
        parts = {name: part.convert_dtypes() for name, part in parts.items()}
        empty = next(iter(parts.values())).iloc[:0]
    arrays = [
        parts[name].array
        if name in parts
        else empty.array.take([-1], allow_fill=True).repeat(len(table))
        for name, table in tables.items()
    ]
    return pd.concat([pd.Series(array, dtype=empty.dtype) for array in arrays], ignore_index=True)
