"""A table as records: standardised, with identical rows collapsed, sorted by content hash.

All later stages use record indices, so no result depends on the order of the rows.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.records.custom_comparison import CUSTOM_PART, CustomComparison
from workbench.records.custom_values import (
    build_custom_sources,
    check_custom_parts,
    check_model_comparisons,
    report_unread_values,
    require_tolerance_roles,
    standardize_custom_values,
)
from workbench.records.elements import standardize_cells
from workbench.records.fields import (
    ComparisonField,
    FieldSource,
    StandardizedColumn,
    select_comparison_fields,
)
from workbench.records.options import ComparisonOptions, count_spellings
from workbench.records.values import (
    combine_hashes,
    hash_strings,
    join_columns,
    standardize_values,
    transliterate_values,
)
from workbench.schema.column_statistics import sample_distinct_values
from workbench.schema.exclusions import ExcludedColumn
from workbench.schema.roles import (
    ColumnRoles,
    FieldsLike,
    build_role_assignment,
    encode_columns,
    parse_user_roles,
)
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.numbers import parse_numbers
from workbench.standardize.people import is_surname_first
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import keep_alphanumeric
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array, to_valid_text
from workbench.standardize.transliteration import has_mixed_scripts
from workbench.utils.arrays import mark_run_starts
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.progress import map_parallel
from workbench.utils.validation import find_column

_MAX_PLACEHOLDER_EXAMPLES = 3
_UNTRANSLITERATED_PARTS = ("suffix", "region", CUSTOM_PART)
_TRANSLITERABLE_ROLES = (
    "given_name",
    "middle_name",
    "surname",
    "person",
    "organization",
    "place",
    "text",
)


class TableSchema(NamedTuple):
    """How a table is read for matching. Given a schema, a row's record depends only on that row."""

    roles: ColumnRoles
    fields: tuple[ComparisonField, ...]
    ignored_values: tuple[str, ...] = ()  # Treated as missing, like the built-in placeholders.
    excluded_columns: tuple[ExcludedColumn, ...] = ()
    options: ComparisonOptions = ComparisonOptions()


EMPTY_SCHEMA = TableSchema({}, ())


@dataclass(frozen=True, eq=False)
class RecordTable:
    """Record `k` represents the table's rows `rows[row_offsets[k]:row_offsets[k + 1]]`."""

    schema: TableSchema
    columns: tuple[StandardizedColumn, ...]  # One per field, with one code per record.
    hashes: np.ndarray  # Each record's content hash, ascending; 0 if all its fields are missing.
    rows: np.ndarray
    row_offsets: np.ndarray
    row_to_record: np.ndarray
    diagnostics: tuple[Diagnostic, ...] = ()

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The index of each record's first row."""
        return self.rows[self.row_offsets[:-1]]

    @cached_property
    def row_counts(self) -> np.ndarray:
        """The number of rows of each record."""
        return np.diff(self.row_offsets)

    def split_by_labels(self, labels: np.ndarray) -> RecordTable:
        """Return a table in which rows with different `labels` (integers) are different records."""
        record_indices = self.row_to_record[self.rows]
        collapsed = np.flatnonzero(self.row_counts[record_indices] > 1)
        rows = self.rows.copy()
        order = np.lexsort((labels[rows[collapsed]], record_indices[collapsed]))
        rows[collapsed] = rows[collapsed][order]
        is_start = mark_run_starts(record_indices) | mark_run_starts(labels[rows])
        offsets = np.flatnonzero(np.append(is_start, True))
        parents = record_indices[offsets[:-1]]
        return replace(
            self,
            columns=tuple(
                StandardizedColumn(codes[parents], values) for codes, values in self.columns
            ),
            hashes=self.hashes[parents],
            rows=rows,
            row_offsets=offsets,
            row_to_record=_map_rows_to_records(rows, offsets),
        )


class _StandardizedSource(NamedTuple):
    source: FieldSource  # With its `order` resolved.
    parts: dict[str, StandardizedColumn]
    diagnostics: list[Diagnostic]


