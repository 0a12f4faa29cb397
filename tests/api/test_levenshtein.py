import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb


def test_pairs_by_position_and_keeps_the_first_index():
    a = pd.Series(["kitten", "青葉商店", "", None], index=list("wxyz"))
    b = pd.Series(["sitting", "青葉商会", "oak", "elm"], index=list("zyxw"))
    expected = pd.Series([3, 1, 3, None], list("wxyz"), "Int32", name="distance")
    pd.testing.assert_series_equal(wb.levenshtein(a, b), expected)


@pytest.mark.parametrize(
    "create_column",
    [
        list,
        tuple,
        np.array,
        pa.array,
        pd.Index,
        pd.Categorical,
        lambda v: pd.Series(v, dtype=object),
    ],
)
def test_accepts_all_column_types(create_column):
    assert wb.levenshtein(
        create_column(["form", "Oak"]), create_column(["from", "oak"])
    ).tolist() == [2, 1]


def test_sliced_column_gives_correct_distances():
    words = pd.Series(["zzzzzz", "oak", "oar", "bar"])
    assert wb.levenshtein(words[1:3], words[2:]).tolist() == [1, 1]


def test_scalar_string_is_broadcast():
    assert wb.levenshtein("oak", ["oak", "soak"]).tolist() == [0, 1]
    assert wb.levenshtein([204, 214.0], "204").tolist() == [0, 1]
    assert wb.levenshtein([], "oak").empty


def test_cutoff_and_transpositions():
    a, b = ["form", "abcdef"], ["from", "uvwxyz"]
    assert wb.levenshtein(a, b, cutoff=2).tolist() == [2, 3]
    assert wb.levenshtein(a, b, transpositions=True).tolist() == [1, 6]


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (["x", "y"], {}, "a has 2 values and b has 1"),
        (["x"], {"cutoff": -1}, "whole number"),
        (["x"], {"cutoff": 0.8}, "whole number"),
        (pd.DataFrame({"n": ["x"]}), {}, "not one column"),
        (None, {}, "neither a column nor a string"),
    ],
)
def test_invalid_input_raises(a, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.levenshtein(a, ["x"], **options)
