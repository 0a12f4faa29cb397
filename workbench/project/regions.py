"""Independently clustered regions of a project, and the region that a change affects."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.clustering.decisions import SAME, Answer, Decisions
from workbench.clustering.standing_rules import get_rule_columns
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.dedupe import recluster_table
from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.project.incremental import find_positions, score_stored_links
from workbench.project.snapshot import (
    AMBIGUOUS_ROWS,
    ANSWERS,
    KEY_COLUMNS,
    NO_ENTITY,
    ProjectSnapshot,
)
from workbench.project.storage.segments import hash_rule_values
from workbench.records.values import hash_strings
from workbench.scoring.base import resolve_threshold
from workbench.standardize.text_conversion import to_text_array

MIN_REGION_ROWS = 300  # A connected component up to this size is always reclustered in full.
MAX_LOOKUP_ROWS = 3000  # Above this row count, one scan of all annotations beats per-row lookups.


class ClusteringRegion:
    """Ascending live `rows` that form complete entities, with their links and decisions."""

    def __init__(
        self,
        snapshot: ProjectSnapshot,
        rows: np.ndarray,
        unconstrained: ClusteringResult | None = None,
    ) -> None:
        """`unconstrained` is an existing clustering of exactly `rows`, without decisions."""
        self.snapshot, self.rows, self._unconstrained = snapshot, rows, unconstrained
        self.previous_entity_ids = snapshot.entity_ids[rows]

    @cached_property
    def _table_and_scoring(self) -> tuple[pd.DataFrame, ScoringResult]:
        if self._unconstrained:
            columns = self.snapshot.config.matched_columns
            return self.snapshot.to_indexed_frame(self.rows, columns), self._unconstrained
        return score_stored_links(
            self.snapshot, self.rows, self.snapshot.find_incident_links(self.rows)
        )

    @property
    def table(self) -> pd.DataFrame:
        return self._table_and_scoring[0]

    @property
    def threshold(self) -> float:
        return resolve_threshold(self.snapshot.config.threshold, self._table_and_scoring[1].scorer)

    @cached_property
    def tie_break_keys(self) -> np.ndarray:
        """A hash of each row's (source, source_id)."""
        sources, ids = map(to_text_array, self.snapshot.take(self.rows, KEY_COLUMNS).values())
        return hash_strings(sources) * np.uint64(3) + hash_strings(ids)

    def find_ambiguous_rows(self) -> list[int]:
        """Return the rows that were ambiguous when they were added."""
        annotations = self.snapshot.annotation_tables[AMBIGUOUS_ROWS]
        if len(self.rows) <= MAX_LOOKUP_ROWS:
            return [row for row in self.rows.tolist() if annotations.get(row)]
        ambiguous_rows = np.array(
            [row for row, annotation in annotations.items() if annotation], np.int32
        )
        return np.sort(ambiguous_rows[find_positions(self.rows, ambiguous_rows) >= 0]).tolist()

    def build_decisions(self) -> Decisions:
        """Return the answers, rules and held pairs that constrain `rows`."""
        answers = get_row_answers(self.snapshot, self.rows)
        answer_rows = self.snapshot.find_rows(
            [record for answer in answers for record in answer[:2]]
        )
        is_answer_inside = (find_positions(self.rows, answer_rows) >= 0).reshape(-1, 2).min(axis=1)
        annotations = self.snapshot.annotation_tables[AMBIGUOUS_ROWS]
        held_pairs = np.array(
            [pair for row in self.find_ambiguous_rows() for pair in annotations[row][1]], np.int32
        )
        held_pairs = held_pairs.reshape(-1, 2)[
            (find_positions(self.rows, held_pairs.ravel()) >= 0).reshape(-1, 2).all(1)
        ]
        return Decisions(
            answers=[
                answer
                for answer, is_inside in zip(answers, is_answer_inside, strict=True)
                if is_inside
            ],
            held=zip(*map(self.snapshot.get_record_keys, held_pairs.T), strict=True),
            **self.snapshot.config.standing_rules,
        )

    def cluster_rows(
        self, decisions: Decisions, excluded_indices: np.ndarray | None = None
    ) -> ClusteringResult:
        """Cluster under `decisions`, without the links of the rows at `excluded_indices`."""
        table, scoring = self.table, self._table_and_scoring[1]
        config = self.snapshot.config
        match_config = MatchConfig(
            model=scoring.model,
            scorer=config.scorer,
            clusterer=config.clusterer,
            decisions=decisions,
        )
        if excluded_indices is not None:
            is_excluded = np.zeros(len(scoring.records), bool)
            is_excluded[scoring.records.row_to_record[excluded_indices]] = True
            is_included = ~(is_excluded[scoring.pairs.left] | is_excluded[scoring.pairs.right])
            return recluster_table(
                table, replace(scoring, pairs=scoring.pairs.take(is_included)), match_config
            )
        return recluster_table(
            table, scoring, match_config, incremental=self._unconstrained is not None
        )


def get_row_answers(snapshot: ProjectSnapshot, rows: np.ndarray) -> list[Answer]:
    """Return the answers about `rows`, or all answers above `MAX_LOOKUP_ROWS` rows."""
    annotations = snapshot.annotation_tables[ANSWERS]
    return snapshot.get_answers(
        snapshot.get_record_keys(rows) if len(rows) <= MAX_LOOKUP_ROWS else annotations
    )


def find_affected_rows(
    snapshot: ProjectSnapshot, seed_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that a change to `seed_rows` may recluster, and their boundary rows.

    These are the connected components of `seed_rows`. If the breadth-first search exceeds its row
    limit, they are the complete entities that it has reached.
    """
    rows = frontier = sort_unique(seed_rows.astype(np.int32))
    row_limit = MIN_REGION_ROWS + 8 * len(rows)
    while len(frontier) and len(rows) <= row_limit:
        frontier = np.setdiff1d(_find_neighbours(snapshot, frontier), rows, assume_unique=True)
        rows = np.sort(np.append(rows, frontier))
    if not len(frontier):
        return rows, frontier
    entity_ids = snapshot.entity_ids[rows]
    members = np.flatnonzero(np.isin(snapshot.entity_ids, entity_ids[entity_ids > 0], kind="table"))
    rows = sort_unique(np.append(rows, members).astype(np.int32))
    external_rows = np.setdiff1d(_find_neighbours(snapshot, rows), rows, assume_unique=True)
    return rows, np.intersect1d(_find_neighbours(snapshot, external_rows), rows, assume_unique=True)


def _find_neighbours(snapshot: ProjectSnapshot, rows: np.ndarray) -> np.ndarray:
    """Return the live rows that a link, a "same" answer or an `always` rule connects to `rows`."""
    neighbours = [*unpack_pairs(snapshot.find_incident_links(rows))]
    must_link = [answer[:2] for answer in get_row_answers(snapshot, rows) if answer.verdict == SAME]
    pairs = snapshot.find_rows([record for pair in must_link for record in pair]).reshape(-1, 2)
    neighbours.append(pairs[np.isin(pairs, rows).any(axis=1) & (pairs >= 0).all(axis=1)].ravel())
    for names in map(get_rule_columns, snapshot.config.standing_rules.get("always", ())):
        values = snapshot.take(rows, names)
        hashes = sort_unique(hash_rule_values([values[name] for name in names])[1])
        neighbours += [
            segment.find_rows_by_hash(names, hashes, snapshot.config.joins)
            for segment in snapshot.row_segments
        ]
    candidates = sort_unique(np.concatenate(neighbours).astype(np.int32))
    return candidates[snapshot.entity_ids[candidates] != NO_ENTITY]
