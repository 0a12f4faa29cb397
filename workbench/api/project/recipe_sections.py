"""Conversion between the sections of a recipe and tables, settings and decisions."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.results.provenance import get_provenance, get_read_warnings
from workbench.clustering.decisions import VERDICTS, Decisions
from workbench.io.databases.location import find_database
from workbench.io.read import read_with_report
from workbench.io.tables import as_table
from workbench.pipeline.config import MatchConfig
from workbench.project.row_references import RowReferences
from workbench.project.storage.recipe_format import (
    drop_empty_settings,
)
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

_PAIR_KINDS = (*VERDICTS, "held")


def prepare_input(
    input_spec: Mapping[str, Any], table: Any, diagnostics: list[Diagnostic]
) -> pd.DataFrame:
    """Read and fix an input. Steps that `table` has already undergone are not repeated."""
    table = input_spec.get("path") if table is None else table
    if isinstance(table, (list, tuple, Mapping)):
        raise WorkbenchError(f"The recipe has one input, but got {len(table)} tables.")
    if table is None:
        raise WorkbenchError(
            "The recipe was made from a table in memory, so it names no file.",
            code="recipe_without_input",
            remedy=Remedy("Give the table or file to match", "table"),
        )
    if isinstance(table, (str, os.PathLike)):
        table = read_with_report(table, **select_read_options(input_spec, table))[0]
        diagnostics += get_read_warnings(table)
    frame, steps = as_table(table), input_spec.get("fixes", [])
    applied_steps = get_provenance(frame)["fixes"]
    frame = apply_preparation_steps(
        frame,
        steps[len(applied_steps) :] if steps[: len(applied_steps)] == applied_steps else steps,
    )
    requested = input_spec.get("use", frame.columns)
    used = list(dict.fromkeys(find_column(name, frame.columns, "recipe") for name in requested))
    if unused := [name for name in frame.columns if name not in used]:
        message = f"Left out the columns {unused}, which the recipe does not use."
        diagnostics.append(Diagnostic("unused_columns", message))
    if "checksum" in input_spec and input_spec["checksum"] != RowReferences(frame[used]).checksum:
        rows = f"The rows of {input_spec['source']!r}" if "source" in input_spec else "These rows"
        message = f"{rows} differ from those that the recipe was made from."
        diagnostics.append(Diagnostic("input_changed", message))
    return frame[used]


def select_read_options(input_spec: Mapping[str, Any], path: Any) -> Mapping[str, Any]:
    """Return the recorded read options if they apply to `path`, which may be a replacement."""
    options = input_spec.get("read", {})
    if options.keys() & {"table", "query"} and path != input_spec.get("path"):
        database = find_database(path)
        return options if database and not (database.table or database.query) else {}
    has_same_format = Path(path).suffix.lower() == Path(input_spec.get("path", path)).suffix.lower()
    return options if has_same_format else {}


def parse_settings(
    document: Mapping[str, Any], decisions: Decisions | None = None
) -> tuple[MatchConfig, float | None]:
    """Return the configuration and the threshold in the [matching] and [model] of `document`."""
    matching, stored_model = dict(document.get("matching", {})), document.get("model")
    threshold = matching.pop("threshold", None)
    model = None if stored_model is None else Model.from_dict(stored_model)
    return MatchConfig(**matching, model=model, decisions=decisions), threshold


def serialize_settings(
    settings: MatchConfig, columns: Any, threshold: float | None
) -> dict[str, Any]:
    """Return the [matching] table for `settings` and `threshold`."""
    return drop_empty_settings({"threshold": threshold, **settings.to_dict(columns)})


def serialize_decisions(decisions: Decisions, numbers: Mapping[Hashable, int]) -> dict[str, Any]:
    """Return the [decisions] table. `numbers` maps row labels to row numbers."""
    pairs = {verdict: decisions.pairs(verdict) for verdict in VERDICTS} | {"held": decisions.held}
    document = {
        kind: [[serialize_row(numbers.get(row, row)) for row in pair] for pair in pairs[kind]]
        for kind in _PAIR_KINDS
    }
    return drop_empty_settings(document | decisions.rules)


def serialize_row(row: Any) -> Any:
    """Return a row reference as TOML stores it: a record key becomes a list."""
    return list(row) if isinstance(row, tuple) else row
