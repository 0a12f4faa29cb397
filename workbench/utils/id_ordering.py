"""Validation and ordering of text IDs, such as all IDs read from CSV files and spreadsheets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.utils.arrays import invert_permutation


def is_blank(text: pa.Array) -> np.ndarray:
    """Return a mask of the values that are null or only whitespace."""
    return pc.equal(pc.utf8_trim_whitespace(text), "").fill_null(True).to_numpy(False)


def rank_text_ids(ids: pa.Array) -> np.ndarray:
    """Return the sort rank of each distinct ID. Integers sort numerically, even as text."""
    keys = {"text": ids}
    if pc.all(pc.ascii_is_decimal(ids)).as_py():
        digits = pc.ascii_ltrim(ids, "0")
        keys = {"length": pc.binary_length(digits), "digits": digits, **keys}
    order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
    return invert_permutation(order.to_numpy())
