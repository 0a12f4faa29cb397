"""Stale logs, leftovers of interrupted changes, and errors of the file system."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest

import workbench as wb
from tests.project.helpers import make_people, read_files, snapshot_project
from workbench.project.storage import store


@pytest.fixture
def project(tmp_path):
    project = wb.Project(tmp_path / "project")
    project.add(make_people()[:90], source="base", id="id")
    return project


def add_rows(project, index=0):
    project.add(make_people()[90 + 5 * index :][:5], source=f"month{index}", id="id")


def truncate_log(project, version, *, is_legacy=False):
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database, database:
        database.execute("DELETE FROM log WHERE version > ?", [version])
    if is_legacy:
        (project.folder / "tables" / "log_version").unlink()


def assert_rejected_without_writes(directory):
    expected = read_files(directory)
    with pytest.raises(wb.WorkbenchError, match="left untouched"):
        add_rows(wb.Project(directory), 4)
    assert read_files(directory) == expected


@pytest.mark.parametrize("is_legacy", [False, True])
@pytest.mark.parametrize("log_version", [0, 1, 2])
def test_project_with_stale_log_deletes_no_table_file(project, log_version, is_legacy):
    add_rows(project, 0)
    add_rows(project, 1)
    truncate_log(project, log_version, is_legacy=is_legacy)
    assert_rejected_without_writes(project.folder)


def test_log_that_lacks_only_a_decision_is_rejected(project):
    project.merge([1, 2])
    truncate_log(project, 1)
    assert_rejected_without_writes(project.folder)


def test_open_project_refuses_tables_of_conflicting_copy(project, tmp_path):
    conflicting_copy = wb.Project(shutil.copytree(project.folder, tmp_path / "copy"))
    add_rows(project, 0)
    add_rows(conflicting_copy, 1)
    shutil.copytree(
        conflicting_copy.folder / "tables", project.folder / "tables", dirs_exist_ok=True
    )
    with pytest.raises(wb.WorkbenchError, match="sync conflict"):
        project.merge([1, 2])
    assert_rejected_without_writes(project.folder)


def test_change_killed_before_commit_is_quarantined(project, tmp_path, monkeypatch):
    expected, insert_entry = snapshot_project(project), store.LogWriter._insert_entry

    def copy_then_insert(writer, entry):
        shutil.copytree(project.folder, tmp_path / "killed")
        insert_entry(writer, entry)

    with monkeypatch.context() as patch:
        patch.setattr(store.LogWriter, "_insert_entry", copy_then_insert)
        add_rows(project)
    recovered = wb.Project(tmp_path / "killed")
    assert snapshot_project(recovered) == expected
    add_rows(recovered)
    assert snapshot_project(recovered) == snapshot_project(project)
    assert len(read_files(recovered.folder / "uncommitted")) == 4
    assert len(read_files(recovered.folder / "tables")) == len(
        read_files(project.folder / "tables")
    )


def test_incomplete_files_without_markers_are_quarantined(project):
    add_rows(project)
    truncate_log(project, 1, is_legacy=True)
    (keys_path,) = project.folder.glob("tables/2-keys-*")
    keys_path.write_bytes(keys_path.read_bytes()[:50])
    add_rows(wb.Project(project.folder))
    assert len(wb.Project(project.folder)) == 95
    assert len(read_files(project.folder / "uncommitted")) == 4


def test_files_are_synced_before_commit(project, monkeypatch):
    synced_paths = []
    for name in "sync_file", "sync_directory":
        monkeypatch.setattr(store, name, lambda path: synced_paths.append((path, project.version)))
    add_rows(project)
    expected_paths = [*project.folder.glob("tables/2-*"), project.folder / "tables"]
    assert set(synced_paths) == {(path, 1) for path in expected_paths}


def test_database_uri_of_unc_path_has_no_authority():
    path = PureWindowsPath(r"\\server\share\a #1?%20\project.sqlite")
    uri = urlsplit(store.build_database_uri(path, "rw"))
    assert (uri.netloc, unquote(uri.path), uri.query) == ("", str(path), "mode=rw")


@pytest.mark.parametrize(("method", "suffix"), [("stat", ".parquet"), ("iterdir", "tables")])
def test_permission_error_is_not_reported_as_damage(project, monkeypatch, method, suffix):
    original = getattr(Path, method)

    def deny_access(path, **options):
        if path.name.endswith(suffix):
            raise PermissionError(13, "Permission denied", str(path))
        return original(path, **options)

    monkeypatch.setattr(Path, method, deny_access)
    with pytest.raises(wb.WorkbenchError, match=r"^Cannot use .*Permission denied"):
        wb.Project(project.folder)
