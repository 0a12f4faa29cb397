"""`exclude=`: an excluded column has no effect on matching, and stays in the results."""

import dask.dataframe as dd
import pytest

import workbench as wb


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(300).drop(columns="entity")


@pytest.mark.parametrize("exclude", ["email", ["EMAIL"], {"email"}, ("email", "email")])
def test_dedupe_equals_that_of_the_table_without_the_column(people, exclude):
    matches = wb.dedupe(people, exclude=exclude)
    assert matches.labels.equals(wb.dedupe(people.drop(columns="email")).labels)
    assert "email" in matches.labelled and "email" not in matches.roles
    assert matches.schema.set_index("column").reason["email"] == "not selected"


def test_exclude_outranks_fields(people):
    arguments = {"fields": ["last_name", "phone", "email"], "exclude": ["email"]}
    assert set(wb.dedupe(people, **arguments).roles) == {"last_name", "phone"}
    assert set(wb.link(people[:150], people[150:], **arguments).columns) == {"last_name", "phone"}


def test_link_excludes_columns_of_either_table(people):
    right = people[150:].rename(columns={"phone": "telephone"})
    links = wb.link(people[:150], right, exclude=["telephone", "email"])
    assert {"phone", "email"}.isdisjoint(links.columns) and "last_name" in links.columns
    assert any("telephone" in name for name in links.joined)


def test_invalid_exclusions_are_refused(people):
    with pytest.raises(wb.WorkbenchError, match=r"exclude: there is no column 'emial'.*email"):
        wb.dedupe(people, exclude=["emial"])
    with pytest.raises(wb.WorkbenchError, match=r"exclude: there is no column 'emial'.*email"):
        wb.link(people, people, exclude=["emial"])
    with pytest.raises(wb.WorkbenchError, match="leaves no column"):
        wb.dedupe(people, exclude=people.columns)
    with pytest.raises(wb.WorkbenchError, match="which the model compares"):
        wb.dedupe(people, exclude="email", model=wb.dedupe(people).model)


def test_command_and_recipe_keep_the_exclusion(cli, tmp_path, people):
    wb.write(people, tmp_path / "people.csv", exact=True)
    result = cli("dedupe", "people.csv", "--exclude", "EMAIL", "--recipe", "recipe.toml")
    assert result.returncode == 0 and "email (" not in result.stderr
    assert wb.Recipe.load(tmp_path / "recipe.toml").run().settings.exclude == ["email"]


def test_dask_excludes_the_column(people):
    left, right = (dd.from_pandas(table, 2) for table in (people[:150], people[150:]))
    assert "email" not in wb.dedupe(left, exclude=["email"]).roles
    assert "email" not in wb.link(left, right, exclude=["email"]).columns
