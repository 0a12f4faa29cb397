import datetime

import pandas as pd
import polars as pl
import pytest

import workbench as wb
from workbench.io.tables import as_table


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(100).drop(columns="entity", errors="ignore")


@pytest.mark.parametrize("convert", [pl.from_pandas, lambda table: pl.from_pandas(table).lazy()])
def test_frame_gives_the_result_of_pandas(people, convert):
    assert wb.dedupe(convert(people)).labelled.equals(wb.dedupe(people).labelled)


def test_dtypes_are_preserved_and_writable(tmp_path):
    frame = pl.DataFrame(
        {
            "id": pl.Series([2**62 + 1, None]),
            "level": pl.Series(["a", None], dtype=pl.Enum(["a"])),
            "city": pl.Series(["Ely", "Ulm"], dtype=pl.Categorical),
            "born": [datetime.date(2000, 1, 2), None],
            "tags": [["x", "y"], []],
            "person": [{"name": "Ann"}, None],
            "data": [b"a", None],
            "nothing": [None, None],
        }
    )
    assert as_table(frame)["id"].tolist() == [2**62 + 1, pd.NA]
    assert len(wb.profile(frame).summaries) >= frame.width
    for name in "t.csv", "t.parquet", "t.xlsx", "t.duckdb":
        wb.write(frame, tmp_path / name)
        assert wb.read(tmp_path / name).iloc[0, :4].map(str).tolist() == [
            str(2**62 + 1),
            "a",
            "Ely",
            "2000-01-02",
        ]


def test_series_is_accepted_as_a_column():
    lines = pl.Series("address", ["12 Elm Street", None])
    expected = pd.Series(["12 Elm Street", None], name="address")
    assert wb.normalize_addresses(lines).equals(wb.normalize_addresses(expected))
    assert wb.split_addresses(lines).equals(wb.split_addresses(expected))
    assert wb.levenshtein(lines, "12 Elm St").tolist() == [4, pd.NA]
    assert wb.dedupe(lines).table.columns.tolist() == ["address"]


def test_series_is_accepted_as_ground_truth(people):
    matches = wb.dedupe(people)
    truth = matches.labelled["cluster_id"]
    assert matches.evaluate(pl.from_pandas(truth)) == matches.evaluate(truth)


def test_result_converts_to_polars(people):
    assert pl.from_pandas(wb.dedupe(people).labelled).height == 100
