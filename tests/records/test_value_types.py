"""Matching of coordinates, lists, long texts, misspellings and mixed scripts, end to end."""

import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb


def generate_words(shape, seed=0):
    rng = np.random.default_rng(seed)
    letters = rng.choice(list("abdefgklmnoprstu"), (np.prod(shape), 8))
    return np.array(["".join(word) for word in letters]).reshape(shape)


def generate_sites(row_count, spread):
    points = np.add((50, 10), np.random.default_rng(0).uniform(-spread, spread, (row_count, 2)))
    table = pd.DataFrame(points.round(5), columns=["lat", "lon"])
    return table.assign(name=generate_words(row_count))


def assert_model_round_trips(table, matches):
    model = wb.Model.from_dict(json.loads(json.dumps(matches.model.to_dict())))
    assert wb.dedupe(table, model=model).labels.equals(matches.labels)


@pytest.mark.parametrize("headers", [("GeoLat", "GeoLong"), ("WGS_DLAT", "WGS_DLNG"), ("y", "x")])
def test_coordinate_columns_form_one_field(headers):
    table = generate_sites(50, 1).set_axis([*headers, "name"], axis=1)
    roles = wb.dedupe(table).roles
    assert [roles[header] for header in headers] == ["latitude", "longitude"]


@pytest.mark.parametrize(("spread", "noise"), [(0.05, 5e-5), (10, 0.01)])
def test_link_learns_distance_scale(spread, noise):
    left = generate_sites(400, spread)
    right = left.assign(name=left["name"] + " Power Plant")
    right[["lat", "lon"]] += np.random.default_rng(1).normal(0, noise, (400, 2)).round(5)
    right.loc[:9, "name"] = generate_words(10, seed=1)
    right.loc[10:19, ["lat", "lon"]] = 0
    pairs = wb.link(left, right).pairs
    assert (pairs["left"] == pairs["right"]).all()
    assert len(pairs) >= 385


def test_shops_of_one_mall_stay_apart():
    shops = generate_sites(60, 1).loc[np.arange(300) // 5].assign(name=generate_words(300))
    table = pd.concat(
        [shops, shops[:30].assign(lat=shops["lat"].to_numpy()[:30] + 1e-4)], ignore_index=True
    )
    matches = wb.dedupe(table)
    assert matches.evaluate(table["name"]).f1 == 1
    assert_model_round_trips(table, matches)


def test_multi_valued_cells_are_blocked_on_every_element():
    phones = np.random.default_rng(0).integers(2 * 10**9, 9 * 10**9, (300, 2)).astype(str)
    cells = [*map("; ".join, phones), *phones[:, 1]]
    matches = wb.dedupe(pd.DataFrame({"phone": cells}))
    assert matches.evaluate(pd.Series(np.arange(600) % 300)).f1 == 1


def test_long_texts_with_shared_prefix_stay_apart():
    words = np.hstack([generate_words((100, 40)).repeat(2, axis=0), generate_words((200, 80), 1)])
    table = pd.DataFrame({"description": list(map(" ".join, words))})
    assert wb.dedupe(table).labels.nunique() == 200


def test_generic_words_do_not_merge_organizations():
    names = ["University of Zembury", "Zembury Metropolitan University", "Zembury Spires Academy"]
    names += ["The Zembury Academy", "Dray Real Estate", "Real Estate", "Opal Real Estate"]
    names += ["North Ashshire County Council", "Northwoldland County Council"]
    names += [f"{word} Foods Ltd" for word in generate_words(300)]
    assert wb.dedupe(pd.DataFrame({"Supplier Name": names})).labels.is_unique


@pytest.mark.parametrize("role", ["place", "category", "organization"])
def test_rare_misspellings_join_frequent_value(role):
    values = ["Zembur"] * 50 + ["Zembr", "Zembru", "Zemburr", *generate_words(60).repeat(3)]
    table = pd.DataFrame({"value": values})
    matches = wb.dedupe(table, fields={"value": role})
    assert matches.labels[:53].nunique() == 1
    assert matches.labels.nunique() == 61
    assert_model_round_trips(table, matches)


def test_categories_with_different_designators_stay_apart():
    table = pd.DataFrame({"value": ["Grade A"] * 50 + ["Grade B", *generate_words(60).repeat(3)]})
    assert wb.dedupe(table, fields={"value": "category"}).labels.nunique() == 62


def test_names_match_their_transliterations():
    names = ["Ромашка", "Romashka", "Αιγαίο Τουρς", "Aigaio Tours", "青葉商店", "白川工業"]
    table = pd.DataFrame({"company": names})
    matches = wb.dedupe(table)
    assert matches.evaluate(pd.Series([0, 0, 1, 1, 2, 3])).f1 == 1
    assert_model_round_trips(table, matches)


@pytest.mark.parametrize(
    ("names", "cluster_count"),
    [
        (["Dean Hardin Velloway", "Dean Odile Velloway"], 2),
        (["Mira Hardin Velloway", "Mira Odile Velloway"], 2),
        (["Mira Odile Velloway", "Mira O. Velloway"], 1),
    ],
)
def test_different_full_middle_names_stay_apart(names, cluster_count):
    table = pd.DataFrame({"name": names, "address": "8 Fenn Ct"})
    assert wb.dedupe(table).labels.nunique() == cluster_count
