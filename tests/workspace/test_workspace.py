import os

import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people, snapshot_project, to_partition
from tests.workspace.helpers import (
    SKIP_WITHOUT_PHONE,
    UPPER_CITY,
    UPPER_SURNAME,
    open_workspace,
    plan_import,
    write_file,
)
from workbench.workspace.linking.choices import list_answer_groups

PEOPLE = make_people(150)


@pytest.fixture
def path(tmp_path):
    return write_file(PEOPLE[:100], tmp_path / "crm.csv")


@pytest.fixture
def workspace(path):
    workspace = open_workspace(path)
    workspace.compute_matches()
    return workspace


def test_first_file_is_not_matched_until_a_step_needs_matches(path):
    workspace = open_workspace(path)
    workspace.change_roles("crm", {"phone": None})
    workspace.change_fixes("crm", [], [UPPER_CITY])
    workspace.set_directive(["last_name"], 1)
    assert workspace.project.model is None and len(workspace.load_record_table()) == 100
    matches = open_workspace(path).compute_matches()
    assert "phone" not in matches.roles and matches.settings.directive == ["last_name"]
    assert matches.table.city.dropna().str.isupper().all() and workspace.project.forwarding.empty


def test_file_without_usable_column_can_be_profiled_and_given_roles(path):
    workspace = open_workspace(path)
    workspace.change_roles("crm", dict.fromkeys(workspace.fields))
    with pytest.raises(wb.WorkbenchError, match="No column is set"):
        workspace.compute_matches()
    assert len(workspace.load_fixed_table("crm")) == 100
    workspace.change_roles("crm", {"email": "email"})
    assert workspace.compute_matches().roles == {"email": "email"}


def test_later_import_survives_role_change_fix_and_touched_first_file(workspace, path):
    workspace.project.add(PEOPLE[80:], source="crm")
    entity_ids = get_entity_ids(workspace.project)
    os.utime(path, (1, 1))
    workspace = open_workspace(path)
    assert not workspace.find_changed_files()
    workspace.change_roles("crm", {"phone": None})
    workspace.change_fixes("crm", [], [UPPER_CITY])
    assert workspace.compute_matches().table.city.dropna().str.isupper().all()
    assert get_entity_ids(workspace.project).keys() == entity_ids.keys()
    workspace.change_fixes("crm", [UPPER_CITY], [])
    workspace.change_roles("crm", {"phone": "phone"})
    assert get_entity_ids(workspace.project) == entity_ids


def test_renamed_id_header_continues_source(workspace, path):
    table = PEOPLE[50:].rename(columns={"id": "Customer ID"})
    table.iloc[:5, table.columns.get_loc("city")] = "Ely"
    plan = plan_import(workspace, write_file(table, path.with_name("february export.csv")))
    assert plan[:3] == ("crm", "Customer ID", False)
    result = workspace.project.add(table, source="crm")
    assert (result.summary.updated, result.summary.unchanged) == (5, 45)
    assert workspace.project.table.id.notna().all() and result.blanked.empty
    assert workspace.get_roles("crm")["Customer ID"] == "id"
    assert list(workspace.build_labelled_table(workspace.compute_matches()))[1] == "Customer ID"


def test_other_system_with_same_ids_is_a_new_source(workspace, path):
    other = wb.datasets.people(100, seed=9).drop(columns="entity").assign(id=PEOPLE.id[:100])
    plan = plan_import(workspace, write_file(other, path.with_name("crm 2.csv")))
    assert (plan.known_source, plan.new_source, plan.new_id_header) == (None, "crm 2", "id")


@pytest.mark.parametrize("has_id", [True, False])
def test_fix_follows_renamed_header_and_can_be_removed(tmp_path, has_id):
    table = PEOPLE if has_id else PEOPLE.drop(columns="id")
    workspace = open_workspace(path := write_file(table, tmp_path / "crm.csv"))
    workspace.change_fixes("crm", [], [UPPER_CITY])
    labels = workspace.compute_matches().labels
    write_file(table.rename(columns={"city": "Ort"}), path)
    assert [file.source for file in workspace.find_changed_files()] == ["crm"]
    assert workspace.compute_matches().labels.equals(labels)
    assert workspace.project.preview(path, source="crm").summary.unchanged == 150

    write_file(table.rename(columns={"city": "Ort"}).replace({"Ort": {"Midside": "Ely"}}), path)
    workspace.project.add(path, source="crm", replace=True)
    assert "ELY" in set(workspace.load_fixed_table("crm").city)
    assert workspace.project.recipe.run().table.city.dropna().str.isupper().all()
    workspace.change_fixes("crm", [UPPER_CITY], [])
    assert "Ely" in set(workspace.project.table.city) and len(workspace.project) == 150


def test_removed_skip_fix_restores_rows_with_their_entity_ids(workspace):
    entity_ids = get_entity_ids(workspace.project)
    workspace.change_fixes("crm", [], [SKIP_WITHOUT_PHONE])
    assert len(workspace.project) + len(workspace.project.rejected) == 100 > len(workspace.project)
    workspace.change_fixes("crm", [SKIP_WITHOUT_PHONE], [SKIP_WITHOUT_PHONE, UPPER_CITY])
    workspace.change_fixes("crm", [SKIP_WITHOUT_PHONE], [])
    assert workspace.get_fixes("crm") == [UPPER_CITY] and workspace.project.rejected.empty
    assert get_entity_ids(workspace.project) == entity_ids


