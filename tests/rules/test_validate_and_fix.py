import datetime as dt
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import workbench as wb
from workbench.utils.errors import WorkbenchWarning

COUNT, VIOLATIONS, UNDECIDED = (
    f"validation_results.{part}" for part in ("num_violations", "violations", "undecided")
)
RULES = """
    Ordered: (REAL)low <= (REAL)high
    Stocked: qty BETWEEN 50 AND 100
    County5: StrLen(county) = 5
    OurSku: sku[1..2] = 'AB'
    Complete: AllFieldsFilled()
"""
FIXES = """
    Ordered: Swap(low, high)
    County5: county := INTFORMAT((INTEGER)county, 5, 1)
    Stocked AND NOT(OurSku): qty := 50
    Stocked AND OurSku: SkipRecord()
"""


@pytest.fixture
def stock():
    return pd.DataFrame(
        {
            "sku": ["AB1", "AB2", "XY3", "AB4", "AB5"],
            "low": ["2.50", "9", "n/a", "1", "n/a"],
            "high": ["4", "3", "5", "2", "7"],
            "qty": pd.array([60, 100, 0, None, 50], "Int64"),
            "county": ["41047", "1001", "41047", None, "06037"],
        },
        index=[1, 2, 3, 4, 5],
    )


def test_example_table_has_expected_violations(stock):
    validated = wb.validate(stock, RULES)
    assert validated[COUNT].tolist() == [0, 2, 3, 3, 1]
    assert validated[VIOLATIONS].tolist() == [
        [],
        ["Ordered", "County5"],
        ["Ordered", "Stocked", "OurSku"],
        ["Stocked", "County5", "Complete"],
        ["Ordered"],
    ]
    assert validated[UNDECIDED].tolist() == [[], [], ["Ordered"], ["Stocked"], ["Ordered"]]
    assert_frame_equal(validated.iloc[:, :5], stock)
    assert validated.summary.iloc[0, :4].tolist() == ["Ordered", 2, 1, 2]
    assert validated.failures().index.tolist() == [2, 3, 4, 5]
    assert validated.failures("County5").index.tolist() == [2, 4]


def test_example_table_is_fixed_and_logged(stock):
    original = stock.copy()
    validated = wb.validate(stock, RULES)
    table, log = wb.fix(validated, FIXES)
    expected = stock.drop(3)
    expected.loc[2, ["low", "high", "county"]] = ["3", "9", "01001"]
    expected.loc[4, "qty"] = 50
    assert_frame_equal(table, expected)
    assert_frame_equal(stock, original)
    assert_frame_equal(validated.iloc[:, :5], original)
    assert list(log) == ["row", "entry", "action", "column", "before", "after", "note"]
    applied = log[(log["note"] == "") & (log["action"] != "skip")]
    assert applied[["row", "column", "before", "after"]].to_numpy().tolist() == [
        [2, "low", "9", "3"],
        [2, "high", "3", "9"],
        [2, "county", "1001", "01001"],
        [4, "qty", None, 50],
    ]
    assert log.loc[log["action"] == "skip", "row"].tolist() == [3]
    assert set(log.loc[log["note"].str.contains("undecided"), "row"]) == {3, 5}
    assert log.loc[log["note"].str.contains("unknown"), "row"].tolist() == [4]


def test_original_syntax_parses(stock):
    rules = r"""A: REGEXFIND(U8'9+(\\.9{1,2})?', Patternize(low));
        B: NOT(REGEXFIND('^\\d+?00$', high) AND (UNSIGNED)high >= 10000)"""
    fixed = wb.fix(wb.validate(stock, rules), "A: low := '2'")
    assert fixed.table["low"].tolist() == ["2.50", "9", "2", "1", "2"]


def test_rules_may_be_pairs_share_names_and_span_lines(stock):
    pairs = [("a.b-c_1", "qty > 50"), ("a.b-c_1", "(qty > 60 // why: because\n OR FALSE)")]
    validated = wb.validate(stock, pairs)
    assert validated[VIOLATIONS][1] == ["a.b-c_1"]
    assert validated[VIOLATIONS][3] == ["a.b-c_1"] * 2
    assert wb.fix(validated, {"NOT a.b-c_1": "SkipRecord()"}).table.index.tolist() == [1, 3, 4, 5]


@pytest.mark.parametrize("name", ["not-empty", "Not-5", "or.else", "and-more", "Notes", "null"])
def test_check_name_may_have_keyword_prefix(stock, name):
    validated = wb.validate(stock, f"{name}: qty > 60; B: FALSE")
    assert len(wb.fix(validated, f"B AND {name}: SkipRecord()").table) == 1


