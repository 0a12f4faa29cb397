"""The interface of clusterers."""

from typing import Protocol

from workbench.clustering.constraints import Constraints
from workbench.clustering.dendrogram import Dendrogram
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, Scorer


class Clusterer(Protocol):
    """Groups records into clusters, for all thresholds at once."""

    @property
    def scores_whole_clusters(self) -> bool:
        """Whether a merge depends on the other members. If not, clusters can be chains."""

    def build_dendrogram(
        self, records: RecordTable, pairs: ScoredPairs, scorer: Scorer, constraints: Constraints
    ) -> Dendrogram:
        """Return the dendrogram of the rows of `records`. It satisfies `constraints`."""