def build_record_table(
    table: pd.DataFrame,
    fields: FieldsLike = None,
    *,
    schema: TableSchema | None = None,
    ignore: Collection[str] = (),
    exclude: Collection[Hashable] = (),
    comparisons: Mapping[Hashable, CustomComparison] | None = None,
) -> RecordTable:
    """Standardise `table` under `schema`, or under one inferred from `table` and `fields`.

    The columns in `exclude` are not read, even if `fields` names them. The other columns in
    `comparisons` are always compared.
    """
    omitted = {find_column(name, table.columns, "exclude") for name in exclude}
    custom = {
        label: comparison
        for name, comparison in (comparisons or {}).items()
        if (label := find_column(name, table.columns, "comparisons")) not in omitted
    }
    if schema is None:
        user_roles = require_tolerance_roles(parse_user_roles(table, fields), custom)
        user_roles = {name: role for name, role in user_roles.items() if name not in omitted}
        if omitted and not user_roles:
            raise WorkbenchError("exclude leaves no column to match on.")
        encoded = encode_columns(table, user_roles)
        assignment = build_role_assignment(encoded, user_roles, use_all=fields is not None)
        (roles, ranked, excluded), sources = build_custom_sources(assignment, custom)
    else:
        labels = {name: find_column(name, table.columns, "model") for name in schema.roles}
        if compared := [label for label in labels.values() if label in omitted]:
            raise WorkbenchError(
                f"exclude names {compared}, which the model compares. Train a model without them."
            )
        check_model_comparisons(schema.fields, labels, custom)
        encoded_by_label = encode_columns(table, labels.values())
        encoded = {name: encoded_by_label[label] for name, label in labels.items()}
        roles, ignore = schema.roles, [*schema.ignored_values, *ignore]
        excluded = schema.excluded_columns
        sources = list(dict.fromkeys(field.source for field in schema.fields))
    ignored_values = tuple(sorted({to_valid_text(str(value), "ignore") for value in ignore}))
    options = schema.options if schema else _infer_options(sources, encoded)
    sources.sort(key=lambda source: -len(encoded[source.columns[0]].values))
    results = map_parallel(
        "Standardising",
        lambda source: _standardize_source(source, encoded, ignored_values, options),
        sources,
    )
    if schema is None:
        ordered = sorted(results, key=lambda result: list(ranked).index(result.source.columns[0]))
        parts = {result.source: result.parts for result in ordered}
        check_custom_parts(parts)
        selected_fields = tuple(select_comparison_fields(parts))
        if not selected_fields and len(table) > 1:
            raise WorkbenchError(
                "There is nothing to match on: every column is empty, numbers the rows or holds "
                "measurements.",
                code="no_comparable_columns",
                remedy=Remedy("Name the columns to use", "fields"),
            )
    else:
        parts = {source: result.parts for source, result in zip(sources, results, strict=True)}
        selected_fields = schema.fields
    columns = [
        parts[field.source].get(field.part) or _build_missing_column(len(table))
        for field in selected_fields
    ]
    diagnostics = [diagnostic for result in results for diagnostic in result.diagnostics]
    if schema is None:
        options = options._replace(spelling_counts=count_spellings(selected_fields, columns))
    schema = TableSchema(roles, selected_fields, ignored_values, excluded, options)
    return _collapse_identical_rows(table, schema, columns, diagnostics)


def _infer_options(
    sources: Sequence[FieldSource], encoded: Mapping[Hashable, EncodedColumn]
) -> ComparisonOptions:
    columns = (source.columns[0] for source in sources if source.role in _TRANSLITERABLE_ROLES)
    mixed_columns = tuple(name for name in columns if has_mixed_scripts(encoded[name].values))
    return ComparisonOptions(uses_name_rules=True, transliterated_columns=mixed_columns)


