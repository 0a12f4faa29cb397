"""The entities of an index: their IDs, clusters and keys."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from workbench.blocking.index.links import DeletionNeighborhoods
from workbench.blocking.index.lookup import count_max_keys, generate_lookup_keys
from workbench.blocking.index.settings import require_memory
from workbench.kernels.graph.union_find import find_connected_components
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.arrays import GroupIndex, compute_offsets, invert_permutation
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_large_number
from workbench.utils.id_ordering import is_blank, rank_text_ids
from workbench.utils.progress import report_progress

_KEYS_PER_BATCH = 1 << 21
_BYTES_PER_KEY = 48


@dataclass(frozen=True, eq=False)
class EntityIndex:
    """Deletion neighbourhoods with an ID per row. An *entity* is a position in `ids`."""

    neighborhoods: DeletionNeighborhoods
    ids: pd.Index  # distinct, in the order of `factorize_ids`
    row_to_entity: np.ndarray  # int32: the entity of each row
    saved_clusters: np.ndarray | None = None

    @cached_property
    def entity_rows(self) -> GroupIndex:
        """The rows of each entity."""
        return GroupIndex.from_labels(self.row_to_entity, len(self.ids))

    @cached_property
    def clusters(self) -> np.ndarray:
        """The cluster of each entity, numbered from 0 in order of smallest ID."""
        if self.saved_clusters is not None:
            return self.saved_clusters
        records, count = self.neighborhoods.records, len(self.ids)
        has_key = self.neighborhoods.has_key[records.row_to_record]
        # The nodes are the entities, followed by the components of linked records.
        components = self.neighborhoods.find_components()[records.row_to_record[has_key]] + count
        nodes = self.row_to_entity[has_key]
        roots = find_connected_components(count + len(records), nodes, components)[:count]
        return (np.cumsum(roots == np.arange(count), dtype=np.int32) - 1)[roots]

    @cached_property
    def cluster_sizes(self) -> np.ndarray:
        """The entity count of each cluster."""
        return np.bincount(self.clusters)

    @cached_property
    def cluster_members(self) -> GroupIndex:
        """The entities of each cluster."""
        return GroupIndex.from_labels(self.clusters, len(self.cluster_sizes))

    def find_entities(self, ids: pd.Index) -> np.ndarray:
        """Return the distinct entities of the known `ids`. The IDs 7 and "7" are equivalent."""
        known_ids = self.ids
        if self._has_text_ids:
            ids = pd.Index(to_text_array(pd.Series(ids)).to_pandas())
        elif has_text_ids(ids):
            known_ids = self._ids_as_text
        entity_indices = known_ids.get_indexer_for(ids)
        return pd.unique(entity_indices[entity_indices >= 0])

    @cached_property
    def _has_text_ids(self) -> bool:
        return has_text_ids(self.ids)

    @cached_property
    def _ids_as_text(self) -> pd.Index:
        return pd.Index(to_text_array(pd.Series(self.ids)).to_pandas())

    def iter_keys(
        self, entities: np.ndarray, budget: float, *, retains_all: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of (entity, key) for `entities`.

        Raise `ResourceLimitError` if one batch, or all batches if `retains_all`, exceeds `budget`.
        """
        records = self.neighborhoods.records
        rows = self.entity_rows.expand_members(entities)[1]
        record_indices = records.row_to_record[rows]
        plans = [buckets.plan for buckets in self.neighborhoods.buckets]
        max_counts = [count_max_keys(records, record_indices, plan) for plan in plans]
        total = sum(bounds.sum() for bounds in max_counts)
        retained_count = (
            total if retains_all else max(bounds.max(initial=0) for bounds in max_counts)
        )
        require_memory(
            retained_count * (_BYTES_PER_KEY + self.ids.nbytes / max(len(self.ids), 1)),
            budget,
            f"Enumerating up to {format_large_number(total)} keys",
            "Clusters, related IDs and search do not need the keys.",
            Remedy("Select fewer IDs", "ids"),
        )
        for directive_index, plan in enumerate(plans):
            batch_indices = (
                compute_offsets(max_counts[directive_index].astype(np.int64))[:-1]
                // _KEYS_PER_BATCH
            )
            for start, stop in pairwise(
                [*np.unique(batch_indices, return_index=True)[1], len(rows)]
            ):
                report_progress(
                    "Writing keys", directive_index * len(rows) + start, len(plans) * len(rows)
                )
                chunk = slice(start, stop)
                keys, counts = generate_lookup_keys(
                    records,
                    record_indices[chunk],
                    plan,
                    directive_index,
                    max_counts[directive_index][chunk],
                )
                yield self.row_to_entity[rows[chunk]].repeat(counts), keys


def has_text_ids(ids: pd.Series | pd.Index) -> bool:
    """Return whether all non-null IDs are strings."""
    return pd.api.types.infer_dtype(ids) == "string"


def factorize_ids(column: pd.Series | pd.Index, name: Hashable) -> tuple[np.ndarray, pd.Index]:
    """Return each row's index into the sorted distinct IDs, and those IDs."""
    if isinstance(column, pd.MultiIndex):
        column = column.to_flat_index()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Index(np.asarray(column))
    text = to_text_array(pd.Series(column)) if has_text_ids(column) else None
    if (missing := np.flatnonzero(pd.isna(column) if text is None else is_blank(text))).size:
        raise WorkbenchError(
            f"id: {name!r} is null or empty in {missing.size:,} of {len(column):,} rows, first in "
            f"row {missing[0] + 1:,}. Fill in or drop those rows.",
            code="missing_id",
            column=str(name),
            remedy=Remedy("Alternatively, name another ID column", "id"),
        )
    if text is not None:
        codes, distinct = dictionary_encode(text)
        ranks = rank_text_ids(distinct)
        return ranks[codes], pd.Index(distinct.take(invert_permutation(ranks)).to_pandas())
    try:
        codes, ids = pd.factorize(column, sort=True)
    except TypeError, NotImplementedError:
        raise WorkbenchError(
            f"id: the values of {name!r} cannot be sorted. Convert them with .astype(str)."
        ) from None
    return codes.astype(np.int32), ids.rename(None)
