"""ZIP codes that lost their leading zeros, as distinct from other countries' short postcodes."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from workbench.profiling.alerts.finding import (
    AlertContext,
    Finding,
    format_value,
    quote_column,
    quote_rule_literal,
)
from workbench.profiling.summary import AttributeSummary
from workbench.profiling.zip_evidence import (
    FIVE_DIGIT_COUNTRY_PATTERN,
    LEADING_ZERO_STATE_PATTERN,
    ZIP_PATTERN,
    is_zip_column,
)
from workbench.schema.headers import split_header
from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.postcodes import pad_zip_codes

_SHORT_ZIP = r"^\d{3,4}(-\d{4})?$"
_SHORT_ZIP_PLUS_4 = r"^\d{3,4}-\d{4}$"
_GENERIC_WORDS = {"zip", "zipcode", "post", "postal", "postcode", "plz", "code", "name", "iso"}


def check_short_zips(
    context: AlertContext, summaries: Sequence[AttributeSummary]
) -> Iterator[Finding]:
    """Yield a finding for the short values of a postcode column. `summaries` covers all columns.

    `2000` is valid in Australia, so the fix pads only the rows that have evidence of a lost zero.
    """
    if context.header_type != "postcode":
        return
    is_short = context.match_pattern(_SHORT_ZIP)
    if not is_short.any():
        return
    zip_fraction = context.compute_row_fraction(context.match_pattern(ZIP_PATTERN))
    if not is_zip_column(context.summary.field.name, zip_fraction):
        return
    country = _find_related_column(context, summaries, {"country", "land", "pays"})
    is_filled = country and country.fill_count == country.raw_counts.row_count
    if country and is_filled and not _format_matching_values(country, FIVE_DIGIT_COUNTRY_PATTERN):
        return
    example = context.get_example(is_short)
    padded = pad_zip_codes(context.values.filter(is_short)[:1])[0].as_py()
    message = (
        f"{context.format_row_count(is_short)} a short ZIP code, which may have lost its leading "
        "zero: "
        f"{format_value(example)} would be {format_value(padded)}. "
    )
    condition = _build_condition(context, is_short, country, summaries)
    trimmed_expression = context.trimmed_expression
    fix = rf"IF(REGEXFIND('^\d{{4}}', {trimmed_expression}), '0', '00') + {trimmed_expression}"
    if condition is None:
        fix = ""
        message += "No country or state column rules out a valid postcode of another country."
    elif condition:
        fix = f"IF({condition}, {fix}, {context.column_expression})"
        message += "The fix skips rows that may hold a postcode of another country."
    yield Finding(
        "short_zip",
        message.strip(),
        is_short,
        context.build_pattern_exclusion_rule(_SHORT_ZIP),
        fix,
    )


def _build_condition(
    context: AlertContext,
    is_short: np.ndarray,
    country: AttributeSummary | None,
    summaries: Sequence[AttributeSummary],
) -> str | None:
    """Return a rule condition for the rows to pad: "" for all rows, None for no row."""
    conditions = []
    is_plus_4 = context.match_pattern(_SHORT_ZIP_PLUS_4)
    state = _find_related_column(context, summaries, {"state", "st", "province", "region"})
    if (
        state
        and _is_us_state_column(state)
        and (states := _format_matching_values(state, LEADING_ZERO_STATE_PATTERN))
    ):
        conditions.append(f"{_build_trim_expression(state)} IN [{states}]")
    elif not country and not state:
        padded = pad_zip_codes(context.values.filter(is_short & ~is_plus_4))
        if pc.all(pc.is_in(padded, context.values)).as_py():
            return ""  # Every short value also occurs with its zero.
    if country:
        country_expression = _build_trim_expression(country)
        conditions = [
            f"(({country_expression} IS NULL OR {country_expression} = '') AND {condition})"
            for condition in conditions
        ]
        if countries := _format_matching_values(country, FIVE_DIGIT_COUNTRY_PATTERN):
            conditions.append(f"{country_expression} IN [{countries}]")
    if context.match_pattern(r"^\d{4}-\d{4}$").any():  # Not three digits: 123-4567 is Japanese.
        conditions.append(rf"REGEXFIND('^\d{{4}}-', {context.trimmed_expression})")
    return " OR ".join(conditions) or None


def _find_related_column(
    context: AlertContext, summaries: Sequence[AttributeSummary], words: set[str]
) -> AttributeSummary | None:
    """Return the text column named by one of `words` in the same address as `context`."""

    def get_qualifier(header: str) -> set[str]:
        return {*split_header(header), *re.findall(r"\d+", header)} - _GENERIC_WORDS - words

    qualifier = get_qualifier(context.summary.field.name)
    related = [
        summary
        for summary in summaries
        if summary.field.type_family == "text"
        and not summary.field.is_nested
        and words.intersection(split_header(summary.field.name))
        and get_qualifier(summary.field.name) <= qualifier
    ]
    return max(
        related, key=lambda candidate: len(get_qualifier(candidate.field.name)), default=None
    )


def _is_us_state_column(summary: AttributeSummary) -> bool:
    is_state = [value.casefold() in STATE_CODES for value in summary.filled_counts.values.tolist()]
    return bool(2 * summary.filled_counts.counts[is_state].sum() > summary.fill_count)


def _format_matching_values(summary: AttributeSummary, pattern: str) -> str:
    """Return the values of `summary` that match `pattern`, as comma-separated literals."""
    values = summary.filled_counts.values
    matches = values.filter(pc.match_substring_regex(values, pattern))
    return ", ".join(map(quote_rule_literal, sorted(matches.tolist())))


def _build_trim_expression(summary: AttributeSummary) -> str:
    return f"TRIM({quote_column(summary.field.name)}, LEFT, RIGHT)"
