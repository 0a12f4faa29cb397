"""Calibration of link scores without labels, by counting decoys.

Accept pairs in descending order of score while both records are unlinked. If a record has one
partner at most, every pair that is blocked by an earlier link is a non-match: a decoy. A non-match
is accepted only if both of its records are still unlinked, which has a known probability, so the
decoys at each score estimate the false links at that score. This adapts the target-decoy method
of Elias and Gygi (2007), Nature Methods 4(3).
"""

import numpy as np

# The weight of the pretrained log2 odds against the decoy estimate.
PRIOR_WEIGHT = 0.2
# The expected number of correct links that must be gained per bit of shift.
SHIFT_PENALTY = 0.7


def estimate_decision_boundary(
    raw_scores: np.ndarray, is_accepted: np.ndarray, side_sizes: list[int]
) -> float:
    """Return the raw score below which an accepted pair is more likely false than true.

    Parameters
    ----------
    raw_scores : The log2 odds of the candidate pairs, in descending order.
    is_accepted : Whether greedy assignment accepts each pair.
    side_sizes : The record count of each table whose records have one link at most.
    """
    if not is_accepted.any():
        return 0.0
    scores, link_counts = raw_scores.astype(np.float64), np.cumsum(is_accepted)
    unlinked_fraction = np.prod([1 - link_counts / (size + 1) for size in side_sizes], axis=0)
    false_links_per_decoy = unlinked_fraction / (1 - unlinked_fraction)
    # A blocked pair with a high score is probably a duplicate within one table, and no decoy.
    false_links = ~is_accepted * false_links_per_decoy / (1 + np.exp2(scores))
    gains = np.cumsum(is_accepted / (1 + np.exp2(-PRIOR_WEIGHT * scores)) - false_links)

    # Subtract one standard error of the gain over a boundary of 0, including one unseen decoy.
    variances = np.cumsum(false_links**2)
    zero_index = min(int(np.count_nonzero(scores > 0)), len(scores) - 1)
    variances = np.abs(variances - variances[zero_index]) + (scores < 0) * false_links_per_decoy**2
    objective = gains - np.sqrt(variances) - SHIFT_PENALTY * np.abs(scores)
    # The boundary cannot separate equal scores, and lies between two distinct ones.
    objective[:-1][scores[:-1] == scores[1:]] = -np.inf
    best = int(np.argmax(objective))
    lower_score = scores[best + 1] if best + 1 < len(scores) else scores[best] - 1
    if objective[best] <= gains[scores > 0][-1:].sum():
        return 0.0
    return float(max((scores[best] + lower_score) / 2, scores[best] - 1))
