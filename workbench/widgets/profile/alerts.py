"""A selectable table of a profile's alerts."""

from functools import partial

import ipywidgets as w
import pandas as pd

from workbench.api.profiling.profile import Profile, with_remedy_formatter
from workbench.profiling.alerts.finding import format_value
from workbench.profiling.alerts.runner import INFO_ALERT_KINDS
from workbench.utils.formatting import format_truncated_list
from workbench.widgets.components import cells
from workbench.widgets.components.controls import create_card
from workbench.widgets.components.diagnostics import format_screen_remedy
from workbench.widgets.components.table import PagedTable
from workbench.widgets.profile.host import ProfileHost
from workbench.workspace.script import Script


def get_screen_alerts(profile: Profile) -> pd.DataFrame:
    """Return `profile.alerts` with messages that name no Python argument.

    The fixable placeholders of a column form one alert. `numbers` lists the alerts in each row.
    """
    alerts = with_remedy_formatter(profile, partial(format_screen_remedy, controls={})).alerts
    alerts = alerts.drop(columns="rows").assign(numbers=[[number] for number in alerts.index])
    placeholders = alerts[(alerts["kind"] == "placeholder") & (alerts["fix"] != "")]
    for _, group in placeholders.groupby("attribute", sort=False):
        if len(group) > 1:
            first, row_count = group.index[0], int(group["rec_count"].sum())
            examples = format_truncated_list(list(map(format_value, group["value"])), 3)
            alerts = alerts.drop(group.index[1:])
            alerts.at[first, "numbers"] = group.index.tolist()
            alerts.at[first, "rec_count"] = row_count
            alerts.at[first, "message"] = f"{row_count:,} rows hold a placeholder: {examples}."
            for name in ("rule", "fix"):
                alerts.at[first, name] = "\n".join(group[name])
    return alerts


def rank_alerts(alerts: pd.DataFrame) -> pd.DataFrame:
    """Return `alerts` with display headings, problems before notes, by descending row count."""
    ranked = alerts.assign(note=alerts["kind"].isin(INFO_ALERT_KINDS)).sort_values(
        ["note", "rec_count"], ascending=[True, False], kind="stable"
    )
    headings = {"attribute": "Column", "kind": "Alert", "message": "Finding", "rec_count": "Rows"}
    return ranked[list(headings)].rename(columns=headings)


def render_alert_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the display cells of a page of `rank_alerts`."""
    return rows.assign(
        Alert=[
            cells.render_badge(
                kind.replace("_", " "), "plain" if kind in INFO_ALERT_KINDS else "warn"
            )
            for kind in rows["Alert"]
        ],
        Rows=[cells.render_number(count) if count else None for count in rows["Rows"]],
    )


def create_alert_table(dashboard: ProfileHost, name: str, page_size: int) -> PagedTable:
    """Return a table for `rank_alerts` in which selecting an alert displays its rows."""
    table: PagedTable = PagedTable(
        dashboard,
        name,
        page_size=page_size,
        select="one",
        wrap=True,
        empty="No alerts: nothing here looks likely to mislead matching.",
        on_select=lambda: dashboard.show_alert(table.selected_labels[0]),
    )
    return table.add_class("wb-alerts")


class AlertsView(w.Box):
    """The tab that lists all alerts."""

    def add_code(self, script: Script) -> None:
        script.add_lines("alerts = profile.alerts")

    def __init__(self, dashboard: ProfileHost) -> None:
        self.table = create_alert_table(dashboard, "Alerts", 10)
        super().__init__([create_card("", self.table)])
        self.add_class("wb-stack")

    def show_profile(self, profile: Profile) -> None:
        self.table.show(rank_alerts(get_screen_alerts(profile)), render_alert_rows)
