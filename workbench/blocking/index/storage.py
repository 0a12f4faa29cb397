"""The index file format: a header with a version and a checksum, then an Arrow stream.

The stream has one row whose cells are the index's arrays, which are used directly from the
memory-mapped file. Kernels do not check bounds, so loading validates every index that they use.
"""

import json
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.blocking.index.buckets import DirectiveBuckets
from workbench.blocking.index.entities import EntityIndex
from workbench.blocking.index.links import DeletionNeighborhoods
from workbench.blocking.index.plans import MAX_VARIANTS, build_directive_plan, get_max_variant_count
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig
from workbench.io.write import write_atomically
from workbench.kernels.text.buffers import as_readonly
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.errors import WorkbenchError

INDEX_MAGIC = b"workbench index\n"
_CHECKSUM_BLOCK_BYTES = 1 << 20
INDEX_FORMAT_VERSION = 1
INDEX_HEADER = struct.Struct("<16sII40x")  # magic, version, CRC-32 of all that follows the header


def write_index_file(
    path: str | os.PathLike, index: EntityIndex, display_table: pd.DataFrame, id_name: str
) -> None:
    """Write `index` and the text of `display_table`. Overwrite only another index file."""
    target = Path(path).expanduser()
    if target.is_file() and _read_header(target)[: len(INDEX_MAGIC)] not in (INDEX_MAGIC, b""):
        raise WorkbenchError(f"Cannot write {path}: it is not an index. Choose another name.")
    batch = _serialize_index(index, display_table, id_name)
    with write_atomically(target) as temporary_path, temporary_path.open("r+b") as file:
        file.write(bytes(INDEX_HEADER.size))
        with pa.ipc.new_stream(file, batch.schema) as stream:
            stream.write_batch(batch)
        file.seek(INDEX_HEADER.size)
        checksum = 0
        while block := file.read(_CHECKSUM_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        file.seek(0)
        file.write(INDEX_HEADER.pack(INDEX_MAGIC, INDEX_FORMAT_VERSION, checksum))
        file.flush()
        os.fsync(file.fileno())


def read_index_file(path: str | os.PathLike) -> tuple[EntityIndex, pd.DataFrame, str]:
    """Read the values that `write_index_file` stored."""
    source = Path(path).expanduser()
    if not source.is_file():
        raise WorkbenchError(f"There is no index file {path}. Make one with index.save(path).")
    header = _read_header(source)
    if not header.startswith(INDEX_MAGIC):
        raise WorkbenchError(f"{path} is not an index. Make one with index.save(path).")
    try:
        _, version, checksum = INDEX_HEADER.unpack(header)
        if version <= INDEX_FORMAT_VERSION:
            with pa.memory_map(str(source)) as file:
                body = file.read_buffer().slice(INDEX_HEADER.size)
            _require_valid(version == INDEX_FORMAT_VERSION and zlib.crc32(body) == checksum)
            return _deserialize_index(pa.ipc.open_stream(body).read_next_batch())
    except Exception as error:  # The exception type depends on which part is corrupt.
        raise WorkbenchError(
            f"{path} is damaged or incomplete. Restore a copy, or build and save the index again."
        ) from error
    raise WorkbenchError(
        f"{path} has index format {version}, which is newer than format "
        f"{INDEX_FORMAT_VERSION} of this workbench. Upgrade workbench, or build the index again."
    )


def _read_header(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(INDEX_HEADER.size)
    except OSError as error:
        raise WorkbenchError(f"Cannot open {path}: {error.strerror}.") from None


def _serialize_index(
    index: EntityIndex, display_table: pd.DataFrame, id_name: str
) -> pa.RecordBatch:
    neighborhoods, config = index.neighborhoods, index.neighborhoods.config
    arrays = {
        "ids": _encode_ids(index.ids),
        "texts": neighborhoods.records.texts,
        "codes": pa.array(neighborhoods.records.codes.ravel()),
        "record_of_row": pa.array(neighborhoods.records.row_to_record),
        "entity_of_row": pa.array(index.row_to_entity),
        "clusters": pa.array(index.clusters),
        **{
            f"entries_{position}": pa.array(buckets.entries)
            for position, buckets in enumerate(neighborhoods.buckets)
        },
        **{
            f"shown_{position}": to_text_array(display_table[label])
            for position, label in enumerate(display_table)
        },
    }
    metadata = {
        "directives": [str(directive) for directive in config.directives],
        "max_edit_distance": config.max_edit_distance,
        "fold": config.fold,
        "min_groups": config.min_groups,
        "windows": [buckets.plan.fields[:, -1].tolist() for buckets in neighborhoods.buckets],
        "id": id_name,
        "shown": [str(label) for label in display_table],
    }
    cells = {
        name: pa.LargeListArray.from_arrays([0, len(array)], array)
        for name, array in arrays.items()
    }
    return pa.record_batch(cells, metadata={"index": json.dumps(metadata)})


def _encode_ids(ids: pd.Index) -> pa.Array:
    try:
        stored = pa.chunked_array([pa.array(ids)]).combine_chunks()
        if _decode_ids(stored).equals(ids) or _decode_ids(stored).tolist() == ids.tolist():
            return stored
    except pa.ArrowException, OverflowError, TypeError:
        pass
    raise WorkbenchError(
        "Only IDs that are all text, all numbers or all dates can be saved. Convert the ID column "
        "with .astype(str) and build the index again."
    )


def _decode_ids(stored: pa.Array) -> pd.Index:
    if pa.types.is_nested(stored.type):
        raise TypeError(f"IDs must be scalars, got {stored.type}")
    return pd.Index(stored.to_pandas())


def _deserialize_index(batch: pa.RecordBatch) -> tuple[EntityIndex, pd.DataFrame, str]:
    batch.validate(full=True)
    metadata = json.loads(batch.schema.metadata[b"index"])
    options = metadata["max_edit_distance"], metadata["fold"], metadata["min_groups"]
    config = IndexConfig.from_arguments(metadata["shown"], metadata["directives"], *options)

    def read_array(name: str, data_type: pa.DataType) -> pa.Array:
        values = batch[name].flatten()
        _require_valid(values.type == data_type)
        return values

    def read_indices(name: str, minimum: int, count: int) -> np.ndarray:
        values = read_array(name, pa.int32()).to_numpy()
        _require_valid(len(values) == 0 or minimum <= values.min() <= values.max() < count)
        return values

    ids, texts = _decode_ids(batch["ids"].flatten()), read_array("texts", TEXT_TYPE)
    codes = read_indices("codes", -1, len(texts)).reshape(-1, len(config.column_names))
    records = IndexRecords(codes, texts, read_indices("record_of_row", 0, len(codes)))
    row_to_entity = read_indices("entity_of_row", 0, len(ids))
    clusters = read_indices("clusters", 0, len(ids))
    display_columns = {
        name: read_array(f"shown_{position}", TEXT_TYPE)
        for position, name in enumerate(metadata["shown"])
    }
    _require_valid(
        {len(row_to_entity), *map(len, display_columns.values())} == {len(records.row_to_record)}
    )
    _require_valid(len(clusters) == len(ids) and texts.null_count == 0)
    _require_valid(ids.is_unique)
    buckets = tuple(
        _deserialize_buckets(
            records,
            config,
            position,
            metadata["windows"][position],
            read_array(f"entries_{position}", pa.int64()),
        )
        for position in range(len(config.directives))
    )
    index = EntityIndex(
        DeletionNeighborhoods(config, records, buckets), ids, row_to_entity, clusters
    )
    return index, pa.table(display_columns).to_pandas(), str(metadata["id"])


def _deserialize_buckets(
    records: IndexRecords, config: IndexConfig, directive_index: int, windows: Any, stored: pa.Array
) -> DirectiveBuckets:
    plan, entries = (
        build_directive_plan(config.directives[directive_index], config, windows),
        stored.to_numpy(),
    )
    for _, depth, window in plan.fields.tolist():
        _require_valid(get_max_variant_count(abs(window), depth) <= MAX_VARIANTS)
    _require_valid(bool((entries[:-1] <= entries[1:]).all()))
    return DirectiveBuckets(records, plan, as_readonly(entries))


def _require_valid(condition: bool) -> None:
    if not condition:
        raise ValueError("the index file is inconsistent")
