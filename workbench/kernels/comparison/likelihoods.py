"""Match weights from comparison levels: Fellegi and Sunter (1969) with several latent classes.

A record pair belongs to one latent class, such as a match, a random pair or a household. A class
shares each field with some probability. The level of a shared field follows the m probabilities.
That of any other field follows the u probabilities or those of related values, such as two numbers
on one street. So two likelihood ratios per field suffice for all classes.
"""

from typing import NamedTuple

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.pairwise import PAIR_BLOCK_SIZE, ComparisonBuffers, compare_pairs
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.jit import jit_internal, jit_no_allocation

MAX_MATCH_WEIGHT = 40.0
MAX_BAYES_FACTOR = 1e9
CLUSTER_SAMPLE_SIZE = 8  # The maximum number of records that represent a cluster.
EARLY_REJECTION_WEIGHT = -10.0


class ModelParameters(NamedTuple):
    """The parameters of a model. Arrays of two dimensions are (fields, LEVEL_COUNT) by default."""

    bayes_factors: np.ndarray  # m / u; at EQUAL, m alone
    reference_frequencies: np.ndarray  # The term frequency that u assumes; 0 for no adjustment.
    related_factors: np.ndarray  # The level's probability among related values, divided by u.
    correlation_group_indices: np.ndarray  # int64 (fields): the first field of the group
    share_probabilities: np.ndarray  # (classes, fields)
    related_probabilities: np.ndarray  # (classes): the probability that unshared values are related
    priors: np.ndarray  # (classes)
    match_class_count: int  # The leading classes are matches, and the next is random pairs.
    coordinate_fields: np.ndarray  # int64: the indices of the fields that hold points
    location_fields: np.ndarray  # int64: the indices of the addresses, postcodes and places


class LikelihoodBuffers(NamedTuple):
    """One thread's intermediate values for a block of pairs, with a column per pair."""

    bayes_factors: np.ndarray  # (fields, PAIR_BLOCK_SIZE)
    related_factors: np.ndarray
    negative_factors: np.ndarray
    likelihoods: np.ndarray  # (classes, PAIR_BLOCK_SIZE)


class ClusterScoringBuffers(NamedTuple):
    """One thread's working memory for `score_cluster_pair`."""

    pairs: np.ndarray  # int32 (2, CLUSTER_SAMPLE_SIZE ** 2)
    levels: np.ndarray
    term_frequencies: np.ndarray
    comparison_buffers: ComparisonBuffers
    likelihood_buffers: LikelihoodBuffers


class ClusterEvidence(NamedTuple):
    """One thread's arguments of `score_cluster_pair`."""

    arrays: ComparisonArrays
    parameters: ModelParameters
    buffers: ClusterScoringBuffers


def allocate_likelihood_buffers(parameters: ModelParameters) -> LikelihoodBuffers:
    """Allocate likelihood buffers sized for `parameters`."""
    class_count, field_count = parameters.share_probabilities.shape
    return LikelihoodBuffers(
        *(np.empty((count, PAIR_BLOCK_SIZE)) for count in (*[field_count] * 3, class_count))
    )


def allocate_cluster_buffers(
    parameters: ModelParameters, comparison_buffers: ComparisonBuffers
) -> ClusterScoringBuffers:
    """Allocate cluster scoring buffers sized for `parameters`."""
    shape = CLUSTER_SAMPLE_SIZE**2, len(parameters.correlation_group_indices)
    compared = np.empty(shape, np.uint8), np.empty(shape, np.float32)
    return ClusterScoringBuffers(
        np.empty((2, CLUSTER_SAMPLE_SIZE**2), np.int32),
        *compared,
        comparison_buffers,
        allocate_likelihood_buffers(parameters),
    )


@jit_internal
def _compute_field_ratio(
    parameters: ModelParameters, field: int, level: int, frequency: float
) -> float:
    """Return the likelihood ratio of `level` for a shared `field`, adjusted for frequency."""
    ratio = parameters.bayes_factors[field, level]
    if parameters.reference_frequencies[field, level] == 0:
        return max(ratio / frequency, 1.0) if level == r.EQUAL else ratio
    frequency_ratio = parameters.reference_frequencies[field, level] / frequency
    return min(
        parameters.bayes_factors[field, r.EQUAL] / frequency,
        ratio * min(frequency_ratio, np.sqrt(frequency_ratio)),
    )


