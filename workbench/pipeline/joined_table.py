"""The full outer join of two tables on their links."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.headers import make_unique_name


def build_joined_table(
    left: pd.DataFrame,
    right: pd.DataFrame,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
    scores: np.ndarray,
) -> pd.DataFrame:
    """Return each left row beside its linked right rows, followed by the unlinked right rows.

    `left_rows` and `right_rows` are the links' row positions. `scores` becomes `link_score`.
    """
    rows = pd.DataFrame({"left": left_rows, "right": right_rows, "score": scores})
    rows = pd.DataFrame({"left": np.arange(len(left))}).merge(rows, "left")
    unlinked = pd.DataFrame({"right": np.setdiff1d(np.arange(len(right)), right_rows)})
    rows = pd.concat([rows, unlinked], ignore_index=True)
    columns: dict[Hashable, Any] = {}
    for side, table in ("left", left), ("right", right):
        indices = rows[side].fillna(-1).to_numpy(np.int64)
        for name, column in table.items():
            label = name
            if name in columns:
                label = make_unique_name(f"{name}_right", [*columns, *table])
            nullable = column.convert_dtypes() if column.dtype.kind in "iub" else column
            columns[label] = nullable.array.take(indices, allow_fill=True)
    return pd.DataFrame({make_unique_name("link_score", columns): rows.score.round(6), **columns})
