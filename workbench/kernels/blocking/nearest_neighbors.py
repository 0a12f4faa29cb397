"""Top-k search by TF-IDF cosine over an inverted index, with a bounded cost per query."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.comparison.token_overlap import TokenSets
from workbench.kernels.jit import jit_internal, jit_no_allocation


class InvertedIndex(NamedTuple):
    """The sets that contain token `t` are `postings[offsets[t]:offsets[t + 1]]`, ascending."""

    offsets: np.ndarray  # int64 (vocabulary + 1)
    postings: np.ndarray  # int32


class SearchBuffers(NamedTuple):
    """One thread's working memory. `products` and `query_weights` are zero between queries."""

    products: np.ndarray  # float32 (sets)
    visited: np.ndarray  # int32 (sets + 1)
    query_weights: np.ndarray  # float32 (vocabulary): the squared weight of each query token
    shortlist: np.ndarray  # int32 (shortlist size)
    shortlist_scores: np.ndarray  # float32 (shortlist size)


@jit_internal
def _insert_ranked(indices: np.ndarray, scores: np.ndarray, index: int, score: float) -> None:
    """Insert into a list ordered by descending score, then ascending index. Drop the last entry."""
    position = len(scores)
    while position and (
        score > scores[position - 1]
        or (score == scores[position - 1] and index < indices[position - 1])
    ):
        position -= 1
        if position + 1 < len(scores):
            indices[position + 1], scores[position + 1] = indices[position], scores[position]
    if position < len(scores):
        indices[position], scores[position] = index, score


@jit_no_allocation
def find_nearest_neighbors(
    sets: TokenSets,
    index: InvertedIndex,
    queries: np.ndarray,
    max_postings: int,
    buffers: SearchBuffers,
    neighbors: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """Write the most similar indexed sets of each query, best first, and their cosines.

    A query reads the postings of its tokens, rarest first, while their total stays within
    `max_postings`. The sets with the best partial cosines are then scored exactly. The result is
    exact if no token is skipped. A set is not its own neighbour, and unused slots hold -1 and 0.
    """
    products, visited, shortlist = buffers.products, buffers.visited, buffers.shortlist
    for row in range(len(queries)):
        query = queries[row]
        tokens = sets.tokens[sets.offsets[query] : sets.offsets[query + 1]]
        visited_count, remaining = np.uint64(0), max_postings
        for token in tokens:
            weight = sets.weights[token] * sets.weights[token]
            buffers.query_weights[token] = weight
            start, stop = index.offsets[token], index.offsets[token + 1]
            if stop - start > remaining:
                continue
            remaining -= stop - start
            for posting in range(np.uint64(start), np.uint64(stop)):
                other = np.uint32(index.postings[posting])
                visited[visited_count] = other
                visited_count += np.uint64(products[other] == 0)
                products[other] += weight

        for slot in range(len(shortlist)):
            shortlist[slot], buffers.shortlist_scores[slot] = -1, 0
        for slot in range(visited_count):
            other = np.uint32(visited[slot])
            partial, products[other] = products[other] / sets.norms[other], 0
            if partial >= buffers.shortlist_scores[len(shortlist) - 1] and other != query:
                _insert_ranked(shortlist, buffers.shortlist_scores, np.int64(other), partial)

        for slot in range(neighbors.shape[1]):
            neighbors[row, slot], cosines[row, slot] = -1, 0
        for candidate in shortlist:
            if candidate < 0:
                break
            product = 0.0
            for token in sets.tokens[sets.offsets[candidate] : sets.offsets[candidate + 1]]:
                product += buffers.query_weights[np.uint32(token)]
            cosine = np.float32(product / (np.float64(sets.norms[query]) * sets.norms[candidate]))
            _insert_ranked(neighbors[row], cosines[row], np.int64(candidate), cosine)
        for token in tokens:
            buffers.query_weights[token] = 0
