import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.naive import graphs
from workbench.kernels.graph.union_find import find_connected_components


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_connected_components_match_reference_implementation(links):
    left, right = np.array(links, dtype=int).reshape(-1, 2).T
    assert dict(enumerate(find_connected_components(30, left, right))) == graphs.find_components(
        range(30), links
    )
