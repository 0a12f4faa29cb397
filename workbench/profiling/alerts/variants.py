"""Checks for distinct values that look identical or nearly so."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from workbench.profiling.alerts.finding import (
    AlertContext,
    Finding,
    format_value,
    quote_rule_literal,
)
from workbench.schema.headers import is_case_sensitive_header

MAX_CATEGORIES = 500
MAX_REPLACEMENTS = 20  # Per fix.
# ANSI colour codes, control characters except tabs and line breaks, and zero-width characters.
_INVISIBLE = r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{ad}\x{200b}\x{2060}\x{feff}]"
_SEPARATOR = r"[\x0b\x0c\x1c-\x1f]"  # Control characters that separate words.
# Case or form is significant in unit symbols (mW, MW), in paths and in superscripts (10², 102).
_CASE_SENSITIVE = r"^[a-zµ][A-Z]\w?$|^[kKMGT][bB](?:ps|/s)?$|\w/\w{4}|[¹²³⁰-₉¼-¾]"
_NO_BREAK_SPACE = r"[\x{a0}\x{202f}]"


def check_invisible_characters(context: AlertContext) -> Iterator[Finding]:
    """Yield a finding for invisible characters, and for no-break spaces outside numbers."""
    if context.summary.field.type_family != "text" or context.summary.numbers is not None:
        return
    mask = context.match_pattern(rf"{_INVISIBLE}|\pL{_NO_BREAK_SPACE}|{_NO_BREAK_SPACE}\pL")
    if mask.any():
        message = (
            f"{context.format_row_count(mask)} an invisible character: "
            f"{context.format_examples(mask)}."
        )
        spaced_expression = context.column_expression
        if context.match_pattern(rf"\S{_SEPARATOR}+\S").any():
            spaced_expression = (
                f"REGEXREPLACE({quote_rule_literal(_SEPARATOR + '+')}, {spaced_expression}, ' ')"
            )
        visible_expression = (
            f"REGEXREPLACE({quote_rule_literal(_INVISIBLE)}, {spaced_expression}, '')"
        )
        fix = f"REGEXREPLACE({quote_rule_literal(_NO_BREAK_SPACE)}, {visible_expression}, ' ')"
        yield Finding("invisible_character", message, mask, context.build_exclusion_rule(mask), fix)


def check_spelling_variants(context: AlertContext) -> Iterator[Finding]:
    """Yield a finding for variants of a more frequent category, such as `il` and `IL.` for `IL`."""
    summary, value_count = context.summary, len(context.values)
    if summary.field.type_family != "text" or context.header_type == "identifier":
        return
    if (
        value_count > min(MAX_CATEGORIES, summary.fill_count / 2)
        or summary.lengths.max_length > 200
    ):
        return
    values = context.values.tolist()
    canonical_by_key: dict[str, str] = {}
    replacements = {}
    for index in summary.filled_counts.rank_values(value_count):
        if re.search(_CASE_SENSITIVE, values[index]):
            continue
        # `casefold` would equate the distinct names Weiß and Weiss.
        key = " ".join(unicodedata.normalize("NFKC", values[index]).lower().split()).rstrip(".")
        canonical = canonical_by_key.setdefault(key, values[index])
        if canonical != values[index] and len(key) > 1 and not context.placeholder_mask[index]:
            replacements[values[index]] = canonical
    if replacements:
        mask = np.array([value in replacements for value in values])
        example = context.get_example(mask)
        message = (
            f"{context.format_row_count(mask)} another spelling of a commoner value: "
            f"{format_value(example)} would be {format_value(replacements[example])}."
        )
        cases = (
            f"IF({context.trimmed_expression} = {quote_rule_literal(variant)}, "
            f"{quote_rule_literal(replacement)}, "
            for variant, replacement in replacements.items()
        )
        fix = "".join(cases) + context.column_expression + ")" * len(replacements)
        rule = context.build_exclusion_rule(mask)
        if len(replacements) > MAX_REPLACEMENTS or is_case_sensitive_header(summary.field.name):
            fix = ""
        yield Finding("other_spelling", message, mask, rule, fix)
