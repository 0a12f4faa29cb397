"""The golden rules sum, count and mean, and the columns that aggregate rules add."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.api.results.golden import GoldenRecords
from workbench.utils.errors import WorkbenchWarning

LEDGER = pd.DataFrame(
    {
        "vendor": ["Acme Tools Ltd", "ACME TOOLS LIMITED", "Acme Tools", "Birch Catering"],
        "amount": ["£1,200.10", "(200.00)", "pending", "0.20"],
        "paid": ["25/03/2024", "01/02/2024", "02/12/2023", None],
    }
)
RULES = {
    "total": ("sum", "amount"),
    "average": ("mean", "amount"),
    "payments": "count",
    "first_paid": ("smallest", "paid"),
    "last_paid": ("largest", "paid"),
}


def build_golden(values, rules="sum", labels=None, sources=None):
    table = pd.DataFrame({"amount": values})
    if sources:
        levels = [sources, range(len(table))]
        table.index = pd.MultiIndex.from_arrays(levels, names=["source", "source_id"])
    labels = np.ones(len(table), int) if labels is None else np.array(labels)
    return GoldenRecords(table, labels, {}, rules if rules != "sum" else {"amount": rules})


def dedupe_ledger(table=LEDGER):
    return wb.dedupe(table, fields=["vendor"], decisions=wb.Decisions(same=[(0, 1), (1, 2)]))


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "$1,200.50": 1200.5, "1.200,50 €": 1200.5, "1 200,50": 1200.5, "1'200.50": 1200.5,
        "(45.00)": -45, "($45.00)": -45, "$(45.00)": -45, "$ (45.00)": -45, "45.00-": -45,
        "-$45": -45, "$-45": -45, "−45": -45, "- 45.00": -45, "+45": 45, "45.00 CR": -45,
        "45.00Dr": 45, "USD 12": 12, "12 usd": 12, "R$ 1.234,56": 1234.56, "Rs. 1,23,456": 123456,
        "Rs.12.50": 12.5, "$.50": 0.5, "1.234,- €": 1234, "Fr. 12.-": 12, "99 kr": 99, "12.": 12,
        "12,50 zł": 12.5, "1e+3": 1000, "1.5E-3": 0.0015, " 7 ": 7, "0": 0, "0000": 0, ".5": 0.5,
        "9999999": 9999999, "$12 CAD": 12, "1\u00a0200,50\u00a0€": 1200.5, "500 IDR": 500,
        "0.1234567890123456789012": 0.12345678901234568, "1e-999": 0,
    }.items(),
)  # fmt: skip
def test_amount_notations(text, expected):
    golden = build_golden([text])
    assert golden.table.amount.tolist() == [expected] and golden.skipped.empty


@pytest.mark.parametrize(
    "text",
    ["n/a", "-", "TBC", "12 boxes", "10-20", "2024-01-05", "1.2.3", "10%", "$", "inf", "1e999",
     "12 34", "5k", "1/2", "true", "١٢", "$5 $6", "(5", "--5"],
)  # fmt: skip
def test_other_cells_are_skipped_and_reported(text):
    golden = build_golden(["1.50", text, "2", None, " "])
    assert golden.table.amount.tolist() == [3.5]
    assert golden.skipped.to_dict("index") == {
        1: {"cluster_id": 1, "column": "amount", "value": text, "reason": "not a number"}
    }
    assert [item.code for item in golden.diagnostics] == ["non_numeric_cells"]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-(10**11), 10**11)), min_size=1))
def test_totals_match_rational_arithmetic(rows):
    labels, cents = zip(*rows, strict=True)
    rules = {"total": ("sum", "amount"), "mean": ("mean", "amount"), "amount": "count"}
    texts = [f"{Decimal(value).scaleb(-2):,}" for value in cents]
    for record in build_golden(texts, rules, labels).table.itertuples():
        amounts = [Fraction(value, 100) for label, value in rows if label == record.cluster_id]
        assert (record.total, record.amount) == (float(sum(amounts)), len(amounts))
        assert record.mean == pytest.approx(float(sum(amounts) / len(amounts)), rel=1e-14)


@pytest.mark.parametrize(
    "values", [["0.1", "0.2"], [0.1, 0.2, np.nan], [Decimal("0.1"), Decimal("0.2")], [0.1, "0.2"]]
)
def test_sums_have_no_binary_rounding_error(values):
    assert build_golden(values).table.amount.tolist() == [0.3]


def test_sum_beyond_float_precision_is_a_decimal():
    golden = build_golden(["90071992547409931.01", "0.01", "5"], labels=[1, 1, 2])
    assert golden.table.amount.tolist() == [Decimal("90071992547409931.02"), 5]
    assert build_golden([2**62, 2**62, 1]).table.amount[0] == 2**63 + 1


def test_cluster_without_amounts_has_a_missing_total():
    rules = {"amount": "sum", "mean": ("mean", "amount"), "cells": ("count", "amount")}
    table = build_golden([None, "x", "0"], rules, [1, 2, 3]).table
    assert table.amount.isna().tolist() == table["mean"].isna().tolist() == [True, True, False]
    assert table.cells.tolist() == [0, 1, 1]
    assert build_golden([], rules).table.shape == (0, 4)


def test_decimal_separator_is_inferred_per_source_or_given():
    values, sources = ["1.200", "3,50", "1.200", "3.50"], ["de", "de", "us", "us"]
    assert build_golden(values, labels=[1, 1, 2, 2], sources=sources).table.amount.tolist() == [
        1203.5,
        4.7,
    ]
    assert build_golden(["1.200", "5"]).diagnostics[0].severity == "warning"
    golden = build_golden(["1.200", "5"], {"amount": {"rule": "sum", "decimal": ","}})
    assert golden.table.amount[0] == 1205 and not golden.notes
    assert build_golden([1.125, 2.25]).table.amount[0] == 3.375


def test_currencies_are_never_added_together():
    golden = build_golden(["$5", "€5", "$5", "5 USD", "5"], labels=[1, 1, 2, 2, 2])
    assert golden.table.amount.fillna(-1).tolist() == [-1, 15]
    assert golden.skipped.reason.tolist() == ["mixed currencies"] * 2


def test_first_and_last_dates_use_the_order_of_each_source():
    dates = ["02/03/2024", "25/01/2024", "02/04/2024", "01/26/2024"]
    rules = {"first": ("smallest", "amount"), "last": ("largest", "amount")}
    table = build_golden(dates, rules, sources=["uk", "uk", "us", "us"]).table
    assert table[["first", "last"]].to_numpy().tolist() == [["25/01/2024", "02/03/2024"]]


def test_ledger_becomes_a_vendor_master():
    matches = dedupe_ledger()
    with pytest.warns(WorkbenchWarning, match="1 cell that is not a number .'pending'."):
        master = matches.golden(RULES).set_index("cluster_id")
    assert list(master) == [*LEDGER, *RULES]
    acme = matches.labels[0]
    assert master.loc[acme, list(RULES)].tolist() == [1000.1, 500.05, 3, "02/12/2023", "25/03/2024"]
    golden = matches.mastered(RULES, pins={(3, "total"): 9})
    origins = golden.origins(acme).set_index("column")
    assert origins.loc["total", ["row", "rule"]].tolist() == [None, "sum of amount"]
    assert origins.loc["first_paid", "row"] == 2 and 9 in golden.table.total.tolist()
    assert golden.alternates(acme, "total").empty


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"total": "sum"}, "no column 'total'"),
        ({"total": ("sum", "amont")}, "Did you mean 'amount'"),
        ({"paid": ("sum", "amount")}, "would replace the column 'paid'"),
        ({("amount", "paid"): "sum"}, "takes one column"),
        ({"amount": {"rule": "sum", "decimal": ";"}}, "decimal=';'"),
    ],
)
def test_invalid_rules_are_rejected(rules, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        dedupe_ledger().golden(rules)


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_recipes_and_projects_store_totals(tmp_path):
    wb.write(LEDGER, tmp_path / "ledger.csv")
    matches = dedupe_ledger(tmp_path / "ledger.csv")
    recipe = wb.Recipe.load(matches.recipe.with_golden(RULES).save(tmp_path / "recipe.toml"))
    pd.testing.assert_frame_equal(recipe.golden(recipe.run()), matches.golden(RULES))

    project = wb.Project(tmp_path / "project")
    project.add(LEDGER, source="march", fields=["vendor"])
    project.set_golden_rules(RULES)
    project.add(LEDGER.iloc[[0, 0]].assign(total="x"), source="april", columns={"total": "total"})
    masters = wb.Project(tmp_path / "project").masters
    assert masters.total_2.sum() == pytest.approx(3400.5) and masters.payments.sum() == 6
