"""The tutorials on households and on ledgers, done in the app by mouse."""

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser import go_to_step, wait_until_idle

pytestmark = pytest.mark.slow


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    wait_until_idle(page)


def add_totals(page, names_by_figure):
    click_button(page, "Totals")
    for figure, name in names_by_figure.items():
        page.get_by_label("Figure").select_option(figure)
        expect(page.get_by_label("Name of the new column")).to_have_value(name)
        click_button(page, "Add the column")
        expect(page.get_by_role("columnheader", name=name)).to_be_visible()


def download_list(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the list").click()
    download.value.save_as(path)
    return path


def test_donors_become_households_with_totals(open_command, tmp_path):
    gifts = wb.datasets.donations(600).drop(columns="entity")
    wb.write(gifts, tmp_path / "gifts.csv")
    page = open_command("app", "gifts.csv")
    page.get_by_text("from 600 rows").wait_for()
    go_to_step(page, "Master")
    add_totals(page, {"Total": "total", "Number of rows": "row_count", "Last date": "last_date"})
    expect(page.get_by_text("cells that are not numbers")).to_be_visible()
    click_button(page, "Households")
    click_button(page, "Form households")
    expect(page.get_by_text("Rows of household")).to_be_visible()
    households = wb.read(download_list(page, tmp_path / "out.xlsx"), sheet="households")
    expected = wb.dedupe(gifts).mastered_households({"total": ("sum", "amount")}).table
    assert sorted(households.total.dropna().astype(float)) == sorted(expected.total.dropna())
    assert households.row_count.astype(int).sum() == len(gifts)


def test_three_ledgers_become_a_vendor_master(open_command, tmp_path):
    ledgers = {name: t.drop(columns="entity") for name, t in wb.datasets.ledgers(900).items()}
    for name, table in ledgers.items():
        wb.write(table, tmp_path / f"{name}.csv")
    page = open_command("app", "north.csv")
    page.get_by_text("from 300 rows").wait_for()
    go_to_step(page, "Sources")
    for name in "south", "export":
        page.locator("input[type=file]").set_input_files(tmp_path / f"{name}.csv")
        page.get_by_role("button", name="Add to the list").wait_for()
        wait_until_idle(page)
        click_button(page, "Add to the list")
        expect(page.get_by_text(f"{name}.csv into {name}")).to_be_visible()
    go_to_step(page, "Master")
    add_totals(page, {"Total": "total", "First date": "first_date", "Last date": "last_date"})
    click_button(page, "Overlap")
    expect(page.get_by_role("columnheader", name="Only here")).to_be_visible()
    vendors = wb.read(download_list(page, tmp_path / "out.xlsx"), sheet="masters")
    expected = wb.dedupe(ledgers).golden({"total": ("sum", "amount")})
    assert vendors.total.astype(float).sum() == pytest.approx(expected.total.sum())
    assert len(vendors) == pytest.approx(len(expected), rel=0.05)
