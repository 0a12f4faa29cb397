"""The `RuleEditor` widget, which edits, previews, applies and reverts checks and fixes."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd
import traitlets as t

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.profiling.profile import Profile
from workbench.io.tables import as_table
from workbench.io.write import write_table
from workbench.rules.entries import RuleText, to_rule_text
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_spacer,
    create_stack,
)
from workbench.widgets.components.downloads import DownloadControls, Export
from workbench.widgets.components.editor import DEBOUNCE_SECONDS, CodeEditor
from workbench.widgets.components.fix_menu import FixMenu
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import DataFrameResultTrait
from workbench.widgets.rules.formatting import (
    RULE_TEXT_NAMES,
    build_check_badges,
    build_fix_badges,
    comment_out,
    format_fix_summary,
    has_entry,
    locate_error,
    merge_rule_texts,
    remove_entry,
)
from workbench.widgets.rules.help import RuleSuggestionsView, create_syntax_help
from workbench.widgets.rules.preview_view import RulePreviewView
from workbench.workspace.script import Script
from workbench.workspace.view_models.rule_preview import (
    FixStep,
    RulePreview,
    has_entries,
    preview_rules,
    select_failing_rows,
)
from workbench.workspace.view_models.tables import get_file_stem


class RuleEditor(Panel):
    """Edit, preview and apply checks and fixes. The input table is never modified.

    Parameters
    ----------
    table : DataFrame or path
        The data to check.
    checks, fixes, definitions : rule text
        The initial content of the three editors.
    steps : iterable of mapping
        The `steps` of an earlier editor, which are applied again.
    profile : Profile, optional
        A profile of `table`, which avoids computing one for the suggestions.

    Attributes
    ----------
    checks, fixes, definitions : str
        The texts as typed.
    table : DataFrame
        The table after all applied steps.
    steps : tuple of mapping
        The three texts of each Apply.
    """

    checks = t.Unicode()
    fixes = t.Unicode()
    definitions = t.Unicode()
    table = DataFrameResultTrait()
    steps: Any = t.Tuple()

    def __init__(
        self,
        table: Any,
        checks: RuleText = "",
        fixes: RuleText = "",
        *,
        definitions: RuleText = "",
        steps: Iterable[FixStep] = (),
        profile: Profile | None = None,
    ) -> None:
        super().__init__(
            "Check and fix", "Nothing changes until you apply, and that can be undone."
        )
        self.table = as_table(table)
        self._table_history: list[pd.DataFrame] = []  # The table before each step.
        self._preview = RulePreview(self.table, {})
        self.file_name = f"{get_file_stem(self.table)}_fixed"
        self._build_layout()
        self._show_preview(self._preview)
        for name, text in zip(RULE_TEXT_NAMES, (checks, fixes, definitions), strict=True):
            setattr(self, name, to_rule_text(text, name).lstrip("\n"))
            t.link((self, name), (self.editors[name], "value"))
            self.observe(self._on_text_change, name)
        if steps := tuple(map(dict, steps)):
            self._replay_steps(steps)
        else:
            self.suggestions.load_suggestions(profile or self.table)
            self._start_preview()

    def _build_layout(self) -> None:
        self.editors = {
            "checks": CodeEditor(self, "Checks", "Named: name <> ''", on_count=self.show_failures),
            "fixes": CodeEditor(self, "Fixes", "Named: SkipRecord()", on_count=self.show_changes),
            "definitions": CodeEditor(self, "Definitions", "IsZip(z) := LENGTH(z) = 5", lines=8),
        }
        self.suggestions = RuleSuggestionsView(self, self._toggle_suggestion)
        self.apply_button = create_button("Apply the fixes", "primary", disabled=True)
        self.undo_button = create_button("Undo", disabled=True)
        self.download_controls = DownloadControls(
            self, "Download the table", self._get_export, "quiet"
        )
        self.actions = create_row()
        self.fix_menu = FixMenu(self, self.table.columns, self.add)
        self.preview_view = RulePreviewView(self, self.table)
        self._status = HtmlText()
        definitions_hint = HtmlText(
            markup.render_hint("Functions of your own, for the checks and the fixes.")
        )
        self.side_tabs = Tabs(
            {
                "Suggestions": self.suggestions,
                "Menus": self.fix_menu,
                "Reminder": create_syntax_help(self.table.columns),
                "Definitions": create_stack(
                    definitions_hint, self.editors["definitions"], css="wb-tight"
                ),
            }
        )
        editor_card = create_card(
            "",
            HtmlText(
                _render_section_title(
                    "Checks", "One to a line: a name, and what is true of a valid row."
                )
            ),
            self.editors["checks"],
            HtmlText(
                _render_section_title(
                    "Fixes", "A check's name, and what to do with the rows that fail it."
                )
            ),
            self.editors["fixes"],
            create_row(
                self.apply_button, self.undo_button, create_spacer(), self._status, css="wb-centred"
            ),
        )
        self.show(
            create_row(
                self.preview_view.tiles,
                self.download_controls,
                self.actions,
                css="wb-centred wb-headline",
            ),
            create_columns(
                editor_card, create_card("", self.side_tabs.add_class("wb-side")), widths=(5, 3)
            ),
            self.preview_view,
        )
        self.on(self.apply_button, self.apply_fixes)
        self.on(self.undo_button, self.undo)

    @property
    def code(self) -> str:
        self.wait_for_jobs()
        script = Script()
        script.add_fixed_table([*self._table_history, self.table][0], self.steps)
        if has_entries(self.checks, "rules") and not self._preview.error:
            script.add_lines("", "# Not applied yet.")
            script.add_rules("fixed", self._drafts, "preview")
        return str(script)

    def add(self, check: str, fix: str = "") -> None:
        """Append a check and its fix to the editors, unless they are already present.

        Parameters
        ----------
        check : str
            The text of the check.
        fix : str
            The text of the fix. An empty string adds none.
        """
        for name, line in ("checks", check), ("fixes", fix):
            if line and not has_entry(text := getattr(self, name), line):
                setattr(self, name, f"{text.rstrip()}\n{line}".lstrip("\n"))

    def apply_fixes(self) -> None:
        """Apply the fixes in a background job. The checks remain, to report remaining failures."""
        if self.is_busy("replay"):
            raise WorkbenchError("The earlier fixes are still being applied. Try again shortly.")
        table, step, previous_preview = self.table, self._drafts, self._preview
        is_current = previous_preview.table is table and previous_preview.step == step

        def handle_result(preview: RulePreview) -> None:
            self._show_preview(preview)
            if preview.fixed is None:
                raise preview.error[1] if preview.error else WorkbenchError("Write a fix first.")
            self._table_history.append(table)
            self.fixes = ""
            self._set_table(preview.fixed.table, (*self.steps, step))
            self.show_message(f"Applied: {format_fix_summary(preview)}.", "good")

        self.run_job(
            "Fixing",
            lambda: previous_preview if is_current else preview_rules(table, step),
            handle_result,
        )

    def undo(self) -> None:
        """Revert the last applied step. Its fixes return as comments, so Apply skips them."""
        if not self.steps:
            raise WorkbenchError("Nothing has been applied yet.")
        step = self.steps[-1]
        for name in ("checks", "definitions"):
            setattr(self, name, merge_rule_texts(step.get(name, ""), getattr(self, name), True))
        fixes = step.get("fixes", "")  # A step of `replace_values` has no text.
        comments = comment_out(fixes)
        self.fixes = merge_rule_texts(comments, self.fixes, False)
        self._set_table(self._table_history.pop(), self.steps[:-1])

        def restore_fixes() -> None:
            self.fixes = self.fixes.replace(comments, fixes, 1)

        self.show_message(
            "The last fixes were taken back." + " Their text is kept as a comment." * bool(fixes),
            actions={"Edit them again": restore_fixes} if fixes else None,
        )

    def show_failures(self, check: str | None = None) -> None:
        """List failing rows.

        Parameters
        ----------
        check : str, optional
            The name of a check. Defaults to all checks.
        """
        preview = self._preview

        def handle_result(rows: pd.DataFrame | None) -> None:
            if preview is self._preview:
                self.preview_view.open_failures(rows, check)

        self.run_job(
            "Finding the rows",
            lambda: select_failing_rows(preview.validated, check),
            handle_result,
            key="rows",
        )

    def show_changes(self, fix: str | None = None) -> None:
        """List the changes that the fixes would make.

        Parameters
        ----------
        fix : str, optional
            The text of one fix. Defaults to all fixes.
        """
        self.preview_view.open_changes(fix)

    @property
    def _drafts(self) -> FixStep:
        return {name: getattr(self, name) for name in RULE_TEXT_NAMES}

    def _toggle_suggestion(self, check: str, fix: str, is_selected: bool) -> None:
        if is_selected:
            self.add(check, fix)
            return
        for name, line in ("checks", check), ("fixes", fix):
            setattr(self, name, remove_entry(getattr(self, name), line).rstrip("\n"))

    def _on_text_change(self, _: object) -> None:
        self.wrap_handler(self._start_preview)(DEBOUNCE_SECONDS)

    def _start_preview(self, delay: float = 0) -> None:
        table, step, previous_preview = self.table, self._drafts, self._preview
        self.suggestions.sync_selection(self.checks, self.fixes)
        self.run_job(
            "Checking",
            lambda: preview_rules(table, step, previous_preview),
            self._show_preview,
            delay=delay,
        )

    def _replay_steps(self, steps: tuple[FixStep, ...]) -> None:
        tables = [self.table]

        def handle_result(_: object) -> None:
            self._table_history = tables[:-1]
            self._set_table(tables[-1], steps)

        def compute_result() -> None:
            for step in steps:
                tables.append(apply_preparation_steps(tables[-1], [step]))

        self.run_job(
            "Applying the earlier fixes",
            compute_result,
            handle_result,
            key="replay",
            cancellable=False,
        )

    def _set_table(self, table: pd.DataFrame, steps: tuple[FixStep, ...]) -> None:
        with self.hold_trait_notifications():
            self.table, self.steps = table, steps
        self.apply_button.disabled, self.undo_button.disabled = True, not steps
        self.suggestions.load_suggestions(table)
        self._start_preview()

    def _show_preview(self, preview: RulePreview) -> None:
        self._preview = preview
        badges = {"checks": build_check_badges(preview), "fixes": build_fix_badges(preview)}
        for name, editor in self.editors.items():
            error_location = (
                locate_error(preview.error[1]) if preview.error and preview.error[0] == name else ()
            )
            editor.set_annotations(badges.get(name, ()), *error_location)
        self.apply_button.disabled = preview.fixed is None
        step_count_text = format_count(len(self.steps), "step")
        self._status.show(
            markup.render_badge(f"Mend the {preview.error[0]}", "bad")
            if preview.error
            else markup.render_hint(
                f"{step_count_text} applied" if self.steps else "Nothing applied yet"
            )
        )
        self.preview_view.show_preview(preview)

    def _get_export(self) -> Export:
        return self.file_name.removesuffix(".csv"), partial(write_table, self.table)


def _render_section_title(title: str, advice: str) -> object:
    return markup.render_tag(
        "div", markup.render_heading(title), markup.render_hint(advice), css="wb-titled"
    )
