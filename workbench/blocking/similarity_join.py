"""Candidate generation for a points rule by similarity joins on key fields.

A candidate must agree on at least one of a few key fields: with the standard points, the address or
the name. Each key field is joined in turn, for the pairs that no earlier join produced. Those pairs
must often agree on further fields (without the address: state, city and postal code), which then
serve as blocking keys. Addresses are blocked by house number or, without one, by locality. No
candidate is missed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.comparison.column_similarity import (
    IndexPairs,
    PairJob,
    SimilarityField,
    SimilarityJoin,
    compute_similarity_blocks,
)
from workbench.comparison.localities import Localities, LocatedField, build_marked_sides
from workbench.comparison.points_rule import PAIRS_PER_CHUNK, SearchBounds
from workbench.kernels.pairs import pack_pairs
from workbench.utils.arrays import combine_codes
from workbench.utils.progress import map_parallel

_ROWS_PER_BLOCKING_JOB = 10_000


class _PairLimitError(Exception):
    """Aborts a search that has produced more than `max_pairs` pairs."""


class AgreementPairs(NamedTuple):
    """Row pairs with `later > earlier`, and the agreement pattern of each."""

    later: np.ndarray
    earlier: np.ndarray
    patterns: np.ndarray

    def filter_pairs(self, keep: np.ndarray) -> AgreementPairs:
        """Return the pairs selected by the mask `keep`."""
        return AgreementPairs(*(part[keep] for part in self))


@dataclass(frozen=True, eq=False)
class PointsSearch:
    """The fields to compare, and the restrictions on which rows may be paired."""

    fields: Sequence[SimilarityField]
    partitions: np.ndarray  # Codes from 0. Only rows with equal codes are paired.
    sides: np.ndarray | None = None  # If given, only a True row and a False row are paired.
    allowed_pairs: IndexPairs | None = None  # If given, only these pairs are compared.

    def run[Result](
        self, bounds: SearchBounds, consume: Callable[[AgreementPairs], Result]
    ) -> list[Result]:
        """Call `consume` on each chunk of the pairs within `bounds`, from several threads."""
        if self.allowed_pairs is None:
            jobs: list[tuple[PairJob, int, int | None]] = list(self._iter_jobs(bounds))
        else:
            starts = range(0, len(self.allowed_pairs[0]), PAIRS_PER_CHUNK)
            jobs = [
                (partial(self._filter_allowed_pairs, self.allowed_pairs, start), 0, None)
                for start in starts
            ]
        return map_parallel(
            "Finding candidates", lambda job: consume(self._score_job(bounds, *job)), jobs
        )

    def collect_pairs(self, bounds: SearchBounds, max_pairs: int) -> CandidatePairs | None:
        """Return all pairs within `bounds`, or None as soon as there are more than `max_pairs`."""
        chunk_sizes: list[int] = []

        def pack_chunk(pairs: AgreementPairs) -> np.ndarray:
            if len(pairs.later):
                chunk_sizes.append(len(pairs.later))
                if sum(chunk_sizes) > max_pairs:
                    raise _PairLimitError
            return pack_pairs(pairs.earlier, pairs.later)

        try:
            return CandidatePairs.from_packed(np.empty(0, np.int64), *self.run(bounds, pack_chunk))
        except _PairLimitError:
            return None

    @property
    def _max_blocking_jobs(self) -> int:
        return 2 + len(self.partitions) // _ROWS_PER_BLOCKING_JOB

    def _filter_allowed_pairs(self, allowed_pairs: IndexPairs, start: int) -> IndexPairs:
        left, right = (rows[start : start + PAIRS_PER_CHUNK] for rows in allowed_pairs)
        is_eligible = self.partitions[left] == self.partitions[right]
        if self.sides is not None:
            is_eligible &= self.sides[left] != self.sides[right]
        return left[is_eligible], right[is_eligible]

    def _score_job(
        self, bounds: SearchBounds, job: PairJob, joined_fields: int, key: int | None
    ) -> AgreementPairs:
        """Score the pairs of `job` field by field, pruning those that cannot be candidates.

        Pairs that agree on a field of the pattern `joined_fields` belong to an earlier join. Pairs
        that are similar in the field `key` but in conflicting localities belong to a later one.
        """
        left, right = job()
        possible_patterns = np.full(
            len(left), (len(bounds.is_candidate) - 1) & ~joined_fields, np.uint16
        )
        pairs = AgreementPairs(np.maximum(left, right), np.minimum(left, right), possible_patterns)
        for bit, field in enumerate(self.fields):
            agrees = field.meets_threshold(pairs.later, pairs.earlier, bounds.thresholds[bit])
            pairs.patterns[~agrees] &= ~np.uint16(1 << bit)
            keep = ~agrees if joined_fields >> bit & 1 else bounds.is_candidate[pairs.patterns]
            pairs = pairs.filter_pairs(keep & agrees if bit == key else keep)
        return pairs

    def _iter_jobs(self, bounds: SearchBounds) -> Iterator[tuple[PairJob, int, int]]:
        all_fields, joined_fields = len(bounds.is_candidate) - 1, 0
        max_jobs = self._max_blocking_jobs
        for key in self._select_key_fields(bounds):
            blocks = self.partitions
            for bit, field in enumerate(self.fields):
                if (
                    bit != key
                    and not bounds.is_candidate[all_fields & ~joined_fields & ~(1 << bit)]
                ):
                    blocks = combine_codes(
                        blocks, compute_similarity_blocks(field, bounds.thresholds[bit], max_jobs)
                    )
            for job in self._iter_join_jobs(self.fields[key], bounds.thresholds[key], blocks):
                yield job, joined_fields, key
            joined_fields |= 1 << key

    def _select_key_fields(self, bounds: SearchBounds) -> list[int]:
        """Return a few selective fields, such that every candidate agrees on one of them."""
        all_fields = len(bounds.is_candidate) - 1
        keys = sorted(
            range(len(self.fields)), key=lambda bit: _estimate_join_cost(self.fields[bit])
        )
        for bit in keys[::-1]:
            if not bounds.is_candidate[all_fields & ~sum(1 << key for key in keys if key != bit)]:
                keys.remove(bit)
        # The most often required key is first: without it, the most other fields must agree.
        patterns = np.flatnonzero(bounds.is_candidate)
        return sorted(keys, key=lambda bit: -int((patterns >> bit & 1).sum()))

    def _iter_join_jobs(
        self, field: SimilarityField, threshold: float, blocks: np.ndarray
    ) -> Iterator[PairJob]:
        all_rows = np.ones(len(blocks), bool)
        sides = (
            [(all_rows, all_rows)]
            if self.sides is None
            else _split_sides(self.sides, all_rows, all_rows)
        )
        join = SimilarityJoin(field, threshold)
        if field.house_number_codes is not None:
            # House numbers must be equal, except that a row without one is paired with every row.
            yield from join.iter_jobs(combine_codes(blocks, field.house_number_codes), sides)
            has_no_number = (field.house_number_codes < 0) & (field.column.codes >= 0)
            sides = _intersect_sides(sides, build_marked_sides(has_no_number))
        if not sides:
            return
        if not isinstance(field, LocatedField):
            yield from join.iter_jobs(blocks, sides)
            return
        for order, localities, pass_sides in field.localities.iter_passes(self._max_blocking_jobs):
            pass_blocks = combine_codes(blocks, localities)
            for job in join.iter_jobs(pass_blocks, _intersect_sides(sides, pass_sides)):
                yield partial(_run_locality_job, field.localities, order, job)


def _run_locality_job(localities: Localities, order: int, job: PairJob) -> IndexPairs:
    return localities.select_pass_pairs(order, *job())


def _intersect_sides(first: list[IndexPairs], second: list[IndexPairs]) -> list[IndexPairs]:
    """Return the non-empty probe and target masks of the pairs that both lists select."""
    sides = ((a[0] & b[0], a[1] & b[1]) for a in first for b in second)
    return [(probes, targets) for probes, targets in sides if probes.any() and targets.any()]


def _split_sides(marked: np.ndarray, probes: np.ndarray, targets: np.ndarray) -> list[IndexPairs]:
    """Return the probe and target masks that pair a `marked` row with an unmarked one."""
    return [(probes & marked, targets & ~marked), (probes & ~marked, targets & marked)]


def _estimate_join_cost(field: SimilarityField) -> float:
    """Return the approximate fraction of all pairs that a join on `field` must verify."""
    frequencies = field.column.count_values() / max(len(field.column.codes), 1)
    return float(frequencies @ frequencies) + (1 if field.metric else 0)
