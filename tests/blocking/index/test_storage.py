import io
import json
import random
import zlib
from itertools import product

import pandas as pd
import psutil
import pyarrow as pa
import pytest

import workbench as wb
from tests.blocking.index.tables import EXAMPLE_TABLE, generate_noisy_table
from workbench.blocking.index import storage


@pytest.fixture
def index_path(tmp_path):
    path = tmp_path / "people.index"
    table = generate_noisy_table(1, 150)
    wb.build_index(table, ["a%1;b%1;&c", "a%1"], id=None).save(path)
    return path


@pytest.mark.parametrize(
    "ids",
    [
        range(8),
        list("hgfedcbb"),
        pd.date_range("2020-01-01", periods=8, tz="UTC"),
        [2**63 + offset for offset in range(8)],
        pd.Categorical(list("abcdefgh"), list("hgfedcba")),
        pd.array(range(8), "Int64"),
    ],
)
def test_loaded_index_matches_original(tmp_path, ids):
    table = EXAMPLE_TABLE.assign(id=ids, secret="hidden text")
    built = wb.build_index(table, ["first%1;last;&zip", "street"], id="id", fold=False)
    built.save(tmp_path / "index")
    loaded = wb.load_index(tmp_path / "index")
    assert b"hidden text" not in (tmp_path / "index").read_bytes()
    assert (repr(loaded), loaded.fold, loaded.summary) == (repr(built), False, built.summary)
    for query in [
        lambda index: index.clusters,
        lambda index: index.lookup_table(),
        lambda index: index.related(table["id"]),
        lambda index: index.search(table),
        lambda index: index.members(1)[["id", "first", "zip"]],
    ]:
        assert query(loaded).to_csv() == query(built).to_csv()


def test_empty_index_and_extra_columns_round_trip(tmp_path):
    wb.build_index(EXAMPLE_TABLE[:0], "last", id="id").save(tmp_path / "empty")
    assert wb.load_index(tmp_path / "empty").search("Reyes").empty
    wb.build_index(EXAMPLE_TABLE, "last", id="id").save(tmp_path / "full", columns=["street"])
    assert wb.load_index(tmp_path / "full").rows(6).iloc[0].tolist() == [2, 6, "REYES", "7 FIG"]


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="maps cannot be listed")
def test_index_file_is_memory_mapped(index_path):
    index = wb.load_index(index_path)
    assert str(index_path.resolve()) in {mapping.path for mapping in psutil.Process().memory_maps()}
    assert index.row_count == 150


def test_save_overwrites_only_index_files(index_path, tmp_path):
    index = wb.build_index(EXAMPLE_TABLE, "last", id="id")
    index.save(index_path)
    assert wb.load_index(index_path).row_count == 8
    (tmp_path / "list.csv").write_text("id\n1\n")
    for path in (tmp_path / "list.csv", tmp_path):
        with pytest.raises(wb.WorkbenchError, match="Cannot write"):
            index.save(path)
    assert (tmp_path / "list.csv").read_text() == "id\n1\n"


def test_failed_save_preserves_existing_file(index_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    original_bytes = index_path.read_bytes()
    monkeypatch.setattr(storage.os, "fsync", raise_disk_full)
    with pytest.raises(wb.WorkbenchError, match="No space"):
        wb.build_index(EXAMPLE_TABLE, "last", id="id").save(index_path)
    assert index_path.read_bytes() == original_bytes and list(index_path.parent.iterdir()) == [
        index_path
    ]


@pytest.mark.parametrize("ids", [[1, "a"], [(1, 2), (1, 3)]])
def test_ids_that_cannot_round_trip_are_rejected(tmp_path, ids):
    index = wb.build_index(pd.DataFrame({"id": ids, "a": "x"}), "a", id="id")
    assert index.summary["clusters"] == 1
    with pytest.raises(wb.WorkbenchError, match="astype"):
        index.save(tmp_path / "index")


def test_missing_foreign_newer_and_corrupt_files_raise(index_path, tmp_path):
    original_bytes = index_path.read_bytes()
    with pytest.raises(wb.WorkbenchError, match="no index file"):
        wb.load_index(tmp_path / "absent")
    for case_index, (content, message) in enumerate(
        [
            (b"", "not an index"),
            (json.dumps({"version": 1}).encode(), "not an index"),
            (original_bytes[:16] + b"\2" + original_bytes[17:], "format 2, which is newer"),
            (original_bytes[:20], "damaged"),
            (original_bytes[:64], "damaged"),
            (original_bytes[:-9], "damaged"),
            (
                original_bytes[:3000] + bytes([original_bytes[3000] ^ 1]) + original_bytes[3001:],
                "damaged",
            ),
        ]
    ):
        (tmp_path / str(case_index)).write_bytes(content)
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.load_index(tmp_path / str(case_index))


def add_checksum(body):
    return (
        storage.INDEX_HEADER.pack(
            storage.INDEX_MAGIC, storage.INDEX_FORMAT_VERSION, zlib.crc32(body)
        )
        + body
    )


def get_outcome(path, queries):
    try:
        index = wb.load_index(path)
        assert set(index.rows(index.search(queries)["id"])["matching_id"]) <= set(range(151))
        assert index._repr_html_() and list(index.lookup_table()) == ["id", "hash_value"]
    except wb.WorkbenchError:
        return "error"
    return "result"


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_modified_metadata_loads_or_raises_workbench_error(index_path, tmp_path):
    batch = pa.ipc.open_stream(
        index_path.read_bytes()[storage.INDEX_HEADER.size :]
    ).read_next_batch()
    metadata, queries = json.loads(batch.schema.metadata[b"index"]), generate_noisy_table(2, 20)
    invalid_values = [None, -1, 2**70, "x", [], ["a", "b", "c"], ["c%9;b;&a", "b%2,a"]]
    invalid_values += [[[size] * 3, [size]] for size in (-(2**63), -3, 0, 1, 2**40)]
    outcomes = set()
    for case_index, (key, value) in enumerate(product(metadata, invalid_values)):
        modified_batch = batch.replace_schema_metadata(
            {"index": json.dumps(metadata | {key: value})}
        )
        with pa.ipc.new_stream(body := io.BytesIO(), modified_batch.schema) as stream:
            stream.write_batch(modified_batch)
        (tmp_path / str(case_index)).write_bytes(add_checksum(body.getvalue()))
        outcomes.add(get_outcome(tmp_path / str(case_index), queries))
    assert outcomes == {"result", "error"}


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_modified_bytes_with_valid_checksum_load_or_raise_workbench_error(index_path, tmp_path):
    rng, original_bytes, queries = (
        random.Random(0),
        index_path.read_bytes(),
        generate_noisy_table(2, 20),
    )
    outcomes = set()
    for case_index in range(150):
        body = bytearray(original_bytes[storage.INDEX_HEADER.size :])
        for _ in range(rng.choice([1, 1, 4])):
            body[rng.randrange(rng.choice([1500, len(body)]))] = rng.choice([0, 1, 57, 127, 255])
        (tmp_path / str(case_index)).write_bytes(add_checksum(body))
        outcomes.add(get_outcome(tmp_path / str(case_index), queries))
    assert outcomes == {"result", "error"}
