"""End-to-end tests by mouse and keyboard, in Voilà and in JupyterLab."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser import go_to_step, wait_until_idle, write_notebook

MARKUP = "<img src=x onerror=alert(1)>"


def write_people_file(path):
    table = wb.datasets.people(300).drop(columns="entity")
    table[MARKUP] = MARKUP
    wb.write(table, path)
    return table


def get_tile_value(page, name):
    return page.locator(".wb-tile", has=page.get_by_text(name, exact=True)).locator("strong")


def get_threshold_input(page):
    return page.get_by_label("Threshold, exactly")


def tune_and_split(page):
    """Raise the threshold, split off one row, and return the resulting cluster count."""
    wait_until_idle(page)
    page.get_by_role("slider", name="Threshold").focus()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(get_threshold_input(page)).to_have_value("0.6")
    wait_until_idle(page)
    clusters = int(get_tile_value(page, "Clusters").inner_text()) + 1
    page.locator(".wb-members .wb-scroller").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    page.get_by_role("button", name="Split off").click()
    expect(page.get_by_text("Split off 1 row.")).to_be_visible()
    expect(get_tile_value(page, "Clusters")).to_have_text(str(clusters))
    return clusters


def download_clusters(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return pd.read_csv(download.value.path(), dtype=str, na_values="", keep_default_na=False)


def test_app_starts_in_empty_directory_and_reaches_match(open_command):
    page = open_command("app")
    expect(page.locator("[aria-current=step]")).to_have_text("Match")
    expect(page.locator(".wb-members mark").first).to_be_visible()
    assert int(get_tile_value(page, "Clusters").inner_text().replace(",", "")) > 1
    assert not page.get_by_role("alert").count()


@pytest.mark.slow
def test_app_opens_sample_and_completes_workflow(open_command, tmp_path):
    table = write_people_file(tmp_path / "list.csv")
    page = open_command("app")
    expect(page.get_by_text("A built-in sample.")).to_be_visible()
    expect(page.locator(".wb-members mark").first).to_be_visible()
    expect(page.locator(".wb-histogram .mark-rect path")).to_have_count(46)

    before = get_tile_value(page, "Clusters").inner_text()
    track = page.locator(".wb-histogram .wb-track").bounding_box()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + 40)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] + 20, track["y"] + 40, steps=10)
    page.mouse.up()
    expect(get_threshold_input(page)).to_have_value("0.99999")
    expect(get_tile_value(page, "Clusters")).not_to_have_text(before)
    wait_until_idle(page)
    page.locator(".wb-pairs tr", has_text="apart").first.click()
    expect(page.get_by_role("heading", name=re.compile("^Why not"))).to_be_visible()

    page.locator("input[type=file]").set_input_files(tmp_path / "list.csv")
    expect(page.get_by_text("from 300 rows")).to_be_visible()
    expect(page.locator(".wb-members td", has_text=MARKUP).first).to_be_attached()
    clusters = tune_and_split(page)
    rows = download_clusters(page)
    assert rows.cluster_id.nunique() == clusters
    assert rows.drop(columns="cluster_id").equals(table)

    for step in (
        "Load",
        "Profile",
        "Fix",
        "Values",
        "Directive",
        "Review",
        "Master",
        "Link",
        "Search",
    ):
        go_to_step(page, step)
        expect(page.get_by_role("heading", level=2).first).to_be_visible()
        assert not page.get_by_role("alert").count(), page.get_by_role("alert").inner_text()
        assert not page.locator(".wb img").count()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), step

    page.reload()
    expect(page.locator("[aria-current=step]")).to_have_text("Search")
    go_to_step(page, "Match")
    expect(get_threshold_input(page)).to_have_value("0.6")
    expect(get_tile_value(page, "Clusters")).to_have_text(str(clusters))

    page.get_by_label("Scoring").select_option(label="Points that I set")
    points = page.get_by_label("Points of last_name, exactly")
    points.fill("4")
    points.press("Enter")
    expect(page.locator(".wb-histogram .mark-rect path")).to_have_count(24)


@pytest.mark.slow
def test_jupyterlab_workflow_survives_kernel_restart(open_command, tmp_path):
    write_people_file(tmp_path / "list.csv")
    code = "import workbench as wb\nwb.widgets.Workbench('list.csv')"
    write_notebook(tmp_path / "job.ipynb", code)
    page = open_command("lab", "--allow-root", "--LabApp.default_url=/lab/tree/job.ipynb")

    def run_cell():
        expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        expect(page.locator(".wb-members td").first).to_be_visible()

    run_cell()
    clusters = tune_and_split(page)
    assert download_clusters(page).cluster_id.nunique() == clusters
    page.keyboard.press("b")  # Outside a widget, this adds a cell.
    page.get_by_label("Show", exact=True).press("ArrowDown")
    expect(page.get_by_label("Show", exact=True)).to_have_value("Doubtful")
    assert page.locator(".jp-Cell").count() == 1

    page.get_by_role("menuitem", name="Kernel").click()
    page.get_by_text("Restart Kernel and Clear Outputs of All Cells").click()
    page.get_by_role("dialog").get_by_text("Restart", exact=True).click()
    expect(page.locator(".wb")).to_have_count(0)
    page.wait_for_timeout(2000)
    run_cell()
    expect(get_threshold_input(page)).to_have_value("0.6")
    expect(get_tile_value(page, "Clusters")).to_have_text(str(clusters))
