"""A field-by-field comparison of two records, with verdict buttons and keyboard shortcuts."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.clustering.decisions import DIFFERENT, SAME, UNSURE
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    create_spacer,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.point_plot import PointPlot
from workbench.widgets.components.shortcuts import KeyboardShortcuts
from workbench.widgets.components.table import PagedTable

VERDICT_LABELS = {SAME: "Same", DIFFERENT: "Different", UNSURE: "Unsure"}
VERDICT_TONES: dict[str, markup.Tone] = {SAME: "info", DIFFERENT: "warn", UNSURE: "plain"}
VERDICT_KEYS = {SAME: "y", DIFFERENT: "n", UNSURE: "u"}
FULL_BAR_MATCH_WEIGHT = 12  # In bits.

FieldValues = tuple[Hashable, Any, Any]  # The field name, the left value and the right value.


class PairView(w.Box):
    """A record pair under review. Buttons and keys call `on_answer(verdict)` and `on_undo()`."""

    def __init__(
        self,
        panel: Panel,
        on_answer: Callable[[str], object],
        on_undo: Callable[[], object],
        *,
        autofocus: bool = False,
    ) -> None:
        self.buttons = {
            verdict: add_css_classes(
                create_button(VERDICT_LABELS[verdict]), "wb-verdict", f"wb-{VERDICT_TONES[verdict]}"
            )
            for verdict in VERDICT_LABELS
        }
        self.undo_button = create_button("Undo", "quiet")
        shortcuts = {
            VERDICT_KEYS[verdict]: (VERDICT_LABELS[verdict].lower(), partial(on_answer, verdict))
            for verdict in VERDICT_LABELS
        }
        self.shortcuts = KeyboardShortcuts(
            panel, {**shortcuts, "z": ("undo", on_undo)}, autofocus=autofocus
        )
        for verdict, button in self.buttons.items():
            panel.on(button, partial(on_answer, verdict))
        panel.on(self.undo_button, on_undo)
        self.title, self._empty_state = HtmlText(), HtmlText()
        self.fields = PagedTable(panel, "The two records", page_size=16, sortable=False, wrap=True)
        toolbar = create_row(
            *self.buttons.values(),
            self.undo_button,
            create_spacer(),
            self.shortcuts,
            css="wb-centred",
        )
        self.points = PointPlot()
        super().__init__(
            [
                self.title,
                toolbar,
                create_stack(self.fields, css="wb-pair"),
                self.points,
                self._empty_state,
            ]
        )
        self.add_class("wb-stack").add_class("wb-pair-view")

    def show(
        self,
        headings: tuple[str, str],
        compared_fields: Iterable[FieldValues],
        other_fields: Iterable[FieldValues],
        evidence: Mapping[Hashable, Any],
    ) -> None:
        """Display the fields that have a value. Only `compared_fields` are diffed."""
        rows = [
            [
                name,
                cells.render_diff(left, right),
                cells.render_diff(right, left),
                evidence.get(name),
            ]
            for name, left, right in _drop_blank_fields(compared_fields)
        ]
        rows += [
            [name, cells.render_tinted(left, "plain"), cells.render_tinted(right, "plain"), None]
            for name, left, right in _drop_blank_fields(other_fields)
        ]
        evidence_heading = "For (+) or against (−)" if evidence else ""
        self.fields.show(
            pd.DataFrame(rows, columns=["Field", *headings, evidence_heading], dtype=object)
        )
        self._empty_state.show()
        self._set_question_visible(True)

    def show_empty_state(self, title: str, advice: str) -> None:
        self.title.show()
        self.points.show()
        self._empty_state.show(markup.render_empty_state(title, advice))
        self._set_question_visible(False)

    def _set_question_visible(self, is_open: bool) -> None:
        set_visible(self.fields, is_open)
        for button in self.buttons.values():
            button.disabled = not is_open


def _drop_blank_fields(fields: Iterable[FieldValues]) -> list[FieldValues]:
    return [
        field
        for field in fields
        if any((cells.format_cell_text(value) or "").strip() for value in field[1:])
    ]


def render_evidence_cells(fields: pd.DataFrame, model: Any) -> dict[Hashable, cells.RichCell]:
    """Return a cell per column with the largest match weight among the `fields` that use it."""
    columns = {field.name: field.source.columns for field in model.fields}
    ranked = fields.dropna(subset="bits").sort_values("bits", key=abs, kind="stable")
    return {
        column: _render_evidence(agreement, match_weight)
        for name, agreement, match_weight in zip(
            ranked.field, ranked.agreement, ranked.bits, strict=True
        )
        for column in columns.get(name, [name])
    }


def _render_evidence(agreement: str, match_weight: float) -> cells.RichCell:
    sign = "+ " if match_weight >= 0.5 else "− " if match_weight <= -0.5 else ""
    label = agreement.partition(" (")[0].replace(", but a common value", ", but common")
    return cells.render_meter(
        abs(match_weight) / FULL_BAR_MATCH_WEIGHT,
        sign + label,
        "warn" if match_weight < 0 else "info",
    )
