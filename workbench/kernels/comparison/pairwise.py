"""Comparison vectors of record pairs, computed in blocks of pairs, one field at a time."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.callback import call_level_callback
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.distances import compare_points, compare_with_tolerances
from workbench.kernels.comparison.embedded_values import compare_embedded_values
from workbench.kernels.comparison.levels import compare_value_features, compare_values
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import are_bytes_equal, count_characters, get_byte_length
from workbench.kernels.comparison.token_matching import get_token_range
from workbench.kernels.jit import jit_inline, jit_internal, jit_no_allocation
from workbench.kernels.prefetch import prefetch_element

PAIR_BLOCK_SIZE = 128
MIN_FULL_NAME_LENGTH = 3
LEVEL_CACHE_BITS = 14
# A level cache entry packs two value codes and a level.
VALUE_CODE_BITS, LEVEL_BITS = 30, 4
HASH_MULTIPLIER, HASH_SHIFT = 0x2545F4914F6CDD1D, 40


class ComparisonBuffers(NamedTuple):
    """One thread's working memory for one `ComparisonArrays`."""

    edit_distance_buffer: np.ndarray  # For `compute_edit_distance`.
    level_cache: np.ndarray  # int64 (1 << LEVEL_CACHE_BITS), initially zero
    pending_cells: np.ndarray  # uint32 (PAIR_BLOCK_SIZE * fields + 1, 4): values, pair, field


@jit_inline
def _write_equality_levels(
    arrays: ComparisonArrays,
    left: np.ndarray,
    right: np.ndarray,
    levels: np.ndarray,
    frequencies: np.ndarray,
    pending: np.ndarray,
) -> int:
    """Write the EQUAL and MISSING levels, list the other cells in `pending` and count them."""
    codes, field_count = arrays.codes, np.uint64(len(arrays.methods))
    for pair in range(len(left)):  # Memory latency dominates in a large table.
        prefetch_element(codes, np.int64(left[pair]) * len(arrays.methods))
        prefetch_element(codes, np.int64(right[pair]) * len(arrays.methods))
    count = np.uint64(0)
    for field in range(field_count):
        method = arrays.methods[field]
        is_fuzzy = r.METHOD_EXACT < method < r.METHOD_COORDINATES
        for pair in range(np.uint64(len(left))):
            left_value, right_value = (
                codes[np.uint32(left[pair]), field],
                codes[np.uint32(right[pair]), field],
            )
            present, equal = (left_value | right_value) >= 0, left_value == right_value
            levels[pair, field] = present * (r.DIFFERENT - equal * (r.DIFFERENT - r.EQUAL))
            frequencies[pair, field] = arrays.term_frequencies[
                np.uint32(left_value * (present & equal))
            ]
            pending[count, 0], pending[count, 1] = left_value, right_value
            pending[count, 2], pending[count, 3] = pair, field
            count += np.uint64(present & is_fuzzy & ~equal)
    return np.int64(count)


@jit_inline
def _detect_swapped_fields(
    arrays: ComparisonArrays,
    left: np.ndarray,
    right: np.ndarray,
    levels: np.ndarray,
    frequencies: np.ndarray,
    field: int,
    scratch: np.ndarray,
) -> None:
    """Compare a field and its swap partner crosswise where neither agrees directly."""
    codes, partner = arrays.codes, arrays.swap_fields[field]
    for pair in range(len(left)):
        if r.MISSING < levels[pair, field] < r.FEW or r.MISSING < levels[pair, partner] < r.FEW:
            continue
        best, best_frequency, other_level, other_frequency = r.LEVEL_COUNT, 1.0, r.LEVEL_COUNT, 1.0
        for side in range(2):
            a = np.int64(codes[right[pair] if side else left[pair], field])
            b = np.int64(codes[left[pair] if side else right[pair], partner])
            if a >= 0 and b >= 0:
                level = compare_value_features(arrays, arrays.methods[field], a, b)
                level = level or compare_values(arrays, arrays.methods[field], a, b, scratch)
                frequency = np.float64(max(arrays.term_frequencies[a], arrays.term_frequencies[b]))
                if level < best or (level == best and frequency > best_frequency):
                    best, best_frequency, level, frequency = level, frequency, best, best_frequency
                other_level, other_frequency = level, frequency
        if best == r.EQUAL or best == r.TYPO:  # `field` gets the better of the two levels.
            levels[pair, field], frequencies[pair, field] = r.SWAPPED, best_frequency
            levels[pair, partner], frequencies[pair, partner] = (
                other_level % r.LEVEL_COUNT,
                other_frequency,
            )


