"""`workbench dedupe` and `workbench link`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from workbench.cli import app
from workbench.cli.databases import parse_location
from workbench.cli.diagnostics import print_diagnostics, print_write_report
from workbench.cli.distributed import SchedulerOption, open_distributed_tables
from workbench.cli.mastering import (
    DuplicateFreeOption,
    HouseholdAddressOption,
    HouseholdDateOption,
    MaxSurnamesOption,
    RulesOption,
    SourceColumnsOption,
    parse_household_flags,
    parse_rule_options,
    parse_source_columns,
    print_source_overlap,
)
from workbench.cli.options import (
    ComparisonsOption,
    EncodingOption,
    ExactOption,
    ExcludeOption,
    FieldsOption,
    FileArgument,
    HeaderOption,
    OutputOption,
    SeparatorOption,
    SheetOption,
    ThresholdOption,
    check_output_paths,
    parse_comparison_options,
    parse_fields,
    print_notes,
    read_table,
    save_table,
)
from workbench.cli.standing_rules import (
    AlwaysOption,
    NeverOption,
    OnePerOption,
    parse_standing_rules,
)
from workbench.utils.errors import WorkbenchError

DirectivesOption = Annotated[
    list[str] | None, typer.Option(help="A directive that gives the candidates. May be repeated.")
]
EditDistanceOption = Annotated[
    int, typer.Option(help="How many groups of a directive may be left out.")
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option(help="A value that counts as missing. May be repeated.")
]


@app.command()
def dedupe(
    files: Annotated[
        list[Path],
        typer.Argument(help="One file, or several with their own headers.", parser=parse_location),
    ],
    output: OutputOption = None,
    fields: FieldsOption = None,
    threshold: ThresholdOption = None,
    directive: DirectivesOption = None,
    max_edit_distance: EditDistanceOption = 1,
    ignore: IgnoreOption = None,
    exclude: ExcludeOption = None,
    comparisons: ComparisonsOption = None,
    always: AlwaysOption = None,
    never: NeverOption = None,
    one_per: OnePerOption = None,
    column: SourceColumnsOption = None,
    duplicate_free: DuplicateFreeOption = None,
    golden: Annotated[
        Path | None,
        typer.Option(help="Also write one golden record for each cluster.", parser=parse_location),
    ] = None,
    rule: RulesOption = None,
    households: Annotated[
        Path | None,
        typer.Option(
            help="Also form households, and write one record for each.", parser=parse_location
        ),
    ] = None,
    address: HouseholdAddressOption = None,
    date: HouseholdDateOption = None,
    max_surnames: MaxSurnamesOption = None,
    recipe: Annotated[
        Path | None, typer.Option(help="Also write the recipe, for `workbench run`.")
    ] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    exact: ExactOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Find the duplicates in one or several files, and write their rows with a cluster_id."""
    import workbench as wb
    from workbench.io.write import check_destination
    from workbench.survivorship.rules import parse_golden_rules

    targets = [path.resolve() for path in (output, golden, households, recipe) if path]
    if len(set(targets)) < len(targets):
        raise WorkbenchError(
            "--output, --golden, --households and --recipe must be different files."
        )
    household_options = parse_household_flags(address, date, max_surnames)
    if household_options and not households:
        raise WorkbenchError("The options of households need --households FILE.")
    if rule and not (golden or households or recipe):
        raise WorkbenchError("--rule needs --golden, --households or --recipe.")
    if scheduler and (households or len(files) > 1):
        raise WorkbenchError("--scheduler takes one file, and forms no households.")
    if scheduler:
        tables = open_distributed_tables(scheduler, files, output, golden)
    else:
        check_output_paths(files, output, golden, households)
        if recipe:
            check_destination(recipe, files)
        tables = [read_table(file, sheet, header, separator, encoding) for file in files]
    headers = [name for table in tables for name in table.columns]
    rules = parse_golden_rules(parse_rule_options(rule), headers if len(files) == 1 else None)
    matches: Any = wb.dedupe(
        tables if len(tables) > 1 else tables[0],
        fields=parse_fields(fields, headers),
        threshold=threshold,
        directive=directive or None,
        max_edit_distance=max_edit_distance,
        ignore=ignore or (),
        exclude=exclude or (),
        comparisons=parse_comparison_options(comparisons),
        decisions=wb.Decisions(**parse_standing_rules(always, never, one_per, headers)),
        columns=parse_source_columns(column),
        duplicate_free=duplicate_free or (),
    )
    role_summary = ", ".join(f"{name} ({role})" for name, role in matches.roles.items())
    print_notes([f"Matched on {role_summary or 'nothing'}."])
    print_diagnostics(matches.diagnostics)
    typer.echo(matches.headline)
    if len(files) > 1:
        print_source_overlap(matches.labels)
    if not output:
        print_notes(["Add -o FILE to write the rows with their cluster_id."])
    if scheduler and output:
        print_write_report(matches.export(output))
    if scheduler and golden:
        print_write_report(matches.export_golden(golden, rules))
    if not scheduler:
        paths = {"rows": output, "masters": golden, "households": households}
        _write_results(matches, paths, rules, household_options, exact=exact, inputs=files)
    if recipe:
        saved = matches.recipe.with_golden(rules)
        (saved.with_households(**household_options) if households else saved).save(recipe)


