"""Crashes, full disks, corruption, invalid logs and concurrent sessions."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.project import crashes
from tests.project.helpers import (
    get_entity_ids,
    make_people,
    read_files,
    snapshot_project,
    to_partition,
    walk_nested_keys,
)
from workbench.project.storage.store import _compute_checksum

STORED_DIRECTORY = Path(__file__).with_name("stored_1")


@pytest.fixture
def stored_project_directory(tmp_path):
    return shutil.copytree(STORED_DIRECTORY / "project", tmp_path / "project")


def execute_sql(directory, statement, *values):
    with closing(sqlite3.connect(directory / "project.sqlite")) as database, database:
        return database.execute(statement, values).fetchall()


def test_format_1_project_opens_and_accepts_imports(stored_project_directory):
    project = wb.Project(stored_project_directory)
    for name in "crosswalk", "masters":
        expected = wb.read(STORED_DIRECTORY / f"{name}.csv").fillna("")
        if name == "masters":
            # Golden records are computed, not stored. Unlike in the exported file, a placeholder
            # without an alternative is kept, and the majority's city breaks a tie between streets.
            expected.loc[16, "phone"] = "000-000-0000"
            expected.loc[2, ["address", "state", "zip"]] = ["2596 5th Avenue", "PA", "17613"]
        assert getattr(project, name).astype(str).fillna("").equals(expected)
    before = get_entity_ids(project)
    copies = project.table.head(3).reset_index(drop=True)
    assert project.add(copies, source="later").summary.matched == 3
    project.undo()
    assert get_entity_ids(project) == before
    assert project.recipe.text


def test_killed_change_is_atomic(tmp_path):
    assert crashes.kill_at_random(tmp_path, 4).total() == 4


@pytest.mark.parametrize("change", [crashes.add_source, crashes.merge_entities])
def test_full_disk_leaves_state_unchanged(tmp_path, change):
    """Raise the file size limit in steps until the change succeeds."""
    resource = pytest.importorskip("resource")
    project = crashes.create_project(tmp_path)
    original_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    before, names, error_count = snapshot_project(project), set(read_files(tmp_path)), 0
    for limit in (0, *(int(600 * 1.6**power) for power in range(20))):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, original_limit[1]))
        try:
            change(project)
            break
        except wb.WorkbenchError as error:
            message, error_count = str(error), error_count + 1
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original_limit)
        assert "free space" in message
        assert snapshot_project(project) == snapshot_project(wb.Project(tmp_path)) == before
    assert error_count > 3
    assert snapshot_project(project) == snapshot_project(wb.Project(tmp_path)) != before
    assert len(set(read_files(tmp_path)) - names) == (4 if change is crashes.add_source else 0)


def test_newer_format_is_rejected_without_writes(stored_project_directory):
    execute_sql(stored_project_directory, "PRAGMA user_version = 3")
    before = read_files(stored_project_directory)
    with pytest.raises(wb.WorkbenchError, match="newer"):
        wb.Project(stored_project_directory)
    assert read_files(stored_project_directory) == before


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TRIGGER t AFTER INSERT ON log BEGIN DELETE FROM log; END",
        "DELETE FROM log WHERE version = 2",
        "UPDATE log SET description = 'other'",
        "DROP TABLE log",
    ],
)
def test_altered_database_is_rejected(stored_project_directory, statement):
    execute_sql(stored_project_directory, statement)
    with pytest.raises(wb.WorkbenchError, match="damaged"):
        wb.Project(stored_project_directory)


def test_corrupt_files_open_intact_or_raise_workbench_error(stored_project_directory):
    rng = random.Random(0)
    original = read_files(stored_project_directory)
    expected = snapshot_project(wb.Project(stored_project_directory))
    error_count = 0
    for _ in range(80):
        path = rng.choice(
            [stored_project_directory / "project.sqlite", rng.choice(sorted(original))]
        )
        data, index = original[path], rng.randrange(len(original[path]))
        flipped = data[:index] + bytes([data[index] ^ 1 << rng.randrange(8)]) + data[index + 1 :]
        zeroed = data[:index] + bytes(len(data[index : index + 500])) + data[index + 500 :]
        path.unlink()
        if (
            corrupted := rng.choice([flipped, flipped, zeroed, data[:index], b"", None])
        ) is not None:
            path.write_bytes(corrupted)
        before = read_files(stored_project_directory)
        try:
            assert snapshot_project(wb.Project(stored_project_directory)) == expected
        except wb.WorkbenchError:
            error_count += 1
        assert read_files(stored_project_directory) == before
        path.write_bytes(original[path])
    assert error_count > 40


def test_fuzzed_log_opens_or_raises_workbench_error(stored_project_directory):
    """The checksums are valid, as if another program had written the log."""
    rng, database = random.Random(0), stored_project_directory / "project.sqlite"
    original, rows, error_count = (
        database.read_bytes(),
        execute_sql(stored_project_directory, "SELECT * FROM log"),
        0,
    )
    invalid_values = [None, -1, 2**40, 1.5, "", "../x", [], [[]], {}, {"a": 1}, True]
    for _ in range(int(os.environ.get("PROJECT_FUZZ", "60"))):
        *leading_columns, metadata, packed_changes, _ = rng.choice(rows)
        metadata = json.loads(metadata)
        if rng.random() < 0.15 and packed_changes:
            index = rng.randrange(len(packed_changes))
            packed_changes = packed_changes[:index] + rng.randbytes(1) + packed_changes[index + 1 :]
        else:
            container, key = rng.choice(list(walk_nested_keys(metadata)))
            container[key] = rng.choice(invalid_values)
            if rng.random() < 0.2:
                del container[key]
        row = [*leading_columns, json.dumps(metadata), packed_changes]
        execute_sql(
            stored_project_directory,
            "REPLACE INTO log VALUES (?,?,?,?,?,?,?)",
            *row,
            _compute_checksum(row),
        )
        before = read_files(stored_project_directory.parent)
        try:
            project = wb.Project(stored_project_directory)
            for view in "masters", "summary", "sources", "imports", "rejected", "ambiguous":
                getattr(project, view)
            assert len(snapshot_project(project)["entities"]) == len(project.matches.labels)
        except wb.WorkbenchError:
            error_count += 1
        assert read_files(stored_project_directory.parent) == before
        database.write_bytes(original)
    assert error_count > 10


def test_concurrent_threads_lose_no_change(tmp_path):
    shared_project, table = crashes.create_project(tmp_path), make_people(400)

    def make_changes(user_index):
        project = shared_project if user_index < 2 else wb.Project(tmp_path)
        ids = table["id"][user_index * 8 :][:8].tolist()
        for left, right in zip(ids[::2], ids[1::2], strict=True):
            project.together(("a", left), ("a", right))
            assert len(project.masters)
        project.add(table[300 + user_index * 10 :][:10], source=f"user {user_index}", id="id")

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(make_changes, range(5)))
    assert (len(shared_project), len(shared_project.decisions.answers), shared_project.version) == (
        350,
        20,
        26,
    )
    assert snapshot_project(shared_project) == snapshot_project(wb.Project(tmp_path))
    assert to_partition(get_entity_ids(shared_project)) == to_partition(
        shared_project.matches.labels
    )


WORKER_SCRIPT = """
import sys, workbench as wb
project, user = wb.Project(sys.argv[1]), int(sys.argv[2])
records = sorted(project.table.index)[user * 12 :][:12]
print(flush=True), input()
for a, b in zip(records[::2], records[1::2]):
    project.together(a, b)
"""


def test_concurrent_processes_lose_no_decision(tmp_path):
    project, pipe = crashes.create_project(tmp_path), subprocess.PIPE
    commands = [
        [sys.executable, "-c", WORKER_SCRIPT, tmp_path, str(user_index)] for user_index in range(5)
    ]
    workers = [subprocess.Popen(command, stdin=pipe, stdout=pipe) for command in commands]
    for worker in workers:
        worker.stdout.readline()
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda worker: worker.communicate(b"\n"), workers))
    assert [worker.returncode for worker in workers] == [0] * 5
    entity_ids, pairs = get_entity_ids(project), project.decisions.pairs("same")
    assert len(pairs) == 30
    assert all(entity_ids[left] == entity_ids[right] for left, right in pairs)


def test_undo_of_other_session_change_requires_version(stored_project_directory):
    first_session, second_session = (
        wb.Project(stored_project_directory),
        wb.Project(stored_project_directory),
    )
    first_session.pin(1, "city", "First")
    later_change = second_session.pin(2, "city", "Second")
    with pytest.raises(wb.WorkbenchError, match=rf"version={later_change.version}"):
        first_session.undo()
    first_session.undo(later_change.version)
    assert (2, "city") not in second_session.pins