@jit_inline
def _get_element(arrays: ComparisonArrays, value: int, index: int) -> int:
    """Return the element of `value` at `index`. A single value is its own only element."""
    start, count = get_token_range(arrays, value)
    return np.int64(arrays.token_codes[start + index]) if count else value


@jit_internal
def _compare_elements(
    arrays: ComparisonArrays, method: int, a: int, b: int, scratch: np.ndarray
) -> tuple[int, float]:
    """Return the best level among the elements of `a` and `b`, and its lowest term frequency."""
    best_level, best_frequency = r.DIFFERENT, 1.0
    for i in range(max(1, get_token_range(arrays, a)[1])):
        for j in range(max(1, get_token_range(arrays, b)[1])):
            left, right = _get_element(arrays, a, i), _get_element(arrays, b, j)
            length = get_byte_length(arrays, left)
            if length == get_byte_length(arrays, right) and are_bytes_equal(
                arrays.data, arrays.offsets[left], arrays.offsets[right], length
            ):
                level = r.EQUAL
            else:
                level = compare_value_features(arrays, method, left, right)
                level = level or compare_values(arrays, method, left, right, scratch)
            frequency = max(arrays.term_frequencies[left], arrays.term_frequencies[right])
            if level < best_level or (level == best_level and frequency < best_frequency):
                best_level, best_frequency = level, frequency
    return best_level, best_frequency


@jit_internal
def _compare_composite_field(
    arrays: ComparisonArrays,
    left: np.ndarray,
    right: np.ndarray,
    levels: np.ndarray,
    frequencies: np.ndarray,
    field: int,
    scratch: np.ndarray,
) -> None:
    """Write the levels of a `field` that holds points or multi-valued cells, or is custom."""
    method = arrays.methods[field]
    for pair in range(len(left)):
        a, b = np.int64(arrays.codes[left[pair], field]), np.int64(arrays.codes[right[pair], field])
        if a < 0 or b < 0:
            continue
        if method == r.METHOD_COORDINATES:
            levels[pair, field] = compare_points(arrays, a, b)
        elif method == r.METHOD_CALLBACK:
            if a != b and arrays.callback_address:
                levels[pair, field] = call_level_callback(arrays.callback_address, field, a, b)
                frequencies[pair, field] = max(
                    arrays.term_frequencies[a], arrays.term_frequencies[b]
                )
        elif method > r.METHOD_COORDINATES:
            if a != b:
                levels[pair, field] = compare_with_tolerances(arrays, field, a, b)
        elif a != b and get_token_range(arrays, a)[1] + get_token_range(arrays, b)[1]:
            levels[pair, field], frequencies[pair, field] = _compare_elements(
                arrays, method, a, b, scratch
            )


@jit_inline
def _detect_middle_name_conflicts(
    arrays: ComparisonArrays, left: np.ndarray, right: np.ndarray, levels: np.ndarray
) -> None:
    """Lower the given name's level to SOME where two full middle names differ.

    `Mira Odile` and `Mira Hardin` are two given names that begin alike.
    """
    given, middle = arrays.given_name_fields[0], arrays.given_name_fields[1]
    for pair in range(len(left)):
        if levels[pair, middle] == r.DIFFERENT and r.MISSING < levels[pair, given] < r.SOME:
            a, b = arrays.codes[left[pair], middle], arrays.codes[right[pair], middle]
            if (
                min(count_characters(arrays, np.int64(a)), count_characters(arrays, np.int64(b)))
                >= MIN_FULL_NAME_LENGTH
            ):
                levels[pair, given] = r.SOME


