from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from tests.naive.neighborhoods import generate_variants
from workbench.kernels.blocking.deletion_variants import (
    allocate_variant_buffer,
    compute_signatures,
    count_max_variants,
    has_shared_variant,
    hash_variants,
)
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE

WORDS = ["".join(word) for size in range(1, 6) for word in product("aé𠮷", repeat=size)]


def build_values(words):
    return compute_signatures(to_string_buffer(pa.array(words, TEXT_TYPE)))


def compute_hashes(values, index, depth, window=20):
    queue = np.empty((round(count_max_variants(abs(window), depth)), 3), np.int64)
    count = hash_variants(
        values, index, depth, window, allocate_variant_buffer(20, depth)[0], queue
    )
    return queue[:count, 0].tolist()


@pytest.mark.parametrize(
    ("text", "depth", "expected"),
    [
        ("ANNA", 1, "ANNA ANA ANN NNA"),
        ("ANNA", 2, "ANNA ANA ANN NNA AA AN NA NN"),
        ("ANNA", 5, "ANNA ANA ANN NNA AA AN NA NN"),
        ("JON", 2, "JON JN JO ON"),
        ("Zoë", 1, "Zoë Zo Zë oë"),
        ("AL", 1, "AL"),
    ],
)
def test_example_variants_match_expected(text, depth, expected):
    values = build_values([text, *expected.split()])
    exact_hashes = [
        compute_hashes(values, index, 0)[0] for index in range(1, len(values.signatures))
    ]
    assert sorted(compute_hashes(values, 0, depth)) == sorted(exact_hashes)


@pytest.mark.parametrize(
    ("pair", "expected"),
    [(pair, True) for pair in ["JON JOHN", "TIM TOM", "MARY MRAY", "ARON RONA", "JO JON"]]
    + [("AL AB", False), ("J JO", False)],
)
def test_example_pairs_share_expected_variants(pair, expected):
    values = build_values(pair.split())
    assert has_shared_variant(values, 0, values, 1, 1, allocate_variant_buffer(4, 1)) == expected


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_variants_of_all_short_words_match_reference_implementation(depth):
    values, scratch = build_values(WORDS), allocate_variant_buffer(5, depth)
    exact_hashes = {word: compute_hashes(values, index, 0)[0] for index, word in enumerate(WORDS)}
    variant_sets = [generate_variants(word, depth) for word in WORDS]
    prefix_hashes = [
        set(compute_hashes(values, index, depth, depth + 2)) for index in range(len(WORDS))
    ]
    suffix_hashes = [
        set(compute_hashes(values, index, depth, -depth - 2)) for index in range(len(WORDS))
    ]
    for a in range(len(WORDS)):
        assert suffix_hashes[a] == {
            exact_hashes[variant] for variant in generate_variants(WORDS[a][-depth - 2 :], depth)
        }
        assert sorted(compute_hashes(values, a, depth)) == sorted(
            exact_hashes[variant] for variant in variant_sets[a]
        )
        for b in range(a % 3, len(WORDS), 3):
            has_shared = bool(variant_sets[a] & variant_sets[b])
            assert has_shared_variant(values, a, values, b, depth, scratch) == has_shared, (
                WORDS[a],
                WORDS[b],
            )
            assert (
                prefix_hashes[a] & prefix_hashes[b] and suffix_hashes[a] & suffix_hashes[b]
            ) or not has_shared
