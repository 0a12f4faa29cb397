"""Unsupervised training of the Fellegi-Sunter model by expectation-maximisation (EM).

References: A. P. Dempster, N. M. Laird and D. B. Rubin (1977), "Maximum Likelihood from Incomplete
Data via the EM Algorithm"; W. E. Winkler (1988), "Using the EM Algorithm for Weight Computation in
the Fellegi-Sunter Model of Record Linkage".
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.comparator import (
    SMOOTHING_ROW_COUNT,
    ComparisonVectors,
    RecordComparator,
)
from workbench.kernels.comparison import record_arrays as r
from workbench.records.comparison_types import describes_items
from workbench.scoring.base import ScoredPairs
from workbench.scoring.colocation import estimate_max_tenant_rate
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.latent_classes import LATENT_CLASSES
from workbench.scoring.local_branches import reinterpret_local_branches
from workbench.scoring.model import Model
from workbench.scoring.priors import (
    PRIOR_PAIR_COUNT,
    CandidateSample,
    PairPopulation,
    build_initial_scorer,
    build_sampling_slice,
    compute_class_priors,
    count_levels,
    get_sample_factor,
)
from workbench.utils.progress import report_progress

MAX_TRAINING_PAIRS = 15_000
_MIN_CHANCE_NEAR_RATIO = 5
_MIN_LIKELY_BITS = -5.0
MIN_TRAINING_MATCH_WEIGHT = -18.0  # Candidates with a lower initial weight are not trained on.
MAX_ITERATIONS = 15
CONVERGENCE_TOLERANCE = 0.002  # EM stops once no probability changes by this much.
MIN_CLASS_POSTERIOR = 1e-3  # Pairs below this are skipped when a class's sharing is estimated.
# A code that unrelated items share more often than this is an attribute, such as a track number.
# Matches may disagree on it at any rate.
MAX_IDENTIFIER_U_PROBABILITY = 1e-3

# The prior of the class rates weighs SMOOTHING_ROW_COUNT rows in tables of up to
# SMALL_TABLE_ROW_COUNT rows, and less in larger ones, where finding no duplicates is evidence.
SMALL_TABLE_ROW_COUNT = 200
MIN_PSEUDO_ROW_COUNT = 2

# Tables with a single token field.
PARTIAL_MATCH_SCALE = 4
MAX_PARTIAL_MATCH_FACTOR = 30

# Links between two tables.
MAX_MULTIPLE_LINK_RATIO = 0.25  # Below this share of rows with several links, a side is unique.
MAX_LINKED_FRACTION = 0.75
BEST_LINK_BRANCH_DISCOUNT = 0.75  # True branches of a chain usually have a better link.


class TrainingSet(NamedTuple):
    """The inputs that are constant over the EM iterations."""

    vectors: ComparisonVectors
    competition_penalties: np.ndarray  # A multiplier of each pair's match odds.
    sampling_weight: float  # The number of candidates per training pair.
    population: PairPopulation
    initial_model: Model
    max_tenant_rate: float = np.inf


def train_scorer(
    comparator: RecordComparator,
    population: PairPopulation,
    pairs: CandidatePairs,
    *,
    recount_frequencies: bool = True,
) -> FellegiSunterScorer:
    """Return a scorer whose model is trained on the candidate `pairs`.

    `comparator` is not modified. If its records are a sample and its frequencies those of the whole
    table, pass `recount_frequencies=False`.
    """
    initial_scorer, sample = build_initial_scorer(
        comparator, population, pairs, recount_frequencies=recount_frequencies
    )
    comparator, model = initial_scorer.comparator, initial_scorer.model
    plausible = np.flatnonzero(sample.pairs.raw_score > MIN_TRAINING_MATCH_WEIGHT)
    max_pair_count = MAX_TRAINING_PAIRS * get_sample_factor(model)
    indices = plausible[build_sampling_slice(len(plausible), max_pair_count)]
    if not len(indices) or not model.fields:
        return initial_scorer
    sampling_weight = sample.sampling_weight * len(plausible) / len(indices)
    vectors = comparator.compare_pairs(sample.pairs.left[indices], sample.pairs.right[indices])
    if len(model.fields) == 1:
        priors = model.priors.copy()
        if model.fields[0].spec.method == r.METHOD_TOKENS:
            partial_count = np.sum(vectors.levels == r.PART) * sampling_weight
            priors[0] *= _compute_partial_match_factor(partial_count, population)
            likely = sample.pairs.take(sample.pairs.raw_score > _MIN_LIKELY_BITS)
            model = _discount_chance_near_matches(model, comparator, likely)
        return FellegiSunterScorer(comparator, replace(model, priors=priors))

    penalties = np.ones(len(indices))
    if population.is_link:
        penalties = _compute_competition_penalties(sample.pairs, indices)
    max_tenant_rate = estimate_max_tenant_rate(comparator.records, population)
    training_set = TrainingSet(
        vectors, penalties, sampling_weight, population, model, max_tenant_rate
    )
    model, match_count = _run_em(comparator, training_set)
    if restart := reinterpret_local_branches(model, training_set.initial_model, population):
        model, match_count = _run_em(comparator, training_set._replace(initial_model=restart))
    if population.is_link and population.pair_count:
        is_match = [LATENT_CLASSES[name].is_match for name in model.latent_classes]
        model.priors[is_match] *= _compute_overlap_factor(sample, population)
    return FellegiSunterScorer(
        comparator, replace(model, is_trained=match_count >= PRIOR_PAIR_COUNT)
    )


def _run_em(comparator: RecordComparator, training_set: TrainingSet) -> tuple[Model, float]:
    """Return the model after EM from its initial value, and the expected number of matches."""
    model = training_set.initial_model
    for iteration in range(MAX_ITERATIONS):
        report_progress("Training", iteration, MAX_ITERATIONS)
        previous_model = model
        model, match_count = run_em_iteration(FellegiSunterScorer(comparator, model), training_set)
        if _compute_max_change(previous_model, model) < CONVERGENCE_TOLERANCE:
            break
    return model, match_count


def _compute_max_change(previous: Model, current: Model) -> float:
    """Return the largest change of an m probability, or of a prior relative to the match prior."""
    prior_changes = current.priors / current.priors[0] - previous.priors / previous.priors[0]
    prior_changes[current.latent_classes.index("strangers")] = 0
    m_changes = current.m_probabilities - previous.m_probabilities
    return max(abs(m_changes).max(), abs(prior_changes).max())


def _discount_chance_near_matches(
    model: Model, comparator: RecordComparator, pairs: ScoredPairs
) -> Model:
    """Raise the u probability of NEAR in a one-field `model`, if chance explains most such pairs.

    Among matches, NEAR is rarer than the closer levels. Among similar names, it is more frequent.
    """
    levels, ends = (
        comparator.compare_pairs(pairs.left, pairs.right).levels[:, 0],
        np.array(pairs[:2]),
    )
    expected_count = 1 + np.count_nonzero(np.isin(levels, (r.VARIANT, r.TYPO, r.PART)))
    # Two misspellings of one value are NEAR each other, and not by chance.
    is_explained = np.isin(ends, ends[:, levels == r.TYPO]).all(axis=0)
    near_count = np.count_nonzero((levels == r.NEAR) & ~is_explained)
    if near_count < _MIN_CHANCE_NEAR_RATIO * expected_count:
        return model
    match_odds = expected_count / (near_count - expected_count)
    u_probabilities = model.u_probabilities.copy()
    u_probabilities[0, r.NEAR] = model.priors[0] * model.m_probabilities[0, r.NEAR] / match_odds
    return replace(model, u_probabilities=u_probabilities)


def _compute_partial_match_factor(partial_count: float, population: PairPopulation) -> float:
    """Return a multiplier of the match prior that grows with the pairs at level `PART` per row.

    Where names often contain one another, a loose agreement is more likely to be a match.
    """
    rate = PARTIAL_MATCH_SCALE * partial_count / (population.row_count + SMOOTHING_ROW_COUNT)
    return float(np.clip(rate**2, 1, MAX_PARTIAL_MATCH_FACTOR))


def _compute_overlap_factor(sample: CandidateSample, population: PairPopulation) -> float:
    """Return a multiplier of the match priors; above 1 if many rows have exactly one link."""
    confident, sides = sample.select_confident_pairs(), (population.left, population.right)
    link_counts = np.bincount(
        np.append(confident.left, confident.right), minlength=max(map(np.max, sides)) + 1
    )
    factor = 1.0
    for side in sides:
        linked_fraction = np.mean(link_counts[side] > 0)
        if np.mean(link_counts[side] > 1) < MAX_MULTIPLE_LINK_RATIO * linked_fraction:
            factor /= 1 - min(linked_fraction * sample.sampling_weight, MAX_LINKED_FRACTION)
    return factor


def _compute_competition_penalties(pairs: ScoredPairs, indices: np.ndarray) -> np.ndarray:
    """Return an odds multiplier in (0, 1] per index; below 1 if both records have a better pair."""
    best_scores = np.full(max(pairs.left.max(), pairs.right.max()) + 1, -np.inf, np.float32)
    for side in (pairs.left, pairs.right):
        np.maximum.at(best_scores, side, pairs.raw_score)
    left, right, raw_scores = pairs.take(indices)
    competing_scores = np.minimum(best_scores[left], best_scores[right])
    return np.exp2(np.minimum(0, raw_scores - competing_scores), dtype=np.float64)


def run_em_iteration(scorer: FellegiSunterScorer, training_set: TrainingSet) -> tuple[Model, float]:
    """Return the model of `scorer` after one EM iteration, and the expected number of matches."""
    model, penalties = scorer.model, training_set.competition_penalties
    match_class_count = scorer.parameters.match_class_count
    bayes_factors, posteriors = scorer.explain_comparisons(training_set.vectors)
    posteriors[:, :match_class_count] *= penalties[:, None]
    if {"moved", "branches"} <= set(model.latent_classes):
        branch_index = model.latent_classes.index("branches")
        posteriors[:, branch_index] *= 1 - BEST_LINK_BRANCH_DISCOUNT * penalties
    posteriors /= posteriors @ np.ones((len(model.latent_classes), 1))

    match_posteriors = posteriors[:, :match_class_count]
    updated_model = replace(
        model,
        m_probabilities=_estimate_m_probabilities(model, training_set, match_posteriors),
        share_probabilities=_estimate_share_probabilities(
            scorer, training_set, bayes_factors, posteriors
        ),
        priors=_estimate_class_priors(model, training_set, posteriors),
    )
    return updated_model, float(match_posteriors.sum())


def _estimate_m_probabilities(
    model: Model, training_set: TrainingSet, match_posteriors: np.ndarray
) -> np.ndarray:
    """Return the smoothed and clipped distribution of each field's levels among matches."""
    weights = match_posteriors @ model.share_probabilities[: match_posteriors.shape[1]]
    level_counts = count_levels(training_set.vectors.levels, weights)
    level_counts += PRIOR_PAIR_COUNT * training_set.initial_model.m_probabilities
    m_probabilities = level_counts / level_counts.sum(axis=1, keepdims=True)
    types = [field.comparison_type for field in model.fields]
    for index, comparison_type in enumerate(types):
        spec = model.fields[index].spec
        is_common = model.u_probabilities[index, r.EQUAL] > MAX_IDENTIFIER_U_PROBABILITY
        if comparison_type == "identifier" and is_common and describes_items(types):
            spec = spec._replace(max_disagreement_probability=1.0)
        m_probabilities[index] = spec.clip_m_probabilities(m_probabilities[index])
    return m_probabilities


