"""The import of a table into a project, and its per-row report."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.project.ambiguity import get_scored_links
from workbench.project.column_joins import describe_new_joins
from workbench.project.import_effects import (
    build_blanked_values,
    build_id_changes,
    describe_effects,
)
from workbench.project.incremental import find_positions
from workbench.project.ingestion import IncomingTable, ingest_table
from workbench.project.matching import count_new_rows, rematch_rows
from workbench.project.reclustering import ReclusterResult
from workbench.project.snapshot import AMBIGUOUS_ROWS
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic, Remedy

IMPORT_STATUSES = ("matched", "new", "ambiguous", "updated", "unchanged")
MATCHED, NEW, AMBIGUOUS, UPDATED, UNCHANGED = range(len(IMPORT_STATUSES))


def build_provenance(incoming: IncomingTable, mapping: dict[str, str]) -> dict[str, Any]:
    """Return the stored description of importing `incoming` with the column `mapping`."""
    options = {
        "id": incoming.id_column,
        "replace": incoming.replace,
        "skip_bad_ids": incoming.skip_bad_ids,
        "columns": {name: mapping.get(name) for name in incoming.table},
    }
    return {"source": incoming.source} | incoming.origin | options


class ImportOperation:
    """An import of `incoming`, applied to `transaction` on construction, with row statuses."""

    def __init__(
        self, transaction: Transaction, incoming: IncomingTable, overrides: MatchOverrides
    ) -> None:
        self._transaction, self.source = transaction, incoming.source
        self.ingestion = ingest_table(transaction, incoming)
        self.diagnostics = [*incoming.diagnostics, *self.ingestion.diagnostics]
        transaction.apply_overrides(overrides)
        self._reclustered = self._match_new_rows(overrides.model)
        self._entity_ids = transaction.compute_final_ids()
        self._status = self._compute_statuses()
        self.id_changes = build_id_changes(transaction, self.ingestion, self._entity_ids)
        self.blanked = build_blanked_values(transaction, self.ingestion)
        self.diagnostics += describe_effects(self.id_changes, self.blanked)
        if len(self.ingestion.rejected):
            transaction.tables["rejected"] = self.ingestion.rejected
        rows = transaction.tables.get("rows")
        if (
            rows is None
            or rows.column_names != incoming.input_headers
            or len(rows) != len(incoming.table)
        ):
            transaction.tables["input"] = incoming.build_input_table()
        transaction.extra_metadata["import"] = {
            "summary": self.summary,
            "notes": list(map(str, self.diagnostics)),
            "origin": build_provenance(incoming, self.ingestion.mapping),
        }

    def _match_new_rows(self, model: Model | None) -> ReclusterResult | None:
        """Link and cluster the new rows, or all rows if the model or the blocking changes."""
        transaction, previous = self._transaction, self._transaction.committed
        was_empty, is_model_stale = not previous.entity_ids.any(), count_new_rows(transaction)
        retrain = not model and (
            was_empty or (is_model_stale and not previous.config.is_model_user_supplied)
        )
        reclustered = rematch_rows(
            transaction, self.ingestion.invalidated_rows, model=model, retrain=retrain
        )
        config = transaction.snapshot.config
        self.diagnostics += describe_new_joins(config, previous.config)
        if not (model or was_empty) and config.model is not previous.config.model:
            message = "The model was trained again, and all records were matched anew."
            self.diagnostics.append(Diagnostic("model_retrained", message))
        elif is_model_stale and config.rows_added_since_training:
            message = "The project has outgrown its model."
            remedy = Remedy("Train it again by committing from Python", "retrain", True)
            self.diagnostics.append(Diagnostic("outgrown_model", message, remedy=remedy))
        return reclustered

    def _compute_statuses(self) -> np.ndarray:
        """Return an index into `IMPORT_STATUSES` for each accepted row."""
        rows = self.ingestion.rows
        previous_rows = self.ingestion.previous_rows
        first_new_row = self._transaction.first_new_row
        is_known = np.zeros(self._transaction.next_id, bool)
        is_known[self._entity_ids[self._transaction.snapshot.entity_ids > 0]] = True
        status = np.where(is_known[self._entity_ids[rows]], MATCHED, NEW)
        status[previous_rows >= 0] = UPDATED
        status[
            np.isin(rows, [row for row, annotation in self._ambiguous_rows.items() if annotation])
        ] = AMBIGUOUS
        status[rows < first_new_row] = UNCHANGED
        return status

    @property
    def _ambiguous_rows(self) -> Any:
        return self._transaction.snapshot.annotation_tables[AMBIGUOUS_ROWS]

    @property
    def summary(self) -> dict[str, Any]:
        """The row counts by status, and the counts of entity changes."""
        counts = np.bincount(self._status, minlength=len(IMPORT_STATUSES)).tolist()
        rejected_count = len(self.ingestion.rejected)
        return {
            "source": self.source,
            "rows": len(self._status) + rejected_count,
            **dict(zip(IMPORT_STATUSES, counts, strict=True)),
            "rejected": rejected_count,
            "removed": len(self.ingestion.removed_rows),
            **self._transaction.entity_counts,
        }

    @property
    def description(self) -> str:
        """The description of the log entry."""
        summary = self.summary
        counts = [
            f"{summary[status]:,} {status}"
            for status in (*IMPORT_STATUSES, "rejected", "removed")
            if summary[status]
        ]
        return f"Added to {self.source!r}: {', '.join(counts) or 'no rows'}."

    def build_row_report(self, *, include_new_ids: bool) -> pd.DataFrame:
        """Return a row per accepted row. New entity ids are NA unless `include_new_ids`."""
        rows = self.ingestion.rows
        entity_ids = pd.array(self._entity_ids[rows], "Int64")
        if not include_new_ids:
            entity_ids[self._entity_ids[rows] >= self._transaction.first_new_id] = pd.NA
        competing_entities = np.empty(len(rows), object)
        competing_entities.fill(())
        for index in np.flatnonzero(self._status == AMBIGUOUS):
            competing_entities[index] = tuple(
                int(self._entity_ids[row]) for row, _ in self._ambiguous_rows[rows[index]][0]
            )
        columns = {
            "source_id": pd.array(self.ingestion.ids, dtype="str"),
            "status": pd.array(IMPORT_STATUSES, dtype="str").take(self._status),
            "entity_id": entity_ids,
            "score": self._scores,
            "rivals": competing_entities,
        }
        return pd.DataFrame(columns)

    @cached_property
    def _scores(self) -> np.ndarray:
        """Each new row's best score with another row of its entity."""
        scores = np.full(len(self._status), np.nan)
        if self._reclustered:
            region, clustering, entity_ids = self._reclustered
            changed_indices = np.flatnonzero(self._status != UNCHANGED)
            positions = find_positions(region.rows, self.ingestion.rows[changed_indices])
            best_scores = np.full(len(entity_ids), np.nan)
            links = get_scored_links(clustering, positions)
            links = links[entity_ids[links.position] == entity_ids[links.other]]
            np.fmax.at(best_scores, links.position, links.score)
            duplicate_rows = positions[
                clustering.records.row_counts[clustering.records.row_to_record[positions]] > 1
            ]
            duplicate_rows = duplicate_rows[np.bincount(entity_ids)[entity_ids[duplicate_rows]] > 1]
            self_scores = clustering.scorer.to_public_score(
                clustering.scorer.score_pairs(
                    *[clustering.records.row_to_record[duplicate_rows]] * 2
                )
            )
            best_scores[duplicate_rows] = np.fmax(best_scores[duplicate_rows], self_scores)
            scores[changed_indices] = best_scores[positions]
        return scores
