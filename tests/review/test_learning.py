"""Learning from answers: its gain, its storage, and existing labels in bulk."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb


def generate_branches(company_count, seed):
    """Return companies with two sites each. Whether those are one entity is the user's choice."""
    table = wb.datasets.organizations(8 * company_count, seed=seed).drop_duplicates("entity")
    table = table[["name", "address", "city", "phone"]].dropna().drop_duplicates("name")
    first, second = (
        table[start : start + company_count].reset_index(drop=True) for start in (0, company_count)
    )
    others = table[2 * company_count :]
    combined = pd.concat([first, second.assign(name=first.name), others], ignore_index=True)
    return combined, pd.Series(pd.factorize(combined.name)[0])


@pytest.fixture(scope="module")
def branches():
    table, truth = generate_branches(100, seed=1)
    return wb.dedupe(table), truth


@pytest.fixture(scope="module")
def learned(branches):
    return answer_questions(wb.Review(branches[0]), branches[1], 30)


def answer_questions(review, truth, count, wrong_indices=()):
    for index in range(count):
        question = review.next()
        is_same = (truth[question.left] == truth[question.right]) != (index in wrong_indices)
        review.answer(question.left, question.right, "same" if is_same else "different")
    return review


def to_partition(labels):
    return pd.factorize(labels)[0].tolist()


def test_answers_teach_that_branches_are_one_company(branches, learned):
    matches, truth = branches
    assert matches.evaluate(truth).f1 < 0.3
    assert learned.matches.evaluate(truth).f1 > 0.9
    assert learned.learning.joined > 80
    assert "30 answers joined" in learned.learning.summary


def test_few_wrong_answers_do_little_harm(branches):
    matches, truth = branches
    review = answer_questions(wb.Review(matches), truth, 30, wrong_indices=(2, 17))
    assert review.matches.evaluate(truth).f1 > 0.85


def test_opposite_answers_keep_the_branches_apart(branches):
    matches = branches[0]
    review = answer_questions(wb.Review(matches), pd.Series(range(len(matches.table))), 30)
    assert review.matches.summary.duplicates <= matches.summary.duplicates
    assert review.learning.is_converged


def test_stored_model_scores_another_table(learned):
    model = wb.Model.from_dict(json.loads(json.dumps(learned.matches.model.to_dict())))
    table, truth = generate_branches(100, seed=2)
    matches = wb.dedupe(table, model=model)
    assert matches.evaluate(truth).f1 > 0.9
    review = answer_questions(wb.Review(matches), truth, 2)
    assert len(review.matches.model.correction.examples.keys) == 32


def test_recipe_and_pickle_reproduce_the_learned_result(learned, tmp_path):
    matches = learned.matches
    matches.recipe.save(tmp_path / "recipe.toml")
    replayed = wb.Recipe.load(tmp_path / "recipe.toml").run(matches.table)
    assert to_partition(replayed.labels) == to_partition(matches.labels)
    assert (
        pickle.loads(pickle.dumps(matches)).explain(0, 100).score == matches.explain(0, 100).score
    )


def test_result_depends_on_the_answers_alone(branches, learned):
    answers = learned.matches.decisions.answers
    reversed_review = wb.Review(wb.dedupe(branches[0].table[::-1]))
    reversed_review.answer_pairs(answers[::-1])
    for review in (wb.Review(learned.matches), reversed_review):
        assert (
            review.matches.model.to_dict()["learned"] == learned.matches.model.to_dict()["learned"]
        )
        assert review.matches.labels.sort_index().equals(learned.matches.labels)


def test_undo_in_a_resumed_review_withdraws_the_learning(branches, learned):
    review = wb.Review(learned.matches)
    for _ in range(30):
        review.undo()
    assert review.matches.model.correction is None
    pd.testing.assert_frame_equal(review.matches.pairs, branches[0].pairs)


def test_explanation_adds_up(learned):
    explanation = learned.matches.explain(5, 105)
    assert explanation.terms["Learned from your answers"] > 0
    assert 1 / (1 + 2 ** -explanation.terms.sum()) == pytest.approx(explanation.score, rel=1e-4)


