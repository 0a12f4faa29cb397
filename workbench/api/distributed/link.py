"""`link` on a Dask cluster."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.api.results.distributed.links import DistributedLinks
from workbench.distributed.backend import (
    DaskBackend,
    Partitions,
)
from workbench.distributed.linkage import (
    rescore_whole_tables,
    select_distributed_links,
    stack_partitions,
)
from workbench.distributed.partitioned_table import (
    open_partitioned_table,
)
from workbench.distributed.pipeline import score_and_find_components
from workbench.evaluation.reliability import NEEDS_REVIEW
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.linkage import needs_rescoring, select_links, stack_for_linkage
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar

RESCORING_SKIPPED = Diagnostic(
    NEEDS_REVIEW,
    "Review this result before using it: the tables exceed the sample that one process holds, so "
    "their text was compared column by column only. Link them in memory, or raise the Dask "
    "setting workbench.sample-rows, to compare whole records too.",
    "warning",
)


def link(
    left: Any,
    right: Any,
    client: Any,
    columns: Mapping[Hashable, Hashable] | None,
    relation: str,
    settings: MatchConfig,
    threshold: float | None,
) -> DistributedLinks:
    """Run `workbench.link` on Dask."""
    with show_progress_bar():
        first_table = open_partitioned_table(left, DaskBackend(client))
        backend = first_table.backend
        tables = first_table, open_partitioned_table(right, backend)
        if not all(map(len, tables)):
            raise WorkbenchError("One of the tables has no rows, so there is nothing to link.")
        rows, left_rows = sum(map(len, tables)), len(tables[0])
        sample_size = rows if rows <= backend.sample_row_count else backend.sample_row_count // 2
        samples = [table.sample(sample_size) for table in tables]
        stacked, settings = stack_for_linkage(samples[0], samples[1], settings, columns)
        frames = Partitions(
            frame
            for side, first in enumerate((0, left_rows))
            for frame in stack_partitions(tables[side], stacked.readers[side], first)
        )
        starts = np.append(tables[0].offsets[:-1], tables[1].offsets + left_rows)
        scoring = score_and_find_components(
            backend, frames, starts, stacked.table, settings, threshold, stacked.sides, left_rows
        )
        select_links(
            scoring.sample_scoring, stacked.sides, relation
        )  # Raises on an unknown relation.
        is_rescorable = needs_rescoring(scoring.sample_scoring, settings)
        is_corrected = settings.model is not None and settings.model.correction is not None
        if (is_rescorable or is_corrected) and rows == len(stacked.table):
            links, relation = rescore_whole_tables(scoring, stacked.sides, settings, relation)
        else:
            links, relation = select_distributed_links(backend, scoring, settings.scorer, relation)
            if is_rescorable:
                scoring = replace(scoring, diagnostics=[RESCORING_SKIPPED, *scoring.diagnostics])
    attributes = (
        stacked.column_mapping,
        stacked.roles,
        [*stacked.diagnostics, *scoring.diagnostics],
        scoring.components.oversized_sizes,
    )
    return DistributedLinks(
        relation,
        scoring.threshold,
        *attributes,
        *tables,
        links,
        scoring.sample_scoring,
        settings.scorer,
    )
