import pandas as pd
import pytest

import workbench as wb
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.widgets import jobs
from workbench.widgets.components.panel import Panel
from workbench.widgets.load.step import LoadStep


@pytest.mark.parametrize(
    ("panel_class", "expected"),
    [
        (Panel, "No rows. Choose a sheet."),
        (LoadStep, "No rows. Choose a sheet (in the Sheet menu)."),
    ],
)
def test_error_banner_names_control_only_if_panel_has_one(panel_class, expected):
    panel = panel_class()
    panel.show_error(WorkbenchError("No rows.", remedy=Remedy("Choose a sheet", "sheet")))
    assert panel.error == expected


def test_read_diagnostic_names_control_instead_of_argument(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        for name in ("One", "Two"):
            pd.DataFrame({"name": ["Ann", "Bo"]}).to_excel(writer, sheet_name=name, index=False)
    step = LoadStep(tmp_path / "book.xlsx", folder=tmp_path)
    jobs.wait()
    assert "Sheet menu" in step.notice.text and "sheet=" not in step.notice.text


def test_import_preview_names_no_python_argument(tmp_path):
    people = wb.datasets.people(120).drop(columns="entity")
    fixes = [{"checks": "Upper: city = UPPER(city)", "fixes": "Upper: city := UPPER(city)"}]
    project = wb.Project(tmp_path / "project")
    project.add(people[:100], source="crm", id="id", fixes=fixes)
    wb.write(people[100:], tmp_path / "crm.csv")
    widget = wb.widgets.GoldenRecords(project, folder=tmp_path)
    widget.add_file_view.load_step.picker.select_path("crm.csv")
    jobs.wait()
    assert "fixes=[]" in widget.add_file_view.preview.notes[0]
    html = widget.add_file_view._summary_tiles.value
    assert "Applied the fixes" in html and "fixes=" not in html


def test_import_preview_of_unchanged_file_disables_add_button(tmp_path):
    wb.write(wb.datasets.people(100).drop(columns="entity"), tmp_path / "crm.csv")
    project = wb.Project(tmp_path / "project")
    project.add(tmp_path / "crm.csv", id="id")
    widget = wb.widgets.GoldenRecords(project, folder=tmp_path)
    widget.add_file_view.load_step.picker.select_path("crm.csv")
    jobs.wait()
    assert not widget.error and widget.add_file_view.preview.summary.unchanged == 100
    assert widget.add_file_view.add_button.disabled


def test_banner_omits_argument_name_and_offers_remedy_button():
    panel, remedies, remedy = Panel(), [], Remedy("Set such rows aside", "skip_bad_ids", True)
    panel.offer_remedy("skip_bad_ids", {"Set them aside": remedies.append})
    panel.show_error(WorkbenchError("id: the column 'key' is blank.", remedy=remedy))
    assert panel.error == "The column 'key' is blank. Set such rows aside."
    panel.run_banner_action("Set them aside")
    panel.run_banner_action("Set them aside")
    assert remedies == [remedy] and not panel.error
