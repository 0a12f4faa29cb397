"""Disjoint sets in one array: `parent[x] == x` marks the root of a set."""

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.buffers import as_readonly


@jit_no_allocation
def find_root(parent: np.ndarray, x: int) -> int:
    """Return the root of the set that contains `x`, with path halving."""
    position = np.int64(x)
    while parent[position] != position:
        parent[position] = parent[parent[position]]
        position = np.int64(parent[position])
    return position


@jit_no_allocation
def union_sets(parent: np.ndarray, a: int, b: int) -> bool:
    """Merge the sets of `a` and `b` under the smaller root; return whether they were disjoint."""
    root_a, root_b = find_root(parent, a), find_root(parent, b)
    parent[max(root_a, root_b)] = min(root_a, root_b)
    return root_a != root_b


@jit_no_allocation
def _union_edges(parent: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(len(left)):
        union_sets(parent, np.int64(left[i]), np.int64(right[i]))
    for x in range(len(parent)):  # parent[x] <= x, so its path is already compressed.
        parent[x] = parent[parent[x]]


def find_connected_components(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Label each of `count` nodes with the smallest node of its component (int32)."""
    parent = np.arange(count, dtype=np.int32)
    _union_edges(
        parent, as_readonly(np.asarray(left, np.int32)), as_readonly(np.asarray(right, np.int32))
    )
    return parent
