"""What an import does to existing records: the entity ids that change and the values it blanks."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.project.ingestion import IngestionResult
from workbench.project.snapshot import NO_ENTITY
from workbench.project.transaction import Transaction
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_count, format_truncated_list

MAX_LISTED_COLUMNS = 5
IDS_CHANGED_CODE, VALUES_BLANKED_CODE = "entity_ids_changed", "values_blanked"


def build_id_changes(
    transaction: Transaction, ingestion: IngestionResult, final_ids: np.ndarray
) -> pd.DataFrame:
    """Return a row per existing record that gets another entity id, or whose entity ends.

    `final_ids` has the entity id of each row after the import.
    """
    previous_ids, first_new_id = transaction.snapshot.entity_ids, transaction.first_new_id
    moved_rows = np.flatnonzero((previous_ids > 0) & (previous_ids != final_ids))
    is_in_use = np.bincount(final_ids, minlength=transaction.next_id) > 0
    removed_ids = transaction.committed.entity_ids[ingestion.removed_rows]
    is_retired = ~np.isin(removed_ids, previous_ids)
    rows = np.append(moved_rows, ingestion.removed_rows[is_retired])
    before, after = np.append(previous_ids[moved_rows], removed_ids[is_retired]), final_ids[rows]
    change = np.select(
        [after == NO_ENTITY, after >= first_new_id, is_in_use[before]],
        ["retired", "split", "moved"],
        "merged",
    )
    keys = transaction.snapshot.gather_values(rows, ["source", "source_id"])
    table = pd.DataFrame({name: pd.array(values, dtype="str") for name, values in keys.items()})
    table = table.assign(
        change=pd.array(change, dtype="str"),
        before=before.astype(np.int64),
        after=pd.Series(after, dtype="Int64").mask(after == NO_ENTITY),
    )
    return table.sort_values("before", kind="stable", ignore_index=True)


def build_blanked_values(transaction: Transaction, ingestion: IngestionResult) -> pd.DataFrame:
    """Return a row per stored value that the import replaces with a blank."""
    is_updated = (ingestion.previous_rows >= 0) & (ingestion.rows != ingestion.previous_rows)
    columns = list(ingestion.mapping.values()) if is_updated.any() else []
    before, after = (
        transaction.snapshot.gather_values(rows[is_updated], columns)
        for rows in (ingestion.previous_rows, ingestion.rows)
    )
    ids, parts = ingestion.ids.filter(is_updated), []
    for column in columns:
        was_filled, is_filled = (
            pc.not_equal(pc.utf8_trim_whitespace(values[column].fill_null("")), "")
            for values in (before, after)
        )
        is_blanked = pc.and_not(was_filled, is_filled)
        values = {"source_id": ids.filter(is_blanked), "value": before[column].filter(is_blanked)}
        part = {name: pd.array(array, dtype="str") for name, array in values.items()}
        parts.append(pd.DataFrame(part).assign(column=column))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=["source_id", "column", "value"]).astype("str")


def describe_effects(id_changes: pd.DataFrame, blanked: pd.DataFrame) -> list[Diagnostic]:
    """Return a diagnostic on `id_changes` and one on `blanked`, unless they are empty."""
    diagnostics = []
    if len(id_changes):
        moved_count = int((id_changes["change"] != "retired").sum())
        ended_count = id_changes["before"][
            id_changes["change"].isin(["merged", "retired"])
        ].nunique()
        counts = {
            "Known records that get another entity id": moved_count,
            "Entity ids that end": ended_count,
        }
        message = " ".join(f"{label}: {count:,}." for label, count in counts.items() if count)
        diagnostics.append(Diagnostic(IDS_CHANGED_CODE, message))
    if len(blanked):
        columns = list(map(repr, blanked["column"].unique()))
        message = (
            f"Blank cells replace {format_count(len(blanked), 'stored value')} in "
            f"{format_truncated_list(columns, MAX_LISTED_COLUMNS)}."
        )
        diagnostics.append(Diagnostic(VALUES_BLANKED_CODE, message, "warning"))
    return diagnostics
