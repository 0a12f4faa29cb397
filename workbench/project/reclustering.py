"""Reclustering of only the rows that a change affects."""

from typing import NamedTuple

import numpy as np

from workbench.clustering.decisions import Decisions
from workbench.pipeline.results import ClusteringResult
from workbench.project.ambiguity import cluster_with_ambiguity_check
from workbench.project.entity_ids import EntityIdAssignment, assign_entity_ids
from workbench.project.regions import ClusteringRegion, find_affected_rows
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.transaction import Transaction
from workbench.utils.errors import issue_warnings


class ReclusterResult(NamedTuple):
    """A region's clustering, and the entity of each of its rows."""

    region: ClusteringRegion
    clustering: ClusteringResult
    entity_ids: np.ndarray


def recluster_all_rows(
    transaction: Transaction, unconstrained: ClusteringResult | None = None
) -> ReclusterResult | None:
    """Cluster all live rows. `unconstrained` is the clustering that their links came from."""
    region = ClusteringRegion(
        transaction.snapshot, transaction.snapshot.get_live_rows(), unconstrained
    )
    if not len(region.rows):
        return None
    return _record_assignment(
        transaction,
        region,
        *_cluster_region(transaction, region, region.rows[:0], bool(unconstrained)),
    )


def recluster_rows(
    transaction: Transaction, seed_rows: np.ndarray, *, recheck_ambiguous: bool = False
) -> ReclusterResult | None:
    """Cluster the region of `seed_rows`, expanding it until its boundary rows are unchanged.

    Set `recheck_ambiguous` if there is new evidence.
    """
    config = transaction.snapshot.config
    if len(seed_rows) and (config.scorer or config.clusterer):
        # Only the default stages give the same result on a region as on the whole table.
        seed_rows = transaction.snapshot.get_live_rows()
    while len(seed_rows):
        rows, boundary_rows = find_affected_rows(transaction.snapshot, seed_rows)
        region = ClusteringRegion(transaction.snapshot, rows)
        clustering, assignment = _cluster_region(
            transaction, region, boundary_rows, recheck_ambiguous
        )
        is_reassigned = assignment.entity_ids != region.previous_entity_ids
        is_in_changed_entity = np.isin(
            assignment.entity_ids,
            np.append(
                assignment.entity_ids[is_reassigned], region.previous_entity_ids[is_reassigned]
            ),
        )
        changed_boundary_rows = np.setdiff1d(
            np.intersect1d(rows[is_in_changed_entity], boundary_rows), seed_rows
        )
        if not len(changed_boundary_rows):
            return _record_assignment(transaction, region, clustering, assignment)
        seed_rows = np.union1d(seed_rows, rows[is_in_changed_entity])
    return None


def warn_of_giant_cluster(snapshot: ProjectSnapshot) -> None:
    """Issue a warning if the standing rules force a giant cluster among the live rows."""
    rules = Decisions(**snapshot.config.standing_rules)
    if rules.always:
        table = snapshot.to_indexed_frame(snapshot.get_live_rows(), snapshot.config.columns)
        issue_warnings(rules.to_constraints(table).diagnostics)


def _cluster_region(
    transaction: Transaction,
    region: ClusteringRegion,
    boundary_rows: np.ndarray,
    recheck_ambiguous: bool,
) -> tuple[ClusteringResult, EntityIdAssignment]:
    if recheck_ambiguous:
        ambiguous_rows = np.setdiff1d(
            np.array(region.find_ambiguous_rows(), np.int32), boundary_rows
        )
        clustering = cluster_with_ambiguity_check(
            transaction,
            region,
            np.append(ambiguous_rows, region.rows[region.rows >= transaction.first_new_row]),
        )
    else:
        clustering = region.cluster_rows(region.build_decisions())
    labels = clustering.dendrogram.compute_labels(region.threshold)
    return clustering, assign_entity_ids(
        region.previous_entity_ids, labels, region.tie_break_keys, transaction.next_id
    )


def _record_assignment(
    transaction: Transaction,
    region: ClusteringRegion,
    clustering: ClusteringResult,
    assignment: EntityIdAssignment,
) -> ReclusterResult:
    if clustering.constraints.diagnostics and region.rows[-1] >= transaction.first_new_row:
        warn_of_giant_cluster(transaction.snapshot)  # A cluster may be giant only for its region.
    transaction.assign_entities(region.rows, assignment.entity_ids, assignment.merged)
    transaction.next_id = assignment.next_id
    transaction.entity_counts["appeared"] += assignment.appeared_count
    transaction.entity_counts["merged"] += len(assignment.merged)
    transaction.entity_counts["split"] += len(assignment.split)
    return ReclusterResult(region, clustering, assignment.entity_ids)
