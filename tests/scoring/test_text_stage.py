import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from benchmarks.text_tables import generate_citations, generate_offers
from tests.catalogs import generate_catalogs
from workbench.scoring import pretrained


@pytest.fixture(scope="module")
def offers():
    return generate_offers(120, seed=7)


@pytest.fixture(scope="module")
def matches(offers):
    return wb.dedupe(offers.drop(columns="entity"))


def stack_catalogs(shared_count):
    table = pd.concat(generate_catalogs(400, shared_count))
    return table.reset_index(drop=True), pd.Series(table.index)


@pytest.mark.parametrize("shared_count", [400, 100])
def test_stacked_catalogs_are_deduplicated(shared_count):
    table, truth = stack_catalogs(shared_count)
    assert wb.dedupe(table).evaluate(truth).f1 >= 0.9


def test_disjoint_catalogs_stay_apart():
    assert wb.dedupe(stack_catalogs(0)[0]).summary.duplicates <= 4


def test_inserted_word_separates_generic_names():
    names = ["Zembury Academy", "Zembury Spires Academy", "University of Exton"]
    table, _ = stack_catalogs(300)
    names = pd.DataFrame({"name": [*table["name"], *names, "Exton Metropolitan University"]})
    result = wb.dedupe(names)
    assert "text" in result.model.to_dict() and result.labels.tail(4).is_unique


def test_offers_of_product_variants_are_deduplicated(offers, matches):
    assert matches.evaluate(offers["entity"]).f1 >= 0.6


def test_large_entities_keep_the_typed_model():
    citations = generate_citations(25)
    result = wb.dedupe(citations.drop(columns="entity"))
    assert "text" not in result.model.to_dict()
    assert result.evaluate(citations["entity"]).f1 >= 0.98


def test_clusters_are_independent_of_row_and_column_order(offers, matches):
    labels = wb.dedupe(offers.iloc[::-1, [1, 0]]).labels
    pd.testing.assert_series_equal(labels.sort_index(), matches.labels)


def test_stored_model_scores_a_pair_alike_in_any_table(offers, matches):
    model = wb.Model.from_dict(matches.model.to_dict(frequencies=True))
    for left, right, score in matches.pairs[["left", "right", "score"]].to_numpy()[::150]:
        explanation = wb.dedupe(offers.loc[[left, right]], model=model).explain(left, right)
        assert explanation.score == pytest.approx(score)
        assert 1 / (1 + 2 ** -explanation.terms.sum()) == pytest.approx(score, rel=1e-4)


def test_model_without_frequencies_counts_them_again(offers, matches):
    stored = matches.model.to_dict()
    assert stored["text"].keys() == {"version", "offset", "boundary"}
    result = wb.dedupe(offers, model=wb.Model.from_dict(stored))
    pd.testing.assert_series_equal(result.labels, matches.labels)


def test_model_without_text_key_keeps_its_own_weights(offers, matches):
    stored = matches.model.to_dict()
    del stored["text"]
    terms = wb.dedupe(offers, model=wb.Model.from_dict(stored)).explain(0, 1).terms
    assert not any("Words and characters" in name for name in terms.index)


def test_decisions_apply_to_identical_rows(offers):
    table = pd.concat([offers, offers[:1]], ignore_index=True).drop(columns="entity")
    labels = wb.dedupe(table, decisions=wb.Decisions().apart(0, len(offers))).labels
    assert labels[0] != labels[len(offers)]


def test_answers_are_learned_on_top_of_the_text_stage(offers, matches):
    review = wb.Review(matches)
    for _ in range(10):
        question = review.next()
        is_same = offers["entity"][question.left] == offers["entity"][question.right]
        review.answer(question.left, question.right, "same" if is_same else "different")
    assert {"text", "learned"} <= review.matches.model.to_dict().keys()
    assert review.matches.evaluate(offers["entity"]).f1 >= 0.6


def test_later_import_is_scored_by_the_stored_model(tmp_path):
    table, truth = stack_catalogs(400)
    is_late = np.arange(len(table)) >= 740
    wb.Project(tmp_path).add(table[~is_late], source="first")
    project = wb.Project(tmp_path)
    stored = project.model.to_dict(frequencies=True)
    project.add(table[is_late], source="second")
    assert "text" in stored and project.model.to_dict(frequencies=True) == stored
    assert len(project.masters) == wb.dedupe(table, model=project.model).labels.nunique()
    assert len(project.masters) == pytest.approx(truth.nunique(), rel=0.1)


def test_ensemble_is_that_of_stored_version_1():
    """Stored models refer to the ensemble by version. Retraining it changes their scores."""
    content = Path(pretrained.__file__).with_name(pretrained.ENSEMBLE_FILE_NAME).read_text("utf-8")
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "732b55cd1e4e2944"
