"""Anchor pairs: rows of two tables that probably match, found without pairing any columns.

They are mutual nearest neighbours by TF-IDF cosine over whole records, as in Bilke and Naumann
(2005), "Schema matching using duplicates". Samples and ties follow content hashes, so the result is
independent of the order of rows and columns.
"""

from collections.abc import Hashable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison.token_overlap import COSINE, TokenSets
from workbench.schema.context import NAME_ROLES
from workbench.schema.headers import is_event_header
from workbench.schema.value_overlap import ColumnProfile, hash_comparison_keys, hash_texts
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.tfidf.search import search_neighbors
from workbench.tfidf.token_sets import (
    TokenType,
    build_token_sets,
    compute_overlap,
    tokenize_texts,
)
from workbench.utils.arrays import compute_offsets
from workbench.utils.progress import check_cancelled

type TableProfile = Mapping[Hashable, ColumnProfile]
type TextColumns = dict[Hashable, pa.Array]

MAX_TEXT_LENGTH = 200
_MAX_QUERY_COUNT = 3000
_MIN_QUERIES_PER_COLUMN = 300
_MAX_SEARCH_ROWS = 20_000  # Per table.
_MAX_SEARCH_CELLS = 200_000  # Per table.
_MAX_POSTINGS = 1000
_MIN_WORD_ANCHOR_COUNT = 100  # With fewer anchors from words, n-grams are searched as well.
_REFERENCE_MARGIN_QUANTILE = 0.95
_MIN_RELATIVE_MARGIN = 0.3
_MIN_KEY_PAIR_COUNT = 10
_MIN_KEY_ADVANTAGE = 0.4
_MAX_SERIAL_KEYS = 4  # Per table.
_NAMING_ROLES = NAME_ROLES | {"place"}


class AnchorPairs(NamedTuple):
    """Each table's normalized cells, aligned by anchor pair. A missing cell is ""."""

    left: TextColumns
    right: TextColumns
    match_rate: float  # The fraction of searched rows that are in an anchor pair.

    def swap_sides(self) -> AnchorPairs:
        return self._replace(left=self.right, right=self.left)

    @property
    def pair_count(self) -> int:
        return len(next(iter(self.left.values()), ()))


class _TableSample(NamedTuple):
    """The normalized cells of some rows, in ascending order of row hash."""

    columns: dict[Hashable, EncodedColumn]
    serial_keys: list[Hashable]
    event_columns: list[Hashable]  # Empty unless another column names the rows.
    row_count: int


def find_anchor_pairs(left: TableProfile, right: TableProfile) -> AnchorPairs:
    """Return the anchor pairs of two tables, each of which has rows and columns."""
    tables = sorted((left, right), key=_count_rows)
    row_orders = [_order_distinct_rows(table) for table in tables]
    query_rows = _select_queries(tables[0], row_orders[0])
    is_query = np.zeros(_count_rows(tables[0]), bool)
    is_query[query_rows] = True
    source_rows = _limit_rows(tables[0], row_orders[0], ~is_query)
    target_rows = row_orders[1]
    if len(target_rows) > _get_row_limit(tables[1]):
        priorities = _rank_by_shared_values(tables[1], tables[0], query_rows)
        target_rows = _limit_rows(tables[1], target_rows, priorities)
    samples = [_take_sample(tables[0], source_rows), _take_sample(tables[1], target_rows)]
    queries = np.flatnonzero(is_query[source_rows])

    sets = _build_record_sets(samples, "words")
    pairs = _find_mutual_neighbors(sets, queries, samples[0].row_count)
    if len(pairs) < min(_MIN_WORD_ANCHOR_COUNT, len(queries) / 4):
        sets = _build_record_sets(samples, "ngrams")
        pairs = max(pairs, _find_mutual_neighbors(sets, queries, samples[0].row_count), key=len)
    pairs = max(pairs, _join_on_serial_keys(sets, samples), key=len)
    sides = [
        {name: _take_texts(column, rows) for name, column in sample.columns.items()}
        for sample, rows in zip(samples, pairs.T, strict=True)
    ]
    anchors = AnchorPairs(sides[0], sides[1], len(pairs) / len(queries))
    return anchors if tables[0] is left else anchors.swap_sides()


