"""The profile, rule, directive and search widgets by mouse and keyboard, on one page."""

import pytest
from playwright.sync_api import expect

from tests import browser
from tests.browser import wait_until_idle

pytestmark = pytest.mark.slow


HEADER, CELL = "<img src=x onerror=alert(1)>", "<img src=y> $x^2$"
PAGE = f"""
import workbench as wb
from workbench.workspace import jobs
from workbench.widgets.components.controls import Tabs
from workbench.widgets.components.panel import Panel

table = wb.datasets.people(300).drop(columns="entity")
table[{HEADER!r}] = [{CELL!r}] * 2 + [f"note {{n}}" for n in range(298)]
table["paid"] = [int(1.03**n) for n in range(300)]
table["<img src=z>"] = table["paid"] % 70
index = wb.build_index(table, "`{HEADER}`", id="id")
editor = wb.widgets.RuleEditor(table)
views = {{
    "One": wb.widgets.ProfileDashboard(table, other=table[:100]),
    "Two": editor,
    "Three": wb.widgets.DirectiveBuilder(table),
    "Four": wb.widgets.RecordSearch(table, index),
}}
widget = Panel()
widget.show(Tabs(views))
jobs.wait()
widget
"""


@pytest.fixture(scope="module")
def shared_page(chromium, tmp_path_factory):
    directory = tmp_path_factory.mktemp("panels")
    browser.write_notebook(directory / "page.ipynb", PAGE)
    command = ["-c", browser.SERVE_SCRIPT, directory / "page.ipynb", browser.find_free_port()]
    with (
        browser.run_server(command, directory) as url,
        browser.open_monitored_page(chromium, url) as page,
    ):
        wait_until_idle(page)
        yield page


@pytest.fixture
def page(shared_page):
    yield shared_page
    assert shared_page.locator(".wb img, .wb mjx-container, .wb .MathJax").count() == 0
    assert shared_page.get_by_role("alert").count() == 0


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def get_rows(page, name):
    return page.get_by_role("table", name=name, exact=True).locator("tbody tr")


def get_copied_code(page):
    click_button(page, "Copy as Python")
    return page.locator(".wb-code pre")


def test_profile_dashboard_shows_rows_alerts_and_charts(page):
    click_button(page, "One")
    page.get_by_label("Find a column").fill("onerror")
    expect(get_rows(page, "Columns")).to_have_count(1)
    get_rows(page, "Columns").first.click()
    expect(get_rows(page, "Values").first).to_contain_text(CELL)
    page.get_by_role("group", name="Values:").press("ArrowDown")
    expect(get_rows(page, "Rows")).to_have_count(2)
    expect(get_copied_code(page)).to_contain_text(f"profile.rows({HEADER!r}, value={CELL!r})")
    page.get_by_label("Format").select_option(label="CSV")
    with page.expect_download() as download:
        click_button(page, "Download these rows")
    assert download.value.path().read_text("utf-8").count(CELL) == 2

    click_button(page, "Alerts")
    get_rows(page, "Alerts").filter(has_text="'n/a'").click()
    expect(page.locator(".wb-rule-text")).to_contain_text("NOT IN ['n/a']")
    click_button(page, "Correlations")
    expect(page.get_by_role("figure", name="Grid")).to_contain_text("<img src=z>")
    click_button(page, "Benford")
    expect(page.get_by_role("figure", name="Digits")).to_contain_text("% of values")
    click_button(page, "Compare")
    expect(get_rows(page, "Differences").first).to_have_text("(the table)Rows300100")


def test_rule_editor_previews_applies_and_undoes_fixes(page):
    click_button(page, "Two")
    checks, fixes = (page.get_by_role("textbox", name=name) for name in ("Checks", "Fixes"))
    checks.press_sequentially("Id: idd <> '<img src=a>'")
    expect(page.locator(".wb-line u")).to_have_text("idd")
    expect(page.get_by_text("Did you mean 'id'?")).to_be_visible()
    expect(checks).to_have_value("Id: idd <> '<img src=a>'")

    checks.fill(f"Plain: `{HEADER}` <> '{CELL}'")
    click_button(page, "2 fail")
    expect(page.get_by_text("2 rows failing Plain")).to_be_visible()
    fixes.fill(f"Plain: `{HEADER}` := 'gone'")
    expect(get_rows(page, "Before and after").first).to_contain_text(f"{CELL}gone")
    page.get_by_role("button", name="Apply the fixes").dblclick()
    expect(page.get_by_text("all pass")).to_be_visible()
    expect(fixes).to_have_value("")
    click_button(page, "Undo")
    click_button(page, "Edit them again")
    expect(page.get_by_text("2 changed")).to_be_visible()

    wait_until_idle(page)
    get_rows(page, "Suggestions").filter(has_text="'n/a'").click()
    expect(page.locator(".wb-line").last).to_contain_text("`email` := NULL")


def test_enter_inserts_newline_despite_jupyterlab_input_listener(page):
    click_button(page, "Two")
    checks = page.get_by_role("textbox", name="Checks")
    checks.fill("A: TRUE")
    checks.evaluate("box => box.addEventListener('beforeinput', event => event.preventDefault())")
    checks.press("Enter")
    assert checks.input_value() == "A: TRUE\n"


def test_directive_builder_synchronises_groups_and_text(page):
    click_button(page, "Three")
    text = page.get_by_role("textbox", name="Directive text")
    page.get_by_label("Add the first field").select_option(HEADER)
    expect(get_rows(page, "Largest buckets").first).to_contain_text(CELL)
    expect(get_rows(page, "Sample pairs")).to_contain_text([CELL * 2])

    page.get_by_label("Add a group to directive 1").select_option("city")
    page.get_by_label("Typos allowed in city").select_option("2")
    expect(text).to_have_value(f"`{HEADER}`;city%2")
    page.get_by_label("Require city").press("Space")
    expect(text).to_have_value(f"`{HEADER}`;&city%2")
    expect(page.get_by_label("Require city")).to_be_focused()

    text.fill("zip,phone\nemial")
    expect(page.get_by_text("Line 2: There is no column 'emial'")).to_be_visible()
    text.fill("zip,phone\nemail")
    expect(page.get_by_text("Rows link when they agree on zip + phone.")).to_be_visible()
    click_button(page, "Remove directive 1")
    expect(text).to_have_value("email")
    expect(get_copied_code(page)).to_contain_text("directive = 'email'")


def test_record_search_lists_hits_and_clusters(page):
    click_button(page, "Four")
    text_input = page.get_by_role("textbox", name=HEADER)
    text_input.press_sequentially("img src")
    expect(get_rows(page, "Records")).to_have_count(2)
    expect(text_input).to_have_value("img src")
    expect(get_rows(page, "Cluster")).to_contain_text([CELL, CELL])
    get_rows(page, "Records").nth(1).click()
    expect(get_rows(page, "Cluster").first).to_contain_text("P0002")

    click_button(page, "Clear")
    expect(page.get_by_text("Search 300 records")).to_be_visible()
    page.get_by_label("Another field").select_option("id")
    page.get_by_role("textbox", name="id", exact=True).fill("p0123")
    expect(get_rows(page, "Records").first).to_contain_text("P0123")
