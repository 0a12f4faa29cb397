"""Search by example: the entities that share a key with each query, most similar first."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from workbench.blocking.index.entities import EntityIndex
from workbench.blocking.index.records import normalize_key_text
from workbench.blocking.index.settings import get_memory_budget, require_memory
from workbench.kernels.blocking.deletion_variants import SIGNATURE_LENGTH, compute_signatures
from workbench.kernels.blocking.field_neighborhoods import RecordCodes
from workbench.kernels.blocking.hit_ranking import DISSIMILARITY_SCALE, write_dissimilarities
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.kernels.text import levenshtein
from workbench.kernels.text.buffers import as_readonly
from workbench.standardize.encoding import to_string_buffer
from workbench.utils.arrays import GroupIndex, mark_run_starts, pack_ordered_pairs
from workbench.utils.diagnostics import Remedy
from workbench.utils.formatting import format_large_number
from workbench.utils.progress import map_chunks

# A hit is packed into an int64, so one sort ranks hits: [query | indirect | dissimilarity |
# entity].
_QUERY_BITS, _RANK_BITS, _ENTITY_BITS = 11, 21, 31
_INDIRECT_FLAG = 1 << _RANK_BITS - 1
_RANK_MASK, _ENTITY_MASK = (1 << _RANK_BITS) - 1, (1 << _ENTITY_BITS) - 1
_MAX_UNCHECKED_HITS = 1 << 20
_BYTES_PER_HIT = 100


class SearchHits(NamedTuple):
    """Hits sorted by query, then direct before indirect, descending similarity, and ID."""

    query: np.ndarray
    entity: np.ndarray
    is_direct: np.ndarray
    similarity: np.ndarray


def encode_queries(texts: pa.Array, column_count: int, fold: bool) -> RecordCodes:
    """Encode `texts`, the concatenation of `column_count` columns without nulls."""
    values = compute_signatures(to_string_buffer(normalize_key_text(texts, fold)))
    codes = np.arange(len(texts), dtype=np.int32)
    codes[values.signatures[:, SIGNATURE_LENGTH] == 0] = -1
    return RecordCodes(as_readonly(codes.reshape(column_count, -1).T), values)


def search_index(
    index: EntityIndex, queries: RecordCodes, distance: int | None, expand: bool, limit: int | None
) -> SearchHits:
    """Return at most `limit` hits per query; with `expand`, include their clusters' members."""
    searcher = _Searcher(index, queries, distance, expand, limit)
    if expand:
        # Fill the cached properties here, so that each thread does not compute them.
        _ = index.cluster_members, index.entity_rows

    chunks = map_chunks("Searching", searcher.search_chunk, len(queries.codes), 1 << _QUERY_BITS)
    packed_hits = np.concatenate(chunks)
    starts = (np.arange(len(chunks)) << _QUERY_BITS).repeat([len(chunk) for chunk in chunks])
    rank = (packed_hits >> _ENTITY_BITS).astype(np.int32) & _RANK_MASK
    return SearchHits(
        query=starts + (packed_hits >> _RANK_BITS + _ENTITY_BITS),
        entity=packed_hits & _ENTITY_MASK,
        is_direct=rank < _INDIRECT_FLAG,
        similarity=(DISSIMILARITY_SCALE - (rank & _INDIRECT_FLAG - 1)) / DISSIMILARITY_SCALE,
    )


