"""Detection of rows that match several entities. One such row never merges two known entities.

A merge is accepted if it also occurs with any one bridge candidate left out. Otherwise the entities
get cannot-link constraints ("held pairs") until an answer or further rows confirm the merge.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd

from workbench.clustering.decisions import Decisions
from workbench.kernels.graph.union_find import find_connected_components
from workbench.pipeline.results import ClusteringResult
from workbench.project.entity_ids import assign_entity_ids
from workbench.project.incremental import find_positions
from workbench.project.regions import ClusteringRegion, find_affected_rows
from workbench.project.snapshot import AMBIGUOUS_ROWS
from workbench.project.transaction import Transaction
from workbench.utils.progress import check_cancelled

# Per cluster. The candidates that link the most entities are tested first.
MAX_BRIDGE_CANDIDATES = 12
HeldPairs = dict[int, set[tuple[int, int]]]  # The cannot-link row pairs of each bridging row.


def cluster_with_ambiguity_check(
    transaction: Transaction, region: ClusteringRegion, bridge_candidates: np.ndarray
) -> ClusteringResult:
    """Cluster `region`, and annotate the ambiguous rows among `bridge_candidates`."""
    for row in np.unique(
        bridge_candidates[np.isin(bridge_candidates, region.find_ambiguous_rows())]
    ).tolist():
        transaction.write_annotation(AMBIGUOUS_ROWS, row, ())
    held_pairs: HeldPairs = defaultdict(set)
    is_candidate = np.isin(region.rows, bridge_candidates)
    while True:
        check_cancelled()
        clustering = region.cluster_rows(region.build_decisions())
        labels = clustering.dendrogram.compute_labels(region.threshold)
        bridges = _find_sole_bridges(region, labels, is_candidate)
        if all(pairs <= held_pairs[row] for row, pairs in bridges.items()):
            break
        for row, pairs in bridges.items():
            held_pairs[row] |= pairs
            transaction.write_annotation(AMBIGUOUS_ROWS, row, ((), tuple(sorted(held_pairs[row]))))
    competitors = _find_competitors(
        region, clustering, is_candidate, held_pairs, transaction.first_new_row
    )
    for row in competitors.keys() | {row for row, pairs in held_pairs.items() if pairs}:
        transaction.write_annotation(
            AMBIGUOUS_ROWS, row, (tuple(competitors.get(row, ())), tuple(sorted(held_pairs[row])))
        )
    return clustering


def release_held_pairs(transaction: Transaction, must_link: np.ndarray) -> None:
    """Drop the held pairs between two entities that one of the `must_link` row pairs joins.

    A pair that contains the ambiguous row itself only assigns that row, and releases nothing.
    """
    snapshot, entity_ids = transaction.snapshot, transaction.snapshot.entity_ids
    joined_pairs = [
        (pair, set(entity_ids[pair]))
        for pair in must_link.tolist()
        if len(set(entity_ids[pair])) > 1
    ]
    if not joined_pairs:
        return
    region = ClusteringRegion(snapshot, find_affected_rows(snapshot, must_link.ravel())[0])
    for row in region.find_ambiguous_rows():
        competitors, held_pairs = snapshot.annotation_tables[AMBIGUOUS_ROWS][row]
        released_entities = [entities for pair, entities in joined_pairs if row not in pair]
        remaining_pairs = tuple(
            pair for pair in held_pairs if set(entity_ids[list(pair)]) not in released_entities
        )
        transaction.write_annotation(AMBIGUOUS_ROWS, row, (competitors, remaining_pairs))


def _find_sole_bridges(
    region: ClusteringRegion, labels: np.ndarray, is_candidate: np.ndarray
) -> HeldPairs:
    """Return the cannot-link pairs for each candidate that alone merges known entities."""
    if not (region.previous_entity_ids > 0).any():
        return {}
    assignment = assign_entity_ids(
        region.previous_entity_ids,
        labels,
        region.tie_break_keys,
        int(region.previous_entity_ids.max()) + 1,
    )
    is_merged = np.isin(
        assignment.entity_ids,
        np.intersect1d(assignment.merged[:, 1], assignment.entity_ids[is_candidate]),
    )
    if not is_merged.any():
        return {}
    subregion = ClusteringRegion(region.snapshot, region.rows[is_merged])
    cluster_ids = assignment.entity_ids[is_merged]
    # Count only entities whose id survives in or redirects to the cluster, not rows of others.
    redirects = dict(assignment.merged.tolist())
    is_member = (
        np.array(
            [
                redirects.get(previous_id, previous_id)
                for previous_id in subregion.previous_entity_ids.tolist()
            ]
        )
        == cluster_ids
    )
    decisions = subregion.build_decisions()
    full_clustering = subregion.cluster_rows(decisions)
    trial_round = _schedule_trials(subregion, full_clustering, cluster_ids, is_candidate[is_merged])
    held_pairs: HeldPairs = {}
    for round_index in range(min(MAX_BRIDGE_CANDIDATES, trial_round.max() + 1)):
        trial_indices = np.flatnonzero(trial_round == round_index)
        is_reference = is_member & ~np.isin(
            full_clustering.records.row_to_record,
            full_clustering.records.row_to_record[trial_indices],
        )
        component_labels = _compute_components_without(
            subregion, decisions, trial_indices, is_reference
        )
        reference_rows = pd.DataFrame(
            {"cluster": cluster_ids, "component": component_labels, "row": subregion.rows}
        )[is_reference]
        candidate_by_cluster = dict(
            zip(
                cluster_ids[trial_indices].tolist(),
                subregion.rows[trial_indices].tolist(),
                strict=True,
            )
        )
        reference_rows = reference_rows.iloc[np.argsort(subregion.tie_break_keys[is_reference])]
        component_counts = (
            reference_rows[reference_rows.cluster.isin(candidate_by_cluster)]
            .groupby("cluster")
            .component.nunique()
        )
        members: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for cluster_id, component, row in (
            reference_rows[
                reference_rows.cluster.isin(component_counts.index[component_counts > 1])
            ]
            .to_numpy()
            .tolist()
        ):
            members[cluster_id][component].append(row)
        held_pairs |= {
            candidate_by_cluster[cluster_id]: _build_separating_pairs(list(components.values()))
            for cluster_id, components in members.items()
        }
        trial_round[np.isin(cluster_ids, list(members))] = -1
    return held_pairs


def _schedule_trials(
    subregion: ClusteringRegion,
    clustering: ClusteringResult,
    cluster_ids: np.ndarray,
    is_candidate: np.ndarray,
) -> np.ndarray:
    """Return each candidate's leave-one-out round, or -1. Identical rows count once."""
    row_to_record = clustering.records.row_to_record
    left, right, _ = clustering.pairs
    entity_ids = subregion.previous_entity_ids[clustering.records.first_rows]
    incidences = pd.DataFrame(
        {"record": np.append(left, right), "entity": entity_ids[np.append(right, left)]}
    )
    linked_entity_counts = np.bincount(
        incidences.drop_duplicates().record, minlength=len(entity_ids)
    )
    indices = np.flatnonzero(is_candidate & ~np.isin(row_to_record, row_to_record[~is_candidate]))
    indices = indices[
        np.lexsort(
            (subregion.tie_break_keys[indices], -linked_entity_counts[row_to_record[indices]])
        )
    ]
    indices = indices[~pd.Index(row_to_record[indices]).duplicated()]
    trial_round = np.full(len(row_to_record), -1)
    trial_round[indices] = pd.Series(indices).groupby(cluster_ids[indices]).cumcount()
    return trial_round


