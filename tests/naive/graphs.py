"""Reference implementation of connected components by label propagation."""


def find_components(nodes, edges):
    """Map each of `nodes` to the smallest node of its connected component."""
    labels = {node: node for node in nodes}
    while any(labels[left] != labels[right] for left, right in edges):
        for left, right in edges:
            labels[left] = labels[right] = min(labels[left], labels[right])
    return labels
