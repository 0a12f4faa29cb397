from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import make_bridged_records
from workbench.api.results.review.cluster_review import Review
from workbench.clustering.decisions import ContradictionError
from workbench.review.merges import build_dendrogram_merges, to_match_weight

FIELDS = ["first_name", "last_name", "city"]  # Few enough to cause many errors.


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(1500).set_index("id")


@pytest.fixture(scope="module")
def matches(people):
    return wb.dedupe(people[FIELDS])


def get_true_verdict(truth, a, b):
    return "same" if truth[a] == truth[b] else "different"


def answer_from_truth(review, truth, count, sample=False):
    for _ in range(count):
        question = review.next(sample=sample)
        review.answer(
            question.left, question.right, get_true_verdict(truth, question.left, question.right)
        )
    return review


def count_errors(matches, truth):
    metrics = matches.evaluate(truth)
    return metrics.wrong_pairs + metrics.missed_pairs


def test_merge_pair_counts_sum_to_predicted_pairs(matches):
    candidates = build_dendrogram_merges(matches.run)
    for threshold in (0.01, 0.5, 0.99):
        sizes = matches.at(threshold).sizes
        is_applied = candidates.match_weights >= to_match_weight(matches.run.scorer, threshold)
        assert candidates.pair_counts[is_applied].sum() == sum(
            n * size * (size - 1) // 2 for size, n in sizes.items()
        )


def test_queue_is_ranked_by_expected_corrected_pairs(matches):
    queue, labels = matches.review().queue(200), matches.labels
    assert queue.risk.is_monotonic_decreasing
    np.testing.assert_allclose(queue.risk, queue.chance * queue.pairs)
    cluster_ids = [labels[queue[side]].to_numpy() for side in ("left", "right")]
    assert list(queue.together) == list(cluster_ids[0] == cluster_ids[1])
    sizes = labels.value_counts()
    cross_pair_counts = sizes[cluster_ids[0]].to_numpy() * sizes[cluster_ids[1]].to_numpy()
    assert list(queue.pairs[~queue.together]) == list(cross_pair_counts[~queue.together])


def test_risk_ranked_answers_correct_more_pairs_than_random_answers(matches, people):
    riskiest, random = (
        count_errors(
            answer_from_truth(matches.review(), people.entity, 30, sample).matches, people.entity
        )
        for sample in (False, True)
    )
    assert riskiest < random
    assert riskiest < count_errors(matches, people.entity)
    assert not matches.decisions


def test_questions_are_unique_and_cannot_cause_contradictions(people):
    review, random = wb.dedupe(people[FIELDS][:150]).review(), np.random.default_rng(0)
    asked_pairs = []
    while (question := review.next(sample=len(asked_pairs) % 2 == 1)) and len(asked_pairs) < 60:
        asked_pairs.append(frozenset((question.left, question.right)))
        review.answer(question.left, question.right, random.choice(["same", "different", "unsure"]))
    assert len(set(asked_pairs)) == len(asked_pairs) > 10


def test_question_contains_rows_of_both_clusters(matches):
    review, labels = matches.review(), matches.labels
    for left, right, together in review.queue(40)[["left", "right", "together"]].to_numpy():
        question = review.question(left, right)
        assert question.together == together
        assert (question.left_rows.index[0], question.right_rows.index[0]) == (left, right)
        rows = [*question.left_rows.index, *question.right_rows.index]
        assert sorted(rows) == sorted(labels.index[labels.isin(labels[[left, right]])])


def test_answers_can_be_revised_and_undone_and_contradictions_raise(matches):
    review, (a, b, c) = matches.review(), matches.table.index[:3]
    review.answer(a, b, "different")
    review.answer(a, b, "same")
    review.answer(b, c, "same")
    with pytest.raises(ContradictionError):
        review.answer(a, c, "different")
    assert [review.undo(), review.undo()] == [(b, c, "same"), (a, b, "same")]
    assert review.matches.decisions.verdict(a, b) == "different"
    review.undo()
    assert (
        pd.factorize(review.matches.labels)[0].tolist() == pd.factorize(matches.labels)[0].tolist()
    )
    with pytest.raises(wb.WorkbenchError, match="no answer to undo"):
        review.undo()
    with pytest.raises(wb.WorkbenchError, match="no row labelled"):
        review.answer(a, "nobody", "unsure")


def test_confidence_intervals_cover_true_metrics_and_narrow(matches, people):
    is_covered, initial_estimate = [], matches.review().estimate()
    for seed in range(5):
        pairs = Review(matches, seed=seed).sample(120).to_numpy().tolist()
        answers = [(a, b, get_true_verdict(people.entity, a, b)) for a, b in pairs]
        review = Review(matches.decide(wb.Decisions(answers=answers)), seed=seed)
        assert review.estimate().answers >= 100
        assert review.estimate().measured == ("precision", "recall", "f1")
        for threshold in (0.5, 0.9):
            estimate, true = (
                review.estimate(threshold),
                review.matches.at(threshold).evaluate(people.entity),
            )
            is_covered += [
                estimate[f"{metric}_low"] <= true[metric] <= estimate[f"{metric}_high"]
                for metric in ("precision", "recall")
            ]
    assert np.mean(is_covered) >= 0.85
    final_estimate = review.estimate()
    assert (
        final_estimate.f1_high - final_estimate.f1_low
        < (initial_estimate.f1_high - initial_estimate.f1_low) / 1.5
    )


