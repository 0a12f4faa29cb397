"""The outputs of the scoring and clustering stages."""

from dataclasses import dataclass, field

import numpy as np

from workbench.clustering.constraints import Constraints
from workbench.clustering.dendrogram import Dendrogram
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, Scorer
from workbench.scoring.corrected import CorrectedScorer
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.scoring.fitting import ModelFitter
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic


@dataclass(frozen=True, eq=False)
class ScoringResult:
    """A table's scored candidate pairs. They index `records`, which maps back to the rows."""

    records: RecordTable
    scorer: Scorer
    pairs: ScoredPairs
    fitter: ModelFitter
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def fellegi_sunter(self) -> FellegiSunterScorer:
        """The trained scorer. Beside a rule-based `scorer`, it is trained on first use."""
        if isinstance(self.scorer, CorrectedScorer):
            return self.scorer.typed_scorer
        return self.scorer if isinstance(self.scorer, FellegiSunterScorer) else self.fitter.scorer

    @property
    def model(self) -> Model:
        scorer = self.scorer if isinstance(self.scorer, CorrectedScorer) else self.fellegi_sunter
        return scorer.model

    def is_candidate_pair(self, left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
        """Return whether each pair of rows was a candidate pair or is one record."""
        left, right = self.records.row_to_record[left_rows], self.records.row_to_record[right_rows]
        return (left == right) | self.pairs.contains_pairs(left, right)


@dataclass(frozen=True, eq=False)
class ClusteringResult(ScoringResult):
    """Scored candidate pairs, and their dendrogram under `constraints`."""

    constraints: Constraints = field(kw_only=True)
    dendrogram: Dendrogram = field(kw_only=True)
    # The result before `recluster_table` split any identical rows.
    unsplit_result: ScoringResult | None = field(default=None, kw_only=True)
