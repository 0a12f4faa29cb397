"""Display cells, badges and generated code for a rule preview."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
from rapidfuzz.distance import Postfix, Prefix

from workbench.rules.entries import RuleError, RuleSpan, split_entries
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.widgets.components import cells, markup
from workbench.widgets.components.diagnostics import format_diagnostic
from workbench.widgets.components.editor import LineBadge
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.view_models.rule_preview import RulePreview

RULE_TEXT_NAMES = ("checks", "fixes", "definitions")


def locate_error(error: WorkbenchError) -> tuple[str, int, int]:
    """Return the message, line and column of `error` for `CodeEditor.set_annotations`."""
    if isinstance(error, RuleError):
        return f"Line {error.line}: {error.problem}", error.line, error.column
    return format_diagnostic(error, {}), 0, 0


def render_preview_tiles(preview: RulePreview) -> object:
    """Return the summary tiles of `preview`."""
    summary = preview.fixed.summary if preview.fixed else {}
    counts = {
        "Rows": len(preview.table),
        "Rows failing": None if preview.failures is None else len(preview.failures),
        "Cells to change": summary.get("cells changed"),
        "Rows to remove": summary.get("rows removed"),
        "Failing after": preview.remaining_failure_count,
    }
    return markup.render_tiles(
        *(
            markup.render_tile(name, "–" if count is None else count)
            for name, count in counts.items()
        )
    )


def format_fix_summary(preview: RulePreview) -> str:
    """Return a phrase that summarises the changes of `preview`."""
    summary = preview.fixed.summary if preview.fixed else {}
    phrases = [f"{format_count(summary['cells changed'], 'cell')} changed"]
    if removed := summary["rows removed"]:
        phrases.append(f"{format_count(removed, 'row')} removed")
    if refused := summary["changes refused"]:
        phrases.append(f"{format_count(refused, 'change')} refused")
    return ", ".join(phrases)


def render_change_rows(row_names: RowNames, log: pd.DataFrame) -> pd.DataFrame:
    """Return the display cells of a page of the fix `log`."""

    rendered = []
    for change in log.itertuples():
        before, after = (
            _render_exact_diff(change.Before, change.After),
            _render_exact_diff(change.After, change.Before),
        )
        if change.Action == "skip":
            before, after = None, cells.render_badge("row removed", "bad")
        elif change.Note:
            after = cells.render_tinted(change.Note, "warn")
        rendered.append(
            (
                cells.render_tinted(row_names.get_name(change.Row), "plain"),
                change.Column,
                before,
                after,
                change.Entry,
            )
        )
    return pd.DataFrame(rendered, columns=["Row", "Column", "Before", "After", "Fix"])


def _render_exact_diff(value: Any, other: Any) -> cells.RichCell | str | None:
    """Return `value` diffed against `other`. Unlike `cells.render_diff`, case and spaces count."""
    text, reference = cells.format_cell_text(value), cells.format_cell_text(other)
    if not text or not reference:
        return text or cells.render_badge("empty")
    start = Prefix.similarity(text, reference)
    stop = len(text) - Postfix.similarity(text[start:], reference[start:])
    return cells.RichCell(
        parts=[[text[:start], False], [text[start:stop], True], [text[stop:], False]]
    )


def remove_entry(text: str, entry: str) -> str:
    """Return `text` without the lines that consist of `entry`, which may be multi-line."""
    return re.sub(rf"(?m)^[ \t]*{re.escape(entry)}[ \t]*$\n?", "", text) if entry else text


def has_entry(text: str, entry: str) -> bool:
    """Return whether `entry` occurs verbatim in `text` on separate lines."""
    return entry in text and remove_entry(text, entry) != text


def merge_rule_texts(previous: str, current: str, deduplicate: bool) -> str:
    """Return `previous` followed by `current`, without repeated entries if `deduplicate`."""
    if deduplicate and (not previous or has_entry(current, previous)):
        return current
    for entry in split_entries(previous, "rules") if deduplicate else ():
        current = remove_entry(current, entry.text)
    return f"{previous}\n{current}" if current.strip() else previous


def comment_out(text: str) -> str:
    """Return the rule `text` with each line turned into a comment."""
    return re.sub(r"(?m)^(?![ \t]*(?://|$))", "// ", text)


def build_check_badges(preview: RulePreview) -> Iterator[LineBadge]:
    """Yield a badge with the failure count of each check."""
    if preview.validated is None:
        return
    entries = split_entries(preview.step["checks"], "rules")
    for entry, check in zip(entries, preview.validated.summary.itertuples(), strict=True):
        if count := check.failed + check.undecided:
            yield LineBadge(_get_line_number(entry), f"{count:,} fail", "warn", check.check)
        else:
            yield LineBadge(_get_line_number(entry), "all pass", "good")


def build_fix_badges(preview: RulePreview) -> Iterator[LineBadge]:
    """Yield a badge with the change count of each fix."""
    if preview.fixed is None:
        return
    log = preview.fixed.log
    change_counts = log.loc[log["note"] == "", "entry"].value_counts()
    refusal_counts = log.loc[log["note"] != "", "entry"].value_counts()
    removing_entries = set(log.loc[log["action"] == "skip", "entry"].unique())
    for entry in split_entries(preview.step["fixes"], "fixes"):
        text = entry.text
        if text in change_counts:
            verb = "removed" if text in removing_entries else "changed"
            yield LineBadge(
                _get_line_number(entry), f"{change_counts[text]:,} {verb}", "info", text
            )
        elif text in refusal_counts:
            yield LineBadge(
                _get_line_number(entry), f"{refusal_counts[text]:,} refused", "warn", text
            )
        else:
            yield LineBadge(_get_line_number(entry), "no change")


def _get_line_number(entry: RuleSpan) -> int:
    return entry.full_text.count("\n", 0, entry.start) + 1
