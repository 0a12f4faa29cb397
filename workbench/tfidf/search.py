"""Nearest neighbours of token sets by TF-IDF cosine."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.blocking.nearest_neighbors import (
    InvertedIndex,
    SearchBuffers,
    find_nearest_neighbors,
)
from workbench.kernels.comparison.token_overlap import TokenSets
from workbench.utils.arrays import compute_offsets, concatenate_ranges, pack_ordered_pairs
from workbench.utils.progress import map_chunks

MAX_POSTINGS_PER_QUERY = 2000
SHORTLIST_FACTOR = 3  # Candidates that are scored exactly, per neighbour requested.
SEARCH_CHUNK_SIZE = 2048


class Neighbors(NamedTuple):
    """Arrays of shape (queries, neighbours), best first. An unused slot holds -1 and 0."""

    indices: np.ndarray
    cosines: np.ndarray


def search_neighbors(
    sets: TokenSets,
    queries: np.ndarray,
    targets: np.ndarray,
    neighbor_count: int,
    max_postings: int = MAX_POSTINGS_PER_QUERY,
) -> Neighbors:
    """Return the `neighbor_count` most similar of `targets` for each of `queries` (set indices).

    The cost per query is O(`max_postings`). Ties go to the lower index.
    """
    sizes = np.diff(sets.offsets)[targets]
    tokens = sets.tokens[concatenate_ranges(sets.offsets[targets], sizes)]
    index = InvertedIndex(
        compute_offsets(np.bincount(tokens, minlength=len(sets.weights))),
        np.sort(pack_ordered_pairs(tokens, targets.repeat(sizes))).astype(np.int32),
    )
    queries = np.require(queries, np.int32, ["C", "W"])
    shape = len(queries), neighbor_count
    result = Neighbors(np.empty(shape, np.int32), np.empty(shape, np.float32))
    set_count, shortlist_size = int(targets.max(initial=0)) + 1, SHORTLIST_FACTOR * neighbor_count

    def search_chunk(start: int, stop: int) -> None:
        buffers = SearchBuffers(
            np.zeros(set_count, np.float32),
            np.empty(set_count + 1, np.int32),
            np.zeros(len(sets.weights), np.float32),
            np.empty(shortlist_size, np.int32),
            np.empty(shortlist_size, np.float32),
        )
        outputs = (array[start:stop] for array in result)
        find_nearest_neighbors(sets, index, queries[start:stop], max_postings, buffers, *outputs)

    map_chunks("Finding candidates", search_chunk, len(queries), SEARCH_CHUNK_SIZE)
    return result
