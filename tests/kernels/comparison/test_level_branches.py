"""The level kernels agree with the reference implementation on generated parsed values."""

from functools import partial
from itertools import permutations
from random import Random

import numpy as np
import pytest
from numba import njit

from tests.naive import levels as naive
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.levels import compare_value_features, compare_values
from workbench.kernels.comparison.strings import compute_character_masks
from workbench.kernels.pairs import pack_pairs
from workbench.kernels.text.buffers import make_string_buffer
from workbench.kernels.text.levenshtein import allocate_edit_distance_buffer
from workbench.utils.arrays import compute_offsets

NICKNAME_PAIRS = [(1, 1), (1, 2)]


@njit
def compute_level(arrays, method, a, b, scratch):
    level = compare_value_features(arrays, method, a, b)
    return compare_values(arrays, method, a, b, scratch) if level == r.MISSING else level


def generate_texts(rng, alphabet):
    """Yield a random text after 0 to 3 edits, 12 times. No two letters share a mask bit."""
    base = rng.choices(alphabet, k=rng.randint(1, 8))
    for _ in range(12):
        text = base.copy()
        for _ in range(rng.randint(0, 3)):
            index = rng.randint(0, len(text))
            replacement = rng.choice([[], [rng.choice(alphabet)], text[index : index + 2][::-1]])
            text[index : index + rng.randint(0, 2)] = replacement
        yield "".join(text[:9]) or alphabet[0]


def generate_values(rng, alphabet):
    return [
        naive.ParsedValue(
            text,
            tuple(rng.choices([0, 1, 1, 2], k=4)),
            rng.choice([1.0, 39.0, 40.0]),
            rng.random() < 0.7,
        )
        for text in generate_texts(rng, alphabet)
    ]


def generate_dates(rng, _alphabet):
    values = []
    for _ in range(12):
        year = rng.choice([1, 28, 99, 1928, 1929, 1935, 1982, 1999, 2001, 2028])
        month, day = rng.choices([1, 2, 10, 12], k=2)
        text = f"{year:04}{month:02}{day:02}"
        values.append(naive.ParsedValue(text, (year, month, day, int(text, 16))))
    return values


def build_arrays(values):
    texts, features, frequencies, is_known_name = zip(*values, strict=True)
    buffer = make_string_buffer(
        np.frombuffer("".join(texts).encode(), np.uint8),
        compute_offsets(np.array([len(text) for text in texts])),
    )
    arrays = r.ComparisonArrays(
        codes=np.zeros((0, 1), np.int32),
        methods=np.zeros(1, np.int64),
        swap_fields=np.full(1, -1),
        is_multi_valued=np.zeros(1, bool),
        given_name_fields=np.zeros(0, np.int64),
        data=buffer.data,
        offsets=buffer.offsets,
        features=np.array(features, np.int32),
        character_masks=compute_character_masks(buffer),
        term_frequencies=np.array(frequencies, np.float32),
        is_known_name=np.array(is_known_name),
        token_offsets=np.zeros(len(values) + 1, np.int64),
        token_codes=np.zeros(0, np.int32),
        nickname_pairs=pack_pairs(*np.array(NICKNAME_PAIRS).T),
    )
    return arrays, allocate_edit_distance_buffer(64)


compare_names = partial(naive.compare_names, nickname_pairs=NICKNAME_PAIRS)


@pytest.mark.parametrize(
    ("method", "generate", "alphabet", "reference", "level_count"),
    [
        (r.METHOD_NAME, generate_values, "bdf", compare_names, 9),
        (r.METHOD_CODE, generate_values, "246", naive.compare_phones, 6),
        (r.METHOD_DATE, generate_dates, "", naive.compare_dates, 8),
        (r.METHOD_ADDRESS, generate_values, "bbbddd12AE", naive.compare_addresses, 10),
    ],
    ids=["name", "phone", "date", "address"],
)
def test_levels_match_reference_implementation(method, generate, alphabet, reference, level_count):
    rng, observed_levels = Random(0), set()
    for _ in range(150):
        values = generate(rng, alphabet)
        arrays, scratch = build_arrays(values)
        for a, b in permutations(range(len(values)), 2):
            expected = reference(values[a], values[b])
            assert compute_level(arrays, method, a, b, scratch) == expected, (values[a], values[b])
            observed_levels.add(expected)
    assert len(observed_levels) == level_count
