"""The contents of a profile report, independent of the output format."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from workbench.profiling.summary import AttributeSummary


class ProfileReport(NamedTuple):
    """The sections of a report. Sections that were not requested are None."""

    title: str
    profile_rows: Sequence[dict[str, Any]]
    summaries: Sequence[AttributeSummary]
    alerts: pd.DataFrame
    completeness: pd.DataFrame | None
    changes: pd.DataFrame | None

    @property
    def row_count(self) -> int:
        """The number of top-level rows, or of child-table rows if there are only those."""
        top_level = [
            summary for summary in self.summaries if not summary.field.child_table
        ] or self.summaries
        return max((summary.raw_counts.row_count for summary in top_level), default=0)
