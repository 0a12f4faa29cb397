"""`dedupe` with rule-based scorers, greedy or transitive clustering, and directives."""

import io
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

import workbench as wb
from tests.api.test_masterize import CLINICS
from tests.naive import graphs
from workbench.pipeline.stage_registry import serialize_stage

CHAIN = pd.DataFrame({"name": ["Marlow", "Barlow", "Barrow", "Burrow", "Burros"]}, range(1, 6))
SITE_FIELDS = ["name", "state", "city", "postal", "address"]


@pytest.fixture
def clinics():
    return pd.read_csv(io.StringIO(CLINICS), dtype={"postal": str}, index_col="id")


def to_groups(labels):
    return sorted(sorted(rows) for rows in labels.groupby(labels).groups.values())


def test_chain_of_near_matches_is_not_merged_transitively():
    matches = wb.dedupe(CHAIN, scorer="similarity", threshold=0.8)
    assert matches.labels[1] != matches.labels[5] and matches.summary.duplicates


def test_transitive_chain_is_reported_with_its_worst_pair():
    matches = wb.dedupe(CHAIN, scorer="similarity", clusterer="transitive", threshold=0.8)
    assert matches.summary.clusters == 1
    assert matches.chains.round(2).to_dict("records") == [
        {"cluster_id": 1, "size": 5, "weakest": 0.83, "worst": 0.33, "left": 1, "right": 5}
    ]
    for view in (repr(matches), matches._repr_html_()):
        assert "1 cluster is a chain" in view and "rows 1 and 5 score 0.33" in view
    for threshold in (0.3, 0.9):
        assert matches.at(threshold).chains.empty and "chain" not in repr(matches.at(threshold))


@pytest.mark.parametrize("seed", range(4))
def test_transitive_clusters_and_their_worst_pairs_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    names = ["ma" + "".join(rng.choice(list("aer"), 6)) for _ in range(60)]
    table = pd.DataFrame({"name": names, "block": "x"})
    options = {"fields": ["name"], "directive": "block", "scorer": "similarity"}
    matches = wb.dedupe(table, **options, clusterer="transitive", threshold=0.875)
    score = {
        (a, b): Levenshtein.normalized_similarity(names[a], names[b])
        for a, b in combinations(range(60), 2)
    }
    roots = graphs.find_components(range(60), [pair for pair in score if score[pair] >= 0.875])
    expected = to_groups(pd.Series(roots))
    assert to_groups(matches.labels) == expected
    worst = [min(map(score.get, combinations(rows, 2)), default=1) for rows in expected]
    assert matches.chains["worst"].tolist() == sorted(score for score in worst if score < 0.875)
    assert [score[pair] for pair in matches.chains[["left", "right"]].itertuples(index=False)] == (
        matches.chains["worst"].tolist()
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"clusterer": "greedy"}, [[1, 2, 3], [4, 5], [6, 8], [7]]),
        ({"clusterer": wb.Greedy(cut_weak_links=False)}, [[1, 2, 3, 4, 5], [6, 8], [7]]),
        ({"clusterer": "transitive"}, [[1, 2, 3, 4, 5], [6, 8], [7]]),
        ({"clusterer": "greedy", "scorer": wb.Points("loose")}, [[1, 2, 3], [4, 5], [6, 7, 8]]),
        ({"clusterer": "transitive", "threshold": 7}, [[1, 2, 3], [4, 5], [6], [7], [8]]),
    ],
)
def test_points_give_the_clusters_of_the_worked_example(clinics, options, expected):
    for table in (clinics, clinics[::-1]):
        matches = wb.dedupe(table, fields=SITE_FIELDS, **{"scorer": "points"} | options)
        assert to_groups(matches.labels) == expected


