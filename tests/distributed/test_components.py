import numpy as np
import pytest

from workbench.distributed.backend import DaskBackend, to_partitions
from workbench.distributed.components import find_distributed_components, find_oversized_components
from workbench.distributed.record_batches import LOCAL_INDEX_BITS


def find_reference_roots(node_count, edges):
    components = [{node} for node in range(node_count)]
    for source, target in edges:
        merged = components[source] | components[target]
        for node in merged:
            components[node] = merged
    return np.array([min(component) for component in components])


@pytest.mark.parametrize("shape", ["path", "random", "star", "none"])
@pytest.mark.parametrize("max_unresolved_partitions", [0, 1])
def test_connected_components_match_reference_implementation(
    shape, max_unresolved_partitions, monkeypatch
):
    monkeypatch.setattr(
        "workbench.distributed.components.MAX_UNRESOLVED_PARTITIONS", max_unresolved_partitions
    )
    rng, backend = np.random.default_rng(1), DaskBackend()
    order = rng.permutation(400)
    edges = {
        "path": np.column_stack([order[1:], order[:-1]]),
        "random": rng.integers(0, 400, (210, 2)),
        "star": np.column_stack([np.full(300, 399), np.arange(300)]),
        "none": np.empty((0, 2), int),
    }[shape]
    ids = np.arange(400) // 100 << LOCAL_INDEX_BITS | np.arange(400) % 100
    partitions = to_partitions(tuple(ids[edge_chunk].T) for edge_chunk in np.array_split(edges, 3))
    roots = find_distributed_components(backend, partitions, 4)

    actual = [
        local_roots.get_roots(partition)
        for local_roots, partition in zip(
            backend.collect_partitions("", roots), ids.reshape(4, -1), strict=True
        )
    ]
    expected = ids[find_reference_roots(400, edges)]
    assert np.array_equal(np.concatenate(actual), expected)
    sizes = dict(zip(*np.unique(expected, return_counts=True), strict=True))
    assert find_oversized_components(backend, roots, 8).to_dict() == {
        root: size for root, size in sizes.items() if size > 8
    }
