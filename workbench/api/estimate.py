"""Cost estimation for a directive index."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.api.results.base import render_result_html
from workbench.blocking.directive import DirectivesLike
from workbench.blocking.index.estimate import estimate_directive_cost
from workbench.blocking.index.records import build_index_records
from workbench.blocking.index.settings import IndexConfig, get_memory_budget
from workbench.io.tables import as_table
from workbench.utils.formatting import format_bytes, format_large_number
from workbench.utils.progress import show_progress_bar

_MAX_BUCKETS = 10
_MAX_SAMPLE_PAIRS = 20


@dataclass(frozen=True, eq=False, repr=False)
class IndexEstimate:
    """The cost of directives on a table: exact for small tables, sampled for large ones.

    Attributes
    ----------
    rows : int
        The number of input rows.
    keys : int
        The size of the lookup table, assuming unique IDs.
    pairs : int
        The number of directly linked row pairs.
    memory : int
        The peak memory of the build in bytes, excluding the table.
    fits : bool
        Whether `memory` is within the limit.
    keyless_rows : int
        The number of rows without a key.
    buckets : DataFrame
        The most frequent keys: `directive`, `values`, `rows` and `pairs`.
    sample_pairs : DataFrame
        The `left` and `right` labels of a sample of the linked rows.
    """

    rows: int
    keys: int
    pairs: int
    memory: int
    fits: bool
    keyless_rows: int
    buckets: pd.DataFrame
    sample_pairs: pd.DataFrame

    def _format_headline(self) -> str:
        fit_clause = "" if self.fits else ", which does not fit"
        return (
            f"{self.rows:,} rows give {format_large_number(self.keys)} keys and "
            f"{format_large_number(self.pairs)} linked pairs; "
            f"{self.keyless_rows:,} have no key. The index needs about "
            f"{format_bytes(self.memory)}{fit_clause}."
        )

    def __repr__(self) -> str:
        largest = self.buckets.head(3).itertuples()
        lines = [f"  {bucket.rows:,} rows share {bucket.values}" for bucket in largest]
        return "\n".join([self._format_headline(), *lines])

    def _repr_html_(self) -> str:
        return render_result_html(self._format_headline(), [], self.buckets.to_html(index=False))


def estimate_index(
    table: Any,
    directive: DirectivesLike,
    *,
    max_edit_distance: int = 1,
    fold: bool = True,
    min_groups: int = 1,
    max_memory: float | None = None,
) -> IndexEstimate:
    """Estimate the cost of `build_index` without building the index.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    directive : A neighbourhood directive such as `first%1;last;street;&zip`, or a list of them.
    max_edit_distance : The number of optional directive groups that each row may omit.
    fold : Whether to ignore case and extra whitespace.
    min_groups : The minimum number of optional groups that a key retains.
    max_memory : The memory limit in bytes. The default is most of the free memory.

    Returns
    -------
    The key count, pair count, peak memory and largest buckets.
    """
    table, budget = as_table(table), get_memory_budget(max_memory)
    settings = IndexConfig.from_arguments(
        table.columns, directive, max_edit_distance, fold, min_groups
    )
    with show_progress_bar():
        cost = estimate_directive_cost(
            build_index_records(table, settings), settings, budget, _MAX_BUCKETS
        )
    sizes = np.array(
        [round(len(bucket.rows) / cost.sample_fraction) for bucket in cost.large_buckets], np.int64
    )
    buckets = {
        "directive": [
            str(settings.directives[bucket.directive_index]) for bucket in cost.large_buckets
        ],
        "values": [bucket.format_label(table) for bucket in cost.large_buckets],
        "rows": sizes,
        "pairs": sizes * (sizes - 1) // 2,
    }
    examples = pd.DataFrame(cost.example_pairs, columns=["left", "right"]).drop_duplicates()
    labels = table.index.to_flat_index()
    return IndexEstimate(
        rows=len(table),
        keys=round(cost.key_count),
        pairs=round(cost.pair_count),
        memory=round(cost.memory_bytes),
        fits=bool(cost.memory_bytes <= budget),
        keyless_rows=cost.keyless_row_count,
        buckets=pd.DataFrame(buckets),
        sample_pairs=pd.DataFrame(
            {side: labels[examples[side][:_MAX_SAMPLE_PAIRS]] for side in examples}
        ),
    )
