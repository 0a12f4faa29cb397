"""The test of whether a table needs the text stage, on the Fellegi-Sunter scores of a sample."""

from typing import NamedTuple

import numpy as np

from workbench.blocking.adaptive import MAX_ALL_PAIRS_ROWS
from workbench.blocking.base import CandidatePairs
from workbench.records.comparison_types import describes_items
from workbench.scoring.base import ScoredPairs, score_candidates, to_match_probability
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.priors import PairPopulation

MAX_TEXT_STAGE_RECORDS = 200_000
SAMPLE_RECORD_COUNT = 1000
STRICT_THRESHOLD = 0.95
LENIENT_THRESHOLD = 0.05
# The largest share of the pairs at LENIENT_THRESHOLD that may be absent at STRICT_THRESHOLD.
MAX_UNCERTAIN_FRACTION = 0.25
MIN_CERTAIN_PAIRS_PER_RECORD = 0.02
# The ensemble was trained on entities of two rows. The words of a large entity look common to it.
MIN_LARGE_ENTITY_LINKS = 5
MAX_LARGE_ENTITY_FRACTION = 0.2


class RecordSample(NamedTuple):
    """Sampled record indices, and all their scored candidate pairs."""

    seeds: np.ndarray
    pairs: ScoredPairs


def sample_doubtful_pairs(
    scorer: FellegiSunterScorer, population: PairPopulation, pairs: CandidatePairs
) -> RecordSample | None:
    """Return the scored `pairs` of a sample of the records, or None if `scorer` suffices.

    It suffices for people and sites, for tables too small to weight tokens by, where it finds
    matches and is certain of most, and where entities have many records.
    """
    fields, record_count = scorer.model.fields, len(population.left) / population.sample_fraction
    if (
        population.is_link
        or not describes_items([field.comparison_type for field in fields])
        or any(field.source.comparison for field in fields)
        or not MAX_ALL_PAIRS_ROWS < record_count <= MAX_TEXT_STAGE_RECORDS
        or not len(pairs.left)
    ):
        return None
    seeds = population.left[:SAMPLE_RECORD_COUNT]  # Records are in the order of their hashes.
    is_sampled = np.isin(pairs.left, seeds) | np.isin(pairs.right, seeds)
    sample = score_candidates(scorer, pairs.left[is_sampled], pairs.right[is_sampled])
    probabilities = to_match_probability(sample.raw_score)
    certain_count = np.count_nonzero(probabilities >= STRICT_THRESHOLD)
    plausible_count = np.count_nonzero(probabilities >= LENIENT_THRESHOLD)
    if certain_count >= max(
        MIN_CERTAIN_PAIRS_PER_RECORD * len(seeds), (1 - MAX_UNCERTAIN_FRACTION) * plausible_count
    ):
        return None
    links = sample.take(sample.raw_score > 0)
    link_counts = np.bincount(np.append(links.left, links.right), minlength=seeds[-1] + 1)
    is_large = (
        np.maximum(link_counts[links.left], link_counts[links.right]) >= MIN_LARGE_ENTITY_LINKS
    )
    large_fraction = np.isin(seeds, [links.left[is_large], links.right[is_large]]).mean()
    return None if large_fraction > MAX_LARGE_ENTITY_FRACTION else RecordSample(seeds, sample)