class _Searcher:
    """The state of one search. Queries are numbered from the start of their chunk."""

    def __init__(
        self,
        index: EntityIndex,
        queries: RecordCodes,
        distance: int | None,
        expand: bool,
        limit: int | None,
    ) -> None:
        self.index, self.queries = index, queries
        self.max_edit_distance, self.expand, self.limit = distance, expand, limit
        self.records = index.neighborhoods.records
        self.max_length = max(
            self.records.max_value_length,
            queries.values.signatures[:, SIGNATURE_LENGTH].max(initial=0),
        )
        self.hit_counts: list[int] = []

    def search_chunk(self, start: int, stop: int) -> np.ndarray:
        """Return the packed, ranked hits of the queries `start:stop`."""
        index, hit_batches = self.index, [np.empty(0, np.int64)]
        for buckets in index.neighborhoods.buckets:
            for query, record in buckets.find_links(
                self.queries, np.arange(start, stop), self.max_edit_distance
            ):
                rank = self._compute_dissimilarity(query + start, record)
                hit, row = self._expand_groups(
                    self.records.record_rows, record, sum(map(len, hit_batches))
                )
                hit_batches.append(_pack_hits(query[hit], rank[hit], index.row_to_entity[row]))
        packed_hits = np.concatenate(hit_batches)
        if self.expand:
            packed_hits = np.concatenate(
                [packed_hits, self._expand_to_clusters(packed_hits, start)]
            )
        if (
            self.expand
            or len(index.neighborhoods.buckets) > 1
            or len(index.ids) < len(index.row_to_entity)
        ):
            packed_hits = _select_best_per_entity(packed_hits)
        packed_hits.sort()
        if self.limit is not None:
            query = packed_hits >> _RANK_BITS + _ENTITY_BITS
            packed_hits = packed_hits[
                np.arange(len(packed_hits)) - query.searchsorted(query) < self.limit
            ]
        self.hit_counts.append(len(packed_hits))
        return packed_hits

    def _expand_to_clusters(self, packed_hits: np.ndarray, start: int) -> np.ndarray:
        index = self.index
        query_clusters = pack_ordered_pairs(
            packed_hits >> _RANK_BITS + _ENTITY_BITS, index.clusters[packed_hits & _ENTITY_MASK]
        )
        query, cluster = unpack_pairs(sort_unique(query_clusters))
        cluster_index, entity = self._expand_groups(
            index.cluster_members, cluster, len(packed_hits)
        )
        entity_index, row = self._expand_groups(index.entity_rows, entity, len(packed_hits))
        query = query[cluster_index[entity_index]].astype(np.int64)
        rank = (
            self._compute_dissimilarity(query + start, self.records.row_to_record[row])
            | _INDIRECT_FLAG
        )
        return _pack_hits(query, rank, entity[entity_index])

    def _compute_dissimilarity(self, query: np.ndarray, record: np.ndarray) -> np.ndarray:
        out, scratch = (
            np.empty(len(query), np.int64),
            levenshtein.allocate_edit_distance_buffer(self.max_length),
        )
        write_dissimilarities(self.queries, query, self.records.record_codes, record, scratch, out)
        return out

    def _expand_groups(
        self, grouping: GroupIndex, labels: np.ndarray, pending_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `grouping.expand_members(labels)`. Raise if the hits would exceed memory."""
        hit_count = sum(self.hit_counts) + pending_count + int(grouping.get_sizes(labels).sum())
        if hit_count > _MAX_UNCHECKED_HITS:
            require_memory(
                hit_count * _BYTES_PER_HIT,
                get_memory_budget(None),
                f"A search with {format_large_number(hit_count)} hits or more",
                "Search for fewer rows at a time.",
                Remedy("Alternatively, list only direct hits", "expand", False)
                if self.expand
                else Remedy("Alternatively, omit fewer groups", "max_edit_distance"),
            )
        return grouping.expand_members(labels)


def _pack_hits(query: np.ndarray, rank: np.ndarray, entity: np.ndarray) -> np.ndarray:
    return (query << _RANK_BITS | rank) << _ENTITY_BITS | entity


def _select_best_per_entity(packed_hits: np.ndarray) -> np.ndarray:
    """Keep the top-ranked hit of each (query, entity) pair."""
    query = packed_hits >> _RANK_BITS + _ENTITY_BITS
    by_entity = (
        query << _ENTITY_BITS | packed_hits & _ENTITY_MASK
    ) << _RANK_BITS | packed_hits >> _ENTITY_BITS & _RANK_MASK
    by_entity.sort()
    best = by_entity[mark_run_starts(by_entity >> _RANK_BITS)]
    return _pack_hits(
        best >> _RANK_BITS + _ENTITY_BITS, best & _RANK_MASK, best >> _RANK_BITS & _ENTITY_MASK
    )
