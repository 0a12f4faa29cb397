"""The matching pipeline on a cluster, up to the components of the scored candidates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from workbench.blocking.adaptive import MAX_ALL_PAIRS_ROWS
from workbench.blocking.base import RowPairGenerator
from workbench.blocking.index.settings import IndexConfig
from workbench.clustering.constraints import Constraints
from workbench.distributed.backend import DaskBackend, Partitions
from workbench.distributed.candidates import (
    BlockingContext,
    generate_partitioned_adaptive_pairs,
    generate_partitioned_directive_pairs,
)
from workbench.distributed.component_groups import PartitionedComponents, find_bounded_components
from workbench.distributed.constraints import add_forced_links
from workbench.distributed.hash_partitioning import RecordBatchSpec, partition_records
from workbench.distributed.partitioned_table import PartitionedTable
from workbench.distributed.scoring import score_partitions, train_on_sample
from workbench.distributed.term_frequencies import compute_global_frequencies
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.record_splitting import compute_split_labels
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.scoring import score_table
from workbench.schema.roles import infer_roles
from workbench.scoring.base import resolve_threshold
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.validation import find_column

_NO_PAIRS = RowPairGenerator(np.empty(0, np.int32), np.empty(0, np.int32))
_NO_CONSTRAINTS = Constraints()
_MAX_MODEL_SIZE_RATIO = 4


@dataclass(frozen=True, eq=False)
class DistributedScoringResult:
    """Scored candidates on the workers."""

    record_partitions: Partitions
    components: PartitionedComponents
    broadcast_model: Delayed
    sample_scoring: ScoringResult  # Provides the model and the scorer's scale.
    threshold: float
    diagnostics: list[Diagnostic]


def sample_for_schema(table: PartitionedTable, config: MatchConfig) -> pd.DataFrame:
    """Sample rows for role inference, keeping the repeated values that qualify an identifier."""
    row_count = table.backend.sample_row_count
    sample = table.sample(row_count)
    if config.model is None and config.fields is None and len(sample) < len(table):
        identifier_columns = infer_roles(sample, keep_ids=True).keys() - infer_roles(sample).keys()
        for name in [name for name in sample if name in identifier_columns]:
            grouped_sample = table.sample(row_count // len(identifier_columns), group_column=name)
            if len(grouped_sample) <= 2 * row_count:
                repeats = grouped_sample[
                    grouped_sample[name].notna() & grouped_sample[name].duplicated(keep=False)
                ]
                sample = pd.concat([sample[~sample[name].isin(repeats[name])], repeats])
    return sample


def score_and_find_components(
    backend: DaskBackend,
    frames: Partitions,
    offsets: np.ndarray,
    sample: pd.DataFrame,
    config: MatchConfig,
    threshold: float | None,
    sides: np.ndarray | None = None,
    left_row_count: int | None = None,
    constraints: Constraints = _NO_CONSTRAINTS,
) -> DistributedScoringResult:
    """Standardize, block, train and score `frames`, and find the connected components.

    In a linkage, `sides` belongs to `sample`, and the first `left_row_count` rows of `frames` are
    the left table.
    """
    row_count, is_full_sample = int(offsets[-1]), len(sample) == offsets[-1]
    sample_scoring = score_table(
        sample,
        config,
        split_labels=compute_split_labels(constraints, row_count) if is_full_sample else None,
        generator=None if is_full_sample else _NO_PAIRS,
        sides=sides,
    )
    threshold = resolve_threshold(threshold, sample_scoring.scorer)
    model = sample_scoring.model if is_full_sample else config.model
    schema, directive_config = sample_scoring.records.schema, None
    raw_names = [] if sample_scoring.scorer.is_probabilistic else list(schema.roles)
    if config.directive is not None:
        directive_config = IndexConfig.from_arguments(
            sample, config.directive, config.max_edit_distance
        )
        raw_names += directive_config.column_names
    raw_columns = list(dict.fromkeys(find_column(name, sample.columns) for name in raw_names))
    spec = RecordBatchSpec(schema, raw_columns or None, directive_config is None, left_row_count)
    partition_count = (
        backend.compute_partition_count(row_count) if row_count > MAX_ALL_PAIRS_ROWS else 1
    )
    partitions = partition_records(
        backend, frames, Partitions(offsets[:-1].tolist()), spec, partition_count
    )

    frequencies = model.frequencies if model else None
    frequencies = (
        compute_global_frequencies(backend, partitions) if frequencies is None else frequencies
    )
    blocking = BlockingContext(
        schema, frequencies, model.row_count if model else row_count, row_count
    )
    diagnostics: list[Diagnostic] = []
    if directive_config:
        pairs = generate_partitioned_directive_pairs(backend, partitions, directive_config)
    else:
        pairs, diagnostics = generate_partitioned_adaptive_pairs(backend, partitions, blocking)
    model = model or train_on_sample(backend, partitions, pairs, blocking)
    if not is_full_sample:
        model = replace(model, schema=schema, frequencies=tuple(frequencies))
        sample_scoring = score_table(
            sample, replace(config, model=model), generator=_NO_PAIRS, sides=sides
        )
        if model.text_stage:  # Token frequencies that a supplied model lacks are the sample's.
            model = replace(model, text_stage=sample_scoring.model.text_stage)
    all_diagnostics = [
        *_label_sample_diagnostics(sample_scoring.diagnostics, len(sample), row_count),
        *_check_model_size(model, row_count),
        *constraints.diagnostics,
        *diagnostics,
    ]

    broadcast_model = backend.broadcast_value(replace(model, schema=schema))
    links = score_partitions(backend, partitions, pairs, broadcast_model, config.scorer)
    del pairs
    links = add_forced_links(backend, partitions, links, constraints.must_link)
    components = find_bounded_components(backend, links, sample_scoring.scorer, threshold)
    return DistributedScoringResult(
        partitions,
        components,
        broadcast_model,
        sample_scoring,
        threshold,
        [*all_diagnostics, *components.diagnostics],
    )


def _label_sample_diagnostics(
    diagnostics: tuple[Diagnostic, ...], sample_row_count: int, row_count: int
) -> list[Diagnostic]:
    """Prefix `diagnostics` with `sample_row_count`, unless the sample is the full table."""
    prefix = "" if sample_row_count == row_count else f"In a sample of {sample_row_count:,} rows: "
    return [replace(diagnostic, message=prefix + diagnostic.message) for diagnostic in diagnostics]


def _check_model_size(model: Model, row_count: int) -> list[Diagnostic]:
    """Return a warning if `model` was trained on far fewer than `row_count` rows."""
    if model.row_count * _MAX_MODEL_SIZE_RATIO >= row_count:
        return []
    message = (
        f"The model was trained on {model.row_count:,} rows. Among {row_count:,} rows, "
        "non-matches agree by chance more often, so its scores are too high. Train a new model, "
        "or tune one on a sample of this result."
    )
    return [Diagnostic("undersized_model", message, "warning")]
