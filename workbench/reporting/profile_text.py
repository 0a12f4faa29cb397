"""A profile as plain text, for a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from workbench.reporting.profile_sections import ProfileReport
from workbench.utils.formatting import format_count

MAX_CELL_WIDTH = 32


def format_number(value: float) -> str:
    """Format `value` with about four significant digits; "" for null."""
    if pd.isna(value):
        return ""
    if not 0.01 <= abs(value) < 1e11:
        return f"{value:.4g}"
    decimals = 0 if abs(value) >= 1000 else 2
    text = f"{value:,.{decimals}f}" if abs(value) >= 10_000 else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def format_percentage(percent: float) -> str:
    """Format `percent`, showing 0% or 100% only when exact."""
    if pd.isna(percent):
        return ""
    return f"{percent:g}%" if percent in (0, 100) else f"{min(max(percent, 0.1), 99.9):.1f}%"


def render_text(report: ProfileReport) -> str:
    """Render one line per attribute and per alert, then any completeness and changes."""
    attributes = format_count(len(report.profile_rows), "attribute")
    title = (
        f"{escape_unprintable(report.title)}: {format_count(report.row_count, 'row')}, {attributes}"
    )
    rows = [_build_overview_row(profile_row) for profile_row in report.profile_rows]
    headers = [header for header in rows[0] if any(row[header] for row in rows)] if rows else []
    sections = [
        title,
        _align_columns([headers, *([row[header] for header in headers] for row in rows)]),
    ]
    if lines := [
        f"{escape_unprintable(alert.attribute)}: {alert.message}"
        for alert in report.alerts.itertuples()
    ]:
        sections.append("\n  ".join([format_count(len(lines), "alert"), *lines]))
    if (fill_rates := report.completeness) is not None:
        rate_rows = [[name, *map(format_percentage, row)] for name, *row in fill_rates.itertuples()]
        sections.append(
            _align_columns(
                [[f"filled, by {fill_rates.columns.name}", *fill_rates.columns], *rate_rows]
            )
        )
    if report.changes is not None:
        notable_changes = report.changes.query("notable").drop(columns="notable")
        table = (
            _align_columns([notable_changes.columns, *notable_changes.to_numpy()])
            if len(notable_changes)
            else ""
        )
        sections.append(f"{format_count(len(notable_changes), 'notable change')}\n{table}".rstrip())
    return "\n\n".join(filter(None, sections)) + "\n"


def _build_overview_row(profile_row: dict[str, Any]) -> dict[str, str]:
    min_length, max_length = profile_row.get("min_length"), profile_row.get("max_length")
    patterns = profile_row.get("popular_patterns")
    return {
        "attribute": profile_row["attribute"],
        "best type": profile_row.get("best_dtype", ""),
        "filled": format_percentage(profile_row.get("fill_rate", float("nan"))),
        "distinct": f"{profile_row['cardinality']:,}" if "cardinality" in profile_row else "",
        "length": f"{min_length}-{max_length}"
        if min_length != max_length
        else str(max_length or ""),
        **{
            key: format_number(profile_row.get(f"numeric_{key}", float("nan")))
            for key in ("min", "mean", "max")
        },
        "top pattern": patterns[0]["data_pattern"] if patterns else "",
    }


def escape_unprintable(text: str) -> str:
    """Escape the control and invisible characters of `text`."""
    return "".join(
        character if character.isprintable() else repr(character)[1:-1] for character in text
    )


def _align_columns(rows: Iterable[Sequence[str]]) -> str:
    """Pad `rows` into columns. Long cells are truncated, except in the first column."""

    def truncate_cell(cell: str) -> str:
        return cell if len(cell) <= MAX_CELL_WIDTH else cell[: MAX_CELL_WIDTH - 1] + "…"

    cells = [
        [
            escape_unprintable(truncate_cell(cell) if index else cell)
            for index, cell in enumerate(row)
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)
