"""Training on a sample of the candidates, and scoring all of them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed

from workbench.blocking.base import CandidatePairs
from workbench.comparison.comparator import RecordComparator
from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    concatenate_messages,
    map_partitions,
    to_partitions,
)
from workbench.distributed.candidates import BlockingContext, group_pairs_by_partition
from workbench.distributed.partitioned_table import sample_by_hash
from workbench.distributed.record_batches import (
    LOCAL_INDEX_BITS,
    LOCAL_INDEX_MASK,
    RecordBatch,
    concatenate_batches,
)
from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.kernels.pairs import pack_pairs, sort_unique
from workbench.scoring.fitting import ModelFitter
from workbench.scoring.model import Model
from workbench.scoring.priors import PairPopulation
from workbench.scoring.training import train_scorer
from workbench.utils.arrays import compute_offsets

SEED_FRACTION = 0.4  # Of `sample_row_count`. The rest of the sample is the seeds' partners.
MAX_PAIRS_PER_SEED = 20  # Above this mean candidate count per record, fewer seeds are drawn.


class PartitionLinks(NamedTuple):
    """A partition's pairs that reach the minimum score. Each has one local record."""

    local_ids: np.ndarray
    partner_ids: np.ndarray
    raw_score: np.ndarray

    def take(self, indices: np.ndarray) -> PartitionLinks:
        return PartitionLinks(*(array[indices] for array in self))


def train_on_sample(
    backend: DaskBackend, partitions: Partitions, pairs: Partitions, blocking: BlockingContext
) -> Model:
    """Train a model with full-table priors on sampled records and all their candidate pairs."""
    effective_row_count = max(
        blocking.row_count,
        sum(backend.collect_partitions("Training", map_partitions(len, pairs)))
        / MAX_PAIRS_PER_SEED,
    )
    fraction = min(1.0, SEED_FRACTION * backend.sample_row_count / effective_row_count)
    results = backend.collect_partitions(
        "Training", map_partitions(_sample_seeds, partitions, pairs, fraction)
    )
    seeds, left, right = concatenate_messages(results, np.int64, np.int64, np.int64)
    ids = sort_unique(np.append(seeds, right))
    requested_indices = np.split(
        ids & LOCAL_INDEX_MASK, np.searchsorted(ids >> LOCAL_INDEX_BITS, range(1, len(partitions)))
    )
    sample = concatenate_batches(
        backend.collect_partitions(
            "Training",
            map_partitions(RecordBatch.take, partitions, to_partitions(requested_indices)),
        )
    )
    seeds, left, right = (np.searchsorted(ids, record_ids) for record_ids in (seeds, left, right))
    row_counts = np.ones(len(ids), np.int64)
    row_counts[seeds] = np.minimum(sample.row_counts[seeds], 2)
    records = sample._replace(row_counts=row_counts).to_record_table(blocking.schema)
    sides = sample.sides[seeds]
    is_linkage = (sides != LEFT_SIDE | RIGHT_SIDE).any()
    left_seeds, right_seeds = (
        [seeds[sides == side] for side in (LEFT_SIDE, RIGHT_SIDE)] if is_linkage else [seeds] * 2
    )
    population = PairPopulation(left_seeds, right_seeds, fraction)
    comparator = RecordComparator(records, blocking.frequencies)
    training_pairs = CandidatePairs.from_packed(pack_pairs(left, right))
    scorer = train_scorer(comparator, population, training_pairs, recount_frequencies=False)
    fitter = ModelFitter(records, tuple(blocking.frequencies), None)
    model = fitter.add_text_stage(scorer, population, training_pairs).model
    return replace(model, row_count=blocking.row_count)


def _sample_seeds(
    partition: RecordBatch, pairs: np.ndarray, fraction: float
) -> tuple[np.ndarray, ...]:
    is_seed = sample_by_hash(partition.hashes, fraction) & (partition.hashes != 0)
    pairs = pairs[is_seed[pairs & LOCAL_INDEX_MASK]]
    return (
        partition.ids[is_seed],
        partition.ids[pairs & LOCAL_INDEX_MASK],
        pairs >> LOCAL_INDEX_BITS,
    )


def score_partitions(
    backend: DaskBackend, partitions: Partitions, pairs: Partitions, model: Delayed, scorer: Any
) -> Partitions:
    """Return `PartitionLinks` per partition. A record is sent once to each partner partition."""
    shuffled = backend.shuffle_messages(
        len(partitions), _send_records_to_partners, partitions, pairs, len(partitions)
    )
    links = map_partitions(
        _score_partition, partitions, shuffled, model, scorer, backend.max_partition_rows
    )
    return backend.persist_partitions("Scoring pairs", links)


def _send_records_to_partners(
    partition: RecordBatch, pairs: np.ndarray, partition_count: int
) -> Messages:
    # Scoring needs no row indices, so none are sent.
    partition = partition._replace(row_counts=np.zeros(len(partition.ids), np.int8))
    row_offsets = compute_offsets(partition.row_counts)
    for destination, sent_indices, partners in group_pairs_by_partition(pairs, partition_count):
        sent_indices, remote_indices = np.unique(sent_indices, return_inverse=True)
        yield (
            destination,
            (
                partition.take(sent_indices, row_offsets),
                remote_indices.astype(np.int32),
                partners.astype(np.int32),
            ),
        )


def _score_partition(
    partition: RecordBatch, messages: list, model: Model, scorer: Any, max_partition_rows: int
) -> PartitionLinks:
    """Score remote records in batches, so that memory does not grow with the pairs per row."""
    results = []
    while messages:
        message_batch = [messages.pop()]
        while (
            messages
            and sum(len(message[0].ids) for message in message_batch) < 2 * max_partition_rows
        ):
            message_batch.append(messages.pop())
        results.append(_score_batch(partition, message_batch, model, scorer))
    return PartitionLinks(*concatenate_messages(results, np.int64, np.int64, np.float32))


def _score_batch(
    partition: RecordBatch, messages: list, model: Model, scorer: Any
) -> PartitionLinks:
    batches = [partition, *(message[0] for message in messages)]
    offsets = compute_offsets(np.array([len(batch.ids) for batch in batches]))[1:]
    remote_indices = np.concatenate(
        [message[1] + offset for message, offset in zip(messages, offsets, strict=False)]
    )
    local_indices = np.concatenate([message[2] for message in messages])
    combined = concatenate_batches(batches)
    pair_scorer = (
        combined._replace(row_counts=np.ones(len(combined.ids), np.int8))
        .to_scoring_result(model, scorer)
        .scorer
    )
    is_local_first = combined.ids[local_indices] < combined.ids[remote_indices]
    raw_scores = pair_scorer.score_pairs(
        np.where(is_local_first, local_indices, remote_indices),
        np.where(is_local_first, remote_indices, local_indices),
    )
    return PartitionLinks(
        combined.ids[local_indices], combined.ids[remote_indices], raw_scores
    ).take(raw_scores >= pair_scorer.min_raw_score)
