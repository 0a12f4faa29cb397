"""The results of the rule editor: the counts, the failing rows and the pending changes."""

from functools import partial

import ipywidgets as w
import pandas as pd

from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    add_css_classes,
    create_button,
    create_stack,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.rows_card import RowsCard, ScrollAnchor
from workbench.widgets.components.table import PagedTable
from workbench.widgets.rules.formatting import (
    format_fix_summary,
    render_change_rows,
    render_preview_tiles,
)
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.view_models.rule_preview import RulePreview

FAILURES_TAB, CHANGES_TAB = "Failing rows", "Before and after"


class RulePreviewView(w.Box):
    """Displays previews of `table` and of its fixed versions. The caller places `tiles`."""

    def __init__(self, panel: Panel, table: pd.DataFrame) -> None:
        self._preview, self._row_names = RulePreview(table, {}), RowNames(table)
        self._had_fixes = False
        self.show_all_button = create_button("Show all again", "quiet").add_class("wb-corner")
        self.failures = RowsCard(panel, FAILURES_TAB).remove_class("wb-card")
        self.failures.set_source(table)
        self.changes = PagedTable(panel, CHANGES_TAB, page_size=8)
        self.tiles, self._no_failures, self._changes_title = HtmlText(), HtmlText(), HtmlText()
        self._scroll_anchor = ScrollAnchor()
        self.tabs = Tabs(
            {
                FAILURES_TAB: create_stack(self._no_failures, self.failures),
                CHANGES_TAB: create_stack(self._changes_title, self.changes),
            }
        )
        super().__init__([self.tabs, self.show_all_button, self._scroll_anchor])
        add_css_classes(self, "wb-stack", "wb-card")
        panel.on(self.show_all_button, self._list_all)

    def show_preview(self, preview: RulePreview) -> None:
        """Display `preview`. While a check is incomplete, the last results stay, dimmed."""
        previous, self._preview = self._preview, preview
        is_dimmed = preview.error and preview.validated is None and previous.table is preview.table
        for widget in self.tiles, self.tabs:
            (widget.add_class if is_dimmed else widget.remove_class)("wb-faded")
        if is_dimmed:
            return
        self.tiles.show(render_preview_tiles(preview))
        self._list_all()
        if not preview.error and self._had_fixes != (preview.fixed is not None):
            self._had_fixes = not self._had_fixes
            self.tabs.selector.value = CHANGES_TAB if self._had_fixes else FAILURES_TAB

    def open_failures(self, rows: pd.DataFrame | None, check: str | None) -> None:
        """Scroll to the `rows` that fail `check`."""
        self._list_failures(rows, check)
        self._open_tab(FAILURES_TAB)

    def open_changes(self, fix: str | None) -> None:
        """Scroll to the changes of `fix`."""
        self._list_changes(fix)
        self._open_tab(CHANGES_TAB)

    def _open_tab(self, tab: str) -> None:
        self.tabs.selector.value = tab
        set_visible(self.show_all_button, True)
        self._scroll_anchor.scroll_into_view()

    def _list_all(self) -> None:
        self._list_failures(self._preview.failures)
        self._list_changes(None)
        set_visible(self.show_all_button, False)

    def _list_failures(self, rows: pd.DataFrame | None, check: str | None = None) -> None:
        if rows is None or rows.empty:
            self.failures.hide_rows()
            advice = "Write a check, or tick a suggestion, to see the rows that fail it."
            self._no_failures.show(
                markup.render_empty_state("Nothing is checked", advice)
                if rows is None
                else markup.render_empty_state("Every row passes", "Add another check, or go on.")
            )
            return
        self._no_failures.show()
        self.failures.show(f"failing {check or 'a check'}", rows, rows.columns[:1])

    def _list_changes(self, fix: str | None) -> None:
        fixed = self._preview.fixed
        set_visible(self.changes, fixed is not None and len(fixed.log))
        if fixed is None or fixed.log.empty:
            advice = "Write a fix for a check that some rows fail, to see each change beforehand."
            self._changes_title.show(
                markup.render_empty_state(
                    "No preview", "It returns when the mistake above is mended."
                )
                if self._preview.error
                else markup.render_empty_state("Nothing would change", advice)
            )
            return
        log = fixed.log if fix is None else fixed.log[fixed.log["entry"] == fix]
        title = f"If you apply: {format_fix_summary(self._preview)}" if fix is None else fix
        self._changes_title.show(markup.render_heading(title))
        self.changes.show(
            log.rename(columns=str.title), partial(render_change_rows, self._row_names)
        )
