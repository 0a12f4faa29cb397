"""Export of a result as one workbook, or as sibling CSV or Parquet files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.api.results.golden import GoldenRecords, get_table_with_warnings
from workbench.api.results.households import HOUSEHOLD_ID, Households
from workbench.api.results.provenance import get_rejected_lines
from workbench.clustering.decisions import Decisions
from workbench.evaluation.overlap import SourceOverlap
from workbench.households.columns import HouseholdOptions
from workbench.io.headers import make_unique_name
from workbench.io.read import PathLike
from workbench.io.write import ProtectedPaths, WriteReport, write_tables
from workbench.standardize.text_conversion import to_text
from workbench.utils.labels import SOURCE_LEVELS

if TYPE_CHECKING:
    from workbench.api.project.project import Project
    from workbench.api.results.matches import Matches

PROJECT_TABLE_NAMES = ("masters", "crosswalk", "forwarding", "decisions", "rejected", "summary")


def export_matches(
    matches: Matches,
    path: PathLike,
    *,
    rules: Any = None,
    pins: Any = None,
    households: HouseholdOptions | None = None,
    exact: bool = False,
    protect: ProtectedPaths = None,
) -> WriteReport:
    """Write the labelled rows, masters, decisions, rejected lines and a summary."""
    answers = matches.decisions.table.map(to_text).astype("str")
    rejected = pd.DataFrame(get_rejected_lines(matches.table), columns=["line", "reason", "text"])
    golden = matches.mastered(rules, pins=pins)
    tables = {
        "rows": matches.labelled,
        "masters": get_table_with_warnings(golden),
        "decisions": answers,
        "rejected": rejected,
        "summary": _build_summary_table(
            matches.summary, matches.roles, matches.decisions, [*matches.notes, *golden.notes]
        ),
    }
    grouped = matches._get_households(households).with_rules(rules) if households else None
    if len(matches.columns):
        tables["sources"] = build_sources_table(matches.labels)
    tables = _add_optional_tables(tables, golden, grouped)
    return write_tables(tables, path, exact=exact, protect=protect)


def _add_optional_tables(
    tables: dict[str, pd.DataFrame], golden: GoldenRecords, households: Households | None
) -> dict[str, pd.DataFrame]:
    """Return `tables` with `households`, and with the skipped cells if `golden` has totals."""
    tables = add_households(tables, households) if households else dict(tables)
    if golden._has_totals:
        skipped = golden.skipped
        names = [name or "row" for name in skipped.index.names]
        tables["skipped"] = skipped.reset_index(allow_duplicates=True, names=names)
    return tables


def build_sources_table(labels: pd.Series) -> pd.DataFrame:
    """Return the counts of each source, followed by the entities that it shares with each."""
    overlap = SourceOverlap(labels)
    matrix = overlap.build_matrix().add_prefix("also in ").reset_index(drop=True)
    return overlap.build_summary().join(matrix)


def add_households(
    tables: dict[str, pd.DataFrame], households: Households
) -> dict[str, pd.DataFrame]:
    """Return `tables` with the households, and with a `household_id` for each row and master."""
    ids = dict.fromkeys(("rows", "crosswalk"), households.labels)
    ids["masters"] = households.crosswalk[HOUSEHOLD_ID]
    labelled = {
        name: insert_household_ids(tables[name], ids[name]) for name in ids if name in tables
    }
    return tables | labelled | {"households": households.table}


def insert_household_ids(table: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """Return `table` with `ids` after its cluster or entity id. An earlier column is renamed."""
    earlier_name = make_unique_name(f"earlier_{HOUSEHOLD_ID}", table.columns)
    table = table.rename(columns={HOUSEHOLD_ID: earlier_name})
    position = 3 if list(table.columns[:3]) == [*SOURCE_LEVELS, "entity_id"] else 1
    table.insert(position, HOUSEHOLD_ID, ids.to_numpy())
    return table


def export_project(
    project: Project, path: PathLike, *, exact: bool, protect: ProtectedPaths
) -> WriteReport:
    """Write `PROJECT_TABLE_NAMES`. The first table, the masters, goes to `path` itself."""
    decisions = project.decisions
    answers = pd.DataFrame(
        [(*a, *b, verdict) for a, b, verdict in decisions.table.to_numpy()],
        columns=["left_source", "left_id", "right_source", "right_id", "verdict"],
        dtype="str",
    )
    golden = project.mastered
    summary = _build_summary_table(project.summary, project.roles, decisions, golden.notes)
    frames = project.masters, project.crosswalk, project.forwarding, answers, project.rejected
    tables = dict(zip(PROJECT_TABLE_NAMES, (*frames, summary), strict=True))
    households = project.households if project._household_options else None
    tables = _add_optional_tables(tables, golden, households)
    return write_tables(tables, path, exact=exact, protect=protect)


def _build_summary_table(
    statistics: Mapping[str, Any], roles: Mapping[Any, str], decisions: Decisions, notes: list[str]
) -> pd.DataFrame:
    items = [
        *statistics.items(),
        ("matched on", [f"{name} ({role})" for name, role in roles.items()]),
    ]
    items += [(name, rule) for name, rule in decisions.rules.items() if rule]
    items += [("note", note) for note in notes]
    texts = [(name, to_text(value)) for name, value in items]
    return pd.DataFrame(texts, columns=["item", "value"], dtype="str")
