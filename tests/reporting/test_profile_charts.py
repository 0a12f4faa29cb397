import json

import numpy as np
import pandas as pd
import pytest
import vl_convert
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.reporting.profile_charts import build_benford_chart, build_correlation_chart
from workbench.reporting.svg_charts import render_distribution_svg

TABLE = pd.DataFrame(
    {"a.b": [10, np.inf, 30, 25], "n": [1, 2, 4, 3], "one": 7, "t": [*"aab", None]}
)


def test_all_charts_render():
    profile = wb.profile(TABLE)
    charts = [profile.chart(name) for name in TABLE] + [profile.chart("t", "patterns")]
    for chart in [
        *charts,
        build_correlation_chart(profile.table),
        build_benford_chart(wb.benford(TABLE), "n"),
    ]:
        svg = vl_convert.vegalite_to_svg(json.dumps(chart.to_dict(), allow_nan=False))
        assert "role-mark" in svg and "NaN" not in svg
    with pytest.raises(wb.WorkbenchError, match="has no numbers"):
        profile.chart("t", "distribution")


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 99), min_size=1))
def test_histogram_counts_sum_to_value_count(numbers):
    (summary,) = wb.profile(pd.Series(numbers, dtype=float)).summaries
    histogram = summary.compute_histogram()
    assert histogram.counts.sum() + histogram.underflow_count + histogram.overflow_count == len(
        numbers
    )
    assert "nan" not in render_distribution_svg(summary)
