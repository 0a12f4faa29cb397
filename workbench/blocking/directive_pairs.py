"""Directive blocking: pair the rows that share a key of a user's directive."""

import numpy as np
import pandas as pd

from workbench.blocking.directive import DirectivesLike
from workbench.blocking.index.buckets import build_root_entries
from workbench.blocking.index.links import LARGE_BUCKET_ROWS, DeletionNeighborhoods
from workbench.blocking.index.plans import build_directive_plan, count_root_keys
from workbench.blocking.index.records import build_index_records
from workbench.blocking.index.settings import IndexConfig, ResourceLimitError, get_memory_budget
from workbench.kernels.pairs import pack_pairs, sort_unique, unpack_pairs
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.formatting import format_large_number
from workbench.utils.progress import map_chunks

MAX_PAIRS = 50_000_000
_MAX_REPORTED_BUCKETS = 3
_ROWS_PER_CHUNK = 1 << 14


def generate_directive_pairs(
    table: pd.DataFrame,
    directive: DirectivesLike,
    *,
    max_edit_distance: int = 1,
    fold: bool = True,
    min_groups: int = 1,
    max_pairs: int = MAX_PAIRS,
) -> tuple[np.ndarray, np.ndarray, list[Diagnostic]]:
    """Return the directly linked rows as sorted int32 indices, `left < right`, and diagnostics.

    The pairs are counted first. Over `max_pairs` raise an error that names the largest buckets.
    """
    config = IndexConfig.from_arguments(
        table.columns, directive, max_edit_distance, fold, min_groups
    )
    neighborhoods = DeletionNeighborhoods.from_records(
        build_index_records(table, config), config, get_memory_budget(None)
    )

    def describe_large_buckets(min_row_count: int) -> list[str]:
        buckets = neighborhoods.find_large_buckets(_MAX_REPORTED_BUCKETS, min_row_count)
        return [bucket.format_description(table) for bucket in buckets]

    def check_pair_count(pair_count: float) -> None:
        if pair_count > max_pairs:
            raise ResourceLimitError(
                f"The directive gives about {format_large_number(pair_count)} pairs, and the limit "
                f"is {format_large_number(max_pairs)}. {' '.join(describe_large_buckets(1))} "
                "Require a more selective field with &, or omit the directive to have candidates "
                "chosen automatically.",
                remedy=Remedy("Alternatively, lower the edit distance", "max_edit_distance"),
            )

    diagnostics = [
        Diagnostic("large_bucket", text) for text in describe_large_buckets(LARGE_BUCKET_ROWS)
    ]
    if len(table) * (len(table) - 1) / 2 > max_pairs:
        check_pair_count(neighborhoods.count_pairs()[0])
    records, neighbor_counts = neighborhoods.records, []

    def pack_chunk_pairs(start: int, stop: int) -> np.ndarray:
        queries = records.row_to_record[start:stop].astype(np.int64)
        query_indices, neighbors = neighborhoods.find_neighbors(queries)
        neighbor_counts.append(int(records.row_counts[neighbors].sum()) - (stop - start))
        check_pair_count(sum(neighbor_counts) / 2)  # The first count was estimated from a sample.
        link_indices, right = records.record_rows.expand_members(neighbors)
        left = query_indices[link_indices] + start
        return pack_pairs(left, right)[left < right]

    chunks = map_chunks("Finding candidates", pack_chunk_pairs, len(table), _ROWS_PER_CHUNK)
    diagnostics += [Diagnostic("rows_without_keys", text) for text in neighborhoods.build_notes()]
    return *unpack_pairs(sort_unique(np.concatenate(chunks))), diagnostics


def compute_routing_keys(table: pd.DataFrame, config: IndexConfig) -> tuple[np.ndarray, np.ndarray]:
    """Return (row index, int64 key) entries such that directly linked rows share a key.

    A row's keys depend only on that row, so they can route the partitions of a larger table. They
    cover only the exact fields: rows with equal keys still need `generate_directive_pairs`.
    """
    records = build_index_records(table, config)
    rows, keys = [], []
    for directive_index, directive in enumerate(config.directives):
        plan = build_directive_plan(directive, config)
        key_counts = count_root_keys(records.codes, plan)
        key_records = np.arange(len(records)).repeat(key_counts)
        key_indices, members = records.record_rows.expand_members(key_records)
        rows.append(members)
        keys.append(build_root_entries(records, plan, key_counts, 0)[key_indices] ^ directive_index)
    return np.concatenate(rows), np.concatenate(keys)
