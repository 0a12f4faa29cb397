"""`workbench values`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import app, options
from workbench.cli.databases import parse_location
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count, format_truncated_list

_MAX_PRINTED_CLUSTERS, _MAX_PRINTED_VARIANTS = 20, 5


@app.command()
def values(
    file: options.FileArgument,
    column: Annotated[str, typer.Argument(help="The column whose spellings to group.")],
    output: options.OutputOption = None,
    mapping: Annotated[
        Path | None,
        typer.Option(
            help="Write each value, its count and its canonical value.", parser=parse_location
        ),
    ] = None,
    apply: Annotated[
        Path | None,
        typer.Option(
            help="Use this file from --mapping instead of grouping again.", parser=parse_location
        ),
    ] = None,
    tolerance: Annotated[str, typer.Option(help="strict, standard or loose.")] = "standard",
    sheet: options.SheetOption = None,
    header: options.HeaderOption = None,
    separator: options.SeparatorOption = None,
    encoding: options.EncodingOption = None,
    exact: options.ExactOption = False,
) -> None:
    """Group the spellings in one column. With -o, write the rows with the canonical values."""
    import workbench as wb
    from workbench.utils.validation import find_column

    if apply and (mapping or not output):
        raise WorkbenchError("--apply needs --output, and excludes --mapping.")
    if mapping and output and mapping.resolve() == output.resolve():
        raise WorkbenchError("--output and --mapping must be different files.")
    options.check_output_paths([file, apply], output, mapping)
    table = options.read_table(file, sheet, header, separator, encoding)
    label = find_column(column, table.columns)
    if apply:
        clusters = options.read_table(apply, header="1")
    else:
        clusters = wb.cluster_values(table[label], tolerance=tolerance)
        variants = clusters[clusters["value"] != clusters["canonical"]]
        canonical_values = variants["canonical"].drop_duplicates()
        for canonical in canonical_values.head(_MAX_PRINTED_CLUSTERS):
            members = variants[variants["canonical"] == canonical].to_numpy()
            labels = [f"{value!r} ({count:,})" for value, count, _ in members]
            typer.echo(f"{canonical!r} <- {format_truncated_list(labels, _MAX_PRINTED_VARIANTS)}")
        typer.echo(
            f"{len(variants):,} of {format_count(len(clusters), 'value')} would change, in "
            f"{format_count(len(canonical_values), 'group')} and "
            f"{format_count(variants['count'].sum(), 'row')}."
        )
    if mapping:
        options.save_table(clusters, mapping, exact=exact, protect=[file])
    if output:
        replaced = wb.replace_values(table, label, clusters)
        options.save_table(replaced, output, exact=exact, protect=[file, apply])
    elif not mapping:
        options.print_notes(
            ["Add -o FILE to write the rows, or --mapping FILE to edit the groups."]
        )
