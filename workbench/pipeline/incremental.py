"""Updating a dendrogram after a change of decisions, by rebuilding only the affected clusters."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from workbench.blocking.base import CandidatePairs
from workbench.clustering.agglomerative import AgglomerativeClusterer
from workbench.clustering.base import Clusterer
from workbench.clustering.constraints import Constraints
from workbench.clustering.dendrogram import Dendrogram
from workbench.kernels.pairs import pack_pairs, unpack_pairs
from workbench.pipeline.record_splitting import expand_pairs
from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.records.fields import StandardizedColumn
from workbench.records.table import RecordTable
from workbench.scoring.base import ScoredPairs, Scorer, score_candidates
from workbench.scoring.corrected import CorrectedScorer
from workbench.scoring.fellegi_sunter import FellegiSunterScorer
from workbench.utils.arrays import compute_offsets, concatenate_ranges, pack_ordered_pairs

# Per scorer: the pairs that it scored, and those of them that reach its `min_raw_score`.
_LINK_CACHE: WeakKeyDictionary[Scorer, tuple[ScoredPairs, ScoredPairs]] = WeakKeyDictionary()


def can_update_dendrogram(
    result: ClusteringResult, clusterer: Clusterer, constraints: Constraints
) -> bool:
    """Return whether the stages are incremental and the table-wide rules are unchanged."""
    old_codes = [*result.constraints.never_codes, result.constraints.one_per_codes]
    new_codes = [*constraints.never_codes, constraints.one_per_codes]
    return (
        clusterer.scores_whole_clusters
        and result.scorer.create_cluster_evidence() is not None
        and result.constraints.never_widths == constraints.never_widths
        and len(old_codes) == len(new_codes)
        and all(map(np.array_equal, old_codes, new_codes, strict=True))  # type: ignore[arg-type]
    )


def update_dendrogram(
    result: ClusteringResult, records: RecordTable, constraints: Constraints
) -> ClusteringResult:
    """Return `result` under `constraints`. `records` are its own, or a further split of them.

    `can_update_dendrogram` must be true.
    """
    changed_rows = [
        side
        for old_pairs, new_pairs in [
            (result.constraints.must_link, constraints.must_link),
            (result.constraints.cannot_link, constraints.cannot_link),
        ]
        for side in unpack_pairs(np.setxor1d(pack_pairs(*old_pairs.T), pack_pairs(*new_pairs.T)))
    ]
    if records is not result.records:
        result, split_rows = apply_record_split(result, records)
        changed_rows.append(split_rows)
    seed_rows, dendrogram = np.concatenate(changed_rows), result.dendrogram
    if len(seed_rows):
        dendrogram = _rebuild_root_clusters(result, seed_rows, constraints)
    return replace(result, constraints=constraints, dendrogram=dendrogram)


def apply_record_split[Result: ScoringResult](
    result: Result, records: RecordTable
) -> tuple[Result, np.ndarray]:
    """Return `result` on `records`, and the first rows of the records that have identical ones.

    Only the pairs of those records are generated and scored again.
    """
    parents, pairs = result.records.row_to_record[records.first_rows], result.pairs
    scorer = _map_scorer(result.scorer, records, parents)
    identical = np.flatnonzero(records.hashes[1:] == records.hashes[:-1])
    is_split = np.zeros(len(result.records), bool)
    is_split[parents[identical]] = is_split[parents[identical + 1]] = True
    is_stale = is_split[pairs.left] | is_split[pairs.right]
    inherited = expand_pairs(
        result.records, records, CandidatePairs(pairs.left[is_stale], pairs.right[is_stale])
    )
    new_indices, kept = records.row_to_record[result.records.first_rows], pairs.take(~is_stale)
    kept = ScoredPairs(new_indices[kept.left], new_indices[kept.right], kept.raw_score)
    positions = np.searchsorted(pack_ordered_pairs(kept.left, kept.right), pack_pairs(*inherited))
    arrays = zip(kept, score_candidates(scorer, *inherited), strict=True)
    result = replace(
        result,
        scorer=scorer,
        pairs=ScoredPairs(*(np.insert(old, positions, new) for old, new in arrays)),
        records=records,
    )
    return result, records.first_rows[is_split[parents]]


def _map_scorer(scorer: Scorer, records: RecordTable, indices: np.ndarray) -> Scorer:
    """Return a scorer of `records`, whose record `i` equals record `indices[i]` of `scorer`."""
    assert isinstance(scorer, FellegiSunterScorer | CorrectedScorer)
    return scorer.take_records(records, indices)


def _rebuild_root_clusters(
    result: ClusteringResult, seed_rows: np.ndarray, constraints: Constraints
) -> Dendrogram:
    """Return the dendrogram of `result` with the root clusters of `seed_rows` rebuilt.

    All links between root clusters were rejected, and a rejected link has no effect. The affected
    clusters are therefore rebuilt together with the clusters that they link to. If none of those
    merges with an affected one, the rest of the table is unchanged. One that merges is affected.
    """
    records, dendrogram, links = result.records, result.dendrogram, _get_links(result)
    roots = np.empty(len(records), np.int32)
    roots[records.row_to_record[dendrogram.order]] = np.cumsum(
        np.isneginf(dendrogram.heights), dtype=np.int32
    )
    left_roots, right_roots = roots[links.left], roots[links.right]
    is_affected = np.zeros(len(dendrogram.order) + 1, bool)
    while len(seed_rows):
        is_affected[roots[records.row_to_record[seed_rows]]] = True
        is_active_link = is_affected[left_roots] | is_affected[right_roots]
        is_rebuilt = is_affected.copy()
        is_rebuilt[left_roots[is_active_link]] = is_rebuilt[right_roots[is_active_link]] = True
        is_active_link |= is_rebuilt[left_roots] & (left_roots == right_roots)
        indices, active_links = np.flatnonzero(is_rebuilt[roots]), links.take(is_active_link)
        subtree = _cluster_subset(result, indices, active_links, constraints)
        is_affected_row = is_affected[roots[records.row_to_record[subtree.order]]]
        new_roots = np.cumsum(np.isneginf(subtree.heights))
        seed_rows = subtree.order[~is_affected_row & np.isin(new_roots, new_roots[is_affected_row])]
    return _replace_subtree(dendrogram, subtree, records)


def _get_links(result: ClusteringResult) -> ScoredPairs:
    """Return the pairs of `result` that can cause a merge."""
    scorer, pairs = result.scorer, result.pairs
    if scorer not in _LINK_CACHE or _LINK_CACHE[scorer][0] is not pairs:
        _LINK_CACHE[scorer] = pairs, pairs.take(pairs.raw_score >= scorer.min_raw_score)
    return _LINK_CACHE[scorer][1]


def _cluster_subset(
    result: ClusteringResult,
    indices: np.ndarray,
    links: ScoredPairs,
    constraints: Constraints,
) -> Dendrogram:
    """Return the dendrogram of the records at ascending `indices`, in the whole table's rows."""
    subset, rows = _take_records(result.records, indices)
    left, right = (np.searchsorted(indices, side).astype(np.int32) for side in links[:2])
    subtree = AgglomerativeClusterer().build_dendrogram(
        subset,
        ScoredPairs(left, right, links.raw_score),
        _map_scorer(result.scorer, subset, indices),
        constraints.take_rows(rows),
    )
    return Dendrogram(rows[subtree.order], subtree.heights, rows[subtree.links])


