"""Views of a directive's estimated cost and of suggested directives."""

from collections.abc import Callable

import ipywidgets as w
import pandas as pd

from workbench.api.estimate import IndexEstimate
from workbench.blocking.index.links import LARGE_BUCKET_ROWS
from workbench.reporting.profile_text import format_number, format_percentage
from workbench.utils.formatting import format_bytes, format_large_number
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_spacer,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable

TILE_LABELS = ("Linked pairs", "Keys", "Memory", "Largest bucket", "Rows with no key")


class CostView(w.Box):
    """The largest buckets and sample pairs. The parent positions `summary_tiles` separately."""

    def __init__(self, panel: Panel) -> None:
        self.buckets = PagedTable(
            panel, "Largest buckets", page_size=6, wrap=True, empty="No two rows share a key."
        )
        self.pairs = PagedTable(
            panel, "Sample pairs", page_size=6, empty="No rows would be linked."
        )
        self.summary_tiles, self.warning = HtmlText(), HtmlText()
        bucket_hint = HtmlText(
            markup.render_hint("The values that the most rows share. Look for placeholders.")
        )
        sample_hint = HtmlText(
            markup.render_hint("Some of the rows that would be linked, with differences marked.")
        )
        cards = create_columns(
            create_card("Sample pairs", sample_hint, self.pairs),
            create_card("Largest buckets", bucket_hint, self.buckets),
            widths=(2, 1),
        )
        super().__init__([self.warning, cards])
        self.add_class("wb-stack").add_class("wb-cost")
        self.clear_estimate()

    def clear_estimate(self) -> None:
        self.summary_tiles.show(
            markup.render_tiles(*(markup.render_tile(name, "–", "\u00a0") for name in TILE_LABELS))
        )
        set_visible(self, False)

    def mark_stale(self) -> None:
        """Dim the view to indicate that it describes an earlier directive."""
        self.add_class("wb-faded")
        self.summary_tiles.add_class("wb-faded")

    def show(self, cost: IndexEstimate, table: pd.DataFrame) -> None:
        """Display `cost`. `table` has the columns to display and a positional index."""

        def render_pair_diffs(page: pd.DataFrame) -> pd.DataFrame:
            left, right = (table.iloc[page[side]] for side in ("left", "right"))
            rendered = {
                name: [
                    cells.render_lines(
                        cells.render_diff(left_value, right_value) or "–",
                        cells.render_diff(right_value, left_value) or "–",
                    )
                    for left_value, right_value in zip(left[name], right[name], strict=True)
                ]
                for name in table.columns
            }
            return pd.DataFrame(rendered)

        self.summary_tiles.show(_render_tiles(cost))
        self.warning.show(*_build_warnings(cost))
        buckets = cost.buckets[["values", "rows"]].set_axis(["Shared values", "Rows"], axis=1)
        self.buckets.show(
            buckets, lambda page: page.assign(Rows=page["Rows"].map(cells.render_number))
        )
        self.pairs.show(cost.sample_pairs, render_pair_diffs)
        self.remove_class("wb-faded")
        self.summary_tiles.remove_class("wb-faded")
        set_visible(self, True)


def _render_tiles(cost: IndexEstimate) -> object:
    tiles = [
        (
            format_large_number(cost.pairs),
            f"{format_number(cost.pairs / max(cost.rows, 1))} for each row",
        ),
        (format_large_number(cost.keys), "in a full lookup table"),
        (format_bytes(cost.memory), "fits" if cost.fits else "does not fit"),
        (_get_largest_bucket_size(cost), "rows that share a key"),
        (cost.keyless_rows, "too empty to link"),
    ]
    return markup.render_tiles(
        *(
            markup.render_tile(label, *content)
            for label, content in zip(TILE_LABELS, tiles, strict=True)
        )
    )


def _get_largest_bucket_size(cost: IndexEstimate) -> int:
    return int(max(cost.buckets["rows"], default=0))


def _build_warnings(cost: IndexEstimate) -> list[object]:
    advice = "Require a group, add a field, or let fewer groups differ."
    if not cost.fits:
        return [markup.render_note(f"This would not fit in memory. {advice}", "bad")]
    if (bucket_size := _get_largest_bucket_size(cost)) > LARGE_BUCKET_ROWS:
        message = f"{bucket_size:,} rows share one key, which would chain strangers together."
        return [markup.render_note(f"{message} {advice}", "warn")]
    return []


class DirectiveSuggestionsView(w.Box):
    """The result of `suggest`. Both buttons call `on_accept(directive, distance, replace_all)`."""

    def __init__(self, panel: Panel, on_accept: Callable[[str, int, bool], object]) -> None:
        self.table = PagedTable(
            panel, "Suggested directives", select="one", sortable=False, wrap=True
        )
        self.use_button, self.add_button = (
            create_button("Use this one"),
            create_button("Add it as an alternative"),
        )
        self._close_button = create_button("Hide", "quiet")
        hint = markup.render_hint(
            "Judged against the automatic matcher's likely matches: the share of them that a "
            "directive finds, and the share of its links that are among them."
        )
        title = create_row(
            HtmlText(markup.render_heading("Suggestions"), hint),
            create_spacer(),
            self._close_button,
        )
        super().__init__([title, self.table, create_row(self.use_button, self.add_button)])
        self.add_class("wb-stack").add_class("wb-card")
        panel.on(self.use_button, lambda: on_accept(*self._selected_suggestion, True))
        panel.on(self.add_button, lambda: on_accept(*self._selected_suggestion, False))
        panel.on(self._close_button, lambda: set_visible(self, False))
        set_visible(self, False)

    def show(self, suggested: pd.DataFrame) -> None:
        self.table.show(suggested, _render_suggestions)
        self.table.select_rows([(suggested["goal"] == "balanced").argmax()])
        set_visible(self, True)

    @property
    def _selected_suggestion(self) -> tuple[str, int]:
        suggestion = self.table.frame.iloc[self.table.chosen[0]]
        return suggestion["directive"], int(suggestion["max_edit_distance"])


def _render_suggestions(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Goal": cells.render_badge(suggestion.goal),
            "Directive": suggestion.directive,
            "May differ": suggestion.max_edit_distance,
            "Finds": cells.render_meter(
                suggestion.found, format_percentage(100 * suggestion.found)
            ),
            "Links that are likely": cells.render_meter(
                suggestion.precision, format_percentage(100 * suggestion.precision)
            ),
            "Pairs": cells.render_number(suggestion.pairs),
        }
        for suggestion in rows.itertuples()
    )
