"""The interface of blocking, and the generators that combine or filter given pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.kernels.pairs import pack_pairs, sort_unique, unpack_pairs
from workbench.records.table import RecordTable

BOTH_SIDES = LEFT_SIDE | RIGHT_SIDE
MAX_IDENTICAL_NEIGHBORS = 16


class CandidatePairs(NamedTuple):
    """Distinct int32 index pairs in ascending order, with `left < right`."""

    left: np.ndarray
    right: np.ndarray

    @classmethod
    def from_packed(cls, *packed_pairs: np.ndarray) -> CandidatePairs:
        """Return the union of arrays of packed pairs."""
        return cls(*unpack_pairs(sort_unique(np.concatenate(packed_pairs))))


class CandidateGenerator(Protocol):
    """A blocking strategy: it selects the record pairs that are scored."""

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        """Return pairs of a record whose `sides` flags have `LEFT_SIDE` and one with `RIGHT_SIDE`.

        In deduplication, every record has both flags.
        """


@dataclass(frozen=True, eq=False)
class RowPairGenerator:
    """The records of given pairs of row positions, such as those of a directive."""

    left_rows: np.ndarray
    right_rows: np.ndarray

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        left, right = CandidatePairs.from_packed(
            pack_pairs(*(records.row_to_record[rows] for rows in (self.left_rows, self.right_rows)))
        )
        is_allowed = (left != right) & (sides[left] | sides[right] == BOTH_SIDES)
        return CandidatePairs(left[is_allowed], right[is_allowed])


class IdenticalRecordGenerator:
    """Pairs of records with equal content, which exist where constraints split identical rows.

    Each record is paired with the next `MAX_IDENTICAL_NEIGHBORS` of its content.
    """

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        hashes, packed_pairs = records.hashes, []
        indices = np.flatnonzero((hashes[1:] == hashes[:-1]) & (hashes[1:] != 0))
        for step in range(1, MAX_IDENTICAL_NEIGHBORS + 1):
            indices = indices[indices + step < len(hashes)]
            indices = indices[hashes[indices] == hashes[indices + step]]
            allowed = indices[sides[indices] | sides[indices + step] == BOTH_SIDES]
            packed_pairs.append(pack_pairs(allowed, allowed + step))
        return CandidatePairs.from_packed(*packed_pairs)


@dataclass(frozen=True, eq=False)
class UnionGenerator:
    """The pairs of any of several generators."""

    generators: Sequence[CandidateGenerator]

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        parts = [generator.generate_pairs(records, sides) for generator in self.generators]
        if len(parts) == 1:
            return parts[0]
        return CandidatePairs.from_packed(*(pack_pairs(*pairs) for pairs in parts))
