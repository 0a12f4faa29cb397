"""The last scoring stage: the correction that a model has learned from answers."""

from dataclasses import replace

import numpy as np

from workbench.clustering.assignment import assign_one_to_one
from workbench.kernels.blocking.adaptive import LEFT_SIDE
from workbench.pipeline.results import ScoringResult
from workbench.scoring.corrected import CorrectedScorer
from workbench.scoring.correction_features import PairFeatureStore
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.fitting import ModelFitter
from workbench.scoring.model import Model


def apply_correction(scoring: ScoringResult) -> ScoringResult:
    """Return `scoring` under the correction of its model, if that has one."""
    if not scoring.scorer.is_probabilistic or scoring.model.correction is None:
        return scoring
    return correct_scores(scoring, create_feature_store(scoring), scoring.model)


def create_feature_store(scoring: ScoringResult) -> PairFeatureStore:
    """Return the store of the uncorrected `scoring`."""
    pairs, sides, is_assigned = scoring.pairs, scoring.fitter.sides, None
    if sides is not None:
        indices = np.flatnonzero(pairs.raw_score >= scoring.scorer.min_raw_score)
        indices = indices[np.argsort(-pairs.raw_score[indices], kind="stable")]
        is_assigned = np.zeros(len(pairs.left), bool)
        is_assigned[indices] = assign_one_to_one(pairs.take(indices), sides == LEFT_SIDE)
    return PairFeatureStore(scoring.scorer, scoring.fellegi_sunter, pairs, is_assigned)


def remove_correction(scoring: ScoringResult) -> ScoringResult:
    """Return `scoring` as it was before `apply_correction`."""
    if not isinstance(scorer := scoring.scorer, CorrectedScorer):
        return scoring
    store = scorer.store
    model = replace(scorer.model, correction=None)
    typed_scorer = FellegiSunterScorer(store.typed_scorer.comparator, model)
    base_scorer = typed_scorer if store.scorer is store.typed_scorer else store.scorer
    records = typed_scorer.comparator.records
    fitter = ModelFitter(
        records, typed_scorer.comparator.frequencies, model, sides=scoring.fitter.sides
    )
    return ScoringResult(records, base_scorer, store.pairs, fitter, scoring.diagnostics)


def correct_scores(scoring: ScoringResult, store: PairFeatureStore, model: Model) -> ScoringResult:
    """Return the scores of `store`, which has the records of `scoring`, corrected by `model`."""
    scorer = CorrectedScorer(store, model)
    pairs = scorer.score_candidates()
    return ScoringResult(scoring.records, scorer, pairs, scoring.fitter, scoring.diagnostics)
