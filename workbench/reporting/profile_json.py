"""A profile as strict JSON, with null in place of NaN."""

import json
from collections.abc import Hashable
from typing import Any

import pandas as pd

from workbench.reporting.profile_sections import ProfileReport
from workbench.standardize.text_conversion import to_text

JSON_FORMAT_VERSION = 1


def render_json(report: ProfileReport) -> str:
    """Render `report` as one object, with `completeness` and `changes` only if present."""
    alerts = _to_records(report.alerts)
    for alert in alerts:
        alert["rows"] = [row if isinstance(row, int) else to_text(row) for row in alert["rows"]]
    document = {
        "version": JSON_FORMAT_VERSION,
        "rows": report.row_count,
        "attributes": _to_records(pd.DataFrame(report.profile_rows)),
        "alerts": alerts,
    }
    if (fill_rates := report.completeness) is not None:
        document["completeness"] = dict(
            zip(fill_rates.index, _to_records(fill_rates), strict=False)
        )
    if report.changes is not None:
        document["changes"] = _to_records(report.changes)
    return json.dumps(document, allow_nan=False) + "\n"


def _to_records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
