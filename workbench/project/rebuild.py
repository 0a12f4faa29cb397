"""Rebuilding a source's records from its stored imports, after that list of imports changed.

The imports are ingested again into an empty snapshot, without matching. Only the difference from
the project's records is then written, so all other records keep their rows and entity ids.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.project.id_restoration import find_last_entity_ids
from workbench.project.ingestion import (
    REJECTED_ROWS_SCHEMA,
    IncomingTable,
    compute_content_ids,
    ingest_table,
    mark_changed_rows,
)
from workbench.project.operations import drop_unused_columns, rename_answered_records
from workbench.project.snapshot import NO_ENTITY, ProjectSnapshot
from workbench.project.source_log import ImportSpec
from workbench.project.state import ProjectState
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import Transaction

# Injected, because fixes are applied by the API layer. The snapshot has the earlier imports.
type IncomingLoader = Callable[[ProjectSnapshot, ImportSpec], IncomingTable]


class ReplayedSource(NamedTuple):
    """A source's imports, ingested into a snapshot of their own."""

    snapshot: ProjectSnapshot
    rejected: pa.Table
    import_ids: list[pa.Array]  # The source ids of each import, in file order.


class RebuildResult(NamedTuple):
    """The row changes of `rebuild_source`."""

    invalidated_rows: np.ndarray
    replaced_rows: np.ndarray  # (k, 2): retired row, new row of the same record
    added_count: int = 0
    removed_count: int = 0
    revived_rows: np.ndarray = np.zeros(0, np.int32)

    @classmethod
    def create_empty(cls) -> RebuildResult:
        return cls(np.zeros(0, np.int32), np.zeros((0, 2), np.int32))

    def format_counts(self) -> str:
        """Return a sentence with the nonzero counts and a leading space, or an empty string."""
        counts = {
            "added": self.added_count,
            "changed": len(self.replaced_rows),
            "removed": self.removed_count,
        }
        text = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return text and f" Records: {text}."


def replay_imports(
    config: ProjectConfig, specs: Sequence[ImportSpec], load_incoming: IncomingLoader
) -> ReplayedSource:
    """Ingest `specs`, which belong to one source of the project with `config`."""
    snapshot = ProjectSnapshot(
        ProjectConfig().model_copy(update={"date_orders": config.date_orders})
    )
    rejected, import_ids = [REJECTED_ROWS_SCHEMA.empty_table()], []
    for spec in specs:
        transaction = Transaction(snapshot, version=0, next_id=1)
        ingestion = ingest_table(transaction, load_incoming(snapshot, spec))
        snapshot = transaction.snapshot
        snapshot.annotation_tables = ProjectSnapshot().annotation_tables
        rejected.append(ingestion.rejected)
        import_ids.append(ingestion.ids)
    return ReplayedSource(snapshot, pa.concat_tables(rejected), import_ids)


def rebuild_source(
    transaction: Transaction,
    state: ProjectState,
    source: str,
    specs: Sequence[ImportSpec],
    load_incoming: IncomingLoader,
    *,
    is_reread: bool = False,
    former_ids: np.ndarray | None = None,
) -> RebuildResult:
    """Make the records of `source` those that `specs` give. The caller then matches them.

    Set `is_reread` if a file was decoded anew, which may alter only its non-ASCII characters.
    `former_ids` has the entity id of each row in an earlier state. A row of that state is revived,
    with its links, if it has the values that its record is to get.
    """
    replayed = replay_imports(transaction.snapshot.config, specs, load_incoming)
    _replace_source_config(transaction, source, specs, replayed.snapshot.config)
    transaction.extra_metadata["rebuilt"] = source
    if len(replayed.rejected):
        transaction.tables["rejected"] = replayed.rejected
    if transaction.snapshot.config.is_deferred:
        return RebuildResult.create_empty()

    snapshot, columns = transaction.snapshot, replayed.snapshot.config.columns
    values = replayed.snapshot.gather_values(
        replayed.snapshot.get_live_rows(), ["source_id", *columns]
    )
    ids = values.pop("source_id")
    previous_rows = snapshot.find_source_ids(source, ids)
    if _get_id_column(transaction.committed.config, source) != _get_id_column(
        snapshot.config, source
    ):
        previous_rows[:] = -1  # Equal ids from two columns name different records.
    is_changed = mark_changed_rows(snapshot, previous_rows, values)
    missing_rows = np.setdiff1d(snapshot.get_source_rows(source), previous_rows)
    new_indices = np.flatnonzero(previous_rows < 0)
    renamed_rows = _find_renamed_rows(snapshot, missing_rows, values, new_indices, is_reread)
    is_renamed = renamed_rows >= 0
    previous_rows[new_indices] = renamed_rows
    new_keys = [(source, key) for key in ids.take(new_indices[is_renamed]).to_pylist()]
    rename_answered_records(
        transaction,
        dict(zip(snapshot.get_record_keys(renamed_rows[is_renamed]), new_keys, strict=True)),
    )

    previous_rows, ids = previous_rows[is_changed], ids.filter(is_changed)
    values = {name: column.filter(is_changed) for name, column in values.items()}
    is_replaced = previous_rows >= 0
    inherited_ids = find_last_entity_ids(state, source, ids)
    inherited_ids[is_replaced] = snapshot.entity_ids[previous_rows[is_replaced]]
    rows = _find_revivable_rows(snapshot, source, ids, values, former_ids)
    is_new = rows < 0
    if is_new.any():
        transaction.tables["ids"] = pa.table({"source_id": ids}).filter(is_new)
        transaction.tables["rows"] = pa.table(values or {"source_id": ids}).filter(is_new)
        mapping = {name: name for name in columns}
        rows[is_new] = transaction.add_row_segment(source, mapping, inherited_ids[is_new])
    transaction.reassign_rows(rows[~is_new], inherited_ids[~is_new])
    invalidated_rows = transaction.retire_rows(np.union1d(previous_rows[is_replaced], missing_rows))
    return RebuildResult(
        invalidated_rows,
        np.column_stack([previous_rows[is_replaced], rows[is_replaced]]),
        int((~is_replaced).sum()),
        len(missing_rows) - int(is_renamed.sum()),
        rows[~is_new],
    )


