import random
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Levenshtein

from tests.naive.levenshtein import compute_edit_distance
from workbench.kernels.text.levenshtein import NO_CUTOFF, compute_edit_distances
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE

parametrize_transpositions = pytest.mark.parametrize("transpositions", [False, True])


def compute_distances(pairs, cutoff=NO_CUTOFF, transpositions=False):
    a, b = (to_string_buffer(pa.array(side, TEXT_TYPE)) for side in zip(*pairs, strict=True))
    codes = np.arange(len(pairs))
    return compute_edit_distances(a, b, codes, codes, cutoff, transpositions).tolist()


def apply_edits(text, edit_count, alphabet, rng):
    characters = list(text)
    for _ in range(edit_count):
        offset = rng.randrange(len(characters) + 1)
        if rng.random() < 0.3:
            characters[offset : offset + 2] = characters[offset : offset + 2][::-1]
        else:
            characters[offset : offset + rng.randrange(2)] = rng.choices(
                alphabet, k=rng.randrange(2)
            )
    return "".join(characters)


@parametrize_transpositions
@pytest.mark.parametrize("alphabet", ["abc", "aéè", "é©𠮷"])
def test_all_short_words_match_reference_implementation(alphabet, transpositions):
    words = ["".join(word) for size in range(5) for word in product(alphabet, repeat=size)]
    pairs = list(product(words, repeat=2))
    expected = [compute_edit_distance(a, b, transpositions) for a, b in pairs]
    for cutoff in (0, 1, 2, NO_CUTOFF):
        assert compute_distances(pairs, cutoff, transpositions) == [
            min(d, cutoff + 1) for d in expected
        ]


@given(st.text(max_size=80), st.text(max_size=80), st.booleans())
def test_arbitrary_unicode_matches_reference_implementation(a, b, transpositions):
    assert compute_distances([(a, b)], NO_CUTOFF, transpositions) == [
        compute_edit_distance(a, b, transpositions)
    ]


@parametrize_transpositions
@pytest.mark.parametrize("alphabet", ["ab", "abcdefghij \0", "abcdefgé", "аб青葉𠮷\U0010ffff"])
def test_texts_around_every_word_boundary_match_rapidfuzz(alphabet, transpositions):
    rng, pairs = random.Random(0), []
    for size in [*range(70), 127, 128, 129, 200, 700] * 30:
        text = "".join(rng.choices(alphabet, k=size))
        other = apply_edits(text, rng.choice([1, 2, 3, 8, size]), alphabet, rng)
        pairs.append((text, other[rng.choice([0, 0, 0, size // 3]) :]))
    expected = [(OSA if transpositions else Levenshtein).distance(a, b) for a, b in pairs]
    for cutoff in (0, 1, 2, 3, 7, 70, 150, NO_CUTOFF):
        assert compute_distances(pairs, cutoff, transpositions) == [
            min(d, cutoff + 1) for d in expected
        ]


def test_long_texts_that_differ_at_both_ends_have_exact_distance():
    text = "".join(random.Random(0).choices("abcdé", k=1_000_000))
    pairs = [(f"x{text}y", f"{text}z"), (text, text[::-1])]
    assert compute_distances(pairs, cutoff=3) == [2, 4]
    assert compute_distances(pairs[:1]) == [2]


def test_missing_code_gives_distance_minus_one():
    words = to_string_buffer(pa.array(["oak", "oar"], TEXT_TYPE))
    assert compute_edit_distances(
        words, words, np.array([0, -1, 1]), np.array([1, 0, -1])
    ).tolist() == [
        1,
        -1,
        -1,
    ]
