import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import workbench as wb
from tests.widgets.app.helpers import create_workbench, go_to_step, split_cluster
from workbench.widgets import Workbench
from workbench.workspace import jobs
from workbench.workspace.view_state import STATE_FILE_NAME
from workbench.workspace.workspace import Workspace

PEOPLE = wb.datasets.people(200).drop(columns="entity")
FIX = {
    "checks": "Loud: city = UPPER(city)",
    "fixes": "Loud: city := UPPER(city)",
    "definitions": "",
}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wb.write(PEOPLE, path := tmp_path / "list.csv")
    return path


def test_sample_is_matched_when_no_file_is_given(tmp_path):
    app = create_workbench(folder=tmp_path)
    assert app.workspace.is_sample and app.step_bar.value == "Match"
    assert "entity" not in app.matches.roles
    assert "wrong pair" in app.panel.tuner.summary_tiles.value


def test_new_kernel_restores_session_state(file):
    app = create_workbench(file)
    go_to_step(app, "Load").role_table.assign_role(list(PEOPLE).index("phone"), "")
    go_to_step(app, "Fix").checks = "Half: typed ="
    go_to_step(app, "Match").tuner.slider.value = 0.9
    jobs.wait()
    split_cluster(app)
    jobs.wait()
    labels = app.panel.matches.labels
    go_to_step(app, "Search").query = {"last_name": "smith"}

    restored = create_workbench()
    assert restored.step_bar.value == "Search" and restored.panel.query == {"last_name": "smith"}
    assert go_to_step(restored, "Fix").checks == "Half: typed ="
    matches = go_to_step(restored, "Match").matches
    assert matches.labels.equals(labels) and "phone" not in matches.roles
    assert matches.threshold == 0.9 and matches.decisions.answers
    exec(restored.panel.code, namespace := {})
    assert namespace["matches"].labels.equals(labels)


def test_staged_threshold_affects_master_list_only_after_commit(file):
    app = create_workbench(file)
    before = app.project.labels
    app.panel.tuner.slider.value = 0.99999
    jobs.wait()
    assert app.project.labels.equals(before)
    app.panel.keep_button.click()
    jobs.wait()
    assert app.project.labels.nunique() == app.panel.matches.summary.clusters > before.nunique()


def test_fixes_preserve_decisions_and_download_preserves_file_layout(file):
    table = PEOPLE.drop(columns="id").assign(source="crm", Source_ID="x")
    wb.write(table, file)
    app = create_workbench(file)
    split_cluster(app)
    jobs.wait()
    answers = app.matches.decisions.answers
    app.workspace.change_fixes("list", [], [FIX])
    matches = app.matches
    assert matches.decisions.answers == answers
    rows = app.workspace.build_labelled_table(matches)
    assert list(rows) == ["cluster_id", *table]
    assert rows.last_name.tolist() == table.last_name.tolist()
    assert rows.city.tolist() == table.city.str.upper().tolist()
    assert rows.cluster_id.nunique() == matches.summary.clusters


def test_modified_file_is_offered_as_import_and_deleted_file_changes_nothing(file):
    ids = create_workbench(file).project.labels
    wb.write(PEOPLE[:-10], file)
    app = create_workbench()
    assert app.project.labels.equals(ids) and "list.csv has changed" in app.file_notice.text
    app.file_notice.buttons["Preview the import"].click()
    jobs.wait()
    view = app.panel.add_file_view
    assert (view.preview.summary.unchanged, view.preview.summary.removed) == (190, 10)
    view.add_button.click()
    jobs.wait()
    file.unlink()
    app = create_workbench()
    for step in app.steps:
        go_to_step(app, step)
    assert not app.file_notice.text and (app.project.labels == ids[:-10]).mean() > 0.95


def test_directive_is_applied_and_removed(file):
    app = create_workbench(file)
    builder = go_to_step(app, "Directive")
    builder.directives = ["last_name;&zip"]
    clear_button, apply_button = builder.actions.children
    apply_button.click()
    jobs.wait()
    assert app.step_bar.value == "Match" and app.project.directive == builder.directives
    clear_button.click()
    jobs.wait()
    assert app.project.directive == []


def test_points_scoring_is_restored_and_leaves_project_unchanged(file):
    app = create_workbench(file)
    version = app.project.version
    app.panel.scoring.value = True
    jobs.wait()
    app.panel.tuner.fields.points["last_name"].value = 2.5
    jobs.wait()
    restored = create_workbench()
    assert restored.panel.tuner.fields.points["last_name"].value == 2.5
    assert restored.panel.matches.labels.equals(app.panel.matches.labels)
    assert restored.project.version == version
    exec(restored.panel.code, namespace := {})
    assert namespace["matches"].labels.equals(app.panel.matches.labels)


