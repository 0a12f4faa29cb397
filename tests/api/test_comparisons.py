"""`comparisons=`: tolerances, rapidfuzz measures and functions, with learned weights."""

import pickle
from datetime import timedelta
from itertools import combinations

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler

import workbench as wb
from tests.naive.tolerances import find_tolerance_index
from workbench.comparison import custom_levels
from workbench.comparison.custom_notation import parse_comparison

TOLERANCES = {"amount": "2%", "paid": "3 days"}


@pytest.fixture(scope="module")
def payments():
    """800 payments to 100 vendors, the first 100 entered again with small differences."""
    generator = np.random.default_rng(0)
    vendors = wb.datasets.organizations(400).drop_duplicates("entity").name[:100]
    table = pd.DataFrame(
        {
            "vendor": generator.choice(vendors, 800),
            "amount": generator.lognormal(6, 1.5, 800).round(2),
            "paid": pd.Timestamp("2020") + pd.to_timedelta(generator.integers(0, 999, 800), "D"),
        }
    )
    repeats = table[:100].assign(
        amount=(table.amount[:100] * generator.uniform(0.99, 1.01, 100)).round(2),
        paid=table.paid[:100] + pd.to_timedelta(generator.integers(0, 4, 100), "D"),
    )
    return pd.concat([table, repeats], ignore_index=True)


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(600)


def describe_pairs(values, comparison):
    """Return the agreement of each pair of `values`, in the order of `combinations`."""
    matches = wb.dedupe(pd.DataFrame({"x": values}), comparisons={"x": comparison})
    scorer, records = matches.run.fellegi_sunter, matches.run.records.row_to_record
    pairs = records[list(combinations(range(len(values)), 2))]
    levels = scorer.comparator.compare_pairs(*pairs.T).levels[:, 0]
    return [matches.model.fields[0].spec.describe_level(level) for level in levels]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (5, "5"),
        (".5", "0.5"),
        (["5%", "0.1 %", "7%"], "0.1%, 5%, 7%"),
        ("1%,5%", "1%, 5%"),
        ("2 Weeks, 1d", "1 day, 14 days"),
        (timedelta(minutes=90), "90 minutes"),
        ("1.5km, 2000 metres", "1500 m, 2 km"),
        ("1 mile", "1609.344 m"),
        (JaroWinkler, "jaro_winkler 0.95, 0.9, 0.8, 0.7"),
        ((fuzz.ratio, 0.5, 0.9), "ratio 0.9, 0.5"),
        ("WRatio 0.9,0.8", "WRatio 0.9, 0.8"),
    ],
)
def test_notation_round_trips(value, expected):
    assert str(parse_comparison(value)) == expected
    assert parse_comparison(expected) == parse_comparison(value)


@pytest.mark.parametrize(
    "value",
    [
        *("", "-5", "1,5", "1,000", "5 ms", "3 dayz", "1%, 2 km", "100%", "900 km", "1e999"),
        *("ratio 90", "os.system", "lambda a, b: 1", None, True, np.nan, [], range(9), [*range(9)]),
    ],
)
def test_invalid_comparison_is_refused(value):
    with pytest.raises(wb.WorkbenchError, match=r"comparisons\['x'\]"):
        wb.dedupe(pd.DataFrame({"x": ["1", "2"]}), comparisons={"x": value})


@pytest.mark.parametrize("unit", ["", "%"])
def test_tolerances_match_reference_implementation(unit):
    tolerances = ["0.3", "1", "25"]
    values = ["0", "0.1", "0.4", "-0.3", "-0.4", "0.3", "99", "100", "9999", "9999999999.3"]
    values += ["9999999999.6", "9999999999.61", "75", "-100"]
    indices = [
        find_tolerance_index(*pair, tolerances, is_relative=bool(unit))
        for pair in combinations(values, 2)
    ]
    expected = ["different" if i is None else f"within {tolerances[i]}{unit}" for i in indices]
    assert describe_pairs(values, [text + unit for text in tolerances]) == expected


@pytest.mark.parametrize(
    ("left", "right", "comparison", "expected"),
    [
        ("1.234,50 €", "1.235,00 €", 1, "within 1"),
        ("1 kg", "2.2 lb", "1%", "within 1%"),
        ("31/12/2023", "2 Jan 2024", "2 days", "within 2 days"),
        ("2024-01-01 00:01", "2024-01-02 23:59", "1 day", "within 1 day"),
        ("2024-01-01 23:50", "2024-01-02 12:10 AM", "20 min", "within 20 minutes"),
        ("2024-01-01 23:50", "2024-01-02 12:10 PM", "20 min", "different"),
        ("2024-01-01T10:00:00+02:00", "2024-01-01T08:00:30Z", "1 min", "within 1 minute"),
        ("0.1, 179.9995", "0.1, -179.9995", "100 m, 120 m", "within 120 m"),
        ("MARTHA", "Márhta", "jaro_winkler", "jaro_winkler at least 0.95"),
        ("Xb", "Xa", lambda a, b: (a, b) == ("Xa", "Xb"), "lambda at least 0.95"),
        ("Xb", "Xa", lambda a, b: None, "missing"),
    ],
)
def test_levels(left, right, comparison, expected):
    assert describe_pairs([left, right], comparison) == [expected]