def test_results_are_replaced_by_name_and_never_count_as_fields(stock):
    first = wb.validate(stock, "A: FALSE", result_name="first")
    revalidated = wb.validate(wb.validate(first, "B: FALSE"), "C: NOT AllFieldsFilled()")
    assert revalidated.shape == (5, 11)
    assert revalidated[COUNT].tolist() == [1, 1, 1, 0, 1]
    assert revalidated.summary["check"].tolist() == ["C"]
    assert wb.fix(revalidated, "A: SkipRecord()", result_name="first").table.shape == (0, 8)


def test_all_fields_filled_accepts_zero_and_false_and_ignores_lists():
    table = pd.DataFrame({"n": [0, 0], "b": [False, False], "l": [[], None], "s": ["x", " "]})
    assert wb.validate(table, "A: AllFieldsFilled()")[COUNT].tolist() == [0, 1]


@pytest.mark.parametrize("rules", ["", " ; \n// nothing", [], None, 5])
def test_empty_rule_text_is_an_error(stock, rules):
    with pytest.raises(wb.WorkbenchError, match="rules"):
        wb.validate(stock, rules)


def test_empty_result_name_or_missing_results_raise(stock):
    with pytest.raises(wb.WorkbenchError, match="result_name"):
        wb.validate(stock, RULES, result_name="")
    with pytest.raises(wb.WorkbenchError, match="result of validate"):
        wb.fix(stock, FIXES)


def test_all_rules_are_type_checked_before_evaluation(stock):
    calls = []
    with pytest.raises(wb.WorkbenchError, match="entry 2"):
        wb.validate(stock, "A: Seen(sku); B: nothing = 1", functions={"Seen": calls.append})
    assert not calls


