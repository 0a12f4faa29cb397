"""Comparison levels of value pairs (Fellegi and Sunter 1969). Every comparison is symmetric."""

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.distances import compare_positions
from workbench.kernels.comparison.phrases import compare_token_lists
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import (
    count_characters,
    count_edits,
    get_byte_length,
    is_clearly_different,
    is_prefix_of,
    is_suffix_of,
)
from workbench.kernels.jit import jit_inline, jit_internal
from workbench.kernels.pairs import find_pair_index
from workbench.kernels.simd import count_bits

# Two known names one edit apart are distinct names if their frequencies are within this ratio.
MAX_NAME_FREQUENCY_RATIO = 40
# Minimum lengths at which a level applies: characters for names, bytes for codes and streets.
MIN_NAME_AFFIX_LENGTH, MIN_NAME_TYPO_LENGTH, MIN_NAME_NEAR_LENGTH = 3, 4, 5
MIN_CODE_TYPO_LENGTH, MIN_CODE_NEAR_LENGTH = 3, 6
MIN_STREET_TYPO_LENGTH, MIN_STREET_AFFIX_LENGTH, MIN_STREET_TWO_EDIT_LENGTH = 3, 4, 8
# A value is a misspelling of one that is one edit away and this many times as frequent.
MIN_MISSPELLING_ROW_RATIO, MIN_MISSPELLING_LENGTH = 8, 5
MAX_YEAR_GAP = 10
MAX_CLOSE_DAY_GAP, MAX_DAY_GAP = 3, 31
MANY_EDITS = 3  # The cap of `count_edits`.
# UTF-8 lead bytes: the first of a non-ASCII character, and the first of a three-byte character.
MIN_NON_ASCII_BYTE, MIN_IDEOGRAPH_BYTE = 0x80, 0xE0
DIGIT_RANGE, UPPER_CASE_RANGE = (ord("0"), ord("9")), (ord("A"), ord("Z"))


@jit_internal
def _features_conflict(arrays: ComparisonArrays, a: int, b: int, feature: int) -> bool:
    left_value, right_value = arrays.features[a, feature], arrays.features[b, feature]
    return left_value != right_value and left_value != 0 and right_value != 0


@jit_inline
def _is_rare_misspelling(arrays: ComparisonArrays, short: int, long: int, edit_count: int) -> bool:
    left = max(1, arrays.features[short, r.FEATURE_ROW_COUNT])
    right = max(1, arrays.features[long, r.FEATURE_ROW_COUNT])
    return (
        edit_count == 1
        and max(left, right) >= MIN_MISSPELLING_ROW_RATIO * min(left, right)
        and count_characters(arrays, long) >= MIN_MISSPELLING_LENGTH
    )


@jit_internal
def _compare_names(arrays: ComparisonArrays, short: int, long: int, edit_count: int) -> int:
    if edit_count == 0:
        return r.EQUAL
    length = count_characters(arrays, short)
    if (
        length == 1 and arrays.data[arrays.offsets[short]] < MIN_IDEOGRAPH_BYTE
    ):  # An ideograph is no initial.
        return r.WEAK_PARTIAL if is_prefix_of(arrays, short, long) else r.DIFFERENT
    first, second = (
        np.int64(arrays.features[short, r.FEATURE_NICKNAME]),
        np.int64(arrays.features[long, r.FEATURE_NICKNAME]),
    )
    if first and second and find_pair_index(arrays.nickname_pairs, first, second) >= 0:
        return r.VARIANT
    if edit_count == 1:
        if _is_rare_misspelling(arrays, short, long, edit_count):
            return r.VARIANT
        min_frequency = min(arrays.term_frequencies[short], arrays.term_frequencies[long])
        similar_frequency = min_frequency * MAX_NAME_FREQUENCY_RATIO > max(
            arrays.term_frequencies[short], arrays.term_frequencies[long]
        )
        both_known = (
            similar_frequency and arrays.is_known_name[short] and arrays.is_known_name[long]
        )
        return (
            r.LOOKALIKE
            if both_known or count_characters(arrays, long) < MIN_NAME_TYPO_LENGTH
            else r.TYPO
        )
    if length >= MIN_NAME_AFFIX_LENGTH and (
        is_prefix_of(arrays, short, long) or is_suffix_of(arrays, short, long)
    ):
        return r.PART
    if edit_count == 2 and count_characters(arrays, long) >= MIN_NAME_NEAR_LENGTH:
        return r.NEAR
    initial = (
        arrays.data[arrays.offsets[short]] == arrays.data[arrays.offsets[long]] < MIN_NON_ASCII_BYTE
    )
    abbreviated = (
        initial and arrays.character_masks[short] & ~arrays.character_masks[long] == 0
    )  # Wm, Chas
    same_prefix = (
        arrays.features[short, r.FEATURE_PREFIX] == arrays.features[long, r.FEATURE_PREFIX] != 0
    )
    return r.SOME if same_prefix or abbreviated else r.DIFFERENT


