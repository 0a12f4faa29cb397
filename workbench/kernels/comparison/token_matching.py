"""Inexact matches of single tokens: misspellings, abbreviations, acronyms and split codes."""

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import (
    are_bytes_equal,
    count_edits,
    get_byte_length,
    is_prefix_of,
    is_suffix_of,
)
from workbench.kernels.jit import jit_inline, jit_internal

HIGH_SIMILARITY, MEDIUM_SIMILARITY, LOW_SIMILARITY = 0.9, 0.7, 0.5
# Minimum byte lengths of the shorter token.
MIN_ABBREVIATION_LENGTH, MIN_TWO_EDIT_LENGTH, MIN_MODEL_AFFIX_LENGTH = 3, 7, 5
MAX_INFLECTION_LENGTH = 4  # `market` matches `marketing`, but `north` does not match `northampton`.
DIGIT_ZERO, DIGIT_NINE = ord("0"), ord("9")


@jit_inline
def get_token_range(arrays: ComparisonArrays, value: int) -> tuple[int, int]:
    """Return the start of the tokens of `value` in `token_codes`, and their count."""
    start = arrays.token_offsets[value]
    return start, arrays.token_offsets[value + 1] - start


@jit_inline
def _is_digit(arrays: ComparisonArrays, position: int) -> bool:
    return DIGIT_ZERO <= arrays.data[position] <= DIGIT_NINE


@jit_inline
def _is_model_affix(arrays: ComparisonArrays, short: int, long: int) -> bool:
    """Return whether `long` is the model number `short` with a series or variant code added."""
    length = get_byte_length(arrays, short)
    if length < MIN_MODEL_AFFIX_LENGTH or not arrays.features[short, r.FEATURE_IS_MODEL_NUMBER]:
        return False
    if is_prefix_of(arrays, short, long):
        return not _is_digit(arrays, arrays.offsets[long] + length)
    return is_suffix_of(arrays, short, long) and not _is_digit(
        arrays, arrays.offsets[long + 1] - length - 1
    )


@jit_internal
def compute_token_similarity(
    arrays: ComparisonArrays, a: int, b: int, scratch: np.ndarray
) -> float:
    """Return the similarity of the unequal tokens `a` and `b`, from 0 to HIGH_SIMILARITY."""
    if get_byte_length(arrays, a) > get_byte_length(arrays, b):
        a, b = b, a
    length, data, offsets = get_byte_length(arrays, a), arrays.data, arrays.offsets
    if arrays.features[a, r.FEATURE_IS_NGRAM] or arrays.features[b, r.FEATURE_IS_NGRAM]:
        return 0.0
    if arrays.features[a, r.FEATURE_IS_NUMERIC] or arrays.features[b, r.FEATURE_IS_NUMERIC]:
        return MEDIUM_SIMILARITY if _is_model_affix(arrays, a, b) else 0.0
    if data[offsets[a]] == data[offsets[b]]:
        if is_prefix_of(arrays, a, b):
            suffix_length = get_byte_length(arrays, b) - length
            if arrays.features[a, r.FEATURE_IS_GENERIC] and suffix_length > MAX_INFLECTION_LENGTH:
                return 0.0
            return HIGH_SIMILARITY if length >= MIN_ABBREVIATION_LENGTH else LOW_SIMILARITY
    elif data[offsets[a + 1] - 1] != data[offsets[b + 1] - 1]:
        return 0.0
    if length < MIN_ABBREVIATION_LENGTH or get_byte_length(arrays, b) == MIN_ABBREVIATION_LENGTH:
        return 0.0
    edit_count = count_edits(arrays, a, b, scratch)
    if edit_count == 1:
        return HIGH_SIMILARITY
    return MEDIUM_SIMILARITY if edit_count == 2 and length >= MIN_TWO_EDIT_LENGTH else 0.0


@jit_inline
def match_acronym(arrays: ComparisonArrays, token: int, value: int, paired: int) -> int:
    """Return the mask of a run of unpaired tokens of `value` that spells `token`, or 0.

    The run spells it either with its initials or with all its letters.
    """
    start, count = get_token_range(arrays, value)
    length, position = get_byte_length(arrays, token), arrays.offsets[token]
    for first in range(count - 1):
        if arrays.data[position] != arrays.data[arrays.offsets[arrays.token_codes[start + first]]]:
            continue
        for use_all_letters in range(2):
            matched_length, run, index = 0, 0, first
            while index < count and matched_length < length and not paired >> index & 1:
                part = np.int64(arrays.token_codes[start + index])
                step = get_byte_length(arrays, part) if use_all_letters else 1
                if matched_length + step > length or not are_bytes_equal(
                    arrays.data, position + matched_length, arrays.offsets[part], step
                ):
                    break
                matched_length, run, index = matched_length + step, run | 1 << index, index + 1
            if matched_length == length and index > first + 1:
                return run
    return 0


@jit_inline
def match_split_code(
    arrays: ComparisonArrays, a: int, b: int, i: int, j: int, paired_a: int, paired_b: int
) -> tuple[int, int]:
    """Match runs of unpaired tokens, from token `i` of `a` and token `j` of `b`.

    Return the masks of the shortest runs with equal concatenations, or zeros if there are none
    or they lack either digits or letters: `kx ts208w` matches `kxts 208w`, but `1 2` is not `12`.
    """
    start_a, count_a = get_token_range(arrays, a)
    start_b, count_b = get_token_range(arrays, b)
    run_a, run_b, digit_count, length = 0, 0, 0, 0
    position_a, stop_a, position_b, stop_b = 0, 0, 0, 0
    while length == 0 or position_a < stop_a or position_b < stop_b:
        if position_a == stop_a:
            if i == count_a or paired_a >> i & 1:
                return 0, 0
            token = arrays.token_codes[start_a + i]
            position_a, stop_a = arrays.offsets[token], arrays.offsets[token + 1]
            run_a, i = run_a | 1 << i, i + 1
        if position_b == stop_b:
            if j == count_b or paired_b >> j & 1:
                return 0, 0
            token = arrays.token_codes[start_b + j]
            position_b, stop_b = arrays.offsets[token], arrays.offsets[token + 1]
            run_b, j = run_b | 1 << j, j + 1
        if arrays.data[position_a] != arrays.data[position_b]:
            return 0, 0
        digit_count += _is_digit(arrays, position_a)
        position_a, position_b, length = position_a + 1, position_b + 1, length + 1
    return (run_a, run_b) if 0 < digit_count < length else (0, 0)
