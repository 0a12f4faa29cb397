import math

import numpy as np
import pytest

from workbench.scoring.corrected import add_corrections
from workbench.scoring.correction import to_log_odds


def correct_by_bisection(match_weight, correction):
    """The oracle: search for the weight whose log odds are higher by `correction`."""
    target, low, high = to_log_odds(match_weight) + correction, -40.0, 40.0
    while not math.isclose(low, high, abs_tol=1e-9):
        middle = (low + high) / 2
        low, high = (middle, high) if to_log_odds(middle) < target else (low, middle)
    return low


def test_corrections_match_the_oracle():
    generator = np.random.default_rng(0)
    weights = generator.uniform(-40, 40, 200).astype(np.float32)
    corrections = (generator.normal(0, 4, 200) * (np.arange(200) % 4 > 0)).astype(np.float32)
    expected = list(map(correct_by_bisection, weights, corrections, strict=True))
    assert add_corrections(weights, corrections) == pytest.approx(expected, abs=1e-4)
