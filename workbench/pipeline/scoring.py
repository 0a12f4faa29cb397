"""The stages that every matching job shares: standardise, block, train and score."""

import numpy as np
import pandas as pd

from workbench.blocking.adaptive import AdaptiveGenerator, build_side_flags
from workbench.blocking.base import (
    CandidateGenerator,
    CandidatePairs,
    IdenticalRecordGenerator,
    RowPairGenerator,
    UnionGenerator,
)
from workbench.comparison.term_frequencies import FieldFrequencies, compute_field_frequencies
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.correction import apply_correction
from workbench.pipeline.diagnostics import build_diagnostics
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.stage_registry import resolve_rule
from workbench.records.table import TableSchema, build_record_table
from workbench.scoring.base import Scorer, score_candidates
from workbench.scoring.fitting import ModelFitter
from workbench.utils.diagnostics import Diagnostic


def score_table(
    table: pd.DataFrame,
    config: MatchConfig,
    *,
    split_labels: np.ndarray | None = None,
    generator: CandidateGenerator | None = None,
    sides: np.ndarray | None = None,
) -> ScoringResult:
    """Generate and score the candidate pairs of `table`.

    Parameters
    ----------
    split_labels : An integer per row. Identical rows with different labels stay separate records.
    generator : The blocking strategy, in place of the one that `config` selects.
    sides : `LEFT_SIDE` or `RIGHT_SIDE` per row, to score only the pairs across the two sides.
        The caller then applies the model's learned correction, after its own stages.
    """
    model = config.model
    records = build_record_table(
        table,
        config.fields,
        schema=model.schema if model else None,
        ignore=config.ignore,
        exclude=config.exclude,
        comparisons=config.comparisons,
    )
    diagnostics = list(records.diagnostics)
    if config.directive is not None and generator is None:
        generator, directive_diagnostics = _build_directive_generator(table, config)
        diagnostics += directive_diagnostics
        split_labels = np.arange(len(table))  # A directive may separate identical records.
    for labels in (split_labels, sides):
        records = records if labels is None else records.split_by_labels(labels)

    frequencies = (model and model.frequencies) or compute_field_frequencies(records)
    record_sides = None if sides is None else sides[records.first_rows]
    generator = generator or _build_default_generator(
        frequencies, model.row_count if model else len(table), split_labels is not None
    )
    pairs = generator.generate_pairs(
        records, build_side_flags(len(records)) if record_sides is None else record_sides
    )

    fitter = ModelFitter(records, frequencies, model, pairs, record_sides)
    scorer = build_scorer(table, config, fitter)
    applied_model = fitter.scorer.model if scorer.is_probabilistic else None
    diagnostics += build_diagnostics(table, records, applied_model)
    scoring = ScoringResult(
        records, scorer, score_candidates(scorer, *pairs), fitter, tuple(diagnostics)
    )
    return apply_correction(scoring) if sides is None else scoring


def build_empty_scoring(row_count: int) -> ScoringResult:
    """Return the result for `row_count` rows with no comparison fields, and so no pairs."""
    records = build_record_table(pd.DataFrame(index=range(row_count)), schema=TableSchema({}, ()))
    pairs = CandidatePairs.from_packed(np.empty(0, np.int64))
    fitter = ModelFitter(records, (), None, pairs)
    return ScoringResult(records, fitter.scorer, score_candidates(fitter.scorer, *pairs), fitter)


def build_scorer(table: pd.DataFrame, config: MatchConfig, fitter: ModelFitter) -> Scorer:
    """Return the scorer that `config` selects for `fitter.records`, the records of `table`."""
    rule, records = resolve_rule(config.scorer), fitter.records
    if rule and records.schema.fields:
        return rule.build_scorer(table, records)
    return fitter.default_scorer


def _build_default_generator(
    frequencies: tuple[FieldFrequencies, ...], trained_row_count: int, has_split_records: bool
) -> CandidateGenerator:
    generators: list[CandidateGenerator] = [AdaptiveGenerator(frequencies, trained_row_count)]
    if has_split_records:
        generators.append(IdenticalRecordGenerator())
    return UnionGenerator(generators)


def _build_directive_generator(
    table: pd.DataFrame, config: MatchConfig
) -> tuple[CandidateGenerator, list[Diagnostic]]:
    # Importing the index and its kernels is slow, and most runs have no directive.
    from workbench.blocking.directive_pairs import generate_directive_pairs

    left_rows, right_rows, diagnostics = generate_directive_pairs(
        table, config.directive, max_edit_distance=config.max_edit_distance
    )
    return RowPairGenerator(left_rows, right_rows), diagnostics
