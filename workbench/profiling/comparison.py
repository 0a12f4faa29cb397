"""The differences between two profiles, with the notable ones flagged."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from workbench.profiling.normalize import format_statistic
from workbench.profiling.statistics import compute_percentage

COLUMNS = ["attribute", "key", "this", "other", "notable"]
NOTABLE_PERCENTAGE_POINTS = 5  # Of the fill rate, or of the rows with a value or pattern.
NOTABLE_RATIO = 1.25  # Between the row counts.
NOTABLE_SHIFT = 0.5  # Of the mean or the median, in standard deviations.
_LISTING_LABELS = {"cardinality_breakdown": "value", "popular_patterns": "pattern"}

ProfileRow = dict[str, Any]


def compare_profiles(current: Sequence[ProfileRow], baseline: Sequence[ProfileRow]) -> pd.DataFrame:
    """Return one row per statistic that differs between `current` and `baseline`."""
    current_items, baseline_items = (
        {row["attribute"]: row for row in profile_rows} for profile_rows in (current, baseline)
    )
    rows: list[tuple[Any, ...]] = []
    for name in current_items | baseline_items:
        if name in current_items and name in baseline_items:
            rows += [
                (name, *change)
                for change in _iter_changes(current_items[name], baseline_items[name])
            ]
        else:
            rows.append(
                (
                    name,
                    "present",
                    format_statistic(name in current_items),
                    format_statistic(name in baseline_items),
                    True,
                )
            )
    dtypes = dict.fromkeys(COLUMNS, "str") | {"notable": "bool"}
    return pd.DataFrame(rows, columns=COLUMNS).astype(dtypes)


def _iter_changes(
    current: ProfileRow, baseline: ProfileRow
) -> Iterator[tuple[str, str, str, bool]]:
    for key in (key for key in current if key in baseline):
        if key in _LISTING_LABELS:
            yield from _iter_percentage_changes(key, current, baseline)
        elif (current_value := format_statistic(current[key])) != (
            baseline_value := format_statistic(baseline[key])
        ):
            yield key, current_value, baseline_value, _is_notable(key, current, baseline)


def _is_notable(key: str, current: ProfileRow, baseline: ProfileRow) -> bool:
    current_value, baseline_value = current[key], baseline[key]
    if key == "rec_count":
        return max(current_value, baseline_value) >= NOTABLE_RATIO * min(
            current_value, baseline_value
        )
    if key == "fill_rate":
        return abs(current_value - baseline_value) >= NOTABLE_PERCENTAGE_POINTS
    if key in ("numeric_mean", "numeric_median"):
        return abs(current_value - baseline_value) > NOTABLE_SHIFT * baseline.get(
            "numeric_std_dev", abs(baseline_value)
        )
    return key == "is_numeric"


def _iter_percentage_changes(
    key: str, current: ProfileRow, baseline: ProfileRow
) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the changed row percentages of values or patterns that both profiles determine."""
    (current_items, current_is_complete) = _compute_percentages(key, current)
    (baseline_items, baseline_is_complete) = _compute_percentages(key, baseline)
    for item in current_items | baseline_items:
        if (item in current_items or current_is_complete) and (
            item in baseline_items or baseline_is_complete
        ):
            current_value, baseline_value = current_items.get(item, 0), baseline_items.get(item, 0)
            is_new = (
                key == "cardinality_breakdown" and not baseline_value and _is_category(baseline)
            )
            if current_value != baseline_value:
                is_notable = (
                    is_new or abs(current_value - baseline_value) >= NOTABLE_PERCENTAGE_POINTS
                )
                yield (
                    f"{_LISTING_LABELS[key]}: {item}",
                    format_statistic(current_value),
                    format_statistic(baseline_value),
                    is_notable,
                )


def _compute_percentages(key: str, profile_row: ProfileRow) -> tuple[dict[str, float], bool]:
    """Return the row percentage of each item under `key`, and whether the list is complete."""
    counts = {next(iter(entry.values())): entry["rec_count"] for entry in profile_row[key]}
    percentages = {
        item: compute_percentage(count, profile_row["rec_count"]) for item, count in counts.items()
    }
    if key == "popular_patterns":
        return percentages, not profile_row["rare_patterns"]
    return percentages, len(counts) == profile_row["cardinality"]


def _is_category(profile_row: ProfileRow) -> bool:
    return 0 < 2 * profile_row["cardinality"] <= profile_row["rec_count"]
