"""Groups, runs and permutations of small integers, as flat arrays."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class GroupIndex(NamedTuple):
    """The positions that hold label `k` are `members[offsets[k]:offsets[k + 1]]`, ascending."""

    offsets: np.ndarray
    members: np.ndarray

    @classmethod
    def from_labels(cls, labels: np.ndarray, count: int) -> GroupIndex:
        """Group positions by their labels, which are below `count`."""
        packed = pack_ordered_pairs(labels, np.arange(len(labels)))
        packed.sort()
        return cls(compute_offsets(np.bincount(labels, minlength=count)), packed.astype(np.int32))

    def get_sizes(self, labels: np.ndarray) -> np.ndarray:
        """Return the member count of each of `labels`."""
        return self.offsets[labels + 1] - self.offsets[labels]

    def expand_members(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for every member of `labels`, its label's index in `labels` and the member."""
        sizes = self.get_sizes(labels)
        members = self.members[concatenate_ranges(self.offsets[labels], sizes)]
        return np.arange(len(labels)).repeat(sizes), members


def compute_offsets(sizes: np.ndarray) -> np.ndarray:
    """Return the cumulative sums of `sizes`, with a leading zero."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=offsets[1:])
    return offsets


def concatenate_ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Concatenate `range(start, start + size)` over `starts` and `sizes`."""
    offsets = compute_offsets(sizes)
    return (starts - offsets[:-1]).repeat(sizes) + np.arange(offsets[-1])


def pack_ordered_pairs(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Pack non-negative 32-bit `high` and `low` into int64 keys that sort lexicographically."""
    return high.astype(np.int64) << 32 | low


def mark_run_starts(sorted_values: np.ndarray) -> np.ndarray:
    """Return a mask of the first item of each run of equal items in `sorted_values`."""
    is_start = np.ones(len(sorted_values), np.bool_)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_start[1:])
    return is_start


def invert_permutation(permutation: np.ndarray) -> np.ndarray:
    """Return the inverse of `permutation`, as int32."""
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation), dtype=np.int32)
    return inverse


def combine_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Factorize the pairs of codes `first` and `second`; return -1 where either is negative."""
    return np.where(
        (first < 0) | (second < 0), -1, pd.factorize(pack_ordered_pairs(first, second))[0]
    )


def factorize_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the code of each of `labels`, and the distinct labels in ascending order."""
    is_compact = (
        labels.dtype.kind == "i"
        and len(labels)
        and 0 <= labels.min() <= labels.max() <= 4 * len(labels)
    )
    if not is_compact:
        return pd.factorize(labels, sort=True)
    is_used = np.bincount(labels) > 0
    return (np.cumsum(is_used) - 1)[labels], np.flatnonzero(is_used).astype(labels.dtype)
