import threading

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import download_sheets, run_copied_code
from workbench.utils import progress
from workbench.workspace import jobs


def create_dashboard(*arguments, **options):
    dashboard = wb.widgets.ProfileDashboard(*arguments, **options)
    jobs.wait()
    assert not dashboard.error
    return dashboard


def click_row(table, column, value):
    table.handle_message({"event": "select", "rows": [table.frame[column].tolist().index(value)]})
    jobs.wait()


def select_tab(dashboard, tab):
    dashboard.tabs.selector.value = tab
    jobs.wait()
    assert not dashboard.error


@pytest.fixture
def table():
    columns = {
        "zip": ["01234", "1234", "98765", None, "98765", "55511"],
        "email": ["a@b.org", "n/a", "n/a", "c@d.org", "e@f.org", "g@h.org"],
        "paid": [1, 20, 300, 4000, 50, 6],
        "owed": [-2, -40, -600, -8000, -100, -12],
    }
    return pd.DataFrame(columns, index=list("abcdef"))


def test_value_pattern_and_null_selections_show_rows(table):
    dashboard = create_dashboard(table)
    view = dashboard.columns
    assert dashboard.attribute == "zip"

    click_row(view.values, "Value", "98765")
    assert dashboard.rows.index.tolist() == ["c", "e"]
    click_row(view.patterns, "Pattern", "9999")
    assert dashboard.rows.index.tolist() == ["b"]
    assert view.values.chosen == []
    assert run_copied_code(dashboard)["rows"].equals(dashboard.rows)
    view.values.handle_message({"event": "select", "rows": [0]})
    jobs.wait()
    assert dashboard.rows.index.tolist() == ["d"]

    click_row(view.table, "Column", "paid")
    assert (dashboard.attribute, dashboard.rows) == ("paid", None)
    assert view.chart.spec["vconcat"]


def test_columns_are_filtered_and_sorted(table):
    view = create_dashboard(table).columns
    view.filter.value = "With gaps"
    assert view.table.frame.index.tolist() == ["zip"]
    view.filter.value, view.search.value = "All", "AI"
    assert view.table.frame.index.tolist() == ["email", "paid"]
    view.search.value = ""
    view.table.handle_message({"event": "sort", "column": 4})
    assert [row[0] for row in view.table.page["rows"]] == ["zip", "email", "paid", "owed"]
    view.search.value = "(["
    assert view.table.page["total"] == 0


def test_alert_shows_rows_and_passes_fix_to_editor(table):
    editor = wb.widgets.RuleEditor(table)
    dashboard = create_dashboard(wb.profile(table), on_fix=editor.add)
    select_tab(dashboard, "Alerts")
    click_row(dashboard.alerts.table, "Alert", "placeholder")
    assert dashboard.rows.index.tolist() == ["b", "c"]
    assert run_copied_code(dashboard)["rows"].equals(dashboard.rows)

    dashboard.fix_button.click()
    editor.apply_fixes()
    jobs.wait()
    assert editor.table["email"].isna().tolist() == [False, True, True, False, False, False]


def test_correlation_benford_and_type_tabs_match_api_results(table):
    dashboard = create_dashboard(table.drop(columns="zip"))
    select_tab(dashboard, "Correlations")
    assert dashboard.correlations.table.frame.to_numpy().tolist() == [["paid", "owed", -1]]
    select_tab(dashboard, "Benford")
    dashboard.benford.digit.value = "Second"
    jobs.wait()
    digits = run_copied_code(dashboard)["digits"]
    assert dashboard.benford.table.frame["Mean gap"].tolist() == digits["mad"][1:].tolist()
    select_tab(dashboard, "Best types")
    structure = run_copied_code(dashboard)["structure"]
    assert dashboard.types.table.frame["Best type"].tolist() == list(structure.values())


def test_comparison_reads_file_from_root_directory(table, tmp_path):
    wb.write(table.drop(columns="owed"), tmp_path / "before.csv")
    dashboard = create_dashboard(table, folder=tmp_path)
    select_tab(dashboard, "Compare")
    dashboard.comparison.load_step.picker.select_path("before.csv")
    jobs.wait()
    change_rows = dashboard.comparison.table.frame.to_numpy().tolist()
    assert ["owed", "Column is there", "true", "false"] in change_rows
    assert run_copied_code(dashboard)["changes"].equals(dashboard.comparison.changes)


@pytest.mark.parametrize(
    "degenerate_table",
    [
        pd.DataFrame(),
        pd.DataFrame({"a": []}),
        pd.DataFrame({0: [None, None], 1: [np.inf, 1.0], "when": pd.to_datetime(["2020", None])}),
        pd.DataFrame({"kids": [[{"age": 1}, {"age": 3}], []], "ok": [True, False]}, index=[7, 7]),
    ],
)
def test_every_view_renders_degenerate_tables(degenerate_table, tmp_path):
    dashboard = create_dashboard(degenerate_table, folder=tmp_path)
    for summary in dashboard.profile.summaries:
        dashboard.attribute = summary.field.name
        if dashboard.columns.values.page["total"]:
            dashboard.columns.values.handle_message({"event": "select", "rows": [0]})
        jobs.wait()
        assert not dashboard.error
    for tab in dashboard.tabs.views:
        select_tab(dashboard, tab)


