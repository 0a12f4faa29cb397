"""docs/api.md names all that is public, and nothing else, with the true parameters."""

import dataclasses
import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest
import typer

import workbench as wb
from workbench.cli import app, load_commands

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^##+ (.+)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE))
UNEXPORTED = {
    "results.canonical": ["CanonicalMatches"],
    "results.golden": ["GoldenRecords"],
    "results.households": ["Households"],
    "results.masterized": ["Masterized"],
    "project.results": ["Change", "Import"],
    "results.base": ["Explanation"],
    "results.review.cluster_review": ["Refit"],
    "results.review.question": ["Question"],
    "results.review.base": ["Learning"],
    "results.review.link_review": ["LinkReview"],
    "rules": ["Fixed", "Validated"],
}
CLASSES = {name: getattr(wb, name) for name in wb.__all__ if name in SECTIONS} | {
    name: getattr(import_module(f"workbench.api.{module}"), name)
    for module, names in UNEXPORTED.items()
    for name in names
}
# What the package's modules use of each other's classes, and a user does not.
INTERNAL = {
    "Change": "from_log_entry",
    "Decisions": "to_constraints held",
    "Matches": "run settings",
    "Model": "get_correlation_group_indices is_trained latent_classes m_probabilities row_count "
    "allows_rescoring text_stage schema share_probabilities "
    "correction to_kernel_parameters u_probabilities frequencies priors",
    "Profile": "options summaries",
}


def format_signature(function):
    """As the page spells them, with `...` for a default that is long or has no spelling."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.default is not parameter.empty and len(repr(parameter.default)) > 25:
            parameter = parameter.replace(default=...)
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty))
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...").replace("'", '"')


def get_public_members(cls):
    """Methods, properties, fields, and what `__init__` assigns."""
    names = (
        {field.name for field in dataclasses.fields(cls)}
        if dataclasses.is_dataclass(cls)
        else set()
    )
    for base in cls.__mro__:
        if base.__module__.startswith("workbench"):
            names |= set(vars(base))
            if "__init__" in vars(base) and not dataclasses.is_dataclass(base):
                targets = re.findall(r"^ +(self\..*?) = ", inspect.getsource(base.__init__), re.M)
                names |= set(re.findall(r"self\.(\w+)", " ".join(targets)))
    return {name for name in names if not name.startswith("_")}


def test_every_public_name_is_listed():
    public = {
        *wb.__all__,
        *(f"widgets.{name}" for name in wb.widgets.__all__),
        *(f"datasets.{name}" for name in wb.datasets.__all__),
    }
    assert set(re.findall(r"`wb\.([\w.]+)", PAGE)) == public


def test_calls_have_their_true_parameters():
    for name, listed in re.findall(r"`wb\.([\w.]+)(\(.*?\))`", PAGE):
        target = reduce(getattr, name.split("."), wb)
        expected = format_signature(target.__init__ if inspect.isclass(target) else target)
        assert listed == expected.replace(", answers=(), held=()", ""), name


@pytest.mark.parametrize("name", CLASSES)
def test_every_member_is_listed_with_its_true_parameters(name):
    listed = dict(re.findall(r"`\.(\w+)(\(.*?\))?`", SECTIONS[name].partition("\n|")[2]))
    assert set(listed) == get_public_members(CLASSES[name]) - set(INTERNAL.get(name, "").split())
    for member, signature in listed.items():
        target = getattr(CLASSES[name], member, None)
        is_method = inspect.isfunction(target) or inspect.ismethod(target)
        assert signature == (format_signature(target) if is_method else ""), member


def test_every_command_is_listed_with_its_options():
    load_commands()
    commands = typer.main.get_command(app).commands
    introduction, _, table = SECTIONS["Commands"].partition("\n|")
    rows = dict(re.findall(r"^\| `workbench ([\w-]+)(.*)", table, re.MULTILINE))
    assert set(rows) == set(commands)
    for name, command in commands.items():
        specific, shared = (
            set(re.findall(r"`(-[\w-]+)`", text)) for text in (rows[name], introduction)
        )
        spellings = [{*parameter.opts, *parameter.secondary_opts} for parameter in command.params]
        assert specific <= set().union(*spellings), name
        assert all(
            parameter & (specific | shared)
            for parameter in spellings
            if min(parameter).startswith("-")
        ), name


def iter_public_callables():
    for name in wb.__all__:
        if inspect.isfunction(function := getattr(wb, name)):
            yield pytest.param(function, id=name)
    for name, cls in CLASSES.items():
        for member in sorted(get_public_members(cls) - set(INTERNAL.get(name, "").split())):
            method = getattr(cls, member, None)
            if inspect.isfunction(method) or inspect.ismethod(method):
                yield pytest.param(method, id=f"{name}.{member}")


@pytest.mark.parametrize("function", list(iter_public_callables()))
def test_docstring_names_every_parameter(function):
    docstring = inspect.getdoc(function)
    assert docstring
    entries = re.findall(r"^(\*{0,2}\w+(?:, \*{0,2}\w+)*)(?: :|$)", docstring, re.MULTILINE)
    documented = set(re.findall(r"\w+", " ".join(entries)))
    assert set(inspect.signature(function).parameters) - {"self"} <= documented
