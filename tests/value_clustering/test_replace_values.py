import copy

import pandas as pd
import pytest

import workbench as wb

REPLACEMENTS = {"Chicgo": "Chicago", "chicago ": "Chicago", 'a "b"\n': "c\\d"}


@pytest.fixture
def path(tmp_path):
    table = wb.datasets.people(60).drop(columns="entity", errors="ignore")
    table["city"] = ["Chicago"] * 56 + ["Chicgo", "chicago ", "York", None]
    wb.write(table, tmp_path / "people.csv")
    return tmp_path / "people.csv"


@pytest.mark.parametrize("dtype", ["str", object, "category", "string[pyarrow]"])
def test_whole_values_are_replaced_once_in_a_copy(dtype):
    table = pd.DataFrame({"x": ["a", "b", "ab", None], "y": "a"}, index=[3, 3, 1, 0], dtype=dtype)
    original = table.copy()
    replaced = wb.replace_values(table, "x", {"a": "b", "b": "c"})
    assert replaced["x"].dropna().tolist() == ["b", "c", "ab"]
    assert replaced["y"].equals(table["y"]) and replaced["x"].dtype == dtype
    assert table.equals(original) and not table.attrs


def test_numeric_column_keeps_its_dtype_or_is_refused():
    table = pd.DataFrame({"x": [1, 2]})
    assert wb.replace_values(table, "x", {1: 3})["x"].tolist() == [3, 2]
    with pytest.raises(wb.WorkbenchError, match="cannot hold 'one'"):
        wb.replace_values(table, "x", {1: "one"})


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"a": None}, "incomplete"),
        (pd.DataFrame({"value": ["a", "a"], "canonical": ["b", "c"]}), "more than one"),
        (pd.DataFrame({"value": ["a"]}), "no column 'canonical'"),
    ],
)
def test_invalid_replacements_are_refused(replacements, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.replace_values(pd.DataFrame({"x": ["a"]}), "x", replacements)


def test_replacements_are_not_copied_with_attrs():
    attrs = wb.replace_values(pd.DataFrame({"x": ["a"]}), "x", {"a": "b"}).attrs
    assert copy.deepcopy(attrs)["fixes"][0]["replacements"] is attrs["fixes"][0]["replacements"]


def test_recipe_replays_replacements(path, tmp_path):
    wb.dedupe(wb.replace_values(path, "city", REPLACEMENTS)).recipe.save(tmp_path / "r.toml")
    replayed = wb.Recipe.load(tmp_path / "r.toml").run()
    assert set(replayed.table["city"].dropna()) == {"Chicago", "York"}
    assert replayed.table.attrs["fixes"][0]["replacements"] == REPLACEMENTS


def test_project_applies_replacements_to_the_next_file(path, tmp_path):
    wb.Project(tmp_path / "project").add(
        wb.replace_values(path, "city", REPLACEMENTS), source="crm"
    )
    project = wb.Project(tmp_path / "project")
    project.add(
        wb.datasets.people(5, seed=1)[list(wb.read(path))].assign(city="Chicgo"), source="crm"
    )
    assert len(project) == 65
    assert set(project.matches.table["city"].dropna()) == {"Chicago", "York"}


def test_command_writes_a_mapping_and_applies_the_edited_one(cli, path, tmp_path):
    result = cli("values", path, "CITY", "--mapping", "m.csv", "-o", "all.csv")
    assert "2 of 4 values would change, in 1 group and 2 rows." in result.stdout
    assert set(wb.read(tmp_path / "all.csv")["city"].dropna()) == {"Chicago", "York"}
    mapping = tmp_path / "m.csv"
    mapping.write_text(mapping.read_text().replace("Chicgo,1,Chicago", "Chicgo,1,Chico"))
    assert cli("values", path, "city", "--apply", "m.csv", "-o", "edited.csv").returncode == 0
    assert set(wb.read(tmp_path / "edited.csv")["city"].dropna()) == {"Chicago", "Chico", "York"}
    assert cli("values", path, "city", "-o", path).returncode == 2