@jit_no_allocation
def compare_pairs(
    arrays: ComparisonArrays,
    left: np.ndarray,
    right: np.ndarray,
    levels: np.ndarray,
    frequencies: np.ndarray,
    scratch: ComparisonBuffers,
) -> None:
    """Write each pair's level per field and, if the values are similar, the higher frequency."""
    pending, level_cache = scratch.pending_cells, scratch.level_cache
    for start in range(0, len(left), PAIR_BLOCK_SIZE):
        block_left, block_right = (
            left[start : start + PAIR_BLOCK_SIZE],
            right[start : start + PAIR_BLOCK_SIZE],
        )
        block_levels, block_frequencies = (
            levels[start : start + PAIR_BLOCK_SIZE],
            frequencies[start : start + PAIR_BLOCK_SIZE],
        )
        cell_count, text_cell_count = (
            _write_equality_levels(
                arrays, block_left, block_right, block_levels, block_frequencies, pending
            ),
            np.uint64(0),
        )
        for cell in range(np.uint64(cell_count)):
            for side in range(2):
                prefetch_element(arrays.character_masks, np.int64(pending[cell, side]))
                prefetch_element(arrays.features, np.int64(pending[cell, side]) * r.FEATURE_COUNT)
        for cell in range(np.uint64(cell_count)):
            a, b, pair, field = (
                pending[cell, 0],
                pending[cell, 1],
                pending[cell, 2],
                pending[cell, 3],
            )
            block_levels[pair, field] = level = compare_value_features(
                arrays, arrays.methods[field], np.int64(a), np.int64(b)
            )
            if level == r.EQUAL:  # One date, with and without its century.
                block_frequencies[pair, field] = max(
                    arrays.term_frequencies[a], arrays.term_frequencies[b]
                )
            (
                pending[text_cell_count, 0],
                pending[text_cell_count, 1],
                pending[text_cell_count, 2],
                pending[text_cell_count, 3],
            ) = a, b, pair, field
            text_cell_count += np.uint64(level == r.MISSING)
        for step in range(2):  # Prefetch the offsets first, and then the texts.
            for cell in range(text_cell_count):
                for side in range(2):
                    value = np.int64(pending[cell, side])
                    if step:
                        prefetch_element(arrays.data, arrays.offsets[value])
                    else:
                        prefetch_element(arrays.offsets, value)
                        prefetch_element(arrays.term_frequencies, value)
        for cell in range(text_cell_count):
            a, b, pair, field = (
                pending[cell, 0],
                pending[cell, 1],
                pending[cell, 2],
                pending[cell, 3],
            )
            key = np.int64(min(a, b)) << VALUE_CODE_BITS | np.int64(max(a, b))
            slot = key * HASH_MULTIPLIER >> HASH_SHIFT & (1 << LEVEL_CACHE_BITS) - 1
            if level_cache[slot] >> LEVEL_BITS != key:
                level = compare_values(
                    arrays,
                    arrays.methods[field],
                    np.int64(a),
                    np.int64(b),
                    scratch.edit_distance_buffer,
                )
                level_cache[slot] = key << LEVEL_BITS | level
            block_levels[pair, field] = level_cache[slot] & (1 << LEVEL_BITS) - 1
            block_frequencies[pair, field] = max(
                arrays.term_frequencies[a], arrays.term_frequencies[b]
            )
        for field in range(len(arrays.methods)):
            if arrays.is_multi_valued[field] or arrays.methods[field] >= r.METHOD_COORDINATES:
                _compare_composite_field(
                    arrays,
                    block_left,
                    block_right,
                    block_levels,
                    block_frequencies,
                    field,
                    scratch.edit_distance_buffer,
                )
        for field in range(len(arrays.swap_fields)):
            if arrays.swap_fields[field] >= 0:
                _detect_swapped_fields(
                    arrays,
                    block_left,
                    block_right,
                    block_levels,
                    block_frequencies,
                    field,
                    scratch.edit_distance_buffer,
                )
        if len(arrays.given_name_fields):
            _detect_middle_name_conflicts(arrays, block_left, block_right, block_levels)
        for pair in range(len(block_left) if arrays.embedding_field >= 0 else 0):
            compare_embedded_values(
                arrays,
                np.int64(block_left[pair]),
                np.int64(block_right[pair]),
                block_levels[pair],
                block_frequencies[pair],
                scratch.edit_distance_buffer,
            )
