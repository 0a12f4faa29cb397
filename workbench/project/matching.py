"""Selection of the least matching work that brings a project up to date with a change."""

import numpy as np

from workbench.project.column_joins import update_joins
from workbench.project.incremental import link_all_rows, link_incrementally
from workbench.project.reclustering import ReclusterResult, recluster_all_rows, recluster_rows
from workbench.project.transaction import Transaction
from workbench.scoring.model import Model

RETRAIN_GROWTH_RATIO = 0.5  # Retrain once this fraction of the training rows has been added.


def count_new_rows(transaction: Transaction) -> bool:
    """Add the new rows to the count since training. Return whether they outgrow the model."""
    config = transaction.snapshot.config
    new_count = len(transaction.snapshot.entity_ids) - transaction.first_new_row
    added_count = config.rows_added_since_training + new_count
    transaction.update_config(rows_added_since_training=added_count)
    return new_count > 0 and added_count >= RETRAIN_GROWTH_RATIO * config.training_row_count


def rematch_rows(
    transaction: Transaction,
    invalidated_rows: np.ndarray,
    *,
    model: Model | None = None,
    retrain: bool = False,
    seed_rows: np.ndarray | None = None,
) -> ReclusterResult | None:
    """Link and cluster what `transaction` has changed: its new rows, or all under new settings.

    Parameters
    ----------
    invalidated_rows : Live rows that lost a link or a row of their entity.
    model : A user-supplied model that replaces the current one.
    retrain : Whether to train a new model.
    seed_rows : Further rows to recluster, whose links are unchanged.
    """
    snapshot, previous = transaction.snapshot, transaction.committed.config
    if update_joins(transaction) and not snapshot.config.is_model_user_supplied:
        retrain = True
    config, live_rows = snapshot.config, snapshot.get_live_rows()
    if not len(live_rows):
        return None
    if model and model is not config.model:
        return recluster_all_rows(transaction, link_all_rows(transaction, model))
    is_schema_changed = config.schema_settings != previous.schema_settings
    if retrain or not config.model or (is_schema_changed and config.model is previous.model):
        return recluster_all_rows(transaction, link_all_rows(transaction, None))
    if config.model is not previous.model or config.blocking_settings != previous.blocking_settings:
        return recluster_all_rows(transaction, link_all_rows(transaction, config.model))
    new_rows = live_rows[live_rows >= transaction.first_new_row]
    changed_rows = np.append(new_rows, invalidated_rows)
    if len(changed_rows):
        link_incrementally(transaction, new_rows, invalidated_rows)
    if config.clustering_settings != previous.clustering_settings:
        if not len(changed_rows):
            return recluster_all_rows(transaction)
        seed_rows = live_rows
    return recluster_rows(
        transaction,
        changed_rows if seed_rows is None else np.union1d(changed_rows, seed_rows),
        recheck_ambiguous=bool(len(changed_rows)),
    )
