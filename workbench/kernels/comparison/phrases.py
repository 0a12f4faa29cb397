"""Comparison levels of token lists, by IDF-weighted overlap.

Short texts are aligned token by token, and a bit mask per text marks its paired tokens.
"""

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import count_characters, is_clearly_different
from workbench.kernels.comparison.token_matching import (
    HIGH_SIMILARITY,
    compute_token_similarity,
    get_token_range,
    match_acronym,
    match_split_code,
)
from workbench.kernels.jit import jit_inline, jit_internal

MAX_FUZZY_TOKEN_PAIRS = 400  # With more pairs of tokens, only equal tokens are paired.
MAX_NUMBER_CONFLICT_TOKENS = 6  # In longer texts, only model numbers conflict.
MIN_TYPO_LENGTH, MIN_NEAR_LENGTH = 7, 8  # In characters.
# The minimum overlap of each level. PART and WEAK_PARTIAL apply if one text contains the other.
MIN_PART_OVERLAP, MIN_WEAK_PARTIAL_OVERLAP = 0.7, 0.4
MIN_MOST_OVERLAP, MIN_MANY_OVERLAP, MIN_SOME_OVERLAP, MIN_FEW_OVERLAP = 0.75, 0.55, 0.35, 0.15
# The fraction of a shared generic word's weight that is discounted if both texts have other words.
GENERIC_WORD_DISCOUNT = 0.5
# An inserted word changes a name if it has this fraction of the shared non-generic weight.
MIN_MODIFIER_WEIGHT_RATIO = 0.5


@jit_inline
def _sum_weights(arrays: ComparisonArrays, value: int, mask: int) -> tuple[float, float, int]:
    """Return the total and generic weight of the tokens of `value` in `mask`, and their flags.

    The flags have the bits FEATURE_IS_NUMERIC and FEATURE_IS_MODEL_NUMBER.
    """
    start, count = get_token_range(arrays, value)
    weight, generic_weight, flags = 0.0, 0.0, 0
    for i in range(count):
        if mask >> i & 1:
            token = arrays.token_codes[start + i]
            weight += arrays.term_frequencies[token]
            if arrays.features[token, r.FEATURE_IS_GENERIC]:
                generic_weight += arrays.term_frequencies[token]
            flags |= arrays.features[token, r.FEATURE_IS_NUMERIC] << r.FEATURE_IS_NUMERIC
            flags |= arrays.features[token, r.FEATURE_IS_MODEL_NUMBER] << r.FEATURE_IS_MODEL_NUMBER
    return weight, generic_weight, flags


@jit_inline
def _pair_equal_tokens(arrays: ComparisonArrays, a: int, b: int) -> tuple[int, int, float, float]:
    """Return the masks of the tokens in both texts, and their total and generic weight."""
    start_a, count_a = get_token_range(arrays, a)
    start_b, count_b = get_token_range(arrays, b)
    paired_a, paired_b, weight, generic_weight = np.int64(0), np.int64(0), 0.0, 0.0
    for i in range(count_a):
        token = arrays.token_codes[start_a + i]
        for j in range(count_b):
            if token == arrays.token_codes[start_b + j]:
                if not (paired_a >> i | paired_b >> j) & 1:
                    weight += arrays.term_frequencies[token]
                    if arrays.features[token, r.FEATURE_IS_GENERIC]:
                        generic_weight += arrays.term_frequencies[token]
                paired_a, paired_b = paired_a | 1 << i, paired_b | 1 << j
    return paired_a, paired_b, weight, generic_weight


@jit_inline
def _pair_split_codes(
    arrays: ComparisonArrays, a: int, b: int, paired_a: int, paired_b: int
) -> tuple[int, int, float]:
    """Pair model numbers that differ only in punctuation; return both masks and the weight."""
    weight = 0.0
    for i in range(get_token_range(arrays, a)[1]):
        for j in range(get_token_range(arrays, b)[1]):
            run_a, run_b = match_split_code(arrays, a, b, i, j, paired_a, paired_b)
            if run_a:
                paired_a, paired_b = paired_a | run_a, paired_b | run_b
                weight += min(_sum_weights(arrays, a, run_a)[0], _sum_weights(arrays, b, run_b)[0])
    return paired_a, paired_b, weight


