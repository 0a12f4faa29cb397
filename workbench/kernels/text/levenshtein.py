"""Bit-parallel edit distance of UTF-8 text, counted in code points.

A column of the edit matrix is two bit vectors of vertical deltas, `v_plus` and `v_minus` (Myers
1999; transpositions after Hyyrö 2003). `h_plus` and `h_minus` are the horizontal deltas, and
`d_zero` marks the zero diagonal deltas. Values never decrease along a diagonal, so following the
diagonal of the last cell gives the distance and allows an early exit at the cutoff.
"""

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.simd import SIMD_WIDTH, simd_equal_mask, simd_non_ascii_mask
from workbench.kernels.text.buffers import StringBuffer, as_readonly, decode_utf8
from workbench.utils.progress import map_chunks

NO_CUTOFF = 1 << 40
WORD_BITS = 64
UINT64_ZERO, UINT64_ONE, TOP_BIT_INDEX, UINT64_MAX = (
    np.uint64(0),
    np.uint64(1),
    np.uint64(WORD_BITS - 1),
    ~np.uint64(0),
)

# A code point is three 7-bit digits. For each digit and value, the start of the scratch array has a
# mask of the rows with that value, so a code point's match mask is the AND of three words.
RADIX = 128
MASK_COUNT = 3 * RADIX
MAX_UTF8_BYTES = 4  # Per code point.
MIN_BAND = 2 * WORD_BITS
BAND_GROWTH_FACTOR = 4
WORD_BLOCKS_PER_CHUNK = 131_072  # Blocks of 64 x 64 matrix cells.


def allocate_edit_distance_buffer(max_length: int) -> np.ndarray:
    """Allocate one thread's scratch array for texts of at most `max_length` code points."""
    return np.zeros(MASK_COUNT + 3 * int(max_length), np.uint64)


def get_max_byte_length(values: StringBuffer) -> int:
    """Return the largest byte length in `values`, which also bounds the character count."""
    return int(np.diff(values.offsets).max(initial=0))


@jit_no_allocation
def _toggle_rows(scratch: np.ndarray, first: int, count: int) -> None:
    """Toggle the code points `scratch[first:first + count]` in the match masks."""
    for row in range(count):
        code_point, bit = np.int64(scratch[first + row]), UINT64_ONE << np.uint64(row)
        scratch[code_point & 127] ^= bit
        scratch[RADIX + (code_point >> 7 & 127)] ^= bit
        scratch[2 * RADIX + (code_point >> 14)] ^= bit


@jit_no_allocation
def _compute_banded_distance(
    scratch: np.ndarray,
    row_offset: int,
    rows: int,
    column_offset: int,
    columns: int,
    band: int,
    swap_mask: int,
) -> int:
    """Return the distance (rows >= columns) if at most `band`, else a larger value.

    Process stripes of 64 rows, and only the columns within `band` of them. Each column carries
    three bits to the next stripe: the two horizontal deltas of its last cell, and a pending
    transposition.
    """
    carries, distance, initialized = MASK_COUNT + rows + columns, rows - columns, 0
    for top in range(0, rows, WORD_BITS):
        height = min(WORD_BITS, rows - top)
        stop = min(columns, top + height + band + 1)
        for column in range(initialized, stop):
            scratch[carries + column] = UINT64_ONE
        initialized = stop
        _toggle_rows(scratch, row_offset + top, height)
        v_plus, v_minus, d_zero, previous_equal = UINT64_MAX, UINT64_ZERO, UINT64_ZERO, UINT64_ZERO
        for column in range(max(0, top - band - 1), stop):
            code_point, carry = np.int64(scratch[column_offset + column]), scratch[carries + column]
            equal = scratch[code_point & 127] & scratch[RADIX + (code_point >> 7 & 127)]
            equal &= scratch[2 * RADIX + (code_point >> 14)]
            pending, minus_carry = ~d_zero & equal, carry >> UINT64_ONE & UINT64_ONE
            swapped = (pending << UINT64_ONE | carry >> np.uint64(2)) & previous_equal & swap_mask
            previous_equal, equal = equal, equal | minus_carry
            d_zero = ((equal & v_plus) + v_plus ^ v_plus) | equal | v_minus | swapped
            h_plus, h_minus = v_minus | ~(d_zero | v_plus), d_zero & v_plus
            scratch[carries + column] = (
                h_plus >> TOP_BIT_INDEX
                | h_minus >> TOP_BIT_INDEX << UINT64_ONE
                | pending >> TOP_BIT_INDEX << np.uint64(2)
            )
            h_plus, h_minus = (
                h_plus << UINT64_ONE | carry & UINT64_ONE,
                h_minus << UINT64_ONE | minus_carry,
            )
            v_plus, v_minus = h_minus | ~(d_zero | h_plus), h_plus & d_zero
            diagonal = column + rows - columns - top
            if 0 <= diagonal < WORD_BITS:
                distance += 0 if d_zero >> np.uint64(diagonal) & UINT64_ONE else 1
                if distance > band:
                    break
        _toggle_rows(scratch, row_offset + top, height)
        if distance > band:
            break
    return distance


