import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.catalogs import generate_catalogs
from tests.naive import tfidf as naive
from workbench.kernels.comparison.tree_ensemble import predict_ensemble
from workbench.scoring import pretrained


def get_linked_pairs(links):
    return set(zip(links.pairs["left"], links.pairs["right"], strict=True))


def test_stored_ensemble_has_the_current_features():
    path = Path(pretrained.__file__).with_name(pretrained.ENSEMBLE_FILE_NAME)
    expected = [feature.name for feature in pretrained.FEATURES]
    assert json.loads(path.read_text("utf-8"))["feature_names"] == expected


def test_inference_matches_reference_implementation():
    ensemble = pretrained.load_ensemble()
    samples = np.random.default_rng(0).random((70, len(pretrained.FEATURES)), np.float32)
    actual = np.empty(len(samples), np.float32)
    predict_ensemble(ensemble, samples, actual)
    expected = [naive.predict_ensemble(*ensemble[:3], sample) for sample in samples]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("shared_count", [600, 300, 100])
def test_products_in_different_styles_are_linked(shared_count):
    left, right = generate_catalogs(600, shared_count)
    truth = [(label, label) for label in left.index.intersection(right.index)]
    assert wb.link(left, right).evaluate(truth).f1 >= 0.95


def test_disjoint_catalogs_get_almost_no_links():
    assert wb.link(*generate_catalogs(600, 0)).summary.links <= 6


def test_links_are_independent_of_row_order_and_repeat_under_the_stored_model():
    left, right = generate_catalogs(300, 200)
    links = wb.link(left, right)
    model = wb.Model.from_dict(links.model.to_dict(frequencies=True))
    assert get_linked_pairs(wb.link(left[::-1], right[::-1])) == get_linked_pairs(links)
    pd.testing.assert_frame_equal(wb.link(left, right, model=model).pairs, links.pairs)


def test_model_without_rescore_key_keeps_its_own_weights():
    left, right = generate_catalogs(300, 200)
    stored_model = wb.link(left, right).model.to_dict()
    del stored_model["rescore"]
    links = wb.link(left, right, model=wb.Model.from_dict(stored_model))
    assert "Calibration to these tables" not in links.explain(150, 150).terms


@pytest.mark.parametrize("right_label", [150, 151])
def test_explanation_terms_sum_to_the_score(right_label):
    explanation = wb.link(*generate_catalogs(300, 200)).explain(150, right_label)
    assert "Calibration to these tables" in explanation.terms
    assert 1 / (1 + 2 ** -explanation.terms.sum()) == pytest.approx(explanation.score, rel=1e-4)
