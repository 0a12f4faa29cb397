"""String similarity between the rows of a standardized column, and its self-join."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from workbench.comparison.string_metrics import StringMetric
from workbench.kernels.blocking import similarity_join
from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.text.buffers import as_readonly
from workbench.kernels.text.levenshtein import WORD_BITS
from workbench.standardize.encoding import EncodedColumn, to_string_buffer
from workbench.utils.arrays import invert_permutation
from workbench.utils.progress import map_parallel

IndexPairs = tuple[np.ndarray, np.ndarray]
PairJob = Callable[[], IndexPairs]

SIMILARITY_TOLERANCE = 1e-9
CHECKS_PER_JOB = 2_000_000
_PROBES_PER_METRIC_JOB = 128


@dataclass(frozen=True, eq=False)
class SimilarityField:
    """A compared field. Construct it with `from_column`."""

    column: EncodedColumn
    metric: StringMetric | None  # None is Levenshtein.
    house_number_codes: np.ndarray | None  # For each row, a code of its house number, or -1.
    lengths: np.ndarray  # For each value, in characters.

    @classmethod
    def from_column(
        cls,
        column: EncodedColumn,
        metric: StringMetric | None = None,
        house_number_codes: np.ndarray | None = None,
    ) -> SimilarityField:
        """Return a field of the standardized, non-empty values of `column`."""
        lengths = pc.utf8_length(column.values).to_numpy().astype(np.int32)
        return cls(column, metric, house_number_codes, lengths)

    def take(self, rows: np.ndarray) -> SimilarityField:
        """Return the field restricted to `rows`."""
        return replace(
            self,
            column=self.column._replace(codes=self.column.codes[rows]),
            house_number_codes=None
            if self.house_number_codes is None
            else self.house_number_codes[rows],
        )

    def compute_similarity(
        self, left: np.ndarray, right: np.ndarray, min_similarity: float = 0.0
    ) -> np.ndarray:
        """Return similarities in [0, 1]; 0 for blanks, and possibly below `min_similarity`."""
        a, b = self.column.codes[left], self.column.codes[right]
        if self.metric is None:
            return similarity_join.compute_levenshtein_similarities(
                to_string_buffer(self.column.values),
                self.lengths,
                a,
                b,
                _compute_max_edit_fraction(min_similarity),
            )
        similarities = ((a == b) & (a >= 0)).astype(np.float64)
        is_different = (a != b) & (a >= 0) & (b >= 0)
        similarities[is_different] = self.metric.compute_pairwise(
            self.decode_values(a[is_different]), self.decode_values(b[is_different])
        )
        return similarities

    def are_both_filled(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return which pairs have a value on both sides."""
        return (self.column.codes[left] >= 0) & (self.column.codes[right] >= 0)

    def has_compatible_numbers(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return False for the pairs whose house numbers both exist and differ."""
        if self.house_number_codes is None:
            return np.ones(len(left), bool)
        a, b = self.house_number_codes[left], self.house_number_codes[right]
        return (a == b) | (a < 0) | (b < 0)

    def meets_threshold(self, left: np.ndarray, right: np.ndarray, threshold: float) -> np.ndarray:
        """Return which pairs reach `threshold` and have compatible house numbers."""
        is_similar = (
            self.compute_similarity(left, right, threshold) >= threshold - SIMILARITY_TOLERANCE
        )
        return is_similar & self.has_compatible_numbers(left, right)

    def decode_values(self, codes: np.ndarray) -> list[str]:
        """Return the values of `codes`."""
        return self.column.values.take(codes).tolist()


def _compute_max_edit_fraction(threshold: float) -> float:
    """Return the edits allowed per character, with a tolerance for rounding."""
    return 1 - threshold + 2 * SIMILARITY_TOLERANCE


class SimilarityJoin:
    """An exact similarity self-join of a field, without an index.

    Rows are sorted by block and length. Each is compared with the preceding rows that pass the
    length filter, most of which are pruned by their character signatures.
    """

    def __init__(self, field: SimilarityField, threshold: float) -> None:
        self._field, self._threshold = field, threshold
        self._texts = to_string_buffer(field.column.values)
        self._signatures = similarity_join.compute_character_signatures(self._texts)
        by_length = np.argsort(field.lengths, kind="stable")
        self._rank = invert_permutation(by_length)
        if field.metric:
            self._min_rank = np.zeros_like(self._rank)
        else:
            edits = (field.lengths * _compute_max_edit_fraction(threshold)).astype(np.int64)
            min_length_ranks = np.searchsorted(field.lengths[by_length], field.lengths - edits)
            self._min_rank = np.where(edits > 0, min_length_ranks, self._rank)

    def iter_jobs(self, blocks: np.ndarray, sides: list[IndexPairs]) -> Iterator[PairJob]:
        """Yield small jobs that together produce each similar pair within a block once.

        `blocks` are codes from 0, or -1 to exclude a row. Each of `sides` is a probe mask and a
        target mask, and selects the pairs whose later row in sort order is a probe.
        """
        codes = self._field.column.codes
        rows = np.flatnonzero((blocks >= 0) & (codes >= 0))
        block_offsets = blocks[rows].astype(np.int64) * len(self._rank)
        order = np.argsort(block_offsets + self._rank[codes[rows]])
        rows, block_offsets = rows[order].astype(np.int32), block_offsets[order]
        keys, min_keys = (
            block_offsets + self._rank[codes[rows]],
            block_offsets + self._min_rank[codes[rows]],
        )
        for probes, targets in sides:
            is_probe, selected_targets = probes[rows], targets[rows]
            stops = (np.cumsum(selected_targets) - selected_targets)[is_probe]
            windows = np.column_stack(
                [np.searchsorted(keys[selected_targets], min_keys[is_probe]), stops]
            )
            is_nonempty = windows[:, 0] < windows[:, 1]
            yield from self._split_jobs(
                rows[is_probe][is_nonempty], rows[selected_targets], windows[is_nonempty]
            )

    def _split_jobs(
        self, probes: np.ndarray, targets: np.ndarray, windows: np.ndarray
    ) -> Iterator[PairJob]:
        if self._field.metric:
            for start in range(0, len(probes), _PROBES_PER_METRIC_JOB):
                chunk = slice(start, start + _PROBES_PER_METRIC_JOB)
                yield partial(
                    self._join_by_metric, self._field.metric, probes[chunk], targets, windows[chunk]
                )
        elif len(probes):
            words = (
                1
                + self._field.lengths[self._field.column.codes[probes]].astype(np.int64)
                // WORD_BITS
            )
            cost = np.cumsum((windows[:, 1] - windows[:, 0]) * words**2) // CHECKS_PER_JOB
            sorted_targets = self._gather_strings(targets)
            for start, stop in pairwise([0, *np.flatnonzero(np.diff(cost)) + 1, len(probes)]):
                yield partial(
                    self._join_by_levenshtein,
                    probes[start:stop],
                    targets,
                    sorted_targets,
                    windows[start:stop],
                )

    def _gather_strings(self, rows: np.ndarray) -> similarity_join.SortedStrings:
        codes = self._field.column.codes[rows]
        parts = codes, self._field.lengths[codes], self._signatures.take(codes, axis=0)
        return similarity_join.SortedStrings(*map(as_readonly, parts))

    def _join_by_levenshtein(
        self,
        probes: np.ndarray,
        targets: np.ndarray,
        sorted_targets: similarity_join.SortedStrings,
        windows: np.ndarray,
    ) -> IndexPairs:
        max_edit_fraction = _compute_max_edit_fraction(self._threshold)
        i, j = similarity_join.find_similar_pairs(
            self._texts, self._gather_strings(probes), sorted_targets, windows, max_edit_fraction
        )
        return probes[i], targets[j]

    def _join_by_metric(
        self, metric: StringMetric, probes: np.ndarray, targets: np.ndarray, windows: np.ndarray
    ) -> IndexPairs:
        first, field = windows[:, 0].min(), self._field
        selected_targets = targets[first : windows[:, 1].max()]
        a, b = (
            field.decode_values(field.column.codes[rows]) for rows in (probes, selected_targets)
        )
        i, j = metric.find_similar_pairs(a, b, self._threshold)
        is_in_window = (windows[i, 0] <= first + j) & (first + j < windows[i, 1])
        return probes[i[is_in_window]], selected_targets[j[is_in_window]]


def compute_similarity_blocks(
    field: SimilarityField, threshold: float, max_jobs: int
) -> np.ndarray:
    """Return a blocking key per row, equal for any two similar rows; -1 for a blank.

    If the join needs more than `max_jobs` jobs, all rows form one block.
    """
    column, count = field.column, len(field.column.values)
    values = replace(field, column=column._replace(codes=np.arange(count, dtype=np.int32)))
    all_values = np.ones(count, bool)
    jobs = list(
        SimilarityJoin(values, threshold).iter_jobs(
            np.zeros(count, np.int32), [(all_values, all_values)]
        )
    )
    if len(jobs) > max_jobs:
        return np.minimum(column.codes, 0)
    pairs = map_parallel("Grouping similar values", lambda job: job(), jobs)
    return column.broadcast_to_rows(find_connected_components(count, *concatenate_pairs(pairs)), -1)


def concatenate_pairs(parts: list[IndexPairs]) -> IndexPairs:
    """Concatenate the pair arrays in `parts`."""
    empty = np.empty(0, np.int32)
    left, right = zip((empty, empty), *parts, strict=True)
    return np.concatenate(left), np.concatenate(right)
