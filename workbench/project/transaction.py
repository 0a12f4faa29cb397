"""A pending change. It is invisible to the project until it is appended to the log."""

import json
from collections import ChainMap
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.blocking.directive import parse_directives
from workbench.kernels.pairs import unpack_pairs
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.stage_registry import CLUSTERERS, SCORERS, serialize_stage
from workbench.project.snapshot import NO_ENTITY, ProjectSnapshot, append_segments
from workbench.project.state import EntityChanges
from workbench.project.storage.segments import KEY_VERSION
from workbench.schema.roles import FieldsLike, parse_user_roles
from workbench.scoring.base import resolve_threshold
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.model import Model
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

UNASSIGNED_ENTITY = -1  # The entity id of a new row before clustering.
ENTITY_COUNT_KEYS = ("appeared", "merged", "split", "retired")


class MatchOverrides(NamedTuple):
    """Changes to the stored `MatchConfig` fields and the threshold. None keeps a setting."""

    fields: FieldsLike = None
    directive: Any = None
    max_edit_distance: int | None = None
    threshold: float | None = None
    model: Model | None = None
    scorer: Any = None
    clusterer: Any = None
    ignore: Collection[str] | None = None
    exclude: Collection[Hashable] | None = None
    comparisons: Any = None

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> MatchOverrides:
        """Return the overrides among `arguments`, which has an item for every field."""
        return cls(**{name: arguments[name] for name in cls._fields})

    @classmethod
    def from_config(cls, config: MatchConfig, threshold: float | None) -> MatchOverrides:
        """Return the overrides that set a new project to `config` and `threshold`."""
        settings = {name: getattr(config, name) for name in cls._fields if name != "threshold"}
        return cls(threshold=threshold, **settings)


