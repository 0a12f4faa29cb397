"""The model before training: prior weights, with u probabilities and frequencies from the table.

Frequency-based weights follow Fellegi and Sunter (1969), "A Theory for Record Linkage".
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.comparator import (
    SMOOTHING_ROW_COUNT,
    ComparisonVectors,
    RecordComparator,
    compute_term_frequencies,
)
from workbench.comparison.term_frequencies import compute_field_frequencies
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.graph.union_find import find_connected_components
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, score_candidates
from workbench.scoring.dominant_entity import link_dominant_entity
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.latent_classes import EVENT_CLASSES, LatentClass, select_latent_classes
from workbench.scoring.model import Model

RANDOM_PAIR_COUNT = 20_000  # Random pairs from which the u probabilities are estimated.
MAX_SAMPLED_CANDIDATES = 60_000
EVENT_SAMPLE_FACTOR = 10
CONFIDENT_MATCH_WEIGHT = 3.0
PRIOR_PAIR_COUNT = 30  # The weight of a prior, in observed pairs.
PRIOR_LEVEL_COUNT = 0.5  # The minimum weight of a level's u prior, in observations of that level.
DISTANCE_PRIOR_PAIRS = 10  # The weight of the prior ratio between two distance levels.
MIN_DISTANCE_PROBABILITY = 1e-9

SINGLE_FIELD_MATCH_PRIOR = 0.01
MAX_CLASS_PRIOR = 0.3
MIN_UNRELATED_PRIOR = 0.1

# Recounting the term frequencies per entity instead of per record.
MAX_RECOUNTS = 4
MAX_RECOUNT_PAIRS = 250_000
MAX_RECOUNT_FIELDS = 24
RECOUNT_PAIRS_PER_ROW = 5  # A sample of this density suffices to connect the entities.
# A giant entity connects gradually, so the recount repeats while the largest one passes all three.
MIN_GIANT_ENTITY_SIZE = 50
GIANT_ENTITY_DIVISOR = 50  # A giant entity holds at least the record count divided by this.
MIN_GIANT_ENTITY_GROWTH = 1.05


@dataclass(frozen=True, eq=False)
class PairPopulation:
    """All pairs that could match: those within one table, or those across two.

    Attributes
    ----------
    left, right : Record indices. For one table, both are the same array object.
    sample_fraction : The fraction of the table's records that `left` and `right` hold. Each of
        them has its candidates from the whole table.
    """

    left: np.ndarray
    right: np.ndarray
    sample_fraction: float = 1.0

    @staticmethod
    def from_records(records: RecordTable, sides: np.ndarray | None = None) -> PairPopulation:
        """Return all pairs of non-empty records, or those across `sides` (a flag per record)."""
        filled = np.flatnonzero(records.hashes)
        if sides is None:
            return PairPopulation(filled, filled)
        return PairPopulation(
            filled[sides[filled] == LEFT_SIDE], filled[sides[filled] == RIGHT_SIDE]
        )

    @property
    def is_link(self) -> bool:
        return self.left is not self.right

    @property
    def row_count(self) -> float:
        """The rows that can have a match. In a link, twice the size of the smaller side."""
        return 2 * min(len(self.left), len(self.right)) if self.is_link else len(self.left)

    @property
    def pair_count(self) -> float:
        return len(self.left) * len(self.right) / (1 if self.is_link else 2) / self.sample_fraction

    def sample_random_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Draw random pairs. Records are sorted by hash, so the draw depends only on content."""
        count = int(min(RANDOM_PAIR_COUNT, self.pair_count))
        left_draws, right_draws = np.random.RandomState(0).random_sample((2, count))
        left = self.left[(left_draws * len(self.left)).astype(int)]
        right = self.right[(right_draws * len(self.right)).astype(int)]
        return left[left != right], right[left != right]


class CandidateSample(NamedTuple):
    """A systematic sample of the candidates, scored before training."""

    pairs: ScoredPairs
    sampling_weight: float  # The number of candidates per sampled pair.

    def select_confident_pairs(self) -> ScoredPairs:
        """Return the pairs that reach `CONFIDENT_MATCH_WEIGHT`."""
        return self.pairs.take(self.pairs.raw_score >= CONFIDENT_MATCH_WEIGHT)