def _standardize_source(
    source: FieldSource,
    encoded: Mapping[Hashable, EncodedColumn],
    ignored_values: Sequence[str],
    options: ComparisonOptions,
) -> _StandardizedSource:
    """Standardise the columns of `source`, inferring its date or name order if it has none."""
    raw = join_columns([encoded[name] for name in source.columns], source.role)
    is_missing = is_placeholder(raw.values, kind=source.role)
    if source.comparison and source.role == "measure":  # 0 and 9999 are amounts like any other.
        is_missing &= np.isnan(parse_numbers(raw.values).numbers)
    if ignored_values:
        ignored_hashes = hash_strings(keep_alphanumeric(pa.array(ignored_values, TEXT_TYPE)))
        is_missing |= np.isin(hash_strings(keep_alphanumeric(raw.values)), ignored_hashes)
    diagnostics = []
    if is_missing.any():
        examples = sorted(raw.values.filter(is_missing).tolist())[:_MAX_PLACEHOLDER_EXAMPLES]
        row_count = int(np.count_nonzero(raw.broadcast_to_rows(is_missing, False)))
        message = (
            f"{source.name}: {format_count(row_count, 'row')} with a placeholder, counted as "
            f"missing ({', '.join(map(repr, examples))})."
        )
        diagnostics.append(Diagnostic("placeholder_values", message, column=source.name))
    if source.role == "date" and source.order is None:
        dates = parse_dates(raw.values)
        source = source._replace(order=dates.order)
        if dates.is_ambiguous:
            first = "day" if dates.order == "dmy" else "month"
            message = f"{source.name}: day and month could be in either order; read {first} first."
            diagnostics.append(Diagnostic("ambiguous_date_order", message, "warning", source.name))
    if source.role == "person" and source.order is None:
        is_reversed = is_surname_first(sample_distinct_values(raw.values))
        source = source._replace(order="surname_first" if is_reversed else "given_first")
    if source.role == "measure" and source.order is None:
        has_comma = parse_numbers(raw.values).decimal == ","
        source = source._replace(order="decimal_comma" if has_comma else "decimal_point")
    parts = {}
    if source.comparison:
        standardized = {CUSTOM_PART: standardize_custom_values(raw.values, source)}
        is_unread = (standardized[CUSTOM_PART].hashes == 0) & ~is_missing
        diagnostics += report_unread_values(raw, is_unread, source)
    else:
        standardized = standardize_cells(raw.values, source.role, source.order)
    for part, values in standardized.items():
        if (
            source.columns[0] in options.transliterated_columns
            and part not in _UNTRANSLITERATED_PARTS
        ):
            values = transliterate_values(values)
        codes, distinct = values._replace(hashes=values.hashes * ~is_missing).factorize()
        missing_codes = np.broadcast_to(np.int32(-1), raw.codes.shape)
        parts[part] = StandardizedColumn(
            raw.broadcast_to_rows(codes, -1) if len(distinct.hashes) else missing_codes, distinct
        )
    return _StandardizedSource(source, parts, diagnostics)


def _build_missing_column(row_count: int) -> StandardizedColumn:
    no_values = standardize_values(pa.array([], TEXT_TYPE), "")["number"]
    return StandardizedColumn(np.full(row_count, -1, np.int32), no_values)


def _collapse_identical_rows(
    table: pd.DataFrame,
    schema: TableSchema,
    columns: list[StandardizedColumn],
    diagnostics: list[Diagnostic],
) -> RecordTable:
    """Sort the rows by the hash of `columns` (codes per row), and make each run one record."""

    def get_row_hashes(column: StandardizedColumn) -> np.ndarray:
        return np.append(column.values.hashes, np.uint64(0))[column.codes]

    def take_first_rows(column: StandardizedColumn) -> StandardizedColumn:
        return StandardizedColumn(column.codes[first_rows], column.values)

    hashes = combine_hashes(
        [np.zeros(len(table), np.uint64), *map_parallel("Sorting", get_row_hashes, columns)]
    )
    rows = np.argsort(hashes).astype(np.int32)
    hashes = hashes[rows]
    offsets = np.flatnonzero(np.append(mark_run_starts(hashes), True))
    tied = np.flatnonzero(np.repeat(np.diff(offsets) > 1, np.diff(offsets)))
    rows[tied] = rows[tied][np.lexsort((*hash_raw_rows(table, rows[tied]), hashes[tied]))]
    if empty_count := int(np.searchsorted(hashes, np.uint64(0), "right")):
        message = f"{format_count(empty_count, 'row')} with nothing to match on, left alone."
        diagnostics = [*diagnostics, Diagnostic("empty_rows", message)]
    first_rows = rows[offsets[:-1]]
    return RecordTable(
        schema,
        tuple(map_parallel("Sorting", take_first_rows, columns)),
        hashes[offsets[:-1]],
        rows,
        offsets,
        _map_rows_to_records(rows, offsets),
        tuple(diagnostics),
    )


def hash_raw_rows(table: pd.DataFrame, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `np.lexsort` keys that order the rows of a record: by raw cells, then by label."""

    def hash_cells(column: pd.Series) -> np.ndarray:
        return hash_strings(to_text_array(column.take(rows)).fill_null(""))

    cell_hashes = map_parallel("Sorting", hash_cells, [column for _, column in table.items()])
    label_hashes = pd.util.hash_pandas_object(table.index.take(rows), categorize=False).to_numpy()
    return label_hashes, combine_hashes([np.zeros(len(rows), np.uint64), *cell_hashes])


def _map_rows_to_records(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    row_to_record = np.empty(len(rows), np.int32)
    row_to_record[rows] = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    return row_to_record
