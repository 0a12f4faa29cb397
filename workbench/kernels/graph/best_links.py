"""Forests in which each row points to at most one other row; -1 is no link."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.buffers import as_readonly


class BestLinks(NamedTuple):
    """The highest-scoring link of each row."""

    target: np.ndarray  # int32
    score: np.ndarray  # float64
    tag: np.ndarray  # int32: caller-defined data of the link


def allocate_best_links(count: int) -> BestLinks:
    """Return `count` rows without links."""
    return BestLinks(
        np.full(count, -1, np.int32), np.full(count, -np.inf), np.zeros(count, np.int32)
    )


@jit_no_allocation
def _keep_best_candidates(best: BestLinks, sources: np.ndarray, candidates: BestLinks) -> None:
    for i in range(len(sources)):
        row, score = sources[i], candidates.score[i]
        wins_tie = score == best.score[row] and candidates.target[i] < best.target[row]
        if score > best.score[row] or wins_tie:
            best.target[row], best.score[row], best.tag[row] = (
                candidates.target[i],
                score,
                candidates.tag[i],
            )


def update_best_links(
    best: BestLinks, sources: np.ndarray, targets: np.ndarray, scores: np.ndarray, tags: np.ndarray
) -> None:
    """Keep the highest-scoring link of each source; ties go to the smallest target index."""
    sources, targets, tags = (
        as_readonly(a.astype(np.int32, copy=False)) for a in (sources, targets, tags)
    )
    _keep_best_candidates(
        best, sources, BestLinks(targets, as_readonly(scores.astype(np.float64, copy=False)), tags)
    )


@jit_no_allocation
def _reverse_paths(best: BestLinks, roots: np.ndarray) -> None:
    for root in roots:
        row, target, score, tag = root, np.int32(-1), -np.inf, np.int32(0)
        while row >= 0:
            next_row = best.target[row]
            best.target[row], target = target, row
            best.score[row], score = score, best.score[row]
            best.tag[row], tag = tag, best.tag[row]
            row = next_row


def reroot_links(best: BestLinks, roots: np.ndarray) -> BestLinks:
    """Reverse links so that they lead to `roots`, which has at most one node per tree."""
    rerooted = BestLinks(*(array.copy() for array in best))
    _reverse_paths(rerooted, as_readonly(roots.astype(np.int32)))
    return rerooted