def test_cancelled_profile_can_be_started_again(table, monkeypatch):
    def run_until_cancelled(_):
        while not threading.Event().wait(0.01):
            progress.report_progress("Profiling")

    with monkeypatch.context() as patch:
        patch.setattr("workbench.widgets.profile.dashboard.profile", run_until_cancelled)
        dashboard = wb.widgets.ProfileDashboard(table)
        dashboard.cancel_jobs()
        jobs.wait()
    assert dashboard.profile is None
    dashboard.start_button.click()
    jobs.wait()
    assert len(dashboard.profile.table) == 4


def test_postcodes_and_phone_numbers_are_displayed_as_codes():
    digits = {"Zip": ["60601", "6060"], "Phone": [5550100, 3125550101], "paid": [60601, 6060]}
    view = create_dashboard(pd.DataFrame(digits)).columns
    names = [column["name"] for column in view.table.page["columns"]]
    zips, phones, paid = (dict(zip(names, row, strict=True)) for row in view.table.page["rows"])
    assert (zips["Length or quartiles"], phones["Length or quartiles"]) == ("4–5", "7–10")
    assert paid["Box plot"] and not zips["Box plot"] and not phones["Box plot"]
    view.show_attribute("Zip")
    jobs.wait()
    assert not view.chart.spec


def test_placeholders_of_one_column_form_one_alert_with_one_download():
    phones = ["n/a", "none", "000-000-0000", "unknown"] * 3 + [f"312-555-{n:04}" for n in range(30)]
    table = pd.DataFrame({"phone": phones})
    editor = wb.widgets.RuleEditor(table)
    dashboard = create_dashboard(table, on_fix=editor.add)
    select_tab(dashboard, "Alerts")
    assert dashboard.alerts.table.frame["Rows"].tolist() == [12]
    click_row(dashboard.alerts.table, "Alert", "placeholder")
    assert run_copied_code(dashboard)["rows"].equals(dashboard.rows)
    stem, sheets = download_sheets(dashboard, dashboard.rows_card.download_controls)
    assert "placeholder_alert_on_phone" in stem and len(sheets["table"]) == 12
    dashboard.fix_button.click()
    editor.apply_fixes()
    assert editor.table.phone.isna().sum() == 12


def test_rows_of_pattern_are_fixed_from_menu(table):
    editor = wb.widgets.RuleEditor(table)
    dashboard = create_dashboard(table, on_fix=editor.add)
    dashboard.show_rows("zip", pattern="9999")
    assert dashboard.rows.index.tolist() == ["b"]
    dashboard.fix_menu.action.value, dashboard.fix_menu.action_text.value = "replace", "60601"
    dashboard.fix_menu.button.click()
    editor.apply_fixes()
    assert editor.table.zip.compare(table.zip)["self"].to_dict() == {"b": "60601"}


def test_comparison_reads_same_sheet_applies_same_fixes_and_reports_reading(tmp_path):
    rows = pd.DataFrame({"name": ["Ann", "Bo", "Cy"], "city": ["ely", "rye", "wye"]})
    for name in ("may", "june"):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as writer:
            pd.DataFrame({"Report": [name], "By": ["Di"]}).to_excel(writer, sheet_name="Cover")
            rows.to_excel(writer, sheet_name="Data", index=False)
    (tmp_path / "july.csv").write_text("name,city\nAnn,ely\nBo,rye,x\nCy,wye\nDi,ely\n")
    checked = wb.validate(wb.read(tmp_path / "may.xlsx", sheet="Data"), "Up: city = Upper(city)")
    dashboard = create_dashboard(wb.fix(checked, "Up: city := Upper(city)").table, folder=tmp_path)
    select_tab(dashboard, "Compare")
    dashboard.comparison.load_step.picker.select_path("june.xlsx")
    assert run_copied_code(dashboard)["changes"].empty and dashboard.comparison.changes.empty
    assert "pickle" not in dashboard.code
    dashboard.comparison.load_step.picker.select_path("july.csv")
    jobs.wait()
    assert "Left out line 3" in dashboard.comparison.load_step.notice.text


def test_ambiguous_dates_are_resolved_by_button():
    dashboard = create_dashboard(pd.DataFrame({"born": ["01/02/1990", "03/04/1985", "05/06/1970"]}))
    assert "born can be read in two ways" in dashboard.format_notice.text
    dashboard.format_notice.buttons["Day first"].click()
    assert "'dmy'" in dashboard.profile.fixes and not dashboard.format_notice.text
    assert run_copied_code(dashboard)["profile"].fixes == dashboard.profile.fixes
