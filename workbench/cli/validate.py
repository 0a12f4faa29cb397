"""`workbench validate`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli import app, options
from workbench.cli.databases import parse_location
from workbench.cli.diagnostics import print_write_report
from workbench.cli.distributed import SchedulerOption, open_distributed_tables
from workbench.utils.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api.rules import Validated


@app.command()
def validate(
    file: options.FileArgument,
    rules: Annotated[
        str, typer.Option("--rules", "-r", help="A file of checks, or the checks themselves.")
    ],
    fixes: Annotated[
        str | None, typer.Option("--fixes", "--fix", help="A file of fixes, or the fixes.")
    ] = None,
    definitions: Annotated[
        str | None, typer.Option(help="A file of definitions, or the definitions.")
    ] = None,
    output: options.OutputOption = None,
    log: Annotated[
        Path | None,
        typer.Option(help="Where to write the log of the fixes.", parser=parse_location),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    sheet: options.SheetOption = None,
    header: options.HeaderOption = None,
    separator: options.SeparatorOption = None,
    encoding: options.EncodingOption = None,
    exact: options.ExactOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Check every row against rules, and optionally fix those that fail.

    A check describes a valid row: Zip5: REGEXFIND('^\\d{5}$', zip)

    The output holds the rows with their violations or, with --fixes, the fixed rows. The exit
    status is 0 if every row passes (after fixing), 1 if some do not, and 2 for an error.
    """
    from workbench.api import rules as api

    inputs = [
        file,
        *(
            Path(argument)
            for argument in (rules, fixes, definitions)
            if argument and _is_file(argument)
        ),
    ]
    if log and (fixes is None or (output and log.resolve() == output.resolve())):
        raise WorkbenchError("--log needs --fixes, and a path other than the output's.")
    checks, definition_text = (
        _read_rule_text(rules, "--rules"),
        _read_rule_text(definitions, "--definitions"),
    )
    if scheduler:
        [table], rejected_count = open_distributed_tables(scheduler, [file], output, log), 0
    else:
        options.check_output_paths(inputs, output, log)
        table = options.read_table(file, sheet, header, separator, encoding)
        table.index, rejected_count = range(1, len(table) + 1), len(table.attrs["reading"].rejected)

    result = final_result = api.validate(table, checks, definitions=definition_text)
    stages, changes, tables_by_path = {"checked": result}, {}, {output: result}
    if fixes is not None:
        fixed: Any = api.fix(result, _read_rule_text(fixes, "--fixes"), definitions=definition_text)
        fixed_table, fix_log = (fixed, fixed.logged) if scheduler else fixed
        final_result = stages["after fixing"] = api.validate(
            fixed_table, checks, definitions=definition_text
        )
        changes, tables_by_path = fixed.summary, {output: fixed_table, log: fix_log}
    for path, frame in tables_by_path.items():
        if path and scheduler:
            print_write_report(frame.export(path))
        elif path:
            options.save_table(frame, path, exact=exact, protect=inputs)

    typer.echo(
        _format_json(stages, changes, rejected_count)
        if as_json
        else _format_text(stages, changes, rejected_count)
    )
    if fixes is not None and output is None:
        options.print_notes(["Nothing was saved. Add -o FILE to write the fixed rows."])
    raise typer.Exit(1 if rejected_count or final_result.rows_failing else 0)


def _is_file(argument: str) -> bool:
    return os.path.isfile(argument)  # noqa: PTH113 (Path.is_file raises on long rule text)


def _read_rule_text(argument: str | None, option: str) -> str:
    """Return the contents of the file `argument`, or `argument` itself if it is rule text."""
    from workbench.io.read import read_text

    if argument and _is_file(argument):
        return read_text(argument)
    if argument and ":" not in argument[2:] and " " not in argument and "=" not in argument:
        raise WorkbenchError(f"{option}: there is no file {argument!r}.")
    return argument or ""


def _summarize_validation(validated: Validated) -> dict[str, Any]:
    summary = validated.summary.assign(**{"first rows": validated.examples})
    checks = summary.to_dict("records")
    return {"rows": len(validated), "rows failing": validated.rows_failing, "checks": checks}


def _format_json(stages: dict[str, Validated], changes: dict[str, int], rejected_count: int) -> str:
    counts = {stage: _summarize_validation(validated) for stage, validated in stages.items()}
    return json.dumps(
        {"version": 1, **counts, "fixes": changes, "lines left out": rejected_count}, indent=2
    )


def _format_text(stages: dict[str, Validated], changes: dict[str, int], rejected_count: int) -> str:
    lines = []
    for stage, validated in stages.items():
        counts = _summarize_validation(validated)
        width = max(len("check"), *(len(row["check"]) for row in counts["checks"]))
        lines.append(
            f"{stage.capitalize()}: {counts['rows failing']:,} of {counts['rows']:,} rows fail."
        )
        lines.append(f"{'check':<{width}}     passed     failed  undecided  first rows")
        for row in counts["checks"]:
            count_columns = "".join(
                f"{row[name]:>11,}" for name in ("passed", "failed", "undecided")
            )
            examples = ", ".join(map(str, row["first rows"]))
            lines.append(f"{row['check']:<{width}}{count_columns}  {examples}".rstrip())
        if changes and stage == "checked":
            lines += ["", "Fixes: " + ", ".join(f"{name} {n:,}" for name, n in changes.items()), ""]
    if rejected_count:
        lines.append(f"Lines that could not be read, and so were not checked: {rejected_count:,}.")
    return "\n".join(lines)
