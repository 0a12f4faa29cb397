"""Immutable segments of a project: the rows of one import, and the links of one change.

Every version of a record has a distinct row number. Segments load lazily and are searched through
sorted indexes, so the cost of a small change does not depend on the project's size.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench import __version__
from workbench.clustering.standing_rules import encode_rule_values
from workbench.kernels.pairs import pack_pairs, unpack_pairs
from workbench.records.values import combine_hashes, hash_strings
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.arrays import concatenate_ranges

# Stored blocking keys of another version are rebuilt before they are searched. Increment the
# suffix when standardisation or key generation changes between two releases.
KEY_VERSION = f"{__version__}+keys.3"

TableLoader = Callable[[str], pa.Table]  # Loads a change's table by name; empty if absent.
ColumnJoins = Mapping[str, list[list[str]]]  # See `ProjectConfig.joins`.
_KEY_SHIFT = np.uint64(32)


class SortedKeyIndex:
    """A sorted index from the low 32 bits of integer keys to their positions."""

    def __init__(self, keys: np.ndarray) -> None:
        self._sorted = keys.astype(np.uint64) << _KEY_SHIFT | np.arange(len(keys), dtype=np.uint64)
        self._sorted.sort()

    def find(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each hit, its index in `queries` and its index in the keys."""
        lower_bounds = queries.astype(np.uint64) << _KEY_SHIFT
        order = np.argsort(lower_bounds)  # Sorted queries have better cache locality.
        starts = np.searchsorted(self._sorted, lower_bounds[order])
        counts = np.searchsorted(self._sorted, lower_bounds[order] | np.uint64(0xFFFFFFFF)) - starts
        hits = concatenate_ranges(starts, counts)
        return np.repeat(order, counts), self._sorted[hits].astype(np.uint32).astype(np.int32)


class RowSegment:
    """The rows of one import, numbered from `first_row`.

    `column_mapping` maps the imported headers to project columns.
    """

    def __init__(
        self,
        source: str,
        first_row: int,
        row_count: int,
        column_mapping: Mapping[str, str],
        load_table: TableLoader,
    ) -> None:
        self.source = source
        self.first_row = first_row
        self.row_count = row_count
        self.column_mapping = column_mapping
        self.load_table = load_table
        self._rule_indexes: dict[Hashable, tuple[np.ndarray, SortedKeyIndex]] = {}

    @cached_property
    def ids(self) -> pa.Array:
        return to_text_array(self.load_table("ids")["source_id"])

    @cached_property
    def _values(self) -> dict[str, pa.Array]:
        tables = map(self.load_table, ("rows", "fixed"))
        stored_columns = {name: table[name] for table in tables for name in table.column_names}
        return {
            column: to_text_array(stored_columns[header])
            for header, column in self.column_mapping.items()
        }

    def get_column(self, name: str, indices: np.ndarray | None, joins: ColumnJoins) -> pa.Array:
        """Return a project column, `source` or `source_id`, at `indices` or in full.

        `joins` fill its missing values.
        """
        values = self._get_stored_column(name, indices)
        for parts in joins.get(name, ()):
            columns = [self._get_stored_column(p, indices) for p in parts if p in self._values]
            if len(columns) > 1:
                values = pc.coalesce(values, _join_parts(columns))
        return values

    def _get_stored_column(self, name: str, indices: np.ndarray | None) -> pa.Array:
        row_count = self.row_count if indices is None else len(indices)
        if name == "source":
            return pa.repeat(pa.scalar(self.source, TEXT_TYPE), row_count)
        values = self.ids if name == "source_id" else self._values.get(name)
        if values is None:
            return pa.nulls(row_count, TEXT_TYPE)
        return values if indices is None else values.take(indices)

    @cached_property
    def _id_index(self) -> SortedKeyIndex:
        return SortedKeyIndex(hash_strings(self.ids))

    def find_ids(self, ids: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Return the index in `ids` and the row number of each id that the segment holds."""
        query_indices, indices = self._id_index.find(hash_strings(ids))
        is_equal = np.asarray(pc.equal(ids.take(query_indices), self.ids.take(indices)))
        return query_indices[is_equal], indices[is_equal] + self.first_row

    def find_rows_by_hash(
        self, names: tuple[str, ...], queries: np.ndarray, joins: ColumnJoins
    ) -> np.ndarray:
        """Return the rows whose rule hash of columns `names` is in `queries`, with collisions."""
        key = names, repr([joins.get(name) for name in names])
        if key not in self._rule_indexes:
            indices, hashes = hash_rule_values([self.get_column(n, None, joins) for n in names])
            self._rule_indexes[key] = indices, SortedKeyIndex(hashes)
        indices, key_index = self._rule_indexes[key]
        return indices[key_index.find(queries)[1]] + self.first_row


def _join_parts(columns: list[pa.Array]) -> pa.Array:
    """Return the values of each row of `columns`, separated by spaces, or null if it has none."""
    joined = pc.binary_join_element_wise(
        *(column.fill_null("") for column in columns), pa.scalar(" ", TEXT_TYPE)
    )
    joined = pc.utf8_trim_whitespace(pc.replace_substring_regex(joined, " +", " "))
    return pc.if_else(pc.equal(joined, ""), pa.scalar(None, TEXT_TYPE), joined)


def hash_rule_values(columns: list[pa.Array | pa.ChunkedArray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and hashes of the rows that have a value in all `columns` of a rule."""
    encoded = list(map(encode_rule_values, columns))
    indices = np.flatnonzero(np.min([codes for codes, _ in encoded], axis=0) >= 0).astype(np.int32)
    return indices, combine_hashes(
        [hash_strings(values)[codes[indices]] for codes, values in encoded]
    )


class LinkSegment:
    """The candidate pairs that one change kept, and the blocking keys of its new rows."""

    def __init__(self, load_table: TableLoader, key_version: str) -> None:
        self._load, self.key_version = load_table, key_version

    @cached_property
    def blocking_keys(self) -> dict[str, np.ndarray]:
        table = self._load("keys")
        return {name: table[name].to_numpy() for name in table.column_names}

    @cached_property
    def links(self) -> np.ndarray:
        """Packed pairs of rows."""
        return pack_pairs(*(column.to_numpy() for column in self._load("links").columns))

    @cached_property
    def _endpoint_index(self) -> SortedKeyIndex:
        return SortedKeyIndex(np.concatenate(unpack_pairs(self.links)))

    def find_incident_links(self, rows: np.ndarray, row_count: int) -> np.ndarray:
        """Return the links of `rows`, possibly repeated. The project has `row_count` rows."""
        if len(rows) * 20 > row_count:  # A full scan is then faster than binary search.
            is_selected = np.zeros(row_count, bool)
            is_selected[rows] = True
            return self.links[
                np.logical_or(*(is_selected[endpoints] for endpoints in unpack_pairs(self.links)))
            ]
        return self.links[self._endpoint_index.find(rows)[1] % max(len(self.links), 1)]
