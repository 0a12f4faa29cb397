"""Key collision: values that differ only in case, accents, punctuation or abbreviations."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.text.buffers import hash_string_buffer
from workbench.standardize.addresses.lexicon import DIRECTIONS, ORDINALS, STREET_SUFFIXES
from workbench.standardize.character_mapping import translate_strings
from workbench.standardize.encoding import dictionary_encode, to_string_buffer
from workbench.standardize.organizations import STANDARD_FORMS
from workbench.standardize.patterns import compute_patterns
from workbench.standardize.text import (
    fold_text,
    keep_alphanumeric,
    normalize_words,
    replace_matches,
)
from workbench.standardize.words import TokenLists, replace_values, split_tokens

_LEGAL_ABBREVIATIONS = {
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
}
_ABBREVIATIONS = STREET_SUFFIXES | DIRECTIONS | ORDINALS | STANDARD_FORMS | _LEGAL_ABBREVIATIONS
_STOP_WORDS = ("the", "and", "of")
_TRADEMARK = r"[®™©℠]"
_DOTTED_INITIALS = r"\b(\pL)\.(\pL)\.?(?:(\pL)\.?)?(?:(\pL)\.?)?(\PL|$)"
# Numbers with their signs and separators, and the symbols of C++, C#, A-, <5, 5% and $5.
_SIGNIFICANT = (
    r"(?:(?:^|\s)[-−.]|−)?\pN+(?:[.,:/]\pN+)*|[\p{Sm}\p{Sc}\p{So}%]|\b\pL#|\b\pL{1,3}-(?:\s*$|\))"
)
_MAY_BE_SIGNIFICANT = r"[\pN\p{Sm}\p{Sc}\p{So}%#]|-(?:\s*$|\))"
_CONJUNCTION = r"(\pL) [+|] (\pL)"
_LITERAL = r"^\PL*$|\S@\S|://"  # All punctuation is significant in numbers, emails and URLs.
_INVERTED = r"^([^,]*\pL[^,]*),([^,]*\pL[^,]*)$"
_POSITION_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_DIGIT_TABLE = np.array(
    [code if chr(code).isdigit() else ord(" ") for code in range(128)], np.uint8
)


class NormalizedValues(NamedTuple):
    """The comparable forms of distinct values."""

    texts: pa.Array
    words: TokenLists  # Folded, with standard abbreviations and without stop words.
    signatures: np.ndarray  # Values whose signatures differ are never merged. 0 means none.
    is_literal: np.ndarray


def match_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    """Return which of `values` match the RE2 `pattern`."""
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def hash_texts(values: pa.Array) -> np.ndarray:
    """Return a uint64 hash of each of `values`."""
    return hash_string_buffer(to_string_buffer(values))


def normalize_values(values: pa.Array) -> NormalizedValues:
    """Return the words and signatures of the distinct `values`."""
    texts = replace_matches(values, _TRADEMARK, "")
    is_literal = match_pattern(texts, _LITERAL)
    signatures = np.zeros(len(texts), np.uint64)
    has_signature = match_pattern(texts, _MAY_BE_SIGNIFICANT) & ~is_literal
    signatures[has_signature] = _hash_significant_parts(texts.filter(has_signature))
    literals = texts.filter(is_literal)
    signatures[is_literal] = hash_texts(fold_text(literals)) + _hash_numbers(literals)
    words = _tokenize_values(pc.if_else(is_literal, "", texts))
    return NormalizedValues(texts, words, signatures, is_literal)


def _hash_parts(parts: pa.Array) -> np.ndarray:
    return np.where(pc.equal(parts, "").to_numpy(False), np.uint64(0), hash_texts(parts))


def _hash_numbers(texts: pa.Array) -> np.ndarray:
    """Hash the runs of digits. Unlike `fold_text`, this distinguishes 10² from 102."""
    numbers = translate_strings(
        texts, _DIGIT_TABLE, lambda text: re.sub(r"[^\d¹²³⁰-₉¼-¾⅐-⅞]", " ", text)
    )
    return _hash_parts(numbers)


def _hash_significant_parts(texts: pa.Array) -> np.ndarray:
    # The slow regular expression runs on the character patterns, which are fewer than the values.
    patterns = dictionary_encode(compute_patterns(texts)).map_values(fold_text)
    parts = replace_matches(patterns.values, _CONJUNCTION, r"\1 \2", "[+|]")
    parts = pc.replace_substring_regex(parts, rf".*?({_SIGNIFICANT}|$)", r"\1 ")
    parts = pc.utf8_trim_whitespace(replace_matches(parts, "  +", " "))
    return _hash_parts(parts)[patterns.codes] * _POSITION_MULTIPLIER + _hash_numbers(texts)


def _tokenize_values(texts: pa.Array) -> TokenLists:
    texts = replace_matches(texts, _DOTTED_INITIALS, r"\1\2\3\4\5", r"\.\pL")
    words = split_tokens(normalize_words(texts))
    # A lone word is no abbreviation: the states MT and NE are not Mount and Northeast.
    is_alone = (np.diff(words.offsets) == 1)[words.get_text_indices()]
    vocabulary = words.tokens.values
    merged = dictionary_encode(
        pa.concat_arrays([vocabulary, replace_values(vocabulary, _ABBREVIATIONS)])
    )
    codes = merged.codes[words.tokens.codes + np.where(is_alone, 0, len(vocabulary))]
    words = TokenLists(words.offsets, merged._replace(codes=codes))
    return words.drop_tokens(words.is_in(_STOP_WORDS))


def compute_position_weights(words: TokenLists) -> np.ndarray:
    """Return an odd uint64 multiplier for each token, which depends on its index in the text."""
    positions = words.get_positions()[0]
    powers = np.cumprod(np.full(positions.max(initial=0) + 1, _POSITION_MULTIPLIER))
    return powers[positions]


def sum_by_text(words: TokenLists, token_values: np.ndarray) -> np.ndarray:
    """Return the sum of `token_values` in each text. uint64 sums wrap around."""
    totals = np.zeros(len(token_values) + 1, token_values.dtype)
    np.cumsum(token_values, out=totals[1:])
    return np.diff(totals[words.offsets])


def hash_word_sequences(words: TokenLists, *, ordered: bool = True) -> np.ndarray:
    """Hash each text as a weighted sum of word hashes, so that replacing a word takes O(1)."""
    hashes = hash_texts(words.tokens.values)[words.tokens.codes]
    return sum_by_text(words, hashes * compute_position_weights(words) if ordered else hashes)


def find_first_occurrences(keys: np.ndarray) -> np.ndarray:
    """Return for each of `keys` the index of the first equal key."""
    codes, distinct = pd.factorize(keys)
    first_indices = np.empty(len(distinct), np.int64)
    first_indices[codes[::-1]] = np.arange(len(keys))[::-1]
    return first_indices[codes]


def group_by_keys(values: NormalizedValues) -> np.ndarray:
    """Label each value with the smallest index among the values that share a key with it."""
    indices = np.arange(len(values.texts))
    compact_keys = hash_texts(keep_alphanumeric(values.texts)) + values.signatures
    word_keys = hash_word_sequences(values.words) + values.signatures
    # `Smith, John` also has the key of `John Smith`.
    is_inverted = pc.match_substring(values.texts, ",").to_numpy(False) & (values.signatures == 0)
    restored = pc.replace_substring_regex(values.texts.filter(is_inverted), _INVERTED, r"\2 \1")
    word_keys = np.concatenate([word_keys, hash_word_sequences(_tokenize_values(restored))])
    owners = np.concatenate([indices, indices[is_inverted]])
    return find_connected_components(
        len(indices),
        np.concatenate([indices, owners]),
        np.concatenate(
            [find_first_occurrences(compact_keys), owners[find_first_occurrences(word_keys)]]
        ),
    )
