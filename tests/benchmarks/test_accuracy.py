"""The accuracy benchmark: loading of labelled tables, perturbations and the printed summary."""

import re

import pandas as pd
import pytest

import workbench as wb
from benchmarks import accuracy
from benchmarks.perturbations import PERTURBATIONS, iter_variants
from benchmarks.tasks import Task

ADDED_COLUMN_COUNTS = {"event columns added": 3, "source column added": 1, "second person added": 3}


@pytest.fixture
def people():
    return wb.datasets.people(200).drop(columns=["id", "updated"])


@pytest.fixture
def link_table(people):
    """A link task in which side b has the header `surname` instead of `last_name`."""
    left = people[::2].assign(source="a")
    right = people[1::2].assign(source="b").rename(columns={"last_name": "surname"})
    return pd.concat([left, right])


@pytest.fixture(params=["people", "link_table"])
def task(request):
    return Task.from_tables(request.getfixturevalue(request.param))


def test_each_link_side_loses_only_its_empty_columns(people, link_table):
    left, right = Task.from_tables(link_table).tables
    assert set(left) == set(people)
    assert set(right) == set(people) - {"last_name"} | {"surname"}


@pytest.mark.parametrize("sources", [["a", "a", "a"], ["a", "b", "c"], ["a", "b", None]])
def test_source_column_without_exactly_two_values_is_rejected(sources):
    with pytest.raises(ValueError, match="'source' must have two values"):
        Task.from_tables(pd.DataFrame({"name": "x", "entity": "1", "source": sources}))


@pytest.mark.parametrize(("name", "column_count"), ADDED_COLUMN_COUNTS.items())
def test_added_columns_are_repeating_strings_and_preserve_the_input(task, name, column_count):
    for original, table in zip(task.tables, PERTURBATIONS[name](task).tables, strict=True):
        pd.testing.assert_frame_equal(table[original.columns], original)
        added = table.drop(columns=original.columns)
        assert added.shape == (len(original), column_count)
        assert (added.dtypes == "str").all() and added.notna().all(axis=None)
        assert added.nunique().between(2, len(added) - 1).all()


def test_added_column_does_not_overwrite_an_existing_one(people):
    task = Task.from_tables(people.assign(amount="1", amount_="2"))
    (table,) = PERTURBATIONS["event columns added"](task).tables
    assert table.columns.is_unique
    assert (set(table["amount"]), set(table["amount_"])) == ({"1"}, {"2"})
    assert table["amount__"].nunique() > 1


def test_shuffling_changes_only_the_column_order(task):
    for variant in task, task.map_tables(lambda table: table[["first_name", "city", "entity"]]):
        shuffled = PERTURBATIONS["columns shuffled"](variant)
        for original, table in zip(variant.tables, shuffled.tables, strict=True):
            assert list(table.columns.drop("entity")) != list(original.columns.drop("entity"))
            pd.testing.assert_frame_equal(table, original, check_like=True)


def test_variants_are_deterministic_and_drop_each_column(task):
    variants = list(iter_variants(task))
    expected_labels = [*PERTURBATIONS, *(f"without {column}" for column in task.columns)]
    assert [label for _, label, _ in variants] == expected_labels
    for (*_, actual), (*_, expected) in zip(variants, iter_variants(task), strict=True):
        assert all(map(pd.DataFrame.equals, actual.tables, expected.tables, strict=True))


def test_summary_averages_f1_and_reports_merged_fraction_separately(
    people, link_table, tmp_path, capsys
):
    distinct_rows = people.drop_duplicates("entity")
    distinct_table = pd.concat(
        [distinct_rows, distinct_rows[:10].assign(entity=list("abcdefghij"))]
    )
    for name, table in {"links": link_table, "rows": people, "distinct_x": distinct_table}.items():
        table.to_parquet(tmp_path / f"{name}.parquet", index=False)
    accuracy.main(["labelled", "--data", str(tmp_path)])
    output = capsys.readouterr().out
    cells = {line.split()[0]: line.split() for line in output.splitlines()}

    dedupe_f1 = wb.dedupe(people.drop(columns="entity")).evaluate(people["entity"]).f1
    assert cells["rows"][5] == f"{dedupe_f1:.4f}"
    mean_f1 = float(re.search(r"mean F1 ([\d.]+), .*\(n=2\)", output)[1])
    assert mean_f1 == pytest.approx((dedupe_f1 + float(cells["links"][5])) / 2, abs=1e-4)
    duplicate_count = wb.dedupe(distinct_table.drop(columns="entity")).summary.duplicates
    assert duplicate_count >= 10
    assert f"mean merged fraction {duplicate_count / len(distinct_table):.4f} (n=1)" in output
    assert re.search(r"mean time .* \(n=3\)", output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["labelled"], "require --data"), (["--data", "."], "not a directory with *.parquet files")],
)
def test_missing_tables_are_a_usage_error(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        accuracy.main(arguments)
    assert message in capsys.readouterr().err