@jit_internal
def _compare_codes(arrays: ComparisonArrays, short: int, long: int, edit_count: int) -> int:
    if _features_conflict(arrays, short, long, np.int64(r.FEATURE_COUNTRY)):
        return r.DIFFERENT
    if edit_count == 0:
        return r.EQUAL
    length = get_byte_length(arrays, short)
    if (
        arrays.features[short, r.FEATURE_SUBCODE]
        and arrays.features[short, r.FEATURE_SUBCODE] == arrays.features[long, r.FEATURE_SUBCODE]
    ):
        if length < get_byte_length(arrays, long) and (
            is_suffix_of(arrays, short, long) or is_prefix_of(arrays, short, long)
        ):
            return r.PART
        return r.TYPO if edit_count == 1 else r.SOME
    if edit_count == 1 and length >= MIN_CODE_TYPO_LENGTH:
        return r.TYPO
    return r.NEAR if edit_count == 2 and length >= MIN_CODE_NEAR_LENGTH else r.DIFFERENT


@jit_internal
def _count_digit_edits(a: int, b: int) -> int:
    """Count the digits that differ in `a` and `b`; an adjacent transposition counts as one."""
    changed = (a ^ b) & 0xFFFFFFFF
    changed_digits = (changed | changed >> 1 | changed >> 2 | changed >> 3) & 0x11111111
    edit_count, lower_digit_mask = (
        count_bits(np.uint64(changed_digits)),
        (changed_digits & -changed_digits) * 15,
    )
    swapped = (a >> 4 ^ b) & lower_digit_mask == 0 and (b >> 4 ^ a) & lower_digit_mask == 0
    return 1 if edit_count == 2 and changed_digits & changed_digits >> 4 and swapped else edit_count


@jit_inline
def _compare_dates(arrays: ComparisonArrays, a: int, b: int) -> int:
    if not (arrays.features[a, r.FEATURE_YEAR] and arrays.features[b, r.FEATURE_YEAR]):
        return r.DIFFERENT
    left, right = (
        np.int64(arrays.features[a, r.FEATURE_DATE_DIGITS]),
        np.int64(arrays.features[b, r.FEATURE_DATE_DIGITS]),
    )
    mask = r.DIGITS_WITHOUT_CENTURY
    lacks_century = left & mask == left or right & mask == right
    if lacks_century:
        left, right = left & mask, right & mask
    if left == right:
        return r.EQUAL
    edit_count = _count_digit_edits(left, right)
    year, month, day = (
        arrays.features[a, r.FEATURE_YEAR],
        arrays.features[a, r.FEATURE_MONTH],
        arrays.features[a, r.FEATURE_DAY],
    )
    other_month, other_day = arrays.features[b, r.FEATURE_MONTH], arrays.features[b, r.FEATURE_DAY]
    gap = abs(year - arrays.features[b, r.FEATURE_YEAR])
    if lacks_century:
        gap = min(gap % 100, -gap % 100)
    if gap == 0:
        if month == other_day and day == other_month:
            return r.VARIANT
        if (month <= 1 and day <= 1) or (other_month <= 1 and other_day <= 1):
            return r.PART
    if edit_count == 1:
        return r.TYPO
    if edit_count == 2 and (gap <= MAX_YEAR_GAP or month != other_month or day != other_day):
        return r.NEAR
    if gap <= 1:
        return r.SOME
    return r.FEW if gap <= MAX_YEAR_GAP else r.DIFFERENT


