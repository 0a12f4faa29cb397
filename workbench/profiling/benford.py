"""Tests of a column's significant digits against Benford's law.

The law is from Benford (1938), "The Law of Anomalous Numbers". The mean absolute deviation (MAD)
criterion is from Nigrini (2012), "Benford's Law: Applications for Forensic Accounting, Auditing,
and Fraud Detection".
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.statistics import compute_percentage, round_half_up
from workbench.profiling.value_counts import ValueCounts
from workbench.standardize.numbers import parse_numbers

DIGIT_NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
COLUMNS = [
    "attribute",
    *DIGIT_NAMES,
    "chi_squared",
    "chi_squared_pct",
    "mad",
    "num_values",
    "verdict",
]
MIN_VALUE_COUNT = 110
# Nigrini's nonconformity bounds for the first and the second digit.
MAX_FIRST_DIGIT_MAD, MAX_LATER_DIGIT_MAD = 0.015, 0.012
BENFORD_CAVEAT = (
    "Assigned or bounded numbers (postcodes, phone numbers, dates, rates) are not expected to "
    "follow Benford's law."
)


def compute_digit_probabilities(digit: int) -> np.ndarray:
    """Return the probabilities of 0 to 9 at significant position `digit`; NaN for a leading 0."""
    if digit > 3:
        return np.full(10, 0.1)
    if digit == 1:
        return np.append(np.nan, np.log10(1 + 1 / np.arange(1, 10)))
    prefixes = np.arange(10 ** (digit - 1), 10**digit)
    return np.log10(1 + 1 / prefixes).reshape(-1, 10).sum(axis=0)


def count_digits(filled_counts: ValueCounts, digit: int) -> np.ndarray:
    """Count the rows with 0 to 9 at position `digit`. Digits are read from the text, exactly."""
    numbers = parse_numbers(filled_counts.values).numbers
    is_usable = ~np.isnan(numbers) & (numbers != 0)
    if (numbers[is_usable] == np.floor(numbers[is_usable])).all():
        is_usable &= np.abs(numbers) >= float(f"1e{digit - 1}")
    values, counts, *_ = filled_counts.filter_values(is_usable)
    significant_digits = pc.ascii_ltrim(pc.replace_substring(values, ".", ""), "+-0")
    has_non_digits = pc.invert(pc.ascii_is_decimal(significant_digits))
    cleaned = pc.replace_substring_regex(
        significant_digits.filter(has_non_digits), r"[eE][-+]?\d+$|\D", ""
    )
    significant_digits = pc.replace_with_mask(
        significant_digits, has_non_digits, pc.ascii_ltrim(cleaned, "0")
    )
    digits = pc.ascii_lpad(pc.utf8_slice_codeunits(significant_digits, digit - 1, digit), 1, "0")
    return np.bincount(digits.cast(pa.int8()).to_numpy(), counts, 10).astype(np.int64)


def build_benford_table(
    digit_counts: Sequence[tuple[str, np.ndarray]], digit: int, row_count: int
) -> pd.DataFrame:
    """Return the expected row, then one row per (attribute, counts) in `digit_counts`."""
    critical_value = _get_critical_value(digit)
    expected = {
        "attribute": f"-- EXPECTED DIGIT {digit} --",
        **dict(zip(DIGIT_NAMES, compute_expected_percentages(digit), strict=True)),
        **{
            "chi_squared": critical_value,
            "chi_squared_pct": critical_value,
            "num_values": row_count,
        },
    }
    results = [
        {"attribute": name, **_compute_conformity(counts, digit)} for name, counts in digit_counts
    ]
    return pd.DataFrame([expected, *results], columns=COLUMNS).astype({"verdict": "str"})


def compute_expected_percentages(digit: int) -> np.ndarray:
    """Return the expected percentages at position `digit`, to one decimal as usually published."""
    return np.round(100 * compute_digit_probabilities(digit), 1)


def compute_chi_squared(observed: np.ndarray, expected: np.ndarray) -> float:
    """Return Pearson's chi-squared statistic over the digits that can occur."""
    return round_half_up(np.nansum((observed - expected) ** 2 / expected), 3)


def _get_critical_value(digit: int) -> float:
    """Return the chi-squared critical value at the 1% level, for 8 or 9 degrees of freedom."""
    return 20.09 if digit == 1 else 21.666


def _compute_conformity(counts: np.ndarray, digit: int) -> dict[str, Any]:
    value_count, probabilities = int(counts.sum()), compute_digit_probabilities(digit)
    if not value_count:
        return {"num_values": 0, "verdict": "too few values"}
    percentages = np.where(
        np.isnan(probabilities),
        math.nan,
        [compute_percentage(count, value_count, 1) for count in counts],
    )
    statistic = compute_chi_squared(counts, value_count * probabilities)
    mean_absolute_deviation = float(np.nanmean(np.abs(counts / value_count - probabilities)))
    is_nonconforming = statistic > _get_critical_value(digit) and mean_absolute_deviation > (
        MAX_FIRST_DIGIT_MAD if digit == 1 else MAX_LATER_DIGIT_MAD
    )
    verdict = "departs" if is_nonconforming else "consistent"
    return {
        **dict(zip(DIGIT_NAMES, percentages, strict=True)),
        "chi_squared": statistic,
        "chi_squared_pct": compute_chi_squared(percentages, compute_expected_percentages(digit)),
        "mad": round_half_up(mean_absolute_deviation, 4),
        "num_values": value_count,
        "verdict": "too few values" if value_count < MIN_VALUE_COUNT else verdict,
    }
