"""The column pairing table and the options of the Link step."""

from collections.abc import Callable, Hashable

import ipywidgets as w
import pandas as pd

from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    NO_SELECTION,
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_row,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.load.role_table import MATCH_ROLE_LABELS
from workbench.widgets.settings.comparison_editor import ComparisonEditor
from workbench.workspace.linking.plan import (
    CANONICAL_METHOD,
    SIMILARITY_METHOD,
    LinkPlan,
    add_derived_columns,
)

METHODS = {"By likeness": SIMILARITY_METHOD, "By ids and addresses": CANONICAL_METHOD}
METHOD_DESCRIPTIONS = {
    SIMILARITY_METHOD: "Finds rows that are alike, despite typos and other spellings.",
    CANONICAL_METHOD: "The second file is your canonical set. Rows that it lacks are added to it.",
}
RELATIONS = {
    "Found from the data": "auto",
    "One to one": "one_to_one",
    "Many first to one second": "many_to_one",
    "One first to many second": "one_to_many",
    "Many to many": "many_to_many",
}

USE_LABELS = {
    "": "Carried along",
    "id_columns": "An id",
    "address": "The address",
    "city": "The city",
    "postal_code": "The postcode",
}


class LinkPlanView:
    """The controls of the Column pairs tab. A pairing change calls `on_change(plan)`."""

    def __init__(self, panel: Panel, on_change: Callable[[LinkPlan], object]) -> None:
        self.method = w.ToggleButtons(options=METHODS)
        self.relation = w.Dropdown(description="Relation", options=RELATIONS)
        self.id_column = w.Dropdown(description="Name the records by")
        self.pairs = ColumnPairsTable(panel, self._handle_plan_change)
        self._on_change, self._address_note = on_change, HtmlText()
        self.link_button = create_button("Link", "primary")
        self._method_hint = add_css_classes(HtmlText(), "wb-grow")
        toolbar = create_row(
            self.method,
            self._method_hint,
            add_css_classes(self.relation, "wb-roomy"),
            self.id_column,
            self.link_button,
            css="wb-link-top",
        )
        hint = HtmlText(markup.render_hint("Check that each pair holds the same kind of value."))
        self.children = [toolbar, create_card("", hint, self._address_note, self.pairs)]
        self.comparisons = ComparisonEditor(panel, self._set_comparisons, can_exclude=False)
        self.children.append(self.comparisons.view)

    def _set_comparisons(self, comparisons: dict[Hashable, str], _: object) -> None:
        self.pairs.set_plan(self.pairs.plan._replace(comparisons=comparisons))

    def _handle_plan_change(self, plan: LinkPlan) -> None:
        self._show_address_note(plan)
        self._show_comparisons(plan)
        self._on_change(plan)

    def _show_comparisons(self, plan: LinkPlan) -> None:
        self.comparisons.show(plan.columns, plan.paired_comparisons)
        set_visible(self.comparisons.view, plan.method == SIMILARITY_METHOD)

    def _show_address_note(self, plan: LinkPlan) -> None:
        text = plan.describe_missing_address()
        self._address_note.show(markup.render_note(text, "warn") if text else None)

    def show_plan(self, left: pd.DataFrame, right: pd.DataFrame, plan: LinkPlan) -> None:
        """Display the column pairs of `plan` and the options of its method."""
        self.pairs.show_plan(left, right, plan)
        self._show_address_note(plan)
        self._show_comparisons(plan)
        self.relation.value = plan.relation
        self._method_hint.show(markup.render_hint(METHOD_DESCRIPTIONS[plan.method]))
        self.id_column.options = [
            ("Their row", NO_SELECTION),
            *((str(c), c) for c in right.columns),
        ]
        self.id_column.value = NO_SELECTION if plan.id_column is None else plan.id_column
        set_visible(self.relation, plan.method == SIMILARITY_METHOD)
        set_visible(self.id_column, plan.method == CANONICAL_METHOD)


class ColumnPairsTable(PagedTable):
    """A row per left column with a dropdown of right columns. Edits call `on_change(plan)`."""

    def __init__(self, panel: Panel, on_change: Callable[[LinkPlan], object]) -> None:
        super().__init__(
            panel, "Column pairs", page_size=14, sortable=False, on_menu=self.select_option
        )
        self._on_change = on_change

    def show_plan(self, left: pd.DataFrame, right: pd.DataFrame, plan: LinkPlan) -> None:
        self._tables = (
            add_derived_columns(left[:200], plan.columns),
            add_derived_columns(right[:200], plan.columns.values()),
        )
        self._draw_plan(plan, keep_page=False)

    def _draw_plan(self, plan: LinkPlan, *, keep_page: bool) -> None:
        self.plan = plan
        names = pd.DataFrame({"name": list(self._tables[0].columns)})
        self.show(names, self._render_pair_rows, keep_page=keep_page)

    def select_option(self, position: int, choice: str) -> None:
        """Apply a dropdown `choice` to the left column at `position`.

        `choice` is the position of a right column ("3"), "" to unpair, a use ("use:city") or a
        role ("role:person").
        """
        name, plan = self._tables[0].columns[position], self.plan
        if choice.startswith("role"):
            plan = plan._replace(chosen_roles={**plan.chosen_roles, name: choice.partition(":")[2]})
        elif choice.startswith("use"):
            use = choice.partition(":")[2]
            uses = {
                column: column_use
                for column, column_use in plan.column_uses.items()
                if column != name and (column_use != use or column_use == "id_columns")
            }
            plan = plan._replace(column_uses=uses | ({name: use} if use else {}))
        else:
            right_column = self._tables[1].columns[int(choice)] if choice else None
            pairs = {
                left_name: right_name
                for left_name, right_name in plan.columns.items()
                if left_name != name and right_name != right_column
            }
            plan = plan._replace(columns=pairs | ({name: right_column} if choice else {}))
        self.set_plan(plan)

    def set_plan(self, plan: LinkPlan) -> None:
        """Display and report the edited `plan`."""
        self._draw_plan(plan, keep_page=True)
        self._on_change(plan)

    def _render_pair_rows(self, page: pd.DataFrame) -> pd.DataFrame:
        (left, right), plan, rows = self._tables, self.plan, []
        options = {"": "Not paired"} | {
            str(position): str(name) for position, name in enumerate(right.columns)
        }
        is_canonical = plan.method == CANONICAL_METHOD
        prefix, labels, selected = (
            ("use", USE_LABELS, plan.column_uses)
            if is_canonical
            else ("role", {"auto": "Automatic", **MATCH_ROLE_LABELS}, plan.roles)
        )
        uses = {f"{prefix}:{key}": label for key, label in labels.items()}
        for name in page["name"]:
            right_column, is_paired = plan.columns.get(name), name in plan.columns
            selected_value = str(right.columns.get_loc(right_column)) if is_paired else ""
            use_menu = cells.render_dropdown(
                f"{prefix}:{selected.get(name, '')}", uses, f"{prefix.title()} of {name}"
            )
            right_cells = (
                [_render_example(right[right_column]), use_menu] if is_paired else [None, None]
            )
            menu = cells.render_dropdown(selected_value, options, f"Partner of {name}")
            rows.append([name, _render_example(left[name]), menu, *right_cells])
        headings = ["In the first file", "Example", "In the second file", "Example "]
        headings.append("Used as" if is_canonical else "Match as")
        return pd.DataFrame(rows, columns=headings, dtype=object)


def _render_example(column: pd.Series) -> cells.RichCell:
    return cells.render_tinted(next(iter(column.dropna()), None), "plain")
