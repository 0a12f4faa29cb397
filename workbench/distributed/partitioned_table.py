"""A partitioned table. Rows are identified by a global index, independent of the partitioning."""

import os
import shutil
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import call
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from workbench.distributed.backend import (
    DaskBackend,
    Messages,
    Partitions,
    group_by_partition,
    map_partitions,
    to_partitions,
)
from workbench.io.databases.location import find_database
from workbench.io.durability import sync_directory
from workbench.io.frames import to_frame
from workbench.io.readers.parquet import list_parquet_parts, read_parquet_part
from workbench.io.tables import as_table
from workbench.io.write import WriteReport, write_table
from workbench.records.values import combine_hashes, hash_strings
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.arrays import compute_offsets
from workbench.utils.errors import WorkbenchError

FINGERPRINT_ROW_COUNT = 64  # Rows hashed per partition, to detect a reordering on recomputation.


@dataclass(frozen=True, eq=False)
class PartitionedTable:
    """Partition `k` is a DataFrame of the rows from `offsets[k]` to `offsets[k + 1]`."""

    backend: DaskBackend
    frames: Partitions
    offsets: np.ndarray
    meta: pd.DataFrame  # The columns and their types.
    source_path: Path | None = None

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @property
    def first_row_indices(self) -> Partitions:
        """The global index of each partition's first row."""
        return to_partitions(self.offsets[:-1].tolist())

    @property
    def columns(self) -> pd.Index:
        return self.meta.columns

    def sample(self, row_count: int, group_column: Hashable = None) -> pd.DataFrame:
        """Sample about `row_count` rows, keeping rows with equal `group_column` together."""
        fraction = row_count / max(len(self), 1)
        return self.collect_frames(
            "Sampling",
            map_partitions(
                _sample_partition, self.frames, self.first_row_indices, fraction, group_column
            ),
        )

    def collect_frames(self, stage: str, frames: Partitions) -> pd.DataFrame:
        """Fetch and concatenate `frames`, which must be small."""
        non_empty = [
            frame for frame in self.backend.collect_partitions(stage, frames) if len(frame)
        ]
        return pd.concat(non_empty) if non_empty else self.meta


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedResult:
    """A result that is a table, and so can be the input of the next step."""

    partitioned_table: PartitionedTable


