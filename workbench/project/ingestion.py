"""Ingestion of a table into a source: source ids, column mapping and change detection."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.headers import make_unique_name
from workbench.project.column_mapping import map_columns
from workbench.project.recognition import normalize_ids
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.source_log import build_header_aliases, get_known_headers
from workbench.project.transaction import UNASSIGNED_ENTITY, Transaction
from workbench.records.values import hash_strings
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.progress import check_cancelled

RECORDS_RETAINED_CODE = "records_retained"  # The diagnostic on records that `replace` kept.
REJECTED_ROWS_SCHEMA = pa.schema({"line": pa.int64(), "reason": TEXT_TYPE, "text": TEXT_TYPE})


class IncomingTable(NamedTuple):
    """A table to import into `source`. `fixed` is `table` after its fixes, which may drop rows."""

    source: str
    table: pd.DataFrame  # Has a RangeIndex and distinct string column names.
    fixed: pd.DataFrame
    id_column: str | None
    columns: Mapping[Hashable, str | None]  # The explicit column mapping.
    replace: bool
    skip_bad_ids: bool
    origin: dict[str, Any]  # The provenance (path, read options and fixes), for the recipe.
    rejected_lines: list[tuple[int, str, str]]  # Unreadable lines: (line number, reason, text).
    read_warnings: list[Diagnostic]  # The reasons why the table may lack records of its file.
    diagnostics: list[Diagnostic]
    input_headers: list[str]  # The headers of `table` before any mapping step renamed them.

    def build_input_table(self) -> pa.Table:
        """Return the table as it was given, as text."""
        columns = _to_text_columns(self.table, self.table.index)
        return pa.table(list(columns.values()), self.input_headers)


class IngestionResult(NamedTuple):
    """The result of `ingest_table`. The first three fields have an item per accepted row."""

    ids: pa.Array
    rows: np.ndarray  # The project row number.
    previous_rows: np.ndarray  # The project row that had the source id before, or -1.
    invalidated_rows: np.ndarray  # Project rows that lost a link or a row of their entity.
    removed_rows: np.ndarray
    mapping: dict[str, str]
    rejected: pa.Table
    diagnostics: list[Diagnostic]


def ingest_table(transaction: Transaction, incoming: IncomingTable) -> IngestionResult:
    """Add new and changed rows to `transaction`, and retire the rows that they replace."""
    snapshot = transaction.snapshot
    mapping, notes = map_columns(
        snapshot, incoming.source, incoming.fixed, incoming.id_column, incoming.columns
    )
    ids, accepted_rows, rejected, bad_ids = _assign_source_ids(snapshot, incoming, mapping)
    if incoming.replace and not len(ids):
        raise WorkbenchError(
            f"The table has no usable rows, so it cannot replace the records of "
            f"{incoming.source!r}. Nothing was changed. Check the file, or remove the source."
        )
    original, fixed = (
        _to_text_columns(frame, accepted_rows) for frame in (incoming.table, incoming.fixed)
    )
    _update_source_config(transaction, incoming, mapping)
    date_notes = _align_dates(transaction, incoming.source, fixed, mapping)
    diagnostics = [Diagnostic("column_mapping", note) for note in notes]
    diagnostics += [Diagnostic("date_order", note) for note in date_notes]

    previous_rows = snapshot.find_source_ids(incoming.source, ids)
    carried = _carry_absent_columns(snapshot, incoming.source, previous_rows, mapping)
    values = {column: fixed[header] for header, column in mapping.items()} | carried
    is_changed = mark_changed_rows(snapshot, previous_rows, values)
    missing_rows = np.zeros(0, np.int32)
    if incoming.replace:
        missing_rows = np.setdiff1d(snapshot.get_source_rows(incoming.source), previous_rows)
        missing_rows, removal_diagnostics = _select_removals(
            snapshot, incoming, missing_rows, accepted_rows[previous_rows < 0], bad_ids
        )
        diagnostics += removal_diagnostics
    rows = previous_rows.copy()
    if is_changed.any():
        fixed_columns = {
            name: values for name, values in fixed.items() if not values.equals(original[name])
        }
        carried_headers = {make_unique_name(name, original): name for name in carried}
        raw_columns = original | {header: carried[name] for header, name in carried_headers.items()}
        table_columns = {"ids": {"source_id": ids}, "rows": raw_columns, "fixed": fixed_columns}
        for table_name, columns in table_columns.items():
            if columns:
                table = pa.table(columns)
                transaction.tables[table_name] = (
                    table if is_changed.all() else table.filter(is_changed)
                )
        inherited_ids = np.append(snapshot.entity_ids, UNASSIGNED_ENTITY)[previous_rows[is_changed]]
        rows[is_changed] = transaction.add_row_segment(
            incoming.source, mapping | carried_headers, inherited_ids
        )
    invalidated_rows = transaction.retire_rows(
        np.concatenate([previous_rows[is_changed & (previous_rows >= 0)], missing_rows])
    )
    return IngestionResult(
        ids,
        rows,
        previous_rows,
        invalidated_rows,
        missing_rows,
        mapping,
        rejected,
        diagnostics,
    )


def _carry_absent_columns(
    snapshot: ProjectSnapshot, source: str, previous_rows: np.ndarray, mapping: dict[str, str]
) -> dict[str, pa.Array]:
    """Return the values at `previous_rows` of the source's columns that `mapping` lacks."""
    source_columns = set(snapshot.config.sources[source]["columns"].values())
    absent = [
        name for name in snapshot.config.columns if name in source_columns - {*mapping.values()}
    ]
    if not absent or not (previous_rows >= 0).any():
        return {}
    return snapshot.gather_values(previous_rows, absent)


