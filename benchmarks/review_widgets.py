"""Kernel-side time of each action of ReviewQueue, GoldenRecords and LinkStep.

    python -m benchmarks.review_widgets --rows 1000000 review golden link
    python -m benchmarks.review_widgets --project review golden

An action is timed until its result is ready to be sent to the browser. Subsequent background jobs,
such as a new estimate, are excluded.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import workbench as wb
from benchmarks.timing import create_parser, measure_time
from workbench.widgets.components.panel import Panel
from workbench.widgets.link.step import LinkStep
from workbench.widgets.master.golden_records import GoldenRecords
from workbench.widgets.review.queue import RANDOM_MODE, ReviewQueue
from workbench.workspace import jobs


def measure_action(
    name: str,
    panel: Panel,
    action: Callable[[], object],
    repeat_count: int = 1,
    job_key: str | None = None,
) -> None:
    """Time `action` until the job `job_key` ends. "" waits for no job, and None for all jobs."""

    def run_and_wait() -> None:
        action()
        while job_key and panel.is_busy(job_key):
            time.sleep(0.001)
        if job_key is None:
            jobs.wait()

    seconds = []
    for _ in range(repeat_count):
        seconds.append(measure_time(run_and_wait)[0])
        jobs.wait()
    assert not panel.error, panel.error
    print(
        f"  {name:<30}{median(seconds) * 1000:>9.0f} ms   slowest {max(seconds) * 1000:>7.0f}",
        flush=True,
    )


def measure_opening[Opened: Panel](create_panel: Callable[[], Opened]) -> Opened:
    create_seconds, panel = measure_time(create_panel)
    seconds = create_seconds + measure_time(jobs.wait)[0]
    print(f"{type(panel).__name__}\n  {'open':<30}{seconds * 1000:>9.0f} ms")
    return panel


def benchmark_review(matches: Any, project: Any, _: pd.DataFrame) -> None:
    panel = measure_opening(lambda: ReviewQueue(matches, project))
    measure_action("the next question", panel, lambda: panel.answer("same"), 6, "")
    measure_action("saving an answer", panel, lambda: panel.answer("different"), 6, "ask")
    measure_action("undo", panel, panel.undo, 2, "ask")
    measure_action(
        "to random checks", panel, lambda: setattr(panel.mode, "value", RANDOM_MODE), 1, "ask"
    )
    measure_action("an answer and its learning", panel, lambda: panel.answer("same"))


def benchmark_golden(matches: Any, project: Any, new_rows: pd.DataFrame) -> None:
    panel = measure_opening(lambda: GoldenRecords(matches, project))
    measure_action(
        "turn a page", panel, lambda: panel.masters.handle_message({"event": "turn", "by": 1}), 5
    )
    measure_action(
        "open a record",
        panel,
        lambda: panel.masters.handle_message({"event": "select", "rows": [7]}),
        5,
    )
    measure_action(
        "pin",
        panel,
        lambda: panel.record.values.handle_message({"event": "cell", "row": 0, "column": 0}),
    )
    measure_action("choose a rule", panel, lambda: panel.menus.select_option(1, "rule:longest"))
    measure_action("search", panel, lambda: setattr(panel.search, "value", "harbor"))
    if import_view := panel.add_file_view:
        measure_action(
            f"preview {len(new_rows):,} rows",
            panel,
            lambda: import_view.load_step.set_table(new_rows, {}),
        )
        measure_action("add them", panel, import_view.add_button.click)


def benchmark_link(matches: Any, *_: Any) -> None:
    table = matches.table.reset_index(drop=True)
    panel = measure_opening(lambda: LinkStep(table[::2], table[1::2]))
    slider = panel.results_view.slider
    measure_action("link", panel, panel.link)
    measure_action(
        "move the threshold",
        panel,
        lambda: setattr(slider, "value", slider.value + 0.05),
        3,
    )
    measure_action("answer", panel, lambda: panel.answer("same"), 3, "")
    measure_action("an answer and its summary", panel, lambda: panel.answer("different"))


BENCHMARKS: dict[str, Callable[..., None]] = {
    "review": benchmark_review,
    "golden": benchmark_golden,
    "link": benchmark_link,
}


def main() -> None:
    parser = create_parser(__doc__, default_row_count=100_000)
    parser.add_argument("widgets", nargs="+", choices=list(BENCHMARKS))
    parser.add_argument("--project", action="store_true", help="save everything in a project")
    options = parser.parse_args()
    all_rows = wb.datasets.people(options.rows + options.rows // 100).drop(columns="entity")
    table, new_rows = all_rows[: options.rows], all_rows[options.rows :]
    with tempfile.TemporaryDirectory() as directory:
        project = wb.Project(Path(directory)) if options.project else None
        if project is not None:
            project.add(table, source="first", id="id")
        for name in options.widgets:
            matches = wb.dedupe(table) if project is None else project.matches
            BENCHMARKS[name](matches, project, new_rows)


if __name__ == "__main__":
    main()