def build_sampling_slice(count: int, max_count: int) -> slice:
    """Return the slice that takes at most `max_count` evenly spaced items out of `count`."""
    return slice(None, None, max(1, -(-count // max_count)))


def get_sample_factor(model: Model) -> int:
    """Return the multiplier of the training samples. Repeated events are rare among candidates."""
    return EVENT_SAMPLE_FACTOR if EVENT_CLASSES.keys() & model.latent_classes else 1


def build_initial_scorer(
    comparator: RecordComparator,
    population: PairPopulation,
    pairs: CandidatePairs,
    *,
    recount_frequencies: bool = True,
) -> tuple[FellegiSunterScorer, CandidateSample]:
    """Return the untrained scorer and a scored sample of `pairs`. `comparator` is not modified.

    Duplicates inflate the frequencies of their values. Where that matters or is cheap, confident
    matches are counted once, unless `recount_frequencies` is false.
    """
    records = comparator.records
    collapsed = np.flatnonzero(records.row_counts > 1).astype(np.int32)
    left, right = np.append(pairs.left, collapsed), np.append(pairs.right, collapsed)
    random_pairs = population.sample_random_pairs()
    random_vectors = comparator.compare_pairs(*random_pairs)
    dominant = link_dominant_entity(comparator, random_pairs, random_vectors.levels)
    if len(dominant.left) and recount_frequencies:
        entities = find_connected_components(len(records), *dominant)
        comparator = comparator.with_frequencies(compute_field_frequencies(records, entities))
        is_match = entities[random_pairs[0]] == entities[random_pairs[1]]
        random_vectors = comparator.compare_pairs(*(side[~is_match] for side in random_pairs))
    prior_model = _build_prior_model(comparator, population)
    scorer = _estimate_u_probabilities(prior_model, comparator, random_vectors)

    def sample_candidates(max_count: float) -> CandidateSample:
        selection = build_sampling_slice(len(left), int(max_count))
        scored = score_candidates(scorer, left[selection], right[selection])
        return CandidateSample(scored, len(left) / max(len(scored.left), 1))

    # In a table of many fields, scoring every candidate twice would be most of the run.
    is_wide = len(prior_model.fields) > MAX_RECOUNT_FIELDS
    if len(left) > (MAX_SAMPLED_CANDIDATES if is_wide else MAX_RECOUNT_PAIRS):
        sample = sample_candidates(MAX_SAMPLED_CANDIDATES * get_sample_factor(prior_model))
        confident_fraction = np.mean(sample.pairs.raw_score >= CONFIDENT_MATCH_WEIGHT)
        if confident_fraction * len(left) < population.row_count:
            return scorer, sample
    max_size = 0
    for _ in range(MAX_RECOUNTS):
        sample = sample_candidates(
            max(MAX_RECOUNT_PAIRS, RECOUNT_PAIRS_PER_ROW * population.row_count)
        )
        if len(prior_model.fields) < 2:
            break
        confident = sample.select_confident_pairs()
        entities = find_connected_components(
            len(records),
            np.append(confident.left, dominant.left),
            np.append(confident.right, dominant.right),
        )
        if recount_frequencies:
            comparator = comparator.with_frequencies(compute_field_frequencies(records, entities))
        scorer = _estimate_u_probabilities(scorer.model, comparator, random_vectors)
        previous_size, max_size = max_size, int(np.bincount(entities).max(initial=0))
        giant_size = max(MIN_GIANT_ENTITY_SIZE, len(entities) / GIANT_ENTITY_DIVISOR)
        if max_size < max(giant_size, MIN_GIANT_ENTITY_GROWTH * previous_size):
            break
    return scorer, sample


def _build_prior_model(comparator: RecordComparator, population: PairPopulation) -> Model:
    """Return the model that the comparison types and the latent classes specify."""
    schema = comparator.records.schema
    types = [field.comparison_type for field in schema.fields]
    tolerance_types = {
        field.comparison_type
        for field in schema.fields
        if field.source.comparison and field.source.comparison.is_tolerance
    }
    classes = select_latent_classes(
        types, linking=population.is_link, tolerance_types=tolerance_types
    )
    level_priors = np.array([field.spec.get_priors() for field in schema.fields])
    level_priors = level_priors.reshape(-1, 2, r.LEVEL_COUNT)
    share_probabilities = [
        [latent_class.share_probabilities[name] for name in types] for latent_class in classes
    ]
    rates = np.array([latent_class.pairs_per_row for latent_class in classes])
    return Model(
        schema=schema,
        row_count=len(comparator.records.rows),
        m_probabilities=level_priors[:, 0],
        u_probabilities=level_priors[:, 1],
        latent_classes=tuple(latent_class.name for latent_class in classes),
        priors=compute_class_priors(classes, rates, population, len(types)),
        share_probabilities=np.array(share_probabilities, np.float64),
        frequencies=comparator.frequencies,
        allows_rescoring=population.is_link,
    )


def compute_class_priors(
    classes: Sequence[LatentClass], rates: np.ndarray, population: PairPopulation, field_count: int
) -> np.ndarray:
    """Convert `rates`, each class's pairs per row, to each class's probability per pair."""
    names, rates = [latent_class.name for latent_class in classes], rates.copy()
    for index, latent_class in enumerate(classes):
        if bounds := latent_class.rate_bounds:
            reference_rate = rates[names.index(bounds.reference_class)]
            rates[index] = np.clip(
                rates[index], bounds.min_ratio * reference_rate, bounds.max_ratio * reference_rate
            )
    priors = rates / (population.pair_count / max(population.row_count, 1) + SMOOTHING_ROW_COUNT)
    if field_count == 1:  # A single field's levels must score alike in tables of any size.
        priors[0] = SINGLE_FIELD_MATCH_PRIOR
    priors = np.minimum(priors, MAX_CLASS_PRIOR)
    priors[names.index("strangers")] = max(1 - priors.sum(), MIN_UNRELATED_PRIOR)
    return priors


def _estimate_u_probabilities(
    model: Model, comparator: RecordComparator, random_vectors: ComparisonVectors
) -> FellegiSunterScorer:
    """Return a scorer with u estimated from random non-matches and from the term frequencies."""
    model = replace(model, frequencies=comparator.frequencies)
    scorer = FellegiSunterScorer(comparator, model)
    _, posteriors = scorer.explain_comparisons(random_vectors)
    non_match_posteriors = posteriors[:, scorer.parameters.match_class_count :].sum(axis=1)
    level_counts = count_levels(random_vectors.levels, non_match_posteriors[:, None])
    u_probabilities = np.zeros_like(level_counts)
    for index, field in enumerate(model.fields):
        spec, table = field.spec, comparator.frequencies[index].values
        _, prior = spec.get_priors()
        is_used = prior > 0
        prior_weights = np.maximum(PRIOR_LEVEL_COUNT / prior[is_used], PRIOR_PAIR_COUNT)
        smoothed_counts = level_counts[index, is_used] + prior_weights * prior[is_used]
        u_probabilities[index, is_used] = smoothed_counts / (
            level_counts[index].sum() + prior_weights
        )
        if spec.method == r.METHOD_COORDINATES:
            u_probabilities[index, r.DISTANCE_LEVELS] = _extrapolate_distance_probabilities(
                level_counts[index], prior
            )
        if len(model.fields) == 1 and spec.method in (r.METHOD_TOKENS, r.METHOD_ADDRESS):
            u_probabilities[index] = prior  # No other field identifies the similar non-matches.
        counts, total_count = table.frequent_entries[1], table.total_count
        rare_frequency = compute_term_frequencies(field, np.zeros(1), total_count)[0]
        frequency_sum = counts @ compute_term_frequencies(field, counts, total_count)
        frequency_sum += rare_frequency * (total_count - counts.sum() + 1)
        u_probabilities[index, r.EQUAL] = min(1.0, frequency_sum / (total_count + 1))
    return FellegiSunterScorer(comparator, replace(model, u_probabilities=u_probabilities))


def _extrapolate_distance_probabilities(level_counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return the u probability of each of `DISTANCE_LEVELS`, given the random pairs' levels.

    Random pairs rarely reach the closest levels. So the fraction of pairs within each distance is
    estimated relative to the next larger distance, and tends to the prior ratio as pairs run out.
    """
    levels = [*r.DISTANCE_LEVELS, r.DIFFERENT]
    counts, priors = np.cumsum(level_counts[levels]), np.cumsum(prior[levels])
    prior_ratios = priors[:-1] / priors[1:]
    ratios = (counts[:-1] + DISTANCE_PRIOR_PAIRS * prior_ratios) / (
        counts[1:] + DISTANCE_PRIOR_PAIRS
    )
    return np.maximum(np.diff(np.cumprod(ratios[::-1])[::-1], prepend=0), MIN_DISTANCE_PROBABILITY)


def count_levels(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (fields, LEVEL_COUNT) sums of the pairs' `weights`, with 0 for `MISSING`."""
    field_count = levels.shape[1]
    cells = (levels + np.arange(field_count) * r.LEVEL_COUNT).ravel()
    weights = np.broadcast_to(weights, levels.shape).ravel()
    flat_counts = np.bincount(cells, weights, field_count * r.LEVEL_COUNT)
    counts = flat_counts.reshape(field_count, r.LEVEL_COUNT)
    counts[:, r.MISSING] = 0
    return counts.astype(np.float64)
