import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import run_copied_code
from workbench.workspace import jobs


@pytest.fixture
def table():
    columns = {
        "key": ["k1", "k2", "k3", "k4"],
        "name": ["Ann Lee", "Anne Lee", "Bob Ray", "Cy Young"],
        "city": ["Ormton", "Ormton", "Aldville", None],
    }
    return pd.DataFrame(columns, index=list("abcd"))


def create_search(*arguments, **options):
    search = wb.widgets.RecordSearch(*arguments, **options)
    jobs.wait()
    assert not search.error
    return search


@pytest.mark.parametrize("id", ["key", None])
def test_typing_finds_records_and_their_cluster_in_index(table, id):
    index = wb.build_index(table, "name%1;city", id=id, max_edit_distance=0)
    search = create_search(table, index)
    assert list(search.fields) == ["name", "city"]
    search.fields["name"].value = "lee, anne"
    jobs.wait()
    assert search.query == {"name": "lee, anne"}
    assert search.hits.index.tolist() == ["b", "a"]
    assert search.selected == "b" and search.members.frame.index.tolist() == ["b", "a"]

    namespace = run_copied_code(search)
    assert namespace["hits"].equals(search.hits)
    assert sorted(namespace["cluster"].index) == ["a", "b"]


def test_new_source_preserves_query_and_updates_clusters():
    people = wb.datasets.people(300).drop(columns="entity")
    matches = wb.dedupe(people)
    members = matches.members(matches.clusters.cluster_id.iloc[0])
    search = create_search(matches, query={"id": members["id"].iloc[0]})
    assert search.fields["id"].value == members["id"].iloc[0]
    assert sorted(search.members.frame.index) == sorted(members.index)

    search.source = stricter = matches.at(1)
    jobs.wait()
    strict_members = stricter.members(stricter.labels[search.selected])
    assert len(search.members.frame) == len(strict_members) < len(members)


def test_added_field_is_searched_and_clear_resets_form(table):
    search = create_search(wb.build_index(table, "name", id="key"))
    search.add_field_dropdown.value = 2
    search.fields["city"].value = "aldvile"
    jobs.wait()
    assert search.hits.index.tolist() == ["c"]
    search.clear_button.click()
    jobs.wait()
    assert (search.fields["city"].value, len(search.hits), search.selected) == ("", 0, None)


def test_only_last_query_is_shown(table):
    search, displayed_hits = create_search(table), []
    search.observe(lambda change: displayed_hits.append(change.new.index.tolist()), "hits")
    with jobs.UI_LOCK:
        for name in ["ann", "bob", "young"]:
            search.query = {"name": name}
    jobs.wait()
    assert displayed_hits == [["d"]]


def test_reserved_column_names_and_duplicate_labels_are_supported():
    table = pd.DataFrame({"score": ["7", "8"], "Cluster": ["x", "y"], 3: [1.0, 2.0]}, index=[0, 0])
    search = create_search(table, query={3: "2"})
    assert search.hits["score"].tolist() == ["8"]


def test_invalid_query_and_source_show_errors(table):
    search = create_search(table)
    search.query = {"nme": "x"}
    assert "Did you mean 'name'?" in search.error
    search.query, search.source = {}, wb.dedupe(table[:2])
    jobs.wait()
    assert "another table" in search.error


def test_copied_code_keeps_roles_threshold_and_corrections_and_rows_are_numbered(tmp_path):
    wb.write(wb.datasets.people(200), tmp_path / "people.csv")
    fields = {"first_name": "given_name", "last_name": "surname", "city": "text"}
    decisions = wb.Decisions(same=[(0, 1)])
    matches = wb.dedupe(tmp_path / "people.csv", fields=fields, decisions=decisions).at(0.9)
    search = create_search(matches, query={"id": matches.table.id[0]})
    namespace = run_copied_code(search)
    assert namespace["matches"].labels.equals(matches.labels)
    assert sorted(namespace["cluster"].index) == sorted(search.members.frame.index)
    assert search.results.page["labels"][0] == "2" and "pickle" not in search.code
