"""The `workbench` command. Command modules import the heavy libraries only when they run."""

import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from workbench.cli.databases import are_tables_replaceable
from workbench.cli.diagnostics import command_parameters, print_diagnostics, redirect_warnings
from workbench.utils.errors import WorkbenchError

_GC_THRESHOLD = 500_000

app = typer.Typer(
    help="Turn messy lists into one trusted master list.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def load_commands() -> None:
    """Import every module of this package, each of which registers its commands on `app`."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")


def main() -> None:
    """Run a command. Invalid input prints a message and exits with status 2."""
    # Garbage collection during the library imports would add 20% to a short run.
    gc.set_threshold(_GC_THRESHOLD)
    load_commands()
    try:
        with redirect_warnings():
            app(prog_name="workbench")
    except WorkbenchError as error:
        print_diagnostics([error.diagnostic], "workbench: ")
        sys.exit(2)
    except OSError as error:
        typer.echo(f"workbench: {error}", err=True)
        sys.exit(2)
    except MemoryError:
        advice = "Close other programs, or give it fewer rows or columns."
        typer.echo(f"workbench: The job ran out of memory. {advice}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # Skips the equally slow collection at interpreter exit.


@app.callback()
def _record_command_parameters(
    context: typer.Context,
    replace_tables: Annotated[
        bool, typer.Option("--replace-tables", help="Let the command replace database tables.")
    ] = False,
) -> None:
    """Store the parameters of the invoked command, for `format_cli_remedy`."""
    are_tables_replaceable.set(replace_tables)
    group: Any = context.command
    command_parameters.set(group.get_command(context, context.invoked_subcommand).params)
