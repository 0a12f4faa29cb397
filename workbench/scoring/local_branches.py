"""A second start of EM, for tables whose `branches` are one entity under two addresses.

The branches of real chains spread over localities. If pairs of one name and two addresses are the
main kind of pair, and nearly all of them share their locality, then the addresses are unreliable.
"""

from dataclasses import replace

import numpy as np

from workbench.records.comparison_types import LOCALITY_TYPES
from workbench.scoring.latent_classes import LATENT_CLASSES
from workbench.scoring.model import Model
from workbench.scoring.priors import PairPopulation

MIN_LOCALITY_SHARE = 0.85
MIN_BRANCH_PAIRS_PER_ROW = 0.15
MAX_MATCH_RATIO = 0.5  # Of the prior of `same` to that of `branches`.


def reinterpret_local_branches(
    trained: Model, initial: Model, population: PairPopulation
) -> Model | None:
    """Return `initial` with the class `readdressed`, or None if `trained` has true branches."""
    is_locality = np.array([field.comparison_type in LOCALITY_TYPES for field in trained.fields])
    if population.is_link or "branches" not in trained.latent_classes or not is_locality.any():
        return None
    index = trained.latent_classes.index("branches")
    prior = trained.priors[index]
    if (
        trained.share_probabilities[index, is_locality].max() < MIN_LOCALITY_SHARE
        or prior * population.pair_count < MIN_BRANCH_PAIRS_PER_ROW * population.row_count
        or trained.priors[0] > MAX_MATCH_RATIO * prior
    ):
        return None
    shares = initial.share_probabilities.copy()
    shares[index, is_locality] = 0
    shares_by_type = LATENT_CLASSES["readdressed"].share_probabilities
    new_shares = [shares_by_type[field.comparison_type] for field in trained.fields]
    return replace(
        initial,
        latent_classes=("same", "readdressed", *initial.latent_classes[1:]),
        priors=np.insert(initial.priors, 1, prior),
        share_probabilities=np.insert(shares, 1, new_shares, axis=0),
    )
