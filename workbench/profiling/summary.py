"""The statistics of one attribute, computed from its value counts alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.attributes import AttributeSchema
from workbench.profiling.best_types import BestType, LengthStatistics, infer_best_type
from workbench.profiling.numeric_values import NumericValues, infer_numeric_values
from workbench.profiling.options import QUARTILE_COLUMNS, ProfileOptions
from workbench.profiling.statistics import (
    Histogram,
    NumericStatistics,
    compute_histogram,
    compute_numeric_statistics,
    compute_percentage,
    round_half_up,
)
from workbench.profiling.value_counts import ValueCounts, trim_value_counts
from workbench.schema.headers import is_code_header
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.patterns import compute_patterns
from workbench.standardize.text_conversion import TEXT_TYPE

MAX_MODES = 5
_NUMERIC_COLUMNS = [
    "numeric_min",
    "numeric_max",
    "numeric_mean",
    "numeric_std_dev",
    *QUARTILE_COLUMNS,
]


@dataclass(frozen=True, eq=False)
class AttributeSummary:
    """The statistics and value counts of an attribute, without row-level data."""

    field: AttributeSchema
    raw_counts: ValueCounts  # Untrimmed, including blanks.
    filled_counts: ValueCounts  # Trimmed, without nil values.
    filled_indices: np.ndarray  # Each raw value's index in `filled_counts`; -1 for nil.
    numbers: np.ndarray | None  # Per raw value, NaN for a blank; None unless numeric.
    numeric_statistics: NumericStatistics | None
    lengths: LengthStatistics
    best_type: BestType
    listings: dict[str, list[dict[str, Any]]]  # The cardinality breakdown, modes and patterns.

    @property
    def fill_count(self) -> int:
        """The number of rows that are not nil."""
        return int(self.filled_counts.counts.sum())

    @property
    def is_code(self) -> bool:
        """Whether the numbers are identifiers, such as ZIP codes, with no meaningful magnitude."""
        if self.numbers is None or not is_code_header(self.field.name):
            return False
        return not (self.numbers > np.floor(self.numbers)).any()

    @property
    def quantities(self) -> np.ndarray | None:
        """`numbers`, unless they are identifiers."""
        return None if self.is_code else self.numbers

    def to_profile_row(self) -> dict[str, Any]:
        """Return the attribute's profile row, without correlations."""
        numeric = (
            [round_half_up(statistic, 4) for statistic in self.numeric_statistics]
            if self.numeric_statistics
            else [np.nan] * 7
        )
        return {
            "attribute": self.field.name,
            "given_attribute_type": self.field.source_dtype,
            "best_attribute_type": self.best_type.ecl,
            "best_dtype": self.best_type.dtype,
            "rec_count": self.raw_counts.row_count,
            "fill_count": self.fill_count,
            "fill_rate": compute_percentage(self.fill_count, self.raw_counts.row_count),
            "cardinality": len(self.filled_counts.values),
            **dict(zip(["min_length", "max_length", "ave_length"], self.lengths, strict=True)),
            "is_numeric": self.numbers is not None,
            **dict(zip(_NUMERIC_COLUMNS, numeric, strict=True)),
            **self.listings,
        }

    def to_raw_mask(self, filled_mask: np.ndarray) -> np.ndarray:
        """Convert `filled_mask`, over the filled values, to a mask over the raw values."""
        return np.append(filled_mask, False)[self.filled_indices]

    def compute_filled_numbers(self) -> np.ndarray:
        """Return the number of each filled value; NaN unless the attribute is numeric."""
        numbers = np.full(len(self.filled_counts.values) + 1, np.nan)
        if self.numbers is not None:
            numbers[self.filled_indices] = self.numbers
        return numbers[:-1]

    def compute_histogram(self, bin_count: int = 40) -> Histogram | None:
        """Return a histogram of at most `bin_count` bins, or None without finite numbers."""
        if self.numeric_statistics is None:
            return None
        return compute_histogram(
            self.compute_filled_numbers(),
            self.filled_counts.counts,
            self.numeric_statistics,
            bin_count,
        )


