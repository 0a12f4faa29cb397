"""Greedy assignment: links are accepted in descending order of score while their rows are free."""

import numpy as np

from workbench.scoring.base import ScoredPairs


def assign_one_to_one(ranked: ScoredPairs, is_left: np.ndarray) -> np.ndarray:
    """Return whether each of the `ranked` pairs is accepted if a record has one link at most.

    `is_left` marks the records of the left table.
    """
    is_swapped = ~is_left[ranked.left]
    ends = [
        np.where(is_swapped, ranked.right, ranked.left),
        np.where(is_swapped, ranked.left, ranked.right),
    ]
    return assign_greedily(ends, len(ranked.left), len(is_left))


def assign_greedily(limited_ends: list[np.ndarray], link_count: int, row_count: int) -> np.ndarray:
    """Return whether each link is accepted. Links are in descending order of score.

    `limited_ends` holds, for each side whose rows may have one link at most, the row of each link.
    Each round accepts the links that are the best remaining ones of all their limited rows.
    """
    is_accepted, is_linked = np.zeros(link_count, bool), np.zeros(row_count, bool)
    remaining, best_link = np.arange(link_count), np.empty(row_count, np.int64)
    while len(remaining):
        ends = [rows[remaining] for rows in limited_ends]
        is_best = np.ones(len(remaining), bool)
        for rows in ends:
            best_link[rows] = link_count
            np.minimum.at(best_link, rows, remaining)
            is_best &= best_link[rows] == remaining
        is_accepted[remaining[is_best]] = True
        is_decided = is_best.copy()
        for rows in ends:
            is_linked[rows[is_best]] = True
        for rows in ends:
            is_decided |= is_linked[rows]
        remaining = remaining[~is_decided]
    return is_accepted
