import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.blocking.directive_pairs import generate_directive_pairs
from workbench.blocking.index import directive_search as search
from workbench.blocking.index.agreement_sample import sample_agreement_patterns
from workbench.blocking.index.records import build_index_records
from workbench.utils.errors import WorkbenchWarning


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(2000)


def compute_true_metrics(table, entities, row):
    left, right, _ = generate_directive_pairs(
        table, row.directive, max_edit_distance=row.max_edit_distance
    )
    hits = (entities.to_numpy()[left] == entities.to_numpy()[right]).sum()
    sizes = entities.value_counts()
    return hits / (sizes * (sizes - 1) / 2).sum(), hits / len(left), len(left)


def test_reported_metrics_and_costs_match_the_built_index(people):
    suggested = wb.suggest(people, matches="entity")
    assert suggested["found"].is_monotonic_increasing and suggested["found"].max() > 0.9
    for row in suggested.itertuples():
        recall, precision, pairs = compute_true_metrics(people, people["entity"], row)
        assert (row.found, row.precision) == pytest.approx((recall, precision), abs=0.03)
        assert row.pairs == pairs and "entity" not in row.directive


def test_dedupe_result_is_the_default_ground_truth(people):
    table = people.drop(columns="entity").rename(columns=lambda name: name.replace("_", " "))
    for row in wb.suggest(table).itertuples():
        recall, precision, _ = compute_true_metrics(table, people["entity"], row)
        assert recall > 0.6 and precision > 0.6


def test_fields_limit_the_columns(people):
    suggested = wb.suggest(people, fields=["LAST_NAME", "zip"], matches=people["entity"])
    for directive in suggested["directive"]:
        assert set(wb.Directive.parse(directive).depths) <= {"last_name", "zip"}


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_table_without_matches_warns_and_returns_no_rows(rows):
    table = pd.DataFrame({"name": ["Alder Bakery", "Quince Motors", "Tern Dental"][:rows]})
    with pytest.warns(WorkbenchWarning, match="No likely matches"):
        assert wb.suggest(table).empty


def test_few_matches_trigger_a_warning():
    table = pd.DataFrame({"name": ["Alder Bakery", "Alder Bakerv", "Tern"], "truth": [1, 1, None]})
    with pytest.warns(WorkbenchWarning, match="rough"):
        assert wb.suggest(table, matches="truth")["directive"].tolist() == ["name%1"]


def test_matches_of_another_table_raise(people):
    with pytest.raises(wb.WorkbenchError, match="on this table"):
        wb.suggest(people, matches=people["entity"][:5])


def test_link_counts_match_the_index_when_the_sample_holds_every_pair():
    generator, names = np.random.default_rng(0), ["a", "b", "c", "d"]
    words = [None, "alder", "alders", "aldr", "elders", "birch"]
    table = pd.DataFrame(generator.choice(words, (30, 4)), columns=names, dtype="str")
    clusters, config = generator.integers(0, 8, 30), search.build_search_config(names)
    patterns = sample_agreement_patterns(build_index_records(table, config), config, clusters)
    evaluator, groups = search._DirectiveSearch(patterns, len(names)), (1, 2, 4, 8)
    for _ in range(60):
        edits = [edit for edit in search._generate_group_edits(groups, len(names)) if edit]
        groups = tuple(sorted(edits[generator.integers(len(edits))]))
        distance = int(generator.integers(3))
        directive = search.to_directive(groups, names)
        left, right, _ = generate_directive_pairs(table, directive, max_edit_distance=distance)
        true_count = (clusters[left] == clusters[right]).sum()
        actual = evaluator.count_links([groups])[0, distance]
        assert actual[0] == pytest.approx(true_count), directive
        assert actual[1] == pytest.approx(len(left) - true_count), directive


def test_costs_of_a_sampled_table_are_near_those_of_estimate_index():
    table = wb.datasets.people(6000)
    for row in wb.suggest(table, matches="entity").itertuples():
        cost = wb.estimate_index(table, row.directive, max_edit_distance=row.max_edit_distance)
        assert row.pairs == pytest.approx(cost.pairs, rel=0.1)
        assert (row.keys, row.memory) == pytest.approx((cost.keys, cost.memory), rel=0.5)
