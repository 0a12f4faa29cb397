"""Blocking keys derived from a value: grid cells, list elements and model numbers."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from workbench.comparison.term_frequencies import FieldFrequencies
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.distances import MIN_COARSE_RESOLUTION
from workbench.records.comparison_types import NON_IDENTIFYING_TYPES
from workbench.records.custom_values import get_numbers
from workbench.records.fields import ComparisonField
from workbench.records.values import StandardizedValues, combine_hashes, hash_strings

# Two points share a cell of some grid if they are closer than the cell size over GRID_SHIFT_COUNT.
GRID_CELL_SIZES_METERS = (200, 2000, 20_000)
GRID_SHIFT_COUNT = r.AXIS_COUNT + 1
TOLERANCES_PER_CELL = 2.001  # Just above 2, to allow for rounding.
MAX_ELEMENT_KEYS = 8
SHORT_AFFIX_LENGTH, MAX_SHORT_VALUE_LENGTH = 3, 10
# The end of the letters and the digits: `ts208` in both `kx ts208w` and `kxts 208w`.
_MODEL_CORE_PATTERN = r"(?P<first>[a-z]) ?(?P<second>[a-z]) ?(?P<digits>\d{3,})"


def hash_grid_cells(points: StandardizedValues, cell_size: int, shift_index: int = 0) -> np.ndarray:
    """Hash the cell of each point in a geocentric grid of cubes of `cell_size` meters.

    Such a grid has no discontinuity at the poles or the antimeridian. It is shifted diagonally by
    `shift_index / GRID_SHIFT_COUNT` cells.
    """
    size = cell_size * r.UNITS_PER_METER
    shift = size * shift_index // GRID_SHIFT_COUNT
    cells = (points.features[:, : r.AXIS_COUNT].astype(np.int64) + shift) // size
    return combine_hashes([np.full(len(cells), size + shift), *cells.T, np.ones(len(cells))])


def has_numeric_tolerance(field: ComparisonField) -> bool:
    """Return whether `field` is compared by a custom tolerance on numbers or dates."""
    return field.spec.method in (r.METHOD_DIFFERENCE, r.METHOD_RATIO)


def hash_tolerance_cells(
    field: ComparisonField, values: StandardizedValues, shift: float = 0.0
) -> np.ndarray:
    """Hash the interval of each number, in a grid that is shifted by `shift` intervals.

    Two numbers within the widest tolerance share an interval under the shift 0 or 0.5.
    """
    assert field.source.comparison is not None
    numbers, tolerance = get_numbers(values), field.source.comparison.thresholds[-1]
    if not tolerance:
        return values.hashes
    if field.spec.method == r.METHOD_RATIO:
        numbers, tolerance = np.log(np.where(numbers, np.abs(numbers), 1)), -np.log1p(-tolerance)
    cells = np.floor(numbers / (TOLERANCES_PER_CELL * tolerance) + shift) + shift
    return combine_hashes([cells.view(np.uint64), *np.ones((2, len(cells)))])


def _generate_element_keys(values: StandardizedValues) -> Iterator[np.ndarray]:
    keys = np.zeros((MAX_ELEMENT_KEYS, len(values.hashes)), np.uint64)
    keys[0] = hash_strings(values.text)
    if values.tokens is not None:
        positions, elements = values.tokens.get_positions()[0], values.tokens.tokens
        is_kept = positions < MAX_ELEMENT_KEYS
        hashes = hash_strings(elements.values)[elements.codes[is_kept]]
        keys[positions[is_kept], values.tokens.get_text_indices()[is_kept]] = hashes
    yield from keys


def _hash_model_numbers(values: StandardizedValues) -> np.ndarray:
    parts = pc.extract_regex(values.text, _MODEL_CORE_PATTERN).flatten()
    return combine_hashes([hash_strings(part.fill_null("")) for part in parts])


def generate_short_affix_keys(values: StandardizedValues) -> Iterator[np.ndarray]:
    """Yield a prefix and a suffix key of the values whose longer affixes one typo would change."""
    is_short = pc.utf8_length(values.text).to_numpy() <= MAX_SHORT_VALUE_LENGTH
    yield hash_strings(pc.utf8_slice_codeunits(values.text, 0, SHORT_AFFIX_LENGTH)) * is_short
    yield hash_strings(pc.utf8_slice_codeunits(values.text, -SHORT_AFFIX_LENGTH)) * is_short


def generate_derived_keys(
    field: ComparisonField,
    values: StandardizedValues,
    frequencies: FieldFrequencies,
    is_extended: bool,
    has_address: bool,
) -> Iterator[np.ndarray]:
    """Yield arrays with one key per value, or 0. Their number does not depend on `values`."""
    method = field.spec.method
    if has_numeric_tolerance(field):
        yield from (hash_tolerance_cells(field, values, shift) for shift in (0.0, 0.5))
    elif method == r.METHOD_RADIUS and field.source.comparison:
        cell_size = GRID_SHIFT_COUNT * (int(field.source.comparison.thresholds[-1]) + 1)
        yield from (hash_grid_cells(values, cell_size, shift) for shift in range(GRID_SHIFT_COUNT))
    elif method == r.METHOD_COORDINATES:
        # A rounded point only adds neighbors to the candidates that the address yields.
        is_coarse = values.features[:, r.FEATURE_RESOLUTION] >= MIN_COARSE_RESOLUTION
        is_used = ~(is_coarse & has_address)
        for cell_size in GRID_CELL_SIZES_METERS[: None if is_extended else 1]:
            for shift_index in range(GRID_SHIFT_COUNT):
                yield hash_grid_cells(values, cell_size, shift_index) * is_used
    elif method == r.METHOD_TOKENS:
        if is_extended and field.comparison_type == "name":
            yield _hash_model_numbers(values)
    elif frequencies.tokens.total_count and field.comparison_type not in NON_IDENTIFYING_TYPES:
        yield from _generate_element_keys(values)
