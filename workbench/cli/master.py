"""`workbench master`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import app
from workbench.cli.diagnostics import print_diagnostics, print_write_report
from workbench.cli.mastering import (
    HouseholdAddressOption,
    HouseholdDateOption,
    MaxSurnamesOption,
    RulesOption,
    parse_household_flags,
    parse_rule_options,
    print_source_overlap,
)
from workbench.cli.options import ExactOption, print_notes
from workbench.cli.project import ExportOption
from workbench.utils.errors import WorkbenchError


@app.command()
def master(
    project: Annotated[Path, typer.Argument(help="The project's directory.")],
    output: ExportOption = None,
    rule: RulesOption = None,
    households: Annotated[
        bool | None, typer.Option(help="Whether this and later exports include households.")
    ] = None,
    address: HouseholdAddressOption = None,
    date: HouseholdDateOption = None,
    max_surnames: MaxSurnamesOption = None,
    exact: ExactOption = False,
) -> None:
    """Save golden rules and households in a project, and export its master list."""
    import workbench as wb
    from workbench.io.write import suppress_note_warnings

    if not project.is_dir():
        raise WorkbenchError(f"There is no project at {project}. Create it with: workbench add.")
    options = parse_household_flags(address, date, max_surnames)
    if options and not households:
        raise WorkbenchError("The options of households need --households.")
    loaded_project = wb.Project(project)
    if rules := parse_rule_options(rule):
        names = {new_rule["columns"][0].casefold() for new_rule in rules}
        kept_rules = [
            old_rule
            for old_rule in loaded_project.golden_rules
            if names.isdisjoint(name.casefold() for name in old_rule["columns"])
        ]
        print_notes([loaded_project.set_golden_rules([*kept_rules, *rules]).description])
    if households is not None:
        loaded_project.set_households(options or households)
    if loaded_project.summary.sources > 1:
        print_source_overlap(loaded_project.labels)
    typer.echo(f"The project has {loaded_project.summary.entities:,} entities.")
    if loaded_project._household_options:
        print_diagnostics(loaded_project.households.diagnostics)
        typer.echo(loaded_project.households.headline)
    if output:
        with suppress_note_warnings():
            print_write_report(loaded_project.export(output, exact=exact))
