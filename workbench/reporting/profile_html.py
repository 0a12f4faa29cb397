"""A profile as HTML: a standalone page, or a fragment for a notebook. Neither has a script."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from workbench.profiling.alerts.runner import INFO_ALERT_KINDS
from workbench.profiling.summary import AttributeSummary
from workbench.reporting.profile_sections import ProfileReport
from workbench.reporting.profile_text import escape_unprintable, format_number, format_percentage
from workbench.reporting.svg_charts import render_distribution_svg
from workbench.utils.formatting import format_count

MAX_NOTEBOOK_ATTRIBUTES = 50  # More would make a notebook slow to save and to open.
MAX_CORRELATED_ATTRIBUTES = 16
MAX_VALUE_LENGTH = 120


def render_html_page(report: ProfileReport) -> str:
    """Render `report` as a complete HTML document."""
    return _render_template("profile_page.html", report, len(report.profile_rows))


def render_html_fragment(report: ProfileReport) -> str:
    """Render the first attributes of `report` as one element with its own styles."""
    return _render_template("profile.html", report, MAX_NOTEBOOK_ATTRIBUTES)


@cache
def _load_templates() -> Environment:
    loader = PackageLoader("workbench.reporting")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        number=format_number, rate=format_percentage, counted=format_count, value=_format_value
    )
    environment.filters["count"] = "{:,}".format
    return environment


def _format_value(text: str) -> str:
    return escape_unprintable(text[:MAX_VALUE_LENGTH]) + "…" * (len(text) > MAX_VALUE_LENGTH)


def _render_template(template: str, report: ProfileReport, max_attributes: int) -> str:
    summaries = report.summaries
    attributes: list[dict[str, Any]] = [
        _describe_attribute(profile_row, summary)
        for profile_row, summary in zip(
            report.profile_rows[:max_attributes], summaries, strict=False
        )
    ]
    attribute_indices = {
        attribute["attribute"]: index for index, attribute in enumerate(attributes)
    }
    alerts = report.alerts[report.alerts["attribute"].isin(attribute_indices)].to_dict("records")
    for alert in alerts:
        alert["is_info"] = alert["kind"] in INFO_ALERT_KINDS
        attributes[attribute_indices[alert["attribute"]]].setdefault("alerts", []).append(alert)
    cell_count = sum(summary.raw_counts.row_count for summary in summaries)
    return (
        _load_templates()
        .get_template(template)
        .render(
            report._asdict(),
            attributes=attributes,
            attribute_indices=attribute_indices,
            sorted_alerts=sorted(alerts, key=lambda alert: alert["is_info"]),
            warning_count=int((~report.alerts["kind"].isin(INFO_ALERT_KINDS)).sum()),
            row_count=report.row_count,
            fill_rate=100 * sum(summary.fill_count for summary in summaries) / max(cell_count, 1),
            panels=_select_panels(attributes),
            correlations=_select_top_correlations(attributes),
        )
    )


def _describe_attribute(profile_row: dict[str, Any], summary: AttributeSummary) -> dict[str, Any]:
    """Return the template variables of one attribute. Identifiers get no numeric statistics."""
    if summary.is_code:
        profile_row = {key: value for key, value in profile_row.items() if "numeric" not in key}
    svg = render_distribution_svg(summary) if "numeric_median" in profile_row else ""
    return profile_row | {"filled_row_count": summary.fill_count, "svg": svg}


def _select_panels(attributes: list[dict[str, Any]]) -> dict[str, bool]:
    """Return, for each panel, whether any of `attributes` has content for it."""
    keys_by_panel = {
        "fill": ["fill_rate", "cardinality"],
        "statistics": [
            "max_length",
            "numeric_min",
            "numeric_mean",
            "numeric_std_dev",
            "numeric_median",
        ],
        "distribution": ["svg"],
        "values": ["cardinality_breakdown", "modes"],
        "patterns": ["popular_patterns"],
    }

    def has_content(statistic: Any) -> bool:
        return bool(statistic) if isinstance(statistic, (str, list)) else pd.notna(statistic)

    filled_attributes = [attribute for attribute in attributes if attribute["filled_row_count"]]
    return {
        panel: any(
            has_content(attribute.get(key))
            for attribute in (attributes if panel == "fill" else filled_attributes)
            for key in keys
        )
        for panel, keys in keys_by_panel.items()
    }


def _select_top_correlations(attributes: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """Return all correlations of the most strongly correlated `attributes`, in table order."""
    correlations = {
        attribute["attribute"]: {
            pair["attribute"]: pair["corr"] for pair in pairs if pair["corr"] is not None
        }
        for attribute in attributes
        if (pairs := attribute.get("correlations")) and pairs[0]["corr"] is not None
    }
    ranked_names = sorted(
        correlations, key=lambda name: -max(map(abs, correlations[name].values()))
    )
    return {
        name: correlations[name]
        for name in correlations
        if name in ranked_names[:MAX_CORRELATED_ATTRIBUTES]
    }
