"""Decisions, standing rules and learned models give the local clusters on Dask."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import workbench as wb


def build_answers(labels):
    """Join unrelated and blank rows, and separate similar and identical ones."""
    index, cluster = labels.index, labels.index[labels == labels.mode()[0]]
    return {
        "same": [(index[200], index[900]), (index[900], index[-1])],
        "different": [(cluster[0], cluster[-1]), (index[20], index[1120])],
    }


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"always": ["phone"], "never": ["birth_date"]},
        {"never": [["first_name", "city"]], "one_per": "batch"},
    ],
    ids=["answers", "conflicting rules", "one per"],
)
def test_decisions_give_the_local_clusters(people, assert_same_clusters, rules):
    undecided = wb.dedupe(people)
    people = people.assign(batch=np.arange(len(people)) % 3)
    decisions = wb.Decisions(**build_answers(undecided.labels), **rules)
    options = {"decisions": decisions, "model": undecided.model}
    local, actual = wb.dedupe(people, **options), wb.dedupe(dd.from_pandas(people, 3), **options)
    assert local.summary != undecided.summary
    for threshold in (0.5, 0.999):
        assert_same_clusters(actual.at(threshold).labels.compute(), local.at(threshold).labels)
    assert actual.recipe.run(people).decisions == decisions
    assert actual.sample(300).decisions.rules == decisions.rules


def test_learned_recipe_runs_on_workers(workers, labelled_people, assert_same_clusters):
    table = labelled_people[["first_name", "last_name", "city"]]
    review = wb.dedupe(table).review()
    review.answer_entities(labelled_people.entity[:400])
    local = review.matches
    assert not local.labels.equals(wb.dedupe(table, decisions=local.decisions).labels)
    actual = local.recipe.run(dd.from_pandas(table, 3), client=workers)
    assert_same_clusters(actual.labels.compute(scheduler=workers), local.labels)


def test_learned_model_gives_the_local_links(labelled_people):
    table = labelled_people[["first_name", "last_name", "city"]]
    left, right = table[::2], table[1::2]
    review = wb.Review(wb.link(left, right))
    review.answer_entities(labelled_people.entity[:400:2], labelled_people.entity[1:400:2])
    model = review.links.model
    actual = wb.link(dd.from_pandas(left, 2), dd.from_pandas(right, 2), model=model).pairs.compute()
    expected = wb.link(left, right, model=model).pairs
    assert not expected.equals(wb.link(left, right).pairs)
    pd.testing.assert_frame_equal(
        *(pairs.sort_values(["left", "right"], ignore_index=True) for pairs in (actual, expected))
    )
