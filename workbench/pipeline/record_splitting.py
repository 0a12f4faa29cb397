"""Splitting of identical rows into separate records, where constraints distinguish them."""

import numpy as np

from workbench.blocking.adaptive import build_side_flags
from workbench.blocking.base import CandidatePairs, IdenticalRecordGenerator
from workbench.clustering.constraints import Constraints
from workbench.kernels.pairs import pack_pairs
from workbench.records.table import RecordTable
from workbench.utils.arrays import concatenate_ranges

MAX_PART_PARTNERS = 8


def compute_split_labels(constraints: Constraints, row_count: int) -> np.ndarray | None:
    """Return labels that differ wherever `constraints` may treat identical rows differently."""
    if constraints.one_per_codes is not None:
        return np.arange(row_count)
    constrained_rows = np.append(constraints.must_link, constraints.cannot_link)
    if not len(constrained_rows) and not constraints.never_codes:
        return None
    labels = np.zeros(row_count, np.int64)
    for codes in constraints.never_codes:
        labels = np.unique(labels * (row_count + 1) + codes, return_inverse=True)[1]
    labels[constrained_rows] = -1 - constrained_rows
    return labels


def has_uniform_labels(records: RecordTable, labels: np.ndarray) -> bool:
    """Return whether the rows of each record have one label."""
    return np.array_equal(labels, labels[records.first_rows][records.row_to_record])


def is_split_by_labels(
    records: RecordTable, unsplit: RecordTable, labels: np.ndarray | None
) -> bool:
    """Return whether `records` equals `unsplit.split_by_labels(labels)`."""
    if labels is None or not has_uniform_labels(records, labels):
        return False
    identical = np.flatnonzero(records.hashes[1:] == records.hashes[:-1])
    rows, next_rows = records.first_rows[identical], records.first_rows[identical + 1]
    was_separate = unsplit.row_to_record[rows] != unsplit.row_to_record[next_rows]
    return bool((was_separate | (labels[rows] < labels[next_rows])).all())


def expand_pairs(unsplit: RecordTable, split: RecordTable, pairs: CandidatePairs) -> CandidatePairs:
    """Map `pairs` of `unsplit` to pairs of their parts in `split`, and pair identical parts.

    If both records have over `MAX_PART_PARTNERS` parts, each part gets that many, cyclically.
    """
    offsets = np.searchsorted(unsplit.row_to_record[split.first_rows], np.arange(len(unsplit) + 1))
    part_counts = np.diff(offsets)
    is_swapped = part_counts[pairs.left] < part_counts[pairs.right]
    larger, smaller = np.where(is_swapped, pairs[::-1], pairs)
    counts = part_counts[larger] * np.minimum(part_counts[smaller], MAX_PART_PARTNERS)
    larger, smaller = np.repeat(larger, counts), np.repeat(smaller, counts)
    steps, parts = np.divmod(concatenate_ranges(np.zeros_like(counts), counts), part_counts[larger])
    left, right = offsets[larger] + parts, offsets[smaller] + (parts + steps) % part_counts[smaller]
    identical = IdenticalRecordGenerator().generate_pairs(split, build_side_flags(len(split)))
    return CandidatePairs.from_packed(pack_pairs(left, right), pack_pairs(*identical))
