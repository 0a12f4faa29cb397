"""Pairs of row numbers packed into single integers, which sort and search quickly."""

import numpy as np

from workbench.kernels.jit import jit_inline, jit_no_allocation


def pack_pairs(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Pack each unordered pair of `left` and `right` into an int64, smaller index first."""
    return np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right)


def unpack_pairs(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the smaller and the larger index of each pair in `packed`, as int32."""
    return (packed >> 32).astype(np.int32), packed.astype(np.int32)


def sort_unique(packed: np.ndarray) -> np.ndarray:
    """Return the sorted distinct values of `packed`, which is sorted in place."""
    packed.sort()
    return packed[np.append(True, packed[1:] != packed[:-1])] if len(packed) else packed


@jit_inline
def pack_pair(high: int, low: int) -> int:
    """Pack `high` and the non-negative `low` into one int64. Callable from kernels only."""
    return np.int64(high) << 32 | np.int64(low)


@jit_inline
def unpack_high(packed: int) -> int:
    """Return the upper 32 bits of `packed`, sign-extended. Callable from kernels only."""
    return packed >> 32


@jit_inline
def unpack_low(packed: int) -> int:
    """Return the lower 32 bits of `packed`. Callable from kernels only."""
    return packed & 0xFFFFFFFF


@jit_no_allocation
def find_pair_index(packed: np.ndarray, a: int, b: int) -> int:
    """Return the index of the unordered pair (`a`, `b`) in the sorted `packed`, or -1."""
    target = pack_pair(min(a, b), max(a, b))
    low, high = 0, len(packed)
    while low < high:
        middle = (low + high) >> 1
        if packed[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low if low < len(packed) and packed[low] == target else -1
