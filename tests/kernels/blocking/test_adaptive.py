import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.naive import matching as naive
from workbench.blocking.adaptive import (
    BlockingKeys,
    build_pass_entries,
    build_side_flags,
    generate_bucket_pairs,
)
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE, BlockingPlan
from workbench.kernels.pairs import unpack_pairs

KEYS = st.lists(st.lists(st.integers(0, 3), min_size=5, max_size=5), min_size=2, max_size=60)


def generate_pairs(keys, first, limit, sides, tolerance=0):
    keys = np.array(keys, np.uint32)
    plan = BlockingPlan(keys, sides, limit, first + 1, False, tolerance)
    left, right = unpack_pairs(
        generate_bucket_pairs(plan, build_pass_entries(BlockingKeys(keys, keys[:, :0], 0), first))
    )
    return set(zip(left.tolist(), right.tolist(), strict=True))


@given(KEYS, st.integers(0, 2), st.integers(1, 3))
def test_bucket_splitting_matches_reference(keys, first, limit):
    expected = naive.generate_block_pairs(keys, first, limit)
    assert generate_pairs(keys, first, limit, build_side_flags(len(keys))) == expected


@given(KEYS)
def test_two_tables_give_only_the_pairs_across(keys):
    sides = np.resize(np.array([LEFT_SIDE, RIGHT_SIDE], np.uint8), len(keys))
    expected = {(a, b) for a, b in naive.generate_block_pairs(keys, 0, 2) if (a + b) % 2}
    assert generate_pairs(keys, 0, 2, sides) == expected


@given(KEYS)
def test_a_tolerance_drops_the_pairs_that_differ_in_too_many_keys(keys):
    def is_alike(a, b):
        same = [x == y for x, y in zip(keys[a], keys[b], strict=True) if x and y]
        return same.count(False) <= 2 * same.count(True)

    expected = {pair for pair in naive.generate_block_pairs(keys, 0, 2) if is_alike(*pair)}
    assert generate_pairs(keys, 0, 2, build_side_flags(len(keys)), tolerance=2) == expected
