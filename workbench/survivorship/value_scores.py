"""The scores that rank the values of one column for a golden record."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import hash_string_buffer
from workbench.standardize.amounts import parse_amounts
from workbench.standardize.dates import NO_DAY, ParsedDates, parse_dates
from workbench.standardize.encoding import EncodedColumn, dictionary_encode, to_string_buffer
from workbench.standardize.placeholders import is_ambiguous_placeholder, is_placeholder
from workbench.standardize.text import fold_text
from workbench.utils.arrays import pack_ordered_pairs

RowScorer = Callable[[np.ndarray], np.ndarray]  # Maps row indices to scores; higher is better.

_NAME_ROLES = ("given_name", "surname", "person", "organization")
UNIT_PATTERN = r"(?i)#|\b(?:apt|apartment|unit|ste|suite|bldg|building|floor|rm|room|flat)\b"


class SurvivorshipColumn:
    """One column, and the scores that compare its values within clusters."""

    def __init__(
        self,
        column: pd.Series,
        role: str | None,
        cluster_codes: np.ndarray,
        source_codes: np.ndarray,
    ) -> None:
        self.role, self.cluster_codes, self.source_codes = role, cluster_codes, source_codes
        self.text = dictionary_encode(column)
        self.folded = dictionary_encode(fold_text(self.text.values))
        is_blank = pc.equal(self.folded.values, "").to_numpy(zero_copy_only=False)[
            self.folded.codes
        ]
        is_blank_or_placeholder = is_blank | _mark_placeholders(self.text.values, role)
        # 0 is blank, 1 a placeholder, 2 a placeholder that may be a valid value, 3 a real value.
        ranks = np.full(len(is_blank_or_placeholder), 3, np.int8)
        ranks[is_blank_or_placeholder] = 1 + is_ambiguous_placeholder(
            self.text.values.filter(is_blank_or_placeholder)
        )
        ranks[is_blank] = 0
        self.rank = self.text.broadcast_to_rows(ranks, 0)
        self.is_present, self.is_filled = self.rank > 0, self.rank == 3
        # Each row's case- and accent-insensitive value code; -1 unless it is filled.
        self.normalized_codes = np.where(
            self.is_filled, self.text.broadcast_to_rows(self.folded.codes, -1), -1
        )

    def mask_absent(self, rows: np.ndarray) -> np.ndarray:
        """Return `rows` with -1 in place of the blank ones."""
        return np.where((rows >= 0) & self.is_present[rows], rows, -1)

    def take_text(self, rows: np.ndarray) -> EncodedColumn:
        """Return the values of `rows`; missing for -1, a blank or a placeholder."""
        codes = np.where((rows >= 0) & self.is_filled[rows], self.text.codes[rows], -1)
        used_codes, inverse = np.unique(np.append(codes, -1), return_inverse=True)
        return EncodedColumn(
            inverse[:-1].astype(np.int32) - 1, self.text.values.take(used_codes[1:])
        )

    def make_value_scorer(self, measure: Callable[[pa.Array], Any]) -> RowScorer:
        """Return a scorer that applies `measure` once per distinct value of the scored rows."""

        def score_rows(rows: np.ndarray) -> np.ndarray:
            codes = self.text.codes[rows]
            used_codes = np.flatnonzero(np.bincount(codes + 1, minlength=1)[1:])
            value_scores = np.full(len(self.text.values) + 1, -np.inf)
            value_scores[used_codes] = measure(self.text.values.take(used_codes))
            return value_scores[codes]

        return score_rows

    def _count_codes(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        group_codes, _ = pd.factorize(pack_ordered_pairs(self.cluster_codes[rows], codes + 1))
        return np.bincount(group_codes)[group_codes]

    def count_votes(self, rows: np.ndarray) -> np.ndarray:
        """Return, for each of `rows`, how many of `rows` in its cluster have its value."""
        return self._count_codes(rows, self.normalized_codes[rows])

    def get_tie_breakers(self) -> list[RowScorer]:
        """Return scorers that select one spelling, independent of row order."""

        def count_in_column(rows: np.ndarray) -> np.ndarray:  # Typos are the rarer values.
            return np.bincount(self.normalized_codes + 1)[self.normalized_codes[rows] + 1]

        return [
            self.count_votes,
            count_in_column,
            self.make_value_scorer(lambda values: pc.utf8_length(fold_text(values))),
            lambda rows: self._count_codes(rows, self.text.codes[rows]),
            self.make_value_scorer(score_formatting),
            self.make_value_scorer(
                lambda values: hash_string_buffer(to_string_buffer(values)) >> np.uint64(11)
            ),
        ]

    def get_validity_scorers(self) -> list[RowScorer]:
        """Return scorers that rank invalid dates last under any rule."""
        if self.role != "date":
            return []
        days, is_invalid = self._row_dates
        return [((~np.isnat(days) * 2 + ~is_invalid) * self.is_present).__getitem__]

    @cached_property
    def _dates(self) -> ParsedDates:
        return parse_dates(self.text.values)

    @cached_property
    def _row_dates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's date, and a mask of invalid dates. A source may have its own date order."""
        days = self.text.broadcast_to_rows(self._dates.days, NO_DAY)
        is_invalid = self.text.broadcast_to_rows(self._dates.is_invalid, False)
        if self._dates.order and self.source_codes.any():
            for rows, text in self.text.split_by_groups(self.source_codes):
                if not (dates := parse_dates(text.values)).is_ambiguous:
                    days[rows] = text.broadcast_to_rows(dates.days, NO_DAY)
                    is_invalid[rows] = text.broadcast_to_rows(dates.is_invalid, False)
        return days, is_invalid

    def get_preference_scorers(self) -> list[RowScorer]:
        """Return scorers that precede voting: a full name over an initial, a unit over none."""
        if self.role in _NAME_ROLES:
            initial_pattern = r"^\s*[A-Za-z]\.?\s*$"
            return [
                self.make_value_scorer(
                    lambda values: pc.invert(pc.match_substring_regex(values, initial_pattern))
                )
            ]
        if self.role == "address":
            return [
                self.make_value_scorer(
                    lambda values: pc.match_substring_regex(values, UNIT_PATTERN)
                )
            ]
        return []

    @cached_property
    def ordinal_values(self) -> np.ndarray:
        """Each row as a timestamp, a number or an alphabetical rank; NaN if it has none."""
        values = self.text.values
        is_valid = np.zeros(len(values), bool)
        is_valid[self.text.codes[self.is_filled]] = True
        dates = self._dates
        if self.role == "date" or _is_majority(~np.isnat(dates.days) | dates.is_invalid, is_valid):
            days, _ = self._row_dates
            if not np.isnat(days).all():
                seconds = self.text.broadcast_to_rows(_parse_time_of_day(values), np.nan)
                return np.where(np.isnat(days), np.nan, days.astype(float) * 86_400 + seconds)
        numbers = np.full(len(self.is_filled), np.nan)
        for rows, text in self.text.split_by_groups(self.source_codes):
            amounts = parse_amounts(text.values)
            numbers[rows] = text.broadcast_to_rows(amounts.numbers, np.nan)
        is_number = np.zeros(len(values), bool)
        is_number[self.text.codes[~np.isnan(numbers)]] = True
        if not _is_majority(is_number, is_valid):
            ranks = pc.rank(fold_text(values), tiebreaker="dense").to_numpy().astype(float)
            numbers = self.text.broadcast_to_rows(ranks, np.nan)
        return np.where(self.is_filled, numbers, np.nan)