@jit_no_allocation
def _compute_unicode_distance(
    a: np.ndarray, b: np.ndarray, cutoff: int, swap_mask: int, scratch: np.ndarray
) -> int:
    """Return the distance by widening the band, in about length * distance / 64 steps."""
    rows = decode_utf8(a, np.int64(0), len(a), scratch[MASK_COUNT:])
    columns = decode_utf8(b, np.int64(0), len(b), scratch[MASK_COUNT + rows :])
    row_offset, column_offset = np.int64(MASK_COUNT), MASK_COUNT + rows
    if rows < columns:
        row_offset, rows, column_offset, columns = column_offset, columns, row_offset, rows
    distance, band = rows - columns, -1
    while band < distance <= cutoff:
        band = min(cutoff, max(BAND_GROWTH_FACTOR * distance, MIN_BAND))
        distance = _compute_banded_distance(
            scratch, row_offset, rows, column_offset, columns, band, swap_mask
        )
    return min(distance, cutoff + 1)


@jit_no_allocation
def compute_edit_distance(
    data_a: np.ndarray,
    start_a: int,
    stop_a: int,
    data_b: np.ndarray,
    start_b: int,
    stop_b: int,
    cutoff: int,
    transpositions: bool,
    scratch: np.ndarray,
) -> int:
    """Return the edit distance of two ranges of valid UTF-8, or `cutoff + 1` if it is greater.

    With `transpositions`, swapping adjacent characters is one edit (optimal string alignment).
    `scratch` is from `allocate_edit_distance_buffer`, sized for the longer range (unchecked).
    """
    a, b, rows, columns = np.int64(start_a), np.int64(start_b), stop_a - start_a, stop_b - start_b
    if rows < columns:
        data_a, a, rows, data_b, b, columns = data_b, b, columns, data_a, a, rows
    limit, swap_mask = min(cutoff, rows), UINT64_MAX if transpositions else UINT64_ZERO
    if rows - columns > MAX_UTF8_BYTES * limit:
        return limit + 1

    # Strip the common prefix and suffix, at code point boundaries (never before a byte 10xxxxxx).
    prefix_size = 0
    while (
        prefix_size < columns
        and data_a[np.uint64(a + prefix_size)] == data_b[np.uint64(b + prefix_size)]
    ):
        prefix_size += 1
    while prefix_size < columns and data_b[np.uint64(b + prefix_size)] & 0xC0 == 0x80:
        prefix_size -= 1
    a, b, rows, columns = (
        a + prefix_size,
        b + prefix_size,
        rows - prefix_size,
        columns - prefix_size,
    )
    if rows == 0:
        return 0
    suffix_start = columns
    while (
        suffix_start
        and data_a[np.uint64(a + rows - columns + suffix_start - 1)]
        == data_b[np.uint64(b + suffix_start - 1)]
    ):
        suffix_start -= 1
    while suffix_start < columns and data_b[np.uint64(b + suffix_start)] & 0xC0 == 0x80:
        suffix_start += 1
    rows, columns = rows - columns + suffix_start, suffix_start

    needs_fallback, is_wide = UINT64_ONE, rows > SIMD_WIDTH
    if rows <= WORD_BITS and a + WORD_BITS <= len(data_a) and b + WORD_BITS <= len(data_b):
        non_ascii_a, non_ascii_b = simd_non_ascii_mask(data_a, a), simd_non_ascii_mask(data_b, b)
        if is_wide:
            non_ascii_a |= simd_non_ascii_mask(data_a, a + SIMD_WIDTH) << np.uint64(SIMD_WIDTH)
            non_ascii_b |= simd_non_ascii_mask(data_b, b + SIMD_WIDTH) << np.uint64(SIMD_WIDTH)
        needs_fallback = non_ascii_a << np.uint64(WORD_BITS - rows)
        if columns:
            needs_fallback |= non_ascii_b << np.uint64(WORD_BITS - columns)
    if needs_fallback:
        return _compute_unicode_distance(
            data_a[a : a + rows], data_b[b : b + columns], limit, swap_mask, scratch
        )

    # Short ASCII needs no mask table: one SIMD comparison gives the match mask of a byte.
    distance, column = rows - columns, 0
    v_plus, v_minus, d_zero, previous_equal = UINT64_MAX, UINT64_ZERO, UINT64_ZERO, UINT64_ZERO
    while column < columns and distance <= limit:
        byte = data_b[np.uint64(b + column)]
        equal = simd_equal_mask(data_a, a, byte)
        if is_wide:
            equal |= simd_equal_mask(data_a, a + SIMD_WIDTH, byte) << np.uint64(SIMD_WIDTH)
        swapped, previous_equal = (
            (~d_zero & equal) << UINT64_ONE & previous_equal,
            equal & swap_mask,
        )
        d_zero = ((equal & v_plus) + v_plus ^ v_plus) | equal | v_minus | swapped
        h_plus, h_minus = (
            (v_minus | ~(d_zero | v_plus)) << UINT64_ONE | UINT64_ONE,
            (d_zero & v_plus) << UINT64_ONE,
        )
        v_plus, v_minus = h_minus | ~(d_zero | h_plus), h_plus & d_zero
        distance += 0 if d_zero >> np.uint64(column + rows - columns) & UINT64_ONE else 1
        column += 1
    return min(distance, limit + 1)


