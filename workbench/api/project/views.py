"""The read-only members of `wb.Project`. Each reflects the latest change of any session."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.base import Summary, render_result_html
from workbench.api.results.golden import GoldenRecords, get_table_with_warnings
from workbench.api.results.matches import Matches, RecipeBuilder
from workbench.clustering.decisions import Decisions
from workbench.io.databases.location import is_url
from workbench.io.lineage import record_inputs, track_inputs
from workbench.project import views
from workbench.project.operations import commit_settings
from workbench.project.regions import ClusteringRegion
from workbench.project.session import ProjectSession
from workbench.project.snapshot import ANSWERS, NO_ENTITY, ProjectSnapshot, RecordKey
from workbench.project.state import ProjectState
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import MatchOverrides
from workbench.scoring.base import resolve_threshold
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.model import Model
from workbench.standardize.text_conversion import to_text
from workbench.utils import progress
from workbench.utils.errors import WorkbenchError


@track_inputs(lambda self: ())
class ProjectViews:
    """A project's contents as tables and plain values."""

    def __init__(self, directory: str | PathLike[str], build_recipe: RecipeBuilder) -> None:
        if not isinstance(directory, (str, PathLike)):
            raise WorkbenchError(
                f"Expected the path of a folder, not a {type(directory).__name__}."
            )
        if is_url(directory):
            raise WorkbenchError("A project is a directory, so it needs a path and not a URL.")
        self.folder = Path(directory).expanduser().resolve()
        self._build_recipe = build_recipe
        self._session = ProjectSession(self.folder)
        self._view_cache: dict[Callable[..., Any], tuple[Any, Any]] = {}

    def _compute_view[View](self, build_view: Callable[[ProjectState], View]) -> View:
        with self._session.lock_state() as state, progress.show_progress_bar():
            return build_view(state)

    def _get_cached_view[View](
        self, build_view: Callable[[ProjectState], View], key: Callable[[ProjectState], Any]
    ) -> View:
        """Return the result of `build_view`, cached until the value of `key` changes."""
        with self._session.lock_state() as state, progress.show_progress_bar():
            cache_key = key(state)
            if build_view not in self._view_cache or self._view_cache[build_view][0] != cache_key:
                self._view_cache[build_view] = cache_key, build_view(state)
            return self._view_cache[build_view][1]

    @property
    def _config(self) -> ProjectConfig:
        return self._compute_view(lambda state: state.snapshot.config)

    @property
    def version(self) -> int:
        """The number of changes, including undo and redo."""
        return self._compute_view(_get_version)

    def __len__(self) -> int:
        return self._compute_view(lambda state: int(np.count_nonzero(state.snapshot.entity_ids)))

    @property
    def table(self) -> pd.DataFrame:
        """The records as text, indexed by (source, source_id), in import order."""
        return self._get_cached_view(_build_table, get_rows_cache_key).copy(deep=False)

    @property
    def crosswalk(self) -> pd.DataFrame:
        """One row for each record, in the order of `table`: source, source_id and entity_id."""
        return self._compute_view(views.build_crosswalk)

    @property
    def labels(self) -> pd.Series:
        """Each record's `entity_id`, on the index of `table`."""
        with self._session.lock_state() as state:
            entity_ids = state.snapshot.entity_ids
            return pd.Series(
                entity_ids[entity_ids != NO_ENTITY], self.table.index, np.int64, "entity_id"
            )

    @property
    def mastered(self) -> GoldenRecords:
        """Golden records with the origin and the alternates of each cell."""
        return self._get_cached_view(self._build_golden_records, _get_version)

    def _build_golden_records(self, state: ProjectState) -> GoldenRecords:
        config, labels = state.snapshot.config, self.labels.to_numpy()
        rules, pins = views.get_golden_rules(state), views.get_pins_by_record(state)
        return GoldenRecords(self.table, labels, config.roles, rules, pins, key="entity_id")

    @property
    def masters(self) -> pd.DataFrame:
        """One golden record for each entity, with its `entity_id`."""
        return get_table_with_warnings(self.mastered)

    @property
    def matches(self) -> Matches:
        """The records as `Matches`, to explain pairs and try thresholds without saving.

        Its clusters are the project's entities, but its `cluster_id` differs from `entity_id`.
        """
        return self._get_cached_view(self._build_matches, _get_version)

    def _build_matches(self, state: ProjectState) -> Matches:
        snapshot = state.snapshot
        if not snapshot.entity_ids.any():
            raise WorkbenchError("The project has no records yet. Add a table first.")
        # Always derive from the unconstrained run: successive updates could break ties differently.
        unconstrained = self._get_cached_view(
            self._build_unconstrained_matches, _get_links_cache_key
        )
        return _apply_decisions(snapshot, unconstrained)

    def _preview_matches(self, overrides: MatchOverrides) -> Matches:
        """Return what `matches` would be after committing `overrides`."""
        transaction = self._session.begin_dry_run()
        commit_settings(transaction, overrides, retrain=False)
        snapshot = transaction.snapshot
        return _apply_decisions(snapshot, self._cluster_under_rules(snapshot))

    def _build_unconstrained_matches(self, state: ProjectState) -> Matches:
        return self._cluster_under_rules(state.snapshot)

    def _cluster_under_rules(self, snapshot: ProjectSnapshot) -> Matches:
        region = ClusteringRegion(snapshot, snapshot.get_live_rows())
        rules = Decisions(**snapshot.config.standing_rules)
        settings = replace(snapshot.config.to_match_config(), fields=None, decisions=rules)
        table = region.table
        record_inputs(table, *self._session.store.reserved_paths)
        return Matches(table, region.cluster_rows(rules), settings, self._build_recipe)

    def members(self, entity_id: int) -> pd.DataFrame:
        """Return the records of an entity, or of the one that it was merged into.

        Parameters
        ----------
        entity_id : int
            A current or forwarded entity id.

        Returns
        -------
        pd.DataFrame
        """
        with self._session.lock_state() as state:
            rows = np.flatnonzero(state.snapshot.entity_ids == self.resolve(entity_id))
            return state.snapshot.to_indexed_frame(rows, state.snapshot.config.columns)

    def entity_of(self, record: Any) -> int:
        """Return the entity of a `(source, source_id)`.

        Parameters
        ----------
        record : tuple
            A (source, source_id).

        Returns
        -------
        int
        """
        with self._session.lock_state() as state:
            return int(
                state.snapshot.entity_ids[state.snapshot.require_rows([to_record_key(record)])[0]]
            )

    def resolve(self, entity_id: int) -> int:
        """Return the current id of `entity_id`: itself, or the id that it forwards to.

        Parameters
        ----------
        entity_id : int
            A current or forwarded entity id.

        Returns
        -------
        int
        """
        with self._session.lock_state() as state:
            if not isinstance(entity_id, (int, np.integer)) or not 0 < entity_id < state.next_id:
                raise WorkbenchError(f"There is no entity {entity_id!r}. See the masters.")
            if state.surviving_ids[entity_id] == NO_ENTITY:
                raise WorkbenchError(f"Entity {entity_id} is retired: it has no records any more.")
            return int(state.surviving_ids[entity_id])

    @property
    def forwarding(self) -> pd.DataFrame:
        """Each merged `entity_id`, and the current entity that it is `merged_into`."""
        return self._compute_view(views.build_redirect_table)

    @property
    def sources(self) -> pd.DataFrame:
        """Each source with its number of records, its id column and its column mapping."""
        return self._compute_view(views.build_sources_table)

    @property
    def imports(self) -> pd.DataFrame:
        """The report of each import."""
        return self._compute_view(views.build_imports_table)

    @property
    def rejected(self) -> pd.DataFrame:
        """The lines and rows that imports rejected, with the reason for each."""
        return self._compute_view(views.build_rejected_table)

    @property
    def ambiguous(self) -> pd.DataFrame:
        """The records that match several entities equally well and have no answer."""
        return self._compute_view(views.build_ambiguous_table)

    @property
    def history(self) -> pd.DataFrame:
        """Every change, oldest first."""
        return self._compute_view(views.build_history_table)

    def compare(self, before: int, after: int | None = None) -> pd.DataFrame:
        """Return the entities that appeared, split, merged or retired between two versions.

        `other` is the entity that one split from or merged into.

        Parameters
        ----------
        before : int
            The earlier version.
        after : int, optional
            The later version. The default is the current one.

        Returns
        -------
        pd.DataFrame
        """
        with self._session.lock_state() as state:
            later = state if after is None else state.replay_to_version(after)
            return views.compare_states(state.replay_to_version(before), later)

    @property
    def decisions(self) -> Decisions:
        """The answers, oldest first, and the persistent rules."""
        with self._session.lock_state() as state:
            answers = state.snapshot.get_answers(state.snapshot.annotation_tables[ANSWERS])
            return Decisions(answers=answers, **state.snapshot.config.standing_rules)

    @property
    def threshold(self) -> float:
        config = self._config
        if config.threshold is not None:
            return config.threshold
        if config.scorer and len(self):
            return self.matches.threshold
        return FellegiSunterScorer.default_threshold

    @property
    def model(self) -> Model | None:
        return self._config.model

    @property
    def roles(self) -> dict[Hashable, str]:
        """The role of each compared column."""
        return self._config.roles

    @property
    def fields(self) -> dict[str, str | None] | None:
        """The columns that were chosen for matching, or None if that is automatic."""
        fields = self._config.fields
        return fields and dict(fields)

    @property
    def directive(self) -> list[str]:
        """The directives that generate the candidate pairs; empty for automatic blocking."""
        return list(self._config.directives)

    @property
    def golden_rules(self) -> list[dict[str, Any]]:
        return deepcopy(self._config.golden_rules)

    @property
    def pins(self) -> dict[tuple[int, str], Any]:
        """The pinned value of each (entity_id, column)."""
        return self._compute_view(views.get_pins)

    @property
    def summary(self) -> Summary:
        with self._session.lock_state() as state:
            sizes = np.bincount(state.snapshot.entity_ids)[1:]
            return Summary(
                sources=len(state.snapshot.config.sources),
                records=int(sizes.sum()),
                entities=int(np.count_nonzero(sizes)),
                largest=int(sizes.max(initial=0)),
                decisions=sum(map(len, state.snapshot.annotation_tables[ANSWERS].values())) // 2,
                threshold=self.threshold,
                version=state.version,
            )

    def __repr__(self) -> str:
        return f"<Project {self.folder.name!r}: {self.summary!r}>"

    def _repr_html_(self) -> str:
        table = self.sources[["source", "records"]].to_html(index=False, max_rows=20)
        return render_result_html(f"Project {self.folder.name}", [repr(self.summary)], table)


