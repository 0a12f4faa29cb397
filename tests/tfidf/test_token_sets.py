from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.naive import tfidf as naive
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.tfidf.search import search_neighbors
from workbench.tfidf.token_sets import build_token_sets, compute_overlap, tokenize_texts

WORDS = st.text("ab1é東京ก𠮷", min_size=1, max_size=4)
TEXTS = st.lists(st.lists(WORDS, max_size=4).map(" ".join), min_size=1, max_size=8)
SPLITTERS = {"words": naive.split_words, "ngrams": naive.split_ngrams}


def build_sets(texts, token_type):
    codes = tokenize_texts(pa.array(texts, TEXT_TYPE), token_type)
    documents = codes.unite([np.arange(len(texts))], len(texts))
    return build_token_sets([documents], documents.count_documents(), len(texts))


def compute_reference_measures(texts, token_type):
    documents = list(map(SPLITTERS[token_type], texts))
    weights = naive.compute_weights(documents)
    return np.array([[naive.measure_overlap(a, b, weights) for b in documents] for a in documents])


@pytest.mark.parametrize("token_type", SPLITTERS)
@given(TEXTS)
def test_overlap_matches_reference_implementation(token_type, texts):
    left, right = np.array(list(product(range(len(texts)), repeat=2))).T
    actual = compute_overlap(build_sets(texts, token_type), left, right)
    expected = compute_reference_measures(texts, token_type)[left, right]
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


@given(TEXTS)
def test_neighbors_match_exhaustive_search(texts):
    indices = np.arange(len(texts))
    neighbors = search_neighbors(build_sets(texts, "ngrams"), indices, indices, 1)
    cosines = np.nan_to_num(compute_reference_measures(texts, "ngrams")[..., 0])
    np.fill_diagonal(cosines, 0)
    np.testing.assert_allclose(neighbors.cosines[:, 0], cosines.max(axis=1), rtol=1e-5)
    best = neighbors.indices[:, 0]
    actual = np.where(best >= 0, cosines[indices, best], 0)
    np.testing.assert_allclose(actual, cosines.max(axis=1), rtol=1e-5)


def test_posting_limit_skips_frequent_tokens_and_keeps_exact_cosines():
    texts = ["common alder", "common alder extra", *(f"common {'x' * n}" for n in range(1, 30))]
    sets, indices = build_sets(texts, "words"), np.arange(len(texts))
    neighbors = search_neighbors(sets, indices[:1], indices, 3, max_postings=10)
    assert neighbors.indices.tolist() == [[1, -1, -1]]
    expected = compute_reference_measures(texts, "words")[0, 1, 0]
    assert neighbors.cosines[0, 0] == pytest.approx(expected)
