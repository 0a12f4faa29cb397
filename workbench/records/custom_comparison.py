"""A user's own comparison of one column, and the levels and priors that it defines."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from workbench.kernels.comparison import record_arrays as r
from workbench.records.comparison_types import COMPARISON_SPECS, ComparisonLevel, ComparisonSpec

type Measure = Literal["number", "percent", "time", "distance", "string", "function"]

CUSTOM_PART = "custom"
SECONDS_PER_DAY = 86_400
# The units of each measure in its base unit. A tolerance is shown in the first that divides it.
UNITS: dict[Measure, dict[str, float]] = {
    "number": {"": 1},
    "percent": {"%": 0.01},
    "time": {"days": SECONDS_PER_DAY, "hours": 3600, "minutes": 60, "seconds": 1},
    "distance": {"km": 1000, "m": 1},
}
# The role in which a tolerance reads its column.
TOLERANCE_ROLES = {"number": "measure", "percent": "measure", "time": "date"}
_METHODS = {
    "number": r.METHOD_DIFFERENCE,
    "time": r.METHOD_DIFFERENCE,
    "percent": r.METHOD_RATIO,
    "distance": r.METHOD_RADIUS,
}

# The m priors of EQUAL and of all thresholds together. A tolerance suggests inexact values.
SIMILARITY_M_PRIORS, TOLERANCE_M_PRIORS = (0.62, 0.3), (0.36, 0.56)
M_PRIOR_DECAY = 0.5  # The ratio of a threshold's m prior to that of the next stricter one.
U_PRIOR_RATIO, U_PRIOR_BOUNDS = 3, (1e-4, 0.02)  # Of a threshold, relative to that of EQUAL.
# A user who states a tolerance expects most matches to be within it.
MAX_OUT_OF_TOLERANCE_PROBABILITY = 0.1
MAX_RELATED_PROBABILITY = 0.6


class CustomComparison(NamedTuple):
    """How one column is compared in place of its role's own comparison.

    Attributes
    ----------
    thresholds : One per level, the strictest first: ascending tolerances in the base unit of
        `measure` (1, a fraction, seconds or meters), or descending similarities in (0, 1].
    name : The name of the rapidfuzz measure or of `function`.
    """

    measure: Measure
    thresholds: tuple[float, ...]
    name: str = ""
    function: Callable[[str, str], Any] | None = None

    @property
    def is_tolerance(self) -> bool:
        return self.measure in UNITS

    def format_threshold(self, threshold: float) -> str:
        """Return `threshold` with its unit."""
        units = UNITS.get(self.measure, {"": 1})
        unit = next((name for name, size in units.items() if threshold % size == 0), [*units][-1])
        number = f"{threshold / units[unit]:.15g}"
        if unit in ("", "%"):
            return number + unit
        return f"{number} {unit.removesuffix('s') if number == '1' else unit}"

    def __str__(self) -> str:
        return f"{self.name} {', '.join(map(self.format_threshold, self.thresholds))}".strip()


@lru_cache(maxsize=256)
def build_custom_spec(comparison: CustomComparison, comparison_type: str) -> ComparisonSpec:
    """Return the levels of `comparison`, with priors adapted from those of `comparison_type`."""
    base = COMPARISON_SPECS[comparison_type]
    equal_u = base.levels[r.EQUAL].u_probability
    u_prior = float(np.clip(U_PRIOR_RATIO * equal_u, *U_PRIOR_BOUNDS))
    weights = M_PRIOR_DECAY ** np.arange(len(comparison.thresholds))
    equal_m, close_m = TOLERANCE_M_PRIORS if comparison.is_tolerance else SIMILARITY_M_PRIORS
    m_priors = (close_m * weights / weights.sum()).tolist()
    prefix = "within" if comparison.is_tolerance else f"{comparison.name} at least"
    levels = {
        level: ComparisonLevel(m, u_prior, f"{prefix} {comparison.format_threshold(threshold)}")
        for level, m, threshold in zip(
            r.THRESHOLD_LEVELS, m_priors, comparison.thresholds, strict=False
        )
    }
    related: dict[int, float] = {}
    max_disagreement = base.max_disagreement_probability
    if comparison.is_tolerance:
        max_disagreement = min(max_disagreement, MAX_OUT_OF_TOLERANCE_PROBABILITY)
    elif total := min(sum(base.related_level_probabilities.values()), MAX_RELATED_PROBABILITY):
        # Related values, such as adjacent house numbers, are similar as strings.
        related = dict.fromkeys(levels, total / len(levels))
    return ComparisonSpec(
        _METHODS.get(comparison.measure, r.METHOD_CALLBACK),
        {r.EQUAL: ComparisonLevel(equal_m, equal_u, "the same"), **levels},
        base.correlation_group if base.correlation_group in ("place", "coordinates") else "",
        related,
        max_disagreement,
    )
