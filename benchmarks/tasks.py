"""Labelled tables as tasks for `wb.dedupe` or `wb.link` with default settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.scores import PairCounts, get_true_pair_mask, score_clusters, score_links


@dataclass(frozen=True)
class Task:
    """One table to deduplicate or two to link, each with the ground truth in `entity`."""

    tables: tuple[pd.DataFrame, ...]

    @classmethod
    def from_tables(cls, tables: pd.DataFrame | tuple[pd.DataFrame, ...]) -> Task:
        """Create a task. A pair of tables, or one table with a `source` column, is a link task.

        A table is split by `source`, and each side loses the columns that are empty on that side.
        """
        if isinstance(tables, tuple):
            return cls(tables)
        if "source" not in tables:
            return cls((tables,))
        sides = [side for _, side in tables.groupby("source")]
        if len(sides) != 2 or tables["source"].hasnans:
            sources = tables["source"].drop_duplicates().head(5).tolist()
            raise ValueError(f"Column 'source' must have two values and no nulls, got {sources}.")
        return cls(tuple(side.drop(columns="source").dropna(axis=1, how="all") for side in sides))

    @property
    def columns(self) -> list[str]:
        """The distinct data columns of all tables."""
        names = dict.fromkeys(name for table in self.tables for name in table)
        return [name for name in names if name != "entity"]

    @property
    def row_count(self) -> int:
        return sum(map(len, self.tables))

    def map_tables(self, transform: Callable[[pd.DataFrame], pd.DataFrame]) -> Task:
        return Task(tuple(map(transform, self.tables)))

    def run_matcher(self) -> Any:
        """Return the result of `wb.link` or `wb.dedupe` on the tables without `entity`."""
        tables = [table.drop(columns="entity") for table in self.tables]
        return wb.link(*tables) if len(tables) == 2 else wb.dedupe(*tables)

    def score_result(self, result: Any) -> PairCounts:
        entities = [table["entity"] for table in self.tables]
        if len(entities) == 2:
            return score_links(result.pairs, *entities)
        return score_clusters(entities[0], result.labels)

    def compute_merged_fraction(self, result: Any) -> float:
        """Return the fraction of rows that `result` merges into another row."""
        if len(self.tables) == 2:
            return len(result.pairs) / self.row_count
        return 1 - result.labels.nunique() / self.row_count

    def get_true_pair_mask(self, pairs: pd.DataFrame) -> np.ndarray:
        return get_true_pair_mask(pairs, self.tables[0]["entity"], self.tables[-1]["entity"])
