"""The `ProfileDashboard` widget: column statistics, alerts and the rows that cause them."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from workbench.api.profiling.profile import Profile, profile
from workbench.io.tables import as_table
from workbench.profiling.alerts.runner import INFO_ALERT_KINDS
from workbench.reporting.profile_text import format_percentage
from workbench.utils.formatting import format_truncated_list
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    create_button,
    create_row,
    create_spacer,
    set_visible,
)
from workbench.widgets.components.fix_menu import FixMenu
from workbench.widgets.components.notice import Notice
from workbench.widgets.components.rows_card import RowsCard
from workbench.widgets.components.traits import DataFrameResultTrait, ResultTrait
from workbench.widgets.profile.alerts import AlertsView, get_screen_alerts
from workbench.widgets.profile.columns import ColumnsView
from workbench.widgets.profile.comparison import CompareView
from workbench.widgets.profile.host import ProfileHost
from workbench.widgets.profile.views import BenfordView, CorrelationsView, TypesView
from workbench.workspace.script import Script
from workbench.workspace.view_models.fix_templates import RowSelection
from workbench.workspace.view_models.tables import get_file_stem

FORMAT_CHOICES = {
    "date_order": {"Day first": "dmy", "Month first": "mdy"},
    "decimal": {"1,234.5": ".", "1.234,5": ","},
}


class ProfileDashboard(ProfileHost):
    """Explore the columns, alerts and correlations of a table.

    Parameters
    ----------
    table : DataFrame, path or Profile
        The data to profile, or its profile.
    other : DataFrame, path or Profile, optional
        The data to compare with.
    folder : path, optional
        The directory whose files the page may open. Defaults to the working directory.
    on_fix : callable, optional
        Called as `on_fix(check, fix)` with the rule text of an alert, like `RuleEditor.add`.

    Attributes
    ----------
    profile : Profile or None
        The profile, once computed.
    attribute : str or None
        The selected column.
    rows : DataFrame or None
        The rows of the selected value, pattern or alert.
    """

    profile: Any = ResultTrait()
    rows = DataFrameResultTrait()

    def __init__(
        self,
        table: Any,
        *,
        other: Any = None,
        folder: str | os.PathLike[str] | None = None,
        on_fix: Callable[[str, str], object] | None = None,
    ) -> None:
        super().__init__("Profile", "Click a value, a pattern or an alert to see its rows.")
        self._source = table if isinstance(table, Profile) else as_table(table)
        self._table = _get_rows(self._source)
        self._on_fix, self._rows_code = on_fix, ""
        self._suggested_rule: tuple[str, str] = ("", "")
        self._opened_tabs: set[str] = set()
        self.actions = create_row()
        self.columns = ColumnsView(self)
        self.alerts = AlertsView(self)
        self.correlations = CorrelationsView(self)
        self.benford = BenfordView(self)
        self.types = TypesView(self)
        self.comparison = CompareView(self, self._table, other, folder)
        views = {
            "Columns": self.columns,
            "Alerts": self.alerts,
            "Correlations": self.correlations,
            "Benford": self.benford,
            "Best types": self.types,
            "Compare": self.comparison,
        }
        self.tabs = Tabs(views)
        self.rows_card = RowsCard(self)
        self.rows_card.set_source(self._table)
        self.fix_menu = FixMenu(self, self._table.columns, self._send_fix)
        self.fix_button = create_button("Fix in the editor")
        self.report_button = create_button("Download the report", "quiet")
        self.start_button = create_button("Profile the table", "primary")
        self.format_notice = Notice(self)
        self._tiles, self._rule = HtmlText(), HtmlText()
        self._fix_row = create_row()
        self.rows_card.children = [
            self.rows_card.children[0],
            self._fix_row,
            self.fix_menu,
            *self.rows_card.children[1:],
        ]
        self.on(self.start_button, self._start_profiling)
        self.on(self.tabs.selector, self._open_tab)
        self.on(self, self._show_attribute, "attribute")
        self.on(self.report_button, lambda: self.run_when_idle("report", self._download_report))
        self.on(self.fix_button, lambda: self._send_fix(*self._suggested_rule))
        placeholder = markup.render_empty_state(
            "No profile yet", "The figures appear once each column is read."
        )
        self.show(
            HtmlText(placeholder), create_row(create_spacer(), self.start_button, create_spacer())
        )
        self._start_profiling()

    @property
    def code(self) -> str:
        script = Script()
        if self.profile:
            script.add_profile("profile", self.profile, "table")
            self.tabs.views[self.tabs.selector.value].add_code(script)
        script.add_lines(*([f"rows = profile.{self._rows_code}"] if self._rows_code else []))
        return str(script)

    def compare(self, other: Any) -> None:
        """Open the Compare tab on other data.

        Parameters
        ----------
        other : DataFrame, path or Profile
            The data to compare with.
        """
        self.comparison.other = other
        self._opened_tabs.discard("Compare")
        with self.suppress_events():
            self.tabs.selector.value = "Compare"
        if self.profile:
            self._open_tab()

    def show_rows(self, attribute: str, **selector: Any) -> None:
        """Display the rows that have a value or a pattern.

        Parameters
        ----------
        attribute : str
            The column name.
        **selector
            Either `value=` or `pattern=`, as `Profile.rows` takes them.
        """
        [(kind, value)] = selector.items()
        title = f"in which {attribute} " + (
            "is empty" if value is None else f"has the {kind} {value[:80]!r}"
        )
        rows_code = f"rows({attribute!r}, {kind}={value!r})"
        self._fetch_rows(
            lambda: self.profile.rows(attribute, **selector),
            title,
            rows_code,
            RowSelection(attribute, "empty" if value is None else kind, value or ""),
        )

    def show_alert(self, number: int) -> None:
        """Display the rows and the rule text of an alert.

        Parameters
        ----------
        number : int
            The alert's index label in `profile.alerts`.
        """
        alerts = get_screen_alerts(self.profile)
        alert = next(alert for alert in alerts.itertuples() if number in alert.numbers)
        if not alert.rec_count:
            self._clear_rows()
            return
        numbers = alert.numbers if alert.numbers[1:] else alert.numbers[0]
        self._fetch_rows(
            lambda: self.profile.alert_rows(numbers),
            f"behind the {alert.kind.replace('_', ' ')} alert on {alert.attribute}",
            f"alert_rows({numbers})",
            RowSelection(alert.attribute, "check", alert.rule),
            (alert.rule, alert.fix),
        )

    def _fetch_rows(
        self,
        find_rows: Callable[[], pd.DataFrame],
        title: str,
        rows_code: str,
        selection: RowSelection,
        rule: tuple[str, str] = ("", ""),
    ) -> None:
        def handle_result(rows: pd.DataFrame) -> None:
            self._rows_code, self._suggested_rule = rows_code, rule
            self._rule.show(
                markup.render_tag("pre", "\n".join(filter(None, rule)), css="wb-rule-text")
            )
            controls = [self._rule, self.fix_button] if self._on_fix else [self._rule]
            self._fix_row.children = controls if rule[0] else []
            self.rows_card.show(
                title, rows, [name for name in rows if str(name) == selection.column]
            )
            self.fix_menu.select_rows(selection)
            can_fix = self._on_fix and selection.column in map(str, self._table.columns)
            set_visible(
                self.fix_menu, can_fix and not rule[1] and (rule[0] or selection.kind != "check")
            )
            self.rows_card.scroll_into_view()
            self.rows = rows

        self.run_job("Finding the rows", find_rows, handle_result, key="rows")

    def _send_fix(self, check: str, fix: str) -> None:
        if self._on_fix:
            self._on_fix(check, fix)

    def _clear_rows(self) -> None:
        self.cancel_jobs("rows")
        self.rows_card.hide_rows()
        self._rows_code, self.rows = "", None

    def _start_profiling(self, get_source: Callable[[], Profile] | None = None) -> None:
        def compute_profile() -> Profile:
            source = get_source() if get_source else self._source
            table_profile = source if isinstance(source, Profile) else profile(source)
            _ = table_profile.alerts
            return table_profile

        self.run_job("Profiling", compute_profile, self._set_profile, key="profile")

    def _set_profile(self, table_profile: Profile) -> None:
        self.profile = table_profile
        self._tiles.show(_render_summary(table_profile))
        toolbar = create_row(
            self._tiles, self.report_button, self.actions, css="wb-centred wb-headline"
        )
        self.show(toolbar, self.format_notice, self.tabs, self.rows_card)
        self._show_format_question()
        self._opened_tabs.clear()
        self._open_tab()

    def _show_format_question(self) -> None:
        """Offer the settings that resolve ambiguous dates and numbers, if an alert needs them."""
        alerts = [alert for alert in self.profile._alerts if alert.remedy and len(self._table)]
        names = {self.profile.summaries[alert.attribute_index].field.name for alert in alerts}
        actions = {
            label: partial(self._profile_again, alert.remedy.option, value)
            for alert in alerts
            for label, value in FORMAT_CHOICES[alert.remedy.option].items()
        }
        text = f"The values of {format_truncated_list(sorted(names), 5)} can be read in two ways."
        self.format_notice.show(text if alerts else "", "info", actions)

    def _profile_again(self, option: str, value: str) -> None:
        fields = [summary.field.name for summary in self.profile.summaries]
        options = vars(self.profile.options) | {option: value, "fields": fields}
        self._start_profiling(lambda: profile(self._table, **options))

    def _open_tab(self) -> None:
        """Display the selected tab, computing its content on first use."""
        self._clear_rows()
        self.columns.clear_selection()
        self.alerts.table.select_rows([])
        name = self.tabs.selector.value
        view = self.tabs.views[name]
        if name not in self._opened_tabs or not view.children:  # Its job may have been cancelled.
            view.show_profile(self.profile)
            self._opened_tabs.add(name)

    def _show_attribute(self) -> None:
        if self.profile and self.attribute is not None:
            self._clear_rows()
            self.columns.show_attribute(self.attribute)

    def _download_report(self) -> None:
        other = self.comparison.other_profile
        name = f"{get_file_stem(self._table)}_profile.html"
        self.download(name, lambda path: self.profile.to_html(path, other=other))


def _get_rows(source: pd.DataFrame | Profile) -> pd.DataFrame:
    """Return the rows of `source`. A profile from Dask has none."""
    if isinstance(source, Profile):
        return source._profiled_table.table if source._profiled_table else pd.DataFrame()
    return source


def _render_summary(table_profile: Profile) -> object:
    summaries, alerts = table_profile.summaries, get_screen_alerts(table_profile)
    top_level_summaries = [
        summary for summary in summaries if not summary.field.child_table
    ] or summaries
    cell_count = sum(summary.raw_counts.row_count for summary in summaries)
    filled_percent = 100 * sum(summary.fill_count for summary in summaries) / max(cell_count, 1)
    problem_count = int((~alerts["kind"].isin(INFO_ALERT_KINDS)).sum())
    return markup.render_tiles(
        markup.render_tile(
            "Rows",
            max((summary.raw_counts.row_count for summary in top_level_summaries), default=0),
        ),
        markup.render_tile("Columns", len(summaries)),
        markup.render_tile("Cells filled", format_percentage(filled_percent)),
        markup.render_tile("Problems", problem_count),
        markup.render_tile("Notes", len(alerts) - problem_count),
    )