def _compute_components_without(
    subregion: ClusteringRegion,
    decisions: Decisions,
    trial_indices: np.ndarray,
    is_reference: np.ndarray,
) -> np.ndarray:
    """Return component labels without `trial_indices`. Known entities are not split."""
    labels = subregion.cluster_rows(
        decisions, excluded_indices=trial_indices
    ).dendrogram.compute_labels(subregion.threshold)
    entity_ids = pd.factorize(subregion.previous_entity_ids)[0] + len(labels) + 1
    return find_connected_components(
        2 * len(labels) + 1, labels[is_reference], entity_ids[is_reference]
    )[labels]


def _build_separating_pairs(components: list[list[int]]) -> set[tuple[int, int]]:
    """Return the pairs of each component's first row with all rows of the other `components`."""
    return {
        (min(pair), max(pair))
        for first, second in combinations(components, 2)
        for pair in (*((first[0], row) for row in second), *((second[0], row) for row in first))
    }


def _find_competitors(
    region: ClusteringRegion,
    clustering: ClusteringResult,
    is_candidate: np.ndarray,
    held_pairs: HeldPairs,
    first_new_row: int,
) -> dict[int, list[tuple[int, float]]]:
    """Return each candidate's best row and score in every other known entity that it matches."""
    labels = clustering.dendrogram.compute_labels(region.threshold)
    is_known = np.zeros(len(labels) + 1, bool)
    is_known[labels[(region.previous_entity_ids > 0) & (region.rows < first_new_row)]] = True
    if not is_known.any():
        return {}
    links = get_scored_links(clustering, np.flatnonzero(is_candidate))
    links = links[is_known[labels[links.other]] & (labels[links.other] != labels[links.position])]
    links = links.assign(cluster=labels[links.other], rank=region.tie_break_keys[links.other])
    held_endpoints = [
        (row, end) for row, pairs in held_pairs.items() for pair in pairs for end in pair
    ]
    bridge_indices, endpoint_indices = (
        find_positions(region.rows, np.array(held_endpoints, np.int32).ravel()).reshape(-1, 2).T
    )
    label_count = np.int64(len(is_known))
    is_held = np.isin(
        links.position.astype(np.int64) * label_count + links.cluster,
        bridge_indices * label_count + labels[endpoint_indices],
    )
    links = links[(links.score >= region.threshold) | is_held]
    best_links = links.sort_values(["score", "rank"], ascending=False).drop_duplicates(
        ["position", "cluster"]
    )
    competitors = defaultdict(list)
    rows, other_rows = (region.rows[best_links[name]].tolist() for name in ("position", "other"))
    for row, other_row, score in zip(rows, other_rows, best_links.score.tolist(), strict=True):
        competitors[row].append((other_row, score))
    return competitors


def get_scored_links(clustering: ClusteringResult, positions: np.ndarray) -> pd.DataFrame:
    """Return the links of the rows at `positions`, as columns `position`, `other`, `score`."""
    records, (left, right, raw_scores) = clustering.records, clustering.pairs
    is_selected = np.zeros(len(records), bool)
    is_selected[records.row_to_record[positions]] = True
    endpoints, partners, raw_scores = (
        np.append(left, right),
        np.append(right, left),
        np.append(raw_scores, raw_scores),
    )
    is_incident = is_selected[endpoints]
    links = {
        "other": records.first_rows[partners[is_incident]],
        "score": clustering.scorer.to_public_score(raw_scores[is_incident]),
    }
    selected = pd.DataFrame({"position": positions, "record": records.row_to_record[positions]})
    return selected.merge(pd.DataFrame(links | {"record": endpoints[is_incident]}), on="record")
