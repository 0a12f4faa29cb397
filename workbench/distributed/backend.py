"""The Dask operations that the pipeline uses: map over partitions, persist and shuffle."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed, delayed
from distributed import Client, KilledWorker, futures_of

from workbench.standardize.encoding import to_string_buffer
from workbench.utils.arrays import GroupIndex
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import observe_progress, report_progress

BYTES_PER_ROW = 10_000  # Peak memory of the largest task, plus headroom for persisted data.
PARTITION_ROW_BOUNDS = (20_000, 2_000_000)
MAX_PARTITIONS = 30_000  # A partition index and two local indices share one 64-bit word.
DEFAULT_MEMORY_BYTES = 3e9
SAMPLE_ROW_COUNT = 100_000
POLL_INTERVAL_SECONDS = 0.25

Messages = Iterable[tuple[int, Any]]  # (destination partition index, picklable payload)


class Partitions(list[Any]):
    """One value per partition, persisted on the workers or not yet computed."""


class ShuffleOutput(Partitions):
    """The partitions of a shuffle. A task receives one as an unordered list of messages."""


class DaskBackend:
    """A Dask client, or the default scheduler, with partition sizes that fit its workers."""

    def __init__(self, client: Client | None = None) -> None:
        if client is None:
            with suppress(ValueError):
                client = Client.current()
        self.client = client
        workers = client.scheduler_info(n_workers=-1)["workers"].values() if client else ()
        bytes_per_thread = [worker["memory_limit"] / worker["nthreads"] for worker in workers]
        fitting_row_count = np.clip(
            min(filter(None, bytes_per_thread), default=DEFAULT_MEMORY_BYTES) / BYTES_PER_ROW,
            *PARTITION_ROW_BOUNDS,
        )
        self.thread_count = max(1, sum(worker["nthreads"] for worker in workers))
        self.max_partition_rows = int(dask.config.get("workbench.part-rows", fitting_row_count))
        self.sample_row_count = int(dask.config.get("workbench.sample-rows", SAMPLE_ROW_COUNT))

    def compute_partition_count(self, row_count: int) -> int:
        """Return enough partitions for `row_count` rows to fit in memory and use all threads."""
        if row_count > MAX_PARTITIONS * self.max_partition_rows:
            raise WorkbenchError(
                f"{row_count:,} rows would need more than {MAX_PARTITIONS:,} partitions of "
                f"{self.max_partition_rows:,} rows. Give each worker thread more memory."
            )
        return max(
            1,
            -(-row_count // self.max_partition_rows),
            min(self.thread_count, row_count // PARTITION_ROW_BOUNDS[0]),
        )

    def persist_partitions(self, stage: str, partitions: Partitions) -> Partitions:
        """Compute `partitions` and keep them on the workers. Dask recomputes lost ones."""
        report_progress(stage, 0, len(partitions))
        if self.client is None:
            return type(partitions)(dask.persist(*partitions))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A model is sent once.
            persisted = type(partitions)(self.client.persist(list(partitions)))
        pending = set(futures_of(list(persisted)))
        while pending:
            with suppress(TimeoutError):
                next(iter(pending)).exception(POLL_INTERVAL_SECONDS)
            for future in [task for task in pending if task.status in ("error", "cancelled")]:
                _raise_task_error(future, stage)
            pending = {task for task in pending if task.status != "finished"}
            report_progress(stage, len(partitions) - len(pending), len(partitions))
        return persisted

    def collect_partitions(self, stage: str, partitions: Partitions) -> list[Any]:
        """Compute `partitions`, which must be small, and return their values."""
        persisted = self.persist_partitions(stage, partitions)
        return (
            self.client.gather(futures_of(list(persisted)))
            if self.client
            else [*dask.compute(*persisted)]
        )

    def broadcast_value(self, value: Any) -> Delayed:
        """Send a large `value` to the workers once, for use by any number of tasks."""
        return self.persist_partitions("Sending", Partitions([_wrap_constant(value)]))[0]

    def shuffle_messages(
        self, partition_count: int, send: Callable[..., Messages], *arguments: Any
    ) -> ShuffleOutput:
        """Deliver the messages that `send` yields for each partition of `arguments`."""
        serialized = map_partitions(partial(_serialize_messages, send), *arguments)
        frame = dd.from_delayed(list(serialized), _serialize_messages(list), verify_meta=False)
        method = "p2p" if self.client else "tasks"
        divisions = list(range(partition_count + 1))
        return ShuffleOutput(
            frame.set_index("to", divisions=divisions, shuffle_method=method).to_delayed()
        )


def map_partitions(function: Callable[..., Any], *arguments: Any) -> Partitions:
    """Call `function` lazily per partition. Non-`Partitions` `arguments` go to every call."""
    partition_count = max(
        len(argument) for argument in arguments if isinstance(argument, Partitions)
    )
    is_shuffle_output = [isinstance(argument, ShuffleOutput) for argument in arguments]
    name = getattr(function, "args", [function])[0].__name__.strip("_")
    task = delayed(partial(_run_task, function, is_shuffle_output), pure=False)
    argument_lists = [
        argument
        if isinstance(argument, Partitions)
        else [_wrap_constant(argument)] * partition_count
        for argument in arguments
    ]
    task_arguments = zip(*argument_lists, strict=True)
    return Partitions(
        task(*partition_arguments, dask_key_name=f"{name}-{uuid4().hex}")
        for partition_arguments in task_arguments
    )


def to_partitions(values: Iterable[Any]) -> Partitions:
    """Wrap small `values`, such as partition indices, as one partition each."""
    return Partitions(
        value if isinstance(value, int) else _wrap_constant(value) for value in values
    )


def group_by_partition(
    destinations: np.ndarray, partition_count: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each partition index in `destinations` with its ascending positions there."""
    offsets, members = GroupIndex.from_labels(destinations, partition_count)
    return ((destination, members[span]) for destination, span in iter_nonempty_slices(offsets))


