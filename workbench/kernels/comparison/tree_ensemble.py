"""Inference of an ensemble of regression trees."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation

BLOCK_SIZE = 64


class TreeEnsemble(NamedTuple):
    """Complete binary trees of one depth in heap order: node `i` has children `2i+1` and `2i+2`.

    A sample goes to the second child if its feature exceeds the node's threshold.
    """

    features: np.ndarray  # int32 (trees, 2 ** depth - 1)
    thresholds: np.ndarray  # float32 (trees, 2 ** depth - 1)
    leaf_values: np.ndarray  # float32 (trees, 2 ** depth)
    depth: int


@jit_no_allocation
def predict_ensemble(ensemble: TreeEnsemble, samples: np.ndarray, out: np.ndarray) -> None:
    """Write the sum of the leaf values of each row of `samples`, which has no NaN."""
    first_leaf = np.uint64(ensemble.features.shape[1])
    for start in range(0, len(out), BLOCK_SIZE):
        block = range(np.uint64(start), np.uint64(min(start + BLOCK_SIZE, len(out))))
        for sample in block:
            out[sample] = 0
        for tree in range(np.uint64(len(ensemble.features))):
            for sample in block:
                node = np.uint64(0)
                for _ in range(ensemble.depth):
                    value = samples[sample, np.uint32(ensemble.features[tree, node])]
                    node += node + np.uint64(1) + np.uint64(value > ensemble.thresholds[tree, node])
                out[sample] += ensemble.leaf_values[tree, node - first_leaf]