def test_read_option_keeps_project_fixes_and_answers(tmp_path):
    path = tmp_path / "crm.csv"
    table = PEOPLE.drop(columns="id").assign(last_name="Ž" + PEOPLE.last_name)
    path.write_bytes(table.to_csv(index=False).encode("cp1250"))
    workspace = open_workspace(path)
    workspace.set_read_options("crm", {"encoding": "cp1251"})
    workspace.change_fixes("crm", [], [UPPER_CITY])
    records = workspace.compute_matches().labels.index
    workspace.project.together(records[0], records[1])
    workspace.set_read_options("crm", {"encoding": "cp1250"})

    workspace = open_workspace(path)
    (answer,) = workspace.project.decisions.answers
    assert workspace.project.entity_of(answer.left) == workspace.project.entity_of(answer.right)
    assert workspace.project.table.last_name.dropna().str.startswith("Ž").all()
    assert workspace.get_fixes("crm") == [UPPER_CITY] and len(workspace.project.imports) == 1


def test_chosen_sheet_is_remembered_and_inapplicable_fix_becomes_draft(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        PEOPLE.to_excel(writer, sheet_name="people", index=False)
        wb.datasets.organizations(40)[["name", "phone"]].to_excel(
            writer, sheet_name="firms", index=False
        )
    workspace = open_workspace(path)
    workspace.change_fixes("book", [], [UPPER_SURNAME])
    workspace.compute_matches()
    before = snapshot_project(workspace.project)
    workspace.set_read_options("book", {"sheet": "firms"})
    workspace = open_workspace(path)
    assert workspace.load_import_table("book")[2] == {"sheet": "firms"}
    assert list(workspace.compute_matches().table) == ["name", "phone"]
    assert workspace.view.get_value("draft fixes of book") == UPPER_SURNAME["fixes"]
    workspace.set_read_options("book", {})
    assert snapshot_project(workspace.project) == before


def test_two_tabs_keep_each_others_fixes_roles_and_link_answers(workspace, path):
    def build_choices(*rows):
        references = [[[row, row, f"{row:016x}"] for row in rows], [[0, 0, "f" * 16]]]
        answers = [[row, 0, "same"] for row in rows]
        return {"method": "similar", "id": None, "answers": answers, "rows": references}

    other_tab = open_workspace(path)
    for tab, step, column, row in (
        (workspace, UPPER_CITY, "phone", 1),
        (other_tab, UPPER_SURNAME, "email", 2),
    ):
        tab.change_fixes("crm", [], [step])
        tab.change_roles("crm", {column: None})
        tab.change_link_choices("crm", {}, build_choices(row))
    assert workspace.get_fixes("crm") == [UPPER_CITY, UPPER_SURNAME]
    assert not {"phone", "email"} & set(workspace.fields)
    assert list_answer_groups(workspace.get_link_choices("crm")) == [build_choices(1, 2)]
    workspace.change_link_choices("crm", build_choices(1), build_choices())
    assert list_answer_groups(other_tab.get_link_choices("crm")) == [build_choices(2)]


def test_download_has_every_source_in_file_order(workspace, path):
    workspace.project.add(PEOPLE[100:120][::-1], source="crm")
    rows = workspace.build_labelled_table(workspace.compute_matches())
    assert rows.id.tolist() == [*PEOPLE.id[:100], *PEOPLE.id[100:120][::-1]]
    workspace.project.add(PEOPLE[120:], source="web", id="id")
    workspace.change_fixes("crm", [], [UPPER_CITY])
    rows = workspace.build_labelled_table(workspace.compute_matches())
    assert list(rows)[:3] == ["cluster_id", "source", "source_id"]
    assert rows.source_id.tolist()[:100] == PEOPLE.id[:100].tolist()
    labels = rows.set_index(["source", "source_id"]).cluster_id
    assert to_partition(labels) == to_partition(workspace.project.labels)


def test_points_survive_role_change_and_returning_to_learned_scores_restores_ids(workspace):
    entity_ids = get_entity_ids(workspace.project)
    workspace.tuning.select_points(["first_name", "last_name", "city"])
    workspace.tuning.commit()
    assert get_entity_ids(workspace.project) != entity_ids
    workspace.tuning.select_points(None)
    workspace.tuning.commit()
    assert get_entity_ids(workspace.project) == entity_ids
    workspace.tuning.select_points(["first_name", "last_name", "city"])
    workspace.tuning.commit()
    workspace.change_roles("crm", {"city": None})
    assert list(workspace.compute_matches().run.scorer.points_rule.points) == [
        "first_name",
        "last_name",
    ]


def test_purge_erases_uploads_link_answers_and_drafts(workspace):
    upload = workspace.root_directory.uploads_directory / "0123" / "web.csv"
    upload.parent.mkdir(parents=True)
    workspace.project.add(write_file(PEOPLE[100:].assign(city="Secretville"), upload), id="id")
    step = {"checks": "C: city <> 'Secretville'", "fixes": "C: city := 'Secreton'"}
    workspace.change_fixes("web", [], [step])
    workspace.save_fixes_as_draft("web", [step])
    group = {"method": "similar", "id": None, "answers": [["Secret row", 0, "same"]]}
    workspace.change_link_choices("web", {}, group)
    workspace.project.remove("web")
    workspace.purge_source("web")
    for file in workspace.root_directory.projects_directory.rglob("*.*"):
        content = (
            pd.read_parquet(file).to_csv().encode()
            if file.suffix == ".parquet"
            else file.read_bytes()
        )
        assert b"Secret" not in content, file
    assert len(workspace.compute_matches().table) == 100