@jit_inline
def _pair_similar_tokens(
    arrays: ComparisonArrays, a: int, b: int, paired_a: int, paired_b: int, scratch: np.ndarray
) -> tuple[int, int, float, float]:
    """Pair misspelled and abbreviated tokens; return both masks, the shared weight and the rest."""
    start_a, count_a = get_token_range(arrays, a)
    start_b, count_b = get_token_range(arrays, b)
    shared_weight, residual_weight = 0.0, 0.0
    for i in range(count_a):
        for j in range(count_b):
            if (paired_a >> i | paired_b >> j) & 1:
                continue
            left = np.int64(arrays.token_codes[start_a + i])
            right = np.int64(arrays.token_codes[start_b + j])
            if is_clearly_different(arrays, left, right):
                continue
            similarity = compute_token_similarity(arrays, left, right, scratch)
            if similarity:
                weight = min(arrays.term_frequencies[left], arrays.term_frequencies[right])
                shared_weight += weight * similarity
                residual_weight += weight * (1 - similarity)
                paired_a, paired_b = paired_a | 1 << i, paired_b | 1 << j
    return paired_a, paired_b, shared_weight, residual_weight


@jit_inline
def _pair_acronyms(
    arrays: ComparisonArrays, a: int, b: int, paired_a: int, paired_b: int
) -> tuple[int, int, float]:
    """Pair tokens of `a` with the runs in `b` that spell them; return both masks and the weight."""
    start, count = get_token_range(arrays, a)
    weight = 0.0
    for i in range(count):
        if not paired_a >> i & 1:
            token = np.int64(arrays.token_codes[start + i])
            run = match_acronym(arrays, token, b, paired_b)
            if run:
                paired_a, paired_b = paired_a | 1 << i, paired_b | run
                weight += arrays.term_frequencies[token]
    return paired_a, paired_b, weight


@jit_inline
def _compute_overlap(shared: float, unshared_a: float, unshared_b: float) -> float:
    """Return the cosine similarity of two weighted sets."""
    return shared / np.sqrt((shared + unshared_a) * (shared + unshared_b))


@jit_inline
def _grade_overlap(overlap: float, is_contained: bool) -> int:
    if is_contained:
        if overlap >= MIN_PART_OVERLAP:
            return r.PART
        return r.WEAK_PARTIAL if overlap >= MIN_WEAK_PARTIAL_OVERLAP else r.SOME
    if overlap >= MIN_MANY_OVERLAP:
        return r.MOST if overlap >= MIN_MOST_OVERLAP else r.MANY
    if overlap >= MIN_FEW_OVERLAP:
        return r.SOME if overlap >= MIN_SOME_OVERLAP else r.FEW
    return r.DIFFERENT


@jit_inline
def _is_repeated_token(arrays: ComparisonArrays, start: int, index: int, is_sorted: bool) -> bool:
    """Return whether the token at `index` of `token_codes` also occurs from `start` to `index`."""
    for earlier in range(max(start, index - 1) if is_sorted else start, index):
        if arrays.token_codes[earlier] == arrays.token_codes[index]:
            return True
    return False


@jit_internal
def _compare_long_texts(arrays: ComparisonArrays, a: int, b: int) -> int:
    """Compare the token sets of `a` and `b`, of which at least one is long, in linear time."""
    if get_token_range(arrays, a)[1] > get_token_range(arrays, b)[1]:
        a, b = b, a
    start_a, count_a = get_token_range(arrays, a)
    start_b, count_b = get_token_range(arrays, b)
    tokens, weights = arrays.token_codes, arrays.term_frequencies
    is_sorted = count_a > r.MAX_SHORT_TEXT_TOKENS
    shared, unshared_a, total_b, j = 0.0, 0.0, 0.0, start_b
    for i in range(start_a, start_a + count_a):
        if _is_repeated_token(arrays, start_a, i, is_sorted):
            continue
        j = j if is_sorted else start_b
        while j < start_b + count_b - 1 and tokens[j] < tokens[i]:
            j += 1
        if tokens[j] == tokens[i]:
            shared += weights[tokens[i]]
        else:
            unshared_a += weights[tokens[i]]
    for j in range(start_b, start_b + count_b):
        if not _is_repeated_token(arrays, start_b, j, True):
            total_b += weights[tokens[j]]
    unshared_b = total_b - shared  # Exact: the weights are float32 and the sums are float64.
    if unshared_a + unshared_b == 0:
        return r.VARIANT
    overlap = _compute_overlap(shared, unshared_a, unshared_b)
    return _grade_overlap(overlap, shared > 0 and min(unshared_a, unshared_b) == 0)


