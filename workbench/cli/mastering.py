"""The options for several sources, golden rules and households."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.utils.errors import WorkbenchError

if TYPE_CHECKING:
    import pandas as pd

RulesOption = Annotated[
    list[str] | None,
    typer.Option(
        help="A golden rule, as COLUMN=RULE or COLUMN=RULE:INPUT, such as total=sum:amount. "
        "May be repeated."
    ),
]
DuplicateFreeOption = Annotated[
    list[str] | None,
    typer.Option(help="A source of which no two rows are the same entity. May be repeated."),
]
SourceColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        help="SOURCE:HEADER=COLUMN maps a header of one file; SOURCE:HEADER= omits it. May be "
        "repeated."
    ),
]
HouseholdAddressOption = Annotated[
    str | None, typer.Option("--household-address", help="The column of the street address.")
]
HouseholdDateOption = Annotated[
    str | None,
    typer.Option("--household-date", help="The column that dates an address, or 'none'."),
]
MaxSurnamesOption = Annotated[
    int | None,
    typer.Option(help="How many surnames at one dwelling are one household; 2 by default."),
]


def parse_household_flags(
    address: str | None, date: str | None, max_surnames: int | None
) -> dict[str, Any]:
    """Return the flags that are given as arguments of `Matches.households`."""
    given = {"address": address, "date": date, "max_surnames": max_surnames}
    options = {name: value for name, value in given.items() if value is not None}
    return options | ({"date": None} if date == "none" else {})


def parse_source_columns(options: list[str] | None) -> dict[str, dict[str, str | None]] | None:
    """Convert each `--column SOURCE:HEADER=COLUMN` to the `columns` argument of `dedupe`."""
    columns: dict[str, dict[str, str | None]] = {}
    for option in options or ():
        source, _, pair = option.partition(":")
        header, separator, column = pair.rpartition("=")
        if not (source and header and separator):
            raise WorkbenchError(
                f"--column {option}: expected SOURCE:HEADER=COLUMN, where SOURCE is a file's name "
                "without its extension."
            )
        columns.setdefault(source, {})[header] = column or None
    return columns or None


def print_source_overlap(labels: pd.Series) -> None:
    """Print the counts and the overlap of the sources in the index of the entity ids `labels`."""
    from workbench.api.results.export import build_sources_table

    typer.echo(build_sources_table(labels).to_string(index=False), err=True)


def parse_rule_options(options: list[str] | None) -> list[dict[str, Any]]:
    """Convert each `--rule` to a rule mapping. The input of `ranked_sources` lists the sources."""
    rules = []
    for option in options or ():
        column, _, specification = option.partition("=")
        name, _, argument = specification.partition(":")
        if not (column and name):
            raise WorkbenchError(
                f"--rule {option}: expected COLUMN=RULE or COLUMN=RULE:INPUT, such as amount=sum "
                "or total=sum:amount."
            )
        rule: dict[str, Any] = {"columns": [column], "rule": name}
        if argument and name == "ranked_sources":
            rule["order"] = argument.split(",")
        elif argument:
            rule["by"] = argument
        rules.append(rule)
    return rules
