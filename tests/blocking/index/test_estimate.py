import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.blocking.index.tables import EXAMPLE_TABLE
from workbench.blocking.directive_pairs import generate_directive_pairs
from workbench.blocking.index import buckets, search

DIRECTIVE = "first_name%1;last_name%1;birth_date;address;&state"


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(30_000)


def test_sampled_estimates_approximate_exact_counts(people):
    cost = wb.estimate_index(people, DIRECTIVE)
    assert cost.keys == pytest.approx(
        len(wb.build_index(people, DIRECTIVE, id="id").lookup_table()), 0.02
    )
    assert cost.pairs == pytest.approx(len(generate_directive_pairs(people, DIRECTIVE)[0]), 0.05)
    assert cost.fits and len(cost.sample_pairs) == 20


def test_largest_buckets_and_sample_pairs_use_original_values():
    cost = wb.estimate_index(EXAMPLE_TABLE.set_index("id"), "last;street")
    assert cost.buckets.iloc[0].tolist() == ["last;street", "last = 'KOWAL'", 5, 10]
    assert cost.buckets["rows"].tolist() == [5, 4]
    assert set(cost.sample_pairs.to_numpy().ravel()) <= {1, 2, 3, 4, 5}
    assert (cost.sample_pairs["left"] < cost.sample_pairs["right"]).all()
    assert "5 rows share last = 'KOWAL'" in repr(cost)


def test_index_over_memory_limit_is_estimated_but_not_built(people):
    cost = wb.estimate_index(people, "address%2", max_memory=5e6)
    assert not cost.fits and "does not fit" in repr(cost)
    assert cost.memory == pytest.approx(wb.estimate_index(people, "address%2").memory, 0.5)
    with pytest.raises(wb.WorkbenchError, match=r"needs about .* MB.*with max_edit_distance="):
        wb.build_index(people, "address%2", id="id", max_memory=5e6)


def test_lookup_table_over_memory_limit_raises_while_clusters_work():
    text = "the quick brown fox jumps over the lazy dog"
    table = pd.DataFrame({"a": [text, text[3:]], "b": text, "c": text})
    index = wb.build_index(table, "a%6;b%6;c%6", id=None, max_edit_distance=0)
    assert index.summary["clusters"] == 1
    with pytest.raises(wb.WorkbenchError, match=r"Enumerating up to .* keys needs about"):
        index.lookup_table()
    assert wb.estimate_index(table, "a%6;b%6;c%6").keys > 1e18


def test_key_comparison_and_hit_limits_raise(people, monkeypatch):
    wide = pd.DataFrame(np.ones((2, 40)))
    with pytest.raises(wb.WorkbenchError, match="keys for each record, and the limit"):
        wb.build_index(wide, ";".join(map(str, wide)), id=None, max_edit_distance=20)
    monkeypatch.setattr(buckets, "MAX_COMPARISONS", 1e6)
    with pytest.raises(wb.WorkbenchError, match="compared exhaustively"):
        wb.build_index(people, "address%9", id="id")
    monkeypatch.setattr(search, "get_memory_budget", lambda _: 1e6)
    with pytest.raises(wb.WorkbenchError, match=r"hits or more needs about.*expand=False"):
        wb.build_index(people[:900].assign(a="x"), "a", id="id").search(["x"] * 2000)
