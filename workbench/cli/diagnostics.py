"""Diagnostics on standard error, with each remedy worded as a flag of the running command."""

import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import typer

from workbench.io.databases.location import REPLACE_TABLES_REMEDY
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchWarning

if TYPE_CHECKING:
    from workbench.io.write import WriteReport

command_parameters: ContextVar[Sequence[Any]] = ContextVar("command_parameters", default=())
_printed_messages: ContextVar[set[str]] = ContextVar("printed_messages")


def format_cli_remedy(remedy: Remedy) -> str:
    """Return `remedy` as a sentence that names the running command's flag, if it has one."""
    if remedy.option == REPLACE_TABLES_REMEDY.option:
        return f"{remedy.action} with `workbench --replace-tables COMMAND ...`."
    # A repeatable flag is the singular of its Python argument: --column for `columns`.
    names = (remedy.option, remedy.option.removesuffix("s"))
    for parameter in command_parameters.get():
        flags = [flag for flag in parameter.opts if flag.startswith("--")]
        if parameter.name not in names or not flags:
            continue
        match remedy.value:
            case None | True:
                usage = flags[0]
            case False if parameter.is_flag and not parameter.secondary_opts:
                return f"{remedy.action} without {flags[0]}."
            case False:
                usage = parameter.secondary_opts[0] if parameter.is_flag else f"{flags[0]} none"
            case dict(mapping):
                usage = " ".join(
                    shlex.join([flags[0], f"{k}={v or ''}"]) for k, v in mapping.items()
                )
            case [*values]:
                usage = " ".join(shlex.join([flags[0], _format_item(value)]) for value in values)
            case value:
                usage = shlex.join([flags[0], str(value)])
        return f"{remedy.action} with {usage}."
    return f"{remedy.action}."


def _format_item(value: object) -> str:
    """Return one value of a repeatable flag. A nested list is joined by `+`."""
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)


def print_diagnostics(diagnostics: Iterable[Diagnostic], prefix: str = "") -> None:
    """Print each of `diagnostics` after `prefix`, unless the command has already printed it."""
    printed_messages = _printed_messages.get(set())
    for diagnostic in diagnostics:
        message = prefix + diagnostic.format(format_cli_remedy)
        if message not in printed_messages:
            printed_messages.add(message)
            typer.echo(message, err=True)


def print_write_report(report: WriteReport) -> None:
    """Print the row count, the paths and the diagnostics of `report`."""
    typer.echo(report.headline, err=True)
    print_diagnostics(report.diagnostics)


@contextmanager
def redirect_warnings() -> Iterator[None]:
    """Print each `WorkbenchWarning` in the block as a diagnostic, without a source location."""
    show_default = warnings.showwarning

    def show_warning(message: Warning | str, *args: Any, **kwargs: Any) -> None:
        if isinstance(message, WorkbenchWarning):
            print_diagnostics([message.diagnostic])
        else:
            show_default(message, *args, **kwargs)

    with (
        _printed_messages.set(set()),
        warnings.catch_warnings(action="always", category=WorkbenchWarning),
    ):
        warnings.showwarning = show_warning
        yield