def _count_rows(table: TableProfile) -> int:
    return len(next(iter(table.values())).encoded.codes)


def _get_row_limit(table: TableProfile) -> int:
    return max(min(_MAX_SEARCH_ROWS, _MAX_SEARCH_CELLS // len(table)), _MAX_QUERY_COUNT)


def _order_distinct_rows(table: TableProfile) -> np.ndarray:
    """Return one index per distinct row, in ascending order of content hash."""
    hashes = np.zeros(_count_rows(table), np.uint64)
    for column in table.values():
        check_cancelled()
        hashes += column.encoded.broadcast_to_rows(hash_texts(column.encoded.values), 0)
    order = np.argsort(hashes)
    return order[np.append(True, np.diff(hashes[order]) != 0)]


def _select_queries(table: TableProfile, row_order: np.ndarray) -> np.ndarray:
    """Return the first rows of `row_order`, and enough further rows to cover sparse columns."""
    candidates = row_order[: 100 * _MAX_QUERY_COUNT]
    quota = min(_MIN_QUERIES_PER_COLUMN, _MAX_QUERY_COUNT * 3 // len(table))
    filled_rows = (candidates[c.encoded.codes[candidates] >= 0][:quota] for c in table.values())
    return np.unique(np.concatenate([row_order[:_MAX_QUERY_COUNT], *filled_rows]))


def _limit_rows(table: TableProfile, row_order: np.ndarray, priorities: np.ndarray) -> np.ndarray:
    """Return the rows of `row_order` with the lowest `priorities`, in their order."""
    ranking = np.argsort(priorities[row_order], kind="stable")
    return row_order[np.sort(ranking[: _get_row_limit(table)])]


def _rank_by_shared_values(
    table: TableProfile, query_table: TableProfile, query_rows: np.ndarray
) -> np.ndarray:
    """Return, per row of `table`, the row count of its rarest value that a query has too.

    A sample of the lowest counts retains the queries' matches, which a uniform sample would lose.
    """
    query_hashes = np.concatenate(
        [
            column.encoded._replace(codes=column.encoded.codes[query_rows]).broadcast_to_rows(
                column.key_hashes, 0
            )
            for column in query_table.values()
        ]
    )
    value_set = pa.array(query_hashes[query_hashes != 0])
    max_count = np.iinfo(np.uint16).max  # 16-bit keys have a linear-time stable sort.
    priorities = np.full(_count_rows(table), max_count, np.uint16)
    for column in table.values():
        check_cancelled()
        is_shared = np.asarray(pc.is_in(pa.array(column.key_hashes), value_set))
        counts = np.where(is_shared, column.counts.clip(max=max_count), max_count)
        row_counts = column.encoded.broadcast_to_rows(counts.astype(np.uint16), max_count)
        np.minimum(priorities, row_counts, out=priorities)
    return priorities


def _take_sample(table: TableProfile, rows: np.ndarray) -> _TableSample:
    columns = {}
    for name, column in table.items():
        check_cancelled()
        value_codes, codes = np.unique(
            np.append(column.encoded.codes[rows], -1), return_inverse=True
        )
        values = pc.utf8_trim_whitespace(column.encoded.values.take(value_codes[1:]))
        values = column.normalize_values(pc.utf8_slice_codeunits(values, 0, MAX_TEXT_LENGTH))
        columns[name] = EncodedColumn(codes[:-1] - 1, values)
    serial_keys = [name for name, column in table.items() if column.is_serial_key]
    events = list(filter(is_event_header, table))
    has_name = any(table[name].role in _NAMING_ROLES for name in table if name not in events)
    return _TableSample(columns, sorted(serial_keys, key=str), events * has_name, len(rows))


def _take_texts(column: EncodedColumn, rows: np.ndarray) -> pa.Array:
    return column._replace(codes=column.codes[rows]).decode_rows().fill_null("")


def _build_record_sets(samples: list[_TableSample], token_type: TokenType) -> TokenSets:
    """Return a token set per row of both `samples`. Serial keys and events are excluded."""
    sides = [
        [
            column
            for name, column in sample.columns.items()
            if name not in (*sample.serial_keys, *sample.event_columns)
        ]
        for sample in samples
    ]
    values = [column.values for side in sides for column in side]
    texts = pa.concat_arrays([*values, pa.array([], TEXT_TYPE)])
    cells = tokenize_texts(normalize_words(texts), token_type)
    offsets = iter(compute_offsets(np.array([len(array) for array in values], np.int64)))
    documents = [
        cells.unite(
            [np.where(column.codes < 0, -1, column.codes + next(offsets)) for column in side],
            sample.row_count,
        )
        for side, sample in zip(sides, samples, strict=True)
    ]
    frequencies = documents[0].count_documents() + documents[1].count_documents()
    return build_token_sets(documents, frequencies, sum(sample.row_count for sample in samples))


def _find_mutual_neighbors(sets: TokenSets, queries: np.ndarray, source_count: int) -> np.ndarray:
    """Return (source row, target row) of mutual nearest neighbours with a clear margin.

    The first `source_count` of `sets` are the sources, which include `queries`.
    """
    sources, targets = np.split(np.arange(len(sets.norms)), [source_count])
    forward = search_neighbors(sets, queries, targets, 2, _MAX_POSTINGS)
    has_neighbor = forward.indices[:, 0] >= 0
    queries, nearest = queries[has_neighbor], forward.indices[has_neighbor, 0]
    cosines = forward.cosines[has_neighbor]
    backward = search_neighbors(sets, nearest, sources, 2, _MAX_POSTINGS)
    margins = cosines[:, 0] - np.maximum(cosines[:, 1], backward.cosines[:, 1])
    is_anchor = (backward.indices[:, 0] == queries) & (margins > 0)
    if is_anchor.any():
        reference = np.quantile(margins[is_anchor], _REFERENCE_MARGIN_QUANTILE)
        is_anchor &= margins >= _MIN_RELATIVE_MARGIN * reference
    return np.column_stack([queries, nearest - source_count])[is_anchor]


def _join_on_serial_keys(sets: TokenSets, samples: list[_TableSample]) -> np.ndarray:
    """Return the row pairs with equal serial keys, if their other columns confirm the keys.

    The baseline pairs each row with that of the next key, because two tables that are sorted alike
    have similar rows at nearby row numbers.
    """
    for names in product(*(sample.serial_keys[:_MAX_SERIAL_KEYS] for sample in samples)):
        keys = [
            _take_texts(sample.columns[name], np.arange(sample.row_count))
            for sample, name in zip(samples, names, strict=True)
        ]
        left_hashes, right_hashes = map(hash_comparison_keys, keys)
        shared, *rows = np.intersect1d(left_hashes, right_hashes, return_indices=True)
        pairs = np.column_stack(rows)[shared != 0]
        if len(pairs) < _MIN_KEY_PAIR_COUNT:
            continue
        padded_keys = pc.utf8_lpad(keys[0].take(pairs[:, 0]), MAX_TEXT_LENGTH // 10, "0")
        sources, targets = pairs[pc.sort_indices(padded_keys).to_numpy()].T
        joined, shifted = (
            compute_overlap(sets, sources, np.roll(targets, shift) + samples[0].row_count)[
                :, COSINE
            ]
            for shift in (0, 1)
        )
        if np.mean(joined > shifted) - np.mean(joined < shifted) >= _MIN_KEY_ADVANTAGE:
            return pairs[np.argsort(pairs[:, 0])][:_MAX_QUERY_COUNT]
    return np.empty((0, 2), np.int64)
