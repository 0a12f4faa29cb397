"""`dedupe` on a Dask cluster."""

from __future__ import annotations

from typing import Any

from workbench.api.distributed.recipe import build_distributed_recipe
from workbench.api.project.recipe import build_recipe
from workbench.api.results.distributed.matches import DistributedMatches
from workbench.distributed import dendrograms
from workbench.distributed.backend import (
    DaskBackend,
)
from workbench.distributed.constraints import compile_table_constraints
from workbench.distributed.partitioned_table import (
    open_partitioned_table,
)
from workbench.distributed.pipeline import sample_for_schema, score_and_find_components
from workbench.pipeline.config import MatchConfig
from workbench.utils.progress import show_progress_bar


def dedupe(
    table: Any, client: Any, settings: MatchConfig, threshold: float | None
) -> DistributedMatches:
    """Run `workbench.dedupe` on Dask."""
    with show_progress_bar():
        partitioned = open_partitioned_table(table, DaskBackend(client))
        backend, sample = partitioned.backend, sample_for_schema(partitioned, settings)
        constraints = compile_table_constraints(partitioned, settings.decisions)
        scoring = score_and_find_components(
            backend,
            partitioned.frames,
            partitioned.offsets,
            sample,
            settings,
            threshold,
            constraints=constraints,
        )
        partition_dendrograms = dendrograms.build_partition_dendrograms(
            backend, scoring, settings, constraints
        )
    oversized = scoring.components.oversized_sizes
    return DistributedMatches(
        scoring.threshold,
        settings,
        scoring.diagnostics,
        oversized,
        partitioned,
        partition_dendrograms,
        scoring.sample_scoring,
        build_distributed_recipe,
        build_recipe,
    )