@jit_inline
def _compute_day_number(arrays: ComparisonArrays, value: int) -> int:
    """Return the days from an arbitrary epoch to the Gregorian date `value`."""
    # Years start in March, so that the leap day is the last.
    months = (
        12 * arrays.features[value, r.FEATURE_YEAR] + arrays.features[value, r.FEATURE_MONTH] - 3
    )
    year, month = months // 12, months % 12
    leap_day_count = year // 4 - year // 100 + year // 400
    return (
        365 * year + leap_day_count + (153 * month + 2) // 5 + arrays.features[value, r.FEATURE_DAY]
    )


@jit_internal
def _compare_event_dates(arrays: ComparisonArrays, a: int, b: int) -> int:
    """Compare dates by closeness if they are within a month, and otherwise as `_compare_dates`."""
    level = _compare_dates(arrays, a, b)
    if level == r.EQUAL or not (
        arrays.features[a, r.FEATURE_DAY] and arrays.features[b, r.FEATURE_DAY]
    ):
        return level
    gap = abs(_compute_day_number(arrays, a) - _compute_day_number(arrays, b))
    return r.MOST if gap <= MAX_CLOSE_DAY_GAP else r.MANY if gap <= MAX_DAY_GAP else level


@jit_internal
def _compare_emails(arrays: ComparisonArrays, a: int, b: int, edit_count: int) -> int:
    if edit_count == 0:
        return r.EQUAL
    if arrays.features[a, r.FEATURE_MAILBOX] == arrays.features[b, r.FEATURE_MAILBOX]:
        return r.TYPO if edit_count <= 2 else r.VARIANT
    if arrays.features[a, r.FEATURE_EMAIL_LETTERS] == arrays.features[b, r.FEATURE_EMAIL_LETTERS]:
        return r.LOOKALIKE
    if edit_count == 1 and arrays.data[arrays.offsets[a]] == arrays.data[arrays.offsets[b]]:
        return r.TYPO  # Another first letter is often another initial.
    return r.NEAR if edit_count <= 2 else r.DIFFERENT


@jit_internal
def _hash_characters(arrays: ComparisonArrays, value: int, min_byte: int, max_byte: int) -> int:
    """Hash the bytes of `value` from `min_byte` to `max_byte` in order; 0 if it has none."""
    digest = 0
    for index in range(arrays.offsets[value], arrays.offsets[value + 1]):
        if min_byte <= arrays.data[index] <= max_byte:
            digest = (digest * 131 + np.int64(arrays.data[index])) & 0xFFFFFFFFFFFF
    return digest


@jit_internal
def _designators_conflict(arrays: ComparisonArrays, a: int, b: int) -> bool:
    """Return whether the street names differ in their digits or upper-case letters."""
    for min_byte, max_byte in (DIGIT_RANGE, UPPER_CASE_RANGE):
        left = _hash_characters(arrays, a, min_byte, max_byte)
        if left and 0 != _hash_characters(arrays, b, min_byte, max_byte) != left:
            return True
    return False


@jit_internal
def _is_street_typo(arrays: ComparisonArrays, short: int, long: int, edit_count: int) -> bool:
    """Return whether the edits are a typo, unlike in Elm/Elk and Eastwood/Westwood."""
    length = get_byte_length(arrays, short)
    same_initial = arrays.data[arrays.offsets[short]] == arrays.data[arrays.offsets[long]]
    if edit_count == 2:
        return length >= MIN_STREET_TWO_EDIT_LENGTH and same_initial
    if edit_count != 1 or length < MIN_STREET_TYPO_LENGTH:
        return False
    substituted = (
        length == get_byte_length(arrays, long)
        and arrays.character_masks[short] != arrays.character_masks[long]
    )
    return not (substituted and (length == 3 or (length == 4 and not same_initial)))


