"""Adaptive blocking: pair records that share a key, and split large buckets by further keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from workbench.blocking.base import BOTH_SIDES, CandidateGenerator, CandidatePairs
from workbench.blocking.derived_keys import (
    generate_derived_keys,
    generate_short_affix_keys,
    has_numeric_tolerance,
    hash_grid_cells,
    hash_tolerance_cells,
)
from workbench.blocking.frequent_records import pack_frequent_record_pairs
from workbench.comparison.comparator import compute_token_weights
from workbench.comparison.term_frequencies import FieldFrequencies
from workbench.kernels.blocking.adaptive import (
    LEFT_SIDE,
    MAX_SPLIT_DEPTH,
    RIGHT_SIDE,
    BlockingPlan,
    write_bucket_pairs,
)
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.pairs import pack_pairs, sort_unique, unpack_pairs
from workbench.records.comparison_types import COMPARISON_SPECS, NON_IDENTIFYING_TYPES
from workbench.records.fields import ComparisonField, StandardizedColumn
from workbench.records.table import RecordTable
from workbench.records.values import combine_hashes, hash_strings
from workbench.utils.arrays import invert_permutation, mark_run_starts, pack_ordered_pairs
from workbench.utils.progress import check_cancelled, map_chunks, map_parallel

MAX_ALL_PAIRS_ROWS = 200  # Up to this row count, every pair is a candidate.
CHUNK_SIZE = 65_536

# Key selection. Extended keys are prefixes, suffixes, name tokens and further rare tokens. They are
# used up to MAX_EXTENDED_KEY_ROWS rows, and at any size below MIN_SUFFICIENT_FIELDS.
MAX_EXTENDED_KEY_ROWS = 200_000
MIN_SUFFICIENT_FIELDS = 4  # Identifying fields whose whole values give sufficient recall.
MAX_BLOCKING_KEYS = 16
MAX_WHOLE_VALUE_KEYS = 12
MAX_CHAINED_KEYS = 3
MAX_SPARSE_FILL_RATIO = 0.25  # Relative to the fullest field. The keys of sparse fields come last.
MAX_FIELDS_FOR_LONG_AFFIXES = 2  # Up to this many identifying fields, affixes have two lengths.
RARE_TOKEN_COUNT = 2
EXTENDED_RARE_TOKEN_COUNT = 4
# Pairs of adjacent tokens per field, in tables whose names embed the values of other fields.
BIGRAM_COUNTS = {"name": 6, "text": 2}
NAME_AFFIX_LENGTH = 3
DEFAULT_AFFIX_LENGTH = 5
AFFIX_LENGTHS = {"birth": 4, "postcode": 4}
STREET_PREFIX_LENGTH = 2
GRID_CELL_SIZE_METERS = 5000

# Bucket refinement. The size limit is BUCKET_SIZE_SCALE / row_count ** BUCKET_SIZE_EXPONENT.
BUCKET_SIZE_SCALE = 20_000
BUCKET_SIZE_EXPONENT = 0.75
MIN_BUCKET_SIZE_LIMIT = 3
SINGLE_FIELD_TOKEN_BUCKET_FACTOR = 4
# Above each row count: the number of keys in which a pair may differ per key that it shares.
MISMATCH_TOLERANCES = {MAX_EXTENDED_KEY_ROWS: 3, 5000: 5}

_LOW_PRIORITY_TYPES = NON_IDENTIFYING_TYPES | {"identifier", "text"}
_TYPES_WITHOUT_AFFIX_KEYS = (NON_IDENTIFYING_TYPES - {"postcode", "label"}) | {
    "text",
    "middle",
    "coordinates",
}
_PROGRESS_STAGE = "Finding candidates"


class BlockingKeys(NamedTuple):
    """Content hashes, which are equal in all tables read with one model. 0 means missing.

    Attributes
    ----------
    field_keys : uint32 (records, keys), the most identifying key first.
    token_keys : uint32 (records, any count): rare tokens, regardless of their column.
    chained_key_count : A large bucket of one of this many leading keys may be a single entity.
    """

    field_keys: np.ndarray
    token_keys: np.ndarray
    chained_key_count: int


@dataclass(frozen=True, eq=False)
class AdaptiveGenerator(CandidateGenerator):
    """The default blocking method. Its keys depend on `frequencies` and `training_row_count`."""

    frequencies: Sequence[FieldFrequencies]
    training_row_count: int

    def generate_pairs(self, records: RecordTable, sides: np.ndarray) -> CandidatePairs:
        keys = compute_blocking_keys(records, self.frequencies, self.training_row_count)
        pairs = generate_adaptive_pairs(keys, sides, len(records.rows))
        leading_keys = (keys.field_keys[:, i : i + 1] for i in range(keys.chained_key_count))
        packed = pack_frequent_record_pairs(
            [keys.token_keys, *leading_keys], records.row_counts, sides
        )
        return CandidatePairs.from_packed(pack_pairs(*pairs), *packed) if packed else pairs


def compute_blocking_keys(
    records: RecordTable, frequencies: Sequence[FieldFrequencies], training_row_count: int
) -> BlockingKeys:
    """Return the blocking keys of each record."""
    fields = list(zip(records.schema.fields, records.columns, frequencies, strict=True))
    identifying_count = sum(
        field.comparison_type not in NON_IDENTIFYING_TYPES for field in records.schema.fields
    )
    is_extended = (
        training_row_count <= MAX_EXTENDED_KEY_ROWS or identifying_count < MIN_SUFFICIENT_FIELDS
    )
    max_filled_count = max((counts.values.total_count for counts in frequencies), default=0)
    fields.sort(
        key=lambda entry: entry[2].values.total_count < MAX_SPARSE_FILL_RATIO * max_filled_count
    )
    if len(fields) > MAX_WHOLE_VALUE_KEYS:
        fields.sort(key=lambda entry: entry[0].comparison_type in _LOW_PRIORITY_TYPES)
    value_keys = [
        (column.codes, _hash_whole_values(field, column))
        for field, column, _ in fields[:MAX_WHOLE_VALUE_KEYS]
    ]
    affix_keys = [
        (column.codes, hashes)
        for field, column, _ in (fields if is_extended else [])
        for hashes in _hash_affixes(field, column, identifying_count)
    ]
    field_keys = [
        *value_keys[:identifying_count],
        *affix_keys[: MAX_BLOCKING_KEYS - len(value_keys)],
        *value_keys[identifying_count:],
    ]
    has_address = any(field.comparison_type == "address" for field in records.schema.fields)
    token_keys = [
        (column.codes, hashes)
        for field, column, counts in fields
        for hashes in (
            *_hash_rare_tokens(field, column, counts, is_extended),
            *generate_derived_keys(field, column.values, counts, is_extended, has_address),
        )
    ]
    if records.schema.options.spelling_counts:
        codes, values = records.columns[0]
        token_keys += [(codes, hashes) for hashes in generate_short_affix_keys(values)]
    if any(field.embeds_values for field in records.schema.fields):
        token_keys += [
            (column.codes, hashes)
            for field, column, counts in fields[:MAX_WHOLE_VALUE_KEYS]
            if field.comparison_type in ("name", "text")
            for hashes in _hash_rare_bigrams(column, counts, BIGRAM_COUNTS[field.comparison_type])
        ]
    return BlockingKeys(
        _build_key_matrix(field_keys, len(records)),
        _build_key_matrix(token_keys, len(records)),
        min(identifying_count, MAX_CHAINED_KEYS),
    )


def _hash_whole_values(field: ComparisonField, column: StandardizedColumn) -> np.ndarray:
    """Return one key per distinct value of `column`."""
    values = column.values
    if has_numeric_tolerance(field):
        return hash_tolerance_cells(field, values)
    if field.comparison_type in ("phone", "date", "event_date"):  # `hashes` depend on the notation.
        return hash_strings(values.text)
    if field.comparison_type == "birth":  # The century is optional.
        return hash_strings(pc.utf8_slice_codeunits(values.text, -len("yymmdd")))
    if field.comparison_type == "coordinates":
        return hash_grid_cells(values, GRID_CELL_SIZE_METERS)
    if field.comparison_type != "address":
        return values.hashes
    house_numbers = values.features[:, r.FEATURE_HOUSE_NUMBER]
    prefixes = hash_strings(pc.utf8_slice_codeunits(values.text, 0, STREET_PREFIX_LENGTH))
    return np.where(house_numbers != 0, combine_hashes([prefixes, house_numbers]), values.hashes)


def _hash_affixes(
    field: ComparisonField, column: StandardizedColumn, identifying_count: int
) -> Iterator[np.ndarray]:
    """Yield prefix and suffix keys per distinct value. One typo leaves one of them intact."""
    method = field.spec.method
    if (
        method == r.METHOD_EXACT
        or has_numeric_tolerance(field)
        or field.comparison_type in _TYPES_WITHOUT_AFFIX_KEYS
    ):
        return
    is_name = COMPARISON_SPECS[field.comparison_type].method == r.METHOD_NAME
    default_length = NAME_AFFIX_LENGTH if is_name else DEFAULT_AFFIX_LENGTH
    base_length = AFFIX_LENGTHS.get(field.comparison_type, default_length)
    has_few_fields = identifying_count <= MAX_FIELDS_FOR_LONG_AFFIXES
    for length in (2 * base_length, base_length) if has_few_fields else (base_length,):
        yield hash_strings(pc.utf8_slice_codeunits(column.values.text, 0, length))
        if has_few_fields or field.comparison_type in ("surname", "birth"):
            yield hash_strings(pc.utf8_slice_codeunits(column.values.text, -length))


def _hash_rare_tokens(
    field: ComparisonField,
    column: StandardizedColumn,
    frequencies: FieldFrequencies,
    is_extended: bool,
) -> Iterator[np.ndarray]:
    """Yield the key of each distinct value's rarest token, then of its second rarest, and so on.

    Person names count as tokens, so that a given name is paired with an equal surname.
    """
    token_lists = column.values.tokens
    if is_extended and field.comparison_type in ("given", "surname"):
        yield column.values.hashes
    if token_lists is None or field.comparison_type != "name":
        return
    codes, vocabulary = token_lists.tokens
    hashes = hash_strings(vocabulary)
    rarity_order = np.lexsort((hashes, -compute_token_weights(vocabulary, frequencies.tokens)))
    ranks = invert_permutation(rarity_order)[codes]
    _, sorted_ranks = unpack_pairs(
        np.sort(pack_ordered_pairs(token_lists.get_text_indices(), ranks))
    )
    sorted_codes = rarity_order[sorted_ranks]
    for rank in range(EXTENDED_RARE_TOKEN_COUNT if is_extended else RARE_TOKEN_COUNT):
        indices = token_lists.offsets[:-1] + rank
        keys = hashes[sorted_codes[np.minimum(indices, len(sorted_codes) - 1)]]
        yield np.where(indices < token_lists.offsets[1:], keys, 0)


def _hash_rare_bigrams(
    column: StandardizedColumn, frequencies: FieldFrequencies, key_count: int
) -> Iterator[np.ndarray]:
    """Yield `key_count` keys per distinct value: its pairs of adjacent tokens, rarest first."""
    token_lists = column.values.tokens
    assert token_lists is not None
    codes, vocabulary = token_lists.tokens
    hashes = hash_strings(vocabulary)[codes]
    weights = compute_token_weights(vocabulary, frequencies.tokens)[codes]
    value_indices = token_lists.get_text_indices()
    starts = np.flatnonzero(value_indices[1:] == value_indices[:-1])
    bigrams = combine_hashes([hashes[starts], hashes[starts + 1]])
    order = np.lexsort((bigrams, -weights[starts] - weights[starts + 1], value_indices[starts]))
    sorted_bigrams = np.append(bigrams[order], np.uint64(0))
    offsets = np.searchsorted(value_indices[starts], np.arange(len(token_lists.offsets)))
    for rank in range(key_count):
        indices = offsets[:-1] + rank
        yield sorted_bigrams[np.where(indices < offsets[1:], indices, -1)]


def _build_key_matrix(
    keys: Sequence[tuple[np.ndarray, np.ndarray]], record_count: int
) -> np.ndarray:
    """Return a (records, keys) matrix from each key's (code per record, hash per value)."""
    short_hashes = [np.append(hashes, np.uint64(0)).astype(np.uint32) for _, hashes in keys]
    matrix = np.empty((record_count, len(keys)), np.uint32)

    def fill_chunk(start: int, stop: int) -> None:
        for key_index, (codes, _) in enumerate(keys):
            matrix[start:stop, key_index] = short_hashes[key_index][codes[start:stop]]

    map_chunks(_PROGRESS_STAGE, fill_chunk, record_count, CHUNK_SIZE // 4)
    return matrix


def compute_max_bucket_size(row_count: int) -> int:
    """Return the size up to which a bucket yields all its pairs. It falls as `row_count` grows."""
    limit = round(BUCKET_SIZE_SCALE / max(row_count, 1) ** BUCKET_SIZE_EXPONENT)
    return max(MIN_BUCKET_SIZE_LIMIT, limit)


def build_side_flags(record_count: int, is_probe: np.ndarray | None = None) -> np.ndarray:
    """Return side flags that admit every pair, or every pair with a record marked in `is_probe`."""
    if is_probe is None:
        return np.full(record_count, BOTH_SIDES, np.uint8)
    return (is_probe * RIGHT_SIDE | LEFT_SIDE).astype(np.uint8)


def generate_adaptive_pairs(
    keys: BlockingKeys, sides: np.ndarray, row_count: int
) -> CandidatePairs:
    """Return the candidate pairs across `sides`. `row_count` is the size of the whole table."""
    if row_count <= MAX_ALL_PAIRS_ROWS:
        single_bucket = np.flatnonzero(keys.field_keys.any(axis=1))
        plan = BlockingPlan(keys.field_keys, sides, row_count, 0, False, 0)
        return CandidatePairs.from_packed(generate_bucket_pairs(plan, single_bucket))

    def run_pass(key_index: int) -> np.ndarray:
        plan = build_pass_plan(keys, key_index, sides, row_count)
        packed = generate_bucket_pairs(plan, build_pass_entries(keys, key_index))
        packed.sort()
        return packed

    def merge_passes(start: int, stop: int) -> CandidatePairs:
        bounds = pack_ordered_pairs(np.array([start, stop]), np.zeros(2, np.int32))
        slices = [packed[slice(*packed.searchsorted(bounds))] for packed in pass_results]
        return CandidatePairs.from_packed(np.concatenate(slices))

    pass_results = map_parallel(_PROGRESS_STAGE, run_pass, range(-1, keys.field_keys.shape[1]))
    records_per_chunk = 1 + len(sides) * CHUNK_SIZE // (1 + sum(map(len, pass_results)))
    chunks = map_chunks(_PROGRESS_STAGE, merge_passes, len(sides), records_per_chunk)
    return CandidatePairs(*map(np.concatenate, zip(*chunks, strict=True)))


def build_pass_plan(
    keys: BlockingKeys, key_index: int, sides: np.ndarray, row_count: int
) -> BlockingPlan:
    """Return the plan that refines the buckets of one key. `key_index` -1 selects the tokens."""
    max_bucket_size, is_token_pass = compute_max_bucket_size(row_count), key_index < 0
    if is_token_pass and keys.chained_key_count == 1:
        max_bucket_size *= SINGLE_FIELD_TOKEN_BUCKET_FACTOR
    tolerances = (count for size, count in MISMATCH_TOLERANCES.items() if row_count > size)
    tolerance = 0 if is_token_pass else next(tolerances, 0)
    is_chained = 0 <= key_index < keys.chained_key_count
    return BlockingPlan(
        keys.field_keys, sides, max_bucket_size, key_index + 1, is_chained, tolerance
    )


def build_pass_entries(keys: BlockingKeys, key_index: int) -> np.ndarray:
    """Return the sorted, packed (bucket, record) entries of one key."""
    buckets = keys.token_keys if key_index < 0 else keys.field_keys[:, key_index : key_index + 1]
    entries = pack_ordered_pairs(buckets, np.arange(len(buckets))[:, None])
    return sort_unique(entries[buckets != 0])


def generate_bucket_pairs(plan: BlockingPlan, entries: np.ndarray) -> np.ndarray:
    """Return packed pairs, with duplicates. A bucket's pairs depend only on its own records."""
    offsets = np.flatnonzero(np.append(mark_run_starts(entries >> 32), True))
    max_size = int(np.diff(offsets).max(initial=0))
    buffers = (
        np.empty((MAX_SPLIT_DEPTH + 1, max_size), np.int32),
        np.empty((4 * max_size + 8, 2), np.uint32),
        np.empty((MAX_SPLIT_DEPTH, max_size, 2), np.int32),
        np.empty((MAX_SPLIT_DEPTH, 3), np.int64),
    )
    nominal_offsets = [*range(0, len(entries), CHUNK_SIZE), len(entries)]
    chunk_offsets = np.unique(offsets[np.searchsorted(offsets, nominal_offsets)])
    out, chunks = np.empty(8 * CHUNK_SIZE, np.int64), [np.empty(0, np.int64)]
    for start, stop in pairwise(chunk_offsets):
        check_cancelled()
        while (count := write_bucket_pairs(plan, entries[start:stop], *buffers, out)) > len(out):
            out = np.empty(2 * count, np.int64)
        chunks.append(out[:count].copy())
    return np.concatenate(chunks)
