"""The members of `Matches` that list scored pairs and merges."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.cluster_views import ClusterViews
from workbench.evaluation.ground_truth import parse_ground_truth
from workbench.evaluation.metrics import (
    DendrogramEvaluator,
)
from workbench.io.lineage import track_inputs

MAX_LINKED_MEMBERS = 60


@track_inputs(lambda self: [self.table])
class MergeViews(ClusterViews):
    """The pairs and merges of a dendrogram, for inspection and for choosing a threshold."""

    @property
    def pairs(self) -> pd.DataFrame:
        """The plausible pairs by descending score. Identical rows pair with a representative."""
        return self._build_pair_table(*self._dendrogram_statistics.pairs)

    def _build_pair_table(
        self, left: np.ndarray, right: np.ndarray, score: np.ndarray
    ) -> pd.DataFrame:
        index, positions = self.table.index, self.run.dendrogram.row_positions
        clusters = [
            np.searchsorted(self._cluster_offsets, positions[rows], "right")
            for rows in (left, right)
        ]
        sides = {"left": index[left].to_flat_index(), "right": index[right].to_flat_index()}
        return pd.DataFrame({**sides, "score": score, "matched": clusters[0] == clusters[1]})

    def links(self, cluster_id: int) -> pd.DataFrame:
        """Score all pairs among the first 60 rows of a cluster.

        Parameters
        ----------
        cluster_id : A cluster ID, counted from 1.

        Returns
        -------
        `left`, `right`, `score` and `merge`, which marks the links that formed the cluster.
        """
        rows = self._get_member_rows(cluster_id)
        start = self._cluster_offsets[cluster_id - 1]
        merges = {
            frozenset(link)
            for link in self.run.dendrogram.links[start + 1 : start + len(rows)].tolist()
        }
        members = rows[:MAX_LINKED_MEMBERS]
        left, right = (members[side] for side in np.triu_indices(len(members), 1))
        scorer, records = self.run.scorer, self.run.records.row_to_record
        score = scorer.to_public_score(scorer.score_pairs(records[left], records[right]))
        merge = [
            frozenset(pair) in merges for pair in zip(left.tolist(), right.tolist(), strict=True)
        ]
        return (
            self._build_pair_table(left, right, score).drop(columns="matched").assign(merge=merge)
        )

    def merges(self, low: float, high: float, most: int | None = None) -> pd.DataFrame:
        """List the merges that are made at one threshold but not at a higher one.

        Parameters
        ----------
        low, high : The two thresholds.
        most : The maximum number of merges to return.

        Returns
        -------
        The merges' pairs, weakest first.
        """
        start, stop = np.searchsorted(self._dendrogram_statistics.merge_heights, [low, high])
        return self._build_merge_table(
            slice(start, stop if most is None else min(stop, start + most))
        )

    def near(self, count: int = 5) -> pd.DataFrame:
        """List the merges closest to the threshold.

        Parameters
        ----------
        count : The number of merges on each side of the threshold.

        Returns
        -------
        The merges' pairs, strongest first.
        """
        boundary = int(np.searchsorted(self._dendrogram_statistics.merge_heights, self.threshold))
        return self._build_merge_table(slice(max(0, boundary - count), boundary + count))[
            ::-1
        ].reset_index(drop=True)

    def _build_merge_table(self, selection: slice) -> pd.DataFrame:
        left, right = self.run.dendrogram.links[
            self._dendrogram_statistics.merge_indices[selection]
        ].T
        return self._build_pair_table(
            left, right, self._dendrogram_statistics.merge_heights[selection]
        )

    def histogram(self, bins: int = 50) -> pd.DataFrame:
        """Count the merges by score. Those at or above the threshold are applied.

        Parameters
        ----------
        bins : The number of equal-width score intervals.

        Returns
        -------
        The columns `low`, `high` and `count`.
        """
        edges = np.linspace(0, self.run.scorer.max_score, bins + 1)
        offsets = np.searchsorted(
            self._dendrogram_statistics.merge_heights, np.append(edges[:-1], np.inf)
        )
        return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "count": np.diff(offsets)})

    def curve(self, truth: Any = None, thresholds: Any = None) -> pd.DataFrame:
        """Tabulate the result over a range of thresholds.

        Parameters
        ----------
        truth : The true entities, as for `evaluate`.
        thresholds : The thresholds. By default, 51 evenly spaced ones.

        Returns
        -------
        `threshold`, `clusters` and `largest`; with `truth`, also `precision`, `recall` and `f1`.
        """
        evaluator = (
            None
            if truth is None
            else DendrogramEvaluator(self.run.dendrogram, parse_ground_truth((self.table, truth)))
        )
        rows = []
        for threshold in (
            np.linspace(0, self.run.scorer.max_score, 51) if thresholds is None else thresholds
        ):
            summary = self.at(threshold).summary
            row = {name: summary[name] for name in ("threshold", "clusters", "largest")}
            if evaluator:
                metrics = evaluator.compute_metrics(threshold)
                row |= {"precision": metrics.precision, "recall": metrics.recall, "f1": metrics.f1}
            rows.append(row)
        return pd.DataFrame(rows)
