"""Assignment of entity ids that are stable under reclustering."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.kernels.pairs import unpack_pairs
from workbench.utils.arrays import mark_run_starts, pack_ordered_pairs


class EntityIdAssignment(NamedTuple):
    """The entity id of each row, with the merges and splits as id pairs of shape (k, 2)."""

    entity_ids: np.ndarray
    merged: np.ndarray  # (merged id, surviving id)
    split: np.ndarray  # (new id, previous id of the largest share of its existing rows)
    appeared_count: int  # The number of new ids that contain only new rows.
    next_id: int


def assign_entity_ids(
    previous_ids: np.ndarray, clusters: np.ndarray, ranks: np.ndarray, next_id: int
) -> EntityIdAssignment:
    """Assign an entity id to each of `clusters`. `previous_ids` is not positive for a new row.

    A previous id is inherited by the cluster with its largest overlap in rows. A cluster that
    inherits several keeps the id with the largest overlap, then the lowest id; the others redirect
    to it. The remaining clusters are numbered from `next_id`. The minimum of the rows' `ranks`
    (uint64) breaks ties and orders the new ids.
    """
    cluster_codes, distinct_clusters = pd.factorize(clusters)
    existing_rows = np.flatnonzero(previous_ids > 0)
    overlap_codes, overlap_keys = pd.factorize(
        pack_ordered_pairs(previous_ids[existing_rows], cluster_codes[existing_rows])
    )
    overlap_ids, overlap_clusters = unpack_pairs(overlap_keys)
    overlap_sizes = np.bincount(overlap_codes, minlength=len(overlap_keys))

    majority_overlaps = _select_group_firsts(
        overlap_ids,
        -overlap_sizes,
        _compute_group_minima(ranks[existing_rows], overlap_codes, len(overlap_keys)),
    )
    surviving_overlaps = majority_overlaps[
        _select_group_firsts(
            overlap_clusters[majority_overlaps],
            -overlap_sizes[majority_overlaps],
            overlap_ids[majority_overlaps],
        )
    ]
    ids = np.zeros(len(distinct_clusters), np.int32)
    ids[overlap_clusters[surviving_overlaps]] = overlap_ids[surviving_overlaps]

    new_clusters = np.flatnonzero(ids == 0)
    new_cluster_overlaps = np.flatnonzero(ids[overlap_clusters] == 0)
    ids[
        new_clusters[
            np.argsort(_compute_group_minima(ranks, cluster_codes, len(ids))[new_clusters])
        ]
    ] = next_id + np.arange(len(new_clusters))

    merged_overlaps = majority_overlaps[
        ids[overlap_clusters[majority_overlaps]] != overlap_ids[majority_overlaps]
    ]
    largest_overlaps = new_cluster_overlaps[
        _select_group_firsts(
            *(key[new_cluster_overlaps] for key in (overlap_clusters, -overlap_sizes, overlap_ids))
        )
    ]
    return EntityIdAssignment(
        ids[cluster_codes],
        np.column_stack([overlap_ids[merged_overlaps], ids[overlap_clusters[merged_overlaps]]]),
        np.column_stack([ids[overlap_clusters[largest_overlaps]], overlap_ids[largest_overlaps]]),
        len(new_clusters) - len(largest_overlaps),
        next_id + len(new_clusters),
    )


def _compute_group_minima(ranks: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    minima = np.full(group_count, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(minima, groups, ranks)
    return minima


def _select_group_firsts(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Return the index of the item that sorts first by `keys` in each group."""
    has_alternatives = pd.Index(groups).duplicated(keep=False)
    indices = np.flatnonzero(has_alternatives)
    order = indices[np.lexsort([key[indices] for key in (*reversed(keys), groups)])]
    first_indices = order[mark_run_starts(groups[order])]
    return np.concatenate([np.flatnonzero(~has_alternatives), first_indices])


def select_current_redirects(redirects: np.ndarray) -> np.ndarray:
    """Return the last (from, to) pair of each id in `redirects`, unless it is a cancellation."""
    latest = redirects[~pd.Index(redirects[:, 0]).duplicated(keep="last")]
    return latest[latest[:, 0] != latest[:, 1]]


def resolve_redirects(redirects: np.ndarray, next_id: int) -> np.ndarray:
    """Return the final target of each id below `next_id` under (from, to) `redirects`."""
    target = np.arange(next_id)
    target[redirects[:, 0]] = redirects[:, 1]
    for _ in range(next_id.bit_length()):  # Pointer jumping: each round halves every path.
        target, previous = target[target], target
        if np.array_equal(target, previous):
            break
    return target