def _take_records(records: RecordTable, indices: np.ndarray) -> tuple[RecordTable, np.ndarray]:
    """Return the records at `indices` as a table of only their rows, and those rows, ascending."""
    row_counts = records.row_offsets[indices + 1] - records.row_offsets[indices]
    member_rows = records.rows[concatenate_ranges(records.row_offsets[indices], row_counts)]
    rows = np.sort(member_rows)
    subset = replace(
        records,
        columns=tuple(
            StandardizedColumn(codes[indices], values) for codes, values in records.columns
        ),
        hashes=records.hashes[indices],
        rows=np.searchsorted(rows, member_rows).astype(np.int32),
        row_offsets=compute_offsets(row_counts),
        row_to_record=np.searchsorted(indices, records.row_to_record[rows]).astype(np.int32),
    )
    return subset, rows


def _replace_subtree(
    dendrogram: Dendrogram, subtree: Dendrogram, records: RecordTable
) -> Dendrogram:
    """Replace the rows of `subtree` in `dendrogram`, keeping root clusters in record order."""
    is_kept = np.ones(len(dendrogram.order), bool)
    is_kept[subtree.order] = False
    is_kept = is_kept[dendrogram.order]
    kept_starts = np.flatnonzero(np.isneginf(dendrogram.heights) & is_kept)
    new_starts = np.flatnonzero(np.isneginf(subtree.heights))
    successors = np.searchsorted(
        records.row_to_record[dendrogram.order[kept_starts]],
        records.row_to_record[subtree.order[new_starts]],
    )
    positions = np.append(kept_starts, len(is_kept))[successors]
    positions -= np.searchsorted(np.flatnonzero(~is_kept), positions)
    positions = np.repeat(positions, np.diff(new_starts, append=len(subtree.order)))

    def merge_arrays(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.insert(old[is_kept], positions, new)

    link_sides = map(merge_arrays, dendrogram.links.T, subtree.links.T, strict=True)
    return Dendrogram(
        merge_arrays(dendrogram.order, subtree.order),
        merge_arrays(dendrogram.heights, subtree.heights),
        np.column_stack(list(link_sides)),
    )
