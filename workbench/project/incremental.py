"""Link generation for a project: for all rows, or incrementally under the current model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.blocking import adaptive
from workbench.blocking.base import RowPairGenerator
from workbench.blocking.directive_pairs import generate_directive_pairs
from workbench.comparison.term_frequencies import compute_field_frequencies
from workbench.kernels.pairs import pack_pairs, sort_unique, unpack_pairs
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.dedupe import match_table
from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.pipeline.scoring import score_table
from workbench.project.snapshot import NO_ENTITY, ProjectSnapshot
from workbench.project.storage.config import ProjectConfig
from workbench.project.storage.segments import KEY_VERSION, LinkSegment
from workbench.project.transaction import UNASSIGNED_ENTITY, Transaction
from workbench.records.table import RecordTable, build_record_table
from workbench.scoring.model import Model
from workbench.utils.validation import find_column

RowKeys = dict[str, np.ndarray]  # Keys: "row", "hash", "chained", "single<i>" and "word<i>".


def link_all_rows(transaction: Transaction, model: Model | None) -> ClusteringResult:
    """Match all live rows and replace the stored links. Train a model if `model` is None."""
    snapshot, config = transaction.snapshot, transaction.snapshot.config
    rows, columns = snapshot.get_live_rows(), config.columns
    if model:
        for name in model.roles.keys() - config.roles.keys():
            find_column(name, columns, "model")
        columns = config.matched_columns
    match_config = replace(config.to_match_config(columns), model=model)
    if not model and (redundant_columns := config.redundant_columns):
        match_config = replace(match_config, exclude=[*match_config.exclude, *redundant_columns])
    clustering = match_table(snapshot.to_indexed_frame(rows, columns), match_config)
    keys = _expand_record_keys(clustering.records, clustering.model, rows)
    transaction.add_links(_extract_links(clustering, rows, config), keys, replace_previous=True)
    if model is None or model is not config.model:
        transaction.update_config(
            model=clustering.model,
            is_model_user_supplied=bool(model),
            training_row_count=len(rows),
            rows_added_since_training=0,
        )
    return clustering


def _rebuild_keys(transaction: Transaction) -> RowKeys:
    """Return the blocking keys of all live rows under the current standardisation.

    The model's weights are unchanged. A field's term frequencies are recounted if they contain a
    hash that no current value has. Those of a user-supplied model describe another table, and are
    never recounted.
    """
    snapshot = transaction.snapshot
    model = transaction.snapshot.config.model
    rows = transaction.snapshot.get_live_rows()
    assert model is not None and model.frequencies is not None
    records = build_record_table(
        snapshot.to_indexed_frame(rows, map(str, model.roles)), schema=model.schema
    )
    if not snapshot.config.is_model_user_supplied:
        entity_ids = np.where(
            snapshot.entity_ids[rows] == UNASSIGNED_ENTITY,
            transaction.next_id + rows,
            snapshot.entity_ids[rows],
        )
        current_frequencies = compute_field_frequencies(records, entity_ids[records.first_rows])
        frequencies = tuple(
            stored
            if all(
                np.isin(stored_table.frequent_entries[0], current_table.hashes).all()
                for stored_table, current_table in zip(stored, current, strict=True)
            )
            else current
            for stored, current in zip(model.frequencies, current_frequencies, strict=True)
        )
        if frequencies != model.frequencies:
            model = replace(model, frequencies=frequencies)
            transaction.update_config(model=model)
    return _expand_record_keys(records, model, rows)


def link_incrementally(
    transaction: Transaction, new_rows: np.ndarray, invalidated_rows: np.ndarray
) -> None:
    """Store the links of `new_rows` and `invalidated_rows` with all live rows."""
    snapshot, model = transaction.snapshot, transaction.snapshot.config.model
    assert model is not None
    is_stale = any(segment.key_version != KEY_VERSION for segment in snapshot.link_segments)
    new_keys = (
        _rebuild_keys(transaction) if is_stale else _compute_row_keys(snapshot, model, new_rows)
    )
    is_probe = np.zeros(len(snapshot.entity_ids), bool)
    is_probe[new_rows] = is_probe[invalidated_rows] = True
    if snapshot.config.directives:
        pairs = _generate_directive_candidates(snapshot, is_probe)
    else:
        key_tables = [
            *(segment.blocking_keys for segment in snapshot.link_segments if not is_stale),
            new_keys,
        ]
        keys = {name: np.concatenate([table[name] for table in key_tables]) for name in new_keys}
        pairs = _generate_adaptive_candidates(keys, snapshot.entity_ids != NO_ENTITY, is_probe)
    rows = sort_unique(np.concatenate(pairs))
    scoring = score_stored_links(snapshot, rows, pack_pairs(*pairs))[1]
    links = _extract_links(scoring, rows, snapshot.config)
    if is_stale:  # Links are pairs of row numbers, so a new standardisation leaves them valid.
        links = sort_unique(
            np.concatenate([links, *(segment.links for segment in snapshot.link_segments)])
        )
    transaction.add_links(links, new_keys, replace_previous=is_stale)


def find_rows_without_keys(snapshot: ProjectSnapshot) -> np.ndarray:
    """Return the live rows that no link segment has blocking keys for."""
    has_keys = np.zeros(len(snapshot.entity_ids), bool)
    for segment in snapshot.link_segments:
        has_keys[segment.blocking_keys["row"]] = True
    return np.flatnonzero(~has_keys & (snapshot.entity_ids != NO_ENTITY)).astype(np.int32)


def restore_links(transaction: Transaction, segments: Sequence[LinkSegment]) -> None:
    """Replace the stored links and keys by those of `segments`, made under the current model."""
    if any(segment.key_version != KEY_VERSION for segment in segments):
        keys = _rebuild_keys(transaction)
    else:
        keys = {
            name: np.concatenate([segment.blocking_keys[name] for segment in segments])
            for name in segments[0].blocking_keys
        }
    links = sort_unique(np.concatenate([segment.links for segment in segments]))
    transaction.add_links(links, keys, replace_previous=True)


def _generate_directive_candidates(
    snapshot: ProjectSnapshot, is_probe: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the directive's row pairs in which at least one row satisfies `is_probe`."""
    config, rows = snapshot.config, snapshot.get_live_rows()
    table = snapshot.to_frame(rows, config.matched_columns)
    pairs = generate_directive_pairs(
        table, config.directives, max_edit_distance=config.max_edit_distance
    )
    left, right = rows[pairs[0]], rows[pairs[1]]
    has_probe = is_probe[left] | is_probe[right]
    return left[has_probe], right[has_probe]


