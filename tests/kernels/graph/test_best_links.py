import numpy as np
import pytest

from tests.naive.links import reroot_tree, select_best_links
from workbench.kernels.graph.best_links import allocate_best_links, reroot_links, update_best_links


def links_to_dict(best):
    links = enumerate(zip(*(part.tolist() for part in best), strict=True))
    return {row: link for row, link in links if link[0] >= 0}


def generate_candidates(seed):
    rng = np.random.default_rng(seed)
    sources = rng.integers(1, 60, 120)
    targets = rng.integers(sources)
    return sources, targets, rng.integers(3, size=120).astype(float), sources * 100 + targets


@pytest.mark.parametrize("seed", range(5))
def test_best_links_are_independent_of_update_order(seed):
    best, candidates = allocate_best_links(60), generate_candidates(seed)
    for part in (slice(70, None), slice(70)):
        update_best_links(best, *(array[part] for array in candidates))
    assert links_to_dict(best) == select_best_links(zip(*candidates, strict=True))


@pytest.mark.parametrize("root", range(0, 60, 7))
def test_rerooting_reverses_links(root):
    best = allocate_best_links(60)
    update_best_links(best, *generate_candidates(root))
    original_links = links_to_dict(best)
    assert links_to_dict(reroot_links(best, np.array([root]))) == reroot_tree(original_links, root)
    assert links_to_dict(best) == original_links
