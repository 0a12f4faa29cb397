"""Parsing of the `comparisons` argument, and its stored form."""

import math
import re
from collections.abc import Hashable, Mapping
from datetime import timedelta
from functools import partial
from numbers import Real
from typing import Any

from workbench.comparison.string_metrics import find_string_metric, list_metric_names
from workbench.kernels.comparison.record_arrays import THRESHOLD_LEVELS
from workbench.records.custom_comparison import SECONDS_PER_DAY, UNITS, CustomComparison, Measure
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

DEFAULT_SIMILARITIES = (0.95, 0.9, 0.8, 0.7)
MAX_DISTANCE_METERS = 500_000  # Up to here, a chord is within 0.03% of the great circle.
_EXAMPLES = "'5', '2%', '3 days', '200 m' or 'jaro_winkler'"
_UNIT_SIZES: dict[str, tuple[Measure, float]] = {
    unit.removesuffix("s"): (measure, size)
    for measure, units in UNITS.items()
    for unit, size in units.items()
} | {
    unit: (measure, size)
    for measure, size, units in (
        ("time", 7 * SECONDS_PER_DAY, "week"),
        ("time", 366 * SECONDS_PER_DAY, "year"),
        ("time", 31 * SECONDS_PER_DAY, "month"),
        ("time", SECONDS_PER_DAY, "d"),
        ("time", 3600, "h"),
        ("time", 60, "min"),
        ("time", 1, "s sec"),
        ("distance", 1, "meter metre"),
        ("distance", 1000, "kilometer kilometre"),
        ("distance", 1609.344, "mi mile"),
        ("distance", 0.3048, "ft feet"),
    )
    for unit in units.split()
}  # type: ignore[assignment]
_THRESHOLD = re.compile(r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<unit>%|[a-z]*)")


def parse_comparisons(comparisons: Any) -> dict[Hashable, CustomComparison]:
    """Return the comparison of each column in `comparisons`, a mapping or None."""
    if not isinstance(comparisons, Mapping | None):
        raise WorkbenchError(
            "comparisons must map columns to comparisons, as in {'amount': '2%'}, "
            f"got {comparisons!r}."
        )
    parsed = {}
    for column, value in (comparisons or {}).items():
        try:
            parsed[column] = parse_comparison(value)
        except WorkbenchError as error:
            raise WorkbenchError(f"comparisons[{column!r}]: {error}", column=str(column)) from None
    return parsed


def parse_comparison(value: Any) -> CustomComparison:
    """Parse tolerances, or a string measure or a function followed by its thresholds."""
    if isinstance(value, CustomComparison):
        return value
    if isinstance(value, str):
        value = _split_text(value)
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not items:
        raise WorkbenchError(f"Expected a comparison such as {_EXAMPLES}, got {value!r}.")
    first = items[0]
    if isinstance(first, Real | timedelta) or (isinstance(first, str) and not first[:1].isalpha()):
        return _parse_tolerances(items)
    similarities = _sort_thresholds(list(map(_parse_similarity, items[1:])))[::-1]
    if metric := find_string_metric(first):
        return CustomComparison("string", similarities or DEFAULT_SIMILARITIES, metric.name)
    if not callable(first):
        raise WorkbenchError(
            f"{first!r} is neither a tolerance, such as '2%' or '3 days', nor a string measure. "
            + format_suggestion(first, list_metric_names())
        )
    name = getattr(first, "__name__", type(first).__name__).strip("<>")
    function: Any = first if isinstance(first, Hashable) else partial(first)
    return CustomComparison("function", similarities or DEFAULT_SIMILARITIES, name, function)


def serialize_comparison(comparison: CustomComparison, column: Hashable) -> str:
    """Return the text that `parse_comparison` reads. A function has none."""
    if comparison.function:
        raise WorkbenchError(
            f"The column {column!r} is compared by the Python function {comparison.name}, and a "
            "recipe, model or project stores no code. Use a tolerance or a rapidfuzz measure, or "
            "export the result.",
            code="unstorable_function",
            column=str(column),
        )
    return str(comparison)


def _split_text(text: str) -> list[str]:
    """Split off a leading name, and the thresholds. `1,5` stays whole, and is then refused."""
    name, thresholds = re.fullmatch(r"(?s)\s*([^\W\d]\w*)?\s*(.*?)\s*", text).groups()  # type: ignore[union-attr]
    return [item for item in (name, *re.split(r",\s+|(?<!\d),|,(?=0\.)", thresholds)) if item]


def _parse_tolerances(items: list[Any]) -> CustomComparison:
    measures, tolerances = zip(*map(_parse_tolerance, items), strict=True)
    if len(set(measures)) > 1:
        raise WorkbenchError(f"All tolerances must be of one kind, got {items!r}.")
    limit = {"percent": math.nextafter(1, 0), "distance": MAX_DISTANCE_METERS}.get(measures[0])
    if limit and max(tolerances) > limit:
        raise WorkbenchError(f"A tolerance must be below 100% and at most 500 km, got {items!r}.")
    return CustomComparison(measures[0], _sort_thresholds(list(tolerances)))


def _parse_tolerance(item: Any) -> tuple[Measure, float]:
    text = f"{item.total_seconds()} s" if isinstance(item, timedelta) else str(item).strip().lower()
    if match := _THRESHOLD.fullmatch(text):
        unit = match["unit"]
        if unit not in _UNIT_SIZES and len(unit) > len("ms"):
            unit = unit.removesuffix("s")
        if unit in _UNIT_SIZES:
            measure, size = _UNIT_SIZES[unit]
            if math.isfinite(tolerance := float(f"{float(match['number']) * size:.15g}")):
                return measure, tolerance
    raise WorkbenchError(
        f"Expected a tolerance of at least 0, such as {_EXAMPLES}, got {item!r}. Write decimals "
        "with a point, and a space after the comma between tolerances."
    )


def _parse_similarity(item: Any) -> float:
    match = _THRESHOLD.fullmatch(str(item).strip())
    if match and not match["unit"] and 0 < (similarity := float(match["number"])) <= 1:
        return similarity
    raise WorkbenchError(f"A similarity threshold must be above 0 and at most 1, got {item!r}.")


def _sort_thresholds(thresholds: list[float]) -> tuple[float, ...]:
    if len(distinct := set(thresholds)) > len(THRESHOLD_LEVELS):
        raise WorkbenchError(
            f"A comparison takes at most {len(THRESHOLD_LEVELS)} thresholds, got {len(distinct)}."
        )
    return tuple(sorted(distinct))