def test_decision_on_learned_result_equals_a_new_run():
    people = wb.datasets.people(600)
    table = pd.concat([people, people[:100]], ignore_index=True)
    matches = wb.dedupe(table[["first_name", "last_name", "city"]])
    learned = answer_questions(wb.Review(matches), table.entity, 8).matches
    decided = learned.decide(learned.decisions.apart(3, 603, overrule=True))
    expected = wb.dedupe(matches.table, model=learned.model, decisions=decided.decisions)
    for threshold in (0.1, 0.5, 0.9):
        assert to_partition(decided.at(threshold).labels) == to_partition(
            expected.at(threshold).labels
        )


def test_project_changes_ids_at_an_undoable_commit_and_scores_later_files(tmp_path):
    table, truth = generate_branches(120, seed=3)
    is_later = table.index.isin(range(220, 240))
    project = wb.Project(tmp_path)
    project.add(table[~is_later].reset_index(), source="crm", id="index")
    truth_by_key = {("crm", str(row)): entity for row, entity in truth.items()}
    review = project.review()
    review.answer_pairs(
        [(("crm", str(row)), ("crm", str(row + 120)), "same") for row in range(0, 100, 4)]
    )
    answer_questions(review, truth_by_key, 6)
    entity_ids = project.labels
    assert review.matches.summary.clusters < entity_ids.nunique() - 50
    preview = to_partition(review.matches.labels)
    review.adopt()
    assert to_partition(project.labels) == preview
    project.undo()
    pd.testing.assert_series_equal(project.labels, entity_ids)
    project.review().adopt()
    reopened = wb.Project(tmp_path)
    reopened.add(table[is_later].reset_index(), source="crm", id="index")
    is_joined = [
        reopened.entity_of(("crm", str(row))) == reopened.entity_of(("crm", str(row - 120)))
        for row in range(220, 240)
    ]
    assert np.mean(is_joined) >= 0.9


def test_partly_known_entities_bind_and_teach(branches):
    matches, truth = branches
    known, review = truth.where(truth % 3 == 0), wb.Review(matches)
    assert review.answer_entities(known).evaluate(known).f1 == 1
    assert review.matches.evaluate(truth).f1 > 0.9
    review.undo()
    assert review.matches is matches


def test_different_known_entities_are_never_joined():
    table = pd.DataFrame({"name": ["Ada Quill"] * 6, "phone": "312-555-0147"})
    labels = wb.dedupe(table).review().answer_entities(["a", "b", "c", "a", None, "d"]).labels
    assert labels[0] == labels[3] and labels[[0, 1, 2, 5]].is_unique


def test_pairs_accept_common_spellings_and_are_atomic(branches):
    review = wb.Review(branches[0])
    pairs = pd.DataFrame({"a": [0, 1, 2, 3], "b": [100, 5, 6, 7], "c": ["Yes", 0, " ", "?"]})
    answers = review.answer_pairs(pairs).decisions.answers
    assert answers == ((0, 100, "same"), (1, 5, "different"), (3, 7, "unsure"))
    for invalid, message in [
        ([(8, 9, True), (8, 10, "perhaps")], "item 2"),
        ([(8, 9, True), (8, -4, True)], "no row labelled -4"),
        ([(8, 9, True), (9, 10, True), (8, 10, False)], "contradicts"),
        (pairs[["a", "b"]], "left, right and verdict"),
    ]:
        with pytest.raises(wb.WorkbenchError, match=message):
            review.answer_pairs(invalid)
    assert review.matches.decisions.answers == answers


@pytest.mark.parametrize(
    ("key", "value"), [("means", [0.0]), ("slope", float("nan")), ("examples", [])]
)
def test_damaged_correction_is_refused(learned, key, value):
    document = learned.matches.model.to_dict()
    document["learned"][key] = value
    with pytest.raises(wb.WorkbenchError, match="damaged"):
        wb.Model.from_dict(document)
