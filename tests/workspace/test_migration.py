"""A version 1 `session.json` becomes log entries. Its keys are those that release 0.1.0 wrote."""

import json
import shutil
from pathlib import Path

import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids
from tests.workspace.helpers import UPPER_CITY, UPPER_SURNAME, open_workspace
from workbench.workspace.linking.choices import list_answer_groups

STORED_DIRECTORY = Path(__file__).parents[1] / "compatibility" / "version_1"
LINK_CHOICES = {
    "files": [None, {"path": "other.csv", "options": {}}],
    "method": "similar",
    "columns": [["email", "email"]],
    "uses": [],
    "relation": "one_to_one",
    "id": None,
    "answers": [[3, 4, "same"]],
    "rows": [[[3, 3, "a" * 16]], [[4, 4, "b" * 16]]],
    "threshold": 0.6,
}


@pytest.fixture
def path(tmp_path):
    return shutil.copytree(STORED_DIRECTORY, tmp_path / "version_1") / "people.csv"


def edit_session(path, **values):
    (session_path,) = path.parent.glob("workbench-projects/*/session.json")
    session_path.write_text(json.dumps(document := json.loads(session_path.read_text()) | values))
    return session_path, document


def test_matched_session_changes_neither_log_nor_ids(path):
    project = wb.Project(edit_session(path)[0].with_name("project"))
    version, entity_ids = project.version, get_entity_ids(project)
    workspace = open_workspace(path)
    assert not workspace.find_changed_files() and len(workspace.get_fixes("people")) == 1
    assert (workspace.project.version, get_entity_ids(workspace.project)) == (version, entity_ids)
    workspace.change_fixes("people", [UPPER_CITY], [])
    cities = workspace.project.table.city["people"].sort_index()
    assert cities.fillna("").tolist() == wb.read(path).city.fillna("").tolist()


@pytest.mark.parametrize("was_matched", [True, False])
def test_pending_settings_answers_and_drafts_are_migrated(path, was_matched):
    roles = {name: role for name, role in edit_session(path)[1]["roles"].items() if name != "phone"}
    points = {"name": "points", "points": {"email": 3.0, "last_name": 1.0}, "min_total": 3.0}
    session_path, document = edit_session(
        path,
        roles=roles,
        fixes=[UPPER_CITY, UPPER_SURNAME],
        directive=["last_name"],
        distance=0,
        link=LINK_CHOICES,
        by_points=True,
        points={"fields": {"last_name": "surname", "email": "email"}, "scorer": points},
        draft_checks="Half: typed =",
        query={"city": "ely"},
        step="Fix",
    )
    if not was_matched:
        shutil.rmtree(session_path.with_name("project"))
    version = open_workspace(path).project.version
    session_path.write_text(json.dumps(document))  # As if the migration had been interrupted.
    workspace = open_workspace(path)
    assert workspace.project.version == version
    assert workspace.get_roles("people") == roles and len(workspace.get_fixes("people")) == 2
    assert workspace.project.directive == ["last_name"] and workspace.config.max_edit_distance == 0
    matches = workspace.compute_matches()
    assert (matches.threshold, matches.run.scorer.max_score) == (3, 4)
    choices = workspace.get_link_choices("people")
    assert list_answer_groups(choices) == list_answer_groups(LINK_CHOICES)
    assert (choices["files"], choices["threshold"]) == (LINK_CHOICES["files"], 0.6)
    view = json.loads(session_path.read_text())
    assert (view["version"], view["step"], view["query"]) == (2, "Fix", {"city": "ely"})
    assert view["draft checks of people"] == "Half: typed =" and "fixes" not in view


def test_fix_of_missing_header_becomes_draft(path):
    stale_step = {"checks": "A: town <> ''", "fixes": "A: town := 'x'"}
    edit_session(path, fixes=[UPPER_CITY, stale_step])
    workspace = open_workspace(path)
    assert workspace.view.get_value("draft fixes of people") == stale_step["fixes"]
    assert len(workspace.compute_matches().table) == 120
