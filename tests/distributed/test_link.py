import dask
import dask.dataframe as dd
import pandas as pd
import pytest

import workbench as wb
from tests.catalogs import generate_catalogs


@pytest.fixture
def tables(people):
    """Two tables. The right has full names, day-first dates, other headers and duplicate rows."""
    left, right = people[::2], pd.concat([people[1::2], people[:40:2].set_axis(range(-20, 0))])
    dates = pd.to_datetime(right["birth_date"], errors="coerce", format="ISO8601")
    names = right["first_name"].fillna("") + " " + right["last_name"].fillna("")
    columns = {"name": names, "born": dates.dt.strftime("%d/%m/%Y"), "tel": right["phone"]}
    return left, pd.DataFrame(columns | {"city": right["city"]}).sort_index()


def sort_links(table):
    return table.sort_values(list(table)).reset_index(drop=True)


def test_distributed_links_match_local_links(workers, tables, tmp_path):
    local = wb.link(*tables)
    actual = wb.link(dd.from_pandas(tables[0], 3), tables[1], client=workers)
    assert actual.columns == local.columns and actual.summary.links > 100
    assert actual.summary == {
        key: value for key, value in local.summary.items() if key != "to_review"
    }
    pairs = workers.compute(actual.at(0.9).pairs).result().reset_index(drop=True)
    pd.testing.assert_frame_equal(pairs, local.at(0.9).pairs)
    actual.export(tmp_path / "out")
    pd.testing.assert_frame_equal(sort_links(wb.read(tmp_path / "out")), sort_links(local.joined))


def test_model_trained_on_sample_gives_same_links_locally(tables):
    with dask.config.set({"workbench.sample-rows": 800}):
        actual = wb.link(*(dd.from_pandas(table, 2) for table in tables), relation="one_to_one")
    local = wb.link(*tables, model=actual.model, relation="one_to_one")
    assert actual.model.is_trained and len(local.pairs) > 100
    pd.testing.assert_frame_equal(actual.pairs.compute().reset_index(drop=True), local.pairs)


def test_invalid_arguments_raise_descriptive_errors(tables):
    left = dd.from_pandas(tables[0][:50], 1)
    with pytest.raises(wb.WorkbenchError, match="not known"):
        wb.link(left, tables[1][:50], relation="one_to_on")
    with pytest.raises(wb.WorkbenchError, match="no rows"):
        wb.link(left, tables[1][:0])


def test_catalogs_within_the_sample_give_the_local_links():
    left, right = generate_catalogs(400, 300)
    actual = wb.link(dd.from_pandas(left, 2), right)
    expected = wb.link(left, right).pairs
    pd.testing.assert_frame_equal(actual.pairs.compute().reset_index(drop=True), expected)


def test_catalogs_beyond_the_sample_need_review():
    left, right = generate_catalogs(400, 300)
    with dask.config.set({"workbench.sample-rows": 500}):
        links = wb.link(dd.from_pandas(left, 2), right)
    assert links.needs_review and "workbench.sample-rows" in " ".join(links.notes)


def test_partitions_translate_codes_and_split_dates_as_local_tables_do(tables):
    left = tables[0].assign(grade=[f"g{index % 4}" for index in range(len(tables[0]))])
    right = left[["first_name", "last_name", "phone"]].assign(
        level=left["grade"].map({"g0": 7, "g1": 5, "g2": 9, "g3": 2}),
        born=pd.to_datetime(left["birth_date"], errors="coerce", format="ISO8601").dt.year,
    )
    local = wb.link(left, right)
    actual = wb.link(*(dd.from_pandas(table, 3) for table in (left, right)))
    assert {"grade": "level", "birth_date (year)": "born"}.items() <= actual.columns.items()
    assert "translated_codes" in [diagnostic.code for diagnostic in actual.diagnostics]
    pd.testing.assert_frame_equal(actual.pairs.compute().reset_index(drop=True), local.pairs)