@jit_internal
def _discount_coordinates(
    parameters: ModelParameters, buffers: LikelihoodBuffers, count: int
) -> None:
    """Reduce the factors of each coordinate field to what it adds to the location fields."""
    for field in parameters.coordinate_fields:
        for pair in range(count):
            max_factor, min_factor = 1.0, 1.0
            for location_field in parameters.location_fields:
                max_factor = max(max_factor, buffers.bayes_factors[location_field, pair])
                min_factor = min(min_factor, buffers.bayes_factors[location_field, pair])
            factor = buffers.bayes_factors[field, pair]
            buffers.bayes_factors[field, pair] = (
                max(1.0, factor / max_factor) if factor > 1 else min(1.0, factor / min_factor)
            )
            factor = buffers.related_factors[field, pair]
            buffers.related_factors[field, pair] = max(min(1.0, factor), factor / max_factor)


@jit_internal
def _compute_class_likelihoods(
    parameters: ModelParameters, buffers: LikelihoodBuffers, count: int
) -> None:
    """Compute the class likelihoods. A correlation group's factor is stored at its first field."""
    _discount_coordinates(parameters, buffers, count)
    ratios, negative_factors, field_count = (
        buffers.bayes_factors,
        buffers.negative_factors,
        len(parameters.correlation_group_indices),
    )
    for field in range(field_count):  # A group keeps its highest and its lowest factor.
        group_index = parameters.correlation_group_indices[field]
        for pair in range(count):
            ratio = ratios[field, pair]
            ratios[field, pair] = negative_factors[field, pair] = 1.0
            ratios[group_index, pair] = max(ratios[group_index, pair], min(ratio, MAX_BAYES_FACTOR))
            negative_factors[group_index, pair] = min(negative_factors[group_index, pair], ratio)
    for field in range(field_count):
        for pair in range(count):
            ratios[field, pair] *= negative_factors[field, pair]
    for class_index in range(len(parameters.priors)):
        likelihoods, related_probability = (
            buffers.likelihoods[class_index],
            parameters.related_probabilities[class_index],
        )
        for pair in range(count):
            likelihoods[pair] = parameters.priors[class_index]
        for field in range(field_count):
            shared = parameters.share_probabilities[class_index, field]
            related, independent = (
                (1 - shared) * related_probability,
                (1 - shared) * (1 - related_probability),
            )
            for pair in range(count):
                likelihoods[pair] *= (
                    shared * ratios[field, pair]
                    + related * buffers.related_factors[field, pair]
                    + independent
                )


@jit_internal
def _compute_log_odds(parameters: ModelParameters, buffers: LikelihoodBuffers, pair: int) -> float:
    match_likelihood, non_match_likelihood = 0.0, 0.0
    for class_index in range(len(parameters.priors)):
        match_likelihood += buffers.likelihoods[class_index, pair] * (
            class_index < parameters.match_class_count
        )
        non_match_likelihood += buffers.likelihoods[class_index, pair] * (
            class_index >= parameters.match_class_count
        )
    return max(
        -MAX_MATCH_WEIGHT, min(MAX_MATCH_WEIGHT, np.log2(match_likelihood / non_match_likelihood))
    )


@jit_no_allocation
def compute_match_weights(
    parameters: ModelParameters,
    levels: np.ndarray,
    frequencies: np.ndarray,
    buffers: LikelihoodBuffers,
    match_weights: np.ndarray,
    intermediate_values: np.ndarray,
) -> None:
    """Compute the log2 match odds of each compared pair.

    `intermediate_values` is empty, or receives each pair's factors and class likelihoods.
    """
    field_count = len(parameters.correlation_group_indices)
    for start in range(0, len(match_weights), PAIR_BLOCK_SIZE):
        count = min(PAIR_BLOCK_SIZE, len(match_weights) - start)
        for field in range(field_count):
            for pair in range(count):
                level, frequency = (
                    np.int64(levels[start + pair, field]),
                    frequencies[start + pair, field],
                )
                buffers.bayes_factors[field, pair] = _compute_field_ratio(
                    parameters, field, level, frequency
                )
                buffers.related_factors[field, pair] = parameters.related_factors[field, level]
        _compute_class_likelihoods(parameters, buffers, count)
        for pair in range(count):
            match_weights[start + pair] = _compute_log_odds(parameters, buffers, pair)
        for pair in range(count if len(intermediate_values) else 0):
            for field in range(field_count):
                intermediate_values[start + pair, field] = buffers.bayes_factors[field, pair]
            for class_index in range(len(parameters.priors)):
                intermediate_values[start + pair, field_count + class_index] = buffers.likelihoods[
                    class_index, pair
                ]