def _apply_decisions(snapshot: ProjectSnapshot, unconstrained: Matches) -> Matches:
    """Return `unconstrained` under the answers, held pairs and threshold of `snapshot`."""
    decisions = ClusteringRegion(snapshot, snapshot.get_live_rows()).build_decisions()
    matches = (
        unconstrained if decisions == unconstrained.decisions else unconstrained.decide(decisions)
    )
    return matches.at(resolve_threshold(snapshot.config.threshold, matches.run.scorer))


def to_record_key(value: Any) -> RecordKey:
    """Return `value` as a normalized (source, source_id): 7 and "7" are the same id."""
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise WorkbenchError(f"{value!r} names no record. Give (source, source_id): ('crm', 17).")
    return str(value[0]), (to_text(value[1]) or "").strip()


def _get_version(state: ProjectState) -> int:
    return state.version


def get_rows_cache_key(state: ProjectState) -> Any:
    """Return a value that changes with the live rows and the columns."""
    versions = (
        applied.entry.version
        for applied in reversed(state.applied)
        if applied.entry.action in ("add", "remove") or "rebuilt" in applied.entry.metadata
    )
    return next(versions, 0), state.snapshot.config.columns


def _get_links_cache_key(state: ProjectState) -> Any:
    config = state.snapshot.config
    return (
        get_rows_cache_key(state),
        state.snapshot.link_segments,
        config.model,
        config.standing_rules,
        config.scorer,
        config.clusterer,
    )


def _build_table(state: ProjectState) -> pd.DataFrame:
    return state.snapshot.to_indexed_frame(
        state.snapshot.get_live_rows(), state.snapshot.config.columns
    )
