"""Profile options and row sampling."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

NUMERIC_FEATURES = frozenset({"min_max", "mean", "std_dev", "quartiles", "correlations"})
FEATURES = NUMERIC_FEATURES | {
    *("best_ecl_types", "fill_rate", "cardinality", "cardinality_breakdown"),
    *("modes", "lengths", "patterns"),
}
QUARTILE_COLUMNS = ["numeric_lower_quartile", "numeric_median", "numeric_upper_quartile"]

# The profile's columns in order, each with the features that enable it; empty if unconditional.
_FEATURES_BY_COLUMN: dict[str, Iterable[str]] = {
    **dict.fromkeys(["attribute", "given_attribute_type"], ()),
    **dict.fromkeys(["best_attribute_type", "best_dtype"], ("best_ecl_types",)),
    "rec_count": (),
    **dict.fromkeys(["fill_count", "fill_rate"], ("fill_rate",)),
    "cardinality": ("cardinality",),
    "cardinality_breakdown": ("cardinality_breakdown",),
    "modes": ("modes",),
    **dict.fromkeys(["min_length", "max_length", "ave_length"], ("lengths",)),
    **dict.fromkeys(["popular_patterns", "rare_patterns"], ("patterns",)),
    "is_numeric": NUMERIC_FEATURES,
    **dict.fromkeys(["numeric_min", "numeric_max"], ("min_max",)),
    "numeric_mean": ("mean",),
    "numeric_std_dev": ("std_dev",),
    **dict.fromkeys(QUARTILE_COLUMNS, ("quartiles",)),
    "correlations": ("correlations",),
}


@dataclass(frozen=True)
class ProfileOptions:
    """The settings of a profile. `from_arguments` validates a caller's arguments."""

    features: frozenset[str] = FEATURES
    max_patterns: int = 100
    max_pattern_len: int = 100
    lcb_limit: int = 64
    allow_zero: bool = True
    date_order: str | None = None
    decimal: str | None = None

    @classmethod
    def from_arguments(
        cls,
        features: str | Iterable[str] | None,
        max_patterns: int,
        max_pattern_len: int,
        lcb_limit: int,
        allow_zero: bool,
        date_order: str | None,
        decimal: str | None,
    ) -> ProfileOptions:
        """Return options with the limits clamped. Raise `WorkbenchError` for unknown values."""
        if date_order not in (None, "dmy", "mdy"):
            raise WorkbenchError(f"date_order={date_order!r} is not known. Use 'dmy' or 'mdy'.")
        if decimal not in (None, ".", ","):
            raise WorkbenchError(f"decimal={decimal!r} is not known. Use '.' or ','.")
        selected = (
            FEATURES
            if features is None
            else frozenset(map(_parse_feature, parse_name_list(features)))
        )
        max_patterns = int(clamp_argument("max_patterns", max_patterns, 0))
        lcb_limit = int(clamp_argument("lcb_limit", lcb_limit, 0, 1000))
        if "cardinality_breakdown" in selected:
            selected |= {"cardinality"}
        if not max_patterns:
            selected -= {"patterns"}
        if not lcb_limit:
            selected -= {"cardinality_breakdown"}
        max_length = int(clamp_argument("max_pattern_len", max_pattern_len, 33))
        return cls(selected, max_patterns, max_length, lcb_limit, allow_zero, date_order, decimal)

    @property
    def columns(self) -> list[str]:
        """The columns of the profile."""
        return [
            name
            for name, features in _FEATURES_BY_COLUMN.items()
            if not features or self.features.intersection(features)
        ]


def _parse_feature(name: Any) -> str:
    keyword = str(name).strip().lower().replace("best_types", "best_ecl_types")
    if keyword not in FEATURES:
        suggestion = format_suggestion(keyword, sorted(FEATURES))
        raise WorkbenchError(f"features: there is no feature {name!r}. {suggestion}")
    return keyword


def parse_name_list(names: Any) -> list[Any]:
    """Return the items of `names`, an iterable or comma-separated text."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names) if isinstance(names, Iterable) else [names]


def clamp_argument(argument: str, number: Any, minimum: int, maximum: int = 2**31 - 1) -> float:
    """Clamp `number` to [`minimum`, `maximum`]. `argument` names it in the error message."""
    if not isinstance(number, Real) or pd.isna(number):
        raise WorkbenchError(f"{argument}={number!r} is not a number.")
    return min(max(float(number), minimum), maximum)


def sample_table(
    table: pd.DataFrame, percent: float, argument: str = "sample_size"
) -> pd.DataFrame:
    """Return a systematic sample of `percent` of the rows of `table`, with at least one row."""
    percent = clamp_argument(argument, percent, 1, 100)
    if percent == 100 or not len(table):
        return table.copy(deep=False)  # Copy-on-write isolates it from later edits of `table`.
    indices = compute_sample_indices(0, len(table), percent)
    return table.iloc[indices if len(indices) else [0]]


def compute_sample_indices(start: int, stop: int, percent: float) -> np.ndarray:
    """Return the sampled rows between `start` and `stop`, as offsets from `start`."""
    return np.flatnonzero(np.diff(np.arange(start, stop + 1) * percent // 100))
