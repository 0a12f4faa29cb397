from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.naive import profiling as naive
from workbench.profiling.benford import DIGIT_NAMES
from workbench.standardize.patterns import compute_patterns
from workbench.standardize.text_conversion import to_text, to_text_array

TEXTS = st.none() | st.text("abZ09 -\t\u00a0éÉǅ青𠮷٣", max_size=4) | st.text("aB", min_size=32)
NUMBERS = st.integers(-5, 5) | st.floats(-1e6, 1e6).map(lambda value: round(value, 3))
INTEGER_BOUNDARIES = [
    sign * 2**bits + step for sign in (1, -1) for bits in (7, 8, 63, 64) for step in (-1, 0)
]
NUMBER_LIKE = (
    st.sampled_from(INTEGER_BOUNDARIES).map(str)
    | st.floats(allow_nan=False, allow_infinity=False).map(repr)
    | st.from_regex(r"[-+]?[0-9]{1,20}(\.[0-9]{1,2}|[eE]-?[0-9]{1,3})?", fullmatch=True)
)


def get_profile_row(values, dtype, **options):
    return wb.profile(pd.Series(values, dtype=dtype), **options).table.iloc[0]


@given(st.lists(st.none() | st.text(st.characters(codec="utf-8"))), st.integers(0, 2))
def test_patterns_match_reference_implementation(texts, offset):
    expected = [text and naive.compute_pattern(text) for text in texts[offset:]]
    assert compute_patterns(pa.array(texts, pa.large_string())[offset:]).tolist() == expected


@given(st.lists(TEXTS, max_size=60), st.integers(1, 4), st.integers(1, 8))
def test_text_statistics_match_reference_implementation(values, max_patterns, lcb_limit):
    options = {"max_patterns": max_patterns, "max_pattern_len": 33, "lcb_limit": lcb_limit}
    actual = get_profile_row(values, "string", **options)
    for key, expected in naive.compute_text_statistics(values, **options).items():
        value = actual[key]
        assert expected == (
            [tuple(entry.values()) for entry in value] if type(value) is list else value
        )


@given(st.lists(NUMBERS, min_size=1, max_size=40), st.booleans())
def test_numeric_statistics_match_reference_implementation(numbers, as_strings):
    values = [*map(str, numbers), " "] if as_strings else [*numbers, np.nan, np.inf]
    actual = get_profile_row(values, "str" if as_strings else float)
    for key, expected in naive.compute_numeric_statistics(numbers).items():
        assert actual[key] == pytest.approx(expected, abs=0.0000501), key


@settings(max_examples=200)
@given(st.lists(NUMBER_LIKE, min_size=1, max_size=3))
def test_best_dtype_matches_reference_and_converts_losslessly(texts):
    table = pd.DataFrame({"x": texts})
    structure = wb.best_structure(table)
    assert structure["x"] == naive.infer_best_dtype(texts)
    parse = {"s": str, "F": float}.get(structure["x"][0], int)
    assert structure.convert(table)["x"].tolist() == [parse(text) for text in texts]


@settings(max_examples=150)
@given(st.lists(st.tuples(*[st.none() | st.integers(0, 3) | st.just(10**9 + 0.5)] * 3), min_size=1))
def test_correlations_match_reference_implementation(rows):
    columns = dict(zip("abc", zip(*rows, strict=True), strict=True))
    for row in wb.profile(pd.DataFrame(columns, dtype=float)).table.itertuples():
        assert len(row.correlations) == 2
        order = [
            (entry["corr"] is None, -(entry["corr"] or 0), entry["attribute"])
            for entry in row.correlations
        ]
        assert order == sorted(order)
        for entry in row.correlations:
            expected = naive.compute_correlation(
                columns[row.attribute], columns[entry["attribute"]]
            )
            assert entry["corr"] == pytest.approx(expected, abs=1e-6)


@given(st.lists(NUMBERS, min_size=1) | st.lists(st.integers(), min_size=1), st.integers(1, 5))
def test_benford_digits_match_reference_implementation(numbers, digit):
    row = wb.benford(pd.Series(map(repr, numbers), name="x"), fields="x", digit=digit).iloc[1]
    digits = naive.extract_digits(numbers, digit)
    assert row["num_values"] == len(digits)
    counts = (row[DIGIT_NAMES].astype(float).fillna(0) * len(digits) / 100).round()
    assert counts.tolist() == [digits.count(digit_value) for digit_value in range(10)]


@given(
    st.lists(st.floats()).map(lambda value: pd.Series(value, dtype=float))
    | st.lists(st.floats(width=32)).map(lambda value: pd.Series(value, dtype="float32"))
    | st.lists(st.integers(0, 10**18)).map(lambda value: pd.Series(value, dtype="datetime64[ns]"))
    | st.lists(st.datetimes() | st.just(datetime(2020, 1, 1)) | st.none(), min_size=1).flatmap(
        lambda value: st.sampled_from([None, UTC]).map(
            pd.Series(value, dtype="datetime64[us]").dt.tz_localize
        )
    )
)
def test_vectorized_text_conversion_matches_scalar(column):
    scalars = column.to_numpy() if column.dtype == "float32" else column
    assert to_text_array(column).tolist() == [to_text(value) for value in scalars]
