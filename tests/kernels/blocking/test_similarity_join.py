import random

import numpy as np
import pyarrow as pa
import pytest

from tests.naive.levenshtein import compute_edit_distance
from workbench.kernels.blocking.similarity_join import (
    SortedStrings,
    compute_character_signatures,
    compute_levenshtein_similarities,
    find_similar_pairs,
)
from workbench.kernels.text.buffers import as_readonly
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE


def generate_similar_texts(alphabet):
    """Return distinct similar strings sorted by length, some longer than 64 characters."""
    rng, texts = random.Random(0), set()
    for size in (1, 4, 9, 66):
        characters = rng.choices(alphabet, k=size)
        for _ in range(8):
            offset = rng.randrange(size)
            characters[offset : offset + rng.randrange(2)] = rng.choices(
                alphabet, k=rng.randint(1, 2)
            )
            texts.add("".join(characters))
    return sorted(texts, key=lambda text: (len(text), text))


@pytest.mark.parametrize("alphabet", ["ab", "abcdefgh 012", "абвгд", "aé青葉𠮷"])
def test_similarities_and_join_match_exhaustive_comparison(alphabet):
    words = generate_similar_texts(alphabet)
    values, codes = (
        to_string_buffer(pa.array(words, TEXT_TYPE)),
        np.arange(len(words), dtype=np.int32),
    )
    lengths = np.array(list(map(len, words)), np.int32)
    strings = SortedStrings(
        *map(as_readonly, (codes, lengths, compute_character_signatures(values)))
    )
    later, earlier = (side.astype(np.int32) for side in np.tril_indices(len(words), -1))
    pairs = list(zip(later, earlier, strict=True))
    edit_fractions = (
        np.array([compute_edit_distance(words[i], words[j], False) for i, j in pairs])
        / lengths[later]
    )
    for max_fraction in (0.051, 0.251, 0.501, 1.001):
        actual = compute_levenshtein_similarities(values, lengths, earlier, later, max_fraction)
        assert actual == pytest.approx(
            np.where(edit_fractions <= max_fraction, 1 - edit_fractions, 0)
        )
        windows = np.column_stack([0 * codes, codes]).astype(np.int64)
        expected = [
            pair
            for pair, fraction in zip(pairs, edit_fractions, strict=True)
            if fraction <= max_fraction
        ]
        assert (
            list(
                zip(
                    *find_similar_pairs(values, strings, strings, windows, max_fraction),
                    strict=True,
                )
            )
            == expected
        )