def summarize_attribute(
    field: AttributeSchema, raw_counts: ValueCounts, options: ProfileOptions
) -> AttributeSummary:
    """Summarize the value counts `raw_counts`, processing each distinct value once."""
    value_counts, filled_indices = trim_value_counts(raw_counts)
    numeric_values = _parse_numeric(field, value_counts.values, options)
    numbers = numeric_values and EncodedColumn(
        filled_indices, value_counts.values
    ).broadcast_to_rows(numeric_values.numbers, np.nan)
    filled_counts, statistics = value_counts, None
    if numeric_values:
        counted_numbers = numeric_values.numbers
        if field.type_family == "number" and not options.allow_zero:
            is_nonzero = counted_numbers != 0
            filled_indices = np.append(np.where(is_nonzero, np.cumsum(is_nonzero) - 1, -1), -1)[
                filled_indices
            ]
            filled_counts, counted_numbers = (
                value_counts.filter_values(is_nonzero),
                counted_numbers[is_nonzero],
            )
        statistics = compute_numeric_statistics(counted_numbers, filled_counts.counts)
    lengths = _compute_lengths(field, filled_counts)
    best_type = infer_best_type(field, value_counts, numeric_values, lengths)
    listings = _build_listings(field, filled_counts, options)
    return AttributeSummary(
        field,
        raw_counts,
        filled_counts,
        filled_indices,
        numbers,
        statistics,
        lengths,
        best_type,
        listings,
    )


def _parse_numeric(
    field: AttributeSchema, values: pa.Array, options: ProfileOptions
) -> NumericValues | None:
    if field.type_family == "number":
        return NumericValues(values.cast(pa.float64()).to_numpy(), "real")
    return infer_numeric_values(values, options.decimal) if field.type_family == "text" else None


def _compute_lengths(field: AttributeSchema, filled_counts: ValueCounts) -> LengthStatistics:
    if not len(filled_counts.values):
        return LengthStatistics()
    if field.type_family == "boolean":
        return LengthStatistics(1, 1, 1)
    if filled_counts.list_length_counts is not None:
        lengths, counts = np.array(
            [item for item in filled_counts.list_length_counts.items() if item[0]]
        ).T
    else:
        lengths, counts = pc.utf8_length(filled_counts.values).to_numpy(), filled_counts.counts
    if field.type_family == "bytes":
        lengths = lengths // 2
    return LengthStatistics(
        int(lengths.min()), int(lengths.max()), int(lengths @ counts // counts.sum())
    )


def _build_listings(
    field: AttributeSchema, filled_counts: ValueCounts, options: ProfileOptions
) -> dict[str, list[dict[str, Any]]]:
    def to_entries(items: list[tuple[str, int]]) -> list[dict[str, Any]]:
        return [{"value": value, "rec_count": count} for value, count in items]

    is_low_cardinality = len(filled_counts.values) <= options.lcb_limit
    breakdown = (
        filled_counts.take_items(filled_counts.rank_values(len(filled_counts.values)))
        if is_low_cardinality
        else []
    )
    max_count = filled_counts.counts.max(initial=0)
    mode_counts = (
        filled_counts.filter_values(filled_counts.counts == max_count) if max_count > 1 else None
    )
    modes = mode_counts.take_items(mode_counts.rank_values(MAX_MODES)) if mode_counts else []
    listings = {"cardinality_breakdown": to_entries(breakdown), "modes": to_entries(modes)}
    return listings | (
        _list_patterns(field, filled_counts, options) if "patterns" in options.features else {}
    )


def encode_patterns(field: AttributeSchema, values: pa.Array, max_length: int) -> EncodedColumn:
    """Return the pattern of each of `values`, truncated to `max_length` characters."""
    if field.type_family == "boolean":
        return dictionary_encode(pa.repeat(pa.scalar("B", TEXT_TYPE), len(values)))
    if (pc.max(pc.binary_length(values)).as_py() or 0) > max_length:
        values = pc.utf8_slice_codeunits(values, 0, max_length)
    return dictionary_encode(compute_patterns(values))


def _list_patterns(
    field: AttributeSchema, filled_counts: ValueCounts, options: ProfileOptions
) -> dict[str, list[dict[str, Any]]]:
    groups = encode_patterns(field, filled_counts.values, options.max_pattern_len)
    patterns = filled_counts.sum_by_group(groups)
    # Patterns are numbered by first occurrence, so each first occurrence raises the maximum.
    running_maximum = np.maximum.accumulate(groups.codes)

    def describe_patterns(indices: np.ndarray) -> list[dict[str, Any]]:
        first_indices = np.searchsorted(running_maximum, indices.astype(running_maximum.dtype))
        examples = filled_counts.values.take(first_indices).tolist()
        return [
            {
                "data_pattern": text,
                "rec_count": count,
                "example": example[: options.max_pattern_len],
            }
            for (text, count), example in zip(patterns.take_items(indices), examples, strict=True)
        ]

    popular_indices = patterns.rank_values(options.max_patterns)
    if len(popular_indices) == len(patterns.values):
        return {"popular_patterns": describe_patterns(popular_indices), "rare_patterns": []}
    rare_indices = patterns.rank_values(options.max_patterns, rarest=True)
    rare_indices = rare_indices[~np.isin(rare_indices, popular_indices)]
    return {
        "popular_patterns": describe_patterns(popular_indices),
        "rare_patterns": describe_patterns(rare_indices),
    }
