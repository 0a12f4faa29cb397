import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.naive.review import find_naive_spans
from workbench.kernels.graph.merge_spans import find_merge_spans


@given(st.lists(st.sampled_from([-np.inf, 0.1, 0.5, 0.9, np.inf]), max_size=30))
def test_merge_spans_match_reference(heights):
    heights = [-np.inf, *heights]
    starts, stops = np.empty((2, len(heights)), np.int64)
    find_merge_spans(np.array(heights), starts, stops)
    assert (
        list(zip(starts.tolist(), stops.tolist(), strict=True))[1:] == find_naive_spans(heights)[1:]
    )