def test_tolerances_find_repeated_payments(payments):
    matches = wb.dedupe(payments, comparisons=TOLERANCES)
    assert matches.evaluate(pd.Series([*range(800), *range(100)]))["f1"] > 0.95
    weights = matches.model.weights.set_index("agreement").among_matches
    assert matches.model.is_trained and weights["within 2%"] > 0.75  # The prior is 0.56.
    assert "within 2%" in str(matches.explain(0, 800))
    shuffled = wb.dedupe(payments.sample(frac=1, random_state=0), comparisons=TOLERANCES)
    assert shuffled.labels.sort_index().equals(matches.labels)


@pytest.mark.parametrize("vendor_count", [5, 300])
@pytest.mark.parametrize("columns", [["amount"], ["amount", "paid"]])
def test_other_payments_of_a_vendor_stay_apart(vendor_count, columns):
    vendors = wb.datasets.organizations(900).drop_duplicates("entity")[:vendor_count]
    table = pd.concat([vendors[["name", "address", "phone"]]] * 2, ignore_index=True)
    table["amount"] = 10 * 1.04 ** (table.index * 7 % 201)
    table["paid"] = pd.Timestamp("2020") + pd.to_timedelta(table.index * 5, "D")
    table = table[["name", "address", "phone", *columns]]
    table = pd.concat([table, table[:3].assign(amount=table.amount * 1.01)], ignore_index=True)
    labels = wb.dedupe(table, comparisons={name: TOLERANCES[name] for name in columns}).labels
    assert labels[:3].tolist() == labels[-3:].tolist()
    assert labels.nunique() >= 0.98 * 2 * vendor_count


def test_rare_repeats_are_found_in_a_long_ledger():
    generator, row_count = np.random.default_rng(1), 4000
    table = pd.DataFrame(
        {
            "vendor": generator.choice(wb.datasets.organizations(30).name, row_count),
            "amount": generator.lognormal(6, 1.5, row_count).round(2),
            "paid": np.datetime64("2020-01-01") + generator.integers(0, 999, row_count),
        }
    )
    repeats = table[:200].assign(amount=table.amount * 1.01, paid=table.paid + timedelta(2))
    matches = wb.dedupe(pd.concat([table, repeats], ignore_index=True), comparisons=TOLERANCES)
    assert matches.evaluate(pd.Series([*range(row_count), *range(200)]))["f1"] > 0.9


def test_matches_within_one_tolerance_are_confident():
    table = wb.datasets.organizations(400)
    entities = table.pop("entity")
    table["capacity"] = 1.02 ** entities.factorize()[0] * (1 + table.index % 3 / 200)
    matches = wb.dedupe(table, comparisons={"capacity": "1.5%"})
    assert matches.at(0.95).evaluate(entities)["f1"] > 0.97


def test_repeats_are_found_among_recurring_payments(payments):
    rents = payments[:800].drop_duplicates("vendor")
    months = [rents.assign(paid=rents.paid + pd.DateOffset(months=count)) for count in range(12)]
    repeats = rents[:30].assign(paid=rents.paid + pd.Timedelta(days=2))
    table = pd.concat([*months, repeats], ignore_index=True)
    truth = pd.Series([*range(len(table) - 30), *range(30)])
    assert wb.dedupe(table, comparisons=TOLERANCES).evaluate(truth)["f1"] > 0.95


@pytest.mark.parametrize(
    ("comparison", "format_value"),
    [
        (5, lambda site, offset: f"{site * 1000 + offset}"),
        ("1%", lambda site, offset: f"{1.05**site * (1 + offset / 600)}"),
        ("50 m", lambda site, offset: f"{site / 10 + offset / 12_000:.6f}, 10.000001"),
    ],
)
def test_values_within_tolerance_are_candidates(comparison, format_value):
    values = [format_value(site, offset) for offset in (0, 5) for site in range(1, 401)]
    run = wb.dedupe(pd.DataFrame({"x": values}), comparisons={"x": comparison}).run
    assert run.is_candidate_pair(np.arange(400), np.arange(400, 800)).all()


def test_distance_applies_to_a_pair_of_columns():
    table = pd.DataFrame({"name": "Kiosk", "lat": [48.8566, 48.8570], "lon": [2.3522, 2.3522]})
    assert "within 50 m" in str(wb.dedupe(table, comparisons={"lon": "50 m"}).explain(0, 1))
    with pytest.raises(wb.WorkbenchError, match="takes one distance"):
        wb.dedupe(table, comparisons={"lon": "50 m", "lat": "60 m"})


