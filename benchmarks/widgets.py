"""Latency from a gesture to the next paint in Chromium, against a slider with a no-op handler.

The app runs on `--rows` synthetic people, and the per-field slider on a tenth as many
organisations. Each value is a median, measured in the page. Cancel is the maximum over its
attempts, measured until the job has exited.
"""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import workbench as wb
from benchmarks.timing import create_parser
from tests import browser

REPEAT_COUNT = 11
PAUSE_MILLISECONDS = 500
CANCEL_DELAYS_SECONDS = (0.5, 1, 2, 3, 5, 8)

NOTEBOOK_SOURCE = """
import threading

import workbench as wb
from workbench.workspace import jobs
from workbench.widgets import ThresholdTuner, Workbench
from workbench.widgets.components.controls import HtmlText, add_css_classes, create_button
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.slider import Slider

page, empty_slider = Panel(), Slider("Empty", range(99), 0)
echo = add_css_classes(HtmlText("0"), "echo")
masterize_button, cancelled_keys = create_button("Masterize"), []
page.on(empty_slider, lambda: echo.show(empty_slider.value))

def report_cancellation():
    jobs.wait()
    echo.show(f"cancelled {len(cancelled_keys)}")

class InstrumentedWorkbench(Workbench):
    def cancel_jobs(self, key=None):
        super().cancel_jobs(key)
        cancelled_keys.append(key)
        threading.Thread(target=report_cancellation).start()

def show_masters():
    sites = wb.read("sites.parquet")
    columns = dict(id="id", name="name", address="address", city="city", state="state")
    result = wb.masterize(sites, **columns, postal_code="zip", loosest={"thresholds": 0.6})
    page.show(empty_slider, echo, ThresholdTuner(result))

def show_workbench():
    page.show(empty_slider, echo, masterize_button, InstrumentedWorkbench("people.parquet"))

page.on(masterize_button, show_masters)
page.on_shown(show_workbench)
page
"""

# Performs the gesture, and times the first frame after the last mutation of the observed elements.
GESTURE_SCRIPT = """(target, [observedSelector, stepCount]) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
        requestAnimationFrame(() => setTimeout(() => (paintTime = performance.now())));
        setTimeout(() => (observer.disconnect(), resolve(paintTime - startTime)), 400);
    });
    let paintTime;
    for (const element of document.querySelectorAll(observedSelector)) {
        observer.observe(element, { subtree: true, childList: true });
    }
    const startTime = performance.now();
    if (!stepCount) return target.click();
    target.value = Number(target.value) + stepCount;
    target.dispatchEvent(new Event("input"));
})"""


def measure_gesture(page: Any, target: Any, observed_selector: str, step_count: int = 0) -> float:
    """Return the median milliseconds to click `target`, or to move it by `step_count` steps.

    `target` is a locator, or a function from the attempt index to a locator.
    """
    durations = []
    for attempt in range(REPEAT_COUNT):
        page.wait_for_timeout(PAUSE_MILLISECONDS)
        locator = target(attempt) if callable(target) else target
        durations.append(locator.evaluate(GESTURE_SCRIPT, [observed_selector, step_count]))
    return statistics.median(durations)


def measure_slowest_cancel(page: Any) -> float:
    """Cancel the first match after several delays; return the maximum latency in milliseconds."""
    durations = [0.0]
    cancel = page.locator(".wb-progress:not([hidden])").get_by_role("button", name="Cancel")
    page.get_by_text("Matching…").wait_for()
    for seconds in CANCEL_DELAYS_SECONDS:
        page.wait_for_timeout(seconds * 1000)
        if not page.get_by_text("Matching…").count():
            break
        duration = cancel.first.evaluate(GESTURE_SCRIPT, [".echo", 0])
        retry_button = page.get_by_role("button", name="Try again")
        retry_button.or_(page.locator(".wb-members td")).first.wait_for()
        if not retry_button.count():  # The match finished before the kernel handled the click.
            break
        durations.append(duration)
        retry_button.click()
    return max(durations)


def measure_page(page: Any, row_count: int) -> None:
    def get_slider(name: str) -> Any:
        return page.get_by_role("slider", name=name, exact=True)

    def print_latency(label: str, milliseconds: float, max_ratio: int) -> None:
        ratio = f"{milliseconds / baseline_milliseconds:4.1f} times the empty slider"
        print(f"{label:<44} {milliseconds:6.0f} ms  {ratio} (target {max_ratio})", flush=True)

    label = f"Cancel, {row_count:,} rows"
    print(f"{label:<44} {measure_slowest_cancel(page):6.0f} ms  (target 1000 ms)")
    start_time = time.perf_counter()
    page.locator(".wb-members td").first.wait_for()
    browser.wait_until_idle(page)
    print(f"{'Match, save and draw':<44} {time.perf_counter() - start_time:6.1f} s", flush=True)
    baseline_milliseconds = measure_gesture(page, get_slider("Empty"), ".echo", 1)
    print(f"{'Empty slider':<44} {baseline_milliseconds:6.0f} ms")
    cluster_list = page.locator(".wb-cluster-list")
    pairs_selector = ".wb-pairs table, .wb-text:has(.wb-tiles)"
    print_latency(
        f"Threshold, {row_count:,} rows",
        measure_gesture(page, get_slider("Threshold"), pairs_selector, 1),
        2,
    )
    next_page_button = cluster_list.get_by_label("Next page")
    print_latency("Page turn", measure_gesture(page, next_page_button, ".wb-cluster-list table"), 2)
    open_milliseconds = measure_gesture(
        page, cluster_list.locator("tbody td:first-child").nth, ".wb-members table"
    )
    print_latency("Opening a cluster", open_milliseconds, 2)

    browser.go_to_step(page, "Review")

    def get_answer_button(_: int) -> Any:
        browser.wait_until_idle(page)
        return page.get_by_role("button", name="Different", exact=True)

    print_latency("Next question", measure_gesture(page, get_answer_button, ".wb-pair table"), 2)

    page.get_by_role("button", name="Masterize").click()
    get_slider("Threshold of name").wait_for()
    browser.wait_until_idle(page)
    move_milliseconds = measure_gesture(page, get_slider("Threshold of name"), pairs_selector, -1)
    print_latency(f"Per-field slider, {row_count // 10:,} rows", move_milliseconds, 4)


def main() -> None:
    row_count = create_parser(__doc__, 1_000_000).parse_args().rows
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        wb.datasets.people(row_count).drop(columns="entity").to_parquet(
            directory / "people.parquet"
        )
        wb.datasets.organizations(row_count // 10).to_parquet(directory / "sites.parquet")
        browser.write_notebook(directory / "page.ipynb", NOTEBOOK_SOURCE)
        command = ["-c", browser.SERVE_SCRIPT, directory / "page.ipynb", browser.find_free_port()]
        with (
            browser.launch_chromium() as chromium,
            browser.run_server(command, directory) as url,
            browser.open_monitored_page(chromium, url) as page,
        ):
            measure_page(page, row_count)


if __name__ == "__main__":
    main()
