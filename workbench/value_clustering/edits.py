"""The types of edit that turn a word into a misspelling, and their prior parameters."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MAX_WORD_LENGTH = 32


class EditType(NamedTuple):
    """The prior parameters of one type of edit."""

    typo_fraction: float  # Of all typos.
    variants_per_character: float  # The number of distinct results.
    repeat_rate: float  # Further rows of a misspelling that occurs, per row of the correct word.
    coincidence_rate: float  # Valid words at this edit from a valid word of six letters.
    min_word_length: int = 0  # A shorter variant is doubtful even in a column full of typos.


EDIT_TYPES = {
    "transposition": EditType(0.15, 1, 0.05, 0.001),
    "doubling": EditType(0.15, 1, 0.05, 0.003),
    "deletion": EditType(0.2, 1, 0.03, 0.008),
    "insertion": EditType(0.1, 10, 0.02, 0.008),
    "likely_substitution": EditType(0.15, 4, 0.015, 0.015),
    "substitution": EditType(0.05, 20, 0.002, 0.03, 6),
    "affix": EditType(0.1, 3, 0.005, 0.03),  # The first or last letter is added or removed.
    "initial_substitution": EditType(0.01, 3, 0.001, 0.03, 8),
    "two_likely_edits": EditType(0.05, 10, 0.01, 0.005),  # The same set of letters.
    "two_edits": EditType(0.04, 100, 0.001, 0.15, 9),
}
_CODES = {name: code for code, name in enumerate(EDIT_TYPES)}
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_CONFUSABLE_LETTERS = ("aeiouy", "csk", "sz", "mn", "il", "dt", "gj", "gq", "o0", "l1", "i1")


def _build_confusion_matrix() -> np.ndarray:
    """Return which pairs of ASCII characters are adjacent keys, or sound or look alike."""
    matrix = np.zeros((128, 128), bool)
    adjacent = [row[index : index + 2] for row in _KEYBOARD_ROWS for index in range(len(row) - 1)]
    for letters in (*adjacent, *_CONFUSABLE_LETTERS):
        codes = list(letters.encode())
        matrix[np.ix_(codes, codes)] = True
    return matrix


def _to_code_points(words: pa.Array, width: int) -> np.ndarray:
    """Return one zero-padded row of code points for each of `words`."""
    return words.to_numpy(False).astype(f"U{width}").view(np.uint32).reshape(len(words), width)


def classify_edits(variants: pa.Array, targets: pa.Array, distance: int) -> np.ndarray:
    """Return the index in `EDIT_TYPES` of the edit between words that are `distance` apart."""
    variant_lengths, target_lengths = (
        pc.utf8_length(words).to_numpy() for words in (variants, targets)
    )
    max_lengths = np.maximum(variant_lengths, target_lengths)
    width = int(max_lengths.max(initial=0)) + 1
    variant, target = _to_code_points(variants, width), _to_code_points(targets, width)
    if distance == 2:
        variant_set, target_set = (
            np.bitwise_or.reduce(np.uint32(1) << (points & 31), axis=1)
            for points in (variant, target)
        )
        return np.where(variant_set == target_set, _CODES["two_likely_edits"], _CODES["two_edits"])
    rows, differs = np.arange(len(variant)), variant != target
    index = differs.argmax(axis=1)
    is_indel, is_shorter = variant_lengths != target_lengths, variant_lengths < target_lengths
    typed, intended = variant[rows, index], target[rows, index]
    is_repeated = (index > 0) & (np.where(is_shorter, intended, typed) == target[rows, index - 1])
    is_confusable = _build_confusion_matrix()[np.minimum(typed, 127), np.minimum(intended, 127)]
    conditions = {
        "doubling": is_indel & is_repeated,
        "affix": is_indel & ((index == 0) | (index == max_lengths - 1)),
        "deletion": is_shorter,
        "insertion": is_indel,
        "transposition": differs.sum(axis=1) == 2,
        "initial_substitution": index == 0,
        "likely_substitution": is_confusable,
    }
    choices = [_CODES[name] for name in conditions]
    return np.select(list(conditions.values()), choices, _CODES["substitution"])
