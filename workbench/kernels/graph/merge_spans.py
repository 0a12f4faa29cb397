"""The two adjacent row ranges that each merge of a dendrogram joins."""

import numpy as np

from workbench.kernels.jit import jit_no_allocation


@jit_no_allocation
def find_merge_spans(heights: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
    """Write, per index, the previous index of lower height (or 0) and the next of no greater.

    The merge at `i` joins `starts[i]:i` with `i:stops[i]`, so each pair of rows has one merge.
    Index 0 has no merge and is not written.
    """
    for position in range(1, len(heights)):
        previous = position - 1
        stops[position] = len(heights)
        while previous > 0 and heights[previous] >= heights[position]:
            stops[previous] = position
            previous = starts[previous]
        starts[position] = previous
