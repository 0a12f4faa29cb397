"""One round of greedy link selection, shared by dedupe and masterize."""

from collections.abc import Callable

import numpy as np

from workbench.clustering.best_links import find_weak_links
from workbench.kernels.graph.best_links import BestLinks, allocate_best_links


def select_greedy_links(
    record_count: int,
    add_candidates: Callable[[BestLinks], None],
    name_codes: np.ndarray | None,
    copy_scores: np.ndarray | float = -np.inf,
) -> tuple[BestLinks, np.ndarray]:
    """Return each record's best link, and the target of its cut link or -1.

    `add_candidates` passes every candidate link to `update_best_links`. Weak links are cut unless
    `name_codes` is None. `copy_scores` is the score of the link into each record from its copies,
    where those are not among the candidates.
    """
    links, cut_targets = allocate_best_links(record_count), np.full(record_count, -1)
    add_candidates(links)
    if name_codes is not None:
        weak = find_weak_links(links, name_codes, copy_scores)
        cut_targets[weak], links.target[weak] = links.target[weak], -1
    return links, cut_targets
