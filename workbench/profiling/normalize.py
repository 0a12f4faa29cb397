"""A profile as three columns of text, so that two profiles can be joined."""

import re
from typing import Any

import pandas as pd

from workbench.standardize.text_conversion import to_text


def normalize_profile(profile: pd.DataFrame) -> pd.DataFrame:
    """Return one row of `attribute`, `key` and `value` per statistic of each attribute."""
    rows = [
        (profile_row["attribute"], key, format_statistic(value))
        for profile_row in profile.to_dict("records")
        for key, value in profile_row.items()
        if key != "attribute"
    ]
    return pd.DataFrame(rows, columns=["attribute", "key", "value"], dtype="str")


def format_statistic(statistic: Any) -> str:
    """Format `statistic` as text. A list becomes `item:number` entries joined by `|`."""
    if not isinstance(statistic, list):
        return to_text(statistic) or ""
    items = (list(entry.values())[:2] for entry in statistic)
    return "|".join(
        _escape_separators(item) + ":" + format_statistic(number) for item, number in items
    )


def _escape_separators(item: str) -> str:
    return re.sub(r"[|:\\]", r"\\\g<0>", item)
