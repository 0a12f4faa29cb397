"""Answers that follow from the known entities of some rows.

`entities` holds a code per row, which is negative if the entity is unknown.
"""

import numpy as np
import pandas as pd

from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.pairs import pack_pairs
from workbench.pipeline.results import ScoringResult

MIN_COMPETITOR_MATCH_WEIGHT = -20.0


def list_compared_pairs(scoring: ScoringResult, entities: np.ndarray) -> np.ndarray:
    """Return the plausible pairs of rows whose `entities` are known, by descending score."""
    known_rows = np.flatnonzero(entities >= 0)[::-1]
    representatives = np.full(len(scoring.records), -1)
    representatives[scoring.records.row_to_record[known_rows]] = known_rows
    pairs = scoring.pairs
    min_score = min(MIN_COMPETITOR_MATCH_WEIGHT, scoring.scorer.min_raw_score)
    is_known = (representatives[pairs.left] >= 0) & (representatives[pairs.right] >= 0)
    pairs = pairs.take(is_known & (pairs.raw_score >= min_score))
    pairs = pairs.take(np.argsort(-pairs.raw_score, kind="stable"))
    return representatives[np.column_stack([pairs.left, pairs.right])]


def select_best_per_row(row_pairs: np.ndarray) -> np.ndarray:
    """Return those of the ranked `row_pairs` that are the first of one of their rows."""
    is_first = ~pd.Index(row_pairs.ravel()).duplicated()
    return row_pairs[is_first.reshape(-1, 2).any(axis=1)]


def connect_entities(compared: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """Return pairs that connect the rows of each known entity, preferring the ranked `compared`."""
    pairs = select_best_per_row(compared[np.equal(*entities[compared].T)])
    components = find_connected_components(len(entities), *pairs.astype(np.int32).T.copy())
    roots = np.flatnonzero((entities >= 0) & ~pd.Index(components).duplicated())
    roots = roots[np.argsort(entities[roots], kind="stable")]
    chain = np.column_stack([roots[:-1], roots[1:]])
    return np.concatenate([pairs, chain[np.equal(*entities[chain].T)]])


def separate_entities(compared: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """Return one of the ranked `compared` for each known entity and its closest other."""
    pairs = compared[np.not_equal(*entities[compared].T)]
    is_first = ~pd.Index(entities[pairs].ravel()).duplicated()
    return pairs[is_first.reshape(-1, 2).any(axis=1)]


def find_conflicting_rows(labels: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """Return a pair of rows for every two known `entities` that share one of the clusters."""
    rows = np.flatnonzero(entities >= 0)
    members = pd.DataFrame({"cluster": labels[rows], "entity": entities[rows], "row": rows})
    members = members.drop_duplicates(["cluster", "entity"])
    joined = members.merge(members, on="cluster").query("entity_x < entity_y")
    is_repeated = pd.Index(pack_pairs(joined.entity_x.to_numpy(), joined.entity_y.to_numpy()))
    return joined[["row_x", "row_y"]].to_numpy()[~is_repeated.duplicated()]
