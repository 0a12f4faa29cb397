"""The inputs of a recipe that stacks several sources, as `dedupe` does with a list of tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from workbench.api.project.recipe_sections import prepare_input
from workbench.api.results.provenance import get_stacked_sources
from workbench.api.sources import (
    StackedSources,
    find_source_name,
    is_source_collection,
    stack_mapped_sources,
    stack_sources,
)
from workbench.pipeline.source_stacking import SourceMapping
from workbench.pipeline.stacking import find_source
from workbench.project.row_references import RowReferences
from workbench.project.storage.recipe_format import drop_empty_settings
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError


def serialize_sources(table: pd.DataFrame, checksum: str) -> dict[str, Any]:
    """Return the [[input]] and [stacking] tables of a stacked `table`; nothing for another."""
    inputs = [
        {key: source[key] for key in ("source", "path", "read", "fixes", "use", "values")}
        | {"columns": {str(header): "" if c is None else c for header, c in source["columns"]}}
        for source in get_stacked_sources(table)
    ]
    sections = {"input": list(map(drop_empty_settings, inputs)), "stacking": {"checksum": checksum}}
    return sections if inputs else {}


def prepare_sources(
    document: Mapping[str, Any], replacements: Any, diagnostics: list[Diagnostic]
) -> StackedSources:
    """Read and stack the inputs of `document`, or the tables that `replacements` gives for them."""
    inputs = {entry.get("source"): entry for entry in document.get("input", ())}
    if not inputs or None in inputs or len(inputs) < len(document["input"]):
        raise WorkbenchError("recipe.stacking needs inputs that each have their own source name.")
    for name in document.get("decisions", {}).get("duplicate_free", ()):
        find_source_name(name, inputs, "recipe.decisions.duplicate_free")
    given = _resolve_replacements(replacements, list(inputs))
    tables = {name: prepare_input(inputs[name], given.get(name), diagnostics) for name in inputs}
    columns = {name: entry.get("columns", {}) for name, entry in inputs.items()}
    if all(set(map(str, tables[name].columns)) <= columns[name].keys() for name in inputs):
        stacked = stack_mapped_sources(
            tables, {name: _parse_mapping(inputs[name], tables[name]) for name in inputs}
        )
    else:
        stacked = stack_sources(tables, columns)
    diagnostics += stacked.diagnostics
    if document["stacking"].get("checksum") not in (None, RowReferences(stacked.table).checksum):
        message = "These rows differ from those that the recipe was made from."
        diagnostics.append(Diagnostic("input_changed", message))
    return stacked


def _resolve_replacements(replacements: Any, names: list[str]) -> dict[str, Any]:
    if replacements is None:
        return {}
    if isinstance(replacements, Mapping):
        return {find_source_name(name, names, "table"): item for name, item in replacements.items()}
    if not is_source_collection(replacements) or len(replacements) != len(names):
        raise WorkbenchError(
            f"The recipe has the sources {names}. Give one table for each, in that order."
        )
    return dict(zip(names, replacements, strict=True))


def _parse_mapping(entry: Mapping[str, Any], table: pd.DataFrame) -> SourceMapping:
    columns = {
        find_source(header, table.columns, "recipe"): None if column == "" else column
        for header, column in entry.get("columns", {}).items()
    }
    values = entry.get("values", {})
    return SourceMapping(columns, {c: values[str(c)] for c in columns.values() if str(c) in values})
