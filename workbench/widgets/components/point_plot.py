"""The locations of the displayed rows, if their tables have coordinates."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.records.fields import build_field_sources
from workbench.records.values import join_columns
from workbench.reporting.point_plot import compute_distances, format_distance, render_point_plot
from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.coordinates import find_coordinate_roles
from workbench.standardize.coordinates import parse_points
from workbench.standardize.encoding import dictionary_encode
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import HtmlText

MAX_PLOTTED_ROWS = 200
INFERENCE_SAMPLE_ROWS = 1000


class PlottedRows(NamedTuple):
    """Row positions in `table`, with a label each. `roles` may name its coordinate columns."""

    table: pd.DataFrame
    roles: Mapping[Hashable, str]
    rows: Sequence[int]
    labels: Sequence[str]


class PointPlot(HtmlText):
    """A plot of the rows' points beside their distances. It is empty without two points."""

    def __init__(self) -> None:
        super().__init__()
        self._inferred: list[tuple[pd.DataFrame, tuple[Hashable, ...]]] = []

    def show_cluster(
        self, table: pd.DataFrame, roles: Mapping[Hashable, str], rows: Sequence[int]
    ) -> None:
        """Display the row positions `rows`, numbered from 1."""
        labels = [f"#{index + 1}" for index in range(min(len(rows), MAX_PLOTTED_ROWS))]
        self.show_rows(PlottedRows(table, roles, rows, labels))

    def show_rows(self, *groups: PlottedRows) -> None:
        """Display the first `MAX_PLOTTED_ROWS` rows of each of `groups`."""
        self._inferred = [e for e in self._inferred if any(e[0] is g.table for g in groups)]
        degrees = np.concatenate([np.empty((0, 2)), *map(self._read_points, groups)])
        labels = np.array([name for g in groups for name in g.labels[:MAX_PLOTTED_ROWS]], object)
        is_located = np.isfinite(degrees[:, 0])
        if is_located.sum() < 2:
            self.show()
            return
        degrees, labels = degrees[is_located], labels[is_located]
        hints = [_describe_extent(degrees, labels)]
        if missing_count := int((~is_located).sum()):
            hints.append(f"{format_count(missing_count, 'row')} without a valid point.")
        if any(len(group.rows) > MAX_PLOTTED_ROWS for group in groups):
            hints.append(f"Only the first {MAX_PLOTTED_ROWS} rows are drawn.")
        text = markup.render_tag(
            "div", markup.render_heading("Locations"), *map(markup.render_hint, hints)
        )
        plot = Markup(render_point_plot(degrees, labels.tolist()))
        self.show(markup.render_tag("div", plot, text, css="wb-points"))

    def _read_points(self, group: PlottedRows) -> np.ndarray:
        """Return the latitude and longitude of each row, or NaN."""
        rows = list(group.rows[:MAX_PLOTTED_ROWS])
        names = _select_point_columns(group.roles, group.table) or self._infer_columns(group.table)
        if not names:
            return np.full((len(rows), 2), np.nan)
        columns = [dictionary_encode(group.table[name].iloc[rows]) for name in names]
        cells = join_columns(columns, "coordinates").decode_rows().fill_null("")
        return np.column_stack(parse_points(cells))

    def _infer_columns(self, table: pd.DataFrame) -> tuple[Hashable, ...]:
        """Return the coordinate columns of `table`, which need not be compared."""
        for known_table, names in self._inferred:
            if known_table is table:
                return names
        sample = table.iloc[:: 1 + len(table) // INFERENCE_SAMPLE_ROWS]
        statistics = {name: ColumnStatistics(dictionary_encode(c)) for name, c in sample.items()}
        names = _select_point_columns(find_coordinate_roles(statistics), table)
        self._inferred.append((table, names))
        return names


def _select_point_columns(
    roles: Mapping[Hashable, str], table: pd.DataFrame
) -> tuple[Hashable, ...]:
    sources = build_field_sources({name: role for name, role in roles.items() if name in table})
    return next((source.columns for source in sources if source.role == "coordinates"), ())


def _describe_extent(degrees: np.ndarray, labels: np.ndarray) -> str:
    distances = compute_distances(degrees)
    a, b = divmod(int(distances.argmax()), len(distances))
    if not distances[a, b]:
        return f"{'Both' if len(labels) == 2 else 'All'} are at the same point."
    prefix = "The farthest apart are " if len(labels) > 2 else ""
    return f"{prefix}{labels[a]} and {labels[b]}: {format_distance(distances[a, b])}" + (
        "." if prefix else " apart."
    )