def score_stored_links(
    snapshot: ProjectSnapshot, rows: np.ndarray, links: np.ndarray
) -> tuple[pd.DataFrame, ScoringResult]:
    """Return the table of the ascending `rows`, and the scores of the packed `links` among them."""
    table = snapshot.to_indexed_frame(rows, snapshot.config.matched_columns)
    left, right = (find_positions(rows, end) for end in unpack_pairs(links))
    is_inside = (left >= 0) & (right >= 0)
    match_config = MatchConfig(model=snapshot.config.model, scorer=snapshot.config.scorer)
    split_labels = np.arange(len(rows)) if snapshot.config.directives else None
    return table, score_table(
        table,
        match_config,
        split_labels=split_labels,
        generator=RowPairGenerator(left[is_inside], right[is_inside]),
    )


def find_positions(rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return the index of each of `queries` in the distinct `rows`, or -1."""
    return pd.Index(rows).get_indexer(queries)


def _extract_links(scoring: ScoringResult, rows: np.ndarray, config: ProjectConfig) -> np.ndarray:
    """Return the packed pairs that reach the minimum score, plus a path through identical rows.

    A rule-based scorer keeps all candidates, so that its settings can change without a search.
    """
    records, pairs = scoring.records, scoring.pairs
    if scoring.scorer.is_probabilistic:
        pairs = pairs.take(pairs.raw_score >= scoring.scorer.min_raw_score)
    left, right, _ = pairs
    first_rows, grouped_rows = rows[records.first_rows], rows[records.rows]
    if config.directives:  # The directive has already paired the identical rows that it allows.
        return pack_pairs(first_rows[left], first_rows[right])
    hashes = np.repeat(records.hashes, records.row_counts)
    duplicates = np.flatnonzero((hashes[1:] == hashes[:-1]) & (hashes[1:] != 0))
    return np.append(
        pack_pairs(first_rows[left], first_rows[right]),
        pack_pairs(grouped_rows[duplicates], grouped_rows[duplicates + 1]),
    )


def _compute_row_keys(snapshot: ProjectSnapshot, model: Model, rows: np.ndarray) -> RowKeys:
    table = snapshot.to_indexed_frame(rows, map(str, model.roles))
    return _expand_record_keys(build_record_table(table, schema=model.schema), model, rows)


def _expand_record_keys(records: RecordTable, model: Model, rows: np.ndarray) -> RowKeys:
    """Return the blocking keys of each of `rows`, in content-hash order."""
    assert model.frequencies is not None
    blocking_keys = adaptive.compute_blocking_keys(records, model.frequencies, model.row_count)
    by_record = {
        "hash": records.hashes,
        "chained": np.full(len(records), blocking_keys.chained_key_count, np.uint8),
    }
    by_record |= {f"single{index}": key for index, key in enumerate(blocking_keys.field_keys.T)}
    by_record |= {f"word{index}": key for index, key in enumerate(blocking_keys.token_keys.T)}
    record_indices = records.row_to_record[records.rows]
    return {"row": rows[records.rows]} | {
        name: key[record_indices] for name, key in by_record.items()
    }


def _generate_adaptive_candidates(
    keys: RowKeys, is_live: np.ndarray, is_probe: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of live rows that include a probe. Identical rows are queried once."""
    live_indices = np.flatnonzero(is_live[keys["row"]] & (keys["hash"] != 0))
    rows = keys["row"][live_indices]
    row_to_record, hashes = pd.factorize(keys["hash"][live_indices])
    first_indices, is_probe_record = np.empty(len(hashes), np.intp), np.zeros(len(hashes), bool)
    first_indices[row_to_record[::-1]] = np.arange(len(live_indices))[::-1]
    is_probe_record[row_to_record[is_probe[rows]]] = True

    def stack_keys(prefix: str) -> np.ndarray:
        columns = [key for name, key in keys.items() if name.startswith(prefix)]
        stacked = (
            np.column_stack(columns) if columns else np.empty((len(keys["row"]), 0), np.uint32)
        )
        return stacked.take(live_indices[first_indices], axis=0)

    blocking_keys = adaptive.BlockingKeys(
        stack_keys("single"), stack_keys("word"), int(keys["chained"].max(initial=0))
    )
    sides = adaptive.build_side_flags(len(first_indices), is_probe_record)
    left, right = adaptive.generate_adaptive_pairs(blocking_keys, sides, int(is_live.sum()))
    duplicates = np.flatnonzero(
        is_probe_record[row_to_record]
        & (first_indices[row_to_record] != np.arange(len(live_indices)))
    )
    left_indices = np.append(first_indices[left], first_indices[row_to_record[duplicates]])
    return rows[left_indices], rows[np.append(first_indices[right], duplicates)]
