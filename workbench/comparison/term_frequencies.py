"""Term frequencies of values and tokens. Agreement on a rare term has a higher match weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.kernels.pairs import sort_unique
from workbench.records.fields import StandardizedColumn
from workbench.records.table import RecordTable
from workbench.records.values import hash_strings
from workbench.utils.progress import map_parallel

# A pair's own two rows are no evidence of frequency, so counts up to this are treated as equal.
MAX_RARE_COUNT = 2


@dataclass(frozen=True, eq=False)
class FrequencyTable:
    """Counts by hash. An unlisted hash has the count MAX_RARE_COUNT."""

    hashes: np.ndarray
    counts: np.ndarray
    total_count: int

    @cached_property
    def frequent_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The hashes that are not rare, ascending, and their counts."""
        indices = np.flatnonzero(self.counts > MAX_RARE_COUNT)
        indices = indices[np.argsort(self.hashes[indices])]
        return self.hashes[indices], self.counts[indices]

    def get_counts(self, hashes: np.ndarray) -> np.ndarray:
        """Return the count of each of `hashes`, at least MAX_RARE_COUNT."""
        if hashes is self.hashes:
            return np.maximum(self.counts, MAX_RARE_COUNT)
        return np.append(self.frequent_entries[1], MAX_RARE_COUNT)[self._index.get_indexer(hashes)]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.frequent_entries[0])

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, np.ndarray, int]]:
        return FrequencyTable, (*self.frequent_entries, self.total_count)


class FieldFrequencies(NamedTuple):
    """A field's value counts over entities with a value, and its token counts over its values."""

    values: FrequencyTable
    tokens: FrequencyTable


def compute_field_frequencies(
    records: RecordTable, entities: np.ndarray | None = None
) -> tuple[FieldFrequencies, ...]:
    """Count each value once for each of `entities` (a label for each record) that has it."""
    return tuple(
        map_parallel(
            "Counting values", lambda column: _count_terms(column, entities), records.columns
        )
    )


def _count_terms(column: StandardizedColumn, entities: np.ndarray | None) -> FieldFrequencies:
    values = column.values
    if entities is not None:
        entity_value_keys = sort_unique(entities.astype(np.int64) << 32 | column.codes + 1)
        column = StandardizedColumn(entity_value_keys.astype(np.int32) - 1, values)
    counts = column.count_values()
    value_frequencies = FrequencyTable(values.hashes, counts, int(counts.sum()))
    if values.tokens is None:
        return FieldFrequencies(
            value_frequencies, FrequencyTable(np.empty(0, np.uint64), np.empty(0, np.int64), 0)
        )
    tokens = values.tokens.tokens
    return FieldFrequencies(
        value_frequencies,
        FrequencyTable(hash_strings(tokens.values), tokens.count_values(), len(counts)),
    )
