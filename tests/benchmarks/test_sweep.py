"""The growth sweep covers the public functions, commands and widgets."""

import inspect
import re
from pathlib import Path

import pytest
import typer

import workbench as wb
from benchmarks import sweep
from benchmarks.sweep.__main__ import run_group
from benchmarks.sweep.tables import TABLE_KINDS
from benchmarks.sweep.timer import is_flagged
from workbench import cli

SERVER_COMMANDS = {"app", "lab"}  # Their work is that of the widgets.


def test_every_function_command_and_widget_is_swept():
    source = "".join(path.read_text("utf-8") for path in Path(sweep.__file__).parent.glob("*.py"))
    cli.load_commands()
    functions = {name for name in wb.__all__ if inspect.isfunction(getattr(wb, name))}
    assert functions <= set(re.findall(r"wb\.(\w+)", source))
    names = {*typer.main.get_command(cli.app).commands, *wb.widgets.__all__} - SERVER_COMMANDS
    assert names <= set(re.findall(r'"([\w-]+)"', source))


@pytest.mark.parametrize(
    ("small", "large", "scope", "expected"),
    [
        (1, 12, "table", False),
        (1, 60, "table", True),
        (1, 9, "rows", True),
        (0, 0.05, "rows", False),
    ],
)
def test_growth_is_judged_by_scope(small, large, scope, expected):
    assert is_flagged(small, large, scope) == expected


def test_group_times_its_actions():
    timer = run_group("linkage", TABLE_KINDS["ledger"](60))
    assert {"link", "masterize"} <= timer.seconds.keys() and not timer.refusals
