import pytest

import workbench as wb

PEOPLE = wb.datasets.people(2000).drop(columns="entity")


def test_clear_result_needs_no_review():
    assert wb.dedupe(PEOPLE).needs_review is False
    assert wb.link(PEOPLE[::2], PEOPLE[1::2]).needs_review is False


def test_result_on_weak_columns_needs_review_and_says_why():
    matches = wb.dedupe(PEOPLE[["first_name", "state"]])
    assert matches.needs_review is True
    assert any(note.startswith("Review this result") for note in matches.notes)


def test_explanation_terms_sum_to_the_score():
    matches = wb.dedupe(PEOPLE)
    for left, right, score, _ in matches.pairs.iloc[::100].itertuples(index=False):
        explanation = matches.explain(left, right)
        assert 1 / (1 + 2 ** -explanation.terms.sum()) == pytest.approx(score, rel=1e-4)
        assert "Prior odds" in repr(explanation)
