"""Standing rules of several columns, and the warning of giant clusters."""

import warnings
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.utils.errors import WorkbenchWarning

CELL = st.sampled_from([None, "p", "q", "r"])


@pytest.fixture(scope="module")
def people():
    table = wb.datasets.people(300).drop(columns="entity")
    return table.assign(team=[f"t{row % 60}" for row in range(300)], desk=list("vwxyz") * 60)


def test_rules_are_normalized():
    decisions = wb.Decisions(always=["a", ["b"], ("b", "c"), ["c", "b"]], never=("a", "b"))
    assert decisions.rules == {
        "always": ["a", "b", ["b", "c"]],
        "never": ["a", "b"],
        "one_per": None,
    }
    assert wb.Decisions(**decisions.rules) == decisions
    with pytest.raises(wb.WorkbenchError, match="at least one column"):
        wb.Decisions(always=[[]])
    with pytest.raises(wb.WorkbenchError, match="name of a column"):
        wb.Decisions(never=[[["a"], "b"]])


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=2, max_size=7))
def test_always_links_rows_that_agree_in_all_columns(rows):
    table = pd.DataFrame(rows, columns=list("abc"), dtype="str")
    pairs = wb.Decisions(always=[list("abc")]).to_constraints(table).must_link.tolist()
    complete = [row for row in rows if all(row)]
    assert all(rows[a] == rows[b] and all(rows[a]) for a, b in pairs)
    assert len(pairs) == len(complete) - len(set(complete))


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=2, max_size=7), st.sampled_from([(), "name"]))
def test_never_forbids_only_clusters_that_differ_in_all_columns(rows, always):
    table = pd.DataFrame(rows, columns=["a", "b"], dtype="str").assign(name="Mira Okafor")
    decisions = wb.Decisions(always=always, never=[["a", "b"]])
    labels = wb.dedupe(table, fields=["name"], decisions=decisions).labels

    def is_allowed(*clusters):
        return table.loc[labels.isin(clusters), ["a", "b"]].nunique().min() < 2

    assert all(map(is_allowed, set(labels)))
    if always:
        assert not any(is_allowed(*pair) for pair in combinations(set(labels), 2))


@pytest.mark.parametrize("clusterer", [None, "transitive", wb.Greedy()])
def test_never_needs_every_column_to_differ(clusterer):
    table = pd.DataFrame({"name": "Mira Okafor", "a": ["1", "2"], "b": "1", "c": ["1", "2"]})

    def count_clusters(never):
        decisions = wb.Decisions(never=never)
        matches = wb.dedupe(table, fields=["name"], decisions=decisions, clusterer=clusterer)
        return matches.labels.nunique()

    assert [count_clusters(rule) for rule in ([["a", "b"]], [["a", "c"]], ["a", "b"])] == [1, 2, 2]


def test_giant_cluster_is_reported_before_matching(people, monkeypatch):
    monkeypatch.setattr("workbench.pipeline.dedupe.score_table", None)
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(WorkbenchWarning, match=r"60 of them have desk.*\[\['team', 'desk'\]\]"),
    ):
        wb.dedupe(people, decisions=wb.Decisions(always=["team", "desk"]))


def test_giant_cluster_is_reported_once_and_stays_in_the_notes(people):
    with pytest.warns(WorkbenchWarning, match="force 60 rows"):
        matches = wb.dedupe(people).decide(wb.Decisions(always="desk"))
    with warnings.catch_warnings(action="error"):
        matches = matches.decide(matches.decisions.unsure(0, 1))
        assert any("force 60 rows" in note for note in matches.notes)
        matches = matches.decide(wb.Decisions(always=[["team", "desk"]]))
    assert not any("force" in note for note in matches.notes)


def test_project_applies_a_conjunction_to_later_imports(tmp_path, people):
    project = wb.Project(tmp_path / "project")
    project.add(people[:240], source="first", fields=["first_name", "last_name", "birth_date"])
    with warnings.catch_warnings(action="error"):
        with pytest.raises(WorkbenchWarning):
            project.set_rules(always="desk")
        assert not project.decisions.always
        project.set_rules(always=[["TEAM", "desk"]])
        wb.Project(tmp_path / "project").add(people[240:243], source="second")
    matches = wb.Project(tmp_path / "project").matches
    assert matches.decisions.always == (("team", "desk"),)
    assert (matches.labels.groupby(matches.table.team).nunique() == 1).all()
    with pytest.warns(WorkbenchWarning, match="force"):
        project.add(people[243:].assign(team="t0", desk="v"), source="third")


def test_commands_and_recipe_take_conjunctions(cli, tmp_path, people):
    wb.write(people, tmp_path / "people.csv", exact=True)
    result = cli("dedupe", "people.csv", "--always", "team", "--always", "desk")
    assert result.stderr.count("with --always team+desk.") == 1
    cli("dedupe", "people.csv", "--always", "team+desk", "--recipe", "recipe.toml")
    assert wb.Recipe.load(tmp_path / "recipe.toml").run().decisions.always == (("team", "desk"),)
    wb.Project(tmp_path / "project").add(people, source="first")
    assert cli("set-rules", "project", "--never", "phone+email").returncode == 0
    assert wb.Project(tmp_path / "project").decisions.never == (("phone", "email"),)
    assert cli("set-rules", "absent").returncode == 2 and not (tmp_path / "absent").exists()


def test_rule_on_many_identical_rows_adds_pairs_in_proportion():
    names = ["Alder Mills", "Alder Mils", "Birch Freight"] * 200
    table = pd.DataFrame({"name": names, "batch": [row // 6 for row in range(600)]})
    matches = wb.dedupe(table.assign(key=table.name + table.batch.astype(str)), fields=["name"])
    decided = matches.decide(wb.Decisions(always="key"))
    assert decided.labels.groupby(matches.labels).nunique().max() == 1
    assert decided.labels.nunique() == 2 and len(decided.run.pairs.left) < 50 * len(table)