@jit_internal
def _pool_field_ratios(
    parameters: ModelParameters,
    methods: np.ndarray,
    cluster_buffers: ClusterScoringBuffers,
    count: int,
    cluster_size: int,
    is_singleton: bool,
) -> None:
    """Write the power mean of each field's factors over `count` compared pairs.

    `cluster_size` is that of the larger cluster. If the other `is_singleton`, the power is 1/2,
    and otherwise 1/4, which weights disagreement more. An underspecified level, such as an initial,
    counts only if no pair has another level, so that `M` does not connect Mira and Mark.
    """
    for field in range(len(methods)):
        ratio, related, observed_count, all_underspecified = 0.0, 0.0, 0, True
        cached_level, cached_frequency, root, related_root = r.MISSING, np.float32(0), 0.0, 0.0
        for pair in range(count):
            level, frequency = (
                np.int64(cluster_buffers.levels[pair, field]),
                cluster_buffers.term_frequencies[pair, field],
            )
            is_underspecified = (level == r.WEAK_PARTIAL and methods[field] != r.METHOD_TOKENS) or (
                level == r.PART and methods[field] == r.METHOD_ADDRESS
            )
            if level == r.MISSING or is_underspecified > all_underspecified:
                continue
            if is_underspecified < all_underspecified:
                ratio, related, observed_count, all_underspecified = 0.0, 0.0, 0, False
            if level != cached_level or (frequency != cached_frequency and level != r.DIFFERENT):
                cached_level, cached_frequency = level, frequency
                root = np.sqrt(
                    np.float32(_compute_field_ratio(parameters, field, level, frequency))
                )
                root = root if is_singleton else np.sqrt(np.float32(root))
                related_root = np.sqrt(
                    np.sqrt(np.float32(parameters.related_factors[field, level]))
                )
            ratio, related, observed_count = (
                ratio + root,
                related + related_root,
                observed_count + 1,
            )
        ratio, related = (
            (
                (ratio / observed_count) ** (2 if is_singleton else 4),
                (related / observed_count) ** 4,
            )
            if observed_count
            else (1.0, 1.0)
        )
        if ratio < 1 and observed_count > cluster_size:  # Repeated disagreement is not a typo.
            ratio **= 1 + 0.5 * np.log2(observed_count / cluster_size)
        (
            cluster_buffers.likelihood_buffers.bayes_factors[field, 0],
            cluster_buffers.likelihood_buffers.related_factors[field, 0],
        ) = ratio, related


@jit_internal
def score_cluster_pair(
    arrays: ComparisonArrays,
    parameters: ModelParameters,
    first: np.ndarray,
    second: np.ndarray,
    cluster_buffers: ClusterScoringBuffers,
) -> float:
    """Return the log2 odds that two clusters are one entity, pooling evidence per field.

    One pair per record is scored first, which suffices to reject most large clusters.
    """
    cluster_size, pair_count = max(len(first), len(second)), len(first) * len(second)
    if len(first) < len(second):
        first, second = second, first
    start, stop = np.int64(0), cluster_size if pair_count > 2 * cluster_size else pair_count
    while True:
        for pair in range(start, stop):
            cluster_buffers.pairs[0, pair] = first[pair % cluster_size]
            cluster_buffers.pairs[1, pair] = second[
                (pair % cluster_size + pair // cluster_size) % len(second)
            ]
        left, right = cluster_buffers.pairs[0, start:stop], cluster_buffers.pairs[1, start:stop]
        compare_pairs(
            arrays,
            left,
            right,
            cluster_buffers.levels[start:],
            cluster_buffers.term_frequencies[start:],
            cluster_buffers.comparison_buffers,
        )
        _pool_field_ratios(
            parameters, arrays.methods, cluster_buffers, stop, cluster_size, len(second) == 1
        )
        _compute_class_likelihoods(parameters, cluster_buffers.likelihood_buffers, np.int64(1))
        if len(second) == 1:  # The prior of the other classes grows with the cluster's size.
            cluster_buffers.likelihood_buffers.likelihoods[parameters.match_class_count, 0] /= (
                cluster_size
            )
        match_weight = _compute_log_odds(
            parameters, cluster_buffers.likelihood_buffers, np.int64(0)
        )
        if stop == pair_count or match_weight < EARLY_REJECTION_WEIGHT:
            return match_weight
        start, stop = stop, pair_count
