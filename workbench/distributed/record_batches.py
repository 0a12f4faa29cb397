"""Batches of standardized records that can be split, shuffled and merged without reparsing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.pipeline.config import MatchConfig
from workbench.pipeline.correction import apply_correction
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.scoring import build_scorer
from workbench.records.fields import StandardizedColumn
from workbench.records.table import RecordTable, TableSchema
from workbench.records.values import StandardizedValues
from workbench.scoring.base import ScoredPairs
from workbench.scoring.fitting import ModelFitter
from workbench.scoring.model import Model
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.words import TokenLists
from workbench.utils.arrays import compute_offsets, concatenate_ranges

# An id is `partition_index << LOCAL_INDEX_BITS | local_index`. A partition holds a sorted range of
# content hashes, so ids sort like the record indices of the unpartitioned table.
LOCAL_INDEX_BITS = 24
LOCAL_INDEX_MASK = (1 << LOCAL_INDEX_BITS) - 1
EMPTY_SCORED_PAIRS = ScoredPairs(
    np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)
)


class RecordBatch(NamedTuple):
    """A batch of records. Every field except `rows` has one item per record."""

    ids: np.ndarray
    hashes: np.ndarray
    sides: np.ndarray
    row_counts: np.ndarray
    rows: np.ndarray  # The global row indices of each record, concatenated.
    columns: tuple[StandardizedColumn, ...]
    raw_values: pd.DataFrame | None  # Input values, for a directive or a rule-based scorer.

    def get_row_indices(self, indices: np.ndarray) -> np.ndarray:
        """Return the indices into `rows` of the records at `indices`."""
        return concatenate_ranges(
            compute_offsets(self.row_counts)[indices], self.row_counts[indices]
        )

    def take(self, indices: np.ndarray, row_offsets: np.ndarray | None = None) -> RecordBatch:
        """Return the records at `indices`, dropping unused dictionary values."""
        row_offsets = compute_offsets(self.row_counts) if row_offsets is None else row_offsets
        return RecordBatch(
            self.ids[indices],
            self.hashes[indices],
            self.sides[indices],
            self.row_counts[indices],
            self.rows[concatenate_ranges(row_offsets[indices], self.row_counts[indices])],
            tuple(_compact_column(codes[indices], values) for codes, values in self.columns),
            None if self.raw_values is None else self.raw_values.take(indices),
        )

    def to_record_table(self, schema: TableSchema) -> RecordTable:
        """Convert to a `RecordTable`, whose row numbers are indices into `rows`."""
        row_to_record = np.arange(len(self.ids), dtype=np.int32).repeat(self.row_counts)
        rows = np.arange(len(row_to_record), dtype=np.int32)
        return RecordTable(
            schema, self.columns, self.hashes, rows, compute_offsets(self.row_counts), row_to_record
        )

    def to_scoring_result(
        self, model: Model, scorer: Any, pairs: ScoredPairs = EMPTY_SCORED_PAIRS
    ) -> ScoringResult:
        """Return a `ScoringResult` of these records and `pairs` under `model` and `scorer`."""
        assert model.frequencies is not None
        records = self.to_record_table(model.schema)
        fitter = ModelFitter(records, model.frequencies, model)
        table = (
            pd.DataFrame()
            if self.raw_values is None
            else self.raw_values.take(records.row_to_record)
        )
        base_scorer = build_scorer(table, MatchConfig(scorer=scorer), fitter)
        scoring = ScoringResult(records, base_scorer, EMPTY_SCORED_PAIRS, fitter)
        return replace(apply_correction(scoring), pairs=pairs)


def concatenate_batches(batches: Sequence[RecordBatch]) -> RecordBatch:
    """Concatenate `batches` in order, merging their dictionaries."""
    arrays = zip(*(batch[:5] for batch in batches), strict=True)
    ids, hashes, sides, row_counts, rows = map(np.concatenate, arrays)
    columns = tuple(
        map(_concatenate_columns, zip(*(batch.columns for batch in batches), strict=True))
    )
    raw_values = (
        None
        if batches[0].raw_values is None
        else pd.concat([batch.raw_values for batch in batches])
    )
    return RecordBatch(ids, hashes, sides, row_counts, rows, columns, raw_values)


def _compact_column(codes: np.ndarray, values: StandardizedValues) -> StandardizedColumn:
    compact_codes, used_codes = pd.factorize(np.append(np.int32(-1), codes))
    values = values.take(used_codes[1:])
    if values.tokens is not None:
        token_offsets, tokens = values.tokens
        token_codes, used_codes = pd.factorize(tokens.codes)
        vocabulary = EncodedColumn(token_codes.astype(np.int32), tokens.values.take(used_codes))
        values = values._replace(tokens=TokenLists(token_offsets, vocabulary))
    return StandardizedColumn(compact_codes[1:].astype(np.int32) - 1, values)


def _concatenate_columns(columns: Sequence[StandardizedColumn]) -> StandardizedColumn:
    dictionaries = [column.values for column in columns]
    has_tokens = any(dictionary.tokens is not None for dictionary in dictionaries)
    codes, values = StandardizedValues(
        np.concatenate([dictionary.hashes for dictionary in dictionaries]),
        pa.concat_arrays([dictionary.text for dictionary in dictionaries]),
        np.concatenate([dictionary.features for dictionary in dictionaries]),
        _concatenate_tokens([dictionary.get_token_lists() for dictionary in dictionaries])
        if has_tokens
        else None,
    ).factorize()
    code_maps = np.split(
        codes, np.cumsum([len(dictionary.hashes) for dictionary in dictionaries])[:-1]
    )
    remapped_codes = [
        np.append(code_map, np.int32(-1))[column.codes]
        for code_map, column in zip(code_maps, columns, strict=True)
    ]
    return StandardizedColumn(np.concatenate(remapped_codes), values)


def _concatenate_tokens(token_lists: Sequence[TokenLists]) -> TokenLists:
    offsets = compute_offsets(
        np.array([len(token_list.tokens.values) for token_list in token_lists])
    )
    codes = np.concatenate(
        [
            token_list.tokens.codes + offset
            for token_list, offset in zip(token_lists, offsets, strict=False)
        ]
    )
    tokens = EncodedColumn(
        codes, pa.concat_arrays([token_list.tokens.values for token_list in token_lists])
    )
    token_offsets = compute_offsets(
        np.concatenate([np.diff(token_list.offsets) for token_list in token_lists])
    )
    return TokenLists(token_offsets, tokens.map_values(lambda values: values))