@jit_no_allocation
def _write_distances(
    a: StringBuffer,
    b: StringBuffer,
    left: np.ndarray,
    right: np.ndarray,
    cutoff: int,
    transpositions: bool,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    for pair in range(len(out)):
        i, j = left[pair], right[pair]
        if i < 0 or j < 0:
            out[pair] = -1
            continue
        start_a, stop_a, start_b, stop_b = (
            a.offsets[i],
            a.offsets[i + 1],
            b.offsets[j],
            b.offsets[j + 1],
        )
        out[pair] = compute_edit_distance(
            a.data, start_a, stop_a, b.data, start_b, stop_b, cutoff, transpositions, scratch
        )


def compute_edit_distances(
    a: StringBuffer,
    b: StringBuffer,
    left: np.ndarray,
    right: np.ndarray,
    cutoff: int = NO_CUTOFF,
    transpositions: bool = False,
) -> np.ndarray:
    """Return the int32 distances of `a[left]` and `b[right]`, in parallel; -1 if a code is -1."""
    left, right = (as_readonly(codes.astype(np.int32, copy=False)) for codes in (left, right))
    out = np.empty(len(left), np.int32)
    size = max(get_max_byte_length(a), get_max_byte_length(b))

    def process_chunk(start: int, stop: int) -> None:
        chunk = slice(start, stop)
        options = int(cutoff), bool(transpositions), allocate_edit_distance_buffer(size)
        _write_distances(a, b, left[chunk], right[chunk], *options, out[chunk])

    map_chunks("Comparing text", process_chunk, len(out), compute_chunk_size(a, b))
    return out


def compute_chunk_size(a: StringBuffer, b: StringBuffer) -> int:
    """Return a pair count that takes a few milliseconds, so that cancellation is prompt."""
    mean_length = max(
        int(buffer.offsets[-1] - buffer.offsets[0]) // len(buffer.offsets) for buffer in (a, b)
    )
    return max(1, WORD_BLOCKS_PER_CHUNK // (1 + mean_length // WORD_BITS) ** 2)
