"""Deletion neighbourhoods over characters, as in FastSS (Bocek, Hunt and Stiller 2007).

The variants of a text at depth N are the subsequences that result from deleting up to N characters
and keep at least two. Two texts agree when they share a variant.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.simd import count_bits
from workbench.kernels.text.buffers import (
    StringBuffer,
    as_readonly,
    decode_utf8,
    hash_byte_range,
    mix_hash,
)

MIN_VARIANT_LENGTH = 2
SIGNATURE_HASH, SIGNATURE_CHARACTERS, SIGNATURE_LENGTH = 0, 1, 2


class SignatureStrings(NamedTuple):
    """A `StringBuffer` with signatures for filtering pairs. See `compute_signatures`."""

    data: np.ndarray
    offsets: np.ndarray
    signatures: np.ndarray  # int64 (strings, 3): hash, character bit set, length in characters


@jit_no_allocation
def combine_hash_pair(first: int, second: int) -> int:
    """Combine two integers in order into a hash; `first` must already be a hash."""
    scrambled = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mix_hash(scrambled + np.uint64(second)))


@jit_no_allocation
def _write_signatures(values: StringBuffer, signatures: np.ndarray) -> None:
    for i in range(len(signatures)):
        start, stop = values.offsets[i], values.offsets[i + 1]
        character_bits, length = np.int64(0), 0
        for position in range(start, stop):
            # Count each character at its last byte.
            if position + 1 == stop or values.data[position + 1] & 0xC0 != 0x80:
                byte = np.int64(values.data[position])
                character_bits |= 1 << ((byte ^ byte >> 1 & 32) & 63)  # a-z and 0-9 get a bit each.
                length += 1
        signatures[i, SIGNATURE_HASH] = np.int64(hash_byte_range(values.data, start, stop))
        signatures[i, SIGNATURE_CHARACTERS] = character_bits
        signatures[i, SIGNATURE_LENGTH] = length


def compute_signatures(values: StringBuffer) -> SignatureStrings:
    """Return `values` with the hash, character bit set and length of each string."""
    signatures = np.empty((len(values.offsets) - 1, 3), np.int64)
    _write_signatures(values, signatures)
    return SignatureStrings(values.data, values.offsets, as_readonly(signatures))


def allocate_variant_buffer(max_length: int, depth: int) -> np.ndarray:
    """Allocate scratch for pairs whose shorter text has at most `max_length` characters."""
    return np.empty((3, max_length + 4 * depth + 4), np.uint32)


@jit_no_allocation
def may_share_variant(
    left_signatures: np.ndarray, a: int, right_signatures: np.ndarray, b: int, depth: int
) -> bool:
    """Return False if the lengths or the character sets exclude a shared variant at `depth`."""
    left_bits, right_bits = (
        left_signatures[a, SIGNATURE_CHARACTERS],
        right_signatures[b, SIGNATURE_CHARACTERS],
    )
    length_difference = abs(
        left_signatures[a, SIGNATURE_LENGTH] - right_signatures[b, SIGNATURE_LENGTH]
    )
    return (
        max(
            length_difference,
            count_bits(left_bits & ~right_bits),
            count_bits(right_bits & ~left_bits),
        )
        <= depth
    )


@jit_no_allocation
def has_shared_variant(
    left: SignatureStrings, a: int, right: SignatureStrings, b: int, depth: int, scratch: np.ndarray
) -> bool:
    """Return whether two texts share a variant, in O(length * depth) without enumeration.

    They do when their longest common subsequence is long enough, which is a bound on insertions
    and deletions. That is tested as in Myers, "An O(ND) Difference Algorithm".
    """
    if left.signatures[a, SIGNATURE_HASH] == right.signatures[b, SIGNATURE_HASH]:
        return True
    if depth == 0 or not may_share_variant(left.signatures, a, right.signatures, b, depth):
        return False
    left_length = decode_utf8(left.data, left.offsets[a], left.offsets[a + 1], scratch[0])
    right_length = decode_utf8(right.data, right.offsets[b], right.offsets[b + 1], scratch[1])
    max_edits = (
        left_length
        + right_length
        - 2 * max(MIN_VARIANT_LENGTH, left_length - depth, right_length - depth)
    )
    # furthest[k] is the largest left offset reached on diagonal k.
    furthest, middle = scratch[2], 2 * depth + 1
    furthest[middle + 1] = 0
    for edits in range(max_edits + 1):
        for k in range(middle - edits, middle + edits + 1, 2):
            if k == middle - edits or (k != middle + edits and furthest[k - 1] < furthest[k + 1]):
                x = np.int64(furthest[k + 1])
            else:
                x = np.int64(furthest[k - 1]) + 1
            y = x - (k - middle)
            while x < left_length and y < right_length and scratch[0, x] == scratch[1, y]:
                x, y = x + 1, y + 1
            if x >= left_length and y >= right_length:
                return True
            furthest[k] = x
    return False


@jit_no_allocation
def count_max_variants(length: int, depth: int) -> float:
    """Count the variants of a text of `length` distinct characters."""
    total = combination_count = 1.0
    for deleted in range(1, min(depth, length - MIN_VARIANT_LENGTH) + 1):
        combination_count = combination_count * (length - deleted + 1) / deleted
        total += combination_count
    return total


@jit_no_allocation
def hash_variants(
    values: SignatureStrings,
    i: int,
    depth: int,
    window: int,
    code_points: np.ndarray,
    queue: np.ndarray,
) -> int:
    """Hash the distinct variants of the first `window` characters into `queue[:, 0]`; count them.

    Texts that agree also agree in their first `window` characters, if `window` is at least `depth +
    MIN_VARIANT_LENGTH`. The same holds for the suffix, which a negative `window` selects. `queue`
    is int64 with three columns and `count_max_variants` rows.
    """
    start, stop = values.offsets[i], values.offsets[i + 1]
    if 0 < -window < values.signatures[i, SIGNATURE_LENGTH]:
        start, remaining_count = stop, -window
        while remaining_count:
            start -= 1
            remaining_count -= values.data[start] & 0xC0 != 0x80
    length = decode_utf8(values.data, start, stop, code_points[: abs(window)])
    queue[0, 0], queue[0, 1], queue[0, 2] = 1, 0, max(0, min(depth, length - MIN_VARIANT_LENGTH))
    head, count = 0, 1
    while head < count:  # A row is (prefix hash, next position, remaining deletions).
        digest, deletion_budget = queue[head, 0], queue[head, 2]
        for position in range(queue[head, 1], length):
            for resume in range(position + 1, min(position + deletion_budget, length) + 1):
                # Resuming at a character equal to a deleted one would duplicate a variant.
                is_duplicate = False
                for skipped in range(position, resume):
                    is_duplicate |= resume < length and code_points[skipped] == code_points[resume]
                if not is_duplicate:
                    queue[count, 0] = (
                        combine_hash_pair(digest, np.int64(code_points[resume]))
                        if resume < length
                        else digest
                    )
                    queue[count, 1], queue[count, 2] = (
                        resume + 1,
                        deletion_budget - (resume - position),
                    )
                    count += 1
            digest = combine_hash_pair(digest, np.int64(code_points[position]))
        queue[head, 0] = digest
        head += 1
    return count