def _mark_placeholders(values: pa.Array, role: str | None) -> np.ndarray:
    if role:
        return is_placeholder(values, kind=role)
    mask = is_placeholder(values)
    short_indices = np.flatnonzero(mask & (pc.utf8_length(values).to_numpy() <= 4))
    mask[short_indices] = is_placeholder(
        values.take(short_indices), kind="name"
    )  # NA may be Namibia.
    return mask


def _is_majority(flags: np.ndarray, mask: np.ndarray) -> bool:
    return bool(mask.any() and flags[mask].mean() >= 0.5)


def _parse_time_of_day(values: pa.Array) -> np.ndarray:
    """Return the time of day in each of `values` in seconds, or 0."""
    time_pattern = r"(?i)(?P<h>\d\d?):(?P<m>\d\d):?(?P<s>(?:\d\d(?:\.\d+)?)?) ?(?P<half>(?:[ap]m)?)"
    time_groups = pc.extract_regex(values, time_pattern)
    hours, minutes, seconds = (
        pc.utf8_lpad(time_groups.field(group_name), 1, "0")
        .cast(pa.float64())
        .fill_null(0)
        .to_numpy()
        for group_name in "hms"
    )
    meridiem = pc.utf8_lower(time_groups.field("half")).to_numpy(zero_copy_only=False)
    hours = np.where(
        meridiem == "pm", hours % 12 + 12, np.where(meridiem == "am", hours % 12, hours)
    )
    return hours * 3600 + minutes * 60 + seconds


def score_formatting(values: pa.Array) -> np.ndarray:
    """Score `values`: no extra spaces first, then mixed case, then accents."""
    has_extra_spaces, is_upper, is_lower, is_ascii = (
        np.asarray(flags)
        for flags in (
            pc.match_substring_regex(values, r"^\s|\s$|\s\s|\x{a0}"),
            pc.utf8_is_upper(values),
            pc.utf8_is_lower(values),
            pc.string_is_ascii(values),
        )
    )
    return ~has_extra_spaces * 8 + ~is_lower * 4 + ~is_upper * 2 + ~is_ascii
