"""The default scorer: Fellegi-Sunter match weights with several latent non-match classes.

Fellegi and Sunter (1969), "A theory for record linkage", Journal of the American Statistical
Association 64(328).
"""

import numpy as np

from workbench.comparison.comparator import (
    COMPARISON_CHUNK_SIZE,
    ComparisonVectors,
    RecordComparator,
)
from workbench.kernels.comparison import record_arrays
from workbench.kernels.comparison.likelihoods import (
    MAX_MATCH_WEIGHT,
    ClusterEvidence,
    ModelParameters,
    allocate_cluster_buffers,
    allocate_likelihood_buffers,
    compute_match_weights,
)
from workbench.records.table import RecordTable
from workbench.scoring.base import FieldEvidence, MatchWeightScale
from workbench.scoring.latent_classes import LATENT_CLASSES, LatentClass
from workbench.scoring.model import Model
from workbench.utils.progress import map_chunks

FIELD_WEIGHT_BOUNDS = (-12.0, 20.0)  # Of a field's match weight as a feature of a later stage.
MIN_COMMON_TERM_FREQUENCY = 0.01  # From here, an explanation calls an agreeing value common.


class FellegiSunterScorer(MatchWeightScale):
    """A `Scorer` whose raw scores are the log2 odds of a match under `model`."""

    def __init__(self, comparator: RecordComparator, model: Model) -> None:
        self.comparator, self.model = comparator, model
        self.parameters = model.to_kernel_parameters()

    def take_records(self, records: RecordTable, indices: np.ndarray) -> FellegiSunterScorer:
        """Return a scorer of `records`, whose record `i` equals record `indices[i]` here."""
        return FellegiSunterScorer(self.comparator.take_records(records, indices), self.model)

    def score_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = np.empty(len(left), np.float32)

        def score_chunk(start: int, stop: int) -> None:
            comparisons = self.comparator.compare_pairs(left[start:stop], right[start:stop])
            scores[start:stop] = self.score_comparisons(comparisons)

        map_chunks("Scoring pairs", score_chunk, len(scores), COMPARISON_CHUNK_SIZE)
        return scores

    def score_comparisons(self, comparisons: ComparisonVectors) -> np.ndarray:
        """Return the float32 match weight of each compared pair."""
        scores = np.empty(len(comparisons.levels), np.float32)
        buffers = allocate_likelihood_buffers(self.parameters)
        compute_match_weights(self.parameters, *comparisons, buffers, scores, np.empty((0, 0)))
        return scores

    def create_cluster_evidence(self) -> ClusterEvidence:
        buffers = allocate_cluster_buffers(self.parameters, self.comparator.allocate_buffers())
        address = self.comparator.callback_fields.callback_address
        arrays = self.comparator.arrays._replace(callback_address=address)
        return ClusterEvidence(arrays, self.parameters, buffers)

    def explain_pair(self, left: int, right: int) -> list[FieldEvidence]:
        comparison = self.comparator.compare_pairs(np.array([left]), np.array([right]))
        weights = np.log2(self.compute_bayes_factors(comparison)[0])
        group_indices, evidence = self.model.get_correlation_group_indices(), []
        for index, field in enumerate(self.model.fields):
            spec, level = field.spec, comparison.levels[0, index]
            agreement, weight = spec.describe_level(level), weights[index]
            is_common = comparison.term_frequencies[0, index] >= MIN_COMMON_TERM_FREQUENCY
            is_inexact = spec.method != record_arrays.METHOD_EXACT
            if level == record_arrays.EQUAL and is_inexact and is_common:
                agreement += ", but a common value"
            group = np.flatnonzero(group_indices == group_indices[index])
            if level == record_arrays.MISSING:
                weight = np.nan
            elif index != group[np.argmax(weights[group] * np.sign(weight))]:
                agreement, weight = f"{agreement} (a related field already counts)", 0.0
            evidence.append(FieldEvidence(field.name, field.source.columns, agreement, weight))
        columns = list(self.model.roles)
        return sorted(evidence, key=lambda field: columns.index(field.columns[0]))

    def explain_adjustments(self, left: int, right: int) -> dict[str, float]:
        """Return the prior odds against unrelated records, and the other classes' net effect."""
        priors = dict(zip(self.model.latent_classes, self.model.priors.tolist(), strict=True))
        prior_weight = float(np.log2(priors["same"] / priors["strangers"]))
        field_weight = np.nansum([field.match_weight for field in self.explain_pair(left, right)])
        score = self.score_pairs(np.array([left]), np.array([right]))[0]
        if abs(score) >= MAX_MATCH_WEIGHT:
            name = "Limit of the scale"
        else:
            name = f"Other explanations (likeliest: {self.classify_pair(left, right).description})"
        return {"Prior odds": prior_weight, name: float(score - field_weight - prior_weight)}

    def classify_pair(self, left: int, right: int) -> LatentClass:
        """Return the most probable latent class of two records."""
        comparison = self.comparator.compare_pairs(np.array([left]), np.array([right]))
        posteriors = self.explain_comparisons(comparison)[1][0]
        return LATENT_CLASSES[self.model.latent_classes[int(np.argmax(posteriors))]]

    def compute_bayes_factors(self, comparisons: ComparisonVectors) -> np.ndarray:
        """Return the (pairs, fields) ratios m/u, without discounting correlated fields."""
        ungrouped = self.parameters._replace(
            correlation_group_indices=np.arange(len(self.model.fields))
        )
        return _compute_factors_and_likelihoods(ungrouped, comparisons)[0]

    def explain_comparisons(self, comparisons: ComparisonVectors) -> tuple[np.ndarray, np.ndarray]:
        """Return the (pairs, fields) Bayes factors and the (pairs, latent classes) posteriors.

        The factor of a correlation group is in the column of its first field.
        """
        factors, likelihoods = _compute_factors_and_likelihoods(self.parameters, comparisons)
        return factors, likelihoods / (likelihoods @ np.ones((likelihoods.shape[1], 1)))


def _compute_factors_and_likelihoods(
    parameters: ModelParameters, comparisons: ComparisonVectors
) -> list[np.ndarray]:
    pair_count, field_count = comparisons.levels.shape
    intermediate_values = np.empty((pair_count, field_count + len(parameters.priors)))
    compute_match_weights(
        parameters,
        *comparisons,
        allocate_likelihood_buffers(parameters),
        np.empty(pair_count, np.float32),
        intermediate_values,
    )
    return np.hsplit(intermediate_values, [field_count])
