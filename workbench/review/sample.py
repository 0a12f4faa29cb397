"""Deterministic random samples of row pairs, stratified by match weight.

Allocation follows Neyman (1934), "On the Two Different Aspects of the Representative Method".
"""

import numpy as np
import pandas as pd

from workbench.clustering.decisions import DIFFERENT, SAME
from workbench.review.calibration import PRIOR_CALIBRATION
from workbench.review.merges import MergeCandidates
from workbench.utils.arrays import compute_offsets, concatenate_ranges

STRATUM_EDGES = np.array([-20.0, -10.5, -4, 0, 4, 10, 20])  # Match weights, in bits.
MAX_PAIRS_PER_STRATUM = 150
MAX_ENUMERATED_PAIRS = 400_000
MAX_ANSWERS_PER_GAP = 2
UNIFORM_FRACTION = 0.25  # Allocated equally to the strata, in case the scores are miscalibrated.


def draw_stratified_sample(
    merges: MergeCandidates, order: np.ndarray, seed: int = 0
) -> pd.DataFrame:
    """Return `left`, `right`, `bits` and `stratum`, ordered so that every prefix is a sample.

    Row pairs are sampled uniformly within a stratum. A stratum's allocation is proportional to its
    pair count times the expected standard deviation of its answers.
    """
    merges = merges.take(np.isfinite(merges.match_weights))
    probability = PRIOR_CALIBRATION.predict_probability(merges.match_weights)
    stratum = np.searchsorted(STRATUM_EDGES, merges.match_weights, "right")
    neyman_weights = np.bincount(
        stratum,
        merges.pair_counts * np.sqrt(probability * (1 - probability)),
        len(STRATUM_EDGES) + 1,
    )
    fractions = (1 - UNIFORM_FRACTION) * neyman_weights / max(
        neyman_weights.sum(), 1e-9
    ) + UNIFORM_FRACTION / len(neyman_weights)
    row_hashes, stratum_samples = (
        pd.util.hash_array(order.astype(np.int64) + (seed + 1) * 2**32),
        [],
    )
    for stratum_index, fraction in enumerate(fractions):
        sample = _sample_stratum(
            merges.take(np.flatnonzero(stratum == stratum_index)), order, row_hashes
        )
        stratum_samples.append(
            sample.assign(stratum=stratum_index, priority=(np.arange(len(sample)) + 0.5) / fraction)
        )
    return pd.concat(stratum_samples).sort_values("priority", kind="stable", ignore_index=True)


def select_random_checks(sample: pd.DataFrame) -> pd.DataFrame:
    """Return the sure answers in the longest mostly answered prefix of `sample`, by its `verdict`.

    An isolated later answer was selected by the user or the queue. A gap is a newer draw.
    """
    surplus = np.cumsum(np.append(0, np.where(sample.verdict == "", -MAX_ANSWERS_PER_GAP, 1)))
    prefix = sample[: len(surplus) - 1 - int(np.argmax(surplus[::-1]))]
    return prefix[prefix.verdict.isin([SAME, DIFFERENT])]


def _sample_stratum(
    merges: MergeCandidates, order: np.ndarray, row_hashes: np.ndarray
) -> pd.DataFrame:
    """Return the pairs with the lowest hashes. `row_hashes` has one item per row of `order`.

    A pair's hash depends only on its two rows, so the sample is stable under answers, refits and
    new rows. Above `MAX_ENUMERATED_PAIRS`, only the rows with the lowest hashes are included.
    """
    halvings = int(np.ceil(np.log2(max(merges.pair_counts.sum() / MAX_ENUMERATED_PAIRS, 1)) / 2))
    is_included = row_hashes <= np.uint64(2**64 - 1 >> halvings)
    positions, included_offsets = np.flatnonzero(is_included), compute_offsets(is_included)
    starts = included_offsets[merges.starts]
    sizes = included_offsets[merges.starts + merges.sizes] - starts
    counts = sizes[:, 0] * sizes[:, 1]
    merge_indices = np.repeat(np.arange(len(counts)), counts)
    offsets = np.divmod(concatenate_ranges(np.zeros_like(counts), counts), sizes[merge_indices, 1])
    left, right = (positions[starts[merge_indices, side] + offsets[side]] for side in (0, 1))
    pair_hashes = pd.util.hash_array(row_hashes[left] + row_hashes[right])
    selected = (
        np.argpartition(pair_hashes, MAX_PAIRS_PER_STRATUM)[:MAX_PAIRS_PER_STRATUM]
        if len(pair_hashes) > MAX_PAIRS_PER_STRATUM
        else np.arange(len(pair_hashes))
    )
    selected = selected[np.argsort(pair_hashes[selected])]
    rows = {"left": order[left[selected]], "right": order[right[selected]]}
    return pd.DataFrame({**rows, "bits": merges.match_weights[merge_indices[selected]]})
