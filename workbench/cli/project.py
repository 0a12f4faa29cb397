"""`workbench add`, `workbench purge` and `workbench run`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import app
from workbench.cli.databases import parse_location
from workbench.cli.diagnostics import print_diagnostics, print_write_report
from workbench.cli.distributed import SchedulerOption, connect_to_scheduler
from workbench.cli.options import (
    ComparisonsOption,
    EncodingOption,
    ExactOption,
    ExcludeOption,
    FieldsOption,
    FileArgument,
    HeaderOption,
    SeparatorOption,
    SheetOption,
    ThresholdOption,
    check_output_paths,
    parse_comparison_options,
    parse_fields,
    print_notes,
    read_table,
)
from workbench.utils.errors import WorkbenchError

ExportOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="An .xlsx to write, or the first of some .csv or .parquet.",
        parser=parse_location,
    ),
]


@app.command()
def add(
    project: Annotated[Path, typer.Argument(help="The project's folder; created if need be.")],
    file: FileArgument,
    source: Annotated[
        str | None, typer.Option(help="Where the rows come from; by default, the file's name.")
    ] = None,
    id: Annotated[
        str | None, typer.Option(help="The column that identifies a row within its source.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="HEADER=COLUMN maps a header; HEADER= leaves it out. May be repeated."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the source's records that the file lacks.")
    ] = False,
    skip_bad_ids: Annotated[
        bool, typer.Option("--skip-bad-ids", help="Set aside rows with a blank or repeated id.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Say what would happen, and change nothing.")
    ] = False,
    output: ExportOption = None,
    fields: FieldsOption = None,
    exclude: ExcludeOption = None,
    comparisons: ComparisonsOption = None,
    threshold: ThresholdOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    exact: ExactOption = False,
) -> None:
    """Link a file into a project. With -o, also export the master list."""
    import workbench as wb

    if project.is_file():
        raise WorkbenchError(f"{project} is a file. The order is: workbench add PROJECT FILE.")
    if not all("=" in pair for pair in column or ()):
        raise WorkbenchError("--column: write each as HEADER=COLUMN, or HEADER= to leave it out.")
    if preview and output:
        raise WorkbenchError("--preview changes nothing, so there is nothing for -o to write.")
    _check_export(output, [file])
    table = read_table(file, sheet, header, separator, encoding)
    loaded_project = wb.Project(project)
    if output:
        from workbench.api.results.export import PROJECT_TABLE_NAMES
        from workbench.io.lineage import get_input_paths
        from workbench.io.write import check_export

        check_export(output, PROJECT_TABLE_NAMES, get_input_paths(file, loaded_project))
    report = (loaded_project.preview if preview else loaded_project.add)(
        table,
        source=source,
        id=id,
        columns={
            name: target or None for name, target in (pair.split("=", 1) for pair in column or ())
        },
        replace=replace,
        skip_bad_ids=skip_bad_ids,
        fields=parse_fields(fields, table.columns),
        threshold=threshold,
        exclude=exclude or None,
        comparisons=parse_comparison_options(comparisons) or None,
    )
    print_diagnostics(report.diagnostics)
    typer.echo(report.headline)
    entity_count = loaded_project.summary.entities
    typer.echo(f"The project has {len(loaded_project):,} records of {entity_count:,} entities.")
    if output:
        from workbench.io.write import suppress_note_warnings

        with suppress_note_warnings():
            print_write_report(loaded_project.export(output, exact=exact))


@app.command()
def purge(
    project: Annotated[Path, typer.Argument(help="The project's folder.")],
    source: Annotated[str, typer.Argument(help="The source to erase.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
) -> None:
    """Remove a source, and erase its rows from the project's folder. This cannot be undone."""
    import workbench as wb
    from workbench.project.purge import check_source_name
    from workbench.project.storage.store import DATABASE_FILENAME

    if not (project / DATABASE_FILENAME).is_file():
        raise WorkbenchError(f"{project} is not a project: it has no {DATABASE_FILENAME}.")
    loaded_project = wb.Project(project)
    loaded_project._compute_view(lambda state: check_source_name(state, source))
    if not yes:
        typer.confirm(
            f"Erase {source!r}? Neither this nor any earlier change can be undone", abort=True
        )
    if source in set(loaded_project.sources["source"]):
        typer.echo(loaded_project.remove(source).description)
    typer.echo(loaded_project.purge(source).description)


@app.command()
def run(
    recipe: Annotated[Path, typer.Argument(help="A recipe's .toml file.")],
    output: ExportOption = None,
    input: Annotated[
        list[Path] | None,
        typer.Option(
            "--input",
            "-i",
            help="A file to use in place of the recipe's; one per source.",
            parser=parse_location,
        ),
    ] = None,
    exact: ExactOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Replay a recipe, and write the rows with their cluster_id, and the golden records."""
    import workbench as wb

    loaded_recipe = wb.Recipe.load(recipe)
    client = None
    if scheduler:
        client = connect_to_scheduler(scheduler, input or loaded_recipe.inputs, output)
    else:
        _check_export(output, [recipe, *(input or ()), *loaded_recipe.inputs])
    matches = loaded_recipe.run(
        input[0] if input and len(input) == 1 else input or None, client=client
    )
    print_diagnostics(matches.diagnostics)
    typer.echo(matches.headline)
    if output:
        from workbench.io.write import suppress_note_warnings

        with suppress_note_warnings():
            print_write_report(loaded_recipe.export(matches, output, exact=exact))
    else:
        print_notes(["Add -o FILE to write the result."])


def _check_export(output: Path | None, inputs: list[Path | None]) -> None:
    if output and output.suffix:
        check_output_paths(inputs, output)
