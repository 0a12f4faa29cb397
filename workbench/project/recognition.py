"""Recognition of a known source, and of its renamed headers, by the values of a table."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.project.snapshot import ProjectSnapshot
from workbench.standardize.text_conversion import to_text_array

SAMPLE_ROW_COUNT = 2000
MIN_ID_DISTINCTNESS = 0.9  # The fraction of distinct values in a column that may hold ids.
MIN_AGREEMENT = 0.6  # The fraction of equal cells that shows two columns to be one.
MIN_CONTAINMENT = 0.8  # The same for distinct values, if no ids align the rows.
MIN_DISTINCT_VALUES = 3  # Flags agree by chance.


class SourceMatch(NamedTuple):
    """A source that a table continues, and the table's header for the source's ids."""

    source: str
    id_header: str | None


def recognize_source(
    snapshot: ProjectSnapshot, table: pd.DataFrame, paths: Mapping[str, str], path: str | None
) -> SourceMatch | None:
    """Return the source that `table` continues, or None if it is a new source.

    `paths` maps the files imported so far to their sources, and `path` is the file of `table`.
    Shared records decide first, then the file's name. Equal ids alone do not count, since two
    systems may both number their rows from 1.
    """
    sample, best_match, best_score = _sample_rows(table), None, 0.0
    for source, config in snapshot.config.sources.items():
        if not len(snapshot.get_source_rows(source)):
            continue
        id_header = find_id_header(snapshot, source, sample)
        if config["id"] is None:
            score = count_shared_rows(snapshot, source, sample) / max(len(sample), 1)
        else:
            score = 1.0 if id_header else 0.0
        if config["id"] in sample and not id_header:
            id_header = config["id"]
            has_colliding_ids = bool((find_records(snapshot, source, sample[id_header]) >= 0).any())
        else:
            has_colliding_ids = False
        source_paths = [other for other, name in paths.items() if name == source]
        has_known_headers = sample.columns.isin(list(config["columns"])).mean() > 0.5
        is_same_series = path and _get_series_name(path) in map(
            _get_series_name, [source, *source_paths]
        )
        if path in source_paths:
            score += 2
        elif is_same_series and has_known_headers and not has_colliding_ids:
            score += 0.5
        if score > max(best_score, 0.25):
            best_match, best_score = SourceMatch(source, id_header), score
    return best_match


def _get_series_name(path: str) -> str:
    """Return the stem of `path` without its numbers, which usually are dates or versions."""
    return re.sub(r"[\W\d_]+", "", Path(path).name.partition(".")[0]).casefold()


def _sample_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[:: len(table) // SAMPLE_ROW_COUNT + 1]


def find_records(snapshot: ProjectSnapshot, source: str, ids: pd.Series) -> np.ndarray:
    """Return the live row of `source` for each of the unnormalised `ids`, or -1."""
    return snapshot.find_source_ids(source, normalize_ids(ids))


def normalize_ids(ids: pd.Series) -> pa.Array:
    """Return `ids` as trimmed text. A missing id is the empty string."""
    return pc.utf8_trim_whitespace(to_text_array(ids)).fill_null("")


def find_id_header(snapshot: ProjectSnapshot, source: str, table: pd.DataFrame) -> str | None:
    """Return the header whose values are ids of `source` and name records with equal values."""
    config, sample = snapshot.config.sources[source], _sample_rows(table)
    best_header, best_count = None, 0
    for header in sample.columns if config["id"] is not None else ():
        rows = find_records(snapshot, source, sample[header])
        found_rows = rows[rows >= 0]
        distinct_count = len(np.unique(found_rows))
        if distinct_count <= best_count or distinct_count < MIN_ID_DISTINCTNESS * len(found_rows):
            continue
        agreement = _compute_agreement(snapshot, source, sample.drop(columns=header), rows)
        agreeing_count = (agreement.max(axis="columns") >= MIN_AGREEMENT).sum()
        if agreeing_count >= max(min(agreement.shape) / 3, 1):
            best_header, best_count = header, distinct_count
    return best_header


def _list_source_columns(snapshot: ProjectSnapshot, source: str) -> list[str]:
    return list(dict.fromkeys(filter(None, snapshot.config.sources[source]["columns"].values())))


def _fold_values(values: pd.Series | pa.ChunkedArray) -> np.ndarray:
    """Return trimmed lower-case text, since stored values may have undergone fixes."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(to_text_array(values))).fill_null("")
    return text.to_numpy(zero_copy_only=False)