def _select_removals(
    snapshot: ProjectSnapshot,
    incoming: IncomingTable,
    missing_rows: np.ndarray,
    new_rows: pd.Index,
    bad_ids: pa.Array,
) -> tuple[np.ndarray, list[Diagnostic]]:
    """Return the `missing_rows` that the file certainly lacks, and a warning on the others.

    `new_rows` are the incoming rows with an unknown id; `bad_ids` are the ids of rejected rows.
    """
    is_retained = np.isin(missing_rows, snapshot.find_source_ids(incoming.source, bad_ids))
    reasons = ["Their ids are repeated in the table."] if is_retained.any() else []
    warnings = [warning.message for warning in incoming.read_warnings]
    if pc.any(pc.equal(bad_ids, "")).as_py():
        warnings.append("Some rows have a blank id.")
    if warnings and len(missing_rows):
        # Any missing record may be in the unread part, unless its row was read: a fix skipped
        # that row, or it has another id now.
        skipped_rows = incoming.table.index.difference(incoming.fixed.index)
        read_hashes = hash_rows(incoming.table.loc[new_rows.union(skipped_rows)])
        is_retained |= ~np.isin(_hash_stored_rows(snapshot, missing_rows), read_hashes)
        reasons += warnings
    if not is_retained.any():
        return missing_rows, []
    retained_count = format_count(int(is_retained.sum()), "record")
    message = f"Did not remove {retained_count} that the file may still hold. {' '.join(reasons)}"
    remedy = next((warning.remedy for warning in incoming.read_warnings if warning.remedy), None)
    return missing_rows[~is_retained], [
        Diagnostic(RECORDS_RETAINED_CODE, message, "warning", remedy=remedy)
    ]


def _hash_stored_rows(snapshot: ProjectSnapshot, rows: np.ndarray) -> np.ndarray:
    """Return the `hash_rows` of the ascending project `rows`, as they were before any fix."""
    hashes = []
    for segment in snapshot.row_segments:
        start, stop = np.searchsorted(
            rows, [segment.first_row, segment.first_row + segment.row_count]
        )
        if stop > start:
            table = segment.load_table("rows").take(rows[start:stop] - segment.first_row)
            hashes.append(hash_rows(table.to_pandas()))
    return np.concatenate(hashes)


def _to_text_columns(frame: pd.DataFrame, accepted_rows: pd.Index) -> dict[str, pa.Array]:
    selected = frame if len(frame) == len(accepted_rows) else frame.loc[accepted_rows]
    return {name: to_text_array(selected[name]) for name in selected.columns}


