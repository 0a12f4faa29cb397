import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.clustering.decisions import ContradictionError
from workbench.pipeline import incremental
from workbench.pipeline.dedupe import recluster_table


def build_table_with_identical_rows(generate_table):
    table = generate_table(400).drop(columns=["id", "updated", "entity"])
    blank = table[:2].map(lambda _: None)
    return pd.concat([table, table[:40], table[:10], blank], ignore_index=True)


def generate_ambiguous_people(rows):
    """Return so few fields that rejected links connect most clusters."""
    return wb.datasets.people(rows)[["id", "first_name", "city", "state", "updated", "entity"]]


def assert_results_equal(actual, expected):
    np.testing.assert_array_equal(actual.dendrogram.order, expected.dendrogram.order)
    np.testing.assert_array_equal(actual.dendrogram.heights, expected.dendrogram.heights)
    merged = expected.dendrogram.heights > -np.inf
    np.testing.assert_array_equal(
        actual.dendrogram.links[merged], expected.dendrogram.links[merged]
    )
    np.testing.assert_array_equal(actual.pairs, expected.pairs)


@pytest.mark.parametrize(
    ("generate_table", "rules"),
    [
        (wb.datasets.people, {}),
        (generate_ambiguous_people, {}),
        (wb.datasets.organizations, {"never": "state", "always": "phone"}),
        (wb.datasets.buildings, {"one_per": "year_built"}),
    ],
)
def test_incremental_update_equals_full_rebuild(generate_table, rules):
    table, random = build_table_with_identical_rows(generate_table), np.random.default_rng(0)
    matches = wb.dedupe(table, decisions=wb.Decisions(**rules))
    linked = matches.pairs[["left", "right"]].to_numpy()
    for _ in range(40):
        decisions, draw = matches.decisions, random.random()
        a, b = random.choice(linked) if draw < 0.7 else random.choice(len(table), 2, replace=False)
        if draw > 0.9 and decisions.answers:
            decisions = decisions.forget(
                *decisions.answers[random.integers(len(decisions.answers))][:2]
            )
        else:
            try:
                decisions = decisions.with_answers(
                    [(a, b, str(random.choice(["same", "different"])))]
                )
            except ContradictionError:
                continue
        after = matches.decide(decisions)
        assert_results_equal(after.run, recluster_table(table, matches.run, after.settings))
        matches = after
    assert len(matches.decisions.answers) > 20
    cleared = matches.decide(wb.Decisions(**rules))
    assert_results_equal(cleared.run, recluster_table(table, matches.run, cleared.settings))


def test_clusters_are_independent_of_decision_order():
    table = wb.datasets.people(200).drop(columns=["id", "updated", "entity"])
    matches = wb.dedupe(pd.concat([table, *[table[:3]] * 7], ignore_index=True))
    random = np.random.default_rng(0)
    for row in [0, 1, 2] * 4:
        copies = matches.members(matches.labels[row]).index
        pairs = random.permutation(copies)[:8].reshape(-1, 2)
        stepwise = matches
        for subset in (pairs[:1], pairs[:2], pairs, pairs[2:], pairs[:0]):
            decisions = wb.Decisions(different=subset)
            stepwise = stepwise.decide(decisions)
            assert_results_equal(stepwise.run, matches.decide(decisions).run)


def test_identical_rows_stay_together_when_the_copies_between_them_are_split_off():
    table = wb.datasets.people(200).drop(columns=["id", "updated", "entity"])
    singleton = wb.dedupe(table).crosswalk.query("cluster_size == 1").index[0]
    matches = wb.dedupe(
        pd.concat([table.drop(singleton), table.loc[[singleton] * 7]], ignore_index=True)
    )
    first, *between, last = matches.table.index[-7:]
    different = [(end, row) for end in (first, last) for row in between]
    labels = matches.decide(wb.Decisions(different=different)).labels
    assert labels[first] == labels[last] != labels[between[0]]


def test_answer_rebuilds_only_adjacent_clusters(monkeypatch):
    matches = wb.dedupe(wb.datasets.people(2000).drop(columns="entity"))
    rebuilt_counts, take_records = [], incremental._take_records
    monkeypatch.setattr(
        incremental,
        "_take_records",
        lambda records, indices: (
            rebuilt_counts.append(len(indices)) or take_records(records, indices)
        ),
    )
    a, b = matches.near(1).loc[0, ["left", "right"]]
    after = matches.decide(wb.Decisions(different=[(a, b)]))
    assert after.labels[a] != after.labels[b]
    assert 0 < sum(rebuilt_counts) < 200


def test_new_standing_rule_applies_to_all_rows():
    table = wb.datasets.people(400).drop(columns="entity")
    after = wb.dedupe(table).decide(wb.Decisions(one_per="state"))
    assert (
        not table.assign(cluster=after.labels)
        .dropna(subset="state")
        .duplicated(["cluster", "state"])
        .any()
    )
