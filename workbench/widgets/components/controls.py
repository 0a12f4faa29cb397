"""Factories for standard ipywidgets with the application's CSS classes."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import ipywidgets as w

from workbench.widgets.components import markup

type ButtonVariant = Literal["plain", "primary", "quiet"]

NO_SELECTION = ""  # The value of an option for None, whose label a `Dropdown` would not display.
_MATH_DELIMITER_REPLACEMENTS = str.maketrans({"$": "＄", "\\": "⧵"})


class HtmlText(w.HTML):
    """Displays `Markup` as HTML and escapes any other content. Has no height when empty."""

    def __init__(self, *content: object) -> None:
        super().__init__(str(markup.join_markup(content)))
        self.add_class("wb-text")

    def show(self, *content: object) -> None:
        self.value = str(markup.join_markup(content))


def add_css_classes[Styled: w.DOMWidget](widget: Styled, *classes: str) -> Styled:
    """Return `widget`, with CSS classes added."""
    for name in classes:
        widget.add_class(name)
    return widget


def set_visible(widget: w.DOMWidget, visible: object) -> None:
    """Show or hide `widget` without changing its state."""
    widget.layout.display = None if visible else "none"


def escape_label(text: object) -> str:
    """Return `text` as a control description in which Jupyter does not typeset `$...$`."""
    return str(text).translate(_MATH_DELIMITER_REPLACEMENTS)


def create_button(text: str, variant: ButtonVariant = "plain", **options: Any) -> w.Button:
    """Return a button sized to `text`. A screen has one primary button, for the next action."""
    return add_css_classes(
        w.Button(description=text, **options), "wb-button", f"wb-{variant}-button"
    )


def create_row(*children: w.Widget, css: str = "") -> w.Box:
    """Return a horizontal box that wraps when narrow and places labels above controls."""
    return add_css_classes(w.Box(children), "wb-row", *css.split())


def create_stack(*children: w.Widget, css: str = "") -> w.Box:
    """Return a vertical box."""
    return add_css_classes(w.Box(children), "wb-stack", *css.split())


def create_spacer() -> w.Box:
    """Return a flexible gap that right-aligns the children that follow it in a row."""
    return add_css_classes(w.Box(), "wb-spacer")


def create_columns(*children: w.Widget, widths: tuple[int, ...] = ()) -> w.Box:
    """Return a grid with the relative column `widths`, which stacks in a narrow panel."""
    template = " ".join(f"minmax(0, {width}fr)" for width in widths or [1] * len(children))
    return add_css_classes(
        w.GridBox(children, layout={"grid_template_columns": template}), "wb-columns"
    )


def create_card(title: str, *children: w.Widget) -> w.Box:
    """Return a bordered box, with a heading unless `title` is empty."""
    heading = [HtmlText(markup.render_heading(title))] if title else []
    return create_stack(*heading, *children, css="wb-card")


class Tabs(w.Box):
    """A tabbed container. Only the view named by `selector.value` is sent to the browser."""

    def __init__(self, views: Mapping[str, w.Widget]) -> None:
        self.views = dict(views)
        self.selector = add_css_classes(w.ToggleButtons(options=list(views)), "wb-tabs")
        self._body = create_stack(self.views[self.selector.value])
        super().__init__([self.selector, self._body])
        self.add_class("wb-stack")
        self.selector.observe(self._switch_view, "value")

    def _switch_view(self, change: Any) -> None:
        self._body.children = [self.views[change.new]]


def iterate_descendants(widget: w.Widget) -> Iterator[w.Widget]:
    """Yield `widget` and every widget inside it, including those on hidden tabs."""
    yield widget
    children = (
        widget.views.values() if isinstance(widget, Tabs) else getattr(widget, "children", ())
    )
    for child in children:
        yield from iterate_descendants(child)
