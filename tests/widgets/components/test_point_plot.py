"""The plot of the displayed rows' coordinates."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from workbench.reporting.point_plot import (
    HEIGHT,
    WIDTH,
    format_distance,
    project_points,
    render_point_plot,
)
from workbench.widgets.components.point_plot import PointPlot


def render_cluster(columns, roles=None):
    table, plot = pd.DataFrame(columns), PointPlot()
    plot.show_cluster(table, roles or {}, range(len(table)))
    return plot.value


@pytest.mark.parametrize(
    ("meters", "expected"),
    [(0, "0 m"), (0.44, "0.4 m"), (420, "420 m"), (999.7, "1 km"), (5_570_200, "5,570 km")],
)
def test_format_distance(meters, expected):
    assert format_distance(meters) == expected


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"lat": [51.5074, 40.7128], "lon": [-0.1278, -74.006]}, "#1 and #2: 5,570 km apart"),
        ({"geo": ["0.1001, 179.9995", "0.1001, -179.9995"]}, "111 m apart"),
        ({"geo": ["POINT (2.35 48.85)"] * 3}, "All are at the same point"),
        ({"lat": [1.5, None, 1.501, 1.51], "lon": 2.5}, "farthest apart are #1 and #4: 1.1 km"),
        ({"lat": [1.5, None, 1.501], "lon": 2.5}, "1 row without a valid point"),
        ({"lat": np.linspace(1.5, 2, 300), "lon": 2.5}, "Only the first 200 rows"),
    ],
)
def test_distances_are_stated(columns, expected):
    assert expected in render_cluster(columns)


def test_plot_needs_two_points_and_follows_roles():
    assert render_cluster({"name": ["a", "b"], "price": [1.5, 2.5]}) == ""
    assert render_cluster({"lat": [1.5, None], "lon": 2.5}) == ""
    assert "111 km" in render_cluster({"p": [1, 2], "q": 3}, {"p": "latitude", "q": "longitude"})


def test_projection_has_north_up_and_east_right():
    center, north, east = project_points(np.array([[60, 10], [60.001, 10], [60, 10.002]]))
    assert np.allclose([north - center, east - center], [[0, 111.2], [111.2, 0]], atol=0.1)


@pytest.mark.parametrize(
    "degrees", [[[90, 0], [-90, 0]], [[89.99, 0], [89.99, 180], [89.99, 90]], [[1, 1], [1, 1]]]
)
def test_markers_lie_inside_the_plot_and_labels_are_escaped(degrees):
    svg = ElementTree.fromstring(render_point_plot(np.array(degrees), ["<b>"] * len(degrees)))
    markers = [(float(node.get("cx")), float(node.get("cy"))) for node in svg.iter("circle")]
    assert markers and all(0 < x < WIDTH and 0 < y < HEIGHT for x, y in markers)
    assert not list(svg.iter("b"))