def test_large_cluster_is_sampled_without_enumerating_pairs():
    table = pd.DataFrame({"name": "Ada Quill", "phone": ["312-555-0147"] * 50_000})
    sample = wb.dedupe(table).review().sample(100)
    assert len({*sample.left, *sample.right}) > 150


def test_selected_answers_are_excluded_from_the_random_sample(matches, people):
    estimate = answer_from_truth(matches.review(), people.entity, 30).estimate()
    assert estimate.answers < 3 and estimate.measured == ()


@pytest.mark.parametrize("options", [{"scorer": "points"}, {"directive": "last_name"}])
def test_recall_is_not_measured_where_the_sample_misses_true_pairs(people, options):
    review = wb.dedupe(people[FIELDS][:600], **options).review()
    pairs = review.sample(20)
    verdicts = people.entity[pairs.left].to_numpy() == people.entity[pairs.right].to_numpy()
    review.answer_pairs(pairs.assign(verdict=verdicts))
    assert review.estimate().measured == ("precision",)


def test_refit_reports_the_learned_model(matches, people):
    review = matches.review()
    with pytest.raises(wb.WorkbenchError, match="at least 10 answers"):
        review.refit()
    before = answer_from_truth(review, people.entity, 12).matches
    refit = review.refit()
    assert review.matches is before
    assert refit.answers == 12 and refit.model.correction is not None
    assert review.adopt(refit).decisions == before.decisions
    assert review.matches.labels.equals(before.labels)


def test_answers_overcome_an_excessive_threshold(people):
    matches = wb.dedupe(people.drop(columns="entity"), threshold=0.99999)
    refit = answer_from_truth(matches.review(), people.entity, 20).refit()
    assert refit.wrong_after < refit.wrong_before
    assert count_errors(refit.matches, people.entity) < count_errors(matches, people.entity) / 2


def test_refit_proposes_the_default_threshold_if_it_fits_more_answers(people):
    matches = wb.dedupe(people.drop(columns="entity"), threshold=1)
    review = matches.review()
    review.answer_pairs(matches.pairs.query("score > 0.9")[-12:].assign(verdict="same"))
    assert review.refit().threshold == 0.5


def test_project_persists_answers_and_undo_restores_entity_ids(people, tmp_path):
    project = wb.Project(tmp_path)
    project.add(people[FIELDS], source="crm", id="id")
    review, ids = project.review(), project.labels
    left, right = review.queue(200).query("not together").iloc[0][["left", "right"]]
    review.answer(left, right, "same")
    assert wb.Project(tmp_path).entity_of(left) == project.entity_of(right)
    review.undo()
    pd.testing.assert_series_equal(project.labels, ids)

    truth = dict(zip(project.table.index, people.entity, strict=True))
    answer_from_truth(review, truth, 12, sample=True)
    assert review.estimate().answers >= 12
    assert wb.Project(tmp_path).review().estimate().answers >= 9
    refit = review.refit()
    review.adopt(refit)
    assert wb.Project(tmp_path).model.to_dict()["learned"] == refit.model.to_dict()["learned"]


def test_ambiguous_project_row_is_queued(people, tmp_path):
    project, bridged_records = wb.Project(tmp_path), make_bridged_records()
    project.add(people.drop(columns="entity")[:300], source="crm", id="id")
    project.add(bridged_records[:2], source="crm")
    project.add(bridged_records[2:], source="web", id="id")
    review = project.review()
    asked_pairs = [
        pair
        for pair in review.queue(10)[["left", "right"]].to_numpy()
        if ("web", "bridge") in list(pair)
    ]
    review.answer(*asked_pairs[0], "same")
    assert project.entity_of(asked_pairs[0][0]) == project.entity_of(asked_pairs[0][1])
    assert project.ambiguous.empty


def test_undo_preserves_later_answers_of_another_session(people, tmp_path):
    project = wb.Project(tmp_path)
    project.add(people[FIELDS][:200], source="crm", id="id")
    review, (a, b, c, d) = project.review(), project.table.index[:4]
    review.answer(a, b, "same")
    wb.Project(tmp_path).together(c, d)
    wb.Project(tmp_path).add(people[FIELDS][200:210], source="web", id="id")
    review.undo()
    assert project.decisions.pairs("same") == [(c, d)]
    assert len(review.matches.table) == 210
    assert review.next()


@pytest.mark.parametrize("stages", [{"scorer": "similarity"}, {"scorer": "points"}])
def test_other_scorers_can_be_reviewed_but_not_refitted(stages):
    table = wb.datasets.organizations(300)
    review = answer_from_truth(
        wb.dedupe(table.drop(columns="entity"), **stages).review(), table.entity, 3
    )
    assert 0.5 < review.estimate().precision <= 1
    with pytest.raises(wb.WorkbenchError, match="default scorer"):
        review.refit()


@pytest.mark.parametrize("rows", [0, 1, 2, 3])
def test_queue_is_exhausted_on_tiny_tables(rows):
    table = pd.DataFrame({"name": ["Ada Quill", "Ada Quil", "Ada Quill"], "city": "Ely"})[:rows]
    review = wb.dedupe(table).review()
    for _ in combinations(range(rows), 2):
        if question := review.next():
            review.answer(question.left, question.right, "same")
    assert review.next() is review.next(sample=True) is None
    assert review.estimate().precision == 1
    assert "Review" in review._repr_html_()


def test_duplicate_index_labels_raise(people):
    with pytest.raises(wb.WorkbenchError, match="reset_index"):
        wb.dedupe(people[FIELDS][:20].set_axis([0] * 20)).review()