@pytest.mark.parametrize(
    ("fixes", "message"),
    [
        ("Orderd: SkipRecord()", "Did you mean 'Ordered'"),
        ("ordered: SkipRecord()", "Did you mean 'Ordered'"),
        ("Ordered: lwo := 1", "Did you mean 'low'"),
        ("Ordered: SkipRecords()", "Did you mean 'SkipRecord'"),
        ("Ordered: low = 1", "an action is"),
        ("Ordered: Swap(low, 'x')", "an action is"),
        ("low := 1", "check: action"),
        ("", "empty"),
    ],
)
def test_invalid_fixes_raise(stock, fixes, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.fix(wb.validate(stock, RULES), fixes)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_saved_results_can_be_fixed_and_unknown_names_then_warn(stock, tmp_path, suffix):
    wb.write(wb.validate(stock, RULES), tmp_path / f"checked.{suffix}")
    with pytest.warns(WorkbenchWarning, match="Did you mean 'Ordered'"):
        table, _ = wb.fix(tmp_path / f"checked.{suffix}", FIXES + "Orderd: SkipRecord()")
    assert table["low"].tolist() == ["2.50", "3", "1", "n/a"]


def test_fixes_use_updated_values_and_original_violations(stock):
    fixes = "A: qty := 1; A: qty := qty + 1; A: SkipRecord(); A: qty := 9"
    log = wb.fix(wb.validate(stock, "A: sku <> 'AB1'"), fixes).log
    assert log["after"].tolist() == [1, 2, None]


DAY = pd.Timestamp("2020-01-01")
UNCHANGED = ...  # Not object(), whose repr in a test ID would differ between processes.


@pytest.mark.parametrize(
    ("dtype", "initial_value", "value", "expected"),
    [
        ("str", "a", "7.0", "7"),
        ("string[python]", "a", "TRUE", "true"),
        (pd.ArrowDtype(pa.string()), "a", "'b'", "b"),
        ("str", "a", "NULL", None),
        ("str", "a", "1 / 0", UNCHANGED),
        (object, "a", "5", "5"),
        (object, 1, "'5'", 5),
        (object, [1], "NULL", None),
        ("int64", 1, "'12'", 12),
        ("int64", 1, "6 / 2", 3),
        ("int64", 1, "'41000000000000001'", 41000000000000001),
        *[("int64", 1, value, UNCHANGED) for value in ["2.5", "'abc'", "'007'", "NULL", "1e30"]],
        ("Int64", 1, "NULL", None),
        ("Int8", 1, "300", UNCHANGED),
        ("uint8", 1, "-1", UNCHANGED),
        ("Sparse[int]", 1, "2", 2),
        ("float64", 1.0, "'2.50'", 2.5),
        ("float64", 1.0, "41000000000000001", UNCHANGED),
        ("float64", 1.0, "NULL", None),
        ("float32", 1.0, "0.1", np.float32(0.1)),
        ("float32", 1.0, "0.123456789012", UNCHANGED),
        ("bool", False, "'TRUE'", True),
        ("boolean", False, "2", UNCHANGED),
        ("category", "a", "'b'", "b"),
        (pd.CategoricalDtype(["a", "c"], ordered=True), "a", "'b'", UNCHANGED),
        ("datetime64[ns]", DAY, "'2021-04-03'", pd.Timestamp("2021-04-03")),
        ("datetime64[ns]", DAY, "'9999-12-31'", UNCHANGED),
        ("datetime64[s]", DAY, "'2021-02-30'", UNCHANGED),
        ("datetime64[s]", DAY, "5", UNCHANGED),
        ("datetime64[s, UTC]", DAY, "'2021-04-03'", pd.Timestamp("2021-04-03", tz="UTC")),
        (object, DAY.date(), "'2021-04-03'", dt.date(2021, 4, 3)),
        (object, DAY.date(), "'2021-04-03 10:00'", UNCHANGED),
        (pd.ArrowDtype(pa.decimal128(5, 2)), Decimal(1), "2.5", Decimal("2.5")),
        (pd.ArrowDtype(pa.decimal128(5, 2)), Decimal(1), "2.555", UNCHANGED),
    ],
    ids=str,
)
def test_value_is_assigned_only_if_conversion_is_lossless(dtype, initial_value, value, expected):
    table = pd.DataFrame({"c": pd.Series([initial_value, initial_value], dtype=dtype), "n": [0, 1]})
    table.index = ["same", "same"]
    fixed, log = wb.fix(wb.validate(table, "A: n = 0"), f"A: c := {value}")
    assert fixed["c"].dtype.name == table["c"].dtype.name
    assert fixed["c"].iloc[0] == table["c"].iloc[0]
    assert log["row"].tolist() == ["same"]
    assert bool(log["note"][0]) == (expected is UNCHANGED)
    if expected is UNCHANGED:
        assert_frame_equal(fixed, table)
    else:
        cell = fixed["c"].iloc[1]
        assert pd.isna(cell) if expected is None else cell == expected


def test_swap_is_atomic():
    table = pd.DataFrame({"a": ["5", "x", None], "b": pd.array([1, 2, 3], "Int64")})
    fixed, log = wb.fix(wb.validate(table, "A: FALSE"), "A: Swap(a, b)")
    assert fixed["a"].tolist() == ["1", "x", "3"]
    assert fixed["b"].tolist() == [5, 2, pd.NA]
    assert set(log.loc[log["note"] != "", "row"]) == {1}


def test_python_functions_in_fixes_receive_whole_column(stock):
    options = {
        "definitions": "Twice(x) := x * 2",
        "functions": {"Top": lambda x: [x.max()] * len(x)},
    }
    fixed = wb.fix(
        wb.validate(stock, "A: Twice(qty) > 0", **options), "A: qty := Top(qty)", **options
    )
    assert fixed.table["qty"].tolist() == [60, 100, 100, 100, 50]


def test_empty_table_and_multi_index_are_supported(stock):
    assert wb.fix(wb.validate(stock.head(0), RULES), FIXES).log.shape == (0, 7)
    indexed = stock.set_index([stock.index, "sku"], drop=False)
    assert wb.fix(wb.validate(indexed, RULES), FIXES).log["row"][0] == (2, "AB2")


def test_rich_views_escape_text():
    validated = wb.validate(pd.DataFrame({"a": ["<u>"]}), "A: a = '<i>'")
    for html in (validated._repr_html_(), wb.fix(validated, "A: a := '<i>'")._repr_html_()):
        assert "<u>" not in html and "<i>" not in html and "&lt;u&gt;" in html


def test_example_rules_run_on_example_data():
    data = Path(__file__).parents[2] / "data"
    rules, fixes = ((data / f"people.{kind}").read_text("utf-8") for kind in ("rules", "fixes"))
    before = wb.validate(data / "people.csv", rules)
    after = wb.validate(wb.fix(before, fixes).table, rules)
    assert len(after.failures()) < len(before.failures())


def test_fixed_table_records_provenance(stock):
    validated = wb.validate(stock, "A: Low(qty)", definitions="Low(x) := x < 70")
    table = wb.fix(validated, [("A", "qty := Cap()")], definitions="Cap() := 69").table
    (step,) = table.attrs["fixes"]
    revalidated = wb.validate(stock, step["checks"], definitions=step["definitions"])
    assert_frame_equal(
        wb.fix(revalidated, step["fixes"], definitions=step["definitions"]).table, table
    )
