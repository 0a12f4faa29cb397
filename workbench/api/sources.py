"""Several sources as the input of `dedupe`: validation, column mapping and stacking."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from workbench.api.results.provenance import SOURCES_KEY, get_provenance, get_rejected_lines
from workbench.clustering.decisions import Decisions
from workbench.io.headers import make_unique_name
from workbench.io.lineage import record_inputs
from workbench.io.tables import as_table
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.source_mapping import infer_source_mappings
from workbench.pipeline.source_stacking import (
    SourceMapping,
    build_source_index,
    read_mapped_columns,
)
from workbench.schema.derived_columns import ColumnSource
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion, format_truncated_list

_MAX_LISTED_COLUMNS = 12


class StackedSources(NamedTuple):
    """The rows of all sources, with the columns that the matcher should not compare."""

    table: pd.DataFrame
    excluded_columns: list[Hashable]
    diagnostics: list[Diagnostic]

    def adapt_config(self, config: MatchConfig) -> MatchConfig:
        """Return `config` with `excluded_columns`, unless it already selects the columns."""
        if config.fields is not None or config.model is not None:
            return config
        return replace(config, exclude=[*config.exclude, *self.excluded_columns])


def is_source_collection(table: Any) -> bool:
    """Return whether the `table` argument is a list or a mapping of tables."""
    return isinstance(table, (list, tuple, Mapping))


def read_sources(sources: Any) -> dict[str, pd.DataFrame]:
    """Return the tables by name. Those of a list are named after their files, or `table_N`."""
    if not sources:
        raise WorkbenchError(f"table={sources!r} has no sources. Pass at least one table.")
    is_named = isinstance(sources, Mapping)
    tables: dict[str, pd.DataFrame] = {}
    for key, source in sources.items() if is_named else enumerate(sources):
        try:
            table = as_table(source)
        except WorkbenchError as error:
            raise WorkbenchError(f"table[{key!r}]: {error}") from None
        if is_named:
            name = str(key)
            if not name.strip() or name in tables:
                raise WorkbenchError(f"table: the source name {key!r} is blank or repeated.")
        else:
            path = get_provenance(table)["path"]
            if path and any(
                get_provenance(t) == get_provenance(table) and t.equals(table)
                for t in tables.values()
            ):
                raise WorkbenchError(f"{path} is given twice. Its rows would count twice.")
            stem = get_provenance(table)["read"].get("table") or (path and Path(path).stem)
            name = make_unique_name(stem or f"table_{key + 1}", tables)
        tables[name] = table
    return tables


def find_source_name(name: Any, names: Iterable[str], argument: str) -> str:
    """Return the one of `names` that is `name`, or that is at the position `name`."""
    names = list(names)
    if str(name) in names:
        return str(name)
    if type(name) is int and 0 <= name < len(names):
        return names[name]
    raise WorkbenchError(
        f"{argument}: there is no source {name!r}. {format_suggestion(name, names)}"
    )


def declare_duplicate_free(config: MatchConfig, sources: Any, names: Iterable[str]) -> MatchConfig:
    """Add `sources` to the `duplicate_free` rule of `config`, and check all against `names`."""
    decisions = config.decisions or Decisions()
    sources = (
        [] if sources is None else sources if pd.api.types.is_list_like(sources) else [sources]
    )
    declared = [
        find_source_name(source, names, "duplicate_free")
        for source in (*decisions.duplicate_free, *sources)
    ]
    if not declared:
        return config
    return replace(config, decisions=decisions.with_rules(duplicate_free=declared))


def stack_sources(tables: Mapping[str, pd.DataFrame], columns: Any = None) -> StackedSources:
    """Map the headers of `tables` to common columns, and concatenate them.

    `columns` maps a source to the `{header: column or None}` that override the inferred mapping.
    """
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(
        isinstance(m, Mapping) for m in columns.values()
    ):
        raise WorkbenchError(
            f"columns must map each source to its headers, as in "
            f"{{{list(tables)[-1]!r}: {{'Vendor': 'name'}}}}, got {columns!r}."
        )
    overrides = {find_source_name(name, tables, "columns"): item for name, item in columns.items()}
    mappings, excluded_columns = infer_source_mappings(tables, overrides)
    stacked = stack_mapped_sources(tables, mappings)
    return stacked._replace(excluded_columns=[*excluded_columns, *stacked.excluded_columns])


def stack_mapped_sources(
    tables: Mapping[str, pd.DataFrame], mappings: Mapping[str, SourceMapping]
) -> StackedSources:
    """Concatenate `tables` under `mappings`, and record both in the `attrs` of the result."""
    columns, original_columns, diagnostics = read_mapped_columns(tables, mappings)
    index = build_source_index(tables)
    table = pd.DataFrame(columns, pd.RangeIndex(len(index)), copy=False).set_axis(index)
    table.attrs[SOURCES_KEY] = [
        {
            "source": name,
            **get_provenance(tables[name]),
            "use": list(tables[name].columns),
            "columns": [[source.label, column] for source, column in mapping.columns.items()],
            "values": {str(name): codes for name, codes in mapping.translations.items()},
            "rejected": get_rejected_lines(tables[name]),
        }
        for name, mapping in mappings.items()
    ]
    record_inputs(table, *tables.values())
    return StackedSources(table, original_columns, [*_describe_mappings(mappings), *diagnostics])


def _describe_mappings(mappings: Mapping[str, SourceMapping]) -> list[Diagnostic]:
    diagnostics = []
    for name, mapping in mappings.items():
        other_columns = {
            column for key in mappings.keys() - {name} for column in mappings[key].columns.values()
        }
        used = {source: column for source, column in mapping.columns.items() if column is not None}
        renamed = [
            f"{s.label!r} as {column!r}"
            for s, column in used.items()
            if str(s.label).casefold() != str(column).casefold()
        ]
        if renamed:
            message = f"{name}: read {format_truncated_list(renamed, _MAX_LISTED_COLUMNS)}."
            diagnostics.append(Diagnostic("mapped_columns", message))
        parts = {ColumnSource((n,)) for s in used if not s.is_plain for n in s.columns}
        unpaired = [repr(s.label) for s in used if used[s] not in other_columns and s not in parts]
        if unpaired and other_columns:
            headers = format_truncated_list(unpaired, _MAX_LISTED_COLUMNS)
            is_isolated = other_columns.isdisjoint(used.values())
            diagnostics.append(
                Diagnostic(
                    "unpaired_source" if is_isolated else "unpaired_columns",
                    f"{name}: no other source has {headers}."
                    + " Its rows cannot match those of another source." * is_isolated,
                    "warning" if is_isolated else "info",
                    remedy=Remedy("Map its headers", "columns") if is_isolated else None,
                )
            )
    return diagnostics
