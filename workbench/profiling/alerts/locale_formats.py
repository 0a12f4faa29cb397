"""Checks for localized, ambiguous and invalid dates and numbers."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from workbench.profiling.alerts.finding import (
    AlertContext,
    Finding,
    format_value,
    quote_rule_literal,
)
from workbench.standardize.dates import ParsedDates, parse_dates, parse_serial_dates
from workbench.standardize.numbers import ParsedNumbers, parse_numbers
from workbench.standardize.text_conversion import to_text
from workbench.utils.diagnostics import Remedy

_ORDER_DESCRIPTIONS = {"dmy": "day first", "mdy": "month first"}
_DECIMAL_SEPARATORS = {".": "a decimal point", ",": "a decimal comma"}
_NON_ISO_PATTERN = r"^(?:\D|\d{0,3}\D|\d{5}|\d{4}[^-]|\d{4}-\d-|\d{4}-\d\d-\d$)"
_TIME_PATTERN = r"(?i)\d:\d\d|\dT\d|\d ?[ap]\.?m\b|\dh\d"
_SERIAL_PATTERN = r"^[1-6]\d{4}(\.\d+)?$"


def check_date_formats(context: AlertContext, order: str | None) -> Iterator[Finding]:
    """Yield findings for ambiguous, localized, invalid and serial dates under the day `order`."""
    if context.summary.field.type_family not in ("text", "number") or not _is_date_column(
        context.sample_values()
    ):
        return
    parsed = parse_dates(context.values, order=order)
    if parsed.is_ambiguous:
        yield _report_ambiguous_date(context, parsed)
    elif (is_localized := ~np.isnat(parsed.days) & context.match_pattern(_NON_ISO_PATTERN)).any():
        yield _report_local_date(context, parsed, is_localized)
    if (is_invalid := parsed.is_invalid & ~context.placeholder_mask).any():
        order_clause = (
            f" when read {_ORDER_DESCRIPTIONS[parsed.order]}"
            if parsed.order and not parsed.is_ambiguous
            else ""
        )
        message = (
            f"{context.format_row_count(is_invalid)} an invalid date{order_clause}: "
            f"{context.format_examples(is_invalid)}."
        )
        yield Finding("invalid_date", message, is_invalid, context.build_exclusion_rule(is_invalid))
    if parsed.is_serial.any():
        example = context.get_example(parsed.is_serial)
        message = (
            f"{context.format_row_count(parsed.is_serial)} what looks like a spreadsheet's day "
            "number: "
            f"{format_value(example)} would be {parse_serial_dates(pa.array([example]))[0]}."
        )
        # A fraction is a time of day, and in a column with 250385 the value 10385 is 010385.
        is_lossy = (
            parsed.is_serial & context.match_pattern(r"\.\d*[1-9]")
        ) | context.match_pattern(r"^\d{6}$")
        fix = "" if is_lossy.any() else f"SpreadsheetDate({context.column_expression})"
        yield Finding(
            "serial_date",
            message,
            parsed.is_serial,
            context.build_pattern_exclusion_rule(_SERIAL_PATTERN),
            fix,
        )


def _is_date_column(sample: AlertContext) -> bool:
    if (
        sample.header_type not in ("date", "text")
        or sample.compute_row_fraction(sample.match_pattern(r"\d.*\d.*\d")) < 0.5
    ):
        return False
    parsed = parse_dates(sample.values)
    is_valid = ~np.isnat(parsed.days)
    date_fraction = sample.compute_row_fraction(is_valid | parsed.is_invalid | parsed.is_serial)
    return (
        date_fraction >= 0.5
        if sample.header_type == "date"
        else date_fraction >= 0.8 and sample.compute_row_fraction(is_valid) >= 0.4
    )


def _report_ambiguous_date(context: AlertContext, parsed: ParsedDates) -> Finding:
    example = context.get_example(parsed.is_order_dependent)
    dmy, mdy = (
        parse_dates(pa.array([example]), order=order).days[0] for order in _ORDER_DESCRIPTIONS
    )
    message = (
        f"The order of day and month is ambiguous: {format_value(example)} could be {dmy} or "
        f"{mdy}, and the other rows do not settle it."
    )
    return Finding(
        "ambiguous_date",
        message,
        parsed.is_order_dependent,
        context.build_exclusion_rule(parsed.is_order_dependent),
        remedy=Remedy("State whether the day (dmy) or the month (mdy) comes first", "date_order"),
    )


def _report_local_date(
    context: AlertContext, parsed: ParsedDates, is_localized: np.ndarray
) -> Finding:
    order = f", {_ORDER_DESCRIPTIONS[parsed.order]}" if parsed.order else ""
    message = (
        f"{context.format_row_count(is_localized)} a date in a local spelling{order}: "
        f"{format_value(context.get_example(is_localized))} is {parsed.days[is_localized][0]}."
    )
    iso_expression = (
        f"IsoDate({context.column_expression}, {quote_rule_literal(parsed.order or 'mdy')})"
    )
    rule = f"{iso_expression} IS NULL OR {context.build_pattern_exclusion_rule(_NON_ISO_PATTERN)}"
    # An ISO date would drop the time of day, or guess the century of a two-digit year.
    is_lossy = (
        is_localized & (context.match_pattern(_TIME_PATTERN) | ~context.match_pattern(r"\d{4}"))
    ).any()
    return Finding("local_date", message, is_localized, rule, "" if is_lossy else iso_expression)


def check_number_formats(context: AlertContext, decimal: str | None) -> Iterator[Finding]:
    """Yield findings for non-finite, ambiguous, localized and non-numeric amounts."""
    if (is_infinite := np.isinf(context.summary.compute_filled_numbers())).any():
        message = (
            f"{context.format_row_count(is_infinite)} a non-finite value, "
            "which the statistics leave out."
        )
        yield Finding(
            "non_finite", message, is_infinite, context.build_exclusion_rule(is_infinite), "NULL"
        )
    elif context.summary.field.type_family == "text" and _is_amount_column(context):
        yield from _check_amounts(context, parse_numbers(context.values, decimal=decimal))


def _is_amount_column(context: AlertContext) -> bool:
    if context.header_type != "text" or "Int" in context.summary.best_type.dtype:
        return False
    sample = context.sample_values()
    if (
        sample.compute_row_fraction(sample.match_pattern(r"^[^a-z]*\d")) < 0.7
        or sample.match_pattern(r"^0\d+$|^\d+( \d+)+$").any()
    ):
        return False
    return sample.compute_row_fraction(~np.isnan(parse_numbers(sample.values).numbers)) >= 0.7


def _check_amounts(context: AlertContext, parsed: ParsedNumbers) -> Iterator[Finding]:
    is_non_numeric = np.isnan(parsed.numbers) & ~context.placeholder_mask
    if parsed.is_ambiguous:
        is_ambiguous = (
            parsed.is_decimal_dependent
            if parsed.is_decimal_dependent.any()
            else context.match_pattern("[.,]")
        )
        message = (
            f"The decimal mark is ambiguous in {context.format_examples(is_ambiguous)}, and the "
            "other rows do not settle it."
        )
        yield Finding(
            "ambiguous_number",
            message,
            is_ambiguous,
            context.build_exclusion_rule(is_ambiguous),
            remedy=Remedy("State whether it is '.' or ','", "decimal"),
        )
    elif parsed.is_localized.any():
        yield _report_local_number(context, parsed)
    if is_non_numeric.any():
        message = (
            f"Among numbers, {context.format_row_count(is_non_numeric)} something else: "
            f"{context.format_examples(is_non_numeric)}."
        )
        yield Finding(
            "not_a_number", message, is_non_numeric, context.build_exclusion_rule(is_non_numeric)
        )


def _report_local_number(context: AlertContext, parsed: ParsedNumbers) -> Finding:
    is_localized = parsed.is_localized
    message = (
        f"{context.format_row_count(is_localized)} a number in a local spelling, with "
        f"{_DECIMAL_SEPARATORS[parsed.decimal]}: "
        f"{format_value(context.get_example(is_localized))} is "
        f"{to_text(parsed.numbers[is_localized][0])}."
    )
    localized_pattern = "[^-+0-9eE.]|-$" if parsed.decimal == "." else "[^-+0-9eE]|-$"
    number_expression = (
        f"LocalNumber({context.column_expression}, {quote_rule_literal(parsed.decimal)})"
    )
    rule = (
        f"{number_expression} IS NULL OR {context.build_pattern_exclusion_rule(localized_pattern)}"
    )
    # The fix drops the unit, which is lossless only for a single currency symbol.
    units = [unit for unit in "$€£¥₹" if context.match_pattern(f"[{unit}]").any()]
    is_lossy = (
        len(units) > 1 or (is_localized & context.match_pattern(r"[%A-Z]|(?:\d\D*){16}")).any()
    )
    return Finding(
        "local_number", message, is_localized, rule, "" if is_lossy else number_expression
    )
