"""Master assignment: greedy links, the weak-link cut, minibatches and central masters.

Records are identified by their position in `MasterizeRecords`, so the smaller index is the earlier
record.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.blocking.similarity_join import AgreementPairs
from workbench.clustering.best_links import find_chain_roots
from workbench.clustering.link_selection import select_greedy_links
from workbench.comparison.points_rule import PointsRule
from workbench.kernels.graph.best_links import (
    BestLinks,
    allocate_best_links,
    reroot_links,
    update_best_links,
)
from workbench.pipeline.masterize.candidates import CandidateCache
from workbench.pipeline.masterize.records import MasterizeRecords

_UNLINKED_LEVEL = np.iinfo(np.int8).max


class GreedyLinks(NamedTuple):
    """The result of greedy link selection, by record."""

    links: BestLinks  # Tagged with their patterns.
    cut_targets: np.ndarray  # The record to which its link was cut, or -1.
    merge_levels: np.ndarray  # The merge level at which it was linked, or _UNLINKED_LEVEL.


class MasterAssignment(NamedTuple):
    """Each record's master, the links to it, and the greedy links from which they derive."""

    masters: np.ndarray
    links: BestLinks
    greedy_links: GreedyLinks


@dataclass(frozen=True, eq=False)
class MasterizePipeline:
    """The records, candidates and settings that determine the masters."""

    records: MasterizeRecords
    candidates: CandidateCache
    rule: PointsRule
    cut_weak_links: bool
    central: bool

    def run(self) -> MasterAssignment:
        """Choose the masters."""
        greedy_links = self._select_links()
        masters, links = find_chain_roots(greedy_links.links.target), greedy_links.links
        if self.central:
            masters = self._find_central_members(masters)
            links = reroot_links(links, np.flatnonzero(masters == np.arange(len(masters))))
        return MasterAssignment(masters, links, greedy_links)

    def get_merge_level(self, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """Return the level at which two records' batches merge: 0 within one batch."""
        return np.frexp(self.records.batch_indices[later] ^ self.records.batch_indices[earlier])[1]

    def _select_links(self) -> GreedyLinks:
        record_count = len(self.records.rows)
        greedy_links = GreedyLinks(
            allocate_best_links(record_count),
            np.full(record_count, -1),
            np.full(record_count, _UNLINKED_LEVEL, np.int8),
        )
        level_count = int(self.records.batch_indices.max(initial=0)).bit_length() + 1
        for level in range(level_count):
            is_unlinked = greedy_links.merge_levels == _UNLINKED_LEVEL if level_count > 1 else None
            best, cut_targets = select_greedy_links(
                record_count,
                partial(self._add_level_candidates, level, is_unlinked),
                self.records.name_codes if self.cut_weak_links else None,
            )
            np.copyto(greedy_links.cut_targets, cut_targets, where=cut_targets >= 0)
            linked = best.target >= 0
            greedy_links.merge_levels[linked] = level
            for accumulated, level_values in zip(greedy_links.links, best, strict=True):
                np.copyto(accumulated, level_values, where=linked)
        return greedy_links

    def _add_level_candidates(
        self, level: int, is_unlinked: np.ndarray | None, best: BestLinks
    ) -> None:
        """Update `best` with the pairs of unlinked records that merge at `level`."""
        starts = self.records.run_starts

        def add_candidates(runs: AgreementPairs) -> None:
            later, earlier, patterns = pairs = AgreementPairs(
                starts[runs.later], starts[runs.earlier], runs.patterns
            )
            if is_unlinked is not None:
                is_eligible = (
                    (self.get_merge_level(later, earlier) == level)
                    & is_unlinked[later]
                    & is_unlinked[earlier]
                )
                later, earlier, patterns = pairs.filter_pairs(is_eligible)
            update_best_links(best, later, earlier, self.rule.totals[patterns], patterns)

        self.candidates.for_each_chunk(self.rule, add_candidates)
        if level == 0:
            self._link_copies(best)

    def _link_copies(self, best: BestLinks) -> None:
        """Give each copy the candidates of the first record of its run, and that record."""
        runs = np.repeat(np.arange(len(self.records.run_starts)), self.records.run_sizes)
        copies = np.flatnonzero(self.records.run_starts[runs] != np.arange(len(runs)))
        run_firsts, patterns = (
            self.records.run_starts[runs[copies]],
            self.records.filled_patterns[runs[copies]],
        )
        update_best_links(best, copies, *(part[run_firsts] for part in best))
        is_candidate = self.rule.is_candidate[patterns]
        update_best_links(
            best,
            copies[is_candidate],
            run_firsts[is_candidate],
            self.rule.totals[patterns[is_candidate]],
            patterns[is_candidate],
        )

    def _find_central_members(self, roots: np.ndarray) -> np.ndarray:
        """Return, by record, the cluster member with the highest sum of totals to the others."""
        starts, sizes, totals = self.records.run_starts, self.records.run_sizes, self.rule.totals
        clusters = roots[starts]
        sums = (sizes - 1) * (totals * self.rule.is_candidate)[self.records.filled_patterns]

        def accumulate_totals(runs: AgreementPairs) -> None:
            later, earlier, patterns = runs.filter_pairs(
                clusters[runs.later] == clusters[runs.earlier]
            )
            np.add.at(sums, later, totals[patterns] * sizes[earlier])
            np.add.at(sums, earlier, totals[patterns] * sizes[later])

        self.candidates.for_each_chunk(self.rule, accumulate_totals)
        central = allocate_best_links(len(roots))
        update_best_links(central, clusters, starts, sums.round(6), np.zeros_like(starts))
        return np.where(central.target[roots] >= 0, central.target[roots], roots)
