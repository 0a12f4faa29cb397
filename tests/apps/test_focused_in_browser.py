"""Run all focused app notebooks on one page, so that they share one server."""

import nbformat
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser import wait_until_idle
from tests.workspace.helpers import open_workspace
from workbench.apps.launch import find_app_notebooks
from workbench.apps.screens import STEPS_BY_APP

pytestmark = pytest.mark.slow

PEOPLE = wb.datasets.people(200).drop(columns="entity")


def test_focused_apps_open_on_their_initial_steps(open_widget, tmp_path):
    wb.write(PEOPLE, tmp_path / "list.csv")
    open_workspace(tmp_path / "list.csv").compute_matches()
    lines = ["import ipywidgets", "apps = []"]
    for name in STEPS_BY_APP:
        *imports, call = nbformat.read(find_app_notebooks()[name], 4).cells[-1].source.splitlines()
        lines += [*imports, f"apps.append({call})"]
    page = open_widget("\n".join([*lines, "widget = ipywidgets.VBox(apps)"]))
    apps = {name: page.locator(".wb-app").nth(index) for index, name in enumerate(STEPS_BY_APP)}
    for name, app in apps.items():
        expect(app.locator("[aria-current=step]")).to_have_text(STEPS_BY_APP[name][0])

    expect(apps["profile"].get_by_role("cell", name="last_name", exact=True)).to_be_visible()
    apps["tune"].get_by_role("slider", name="Threshold").press("End")
    expect(apps["tune"].get_by_text("just parted")).to_be_visible()
    apps["review"].get_by_role("button", name="Same", exact=True).click()
    expect(apps["review"].get_by_role("button", name="Undo")).to_be_enabled()
    name = PEOPLE.last_name.dropna().iloc[0]
    apps["search"].get_by_role("textbox", name="last_name").fill(name)
    expect(apps["search"].get_by_role("cell", name=name).first).to_be_visible()
    wait_until_idle(page)
    assert not page.get_by_role("alert").count()
