"""Command-line messages name flags, never Python arguments."""

import re

import pandas as pd
import pytest
import typer

import workbench as wb
from workbench.cli import app, load_commands
from workbench.cli.diagnostics import command_parameters, format_cli_remedy
from workbench.utils.diagnostics import Remedy


@pytest.mark.parametrize(
    ("command", "option", "value", "expected"),
    [
        ("dedupe", "fields", None, "Retry with --fields."),
        ("dedupe", "exact", True, "Retry with --exact."),
        ("dedupe", "exact", False, "Retry without --exact."),
        ("dedupe", "header", False, "Retry with --header none."),
        ("dedupe", "sheet", "Q1 sales", "Retry with --sheet 'Q1 sales'."),
        ("dedupe", "ignore", ["a", "b"], "Retry with --ignore a --ignore b."),
        ("link", "columns", {"a": "b"}, "Retry with --column a=b."),
        ("index", "fold", False, "Retry with --no-fold."),
        ("run", "sheet", None, "Retry."),
    ],
)
def test_remedy_names_flag_of_running_command(command, option, value, expected):
    load_commands()
    with command_parameters.set(typer.main.get_command(app).commands[command].params):
        assert format_cli_remedy(Remedy("Retry", option, value)) == expected


@pytest.mark.parametrize(
    ("contents", "arguments", "expected"),
    [
        (b"a,b\n1,2\n", ["--header", "9"], "with --header."),
        (b"a,b\n1,2\n", ["--header", "0"], "with --header none."),
        (b"a,b\n1,2\n", ["--separator", "ab"], "with --separator."),
        (b"a,b\n1,2\n", ["--encoding", "unknown"], "with --encoding."),
        (b"1,2.5\n3,4.5\n", [], "with --header none."),
        (b"a,b\n=1,2\n", ["-o", "output.csv"], "with --exact."),
    ],
)
def test_messages_name_no_python_argument(cli, tmp_path, contents, arguments, expected):
    (tmp_path / "input.csv").write_bytes(contents)
    stderr = cli("validate", "input.csv", "--rules", "Always: TRUE", *arguments).stderr
    assert expected in stderr
    assert not re.search(r"\b[a-z_]+=|\bwb\.", stderr)


def test_add_prints_import_diagnostics_without_python_arguments(cli, tmp_path):
    people = wb.datasets.people(40)
    fixes = {"checks": "HasState: state != ''", "fixes": "HasState: state := 'OR'"}
    report = wb.Project(tmp_path / "project").add(people, source="people", id="id", fixes=fixes)
    assert report.notes == list(map(str, report.diagnostics))
    with pd.ExcelWriter(tmp_path / "people.xlsx") as writer:
        people[:30].to_excel(writer, sheet_name="first", index=False)
        people[30:].to_excel(writer, sheet_name="second", index=False)
    stderr = cli("add", "project", "people.xlsx", "--source", "people", "--replace").stderr
    assert "Applied the fixes" in stderr and "Did not remove" in stderr
    assert "with --sheet." in stderr
    assert not re.search(r"\b[a-z_]+=|\bwb\.", stderr)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--directive", "state"], "with --min-groups."),
        (["--directive", "state", "--id", "code"], "with --id."),
        (["--directive", ";".join(["state"] * 40), "-d", "20"], "with --max-edit-distance."),
    ],
)
def test_index_messages_name_flags(cli, tmp_path, arguments, expected):
    (tmp_path / "input.csv").write_text("state,code\n" + "TX,\n" * 1001)
    stderr = cli("index", "input.csv", "-o", "input.index", *arguments).stderr
    assert expected in stderr
    assert not re.search(r"\b[a-z_]+=|\bwb\.", stderr)
