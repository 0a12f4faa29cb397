"""Checks for values corrupted by spreadsheets or by a wrong character encoding."""

from collections.abc import Iterator

import pyarrow.compute as pc

from workbench.profiling.alerts.finding import (
    AlertContext,
    Finding,
    format_value,
    quote_rule_literal,
)
from workbench.schema.headers import CODE_TYPES
from workbench.standardize.mojibake import POSSIBLE_MOJIBAKE, repair_mojibake

_SCIENTIFIC_PATTERN = r"^\d([.,]\d+)?[eE]\+\d\d$"
_ZERO_FILLED_PATTERN = r"^[1-9]\d{14}0+$"  # A spreadsheet keeps 15 digits.
_POINT_ZERO_PATTERN = r"^(\d+)\.0$"
# The replacement character, and UTF-8 read as Mac Roman or mixed with intact letters.
_IRREPARABLE_MOJIBAKE = "\ufffd|‚Ä|¬[†¨]|\\pL√[©±º∂§°≠≥∫®]|Ã[©±¼¶¤¡³º¨§]|â€"


def check_damaged_ids(context: AlertContext) -> Iterator[Finding]:
    """Yield findings for codes that a spreadsheet or a float conversion rounded or reformatted."""
    if context.summary.field.type_family != "text" and context.header_type not in CODE_TYPES:
        return
    sample = context.sample_values()
    if (
        context.header_type not in CODE_TYPES
        and sample.compute_row_fraction(sample.match_pattern(r"^[\w-]*\d{6}[\w-]*$")) < 0.3
    ):
        return
    is_damaged = context.match_pattern(_SCIENTIFIC_PATTERN)
    if context.summary.lengths.max_length > 15:
        is_zero_filled = context.match_pattern(_ZERO_FILLED_PATTERN)
        if (
            is_zero_filled.sum() >= 3
            and is_zero_filled.sum() > 0.9 * context.match_pattern(r"^\d{16,}$").sum()
        ):
            is_damaged |= is_zero_filled
    if is_damaged.any():
        message = (
            f"{context.format_row_count(is_damaged)} an id probably damaged by a spreadsheet: "
            f"{context.format_examples(is_damaged)}. Its last digits are lost; export the column "
            "again as text."
        )
        rule = context.build_exclusion_rule(is_damaged) or context.build_pattern_exclusion_rule(
            f"{_SCIENTIFIC_PATTERN}|{_ZERO_FILLED_PATTERN}"
        )
        yield Finding("damaged_id", message, is_damaged, rule)
    if (
        context.header_type in CODE_TYPES
        and (is_float_formatted := context.match_pattern(_POINT_ZERO_PATTERN)).any()
    ):
        message = (
            f"{context.format_row_count(is_float_formatted)} a code that gained '.0': "
            f"{context.format_examples(is_float_formatted)}."
        )
        pattern_literal = quote_rule_literal(_POINT_ZERO_PATTERN)
        fix = f"REGEXREPLACE({pattern_literal}, {context.trimmed_expression}, '$1')"
        if context.match_pattern(r"^\d+\.\d*[1-9]\d*$").any():  # With 1.1, 1.0 is valid.
            return
        yield Finding(
            "float_id",
            message,
            is_float_formatted,
            context.build_pattern_exclusion_rule(_POINT_ZERO_PATTERN),
            fix,
        )


def check_mojibake(context: AlertContext) -> Iterator[Finding]:
    """Yield findings for text that was decoded with the wrong encoding or has lost characters."""
    if context.summary.best_type.ecl != "utf8":
        return
    is_garbled = context.match_pattern(POSSIBLE_MOJIBAKE)
    candidates = context.values.filter(is_garbled)
    is_garbled[is_garbled] = pc.not_equal(candidates, repair_mojibake(candidates)).to_numpy(
        zero_copy_only=False
    )
    if is_garbled.any():
        repaired = repair_mojibake(context.values.filter(is_garbled)[:1])[0].as_py()
        message = (
            f"{context.format_row_count(is_garbled)} garbled text, read in the wrong encoding "
            "at some point: "
            f"{format_value(context.get_example(is_garbled))} would be {format_value(repaired)}."
        )
        fix = f"Repaired({context.column_expression})"
        yield Finding(
            "garbled_text", message, is_garbled, f"{fix} = {context.column_expression}", fix
        )
    if (is_irreparable := context.match_pattern(_IRREPARABLE_MOJIBAKE) & ~is_garbled).any():
        message = (
            f"{context.format_row_count(is_irreparable)} garbled text that cannot be repaired: "
            f"{context.format_examples(is_irreparable)}. Export the file again as UTF-8."
        )
        yield Finding(
            "garbled_text", message, is_irreparable, context.build_exclusion_rule(is_irreparable)
        )
