"""Read warnings keep their codes and remedies through recipes and project imports."""

import pandas as pd
import pytest

import workbench as wb

PEOPLE = wb.datasets.people(60).drop(columns="entity")


@pytest.fixture
def two_sheet_path(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "people.xlsx") as writer:
        PEOPLE[:40].to_excel(writer, sheet_name="One", index=False)
        PEOPLE[40:].to_excel(writer, sheet_name="Two", index=False)
    return path


def get_remedy_options(result):
    assert not any("sheet=" in diagnostic.message for diagnostic in result.diagnostics)
    return [diagnostic.remedy.option for diagnostic in result.diagnostics if diagnostic.remedy]


def test_recipe_run_preserves_remedy_of_read_warning(two_sheet_path):
    assert "sheet" in get_remedy_options(wb.dedupe(PEOPLE).recipe.run(two_sheet_path))


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_replacing_import_preserves_remedy_of_read_warning(two_sheet_path, tmp_path):
    project = wb.Project(tmp_path / "project")
    project.add(PEOPLE, source="crm", id="id")
    preview = project.preview(two_sheet_path, source="crm", replace=True)
    assert "sheet" in get_remedy_options(preview)
    assert any(note.startswith("Did not remove 20") and "sheet=" in note for note in preview.notes)
