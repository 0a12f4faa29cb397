"""`workbench search`: query a saved index."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli import app
from workbench.cli.databases import parse_location
from workbench.cli.options import (
    EncodingOption,
    ExactOption,
    HeaderOption,
    OutputOption,
    SeparatorOption,
    SheetOption,
    print_notes,
    read_table,
    save_table,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

if TYPE_CHECKING:
    import pandas as pd

    from workbench.api.results.index import NeighborhoodIndex

_MAX_PRINTED_ROWS = 50


@app.command()
def search(
    index: Annotated[Path, typer.Argument(help="A file written by `workbench index` or .save().")],
    terms: Annotated[
        list[str] | None, typer.Argument(help="FIELD=VALUE for each field that you know.")
    ] = None,
    queries: Annotated[
        Path | None,
        typer.Option(
            "--queries", "-q", help="A table with one query a row.", parser=parse_location
        ),
    ] = None,
    max_edit_distance: Annotated[
        int | None,
        typer.Option(
            "--max-edit-distance", "-d", help="Groups a query may leave out (default: the index's)."
        ),
    ] = None,
    expand: Annotated[bool, typer.Option(help="Add the rest of each hit's cluster.")] = True,
    limit: Annotated[int | None, typer.Option(min=1, help="The most hits for each query.")] = None,
    output: OutputOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    exact: ExactOption = False,
) -> None:
    """Find records in a saved index, most similar first."""
    from workbench.api.index import load_index

    if bool(terms) == bool(queries):
        raise WorkbenchError("Give either FIELD=VALUE terms, as in last=Kowal, or --queries FILE.")
    loaded_index = load_index(index)
    if queries:
        query_table = read_table(queries, sheet, header, separator, encoding)
        query_table = query_table.set_axis(range(1, len(query_table) + 1))
    else:
        query_table = _parse_terms(terms or [], loaded_index.fields)
    hits = loaded_index.search(
        query_table, max_edit_distance=max_edit_distance, expand=expand, limit=limit
    )
    table = _join_hit_rows(hits if queries else hits.drop(columns="query_row"), loaded_index)
    if output:
        save_table(table, output, exact=exact, protect=[index, queries])
    elif len(table):
        _print_table(table)
    else:
        print_notes(
            [
                f"Nothing found by {' or '.join(loaded_index.directives)}. "
                "Fields after & must be given."
            ]
        )


def _parse_terms(terms: list[str], fields: list[str]) -> dict[str, str]:
    """Parse FIELD=VALUE `terms` into one query. A single-field index needs no field name."""
    query: dict[str, str] = {}
    for term in terms:
        name, separator, value = term.partition("=")
        if not separator and len(fields) > 1:
            raise WorkbenchError(f"Write {term!r} as FIELD=VALUE. The fields are {fields}.")
        field = str(find_column(name, fields, term)) if separator else fields[0]
        if field in query:
            raise WorkbenchError(f"{field} is given twice. Quote a value that has spaces.")
        query[field] = value if separator else term
    return query


def _join_hit_rows(hits: pd.DataFrame, index: NeighborhoodIndex) -> pd.DataFrame:
    """Join each hit with the rows that have its ID."""
    rows = index.rows(hits["id"])
    ids = rows.pop(index.id_column).rename(None)
    rows = rows.rename(columns={name: f"{name}_in_row" for name in hits}).set_axis(ids)
    return hits.join(rows, on="id").reset_index(drop=True)


def _print_table(table: pd.DataFrame) -> None:
    head = table.head(_MAX_PRINTED_ROWS).round({"similarity": 2})
    lines = head.to_string(index=False, na_rep="").split("\n")
    for line in lines:  # Control characters in a cell must not reach the terminal.
        typer.echo("".join(character if character.isprintable() else " " for character in line))
    if len(table) > len(head):
        print_notes([f"The first {len(head)} of {len(table):,} rows. Use -o to write them all."])
