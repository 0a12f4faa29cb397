import dask.dataframe as dd
import pandas as pd
import pytest

import workbench as wb

DIRECTIVES = ["first_name%1;&last_name;city;birth_date", "&phone"]


def assert_same_result(actual, expected):
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected, check_dtype=False)


@pytest.mark.parametrize("id_column", ["numbers", "digits", "text", None])
def test_distributed_index_matches_local_index(people, id_column):
    numbers = pd.Series(people.index * 7919 % 1000, people.index)
    digit_strings = numbers.astype(str)
    columns = {
        "numbers": numbers,
        "digits": digit_strings,
        "text": digit_strings.mask(numbers == 5, "x"),
    }
    table = people.assign(**{id_column: columns[id_column]}) if id_column else people
    local = wb.build_index(table, DIRECTIVES[:1], id=id_column, max_edit_distance=0)
    actual = wb.build_index(
        dd.from_pandas(table, 3), DIRECTIVES[:1], id=id_column, max_edit_distance=0
    )
    assert_same_result(actual.clusters.compute(), local.clusters)
    assert actual.summary.items() <= local.summary.items()


def test_distributed_index_queries_match_local_index(workers, people, tmp_path):
    table = people.assign(key=people.index // 5)
    local = wb.build_index(table, DIRECTIVES, id="key")
    actual = wb.build_index(table, DIRECTIVES, id="key", client=workers)
    assert_same_result(actual.sizes, local.sizes)
    assert_same_result(actual.related([4, 100, -1]), local.related([4, 100, -1]))
    assert_same_result(actual.search(people[:9], limit=4), local.search(people[:9], limit=4))
    assert actual.search({"last_name": "nobody"}).empty
    assert_same_result(workers.compute(actual.lookup_table()).result(), local.lookup_table())
    assert actual.export(tmp_path / "out").rows == len(table)


def test_invalid_ids_are_rejected(people):
    table = dd.from_map(lambda index: people[index::2].reset_index(drop=True), [0, 1])
    with pytest.raises(wb.WorkbenchError, match="labels repeat"):
        wb.build_index(table, DIRECTIVES, id=None)
    with pytest.raises(wb.WorkbenchError, match="null or empty"):
        wb.build_index(table, DIRECTIVES, id="email")
