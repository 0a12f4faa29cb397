"""The kernel side of the widgets' actions."""

from functools import partial
from typing import Any

import workbench as wb
from benchmarks import panels
from benchmarks.panels import make_row_selector, make_setter
from benchmarks.sweep.library import build_directive, build_rules
from benchmarks.sweep.tables import SweepTable
from benchmarks.sweep.timer import SweepTimer


def open_widget(timer: SweepTimer, name: str, *arguments: Any) -> Any:
    return timer(name, partial(getattr(wb.widgets, name), *arguments))


def sweep_data_widgets(table: SweepTable, timer: SweepTimer) -> None:
    frame = table.frame
    wb.write(frame, "list.csv")
    open_widget(timer, "LoadStep", "list.csv")
    open_widget(timer, "ProfileDashboard", frame)
    timer(
        "RuleEditor: apply",
        open_widget(timer, "RuleEditor", frame, *build_rules(table)).apply_fixes,
    )
    open_widget(timer, "ValueCleaner", frame, table.name)
    open_widget(timer, "DirectiveBuilder", frame, build_directive(table))
    search = open_widget(timer, "RecordSearch", frame)
    timer("RecordSearch: type", make_setter(search, "query", {table.name: "smit"}))
    if "email" in frame:  # The longer scenarios name the columns of people.
        scenarios = panels.benchmark_profile, panels.benchmark_rules, panels.benchmark_directive
        for run_scenario in (*scenarios, panels.benchmark_search):
            run_scenario(panels.generate_table(len(frame), 0), timer)  # type: ignore[arg-type]


def sweep_match_widgets(table: SweepTable, timer: SweepTimer) -> None:
    frame, matches = table.frame, wb.dedupe(table.frame)
    tuner = open_widget(timer, "ThresholdTuner", matches)
    timer("ThresholdTuner: move", make_setter(tuner.slider, "value", 0.9))
    explorer = open_widget(timer, "ClusterExplorer", matches)
    timer("ClusterExplorer: open a cluster", make_row_selector(explorer.clusters, 1), "rows")
    timer("ClusterExplorer: tick a row", make_row_selector(explorer.members, 0), "rows")
    timer("ClusterExplorer: split", explorer.split_button.click)
    timer("ClusterExplorer: undo", explorer.undo_button.click)
    timer("ClusterExplorer: search", make_setter(explorer.search, "value", "har"))
    rules = open_widget(timer, "MatchSettings", matches).rules
    timer("MatchSettings: preview", make_setter(rules.checkboxes[table.name], "value", True))
    queue = open_widget(timer, "ReviewQueue", matches)
    timer("ReviewQueue: answer", partial(queue.answer, "same"))
    timer("ReviewQueue: undo", queue.undo)
    golden = open_widget(timer, "GoldenRecords", matches)
    timer("GoldenRecords: open a record", make_row_selector(golden.masters, 1), "rows")
    timer("GoldenRecords: search", make_setter(golden.search, "value", "har"))
    link_step = open_widget(timer, "LinkStep", frame[::2], frame[1::2])
    timer("LinkStep: link", link_step.link)
    timer("LinkStep: move", make_setter(link_step.results_view.slider, "value", 0.9))
    timer("LinkStep: answer", partial(link_step.answer, "same"))


def sweep_app(table: SweepTable, timer: SweepTimer) -> None:
    wb.write(table.frame, "input.csv")
    app = open_widget(timer, "Workbench", "input.csv")
    for step in app.steps:
        timer(f"Workbench: {step}", make_setter(app.step_bar, "value", step))
