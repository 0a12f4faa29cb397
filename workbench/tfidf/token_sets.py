"""Sets of words or character n-grams, weighted by inverse document frequency (IDF).

A document is a union of texts, such as the cells of one record. The weighting follows Spärck Jones
(1972), "A statistical interpretation of term specificity and its application in retrieval".
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.kernels.comparison.token_overlap import MEASURE_COUNT, TokenSets, measure_overlap
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.kernels.text.tokens import NUMERIC_BIT, hash_ngrams, hash_words
from workbench.standardize.encoding import to_string_buffer
from workbench.utils.arrays import compute_offsets, concatenate_ranges, pack_ordered_pairs
from workbench.utils.progress import map_chunks

type TokenType = Literal["words", "ngrams"]

# The two documents of a pair say nothing about how common their shared token is.
MIN_DOCUMENT_COUNT = 2
SMOOTHING_DOCUMENT_COUNT = 20
OVERLAP_CHUNK_SIZE = 16_384


class TokenCodes(NamedTuple):
    """Document `i` has the tokens `vocabulary[codes[offsets[i]:offsets[i + 1]]]`."""

    offsets: np.ndarray
    codes: np.ndarray
    vocabulary: np.ndarray  # uint64 hashes

    @property
    def document_count(self) -> int:
        return len(self.offsets) - 1

    def unite(self, columns: Sequence[np.ndarray], document_count: int) -> TokenCodes:
        """Return one document per row of `columns`: the union of the documents that it lists.

        Each column holds a document index per row, or -1. The result has no repeated tokens.
        """
        sizes = np.append(np.diff(self.offsets), 0)
        rows = np.arange(document_count)
        entries = [
            pack_ordered_pairs(
                rows.repeat(sizes[column]),
                self.codes[concatenate_ranges(self.offsets[column], sizes[column])],
            )
            for column in columns
        ]
        packed = sort_unique(np.concatenate([np.empty(0, np.int64), *entries]))
        offsets = compute_offsets(np.bincount(unpack_pairs(packed)[0], minlength=document_count))
        return TokenCodes(offsets, packed.astype(np.int32), self.vocabulary)

    def count_documents(self) -> np.ndarray:
        """Return each token's document frequency. No document may repeat a token."""
        return np.bincount(self.codes, minlength=len(self.vocabulary))


def tokenize_texts(texts: pa.Array, token_type: TokenType) -> TokenCodes:
    """Return one document per text. `texts` has no nulls, and is output of `normalize_words`."""
    buffer = to_string_buffer(texts)
    hashes = np.empty(2 * int(buffer.offsets[-1] - buffer.offsets[0]), np.uint64)
    offsets = np.empty(len(texts) + 1, np.int64)
    (hash_words if token_type == "words" else hash_ngrams)(buffer, hashes, offsets)
    codes, vocabulary = pd.factorize(hashes[: offsets[-1]])
    return TokenCodes(offsets, codes.astype(np.int32), vocabulary)


def build_token_sets(
    documents: Sequence[TokenCodes], document_frequencies: np.ndarray, document_count: int
) -> TokenSets:
    """Concatenate and weight `documents`, which share a vocabulary and repeat no token.

    `document_frequencies` are per vocabulary entry, out of `document_count`. The rarest tokens
    have weight 1 in a collection of any size.
    """
    vocabulary = documents[0].vocabulary
    total = document_count + SMOOTHING_DOCUMENT_COUNT
    frequencies = np.clip(document_frequencies, MIN_DOCUMENT_COUNT, total - 1)
    order = np.lexsort((vocabulary, frequencies))
    token_ids = np.empty(len(order), np.int32)
    token_ids[order] = np.arange(len(order))
    weights = np.log(total / frequencies[order]) / np.log(total / MIN_DOCUMENT_COUNT)

    sizes = np.concatenate([np.diff(part.offsets) for part in documents])
    set_indices = np.arange(len(sizes)).repeat(sizes)
    codes = np.concatenate([part.codes for part in documents])
    tokens = np.sort(pack_ordered_pairs(set_indices, token_ids[codes])).astype(np.int32)
    norms = np.sqrt(np.bincount(set_indices, (weights**2)[tokens], len(sizes)))
    return TokenSets(
        compute_offsets(sizes),
        tokens,
        weights.astype(np.float32),
        (vocabulary[order] & np.uint64(NUMERIC_BIT)).astype(bool),
        norms.astype(np.float32),
    )


def compute_overlap(sets: TokenSets, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the (pairs, `MEASURE_COUNT`) similarity measures of pairs of set indices."""
    left, right = (np.require(side, np.int32, ["C", "W"]) for side in (left, right))
    measures = np.empty((len(left), MEASURE_COUNT), np.float32)

    def measure_chunk(start: int, stop: int) -> None:
        measure_overlap(sets, left[start:stop], right[start:stop], measures[start:stop])

    map_chunks("Scoring pairs", measure_chunk, len(left), OVERLAP_CHUNK_SIZE)
    return measures
