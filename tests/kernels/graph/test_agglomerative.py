from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.naive import matching as naive
from workbench.clustering.agglomerative import AgglomerativeClusterer, TransitiveClusterer
from workbench.clustering.constraints import Constraints
from workbench.kernels.graph.union_find import find_connected_components
from workbench.scoring.base import ScoredPairs

ROWS = 8
PAIRS = list(combinations(range(ROWS), 2))
SCORES = st.integers(0, 10**6).map(
    lambda seed: np.random.default_rng(seed).uniform(-9, 9, len(PAIRS))
)


class Given:
    """Scores that are looked up, and shown as they are."""

    default_threshold, max_score, min_raw_score = 0.0, 10.0, -10.0

    def __init__(self, scores):
        self.scores = scores

    def score_pairs(self, left, right):
        return np.array([self.scores[pair] for pair in zip(left, right, strict=True)], np.float32)

    def create_cluster_evidence(self):
        return None

    def to_public_score(self, raw):
        return raw.astype(np.float64)


@cache
def build_eight_records():
    return wb.dedupe(pd.DataFrame({"name": [f"Firm {row}" for row in range(ROWS)]})).run


def build_labeler(scores, constraints=None, guard=True):
    """Each record's cluster, as a function of the threshold."""
    run, scorer = build_eight_records(), Given(dict(zip(PAIRS, scores, strict=True)))
    scored = ScoredPairs(*np.array(PAIRS, np.int32).T, scores.astype(np.float32))
    clusterer = AgglomerativeClusterer() if guard else TransitiveClusterer()
    tree = clusterer.build_dendrogram(run.records, scored, scorer, constraints or Constraints())
    return lambda threshold: tree.compute_labels(threshold)[run.records.first_rows]


def get_partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


@given(SCORES, st.integers(-5, 8))
def test_every_threshold_gives_the_clusters_of_merging_best_first(scores, threshold):
    expected = naive.compute_guarded_clusters(
        ROWS, dict(zip(PAIRS, scores, strict=True)), threshold
    )
    assert get_partition(build_labeler(scores)(threshold)) == expected


@given(SCORES, st.integers(-5, 8))
def test_without_the_guard_clusters_are_connected_components(scores, threshold):
    expected = find_connected_components(ROWS, *np.array(PAIRS)[scores >= threshold].T)
    assert get_partition(build_labeler(scores, guard=False)(threshold)) == get_partition(expected)


@given(SCORES)
def test_constraints_hold_at_every_threshold(scores):
    rows = build_eight_records().records.first_rows
    labels = build_labeler(
        scores, Constraints(must_link=rows[[[0, 1]]], cannot_link=rows[[[1, 2], [3, 4]]])
    )
    for threshold in (-10, 0, 10):
        actual = labels(threshold)
        assert actual[0] == actual[1] != actual[2]
        assert actual[3] != actual[4]
