from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from benchmarks.scores import PairCounts, score_clusters, score_links
from benchmarks.tasks import Task
from benchmarks.varied import VARIED


def count_pair_outcomes(predicted_pairs, true_pairs):
    return PairCounts(
        len(predicted_pairs & true_pairs),
        len(predicted_pairs - true_pairs),
        len(true_pairs - predicted_pairs),
    )


@pytest.mark.parametrize("is_link_task", [False, True])
def test_cluster_counts_match_pair_enumeration(is_link_task):
    entities, labels, sides = np.random.default_rng(0).integers(0, [[6], [5], [2]], (3, 40))
    pairs = [
        (left_row, right_row)
        for left_row, right_row in combinations(range(40), 2)
        if not is_link_task or sides[left_row] != sides[right_row]
    ]
    predicted_pairs, true_pairs = (
        {
            (left_row, right_row)
            for left_row, right_row in pairs
            if groups[left_row] == groups[right_row]
        }
        for groups in (labels, entities)
    )
    sources = pd.Series(sides) if is_link_task else None
    assert score_clusters(pd.Series(entities), labels, sources) == count_pair_outcomes(
        predicted_pairs, true_pairs
    )


def test_link_counts_match_pair_enumeration():
    left, right = pd.Series(list("xxyz"), [7, 5, 3, 1]), pd.Series(list("yxw"), [2, 4, 6])
    true_pairs = {
        (left_row, right_row)
        for left_row, right_row in product(left.index, right.index)
        if left[left_row] == right[right_row]
    }
    predicted_pairs = {(7, 4), (3, 2), (1, 6)}
    pairs = pd.DataFrame(sorted(predicted_pairs), columns=["left", "right"])
    assert (
        score_links(pairs, left, right)
        == count_pair_outcomes(predicted_pairs, true_pairs)
        == PairCounts(2, 1, 1)
    )


def test_f1_is_harmonic_mean_and_one_without_any_pairs():
    counts = PairCounts(6, 2, 6)
    assert (counts.precision, counts.recall, counts.f1) == (0.75, 0.5, 0.6)
    assert (PairCounts(0, 0, 0).f1, PairCounts(0, 1, 0).f1) == (1, 0)


@pytest.mark.parametrize("name", VARIED)
def test_distinct_entities_never_have_identical_rows(name):
    for table in Task.from_tables(VARIED[name](0)).tables:
        distinct_rows = table.drop_duplicates()
        assert not distinct_rows.drop(columns="entity").duplicated().any()
