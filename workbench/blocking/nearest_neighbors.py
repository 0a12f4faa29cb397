"""Blocking by TF-IDF cosine: each record is paired with its nearest records."""

from dataclasses import dataclass

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.record_tokens import RecordTokens, View
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.kernels.pairs import pack_pairs
from workbench.records.table import RecordTable
from workbench.tfidf.search import search_neighbors
from workbench.tfidf.token_sets import TokenType

# The token sets that are searched, and the number of neighbours that each contributes.
SEARCHES: list[tuple[View, TokenType, int]] = [
    (View.RECORD, "words", 3),
    (View.RECORD, "ngrams", 5),
    (View.NAME, "ngrams", 4),
]


@dataclass(frozen=True, eq=False)
class NearestNeighborGenerator:
    """A `CandidateGenerator` that needs no equal value, and ignores which column holds a token."""

    tokens: RecordTokens

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        left, right = (np.flatnonzero(sides & side) for side in (LEFT_SIDE, RIGHT_SIDE))
        directions = [(left, right)]
        if not np.array_equal(left, right):
            directions.append((right, left))
        packed_pairs = []
        for view, token_type, neighbor_count in SEARCHES:
            first_set = self.tokens.get_set_indices(view, np.zeros(1, np.int64))
            for queries, targets in directions:
                neighbors = search_neighbors(
                    self.tokens.sets[token_type],
                    queries + first_set,
                    targets + first_set,
                    neighbor_count,
                ).indices
                rows, slots = np.nonzero(neighbors >= 0)
                packed_pairs.append(pack_pairs(queries[rows], neighbors[rows, slots] - first_set))
        return CandidatePairs.from_packed(*packed_pairs)
