"""The cards and tables beside the question on the review screen."""

from collections import Counter
from typing import Any

import pandas as pd
from markupsafe import Markup

from workbench.api.results.matches import Matches
from workbench.api.results.review.base import MIN_RANDOM_CHECKS, Learning
from workbench.api.results.review.question import Question
from workbench.clustering.decisions import Decisions
from workbench.utils.formatting import format_count
from workbench.utils.labels import find_row_indices
from workbench.widgets.components import cells, markup, record_preview
from workbench.widgets.components.markup import render_tag
from workbench.widgets.components.pair_view import VERDICT_LABELS, VERDICT_TONES

METRIC_DESCRIPTIONS = {
    "precision": "of joined pairs are right",
    "recall": "of true pairs are joined",
}
AXIS_MINIMUMS = (0.98, 0.95, 0.9, 0.8, 0.5, 0.0)  # Candidate lower bounds of the interval axis.
MIN_RELIABLE_ANSWERS = 30
MAX_RELATED_ROWS = 60


def render_question_title(question: Question) -> Markup:
    """Return the question heading, the pair's current state, its score and its group sizes."""
    sizes = len(question.left_rows), len(question.right_rows)
    state = markup.render_badge(*(("Joined now", "info") if question.together else ("Apart now",)))
    detail = f"Score {record_preview.format_score(question.score)}."
    if sum(sizes) > 2:
        detail += (
            f" They are in groups of {sizes[0]:,} and {sizes[1]:,} rows. The answer binds these "
        )
        detail += "two, and each other row goes where it fits best."
    return markup.join_markup(
        [render_tag("h3", "Are these the same? ", state, css="wb-ask"), markup.render_hint(detail)]
    )


def build_related_rows(
    question: Question, roles: record_preview.Roles, headings: tuple[str, str]
) -> pd.DataFrame:
    """Return the other rows in the groups of `question`, labelled by their representative."""
    visible_columns = record_preview.rank_display_columns(roles)[: record_preview.MAX_INLINE_FIELDS]
    sides = list(zip(headings, (question.left_rows, question.right_rows), strict=True))
    lines = [
        (member_index, heading, " · ".join(filter(None, values)))
        for heading, rows in sides
        for member_index, values in enumerate(
            record_preview.extract_cell_texts(
                rows, range(1, min(len(rows), MAX_RELATED_ROWS)), visible_columns
            )
        )
    ]
    lines.sort(key=lambda line: line[0] // 2)  # Interleave, so the first page shows both groups.
    return pd.DataFrame([line[1:] for line in lines], columns=["Goes with", "Record"])


def render_pair_names(matches: Matches, page: pd.DataFrame) -> list[cells.RichCell]:
    """Return a cell per pair with the names of its two records."""
    rows = find_row_indices(matches.table.index, [*page.left, *page.right], "review")
    names = record_preview.format_record_names(matches.table, rows.tolist(), matches.roles)
    return [cells.render_lines(a, b) for a, b in zip(names, names[len(page) :], strict=False)]


def render_upcoming_rows(matches: Matches, page: pd.DataFrame) -> pd.DataFrame:
    rendered = pd.DataFrame({"Records": render_pair_names(matches, page)})
    return rendered.assign(Pairs=page.pairs.to_numpy()) if "pairs" in page else rendered


def render_answered_rows(matches: Matches, page: pd.DataFrame) -> pd.DataFrame:
    verdicts = [
        cells.render_badge(VERDICT_LABELS[item], VERDICT_TONES[item]) for item in page.verdict
    ]
    return pd.DataFrame({"Records": render_pair_names(matches, page), "Answer": verdicts})


def format_answer_counts(decisions: Decisions) -> str:
    counts = Counter(item.verdict for item in decisions.answers)
    parts = [f"{counts[verdict]:,} {verdict}" for verdict in VERDICT_LABELS if counts[verdict]]
    return (
        f"{format_count(counts.total(), 'answer')}: {', '.join(parts)}"
        if parts
        else "No answers yet"
    )


def render_accuracy(estimate: Any) -> Markup:
    """Return the measured metrics of `estimate`, each with its interval on an axis."""
    names = [name for name in METRIC_DESCRIPTIONS if name in estimate.measured]
    if not names:
        missing_count = format_count(MIN_RANDOM_CHECKS - estimate.answers, "more random check")
        return markup.render_hint(f"Answer {missing_count} to measure it.")
    lowest_bound = min(estimate[f"{name}_low"] for name in names)
    start = next(minimum for minimum in AXIS_MINIMUMS if minimum <= lowest_bound)
    basis = f"95% intervals, from {format_count(estimate.answers, 'random check')}."
    basis += " More will narrow them." * (estimate.answers < MIN_RELIABLE_ANSWERS)
    basis += " Recall cannot be measured under points or a directive." * ("recall" not in names)
    axis_labels = render_tag(
        "div",
        render_tag("span", f"{start:.0%}"),
        render_tag("span", "100%"),
        css="wb-interval-ends",
    )
    intervals = (_render_interval(name, estimate, start) for name in names)
    return markup.join_markup([*intervals, axis_labels, markup.render_hint(basis)])


def _render_interval(name: str, estimate: Any, start: float) -> Markup:
    low, point_estimate, high = (estimate[f"{name}{end}"] for end in ("_low", "", "_high"))

    def to_axis_percent(value: float) -> float:
        return 100 * (value - start) / (1 - start)

    span = render_tag(
        "i", style=f"left:{to_axis_percent(low):.1f}%;right:{100 - to_axis_percent(high):.1f}%"
    )
    return render_tag(
        "div",
        render_tag("span", name.title(), render_tag("small", METRIC_DESCRIPTIONS[name])),
        render_tag(
            "strong",
            f"≈ {max(low, min(point_estimate, 0.999)):.1%}",
            render_tag("small", f"{low:.1%} to {high:.1%}"),
        ),
        render_tag(
            "div",
            span,
            render_tag("b", style=f"left:{to_axis_percent(point_estimate):.1f}%"),
            aria_hidden="true",
        ),
        css="wb-interval",
    )


def render_learning(learning: Learning, is_pending: bool) -> Markup:
    """Return the status of the learning. `is_pending` is whether a project has yet to commit it."""
    pending_text = "The master list has your answers, but not yet what was learned from them."
    parts = [render_tag("p", learning.summary), markup.render_hint(pending_text)]
    return markup.join_markup(parts[: 1 + is_pending])
