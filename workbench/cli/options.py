"""Options shared by the commands, and the table input and output that they control."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.databases import parse_location
from workbench.cli.diagnostics import print_diagnostics, print_write_report
from workbench.utils.errors import WorkbenchError

if TYPE_CHECKING:
    import pandas as pd

FileArgument = Annotated[
    Path,
    typer.Argument(
        help="A CSV, TSV, XLSX, XLS, ODS, Parquet, JSON or JSON Lines file, or DATABASE#TABLE.",
        parser=parse_location,
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A .csv, .tsv, .xlsx, .parquet or DATABASE#TABLE to write.",
        parser=parse_location,
    ),
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet's name, or its number from 1.")]
HeaderOption = Annotated[str | None, typer.Option(help="The header's line, from 1, or 'none'.")]
SeparatorOption = Annotated[str | None, typer.Option(help="One character, or 'tab'.")]
EncodingOption = Annotated[
    str | None, typer.Option(help="Overrides the detected encoding, as in cp1252.")
]
ExactOption = Annotated[
    bool, typer.Option("--exact", help="Write CSV cells that look like formulas as they are.")
]
FieldsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--fields",
        "--field",
        "-f",
        help="Columns to match on, as NAME or NAME=ROLE, with commas between.",
    ),
]
ExcludeOption = Annotated[
    list[str] | None, typer.Option(help="A column that is not compared. May be repeated.")
]
ComparisonsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--compare",
        help="COLUMN=HOW, where HOW is a tolerance (5, 2%, '3 days', 200m) or a rapidfuzz measure "
        "(jaro_winkler). May be repeated.",
    ),
]
ThresholdOption = Annotated[
    float | None, typer.Option("--threshold", "-t", help="A probability; 0.5 by default.")
]


def read_table(
    path: Path,
    sheet: str | None = None,
    header: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read `path`, and print the diagnostics of its `ReadReport`."""
    from workbench.io.read import read_with_report

    line = _parse_header_option(header)
    frame, report = read_with_report(
        path, sheet=sheet, header=line, separator=separator, encoding=encoding
    )
    print_diagnostics(report.diagnostics, f"{path.name}: ")
    return frame


def save_table(
    frame: pd.DataFrame, path: Path, *, exact: bool = False, protect: Iterable[Path | None] = ()
) -> None:
    """Write `frame` to `path`, and print the `WriteReport`."""
    from workbench.io.write import suppress_note_warnings, write_table

    with suppress_note_warnings():
        print_write_report(write_table(frame, path, exact=exact, protect=list(protect)))


def check_output_paths(inputs: Sequence[Path | None], *targets: Path | None) -> None:
    """Raise if one of `targets` is not writable or is one of `inputs`."""
    from workbench.io.write import check_output_path

    for target in filter(None, targets):
        check_output_path(target, inputs)


def parse_fields(options: list[str] | None, columns: Any) -> dict[str, str | None] | None:
    """Return the role of each column in `--fields`; None means that it is inferred."""
    if not options:
        return None
    entries = [
        entry.strip()
        for text in options
        for entry in ([text] if text in columns else text.split(","))
    ]
    parts = (entry.partition("=") if entry not in columns else (entry, "", "") for entry in entries)
    return {name: role or None for name, _, role in parts}


def parse_comparison_options(options: list[str] | None) -> dict[str, str]:
    """Return the comparison of each column in `--compare`."""
    if not all("=" in option for option in options or ()):
        raise WorkbenchError("--compare: write each as COLUMN=HOW, such as amount=2%.")
    return dict(option.rsplit("=", 1) for option in options or ())


def print_notes(notes: Iterable[str]) -> None:
    """Print `notes` on standard error."""
    for note in notes:
        typer.echo(note, err=True)


def _parse_header_option(header: str | None) -> int | None:
    if header is None:
        return None
    if header.lower() == "none":
        return False
    if not header.isdecimal():
        raise WorkbenchError(f"--header {header}: give the header's line, from 1, or 'none'.")
    return int(header)
