"""`Question`: a pair of rows to label in a review."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from workbench.api.results.base import render_result_html


@dataclass(frozen=True, eq=False, repr=False)
class Question:
    """A pair to label. `left_rows` and `right_rows` hold each row, then its group."""

    left: Hashable
    right: Hashable
    together: bool
    score: float  # The pairwise score, independent of the clusters.
    left_rows: pd.DataFrame
    right_rows: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Question: {self._headline}>"

    @property
    def _headline(self) -> str:
        state = "together" if self.together else "apart"
        return f"Are {self.left!r} and {self.right!r} the same? They are {state} now."

    def _repr_html_(self) -> str:
        pair_rows = pd.concat([self.left_rows[:1], self.right_rows[:1]])
        return render_result_html(self._headline, [], pair_rows.T.to_html(na_rep=""))
