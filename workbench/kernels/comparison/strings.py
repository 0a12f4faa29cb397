"""String predicates and distances on the values of `ComparisonArrays`."""

import numpy as np

from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.jit import jit_inline, jit_internal, jit_no_allocation
from workbench.kernels.simd import count_bits
from workbench.kernels.text.buffers import StringBuffer
from workbench.kernels.text.levenshtein import compute_edit_distance
from workbench.utils.progress import map_chunks

MASK_CHUNK_SIZE = 1 << 17
MAX_COUNTED_CHARACTERS = 40
MAX_EXACT_EDIT_COUNT = 2
MASK_PROBE_STEP = 27  # Odd, so that probing visits all 64 bits.


@jit_no_allocation
def _write_character_masks(data: np.ndarray, offsets: np.ndarray, masks: np.ndarray) -> None:
    for value in range(len(masks)):
        mask, character_hash = np.uint64(0), 0
        for position in range(np.uint64(offsets[value]), np.uint64(offsets[value + 1])):
            character_hash = character_hash * 7 + data[position]
            if (
                data[position] < 0x80
                or position + 1 == len(data)
                or data[position + 1] & 0xC0 != 0x80
            ):
                bit = character_hash & 63
                while mask >> np.uint64(bit) & np.uint64(1):
                    bit = bit + MASK_PROBE_STEP & 63
                mask, character_hash = mask | np.uint64(1) << np.uint64(bit), 0
                if not ~mask:
                    break
        masks[value] = mask


def compute_character_masks(values: StringBuffer) -> np.ndarray:
    """Return a 64-bit mask per value, with one bit per character, by open addressing.

    The order of the characters does not matter, so an edit changes at most one bit each way.
    """
    masks = np.empty(len(values.offsets) - 1, np.uint64)

    def process_chunk(start: int, stop: int) -> None:
        _write_character_masks(values.data, values.offsets[start : stop + 1], masks[start:stop])

    map_chunks("Preparing", process_chunk, len(masks), MASK_CHUNK_SIZE)
    return masks


@jit_inline
def is_clearly_different(arrays: ComparisonArrays, a: int, b: int) -> bool:
    """Return whether the masks prove over two edits, and that neither contains the other."""
    extra = count_bits(arrays.character_masks[a] & ~arrays.character_masks[b])
    missing = count_bits(arrays.character_masks[b] & ~arrays.character_masks[a])
    return max(extra, missing) > MAX_EXACT_EDIT_COUNT and min(extra, missing) > 0


@jit_internal
def get_byte_length(arrays: ComparisonArrays, value: int) -> int:
    return arrays.offsets[value + 1] - arrays.offsets[value]


@jit_internal
def count_characters(arrays: ComparisonArrays, value: int) -> int:
    """Count the code points of `value`, up to MAX_COUNTED_CHARACTERS."""
    count, position = 0, arrays.offsets[value]
    while position < arrays.offsets[value + 1] and count < MAX_COUNTED_CHARACTERS:
        count += arrays.data[position] & 0xC0 != 0x80
        position += 1
    return count


@jit_internal
def count_edits(arrays: ComparisonArrays, a: int, b: int, scratch: np.ndarray) -> int:
    """Return the edit distance of `a` and `b` with transpositions, capped at 3."""
    data, offsets, cutoff, transpositions = (
        arrays.data,
        arrays.offsets,
        np.int64(MAX_EXACT_EDIT_COUNT),
        np.bool_(True),
    )
    return compute_edit_distance(
        data,
        offsets[a],
        offsets[a + 1],
        data,
        offsets[b],
        offsets[b + 1],
        cutoff,
        transpositions,
        scratch,
    )


@jit_internal
def are_bytes_equal(data: np.ndarray, a: int, b: int, length: int) -> bool:
    matched_count = 0
    while matched_count < length and data[a + matched_count] == data[b + matched_count]:
        matched_count += 1
    return matched_count == length


@jit_internal
def is_prefix_of(arrays: ComparisonArrays, short: int, long: int) -> bool:
    return are_bytes_equal(
        arrays.data, arrays.offsets[short], arrays.offsets[long], get_byte_length(arrays, short)
    )


@jit_internal
def is_suffix_of(arrays: ComparisonArrays, short: int, long: int) -> bool:
    length = get_byte_length(arrays, short)
    return are_bytes_equal(
        arrays.data, arrays.offsets[short], arrays.offsets[long + 1] - length, length
    )