def _assign_source_ids(
    snapshot: ProjectSnapshot, incoming: IncomingTable, mapping: dict[str, str]
) -> tuple[pa.Array, pd.Index, pa.Table, pa.Array]:
    """Return the accepted rows' ids and numbers, the rejected rows, and the bad ids."""
    table, fixed = incoming.table, incoming.fixed
    rejected: list[tuple[int | None, str, str]] = [*incoming.rejected_lines]
    reasons = dict.fromkeys(table.index.difference(fixed.index), "A fix skipped it")
    if incoming.id_column is None:
        ids = _find_content_ids(snapshot, incoming.source, table.loc[fixed.index], mapping)
        is_bad = np.zeros(len(fixed), bool)
    else:
        ids = normalize_ids(fixed[incoming.id_column])
        encoded, is_blank = dictionary_encode(ids), np.asarray(pc.equal(ids, ""))
        is_repeated = (encoded.count_values() > 1)[encoded.codes] & ~is_blank
        is_bad = is_blank | is_repeated
        if is_bad.any() and not incoming.skip_bad_ids:
            raise _make_bad_ids_error(
                incoming.id_column, ids.filter(is_repeated), int(is_blank.sum())
            )
        reasons |= dict.fromkeys(fixed.index[is_blank], "Its id is blank")
        reasons |= dict.fromkeys(fixed.index[is_repeated], "Its id is not unique")
    rejected_columns = _to_text_columns(table.loc[list(reasons)], pd.Index(reasons))
    cells = zip(*(array.tolist() for array in rejected_columns.values()), strict=True)
    for (row, reason), values in zip(reasons.items(), cells, strict=True):
        text = ", ".join(value or "" for value in values)
        rejected.append((None, f"{reason} (data row {row + 1})", text))
    valid_ids = ids.filter(~is_bad) if is_bad.any() else ids
    return valid_ids, fixed.index[~is_bad], build_rejected_rows(rejected), ids.filter(is_bad)


def build_rejected_rows(rows: Iterable[tuple[int | None, str, str]]) -> pa.Table:
    """Return the (line number, reason, text) of `rows` as a table."""
    records = [dict(zip(REJECTED_ROWS_SCHEMA.names, row, strict=True)) for row in rows]
    return pa.Table.from_pylist(records, REJECTED_ROWS_SCHEMA)


def _make_bad_ids_error(column: str, repeated_ids: pa.Array, blank_count: int) -> WorkbenchError:
    problems = [f"is blank in {blank_count:,} of the rows"] if blank_count else []
    if len(repeated_ids):
        examples = ", ".join(map(repr, repeated_ids.unique()[:5].tolist()))
        problems.append(
            f"has repeated (duplicate) values in {len(repeated_ids):,} rows, such as {examples}"
        )
    return WorkbenchError(
        f"id: the column {column!r} {' and '.join(problems)}. Each record needs a unique id.",
        code="bad_source_ids",
        column=column,
        remedy=Remedy("Name another column, or set such rows aside", "skip_bad_ids", True),
    )


def hash_rows(table: pd.DataFrame) -> np.ndarray:
    """Return a uint64 hash per row, independent of column order and of blank columns."""
    hashes = np.zeros(len(table), np.uint64)
    for name, salt in zip(table, hash_strings(pa.array(map(str, table), TEXT_TYPE)), strict=True):
        check_cancelled()
        values = to_text_array(table[name]).fill_null("")
        hashes += (
            hash_strings(values) * (salt | np.uint64(1)) * np.asarray(pc.not_equal(values, ""))
        )
    return hashes


def _find_content_ids(
    snapshot: ProjectSnapshot, source: str, table: pd.DataFrame, mapping: dict[str, str]
) -> pa.Array:
    """Return content ids under the source's earlier headers if more records have those ids."""
    ids = compute_content_ids(table)
    if source in snapshot.config.sources:
        headers = get_known_headers({"columns": snapshot.config.sources[source]["columns"]})
        full_mapping = {header: mapping.get(header) for header in table}
        renamed = table.rename(columns=build_header_aliases(full_mapping, headers))
        if not renamed.columns.equals(table.columns):
            return max(
                (compute_content_ids(renamed), ids),
                key=lambda option: (snapshot.find_source_ids(source, option) >= 0).sum(),
            )
    return ids


