import numpy as np
import pandas as pd
import pytest

from workbench.schema.dependencies import RowSample, measure_agreement
from workbench.standardize.encoding import dictionary_encode


@pytest.mark.parametrize("seed", range(5))
def test_agreement_matches_pairwise_reference(seed):
    groups, codes, differing = np.random.default_rng(seed).integers(-1, [[12], [3], [4]], (3, 60))
    rows = [row for row in range(60) if min(groups[row], codes[row], differing[row]) >= 0]
    rates = []
    for row in rows:
        partners = [p for p in rows if groups[p] == groups[row] and differing[p] != differing[row]]
        if partners:
            rates.append(np.mean(codes[partners] == codes[row]))
    agreement = measure_agreement(groups, codes, differing=differing)
    assert agreement.rate == pytest.approx(np.mean(rates))
    assert agreement.pair_count == len(rates) / 2


def test_sample_is_bounded_keeps_groups_whole_and_ignores_row_order():
    names = pd.Series([f"name {index // 3}" for index in range(60_000)])
    forward, backward = (
        RowSample({"name": dictionary_encode(column)}, "name").compute_value_hashes("name")
        for column in (names, names[::-1])
    )
    assert 4000 < len(forward) <= 8000
    assert set(np.unique(forward, return_counts=True)[1]) == {3}
    assert sorted(forward) == sorted(backward)
