"""A write replaces no input and no unnamed file, is durable, and fails without leftovers."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from workbench.io.write import write_tables

pytestmark = pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")

TABLES = {"rows": pd.DataFrame({"a": ["1"]}), "summary": pd.DataFrame({"item": ["x"]})}


def generate_people(row_count):
    return wb.datasets.people(row_count).drop(columns="entity")


def read_directory(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def create_project(path):
    project = wb.Project(path.parent / "project")
    project.add(path, id="id")
    return wb.Project(path.parent / "project")


@pytest.fixture
def input_path(tmp_path):
    wb.write(generate_people(60), tmp_path / "people.csv")
    return tmp_path / "people.csv"


DERIVATIONS = {
    "golden": lambda path: wb.dedupe(path).golden(),
    "labelled": lambda path: wb.dedupe(path).at(0.9).labelled,
    "crosswalk": lambda path: wb.dedupe(path).crosswalk,
    "labels": lambda path: wb.dedupe(path).labels,
    "pairs": lambda path: wb.dedupe(path).pairs.head(3),
    "second_dedupe": lambda path: wb.dedupe(wb.dedupe(path).golden()).golden(),
    "review_queue": lambda path: wb.dedupe(path).review().queue(),
    "recipe_run": lambda path: wb.dedupe(path).recipe.run().golden(),
    "link_left": lambda path: wb.link(path, generate_people(50)).joined,
    "link_right": lambda path: wb.link(generate_people(50), path).pairs,
    "profile_table": lambda path: wb.profile(path).table,
    "profile_alerts": lambda path: wb.profile(path).alerts,
    "validation": lambda path: wb.validate(path, "Named: last_name != ''").summary,
    "find": lambda path: wb.find_records(path, {"last_name": "Smith"}),
    "mapping": lambda path: wb.apply_mapping(path, {"last_name": "surname"}),
    "addresses": lambda path: wb.split_addresses(wb.read(path)["last_name"]),
    "index": lambda path: wb.build_index(path, "last_name", id="id").clusters,
    "index_queries": lambda path: wb.build_index(generate_people(50), "last_name", id="id").search(
        path
    ),
    "project_masters": lambda path: create_project(path).masters,
    "project_crosswalk": lambda path: create_project(path).crosswalk,
    "project_matches": lambda path: create_project(path).matches.labelled,
}


@pytest.mark.parametrize("name", DERIVATIONS)
def test_write_refuses_input_path_of_derived_table(input_path, name):
    table, expected = DERIVATIONS[name](input_path), input_path.read_bytes()
    with pytest.raises(wb.WorkbenchError, match="never overwritten"):
        wb.write(table, input_path)
    assert input_path.read_bytes() == expected
    assert wb.write(table, input_path.with_name("other.csv")).rows == len(table)


@pytest.mark.parametrize("create_link", [Path.symlink_to, Path.hardlink_to])
def test_every_writer_refuses_link_to_input(input_path, create_link):
    create_link(alias := input_path.with_name("alias.csv"), input_path)
    golden, other = wb.dedupe(input_path).golden(), generate_people(20)
    writers = [
        wb.dedupe(golden).export,
        wb.dedupe(golden).recipe.save,
        wb.link(other, golden).export,
        wb.profile(golden).to_text,
        lambda path: wb.profile(other).to_json(path, other=input_path),
    ]
    expected = read_directory(input_path.parent)
    for write in writers:
        with pytest.raises(wb.WorkbenchError, match="never overwritten"):
            write(alias)
    assert read_directory(input_path.parent) == expected


def test_export_preserves_unrelated_sibling_file(tmp_path):
    sibling_path = tmp_path / "customers_summary.csv"
    sibling_path.write_text("region,revenue\nnorth,100\n")
    with pytest.raises(wb.WorkbenchError, match=r"customers_summary\.csv"):
        wb.dedupe(generate_people(100)).export(tmp_path / "customers.csv")
    assert read_directory(tmp_path) == {sibling_path: b"region,revenue\nnorth,100\n"}


@pytest.mark.parametrize("name", ["output.csv", "output.tsv.gz", "output.parquet", "output"])
def test_export_replaces_only_unmodified_output(tmp_path, name):
    write_tables(TABLES, tmp_path / name)
    changed = TABLES | {"summary": pd.DataFrame({"other": ["y"]})}
    sibling_path = write_tables(changed, tmp_path / name).paths[1]
    assert list(wb.read(sibling_path)) == ["other"]
    wb.write(pd.DataFrame({"other": ["edited"]}), sibling_path)
    expected = read_directory(tmp_path)
    with pytest.raises(wb.WorkbenchError, match="was modified"):
        write_tables(changed, tmp_path / name)
    assert read_directory(tmp_path) == expected


def test_export_replaces_complete_output_without_manifest(tmp_path):
    (tmp_path / "output_summary.csv").write_text("item\nold\n")
    with pytest.raises(wb.WorkbenchError, match="is not the output"):
        write_tables(TABLES, tmp_path / "output.csv")
    (tmp_path / "output.csv").write_text("a\nold\n")
    write_tables(TABLES, tmp_path / "output.csv")
    assert (tmp_path / "output_summary.csv").read_text() == "item\nx\n"


def test_write_xlsx_does_not_truncate_cell(tmp_path):
    path = tmp_path / "notes.xlsx"
    with pytest.raises(wb.WorkbenchError, match="40,000"):
        wb.write(pd.DataFrame({"id": ["a"], "note": ["😀" * 20_000]}), path)
    assert not list(tmp_path.iterdir())
    values = ["😀" * 16_383, "x" * 32_767, "\x07" * 30_000, "_x0041_" * 4_000, "<r>" + "&" * 32_000]
    wb.write(pd.DataFrame({"id": list("abcde"), "note": values}), path)
    assert [len(value) for value in wb.read(path)["note"]] == [len(value) for value in values]


def test_write_xlsx_keeps_every_float_digit(tmp_path):
    values = [0.1 + 0.2, 1 / 3, 1.2345678901234567e-9, 5.0]
    wb.write(pd.DataFrame({"value": values}), tmp_path / "numbers.xlsx")
    assert [float(text) for text in wb.read(tmp_path / "numbers.xlsx")["value"]] == values


@pytest.mark.skipif(sys.platform == "win32", reason="Needs RLIMIT_FSIZE.")
def test_failed_xlsx_write_leaves_no_temporary_file_or_traceback(tmp_path):
    code = """
import resource, pandas as pd, workbench as wb, workbench.io.writers.xlsx
write = wb.write
for limit in (1_000, 3_000, 50_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        write(pd.DataFrame({"note": [f"secret {n}" for n in range(limit // 2)]}), "output.xlsx")
    except wb.WorkbenchError as error:
        print(error)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.count("File too large") == 3
    assert "other programs" not in result.stdout
    assert (result.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot flush a directory.")
def test_file_is_synced_before_replace_and_directory_after(tmp_path, monkeypatch):
    path, calls = tmp_path / "output.csv", []
    monkeypatch.setattr(os, "fsync", lambda fd: calls.append((os.fstat(fd).st_ino, path.exists())))
    wb.write(TABLES["rows"], path)
    assert calls == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_add_command_refuses_sibling_before_changing_project(input_path):
    directory = input_path.parent
    (directory / "output_summary.csv").write_text("region\nnorth\n")
    command = [
        sys.executable,
        "-m",
        "workbench",
        "add",
        "project",
        "people.csv",
        "-o",
        "output.csv",
    ]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert "output_summary.csv" in result.stderr
    assert len(wb.Project(directory / "project")) == 0
