"""The summary, the link list and the pair under review of the Link step."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.api.results.links import Links
from workbench.utils.formatting import format_count
from workbench.widgets.components import cells, markup, record_preview
from workbench.widgets.components.markup import render_tile, render_tiles
from workbench.widgets.components.pair_view import PairView, render_evidence_cells
from workbench.widgets.components.point_plot import PlottedRows
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.linking.plan import add_derived_columns
from workbench.workspace.linking.result_state import (
    LinkResultState,
)


def render_link_tiles(result_state: LinkResultState) -> Markup:
    """Return the summary tiles of `result_state`."""
    summary = result_state.summary
    if isinstance(result_state.result, Links):
        linked_fraction = 1 - summary.left_unlinked / max(summary.left_rows, 1)
        return render_tiles(
            render_tile("Links", summary.links, summary.relation.replace("_", " ")),
            render_tile(
                "First file linked",
                f"{linked_fraction:.1%}",
                f"of {format_count(summary.left_rows, 'row')}",
            ),
            render_tile("Only in the first", summary.left_unlinked, "rows"),
            render_tile("Only in the second", summary.right_unlinked, "rows"),
        )
    return render_tiles(
        render_tile("Matched", summary["matched"], f"of {format_count(summary['rows'], 'row')}"),
        render_tile("Unsettled", summary["review"], "rows fit several records"),
        render_tile("New", summary["new"], "added to the set"),
        render_tile("Canonical set", summary["canonical"], "records"),
    )


def show_link_pair(
    view: PairView,
    result_state: LinkResultState,
    column_pairs: Mapping[Hashable, Hashable],
    labels: tuple[Any, Any],
    status: str,
) -> None:
    """Show in `view` the two rows with `labels`, their evidence and the `status` text."""
    left_label, right_label = labels
    left = _get_row(result_state.left, left_label, column_pairs)
    right = _get_row(result_state.right, right_label, column_pairs.values())
    if isinstance(result_state.result, Links):
        explanation = result_state.result.explain(left_label, right_label)
        evidence = render_evidence_cells(explanation.fields, result_state.result.model)
        reason = explanation.verdict.partition(": ")[2].capitalize()
        state = markup.render_badge(
            *(("Linked now", "info") if explanation.matched else ("Not linked",))
        )
    else:
        candidates = result_state.review_pairs[result_state.review_pairs.left == left_label]
        evidence, state = {}, markup.render_badge(format_count(len(candidates), "candidate"))
        reason = " ".join(
            [
                *candidates.evidence[candidates.right == right_label].dropna()[:1].astype("str")
                + ".",
                "If none is the same, the row is added as new.",
            ]
        )
    view.title.show(
        markup.render_tag("h3", "Are these the same? ", state, css="wb-ask"),
        markup.render_hint(status, reason),
    )
    compared = [(name, left[name], right[column_pairs[name]]) for name in column_pairs]
    left_unpaired, right_unpaired = (
        left.drop(list(column_pairs)),
        right.drop(list(column_pairs.values())),
    )
    unpaired = [
        (name, left_unpaired.get(name), right_unpaired.get(name))
        for name in {**left_unpaired, **right_unpaired}
    ]
    view.show(
        (
            f"First file: {RowNames(result_state.left).describe_row(left_label)}",
            f"Second file: {RowNames(result_state.right).describe_row(right_label)}",
        ),
        compared,
        unpaired,
        evidence,
    )
    roles = result_state.result.roles if isinstance(result_state.result, Links) else {}
    right_roles = {column_pairs[name]: role for name, role in roles.items() if name in column_pairs}
    view.points.show_rows(
        *(
            PlottedRows(table, table_roles, [table.index.get_loc(label)], [name])
            for table, table_roles, label, name in (
                (result_state.left, roles, left_label, "First file"),
                (result_state.right, right_roles, right_label, "Second file"),
            )
        )
    )


def render_link_rows(
    result_state: LinkResultState, column_pairs: Mapping[Hashable, Hashable], page: pd.DataFrame
) -> pd.DataFrame:
    """Return the display cells of `page`, a slice of `result_state.pairs`."""
    visible_columns = list(column_pairs)[: record_preview.MAX_INLINE_FIELDS]
    sides = (
        (result_state.left, page.left, visible_columns),
        (result_state.right, page.right, [column_pairs[c] for c in visible_columns]),
    )
    left, right = (
        record_preview.extract_cell_texts(
            add_derived_columns(table.iloc[table.index.get_indexer(rows)], names),
            np.arange(len(rows)),
            names,
        )
        for table, rows, names in sides
    )
    lines = [
        cells.render_lines(
            record_preview.render_record_diff(left_texts, right_texts),
            record_preview.render_record_diff(right_texts, left_texts),
        )
        for left_texts, right_texts in zip(left, right, strict=True)
    ]
    if "score" in page:
        return pd.DataFrame(
            {"Score": list(map(record_preview.format_score, page.score)), "Records": lines}
        )
    return pd.DataFrame(
        {"By": [cells.render_badge(reason) for reason in page.why], "Records": lines}
    )


def _get_row(table: pd.DataFrame, label: Any, columns: Iterable[Hashable]) -> pd.Series:
    row = table.iloc[[table.index.get_loc(label)]]
    return add_derived_columns(row, columns).astype(object).iloc[0]
