"""The dendrogram: the clusters of all thresholds in one flat structure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.records.table import RecordTable
from workbench.scoring.base import Scorer
from workbench.utils.arrays import concatenate_ranges
from workbench.utils.progress import map_parallel


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Rows in an order in which every cluster, at any threshold, is a contiguous range.

    Attributes
    ----------
    order : The row indices in leaf order.
    heights : `order[i]` shares a cluster with `order[i - 1]` if `heights[i]` reaches the threshold.
        It is -inf at the start of a root cluster, and inf for a must-link constraint.
    links : Shape (rows, 2): the two rows whose link caused the merge at `heights[i]`.
    """

    order: np.ndarray
    heights: np.ndarray
    links: np.ndarray

    @cached_property
    def row_positions(self) -> np.ndarray:
        """The index of each row in `order`."""
        positions = np.empty(len(self.order), np.intp)  # Indexing by intp needs no conversion.
        positions[self.order] = np.arange(len(positions))
        return positions

    def compute_labels(self, threshold: float) -> np.ndarray:
        """Return each row's cluster at `threshold`, numbered from 1."""
        return np.cumsum(self.heights < threshold, dtype=np.int32)[self.row_positions]

    def compute_cluster_offsets(self, threshold: float) -> np.ndarray:
        """Return the start of each cluster in `order`, followed by the row count."""
        return np.flatnonzero(np.append(self.heights < threshold, True))


def expand_to_rows(
    records: RecordTable,
    order: np.ndarray,
    raw_heights: np.ndarray,
    links: np.ndarray,
    scorer: Scorer,
) -> Dendrogram:
    """Convert a dendrogram of `records` with raw heights to one of rows.

    The rows of one record merge at the record's score with itself, or at the height at which the
    record merges with another, whichever is higher.
    """
    heights = raw_heights.astype(np.float64)
    finite = np.flatnonzero(np.isfinite(raw_heights))
    heights[finite] = scorer.to_public_score(raw_heights[finite])
    row_counts = records.row_counts[order]
    positions = np.flatnonzero(row_counts > 1)
    collapsed = order[positions]
    self_scores = scorer.score_pairs(collapsed, collapsed)
    can_merge = (self_scores >= scorer.min_raw_score) & (records.hashes[collapsed] != 0)
    inner_heights = np.maximum(
        np.where(can_merge, scorer.to_public_score(self_scores), -np.inf),
        np.maximum(heights[positions], heights[(positions + 1) % max(len(order), 1)]),
    )

    # Insert each record's remaining rows after its first row.
    extra_counts, first_rows = row_counts[positions] - 1, records.first_rows
    insertion_points = np.repeat(positions + 1, extra_counts)
    extra = concatenate_ranges(records.row_offsets[collapsed] + 1, extra_counts)
    tasks = [
        lambda: np.insert(first_rows[order], insertion_points, records.rows[extra]),
        lambda: np.insert(heights, insertion_points, np.repeat(inner_heights, extra_counts)),
        lambda: np.insert(first_rows[links[:, 0]], insertion_points, records.rows[extra - 1]),
        lambda: np.insert(first_rows[links[:, 1]], insertion_points, records.rows[extra]),
    ]
    rows, row_heights, *link_sides = map_parallel("Clustering", lambda task: task(), tasks)
    return Dendrogram(rows, row_heights, np.column_stack(link_sides))
