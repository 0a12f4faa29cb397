"""The search for frequent words within a few edits of each word of a vocabulary."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.blocking.deletion_variants import (
    SignatureStrings,
    compute_signatures,
    count_max_variants,
    hash_variants,
    may_share_variant,
)
from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.buffers import StringBuffer
from workbench.kernels.text.levenshtein import (
    allocate_edit_distance_buffer,
    compute_edit_distance,
    get_max_byte_length,
)
from workbench.utils.progress import map_chunks

MAX_NEIGHBOR_COUNT = 4
MAX_BUCKET_SCAN = 8  # Bounds the work per variant in a dense vocabulary, such as random codes.
_WINDOW = 14  # Characters whose variants are hashed.
_WORDS_PER_CHUNK = 20_000
_INDEX_BITS = 28
_INDEX_MASK = (1 << _INDEX_BITS) - 1


class _VariantTable(NamedTuple):
    """Sorted entries of a variant's hash above a word index, with a directory of hash prefixes."""

    entries: np.ndarray  # int64, non-negative
    starts: np.ndarray
    shift: int


@jit_no_allocation
def _write_entries(
    words: SignatureStrings,
    word_count: int,
    depth: int,
    code_points: np.ndarray,
    queue: np.ndarray,
    entries: np.ndarray,
) -> int:
    count = 0
    for word in range(word_count):
        for variant in range(hash_variants(words, word, depth, _WINDOW, code_points, queue)):
            entries[count] = queue[variant, 0] & 0x7FFFFFFFFFFFFFFF & ~_INDEX_MASK | word
            count += 1
    return count


@jit_no_allocation
def _insert_neighbor(neighbors: np.ndarray, word: int) -> None:
    """Insert `word` into the ascending `neighbors`, and discard the largest."""
    for slot in range(len(neighbors)):
        if word < neighbors[slot]:
            word, neighbors[slot] = np.int64(neighbors[slot]), word


@jit_no_allocation
def _write_neighbors(
    words: SignatureStrings,
    table: _VariantTable,
    first_word: int,
    limits: np.ndarray,
    depth: int,
    code_points: np.ndarray,
    queue: np.ndarray,
    scratch: np.ndarray,
    neighbors: np.ndarray,
) -> None:
    data, offsets, signatures = words.data, words.offsets, words.signatures
    for row in range(len(limits)):
        word = first_word + row
        neighbors[row, :] = limits[row]
        if limits[row] == 0:
            continue
        for variant in range(hash_variants(words, word, depth, _WINDOW, code_points, queue)):
            key = queue[variant, 0] & 0x7FFFFFFFFFFFFFFF & ~_INDEX_MASK
            bucket, scanned_count = key >> table.shift, 0
            for index in range(table.starts[bucket], table.starts[bucket + 1]):
                if table.entries[index] & ~_INDEX_MASK != key:
                    continue
                other = table.entries[index] & _INDEX_MASK
                scanned_count += 1
                if other >= neighbors[row, -1] or scanned_count > MAX_BUCKET_SCAN:
                    break
                is_known = False
                for slot in range(MAX_NEIGHBOR_COUNT):
                    is_known |= neighbors[row, slot] == other
                if is_known or not may_share_variant(signatures, word, signatures, other, depth):
                    continue
                distance = compute_edit_distance(
                    data,
                    offsets[word],
                    offsets[word + 1],
                    data,
                    offsets[other],
                    offsets[other + 1],
                    depth,
                    depth > 0,
                    scratch,
                )
                if distance == depth:
                    _insert_neighbor(neighbors[row], other)


def _allocate_variant_buffers(depth: int) -> tuple[np.ndarray, np.ndarray]:
    queue = np.empty((int(count_max_variants(_WINDOW, depth)), 3), np.int64)
    return np.empty(_WINDOW, np.uint32), queue


def _build_table(words: SignatureStrings, word_count: int, depth: int) -> _VariantTable:
    code_points, queue = _allocate_variant_buffers(depth)
    entries = np.empty(word_count * len(queue), np.int64)
    entries = entries[: _write_entries(words, word_count, depth, code_points, queue, entries)]
    entries.sort()
    bit_count = max(1, len(entries).bit_length())
    starts = np.zeros((1 << bit_count) + 1, np.int32)
    np.cumsum(np.bincount(entries >> 63 - bit_count, minlength=1 << bit_count), out=starts[1:])
    return _VariantTable(entries, starts, 63 - bit_count)


def find_word_neighbors(
    words: StringBuffer, limits: np.ndarray, distance: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs `(i, j)` with `j < limits[i]` whose words are exactly `distance` apart.

    A transposition is one edit. Each `i` has at most `MAX_NEIGHBOR_COUNT` pairs, those with the
    smallest `j`, so `words` should be in descending order of frequency. Words must have at least
    `distance + 2` characters.
    """
    limits, strings = limits.astype(np.int32), compute_signatures(words)
    table = _build_table(strings, int(limits.max(initial=0)), distance)
    max_length = get_max_byte_length(words)
    neighbors = np.empty((len(limits), MAX_NEIGHBOR_COUNT), np.int32)

    def search_chunk(start: int, stop: int) -> None:
        buffers = *_allocate_variant_buffers(distance), allocate_edit_distance_buffer(max_length)
        chunk = slice(start, stop)
        _write_neighbors(strings, table, start, limits[chunk], distance, *buffers, neighbors[chunk])

    map_chunks("Finding typos", search_chunk, len(limits), _WORDS_PER_CHUNK)
    rows, slots = np.nonzero(neighbors < limits[:, None])
    return rows, neighbors[rows, slots].astype(np.int64)
