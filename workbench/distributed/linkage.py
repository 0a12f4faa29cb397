"""Linkage of two partitioned tables. Link cardinality is enforced per connected component."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.distributed.backend import (
    DaskBackend,
    Partitions,
    concatenate_messages,
    map_partitions,
    to_partitions,
)
from workbench.distributed.component_groups import assemble_components, shuffle_components
from workbench.distributed.partitioned_table import PartitionedTable
from workbench.distributed.pipeline import DistributedScoringResult
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.linkage import RowLinks, apply_later_stages, select_links
from workbench.pipeline.stacking import ColumnReader
from workbench.scoring.model import Model
from workbench.standardize.encoding import dictionary_encode


def stack_partitions(
    table: PartitionedTable, readers: Mapping[Hashable, ColumnReader], row_offset: int
) -> Partitions:
    """Convert `table` to partitions of the stacked table, with rows numbered from `row_offset`."""
    return map_partitions(
        _stack_partition, table.frames, table.first_row_indices, row_offset, readers
    )


def _stack_partition(
    frame: pd.DataFrame, start: int, row_offset: int, readers: Mapping[Hashable, ColumnReader]
) -> pd.DataFrame:
    columns = {}
    for label, reader in readers.items():
        encoded = {name: dictionary_encode(frame[name]) for name in reader.source.columns}
        columns[label] = pd.array(reader.read_column(encoded).decode_rows(), "str")
    return pd.DataFrame(columns, pd.RangeIndex(row_offset + start, row_offset + start + len(frame)))


def select_distributed_links(
    backend: DaskBackend, scoring_result: DistributedScoringResult, scorer: Any, relation: str
) -> tuple[Partitions, str]:
    """Return the partitioned `RowLinks` and the relation. "auto" is inferred from a sample."""
    if relation == "auto":
        link_count = sum(
            backend.collect_partitions(
                "Linking", map_partitions(_count_links, scoring_result.components.links)
            )
        )
        sampled_components = shuffle_components(
            backend,
            scoring_result.record_partitions,
            scoring_result.components,
            backend.sample_row_count / max(link_count, 1),
        )
        messages = [
            message
            for partition in backend.collect_partitions(
                "Linking", map_partitions(list, sampled_components)
            )
            for message in partition
        ]
        relation = _select_component_links(
            messages, scoring_result.sample_scoring.model, scorer, relation
        )[1]
    components = shuffle_components(
        backend, scoring_result.record_partitions, scoring_result.components
    )
    selected = map_partitions(
        _select_partition_links, components, scoring_result.broadcast_model, scorer, relation
    )
    return backend.persist_partitions("Linking", selected), relation


def rescore_whole_tables(
    scoring_result: DistributedScoringResult, sides: np.ndarray, config: MatchConfig, relation: str
) -> tuple[Partitions, str]:
    """Like `select_distributed_links`, but rescore. The sample must hold every row."""
    scoring = apply_later_stages(scoring_result.sample_scoring, sides, config)
    links, is_allowed, relation = select_links(scoring, sides, relation)
    left, right, raw_scores = links.take(is_allowed)
    return to_partitions(
        [RowLinks(left.astype(np.int64), right.astype(np.int64), raw_scores)]
    ), relation


def _count_links(links: tuple) -> int:
    return len(links[0])


def _select_partition_links(messages: list, model: Model, scorer: Any, relation: str) -> RowLinks:
    return _select_component_links(messages, model, scorer, relation)[0]


def _select_component_links(
    messages: list, model: Model, scorer: Any, relation: str
) -> tuple[RowLinks, str]:
    if not messages:
        no_links = RowLinks(*concatenate_messages([], np.int64, np.int64, np.float32))
        return no_links, "one_to_one" if relation == "auto" else relation
    batch, scored_pairs = assemble_components(messages)
    sides = batch.sides.repeat(batch.row_counts)
    links, is_allowed, relation = select_links(
        batch.to_scoring_result(model, scorer, scored_pairs), sides, relation
    )
    left, right, raw_scores = links.take(is_allowed)
    return RowLinks(batch.rows[left], batch.rows[right], raw_scores), relation
