"""Decisions and standing rules on a partitioned table.

They are compiled in the calling process, from the index and the columns that the rules name.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from workbench.blocking.base import CandidatePairs
from workbench.clustering.constraint_compiler import hash_row_contents
from workbench.clustering.constraints import Constraints
from workbench.clustering.decisions import Decisions
from workbench.clustering.standing_rules import get_rule_columns
from workbench.distributed.backend import (
    DaskBackend,
    Partitions,
    concatenate_messages,
    map_partitions,
    to_partitions,
)
from workbench.distributed.partitioned_table import PartitionedTable
from workbench.distributed.record_batches import LOCAL_INDEX_BITS, RecordBatch
from workbench.distributed.scoring import PartitionLinks
from workbench.pipeline.record_splitting import (
    compute_split_labels,
    expand_pairs,
    has_uniform_labels,
)
from workbench.scoring.model import Model
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

MAX_CONSTRAINED_ROWS = 200_000_000


def compile_table_constraints(table: PartitionedTable, decisions: Decisions | None) -> Constraints:
    """Return `decisions` as constraints on the global row indices of `table`."""
    if not decisions:
        return Constraints()
    if len(table) > MAX_CONSTRAINED_ROWS:
        raise WorkbenchError(
            f"decisions: the table has {len(table):,} rows, and the limit with decisions or "
            f"standing rules is {MAX_CONSTRAINED_ROWS:,}."
        )
    rules = {
        "always": decisions.always,
        "never": decisions.never,
        "one_per": [decisions.one_per] * (decisions.one_per is not None),
        "duplicate_free": ["source"] * bool(decisions.duplicate_free),
    }
    columns = {
        find_column(name, table.columns, argument): None
        for argument in rules
        for rule in rules[argument]
        for name in get_rule_columns(rule)
        if name not in table.meta.index.names
    }
    backend = table.backend
    frames = map_partitions(_select_columns, table.frames, list(columns))

    def hash_rows(rows: np.ndarray) -> np.ndarray:
        hashes = map_partitions(hash_row_contents, table.frames)
        return np.concatenate(backend.collect_partitions("Reading rules", hashes))[rows]

    return decisions.to_constraints(table.collect_frames("Reading rules", frames), hash_rows)


def _select_columns(frame: pd.DataFrame, columns: list[Hashable]) -> pd.DataFrame:
    return frame[columns]


def add_forced_links(
    backend: DaskBackend, partitions: Partitions, links: Partitions, must_link: np.ndarray
) -> Partitions:
    """Return `links` and an infinite one for each of the row pairs `must_link`.

    These only bring the two records to one task, where the constraint itself applies.
    """
    if not len(must_link):
        return links
    requested_rows = backend.broadcast_value(np.unique(must_link))
    found = map_partitions(_find_record_ids, partitions, requested_rows)
    rows, ids = concatenate_messages(
        backend.collect_partitions("Linking", found), np.int64, np.int64
    )
    pairs = ids[pd.Index(rows).get_indexer(must_link.ravel())].reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    pairs = pairs[np.argsort(pairs[:, 0])]
    offsets = np.searchsorted(pairs[:, 0] >> LOCAL_INDEX_BITS, range(1, len(partitions)))
    forced = to_partitions(np.split(pairs, offsets))
    return backend.persist_partitions("Linking", map_partitions(_append_links, links, forced))


def _find_record_ids(partition: RecordBatch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_requested = np.isin(partition.rows, rows)
    return partition.rows[is_requested], partition.ids.repeat(partition.row_counts)[is_requested]


def _append_links(links: PartitionLinks, pairs: np.ndarray) -> PartitionLinks:
    forced = (*pairs.T, np.full(len(pairs), np.inf, np.float32))
    return PartitionLinks(*map(np.append, links, forced, strict=True))


def split_constrained_records(
    batch: RecordBatch, pairs: CandidatePairs, model: Model, constraints: Constraints
) -> tuple[RecordBatch, CandidatePairs] | None:
    """Split the identical rows that the global `constraints` distinguish, if there are any."""
    if constraints.is_empty:
        return None
    records = batch.to_record_table(model.schema)
    # The order of identical rows breaks ties, and is ascending on one machine.
    batch = batch._replace(rows=batch.rows[np.lexsort((batch.rows, records.row_to_record))])
    labels = compute_split_labels(constraints.take_rows(batch.rows), len(batch.rows))
    if labels is None or has_uniform_labels(records, labels):
        return None
    split = records.split_by_labels(labels)
    parts = batch._replace(row_counts=np.zeros_like(batch.row_counts)).take(
        records.row_to_record[split.first_rows]
    )
    parts = parts._replace(row_counts=split.row_counts, rows=batch.rows[split.rows])
    return parts, expand_pairs(records, split, pairs)