class Transaction:
    """A copy-on-write snapshot, and the log entry that produces it."""

    def __init__(self, snapshot: ProjectSnapshot, version: int, next_id: int) -> None:
        self._annotation_edits: dict[str, dict[Any, tuple]] = {
            name: {} for name in snapshot.annotation_tables
        }
        annotation_tables = {
            name: ChainMap(self._annotation_edits[name], table)
            for name, table in snapshot.annotation_tables.items()
        }
        self.snapshot = replace(snapshot, annotation_tables=dict(annotation_tables))
        self.committed = snapshot
        self.version, self.first_new_id, self.next_id = version, next_id, next_id
        self.first_new_row = len(snapshot.entity_ids)
        self.entity_counts = dict.fromkeys(ENTITY_COUNT_KEYS, 0)
        self.tables: dict[str, pa.Table] = {}
        self.extra_metadata: dict[str, Any] = {}
        self.is_forced = False  # Whether to log the change even if the snapshot is unchanged.
        self._assignments = [np.zeros((0, 2), np.int32)]
        self._redirects = [np.zeros((0, 2), np.int32)]

    def update_config(self, **changes: Any) -> None:
        """Replace the fields of the `ProjectConfig` that are keys of `changes`."""
        self.snapshot.config = self.snapshot.config.model_copy(update=changes)

    def apply_overrides(self, overrides: MatchOverrides) -> None:
        """Validate `overrides`, and apply all of them except the model."""
        fields, directive, max_edit_distance, threshold, model, *_ = overrides
        columns = self.snapshot.config.columns
        validated = MatchConfig(
            model=model,
            scorer=overrides.scorer,
            clusterer=overrides.clusterer,
            ignore=overrides.ignore or (),
            exclude=() if overrides.exclude is None else overrides.exclude,
            comparisons=overrides.comparisons,
        )
        if overrides.scorer is not None:
            scorer = to_stored_stage(overrides.scorer, SCORERS)
            if scorer != self.snapshot.config.scorer:  # A threshold is on its scorer's scale.
                self.update_config(scorer=scorer, threshold=None)
        if overrides.clusterer is not None:
            self.update_config(clusterer=to_stored_stage(overrides.clusterer, CLUSTERERS))
        if overrides.ignore is not None:
            self.update_config(ignore=list(map(str, validated.ignore)))
        if overrides.exclude is not None:
            self.update_config(
                exclude=[find_column(name, columns, "exclude") for name in validated.exclude]
            )
        if overrides.comparisons is not None:
            self.update_config(comparisons=validated.to_dict(columns).get("comparisons", {}))
        if fields is not None:
            self.update_config(fields=parse_user_roles(pd.DataFrame(columns=columns), fields))
        if directive is not None:
            parsed = parse_directives(directive) if directive else ()
            self.update_config(
                directives=[
                    str(parsed_directive.spelled_as(columns)) for parsed_directive in parsed
                ]
            )
        if max_edit_distance is not None:
            if not isinstance(max_edit_distance, (int, np.integer)) or max_edit_distance < 0:
                raise WorkbenchError(
                    f"max_edit_distance={max_edit_distance!r} must be a non-negative integer."
                )
            self.update_config(max_edit_distance=int(max_edit_distance))
        if self.snapshot.config.scorer and isinstance(threshold, int | float | np.number):
            self.update_config(threshold=float(threshold))  # Clustering validates its range.
        elif threshold is not None:
            self.update_config(threshold=resolve_threshold(threshold, FellegiSunterScorer))  # type: ignore[arg-type]

    def write_annotation(self, table_name: str, key: Any, annotation: tuple) -> None:
        """Replace the value under `key` in the annotation table `table_name`."""
        if annotation == self.committed.annotation_tables[table_name].get(key, ()):
            self._annotation_edits[table_name].pop(key, None)
        else:
            self._annotation_edits[table_name][key] = annotation

    def add_row_segment(
        self, source: str, columns: dict[str, str], inherited_ids: np.ndarray
    ) -> np.ndarray:
        """Append the rows in `tables`, and return their row numbers.

        `inherited_ids` has each row's previous entity id, or `UNASSIGNED_ENTITY`.
        """
        self.extra_metadata["batch"] = {
            "source": source,
            "count": len(inherited_ids),
            "columns": columns,
        }
        append_segments(self.snapshot, {"batch": self.extra_metadata["batch"]}, self._get_table)
        self.snapshot.entity_ids[self.first_new_row :] = inherited_ids
        return np.arange(self.first_new_row, len(self.snapshot.entity_ids), dtype=np.int32)

    def add_links(
        self, links: np.ndarray, keys: dict[str, np.ndarray], *, replace_previous: bool
    ) -> None:
        """Store `links` (packed row pairs) and the blocking `keys` of new rows."""
        self.tables["links"] = pa.table(list(unpack_pairs(links)), ["left", "right"])
        self.tables["keys"] = pa.table(keys)
        self.extra_metadata["links"] = {"replace": replace_previous, "release": KEY_VERSION}
        append_segments(self.snapshot, {"links": self.extra_metadata["links"]}, self._get_table)

    def _get_table(self, table_name: str) -> pa.Table:
        return self.tables.get(table_name, pa.table({}))

    def reassign_rows(self, rows: np.ndarray, entity_ids: np.ndarray) -> None:
        """Give `rows` other `entity_ids`, which a later clustering takes as their previous ids."""
        self.snapshot.entity_ids = self.snapshot.entity_ids.copy()
        self.snapshot.entity_ids[rows] = entity_ids
        self._assignments.append(np.column_stack([rows, entity_ids]))

    def retire_rows(self, rows: np.ndarray) -> np.ndarray:
        """Remove `rows`. Return the remaining rows of their entities, and their neighbours."""
        if not len(rows):
            return rows
        affected_entities = np.unique(self.snapshot.entity_ids[rows])
        self.reassign_rows(rows, np.full(len(rows), NO_ENTITY, np.int32))
        entity_ids = self.snapshot.entity_ids
        remaining_rows = np.flatnonzero(np.isin(entity_ids, affected_entities)).astype(np.int32)
        self.entity_counts["retired"] += len(affected_entities) - len(
            np.unique(entity_ids[remaining_rows])
        )
        neighbours = np.concatenate(unpack_pairs(self.snapshot.find_incident_links(rows)))
        return np.union1d(remaining_rows, neighbours[entity_ids[neighbours] != NO_ENTITY])

    def assign_entities(
        self, rows: np.ndarray, entity_ids: np.ndarray, redirects: np.ndarray
    ) -> None:
        """Record the `entity_ids` of `rows`. Call it last: `snapshot` is not updated."""
        is_changed = (entity_ids != self.snapshot.entity_ids[rows]) | (rows >= self.first_new_row)
        self._assignments.append(np.column_stack([rows[is_changed], entity_ids[is_changed]]))
        self.add_redirects(redirects)

    def add_redirects(self, redirects: np.ndarray) -> None:
        """Record (merged id, surviving id) pairs. A pair of equal ids cancels a redirect."""
        self._redirects.append(redirects)

    def compute_final_ids(self) -> np.ndarray:
        """Return the entity id that each row has after the commit."""
        entity_ids = self.snapshot.entity_ids.copy()
        for assignments in self._assignments:
            entity_ids[assignments[:, 0]] = assignments[:, 1]
        return entity_ids

    def build_entity_changes(self) -> EntityChanges:
        return EntityChanges(np.concatenate(self._assignments), np.concatenate(self._redirects))

    def build_metadata(self) -> dict[str, Any]:
        """Return the JSON part of the log entry."""
        annotations = [
            (table_name, *edit)
            for table_name, edits in self._annotation_edits.items()
            for edit in edits.items()
        ]
        return self.extra_metadata | {
            "setup": self.snapshot.config.serialize_changes(self.committed.config),
            "pages": annotations,
            "next_id": self.next_id,
            "counts": self.entity_counts,
        }

    def is_empty(self) -> bool:
        """Return whether committing this transaction would change nothing."""
        is_edited = self.snapshot.config.differs_from(self.committed.config) or any(
            self._annotation_edits.values()
        )
        return not (
            is_edited
            or self.is_forced
            or "links" in self.tables
            or len(self.build_entity_changes().assignments)
        )


def to_stored_stage(setting: Any, registry: dict[str, Any]) -> Any:
    """Return a scorer or clusterer as JSON values, or None for the default of `registry`."""
    stored = json.loads(json.dumps(serialize_stage(setting), default=float))
    default_name = next(iter(registry))
    return None if stored in (default_name, {"name": default_name}, {}) else stored
