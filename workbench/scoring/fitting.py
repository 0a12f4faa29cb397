"""Deferred construction of the Fellegi-Sunter scorer of a record table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.comparator import RecordComparator
from workbench.comparison.term_frequencies import FieldFrequencies
from workbench.records.table import RecordTable
from workbench.scoring.base import Scorer
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.model import Model
from workbench.scoring.priors import PairPopulation, build_initial_scorer
from workbench.scoring.scorer_selection import sample_doubtful_pairs
from workbench.scoring.training import train_scorer

# Tables of people never load the text stage and its kernels.
if TYPE_CHECKING:
    from workbench.comparison.record_tokens import RecordTokens


@dataclass(frozen=True, eq=False)
class ModelFitter:
    """The inputs of training. Nothing is computed until `scorer` is read.

    Attributes
    ----------
    model : A model to use without training. If it has no term frequencies, they are counted.
    training_pairs : The candidate pairs to learn from. With None, `model` and `frequencies` are
        used as they are.
    sides : Each record's side in a link, or None in deduplication.
    """

    records: RecordTable
    frequencies: tuple[FieldFrequencies, ...]
    model: Model | None
    training_pairs: CandidatePairs | None = None
    sides: np.ndarray | None = None

    @cached_property
    def scorer(self) -> FellegiSunterScorer:
        comparator, model = RecordComparator(self.records, self.frequencies), self.model
        if model and model.text_stage and not model.text_stage.frequencies:
            stage = model.text_stage._replace(frequencies=self._tokens.frequencies)
            model = replace(model, text_stage=stage)
        if model and (model.frequencies or self.training_pairs is None):
            return FellegiSunterScorer(comparator, model)
        assert self.training_pairs is not None
        population = PairPopulation.from_records(self.records, self.sides)
        if model is None:
            scorer = train_scorer(comparator, population, self.training_pairs)
            return self.add_text_stage(scorer, population, self.training_pairs)
        comparator = build_initial_scorer(comparator, population, self.training_pairs)[0].comparator
        return FellegiSunterScorer(comparator, replace(model, frequencies=comparator.frequencies))

    @cached_property
    def default_scorer(self) -> Scorer:
        """`scorer`, followed by the text stage if its model has one."""
        if (stage := self.scorer.model.text_stage) is None:
            return self.scorer
        from workbench.scoring.text_stage import TextScorer

        return TextScorer(self.scorer, self._tokens, stage)

    def add_text_stage(
        self, scorer: FellegiSunterScorer, population: PairPopulation, pairs: CandidatePairs
    ) -> FellegiSunterScorer:
        """Return the trained `scorer`, with a text stage in its model if `pairs` need one."""
        if (sample := sample_doubtful_pairs(scorer, population, pairs)) is None:
            return scorer
        from workbench.scoring.text_stage import fit_text_stage

        stage = fit_text_stage(scorer, self._tokens, sample)
        return FellegiSunterScorer(scorer.comparator, replace(scorer.model, text_stage=stage))

    @cached_property
    def _tokens(self) -> RecordTokens:
        from workbench.comparison.record_tokens import RecordTokens

        stage = self.model.text_stage if self.model else None
        return RecordTokens(self.records, stage.frequencies if stage else None)
