"""The parser of true entity labels, shared by every evaluation."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.kernels.pairs import pack_pairs
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import find_row_indices
from workbench.utils.validation import find_column

UNKNOWN_ENTITY = -1
# -1 is the conventional label of an unlabelled row, and is text when it was read from a file.
_UNKNOWN_LABELS = [-1, "-1", "-1.0", ""]


def parse_ground_truth(*sides: tuple[pd.DataFrame, Any]) -> np.ndarray:
    """Encode the true entity of each row of one or more tables.

    Parameters
    ----------
    sides : One `(table, truth)` pair per table. `truth` is a column name, a Series or mapping
        keyed by index label, or a sequence with one label per row.

    Returns
    -------
    An entity code per row of the concatenated tables. A row whose label is missing, empty or -1
    has the code `UNKNOWN_ENTITY`.
    """
    labels = [_align_labels(table, truth) for table, truth in sides]
    codes, distinct_labels = pd.factorize(pd.concat(labels, ignore_index=True))
    is_unknown = np.append(distinct_labels.astype(object).isin(_UNKNOWN_LABELS), True)
    return np.where(is_unknown[codes], UNKNOWN_ENTITY, codes)


def _align_labels(table: pd.DataFrame, truth: Any) -> pd.Series:
    """Return the labels of `truth` in the row order of `table`."""
    if isinstance(truth, str):
        truth = table[find_column(truth, table.columns, "truth")]
    if isinstance(truth, Mapping):
        truth = pd.Series(truth)
    if isinstance(truth, pd.Series) and not truth.index.equals(table.index):
        aligned = np.full(len(table), None)
        aligned[find_row_indices(table.index, truth.index, "truth")] = truth.to_numpy()
        truth = aligned
    if np.ndim(truth) != 1 or len(truth) != len(table):
        raise WorkbenchError(
            f"truth must hold one entity for each of the {len(table):,} rows, got shape "
            f"{np.shape(truth)}."
        )
    return pd.Series(truth)


def parse_true_links(
    left: pd.DataFrame, right: pd.DataFrame, truth: Any, right_truth: Any = None
) -> np.ndarray:
    """Encode the true links between two tables.

    Parameters
    ----------
    left, right : The linked tables.
    truth : The true `(left, right)` label pairs as a DataFrame, mapping or iterable; a tuple of
        each table's entity Series; or, with `right_truth`, the entities of `left`.
    right_truth : The entities of `right`, in any form that `parse_ground_truth` accepts.

    Returns
    -------
    Packed pairs of row positions in the concatenation of `left` and `right`.
    """
    if right_truth is None and isinstance(truth, tuple) and isinstance(truth[0], pd.Series):
        truth, right_truth = truth
    if right_truth is not None:
        entities = parse_ground_truth((left, truth), (right, right_truth))
        rows = pd.DataFrame({"entity": entities, "row": np.arange(len(entities))})
        rows = rows[entities != UNKNOWN_ENTITY]
        is_left = rows.row < len(left)
        joined = rows[is_left].merge(rows[~is_left], on="entity")
        return pack_pairs(joined.row_x.to_numpy(), joined.row_y.to_numpy())
    if isinstance(truth, pd.DataFrame):
        sides = truth[["left", "right"]] if {"left", "right"} <= set(truth) else truth.iloc[:, :2]
        truth = sides.itertuples(index=False)
    pairs = list(truth.items() if hasattr(truth, "items") else truth)
    return pack_link_labels(left, right, pairs, "truth")


def pack_link_labels(
    left: pd.DataFrame, right: pd.DataFrame, pairs: Collection[Any], argument: str
) -> np.ndarray:
    """Return distinct label `pairs` as packed positions in the concatenated tables."""
    left_labels, right_labels = ([pair[side] for pair in pairs] for side in (0, 1))
    right_rows = find_row_indices(right.index, right_labels, argument) + len(left)
    return np.unique(pack_pairs(find_row_indices(left.index, left_labels, argument), right_rows))