def _write_results(
    matches: Any,
    paths: dict[str, Path | None],
    rules: Any,
    household_options: dict[str, Any],
    *,
    exact: bool,
    inputs: list[Path],
) -> None:
    """Write the tables that have one of `paths`. All are built first, so an error writes none."""
    from workbench.api.results.export import add_households

    tables = {"rows": matches.labelled} if paths["rows"] else {}
    if paths["masters"]:
        golden = matches.mastered(rules)
        print_diagnostics(golden.diagnostics)
        tables["masters"] = golden.table
    if paths["households"]:
        households = matches.mastered_households(rules, **household_options)
        print_diagnostics(households.diagnostics)
        typer.echo(households.headline)
        tables = add_households(tables, households)
    for name, table in tables.items():
        save_table(table, cast("Path", paths[name]), exact=exact, protect=inputs)


@app.command()
def link(
    left: FileArgument,
    right: FileArgument,
    output: OutputOption = None,
    column: Annotated[
        list[str] | None, typer.Option(help="Compare LEFT=RIGHT. May be repeated.")
    ] = None,
    relation: Annotated[
        str, typer.Option(help="one_to_one, many_to_one, one_to_many or many_to_many.")
    ] = "auto",
    fields: FieldsOption = None,
    threshold: ThresholdOption = None,
    directive: DirectivesOption = None,
    max_edit_distance: EditDistanceOption = 1,
    ignore: IgnoreOption = None,
    exclude: ExcludeOption = None,
    comparisons: ComparisonsOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    exact: ExactOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Link two files, and write each left row beside its right row."""
    import workbench as wb

    if not all("=" in pair for pair in column or ()):
        raise WorkbenchError("--column: write each pair of columns as LEFT=RIGHT.")
    if scheduler:
        tables = open_distributed_tables(scheduler, [left, right], output)
    else:
        check_output_paths([left, right], output)
        tables = [read_table(file, sheet, header, separator, encoding) for file in (left, right)]
    links = wb.link(
        *tables,
        columns=dict(pair.split("=", 1) for pair in column) if column else None,
        relation=relation,
        fields=parse_fields(fields, tables[0].columns),
        threshold=threshold,
        directive=directive or None,
        max_edit_distance=max_edit_distance,
        ignore=ignore or (),
        exclude=exclude or (),
        comparisons=parse_comparison_options(comparisons),
    )
    column_summary = ", ".join(
        f"{left_name} with {right_name}" for left_name, right_name in links.columns.items()
    )
    print_notes([f"Compared {column_summary or 'nothing'}."])
    print_diagnostics(links.diagnostics)
    typer.echo(links.headline)
    if output and scheduler:
        print_write_report(links.export(output))
    elif output:
        save_table(links.joined, output, exact=exact, protect=[left, right])
    else:
        print_notes(["Add -o FILE to write the linked rows."])
