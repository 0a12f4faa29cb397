"""The `LinkStep` widget, which loads two tables, links them and records review answers."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple

import ipywidgets as w
import pandas as pd
import traitlets as t

from workbench.api.results.links import Links
from workbench.clustering.decisions import Answer, normalize_label
from workbench.evaluation.reliability import NEEDS_REVIEW
from workbench.utils.formatting import format_count
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    NO_SELECTION,
    HtmlText,
    Tabs,
    create_card,
    create_stack,
)
from workbench.widgets.components.diagnostics import RemedyControls
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import UNSET, ResultTrait
from workbench.widgets.link.column_pairs import LinkPlanView
from workbench.widgets.link.files import LEFT_FILE_TAB, RIGHT_FILE_TAB, LinkFiles
from workbench.widgets.link.rendering import show_link_pair
from workbench.widgets.link.results_view import LinkResultsView
from workbench.workspace.linking.choices import (
    ensure_unique_index,
    list_answer_groups,
    restore_answers,
    restore_plan,
    serialize_answers,
    serialize_plan,
)
from workbench.workspace.linking.plan import (
    LinkPlan,
    has_paired_columns,
    suggest_link_plan,
)
from workbench.workspace.linking.result_state import (
    LinkResultState,
    build_answer_filter,
    build_result_state,
)
from workbench.workspace.script import Script

COLUMNS_TAB, LINKS_TAB = "Column pairs", "Links"
LEARNING_TEXTS = "Learning from the answers", "Any further question appears here."
REVIEWED_TEXTS = "Nothing is left to review", "Look over the weakest links, or download the result."
REVIEW_ADVICE = "Answer the questions below: every link is scored again from your answers."
STALE_PLAN_TEXT = "These links were made before you last changed the column pairs."
SET_ASIDE_REASON = (
    "on rows that have changed, are gone or are not in question under this method. "
    "Each applies again when its pair is back."
)


class LinkRun(NamedTuple):
    """A plan, its result before any answer, and the tables by which answers are stored."""

    plan: LinkPlan
    result: Any
    original_tables: list[pd.DataFrame]


class LinkStep(Panel):
    """Pair the columns of two tables, link their rows and review uncertain links.

    Parameters
    ----------
    left, right : DataFrame or path, optional
        The two inputs. The page asks for a missing one.
    folder : path, optional
        The directory whose files the page may open. Defaults to the working directory.
    choices : mapping, optional
        The `choices` of an earlier widget, which reproduce its result.
    original : DataFrame, optional
        `left` before its fixes. With it, answers remain valid when the fixes change.

    Attributes
    ----------
    result : Links, CanonicalMatches or None
        The displayed result. Reading it waits for a pending job.
    choices : dict
        All selections and answers, as JSON-compatible values.
    """

    remedy_controls: ClassVar[RemedyControls] = {
        "columns": "on the Column pairs tab",
        "fields": "under Match as",
        "comparisons": "under Comparisons",
        "id_columns": "under Used as",
        "address": "under Used as",
        "id": "under Name the records by",
        "relation": "in the Relation menu",
        "threshold": "with the Threshold slider",
    }

    result: Any = ResultTrait()
    choices: Any = t.Dict()

    def __init__(
        self,
        left: Any = None,
        right: Any = None,
        folder: str | os.PathLike[str] | None = None,
        *,
        choices: Mapping[str, Any] | None = None,
        original: pd.DataFrame | None = None,
    ) -> None:
        super().__init__("Link two files", "Find the rows of one that are rows of the other.")
        self._saved_plan = dict(choices or {})  # Restored once both files are open.
        self._left_inputs = left, original
        self.answers: list[Answer] = []
        self._set_aside = list_answer_groups(self._saved_plan)  # Answers that do not apply now.
        self.plan: LinkPlan = UNSET
        self._run: LinkRun = UNSET
        self._result_state: LinkResultState = UNSET
        self._current_pair: Any = None

        self.files = LinkFiles(self, folder, self._show_tab)
        self.load_steps = self.files.load_steps
        self.plan_view = LinkPlanView(self, self._set_plan)
        self.results_view = LinkResultsView(
            self, self.answer, self.undo, self._review_pair, lambda: ("links", self.result.export)
        )
        self._plan_tab, self._results_tab = create_stack(), create_stack()
        self.tabs = Tabs(
            {
                LEFT_FILE_TAB: self.load_steps[0],
                RIGHT_FILE_TAB: self.load_steps[1],
                COLUMNS_TAB: self._plan_tab,
                LINKS_TAB: self._results_tab,
            }
        )
        self.show(self.files.notice, self.tabs)
        self.on(self.plan_view.method, self._suggest_plan)
        self.on(self.plan_view.link_button, self.link)
        self.on(self.results_view.slider, self._update_result)
        for menu in self.plan_view.relation, self.plan_view.id_column:
            self.on(menu, self._read_plan_menus)
        for option in ("columns", "id_columns", "address", "id", "relation", "fields"):
            self.offer_remedy(option, {"Show the column pairs": lambda _: self._show_tab()})
        for step in self.load_steps:
            self.on(step, self._on_files_changed, "table")
        with self.suppress_events():
            self.files.open_inputs((left, right), self._saved_plan.get("files"))
        self._on_files_changed()

    @property
    def tables(self) -> list[Any]:
        """The left and right tables. An entry is None until its file is open."""
        return [step.table for step in self.load_steps]

    @property
    def code(self) -> str:
        self.wait_for_jobs()
        script = Script()
        for name, table in zip(("left", "right"), self.tables, strict=True):
            if table is not None:
                script.add_table(name, ensure_unique_index(table))
        if self._result_state:
            self._run.plan.add_code(script, self.tables[0])
            self._result_state.add_code(script)
        return str(script)

    def _on_files_changed(self) -> None:
        self.cancel_jobs()
        self._clear_result()
        self.files.show_read_warnings()
        missing_tabs = [
            name
            for name, table in zip((LEFT_FILE_TAB, RIGHT_FILE_TAB), self.tables, strict=True)
            if table is None
        ]
        self._plan_tab.children = [_create_placeholder("Open both files first.")]
        self.tabs.selector.value = [*missing_tabs, COLUMNS_TAB][0]
        if missing_tabs:
            return
        self.header.subtitle = "First: {}. Second: {}.".format(*self.files.names)
        saved, self._saved_plan = self._saved_plan, {}
        if "columns" in saved and has_paired_columns(saved["columns"], *self.tables):
            self._restore_plan(saved)
        else:
            self._suggest_plan()

    def _clear_result(self) -> None:
        """Remove the result. Its plan and answers are restored if the next files allow that."""
        if self._run:
            self._saved_plan = self._serialize_choices()
            self._set_aside = list_answer_groups(self._saved_plan)
        self.answers = []
        self._run = self._result_state = self.plan = UNSET
        self._current_pair = self.result = None
        self._results_tab.children = [
            _create_placeholder("Confirm the column pairs, and press Link.")
        ]

    def _restore_plan(self, saved: Mapping[str, Any]) -> None:
        def handle_result(suggested: LinkPlan) -> None:
            self._draw_plan(restore_plan(saved, suggested))
            self.link()

        with self.suppress_events():
            self.plan_view.method.value = saved["method"]
            self.results_view.slider.value = saved["threshold"]
        self._start_pairing(handle_result)

    def _get_original_tables(self) -> list[pd.DataFrame]:
        left_input, original = self._left_inputs
        is_fixed = original is not None and self.tables[0] is left_input
        return [original if is_fixed else self.tables[0], self.tables[1]]

    def _suggest_plan(self) -> None:
        self.choices = self._serialize_choices()
        self._start_pairing(self._draw_plan)

    def _start_pairing(self, handle_plan: Callable[[LinkPlan], object]) -> None:
        method = self.plan_view.method.value
        compute_plan = partial(suggest_link_plan, self.tables[0], self.tables[1], method)
        self.run_job("Pairing the columns", compute_plan, handle_plan, key="pair")

    def _draw_plan(self, plan: LinkPlan) -> None:
        with self.suppress_events():
            self.plan_view.show_plan(self.tables[0], self.tables[1], plan)
        self._set_plan(plan)
        self._plan_tab.children = self.plan_view.children

    def _read_plan_menus(self) -> None:
        self._set_plan(self.plan)

    def _set_plan(self, plan: LinkPlan) -> None:
        id_column = self.plan_view.id_column.value
        self.plan = plan._replace(
            relation=self.plan_view.relation.value,
            id_column=None if id_column == NO_SELECTION else id_column,
        )
        is_stale = bool(self._run) and self.plan != self._run.plan
        self.results_view.plan_notice.show(
            STALE_PLAN_TEXT * is_stale, "warn", {"Link again": self.link}
        )

    def _show_tab(self, name: str = COLUMNS_TAB) -> None:
        self.tabs.selector.value = name

    def link(self, answers: list[Answer] | None = None) -> None:
        """Link the tables by the current column pairs, in a background job.

        Parameters
        ----------
        answers : list of Answer, optional
            The answers to apply. Defaults to all answers so far that concern these tables.
        """
        plan, originals = self.plan, self._get_original_tables()
        left, right = map(ensure_unique_index, self.tables)

        def handle_result(result: Any) -> None:
            groups = (
                list_answer_groups(self._serialize_choices())
                if answers is None
                else [serialize_answers(plan, answers, originals)]
            )
            self.answers, self._set_aside = restore_answers(
                groups, plan, originals, build_answer_filter(result, left)
            )
            self._run = LinkRun(plan, result, originals)
            self._result_state, self._current_pair = UNSET, None
            self._results_tab.children = [_create_placeholder("The links are being counted.")]
            self._set_plan(self.plan)
            self._update_result()

        self.run_job("Linking", partial(plan.run, left, right), handle_result, key="link")

    def answer(self, verdict: str) -> None:
        """Record an answer for the displayed pair.

        Parameters
        ----------
        verdict : {"same", "different", "unsure"}
            Whether the two rows describe one entity.
        """
        if self._current_pair and self.results_view.tabs.selector.index == 0:
            left, right = self._current_pair
            other_answers = [answer for answer in self.answers if answer[:2] != (left, right)]
            self.answers = [*other_answers, Answer(left, right, verdict)]
            self._current_pair = None
            self._show_question()
            self._update_result()

    def undo(self) -> None:
        """Remove the latest answer and display its pair again."""
        if self.answers and self._result_state:
            self._current_pair = self.answers.pop()[:2]
            self._show_question()
            self._update_result()

    def _update_result(self) -> None:
        self.choices = self._serialize_choices()
        compute_state = partial(
            build_result_state,
            self._run.result,
            ensure_unique_index(self.tables[0]),
            self.results_view.slider.value,
            list(self.answers),
            self._result_state,
        )
        is_learning = self._result_state and self._result_state.answers != tuple(self.answers)
        self.run_job(
            "Learning from the answers" if is_learning else "Counting links",
            compute_state,
            self._render_result,
            key="update",
            delay=0.15 if self.is_busy("update") else 0,
            cancellable=False,
        )

    def _serialize_choices(self) -> dict[str, Any]:
        choices: dict[str, Any] = {"files": self.files.serialize_files()}
        if self._set_aside:
            choices["set_aside"] = self._set_aside
        if run := self._run:
            choices |= serialize_plan(run.plan)
            choices |= serialize_answers(run.plan, self.answers, run.original_tables)
            choices["threshold"] = self.results_view.slider.value
        return choices

    def _render_result(self, result_state: LinkResultState) -> None:
        if not self._result_state:
            self._results_tab.children = self.results_view.children
            self.tabs.selector.value = LINKS_TAB
        self._result_state = result_state
        self.results_view.show_state(result_state, self._run.plan.columns)
        self._show_question()
        self._show_notices()
        self.result = result_state.result

    def _show_notices(self) -> None:
        view, state = self.results_view, self._result_state
        count = sum(len(group["answers"]) for group in self._set_aside)
        view.answer_notice.show(
            f"Set aside {format_count(count, 'answer')} {SET_ASIDE_REASON}" if count else "", "warn"
        )
        warnings = [
            f"{self.format_diagnostic(diagnostic)} {REVIEW_ADVICE}"
            for diagnostic in state.result.diagnostics
            if diagnostic.code == NEEDS_REVIEW
        ]
        actions: dict[str, Callable[[], object]] = {}
        if missing_address := self._run.plan.describe_missing_address():
            warnings.append(missing_address)
            actions["Show the column pairs"] = self._show_tab
        if repeated_rows := state.describe_repeated_rows():
            warnings.append(repeated_rows)
            actions["Keep each row's best link"] = self._keep_best_links
        view.result_notice.show(" ".join(warnings), "warn", actions)

    def _keep_best_links(self) -> None:
        has_single_right_link = self._result_state.has_single_link[1]
        self.plan_view.relation.value = "one_to_one" if has_single_right_link else "many_to_one"
        self.link()

    def _review_pair(self, left: Any, right: Any) -> None:
        if isinstance(self._run.result, Links):
            self._current_pair = normalize_label([left, right])
            self.results_view.tabs.selector.index = 0
            self._show_question()

    def _show_question(self) -> None:
        """Display the current pair, which persists across result updates until it is answered."""
        result_state, pair_view = self._result_state, self.results_view.pair
        review_pairs = result_state.find_unanswered_pairs(self.answers)
        pair_view.undo_button.disabled = not self.answers
        if not self._current_pair and review_pairs.empty:
            is_learning = result_state.answers != tuple(self.answers)
            pair_view.show_empty_state(*(LEARNING_TEXTS if is_learning else REVIEWED_TEXTS))
            return
        self._current_pair = self._current_pair or normalize_label(
            [review_pairs.left.iloc[0], review_pairs.right.iloc[0]]
        )
        status = f"{len(self.answers):,} answered. "
        if not isinstance(result_state.result, Links):  # A review has no fixed number of questions.
            status = f"{format_count(len(review_pairs), 'pair')} to review, {status}"
        show_link_pair(pair_view, result_state, self._run.plan.columns, self._current_pair, status)


def _create_placeholder(advice: str) -> w.Box:
    return create_card("", HtmlText(markup.render_empty_state("Nothing here yet", advice)))
