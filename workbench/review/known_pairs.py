"""The verdicts that review answers imply, directly or by transitivity."""

import numpy as np

from workbench.clustering.constraints import Constraints
from workbench.clustering.decisions import DIFFERENT, SAME, UNSURE
from workbench.kernels.graph.union_find import find_connected_components


class ImpliedVerdicts:
    """Verdicts by row index. Asking only about undecided pairs prevents contradictory answers."""

    def __init__(self, constraints: Constraints, unsure: np.ndarray) -> None:
        self._constraints = constraints
        self._rows, local_indices = np.unique(constraints.must_link, return_inverse=True)
        self._groups = self._rows[
            find_connected_components(len(self._rows), *local_indices.reshape(-1, 2).T)
        ]
        self._cannot_link, self._unsure = (
            {frozenset(pair) for pair in self._get_groups(pairs).tolist()}
            for pairs in (constraints.cannot_link, unsure)
        )

    def _get_groups(self, rows: np.ndarray) -> np.ndarray:
        """Return the representative row of the must-link component of each of `rows`."""
        if not len(self._rows):
            return rows
        indices = np.minimum(np.searchsorted(self._rows, rows), len(self._rows) - 1)
        return np.where(self._rows[indices] == rows, self._groups[indices], rows)

    def get_verdicts(self, pairs: np.ndarray) -> np.ndarray:
        """Return the verdict of each of the row `pairs`, or "" if it is undecided."""
        groups = self._get_groups(pairs)
        keys = list(map(frozenset, groups.tolist()))
        is_cannot_link = np.array([key in self._cannot_link for key in keys], bool)
        is_cannot_link |= self._constraints.mark_forbidden_pairs(pairs[:, 0], pairs[:, 1])
        is_unsure = np.array([key in self._unsure for key in keys], bool)
        return np.select(
            [groups[:, 0] == groups[:, 1], is_cannot_link, is_unsure], [SAME, DIFFERENT, UNSURE], ""
        )
