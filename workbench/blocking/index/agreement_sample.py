"""A stratified sample of row pairs, reduced to the patterns that directives can distinguish."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.blocking.directive import Directive, DirectiveField, DirectiveGroup
from workbench.blocking.index.plans import build_directive_plan
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig
from workbench.kernels.blocking.deletion_variants import allocate_variant_buffer
from workbench.kernels.blocking.field_neighborhoods import check_pairs_linked
from workbench.kernels.blocking.rule_evaluation import COLUMN_BITS, DEPTH_COUNT, AgreementPatterns
from workbench.utils.arrays import mark_run_starts

# The sample grows with the table, so that its cost stays below that of matching.
ROWS_PER_STRATUM_PAIR, STRATUM_PAIR_BOUNDS = 12, (600, 8000)
AFFIX_FRACTION = 0.6  # The length of a prefix or a suffix, relative to a column's median.
MATCH_SAMPLE_FACTOR = 6  # The sampled matches, relative to the pairs of one stratum.
_HASH_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_ALL_DEPTHS = sum(1 << depth * COLUMN_BITS for depth in range(DEPTH_COUNT))


def sample_agreement_patterns(
    records: IndexRecords, config: IndexConfig, clusters: np.ndarray
) -> AgreementPatterns:
    """Return the patterns of sampled row pairs. Rows with equal `clusters` other than -1 match.

    Uniformly sampled pairs rarely link, so most strata are the pairs that are equal in one or two
    columns, or in one column's prefix or suffix. A non-match's weight is the inverse of its
    expected count over all strata.
    """
    generator = np.random.default_rng(0)
    count = int(np.clip(len(clusters) // ROWS_PER_STRATUM_PAIR, *STRATUM_PAIR_BOUNDS))
    codes = np.ascontiguousarray(records.codes[records.row_to_record].T)
    matches, match_fraction = _sample_pairs(clusters[None], MATCH_SAMPLE_FACTOR * count, generator)
    strata = [list(subset) for size in range(3) for subset in combinations(range(len(codes)), size)]
    strata += [[len(codes) + index] for index in range(2 * len(codes))]
    codes = np.vstack(
        [codes, *(affixes for row in codes for affixes in _encode_affixes(records, row))]
    )
    samples = [_sample_pairs(codes[stratum], count, generator) for stratum in strata]
    pairs = np.hstack([pairs for pairs, _ in samples])
    left_clusters, right_clusters = clusters[pairs]
    pairs = pairs[:, (left_clusters != right_clusters) | (left_clusters < 0)]
    left_codes = codes[:, pairs[0]]
    is_equal = (left_codes == codes[:, pairs[1]]) & (left_codes >= 0)
    expected_counts = np.zeros(pairs.shape[1])
    for stratum, (_, fraction) in zip(strata, samples, strict=True):
        expected_counts += is_equal[stratum].all(axis=0) * fraction

    masks = _compare_pairs(records, config, *records.row_to_record[np.hstack([matches, pairs])])
    filled = (masks[1:] & (1 << COLUMN_BITS) - 1).astype(np.int64)
    keys = (masks[0].astype(np.int64) << COLUMN_BITS | filled.min(axis=0)) << COLUMN_BITS
    labels, distinct = pd.factorize(keys | filled.max(axis=0))
    representatives = np.empty(len(distinct), np.int64)
    representatives[labels] = np.arange(len(labels))
    match_labels, other_labels = np.split(labels, [matches.shape[1]])
    weights = [
        np.bincount(match_labels, minlength=len(distinct)) / match_fraction,
        np.bincount(other_labels, 1 / expected_counts, len(distinct)),
    ]
    disagreeing, left_filled, right_filled = (mask[representatives] for mask in masks)
    return AgreementPatterns(disagreeing, left_filled, right_filled, np.column_stack(weights))


def _encode_affixes(records: IndexRecords, codes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the codes of the prefixes, and of the suffixes, of one column's `codes`."""
    first = int(codes[codes >= 0].min(initial=len(records.texts)))
    texts = records.texts[first : max(first, int(codes.max(initial=-1)) + 1)]
    median_length = pc.approximate_median(pc.utf8_length(texts)).as_py() or 0
    length = max(1, round(AFFIX_FRACTION * median_length))
    for bounds in ((0, length), (-length,)):
        affix_codes = pc.utf8_slice_codeunits(texts, *bounds).dictionary_encode().indices.to_numpy()
        yield np.append(affix_codes, np.int32(-1))[np.maximum(codes - first, -1)]


def _sample_pairs(
    codes: np.ndarray, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Sample up to `count` of the row pairs that are equal and filled in all rows of `codes`.

    Return them with shape (2, pairs), and the fraction of such pairs that they are.
    """
    rows = np.flatnonzero((codes >= 0).all(axis=0)).astype(np.uint64)
    row_bits = np.uint64(codes.shape[1].bit_length())
    hashes = np.zeros(len(rows), np.uint64)
    for column, multiplier in zip(codes, _HASH_MULTIPLIERS, strict=False):
        hashes += column[rows].astype(np.uint64) * multiplier
    entries = np.sort(hashes >> row_bits << row_bits | rows)
    starts = np.flatnonzero(mark_run_starts(entries >> row_bits))
    sizes = np.diff(starts, append=len(entries))
    starts, sizes = starts[sizes > 1], sizes[sizes > 1]
    offsets = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
    total = int(offsets[-1])
    ranks = np.sort(generator.choice(total, min(count, total), replace=False, shuffle=False))
    groups = np.searchsorted(offsets, ranks, "right") - 1
    # Pair k of a group of n rows is row k mod n with the row 1 + k // n after it, cyclically.
    steps, first = np.divmod(ranks - offsets[groups], sizes[groups])
    positions = starts[groups] + np.array([first, (first + steps + 1) % sizes[groups]])
    pairs = entries[positions] & (np.uint64(1) << row_bits) - np.uint64(1)
    return pairs.astype(np.int64), len(ranks) / max(total, 1)


def _compare_pairs(
    records: IndexRecords, config: IndexConfig, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Return the three masks of `AgreementPatterns` for each pair of records."""
    left, right = left.astype(np.int64), right.astype(np.int64)
    code_points = allocate_variant_buffer(records.max_value_length, DEPTH_COUNT - 1)
    masks = np.zeros((3, len(left)), np.int32)
    for column, name in enumerate(config.column_names):
        left_codes, right_codes = records.codes[left, column], records.codes[right, column]
        bits = np.int32(_ALL_DEPTHS << column)
        masks |= np.array([left_codes != right_codes, left_codes >= 0, right_codes >= 0]) * bits
        pairs = np.flatnonzero((left_codes != right_codes) & (left_codes >= 0) & (right_codes >= 0))
        for depth in range(DEPTH_COUNT - 1, 0, -1):  # Agreement implies that at greater depths.
            directive = Directive((DirectiveGroup((DirectiveField(name, depth),)),))
            plan, is_linked = build_directive_plan(directive, config), np.empty(len(pairs), bool)
            check_pairs_linked(
                records.record_codes, left[pairs], right[pairs], plan, code_points, is_linked
            )
            pairs = pairs[is_linked]
            masks[0, pairs] &= ~(1 << depth * COLUMN_BITS + column)
    return masks
