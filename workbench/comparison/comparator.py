"""Records in the layout of the comparison kernels, with the term frequency of each value."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from workbench.comparison.custom_levels import CallbackFields, build_tolerance_matrix
from workbench.comparison.term_frequencies import MAX_RARE_COUNT, FieldFrequencies, FrequencyTable
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.pairwise import (
    LEVEL_CACHE_BITS,
    PAIR_BLOCK_SIZE,
    ComparisonBuffers,
    compare_pairs,
)
from workbench.kernels.comparison.record_arrays import ComparisonArrays
from workbench.kernels.comparison.strings import compute_character_masks
from workbench.kernels.text.buffers import as_readonly
from workbench.kernels.text.levenshtein import allocate_edit_distance_buffer, get_max_byte_length
from workbench.records.fields import ComparisonField
from workbench.records.table import RecordTable
from workbench.records.token_features import compute_token_features
from workbench.records.values import StandardizedValues, hash_strings, standardize_values
from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.people import load_nickname_table
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import TokenLists
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import map_chunks, map_parallel

COMPARISON_CHUNK_SIZE = 16_384
MAX_DISTINCT_VALUES = 1 << 30  # Two value codes and their level must fit in an int64.
SMOOTHING_ROW_COUNT = 20  # Pseudo-rows, which keep values from looking common in a tiny table.
RARE_VALUE_PSEUDO_COUNT = 0.3  # The expected number of other entities that hold a rare value.
_SWAPPABLE_TYPES = [{"given", "surname"}, {"address"}, {"phone"}, {"email"}]
_NAME_RULE_FEATURES = [r.FEATURE_IS_MODEL_NUMBER, r.FEATURE_IS_GENERIC]
_PERSON_NAME_TYPES = ("given", "middle", "surname")


class ComparisonVectors(NamedTuple):
    """Arrays of shape (pairs, fields)."""

    levels: np.ndarray
    term_frequencies: np.ndarray


class RecordComparator:
    """Compares any two of `records`, field by field. It is not modified after construction.

    All fields share one list of texts: each field's values, then each tokenised field's vocabulary.
    """

    def __init__(self, records: RecordTable, frequencies: Sequence[FieldFrequencies]) -> None:
        self.records, self.frequencies = records, tuple(frequencies)
        fields, field_values = records.schema.fields, [column.values for column in records.columns]
        texts = [values.text for values in field_values]
        texts += [values.tokens.tokens.values for values in field_values if values.tokens]
        self._offsets = np.cumsum([0, *map(len, texts)])
        text_count = self._offsets[-1]
        if text_count > MAX_DISTINCT_VALUES:
            raise WorkbenchError(
                f"The table has {text_count:,} distinct values, and the limit in memory is "
                f"{MAX_DISTINCT_VALUES:,}. Match it on a Dask cluster.",
                code="too_many_distinct_values",
            )
        buffer = to_string_buffer(pa.concat_arrays([pa.array([], TEXT_TYPE), *texts]))
        self._max_byte_length = get_max_byte_length(buffer)
        features = np.zeros((text_count, r.FEATURE_COUNT), np.int32)
        token_counts, token_codes = np.zeros(text_count + 1, np.int64), [np.empty(0, np.int32)]
        options = records.schema.options
        self._elements = list(map(_standardize_elements, fields, field_values, strict=True))
        vocabulary_offsets = iter(self._offsets[len(fields) :])
        for index, values in enumerate(field_values):
            offset, elements = self._offsets[index], self._elements[index]
            stop = offset + len(values.features)
            features[offset:stop] = values.features
            if values.tokens:
                start, vocabulary = next(vocabulary_offsets), values.tokens.tokens.values
                token_counts[offset + 1 : stop + 1] = np.diff(values.tokens.offsets)
                token_codes.append(_sort_long_texts(values.tokens) + np.int32(start))
                table = self.frequencies[index].tokens
                counts = table.get_counts(hash_strings(vocabulary))
                features[start : start + len(vocabulary)] = (
                    compute_token_features(
                        vocabulary, fields[index].comparison_type, counts, table.total_count
                    )
                    if elements is None
                    else elements.features
                )
                if elements is None and not options.uses_name_rules:
                    features[start : start + len(vocabulary), _NAME_RULE_FEATURES] = 0
        if options.spelling_counts:
            row_counts = options.get_spelling_counts(field_values[0])
            features[: len(row_counts), r.FEATURE_ROW_COUNT] = row_counts
        has_names = any(field.comparison_type in _PERSON_NAME_TYPES for field in fields)
        methods = [field.spec.method for field in fields]
        self.arrays = ComparisonArrays(
            self._build_code_matrix(),
            np.array(methods, np.int64),
            _find_swap_fields(fields),
            np.array([elements is not None for elements in self._elements], bool),
            _find_given_name_fields(fields if options.uses_name_rules else ()),
            *buffer,
            features,
            compute_character_masks(buffer),
            *self._compute_frequency_arrays(),
            np.cumsum(token_counts),
            np.concatenate(token_codes),
            as_readonly(load_nickname_table()[1] if has_names else np.empty(0, np.int64)),
            next((index for index, field in enumerate(fields) if field.embeds_values), -1),
            build_tolerance_matrix(fields),
        )
        self.callback_fields = CallbackFields(records, self._offsets)

    def with_frequencies(self, frequencies: Sequence[FieldFrequencies]) -> RecordComparator:
        """Return a comparator of the same records that weights values by `frequencies`."""
        comparator = copy(self)
        comparator.frequencies = tuple(frequencies)
        term_frequencies, is_known_name = comparator._compute_frequency_arrays()
        comparator.arrays = self.arrays._replace(
            term_frequencies=term_frequencies, is_known_name=is_known_name
        )
        return comparator

    def take_records(self, records: RecordTable, indices: np.ndarray) -> RecordComparator:
        """Return a comparator of `records`, whose record `i` equals record `indices[i]` here."""
        comparator = copy(self)
        comparator.records = records
        comparator.arrays = self.arrays._replace(codes=self.arrays.codes[indices])
        return comparator

    def _build_code_matrix(self) -> np.ndarray:
        """Return the (records, fields) indices into the shared list of texts; -1 is missing."""
        columns = self.records.columns
        matrix = np.empty((len(self.records), len(columns)), np.int32)

        def fill_chunk(start: int, stop: int) -> None:
            for index, column in enumerate(columns):
                codes, offset = column.codes[start:stop], np.int32(self._offsets[index])
                matrix[start:stop, index] = np.where(codes < 0, codes, codes + offset)

        map_chunks("Preparing", fill_chunk, len(matrix), COMPARISON_CHUNK_SIZE)
        return matrix

    def _compute_frequency_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `term_frequencies` and `is_known_name` of `ComparisonArrays`."""
        columns, fields, offsets = self.records.columns, self.records.schema.fields, self._offsets
        vocabulary_counts = np.cumsum([column.values.tokens is not None for column in columns])
        term_frequencies = np.ones(offsets[-1] + 1, np.float32)
        is_known_name = np.zeros(offsets[-1], bool)

        def fill_field(index: int) -> None:
            values, frequencies = columns[index].values, self.frequencies[index]
            value_range = slice(offsets[index], offsets[index + 1])
            counts = frequencies.values.get_counts(values.hashes)
            term_frequencies[value_range] = compute_term_frequencies(
                fields[index], counts, frequencies.values.total_count
            )
            has_nickname = values.features[:, r.FEATURE_NICKNAME] != 0
            is_known_name[value_range] = (counts > MAX_RARE_COUNT) | has_nickname
            if values.tokens:
                slot = len(columns) + vocabulary_counts[index] - 1
                vocabulary, elements = values.tokens.tokens.values, self._elements[index]
                if elements is None:
                    weights = compute_token_weights(vocabulary, frequencies.tokens)
                else:  # An element occurs both alone and in lists.
                    counts = frequencies.tokens.get_counts(hash_strings(vocabulary))
                    counts += frequencies.values.get_counts(elements.hashes) - MAX_RARE_COUNT
                    total_count = frequencies.values.total_count
                    weights = compute_term_frequencies(fields[index], counts, total_count)
                term_frequencies[offsets[slot] : offsets[slot + 1]] = weights

        map_parallel("Preparing", fill_field, range(len(columns)))
        return term_frequencies, is_known_name

    def allocate_buffers(self) -> ComparisonBuffers:
        """Allocate the working memory of one thread."""
        return ComparisonBuffers(
            allocate_edit_distance_buffer(self._max_byte_length),
            np.zeros(1 << LEVEL_CACHE_BITS, np.int64),
            np.empty((PAIR_BLOCK_SIZE * len(self.records.columns) + 1, 4), np.uint32),
        )

    def compare_pairs(self, left: np.ndarray, right: np.ndarray) -> ComparisonVectors:
        """Return the comparison vector of each pair of record indices."""
        shape = len(left), len(self.records.columns)
        vectors = ComparisonVectors(np.empty(shape, np.uint8), np.empty(shape, np.float32))
        pairs = (np.require(side, np.int32, ["C", "W"]) for side in (left, right))
        compare_pairs(self.arrays, *pairs, *vectors, self.allocate_buffers())
        self.callback_fields.write_levels(self.arrays, left, right, *vectors)
        return vectors


