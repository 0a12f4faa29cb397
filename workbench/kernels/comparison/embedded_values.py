"""Comparison of names that embed the values of other fields, such as `Artist - Title`."""

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.phrases import compare_token_lists
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import (
    are_bytes_equal,
    count_edits,
    get_byte_length,
    is_clearly_different,
)
from workbench.kernels.comparison.token_matching import get_token_range
from workbench.kernels.jit import jit_inline, jit_internal

MIN_FUZZY_TOKEN_BYTES = 5  # Shorter tokens must be equal.
ZERO_DIGIT = ord("0")


@jit_inline
def _is_same_token(arrays: ComparisonArrays, token: int, other: int, scratch: np.ndarray) -> bool:
    """Return whether `token` equals `other`, allowing one typo or leading zeros."""
    if is_clearly_different(arrays, token, other):
        return False
    length = get_byte_length(arrays, other)
    if length >= MIN_FUZZY_TOKEN_BYTES and not arrays.features[token, r.FEATURE_IS_NUMERIC]:
        return count_edits(arrays, token, other, scratch) <= 1
    start, stop = arrays.offsets[token], arrays.offsets[token + 1]
    while stop - start > length and arrays.data[start] == ZERO_DIGIT:
        start += 1
    return stop - start == length and are_bytes_equal(
        arrays.data, start, arrays.offsets[other], length
    )


@jit_internal
def _find_embedded_value(
    arrays: ComparisonArrays, name: int, value: int, scratch: np.ndarray
) -> tuple[int, bool]:
    """Return the mask of the tokens of `name` that spell `value`, and whether it is complete.

    The mask is 0 unless `name` holds at least half of the tokens of `value`, and further tokens.
    """
    name_start, name_count = get_token_range(arrays, name)
    value_start, token_count = get_token_range(arrays, value)
    value_count = max(token_count, 1)  # A value without tokens is its own only token.
    mask, absent_count = 0, 0
    if name_count > r.MAX_SHORT_TEXT_TOKENS or value_count > 2 * name_count:
        return 0, False
    for j in range(value_count):
        other = np.int64(arrays.token_codes[value_start + j]) if token_count else value
        token_mask = 0
        for i in range(name_count):
            if _is_same_token(arrays, np.int64(arrays.token_codes[name_start + i]), other, scratch):
                token_mask |= 1 << i
        mask, absent_count = mask | token_mask, absent_count + (token_mask == 0)
        if 2 * absent_count > value_count:
            return 0, False
    return (0, False) if mask + 1 == 1 << name_count else (mask, absent_count == 0)


@jit_internal
def compare_embedded_values(
    arrays: ComparisonArrays,
    left: int,
    right: int,
    levels: np.ndarray,
    frequencies: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Revise the `levels` and `frequencies` of the records `left` and `right`.

    Tokens of `arrays.embedding_field` that spell another field's value, in either record, do not
    count as differences. A missing field agrees if the name holds the other record's whole value.
    """
    name_field = arrays.embedding_field
    name_a, name_b = (
        np.int64(arrays.codes[left, name_field]),
        np.int64(arrays.codes[right, name_field]),
    )
    if name_a < 0 or name_b < 0:
        return
    mask_a, mask_b = 0, 0
    for field in range(len(arrays.methods)):
        if field == name_field:
            continue
        value_a, value_b = np.int64(arrays.codes[left, field]), np.int64(arrays.codes[right, field])
        for side in range(1 + (value_a != value_b)):
            value = value_b if side else value_a
            if value < 0:
                continue
            tokens_a, is_in_a = _find_embedded_value(arrays, name_a, value, scratch)
            tokens_b, is_in_b = _find_embedded_value(arrays, name_b, value, scratch)
            mask_a, mask_b = mask_a | tokens_a, mask_b | tokens_b
            if (value_a < 0 and is_in_a) or (value_b < 0 and is_in_b):
                # The text of an address is only its street name, which does not prove equality.
                is_address = arrays.methods[field] == r.METHOD_ADDRESS
                levels[field] = r.WEAK_PARTIAL if is_address else r.EQUAL
                frequencies[field] = arrays.term_frequencies[value]
    if mask_a | mask_b and levels[name_field] > r.NEAR:
        edit_count = count_edits(arrays, name_a, name_b, scratch)
        levels[name_field] = compare_token_lists(
            arrays, name_a, name_b, edit_count, np.int64(mask_a), np.int64(mask_b), scratch
        )
