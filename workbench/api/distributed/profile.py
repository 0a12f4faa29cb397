"""`profile` on a Dask cluster."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from workbench.api.profiling.profile import Profile
from workbench.distributed.backend import DaskBackend
from workbench.distributed.partitioned_table import open_partitioned_table
from workbench.distributed.profiling import (
    PartitionedProfile,
    profile_partitions,
    sample_partitions,
)
from workbench.profiling.alerts.runner import Alert
from workbench.profiling.options import ProfileOptions
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar


def profile(
    table: Any,
    client: Any,
    fields: Any,
    options: ProfileOptions,
    sample_size: float,
    source: Hashable,
) -> Profile:
    """Run `workbench.profile` on Dask."""
    if source is not None:
        raise WorkbenchError("source: completeness by source needs a table in memory.")
    with show_progress_bar():
        partitioned = sample_partitions(
            open_partitioned_table(table, DaskBackend(client)), sample_size
        )
        profiled = profile_partitions(partitioned, fields, options)
    if profiled.distinct_estimates:
        return ApproximateProfile(profiled, options, len(partitioned))
    return Profile(profiled.summaries, profiled.correlations, options)


class ApproximateProfile(Profile):
    """A profile whose high-cardinality attributes, flagged as `approximate`, use a sample."""

    def __init__(
        self, profiled: PartitionedProfile, options: ProfileOptions, row_count: int
    ) -> None:
        super().__init__(profiled.summaries, profiled.correlations, options)
        self._estimates, self._row_count = profiled.distinct_estimates, row_count
        self.table["approximate"] = self.table["attribute"].isin(profiled.distinct_estimates)

    @cached_property
    def _alerts(self) -> list[Alert]:
        alerts = []
        for attribute_index, summary in enumerate(self.summaries):
            if count := self._estimates.get(summary.field.name):
                message = (
                    f"Approximate: with about {float(f'{count:.2g}'):,.0f} distinct values, its "
                    f"figures, alerts and correlations come from "
                    f"{summary.raw_counts.row_count:,} evenly "
                    f"spaced rows of {self._row_count:,}."
                )
                empty_mask = np.zeros(len(summary.raw_counts.values), bool)
                alerts.append(
                    Alert(attribute_index, "approximate", None, 0, message, empty_mask, "", "")
                )
        return sorted([*alerts, *super()._alerts], key=lambda alert: alert.attribute_index)
