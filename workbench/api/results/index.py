"""`NeighborhoodIndex`: clusters, related IDs and search under a directive."""

import os
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.base import (
    Result,
    to_diagnostics,
)
from workbench.blocking.index import storage
from workbench.blocking.index.entities import EntityIndex
from workbench.blocking.index.links import LARGE_BUCKET_ROWS
from workbench.blocking.index.queries import parse_queries
from workbench.blocking.index.search import encode_queries, search_index
from workbench.blocking.index.settings import get_memory_budget, require_memory
from workbench.io.headers import make_unique_name
from workbench.io.lineage import track_inputs
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_large_number
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import coerce_integer, find_column

_MAX_REPORTED_BUCKETS = 5


_HIT_COLUMNS = pd.Index(["query_row", "id", "direct", "similarity"])


@track_inputs(lambda self: [self.table])
class NeighborhoodIndex(Result):
    """A deletion-neighbourhood index of a table. See `build_index` and `load_index`."""

    def __init__(self, index: EntityIndex, table: pd.DataFrame, id_name: Hashable) -> None:
        self._index, self.table, self.id_column = index, table, id_name
        self._settings = settings = index.neighborhoods.config
        self.directives = [str(directive) for directive in settings.directives]
        self.fields = list(settings.column_names)
        self.max_edit_distance = settings.max_edit_distance
        self.fold = settings.fold
        self.min_groups = settings.min_groups
        self.row_count = len(table)

    @property
    def clusters(self) -> pd.DataFrame:
        """`matching_id` and `id`: each ID once, in order. Clusters count from 1 by smallest ID."""
        with show_progress_bar():
            cluster_ids = self._index.clusters.astype(np.int64) + 1
        return pd.DataFrame({"matching_id": cluster_ids, "id": self._index.ids})

    @property
    def summary(self) -> dict[str, Any]:
        """Counts of rows, IDs, clusters and rows without keys; the largest and the mean size."""
        with show_progress_bar():
            sizes = self._index.cluster_sizes
        return {
            "rows": self.row_count,
            "ids": len(self._index.ids),
            "clusters": len(sizes),
            "largest": int(sizes.max(initial=0)),
            "mean_size": len(self._index.ids) / max(len(sizes), 1),
            "keyless_rows": self._index.neighborhoods.keyless_row_count,
        }

    @property
    def sizes(self) -> pd.DataFrame:
        """The number of `clusters` of each `size`, measured in IDs."""
        sizes, counts = np.unique(self._index.cluster_sizes, return_counts=True)
        return pd.DataFrame({"size": sizes, "clusters": counts})

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings on keys shared by over 1,000 IDs, and on rows without keys."""
        large_buckets = [
            Diagnostic("large_bucket", note, "warning") for note in self._large_bucket_notes
        ]
        return large_buckets + to_diagnostics(self._index.neighborhoods.build_notes())

    @cached_property
    def _large_bucket_notes(self) -> list[str]:
        buckets = self._index.neighborhoods.find_large_buckets(
            _MAX_REPORTED_BUCKETS, LARGE_BUCKET_ROWS
        )
        id_counts = [
            (bucket, len(pd.unique(self._index.row_to_entity[bucket.rows]))) for bucket in buckets
        ]
        return [
            bucket.format_description(self.table, ids)
            for bucket, ids in id_counts
            if ids > LARGE_BUCKET_ROWS
        ]

    def sample(self, size: int | None = None, count: int = 5) -> pd.DataFrame:
        """Sample whole clusters.

        Parameters
        ----------
        size : The cluster size, in IDs. By default the largest clusters are chosen.
        count : The number of clusters.

        Returns
        -------
        The source rows, after a `matching_id` column.
        """
        sizes, count = self._index.cluster_sizes, coerce_integer(count, "count", 0)
        if size is None:
            return self.members(np.argsort(-sizes, kind="stable")[:count] + 1)
        eligible = np.flatnonzero(sizes == coerce_integer(size, "size", 0))
        return self.members(np.sort(np.random.default_rng(0).permutation(eligible)[:count]) + 1)

    def members(self, matching_ids: Any) -> pd.DataFrame:
        """Select the source rows of clusters.

        Parameters
        ----------
        matching_ids : One cluster ID or several.

        Returns
        -------
        The rows, after a `matching_id` column.
        """
        clusters = pd.RangeIndex(1, len(self._index.cluster_sizes) + 1).get_indexer(
            _to_index(matching_ids)
        )
        return self._get_entity_rows(
            self._index.cluster_members.expand_members(pd.unique(clusters[clusters >= 0]))[1]
        )

    def rows(self, ids: Any) -> pd.DataFrame:
        """Select the source rows of IDs.

        Parameters
        ----------
        ids : One ID or several.

        Returns
        -------
        The rows in the order of `ids`, after a `matching_id` column.
        """
        return self._get_entity_rows(self._find_entities(ids))

    def related(self, ids: Any) -> pd.DataFrame:
        """List the IDs in the cluster of each given ID.

        Parameters
        ----------
        ids : One ID or several.

        Returns
        -------
        Sorted `given_id` and `id` columns. An unknown ID yields no rows.
        """
        index, entities = self._index, np.sort(self._find_entities(ids))
        count = index.cluster_sizes[index.clusters[entities]].sum()
        description = f"A table of {format_large_number(count)} related IDs"
        require_memory(
            count * 80, get_memory_budget(None), description, "Use .clusters, which has each once."
        )
        parent_indices, entity = index.cluster_members.expand_members(index.clusters[entities])
        return pd.DataFrame(
            {"given_id": index.ids[entities[parent_indices]], "id": index.ids[entity]}
        )

    def lookup_table(self, ids: Any = None, *, max_memory: float | None = None) -> pd.DataFrame:
        """Materialize the distinct keys. Raise with their count if they exceed the limit.

        Parameters
        ----------
        ids : One ID or several. By default, all.
        max_memory : The memory limit in bytes. The default is most of the free memory.

        Returns
        -------
        The columns `id` and `hash_value`.
        """
        entities = (
            np.arange(len(self._index.ids)) if ids is None else np.sort(self._find_entities(ids))
        )
        with show_progress_bar():
            return self._build_key_table(
                self._index.iter_keys(entities, get_memory_budget(max_memory), retains_all=True)
            )

    def lookup_hashes(self, hash_values: Any) -> pd.DataFrame:
        """Filter the lookup table by hash, scanning all keys in batches.

        Parameters
        ----------
        hash_values : One value of the `hash_value` column, or several.

        Returns
        -------
        The columns `id` and `hash_value`.
        """
        try:
            selected_hashes = np.array([int(value) for value in _to_index(hash_values)], np.uint64)
        except TypeError, ValueError, OverflowError:
            raise WorkbenchError("hash_values must be numbers from the lookup table.") from None

        def filter_keys(entities: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            is_selected = pd.Index(keys).isin(selected_hashes)
            return entities[is_selected], keys[is_selected]

        batches = self._index.iter_keys(
            np.arange(len(self._index.ids)), get_memory_budget(None), retains_all=False
        )
        with show_progress_bar():
            return self._build_key_table(filter_keys(*batch) for batch in batches)

    def search(
        self,
        queries: Any,
        *,
        max_edit_distance: int | None = None,
        expand: bool = True,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """Find the IDs that share a key with each query.

        Parameters
        ----------
        queries : A table, a dict or a list of dicts; for a single-field index, also a string or a
            list of strings. An absent field is empty.
        max_edit_distance : The number of groups that a query may omit. By default, that of the
            index.
        expand : Whether the other members of the hits' clusters follow the direct hits.
        limit : The maximum number of hits per query.

        Returns
        -------
        `query_row`, `id`, `direct` and `similarity`. Direct hits come first, most similar first.
        """
        if max_edit_distance is not None:
            max_edit_distance = coerce_integer(max_edit_distance, "max_edit_distance", 0)
        if limit is not None:
            limit = coerce_integer(limit, "limit", 0)
        labels, texts = parse_queries(queries, self._settings.column_names)
        cells = encode_queries(texts, len(self._settings.column_names), self._settings.fold)
        with show_progress_bar():
            hits = search_index(self._index, cells, max_edit_distance, expand, limit)
        query_labels, ids = labels.to_flat_index().array.take(hits.query), self._index.ids.array
        columns = [query_labels, ids.take(hits.entity), hits.is_direct, hits.similarity]
        return pd.DataFrame(dict(zip(_HIT_COLUMNS, columns, strict=True)), copy=False)

    def save(self, path: str | os.PathLike, *, columns: Sequence[Hashable] = ()) -> None:
        """Write the index atomically. Only an existing index file is overwritten.

        Parameters
        ----------
        path : The index file.
        columns : Columns to store for display in hits, besides the IDs and the directives' fields.
        """
        extra_columns = {
            find_column(value, self.table.columns, "columns") for value in _to_index(columns)
        }
        indexed_columns = set(self._settings.column_names)
        stored_columns = [
            label for label in self.table if str(label) in indexed_columns or label in extra_columns
        ]
        with show_progress_bar():
            storage.write_index_file(
                path, self._index, self.table[stored_columns], str(self.id_column)
            )

    def _find_entities(self, ids: Any) -> np.ndarray:
        is_single_id = isinstance(ids, tuple) and ids in self._index.ids
        return self._index.find_entities(_to_index([ids] if is_single_id else ids))

    def _get_entity_rows(self, entities: np.ndarray) -> pd.DataFrame:
        parent_indices, row_indices = self._index.entity_rows.expand_members(entities)
        rows, row_entities = self.table.iloc[row_indices], entities[parent_indices]
        if self.id_column not in rows:
            rows.insert(0, self.id_column, self._index.ids[row_entities])
        cluster_ids = self._index.clusters[row_entities].astype(np.int64) + 1
        rows.insert(0, make_unique_name("matching_id", rows.columns), cluster_ids)
        return rows

    def _build_key_table(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
        empty = np.empty(0, np.int32), np.empty(0, np.uint64)
        entities, keys = map(np.concatenate, zip(empty, *batches, strict=True))
        table = pd.DataFrame({"id": entities, "hash_value": keys}, copy=False)
        if len(self._index.ids) < self.row_count:
            table = table.drop_duplicates(ignore_index=True)
        if len(self.directives) > 1:
            table = table.sort_values("id", kind="stable", ignore_index=True)
        return table.assign(id=self._index.ids[table["id"]])

    @property
    def headline(self) -> str:
        """The index in one sentence."""
        return (
            f"Index of {len(self._index.ids):,} IDs in {self.row_count:,} rows by "
            f"{' or '.join(map(repr, self.directives))}, max_edit_distance={self.max_edit_distance}"
        )

    def __repr__(self) -> str:
        return self.headline

    def _get_display_notes(self) -> list[str]:
        template = "{clusters:,} clusters: largest {largest:,}, mean size {mean_size:.2f}."
        return [template.format(**self.summary), *self.notes]

    def _render_preview(self) -> str:
        return self.sizes.to_html(index=False, max_rows=10)


def _to_index(values: Any) -> pd.Index:
    """Return a scalar or a one-dimensional collection as an Index."""
    if getattr(values, "ndim", 1) > 1:
        raise WorkbenchError("Give one value, a list or a single column, not a table.")
    if not isinstance(values, (pd.Series, pd.Index, np.ndarray)):
        values = list(values) if pd.api.types.is_list_like(values) else [values]
    return pd.Index(values, tupleize_cols=False)
