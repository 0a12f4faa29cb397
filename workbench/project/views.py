"""The state of a project as DataFrames and mappings."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.clustering.decisions import UNSURE
from workbench.io.frames import to_frame
from workbench.io.headers import make_unique_name
from workbench.project.import_operation import IMPORT_STATUSES
from workbench.project.ingestion import REJECTED_ROWS_SCHEMA
from workbench.project.snapshot import AMBIGUOUS_ROWS, ANSWERS, KEY_COLUMNS, NO_ENTITY, PINS
from workbench.project.source_log import list_imports
from workbench.project.state import ProjectState
from workbench.project.transaction import ENTITY_COUNT_KEYS
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.survivorship.column_resolver import rank_sources
from workbench.survivorship.rules import AGGREGATE_RULE_NAMES, GoldenRule, parse_golden_rules
from workbench.utils.errors import WorkbenchError


def build_crosswalk(state: ProjectState) -> pd.DataFrame:
    """Return the source, source id and entity id of each live record."""
    rows = state.snapshot.get_live_rows()
    entity_ids = state.snapshot.entity_ids[rows].astype(np.int64)
    return state.snapshot.to_frame(rows, KEY_COLUMNS).assign(entity_id=entity_ids)


def build_redirect_table(state: ProjectState) -> pd.DataFrame:
    """Return each merged entity id with its current id, which is NA if that was retired."""
    ended_ids = np.sort(state.id_redirects[:, 0]).astype(np.int64)
    surviving_ids = pd.array(state.surviving_ids[ended_ids], "Int64")
    surviving_ids[state.surviving_ids[ended_ids] == NO_ENTITY] = pd.NA
    return pd.DataFrame({"entity_id": ended_ids, "merged_into": surviving_ids})


def build_sources_table(state: ProjectState) -> pd.DataFrame:
    """Return the record count, id column and column mapping of each source."""
    snapshot = state.snapshot
    entries = [
        (name, len(snapshot.get_source_rows(name)), source["id"], dict(source["columns"]))
        for name, source in snapshot.config.sources.items()
    ]
    return pd.DataFrame(entries, columns=["source", "records", "id", "columns"])


def build_imports_table(state: ProjectState) -> pd.DataFrame:
    """Return the summary of each active import."""
    entries = [
        {"version": entry.version, "time": entry.time, "file": report["origin"].get("path")}
        | report["summary"]
        | {"notes": list(report["notes"])}
        for entry, _ in list_imports(state)
        for report in [entry.metadata["import"]]
    ]
    counts = ["rows", *IMPORT_STATUSES, "rejected", "removed", *ENTITY_COUNT_KEYS]
    return _build_timestamped_table(
        entries, ["version", "time", "source", "file", *counts, "notes"]
    )


def build_rejected_table(state: ProjectState) -> pd.DataFrame:
    """Return the rejected rows of all imports in force."""
    files: list[tuple[Any, dict[str, Any]]] = []
    for entry in (applied.entry for applied in state.applied):
        metadata = entry.metadata
        if entry.action == "remove":
            files = [item for item in files if item[0] in metadata["setup"]["sources"]]
        elif source := metadata.get("rebuilt"):  # Its table covers all imports of the source.
            files = [item for item in files if item[0] != source]
        elif "import" in metadata:
            source = metadata["import"]["origin"]["source"]
        if "rejected" in metadata["files"]:
            files.append((source, metadata["files"]["rejected"]))
    tables = [REJECTED_ROWS_SCHEMA.empty_table().add_column(0, "source", pa.array([], TEXT_TYPE))]
    for source, file in files:
        table = state.store.read_table(file)
        sources = pa.repeat(pa.scalar(source, TEXT_TYPE), len(table))
        tables.append(table.add_column(0, "source", sources))
    return to_frame(pa.concat_tables(tables))


def build_history_table(state: ProjectState) -> pd.DataFrame:
    """Return a row per log entry, with a flag for the undone and the reverted changes."""
    active_versions = {applied.entry.version for applied in state.applied}
    active_versions -= set(state.snapshot.config.reverted_versions)
    entries = [
        (*entry[:4], entry.version not in active_versions and "target" not in entry.metadata)
        for entry in state.log
    ]
    return _build_timestamped_table(entries, ["version", "time", "action", "description", "undone"])


def _build_timestamped_table(entries: list[Any], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(entries, columns=columns)
    return table.assign(time=pd.to_datetime(table["time"], utc=True, errors="coerce"))


def build_ambiguous_table(state: ProjectState) -> pd.DataFrame:
    """Return a row per unanswered ambiguous record and competing record of another entity."""
    snapshot, entity_ids = state.snapshot, state.snapshot.entity_ids
    entries = [
        (row, competitor, score)
        for row, (competitors, _) in sorted(snapshot.annotation_tables[AMBIGUOUS_ROWS].items())
        for competitor, score in competitors
        if NO_ENTITY != entity_ids[row] != entity_ids[competitor] != NO_ENTITY
    ]
    rows, competitors = (np.array([item[index] for item in entries], np.int32) for index in (0, 1))
    answers = snapshot.annotation_tables[ANSWERS]
    unanswered = [
        (*record, entity_ids[row], *competitor_record, entity_ids[competitor], score)
        for (row, competitor, score), record, competitor_record in zip(
            entries,
            snapshot.get_record_keys(rows),
            snapshot.get_record_keys(competitors),
            strict=True,
        )
        if all(verdict == UNSURE for _, verdict, _ in answers.get(record, ()))
    ]
    record_columns = [*KEY_COLUMNS, "entity_id"]
    return pd.DataFrame(
        unanswered,
        columns=[*record_columns, *(f"rival_{name}" for name in record_columns), "score"],
    )


def get_pins(state: ProjectState) -> dict[tuple[int, str], Any]:
    """Return the pinned value of each (entity id, column). After a merge, the latest applies."""
    entries = [
        (version, int(state.surviving_ids[entity_id]), column, value)
        for entity_id, annotation in state.snapshot.annotation_tables[PINS].items()
        for column, value, version in annotation
    ]
    return {
        (entity_id, column): value
        for _, entity_id, column, value in sorted(entries, key=lambda item: item[0])
        if entity_id != NO_ENTITY and column in state.snapshot.config.columns
    }


def get_golden_rules(state: ProjectState) -> list[GoldenRule]:
    """Return the active rules. One whose ranked sources are all removed becomes the default."""
    rules = parse_golden_rules(state.snapshot.config.golden_rules)
    columns = state.snapshot.config.columns
    for index, rule in enumerate(rules):
        if rule.name in AGGREGATE_RULE_NAMES and rule.by and len(rule.columns) == 1:
            # A later import may have added a column of the same name.
            rules[index] = rule._replace(columns=(make_unique_name(str(rule.columns[0]), columns),))
        try:
            if rule.order:
                rank_sources(rule, state.snapshot.get_distinct_values(str(rule.by)))
        except WorkbenchError:
            rules[index] = GoldenRule(rule.columns)
    return rules


def get_pins_by_record(state: ProjectState) -> dict[Any, Any]:
    """Return the result of `get_pins`, keyed by one record of each entity."""
    pinned, entity_ids = get_pins(state), state.snapshot.entity_ids
    rows = np.flatnonzero(np.isin(entity_ids, [entity_id for entity_id, _ in pinned]))
    record_by_entity = dict(
        zip(entity_ids[rows].tolist(), state.snapshot.get_record_keys(rows), strict=True)
    )
    return {
        (record_by_entity[entity_id], column): value
        for (entity_id, column), value in pinned.items()
    }


def compare_states(before: ProjectState, after: ProjectState) -> pd.DataFrame:
    """Return the entities that appeared, split, merged or retired from `before` to `after`."""
    old_crosswalk, new_crosswalk = build_crosswalk(before), build_crosswalk(after)
    shared_records = old_crosswalk.merge(new_crosswalk, on=KEY_COLUMNS, suffixes=("_old", "_new"))
    overlaps = (
        shared_records.groupby(["entity_id_old", "entity_id_new"])
        .size()
        .rename("rows")
        .reset_index()
    )
    overlaps = overlaps.sort_values("rows", ascending=False, kind="stable")

    def find_exclusive_entities(
        crosswalk: pd.DataFrame, other_crosswalk: pd.DataFrame, suffix: str, change_names: list[str]
    ) -> Any:
        ids = np.setdiff1d(crosswalk["entity_id"], other_crosswalk["entity_id"])
        largest_overlaps = overlaps.drop_duplicates(f"entity_id_{suffix}").set_index(
            f"entity_id_{suffix}"
        )
        counterparts = largest_overlaps.iloc[:, 0].astype("Int64").reindex(ids).array
        change = pd.array(change_names, dtype="str").take(np.asarray(pd.isna(counterparts), int))
        return pd.DataFrame({"entity_id": ids, "change": change, "other": counterparts})

    created_entities = find_exclusive_entities(
        new_crosswalk, old_crosswalk, "new", ["split", "appeared"]
    )
    ended_entities = find_exclusive_entities(
        old_crosswalk, new_crosswalk, "old", ["merged", "retired"]
    )
    return pd.concat([created_entities, ended_entities]).sort_values("entity_id", ignore_index=True)