@jit_internal
def _compare_addresses(arrays: ComparisonArrays, short: int, long: int, edit_count: int) -> int:
    """Compare street names by text, and the other address components by feature."""
    length = get_byte_length(arrays, short)
    is_misspelled = length > 0 and _is_street_typo(arrays, short, long, edit_count)
    # Where both have a suffix, both names are complete: Park Ave differs from Parkview Ave.
    complete = (
        arrays.features[short, r.FEATURE_STREET_SUFFIX] != 0
        and arrays.features[long, r.FEATURE_STREET_SUFFIX] != 0
    )
    truncated = (
        not complete
        and length >= MIN_STREET_AFFIX_LENGTH
        and (is_prefix_of(arrays, short, long) or is_suffix_of(arrays, short, long))
    )
    house, other_house = (
        arrays.features[short, r.FEATURE_HOUSE_NUMBER],
        arrays.features[long, r.FEATURE_HOUSE_NUMBER],
    )
    if edit_count and (
        not (is_misspelled or truncated) or _designators_conflict(arrays, short, long)
    ):
        return r.FEW if house and house == other_house else r.DIFFERENT
    if house != other_house:
        return r.SOME if house and other_house else r.WEAK_PARTIAL
    if _features_conflict(arrays, short, long, np.int64(r.FEATURE_UNIT)):
        return r.NUMBER_CONFLICT
    if _features_conflict(arrays, short, long, np.int64(r.FEATURE_DIRECTION)) or _features_conflict(
        arrays, short, long, np.int64(r.FEATURE_STREET_SUFFIX)
    ):
        return r.LOOKALIKE
    if arrays.features[short, r.FEATURE_UNIT] != arrays.features[long, r.FEATURE_UNIT]:
        return r.PART
    return r.VARIANT if edit_count == 0 else r.TYPO if is_misspelled else r.NEAR


@jit_internal
def _sorts_before(arrays: ComparisonArrays, a: int, b: int) -> bool:
    """Order by length, then content, so that levels are independent of value codes."""
    length = get_byte_length(arrays, a)
    if length != get_byte_length(arrays, b):
        return length < get_byte_length(arrays, b)
    for offset in range(length):
        left_value, right_value = (
            arrays.data[arrays.offsets[a] + offset],
            arrays.data[arrays.offsets[b] + offset],
        )
        if left_value != right_value:
            return left_value < right_value
    return True


@jit_inline
def compare_value_features(arrays: ComparisonArrays, method: int, a: int, b: int) -> int:
    """Return the level of unequal `a` and `b` if features determine it, else MISSING."""
    if method == r.METHOD_DATE:
        return _compare_dates(arrays, a, b)
    if method == r.METHOD_EVENT_DATE:
        return _compare_event_dates(arrays, a, b)
    if method == r.METHOD_CLOSENESS:
        return compare_positions(arrays, a, b)
    if method == r.METHOD_TOKENS or not is_clearly_different(arrays, a, b):
        return r.MISSING
    # The texts differ by many edits, so only the first two features can agree.
    first, other = arrays.features[a, 0], arrays.features[b, 0]
    second = arrays.features[a, 1] == arrays.features[b, 1] != 0
    if method == r.METHOD_NAME:
        return r.MISSING if (first and other) or second else r.DIFFERENT
    return (
        r.MISSING
        if (first and first == other) or (second and method == r.METHOD_EMAIL)
        else r.DIFFERENT
    )


@jit_internal
def compare_values(
    arrays: ComparisonArrays, method: int, a: int, b: int, scratch: np.ndarray
) -> int:
    """Return the level of `a` and `b` where `compare_value_features` returns MISSING."""
    if not _sorts_before(arrays, a, b):
        a, b = b, a
    edit_count = (
        np.int64(MANY_EDITS)
        if is_clearly_different(arrays, a, b)
        else count_edits(arrays, a, b, scratch)
    )
    if method == r.METHOD_NAME:
        return _compare_names(arrays, a, b, edit_count)
    if method == r.METHOD_CODE:
        return _compare_codes(arrays, a, b, edit_count)
    if method == r.METHOD_EMAIL:
        return _compare_emails(arrays, a, b, edit_count)
    if method == r.METHOD_ADDRESS:
        return _compare_addresses(arrays, a, b, edit_count)
    level = compare_token_lists(arrays, a, b, edit_count, np.int64(0), np.int64(0), scratch)
    return r.TYPO if level > r.TYPO and _is_rare_misspelling(arrays, a, b, edit_count) else level
