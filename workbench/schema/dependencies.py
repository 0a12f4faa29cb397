"""Approximate functional dependencies between columns, measured on a bounded sample of rows.

Agreement rates are computed from group sizes, so no pair of rows is materialized and no result
depends on row order.
"""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.kernels.text.buffers import hash_string_buffer
from workbench.standardize.encoding import EncodedColumn, to_string_buffer
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import keep_alphanumeric, normalize_words
from workbench.standardize.words import TokenLists, split_tokens

MIN_PAIR_COUNT = 8  # An agreement rate from fewer independent pairs is inconclusive.

_MAX_UNSAMPLED_ROWS = 20_000
_SAMPLE_ROWS = 8_000
_MIN_SAMPLED_KEYS = 40
_QUANTILE_COUNT = 12
_MAX_VALUE_LENGTH = 200


class Agreement(NamedTuple):
    """How often the rows of a group agree on a column."""

    rate: float
    chance_rate: float  # The agreement rate of two random rows.
    pair_count: float  # Half the number of rows that have a partner in their group.

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 at chance agreement, 1 for a functional dependency."""
        return (self.rate - self.chance_rate) / max(1 - self.chance_rate, 1e-9)

    @property
    def is_conclusive(self) -> bool:
        return self.pair_count >= MIN_PAIR_COUNT

    def exceeds(self, min_kappa: float) -> bool:
        """Return whether the measurement is conclusive and reaches `min_kappa`."""
        return self.is_conclusive and self.kappa >= min_kappa


def combine_codes(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Return a code for each distinct tuple of codes, or -1 where any of them is -1."""
    combined = first
    for codes in others:
        tuple_codes = pd.factorize(combined.astype(np.int64) << 32 | codes + 1)[0]
        combined = np.where((combined < 0) | (codes < 0), -1, tuple_codes)
    return combined


def _compute_group_sizes(*codes: np.ndarray) -> np.ndarray:
    """Return the size of each row's group. No code may be -1."""
    groups = combine_codes(*codes)
    return np.bincount(groups)[groups]


def compute_collision_rate(codes: np.ndarray) -> float:
    """Return the probability that two different non-missing rows have the same code."""
    counts = np.bincount(codes[codes >= 0])
    total = int(counts.sum())
    return float(counts @ (counts - 1)) / max(total * (total - 1), 1)


def count_distinct_codes(codes: np.ndarray) -> int:
    """Return the number of distinct codes other than -1."""
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])))


def count_repeated_rows(codes: np.ndarray) -> int:
    """Return the number of non-missing rows whose code occurs more than once."""
    counts = np.bincount(codes[codes >= 0])
    return int(counts[counts > 1].sum())


def compute_repeated_fraction(codes: np.ndarray) -> float:
    """Return the fraction of non-missing rows whose code occurs more than once."""
    return count_repeated_rows(codes) / max(int(np.count_nonzero(codes >= 0)), 1)


def measure_agreement(
    groups: np.ndarray, codes: np.ndarray, *, differing: np.ndarray | None = None
) -> Agreement:
    """Measure agreement on `codes` among rows with equal `groups` and unequal `differing`.

    Every row has the same weight, so a group counts by its size and not by its pairs.
    """
    chance_rate = compute_collision_rate(codes)
    differing = np.arange(len(codes)) if differing is None else differing
    is_filled = (groups >= 0) & (codes >= 0) & (differing >= 0)
    groups, codes, differing = groups[is_filled], codes[is_filled], differing[is_filled]
    partner_counts = _compute_group_sizes(groups) - _compute_group_sizes(groups, differing)
    has_partner = partner_counts > 0
    if not has_partner.any():
        return Agreement(chance_rate, chance_rate, 0)
    cells = combine_codes(groups, codes)
    agreeing_counts = _compute_group_sizes(cells) - _compute_group_sizes(cells, differing)
    rate = np.mean(agreeing_counts[has_partner] / partner_counts[has_partner])
    return Agreement(round(float(rate), 9), chance_rate, int(has_partner.sum()) / 2)