def iter_nonempty_slices(bounds: np.ndarray) -> Iterator[tuple[int, slice]]:
    """Yield the index and the slice of each non-empty range between `bounds`."""
    for destination in np.flatnonzero(np.diff(bounds)).tolist():
        yield destination, slice(bounds[destination], bounds[destination + 1])


def concatenate_messages(messages: list[Any], *dtypes: Any) -> list[np.ndarray]:
    """Concatenate `messages`, which are tuples of arrays, into one array per item of `dtypes`."""
    return [
        np.concatenate([np.empty(0, dtype), *(message[index] for message in messages)])
        for index, dtype in enumerate(dtypes)
    ]


def _wrap_constant(value: Any) -> Delayed:
    """Wrap `value` so that Dask neither traverses nor hashes it."""
    return (
        value
        if isinstance(value, Delayed)
        else delayed(partial(_return_value, value), pure=False)()
    )


def _return_value(value: Any) -> Any:
    return value


def _run_task(function: Callable[..., Any], is_shuffle_output: list[bool], *arguments: Any) -> Any:
    task_arguments = [
        _deserialize_messages(argument) if is_shuffled else argument
        for argument, is_shuffled in zip(arguments, is_shuffle_output, strict=True)
    ]
    with observe_progress(lambda *_: None):
        return function(*task_arguments)


def _serialize_messages(send: Callable[..., Messages], *arguments: Any) -> pd.DataFrame:
    """Pickle each message into one row, so that Dask moves few large cells, not many small ones."""
    fragments: list[Any] = []
    destinations, offsets, byte_count = [], [0], 0
    for destination, message in send(*arguments):
        start = len(fragments)
        # Protocol 5 passes array buffers to `write` without copying them.
        pickle.dump(message, SimpleNamespace(write=fragments.append), protocol=5)
        byte_count += sum(memoryview(fragment).nbytes for fragment in fragments[start:])
        destinations.append(destination)
        offsets.append(byte_count)
    buffers = [None, pa.py_buffer(np.array(offsets, np.int64)), pa.py_buffer(b"".join(fragments))]
    bodies = pa.Array.from_buffers(pa.large_binary(), len(destinations), buffers)
    columns = {
        "to": np.array(destinations, np.int64),
        "body": pd.arrays.ArrowExtensionArray(bodies),
    }
    return pd.DataFrame(columns, copy=False)


def _deserialize_messages(shuffled: pd.DataFrame) -> list[Any]:
    chunks = map(
        to_string_buffer, pa.table(shuffled[["body"]])["body"].chunks if len(shuffled) else ()
    )
    return [
        pickle.loads(chunk.data[start:stop].data)
        for chunk in chunks
        for start, stop in pairwise(chunk.offsets)
    ]


def _raise_task_error(future: Any, stage: str) -> None:
    try:
        future.result()
    except KilledWorker:
        raise WorkbenchError(
            f"{stage}: workers died repeatedly on one task, most likely for lack of memory. "
            "Give them more memory, or lower the Dask setting workbench.part-rows."
        ) from None
