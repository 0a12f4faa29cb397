"""The `ThresholdTuner` widget: a threshold slider over a histogram of scores."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.api.dedupe import dedupe, run_dedupe
from workbench.api.results.masterized import Masterized
from workbench.api.results.matches import Matches
from workbench.comparison.points_rule import PointsRule
from workbench.widgets.components import markup
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    add_css_classes,
    create_card,
    create_columns,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.record_preview import render_pair_rows
from workbench.widgets.components.slider import Slider
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import UNSET, ResultTrait
from workbench.widgets.match.entity_view import EntityView
from workbench.widgets.match.tiles import render_summary_tiles
from workbench.workspace.script import Script
from workbench.workspace.tuning import PROBABILITY_STOPS, Tuning, create_tuning

BORDERLINE_TAB, CHANGED_TAB = "Either side of the line", "Just changed"
VISIBLE_PAIR_COUNT, MAX_CHANGED_PAIRS = 4, 100
SIMILARITY_STOPS = (np.arange(30, 101) / 100).tolist()
PROBABILITY_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.9999)


class FieldSliders(w.Box):
    """A similarity threshold slider and a points slider for each field."""

    def __init__(self, panel: Panel, on_change: Callable[[], object]) -> None:
        super().__init__()
        self.add_class("wb-field-sliders")
        self._panel, self._on_change = panel, on_change
        self.thresholds: dict[Hashable, Slider] = {}
        self.points: dict[Hashable, Slider] = {}

    @property
    def settings(self) -> dict[str, dict[Hashable, float]]:
        sliders_by_option = {"thresholds": self.thresholds, "points": self.points}
        return {
            key: {field: slider.value for field, slider in sliders.items()}
            for key, sliders in sliders_by_option.items()
            if sliders
        }

    def show(self, rule: PointsRule | None) -> None:
        if list(rule.points if rule else ()) != list(self.points):
            self._build_sliders(rule)
        for field in self.points if rule else ():
            assert rule
            self.thresholds[field].value = rule.thresholds[field]
            self.points[field].value = rule.points[field]

    def _build_sliders(self, rule: PointsRule | None) -> None:
        self.thresholds, self.points = {}, {}
        children = [
            HtmlText(markup.render_hint(text)) for text in ("Field", "Similar from", "Earns points")
        ]
        for field, points in rule.points.items() if rule else ():
            stops = (np.arange(21) * max(0.5, np.ceil(points / 5) / 2)).tolist()
            self.thresholds[field] = Slider(f"Threshold of {field}", SIMILARITY_STOPS, 1)
            self.points[field] = Slider(f"Points of {field}", stops, points)
            children += [HtmlText(field), self.thresholds[field], self.points[field]]
        for slider in (*self.thresholds.values(), *self.points.values()):
            self._panel.on(slider, self._on_change)
        self.children = children


class ThresholdTuner(Panel):
    """Move the threshold over a histogram of scores.

    Parameters
    ----------
    result : Matches, Masterized or DataFrame, optional
        The result to tune. A table is deduplicated first.
    truth : str or array-like, optional
        A column name, or the entity of each row. With it, accuracy is measured, not estimated.
    on_pair : callable, optional
        Called with the two row positions of a clicked pair.

    Attributes
    ----------
    result : Matches or Masterized
        The result at the displayed settings. Reading it waits for a pending job.
    """

    result: Any = ResultTrait()

    def __init__(
        self,
        result: Any = None,
        *,
        truth: Any = None,
        on_pair: Callable[[int, int], object] | None = None,
    ) -> None:
        super().__init__("Tune the threshold", "Drag the line. Everything else follows it.")
        self._tuning: Tuning = UNSET
        self._previous_tuning: Tuning | None = None
        self._initial_result: Any = None
        self._truth: Any = None
        self.entity = EntityView(self, self._match_on_fields)
        self.slider = Slider("Threshold", PROBABILITY_STOPS, 0.5, "Threshold")
        self.fields = FieldSliders(self, self._on_slider_change)
        self.histogram = ChartView(self, "Histogram of scores")
        self.summary_tiles, self._histogram_title = HtmlText(), HtmlText()
        self.borderline_table = self._create_pair_table(
            BORDERLINE_TAB, "No pairs score near this threshold.", on_pair
        )
        self.changed_table = self._create_pair_table(
            CHANGED_TAB, "Move the threshold to see it here.", on_pair
        )
        self.actions = create_row()
        self.tabs = Tabs({BORDERLINE_TAB: self.borderline_table, CHANGED_TAB: self.changed_table})
        self.on(self.slider, self._on_slider_change)
        self.on(self.tabs.selector, self._draw_pairs)
        self._fields_card = create_card("", self.fields)
        scores = create_card(
            "", create_stack(self._histogram_title, self.histogram, self.slider, css="wb-histogram")
        )
        pairs = add_css_classes(create_card("", self.tabs, self.actions), "wb-pairs")
        main_columns = add_css_classes(create_columns(scores, pairs, widths=(5, 6)), "wb-even")
        self._body = [self.entity, self.summary_tiles, main_columns, self._fields_card]
        if result is not None:
            self.set_result(result, truth)

    @property
    def threshold(self) -> float:
        """The threshold of the displayed result."""
        self.wait_for_jobs()
        return self._tuning.threshold

    @property
    def code(self) -> str:
        script, result = Script(), self.result
        if isinstance(result, Matches):
            script.add_matches("matches", result)
        elif result is not None:
            script.add_snapshot("result", self._initial_result)
            rule = {name: getattr(result, name) for name in ("thresholds", "points", "min_total")}
            script.add_call("result", "result.at", **rule)
        return str(script)

    def set_result(self, result: Any, truth: Any = None) -> None:
        """Replace the result, in a background job.

        Parameters
        ----------
        result : Matches, Masterized or DataFrame
            The result to tune. A table is deduplicated first.
        truth : str or array-like, optional
            A column name, or the entity of each row.
        """

        def compute_tuning() -> Tuning:
            if isinstance(result, Matches | Masterized):
                return _precompute_tuning(create_tuning(result, truth))
            features = result.drop(columns=truth) if isinstance(truth, str) else result
            entities = result[truth] if isinstance(truth, str) else truth
            return _precompute_tuning(create_tuning(dedupe(features), entities))

        self._truth = truth
        self.cancel_jobs("move")
        self.run_job("Counting clusters", compute_tuning, self._show_tuning, key="load")

    def _match_on_fields(self, fields: dict[Hashable, str]) -> None:
        matches, entities = self.result, self._tuning.entities
        config = replace(matches.settings, fields=fields, model=None, exclude=())

        def compute_tuning() -> Tuning:
            result = run_dedupe(matches.table, config, matches.threshold)
            return _precompute_tuning(create_tuning(result, entities))

        self.run_job("Matching", compute_tuning, self._show_tuning, key="load")

    def cancel_jobs(self, key: str | None = None) -> None:
        super().cancel_jobs(key)
        if key is None and self._tuning:
            self._draw_controls()

    def _show_tuning(self, tuning: Tuning) -> None:
        self._tuning, self._initial_result = UNSET, tuning.result
        self._render_tuning(tuning)
        if isinstance(tuning.result, Matches):
            self.entity.show_matches(tuning.result, [self._truth] * isinstance(self._truth, str))
        self.show(*self._body)
        if not self.histogram.spec:
            self.run_job("Drawing", build_histogram_spec, self.histogram.show, key="chart")

    def _on_slider_change(self) -> None:
        tuning, threshold, fields = self._tuning, self.slider.value, self.fields.settings
        if self.is_busy("load"):
            return
        if tuning.can_reuse_scores(threshold, **fields):
            self.cancel_jobs("move")
            self._render_tuning(tuning.at(threshold, **fields))
        else:
            compute_tuning = lambda: _precompute_tuning(tuning.at(threshold, **fields))  # noqa: E731
            self.run_job(
                "Comparing again", compute_tuning, self._render_tuning, key="move", delay=0.2
            )

    def _render_tuning(self, tuning: Tuning) -> None:
        self._previous_tuning, self._tuning = self._tuning, tuning
        previous_cluster_count = (
            int(self._previous_tuning.sizes.sum()) if self._previous_tuning else None
        )
        tiles = render_summary_tiles(
            tuning.sizes, tuning.compute_accuracy(), previous_cluster_count
        )
        self._draw_pairs()
        self.summary_tiles.show(tiles)  # Directly after the pairs, so one frame paints both.
        if tuning.rule or not self._previous_tuning:
            self._draw_histogram(tuning)
        if self._previous_tuning and tuning.threshold < self.slider.value:
            self.show_message(
                f"The threshold was lowered from {self.slider.value:g} to {tuning.threshold:g}, "
                "which is all the points that a pair can now earn.",
                "warn",
            )
        self._draw_controls()
        self.result = tuning.result

    def _draw_controls(self) -> None:
        with self.suppress_events(), self.slider.hold_sync():
            self.slider.stops, self.slider.value = self._tuning.stops, self.threshold
            self.fields.show(self._tuning.rule)
        set_visible(self._fields_card, self._tuning.rule)

    def _draw_histogram(self, tuning: Tuning) -> None:
        self.histogram.update_data(build_histogram_data(tuning.stops, tuning.compute_histogram()))
        is_probability = tuning.stops is PROBABILITY_STOPS
        scale = "chance of a match" if is_probability else "points" if tuning.rule else "similarity"
        self._histogram_title.show(
            markup.render_heading(f"{tuning.histogram_label} by {scale}"),
            markup.render_hint("Right of the line, rows are joined."),
        )

    def _draw_pairs(self) -> None:
        tuning = self._tuning
        if self.tabs.selector.value == BORDERLINE_TAB:
            table, pairs = (
                self.borderline_table,
                tuning.find_borderline_pairs(VISIBLE_PAIR_COUNT // 2),
            )
        else:
            table = self.changed_table
            pairs = tuning.find_changed_pairs(self._previous_tuning or tuning, MAX_CHANGED_PAIRS)
        table.show(
            pairs,
            lambda rows: render_pair_rows(tuning.table, tuning.add_pair_scores(rows), tuning.roles),
        )

    def _create_pair_table(self, name: str, empty: str, on_pair: Any) -> PagedTable:
        def handle_click(position: int, _: object) -> None:
            on_pair(int(table.frame.left[position]), int(table.frame.right[position]))

        size = VISIBLE_PAIR_COUNT if name == BORDERLINE_TAB else VISIBLE_PAIR_COUNT - 1
        table = PagedTable(
            self,
            name,
            page_size=size,
            sortable=False,
            empty=empty,
            on_cell=on_pair and handle_click,
        )
        return table


def _precompute_tuning(tuning: Tuning) -> Tuning:
    """Return `tuning`, with its lazily computed values cached."""
    _ = (
        tuning.sizes,
        tuning.table,
        tuning.compute_histogram(),
        tuning.find_borderline_pairs(1),
        tuning.compute_accuracy(),
    )
    return tuning


def build_histogram_data(stops: list[float], counts: np.ndarray) -> dict[str, pd.DataFrame]:
    """Return the data of `build_histogram_spec`: one bar per interval between `stops`."""
    ticks = PROBABILITY_TICKS if stops is PROBABILITY_STOPS else stops[:: -(len(stops) // 12 + 1)]
    starts, width = np.arange(len(stops)) / len(stops), 1 / len(stops)
    bars = {"start": starts + 0.002, "end": starts + width - 0.002, "count": counts}
    labels = [{"at": starts[stops.index(x)], "text": f"{x:g}"} for x in ticks]
    return {"bars": pd.DataFrame(bars), "ticks": pd.DataFrame(labels)}


@cache
def build_histogram_spec() -> dict[str, Any]:
    from workbench.reporting.match_charts import build_score_histogram

    return build_score_histogram().to_dict(validate=False)