def open_partitioned_table(
    table: Any, backend: DaskBackend, first_label: int = 0
) -> PartitionedTable:
    """Partition `table`: a Dask DataFrame, a Parquet path on shared storage, or a local table."""
    if isinstance(table, PartitionedTable | PartitionedResult):
        return table if isinstance(table, PartitionedTable) else table.partitioned_table
    if isinstance(table, (str, os.PathLike)) and not find_database(table):
        try:
            return _open_parquet(Path(table).expanduser().resolve(), backend, first_label)
        except (WorkbenchError, OSError, pa.ArrowException) as error:
            raise WorkbenchError(
                f"Cannot read {table} on a cluster, which takes a Parquet file or directory: "
                f"{error}"
            ) from None
    if isinstance(table, dd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    if isinstance(table, dd.DataFrame):
        frames = map_partitions(_restore_string_dtypes, Partitions(table.to_delayed()))
        meta = _restore_string_dtypes(table._meta)
    else:
        frame, chunk_size = as_table(table), backend.max_partition_rows
        frames = to_partitions(
            frame.iloc[index : index + chunk_size]
            for index in range(0, len(frame) or 1, chunk_size)
        )
        meta = frame.iloc[:0]
    frames = backend.persist_partitions("Reading", frames)
    fingerprints = backend.collect_partitions(
        "Reading", map_partitions(_compute_fingerprint, frames)
    )
    offsets = compute_offsets(np.array([row_count for row_count, _ in fingerprints], np.int64))
    return PartitionedTable(
        backend,
        map_partitions(_verify_fingerprint, frames, to_partitions(fingerprints)),
        offsets,
        meta,
    )


def _restore_string_dtypes(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert Dask's `string` columns back to `str`, the dtype that pandas and `read` use."""
    frame = as_table(frame)
    text_columns = [
        name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.StringDtype)
    ]
    return frame.astype(dict.fromkeys(text_columns, "str"))


def _compute_fingerprint(frame: pd.DataFrame) -> tuple[int, bytes]:
    sampled_rows = frame.iloc[:: len(frame) // FINGERPRINT_ROW_COUNT + 1]
    cells = [
        hash_strings(to_text_array(column).fill_null("")) for _, column in sampled_rows.items()
    ]
    return len(frame), combine_hashes([np.zeros(len(sampled_rows), np.uint64), *cells]).tobytes()


def _verify_fingerprint(frame: pd.DataFrame, fingerprint: tuple[int, bytes]) -> pd.DataFrame:
    if _compute_fingerprint(frame) != fingerprint:
        raise WorkbenchError(
            "A recomputed partition has different rows or a different row order. "
            "Write the Dask DataFrame to Parquet first, and pass that."
        )
    return frame


def _open_parquet(path: Path, backend: DaskBackend, first_label: int) -> PartitionedTable:
    """Partition `path` by row groups. Partitions are read on each use and never persisted."""
    directory, files = (
        (path, list_parquet_parts(path)) if path.is_dir() else (path.parent, [Path(path.name)])
    )
    row_group_specs, sizes, schemas = [], [], []
    for file in files:
        signature = _get_file_signature(directory / file)
        metadata = pq.read_metadata(directory / file)
        schemas.append(read_parquet_part(directory, file, []).schema)
        row_group_sizes = np.array(
            [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)], int
        )
        for _, group_indices in group_by_partition(
            compute_offsets(row_group_sizes)[:-1] // backend.max_partition_rows, 0
        ):
            row_group_specs.append((file, group_indices.tolist(), signature))
            sizes.append(row_group_sizes[group_indices].sum())
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    offsets = compute_offsets(np.array(sizes or [0], np.int64))
    meta = to_frame(schema.empty_table())
    first_labels = to_partitions((offsets[:-1] + first_label).tolist())
    frames = (
        map_partitions(
            _read_partition, directory, to_partitions(row_group_specs), schema, first_labels
        )
        if row_group_specs
        else to_partitions([meta])
    )
    return PartitionedTable(backend, frames, offsets, meta, path)


def _get_file_signature(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _read_partition(
    directory: Path, row_group_spec: tuple, schema: pa.Schema, first_label: int
) -> pd.DataFrame:
    file, row_groups, signature = row_group_spec
    try:
        if _get_file_signature(directory / file) != signature:
            raise WorkbenchError("it has changed since the run started")
        tables = [schema.empty_table(), read_parquet_part(directory, file, row_groups)]
    except (WorkbenchError, OSError, pa.ArrowException) as error:
        raise WorkbenchError(f"A worker cannot read {directory / file}: {error}") from None
    frame = to_frame(pa.concat_tables(tables, promote_options="permissive"))
    if isinstance(frame.index, pd.RangeIndex):
        frame.index += first_label
    return frame


def sample_by_hash(keys: np.ndarray, fraction: float) -> np.ndarray:
    """Return a deterministic mask that selects about a `fraction` of the distinct `keys`."""
    return pd.util.hash_array(keys.astype(np.uint64)) >> np.uint64(11) < fraction * 2.0**53


def _sample_partition(
    frame: pd.DataFrame, first_row: int, fraction: float, group_column: Hashable
) -> pd.DataFrame:
    keys = np.arange(first_row, first_row + len(frame), dtype=np.uint64)
    if group_column is not None:
        hashes = hash_strings(to_text_array(frame[group_column]).fill_null(""))
        keys = np.where(hashes != 0, hashes, keys)
    return frame[sample_by_hash(keys, fraction)]


def route_to_row_partitions(
    offsets: np.ndarray, rows: np.ndarray, *row_arrays: np.ndarray
) -> Messages:
    """Yield messages with the local indices and `row_arrays` of `rows`, for their partitions."""
    for destination, indices in group_by_partition(
        np.searchsorted(offsets, rows, "right") - 1, len(offsets) - 1
    ):
        yield (
            destination,
            (rows[indices] - offsets[destination], *(values[indices] for values in row_arrays)),
        )


def iter_chunks(
    frame: pd.DataFrame, first_row: int, max_row_count: int
) -> Iterator[tuple[int, pd.DataFrame]]:
    """Yield even chunks of `frame` of at most `max_row_count` rows, with their global offsets."""
    bounds = np.linspace(0, len(frame), -(-len(frame) // max_row_count) + 1).astype(int).tolist()
    return ((first_row + start, frame.iloc[start:stop]) for start, stop in pairwise(bounds))


def to_dask_dataframe(frames: Partitions, meta: pd.DataFrame) -> dd.DataFrame:
    """Return `frames` as a Dask DataFrame, preserving their dtypes."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(frames), meta, verify_meta=False)


def validate_output_directory(path: str | os.PathLike[str], *sources: Path | None) -> Path:
    """Resolve `path`, and raise before any computation if a result cannot be written there."""
    if find_database(path, is_output=True):
        raise WorkbenchError("A cluster writes a Parquet directory, not a database table.")
    directory = Path(path).expanduser().resolve()
    if any(source in (directory, *directory.parents) for source in sources):
        raise WorkbenchError(f"Cannot write {path}: it is an input, or lies inside one.")
    if directory.suffix.lower() in (".csv", ".tsv", ".gz", ".xlsx"):
        raise WorkbenchError(f"Cannot write {path}: a cluster writes a Parquet directory.")
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise WorkbenchError(f"Cannot write {path}: it exists already. Name a new directory.")
    return directory


def write_partitions(
    backend: DaskBackend, frames: Partitions, path: str | os.PathLike[str], *sources: Path | None
) -> WriteReport:
    """Write one Parquet file per partition into the new directory `path`, atomically."""
    directory = validate_output_directory(path, *sources)
    staging_directory = directory.with_name(f".{os.urandom(4).hex()}-{directory.name[-100:]}")
    try:
        staging_directory.mkdir(parents=True)
        files = [staging_directory / f"part-{index:05}.parquet" for index in range(len(frames))]
        row_counts = backend.collect_partitions(
            "Writing", map_partitions(_write_partition, frames, to_partitions(files))
        )
        for temporary_file in staging_directory.glob(".*"):  # Left by a worker that died.
            temporary_file.unlink()
        if directory.exists():
            directory.rmdir()
        staging_directory.rename(directory)
        sync_directory(directory.parent)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
    return WriteReport([Path(path)], sum(row_counts), 0, [])


def _write_partition(frame: pd.DataFrame, file: Path) -> int:
    if not file.parent.is_dir():
        raise WorkbenchError(f"A worker cannot access {file.parents[1]}. Choose shared storage.")
    return write_table(frame, file).rows


def transform_partitions(
    table: PartitionedTable, transform: Callable[[pd.DataFrame], pd.DataFrame]
) -> PartitionedTable:
    """Apply a row-wise `transform`, which may drop rows, to each partition."""
    frames = table.backend.persist_partitions(
        "Preparing", map_partitions(call, transform, table.frames)
    )
    return build_partitioned_table(table, frames, transform(table.meta))


def build_partitioned_table(
    origin: PartitionedTable, frames: Partitions, meta: pd.DataFrame
) -> PartitionedTable:
    """Wrap persisted `frames` that derive from `origin` as a table."""
    offsets = compute_offsets(
        np.array(origin.backend.collect_partitions("Preparing", map_partitions(len, frames)))
    )
    return PartitionedTable(origin.backend, frames, offsets, meta, origin.source_path)
