"""The comparison levels of fields that a rapidfuzz measure or a user's function compares.

Candidate pairs are compared in bulk. The clustering kernel, which decides as it runs which pairs
it needs, calls back for each of them.
"""

import ctypes
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from workbench.comparison.string_metrics import find_string_metric
from workbench.kernels.callback import LevelCallback
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.pairs import pack_pairs, unpack_pairs
from workbench.records.fields import ComparisonField
from workbench.records.table import RecordTable
from workbench.utils.errors import WorkbenchError

SIMILARITY_ROUNDING_ERROR = 1e-9
CALLBACK_CACHE_SIZE = 1 << 16
_callback_state = threading.local()


def raise_callback_error() -> None:
    """Raise the first exception of this thread's callbacks, which cannot unwind a kernel."""
    if error := vars(_callback_state).pop("error", None):
        raise error


def build_tolerance_matrix(fields: Sequence[ComparisonField]) -> np.ndarray:
    """Return `ComparisonArrays.tolerances`."""
    matrix = np.full((len(fields), len(r.THRESHOLD_LEVELS)), np.nan)
    for row, field in zip(matrix, fields, strict=True):
        if (comparison := field.source.comparison) and comparison.is_tolerance:
            scale = r.UNITS_PER_METER if comparison.measure == "distance" else 1
            row[: len(comparison.thresholds)] = np.multiply(comparison.thresholds, scale)
    return matrix


class CallbackFields:
    """The METHOD_CALLBACK fields of `records`. Field `i`'s value codes start at `offsets[i]`."""

    def __init__(self, records: RecordTable, offsets: np.ndarray) -> None:
        self._offsets = offsets.tolist()
        self._fields = {
            index: (field, records.columns[index].values.text)
            for index, field in enumerate(records.schema.fields)
            if field.spec.method == r.METHOD_CALLBACK
        }

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_callback"}

    def write_levels(
        self,
        arrays: r.ComparisonArrays,
        left: np.ndarray,
        right: np.ndarray,
        levels: np.ndarray,
        frequencies: np.ndarray,
    ) -> None:
        """Grade the cells of the record pairs that the kernel has left at DIFFERENT."""
        for index, (field, text) in self._fields.items():
            pairs = np.flatnonzero(levels[:, index] == r.DIFFERENT)
            a, b = arrays.codes[left[pairs], index], arrays.codes[right[pairs], index]
            distinct, inverse = np.unique(pack_pairs(a, b), return_inverse=True)
            texts = (text.take(c - self._offsets[index]).tolist() for c in unpack_pairs(distinct))
            levels[pairs, index] = compute_levels(field, *texts)[inverse]
            frequencies[pairs, index] = np.maximum(*arrays.term_frequencies[[a, b]])

    @property
    def callback_address(self) -> int:
        """`ComparisonArrays.callback_address`. It is valid as long as this object exists."""
        return ctypes.cast(self._callback, ctypes.c_void_p).value or 0 if self._fields else 0

    @cached_property
    def _callback(self) -> Any:
        @lru_cache(CALLBACK_CACHE_SIZE)
        def compare_values(index: int, a: int, b: int) -> int:
            (field, text), offset = self._fields[index], self._offsets[index]
            texts = [text[a - offset].as_py()], [text[b - offset].as_py()]
            return int(compute_levels(field, *texts)[0])

        def get_level(index: int, a: int, b: int) -> int:
            try:
                return compare_values(index, min(a, b), max(a, b))
            except BaseException as error:
                vars(_callback_state).setdefault("error", error)
                return r.MISSING

        return LevelCallback(get_level)


def compute_levels(field: ComparisonField, left: list[str], right: list[str]) -> np.ndarray:
    """Return the level of each pair of unequal texts under the custom comparison of `field`."""
    comparison = field.source.comparison
    assert comparison is not None
    # Sorted arguments make any measure symmetric.
    left, right = (list(map(select, left, right, strict=True)) for select in (min, max))
    if comparison.function:
        similarities = np.array(
            [_call_function(field, *pair) for pair in zip(left, right, strict=True)]
        )
    else:
        metric = find_string_metric(comparison.name)
        assert metric is not None
        similarities = metric.compute_pairwise(left, right)
    thresholds = np.subtract(comparison.thresholds, SIMILARITY_ROUNDING_ERROR)
    levels = np.array([*r.THRESHOLD_LEVELS[: len(thresholds)], r.DIFFERENT], np.uint8)
    graded = levels[(similarities[:, None] < thresholds).sum(axis=1)]
    return np.where(np.isnan(similarities), np.uint8(r.MISSING), graded)


def _call_function(field: ComparisonField, left: str, right: str) -> float:
    comparison = field.source.comparison
    assert comparison is not None and comparison.function is not None
    try:
        result = comparison.function(left, right)
    except Exception as error:
        raise WorkbenchError(
            f"comparisons[{field.name!r}]: {comparison.name}({left!r}, {right!r}) raised "
            f"{type(error).__name__}: {error}"
        ) from error
    if result is None:
        return np.nan
    if not isinstance(result, Real | np.bool_) or result < 0 or result > 1:  # type: ignore[operator]
        raise WorkbenchError(
            f"comparisons[{field.name!r}]: {comparison.name}({left!r}, {right!r}) returned "
            f"{result!r}. It must return a bool, a similarity from 0 to 1, or None for unknown."
        )
    return float(result)