def test_explanation_uses_the_rule_based_scorer(clinics):
    matches = wb.dedupe(clinics, fields=SITE_FIELDS, scorer="points")
    explanation = matches.explain(6, 8)
    assert explanation.score == 5 and explanation.matched
    assert dict(explanation.fields[["field", "agreement"]].to_numpy()) == {
        "name": "similarity 1.00 reaches 0.85: 1 point",
        "state": "similarity 1.00 reaches 0.85: 1 point",
        "city": "missing",
        "postal": "missing",
        "address": "similarity 1.00 reaches 0.75: 3 points",
    }
    assert "the house numbers differ" in repr(matches.explain(6, 7))
    assert "'Bend' and 'Pendleton': similarity 0.33 is below 0.85" in repr(matches.explain(6, 7))
    weighted = wb.dedupe(CHAIN, scorer=wb.Similarity(weights=2))
    assert "similarity 0.33, weight 2" in repr(weighted.explain(1, 5))


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("organization", ["Alder Clinics", "Alder Clinics Co", "Alder Clinic"]),
        ("person", ["Orrin Vexley", "Vexley, Orrin", "Orin Vexley"]),
        ("person", ["青葉太郎三世之介", "青葉太郎三世之介", "青葉太郎三世之助"]),
        ("place", ["Ромашково", "РОМАШКОВО", "Ромашкова"]),
    ],
)
def test_pair_score_is_independent_of_other_rows(role, names):
    def compute_score(rows):
        table = pd.DataFrame({"name": names}).loc[rows]
        return wb.dedupe(table, fields={"name": role}, scorer="similarity").explain(0, 2).score

    assert 0.85 < compute_score([0, 2]) == compute_score([0, 1, 2]) < 1


def test_towns_and_categories_alone_do_not_reach_the_default_total():
    shared = {"city": "Salem", "state": "OR", "zip": "97301", "county": "Marion", "type": "Acute"}
    table = pd.DataFrame({"name": ["Alder Clinic", "Alder Clinics", "Dune Lab"], **shared})
    matches = wb.dedupe(table, fields=list(table), scorer="points")
    assert matches.threshold == 6 and to_groups(matches.labels) == [[0, 1], [2]]
    assert wb.dedupe(CHAIN, scorer="points").threshold == 1


@pytest.mark.parametrize("scorer", ["points", "similarity"])
@pytest.mark.parametrize("clusterer", ["guarded", "greedy", "transitive"])
def test_blank_rows_and_tiny_tables_give_singletons(scorer, clusterer):
    table = pd.DataFrame({"name": ["Alder Bakery", "Tern Dental", None, " "], "city": "Exton"})
    for rows in range(5):
        matches = wb.dedupe(table[:rows], fields=list(table), scorer=scorer, clusterer=clusterer)
        assert matches.summary.clusters == rows and matches.chains.empty


@pytest.mark.parametrize("scorer", ["probability", "points", "similarity"])
@pytest.mark.parametrize("clusterer", ["greedy", "transitive"])
def test_decisions_constrain_every_scorer_and_clusterer(clinics, scorer, clusterer):
    decisions = wb.Decisions(same=[(1, 7)], different=[(4, 5)])
    stages = {"scorer": scorer, "clusterer": clusterer}
    labels = wb.dedupe(clinics, fields=SITE_FIELDS, **stages, decisions=decisions).labels
    assert labels[1] == labels[7] and labels[4] != labels[5] and labels[6] == labels[8]


def test_oversized_directive_block_raises_with_its_key():
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (50_000, 12))
    cities = ["Exton"] * 49_000 + [f"Town {index}" for index in range(1000)]
    table = pd.DataFrame({"name": list(map("".join, letters)), "city": cities})
    with pytest.raises(wb.WorkbenchError, match=r"49,000 rows share city = 'Exton'.*1\.2 billion"):
        wb.dedupe(table, directive="city")


def test_stage_settings_round_trip_through_json(clinics):
    scorer = wb.Points(points={"name": 2}, min_total=5, scorers={"name": fuzz.token_set_ratio})
    stages = {"scorer": scorer, "clusterer": wb.Greedy(cut_weak_links=False)}
    restored = json.loads(
        json.dumps({name: serialize_stage(stage) for name, stage in stages.items()})
    )
    first, second = (
        wb.dedupe(clinics, fields=SITE_FIELDS, **options) for options in (stages, restored)
    )
    assert first.pairs.equals(second.pairs) and first.labels.equals(second.labels)
    assert second.threshold == 5 and second.explain(1, 3).score == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scorer": "point"}, "Did you mean 'points'"),
        ({"scorer": wb.Points}, "is not known"),
        ({"clusterer": 3}, "is not known"),
        ({"scorer": {"name": "points", "total": 3}}, "no setting 'total'"),
        ({"scorer": wb.Points(points={"nam": 2})}, "Did you mean 'name'"),
        ({"scorer": wb.Points(min_total=4)}, "can earn only 1"),
        ({"scorer": wb.Points(points=0)}, "above 0"),
        ({"scorer": wb.Similarity(weights=0)}, "a weight above 0"),
        ({"scorer": "similarity", "threshold": 80}, "from 0 to 1"),
    ],
)
def test_invalid_arguments_raise_descriptive_errors(options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.dedupe(CHAIN, **options)
