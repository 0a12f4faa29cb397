from pathlib import Path

import pandas as pd
import pytest

import workbench as wb

DATA_DIRECTORY = Path(__file__).parents[2] / "data"


@pytest.fixture(params=["people", "organizations", "buildings"])
def generate_sample(request):
    return getattr(wb.datasets, request.param)


def test_stored_csv_equals_generator_output(generate_sample):
    stored_table = pd.read_csv(
        DATA_DIRECTORY / f"{generate_sample.__name__}.csv",
        dtype="str",
        keep_default_na=False,
        na_values=[""],
    )
    pd.testing.assert_frame_equal(stored_table, generate_sample(500))


@pytest.mark.parametrize("row_count", [0, 1, 2, 3, 7, 1000])
def test_any_row_count_yields_string_columns_unique_ids_and_labels(generate_sample, row_count):
    table = generate_sample(row_count)
    assert len(table) == row_count
    assert list(table.columns) == list(generate_sample(10).columns)
    assert (table.dtypes == "str").all()
    assert table["id"].is_unique
    assert table["entity"].notna().all()


def test_output_is_determined_by_seed(generate_sample):
    assert generate_sample(200, seed=3).equals(generate_sample(200, seed=3))
    assert not generate_sample(200, seed=3).equals(generate_sample(200, seed=4))


def test_a_third_of_rows_are_duplicates_and_few_are_identical(generate_sample):
    table = generate_sample(2000)
    assert table["entity"].nunique() == 1300
    assert table.drop(columns=["id", "updated", "entity"]).duplicated().sum() < 70


@pytest.mark.parametrize(
    ("row_count", "seed", "message"),
    [(-1, 0, "rows must be"), (2.5, 0, "rows must be"), (5, "x", "seed"), (10**9, 0, "at most")],
)
def test_invalid_argument_error_names_the_parameter(generate_sample, row_count, seed, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        generate_sample(row_count, seed)


def test_phones_and_domains_use_reserved_ranges():
    people, organizations = wb.datasets.people(3000), wb.datasets.organizations(3000)
    digits = (
        pd.concat([people["phone"], organizations["phone"]])
        .dropna()
        .str.replace(r"\D", "", regex=True)
    )
    assert set(digits.str[3:6]) == {"555", "000"}
    assert people["email"].dropna().str.fullmatch(r"n/a|.+@example\.(com|net|org)").all()
    assert organizations["website"].dropna().str.fullmatch(r"n/a|.+\.example").all()


def test_distinct_people_share_addresses_but_not_emails():
    table = wb.datasets.people(3000)
    assert table.groupby(["last_name", "address"])["entity"].nunique().max() > 1
    assert table[table["email"] != "n/a"].groupby("email")["entity"].nunique().max() == 1


def test_cardinality_grows_with_row_count():
    small_table, large_table = wb.datasets.people(1000), wb.datasets.people(20_000)
    for column in ("last_name", "city", "zip"):
        assert large_table[column].nunique() > 4 * small_table[column].nunique()
