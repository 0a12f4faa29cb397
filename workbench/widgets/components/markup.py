"""HTML fragments. Plain strings are always escaped, so user data is never parsed as markup."""

from collections.abc import Iterable
from typing import Literal

from markupsafe import Markup, escape

Tone = Literal["plain", "info", "good", "warn", "bad"]


def render_tag(name: str, *children: object, css: str = "", **attributes: object) -> Markup:
    """Return an HTML element. `Markup` children are kept, None is dropped, others are escaped."""
    html_attributes = {key.replace("_", "-"): value for key, value in attributes.items()}
    all_attributes = {"class": css, **html_attributes} if css else html_attributes
    attribute_text = "".join(f' {key}="{escape(value)!s}"' for key, value in all_attributes.items())
    return Markup(f"<{name}{attribute_text}>{join_markup(children)!s}</{name}>")


def join_markup(fragments: Iterable[object]) -> Markup:
    """Return `fragments` concatenated and escaped as in `render_tag`."""
    return Markup("".join([escape(fragment) for fragment in fragments if fragment is not None]))


def render_heading(text: object) -> Markup:
    """Return the title of a card."""
    return render_tag("h3", text, css="wb-heading")


def render_hint(*text: object) -> Markup:
    """Return a paragraph of secondary help text."""
    return render_tag("p", *text, css="wb-hint")


def render_note(text: object, tone: Tone = "info") -> Markup:
    """Return `text` in a box coloured by `tone`."""
    return render_tag("div", text, css=f"wb-note wb-{tone}")


def render_notes(texts: Iterable[object], title: str = "Notes") -> Markup:
    """Return a collapsed list of `texts`, or empty markup if there are none."""
    items = [render_tag("li", text) for text in texts]
    if not items:
        return Markup()
    summary = render_tag("summary", f"{title} ({len(items)})")
    return render_tag("details", summary, render_tag("ul", *items), css="wb-notes")


def render_badge(text: object, tone: Tone = "plain") -> Markup:
    """Return `text` as a badge."""
    return render_tag("span", text, css=f"wb-badge wb-{tone}")


def render_empty_state(title: str, advice: str) -> Markup:
    """Return an empty view's content: `title` says what is missing, `advice` what to do."""
    return render_tag("div", render_tag("strong", title), render_tag("p", advice), css="wb-empty")


def render_tile(label: str, value: object, detail: object = None) -> Markup:
    """Return a tile with one statistic. Integers get thousands separators."""
    formatted = f"{value:,}" if hasattr(value, "__index__") else value
    detail_tag = None if detail is None else render_tag("small", detail)
    return render_tag(
        "div", render_tag("span", label), render_tag("strong", formatted), detail_tag, css="wb-tile"
    )


def render_tiles(*tiles: Markup | None) -> Markup:
    """Return a row of `render_tile` results."""
    return render_tag("div", *tiles, css="wb-tiles")
