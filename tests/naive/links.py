"""Reference implementations on link forests: dicts from a row to its (target, score, tag)."""


def select_best_links(candidates):
    """Keep each source's highest-scoring candidate. The smallest target wins a tie."""
    ascending_candidates = sorted(candidates, key=lambda candidate: (candidate[2], -candidate[1]))
    return {source: tuple(link) for source, *link in ascending_candidates}


def reroot_tree(links, root):
    """Reverse the path that starts at `root`, so that `root` has no outgoing link."""
    if root not in links:
        return links
    target, *attributes = links[root]
    remaining_links = {row: link for row, link in links.items() if row != root}
    return reroot_tree(remaining_links, target) | {target: (root, *attributes)}
