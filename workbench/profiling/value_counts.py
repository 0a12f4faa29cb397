"""A column's distinct values and their counts, from which all its statistics derive."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.nesting import ColumnNode
from workbench.standardize.encoding import EncodedColumn, dictionary_encode, to_string_buffer


class ValueCounts(NamedTuple):
    """Distinct text forms in order of first occurrence, with their row counts."""

    values: pa.Array
    counts: np.ndarray  # int64
    row_count: int  # Includes nulls.
    list_length_counts: Counter[int] | None = None  # For a list column, the row count by length.

    def sum_by_group(self, groups: EncodedColumn) -> ValueCounts:
        """Return the counts summed by `groups`. Group -1 is dropped."""
        sums = np.bincount(groups.codes + 1, self.counts, len(groups.values) + 1)
        return self._replace(values=groups.values, counts=sums[1:].astype(np.int64))

    def filter_values(self, mask: np.ndarray) -> ValueCounts:
        """Return the counts of the values in `mask`."""
        return self._replace(values=self.values.filter(mask), counts=self.counts[mask])

    def rank_values(self, limit: int, *, rarest: bool = False) -> np.ndarray:
        """Return the indices of the `limit` most frequent (or `rarest`) values; ties by value."""
        keys = self.counts if rarest else -self.counts
        candidates = np.arange(len(keys))
        if len(keys) > limit:
            candidates = np.flatnonzero(keys <= np.partition(keys, limit)[limit])
        batch = pa.record_batch({"key": keys[candidates], "value": self.values.take(candidates)})
        order = [("key", "ascending"), ("value", "ascending")]
        if len(candidates) > 10 * limit:
            return candidates[pc.select_k_unstable(batch, limit, order).to_numpy()]
        return candidates[pc.sort_indices(batch, order).to_numpy()[:limit]]

    def take_items(self, positions: np.ndarray) -> list[tuple[str, int]]:
        """Return the (value, count) pairs at `positions`."""
        values, counts = self.values.take(positions).tolist(), self.counts[positions].tolist()
        return list(zip(values, counts, strict=True))


def compute_value_counts(node: ColumnNode) -> tuple[ValueCounts, np.ndarray]:
    """Return the value counts of `node` and each row's index into them (-1 for null)."""
    encoded = dictionary_encode(node.column)
    length_counts = None if node.list_lengths is None else Counter(node.list_lengths.tolist())
    counts = ValueCounts(encoded.values, encoded.count_values(), len(node.column), length_counts)
    return counts, encoded.codes


def merge_value_counts(partitions: Sequence[ValueCounts]) -> ValueCounts:
    """Merge the value counts of the consecutive `partitions` of a column."""
    values = pa.concat_arrays([partition.values for partition in partitions])
    counts = np.concatenate([partition.counts for partition in partitions])
    length_counts = [
        partition.list_length_counts
        for partition in partitions
        if partition.list_length_counts is not None
    ]
    row_count = sum(partition.row_count for partition in partitions)
    return ValueCounts(
        values, counts, row_count, sum(length_counts, Counter()) if length_counts else None
    ).sum_by_group(dictionary_encode(values))


def trim_value_counts(value_counts: ValueCounts) -> tuple[ValueCounts, np.ndarray]:
    """Return the counts of trimmed, non-blank values, and each value's new index (-1 if blank)."""
    values = pc.utf8_trim_whitespace(value_counts.values)
    raw_lengths, trimmed_lengths = (
        np.diff(to_string_buffer(array).offsets) for array in (value_counts.values, values)
    )
    if np.array_equal(raw_lengths, trimmed_lengths):  # Nothing was trimmed, so no values merge.
        mask = trimmed_lengths > 0
        indices = np.where(mask, np.cumsum(mask, dtype=np.int32) - 1, -1)
        return value_counts if mask.all() else value_counts.filter_values(mask), indices
    groups = dictionary_encode(pc.if_else(trimmed_lengths > 0, values, None))
    return value_counts.sum_by_group(groups), groups.codes
