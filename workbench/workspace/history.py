"""Queries on the log: the change that a new setting would cancel, and what can be taken back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.project import views
from workbench.project.state import ProjectState
from workbench.project.storage.config import ProjectConfig
from workbench.project.storage.store import LogEntry

_TUNED_FIELDS = ("fields", "directives", "max_edit_distance", "scorer", "threshold")


def find_inverse_change(
    state: ProjectState, source: str | None = None, **settings: Any
) -> int | None:
    """Return the version of the latest change of `settings`, if they are its previous values.

    Reverting that change, unlike making the opposite one, also restores the entity ids and the
    model. `settings` are fields of `ProjectConfig`, or the `fixes` or `stated` options of `source`.
    """
    after = state.snapshot.config
    for index in reversed(range(len(state.applied))):
        entry, before = state.applied[index].entry, state.applied[index].config
        if entry.action in ("purge", "match") or "reverts" in entry.metadata:
            return None
        if source is None and _select_fields(before, settings) != _select_fields(after, settings):
            expected = _select_fields(after, _TUNED_FIELDS) | settings
            is_inverse = (
                entry.action == "commit" and _select_fields(before, _TUNED_FIELDS) == expected
            )
            # A model that was learned from answers must outlast a threshold that came with it.
            has_own_model = after.model is not before.model and after.fields == before.fields
            return entry.version if is_inverse and not has_own_model else None
        origin = entry.metadata.get("import", {}).get("origin", {})
        if source is not None and source in (entry.metadata.get("rebuilt"), origin.get("source")):
            return entry.version if _restores_source(state, index, source, settings) else None
        after = before
    return None


def _select_fields(config: ProjectConfig, names: Any) -> dict[str, Any]:
    return {name: getattr(config, name) for name in names}


def _restores_source(
    state: ProjectState, index: int, source: str, settings: Mapping[str, Any]
) -> bool:
    metadata, before = state.applied[index].entry.metadata, state.applied[index].config
    if "fixes" in settings:
        is_fix_revision = metadata.get("revision", {}).keys() & {"id", "fixes"} == {"fixes"}
        return is_fix_revision and before.sources[source]["fixes"] == settings["fixes"]
    superseded = metadata.get("import", {}).get("origin", {}).get("supersedes")
    if superseded is None:
        return False
    return (
        state.log[superseded - 1].metadata["import"]["origin"].get("stated") == settings["stated"]
    )


class HistoryOverview(NamedTuple):
    """The log as the History step shows it."""

    changes: pd.DataFrame  # Indexed by version, newest first, without undo and redo entries.
    undo_entry: LogEntry | None  # The change that an undo takes back.
    redo_entry: LogEntry | None


class SourceOverview(NamedTuple):
    """The sources and imports as the Sources step shows them."""

    sources: pd.DataFrame  # Indexed by name. `records` is NA for a removed, unpurged source.
    imports: pd.DataFrame  # Indexed by version, newest first.


def build_history_overview(state: ProjectState) -> HistoryOverview:
    """Return each change with its `status`: "in force", "undone" or "taken back"."""
    table = views.build_history_table(state).set_index("version")
    table = table[~table["action"].isin(["undo", "redo"])]
    active_versions = [applied.entry.version for applied in state.applied]
    status = np.select(
        [~table.index.isin(active_versions), table["undone"]], ["undone", "taken back"], "in force"
    )
    metadata = [state.log[version - 1].metadata for version in table.index]
    changes = table.assign(
        status=status,
        entity_counts=pd.Series([item["counts"] for item in metadata], table.index, object),
        file=[item["import"]["origin"]["path"] if "import" in item else None for item in metadata],
    )
    latest = state.applied[-1].entry if state.applied else None
    return HistoryOverview(
        changes[::-1],
        latest if latest and latest.action != "purge" else None,
        state.undone[-1] if state.undone else None,
    )


def build_source_overview(state: ProjectState) -> SourceOverview:
    """Return the sources in use, the removed ones whose rows are still stored, and the imports."""
    imports = views.build_imports_table(state).set_index("version")
    sources = views.build_sources_table(state).set_index("source")[["records", "id"]]
    if state.snapshot.config.is_deferred:
        sources["records"] = imports["new"].sum()
    origins = [
        entry.metadata["import"]["origin"] for entry in state.log if "import" in entry.metadata
    ]
    stored_names = [origin["source"] for origin in origins if origin["columns"]]  # Not purged.
    sources = sources.astype({"records": "Int64"}).reindex(
        list(dict.fromkeys([*sources.index, *stored_names]))
    )
    import_counts = imports["source"].value_counts().reindex(sources.index, fill_value=0)
    return SourceOverview(sources.assign(imports=import_counts), imports[::-1])
