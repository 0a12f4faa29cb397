"""The second scoring stage of links between tables that do not list people."""

from dataclasses import replace

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.blocking.nearest_neighbors import NearestNeighborGenerator
from workbench.clustering.assignment import assign_one_to_one
from workbench.comparison.record_tokens import RecordTokens
from workbench.kernels.blocking.adaptive import LEFT_SIDE
from workbench.kernels.pairs import pack_pairs
from workbench.pipeline.results import ScoringResult
from workbench.scoring.base import ScoredPairs, score_candidates
from workbench.scoring.calibration import estimate_decision_boundary
from workbench.scoring.pretrained import PretrainedScorer, load_ensemble

MIN_INHERITED_MATCH_WEIGHT = -12.0  # Weaker pairs of the first stage are not scored again.
# These describe the weights of the first stage, which no longer decide alone.
_SUPERSEDED_DIAGNOSTICS = frozenset({"default_weights"})


def generate_link_candidates(
    scoring: ScoringResult, tokens: RecordTokens, record_sides: np.ndarray
) -> CandidatePairs:
    """Return the plausible pairs of `scoring`, and each record's nearest on the other side."""
    plausible = scoring.pairs.take(scoring.pairs.raw_score > MIN_INHERITED_MATCH_WEIGHT)
    neighbors = NearestNeighborGenerator(tokens).generate_pairs(scoring.records, record_sides)
    return CandidatePairs.from_packed(
        pack_pairs(plausible.left, plausible.right), pack_pairs(*neighbors)
    )


def rescore_links(scoring: ScoringResult, sides: np.ndarray) -> ScoringResult:
    """Add nearest neighbours to `scoring`, and score with the calibrated pretrained scorer.

    `sides` holds `LEFT_SIDE` or `RIGHT_SIDE` per row.
    """
    tokens, record_sides = RecordTokens(scoring.records), sides[scoring.records.first_rows]
    scorer = PretrainedScorer(tokens, scoring.fellegi_sunter, load_ensemble())
    pairs = score_candidates(scorer, *generate_link_candidates(scoring, tokens, record_sides))
    boundary = _estimate_boundary(pairs, record_sides == LEFT_SIDE)
    return replace(
        scoring,
        scorer=replace(scorer, boundary=boundary),
        pairs=pairs._replace(raw_score=pairs.raw_score - np.float32(boundary)),
        diagnostics=tuple(
            diagnostic
            for diagnostic in scoring.diagnostics
            if diagnostic.code not in _SUPERSEDED_DIAGNOSTICS
        ),
    )


def _estimate_boundary(pairs: ScoredPairs, is_left: np.ndarray) -> float:
    ranked = pairs.take(np.argsort(-pairs.raw_score, kind="stable"))
    is_accepted = assign_one_to_one(ranked, is_left)
    side_sizes = [int(is_left.sum()), int((~is_left).sum())]
    return estimate_decision_boundary(ranked.raw_score, is_accepted, side_sizes)
