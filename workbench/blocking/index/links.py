"""The direct links of a table under a list of directives, with pair and bucket statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.blocking.index.buckets import DirectiveBuckets, build_buckets
from workbench.blocking.index.plans import allocate_neighborhood_buffers, fit_directive_plan
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig
from workbench.kernels.blocking.field_neighborhoods import FIELD_COLUMN, write_agreement_masks
from workbench.kernels.graph.union_find import find_connected_components
from workbench.kernels.pairs import sort_unique, unpack_pairs
from workbench.kernels.text.buffers import as_readonly
from workbench.standardize.text_conversion import to_text
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.diagnostics import Remedy
from workbench.utils.formatting import format_large_number

LARGE_BUCKET_ROWS = 1000
MIN_GROUPS_REMEDY = Remedy("Alternatively, require more groups to agree", "min_groups")
_BUCKETS_EXAMINED = 200
_SAMPLED_ROWS = 20_000
_SAMPLED_LINKS = 1_000_000
_FIRST_BATCH_ROWS = 8
_MAX_LABEL_LENGTH = 60


class LargeBucket(NamedTuple):
    """Rows that share a key. A fuzzy field is represented by its most frequent value."""

    directive_index: int
    shared_values: tuple[tuple[str, int], ...]  # (column, code of the value)
    example_row: int  # a row with those values
    rows: np.ndarray

    def format_label(self, table: pd.DataFrame) -> str:
        """Return the shared values as they appear in `table`: `city = 'Exton'`."""
        row = {str(name): value for name, value in table.iloc[[self.example_row]].items()}
        texts = {name: str(to_text(row[name].iloc[0])) for name, _ in self.shared_values}
        return ", ".join(f"{name} = {_truncate_text(text)!r}" for name, text in texts.items())

    def format_description(self, table: pd.DataFrame, id_count: int | None = None) -> str:
        """Return a sentence with the row count, or `id_count` if given, and the pair count."""
        count, unit = (len(self.rows), "rows") if id_count is None else (id_count, "IDs")
        pairs = format_large_number(count * (count - 1) / 2)
        return (
            f"{count:,} {unit} share {self.format_label(table)}, which alone makes {pairs} pairs."
        )


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"


@dataclass(frozen=True, eq=False)
class DeletionNeighborhoods:
    """Records, and their buckets under each directive."""

    config: IndexConfig
    records: IndexRecords
    buckets: tuple[DirectiveBuckets, ...]

    @classmethod
    def from_records(
        cls, records: IndexRecords, config: IndexConfig, budget: float
    ) -> DeletionNeighborhoods:
        """Bucket `records`. Raise `ResourceLimitError` before allocating over `budget` bytes."""
        buckets: list[DirectiveBuckets] = []
        for directive in config.directives:
            allocated_bytes = records.nbytes + sum(
                directive_buckets.entries.nbytes for directive_buckets in buckets
            )
            buckets.append(
                build_buckets(
                    records, fit_directive_plan(directive, config, records), budget, allocated_bytes
                )
            )
        return cls(config, records, tuple(buckets))

    @cached_property
    def has_key(self) -> np.ndarray:
        """A mask of the records that have a key under any directive."""
        return np.any([directive_buckets.has_key for directive_buckets in self.buckets], axis=0)

    @cached_property
    def keyless_row_count(self) -> int:
        """The number of rows that have no key and therefore no link."""
        return int(self.records.row_counts[~self.has_key].sum())

    def build_notes(self) -> list[str]:
        """Return a note on the rows without keys, if there are any."""
        if not self.keyless_row_count:
            return []
        return [
            f"{self.keyless_row_count:,} of {len(self.records.row_to_record):,} rows have no key "
            "and link to nothing: a required group is empty, or too few of the named fields are "
            "filled."
        ]

    def find_components(self) -> np.ndarray:
        """Label each record with the smallest record of its connected component."""
        roots = np.arange(len(self.records), dtype=np.int32)
        for directive_buckets in self.buckets:
            parents = [roots, *directive_buckets.build_forests()]
            children = np.tile(np.arange(len(roots), dtype=np.int32), len(parents))
            roots = find_connected_components(len(roots), children, np.concatenate(parents))
        return roots

    def find_neighbors(self, record_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct (index into `record_indices`, record) links, with self-links."""
        record_codes = self.records.record_codes
        packed_links = [
            pack_ordered_pairs(*batch)
            for directive_buckets in self.buckets
            for batch in directive_buckets.find_links(record_codes, record_indices)
        ]
        return unpack_pairs(sort_unique(np.concatenate([np.empty(0, np.int64), *packed_links])))

    def count_pairs(self) -> tuple[float, np.ndarray]:
        """Return the number of linked row pairs, estimated if large, and examples as (k, 2)."""
        records, row_count = self.records, len(self.records.row_to_record)
        order = np.random.default_rng(0).choice(
            row_count, min(row_count, _SAMPLED_ROWS), replace=False
        )
        degree_sum, link_count, sampled_count, examples = 0, 0, 0, [np.empty((0, 2), np.int64)]
        while sampled_count < len(order) and link_count < _SAMPLED_LINKS:
            batch = order[sampled_count : 2 * sampled_count + _FIRST_BATCH_ROWS]
            record_indices = records.row_to_record[batch].astype(np.int64)
            query_indices, neighbors = self.find_neighbors(record_indices)
            degree_sum += int(records.row_counts[neighbors].sum()) - int(
                self.has_key[record_indices].sum()
            )
            link_count, sampled_count = link_count + len(neighbors), sampled_count + len(batch)
            partners = records.record_rows.members[records.record_rows.offsets[neighbors]]
            examples.append(_deduplicate_pairs(batch[query_indices], partners))
        return degree_sum / max(sampled_count, 1) * row_count / 2, np.concatenate(examples)

    def find_large_buckets(self, count: int, row_threshold: int) -> list[LargeBucket]:
        """Return up to `count` distinct buckets of over `row_threshold` rows, largest first."""
        large_buckets = [
            large_bucket
            for directive_index in range(len(self.buckets))
            for large_bucket in self._iter_large_buckets(directive_index, count, row_threshold)
        ]
        return sorted(large_buckets, key=lambda large_bucket: -len(large_bucket.rows))[:count]

    def _iter_large_buckets(
        self, directive_index: int, count: int, row_threshold: int
    ) -> Iterator[LargeBucket]:
        sizes: dict[tuple, int] = {}
        for weight, open_fields, members in self.buckets[directive_index].find_largest(
            _BUCKETS_EXAMINED, row_threshold
        ):
            if sum(size >= weight for size in sizes.values()) >= count:
                return
            large_bucket = self._describe_bucket(directive_index, open_fields, members)
            if len(large_bucket.rows) > row_threshold and large_bucket.shared_values not in sizes:
                sizes[large_bucket.shared_values] = len(large_bucket.rows)
                yield large_bucket

    def _describe_bucket(
        self, directive_index: int, open_fields: int, members: np.ndarray
    ) -> LargeBucket:
        """Return the `members` that agree in `open_fields` with the bucket's modal record."""
        records, plan = self.records, self.buckets[directive_index].plan
        modal_records = members
        for field in range(plan.open_field_count):
            codes, _ = pd.factorize(records.codes[modal_records, plan.fields[field, FIELD_COLUMN]])
            modal_records = modal_records[
                codes == np.bincount(codes, records.row_counts[modal_records]).argmax()
            ]
        pivot, agreement_masks = int(modal_records[0]), np.empty(len(members), np.int64)
        code_points = allocate_neighborhood_buffers(plan, records.max_value_length).code_points
        write_agreement_masks(
            records.record_codes, pivot, as_readonly(members), plan, code_points, agreement_masks
        )
        is_member = (agreement_masks != 0) & (agreement_masks & open_fields == open_fields)
        shared_mask = int(np.bitwise_and.reduce(agreement_masks[is_member]))
        columns = sorted(
            column
            for position, column in enumerate(plan.fields[:, FIELD_COLUMN])
            if shared_mask >> position & 1
        )
        values = tuple(
            (self.config.column_names[column], int(records.codes[pivot, column]))
            for column in columns
        )
        example = int(records.record_rows.members[records.record_rows.offsets[pivot]])
        return LargeBucket(
            directive_index,
            values,
            example,
            records.record_rows.expand_members(members[is_member])[1],
        )


def _deduplicate_pairs(rows: np.ndarray, partners: np.ndarray) -> np.ndarray:
    is_distinct = rows != partners
    _, first = np.unique(rows[is_distinct], return_index=True)
    return np.sort(
        np.column_stack([rows[is_distinct][first], partners[is_distinct][first]]), axis=1
    )
