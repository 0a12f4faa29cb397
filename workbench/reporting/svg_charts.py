"""Inline SVG charts for reports and dashboards. They need no script and no network access."""

from html import escape

import numpy as np

from workbench.profiling.statistics import Histogram, NumericStatistics
from workbench.profiling.summary import AttributeSummary
from workbench.reporting.profile_text import format_number
from workbench.utils.formatting import format_count

WIDTH, MARGIN = 220, 4
CURVE_HEIGHT, BOX_TOP, BOX_HEIGHT, HEIGHT = 52, 58, 10, 84


def render_distribution_svg(summary: AttributeSummary) -> str:
    """Render a histogram curve above a box plot; "" if `summary` has no numbers.

    The color is `currentColor`. An arrow at an end of the axis indicates outliers beyond it.
    """
    histogram, statistics = summary.compute_histogram(), summary.numeric_statistics
    if histogram is None or statistics is None:
        return ""
    outlier_count = histogram.underflow_count + histogram.overflow_count
    label = (
        f"From {format_number(statistics.minimum)} to {format_number(statistics.maximum)}, median "
    )
    label += format_number(statistics.median) + (
        f"; {format_count(outlier_count, 'outlier')} not drawn" * bool(outlier_count)
    )
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" height="{HEIGHT}" role="img" '
        f'fill="currentColor" stroke="currentColor"><title>{escape(label)}</title>'
        f"{_render_curve(histogram)}{_render_box_plot(histogram, statistics)}"
        f"{_render_axis(histogram, statistics)}</svg>"
    )


def _render_curve(histogram: Histogram) -> str:
    """Render a path that is flat at each bin center, with cubic transitions between bins."""
    heights = CURVE_HEIGHT - histogram.counts / histogram.counts.max() * (CURVE_HEIGHT - 2)
    half_width = (WIDTH - 2 * MARGIN) / len(heights) / 2
    bin_centers = MARGIN + half_width * (2 * np.arange(len(heights)) + 1)
    path = [f"M{MARGIN} {heights[0]:.1f}H{bin_centers[0]:.1f}"]
    for x, previous_height, next_height in zip(
        bin_centers[1:], heights[:-1], heights[1:], strict=True
    ):
        path.append(
            f"C{x - half_width:.1f} {previous_height:.1f} "
            f"{x - half_width:.1f} {next_height:.1f} {x:.1f} {next_height:.1f}"
        )
    line = "".join(path) + f"H{WIDTH - MARGIN}"
    return (
        f'<path d="{line}V{CURVE_HEIGHT}H{MARGIN}Z" stroke="none" opacity=".18"/>'
        f'<path d="{line}" fill="none" stroke-width="1.4"/>'
    )


def _render_box_plot(histogram: Histogram, statistics: NumericStatistics) -> str:
    first, last = histogram.edges[[0, -1]] / 2  # Halves, so that differences cannot overflow.
    quantiles = np.array([statistics.minimum, *statistics[4:], statistics.maximum]) / 2
    fractions = (
        np.clip((quantiles - first) / (last - first), 0, 1) if last > first else np.full(5, 0.5)
    )
    low, lower, median, upper, high = np.round(MARGIN + fractions * (WIDTH - 2 * MARGIN), 1)
    center_y = BOX_TOP + BOX_HEIGHT / 2
    return (
        f'<path d="M{low} {center_y}H{lower}M{upper} {center_y}H{high}"/>'
        f'<rect x="{lower}" y="{BOX_TOP}" width="{max(upper - lower, 0.5):.1f}" '
        f'height="{BOX_HEIGHT}" rx="2" fill-opacity=".18"/>'
        f'<path d="M{median} {BOX_TOP}v{BOX_HEIGHT}" stroke-width="2.4"/>'
    )


def _render_axis(histogram: Histogram, statistics: NumericStatistics) -> str:
    low = "◂ " * bool(histogram.underflow_count) + format_number(
        max(histogram.edges[0], statistics.minimum)
    )
    high = format_number(min(histogram.edges[-1], statistics.maximum)) + " ▸" * bool(
        histogram.overflow_count
    )
    return (
        f'<g font-size="10.5" stroke="none"><text x="{MARGIN}" y="{HEIGHT - 3}">{low}</text>'
        f'<text x="{WIDTH - MARGIN}" y="{HEIGHT - 3}" text-anchor="end">{high}</text></g>'
    )
