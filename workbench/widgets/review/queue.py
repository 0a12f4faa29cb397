"""The `ReviewQueue` widget, which collects answers, learns from them and estimates accuracy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.api.dedupe import dedupe
from workbench.api.project.project import Project
from workbench.api.results.matches import Matches
from workbench.api.results.review.base import Learning
from workbench.api.results.review.cluster_review import Review
from workbench.api.results.review.question import Question
from workbench.clustering.decisions import ContradictionError, Decisions, Pair
from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import markup, record_preview
from workbench.widgets.components.controls import (
    HtmlText,
    Tabs,
    add_css_classes,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_stack,
    set_visible,
)
from workbench.widgets.components.pair_view import PairView, render_evidence_cells
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.point_plot import PlottedRows
from workbench.widgets.components.table import PagedTable
from workbench.widgets.components.traits import UNSET, ResultTrait
from workbench.widgets.review import cards
from workbench.workspace.inputs.row_names import RowNames
from workbench.workspace.script import Script
from workbench.workspace.view_models.review_session import (
    PreparedQuestion,
    QuestionBatch,
    ReviewSession,
)

RISKIEST_MODE, RANDOM_MODE = "Most useful first", "Random checks"
MODE_DESCRIPTIONS = {
    RISKIEST_MODE: "These answers put the most pairs right, and teach the most.",
    RANDOM_MODE: "These answers measure the accuracy.",
}
SAVE_DELAY_SECONDS = 0.03  # The next question is sent before the job competes for the interpreter.
# A change to the review. It returns the pair to display, or None to keep the displayed one.
type Change = Callable[[], Pair | None]


class ReviewQueue(Panel):
    """Label pairs as same, different or unsure. The scores learn from each answer.

    Parameters
    ----------
    matches : Matches, Project or DataFrame, optional
        The result to review. A table is deduplicated first.
    project : Project, optional
        The project that `matches` belongs to. Each answer is saved to it immediately, and what
        was learned when it is applied.

    Attributes
    ----------
    matches : Matches
        The result under all answers, and under what was learned from them.
    decisions : Decisions
        The answers.
    learning, estimate
        What the answers changed, and the accuracy estimate; None until they are computed.
    """

    matches: Any = ResultTrait()

    def __init__(self, matches: Any = None, project: Project | None = None) -> None:
        super().__init__("Review", "Each answer binds its two rows, and corrects similar pairs.")
        self.project = matches if isinstance(matches, Project) else project
        self.learning: Learning | None = None
        self.estimate: Any = None
        self._session: ReviewSession = UNSET
        self._current: PreparedQuestion | None = None
        self._changes: list[Change] = []  # They run after the unsaved answers.
        self._has_running_changes = False
        self._published_matches: Matches | None = None
        self._is_learning_stale = False
        self._row_names = RowNames()

        self.pair = PairView(self, self.answer, self.undo, autofocus=True)
        self.mode = w.ToggleButtons(options=list(MODE_DESCRIPTIONS))
        self.related_rows_table = PagedTable(
            self, "Rows that go with them", page_size=4, sortable=False
        )
        self.upcoming_table = self._create_pair_table("Up next", "No further questions.")
        self.answered_table = self._create_pair_table("Answered", "No answers yet.")
        self.adopt_button = create_button("Apply what was learned", "primary")
        self._mode_hint, self._accuracy, self._answer_counts, self._learning_text = (
            HtmlText() for _ in range(4)
        )
        self.on(self.mode, self._select_question)
        self.on(self.adopt_button, self.adopt)
        self.observe(lambda change: self._open_review(change.new), "matches")
        set_visible(self.adopt_button, False)

        self._related_rows_card = add_css_classes(
            create_card("Rows that go with them", self.related_rows_table), "wb-companions"
        )
        pair_tabs = Tabs({"Up next": self.upcoming_table, "Answered": self.answered_table})
        sidebar = create_stack(
            create_card("What the answers changed", self._learning_text, self.adopt_button),
            create_card("Estimated accuracy", self._accuracy),
            add_css_classes(create_card("", pair_tabs, self._answer_counts), "wb-review-lists"),
        )
        toolbar = create_row(self.mode, self._mode_hint, css="wb-centred")
        self._body = [
            toolbar,
            create_columns(
                create_stack(create_card("", self.pair), self._related_rows_card),
                sidebar,
                widths=(5, 2),
            ),
        ]
        if isinstance(matches, Matches):
            self.matches = matches
        elif matches is None:
            self.show(
                HtmlText(markup.render_empty_state("Nothing to review yet", "Match a list first."))
            )
        else:
            source_project = self.project
            compute_result = (
                (lambda: source_project.matches)
                if source_project is matches
                else partial(dedupe, matches)
            )
            self.run_job("Matching", compute_result, partial(setattr, self, "matches"))

    @property
    def review(self) -> Review:
        """The `Review` behind the screen; None until the first question is ready."""
        return self._session.review if self._session else UNSET

    @property
    def question(self) -> Question | None:
        """The displayed question."""
        return self._current and self._current.question

    @property
    def decisions(self) -> Decisions:
        """The `Decisions` that hold the answers."""
        return self.matches.decisions

    @property
    def code(self) -> str:
        self.wait_for_jobs()
        script = Script()
        if self.review is None:
            return str(script)
        if self.project is None:
            script.add_matches("matches", self.review._state.baseline.initial)
            script.add_call("matches", "matches.decide", self.review.matches.decisions)
            script.add_lines("matches = wb.Review(matches).matches")
            return str(script)
        script.add_call("project", "wb.Project", self.project.folder.resolve().as_posix())
        threshold = self.review.matches.threshold
        script.add_lines(f"matches = wb.Review(project.matches.at({threshold!r}), project).matches")
        return str(script)

    def answer(self, verdict: str) -> None:
        """Record an answer for the displayed question, and display the next one.

        Parameters
        ----------
        verdict : {"same", "different", "unsure"}
            Whether the two rows describe one entity.
        """
        is_changing = self._changes or (self._has_running_changes and self.is_busy("ask"))
        if self._current and not is_changing:
            self._draw_question(self._session.submit_answer(self._current, verdict))
            self._process_changes()

    def undo(self) -> None:
        """Withdraw the latest answer and what it taught, and display its question again."""

        def undo_answer() -> Pair | None:
            return self.review.undo()[:2] if self.review.matches.decisions.answers else None

        self._queue_change(undo_answer)

    def adopt(self) -> None:
        """Commit the learned model to the project. The commit can be undone in its history."""

        def adopt_model() -> None:
            self.review.adopt()

        self._queue_change(adopt_model)

    def show_error(self, error: Exception) -> None:
        if not isinstance(error, ContradictionError):
            return super().show_error(error)
        conflicts = "; ".join(
            f"{self._row_names.describe_row(a)} and {self._row_names.describe_row(b)}: {verdict}"
            for a, b, verdict in error.contradicts[:3]
        )
        return self.show_message(
            f"That goes against earlier answers ({conflicts}). Change those first.", "bad"
        )

    def _create_pair_table(self, name: str, empty: str) -> PagedTable:
        def handle_click(label: int, _: object) -> None:
            self._select_question(tuple(table.frame.loc[label, ["left", "right"]]))

        table = PagedTable(
            self, name, page_size=4, sortable=False, empty=empty, on_cell=handle_click
        )
        return table

    def _open_review(self, matches: Matches) -> None:
        if matches is self._published_matches:
            return

        def start_session(review: Review) -> None:
            self._session, self._current = ReviewSession(review), None
            self._row_names = RowNames(matches.table)
            self.cancel_jobs("learn")
            self._process_changes()

        def open_review() -> None:
            self._current = None
            create_review = partial(Review, matches, self.project)
            self.run_job("Opening", create_review, start_session, key="ask", cancellable=False)

        if self.is_busy("ask"):  # Its answers must be saved first.
            self.run_when_idle("open", open_review)
        else:
            open_review()

    def _select_question(self, pair: Pair | None = None) -> None:
        self._current = None
        self._queue_change(lambda: pair)

    def _queue_change(self, change: Change) -> None:
        if self._session is not None:
            self._changes.append(change)
            self._process_changes()

    def _process_changes(self) -> None:
        """Save the answers, apply the other changes and prepare questions, in one job at a time."""
        if self.is_busy("ask"):
            return
        session, is_random = self._session, self.mode.value == RANDOM_MODE
        changes, self._changes = self._changes, []
        self._has_running_changes = bool(changes)

        def compute_result() -> tuple[QuestionBatch, PreparedQuestion | None, Exception | None]:
            selected, failure = None, None
            try:
                session.save_answers()
                for change in changes:
                    selected = session.prepare_question(*pair) if (pair := change()) else selected
            except (WorkbenchError, OSError) as error:  # The screen continues with what was saved.
                failure = error
            return session.prepare_questions(is_random), selected, failure

        def handle_result(result: Any) -> None:
            batch, selected, failure = result
            if failure:
                self.show_error(failure)
            if not self._changes and session.accept_questions(batch):
                self._draw_question(selected or self._current or session.find_next_question())
                self._draw_lists(batch.upcoming_pairs)
                self._start_learning()
            else:
                self._process_changes()

        self.run_job(
            "Saving",
            compute_result,
            handle_result,
            key="ask",
            cancellable=False,
            delay=SAVE_DELAY_SECONDS,
        )

    def _start_learning(self) -> None:
        """Retrain in the background. A running job finishes first, so fast answers starve none."""
        review = self.review

        def compute_result() -> tuple[Matches, Learning, Any]:
            return review.matches, review.learn(), review.estimate()

        def handle_result(result: tuple[Matches, Learning, Any]) -> None:
            if self._is_learning_stale:
                self._start_learning()
            self._draw_learning(*result)

        self._is_learning_stale = self.is_busy("learn")
        if not self._is_learning_stale:
            self.run_job("Learning", compute_result, handle_result, key="learn", cancellable=False)

    def _draw_lists(self, upcoming_pairs: pd.DataFrame) -> None:
        matches = self.review._state.baseline.initial
        decisions, displayed = self.review._state.decisions, self._current and self._current.pair
        pairs = zip(upcoming_pairs.left.tolist(), upcoming_pairs.right.tolist(), strict=True)
        upcoming_pairs = upcoming_pairs.loc[[pair != displayed for pair in pairs]]
        self.upcoming_table.show(upcoming_pairs, partial(cards.render_upcoming_rows, matches))
        answers = decisions.table[::-1]
        self.answered_table.show(answers, partial(cards.render_answered_rows, matches))
        saved = ", all saved" if self.project is not None and len(answers) else ""
        self._answer_counts.show(
            markup.render_hint(cards.format_answer_counts(decisions), saved, ".")
        )
        self._mode_hint.show(markup.render_hint(MODE_DESCRIPTIONS[self.mode.value]))
        self.pair.undo_button.disabled = answers.empty
        if not self.question:
            self.pair.show_empty_state("No open questions", "Go on to the golden records.")
        self.show(*self._body)

    def _draw_question(self, current: PreparedQuestion | None) -> None:
        if current is not None and current is self._current:
            return
        self._current, related_rows = current, pd.DataFrame()
        if current is None:
            self.pair.show_empty_state("Choosing the next question…", "")
        else:
            question, matches = current.question, self.review._state.baseline.initial
            left, right = (rows.iloc[0] for rows in (question.left_rows, question.right_rows))
            fields = list(zip(left.index, left, right, strict=True))
            order = record_preview.rank_display_columns(matches.roles)
            compared = sorted(
                (field for field in fields if field[0] in order),
                key=lambda field: order.index(field[0]),
            )
            describe_row = self._row_names.describe_row
            headings = describe_row(question.left), describe_row(question.right)
            self.pair.title.show(cards.render_question_title(question))
            self.pair.show(
                headings,
                compared,
                [field for field in fields if field[0] not in order],
                render_evidence_cells(current.evidence, matches.model),
            )
            plotted_rows = PlottedRows(matches.table, matches.roles, current.rows, headings)
            self.pair.points.show_rows(plotted_rows)
            related_rows = cards.build_related_rows(question, matches.roles, headings)
        self.related_rows_table.show(related_rows)
        set_visible(self._related_rows_card, len(related_rows))

    def _draw_learning(self, matches: Matches, learning: Learning, estimate: Any) -> None:
        self.learning, self.estimate = learning, estimate
        is_pending = self.project is not None and self.review._has_uncommitted_learning
        self._learning_text.show(cards.render_learning(learning, is_pending))
        set_visible(self.adopt_button, is_pending)
        empty_hint = markup.render_hint(
            "No rows are joined at this threshold, so there is nothing to judge."
        )
        is_empty = matches.sizes.index.max() == 1
        self._accuracy.show(empty_hint if is_empty else cards.render_accuracy(estimate))
        self._published_matches = self.matches = matches
