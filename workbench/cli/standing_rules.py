"""The flags of the standing rules, and `workbench set-rules`."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.cli import app
from workbench.cli.mastering import DuplicateFreeOption
from workbench.utils.errors import WorkbenchError

AlwaysOption = Annotated[
    list[str] | None,
    typer.Option(help="Rows match if COLUMN is equal, or all of A+B are. May be repeated."),
]
NeverOption = Annotated[
    list[str] | None,
    typer.Option(help="Rows do not match if COLUMN differs, or all of A+B do. May be repeated."),
]
OnePerOption = Annotated[
    str | None, typer.Option(help="A cluster holds at most one row for each value of COLUMN.")
]


def parse_standing_rules(
    always: list[str] | None, never: list[str] | None, one_per: str | None, columns: Collection[Any]
) -> dict[str, Any]:
    """Return the flags as arguments of `Decisions`. A name in `columns` is not split at `+`."""

    def split_rule(text: str) -> list[str]:
        return [text] if text in columns else [name.strip() for name in text.split("+")]

    return {
        "always": list(map(split_rule, always or ())),
        "never": list(map(split_rule, never or ())),
        "one_per": one_per,
    }


@app.command()
def set_rules(
    project: Annotated[Path, typer.Argument(help="The project's directory.")],
    always: AlwaysOption = None,
    never: NeverOption = None,
    one_per: OnePerOption = None,
    duplicate_free: DuplicateFreeOption = None,
) -> None:
    """Replace all standing rules of a project. With no option, remove them."""
    import workbench as wb

    if not project.is_dir():
        raise WorkbenchError(f"There is no project at {project}. Create it with: workbench add.")
    loaded_project = wb.Project(project)
    rules = parse_standing_rules(always, never, one_per, loaded_project.table.columns)
    typer.echo(loaded_project.set_rules(**rules, duplicate_free=duplicate_free).description)
    typer.echo(f"The project has {loaded_project.summary.entities:,} entities.")
