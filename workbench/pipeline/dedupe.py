"""Deduplication: scoring followed by clustering, and reclustering under other settings."""

from dataclasses import replace

import pandas as pd

from workbench.blocking.base import CandidatePairs
from workbench.clustering.constraints import Constraints
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.correction import apply_correction
from workbench.pipeline.incremental import (
    apply_record_split,
    can_update_dendrogram,
    update_dendrogram,
)
from workbench.pipeline.record_splitting import (
    compute_split_labels,
    expand_pairs,
    has_uniform_labels,
    is_split_by_labels,
)
from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.pipeline.scoring import build_scorer, score_table
from workbench.pipeline.stage_registry import resolve_clusterer
from workbench.records.table import RecordTable
from workbench.scoring.base import score_candidates
from workbench.scoring.corrected import CorrectedScorer
from workbench.scoring.fitting import ModelFitter
from workbench.utils.errors import issue_warnings


def match_table(table: pd.DataFrame, config: MatchConfig) -> ClusteringResult:
    """Score and cluster the rows of `table`."""
    constraints = config.compile_constraints(table)
    issue_warnings(constraints.diagnostics)
    scoring = score_table(table, config, split_labels=compute_split_labels(constraints, len(table)))
    return cluster_scored_pairs(scoring, constraints, config)


def cluster_scored_pairs(
    scoring: ScoringResult, constraints: Constraints, config: MatchConfig
) -> ClusteringResult:
    """Cluster the pairs of `scoring` with the clusterer of `config`."""
    records, scorer, pairs = scoring.records, scoring.scorer, scoring.pairs
    clusterer = resolve_clusterer(config.clusterer)
    return ClusteringResult(
        records,
        scorer,
        pairs,
        scoring.fitter,
        scoring.diagnostics,
        constraints=constraints,
        dendrogram=clusterer.build_dendrogram(records, pairs, scorer, constraints),
    )


def recluster_table(
    table: pd.DataFrame, previous: ScoringResult, config: MatchConfig, *, incremental: bool = False
) -> ClusteringResult:
    """Cluster the pairs of `previous` under other decisions, or another model of the same schema.

    With `incremental`, `config` differs from that of `previous` in its decisions alone, and the
    clusters that they do not touch are reused.
    """
    constraints = config.compile_constraints(table)
    split_labels = compute_split_labels(constraints, len(table))
    unsplit = previous
    if isinstance(previous, ClusteringResult) and previous.unsplit_result:
        unsplit = previous.unsplit_result
        if not is_split_by_labels(previous.records, unsplit.records, split_labels):
            # Splitting the parts again would make the result depend on the order of the decisions.
            config = replace(config, model=config.model or previous.model)
            previous = replace(unsplit, diagnostics=previous.diagnostics)
    records = previous.records
    if split_labels is not None and not has_uniform_labels(records, split_labels):
        records = records.split_by_labels(split_labels)

    is_same_model = config.model is None or config.model is previous.model
    if (
        incremental
        and is_same_model
        and isinstance(previous, ClusteringResult)
        and can_update_dendrogram(previous, resolve_clusterer(config.clusterer), constraints)
    ):
        result = update_dendrogram(previous, records, constraints)
    elif is_same_model and records is previous.records:
        result = cluster_scored_pairs(previous, constraints, config)
    elif is_same_model and isinstance(previous.scorer, CorrectedScorer):
        result = cluster_scored_pairs(apply_record_split(previous, records)[0], constraints, config)
    else:
        result = cluster_scored_pairs(
            _rescore_pairs(table, previous, records, config), constraints, config
        )
    return result if records is unsplit.records else replace(result, unsplit_result=unsplit)


def _rescore_pairs(
    table: pd.DataFrame, previous: ScoringResult, records: RecordTable, config: MatchConfig
) -> ScoringResult:
    """Score the pairs of `previous` on `records`, which are its own or a refinement of them."""
    pairs = CandidatePairs(previous.pairs.left, previous.pairs.right)
    if records is not previous.records:
        pairs = expand_pairs(previous.records, records, pairs)
    model = config.model or previous.model
    frequencies = model.frequencies or previous.fellegi_sunter.comparator.frequencies
    fitter = ModelFitter(records, frequencies, model)
    scorer = build_scorer(table, config, fitter)
    scored = score_candidates(scorer, *pairs)
    return apply_correction(ScoringResult(records, scorer, scored, fitter, previous.diagnostics))
