"""Endurance tests of the app. They take minutes, and run only with WORKBENCH_ENDURANCE=1."""

import hashlib
import os
from contextlib import ExitStack, suppress

import psutil
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.apps.test_in_browser import get_threshold_input, get_tile_value, write_people_file
from tests.browser import TIMEOUT_SECONDS, wait_until_idle

pytestmark = pytest.mark.skipif(
    not os.environ.get("WORKBENCH_ENDURANCE"), reason="Set WORKBENCH_ENDURANCE=1 to run it."
)

SWEEP_SCRIPT = """async (slider, moves) => {
    for (let move = 1; move <= moves; move++) {
        slider.value = (move * 7) % 46;
        slider.dispatchEvent(new Event("input"));
        await new Promise((resolve) => setTimeout(resolve, move % 20 ? 20 : 300));
    }
}"""


def find_kernel_processes():
    processes = []
    for child in psutil.Process().children(True):
        with suppress(psutil.NoSuchProcess):
            processes += [child] * ("ipykernel_launcher" in child.cmdline())
    return processes


def test_thousand_slider_moves_give_correct_result_without_leaks(open_command, tmp_path):
    page = open_command("app")
    slider = page.get_by_role("slider", name="Threshold")

    def sweep_slider(moves):
        slider.evaluate(SWEEP_SCRIPT, moves)
        wait_until_idle(page)
        [kernel] = find_kernel_processes()
        return kernel.memory_info().rss, kernel.num_threads(), page.locator("*").count()

    (memory, threads, nodes), after = sweep_slider(100), sweep_slider(1000)
    assert after[0] < memory + 30e6 and after[1] <= threads + 2 and after[2] < nodes + 500
    [project_directory] = tmp_path.glob("workbench-projects/*/project")
    expected = wb.Project(project_directory).matches.at(
        float(get_threshold_input(page).input_value())
    )
    expect(get_tile_value(page, "Clusters")).to_have_text(f"{expected.summary.clusters:,}")


def test_five_tabs_preserve_decisions_and_closed_tabs_stop_kernels(
    chromium, open_command, tmp_path
):
    write_people_file(tmp_path / "list.csv")
    first = open_command("app", "list.csv")
    with ExitStack() as stack:
        # Not monitored, since a page with routed requests cannot send one while unloading.
        tabs = [first, *(stack.enter_context(chromium.new_page()) for _ in range(4))]
        for tab in tabs[1:]:
            tab.set_default_timeout(TIMEOUT_SECONDS * 1000)
            tab.goto(first.url)
        for number, tab in enumerate(tabs):
            tab.locator(".wb-cluster-list tbody tr").nth(number).click()
            wait_until_idle(tab)
            tab.locator(".wb-members tbody tr").first.click()
        for tab in tabs:
            tab.get_by_role("button", name="Split off").click()
        for tab in tabs:
            expect(tab.get_by_text("Split off 1 row.")).to_be_visible()
        for tab in tabs[1:]:
            tab.goto("about:blank")
        for _ in range(60):
            first.wait_for_timeout(500 * (len(find_kernel_processes()) > 1))
        assert len(find_kernel_processes()) == 1
    [project_directory] = tmp_path.glob("workbench-projects/*/project")
    assert wb.Project(project_directory).history.action.value_counts().to_dict() == {
        "decide": 5,
        "add": 1,
    }


def test_200_mb_are_uploaded_and_matched(open_command, tmp_path):
    file = tmp_path / "large.csv"
    wb.write(wb.datasets.people(1_650_000), file, exact=True)
    assert file.stat().st_size > 200e6
    page = open_command("app")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("from 1,650,000 rows")).to_be_visible(timeout=900_000)
    [copy] = tmp_path.glob("workbench-projects/uploads/*/large.csv")
    assert hashlib.sha256(copy.read_bytes()).digest() == hashlib.sha256(file.read_bytes()).digest()