def _find_revivable_rows(
    snapshot: ProjectSnapshot,
    source: str,
    ids: pa.Array,
    values: dict[str, pa.Array],
    former_ids: np.ndarray | None,
) -> np.ndarray:
    """Return the retired row that `former_ids` has for each of `ids` with `values`, or -1."""
    if former_ids is None:
        return np.full(len(ids), -1, np.int32)
    retired_ids = np.where(snapshot.entity_ids == NO_ENTITY, former_ids, NO_ENTITY)
    rows = replace(snapshot, entity_ids=retired_ids).find_source_ids(source, ids)
    rows[mark_changed_rows(snapshot, rows, values)] = -1
    return rows


def _get_id_column(config: ProjectConfig, source: str) -> str | bool:
    """Return the project column of the ids of `source`, or else whether it has an id header."""
    source_config = config.sources.get(source, {"id": None, "columns": {}})
    return source_config["columns"].get(source_config["id"]) or source_config["id"] is not None


def _replace_source_config(
    transaction: Transaction, source: str, specs: Sequence[ImportSpec], replayed: ProjectConfig
) -> None:
    config = transaction.snapshot.config
    sources = dict(config.sources)
    if specs:
        latest = specs[-1].origin
        source_config: dict[str, Any] = replayed.sources[source] | {"fixes": latest["fixes"]}
        if latest["fixes"] and "headers" in latest:
            source_config["headers"] = latest["headers"]
        sources[source] = source_config
    else:
        sources.pop(source, None)
    leading_columns = replayed.columns if len(sources) == 1 else []
    transaction.update_config(
        sources=sources,
        columns=list(dict.fromkeys([*leading_columns, *config.columns, *replayed.columns])),
        date_orders=config.date_orders | replayed.date_orders,
        is_deferred=config.is_deferred and bool(sources),
    )
    drop_unused_columns(transaction)


def _find_renamed_rows(
    snapshot: ProjectSnapshot,
    missing_rows: np.ndarray,
    values: dict[str, pa.Array],
    new_indices: np.ndarray,
    is_reread: bool,
) -> np.ndarray:
    """Return, for each of `new_indices`, the one of `missing_rows` with equal values, or -1."""
    if not len(missing_rows) or not len(new_indices):
        return np.full(len(new_indices), -1, np.int32)
    stored = snapshot.gather_values(missing_rows, values)
    shared_columns = [name for name in values if stored[name].null_count < len(missing_rows)]
    if not shared_columns:
        return np.full(len(new_indices), -1, np.int32)

    def compute_keys(columns: dict[str, pa.Array]) -> pd.Index:
        selected = {name: columns[name] for name in shared_columns}
        if is_reread:
            selected = {
                name: pc.replace_substring_regex(column, "[^ -~]", "")
                for name, column in selected.items()
            }
        return pd.Index(compute_content_ids(pa.table(selected).to_pandas()).to_pandas())

    new_keys = compute_keys({name: column.take(new_indices) for name, column in values.items()})
    return np.append(missing_rows, -1)[compute_keys(stored).get_indexer(new_keys)]
