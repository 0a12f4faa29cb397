"""Checks for placeholders, overly frequent values and identifier columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from workbench.profiling.alerts.finding import AlertContext, Finding, format_value
from workbench.profiling.alerts.header_mismatch import STRICT_PATTERNS
from workbench.schema.headers import is_end_date_header
from workbench.standardize.placeholders import find_frequency_outliers, is_ambiguous_placeholder

MAX_VALUE_ALERTS = 10  # Per attribute: the placeholders or shared values with their own alert.
_OPEN_ENDED_DATE = r"^[29]999[-/.]?12[-/.]?31|\d.*[-/. ][29]999(?:$|[T ])"  # "No end date".


def check_placeholders(context: AlertContext) -> Iterator[Finding]:
    """Yield a finding for each frequent placeholder, and one for the remainder.

    Placeholders that may be valid values of the column get no fix.
    """
    if not context.placeholder_mask.any():
        return
    is_ambiguous = _mark_ambiguous_placeholders(context)
    frequent_indices = _rank_most_frequent(context, context.placeholder_mask)
    is_remaining = context.placeholder_mask.copy()
    is_remaining[frequent_indices] = False
    for mask in [
        *map(context.build_value_mask, frequent_indices),
        is_remaining & ~is_ambiguous,
        is_remaining & is_ambiguous,
    ]:
        if mask.any():
            message = (
                f"{context.format_row_count(mask)} the placeholder {context.format_examples(mask)}."
            )
            fix = "NULL"
            if is_ambiguous[mask].any():
                message, fix = f"{message} It may be a valid value, so there is no fix.", ""
            yield Finding("placeholder", message, mask, context.build_exclusion_rule(mask), fix)


def _mark_ambiguous_placeholders(context: AlertContext) -> np.ndarray:
    """Return a mask of the placeholders that may be valid values of this column."""
    values, header_type = context.values.filter(context.placeholder_mask), context.header_type

    def match_pattern(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)

    def has_majority(pattern: str) -> bool:
        sample = context.sample_values()
        return sample.compute_row_fraction(sample.match_pattern(pattern)) > 0.5

    is_ambiguous = np.zeros(len(values), bool)
    if is_end_date_header(context.summary.field.name):
        is_ambiguous |= match_pattern(_OPEN_ENDED_DATE)
    if header_type == "name":
        is_ambiguous |= match_pattern("^(?:Blank|BLANK)$")
    if header_type in ("text", "identifier") and context.match_pattern(r"^0*1$").any():
        is_ambiguous |= match_pattern("^0+$")  # The first value of a sequence, or a count.
    if header_type == "text" and not has_majority(r"^\PL*\d\PL*$|@"):
        is_ambiguous |= is_ambiguous_placeholder(values)
        if has_majority(r"^\P{Ll}+$|^\pL{1,4}$"):  # Namibia, North America or the surname NA.
            is_ambiguous |= match_pattern("^(?:NA|NAN|na)$")
        if context.match_pattern(r"^[^\pL\d]+$").any():  # With `+`, the symbol `-` is a value.
            is_ambiguous |= match_pattern(r"^[^\pL\d]+$")
    elif header_type == "text" and has_majority(r"^\d{4,6}$"):
        is_ambiguous |= match_pattern("^0{4,6}$")  # A fixed-width code or a time of day.
    mask = context.placeholder_mask.copy()
    mask[mask] = is_ambiguous
    return mask


def check_overshared_values(context: AlertContext) -> Iterator[Finding]:
    """Yield findings for valid values, such as a switchboard number, that too many rows share."""
    sample = context.sample_values()
    if (
        context.header_type == "text"
        and sample.compute_row_fraction(sample.match_pattern(r"^-?(?:\d{1,6}|[\d,]*\.\d+)$")) > 0.8
    ):
        return  # Amounts and counts are expected to repeat.
    counts = np.where(context.placeholder_mask, 0, context.counts)
    is_overshared = find_frequency_outliers(counts)
    if _is_contact_column(context):
        is_overshared |= counts >= max(5, context.summary.raw_counts.row_count / 10)
    for position in _rank_most_frequent(context, is_overshared):
        mask = context.build_value_mask(position)
        message = (
            f"{context.format_row_count(mask)} {format_value(context.get_example(mask))}: too many "
            "for it to show that two rows are the same."
        )
        yield Finding("over_shared", message, mask, context.build_exclusion_rule(mask))


def check_identifier(context: AlertContext) -> Iterator[Finding]:
    """Yield a finding for a unique or nearly unique code column. Its mask is the duplicates."""
    summary, is_valid = context.summary, ~context.placeholder_mask
    row_count, has_id_header = context.count_rows(is_valid), context.header_type == "identifier"
    if context.header_type not in ("identifier", "text") or summary.field.type_family == "date":
        return
    if (
        row_count < (2 if has_id_header else 20)
        or np.count_nonzero(is_valid) < (0.9 if has_id_header else 0.99) * row_count
    ):
        return
    if not has_id_header and not _is_code_column(context):
        return
    is_repeated = is_valid & (context.counts > 1)
    message = f"Likely an identifier: all {row_count:,} values differ."
    if is_repeated.any():
        message = (
            f"Likely an identifier, but {context.format_row_count(is_repeated)} a value that "
            f"another has too: {context.format_examples(is_repeated)}."
        )
    yield Finding("identifier", message, is_repeated, context.build_exclusion_rule(is_repeated))


def _is_code_column(context: AlertContext) -> bool:
    summary = context.summary
    if summary.numeric_statistics:  # Numeric codes are sequential or have a fixed length.
        is_sequence = (
            summary.numeric_statistics.maximum - summary.numeric_statistics.minimum
            < 2 * len(context.values)
        )
        if not is_sequence and summary.lengths.min_length < summary.lengths.max_length:
            return False
    sample = context.sample_values()
    non_code_pattern = "|".join([*STRICT_PATTERNS.values(), r"^\d+[-/.]\d+[-/.]\d+(?:$|T)"])
    return (
        sample.compute_row_fraction(
            sample.match_pattern(r"^[-\w/+]*\d[-\w/+]*$") & ~sample.match_pattern(non_code_pattern)
        )
        > 0.95
    )


def _is_contact_column(context: AlertContext) -> bool:
    sample = context.sample_values()
    is_contact = sample.match_pattern(f"{STRICT_PATTERNS['phone']}|{STRICT_PATTERNS['email']}")
    return (
        context.header_type in ("phone", "email") or sample.compute_row_fraction(is_contact) > 0.8
    )


def _rank_most_frequent(context: AlertContext, mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(mask)[
        context.summary.filled_counts.filter_values(mask).rank_values(MAX_VALUE_ALERTS)
    ]
