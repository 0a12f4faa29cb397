"""Kernel-side time of each action of the profile, rule, directive and search widgets.

"done" is the time until the result is sent, including any debounce delay. "busy" is the part
during which the kernel cannot handle messages. "sent" is the size of the messages to the browser.
"""

import json
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import ipywidgets
import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.timing import create_parser
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.directive.builder import DirectiveBuilder
from workbench.widgets.profile.dashboard import ProfileDashboard
from workbench.widgets.rules.editor import RuleEditor
from workbench.widgets.search.record_search import RecordSearch
from workbench.workspace import jobs

SECONDS_BEFORE_CANCEL = 0.4


class ActionTimer:
    """Times actions and sums the size of the messages that widgets send."""

    def __init__(self, is_silent: bool) -> None:
        self.is_silent, self.sent_bytes = is_silent, 0

    def count_message(self, message: Any, buffers: Any = None) -> None:
        self.sent_bytes += len(json.dumps(message, default=str))

    def __call__[Result](self, name: str, action: Callable[[], Result]) -> Result:
        self.sent_bytes, start_time = 0, time.perf_counter()
        with patch.object(ipywidgets.Widget, "_send", self.count_message):
            result = action()
            busy_seconds = time.perf_counter() - start_time
            jobs.wait()
        total_seconds = time.perf_counter() - start_time
        if not self.is_silent:
            print(
                f"{name:<34} done {total_seconds:7.3f} s  busy {busy_seconds:6.3f} s  "
                f"sent {self.sent_bytes / 1e3:6.1f} kB"
            )
        return result


def make_row_selector(table: PagedTable, row_index: int) -> Callable[[], None]:
    return lambda: table.handle_message({"event": "select", "rows": [row_index]})


def make_setter(widget: Any, trait: str, value: Any) -> Callable[[], None]:
    if not widget.has_trait(trait):
        raise AttributeError(f"{type(widget).__name__} has no trait {trait!r}.")
    return lambda: setattr(widget, trait, value)


def measure_cancellation(name: str, panel: Panel, timer: ActionTimer) -> None:
    """Time the cancellation of the job that `panel` has just started, until the job exits."""
    time.sleep(0 if timer.is_silent else SECONDS_BEFORE_CANCEL)
    timer(f"{name}: cancel", panel.cancel_jobs)


def benchmark_profile(table: pd.DataFrame, timer: ActionTimer) -> Panel:
    dashboard = timer("profile: open", lambda: ProfileDashboard(table))
    timer("profile: choose a column", make_setter(dashboard, "attribute", "email"))
    timer("profile: choose a numeric column", make_setter(dashboard, "attribute", "paid"))
    timer("profile: rows of a pattern", make_row_selector(dashboard.columns.patterns, 0))
    timer(
        "profile: turn their page",
        lambda: dashboard.rows_card.table.handle_message({"event": "turn", "by": 1}),
    )
    timer(
        "profile: filter the columns", make_setter(dashboard.columns.filter, "value", "With gaps")
    )
    for tab in "Correlations", "Benford", "Best types", "Alerts":
        timer(f"profile: {tab}", make_setter(dashboard.tabs.selector, "value", tab))
    timer("profile: rows of an alert", make_row_selector(dashboard.alerts.table, 0))
    timer("profile: compare with half", lambda: dashboard.compare(table[::2]))
    measure_cancellation("profile", ProfileDashboard(table), timer)
    return dashboard


def benchmark_rules(table: pd.DataFrame, timer: ActionTimer) -> Panel:
    editor = timer("rules: open, with suggestions", lambda: RuleEditor(table))
    timer("rules: type a check", make_setter(editor, "checks", r"Zip: REGEXFIND('^\d{5}$', zip)"))
    timer("rules: type a fix", make_setter(editor, "fixes", "Zip: zip := zip[1..5]"))
    timer("rules: tick a suggestion", make_row_selector(editor.suggestions.table, 0))
    timer("rules: rows of a check", lambda: editor.show_failures("Zip"))
    timer("rules: apply, and suggest again", editor.apply_fixes)
    timer("rules: undo, and suggest again", editor.undo)
    measure_cancellation("rules", RuleEditor(table, editor.checks, editor.fixes), timer)
    return editor


def benchmark_directive(table: pd.DataFrame, timer: ActionTimer) -> Panel:
    fields = ["first_name", "last_name", "birth_date", "address", "zip", "phone"]
    builder = timer(
        "directive: open",
        lambda: DirectiveBuilder(table, fields=fields, matches=table["entity"]),
    )
    timer("directive: type one", make_setter(builder.text, "value", "first_name%1;last_name;&zip"))
    add_group_action = {"action": "add", "directive": 0, "group": 3, "value": "birth_date"}
    timer("directive: add a group", lambda: builder.apply_edit(add_group_action))
    timer("directive: suggest", builder.suggest_directives)
    builder.suggest_directives()
    measure_cancellation("directive", builder, timer)
    return builder


def benchmark_search(table: pd.DataFrame, timer: ActionTimer) -> Panel:
    index = wb.build_index(table, "last_name,birth_date,zip", id=None)
    form = timer("search: open", lambda: RecordSearch(table, index))
    for name, text in ("last_name", "jonson"), ("address", "12 elm stret"), ("email", "mary.j"):
        timer(f"search: first use of {name}", make_setter(form, "query", {name: text[:-1]}))
        timer(f"search: next letter in {name}", make_setter(form, "query", {name: text}))
    timer("search: choose a record", make_row_selector(form.results, len(form.hits) - 1))
    return form


def generate_table(row_count: int, column_count: int) -> pd.DataFrame:
    table = wb.datasets.people(row_count, seed=7)
    table["paid"] = np.random.default_rng(0).lognormal(5, 2, row_count).round(2)
    names = list(table)
    extra_columns = {
        f"extra_{index}": table[names[index % len(names)]]
        for index in range(column_count - len(names))
    }
    return pd.concat([table, pd.DataFrame(extra_columns, table.index)], axis=1)


def main() -> None:
    benchmarks = {
        "profile": benchmark_profile,
        "rules": benchmark_rules,
        "directive": benchmark_directive,
        "search": benchmark_search,
    }
    parser = create_parser(__doc__, 100_000)
    parser.add_argument("--columns", type=int, default=0, help="minimum number of columns")
    parser.add_argument("--only", nargs="+", choices=list(benchmarks), default=list(benchmarks))
    options = parser.parse_args()
    for table, is_silent in (
        (generate_table(300, 0), True),
        (generate_table(options.rows, options.columns), False),
    ):
        for name in options.only:  # The first table warms up imports and kernels.
            if error := benchmarks[name](table, ActionTimer(is_silent)).error:
                raise SystemExit(error)


if __name__ == "__main__":
    main()