def test_concurrent_tabs_preserve_decisions_and_settings(file):
    tabs = [Workbench(file) for _ in range(5)]
    jobs.wait()
    for number, tab in enumerate(tabs):
        split_cluster(tab, number)
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda n: tabs[n % 5].workspace.view.save(**{f"key{n}": n}), range(50)))
    jobs.wait()
    assert [tab.error + tab.panel.explorer.error for tab in tabs] == [""] * 5
    assert tabs[0].project.history.action.value_counts().to_dict() == {"decide": 5, "add": 1}
    assert [tabs[0].workspace.view.get_value(f"key{n}") for n in range(50)] == list(range(50))


def test_table_and_project_can_be_opened(tmp_path):
    first = create_workbench(PEOPLE, folder=tmp_path)
    split_cluster(first)
    jobs.wait()
    assert create_workbench(PEOPLE.copy(), folder=tmp_path).matches.decisions.answers
    project_app = create_workbench(first.project, folder=tmp_path, steps=["Review"])
    assert list(project_app.steps) == ["Load", "Review", "Sources", "History"]
    assert project_app.panel.decisions.answers == first.matches.decisions.answers


def test_unreadable_file_shows_error_and_is_not_resumed(file):
    create_workbench(file)
    (invalid_file := file.with_name("bad.csv")).write_text("<html><body>Sign in</body></html>")
    assert "web page" in create_workbench(invalid_file).panel.error
    assert create_workbench().workspace.name == "list.csv"


def test_session_outside_root_or_of_newer_version_is_rejected(file):
    (inside := file.parent / "inside").mkdir()
    workspace = Workspace.from_source(file, inside)
    workspace.view.save(step="Load")
    assert Workspace.list_recent(inside) == []
    (state := workspace.directory / STATE_FILE_NAME).write_text(
        newer_state := json.dumps({"version": 99})
    )
    assert "another version" in create_workbench(file, folder=inside).error
    assert state.read_text() == newer_state


def test_decisions_and_entity_ids_survive_another_id_column(file):
    wb.write(PEOPLE.assign(old=range(200), new=range(199, -1, -1)), file)
    app, old_index = create_workbench(file), PEOPLE.shape[1]
    go_to_step(app, "Load").role_table.assign_role(old_index, "id")
    assert ("list", "0") in go_to_step(app, "Match").matches.table.index
    split_cluster(app)
    labels, answers = app.project.labels, app.project.decisions.answers

    go_to_step(app, "Load").role_table.assign_role(old_index + 1, "id")

    def rename_record(record):
        return "list", str(199 - int(record[1]))

    assert dict(app.project.labels) == {rename_record(key): labels[key] for key in labels.index}
    assert {answer.pair for answer in app.project.decisions.answers} == {
        frozenset(map(rename_record, answer.pair)) for answer in answers
    }


def test_refused_role_change_is_reported_and_not_displayed(file):
    app = create_workbench(file)
    load = go_to_step(app, "Load")
    roles = load.roles
    load.role_table.assign_role(list(PEOPLE).index("state"), "id")
    jobs.wait()
    assert "repeated" in app.error and "=" not in app.error
    assert app.panel.roles == app.workspace.get_roles("list") == roles


def test_focused_app_stores_its_step_separately(file):
    create_workbench(file, steps=["Match", "Directive"])
    assert create_workbench(file, steps=["Review", "Match"]).step_bar.value == "Review"


def test_next_applies_edited_directive_and_match_reminds_of_drafts(file):
    app = create_workbench(file)
    go_to_step(app, "Fix").add("Loud: city = UPPER(city)", "Loud: city := UPPER(city)")
    go_to_step(app, "Directive").directives = ["last_name"]
    assert set(go_to_step(app, "Match").draft_notice.buttons) == {"Go to Fix", "Go to Directive"}
    go_to_step(app, "Directive")
    app.next_button.click()
    assert app.project.directive == ["last_name"]
    assert "directive" not in app.panel.draft_notice.text


def test_column_switch_on_match_is_saved_and_switching_back_restores_ids(file):
    app = create_workbench(file)
    labels = app.project.labels
    app.panel.tuner.entity.buttons["email"].click()
    assert "email" not in app.project.roles and "email" not in go_to_step(app, "Load").roles
    go_to_step(app, "Match").tuner.entity.buttons["email"].click()
    assert app.project.labels.equals(labels)