def _estimate_share_probabilities(
    scorer: FellegiSunterScorer,
    training_set: TrainingSet,
    bayes_factors: np.ndarray,
    posteriors: np.ndarray,
) -> np.ndarray:
    """Return the share probabilities, re-estimating those of non-match classes within (0, 1)."""
    parameters, initial_shares = scorer.parameters, training_set.initial_model.share_probabilities
    group_indices = parameters.correlation_group_indices
    is_first_in_group = group_indices == np.arange(len(group_indices))
    shares = scorer.model.share_probabilities.copy()
    for class_index in range(parameters.match_class_count, len(shares)):
        fields = np.flatnonzero((initial_shares[class_index] % 1 > 0) & is_first_in_group)
        pairs = np.flatnonzero(posteriors[:, class_index] > MIN_CLASS_POSTERIOR)
        cells, weights = np.ix_(pairs, fields), posteriors[pairs, class_index]
        related_factors = parameters.related_factors[fields, training_set.vectors.levels[cells]]
        related_probability = parameters.related_probabilities[class_index]
        shared = shares[class_index, fields] * bayes_factors[cells]
        unshared = (1 - shares[class_index, fields]) * (
            1 + related_probability * (related_factors - 1)
        )
        shared_counts = weights @ (shared / (shared + unshared))
        shared_counts += PRIOR_PAIR_COUNT * initial_shares[class_index, fields]
        shares[class_index, fields] = shared_counts / (weights.sum() + PRIOR_PAIR_COUNT)
    return shares


def _estimate_class_priors(
    model: Model, training_set: TrainingSet, posteriors: np.ndarray
) -> np.ndarray:
    """Return each class's prior probability from its smoothed number of pairs per row."""
    population = training_set.population
    classes = [LATENT_CLASSES[name] for name in model.latent_classes]
    pseudo_row_count = np.clip(
        SMOOTHING_ROW_COUNT * SMALL_TABLE_ROW_COUNT / max(population.row_count, 1),
        MIN_PSEUDO_ROW_COUNT,
        SMOOTHING_ROW_COUNT,
    )
    prior_rates = np.array([latent_class.pairs_per_row for latent_class in classes])
    pair_counts = posteriors.sum(axis=0) * training_set.sampling_weight
    pair_counts += prior_rates * pseudo_row_count
    rates = pair_counts / (population.row_count + pseudo_row_count)
    rates[model.latent_classes.index("strangers")] = 0
    is_tenants = np.equal(model.latent_classes, "tenants")
    rates[is_tenants] = np.minimum(rates[is_tenants], training_set.max_tenant_rate)
    return compute_class_priors(classes, rates, population, len(model.fields))
