"""Levenshtein similarity of given pairs, and a similarity join with signature and LCS filters."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.simd import count_bits
from workbench.kernels.text.buffers import StringBuffer, as_readonly
from workbench.kernels.text.levenshtein import (
    UINT64_MAX,
    UINT64_ONE,
    WORD_BITS,
    allocate_edit_distance_buffer,
    compute_edit_distance,
)

# Slots 0-25 are a-z, 26-35 are 0-9 and 36 is the space. Other characters share these slots.
SLOT_COUNT = 37
SPACE_SLOT = 36
DIGIT_SLOT_OFFSET = 26 - ord("0")
LETTER_SLOT_OFFSET = -ord("a") % SLOT_COUNT
SPACE, DIGIT_ZERO, DIGIT_NINE = ord(" "), ord("0"), ord("9")
SIGNATURE_BITS = 128


class SortedStrings(NamedTuple):
    """Strings in scan order, with their lengths and character signatures."""

    codes: np.ndarray  # int32
    lengths: np.ndarray  # int32, in characters
    character_signatures: np.ndarray  # (n, 2) uint64, from `compute_character_signatures`


@jit_no_allocation
def _write_character_signatures(
    values: StringBuffer, slot_counts: np.ndarray, signatures: np.ndarray
) -> None:
    for i in range(len(signatures)):
        for slot_index in range(SLOT_COUNT):
            slot_counts[slot_index] = 0
        for position in range(values.offsets[i], values.offsets[i + 1]):
            byte = np.int64(values.data[position])
            if byte >= 0x80:  # A character counts once, at its last byte.
                if (
                    position + 1 < values.offsets[i + 1]
                    and values.data[position + 1] & 0xC0 == 0x80
                ):
                    continue
                byte += 64 * np.int64(values.data[position - 1])
            if byte == SPACE:
                slot = SPACE_SLOT
            elif DIGIT_ZERO <= byte <= DIGIT_NINE:
                slot = byte + DIGIT_SLOT_OFFSET
            else:
                slot = (byte + LETTER_SLOT_OFFSET) % SLOT_COUNT
            bit = (slot + SLOT_COUNT * slot_counts[slot]) & SIGNATURE_BITS - 1
            slot_counts[slot] += 1
            signatures[i, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)


def compute_character_signatures(values: StringBuffer) -> np.ndarray:
    """Return a 128-bit set per string, with a bit for each (character, occurrence number).

    If a shorter text has k bits that a longer one lacks, their edit distance is at least k plus
    the difference of their lengths. Bits that are shared by several letters only lower k.
    """
    signatures = np.zeros((len(values.offsets) - 1, 2), np.uint64)
    _write_character_signatures(values, np.empty(SLOT_COUNT, np.int64), signatures)
    return signatures


@jit_no_allocation
def _count_edits(values: StringBuffer, i: int, j: int, cutoff: int, scratch: np.ndarray) -> int:
    data, offsets = values.data, values.offsets
    return compute_edit_distance(
        data,
        offsets[i],
        offsets[i + 1],
        data,
        offsets[j],
        offsets[j + 1],
        cutoff,
        np.bool_(False),
        scratch,
    )


@jit_no_allocation
def _write_similarities(
    values: StringBuffer,
    lengths: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    max_edit_fraction: float,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    for pair in range(len(out)):
        i, j = np.int64(left[pair]), np.int64(right[pair])
        if i < 0 or j < 0:
            out[pair] = 0
        elif i == j:
            out[pair] = 1
        else:
            max_length = max(lengths[i], lengths[j])
            cutoff = np.int64(max_length * max_edit_fraction)
            edits = _count_edits(values, i, j, cutoff, scratch) if cutoff else 1
            out[pair] = 1 - edits / max_length if edits <= cutoff else 0


def compute_levenshtein_similarities(
    values: StringBuffer,
    lengths: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    max_edit_fraction: float,
) -> np.ndarray:
    """Return 1 - distance / greater length for the int32 codes `left` and `right` into `values`.

    The result is 0 where a code is -1, or where the distance exceeds `max_edit_fraction` of the
    greater length.
    """
    out = np.empty(len(left))
    scratch = allocate_edit_distance_buffer(lengths.max(initial=0))
    _write_similarities(
        values,
        as_readonly(lengths),
        as_readonly(left),
        as_readonly(right),
        max_edit_fraction,
        scratch,
        out,
    )
    return out


@jit_no_allocation
def _toggle_position_masks(values: StringBuffer, i: int, position_masks: np.ndarray) -> int:
    """Toggle the first 64 bytes of string `i` in `position_masks`; count the remaining bytes."""
    start, size = values.offsets[i], values.offsets[i + 1] - values.offsets[i]
    for position in range(min(size, WORD_BITS)):
        position_masks[values.data[start + position]] ^= UINT64_ONE << np.uint64(position)
    return max(0, size - WORD_BITS)


@jit_no_allocation
def _compute_lcs_length(data: np.ndarray, start: int, stop: int, position_masks: np.ndarray) -> int:
    """Return the LCS length of `data[start:stop]` and the masked text (Hyyrö 2004)."""
    unmatched = UINT64_MAX
    for position in range(np.uint64(start), np.uint64(stop)):
        matched = unmatched & position_masks[data[position]]
        unmatched = unmatched + matched | unmatched - matched
    return count_bits(~unmatched)


@jit_no_allocation
def _scan_pairs(
    values: StringBuffer,
    probes: SortedStrings,
    targets: SortedStrings,
    windows: np.ndarray,
    max_edit_fraction: float,
    position_masks: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> int:
    """Filter pairs by signature, then LCS length, then edit distance, in order of cost."""
    count = 0
    for probe in range(len(windows)):
        code, length = np.int64(probes.codes[probe]), probes.lengths[probe]
        cutoff = np.int64(length * max_edit_fraction)
        absent_low, absent_high = (
            ~probes.character_signatures[probe, 0],
            ~probes.character_signatures[probe, 1],
        )
        min_lcs_length = length - cutoff - _toggle_position_masks(values, code, position_masks)
        previous_code, is_similar = code, True
        for position in range(np.uint64(windows[probe, 0]), np.uint64(windows[probe, 1])):
            extra_count = count_bits(targets.character_signatures[position, 0] & absent_low)
            extra_count += count_bits(targets.character_signatures[position, 1] & absent_high)
            if extra_count - targets.lengths[position] > cutoff - length:
                continue
            if targets.codes[position] != previous_code:
                previous_code = np.int64(targets.codes[position])
                start, stop = values.offsets[previous_code], values.offsets[previous_code + 1]
                is_similar = (
                    _compute_lcs_length(values.data, start, stop, position_masks) >= min_lcs_length
                )
                is_similar = (
                    is_similar
                    and _count_edits(values, code, previous_code, cutoff, scratch) <= cutoff
                )
            if is_similar:
                out[count, 0], out[count, 1] = probe, position
                count += 1
        _toggle_position_masks(values, code, position_masks)
    return count


def find_similar_pairs(
    values: StringBuffer,
    probes: SortedStrings,
    targets: SortedStrings,
    windows: np.ndarray,
    max_edit_fraction: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the probes and targets within `max_edit_fraction` of the probe length.

    Probe i is compared with `targets[windows[i, 0]:windows[i, 1]]`, none of which may be longer.
    """
    out = np.empty((int((windows[:, 1] - windows[:, 0]).sum()), 2), np.int32)
    scratch = allocate_edit_distance_buffer(probes.lengths.max(initial=0))
    position_masks = np.zeros(256, np.uint64)
    count = _scan_pairs(
        values,
        probes,
        targets,
        as_readonly(windows),
        max_edit_fraction,
        position_masks,
        scratch,
        out,
    )
    return out[:count, 0], out[:count, 1]