def _compute_agreement(
    snapshot: ProjectSnapshot, source: str, sample: pd.DataFrame, rows: np.ndarray
) -> pd.DataFrame:
    """Return the fraction of equal filled cells for each header (index) and column of `source`.

    `rows` has the project row of each row of `sample`, or -1.
    """
    distinct_rows, indices = np.unique(rows, return_index=True)
    indices, distinct_rows = indices[distinct_rows >= 0], distinct_rows[distinct_rows >= 0]
    stored = snapshot.take(distinct_rows, _list_source_columns(snapshot, source))
    stored_values = {column: _fold_values(values) for column, values in stored.items()}
    agreement = {}
    for header in sample.columns:
        values = _fold_values(sample[header].iloc[indices])
        is_filled = values != ""
        is_varied = len(set(values[is_filled])) >= min(MIN_DISTINCT_VALUES, len(values))
        agreement[header] = [
            (values == other)[is_filled].mean() if is_varied and is_filled.any() else 0.0
            for other in stored_values.values()
        ]
    return pd.DataFrame.from_dict(agreement, orient="index", columns=list(stored))


def _compute_containment(
    snapshot: ProjectSnapshot, source: str, sample: pd.DataFrame, columns: Collection[str]
) -> pd.DataFrame:
    """Return the fraction of each header's distinct values that occur in each of `columns`."""
    stored = snapshot.take(snapshot.get_source_rows(source), columns)
    stored_values = [set(_fold_values(values.unique())) for values in stored.values()]
    containment = {}
    for header in sample.columns:
        values = set(_fold_values(sample[header])) - {""}
        is_varied = len(values) >= MIN_DISTINCT_VALUES
        containment[header] = [
            len(values & other) / len(values) if is_varied else 0.0 for other in stored_values
        ]
    return pd.DataFrame.from_dict(containment, orient="index", columns=list(stored))


def count_shared_rows(snapshot: ProjectSnapshot, source: str, table: pd.DataFrame) -> int:
    """Return the number of rows of `table` that equal a record of `source` in the known headers."""
    known = snapshot.config.sources[source]["columns"]
    mapping = {header: known[header] for header in table.columns if known.get(header)}
    if len(mapping) <= len(table.columns) / 2:
        return 0
    stored = snapshot.take(snapshot.get_source_rows(source), mapping.values())
    stored_hashes, hashes = (
        pd.util.hash_pandas_object(
            pd.DataFrame(dict(enumerate(map(_fold_values, columns)))), index=False
        )
        for columns in (
            [stored[name] for name in mapping.values()],
            [table[name] for name in mapping],
        )
    )
    return int(hashes.isin(stored_hashes).sum())


def pair_renamed_headers(
    snapshot: ProjectSnapshot,
    source: str,
    table: pd.DataFrame,
    id_header: str | None,
    mapping: Mapping[str, str | None],
) -> dict[str, str]:
    """Map the headers that `mapping` lacks to unmapped columns of `source`, by their values."""
    if source not in snapshot.config.sources:
        return {}
    headers = [header for header in table.columns if header not in mapping]
    columns = [
        name for name in _list_source_columns(snapshot, source) if name not in mapping.values()
    ]
    if not headers or not columns:
        return {}
    sample = _sample_rows(table)
    if id_header is None:
        scores = _compute_containment(snapshot, source, sample[headers], columns)
    else:
        rows = find_records(snapshot, source, sample[id_header])
        scores = _compute_agreement(snapshot, source, sample[headers], rows)[columns]
    pairs: dict[str, str] = {}
    ranked_scores = scores.stack().sort_values(ascending=False, kind="stable")
    minimum = MIN_CONTAINMENT if id_header is None else MIN_AGREEMENT
    for header, column in ranked_scores.index[ranked_scores >= minimum]:
        if header not in pairs and column not in pairs.values():
            pairs[header] = column
    return pairs
