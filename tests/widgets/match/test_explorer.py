import pytest

import workbench as wb
from tests.widgets.helpers import run_copied_code
from workbench.widgets import ClusterExplorer
from workbench.workspace import jobs

PEOPLE = wb.datasets.people(300).drop(columns="entity").set_index("id")


@pytest.fixture(scope="module")
def matches():
    return wb.dedupe(PEOPLE)


@pytest.fixture
def explorer(matches):
    widget = ClusterExplorer(matches)
    jobs.wait()
    widget.filter_dropdown.value = "3 rows or more"
    jobs.wait()
    yield widget
    jobs.wait()


def select_rows(table, *rows):
    table.handle_message({"event": "select", "rows": list(rows)})
    jobs.wait()


def click_button(button):
    assert not button.disabled
    button.click()
    jobs.wait()


def get_displayed_rows(explorer):
    return PEOPLE.index[explorer.members.rows].tolist()


def is_same_cluster(explorer, labels):
    return explorer.matches.labels[labels].nunique() == 1


def test_riskiest_cluster_is_open_with_its_weakest_link_explained(matches):
    explorer = ClusterExplorer(matches)
    jobs.wait()
    riskiest = matches.clusters.cluster_id[0]
    assert get_displayed_rows(explorer) == matches.members(riskiest).index.tolist()
    weakest = matches.links(riskiest).query("merge").nsmallest(1, "score").iloc[0]
    assert PEOPLE.index[list(explorer.evidence.pair)].tolist() == [weakest.left, weakest.right]
    assert [link["kind"] for link in explorer.evidence.graph.data["links"]].count("weakest") == 1


def test_search_matches_words_across_columns_and_finds_singletons(explorer, matches):
    singleton_labels = matches.crosswalk.query("cluster_size == 1").index
    row = PEOPLE.loc[singleton_labels].dropna().iloc[0]
    explorer.filter_dropdown.value = "All clusters"
    explorer.search.value = f"{row.email.upper()} {row.city}"
    jobs.wait()
    assert get_displayed_rows(explorer) == [row.name]
    explorer.search.value = "(no such [text"
    jobs.wait()
    assert explorer.cluster_id is None and not explorer.error


def test_split_is_applied_exported_as_code_and_undoable(explorer, matches):
    rows = get_displayed_rows(explorer)
    select_rows(explorer.members, 0)
    click_button(explorer.split_button)
    assert get_displayed_rows(explorer) and rows[0] not in get_displayed_rows(explorer)
    assert explorer.matches.at(0.001).labels[rows[:2]].nunique() == 2
    namespace = run_copied_code(explorer)
    assert namespace["matches"].labels.equals(explorer.matches.labels)
    click_button(explorer.undo_button)
    assert explorer.matches.labels.equals(matches.labels)


@pytest.mark.parametrize("merge_clusters", [False, True])
def test_staged_row_is_explained_then_moved_or_merged(explorer, merge_clusters):
    first = get_displayed_rows(explorer)
    select_rows(explorer.members, 1)
    click_button(explorer.hold_button)
    select_rows(explorer.clusters, 1)
    second = get_displayed_rows(explorer)
    assert "Why not" in explorer.evidence.verdict.value
    click_button(explorer.merge_button if merge_clusters else explorer.move_button)
    assert is_same_cluster(explorer, [first[1], *second])
    assert is_same_cluster(explorer, first) == merge_clusters


def test_contradiction_is_rejected_until_overruled(explorer):
    rows = get_displayed_rows(explorer)
    select_rows(explorer.clusters, 0)
    click_button(explorer.confirm_button)
    select_rows(explorer.members, 0)
    click_button(explorer.split_button)
    assert "decided before" in explorer.error and is_same_cluster(explorer, rows)
    click_button(explorer.overrule_button)
    assert not explorer.error and not is_same_cluster(explorer, rows)


def test_selected_cluster_stays_open_when_threshold_changes(explorer, matches):
    select_rows(explorer.clusters, 3)
    first = get_displayed_rows(explorer)[0]
    explorer.matches = matches.at(0.99999)
    jobs.wait()
    assert first in get_displayed_rows(explorer)


def test_any_two_rows_can_be_compared(explorer):
    pair = PEOPLE.index[[10, 200]].tolist()
    explorer.compare(*pair)
    jobs.wait()
    assert PEOPLE.index[list(explorer.evidence.pair)].tolist() == pair


def test_table_with_repeated_labels_accepts_corrections():
    people = wb.datasets.people(200).drop(columns="entity")
    explorer = wb.widgets.ClusterExplorer(people.set_axis(people.index // 2))
    cluster_count = explorer.matches.summary.clusters
    explorer.members.handle_message({"event": "select", "rows": [0]})
    explorer.split_button.click()
    assert explorer.matches.summary.clusters > cluster_count and not explorer.error
    assert run_copied_code(explorer)["matches"].labels.equals(explorer.matches.labels)


def test_copied_code_of_project_opens_that_project(tmp_path):
    project = wb.Project(tmp_path)
    project.add(wb.datasets.people(200).drop(columns="entity"), source="crm")
    explorer = wb.widgets.ClusterExplorer(project.matches.at(0.9), project)
    jobs.wait()
    explorer.members.handle_message({"event": "select", "rows": [0]})
    explorer.split_button.click()
    assert run_copied_code(explorer)["matches"].labels.equals(explorer.matches.labels)
    assert "wb.Project(" in explorer.code and "pickle" not in explorer.code
