import pandas as pd
import pytest

import workbench as wb

PEOPLE = wb.datasets.people(1500)
COLUMNS = ["first_name", "last_name", "city"]


@pytest.fixture(scope="module")
def links():
    return wb.link(PEOPLE[COLUMNS][::2], PEOPLE[COLUMNS][1::2])


def answer_questions(review, count):
    answers = {}
    for _ in range(count):
        question = review.next()
        assert (question.left, question.right) not in answers
        is_same = PEOPLE.entity[question.left] == PEOPLE.entity[question.right]
        answers[question.left, question.right] = is_same
        review.answer(question.left, question.right, "same" if is_same else "different")
    return answers


def get_scores(links):
    return links.pairs.set_index(["left", "right"])["score"]


def test_answers_bind_and_rescore_other_pairs(links):
    review = wb.Review(links)
    answers = answer_questions(review, 20)
    scores = get_scores(review.links)
    assert {pair: pair in scores for pair in answers} == answers
    changes = (scores - get_scores(links)).drop(list(answers), errors="ignore")
    assert changes.abs().max() > 0.01
    explanation = review.links.explain(*changes.abs().idxmax())
    assert "Learned from your answers" in explanation.terms
    assert 1 / (1 + 2 ** -explanation.terms.sum()) == pytest.approx(explanation.score, rel=1e-4)


def test_consistent_rejections_lower_the_number_of_links(links):
    review = wb.Review(links)
    review.answer_pairs(links.pairs.nsmallest(40, "score")[::2].assign(verdict=False))
    assert review.links.summary.links < links.summary.links - 30
    assert review.learning.separated == links.summary.links - review.links.summary.links


def test_undo_withdraws_the_learning(links):
    review = wb.Review(links)
    answer_questions(review, 3)
    for _ in range(3):
        review.undo()
    pd.testing.assert_frame_equal(review.links.pairs, links.pairs)
    with pytest.raises(wb.WorkbenchError, match="no answer"):
        review.undo()


def test_earlier_decisions_survive_learning(links):
    rejected = tuple(links.pairs.nlargest(1, "score")[["left", "right"]].iloc[0])
    review = wb.Review(links.decide(same=[(0, 1499)], different=[rejected]))
    answer_questions(review, 3)
    scores = get_scores(review.links)
    assert (0, 1499) in scores and rejected not in scores


def test_unsure_answer_changes_no_link_and_is_not_asked_again(links):
    review = wb.Review(links)
    question = review.next()
    review.answer(question.left, question.right, "unsure")
    pd.testing.assert_frame_equal(review.links.pairs, links.pairs)
    assert (review.next().left, review.next().right) != (question.left, question.right)


@pytest.mark.parametrize(
    ("answer", "message"), [((0, 1, "yes"), "verdict"), ((1, 1, "same"), "no row")]
)
def test_invalid_answer_is_refused(links, answer, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.Review(links).answer(*answer)


def test_learned_model_reproduces_the_links(links):
    review = wb.Review(links)
    answers = answer_questions(review, 15)
    model = wb.Model.from_dict(review.links.model.to_dict(frequencies=True))
    same, different = ([pair for pair in answers if answers[pair] == flag] for flag in (1, 0))
    replayed = wb.link(links.left, links.right, model=model, relation=links.relation)
    pd.testing.assert_frame_equal(replayed.decide(same, different).pairs, review.links.pairs)
    pd.testing.assert_frame_equal(wb.Review(review.links).links.pairs, review.links.pairs)


def test_known_entities_bind(links):
    known = pd.Series(pd.factorize(PEOPLE.entity)[0]).where(lambda codes: codes % 2 == 0)
    review, truth = wb.Review(links), (known[links.left.index], known[links.right.index])
    review.answer_entities(*truth)
    pairs = review.links.pairs
    assert not (abs(known[pairs.left].to_numpy() - known[pairs.right].to_numpy()) > 0).any()
    assert review.links.evaluate(*truth).recall == 1
    review.undo()
    pd.testing.assert_frame_equal(review.links.pairs, links.pairs)


def test_estimate_from_random_checks_covers_the_true_precision(links):
    review = wb.Review(links)
    assert review.estimate().measured == ()
    pairs = review.sample(80)
    verdicts = PEOPLE.entity[pairs.left].to_numpy() == PEOPLE.entity[pairs.right].to_numpy()
    review.answer_pairs(pairs.assign(verdict=verdicts))
    estimate = review.estimate()
    actual = review.links.evaluate(PEOPLE.entity[::2], PEOPLE.entity[1::2])
    assert estimate.answers >= 80 and "recall" in estimate.measured
    assert estimate.precision_low <= actual.precision <= estimate.precision_high


def test_empty_table_has_no_question():
    assert wb.Review(wb.link(PEOPLE[COLUMNS][:0], PEOPLE[COLUMNS][:9])).next() is None


@pytest.mark.parametrize("method", ["queue", "sample"])
def test_pair_count_is_validated(links, method):
    list_pairs = getattr(wb.Review(links), method)
    assert list_pairs(-1).empty and len(list_pairs(2.0)) == 2
    with pytest.raises(wb.WorkbenchError, match="count must be a whole number"):
        list_pairs("ten")