def compute_term_frequencies(
    field: ComparisonField, counts: np.ndarray, total_count: int
) -> np.ndarray:
    """Return the probability that an unrelated entity holds a value with each of `counts`."""
    prior = field.spec.levels[r.EQUAL].u_probability
    rare_frequency = min(prior, RARE_VALUE_PSEUDO_COUNT / max(total_count, 1))
    excess_counts = np.maximum(counts, MAX_RARE_COUNT) - MAX_RARE_COUNT
    return excess_counts / (total_count + SMOOTHING_ROW_COUNT) + rare_frequency


def compute_token_weights(tokens: pa.Array, table: FrequencyTable) -> np.ndarray:
    """Return the inverse document frequency of each of `tokens`, in bits."""
    counts = np.minimum(table.get_counts(hash_strings(tokens)), table.total_count + MAX_RARE_COUNT)
    return np.log2((table.total_count + SMOOTHING_ROW_COUNT) / counts)


def _standardize_elements(
    field: ComparisonField, values: StandardizedValues
) -> StandardizedValues | None:
    """Return the distinct elements of the multi-valued `values`, or None if there are none."""
    method = field.spec.method
    if values.tokens is None or method in (
        r.METHOD_TOKENS,
        r.METHOD_EXACT,
        r.METHOD_NAME,
        r.METHOD_CALLBACK,
    ):
        return None
    return standardize_values(values.tokens.tokens.values, field.source.role)[field.part]