@jit_internal
def compare_token_lists(
    arrays: ComparisonArrays,
    a: int,
    b: int,
    edit_count: int,
    ignored_a: int,
    ignored_b: int,
    scratch: np.ndarray,
) -> int:
    """Pair equal tokens, split model numbers, similar tokens and acronyms, in that order.

    Unpaired tokens in the masks `ignored_a` and `ignored_b` do not count as differences, provided
    that the texts share a token outside the masks.
    """
    if edit_count == 0:
        return r.EQUAL
    count_a, count_b = get_token_range(arrays, a)[1], get_token_range(arrays, b)[1]
    if max(count_a, count_b) > r.MAX_SHORT_TEXT_TOKENS:
        return r.TYPO if edit_count == 1 else _compare_long_texts(arrays, a, b)
    paired_a, paired_b, shared, generic = _pair_equal_tokens(arrays, a, b)
    if _sum_weights(arrays, a, ~paired_a)[2] and _sum_weights(arrays, b, ~paired_b)[2]:
        paired_a, paired_b, code_weight = _pair_split_codes(arrays, a, b, paired_a, paired_b)
        shared += code_weight
    residual = 0.0  # The weight of inexactly paired tokens that does not count as shared.
    if count_a * count_b <= MAX_FUZZY_TOKEN_PAIRS:
        paired_a, paired_b, similar_weight, residual = _pair_similar_tokens(
            arrays, a, b, paired_a, paired_b, scratch
        )
        shared += similar_weight
        for _ in range(2):  # In both directions.
            paired_b, paired_a, acronym_weight = _pair_acronyms(arrays, a, b, paired_a, paired_b)
            shared += HIGH_SIMILARITY * acronym_weight
            residual += (1 - HIGH_SIMILARITY) * acronym_weight
            a, b = b, a
    if paired_a & ~ignored_a and paired_b & ~ignored_b:
        paired_a, paired_b = paired_a | ignored_a, paired_b | ignored_b
    unpaired_a, _, flags_a = _sum_weights(arrays, a, ~paired_a)
    unpaired_b, _, flags_b = _sum_weights(arrays, b, ~paired_b)

    overlap = _compute_overlap(shared, residual + unpaired_a, residual + unpaired_b)
    length = count_characters(arrays, a)
    has_model_numbers = (flags_a & flags_b) >> r.FEATURE_IS_MODEL_NUMBER & 1
    if (
        flags_a & flags_b
        and overlap >= MIN_SOME_OVERLAP
        and (has_model_numbers or min(count_a, count_b) <= MAX_NUMBER_CONFLICT_TOKENS)
    ):
        return r.NUMBER_CONFLICT
    if unpaired_a + unpaired_b == 0 and residual == 0:
        return r.VARIANT
    if edit_count == 1 and length >= MIN_TYPO_LENGTH and not flags_a | flags_b:
        return r.TYPO
    if unpaired_a + unpaired_b == 0:
        return r.NEAR if length >= MIN_NEAR_LENGTH and max(count_a, count_b) > 1 else r.LOOKALIKE
    if min(unpaired_a, unpaired_b) > 0 or shared == 0:
        shared -= GENERIC_WORD_DISCOUNT * generic
        return _grade_overlap(
            _compute_overlap(shared, residual + unpaired_a, residual + unpaired_b), False
        )
    level = _grade_overlap(overlap, True)
    # A word inserted before a shared one modifies the name: `Exton Spires Academy` is not
    # `Exton Academy`. An appended word, as in `Exton Academy Leeds`, only qualifies it.
    paired = paired_a if unpaired_a else paired_b
    is_modified = paired & (paired + 1) != 0
    min_modifier_weight = MIN_MODIFIER_WEIGHT_RATIO * (shared - generic)
    if generic and is_modified and unpaired_a + unpaired_b >= min_modifier_weight:
        return r.SOME if shared == generic else max(level, r.WEAK_PARTIAL)
    return level
