"""Standardized multi-valued cells. A cell's elements are stored as its tokens."""

import numpy as np
import pyarrow as pa

from workbench.records.values import StandardizedValues, standardize_values
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.multi_values import split_cells
from workbench.standardize.words import TokenLists
from workbench.utils.arrays import compute_offsets


def standardize_cells(
    cells: pa.Array, role: str, order: str | None
) -> dict[str, StandardizedValues]:
    """Return `standardize_values` of the distinct `cells`, some of which may hold several values.

    The hash of such a cell is independent of the order of its elements. Its text and features are
    those of the element with the lowest hash.
    """
    split = split_cells(cells, role)
    if split is None:
        return standardize_values(cells, role, order)
    parts = standardize_values(pa.concat_arrays([cells, split.elements]), role, order)
    return {
        part: _group_elements(values, len(cells), split.cell_indices)
        for part, values in parts.items()
    }


def _group_elements(
    values: StandardizedValues, cell_count: int, cell_indices: np.ndarray
) -> StandardizedValues:
    """Return the first `cell_count` of `values`, with the others as elements of `cell_indices`."""
    order = np.lexsort((values.hashes[cell_count:], cell_indices))
    elements = order + cell_count
    hashes = values.hashes[elements]
    is_distinct = np.append(True, (np.diff(cell_indices) != 0) | (np.diff(hashes) != 0))
    is_kept = is_distinct & (hashes != 0)
    elements, hashes, cell_indices = elements[is_kept], hashes[is_kept], cell_indices[is_kept]
    list_cells, starts = np.unique(cell_indices, return_index=True)
    representatives = np.arange(cell_count)
    representatives[list_cells] = elements[starts]
    grouped = values.take(representatives)
    grouped.hashes[list_cells] = np.add.reduceat(hashes, starts)
    counts = np.bincount(cell_indices, minlength=cell_count)
    counts[counts == 1] = 0
    if not counts.any():
        return grouped
    tokens = dictionary_encode(values.text.take(elements[counts[cell_indices] > 0]))
    return grouped._replace(tokens=TokenLists(compute_offsets(counts), tokens))
