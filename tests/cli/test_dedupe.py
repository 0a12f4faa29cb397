"""`workbench dedupe` and `workbench link`. tests/test_imports.py checks what `--help` loads."""

import gc
import sys

import pandas as pd
import pytest

import workbench as wb
from workbench.cli import main


@pytest.fixture(autouse=True)
def people(tmp_path):
    table = wb.datasets.people(300).drop(columns="entity")
    wb.write(table, tmp_path / "people.csv", exact=True)
    (tmp_path / "numbers.csv").write_text("n\n1\n2\n3\n", encoding="utf-8")
    return wb.read(tmp_path / "people.csv")


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_dedupe_writes_every_row_the_golden_records_and_a_recipe(cli, tmp_path, people):
    output_options = "-o", "out.csv", "--golden", "golden.xlsx", "--recipe", "recipe.toml"
    result, expected = cli("dedupe", "people.csv", *output_options, "--exact"), wb.dedupe(people)
    assert result.returncode == 0 and result.stdout.strip() == expected.headline
    written = wb.read(tmp_path / "out.csv")
    assert written.pop("cluster_id").astype(int).tolist() == expected.labels.tolist()
    pd.testing.assert_frame_equal(written, people)
    assert len(wb.read(tmp_path / "golden.xlsx")) == expected.summary.clusters < len(people)
    assert wb.Recipe.load(tmp_path / "recipe.toml").run().labels.equals(expected.labels)


def test_dedupe_accepts_fields_and_threshold_and_writes_no_file_by_default(cli, tmp_path, people):
    original_files = read_directory(tmp_path)
    result = cli("dedupe", "people.csv", "-f", "last_name=surname, city", "-f", "phone", "-t", 0.9)
    fields = {"last_name": "surname", "city": None, "phone": None}
    assert result.stdout.strip() == wb.dedupe(people, fields=fields, threshold=0.9).headline
    assert "last_name (surname)" in result.stderr and "-o FILE" in result.stderr
    assert read_directory(tmp_path) == original_files


def test_one_row_has_no_duplicates(cli, tmp_path):
    (tmp_path / "one.csv").write_text("name,city\nAnn Lee,Ely\n", encoding="utf-8")
    assert "No duplicates found in 1 row " in cli("dedupe", "one.csv").stdout


def test_link_writes_every_row_of_both_files(cli, tmp_path, people):
    left, right = people[::2], people[1::2].rename(columns={"last_name": "Surname"})
    wb.write(left, tmp_path / "left.csv", exact=True)
    wb.write(right, tmp_path / "right.xlsx")
    result, expected = cli("link", "left.csv", "right.xlsx", "-o", "out.csv"), wb.link(left, right)
    assert result.returncode == 0 and result.stdout.strip() == expected.headline
    assert "last_name with Surname" in result.stderr
    written = wb.read(tmp_path / "out.csv")
    assert {*written.id.dropna(), *written.id_right.dropna()} - {""} == set(people.id)
    assert (written.link_score.fillna("") != "").sum() == len(expected.pairs) > 20


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("dedupe peple.csv -o out.csv", "no such file. Did you mean 'people.csv'?"),
        ("dedupe people.csv -f citty -o out.csv", "no column 'citty'. Did you mean 'city'?"),
        ("dedupe numbers.csv -o out.csv", "nothing to match on"),
        ("dedupe people.csv -o people.csv", "never overwritten"),
        ("dedupe people.csv -o out.csv --recipe out.csv", "must be different files"),
        ("link people.csv absent.csv -o out.csv", "no such file"),
        ("link people.csv people.csv --column city=town", "no column 'town'"),
        ("link people.csv people.csv --column city", "LEFT=RIGHT"),
        ("link people.csv numbers.csv -o out.csv", "nothing to match on"),
        ("link people.csv numbers.csv -o numbers.csv", "never overwritten"),
    ],
)
def test_invalid_arguments_print_error_and_modify_no_file(cli, tmp_path, command, message):
    original_files, result = read_directory(tmp_path), cli(*command.split())
    assert result.returncode == 2 and message in result.stderr and not result.stdout
    assert read_directory(tmp_path) == original_files


def test_memory_error_prints_message_and_exits_with_status_2(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("workbench.api.dedupe.compute_matches", lambda *_: bytearray(1 << 60))
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["workbench", "dedupe", str(tmp_path / "people.csv")])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert "ran out of memory" in capsys.readouterr().err
