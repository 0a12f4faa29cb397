"""`workbench profile`: column statistics and data quality alerts for a file."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli import app
from workbench.cli.databases import parse_location
from workbench.cli.diagnostics import format_cli_remedy
from workbench.cli.distributed import SchedulerOption, open_distributed_tables
from workbench.cli.options import (
    EncodingOption,
    FileArgument,
    HeaderOption,
    SeparatorOption,
    SheetOption,
    print_notes,
    read_table,
)
from workbench.utils.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api.profiling.profile import Profile


class ReportFormat(StrEnum):
    """The output format of a profile."""

    TABLE = "table"
    HTML = "html"
    JSON = "json"


_FORMATS = {
    ".html": ReportFormat.HTML,
    ".htm": ReportFormat.HTML,
    ".json": ReportFormat.JSON,
    ".txt": ReportFormat.TABLE,
}


@app.command()
def profile(
    file: FileArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .html, .json or .txt to write.")
    ] = None,
    report_format: Annotated[
        ReportFormat | None,
        typer.Option("--format", help="By default the output's ending, or table."),
    ] = None,
    fields: Annotated[str | None, typer.Option(help="Only these, comma-separated.")] = None,
    features: Annotated[str | None, typer.Option(help="Such as fill_rate,patterns.")] = None,
    sample_size: Annotated[float, typer.Option(help="The percentage of rows to examine.")] = 100,
    max_patterns: Annotated[int, typer.Option(help="The most patterns to list.")] = 100,
    max_pattern_len: Annotated[int, typer.Option(help="Where patterns are cut.")] = 100,
    lcb_limit: Annotated[int, typer.Option(help="List all values if there are so few.")] = 64,
    allow_zero: Annotated[bool, typer.Option(help="Whether a numeric 0 is filled.")] = True,
    source: Annotated[str | None, typer.Option(help="Show completeness by this column.")] = None,
    compare: Annotated[
        Path | None, typer.Option(help="Show the changes from this file.", parser=parse_location)
    ] = None,
    date_order: Annotated[str | None, typer.Option(help="dmy or mdy, if it is ambiguous.")] = None,
    decimal: Annotated[str | None, typer.Option(help="'.' or ',', if it is ambiguous.")] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Describe each column of a file, and warn of what would mislead matching."""
    from workbench.api.profiling import profile as api
    from workbench.io.write import write_atomically

    report_format = report_format or (
        _FORMATS.get(output.suffix.lower()) if output else ReportFormat.TABLE
    )
    if report_format is None:
        raise WorkbenchError(f"--output {output}: end it in .html, .json or .txt, or add --format.")

    def profile_file(path: Path, source: str | None = None) -> Profile:
        if scheduler:
            [table] = open_distributed_tables(scheduler, [path])
        else:
            table = read_table(path, sheet, header, separator, encoding)
            table.index = range(1, len(table) + 1)
        return api.profile(
            table,
            fields=fields,
            features=features,
            sample_size=sample_size,
            max_patterns=max_patterns,
            max_pattern_len=max_pattern_len,
            lcb_limit=lcb_limit,
            allow_zero=allow_zero,
            source=source,
            date_order=date_order,
            decimal=decimal,
        )

    table_profile = api.with_remedy_formatter(profile_file(file, source), format_cli_remedy)
    renderers = {
        ReportFormat.TABLE: table_profile.to_text,
        ReportFormat.HTML: table_profile.to_html,
        ReportFormat.JSON: table_profile.to_json,
    }
    text = str(renderers[report_format](other=profile_file(compare) if compare else None))
    if output is None:
        # The HTML declares UTF-8, regardless of the terminal's encoding.
        typer.echo(text.encode() if report_format == ReportFormat.HTML else text, nl=False)
        return
    with write_atomically(output, protect=[file, compare]) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
    print_notes([f"Wrote {output}."])
