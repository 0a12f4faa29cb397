"""The five output tables of masterize, with the caller's IDs, labels and raw values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.comparison.points_rule import PairSimilarities, compute_pair_similarities
from workbench.pipeline.masterize.assignment import MasterAssignment, MasterizePipeline
from workbench.pipeline.masterize.inputs import MasterizeInput
from workbench.utils.arrays import concatenate_ranges, invert_permutation
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

STATUSES = ["kept", "outscored", "cut"]


@dataclass(frozen=True, eq=False)
class MasterizeTableBuilder:
    """Builds each output on demand. Row numbers cover the table, then `against`."""

    sources: Sequence[MasterizeInput]
    id_ranks: np.ndarray
    pipeline: MasterizePipeline
    assignment: MasterAssignment

    @cached_property
    def _positions(self) -> np.ndarray:
        """The position of each row in the sort order."""
        return invert_permutation(self.pipeline.records.rows)

    @cached_property
    def master_rows(self) -> np.ndarray:
        """The master of each row of the table."""
        positions = self._positions[: len(self.sources[0].table)]
        return self.pipeline.records.rows[self.assignment.masters[positions]]

    @cached_property
    def _rows_by_id(self) -> np.ndarray:
        """The rows of the table in the order of their IDs."""
        return invert_permutation(self.id_ranks[: len(self.sources[0].table)])

    @cached_property
    def _is_master(self) -> np.ndarray:
        return self.assignment.masters[self._positions] == self._positions

    def _take_ids(self, rows: np.ndarray) -> Any:
        return _concatenate_series([source.ids for source in self.sources]).array.take(rows)

    def build_labels(self) -> pd.Series:
        """Return the master's ID for each row of the table, in the table's order."""
        return pd.Series(
            self._take_ids(self.master_rows), self.sources[0].table.index, name="master_id"
        )

    def build_masters(self) -> pd.DataFrame:
        """Return the master rows sorted by ID: those of `against`, then the table's."""
        table = self.sources[0]
        table_masters = table.table.take(self._rows_by_id[self._is_master[self._rows_by_id]])
        if len(self.sources) == 1:
            return table_masters
        against = self.sources[1]
        reference_masters = against.table.take(
            invert_permutation(self.id_ranks[len(table.table) :])
        )
        names = table.map_columns_to(against)
        collision_renames = {
            column: f"{column}_table"
            for column in table_masters
            if column in names.values() and column not in names
        }
        parts = {
            "against": reference_masters,
            "table": table_masters.rename(columns=collision_renames | names),
        }
        return pd.concat([part.assign(master_in=name) for name, part in parts.items()])

    def build_crosswalk(self) -> pd.DataFrame:
        """Return one row per input row, sorted by ID."""
        table, rule, links = self.sources[0], self.pipeline.rule, self.assignment.links
        rows, positions = self._rows_by_id, self._positions[self._rows_by_id]
        linked = links.target[positions] >= 0
        patterns = np.where(linked, links.tag[positions], len(rule.totals) - 1)
        targets = np.where(linked, self.pipeline.records.rows[links.target[positions]], rows)
        columns: dict[Any, Any] = {
            "source_id": self._take_ids(rows),
            "master_id": self._take_ids(self.master_rows[rows]),
            "linked_to": self._take_ids(targets),
            **self._build_score_columns(patterns),
        }
        if "name" in rule.points:
            columns["names_differ"] = ~rule.agrees_on("name", patterns)
        if len(self.sources) > 1:
            columns["master_in"] = np.where(linked, "against", "table")
        if table.partition_column is not None:
            name = "partition" if table.partition_column in columns else table.partition_column
            columns[name] = table.table[table.partition_column].array.take(rows)
        return pd.DataFrame(columns, table.table.index.take(rows))

    def count_name_mismatches(self) -> int:
        """Return the number of links on which the names disagree."""
        rule, links = self.pipeline.rule, self.assignment.links
        if "name" not in rule.points:
            return 0
        return int((~rule.agrees_on("name", links.tag[links.target >= 0])).sum())

    def _build_score_columns(self, patterns: np.ndarray) -> dict[str, Any]:
        field_points = self.pipeline.rule.compute_field_points(patterns)
        totals = self.pipeline.rule.totals[patterns].astype(np.result_type(*field_points.values()))
        return {
            **{f"{field}_score": points for field, points in field_points.items()},
            "total": totals,
        }

    def build_report(self) -> pd.DataFrame:
        """Return the crosswalk with the source and master values of each field."""
        report = self.build_crosswalk()
        for field in self.pipeline.rule.points:
            values = _concatenate_series(
                [source.get_raw_values(field) for source in self.sources]
            ).array
            for side, rows in (
                ("source", self._rows_by_id),
                ("master", self.master_rows[self._rows_by_id]),
            ):
                column_index = report.columns.get_loc(f"{field}_score")
                report.insert(
                    column_index, f"{side}_{field}", values.take(rows), allow_duplicates=True
                )
        return report

    def build_summary(self) -> pd.DataFrame:
        """Return record count, master count and compression by partition and overall."""
        records, names = self.pipeline.records, []
        record_counts, master_counts = [len(records.rows)], [int(self._is_master.sum())]
        if self.sources[0].partition_column is not None:
            partitions = np.repeat(records.search.partitions, records.run_sizes)
            _, first_positions, counts = np.unique(
                partitions, return_index=True, return_counts=True
            )
            partition_values = _concatenate_series(
                [source.table[source.partition_column] for source in self.sources]
            )
            names = partition_values.take(records.rows[first_positions]).tolist()
            record_counts = [*counts, *record_counts]
            master_counts = [
                *np.bincount(partitions[self._is_master[records.rows]]),
                *master_counts,
            ]
        index = pd.Index([*names, "overall"], name="partition")
        summary = pd.DataFrame({"records": record_counts, "masters": master_counts}, index)
        merged_count = summary["records"] - summary["masters"]
        return summary.assign(compression=100 * merged_count / summary["records"].clip(lower=1))

    def build_candidates(self) -> pd.DataFrame:
        """Return every scored pair that reached the minimum total."""
        runs, (pair, later, earlier) = self._expand_candidate_pairs()
        greedy_links, rows = self.assignment.greedy_links, self.pipeline.records.rows
        level = self.pipeline.get_merge_level(later, earlier)
        compared = np.flatnonzero(
            np.minimum(greedy_links.merge_levels[later], greedy_links.merge_levels[earlier])
            >= level
        )
        compared = compared[np.lexsort([earlier[compared], self.id_ranks[rows[later[compared]]]])]
        pair, later, earlier = pair[compared], later[compared], earlier[compared]
        conditions = [
            greedy_links.links.target[later] == earlier,
            greedy_links.cut_targets[later] == earlier,
        ]
        status = np.select(
            conditions, [STATUSES.index("kept"), STATUSES.index("cut")], STATUSES.index("outscored")
        )
        similarities = zip(self.pipeline.rule.points, runs.similarities, strict=True)
        return pd.DataFrame(
            {
                "source_id": self._take_ids(rows[later]),
                "candidate_id": self._take_ids(rows[earlier]),
                **{f"{field}_similarity": values[pair] for field, values in similarities},
                **self._build_score_columns(runs.compute_patterns(self.pipeline.rule)[pair]),
                "status": pd.Index(STATUSES).take(status),
            }
        )

    def _expand_candidate_pairs(
        self,
    ) -> tuple[PairSimilarities, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Return the run pairs, and each record pair's run pair index and two positions."""
        records, rule, cache = self.pipeline.records, self.pipeline.rule, self.pipeline.candidates
        limit_error = WorkbenchError(
            f"There are more than {cache.max_pairs:,} candidates to list. The masters are "
            "complete. Use stricter thresholds or a partition.",
            code="too_many_candidates",
            remedy=Remedy("Alternatively, raise the limit", "max_pairs"),
        )
        if not (cache.cached_pairs and cache.covers_rule(rule)):
            raise limit_error
        duplicate_runs = np.flatnonzero(
            (records.run_sizes > 1) & rule.is_candidate[records.filled_patterns]
        ).astype(np.int32)
        within_runs = compute_pair_similarities(
            records.search.fields, duplicate_runs, duplicate_runs
        )
        runs = PairSimilarities(
            *(
                np.concatenate(arrays, axis=-1)
                for arrays in zip(cache.cached_pairs, within_runs, strict=True)
            )
        )
        counts = (
            records.run_sizes[runs.left]
            * records.run_sizes[runs.right]
            * rule.is_candidate[runs.compute_patterns(rule)]
        )
        sizes = records.run_sizes[duplicate_runs]
        if counts.sum() - (sizes * (sizes + 1) // 2).sum() > cache.max_pairs:
            raise limit_error
        pair = np.repeat(np.arange(len(counts)), counts)
        pair_offsets = concatenate_ranges(np.zeros_like(counts), counts)
        left_offsets, right_offsets = np.divmod(pair_offsets, records.run_sizes[runs.right[pair]])
        later, earlier = (
            records.run_starts[runs.left[pair]] + left_offsets,
            records.run_starts[runs.right[pair]] + right_offsets,
        )
        is_ordered = later > earlier
        return runs, (pair[is_ordered], later[is_ordered], earlier[is_ordered])


def _concatenate_series(columns: Sequence[pd.Series]) -> pd.Series:
    """Concatenate `columns`. Mixed dtypes become object, so that no long ID is rounded."""
    if len({column.dtype for column in columns}) > 1:
        columns = [column.astype(object) for column in columns]
    return pd.concat(columns, ignore_index=True)
