"""A source's rows before their fixes, and the project's rows in the layout of their file."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.project.incoming import load_stored_import
from workbench.api.results.matches import Matches
from workbench.io.headers import deduplicate_names
from workbench.io.lineage import add_input_paths
from workbench.project.ingestion import compute_content_ids
from workbench.project.rebuild import replay_imports
from workbench.project.recognition import normalize_ids
from workbench.project.source_log import (
    ImportSpec,
    build_header_aliases,
    get_known_headers,
    list_import_paths,
    list_imports,
    load_input,
    select_imports,
)
from workbench.project.state import ProjectState
from workbench.standardize.text_conversion import to_text_array
from workbench.workspace.inputs.row_names import NAME_COLUMN_KEY


class UnfixedTable(NamedTuple):
    """A source's rows before its editable fixes."""

    table: pd.DataFrame
    applied_step_count: int  # The leading steps that `table` has undergone. Only Python adds such.


def convert_to_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its `attrs`, and with text in all cells and headers, as it is stored."""
    if (table.dtypes == "str").all() and table.columns.dtype == "str":
        return table
    names = deduplicate_names(list(map(str, table.columns)))
    columns = [pd.array(to_text_array(column), dtype="str") for _, column in table.items()]
    converted = pd.DataFrame(dict(zip(names, columns, strict=True)), table.index)
    converted.attrs = table.attrs
    return converted


def build_unfixed_table(state: ProjectState, source: str) -> UnfixedTable:
    """Return the latest version of each row that the imports of `source` gave."""
    headers = get_known_headers(state.snapshot.get_source(source))
    rows, applied_step_count = pd.DataFrame(), 0
    for spec in select_imports(list_imports(state), source):
        table, steps, _ = load_input(state, spec)
        mapping_count = max((i + 1 for i, step in enumerate(steps) if "mapping" in step), default=0)
        table = apply_preparation_steps(table, steps[:mapping_count])
        applied_step_count = len(spec.origin["fixes"]) - len(steps) + mapping_count
        rows = _update_rows(rows, table, spec, headers)
    table = rows.reindex(columns=list(headers)).astype("str").reset_index(drop=True)
    table.attrs[NAME_COLUMN_KEY] = state.snapshot.get_source(source)["id"] or ""
    add_input_paths(table.attrs, list_import_paths(state, source))
    return UnfixedTable(table, applied_step_count)


def _update_rows(
    rows: pd.DataFrame, table: pd.DataFrame, spec: ImportSpec, headers: dict[str, str]
) -> pd.DataFrame:
    """Return `rows`, indexed by id and occurrence, after importing `table`."""
    origin = spec.origin
    renamed = table.rename(columns=build_header_aliases(origin["columns"], headers))
    ids = pd.Series(
        compute_content_ids(renamed)
        if origin["id"] is None
        else normalize_ids(table[origin["id"]]),
        dtype="str",
    )
    renamed = renamed.set_axis(pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount()]))
    if not len(rows):
        return renamed
    updated = renamed.join(rows[rows.columns.difference(renamed.columns)])
    if origin["replace"] and not origin.get("warnings"):
        return updated
    return pd.concat([rows[~rows.index.isin(updated.index)], updated])


def build_labelled_table(state: ProjectState, matches: Matches) -> pd.DataFrame:
    """Return the rows of `matches` with their `cluster_id`, in the order of their files.

    One source has its own headers. Several have the project's, after `source` and `source_id`.
    """
    rows, config, specs = matches.labelled, state.snapshot.config, list_imports(state)
    ordered_keys: list[Any] = []
    for source in config.sources:
        replayed = replay_imports(
            config, select_imports(specs, source), partial(load_stored_import, state)
        )
        ids = _order_ids([pd.Index(ids, dtype="str") for ids in replayed.import_ids])
        ordered_keys.append(pd.MultiIndex.from_product([[source], ids]))
    ranks = ordered_keys[0].append(ordered_keys[1:]).get_indexer(rows.index)
    rows = rows.iloc[np.argsort(ranks.astype(np.uint32), kind="stable")]  # -1 sorts last.
    if len(config.sources) > 1:
        rows = rows.reset_index()
        rows.insert(0, "cluster_id", rows.pop("cluster_id"))
        return rows
    return _restore_headers(rows, matches.table.columns, specs[-1].origin)


def _order_ids(import_ids: Sequence[pd.Index]) -> pd.Index:
    """Return the distinct ids in the order of the last import, after those that it lacks."""
    all_ids = import_ids[0].append(list(import_ids[1:]))
    return all_ids[~all_ids.duplicated(keep="last")]


def _restore_headers(rows: pd.DataFrame, columns: pd.Index, origin: dict[str, Any]) -> pd.DataFrame:
    headers = {column: header for header, column in origin["columns"].items() if column}
    # `labelled` has renamed a column that was called cluster_id.
    names = [
        headers.get(name, name) if name == column else name
        for name, column in zip(rows.columns[1:], columns, strict=True)
    ]
    if origin["id"] is not None and not origin["columns"].get(origin["id"]):
        rows.insert(1, "source_id", rows.index.get_level_values("source_id"))
        names.insert(0, origin["id"])
    names = deduplicate_names(["cluster_id", *names])
    return rows.set_axis(names, axis="columns").reset_index(drop=True)
