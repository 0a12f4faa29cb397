"""Pairs of key groups that are equal except for a few edits in one word."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.blocking.word_neighbors import find_word_neighbors
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.words import TokenLists
from workbench.utils.arrays import GroupIndex
from workbench.value_clustering.edits import MAX_WORD_LENGTH, classify_edits
from workbench.value_clustering.keys import (
    compute_position_weights,
    hash_texts,
    hash_word_sequences,
    match_pattern,
)

MIN_WORD_LENGTH = 3
MIN_COUNT_RATIO = 2  # Of the correct word's rows to the misspelling's.
_MIN_TWO_EDIT_LENGTH, _MIN_TWO_EDIT_RATIO = 5, 5
_TOKENS_PER_CHUNK = 500_000
# One character of a syllabic or logographic script is a whole morpheme, so it is not a typo.
_ALPHABETIC = r"^[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\p{Hebrew}\p{Arabic}]+$"
_ROMAN_NUMERAL = r"^c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})$"
_NUMBER_WORD = (
    r"^(?:(?:thir|four|for|fif|six|seven|eigh|nine?)(?:teen|ty|t)?(?:th|ieth)?|five|three|twenty"
    r"|[mbt]r?illions?)$"
)


class Vocabulary(NamedTuple):
    """Statistics of each distinct word."""

    row_counts: np.ndarray
    lengths: np.ndarray
    is_eligible: np.ndarray  # Whether it can be, or can have, a misspelling.


class TypoCandidates(NamedTuple):
    """Group `variants[i]` becomes `targets[i]` if `variant_words[i]` becomes `target_words[i]`."""

    variants: np.ndarray
    targets: np.ndarray
    variant_words: np.ndarray
    target_words: np.ndarray
    edit_types: np.ndarray


def build_vocabulary(words: TokenLists, group_counts: np.ndarray) -> Vocabulary:
    """Return the statistics of `words`, which has one text for each of `group_counts`."""
    texts = words.tokens.values
    row_counts = np.bincount(words.tokens.codes, group_counts[words.get_text_indices()], len(texts))
    lengths = pc.utf8_length(texts).to_numpy()
    is_eligible = (lengths >= MIN_WORD_LENGTH) & (lengths <= MAX_WORD_LENGTH) & (row_counts > 0)
    is_eligible &= match_pattern(texts, _ALPHABETIC) & ~match_pattern(texts, _ROMAN_NUMERAL)
    return Vocabulary(row_counts, lengths, is_eligible)


def _find_word_pairs(texts: pa.Array, vocabulary: Vocabulary, distance: int) -> np.ndarray:
    """Return two rows: the rarer and the more frequent word of each pair `distance` apart."""
    min_length, min_ratio = (
        (MIN_WORD_LENGTH, MIN_COUNT_RATIO)
        if distance == 1
        else (_MIN_TWO_EDIT_LENGTH, _MIN_TWO_EDIT_RATIO)
    )
    order = np.flatnonzero(vocabulary.is_eligible & (vocabulary.lengths >= min_length))
    # The hash breaks ties, so that the result does not depend on the order of the rows.
    order = order[hash_texts(texts.take(order)).argsort()]
    order = order[(-vocabulary.row_counts[order]).argsort(kind="stable")]
    ranked, negated_counts = texts.take(order), -vocabulary.row_counts[order]
    limits = negated_counts.searchsorted(negated_counts * min_ratio, "right")
    rare, frequent = find_word_neighbors(to_string_buffer(ranked), limits, distance)
    is_numeric = np.zeros(len(order), bool)
    is_numeric[rare] = match_pattern(ranked.take(rare), _NUMBER_WORD)
    return np.stack([order[rare], order[frequent]])[:, ~is_numeric[rare]]


def find_typo_candidates(
    words: TokenLists, signatures: np.ndarray, vocabulary: Vocabulary
) -> TypoCandidates:
    """Return the candidates among groups with the distinct `words` and `signatures`."""
    texts, codes = words.tokens.values, words.tokens.codes
    pairs = [_find_word_pairs(texts, vocabulary, distance) for distance in (1, 2)]
    rare_words, frequent_words = np.concatenate(pairs, axis=1)
    pairs_by_word = GroupIndex.from_labels(rare_words, len(texts))
    word_hashes, weights = hash_texts(texts), compute_position_weights(words)
    hash_changes = word_hashes[frequent_words] - word_hashes[rare_words]
    keys, owners = hash_word_sequences(words) + signatures, words.get_text_indices()
    key_index = pd.Index(keys)
    chunks = [np.empty((3, 0), np.int64)]
    for start in range(0, len(codes) if len(rare_words) else 0, _TOKENS_PER_CHUNK):
        tokens, pair_indices = pairs_by_word.expand_members(codes[start:][:_TOKENS_PER_CHUNK])
        tokens += start
        corrected_keys = keys[owners[tokens]] + hash_changes[pair_indices] * weights[tokens]
        targets = key_index.get_indexer(corrected_keys)
        chunks.append(np.stack([owners[tokens], targets, pair_indices])[:, targets >= 0])
    variants, targets, pair_indices = np.concatenate(chunks, axis=1)

    used_pairs, inverse = np.unique(pair_indices, return_inverse=True)
    edit_types = [
        classify_edits(texts.take(rare_words[part]), texts.take(frequent_words[part]), distance)
        for distance, part in enumerate(
            np.split(used_pairs, [used_pairs.searchsorted(pairs[0].shape[1])]), 1
        )
    ]
    return TypoCandidates(
        variants,
        targets,
        rare_words[pair_indices],
        frequent_words[pair_indices],
        np.concatenate(edit_types)[inverse],
    )