def compute_content_ids(table: pd.DataFrame) -> pa.Array:
    """Return 16 hexadecimal digits per row. Repeats get the suffixes -2, -3 and so on."""
    hashes = hash_rows(table)
    check_cancelled()
    digits = pa.py_buffer(hashes.astype(">u8").tobytes().hex().encode())
    ids = pa.Array.from_buffers(pa.binary(16), len(table), [None, digits]).cast(TEXT_TYPE)
    occurrence = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy() + 1
    numbered = pc.binary_join_element_wise(
        ids, pa.array(occurrence).cast(TEXT_TYPE), pa.scalar("-", TEXT_TYPE)
    )
    return pc.if_else(occurrence > 1, numbered, ids)


def _update_source_config(
    transaction: Transaction, incoming: IncomingTable, mapping: dict[str, str]
) -> None:
    config = transaction.snapshot.config
    previous_source = config.sources.get(incoming.source, {})
    columns = previous_source.get("columns", {}) | {
        name: mapping.get(name) for name in incoming.table
    }
    source = previous_source | {
        "id": incoming.id_column,
        "columns": columns,
        "fixes": incoming.origin["fixes"],
    }
    source.pop("headers", None)
    if source["fixes"]:
        source["headers"] = incoming.origin.get("headers") or mapping
    transaction.update_config(
        sources=config.sources | {incoming.source: source},
        columns=list(dict.fromkeys([*config.columns, *mapping.values()])),
    )


def _align_dates(
    transaction: Transaction, source: str, fixed: dict[str, pa.Array], mapping: dict[str, str]
) -> list[str]:
    """Rewrite as ISO 8601 the dates whose day and month order differs from the project's."""
    config, notes = transaction.snapshot.config, []
    orders = dict(config.date_orders)
    source_orders = dict(config.sources[source].get("date_orders", {}))
    for name, column in mapping.items():
        values = fixed[name].drop_null()
        sample = parse_dates(values[:: len(values) // 1000 + 1].unique())
        if not len(values) or np.isnat(sample.days).mean() > 0.5:
            continue
        encoded = dictionary_encode(fixed[name])
        dates = parse_dates(encoded.values)
        if dates.is_ambiguous and (default_order := source_orders.get(name) or orders.get(column)):
            dates = parse_dates(encoded.values, order=default_order)
        elif dates.is_ambiguous:
            notes.append(f"The dates in {name!r} could be day or month first. Took {dates.order}.")
        if orders.setdefault(column, dates.order or "ymd") != dates.order and dates.order:
            times = pc.extract_regex(encoded.values, r"(?P<time>(?: \d\d?:\d\d.*)?)$").field("time")
            days = pa.array(dates.days, from_pandas=True).cast(TEXT_TYPE)
            iso_dates = pc.binary_join_element_wise(days, times, pa.scalar("", TEXT_TYPE))
            fixed[name] = encoded._replace(
                values=pc.coalesce(iso_dates, encoded.values)
            ).decode_rows()
            notes.append(f"The dates in {name!r} ({dates.order}) are shown as year-month-day.")
        if dates.order:
            source_orders[name] = dates.order
    source_config = config.sources[source] | {"date_orders": source_orders}
    transaction.update_config(date_orders=orders, sources=config.sources | {source: source_config})
    return notes


def mark_changed_rows(
    snapshot: ProjectSnapshot, previous_rows: np.ndarray, values: dict[str, pa.Array]
) -> np.ndarray:
    """Return a mask of the incoming rows that are new or differ from the stored row."""
    is_changed = previous_rows < 0
    existing_indices = np.flatnonzero(~is_changed)
    existing_indices = existing_indices[np.argsort(previous_rows[existing_indices])]
    for name, stored in snapshot.take(
        previous_rows[existing_indices], snapshot.config.columns, apply_joins=False
    ).items():
        incoming_values = (
            values[name].take(existing_indices).fill_null("") if name in values else ""
        )
        is_changed[existing_indices] |= pc.not_equal(
            stored.fill_null(""), incoming_values
        ).to_numpy()
    return is_changed
