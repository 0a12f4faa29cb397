"""Rich table cells. They are JSON-compatible data and never contain markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.widgets.components.markup import Tone
from workbench.widgets.components.text_diff import compute_text_diff

MAX_TEXT_LENGTH = 400


class RichCell(dict[str, Any]):
    """A cell that static/table.js renders. An ordinary dict is displayed as text instead."""


def format_cell_text(value: Any) -> str | None:
    """Return `value` as text truncated to `MAX_TEXT_LENGTH`, or None if it is missing."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        value = value.date()
    elif isinstance(value, float | np.floating):
        value = str(value).removesuffix(".0")
    text = str(value)
    return text if len(text) <= MAX_TEXT_LENGTH else text[:MAX_TEXT_LENGTH] + "…"


def render_diff(value: Any, other: Any) -> RichCell | str | None:
    """Return `value` with its differences from `other` highlighted, ignoring case and spacing."""
    text, reference = (
        " ".join((format_cell_text(operand) or "").split()) for operand in (value, other)
    )
    if not text or not reference or text.lower() == reference.lower():
        return text or None
    return RichCell(parts=compute_text_diff(text, reference))


def render_lines(*lines: RichCell | str | None) -> RichCell:
    """Return a cell that stacks `lines` vertically."""
    return RichCell(lines=list(lines))


def render_tinted(value: Any, tone: Tone, tip: str = "") -> RichCell:
    """Return `value` on a background coloured by `tone`, with the optional tooltip `tip`."""
    return RichCell(text=format_cell_text(value), tone=tone, tip=tip)


def render_number(value: float, template: str = "{:,}") -> RichCell:
    """Return `value` right-aligned and formatted with `template`."""
    return RichCell(text=None if pd.isna(value) else template.format(value), number=True)


def render_badge(text: str, tone: Tone = "plain") -> RichCell:
    """Return `text` as a badge."""
    return RichCell(badge=text, tone=tone)


def render_meter(fraction: float, text: str = "", tone: Tone = "info") -> RichCell:
    """Return a bar filled to `fraction`, from 0 to 1, beside `text`."""
    return RichCell(meter=_to_finite_list([fraction])[0], text=text, tone=tone)


def render_dropdown(value: str, options: Mapping[str, str], name: str) -> RichCell:
    """Return a dropdown of `options`, which maps values to labels, with accessible name `name`.

    A selection calls the table's `on_menu`.
    """
    return RichCell(menu=value, options=list(options.items()), name=name)


def render_histogram(counts: Iterable[float], tip: str = "") -> RichCell:
    """Return an inline histogram of `counts`."""
    return RichCell(bars=_to_finite_list(counts), tip=tip)


def render_box_plot(five_numbers: Sequence[float], tip: str = "") -> RichCell:
    """Return an inline box plot of the minimum, the three quartiles and the maximum."""
    return RichCell(box=_to_finite_list(five_numbers), tip=tip)


def _to_finite_list(numbers: Iterable[float]) -> list[float]:
    """Return `numbers` with NaN and infinity replaced by 0, since JSON has neither."""
    return [float(number) if np.isfinite(number) else 0.0 for number in numbers]
