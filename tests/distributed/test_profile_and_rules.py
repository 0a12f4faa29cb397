import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import workbench as wb

RULES = "Phone: LENGTH(phone) > 11; Born: IsoDate(birth_date, 'dmy') < '1990-01-01'"


@pytest.mark.parametrize("sample_size", [100, 33.3])
def test_distributed_profile_matches_local_profile(workers, sample_size, tmp_path):
    table = wb.datasets.buildings(900)
    table["tags"] = [[{"a": n, "b": n * n % 7}] * (n % 3) for n in range(900)]
    table.to_parquet(tmp_path / "t.parquet", row_group_size=50)
    with dask.config.set({"workbench.part-rows": 100}):
        actual = wb.profile(tmp_path / "t.parquet", sample_size=sample_size, client=workers)
    local = wb.profile(tmp_path / "t.parquet", sample_size=sample_size)
    pd.testing.assert_frame_equal(actual.table, local.table)
    assert any(actual.table["correlations"])
    assert actual.alerts["message"].tolist() == local.alerts["message"].tolist() != []


def test_dask_dataframe_profile_matches_pandas_profile(people):
    actual = wb.profile(dd.from_pandas(people, 3))
    pd.testing.assert_frame_equal(actual.table, wb.profile(people).table)


def test_approximate_statistics_are_flagged():
    table = pd.DataFrame({"key": np.arange(20_000), "kind": np.arange(20_000) % 7})
    with dask.config.set({"workbench.profile-values": 5000}):
        actual = wb.profile(dd.from_pandas(table, 3))
    assert actual.table["approximate"].tolist() == [True, False]
    assert actual.table["rec_count"].tolist() == [5000, 20_000]
    for report in actual.to_text(), actual.to_json(), actual.to_html():
        assert "Approximate: with about 20,000 distinct values" in " ".join(report.split())


def test_validate_and_fix_match_local_results(workers, people):
    local, actual = wb.validate(people, RULES), wb.validate(people, RULES, client=workers)
    pd.testing.assert_frame_equal(actual.summary, local.summary)
    assert (actual.examples, actual.rows_failing) == (local.examples, local.rows_failing)
    pd.testing.assert_frame_equal(workers.compute(actual.table).result(), pd.DataFrame(local))
    assert (
        workers.compute(actual.failures("Born")).result().index.equals(local.failures("Born").index)
    )

    fixes = "Phone: phone := NULL; Born: SkipRecord()"
    fixed, expected = wb.fix(actual, fixes), wb.fix(local, fixes)
    assert fixed.summary == expected.summary and len(fixed.logged) == len(expected.log)
    pd.testing.assert_frame_equal(workers.compute(fixed.table).result(), expected.table)


def test_recipe_replays_fixes_on_partitions(people, assert_same_clusters):
    fixed = wb.fix(wb.validate(people, RULES), "Born: SkipRecord()").table
    local = wb.dedupe(fixed)
    assert_same_clusters(local.recipe.run(dd.from_pandas(people, 2)).labels.compute(), local.labels)


def test_partition_dependent_rules_are_rejected(people):
    table = dd.from_pandas(people, 2)
    with pytest.raises(wb.WorkbenchError, match="second argument"):
        wb.validate(table, "A: Day(birth_date) > '1'", definitions="Day(d) := isodate(d)")
    with pytest.raises(wb.WorkbenchError, match="nmae"):
        wb.validate(table, "A: nmae > '1'")