def test_function_equals_the_measure_that_it_wraps(people):
    table = people.drop(columns="entity").assign(last_name=people.last_name.str.lower())
    table["last_name"] = table.last_name.str.replace("[^a-z]", "", regex=True)
    results = [
        wb.dedupe(table, comparisons={"last_name": measure})
        for measure in ("ratio", lambda a, b: fuzz.ratio(a, b) / 100)
    ]
    assert results[0].labels.equals(results[1].labels)
    assert results[0].evaluate(people.entity)["f1"] > 0.97
    assert pickle.loads(pickle.dumps(results[0].run)).model.fields == results[0].model.fields
    for store in (lambda: results[1].recipe, results[1].model.to_dict):
        with pytest.raises(wb.WorkbenchError, match="stores no code"):
            store()


def test_function_errors_name_the_values(people):
    with pytest.raises(wb.WorkbenchError, match=r"lambda\('.+', '.+'\) raised ZeroDivisionError"):
        wb.dedupe(people, comparisons={"email": lambda a, b: 1 / 0})
    with pytest.raises(wb.WorkbenchError, match=r"returned 87\. It must return"):
        wb.dedupe(people, comparisons={"email": lambda a, b: 87})


def test_error_in_a_callback_of_the_clustering_kernel_is_raised(people, monkeypatch):
    monkeypatch.setattr(custom_levels.CallbackFields, "write_levels", lambda *arguments: None)
    with pytest.raises(wb.WorkbenchError, match="raised ZeroDivisionError"):
        wb.dedupe(people, exclude="entity", comparisons={"email": lambda a, b: 1 / 0})
    assert wb.dedupe(people).labels.nunique() < len(people)


def test_unreadable_cells_are_reported(payments):
    table = payments.astype("str")
    table.loc[:2, "amount"] = "see invoice"
    notes = wb.dedupe(table, comparisons=TOLERANCES).notes
    assert any("3 rows without a valid number, such as 'see invoice'" in note for note in notes)
    with pytest.raises(wb.WorkbenchError, match="needs dates, but the column 'vendor' holds none"):
        wb.dedupe(table, comparisons={"vendor": "3 days"})


def test_conflicting_settings_are_refused(payments):
    with pytest.raises(wb.WorkbenchError, match="Train a new model"):
        wb.dedupe(payments, comparisons=TOLERANCES, model=wb.dedupe(payments).model)
    with pytest.raises(wb.WorkbenchError, match="learned scorer only"):
        wb.dedupe(payments, comparisons=TOLERANCES, scorer=wb.Points())


def test_link_pairs_the_compared_columns(payments):
    right = payments[800:].rename(columns={"vendor": "supplier"})
    links = wb.link(payments[:800], right, comparisons=TOLERANCES)
    assert (links.pairs.right - links.pairs.left == 800).sum() >= 97
    assert wb.link(payments[:800], right, model=links.model).pairs.equals(links.pairs)
    with pytest.raises(wb.WorkbenchError, match="paired with no right column"):
        wb.link(payments[:800], right.drop(columns="amount"), comparisons=TOLERANCES)


def test_command_and_recipe(cli, tmp_path, payments):
    wb.write(payments, tmp_path / "payments.csv")
    options = "--compare", "amount=2%", "--compare", "paid=3 days", "--recipe", "recipe.toml"
    result = cli("dedupe", "payments.csv", *options)
    recipe = wb.Recipe.load(tmp_path / "recipe.toml")
    assert 'amount = "2%"' in recipe.text
    expected = wb.dedupe(payments, comparisons=TOLERANCES)
    assert result.stdout.strip() == recipe.run().headline == expected.headline


def test_dask_gives_the_local_clusters(payments):
    comparisons = TOLERANCES | {"vendor": lambda a, b: a[:9].lower() == b[:9].lower()}
    expected = wb.dedupe(payments, comparisons=comparisons).labels
    with dask.config.set({"workbench.part-rows": 400}):
        actual = wb.dedupe(dd.from_pandas(payments, 3), comparisons=comparisons).labels.compute()
    assert np.array_equal(pd.factorize(actual)[0], pd.factorize(expected)[0])


def test_project_applies_its_comparisons_to_later_imports(cli, tmp_path, payments):
    wb.write(payments[:850], tmp_path / "payments.csv")
    options = "--compare", "amount=2%", "--compare", "paid=3 days"
    assert cli("add", "project", "payments.csv", *options).returncode == 0
    project = wb.Project(tmp_path / "project")
    project.add(payments[850:], source="later")
    labels = project.labels.to_numpy()
    assert (labels[:100] == labels[800:]).sum() >= 97 and len(set(labels)) > 780
    with pytest.raises(wb.WorkbenchError, match="stores no code"):
        project.commit(comparisons={"vendor": lambda a, b: True})
