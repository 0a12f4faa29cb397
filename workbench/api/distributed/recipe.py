"""Recipe replay and export on a Dask cluster."""

import re
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.dedupe import run_dedupe
from workbench.api.distributed.rules import require_row_wise
from workbench.api.project.recipe import Recipe
from workbench.api.project.recipe_sections import (
    parse_settings,
    prepare_input,
    select_read_options,
    serialize_decisions,
    serialize_settings,
)
from workbench.api.results.distributed.matches import DistributedMatches
from workbench.clustering.decisions import Decisions
from workbench.distributed.backend import DaskBackend, map_partitions
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    open_partitioned_table,
    transform_partitions,
    validate_output_directory,
)
from workbench.io.databases.location import find_database
from workbench.io.read import read
from workbench.io.write import WriteReport
from workbench.project.ingestion import hash_rows
from workbench.project.row_references import RowReferences
from workbench.project.storage.recipe_format import RECIPE_FORMAT_VERSION, drop_empty_settings
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.progress import show_progress_bar

_CHECKSUM = re.compile("[0-9a-f]{16}")


def run_recipe(recipe: Recipe, table: Any, client: Any) -> DistributedMatches:
    """Run `Recipe.run` on Dask."""
    document = recipe._document
    inputs = document.get("input") or [{}]
    if len(inputs) > 1 or "source" in inputs[0]:
        raise WorkbenchError(
            "The recipe of a project, or of several sources, does not run on a cluster."
        )
    if "households" in document:
        raise WorkbenchError("Households are not formed on a cluster. Remove [households].")
    input_spec = {key: value for key, value in inputs[0].items() if key != "checksum"}
    if (table := input_spec.get("path") if table is None else table) is None:
        raise WorkbenchError(
            "The recipe names no file.",
            code="recipe_without_input",
            remedy=Remedy("Give the table or Parquet directory to match", "table"),
        )
    if find_database(table):
        table = read(table, **select_read_options(input_spec, table))
    for step in input_spec.get("fixes", ()):
        texts = {name: step.get(name, "") for name in ("fixes", "definitions")}
        require_row_wise(rules=step.get("checks", ""), **texts)
    diagnostics: list[Diagnostic] = []
    with show_progress_bar():
        partitioned = open_partitioned_table(table, DaskBackend(client))
        prepared_meta = prepare_input(input_spec, partitioned.meta, diagnostics)
        if input_spec.get("fixes") or not prepared_meta.columns.equals(partitioned.meta.columns):
            partitioned = transform_partitions(
                partitioned, partial(prepare_input, input_spec, diagnostics=[])
            )
        decisions = recipe._resolve_decisions(
            _collect_referenced_rows(recipe, partitioned), diagnostics
        )
    if pin_count := len(document.get("golden", {}).get("pins", ())):
        message = f"Left out {format_count(pin_count, 'pin')}: pins do not apply on a cluster."
        diagnostics.append(Diagnostic("pins_skipped", message, "warning"))
    matches: Any = run_dedupe(partitioned, *parse_settings(document, decisions))
    return replace(matches, _notes=[*diagnostics, *matches.diagnostics])


def _collect_referenced_rows(recipe: Recipe, table: PartitionedTable) -> pd.DataFrame:
    """Return the rows of `table` whose checksums `recipe` lists."""
    if not (checksums := recipe._document.get("row_checksums")):
        return table.meta
    frames = map_partitions(_select_by_checksum, table.frames, set(checksums.values()))
    return table.collect_frames("Finding the decided rows", frames)


def _select_by_checksum(frame: pd.DataFrame, checksums: set[str]) -> pd.DataFrame:
    hashes = np.array([int(text, 16) for text in checksums if _CHECKSUM.fullmatch(text)], np.uint64)
    return frame[np.isin(hash_rows(frame), hashes)]


def _select_by_label(frame: pd.DataFrame, labels: list[Hashable]) -> pd.DataFrame:
    return frame[frame.index.isin(labels)]


def export(recipe: Recipe, matches: DistributedMatches, path: str | PathLike[str]) -> WriteReport:
    """Write the rows to the directory `path`, and the golden records to `<path>_masters`."""
    validate_output_directory(path, matches._table.source_path)
    masters_directory = Path(path).with_stem(f"{Path(path).stem}_masters")
    validate_output_directory(masters_directory, matches._table.source_path)
    report = matches.export(path)
    return report._replace(
        paths=[*report.paths, *matches.export_golden(masters_directory, recipe.rules).paths]
    )


def build_distributed_recipe(matches: DistributedMatches) -> Recipe:
    """Return the recipe that reproduces `matches`."""
    columns, source = matches._table.meta.columns, matches._table.source_path
    steps = [dict(step) for step in matches._table.meta.attrs.get("fixes", ())]
    decisions, table = matches.settings.decisions or Decisions(), matches._table
    pairs = [*(answer[:2] for answer in decisions.answers), *decisions.held]
    rows = table.meta
    if labels := [label for pair in pairs for label in pair]:
        frames = map_partitions(_select_by_label, table.frames, labels)
        rows = table.collect_frames("Finding the decided rows", frames)
    numbers, checksums = RowReferences(rows).build_references(labels)
    document = {
        "format": RECIPE_FORMAT_VERSION,
        "input": [
            drop_empty_settings(
                {"path": source and str(source), "fixes": steps, "use": list(columns)}
            )
        ],
        "matching": serialize_settings(matches.settings, columns, matches.threshold),
        "decisions": serialize_decisions(decisions, numbers),
        "row_checksums": checksums,
        "model": matches.model.to_dict(frequencies=True),
    }
    return Recipe(drop_empty_settings(document))
