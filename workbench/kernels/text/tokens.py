"""Hashes of the words and character n-grams of normalised text.

The input is lower-case text whose words are separated by single spaces.
"""

import numpy as np

from workbench.kernels.jit import jit_internal, jit_no_allocation
from workbench.kernels.text.buffers import HASH_SEED, StringBuffer, mix_hash

NUMERIC_BIT = 1  # Set in the hash of a token that contains a digit.
NGRAM_BIT = 2  # Set in the hash of an n-gram, and clear in that of a word.
NGRAM_WIDTH = 3
_SPACE = 32
_FIRST_IDEOGRAPH_BYTE = 0xE3  # From U+3000: kana, ideographs and Hangul.
_THAI_BYTES = (0xE0, 0xB8, 0xBB)  # U+0E00 to U+0EFF: Thai and Lao.


@jit_internal
def _hash_token(data: np.ndarray, start: int, stop: int, type_bit: int) -> np.uint64:
    """Hash `data[start:stop]` without its spaces."""
    value, flags = HASH_SEED, type_bit
    for index in range(start, stop):
        if data[index] != _SPACE:
            value = (value ^ np.uint64(data[index])) * np.uint64(0x100000001B3)
            flags |= 48 <= data[index] <= 57
    return mix_hash(value) & ~np.uint64(NUMERIC_BIT | NGRAM_BIT) | np.uint64(flags)


@jit_internal
def _skip_character(data: np.ndarray, index: int) -> int:
    """Return the index of the character after the one that starts at `index`."""
    return index + 1 + (data[index] >= 0xC0) + (data[index] >= 0xE0) + (data[index] >= 0xF0)


@jit_internal
def _is_unsegmented(data: np.ndarray, index: int) -> bool:
    """Return whether the character at `index` is of a script that does not separate words."""
    return data[index] >= _FIRST_IDEOGRAPH_BYTE or (
        data[index] == _THAI_BYTES[0] and _THAI_BYTES[1] <= data[index + 1] <= _THAI_BYTES[2]
    )


@jit_no_allocation
def hash_words(texts: StringBuffer, hashes: np.ndarray, offsets: np.ndarray) -> None:
    """Write the word hashes of text `i` to `hashes[offsets[i]:offsets[i + 1]]`.

    Each character of an unsegmented script is a word. A word with a digit is also joined to the
    word before it, so that `kx ts208` shares a token with `kxts208`. `hashes` must have two
    elements per byte of text.
    """
    data, count = texts.data, 0
    for text in range(len(offsets) - 1):
        offsets[text] = count
        start, end, previous_start = texts.offsets[text], texts.offsets[text + 1], -1
        while start < end:
            if data[start] == _SPACE:
                start += 1
                continue
            stop = _skip_character(data, start)
            is_unsegmented = _is_unsegmented(data, start)
            while not is_unsegmented and stop < end and data[stop] != _SPACE:
                if _is_unsegmented(data, stop):
                    break
                stop = _skip_character(data, stop)
            hashes[count] = _hash_token(data, start, stop, np.int64(0))
            count += 1
            if previous_start >= 0 and hashes[count - 1] & np.uint64(NUMERIC_BIT):
                hashes[count] = _hash_token(data, previous_start, stop, np.int64(0))
                count += 1
            previous_start, start = start, stop
    offsets[-1] = count


@jit_no_allocation
def hash_ngrams(texts: StringBuffer, hashes: np.ndarray, offsets: np.ndarray) -> None:
    """Write the n-gram hashes of text `i` to `hashes[offsets[i]:offsets[i + 1]]`.

    Spaces are skipped. An n-gram is three characters wide, and a character of an unsegmented
    script counts as one and a half. A shorter text is one n-gram. `hashes` must have one element
    per byte of text.
    """
    data, count = texts.data, 0
    for text in range(len(offsets) - 1):
        offsets[text] = count
        start, end = texts.offsets[text], texts.offsets[text + 1]
        while start < end:
            if data[start] != _SPACE:
                stop, half_widths = start, 0
                while stop < end and half_widths < 2 * NGRAM_WIDTH:
                    if data[stop] != _SPACE:
                        half_widths += 2 + _is_unsegmented(data, stop)
                    stop = _skip_character(data, stop)
                if half_widths >= 2 * NGRAM_WIDTH or count == offsets[text]:
                    hashes[count] = _hash_token(data, start, stop, np.int64(NGRAM_BIT))
                    count += 1
            start = _skip_character(data, start)
    offsets[-1] = count
