"""Checks for values whose type contradicts the column header."""

from collections.abc import Iterator

import numpy as np

from workbench.profiling.alerts.finding import AlertContext, Finding
from workbench.standardize.dates import parse_dates

_TYPE_DESCRIPTIONS = {
    "email": "email addresses",
    "phone": "phone numbers",
    "postcode": "postcodes",
    "date": "dates",
    "website": "web addresses",
    "name": "names",
}
# Necessary conditions: a value of the header's type matches its pattern.
_LOOSE_PATTERNS = {
    "email": "@",
    "phone": r"^[^@]*(?:\d[-.() /]*){5}[^@]*$",
    "postcode": r"^(?:[\pL\d]{0,4}[- ]?\d[-\pL\d .]{0,8})$",
    "date": r"^[^@]*\d[^@]*$",
    "website": r"^[^@]*\.\pL\pL",
    "name": r"^[^@]*\pL[^@]*$",
}
# Sufficient conditions: a value that matches is of that type.
STRICT_PATTERNS = {
    "email": r"^[^@\s]+@[^@\s]+\.\pL+$",
    "phone": r"^(?:\+?1[-. ]?)?(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}$",
    "website": r"^(?:https?://|www\.)\S+$",
}


def check_header_mismatch(context: AlertContext) -> Iterator[Finding]:
    """Yield a finding if most values, or individual ones, are of another type than the header."""
    header_type = context.header_type
    if header_type not in _TYPE_DESCRIPTIONS:
        return
    masks_by_type = {
        value_type: _match_type(context, value_type)
        for value_type in [*STRICT_PATTERNS, "date"]
        if value_type != header_type
    }
    is_misplaced = np.logical_or.reduce(list(masks_by_type.values()))
    is_mismatch = is_misplaced | ~(
        context.match_pattern(_LOOSE_PATTERNS[header_type]) | context.placeholder_mask
    )
    dominant_type = max(
        masks_by_type, key=lambda value_type: context.count_rows(masks_by_type[value_type])
    )
    if context.compute_row_fraction(is_mismatch) > 0.5:
        is_majority = context.count_rows(masks_by_type[dominant_type]) * 2 > context.count_rows(
            is_mismatch
        )
        actual_description = _TYPE_DESCRIPTIONS[dominant_type] if is_majority else "something else"
        message = (
            f"The header suggests {_TYPE_DESCRIPTIONS[header_type]}, but "
            f"{context.format_row_count(is_mismatch)} {actual_description}: "
            f"{context.format_examples(is_mismatch)}. The columns may have shifted."
        )
        yield Finding(
            "header_mismatch", message, is_mismatch, context.build_exclusion_rule(is_mismatch)
        )
    elif is_misplaced.any():
        message = (
            f"Among {_TYPE_DESCRIPTIONS[header_type]}, {context.format_row_count(is_misplaced)} "
            f"what belongs in another column: {context.format_examples(is_misplaced)}."
        )
        yield Finding(
            "misplaced_value", message, is_misplaced, context.build_exclusion_rule(is_misplaced)
        )


def _match_type(context: AlertContext, value_type: str) -> np.ndarray:
    if value_type != "date":
        return context.match_pattern(STRICT_PATTERNS[value_type])
    # Require a separator, because digits alone may be a phone number.
    is_match = context.match_pattern(r"\d[-/., ].*\d")
    is_match[is_match] = ~np.isnat(parse_dates(context.values.filter(is_match)).days)
    return is_match
