"""References from a recipe to the rows of a table: a row number and a content checksum.

The checksum keeps a decision from applying to another row after the file is sorted or edited.
"""

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.project.ingestion import hash_rows
from workbench.utils.labels import find_row_indices


class RowReferences:
    """References to the rows of `table`, by index label if those are distinct integers.

    Otherwise a row's number is its position.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table
        is_numbered = table.index.dtype.kind in "iu" and table.index.is_unique
        self._row_numbers = table.index if is_numbered else pd.RangeIndex(len(table))

    @cached_property
    def _row_hashes(self) -> np.ndarray:
        return hash_rows(self._table)

    @property
    def checksum(self) -> str:
        """The checksum of the whole table, independent of row order."""
        return hashlib.sha256(np.sort(self._row_hashes).astype("<u8").tobytes()).hexdigest()[:16]

    def build_references(
        self, labels: Iterable[Hashable]
    ) -> tuple[dict[Hashable, int], dict[str, str]]:
        """Return the row number of each of `labels`, and the checksum of each row number."""
        requested = list(dict.fromkeys(labels))
        indices = find_row_indices(self._table.index, requested, "recipe")
        numbers = self._row_numbers[indices].tolist()
        hashes = hash_rows(self._table.iloc[indices]).tolist()
        checksums = {
            str(number): f"{row_hash:016x}"
            for number, row_hash in zip(numbers, hashes, strict=True)
        }
        return dict(zip(requested, numbers, strict=True)), checksums

    def resolve_references(
        self, numbers: Iterable[int], checksums: Mapping[str, str]
    ) -> dict[int, Hashable]:
        """Return the current label of each of `numbers`. `checksums` locate moved rows."""
        requested = list(dict.fromkeys(numbers))
        if not requested:
            return {}
        positions = self._row_numbers.get_indexer(pd.Index(requested, dtype=object)).tolist()
        index_by_number = {
            number: index
            for number, index in zip(requested, positions, strict=True)
            if index >= 0
            and checksums.get(str(number)) in (None, f"{self._row_hashes[index]:016x}")
        }
        moved_numbers = [
            reference
            for reference in requested
            if reference not in index_by_number and str(reference) in checksums
        ]
        indices_by_checksum: dict[str, list[int]] = {}
        for index in np.setdiff1d(
            np.arange(len(self._table) if moved_numbers else 0), list(index_by_number.values())
        ):
            indices_by_checksum.setdefault(f"{self._row_hashes[index]:016x}", []).append(index)
        for number in moved_numbers:
            if rows := indices_by_checksum.get(checksums[str(number)]):
                index_by_number[number] = rows.pop()
        return dict(
            zip(
                index_by_number,
                self._table.index[list(index_by_number.values())].tolist(),
                strict=True,
            )
        )
