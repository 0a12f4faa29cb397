"""An inline SVG plot of a few points on the globe, with their distances. It needs no map tiles."""

from collections.abc import Sequence
from html import escape

import numpy as np

from workbench.records.numeric_features import EARTH_RADIUS_METERS
from workbench.utils.formatting import format_truncated_list

WIDTH, HEIGHT, MARGIN_X, MARGIN_Y = 400, 210, 88, 38
MARKER_SEPARATION = 14  # In pixels. Closer points share one marker.
MIN_EXTENT_METERS = 10
MAX_LABELLED_MARKERS = 10
MIN_LABELLED_EDGE_LENGTH = 44
MAX_SCALE_BAR_LENGTH = 90
MAX_LABELS_PER_MARKER = 3
CHARACTER_WIDTH, LABEL_GAP = 7, 9


def format_distance(meters: float) -> str:
    """Format `meters` as in `0.4 m`, `420 m`, `1.3 km` and `5,570 km`."""
    value, unit = (meters, "m") if round(meters) < 1000 else (meters / 1000, "km")
    return f"{value:,.{int(value < 10)}f}".removesuffix(".0") + f" {unit}"


def compute_distances(degrees: np.ndarray) -> np.ndarray:
    """Return the great-circle distances in meters among (latitude, longitude) rows."""
    vectors = _to_unit_vectors(degrees)
    chords = np.linalg.norm(vectors[:, None] - vectors, axis=-1)
    return 2 * EARTH_RADIUS_METERS * np.arcsin(np.minimum(chords / 2, 1))


def project_points(degrees: np.ndarray) -> np.ndarray:
    """Return meters east and north of the most central point (azimuthal equidistant)."""
    distances = compute_distances(degrees)
    center = int(distances.max(axis=1).argmin())
    latitudes, longitudes = np.radians(degrees).T
    longitudes = longitudes - longitudes[center]
    bearings = np.arctan2(
        np.sin(longitudes) * np.cos(latitudes),
        np.cos(latitudes[center]) * np.sin(latitudes)
        - np.sin(latitudes[center]) * np.cos(latitudes) * np.cos(longitudes),
    )
    return distances[center, :, None] * np.column_stack([np.sin(bearings), np.cos(bearings)])


def render_point_plot(degrees: np.ndarray, labels: Sequence[str]) -> str:
    """Render the points, north up, joined by a minimum spanning tree that states the distances."""
    meters, distances = project_points(degrees), compute_distances(degrees)
    extents = np.maximum(np.ptp(meters, axis=0), MIN_EXTENT_METERS)
    scale = float(np.min(np.array([WIDTH - 2 * MARGIN_X, HEIGHT - 2 * MARGIN_Y]) / extents))
    offsets = (meters - (meters.min(axis=0) + meters.max(axis=0)) / 2) * scale
    pixels = np.array([WIDTH, HEIGHT]) / 2 + offsets * [1, -1]
    markers = _group_close_points(pixels)
    is_labelled, points = len(markers) <= MAX_LABELLED_MARKERS, list(markers)
    lines, texts, pulls = [], [], np.zeros_like(pixels)
    for a, b in _find_spanning_tree(distances[np.ix_(points, points)]):
        (x1, y1), (x2, y2) = pixels[points[a]], pixels[points[b]]
        direction = np.array([x2 - x1, y2 - y1]) / np.hypot(x2 - x1, y2 - y1)
        pulls[[points[a], points[b]]] += [direction, -direction]
        text = format_distance(distances[points[a], points[b]])
        lines.append(f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"><title>{text}</title></path>')
        if is_labelled and np.hypot(x2 - x1, y2 - y1) >= MIN_LABELLED_EDGE_LENGTH:
            texts.append(_render_text((x1 + x2) / 2, (y1 + y2) / 2 + 4, text, "wb-distance"))
    for point, members in markers.items():
        x, y = pixels[point]
        names = format_truncated_list([labels[index] for index in members], MAX_LABELS_PER_MARKER)
        title = f"{escape(names)}: {degrees[point, 0]:.6f}, {degrees[point, 1]:.6f}"
        lines.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5"><title>{title}</title></circle>')
        if is_labelled:
            texts.append(_render_name(x, y, names, pulls[point]))
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Plot of the points">'
        f"{''.join(lines + texts)}{_render_scale_bar(scale)}"
        f"{_render_text(WIDTH - 20, 18, '↑ N', 'wb-legend')}</svg>"
    )


def _to_unit_vectors(degrees: np.ndarray) -> np.ndarray:
    latitudes, longitudes = np.radians(degrees).T
    radii = np.cos(latitudes)
    return np.column_stack(
        [radii * np.cos(longitudes), radii * np.sin(longitudes), np.sin(latitudes)]
    )


def _group_close_points(pixels: np.ndarray) -> dict[int, list[int]]:
    """Return the points of each marker, by the first of them."""
    markers: dict[int, list[int]] = {}
    for index, pixel in enumerate(pixels):
        firsts = np.array(list(markers), int)
        close = firsts[np.linalg.norm(pixels[firsts] - pixel, axis=1) < MARKER_SEPARATION]
        markers.setdefault(int(close[0]) if len(close) else index, []).append(index)
    return markers


def _find_spanning_tree(distances: np.ndarray) -> list[tuple[int, int]]:
    """Return the edges of a minimum spanning tree, by Prim's algorithm."""
    is_reached, edges = np.arange(len(distances)) == 0, []
    while not is_reached.all():
        crossing = np.where(is_reached[:, None] & ~is_reached, distances, np.inf)
        a, b = divmod(int(crossing.argmin()), len(distances))
        edges.append((a, b))
        is_reached[b] = True
    return edges


def _render_scale_bar(pixels_per_meter: float) -> str:
    max_meters = MAX_SCALE_BAR_LENGTH / pixels_per_meter
    magnitude = 10 ** np.floor(np.log10(max_meters))
    meters = max(
        step * magnitude for step in (1, 2, 5) if step == 1 or step * magnitude <= max_meters
    )
    length = meters * pixels_per_meter
    bar = f'<path class="wb-scale" d="M10 {HEIGHT - 13}v5h{length:.1f}v-5"/>'
    return bar + _render_text(10 + length / 2, HEIGHT - 14, format_distance(meters), "wb-legend")


def _render_name(x: float, y: float, text: str, pull: np.ndarray) -> str:
    """Render a marker's label opposite to `pull`, the sum of the directions of its edges."""
    dx, dy = -pull / np.hypot(*pull) if np.hypot(*pull) > 1e-6 else (0, -1)
    half_width = min(CHARACTER_WIDTH * len(text), WIDTH) / 2
    x = min(max(x + dx * (half_width + LABEL_GAP), half_width), WIDTH - half_width)
    return _render_text(x, y + dy * (LABEL_GAP + 6) + 4, text, "wb-name")


def _render_text(x: float, y: float, text: str, css: str) -> str:
    return f'<text class="{css}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'
