"""Pairwise precision, recall and F1, computed identically for workbench and other tools."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class PairCounts:
    """Pairwise confusion counts. Every metric is 1 if there are no true and no predicted pairs."""

    true_positives: int
    false_positives: int
    false_negatives: int

    @property
    def error_count(self) -> int:
        return self.false_positives + self.false_negatives

    @property
    def precision(self) -> float:
        return self._compute_ratio(self.false_positives)

    @property
    def recall(self) -> float:
        return self._compute_ratio(self.false_negatives)

    @property
    def f1(self) -> float:
        return self._compute_ratio(self.error_count / 2)

    def _compute_ratio(self, error_count: float) -> float:
        return self.true_positives / (self.true_positives + error_count) if error_count else 1.0


def score_clusters(
    entities: pd.Series, labels: pd.Series | np.ndarray, sources: pd.Series | None = None
) -> PairCounts:
    """Compare `labels` with `entities` by position. With `sources`, count cross-source pairs."""
    entity_codes, label_codes = pd.factorize(entities)[0], pd.factorize(labels)[0]

    def count_pairs(groups: np.ndarray) -> int:
        if sources is None:
            return _count_pairs_within_groups(groups)
        return _count_pairs_within_groups(groups) - _count_pairs_within_groups(
            2 * groups + pd.factorize(sources)[0]
        )

    true_positives = count_pairs(entity_codes * len(entity_codes) + label_codes)
    return PairCounts(
        true_positives,
        count_pairs(label_codes) - true_positives,
        count_pairs(entity_codes) - true_positives,
    )


def _count_pairs_within_groups(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def get_true_pair_mask(
    pairs: pd.DataFrame, left_entities: pd.Series, right_entities: pd.Series
) -> np.ndarray:
    """Return a mask of the `pairs` (of index labels) whose rows have the same entity."""
    return (
        left_entities.loc[pairs["left"]].to_numpy() == right_entities.loc[pairs["right"]].to_numpy()
    )


def score_links(
    pairs: pd.DataFrame, left_entities: pd.Series, right_entities: pd.Series
) -> PairCounts:
    """Compare the accepted `pairs` with the entities of the two linked tables."""
    true_positives = int(get_true_pair_mask(pairs, left_entities, right_entities).sum())
    true_pair_count = int(
        left_entities.value_counts().mul(right_entities.value_counts(), fill_value=0).sum()
    )
    return PairCounts(true_positives, len(pairs) - true_positives, true_pair_count - true_positives)


def to_match_weight(probability: float) -> float:
    """Convert a match `probability` to a match weight (log-odds in bits)."""
    return math.log2(probability / (1 - probability))
