"""`replace=True` removes only the records that the file certainly lacks."""

import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people

pytestmark = pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")


@pytest.fixture
def path(tmp_path):
    wb.write(make_people(), tmp_path / "crm.csv")
    return tmp_path / "crm.csv"


@pytest.fixture
def project(tmp_path, path):
    project = wb.Project(tmp_path / "project")
    project.add(path, id="id")
    return project


def edit_fifth_row(path, edit):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    lines[5] = edit(lines[5])
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def append_cell(line):
    return line + ",extra"


@pytest.mark.parametrize("read", [str, wb.read])
@pytest.mark.parametrize("edit", [append_cell, lambda line: '"' + line, lambda line: "x,y," + line])
def test_replace_keeps_records_when_file_is_defective(project, path, read, edit):
    expected = get_entity_ids(project)
    edit_fifth_row(path, edit)
    added = project.add(read(path), replace=True)
    assert expected.items() <= get_entity_ids(project).items()
    assert any(note.startswith("Did not remove") for note in added.notes)


@pytest.mark.parametrize("is_id_blank", [False, True])
def test_replace_refuses_table_without_usable_rows(project, path, is_id_blank):
    wb.write(make_people().assign(id=None) if is_id_blank else make_people()[:0], path)
    with pytest.raises(wb.WorkbenchError, match="no usable rows"):
        project.add(path, replace=True, skip_bad_ids=True)
    assert (len(project), project.version) == (120, 1)


def test_replace_keeps_repeated_id_and_removes_absent_records(project):
    table = pd.concat([make_people()[:100], make_people()[:1]])
    added = project.add(table, source="crm", replace=True, skip_bad_ids=True)
    assert (added.summary.removed, len(project)) == (20, 100)


def test_replace_keeps_record_whose_id_became_blank(project):
    table = make_people()
    table.loc[3, "id"] = " "
    project.add(table, source="crm", replace=True, skip_bad_ids=True)
    assert len(project) == 120


def test_replace_keeps_records_of_unread_sheet_unless_sheet_is_named(project, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "crm.xlsx") as workbook:
        for table in make_people()[:100], make_people()[100:]:
            sheet = workbook.add_worksheet()
            for index, row in enumerate([list(table), *table.fillna("").to_numpy().tolist()]):
                sheet.write_row(index, 0, row)
    assert project.add(path, source="crm", replace=True).summary.removed == 0
    assert project.add(wb.read(path, sheet=1), source="crm", replace=True).summary.removed == 20


def test_new_id_column_does_not_duplicate_records_of_defective_file(tmp_path, path):
    project = wb.Project(tmp_path / "project")
    project.add(path)
    edit_fifth_row(path, append_cell)
    assert project.add(path, id="id", replace=True).summary.removed == 119
    assert len(project) == 120


def test_command_keeps_record_of_malformed_line(cli, project, path):
    edit_fifth_row(path, append_cell)
    result = cli("add", project.folder, path, "--replace")
    assert "Did not remove 1 record" in result.stderr
    assert len(project) == 120
