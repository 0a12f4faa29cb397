"""Test ReviewQueue, GoldenRecords and LinkStep on one page, so that they share one kernel."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser import wait_until_idle

pytestmark = pytest.mark.slow

PAGE = """
import ipywidgets as w
import workbench as wb

people = wb.datasets.people(600).drop(columns="entity")
people["<i>note</i>"] = "<img src=x onerror=alert(1)>"
project = wb.Project("list")
project.add(people[:400], source="crm", id="id")
people[400:].to_csv("may.csv", index=False)
subset = people[["first_name", "last_name", "city"]]
panels = [wb.widgets.ReviewQueue(project), wb.widgets.GoldenRecords(project),
          wb.widgets.LinkStep(subset[::2], subset[1::2])]
widget = w.VBox([panel.add_class(f"panel-{index}") for index, panel in enumerate(panels)])
"""


def review_by_keyboard(page, panel, project):
    expect(panel.get_by_text("<img src=x onerror=alert(1)>").first).to_be_visible()
    panel.get_by_text("Are these the same?").click()
    for count, key in enumerate("ynu", 1):
        page.keyboard.press(key)
        expect(panel.get_by_text(re.compile(f"^{count} answers?:"))).to_be_visible()
    page.keyboard.press("z")
    expect(panel.get_by_text("2 answers: 1 same, 1 different, all saved.")).to_be_visible()
    assert [answer.verdict for answer in project.decisions.answers] == ["same", "different"]
    panel.get_by_role("button", name="Random checks").click()
    expect(panel.get_by_text("These answers measure the accuracy.")).to_be_visible()
    panel.get_by_role("button", name="Same", exact=True).click()
    expect(panel.get_by_text(re.compile(r"^Answer \d more random checks"))).to_be_visible()
    expect(panel.get_by_text(re.compile("^3 answers (joined|changed)"))).to_be_visible()
    panel.get_by_role("button", name="Apply what was learned").click()
    expect(panel.get_by_role("button", name="Apply what was learned")).to_be_hidden()
    assert project.model.correction is not None


def edit_golden_records_and_import(page, panel, project):
    panel.get_by_label("Or type a value").fill("Ynuz")
    panel.get_by_role("button", name="Pin", exact=True).click()
    expect(panel.get_by_text("Pinned by hand")).to_be_visible()
    assert list(project.pins.values()) == ["Ynuz"]
    panel.get_by_role("button", name="Rules").click()
    panel.get_by_label("Rule for last_name").select_option(label="Longest")
    expect(panel.get_by_text("the value with the most characters")).to_be_visible()
    panel.get_by_role("button", name="Add a file").click()
    panel.get_by_text("may.csv").click()
    expect(panel.get_by_text("join a known entity")).to_be_visible()
    assert len(project) == 400
    panel.get_by_role("button", name="Add to the list").click()
    expect(panel.get_by_text("from 600 rows")).to_be_visible()
    with page.expect_download() as download:
        panel.get_by_role("button", name="Recipe").click()
    recipe = tomllib.loads(download.value.path().read_text(encoding="utf-8"))
    assert recipe["golden"]["rules"] == [{"columns": ["last_name"], "rule": "longest"}]
    with page.expect_download() as download:
        panel.get_by_role("button", name="Download the list").click()
    download.value.save_as(project.folder.parent / "list.xlsx")
    assert "Ynuz" in set(wb.read(project.folder.parent / "list.xlsx", sheet="masters").first_name)


def link_and_review(page, panel, _):
    panel.get_by_label("Partner of city").select_option(label="Not paired")
    panel.get_by_role("button", name="Link", exact=True).click()
    expect(panel.get_by_text("First file linked")).to_be_visible()
    wait_until_idle(page)
    panel.get_by_role("button", name="Linked, weakest first").click()
    panel.get_by_role("table", name="Links").locator("td").first.click()
    panel.get_by_text("Are these the same?").click()
    page.keyboard.press("n")
    expect(panel.get_by_role("button", name="Undo")).to_be_enabled()
    wait_until_idle(page)
    panel.get_by_role("button", name="Copy as Python").first.click()
    expect(panel.locator("pre").first).to_contain_text("'different'),")
    expect(panel.locator("pre").first).not_to_contain_text("'city': 'city'")


def test_review_golden_record_and_link_panels_work_on_one_page(open_widget, tmp_path):
    page = open_widget(PAGE)
    project = wb.Project(tmp_path / "list")
    for index, run_scenario in enumerate(
        [review_by_keyboard, edit_golden_records_and_import, link_and_review]
    ):
        run_scenario(page, page.locator(f".panel-{index}"), project)
    assert len(project.decisions.answers) == 3  # Shortcuts affect only their panel.
