"""The scale on which a correction that was learned from answers adds to a match weight.

Unsupervised match weights are overconfident, increasingly so far from 0. The inverse hyperbolic
sine compresses them to log odds that answers can overturn.
"""

import numpy as np

from workbench.kernels.comparison.likelihoods import MAX_MATCH_WEIGHT
from workbench.kernels.jit import jit_internal, jit_no_allocation

LOG_ODDS_SCALE = 1.5  # In nats.
MATCH_WEIGHT_SCALE = 3.0  # In bits. Smaller weights are converted almost linearly.


@jit_internal
def correct_match_weight(match_weight: float, correction: float) -> float:
    """Return `match_weight`, in bits, after adding `correction` to its log odds, in nats."""
    compressed = np.arcsinh(match_weight / MATCH_WEIGHT_SCALE) + correction / LOG_ODDS_SCALE
    return max(-MAX_MATCH_WEIGHT, min(MAX_MATCH_WEIGHT, MATCH_WEIGHT_SCALE * np.sinh(compressed)))


@jit_no_allocation
def correct_match_weights(
    match_weights: np.ndarray, corrections: np.ndarray, out: np.ndarray
) -> None:
    """Write `correct_match_weight` of each element to `out`."""
    for index in range(len(out)):
        out[index] = correct_match_weight(
            np.float64(match_weights[index]), np.float64(corrections[index])
        )
