"""Custom comparisons, standing rules and the plot of points, by mouse and keyboard."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PAGE = """
import numpy as np
import workbench as wb
from workbench.widgets.components.controls import Tabs
from workbench.widgets.components.panel import Panel

table = wb.datasets.organizations(300)
sites = table.pop("entity").factorize()[0]
generator = np.random.default_rng(0)
for name, origin in {"lat": 41, "lon": -88}.items():
    table[name] = (origin + generator.random(300)[sites] + generator.normal(0, 0.001, 300)).round(6)
table["<img src=x> $x$"] = "same"
views = {
    "Settings": wb.widgets.MatchSettings(table),
    "Clusters": wb.widgets.ClusterExplorer(table),
    "Link": wb.widgets.LinkStep(table[:150], table[150:]),
}
widget = Panel()
widget.show(Tabs(views))
"""


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_settings_and_points(open_widget):
    page = open_widget(PAGE)
    page.get_by_label("Column", exact=True).select_option("lat")
    page.get_by_label("Compare as").select_option("Points, within a distance")
    expect(page.get_by_role("textbox", name="Within")).to_have_value("200 m")
    click_button(page, "Set comparison")
    expect(page.locator(".wb-setting")).to_contain_text(["lat: within 200 m"])

    page.get_by_role("checkbox", name="state").check()
    expect(page.locator(".wb-note.wb-warn")).to_contain_text("into one cluster")
    expect(page.get_by_role("button", name="Add rule")).to_be_disabled()
    page.get_by_role("checkbox", name="phone").check()
    expect(page.get_by_text("The largest has")).to_be_visible()
    click_button(page, "Add rule")
    expect(page.get_by_text("Always match rows with the same state and phone")).to_be_visible()

    click_button(page, "Clusters")
    expect(page.locator(".wb-points")).to_contain_text(" m")
    assert page.locator(".wb-points circle").count() >= 2

    click_button(page, "Link")
    expect(page.locator(".wb-primary-button", has_text="Link")).to_be_visible()
    page.locator(".wb-primary-button", has_text="Link").click()
    click_button(page, "Linked, weakest first")
    page.get_by_role("table", name="Links", exact=True).locator("tbody td").first.click()
    expect(page.locator(".wb-points")).to_contain_text("First file and Second file:")
    assert page.locator(".wb img, .wb mjx-container").count() == 0