def _sort_long_texts(token_lists: TokenLists) -> np.ndarray:
    """Return the token codes of `token_lists`, sorted within each long text."""
    counts = np.diff(token_lists.offsets)
    is_long = np.repeat(counts > r.MAX_SHORT_TEXT_TOKENS, counts)
    codes = token_lists.tokens.codes.copy()
    order = np.argsort(pack_ordered_pairs(token_lists.get_text_indices()[is_long], codes[is_long]))
    codes[is_long] = codes[is_long][order]
    return codes


def _list_standard_types(fields: Sequence[ComparisonField]) -> list[str | None]:
    """Return the type of each field, or None for a custom one, which no other field affects."""
    return [None if field.source.comparison else field.comparison_type for field in fields]


def _find_given_name_fields(fields: Sequence[ComparisonField]) -> np.ndarray:
    """Return the indices of the given name and the middle name, or none if either is absent."""
    types = _list_standard_types(fields)
    parts = ("given", "middle") if "given" in types and "middle" in types else ()
    return np.array([types.index(part) for part in parts], np.int64)


def _find_swap_fields(fields: Sequence[ComparisonField]) -> np.ndarray:
    """Return, per field, the index of a later field whose value is often swapped with it, or -1."""
    swap_fields = np.full(len(fields), -1, np.int64)
    for types in _SWAPPABLE_TYPES:
        indices = [
            index for index, name in enumerate(_list_standard_types(fields)) if name in types
        ]
        if len(indices) > 1:
            swap_fields[indices[0]] = indices[1]
    return swap_fields
