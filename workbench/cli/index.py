"""`workbench index`: build and save an index for `workbench search`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.cli import app
from workbench.cli.diagnostics import print_diagnostics
from workbench.cli.distributed import SchedulerOption, open_distributed_tables
from workbench.cli.options import (
    EncodingOption,
    FileArgument,
    HeaderOption,
    SeparatorOption,
    SheetOption,
    read_table,
)


@app.command()
def index(
    file: FileArgument,
    directive: Annotated[
        list[str], typer.Option(help="A rule such as 'first%1;last;&zip'. Repeat for alternatives.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The index file to write.")],
    id: Annotated[str | None, typer.Option(help="The ID column (default: row numbers).")] = None,
    max_edit_distance: Annotated[
        int, typer.Option("--max-edit-distance", "-d", help="Groups that a row may leave out.")
    ] = 1,
    min_groups: Annotated[int, typer.Option(help="Optional groups that must stay.")] = 1,
    fold: Annotated[bool, typer.Option(help="Ignore case and extra spaces.")] = True,
    keep: Annotated[
        list[str] | None, typer.Option(help="A further column to show in hits. Repeat for more.")
    ] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Build an index of a file by a directive, and save it."""
    from workbench.api.index import build_index
    from workbench.utils.errors import WorkbenchWarning

    if scheduler:
        [table] = open_distributed_tables(scheduler, [file], output)
    else:
        table = read_table(file, sheet, header, separator, encoding)
        table.index = range(1, len(table) + 1)
    with warnings.catch_warnings(
        record=True, action="always", category=WorkbenchWarning
    ) as caught_warnings:
        built_index: Any = build_index(
            table,
            directive,
            id=id,
            max_edit_distance=max_edit_distance,
            fold=fold,
            min_groups=min_groups,
        )
    if scheduler:
        built_index.export(output)
    else:
        built_index.save(output, columns=keep or ())
    warning_diagnostics = [
        w.message.diagnostic for w in caught_warnings if isinstance(w.message, WorkbenchWarning)
    ]
    warning_text = " ".join(diagnostic.message for diagnostic in warning_diagnostics)
    print_diagnostics(
        [
            *warning_diagnostics,
            *(d for d in built_index.diagnostics if d.message not in warning_text),
        ]
    )
    typer.echo(f"{built_index!r}: {built_index.summary['clusters']:,} clusters. Wrote {output}.")
