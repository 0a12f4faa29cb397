import numpy as np
import pytest

from workbench.clustering.assignment import assign_greedily
from workbench.scoring.calibration import estimate_decision_boundary

SIDE_SIZE = 1000


def assign_sequentially(left, right):
    linked_rows, is_accepted = set(), []
    for pair in zip(left, right, strict=True):
        is_accepted.append(linked_rows.isdisjoint(pair))
        linked_rows.update(pair if is_accepted[-1] else ())
    return is_accepted


def test_assignment_matches_reference_implementation():
    left, right = np.random.default_rng(0).integers(40, size=(2, 300)) + np.array([[0], [40]])
    assert assign_greedily([left, right], 300, 80).tolist() == assign_sequentially(left, right)


def estimate_boundary(match_count, match_score, non_match_score):
    generator = np.random.default_rng(0)
    matches = np.tile(np.arange(match_count), (2, 1))
    left, right = np.hstack([matches, generator.integers(SIDE_SIZE, size=(2, 5000))])
    means = np.repeat([match_score, non_match_score], [match_count, 5000])
    scores = generator.normal(means, 0.7).astype(np.float32)
    order = np.argsort(-scores)
    ends = [left[order], right[order] + SIDE_SIZE]
    is_accepted = assign_greedily(ends, len(order), 2 * SIDE_SIZE)
    return estimate_decision_boundary(scores[order], is_accepted, [SIDE_SIZE] * 2)


@pytest.mark.parametrize("match_count", [300, 700])
def test_boundary_moves_between_underestimated_matches_and_non_matches(match_count):
    assert -8.5 < estimate_boundary(match_count, -5, -11) < -6


def test_boundary_accepts_nothing_without_matches():
    assert estimate_boundary(0, 0, -6) > -3
