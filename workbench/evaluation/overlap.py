"""The overlap of several sources, counted in entities."""

import numpy as np
import pandas as pd

from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.labels import get_source_codes


class SourceOverlap:
    """The membership of the entities `labels` in the sources that the index of `labels` names."""

    def __init__(self, labels: pd.Series) -> None:
        source_codes, names = get_source_codes(labels.index)
        self._names = pd.Index([name or "table" for name in names], dtype="str", name="source")
        self._row_counts = np.bincount(source_codes, minlength=len(names))
        memberships = sort_unique(pack_ordered_pairs(labels.to_numpy(), source_codes))
        self._entities, self._sources = unpack_pairs(memberships)

    def _count_by_source(self, selection: np.ndarray | slice) -> np.ndarray:
        return np.bincount(self._sources[selection], minlength=len(self._names))

    def build_matrix(self) -> pd.DataFrame:
        """Return the entities that each two sources share. The diagonal counts a source's own."""
        counts = np.zeros((len(self._names),) * 2, np.int64)
        for source in range(len(self._names)):
            in_source = np.isin(self._entities, self._entities[self._sources == source])
            counts[source] = self._count_by_source(in_source)
        return pd.DataFrame(counts, self._names, self._names.rename(None))

    def build_summary(self) -> pd.DataFrame:
        """Return per `source` its `rows`, `entities`, `duplicates`, `shared` and `exclusive`."""
        entity_counts = self._count_by_source(slice(None))
        shared_counts = self._count_by_source(np.bincount(self._entities)[self._entities] > 1)
        columns = {
            "rows": self._row_counts,
            "entities": entity_counts,
            "duplicates": self._row_counts - entity_counts,
            "shared": shared_counts,
            "exclusive": entity_counts - shared_counts,
        }
        return pd.DataFrame(columns, self._names).reset_index()