class RowSample:
    """The rows that have a hash-selected value of `key_column`, so that duplicates stay together.

    Columns are sampled and normalized on first use.
    """

    def __init__(self, columns: Mapping[Hashable, EncodedColumn], key_column: Hashable) -> None:
        self._columns, self._key_column = columns, key_column
        self._raw_columns: dict[Hashable, EncodedColumn] = {}
        self._normalized_columns: dict[Hashable, EncodedColumn] = {}

    @cached_property
    def _row_indices(self) -> np.ndarray:
        key = self._columns[self._key_column]
        if len(key.codes) <= _MAX_UNSAMPLED_ROWS:
            return np.arange(len(key.codes))
        counts = key.count_values()
        hashes = hash_string_buffer(to_string_buffer(key.values))
        candidates = np.argpartition(hashes, min(_SAMPLE_ROWS, len(hashes) - 1))[:_SAMPLE_ROWS]
        candidates = candidates[np.argsort(hashes[candidates])]
        # Capping the counts keeps one frequent value from filling the sample.
        totals = np.cumsum(np.minimum(counts[candidates], _SAMPLE_ROWS // _MIN_SAMPLED_KEYS))
        is_selected = np.zeros(len(hashes), bool)
        is_selected[candidates[totals <= _SAMPLE_ROWS]] = True
        return np.flatnonzero(key.broadcast_to_rows(is_selected, False))

    def _get_raw_column(self, name: Hashable) -> EncodedColumn:
        """Return the sampled rows of a column, with placeholders as missing values."""
        if name not in self._raw_columns:
            column = self._columns[name]
            codes, value_indices = pd.factorize(column.codes[self._row_indices])
            values = column.values.take(pc.if_else(value_indices < 0, None, value_indices))
            values = pc.utf8_slice_codeunits(values.fill_null(""), 0, _MAX_VALUE_LENGTH)
            self._raw_columns[name] = EncodedColumn(codes, values).map_values(
                lambda values: pc.if_else(is_placeholder(values), "", values)
            )
        return self._raw_columns[name]

    def _get_normalized_column(self, name: Hashable) -> EncodedColumn:
        if name not in self._normalized_columns:
            self._normalized_columns[name] = self._get_raw_column(name).map_values(
                keep_alphanumeric
            )
        return self._normalized_columns[name]

    def get_codes(self, *names: Hashable) -> np.ndarray:
        """Return each row's code for the normalized values of `names`, or -1 if one is missing."""
        return combine_codes(*(self._get_normalized_column(name).codes for name in names))

    def compute_value_hashes(self, name: Hashable) -> np.ndarray:
        """Return the hash of each row's normalized value, or 0 if it is missing."""
        column = self._get_normalized_column(name)
        return column.broadcast_to_rows(hash_string_buffer(to_string_buffer(column.values)), 0)

    def _tokenize(self, name: Hashable) -> tuple[EncodedColumn, TokenLists]:
        column = self._get_raw_column(name).map_values(normalize_words)
        return column, split_tokens(column.values)

    def compute_end_token_codes(self, name: Hashable) -> tuple[np.ndarray, np.ndarray]:
        """Return the codes of each row's first and last token."""
        column, (offsets, tokens) = self._tokenize(name)
        return (
            column.broadcast_to_rows(tokens.codes[offsets[:-1]], -1),
            column.broadcast_to_rows(tokens.codes[offsets[1:] - 1], -1),
        )

    def compute_rare_token_codes(self, name: Hashable) -> np.ndarray:
        """Return the code of each row's rarest repeated token, on which similar texts agree."""
        column, token_lists = self._tokenize(name)
        offsets, tokens = token_lists
        counts = tokens.count_values()
        counts[counts == 1] = len(tokens.codes)
        hashes = hash_string_buffer(to_string_buffer(tokens.values))
        order = np.lexsort(
            (hashes[tokens.codes], counts[tokens.codes], token_lists.get_text_indices())
        )
        return column.broadcast_to_rows(tokens.codes[order[offsets[:-1]]], -1)

    def compute_quantile_codes(self, name: Hashable) -> np.ndarray:
        """Return the quantile of each row's number, on which close numbers agree."""
        column = self._get_raw_column(name)
        digits = pc.replace_substring_regex(column.values, r"[^\d.-]", "").to_pandas()
        numbers = column.broadcast_to_rows(
            pd.to_numeric(digits, errors="coerce").to_numpy(float), np.nan
        )
        quantiles = pd.Series(numbers).rank(pct=True) * _QUANTILE_COUNT
        return quantiles.fillna(-1).to_numpy().astype(np.int64)
